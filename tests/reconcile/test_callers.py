"""An SME's callers by name, with no help from the check interval."""

import itertools

import pytest

from agentpackage.resources import names
from agentpackage.resources.callers import POLICY, REFS
from hack.processes import until
from tests.support.backup import Backup
from tests.support.documents import SME, package
from tests.support.embedded import PACKAGES
from tests.support.proxy import on_writes, rewrite
from tests.support.team import failures, reason

GRANT = "spec.tools.grant"
ALLOW = {"name": "invoice-desk", "effect": "allow"}
DENY = {**ALLOW, "effect": "deny"}
OPEN = {f"{POLICY}.mode": "all_internal_eligible"}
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


def changes(status):
    return [(c.get("from"), c.get("to"), c["effect"]) for c in status["plan"]["changes"]]


@pytest.mark.parametrize("order", list(itertools.permutations(range(3)))[1::2])
def test_an_sme_and_its_callers_come_up_in_any_order(team, expert, callers, order):
    other = {"metadata.namespace": team.add_namespace(), "metadata.name": "claims-desk"}
    elsewhere = {**ALLOW, "name": "claims-desk", "namespace": other["metadata.namespace"]}
    steps = [
        lambda: expert(ALLOW, elsewhere),
        lambda: team.package({GRANT: ["sme_expert"]}),
        lambda: team.package({GRANT: ["sme_expert"]}, other),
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
    assert callers() == {"invoice-desk": ref["effect"]}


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


def test_with_no_export_an_id_needs_no_second_approval(team, expert, callers):
    team.configure({"outermind.exportPath": None})
    sme = expert(ALLOW, **ALWAYS).approve()
    sme.becomes("Synced")
    team.package()
    assert reason(states(sme, "Resolved")) == "Synced"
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
