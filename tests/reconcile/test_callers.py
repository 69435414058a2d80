"""An SME's callers by name, with no help from the check interval."""

import itertools

import pytest

from agentpackage.resources import names
from agentpackage.resources.callers import POLICY, REFS, is_taken_over
from agentpackage.resources.status import Caller
from hack.processes import until
from tests.support.backup import Backup
from tests.support.documents import SME, package
from tests.support.embedded import PACKAGES
from tests.support.proxy import answer, on_writes, rewrite, when
from tests.support.team import condition, failures, reason

GRANT = "spec.tools.grant"
ALLOW = {"name": "invoice-desk", "effect": "allow"}
DENY = {**ALLOW, "effect": "deny"}
OPEN = {f"{POLICY}.mode": "all_internal_eligible"}
EMAIL = "spec.agent.outbound.email"
CORRECT = {"spec.sync.onDrift": "Correct"}
ALWAYS = {"spec.sync.approval": "Always"}


@pytest.fixture(autouse=True)
def no_checks(team):
    team.configure({"checkIntervalSeconds": 10**6})


@pytest.fixture
def expert(team):
    def create(*refs, **edit):
        policy = {POLICY: {"mode": "explicit_callers", "callerRefs": list(refs)}}
        return team.package(SME, {"metadata.name": "expert", "spec.mailbox": None}, policy, edit)

    return create


@pytest.fixture
def callers(embedded):
    """The exceptions that the platform has, by name."""

    def read():
        listed = embedded.call("GET", PACKAGES).checked()["packages"]
        name_of = {row["agentId"]: row["name"] for row in listed}
        exceptions = embedded.agent("expert")["sme"]["invocationPolicy"]["exceptions"]
        return {name_of[entry["agentId"]]: entry["effect"] for entry in exceptions}

    return read


def states(sme, *wanted):
    return sme.until(
        lambda s: (
            tuple(c["state"] for c in s.get("callers", [])) == wanted and reason(s) != "Applying"
        )
    )


def warnings(status):
    return [warning["code"] for warning in status.get("warnings", [])]


def changes(status):
    return [(c.get("from"), c.get("to"), c["effect"]) for c in status["plan"]["changes"]]


@pytest.mark.parametrize("order", list(itertools.permutations(range(3)))[1::2])
def test_an_sme_and_its_callers_come_up_in_any_order(team, expert, callers, order):
    other = {"metadata.namespace": team.add_namespace(), "metadata.name": "claims-desk"}
    elsewhere = {**ALLOW, "name": "claims-desk", "namespace": other["metadata.namespace"]}
    steps = [
        lambda: expert(ALLOW, elsewhere),
        lambda: team.package({GRANT: ["sme_expert"]}),
        lambda: team.package({GRANT: ["sme_expert"], "spec.mailbox": None}, other),
    ]
    made = {}
    for index in order:
        made[index] = steps[index]()
        made[index].until(bool)
    for agent in made.values():
        agent.becomes("Synced")
    assert "warnings" not in states(made[0], "Resolved", "Resolved")
    assert callers() == {"invoice-desk": "allow", "claims-desk": "allow"}


def test_an_approval_covers_the_id_that_arrives_later(team, expert, callers):
    sme = expert(ALLOW, **ALWAYS)
    waiting = sme.becomes("AwaitingApproval")
    assert (None, f"allow {team.namespace}/invoice-desk", "Widens") in changes(waiting)
    desk = team.package({GRANT: ["sme_expert"]})
    desk.becomes("DependencyNotReady")
    sme.approve()
    desk.becomes("Synced")
    assert reason(states(sme, "Resolved")) == "Synced"
    assert callers() == {"invoice-desk": "allow"}


def test_an_id_that_arrives_does_not_void_the_plan_that_was_read(team, expert, callers):
    sme = expert(ALLOW, **ALWAYS)
    plan = sme.becomes("AwaitingApproval")["plan"]
    team.package()
    assert states(sme, "Resolved")["plan"] == plan
    sme.annotate(names.APPROVE, plan["id"]).becomes("Synced")
    assert callers() == {"invoice-desk": "allow"}


def test_a_new_reference_needs_approval_before_it_has_an_id(team, expert, callers):
    sme = expert()
    sme.becomes("Synced")
    sme.edit({REFS: [ALLOW], "spec.sync.approval": "Widening"}).becomes("AwaitingApproval")
    team.package()
    assert reason(states(sme, "Resolved")) == "AwaitingApproval"
    assert callers() == {}


def test_a_caller_under_another_name_than_was_approved_waits(team, expert, callers):
    sme = expert(ALLOW, **ALWAYS).approve()
    assert sme.becomes("Synced")["warnings"][0]["code"] == "caller_unresolved"
    team.package({"spec.package.name": "payments"})
    [(_, new, effect)] = changes(states(sme, "Resolved"))
    assert new.endswith("/invoice-desk (the agent payments)")
    assert effect == "Widens"
    assert callers() == {}


@pytest.mark.parametrize("ref", [ALLOW, DENY], ids=["allow", "deny"])
def test_an_id_is_remembered_and_its_name_cannot_be_taken_over(team, expert, callers, ref):
    desk, sme = team.package(), expert(ref, **OPEN)
    states(sme, "Resolved")
    desk.delete()
    states(sme, "Remembered")
    team.package({"spec.package.name": "payments"})
    status = states(sme, "Resolved")
    assert reason(status) == "AwaitingApproval"
    assert changes(status)[0][2] == "Widens"
    assert callers() == {"invoice-desk": ref["effect"]} | (
        {"payments": "deny"} if ref is DENY else {}
    )
    sme.approve().becomes("Synced")
    assert callers() == {"payments": ref["effect"]}


def test_a_deny_with_no_id_holds_back_widenings_and_not_narrowings(team, expert, callers):
    sme = expert(**OPEN)
    sme.becomes("Synced")
    sme.edit({REFS: [DENY], "spec.agent.outbound.email": "none"}).becomes("Synced")
    held = sme.edit({"spec.agent.outbound.email": "any"}).becomes("PreflightFailed")
    assert failures(held) == {("Preflight", "caller_unresolved", f"{REFS}[0]")}
    team.package()
    sme.becomes("Synced")
    assert callers() == {"invoice-desk": "deny"}


def test_an_adopted_caller_is_applied_once_and_only_when_it_is_named(team, expert, embedded, proxy):
    embedded.apply(package()).checked()
    team.reserve_names()
    before, desk = embedded.export(), team.package(ALWAYS)
    desk.becomes("Synced")
    assert proxy.writes == []
    states(expert(ALLOW), "Resolved")
    desk.sync()
    summaries = [revision["summary"] for revision in desk.has_revisions("Adopt", "Apply")]
    assert summaries[1] == "applied unchanged, to learn its id"
    assert embedded.export() == before


def test_status_says_so_where_the_platform_gives_no_id(team, expert, proxy):
    proxy.fault = on_writes(rewrite(lambda _answer: {"ok": True}))
    desk, sme = team.package(), expert(ALLOW)
    assert "gives no id" in states(sme, "NoId")["warnings"][0]["message"]
    assert desk.sync()["applied"]["count"] == 1


def test_with_no_export_an_id_waits_since_it_is_sent_with_the_whole_spec(team, expert, callers):
    team.configure({"outermind.exportPath": None})
    sme = expert(ALLOW, **ALWAYS).approve()
    sme.becomes("Synced")
    team.package()
    assert reason(states(sme, "Resolved")) == "AwaitingApproval"
    sme.approve().becomes("Synced")
    assert callers() == {"invoice-desk": "allow"}


def test_drift_names_the_caller(team, expert, embedded):
    team.package().becomes("Synced")
    states(sme := expert(ALLOW), "Resolved")
    embedded.console({f"{POLICY}.exceptions": []}, "expert")
    [drift] = sme.sync()["drift"]
    assert (drift["path"], drift["declared"]) == (REFS, f"allow {team.namespace}/invoice-desk")


def test_a_restored_sme_recalls_an_id_whose_resource_is_gone(team, expert, proxy):
    desk, sme = team.package(), expert(DENY, **OPEN)
    states(sme, "Resolved")
    desk.delete()
    states(sme, "Remembered")
    writes = len(proxy.writes)
    Backup.take(sme).restore_revisions().restore()
    assert reason(states(sme, "Remembered")) == "Synced"
    assert len(proxy.writes) == writes


def test_a_wake_up_outlasts_a_restart(team, expert, callers, operator):
    states(expert(ALLOW), "NotFound")
    operator.stop()
    team.package()
    operator.start_and_wait()
    until(callers, "the caller's id")


def test_a_namespace_with_no_access_learns_nothing(team, expert):
    team.label(tier="inside")
    team.configure({"access": [{"namespaceSelector": {"matchLabels": {"tier": "inside"}}}]})
    team.package().becomes("Synced")
    outside = {"metadata.namespace": team.add_namespace()}
    sme = expert({**ALLOW, "namespace": team.namespace}, **outside)
    assert sme.becomes("NamespaceNotAllowed")["callers"][0]["state"] == "NotFound"


def test_a_caller_that_arrives_does_not_overwrite_drift(team, expert, callers, embedded):
    sme = expert(DENY)
    team.package().becomes("Synced")
    states(sme, "Resolved")
    states(sme.edit({REFS: [DENY, {**DENY, "name": "late"}]}), "Resolved", "NotFound")
    embedded.console({EMAIL: "none"}, "expert")
    team.package({"metadata.name": "late", "spec.mailbox": None})

    status = states(sme, "Resolved", "Resolved")
    assert reason(status) == "Synced"
    assert [drift["path"] for drift in status["drift"]] == [EMAIL]
    assert warnings(status) == []
    assert callers() == {"invoice-desk": "deny", "late": "deny"}
    assert "drift" not in sme.approve().drifts("False")
    assert callers() == {"invoice-desk": "deny", "late": "deny"}


def test_a_caller_that_arrives_does_not_put_back_another(team, expert, callers, embedded):
    team.package().becomes("Synced")
    states(sme := expert(ALLOW, {**ALLOW, "name": "late"}), "Resolved", "NotFound")
    embedded.console({f"{POLICY}.exceptions": []}, "expert")
    team.package({"metadata.name": "late", "spec.mailbox": None})
    assert len(states(sme, "Resolved", "Resolved")["drift"]) == 1
    assert callers() == {}


def test_a_caller_that_arrives_does_not_create_a_missing_sme(team, expert, proxy):
    states(sme := expert(ALLOW), "NotFound")
    gone = answer(404, {"error": {"code": "package_not_found"}})
    proxy.fault = when(lambda exchange: "expert" in exchange.path, gone)
    team.package()
    assert reason(states(sme, "Resolved")) == "Missing"
    assert len(proxy.writes) == 2


@pytest.mark.parametrize("is_edit", [False, True], ids=["Correct", "an edit of callerRefs"])
def test_drift_gives_way_to_correction_and_to_an_edit(team, expert, callers, embedded, is_edit):
    sme = expert({**ALLOW, "name": "other"}) if is_edit else expert(ALLOW, **CORRECT)
    states(sme, "NotFound")
    embedded.console({EMAIL: "any"}, "expert")
    team.package().becomes("Synced")
    assert "drift" not in states(sme.edit({REFS: [ALLOW]}), "Resolved")
    assert callers() == {"invoice-desk": "allow"}
    assert embedded.agent("expert")["outbound"]["email"] == "internal"


def test_a_new_id_under_the_same_name_is_a_takeover():
    old = Caller(namespace="a", name="desk", effect="deny", agent="desk", agentId="1")
    assert is_taken_over([old.model_copy(update={"agent_id": "2"})], [old])
    assert not is_taken_over([old], [old])
    assert not is_taken_over([old], [old.model_copy(update={"agent_id": None})])


def test_a_takeover_that_was_never_approved_is_forgotten(team, expert):
    desk, sme = team.package(), expert(ALLOW)
    [applied] = states(sme, "Resolved")["callers"]
    desk.delete()
    usurper = team.package({"spec.package.name": "payments"})
    sme.becomes("AwaitingApproval")
    usurper.delete()
    status = states(sme, "Remembered")
    assert status["callers"][0]["agentId"] == applied["agentId"]
    assert reason(status) == "Synced"


@pytest.mark.parametrize(
    ("edit", "state"),
    [({EMAIL: "none", **ALWAYS}, "AwaitingApproval"), ({"spec.agent.description": "x"}, "Invalid")],
)
def test_a_deny_does_not_wait_behind_a_newer_spec(team, expert, callers, embedded, edit, state):
    sme = expert(**OPEN)
    sme.becomes("Synced")
    sme.edit({REFS: [DENY]}).becomes("Synced")
    before = sme.edit(edit).becomes(state)
    team.package()
    status = states(sme, "Resolved")
    assert (reason(status), warnings(status), "drift" in status) == (state, [], False)
    assert callers() == {"invoice-desk": "deny"}
    assert embedded.agent("expert")["outbound"]["email"] == "internal"
    assert status.get("plan", {}).get("id") == before.get("plan", {}).get("id")


def test_a_deny_that_only_a_waiting_spec_has_is_warned_of(team, expert, callers):
    team.package().becomes("Synced")
    sme = expert(**OPEN)
    sme.becomes("Synced")
    assert warnings(sme.edit({REFS: [DENY], **ALWAYS}).becomes("AwaitingApproval")) == [
        "deny_not_applied"
    ]
    assert warnings(sme.approve().becomes("Synced")) == []
    assert callers() == {"invoice-desk": "deny"}


@pytest.mark.parametrize("has_export", [True, False])
def test_removing_a_deny_with_no_id_widens(team, expert, has_export):
    sme = expert(**OPEN)
    sme.becomes("Synced")
    sme.edit({REFS: [DENY]}).becomes("Synced")
    if not has_export:
        team.configure({"outermind.exportPath": None})
    waiting = sme.edit({REFS: [], "spec.sync.approval": "Widening"}).becomes("AwaitingApproval")
    assert (f"deny {team.namespace}/invoice-desk", None, "Widens") in changes(waiting)
    assert "callers" not in sme.approve().becomes("Synced")["applied"]


def test_a_caller_stays_ready_while_asking_for_its_id_fails(team, expert, callers, embedded, proxy):
    embedded.apply(package()).checked()
    team.reserve_names()
    desk = team.package()
    desk.becomes("Synced")
    proxy.fault = when(lambda e: e.is_write and b"escalationContact" not in e.body, answer(500))
    sme = expert(ALLOW)
    status = desk.until(lambda s: "intent" in s and reason(s) != "Applying")
    assert condition(status)["status"] == "True"

    proxy.heal()
    assert reason(states(sme, "Resolved")) == "Synced"
    assert callers() == {"invoice-desk": "allow"}
    summaries = [revision["summary"] for revision in desk.has_revisions("Adopt", "Apply")]
    assert summaries[1] == "applied unchanged, to learn its id"
