"""What the operator knows of an agent does not depend on what its newer spec is doing."""

import time

import pytest

from agentpackage.resources import names
from hack import web
from hack.processes import until
from tests.support.documents import edited, package
from tests.support.embedded import OTHER_PROJECT, route, serving
from tests.support.proxy import answer, forward, on_writes, plain_text, proxy_to, rewrite, when
from tests.support.team import condition, failures, reason

EMAIL, DAILY = "spec.agent.outbound.email", "spec.agent.limits.maxDailyUsageCost"
ACTIVE = "spec.agent.isActive"
STUCK = pytest.mark.parametrize(
    ("edit", "state"),
    [
        ({DAILY: 900, "spec.sync.approval": "Widening"}, "AwaitingApproval"),
        ({"spec.mailbox.processingRules": {"tenantId": "x"}}, "Invalid"),
        ({"spec.tools.grant": ["nope"]}, "PreflightFailed"),
    ],
    ids=["waits", "invalid", "refused"],
)


@pytest.fixture
def desk(team):
    desk = team.package()
    desk.becomes("Synced")
    return desk


def gauge(operator, name, desk):
    lines = web.call("GET", f"{operator.url}/metrics").data.decode().splitlines()
    prefix = f"agentpackage_resource_{name}{{"
    return [
        float(row.split()[-1]) for row in lines if row.startswith(prefix) and desk.namespace in row
    ]


@STUCK
def test_drift_is_measured_against_what_was_applied(desk, embedded, operator, edit, state):
    embedded.console({EMAIL: "any"})
    desk.drifts()
    status = desk.edit(edit).becomes(state)
    assert status["drift"] == [
        {"path": EMAIL, "declared": "internal", "live": "any", "effect": "Widens"}
    ]
    assert gauge(operator, "drift_widens", desk) == [1]

    embedded.console({EMAIL: "internal"})
    assert reason(desk.drifts("False")) == state
    embedded.console({"spec.agent.outbound.teams": "any"})
    desk.drifts()


@STUCK
def test_and_corrected_to_what_was_applied(desk, embedded, edit, state):
    desk.edit({**edit, "spec.sync.onDrift": "Correct"}).becomes(state)
    embedded.console({EMAIL: "any"})
    desk.until(lambda status: status["applied"]["count"] == 2 and reason(status) == state)
    assert embedded.agent()["outbound"]["email"] == "internal"
    assert embedded.agent()["limits"]["maxDailyUsageCost"] == 10
    assert condition(desk.sync(), "Drifted")["status"] == "False"


@pytest.mark.parametrize(
    "edit", [{"spec.name": "Under the same version"}, {"spec.projectId": OTHER_PROJECT}], ids=str
)
def test_a_definition_too(team, embedded, edit):
    reader = team.definition()
    reader.becomes("Synced")
    reader.edit({"spec.version": "2.0.0"}).becomes("Synced")
    reader.edit(edit).until(lambda status: condition(status, "Stalled"))
    older = {"version": "1.0.0", "scope": {"kind": "project", "projectId": embedded.project}}
    embedded.call("POST", route("legal.contract-reader", "promotions"), older).checked()
    assert reader.drifts()["drift"][0]["live"] == "1.0.0"
    reader.edit({"spec.sync.onDrift": "Correct"}).drifts("False")
    assert serving(embedded) == "2.0.0"


def test_known_drift_outlasts_a_failed_check_and_a_stop(desk, embedded, proxy):
    embedded.console({EMAIL: "any"})
    known = desk.drifts()
    proxy.fault = answer(500, {"error": {"message": "The database is down"}})
    status = desk.until(lambda status: condition(status, "Running")["reason"] == "CheckFailed")
    assert (status["drift"], status["plan"]) == (known["drift"], known["plan"])
    told = condition(status, "Running")["message"]
    assert (
        "HTTP 500 to GET /app/provisioning/agent-packages/invoice-desk/export: The database is down"
        in told
    )

    proxy.heal()
    assert desk.stop().becomes("Stopped")["drift"] == known["drift"]


def test_an_outage_whose_message_varies_does_not_churn_status(desk, proxy):
    serial = iter(range(10**8, 10**9))
    proxy.fault = answer(500, lambda: {"message": f"failed, request req_{next(serial)}"})
    desk.drifts("Unknown")
    before, seen = desk.get(), len(proxy.seen)
    until(lambda: sum("export" in e.path for e in proxy.seen[seen:]) >= 2, "two checks")
    assert desk.get() == before


@pytest.mark.parametrize(
    "gateway",
    [
        plain_text(404, "404 page not found"),
        answer(404, {"message": "Not Found"}),
        answer(404, {"message": "upstream agent-api not found"}),
        answer(404, {"error": {"code": "not_found"}}),
    ],
    ids=["text", "json", "an upstream", "a bare code"],
)
@pytest.mark.parametrize("everywhere", [True, False], ids=["all routes", "the export"])
def test_a_gateways_404_is_not_absence(desk, embedded, proxy, gateway, everywhere):
    proxy.fault = when(lambda exchange: everywhere or "export" in exchange.path, gateway)
    assert (
        "may still be running" in condition(desk.stop().becomes("PlatformUnavailable"))["message"]
    )
    embedded.console({ACTIVE: False})
    assert reason(desk.start().edit({DAILY: 5}).sync()) == "PlatformUnavailable"
    assert reason(desk.delete(wait=False).sync()) == "PlatformUnavailable"
    assert len(proxy.writes) == 1


@pytest.mark.parametrize("listing", [answer(200, {"items": [], "total": 0}), answer(404, {})])
def test_the_platforms_own_bare_not_found_is_absence(team, proxy, embedded, listing):
    not_found = answer(404, {"error": {"code": "not_found", "message": "Not found"}})

    async def real(exchange):
        if exchange.path.endswith("agent-packages"):
            return await listing(exchange)
        return await (not_found if "export" in exchange.path and not proxy.writes else forward)(
            exchange
        )

    proxy.fault = real
    team.package().becomes("Synced")


def test_a_stopped_agent_that_runs_again_in_a_form_we_cannot_read_is_stopped_again(
    desk, embedded, proxy
):
    desk.stop().becomes("Stopped")
    unreadable = rewrite(lambda body: edited(body, {"spec.agent.agentType": "novel"}))
    proxy.fault = when(lambda exchange: "export" in exchange.path, unreadable)
    embedded.console({ACTIVE: True})
    until(lambda: not embedded.agent()["isActive"], "a second stop")


def test_a_correction_that_fails_does_not_hide_the_drift_or_the_plan(desk, embedded, proxy):
    edit = {DAILY: 900, "spec.sync.approval": "Widening", "spec.sync.onDrift": "Correct"}
    desk.edit(edit).becomes("AwaitingApproval")
    proxy.fault = on_writes(answer(500))
    embedded.console({EMAIL: "any"})
    desk.until(lambda status: status.get("drift") and reason(status) == "AwaitingApproval")
    proxy.heal()
    desk.drifts("False")


def test_dropping_ignore_and_approval_in_one_edit_waits(team, embedded):
    desk = team.package({EMAIL: "any", "spec.sync.ignore": [EMAIL], "spec.sync.onDrift": "Correct"})
    desk.becomes("Synced")
    embedded.console({EMAIL: "none"})
    desk.edit({"spec.sync.approval": "Always"}).sync()
    desk.edit({"spec.sync.ignore": None, "spec.sync.approval": "Never"}).sync()
    assert "plan" in desk.sync()
    assert embedded.agent()["outbound"]["email"] == "none"


def test_a_200_that_says_no_is_a_refusal(desk, proxy):
    proxy.fault = on_writes(
        answer(200, {"success": False, "error": {"message": "Frozen for audit"}})
    )
    assert (
        "Frozen for audit" in condition(desk.edit({DAILY: 5}).becomes("PreflightFailed"))["message"]
    )
    status = desk.stop().sync()
    assert "not switched off" in condition(status)["message"]
    assert condition(status, "Running")["status"] == "True"


def test_a_pause_until_a_unix_time_shows_in_status_and_ends_then(desk, proxy):
    proxy.fault = on_writes(answer(429, {}, Retry_After=str(int(time.time()) + 6)), times=1)
    assert (
        "pause, which ends at" in condition(desk.stop().becomes("PlatformUnavailable"))["message"]
    )
    desk.becomes("Stopped")


@pytest.mark.parametrize("edit", [{}, {"spec.sync.suspend": True}], ids=["synced", "suspended"])
def test_the_finalizer_is_put_back_after_a_replace(team, edit):
    team.configure({"checkIntervalSeconds": 10**6})
    desk = team.package()
    desk.becomes("Synced")
    desk.manifest["spec"]["sync"]["suspend"] = bool(edit)
    desk.replace().sync()
    desk.replace()
    until(lambda: desk.get()["metadata"].get("finalizers") == [names.FINALIZER], "the finalizer")


def test_ignore_does_not_adopt_a_strangers_agent(team, embedded, proxy):
    embedded.apply(package({EMAIL: "any"})).checked()
    team.reserve_names()
    desk = team.package({"spec.sync.ignore": ["spec.agent"]})
    assert "never managed" in condition(desk.becomes("AwaitingApproval"))["message"]
    desk.stop().becomes("NameConflict")
    assert proxy.writes == []
    desk.start().becomes("AwaitingApproval")
    desk.approve().becomes("Synced")
    assert embedded.agent()["outbound"]["email"] == "any"


def test_a_copied_first_apply_annotation_proves_nothing(team, desk, proxy):
    copied = {"metadata.annotations": desk.get()["metadata"]["annotations"]}
    desk.edit({"spec.sync.onDelete": "Orphan"}).delete()
    elsewhere = {"metadata.namespace": team.add_namespace(), "spec.mailbox": None}
    team.package(copied, elsewhere, {DAILY: 5}).becomes("AwaitingApproval")
    assert len(proxy.writes) == 1


def test_an_edit_cannot_lower_its_own_approval(desk):
    desk.edit({"spec.sync.approval": "Always"}).sync()
    desk.edit({"spec.sync.approval": "Never", EMAIL: "any"}).becomes("AwaitingApproval")
    desk.approve().becomes("Synced")
    assert reason(desk.edit({DAILY: 900}).sync()) == "Synced"


def test_an_agent_stopped_in_the_console_is_not_made_again_after_a_loss(desk, embedded, proxy):
    embedded.console({ACTIVE: False})
    desk.edit({DAILY: 5}).becomes("AwaitingApproval")
    embedded.close()
    embedded.data = embedded.data.with_name("empty")
    proxy.target = embedded.start().url
    status = desk.until(lambda status: status.get("plan", {}).get("action") == "Create")
    assert reason(status) == "AwaitingApproval"
    assert embedded.export() is None


@pytest.mark.parametrize(
    "edit",
    [{DAILY: 99}, {"spec.sync.suspend": True}, {DAILY: 99, "spec.sync.ignore": ["spec.agent"]}],
    ids=str,
)
def test_an_agent_is_not_handed_to_a_resource_that_would_not_take_it(team, desk, embedded, edit):
    other = team.package({"metadata.name": "other", "spec.package.name": desk.name}, edit)
    other.sync()
    desk.delete()
    assert reason(other.sync()) in ("AwaitingApproval", "Suspended")
    assert not embedded.agent()["isActive"]


def test_a_stop_voids_an_approval(desk, embedded, proxy):
    desk.edit({"spec.sync.approval": "Widening"}).stop().becomes("Stopped")
    plan = desk.start().becomes("AwaitingApproval")["plan"]["id"]
    proxy.fault = answer(500)
    desk.annotate(names.APPROVE, plan).becomes("PlatformUnavailable")
    desk.stop().sync()
    proxy.heal()
    assert reason(desk.start().sync()) == "AwaitingApproval"
    assert not embedded.agent()["isActive"]


def test_running_says_whether_the_agent_is_on_whoever_switched_it(desk, embedded, operator):
    def running(status):
        return condition(status, "Running")["status"], condition(status, "Running")["reason"]

    assert running(desk.status) == ("True", "SwitchedOn")
    assert gauge(operator, "running", desk) == [1]
    assert running(desk.stop().becomes("Stopped")) == ("False", "SwitchedOffByOperator")
    desk.start().becomes("Synced")
    embedded.console({ACTIVE: False})
    assert running(desk.drifts()) == ("False", "SwitchedOffOnPlatform")
    assert gauge(operator, "running", desk) == [0]


def test_a_schema_whose_id_is_no_uri_is_invalid(team):
    schema = {"type": "object", "properties": {"a": {"$id": "https://[name]/b"}}}
    status = team.definition({"spec.output": {"schema": schema}}).becomes("Invalid")
    assert failures(status) == {
        ("Validation", "invalid_field", "spec.output.schema.properties.a.$id")
    }


def test_the_refusal_to_correct_a_platform_says_what_to_do(team):
    desk = team.package({"spec.sync.platform": "typo"})
    desk.becomes("PlatformUnavailable")
    reply = team.cluster.call("PATCH", desk.path, {"spec": {"sync": {"platform": team.name}}})
    assert "delete this resource, and create it again" in reply.json["message"]
    desk.delete()
    team.package().becomes("Synced")


class TestTwoVendors:
    @pytest.fixture
    def kindgi(self, team, embedded):
        with proxy_to(embedded.url) as second:
            team.configure({"kindgi.url": second.url})
            yield second

    @pytest.fixture
    def own_key(self, team, embedded):
        embedded.edit_tenant(
            {"keys": [*embedded.tenant["keys"], {**embedded.tenant["keys"][0], "token": "own"}]}
        )
        return team.put_secret(f"{team.name}-own", "own")

    def keys(self, server):
        return {exchange.request.headers["Authorization"] for exchange in server.seen}

    def test_each_gets_only_its_own_key(self, team, proxy, kindgi, own_key):
        team.configure({"access": [{"keySecrets": {"kindgi": own_key}}]})
        for agent in (team.package(), team.definition()):
            agent.becomes("Synced")
        assert "Bearer own" in self.keys(kindgi) - self.keys(proxy)

    def test_one_key_for_both_goes_to_one(self, team, proxy, kindgi, own_key):
        [warning] = team.configure({"access": [{"keySecret": own_key}]})["warnings"]
        assert warning["code"] == "key_for_two_vendors"
        team.package().becomes("Synced")
        assert (
            "keySecrets.kindgi" in condition(team.definition().becomes("Unauthorized"))["message"]
        )
        assert "Bearer own" in self.keys(proxy) - self.keys(kindgi)

    def test_a_pause_by_one_does_not_delay_the_others_stop(self, team, desk, kindgi):
        kindgi.fault = answer(429, {}, Retry_After="300")
        team.definition().becomes("PlatformUnavailable")
        desk.stop().becomes("Stopped")
