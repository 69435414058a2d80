"""The Lease runs out for a moment, and a renewal that was under way saves the term.

The operator's process gives a test no hold on that moment, so the dispatcher runs here.
"""

import asyncio
from contextlib import AsyncExitStack, asynccontextmanager
from threading import Event

from agentpackage.controller.cache import WATCHED, Cache
from agentpackage.controller.reconcile.reconciliation import Context
from agentpackage.controller.scheduling.dispatcher import Dispatcher
from agentpackage.kube.client import connect
from agentpackage.kube.events import Events
from agentpackage.kube.lease import NotLeaderError
from hack.generate import NAMESPACE
from hack.processes import until
from tests.support.background import entered


@asynccontextmanager
async def dispatching(check_lease):
    async with connect() as kube, AsyncExitStack() as cleanup:
        cache = Cache()
        for api in WATCHED:
            async for raw in kube.items(api.path()):
                cache.put(api, raw)
        context = Context.of(kube, NAMESPACE, cache, Events(kube), check_lease)
        cleanup.push_async_callback(context.connections.aclose)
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
