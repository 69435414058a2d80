"""The emergency stop, and deletion."""

import asyncio
import json

import pytest

from agentpackage.resources import names
from agentpackage.transport.http import TIMEOUT
from hack.processes import until
from tests.support.documents import edited, package
from tests.support.proxy import answer, forward, hang, on_writes, when
from tests.support.team import Handle, condition, reason

DAILY = "spec.agent.limits.maxDailyUsageCost"
INVALID = {"spec.mailbox.processingRules": {"tenantId": "x"}}


@pytest.fixture
def desk(team):
    desk = team.package()
    desk.becomes("Synced")
    return desk


@pytest.mark.parametrize(
    ("edit", "state"),
    [
        (INVALID, "Invalid"),
        ({DAILY: 900, "spec.sync.suspend": True}, "Suspended"),
        ({DAILY: 900, "spec.sync.approval": "Always"}, "AwaitingApproval"),
        ({DAILY: 900, "spec.tools.grant": ["nope"]}, "PreflightFailed"),
    ],
)
def test_a_stop_works_in_any_state_and_changes_nothing_else(desk, embedded, edit, state):
    desk.edit(edit).becomes(state)
    status = desk.stop("it mails the wrong people").becomes("Stopped")

    assert "it mails the wrong people" in condition(status)["message"]
    assert (embedded.agent()["isActive"], embedded.agent()["limits"]["maxDailyUsageCost"]) == (
        False,
        10,
    )


def test_a_stop_works_above_a_ceiling_and_with_the_mailbox_gone(desk, team, embedded):
    team.configure({"access": [{"ceiling": {"names": ["other"]}}]})
    embedded.edit_tenant({"mailboxes": {}})
    desk.stop("").becomes("Stopped")
    assert not embedded.agent()["isActive"]


def test_a_stop_survives_server_side_apply_and_the_console(desk, embedded, cluster):
    desk.stop().becomes("Stopped")
    cluster.kubectl(
        "apply", "--server-side", "--force-conflicts", "-f", "-", stdin=json.dumps(desk.manifest)
    )
    embedded.console({"spec.agent.isActive": True})

    assert reason(desk.sync()) == "Stopped"
    assert not embedded.agent()["isActive"]


@pytest.mark.parametrize("sync", [{}, {"spec.sync.ignore": ["spec.agent"]}])
def test_lifting_a_stop_switches_the_agent_on(desk, embedded, sync):
    desk.edit(sync).stop().becomes("Stopped")
    assert desk.start().becomes("Synced")["applied"]["stoppedByUs"] is False
    assert embedded.agent()["isActive"]


def test_lifting_a_stop_meets_approval(desk, embedded):
    desk.edit({"spec.sync.approval": "Widening"}).stop().becomes("Stopped")
    desk.start().becomes("AwaitingApproval")
    assert not embedded.agent()["isActive"]


def test_a_stop_that_fails_says_so_and_is_retried(desk, embedded, proxy):
    proxy.fault = on_writes(answer(500))
    assert (
        "may still be running" in condition(desk.stop().becomes("PlatformUnavailable"))["message"]
    )
    proxy.heal()
    desk.becomes("Stopped")
    assert not embedded.agent()["isActive"]


def test_a_stop_works_on_a_restored_resource(team, embedded):
    embedded.apply(package()).checked()
    team.reserve_names()
    desk = team.package({"metadata.annotations": {names.STOP: "from the backup"}})
    desk.becomes("Stopped")
    assert not embedded.agent()["isActive"]
    desk.start().becomes("Synced")


def test_deletion_switches_the_live_agent_off_as_it_is(desk, embedded):
    embedded.console({DAILY: 400})
    desk.edit(INVALID).delete()
    assert (embedded.agent()["isActive"], embedded.agent()["limits"]["maxDailyUsageCost"]) == (
        False,
        400,
    )
    assert desk.event("Deactivated")


def test_delete_and_apply_again_needs_no_approval_and_excuses_no_later_stop(
    desk, team, embedded, operator
):
    team.configure({"checkIntervalSeconds": 10**6})
    desk.delete()
    operator.stop()
    operator.start_and_wait()
    team.package().becomes("Synced")
    assert embedded.agent()["isActive"]

    embedded.console({"spec.agent.isActive": False})
    desk.delete()
    team.package().becomes("AwaitingApproval")


def test_deleting_a_stopped_resource_does_not_lift_the_stop(desk, team):
    desk.stop().becomes("Stopped")
    desk.delete()
    team.package().becomes("AwaitingApproval")


@pytest.mark.parametrize("sync", [{"spec.sync.onDelete": "Orphan"}, {"spec.sync.suspend": True}])
def test_an_orphaned_or_suspended_agent_keeps_running(desk, embedded, sync):
    desk.edit(sync).delete()
    assert embedded.agent()["isActive"]


def test_a_deletion_that_cannot_reach_the_platform_names_the_way_out(desk, embedded, proxy):
    proxy.fault = answer(502)
    message = condition(desk.delete(wait=False).becomes("PlatformUnavailable"))["message"]
    assert "HTTP 502" in message
    assert "set spec.sync.onDelete to Orphan" in message

    desk.edit({"spec.sync.onDelete": "Orphan"}).is_gone()
    assert embedded.agent()["isActive"]


def test_deleting_the_namespace_finishes(desk, team, embedded, cluster):
    path = f"/api/v1/namespaces/{team.namespace}"
    cluster.call("DELETE", path).checked()
    until(lambda: cluster.call("GET", path).status == 404, "the namespace to go", 90)
    assert not embedded.agent()["isActive"]


@pytest.mark.parametrize("ending", ["orphan", "stop"])
def test_a_deletion_that_failed_at_first_excuses_no_later_stop(desk, team, embedded, proxy, ending):
    proxy.fault = on_writes(answer(500))
    desk.delete(wait=False).becomes("PlatformUnavailable")
    if ending == "orphan":
        desk.edit({"spec.sync.onDelete": "Orphan"}).is_gone()
        embedded.console({"spec.agent.isActive": False})
    else:
        desk.stop().sync()
        proxy.heal()
        desk.is_gone()
    team.package().becomes("AwaitingApproval")


def test_a_stopped_agent_that_runs_again_is_not_reported_as_stopped(desk, embedded, proxy):
    desk.stop().becomes("Stopped")
    proxy.fault = on_writes(answer(500))
    embedded.console({"spec.agent.isActive": True})
    assert "may still be running" in condition(desk.becomes("PlatformUnavailable"))["message"]


def test_lifting_a_stop_restarts_an_agent_that_did_not_converge(desk, embedded, proxy):
    proxy.fault = on_writes(answer(200, {}), times=1)
    desk.edit({DAILY: 5}).becomes("NotConverging")
    desk.stop().becomes("Stopped")
    desk.start().becomes("Synced")
    assert embedded.agent()["isActive"]


def test_a_stop_does_not_wait_for_a_check_that_hangs(desk, embedded, proxy):
    hanging = []

    async def note_and_hang(exchange):
        hanging.append(exchange)
        await hang(exchange)

    proxy.fault = when(lambda exchange: "export" in exchange.path, note_and_hang, times=1)
    until(lambda: hanging, "a check")
    # Sooner than the check would time out.
    desk.stop().until(lambda status: reason(status) == "Stopped", seconds=TIMEOUT.total * 0.8)
    assert not embedded.agent()["isActive"]


def test_a_retry_does_not_send_a_spec_that_was_withdrawn_meanwhile(desk, embedded, proxy):
    proxy.fault = on_writes(answer(500))
    desk.edit({DAILY: 900}).becomes("PlatformUnavailable")

    async def revert_first(exchange):
        await asyncio.to_thread(desk.edit, {DAILY: 10})
        # Watches are in order: once this is answered, the operator has seen the revert.
        await asyncio.to_thread(bystander.sync)
        proxy.heal()
        return await forward(exchange)

    bystander = Handle(
        desk.cluster, edited(desk.manifest, INVALID, {"metadata.name": "bystander"})
    ).create()
    proxy.fault = lambda exchange: (revert_first if "export" in exchange.path else answer(500))(
        exchange
    )
    desk.becomes("Synced")
    assert embedded.agent()["limits"]["maxDailyUsageCost"] == 10
    assert desk.status["history"][0]["summary"] == "found as declared"
