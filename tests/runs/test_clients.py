"""Clients that we did not write can run agents: Kindgi's Python SDK, and the MCP SDK's."""

import json
import uuid
from functools import cache

import httpx
import httpx2
import pytest
from jsonschema import Draft202012Validator
from kindgi.client import Kindgi, KindgiApiError
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from hack.scripted_model import Turn, call
from tests.support import background
from tests.support.runs import APPROVER, CLERK, READER, STARTER
from tests.support.vendor import SITE

PAY = call("pay_invoice", invoice="A-1", usd=40)
GO = {"userMessage": "Go on."}
# What a run has here beyond Kindgi's fields.
OURS = ("input", "steps", "usage", "startedByKey", "origin", "exposedBy")

RESULT = "agentpackage_run_result"
OF_OUR_APPROVALS = ("origin", "isEditable")


@cache
def openapi():
    return json.loads((SITE / "kindgi_cli/_cli/node_modules/@kindgi/api/openapi.json").read_text())


def hold_against_openapi(response):
    response.read()
    _, version, kind, *rest = response.request.url.path.split("/")
    path = "/".join(["", version, kind, *([f"{{{kind[:-1]}Id}}", *rest[1:]] if rest else [])])
    answers = openapi()["paths"][path][response.request.method.lower()]["responses"]
    schema = answers[str(response.status_code)]["content"]["application/json"]["schema"]
    body = response.json()
    for run in body.get("data", [body]) if kind == "runs" else ():
        for name in OURS:
            run.pop(name, None)
    for approval in [*body.get("data", []), body, body.get("approval"), body.get("nextApproval")]:
        for name in OF_OUR_APPROVALS if kind == "approvals" and approval else ():
            approval.pop(name, None)
    validator = Draft202012Validator(
        {**schema, "components": openapi()["components"]},
        format_checker=Draft202012Validator.FORMAT_CHECKER,
    )
    assert [f"{e.json_path}: {e.message}" for e in validator.iter_errors(body)] == []


@pytest.fixture
def sdk(platform):
    """Each answer that it gets is held against Kindgi's openapi.json."""
    with httpx.Client(event_hooks={"response": [hold_against_openapi]}, trust_env=False) as http:
        yield Kindgi(platform.url, token=platform.key, max_retries=0, http_client=http)


def ids(page):
    return [item.id for item in page.data]


def test_the_sdk_starts_gets_and_lists_runs(platform, model, sdk):
    platform.reader()
    platform.clerk()
    model.says("You should sue.")
    given = {**GO, "parameters": {"language": "Dutch"}}

    failed = sdk.runs.start(agent=READER, input=given, project_id=platform.project)
    done = sdk.runs.start(agent=CLERK, input=GO, idempotency_key="once")
    again = sdk.runs.start(agent=CLERK, input=GO, idempotency_key="once")
    page = sdk.runs.list(limit=1, include="output")

    assert failed.failure.code == "guardrail-violation"
    assert done.output["response"]["content"] == "You should sue."
    assert again.id == done.id
    assert sdk.runs.get(done.id) == done
    assert [run.output for run in page.data] == [done.output]
    assert ids(sdk.runs.list(cursor=page.next_cursor)) == [failed.id]
    assert ids(sdk.runs.list(agent_id=READER)) == [failed.id]
    assert ids(sdk.runs.list(status="failed")) == [failed.id]
    assert ids(sdk.runs.list(status=["failed", "completed"])) == [done.id, failed.id]


def test_the_sdk_cancels_a_run_once(platform, model, sdk, release):
    platform.reader()
    model.says(Turn("Late.", after=release))
    run = sdk.runs.start(agent=READER, input=GO, options={"wait": False})

    assert sdk.runs.cancel(run.id).status == "cancelled"
    with pytest.raises(KindgiApiError, match="cancelled already"):
        sdk.runs.cancel(run.id)


@pytest.mark.parametrize(
    ("decision", "status", "paid"),
    [
        ("approve", "completed", 1),
        ("reject", "completed", 0),
        ("escalate", "suspended", 0),
        ("withdraw", "failed", 0),
    ],
)
def test_the_sdk_lists_gets_and_completes_an_approval(
    platform, model, office, sdk, decision, status, paid
):
    platform.clerk()
    model.says(PAY, "Done.")
    run = sdk.runs.start(agent=CLERK, input=GO)
    [asked] = sdk.approvals.list(status="pending", run_id=run.id).data
    assert sdk.approvals.get(asked.id) == asked
    assert asked.subject_ref["arguments"] == {"invoice": "A-1", "usd": 40}

    result = sdk.approvals.complete(asked.id, decision=decision, rationale="Checked.")

    assert result.decision.rationale == "Checked."
    assert sdk.approvals.get(asked.id) == result.approval
    assert sdk.runs.get(run.id).status == status
    assert len(office.calls) == paid


def test_the_sdk_approves_a_turn(platform, sdk):
    platform.reader({"conversationPolicy.hitl.afterTurns": 1})
    conversation = str(sdk.runs.start(agent=READER, input=GO).agent.conversation_id)
    run = sdk.runs.start(agent=READER, input={**GO, "conversationId": conversation})

    result = sdk.approvals.complete(run.waiting_for.approvals[0].approval_id, decision="approve")

    assert result.run_status == "completed"


def test_the_sdk_understands_our_refusals(platform, sdk):
    platform.reader({"capabilities": [{"needs": [{"region": "eu"}]}]})
    attempts = {
        "no agent": lambda: sdk.runs.start(agent="legal.absent", input=GO),
        "userMessage": lambda: sdk.runs.start(agent=READER, input={}),
        "is known to meet": lambda: sdk.runs.start(agent=READER, input=GO),
        "no such run": lambda: sdk.runs.get(uuid.uuid4()),
        "no such approval": lambda: sdk.approvals.get(uuid.uuid4()),
        "cannot filter by flowId": lambda: sdk.runs.list(flow_id="other"),
    }

    for says, attempt in attempts.items():
        with pytest.raises(KindgiApiError, match=says):
            attempt()


def over_mcp(platform, token, act):
    async def session():
        url, headers = f"{platform.url}/mcp", {"Authorization": f"Bearer {token}"} if token else {}
        async with (
            httpx2.AsyncClient(headers=headers, timeout=60, trust_env=False) as http,
            Client(streamable_http_client(url, http_client=http), cache=None) as client,
        ):
            return await act(client)

    return background.run(session())


def listed(platform, token=STARTER):
    return {tool.name: tool for tool in over_mcp(platform, token, Client.list_tools).tools}


def called(platform, name, token=STARTER, **arguments):
    return over_mcp(platform, token, lambda client: client.call_tool(name, arguments))


def error_of(result):
    assert result.is_error
    return result.content[0].text


def test_an_mcp_client_lists_and_calls_both_kinds_of_agent(platform, model):
    platform.clerk()
    declared = [{"name": "language", "type": "string"}, {"name": "day", "type": "date"}]
    declared[1] |= {"required": False}
    platform.reader({"output": {"schema": {"type": "object"}}, "parameters": declared})
    model.says('{"days": 60}')

    tools = listed(platform)
    clerk = called(platform, "clerk", message="Hello.")
    reader = called(platform, READER, message="Read.", parameters={"language": "Dutch"})

    assert list(tools) == ["clerk", READER, RESULT]
    assert tools["clerk"].input_schema["required"] == ["message"]
    assert tools[READER].input_schema["required"] == ["message", "parameters"]
    assert tools[READER].input_schema["properties"]["parameters"]["required"] == ["language"]
    assert clerk.content[0].text == '{"days": 60}'
    assert reader.structured_content == {"days": 60}
    assert "Answer in Dutch." in model.requests[1].instructions


def test_mcp_has_only_running_agents_within_the_keys_names(platform, model):
    platform.clerk()
    platform.clerk({"metadata.name": "clerk-off", "spec.agent.isActive": False})
    platform.clerk({"metadata.name": "other"})
    platform.reader()
    platform.add_key("clerks", scopes=["runs.start"], ceiling={"names": ["clerk*"]})

    assert list(listed(platform, "clerks")) == ["clerk", RESULT]
    assert "switched off" in error_of(called(platform, "clerk-off", "clerks", message="Go."))
    for name in ("other", "package/other", READER, "absent"):
        result = called(platform, name, "clerks", message="Go.")
        assert error_of(result) == f"there is no agent {name}"
    assert model.requests == []


def test_mcp_has_nothing_for_a_key_that_may_not_start_runs(platform):
    platform.clerk()

    assert listed(platform, APPROVER) == {}
    assert "runs.start" in error_of(called(platform, "clerk", APPROVER, message="Go."))
    assert platform.runs() == []


@pytest.mark.parametrize("token", [None, "not-a-key"])
def test_mcp_needs_a_key(platform, token):
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}

    assert platform.call("POST", "/mcp", request, token=token).status == 401
    with pytest.raises(ExceptionGroup):
        listed(platform, token)


def test_an_mcp_call_names_the_run_that_waits_for_a_person(platform, model, office):
    platform.clerk()
    model.says(PAY, "Done.")

    result = called(platform, "clerk", message="Pay.")

    [run] = platform.runs()
    assert not result.is_error
    assert f"{run['id']} waits for a person" in result.content[0].text
    assert office.calls == []
    assert "waits for a person" in called(platform, RESULT, run=run["id"]).content[0].text
    platform.decided(run)
    assert called(platform, RESULT, run=run["id"]).content[0].text == "Done."
    platform.add_key("other", scopes=["runs.start"], ceiling={"names": ["other"]})
    assert error_of(called(platform, RESULT, "other", run=run["id"])) == "there is no such run"


def test_an_mcp_caller_goes_on_with_a_conversation_of_its_own(platform, model):
    platform.clerk()
    for message, token, name in [
        ("One.", STARTER, "a"),
        ("Two.", STARTER, "b"),
        ("Three.", platform.key, "a"),
        ("Four.", STARTER, "a"),
    ]:
        called(platform, "clerk", token, message=message, conversation=name)
    assert [request.said_by("user") for request in model.requests[2:]] == [
        ["Three."],
        ["One.", "Four."],
    ]


def test_an_mcp_call_whose_run_fails_is_an_error(platform, model):
    platform.reader()
    model.says("You should sue.")

    assert "failed: legal.no-advice" in error_of(called(platform, READER, message="Read."))


def test_an_mcp_call_with_bad_arguments_names_them_and_starts_nothing(platform):
    platform.reader()
    bad = [
        ({}, "message"),
        ({"message": 1}, "message"),
        ({"message": ""}, "message"),
        ({"message": "Go.", "colour": "red"}, "colour"),
        ({"message": "Go.", "parameters": {"language": []}}, "parameters.language"),
        ({"message": "x" * 2**18}, "256 KiB"),
    ]

    for arguments, says in bad:
        assert says in error_of(called(platform, READER, **arguments))
    assert platform.runs() == []
