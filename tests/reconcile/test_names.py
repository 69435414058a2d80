"""Who approved and who stopped: what admission lets through, and what is recorded and logged."""

import json

import pytest

from agentpackage.resources import names
from hack.processes import until
from tests.support.backup import Backup
from tests.support.proxy import lose_answer, on_writes
from tests.support.team import Handle, unique

ALWAYS = {"spec.sync.approval": "Always"}
WIDER = {"spec.agent.outbound.email": "any"}
KEYS = "event kind namespace name agent target version cause planId stopReason gitRevision by"
KEYS += " verified widens changes omitted"


def annotate(agent, user, annotations, manager="a-tool"):
    headers = {"Impersonate-User": user, "Impersonate-Group": "system:masters"}
    patch = {"metadata": {"annotations": annotations}}
    return agent.cluster.call("PATCH", f"{agent.path}?fieldManager={manager}", patch, headers)


def approve_as(agent, user):
    plan = agent.becomes("AwaitingApproval")["plan"]["id"]
    annotate(agent, user, {names.APPROVE: plan, names.APPROVED_BY: user}).checked()
    return plan


def has_no_name(agent):
    left = {names.APPROVED_BY, names.STOPPED_BY}
    return until(lambda: left.isdisjoint(agent.get()["metadata"]["annotations"]), "no name")


def verified(name):
    return {"name": name, "verified": True}


def audit(operator, team):
    records = map(json.loads, operator.log.read_bytes().splitlines())
    return [r["audit"] for r in records if r.get("audit", {}).get("namespace") == team.namespace]


@pytest.mark.parametrize("key", [names.APPROVED_BY, names.STOPPED_BY])
def test_nobody_can_sign_for_someone_else(team, key):
    reply = annotate(team.package(), "author", {key: "lead"})
    assert reply.status == 403
    assert f"{key} can only be set to your own name, author" in reply.json["message"]


def test_a_name_is_recorded_and_goes_with_its_approval(team):
    desk = team.package(ALWAYS)
    approve_as(desk, "lead")
    desk.becomes("Synced")
    has_no_name(desk)
    desk.edit(WIDER).becomes("AwaitingApproval")
    first, second = desk.approve().has_revisions("Apply", "Apply")
    assert first["by"] == verified("lead")
    assert "by" not in second
    assert "planId" in second


def test_an_approval_cannot_take_over_the_name_of_an_earlier_one(team, operator):
    desk = team.package(ALWAYS)
    plan = desk.becomes("AwaitingApproval")["plan"]["id"]
    operator.stop()
    annotate(desk, "lead", {names.APPROVE: "an-old-plan", names.APPROVED_BY: "lead"}).checked()
    assert "names someone else" in annotate(desk, "deputy", {names.APPROVE: plan}).json["message"]
    assert annotate(desk, "deputy", {names.APPROVE: plan, names.APPROVED_BY: None}).status == 200


@pytest.mark.parametrize("is_first", [True, False])
def test_the_approver_and_the_changes_outlast_a_lost_answer(team, proxy, is_first):
    desk = team.package(WIDER | ALWAYS if is_first else {})
    if not is_first:
        desk.becomes("Synced")
        desk.edit(WIDER | ALWAYS)
    proxy.fault = on_writes(lose_answer(), times=1)
    plan = approve_as(desk, "lead")
    revision = desk.has_revisions(*["Apply"] * (1 if is_first else 2))[-1]
    assert revision["summary"] == "found as declared"
    assert revision["planId"] == plan
    assert revision["by"] == verified("lead")
    assert "any" in [change.get("to") for change in revision["changes"]]


def test_a_stop_is_not_credited_to_whoever_stopped_before(team, operator):
    desk = team.package()
    desk.becomes("Synced")
    annotate(desk, "lead", {names.STOP: "first", names.STOPPED_BY: "lead"}).checked()
    assert desk.has_revisions("Apply", "Stop")[1]["by"] == verified("lead")
    desk.start().becomes("Synced")
    has_no_name(desk)

    operator.stop()
    annotate(desk, "lead", {names.STOP: "second", names.STOPPED_BY: "lead"}).checked()
    annotate(desk, "author", {names.STOP: "other words"}, "another-tool").checked()
    operator.start_and_wait()
    assert "by" not in desk.has_revisions("Apply", "Stop", "Apply", "Stop")[3]


def test_a_name_that_a_resource_was_created_with_is_unverified(team):
    desk = team.package()
    desk.becomes("Synced")
    backup = Backup.take(desk).restore_revisions()
    annotations = backup.resource["metadata"]["annotations"]
    backup.restore({"metadata.annotations": annotations | {names.STOP: "", names.STOPPED_BY: "x"}})
    assert desk.has_revisions("Apply", "Stop")[1]["by"] == {"name": "x", "verified": False}


def test_an_agentstop_is_verified_only_if_the_command_made_it(team, agentpkg):
    desk, reader = team.package(), team.definition()
    desk.becomes("Synced")
    reader.becomes("Synced")
    head = {"apiVersion": "agentpackage.dev/v1", "kind": "AgentStop"}
    ours, restored = (
        Handle(team.cluster, {**head, "metadata": {"name": unique("lock")}}) for _ in range(2)
    )
    team.locks += [ours, restored]
    flags = "-n", team.namespace, "--lock", ours.name
    agentpkg("stop", "invoice-desk", *flags, KUBECONFIG=str(team.cluster.kubeconfig))
    assert desk.has_revisions("Apply", "Stop")[1]["by"] == verified("admin")

    restored.manifest["metadata"]["annotations"] = {names.STOPPED_BY: "x"}
    restored.manifest["spec"] = {"reason": "x", "platform": team.name, "names": [reader.name]}
    forged = f"{names.AGENT_STOP.path()}?fieldManager=agentpkg"
    assert team.cluster.call("POST", forged, restored.manifest).status == 403
    restored.create()
    assert reader.has_revisions("Apply", "Stop")[1]["by"] == {"name": "x", "verified": False}

    later = team.package({"metadata.name": "later", "spec.mailbox": None})
    later.becomes("Synced")
    ours.edit({"spec.names": ["later"]})
    assert later.has_revisions("Apply", "Stop")[1]["by"]["verified"] is False


def test_every_audit_line_has_the_same_keys(team, operator, embedded):
    desk = team.package(ALWAYS)
    plan = approve_as(desk, "lead")
    desk.becomes("Synced")
    embedded.console(WIDER | {"spec.agent.friendlyName": 'a\n{"audit": "forged"}'})
    desk.drifts()
    desk.stop("a loop").becomes("Stopped")

    lines = audit(operator, team)
    assert {tuple(line) for line in lines} == {tuple(KEYS.split())}
    assert [(line["event"], line["by"], line["planId"], line["widens"]) for line in lines] == [
        ("approval", "lead", plan, True),
        ("revision", "lead", plan, True),
        ("drift", None, None, True),
        ("stop", None, None, False),
        ("revision", None, None, False),
    ]
    assert lines[2]["changes"][0]["to"] == "any"
    assert lines[3]["stopReason"] == "a loop"


def test_drift_that_is_put_back_at_once_is_logged_too(team, operator, embedded):
    desk = team.package({"spec.sync.onDrift": "Correct"})
    desk.becomes("Synced")
    embedded.console(WIDER)
    desk.has_revisions("Apply", "DriftCorrection")
    assert [line["event"] for line in audit(operator, team)] == ["revision", "drift", "revision"]
