"""The Lease runs out for a moment, and a renewal that was under way saves the term.

The operator's process gives a test no hold on that moment, so the dispatcher runs here.
"""

import asyncio
from contextlib import aclosing, asynccontextmanager
from threading import Event

from agentpackage.controller.dispatcher import Dispatcher
from agentpackage.controller.events import Events
from agentpackage.controller.fleet import WATCHED, Fleet
from agentpackage.controller.last_known import LastKnownPlatforms
from agentpackage.controller.tenants import Tenants
from agentpackage.controller.tombstones import Tombstones
from agentpackage.controller.turn import Context
from agentpackage.kube.client import connect
from agentpackage.kube.lease import NotLeaderError
from hack.generate import NAMESPACE
from hack.processes import until
from tests.support.background import entered


@asynccontextmanager
async def dispatching(check_lease):
    async with connect() as kube, aclosing(Tenants(kube, NAMESPACE, check_lease)) as tenants:
        fleet = Fleet()
        for api in WATCHED:
            async for raw in kube.items(api.path()):
                fleet.put(api, raw)
        tombstones = Tombstones(kube, NAMESPACE)
        last_known = LastKnownPlatforms(kube, NAMESPACE, fleet)
        context = Context(kube, fleet, tenants, tombstones, last_known, Events(kube), check_lease)
        term = asyncio.create_task(Dispatcher(context).run())
        try:
            yield
        finally:
            term.cancel()
            await asyncio.wait([term])


def test_a_turn_that_met_the_lapse_is_taken_again(team, operator, proxy, monkeypatch):
    operator.stop()
    desk, lapsed, renewed = team.package(), Event(), Event()
    monkeypatch.setenv("KUBECONFIG", str(team.cluster.kubeconfig))

    def check_lease():
        if not renewed.is_set():
            lapsed.set()
            raise NotLeaderError

    with entered(dispatching(check_lease)):
        until(lapsed.is_set, "a turn to meet the lapse")
        assert proxy.writes == []
        renewed.set()
        desk.becomes("Synced")
