"""Someone edits the agent on the platform, after the operator's write and before its read."""

import asyncio

import pytest
from aiohttp import web

from tests.support.proxy import on_writes
from tests.support.team import condition, reason

TEAMS, VERSION = "spec.agent.outbound.teams", "spec.package.version"


@pytest.fixture(params=["a create", "an update"])
def overtaken(request, team, embedded, proxy):
    def by(edit):
        async def edit_then_answer(exchange):
            async with exchange.upstream() as reply:
                await asyncio.to_thread(embedded.console, edit)
                return web.json_response(await reply.json(), status=reply.status)

        fault = on_writes(edit_then_answer, times=1)
        if request.param == "a create":
            proxy.fault = fault
            return team.package({"spec.sync.onDrift": "Correct"})
        desk = team.package({"spec.sync.onDrift": "Correct"})
        desk.becomes("Synced")
        proxy.fault = fault
        return desk.edit({VERSION: "2.0.0"})

    return by


def test_wider_reach_is_shown_and_a_sync_takes_it_back(overtaken, embedded):
    desk = overtaken({TEAMS: "any"})
    status = desk.becomes("NotConverging")
    assert TEAMS in condition(status)["message"]
    assert status["authority"]["teams"] == "any"

    assert reason(desk.sync()) == "Synced"
    assert embedded.agent()["outbound"]["teams"] == "none"


def test_a_switch_off_outlasts_a_sync_and_an_edit(overtaken, embedded):
    desk = overtaken({"spec.agent.isActive": False})
    assert condition(desk.becomes("NotConverging"), "Running")["status"] == "False"

    assert reason(desk.sync()) == "AwaitingApproval"
    desk.edit({VERSION: "3.0.0"}).becomes("AwaitingApproval")
    assert not embedded.agent()["isActive"]
