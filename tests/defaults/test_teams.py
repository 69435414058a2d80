"""No team can harm another."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from agentpackage.controller.status.record import Record
from agentpackage.controller.tombstones.store import MOST_ORPHANS
from agentpackage.resources import names
from agentpackage.resources.revision import FORMER_NAMESPACE_LABEL
from agentpackage.resources.status import Notes
from hack.generate import NAMESPACE
from hack.processes import until
from tests.support.backup import OF_THE_SERVER
from tests.support.company import User
from tests.support.documents import edited
from tests.support.proxy import answer, forward, on_writes, when
from tests.support.team import Handle, condition, failures, reason, tombstones, unique

EACH_KIND = pytest.mark.parametrize("kind", ["package", "definition"])
ADDRESS, LEVEL = "spec.mailbox.address", "spec.agent.autonomy.level"
TAKEN = {("Ceiling", "mailbox_taken", ADDRESS)}
# Digits alone would turn up in times and ids.
PRICE = 4711.25
SECRET = f"Our lowest price is {PRICE}."
PRIVATE = {
    "package": {"spec.agent.instructions": SECRET, LEVEL: "full"},
    "definition": {"spec.instructions": SECRET, "spec.budget.maxCostUsd": PRICE},
}
OWN = {
    "package": {"spec.agent.autonomy": None, "spec.sync.ignore": ["spec.agent.instructions"]},
    "definition": {"spec.version": "2.0.0"},
}


def shows_nothing(team, agent):
    status = agent.becomes("AwaitingApproval")
    assert "not this namespace's" in condition(status)["message"]
    assert [
        c["from"] for c in status["plan"]["changes"] if "from" in c and c["path"] != "spec"
    ] == []
    assert not {"authority", "drift", "applied"} & status.keys()
    assert str(PRICE) not in team.everything_readable()
    return status


def test_a_mailbox_belongs_to_the_namespace_that_bound_it_first(company, a, b):
    address = company.new_mailbox()
    ours = a.applied("package", {ADDRESS: address})
    theirs = b.declare("package", {ADDRESS: address.upper()}).create()
    later = b.applied("package").edit({ADDRESS: address})

    for step in (lambda: 0, lambda: ours.stop().becomes("Stopped"), ours.delete):
        step()
        assert failures(theirs.sync()) == failures(later.sync()) == TAKEN
    assert company.platform.export(theirs.name) is None
    a.applied("package", {ADDRESS: address})


def test_a_mailbox_is_free_once_it_is_unbound_or_an_admin_forgets_its_agent(company, a, b):
    first, second = company.new_mailbox(), company.new_mailbox()
    unbound, deleted = (a.applied("package", {ADDRESS: address}) for address in (first, second))
    unbound.edit({"spec.mailbox": None}).becomes("Synced")
    b.applied("package", {ADDRESS: first})

    deleted.delete()
    theirs = b.declare("package", {ADDRESS: second}).create()
    assert "deleting that tombstone" in condition(theirs.becomes("CeilingExceeded"))["message"]
    [record] = tombstones(company.cluster, a.namespace)
    company.cluster.kubectl("delete", "agentrevision", record["metadata"]["name"], "-n", NAMESPACE)
    b.approve(theirs)


def test_an_agent_whose_resource_went_unseen_keeps_its_mailbox_until_it_is_forgotten(company, a, b):
    address = company.new_mailbox()
    desk = a.applied("package", {ADDRESS: address})
    desk.has_revisions("Apply")
    company.operator.stop()
    desk.delete(wait=False).edit({"metadata.finalizers": None}).is_gone()
    theirs = b.declare("package", {ADDRESS: address}).create()
    company.operator.start_and_wait()
    assert failures(theirs.becomes("CeilingExceeded")) == TAKEN

    desk.has_revisions("Apply", "Delete")
    [record] = tombstones(company.cluster, a.namespace)
    company.cluster.kubectl("delete", "agentrevision", record["metadata"]["name"], "-n", NAMESPACE)
    company.operator.stop()
    company.operator.start_and_wait()
    assert reason(theirs.sync()) == "AwaitingApproval"
    assert tombstones(company.cluster, a.namespace) == []


def test_a_spec_that_was_never_applied_binds_no_mailbox(company, a, b):
    address = company.new_mailbox()
    a.applied("package", {ADDRESS: address})
    theirs = b.applied("package")
    gone = answer(404, {"error": {"code": "package_not_found"}})
    company.proxy.fault = when(lambda exchange: theirs.name in exchange.path, gone)
    assert "authority" not in theirs.sync()
    theirs.edit({ADDRESS: address}).sync()
    second = b.declare("package", {ADDRESS: address}).create()
    assert failures(theirs.sync()) == failures(second.sync()) == TAKEN


@pytest.mark.slow
def test_a_namespace_cannot_leave_orphans_without_end(company, a, b):
    a.applied("package").edit({"spec.sync.onDelete": "Orphan"}).delete()
    [record] = tombstones(company.cluster, a.namespace)
    copies = [
        {
            **edited(record, {"spec.applied.name": f"{a.namespace}-{n}"}),
            "metadata": {"name": f"{a.namespace}-{n}", "labels": record["metadata"]["labels"]},
        }
        for n in range(MOST_ORPHANS - 1)
    ]
    listing = json.dumps({"apiVersion": "v1", "kind": "List", "items": copies})
    company.operator.stop()
    as_operator = f"--as=system:serviceaccount:{NAMESPACE}:agentpackage-operator"
    company.cluster.kubectl("create", as_operator, "-n", NAMESPACE, "-f", "-", stdin=listing)
    company.operator.start_and_wait()

    more = a.declare("package").create()
    assert failures(more.becomes("CeilingExceeded")) == {("Ceiling", "too_many_orphans", "")}
    b.applied("package")
    theirs = f"labelSelector={FORMER_NAMESPACE_LABEL}={a.namespace}"
    company.cluster.kubectl("delete", "--raw", f"{names.AGENT_REVISION.path(NAMESPACE)}?{theirs}")
    a.approve(more)


def test_only_a_ceiling_that_names_a_mailbox_in_full_shares_it(company, a, b):
    address = company.new_mailbox()
    a.applied("package", {ADDRESS: address})
    for named, state in (("*@example.com", "CeilingExceeded"), (address, "AwaitingApproval")):
        ceiling = {"mailboxes": [named], "capabilities": {"mailboxBinding": True}}
        other = company.another_platform({"access": [{"ceiling": ceiling}]})
        theirs = b.declare("package", other, {ADDRESS: address}).create()
        theirs.becomes(state)
    b.approve(theirs)


def test_two_namespaces_that_bind_a_mailbox_at_the_same_instant_get_one_owner(company, a, b):
    address = company.new_mailbox()
    agents = [team.declare("package", {ADDRESS: address}).create() for team in (a, b)]
    for agent in agents:
        agent.becomes("AwaitingApproval")
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda agent: Handle(company.cluster, agent.manifest).approve(), agents))
    assert sorted(reason(agent.sync()) for agent in agents) == ["CeilingExceeded", "Synced"]


@EACH_KIND
@pytest.mark.parametrize("ending", ["Deactivate", "Orphan"])
def test_a_deleted_agent_is_a_strangers_to_another_namespace(company, a, b, kind, ending):
    lax = company.another_platform({"approval": "Never"})
    ours = a.declare(kind, lax, PRIVATE[kind], {"spec.sync.onDelete": ending}).create()
    ours.becomes("Synced")
    theirs = b.declare(kind, lax, OWN[kind], name=ours.name).create()
    theirs.becomes("NameConflict")
    ours.delete()
    writes = len(company.proxy.writes)

    shows_nothing(b, theirs)
    assert len(company.proxy.writes) == writes

    again = Handle(a.author, ours.manifest).create()
    again.becomes("Synced")
    assert (reason(theirs.sync()), company.runs(again)) == ("NameConflict", True)


def test_an_approver_is_told_whose_agent_a_takeover_takes(a, b):
    ours = a.applied("package").edit({"spec.sync.onDelete": "Orphan"})
    ours.delete()
    theirs = b.declare("package", {"metadata.name": ours.name}).create()
    message = condition(theirs.becomes("AwaitingApproval"))["message"]
    assert f"The namespace {a.namespace} had it last" in message


def test_an_approved_takeover_keeps_nothing_that_its_plan_did_not_show(company, a, b):
    ours = a.applied("package", PRIVATE["package"]).delete()
    theirs = b.declare("package", OWN["package"], name=ours.name).create()
    assert "switched on" in json.dumps(shows_nothing(b, theirs)["plan"])

    b.approve(theirs).has_revisions("Apply")

    live = company.platform.agent(ours.name)
    assert (live["autonomy"]["level"], live["instructions"] == SECRET) == ("approve_all", False)
    assert str(PRICE) not in b.everything_readable()
    until(lambda: not tombstones(company.cluster, a.namespace), "the old record to go")


@EACH_KIND
def test_an_agent_with_no_resource_is_not_shown_and_not_won_by_copying_it(company, b, kind):
    copy = b.declare(kind, PRIVATE[kind])
    company.make_in_console(copy)
    guess = b.declare(kind, OWN[kind], name=copy.name).create()
    shows_nothing(b, guess)
    guess.delete()

    copy.create().becomes("AwaitingApproval")
    copy.stop().becomes("NameConflict")
    copy.start().sync()
    b.approve(copy)

    [revision] = copy.has_revisions("Adopt")
    assert (revision["planId"] != "", company.proxy.writes) == (True, [])


@EACH_KIND
def test_a_names_bound_says_whose_an_agent_is(company, b, kind):
    reserved = company.another_platform({"access": [{"ceiling": {"names": ["ours-*"]}}]})
    equal, other = (b.declare(kind, reserved, PRIVATE[kind], name=unique("ours")) for _ in range(2))
    for agent in (equal, other):
        company.make_in_console(agent)
    equal.create().becomes("Synced")
    differing = b.declare(
        kind, reserved, {"spec.version": "2.0.0"} if kind == "definition" else {}, name=other.name
    )
    assert SECRET in json.dumps(differing.create().becomes("AwaitingApproval")["plan"])


def test_with_no_export_path_a_strangers_name_waits_whatever_approval_says(company, b):
    blind = company.another_platform({"outermind.exportPath": None, "approval": "Never"})
    stranger = b.declare("package", PRIVATE["package"])
    company.make_in_console(stranger)
    shows_nothing(b, b.declare("package", blind, name=stranger.name).create())
    assert company.proxy.writes == []
    b.declare("package", blind).create().becomes("Synced")


@EACH_KIND
def test_a_second_agentplatform_for_a_tenant_makes_no_second_owner(company, a, b, kind):
    url = company.proxy.url.replace("127.0.0.1", "localhost")
    second = company.another_platform({"outermind.url": f"{url}/api/", "kindgi.url": url})
    ours = a.applied(kind)
    theirs = b.declare(kind, second, name=ours.name).create()
    assert f"{a.namespace}/{ours.name} owns" in condition(theirs.becomes("NameConflict"))["message"]
    assert reason(theirs.stop().sync()) == "NameConflict"
    theirs.delete()
    assert company.runs(ours)


@EACH_KIND
def test_a_restore_into_the_same_namespace_needs_no_approval(company, a, b, kind):
    ours = a.applied(kind)
    backup = edited(ours.get(), OF_THE_SERVER, {"status": None})
    ours.edit({"spec.sync.onDelete": "Orphan"}).delete()
    writes = len(company.proxy.writes)

    theirs = Handle(b.author, edited(backup, {"metadata.namespace": b.namespace})).create()
    theirs.becomes("AwaitingApproval")
    Handle(a.author, backup).create().becomes("Synced")
    assert (reason(theirs.sync()), len(company.proxy.writes)) == ("NameConflict", writes)


def test_nobody_but_the_operator_can_mark_an_agent_as_made_by_a_resource(company, b):
    stranger = b.declare("package", PRIVATE["package"])
    company.make_in_console(stranger)
    theirs = b.declare("package", name=stranger.name).create()
    uid = theirs.get()["metadata"]["uid"]
    forged = Record("", f"{company.proxy.url}/api", None, None, None, (), Notes(), uid).mark(
        "", creates=True
    )
    patch = {"metadata": {"annotations": {names.FIRST_APPLY: forged}}}

    flux = User(company.cluster, "cluster-admin", name="system:serviceaccount:flux-system:any")
    for user in (b.author, b.approver, flux):
        assert b"only the operator may set" in user.call("PATCH", theirs.path, patch).data


def test_a_first_apply_that_lost_a_race_does_not_claim_the_agent(company, b):
    theirs = b.declare("package")

    async def someone_is_quicker(exchange):
        await asyncio.to_thread(
            company.make_in_console, b.declare("package", PRIVATE["package"], name=theirs.name)
        )
        return await forward(exchange)

    company.proxy.fault = on_writes(someone_is_quicker, times=1)
    b.approve(theirs.create(), becomes="AwaitingApproval")
    shows_nothing(b, theirs)
    assert company.platform.agent(theirs.name)["instructions"] == SECRET
    assert names.FIRST_APPLY not in theirs.get()["metadata"].get("annotations", {})
