"""AgentPlatform: who may use it, within which ceiling, with which key, at which URL."""

import json
import ssl
from contextlib import closing

import trustme

from hack import web
from hack.processes import until
from tests.support.documents import package
from tests.support.embedded import NARROW_KEY, Embedded
from tests.support.proxy import answer, on_writes, proxy_to
from tests.support.team import condition, failures, reason, unique

DAILY = "spec.agent.limits.maxDailyUsageCost"
FINANCE = {"namespaceSelector": {"matchLabels": {"team": "finance"}}}


def within(**ceiling):
    return {"access": [{"ceiling": {"capabilities": {"mailboxBinding": True}, **ceiling}}]}


def test_a_namespace_is_let_in_and_shut_out_by_its_labels(team, embedded, proxy):
    team.configure({"access": [FINANCE], "checkIntervalSeconds": 3600})
    desk = team.package()
    desk.becomes("NamespaceNotAllowed")
    assert proxy.writes == []

    team.label(team="finance")
    desk.becomes("Synced")
    embedded.console({DAILY: 400})
    assert desk.sync()["drift"]

    team.label(team="sales")
    assert not {"drift", "plan"} & desk.becomes("NamespaceNotAllowed").keys()
    desk.delete()
    assert len(proxy.writes) == 1


def test_the_first_matching_rule_gives_the_key(team, proxy):
    narrow = team.put_secret(unique("narrow"), NARROW_KEY)
    team.label(team="finance")
    team.configure({"access": [{**FINANCE, "keySecret": narrow}, {}]})

    status = team.package().becomes("Unauthorized")
    assert failures(status) == {("Ceiling", "scope_missing", "spec.mailbox")}
    assert proxy.writes[0].request.headers["Authorization"] == f"Bearer {NARROW_KEY}"
    status = team.package({"metadata.name": "invoice-two", "spec.mailbox": None}).becomes(
        "CeilingExceeded"
    )
    assert ("Ceiling", "tool_not_in_ceiling", "spec.tools.grant[1]") in failures(status)


def test_a_ceiling_bounds_defaults_too_and_an_edit_of_it_takes_effect(team, proxy):
    team.configure(
        {**within(outbound={"slack": "none"}, tools=["search_*"]), "checkIntervalSeconds": 3600}
    )
    desk = team.package({"spec.agent.outbound": None})

    assert failures(desk.becomes("CeilingExceeded")) == {
        ("Ceiling", "outbound_not_in_ceiling", "spec.agent.outbound.slack"),
        ("Ceiling", "tool_not_in_ceiling", "spec.tools.grant[1]"),
    }
    assert proxy.writes == []
    team.configure(within())
    desk.becomes("Synced")


def test_a_lowered_ceiling_lets_a_narrowing_plan_through_and_reports_the_rest(team, embedded):
    desk = team.package()
    desk.becomes("Synced")
    team.configure(within(limits={"maxDailyUsageCost": 2}))
    desk.becomes("CeilingExceeded")

    status = desk.edit({DAILY: 5, "spec.package.version": "1.1.0"}).becomes("CeilingExceeded")
    assert (status["appliedVersion"], embedded.agent()["limits"]["maxDailyUsageCost"]) == (
        "1.1.0",
        5,
    )
    status = desk.edit({DAILY: 4, "spec.agent.outbound.email": "any"}).becomes("CeilingExceeded")
    assert embedded.agent()["outbound"]["email"] == "internal"


def test_a_ceiling_bounds_ignored_values_from_the_live_agent(team, embedded):
    team.configure(within(autonomy="auto_low"))
    desk = team.package()
    desk.becomes("Synced")
    desk.edit({"spec.sync.ignore": ["spec.agent.autonomy"]}).becomes("Synced")
    embedded.console({"spec.agent.autonomy.level": "full"})
    assert ("Ceiling", "autonomy_not_in_ceiling", "spec.agent.autonomy.level") in failures(
        desk.becomes("CeilingExceeded")
    )


def test_a_name_outside_the_ceiling_is_never_even_read(team, embedded, proxy):
    embedded.apply(package()).checked()
    team.configure(within(names=["sales-*"]))
    desk = team.package()

    assert failures(desk.becomes("CeilingExceeded")) == {
        ("Ceiling", "name_not_in_ceiling", "metadata.name")
    }
    desk.stop().becomes("Stopped")
    desk.delete()
    assert not [seen for seen in proxy.seen if "agent-packages" in seen.path]


def test_another_url_is_another_target(team, embedded, tmp_path):
    desk = team.package()
    desk.becomes("Synced")
    with closing(Embedded(tmp_path / "other").start()) as other:
        other.apply(package({DAILY: 99})).checked()
        team.configure({"outermind.url": f"{other.url}/api"})

        assert "appliedVersion" not in desk.becomes("AwaitingApproval")
        desk.delete()
        assert (other.agent()["isActive"], embedded.agent()["isActive"]) == (True, True)


def test_a_resource_waits_for_its_platform_and_its_secret(team):
    name = unique("later")
    desk = team.package({"spec.sync.platform": name})
    assert "does not exist" in condition(desk.becomes("PlatformUnavailable"))["message"]

    team.platform.delete()
    team.platform.manifest["metadata"]["name"] = name
    team.platform.manifest["spec"]["outermind"]["keySecret"] = {"name": name}
    team.platform = type(desk)(team.cluster, team.platform.manifest).create()
    team.put_secret(name, "example-admin-key", namespace=team.namespace)
    desk.until(
        lambda status: f"agentpackage-system/{name} does not exist" in condition(status)["message"]
    )

    team.put_secret(name, "example-admin-key\n")
    desk.becomes("Synced")


def test_a_rotated_key_is_used_at_once_after_a_401(team, embedded):
    team.configure({"checkIntervalSeconds": 3600})
    desk = team.package()
    desk.becomes("Synced")
    team.put_secret(team.name, "rotated-key")
    embedded.edit_tenant({"keys": [{**embedded.tenant["keys"][0], "token": "rotated-key"}]})

    desk.edit({DAILY: 5}).becomes("Synced")
    assert {event["reason"] for event in desk.events()} <= {"Applied"}


def test_a_rotated_key_is_used_while_the_old_one_still_works(team, proxy):
    team.put_secret(team.name, NARROW_KEY)
    assert until(
        lambda: proxy.seen[-1].request.headers["Authorization"].endswith(NARROW_KEY), "the new key"
    )


def test_a_key_is_never_repeated(team, proxy, operator):
    proxy.fault = on_writes(answer(403, {"message": "Bearer example-admin-key may not"}))
    desk = team.package()
    status = desk.becomes("Unauthorized")
    desk.event("Unauthorized")
    metrics = web.call("GET", f"{operator.url}/metrics").data.decode()

    assert "[key] may not" in condition(status)["message"]
    assert "example-admin-key" not in json.dumps(
        [desk.get(), desk.events(), metrics, operator.log.read_text()]
    )


def test_a_wrong_key_shows_on_the_platform_and_the_resource(team):
    team.put_secret(team.name, "wrong")
    assert "HTTP 401" in condition(team.platform.becomes("Unauthorized"))["message"]
    assert condition(team.package().becomes("Unauthorized"), "Stalled")


def test_tls_is_verified_against_the_bundle(team, embedded):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    with proxy_to(embedded.url, tls=tls) as secure:
        status = team.configure({"outermind.url": f"{secure.url}/api"})
        assert "certificate is not trusted" in condition(status)["message"]
        assert secure.seen == []

        assert reason(team.configure({"caBundle": authority.cert_pem.bytes().decode()})) == "Synced"
        team.package().becomes("Synced")


def test_an_invalid_platform_lets_nothing_through(team, proxy):
    status = team.configure({"kindgi.url": "ftp://127.0.0.1"})
    assert (reason(status), "spec.kindgi.url" in condition(status)["message"]) == ("Invalid", True)
    assert "is not valid" in condition(team.package().becomes("PlatformUnavailable"))["message"]
    assert proxy.writes == []
