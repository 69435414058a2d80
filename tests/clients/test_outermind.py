"""The client depends on the documented part of the API, and on no body shape of ours."""

import pytest

from agentpackage.core.interfaces import Absent, Done, Live, PlatformError, Unknown
from agentpackage.outermind.client import OutermindClient
from tests.support.background import Blocking
from tests.support.documents import package, parsed
from tests.support.embedded import EXPORT_PATH
from tests.support.proxy import answer, proxy_to, rewrite, web_page

DESK = parsed(package())


@pytest.fixture
def server():
    with proxy_to() as server:
        yield server


@pytest.fixture
def client(http, server):
    return Blocking(OutermindClient(http(f"{server.url}/api"), None))


@pytest.mark.parametrize(
    "fault", [answer(200, {"ok": True}), answer(201, []), answer(202, "queued"), answer(204)]
)
def test_any_2xx_is_success(client, server, fault):
    server.fault = fault
    assert client.apply(DESK) == Done()


def test_a_login_page_is_not_success(client, server):
    server.fault = web_page()
    with pytest.raises(PlatformError, match="other than its API's JSON"):
        client.apply(DESK)


def test_it_sends_defaults_and_empty_lists(client, server):
    server.fault = answer(200, {})
    client.apply(
        parsed(
            package(
                {"spec.tools": None, "spec.knowledgeSources": None, "spec.agent.outbound": None}
            )
        )
    )
    [write] = server.seen
    spec = write.json["spec"]
    assert write.path == "/api/app/provisioning/agent-packages/apply"
    assert (spec["tools"], spec["knowledgeSources"], spec["agent"]["outbound"]["slack"]) == (
        {"grant": []},
        [],
        "internal",
    )


@pytest.mark.parametrize(
    "body",
    [
        {
            "error": "preflight_failed",
            "message": "No such mailbox",
            "failures": ["mailbox_not_found"],
        },
        {
            "code": "preflight_failed",
            "errors": [{"reason": "mailbox_not_found", "detail": "No such mailbox"}],
        },
        {"preflight": {"mailbox_not_found": "No such mailbox"}},
        [{"type": "mailbox_not_found", "title": "No such mailbox"}],
        {"message": "No such mailbox (mailbox_not_found)"},
    ],
)
def test_a_documented_code_is_found_wherever_it_sits(client, server, body):
    server.fault = answer(422, body)
    refusal = client.apply(DESK)
    [problem] = refusal.problems
    assert (refusal.reason, problem.code, problem.path) == (
        "PreflightFailed",
        "mailbox_not_found",
        "spec.mailbox.address",
    )
    assert "No such mailbox" in problem.message


@pytest.mark.parametrize(
    ("status", "reason"),
    [(400, "Invalid"), (403, "Unauthorized"), (409, "CeilingExceeded"), (422, "PreflightFailed")],
)
def test_the_status_alone_classifies_a_refusal(client, server, status, reason):
    server.fault = web_page(status)
    assert client.apply(DESK).reason == reason


def test_the_tenants_schema_is_read_once_and_heeded(client, server):
    server.fault = answer(
        200, {"schema": {"properties": {"metadata": {"properties": {"name": {"maxLength": 3}}}}}}
    )
    for _ in range(2):
        assert [problem.path for problem in client.preflight(DESK).problems] == ["metadata.name"]
    assert len(server.seen) == 1


@pytest.mark.parametrize(
    ("status", "listing", "facts"),
    [
        (404, None, (False, None, False)),
        (500, None, (False, None, False)),
        (200, {"packages": []}, (False, None, True)),
        (200, {"packages": ["other"], "next": "page-2"}, (False, None, False)),
        (200, ["invoice-desk"], (True, None, False)),
        (200, {"items": [{"name": "invoice-desk", "isActive": False}]}, (True, False, False)),
    ],
)
def test_with_no_export_path_the_list_shows_what_it_can(client, server, status, listing, facts):
    def fault(exchange):
        is_list = exchange.path.endswith("agent-packages")
        return (answer(status, listing) if is_list else answer(200, {}))(exchange)

    server.fault = fault
    seen = client.observe("invoice-desk")
    assert (type(seen), seen.exists, seen.running, seen.is_unlisted) == (Unknown, *facts)


def test_an_export_may_be_wrapped_and_hold_nulls_and_new_fields(http, proxy, embedded):
    client = Blocking(OutermindClient(http(f"{proxy.url}/api"), EXPORT_PATH))
    assert client.observe("invoice-desk") == Absent()
    embedded.apply(package()).checked()
    proxy.fault = rewrite(
        lambda body: {
            "data": {**body, "spec": {**body["spec"], "designEvidence": None, "novel": 1}}
        }
    )
    assert client.observe("invoice-desk") == Live(parsed(embedded.export()), running=True)


def test_a_wrong_export_path_does_not_mean_absent(http, embedded):
    client = Blocking(OutermindClient(http(f"{embedded.url}/api"), "wrong/{name}"))
    with pytest.raises(PlatformError, match="the export path"):
        client.observe("invoice-desk")
