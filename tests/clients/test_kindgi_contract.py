"""One contract, held against both the embedded platform and the vendor's own HTTP app."""

import pytest

from agentpackage.core.interfaces import Absent, Done, PlatformError
from agentpackage.core.planning import compare
from agentpackage.kindgi.api import Api
from agentpackage.kindgi.client import KindgiClient
from agentpackage.kindgi.kind import DEFINITIONS
from tests.support.background import Blocking
from tests.support.documents import definition, parsed
from tests.support.embedded import route, serving
from tests.support.habits import HABITS
from tests.support.proxy import forward, proxy_to
from tests.support.team import unique


@pytest.fixture(params=["embedded", "vendor"])
def platform(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["directly", "trims", "normalises", "fills_in_empty_values", "adds_fields"])
def client(request, http, platform):
    """Lag and failing gateways need the reconciler's second look: see test_untidy_platforms.py."""
    with proxy_to(platform.url) as relay:
        relay.fault = HABITS[request.param]() if request.param in HABITS else forward
        yield Blocking(KindgiClient(Api(http(relay.url, platform.key)), platform.project))


@pytest.fixture
def name():
    return unique("legal.reader")


@pytest.fixture
def body(platform, name):
    return lambda **edit: definition({"id": name, "projectId": platform.project}, edit)


@pytest.fixture
def doc(body):
    return lambda **edit: parsed(body(**edit))


def error_of(reply):
    error = reply.json["error"]
    assert error["message"]
    assert error["requestId"] == reply.headers["X-Request-Id"]
    return reply.status, error["code"]


def test_publish_answers_201_and_then_409(platform, body, name):
    reply = platform.call("POST", "/v1/agents", body())
    assert (reply.status, reply.json) == (201, {"agentId": name, "version": "1.0.0"})
    assert error_of(platform.call("POST", "/v1/agents", body())) == (
        409,
        "agent-already-registered",
    )


def test_refusals(platform, body, name):
    invalid = platform.call(
        "POST", "/v1/agents", body(version="one", tools=[{"id": "a", "version": ""}])
    )
    assert error_of(invalid) == (400, "validation-failed")
    assert {issue["path"] for issue in invalid.json["error"]["details"]["issues"]} == {
        "/version",
        "/tools/0/version",
    }
    assert error_of(platform.call("POST", "/v1/agents", body(projectId=None))) == (400, "bad-input")
    assert error_of(platform.call("POST", "/v1/agents", body(), token="wrong")) == (
        401,
        "auth-missing",
    )
    assert error_of(platform.call("GET", route(name))) == (404, "agent-not-found")
    assert error_of(platform.call("GET", "/v1/nope")) == (404, "route-not-found")


def test_a_repeated_idempotency_key_replays_the_bytes(platform, body, name):
    first, again, other = (
        platform.call("POST", "/v1/agents", sent, headers={"Idempotency-Key": name})
        for sent in (body(), body(), body(version="2.0.0"))
    )
    assert (again.status, again.data, again.headers["X-Idempotent-Replay"]) == (
        201,
        first.data,
        "true",
    )
    assert error_of(other) == (409, "idempotency-key-body-mismatch")


def test_what_the_server_adds_is_not_drift(client, doc, name):
    assert client.observe(name) == Absent()
    assert client.apply(doc()) == client.apply(doc()) == Done(name)
    live = client.observe(name)
    assert compare(DEFINITIONS, doc(), live).drift() == ()
    assert live.tools == {"legal.fetch-contract": "1.2.0"}


def test_other_content_under_one_version_is_a_conflict(client, doc):
    client.apply(doc())
    for refusal in (client.preflight(doc(name="Other")), client.apply(doc(name="Other"))):
        assert (refusal.reason, [p.path for p in refusal.problems]) == ("VersionConflict", ["name"])


def test_a_revert_rolls_back_and_a_later_bump_moves_the_pin(client, platform, doc, name):
    for version in ("1.0.0", "1.1.0", "1.0.0", "1.2.0"):
        client.apply(doc(version=version))
        assert serving(platform, name) == version
    assert error_of(platform.call("POST", route(name, "versions", "1.2.0", "unregister"), {})) == (
        409,
        "agent-version-live",
    )


def test_deactivate_retires_every_version_and_apply_reinstates_one(client, platform, doc, name):
    for version in ("2.0.0", "1.0.0"):
        client.apply(doc(version=version))
    assert client.deactivate(name, None) == client.deactivate(name, None) == Done()
    assert error_of(platform.call("GET", route(name))) == (410, "agent-gone")
    assert not client.observe(name).running

    client.apply(doc())
    assert [
        row["version"] for row in platform.call("GET", route(name, "versions")).json["data"]
    ] == ["1.0.0"]


def test_preflight_names_each_missing_reference_and_clears(client, platform, doc, name):
    wanted = doc(tools=[{"id": name, "version": "^2"}], guardrails=["legal.absent"])
    assert [p.code for p in client.preflight(wanted).problems] == [
        "tool-version-unresolvable",
        "unresolved-guardrail",
    ]
    platform.add_tool(name, *(f"1.{minor}.0" for minor in range(101)), "2.0.0")
    assert [p.code for p in client.preflight(wanted).problems] == ["unresolved-guardrail"]


def test_another_projects_agent_is_not_ours_to_see_or_stop(client, platform, body, doc, name):
    platform.call(
        "POST", "/v1/agents", body(projectId=platform.other_project, tools=[], guardrails=[])
    ).checked()
    assert client.observe(name) == Absent()
    assert client.preflight(doc(version="2.0.0")).problems[0].code == "agent-project-mismatch"
    client.deactivate(name, None)
    assert platform.call("GET", route(name)).status == 200


@pytest.mark.parametrize("client", ["directly"], indirect=True)
@pytest.mark.parametrize("awkward", ["a/b c?d#{e}", "100% größe"])
def test_an_id_stays_one_path_segment(client, doc, name, awkward):
    client.apply(doc(id=name + awkward))
    assert client.observe(name + awkward).doc.id == name + awkward
    assert name + awkward in client.names()


def test_a_missing_route_does_not_mean_absent(http, platform, name):
    client = Blocking(KindgiClient(Api(http(f"{platform.url}/v1", platform.key)), platform.project))
    with pytest.raises(PlatformError, match="lacks a route"):
        client.observe(name)
