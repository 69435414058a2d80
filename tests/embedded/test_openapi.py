"""/openapi.json is valid, has every route, and fits real answers."""

from contextlib import closing

from fastapi.openapi.models import OpenAPI
from jsonschema import Draft202012Validator

from hack.office import Office
from hack.scripted_model import ScriptedModel, call
from tests.support.documents import definition, package
from tests.support.embedded import PACKAGES
from tests.support.runs import CLERK, CLERK_EDIT, READER, Runner

SCOPE = {"scope": {"kind": "tenant"}, "version": "1.0.0"}
USUAL = {"id": READER, "version": "1.0.0", "name": "invoice-desk", "kind": "agenttoolservers"}
OURS, SCOPE_NAME = "/api/agentpackage", "tools.configure"
# What is not JSON, or has no key.
OTHERS = {("get", "/health"), ("get", "/ready"), ("get", "/metrics"), ("post", "/mcp")}


def test_each_route_answers_as_it_is_described(tmp_path):
    with (
        ScriptedModel() as model,
        Office() as office,
        closing(Runner(tmp_path, model.url, office.url).start()) as platform,
    ):
        own, *others = platform.tenant["keys"]
        platform.edit_tenant({"keys": [{**own, "scopes": [*own["scopes"], SCOPE_NAME]}, *others]})
        document = platform.call("GET", "/openapi.json", token=None).checked()
        OpenAPI.model_validate(document)
        left = {(method, path) for path, item in document["paths"].items() for method in item}
        ids = {document["paths"][path][method]["operationId"] for method, path in left}
        assert len(ids) == len(left)

        def headers(path):
            parameters = document["paths"][path]["post"]["parameters"]
            return {one["name"] for one in parameters if one["in"] == "header"}

        assert headers("/v1/agents") == {"Idempotency-Key", "If-Match", "If-None-Match"}
        assert headers(f"{OURS}/{{kind}}/{{name}}") == {"If-Match", "If-None-Match"}
        assert (headers("/v1/runs"), headers("/v1/trials")) == ({"Idempotency-Key"}, set())

        def fits(value, described):
            schema = described["content"]["application/json"]["schema"]
            Draft202012Validator({**schema, "components": document["components"]}).validate(value)

        def ask(method, path, body=None, **names):
            left.discard((method, path))
            operation = document["paths"][path][method]
            url = path.format(**USUAL | names)
            reply = platform.call(method.upper(), url, body)
            fits(reply.checked(), operation["responses"][str(reply.status)])
            fits(
                platform.call(method.upper(), url, token="x").json,
                operation["responses"]["default"],
            )
            assert (body is not None) == ("requestBody" in operation)
            if body is not None:
                fits(body, operation["requestBody"])
            return reply.json

        ask("post", f"{PACKAGES}/apply", package())
        ask("patch", "/api/console/agents/{name}", {})
        ask("post", "/v1/agents", definition({"projectId": platform.project}))
        ask("post", "/v1/agents/{id}/promotions", SCOPE)
        platform.clerk()
        model.says(call("pay_invoice", invoice="A-1", usd=40))
        run = ask("post", "/v1/runs", {"agent": CLERK, "input": {"userMessage": "Pay."}})
        server = {"name": "invoice-desk", "spec": {"url": office.url, "tools": {"fetch": {}}}}
        for verb in ("/check", "/offer", ""):
            ask("post", f"{OURS}/{{kind}}/{{name}}{verb}", server)
        tool = ask("get", f"{OURS}/tools")["tools"][0]
        ask("post", f"{OURS}/tools/{{name}}/accept", {"id": tool["id"]}, name=tool["name"])
        for verb in ("deactivate", "release"):
            ask("post", f"{OURS}/{{kind}}/{{name}}/{verb}")
        for path, name, candidate in (
            (f"{OURS}/trials", "clerk", package(CLERK_EDIT)),
            ("/v1/trials", READER, definition({"projectId": platform.project})),
        ):
            ask("post", path, {"document": candidate})
            ask("post", f"{path}/end", {"name": name})
        ids = {
            "runs": run["id"],
            "approvals": run["waitingFor"]["approvals"][0]["approvalId"],
            "tools": "legal.fetch-contract",
            "guardrails": "legal.no-advice",
        }
        for method, path in sorted(left - OTHERS):
            if method == "get":
                ask(method, path, id=ids.get(path.split("/")[2], READER))
        ask("post", "/v1/approvals/{id}/complete", {"decision": "reject"}, id=ids["approvals"])
        ask("post", "/v1/runs/{id}/cancel", id=run["id"])
        ask("post", "/v1/runs/{id}/retry", id=run["id"])
        ask("post", "/v1/agents/{id}/live/unpin", SCOPE)
        for verb in ("unregister", "reinstate"):
            ask("post", f"/v1/agents/{{id}}/versions/{{version}}/{verb}")

    assert left == OTHERS
