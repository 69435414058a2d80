"""What only one of the two servers can show."""

import pytest
from kindgi.client import Kindgi

from agentpackage.core.interfaces import Done, Live, PlatformError, Unknown
from agentpackage.kindgi.api import Api
from agentpackage.kindgi.client import KindgiClient
from tests.support.background import Blocking
from tests.support.documents import definition, parsed
from tests.support.embedded import route
from tests.support.proxy import answer, lose_answer, on_writes, proxy_to, when
from tests.support.team import unique
from tests.support.vendor import vendor_app

READER = "legal.contract-reader"


def connect(http, platform, url=None):
    link = http(url or platform.url, platform.key)
    doc = parsed(definition({"projectId": platform.project}))
    return Blocking(KindgiClient(Api(link), platform.project)), doc, link.budget


def test_with_authorization_a_403_on_a_read_means_unknown(http, tmp_path):
    with vendor_app(tmp_path, AUTHZ="1") as vendor:
        client, doc, _ = connect(http, vendor)
        assert isinstance(client.observe(READER), Unknown)
        assert (client.preflight(doc), client.apply(doc)) == (None, Done(READER))
        assert isinstance(client.observe(READER), Live)


def test_the_vendors_rate_limit_pauses_the_budget(http, tmp_path):
    with vendor_app(tmp_path, RPM="10") as vendor:
        client, _, budget = connect(http, vendor)
        with pytest.raises(PlatformError, match="HTTP 429"):
            [client.probe() for _ in range(50)]
        assert budget.paused_for > 0


def test_a_409_for_an_identical_version_is_success(http, embedded, proxy):
    client, doc, _ = connect(http, embedded, proxy.url)
    client.apply(doc)
    proxy.fault = when(lambda _: True, answer(404, {"error": {"code": "agent-not-found"}}), times=1)
    assert client.apply(doc) == Done(READER)
    assert len(proxy.writes) == 2


def test_a_lost_answer_is_replayed(http, embedded, proxy):
    client, doc, _ = connect(http, embedded, proxy.url)
    proxy.fault = on_writes(lose_answer(), times=1)
    assert client.apply(doc) == Done(READER)


@pytest.mark.parametrize(
    ("code", "words"),
    [("environment-takes-promotions", "only promotions"), ("registry-read-only", "read-only")],
)
def test_a_project_that_takes_no_publish_is_a_preflight_failure(http, embedded, proxy, code, words):
    client, doc, _ = connect(http, embedded, proxy.url)
    proxy.fault = on_writes(answer(409, {"error": {"code": code}}))
    refusal = client.apply(doc)
    assert (refusal.reason, words in refusal.problems[0].message) == ("PreflightFailed", True)


def test_an_empty_page_is_not_the_last(http, embedded):
    client, doc, _ = connect(http, embedded)
    for number in range(100):
        embedded.call("POST", "/v1/agents", {**doc.wire(), "id": f"a{number}"}).checked()
        embedded.call("POST", route(f"a{number}", "versions", "1.0.0", "unregister")).checked()
    client.apply(doc)
    assert embedded.call("GET", "/v1/agents?limit=100").json["data"] == []
    assert client.names() == [READER]


def test_the_vendors_sdk_publishes_to_and_reads_from_the_embedded_platform(embedded):
    with Kindgi(embedded.url, token=embedded.key) as sdk:
        assert sdk.agents.publish(definition({"projectId": embedded.project})).agent_id == READER
        sdk.agents.promotions.create(READER, {"version": "1.0.0", "scope": {"kind": "tenant"}})

        assert sdk.agents.get(READER).pins.tools == {"legal.fetch-contract": "1.2.0"}
        assert [agent.id for agent in sdk.agents.list().data] == [READER]
        assert sdk.agents.live.resolve(READER).via == "live"
        assert sdk.agents.live.list(READER).data[0].version == "1.0.0"
        assert len(sdk.tools.list_versions("legal.fetch-contract").data) == 3
        assert sdk.guardrails.get("legal.no-advice").id == "legal.no-advice"


def test_a_gate_policy_is_found_before_any_write(http, vendor):
    name = unique("legal.gated")
    with proxy_to(vendor.url) as relay:
        client = Blocking(KindgiClient(Api(http(relay.url, vendor.key)), vendor.project))
        for version in ("2.0.0", "1.0.0"):
            client.apply(
                parsed(definition({"id": name, "version": version, "projectId": vendor.project}))
            )
        vendor.add_gate_policy(name)
        relay.seen.clear()
        [problem] = client.deactivate(name, None).problems
        assert problem.code == "gate-policy-needs-pin"
        assert relay.writes == []

        # A key that may not read the policies finds out late, and puts the other version back.
        relay.fault = when(lambda exchange: "gate-polic" in exchange.path, answer(403, {}))
        [problem] = client.deactivate(name, None).problems
        assert problem.code == "gate-policy-needs-pin"
    assert len(vendor.call("GET", route(name, "versions")).checked()["data"]) == 2
