"""One task for each AgentStop, for one term as leader."""

import asyncio
import logging
from collections.abc import Callable

from agentpackage.controller.reconcile.context import Context
from agentpackage.controller.stops.keeper import RETRY_SECONDS, Keeper

log = logging.getLogger(__name__)


class Keepers:
    def __init__(self, context: Context, holds_changed: Callable[[], None]) -> None:
        self._context, self._holds_changed = context, holds_changed
        self._keepers: dict[str, Keeper] = {}
        self.tasks: dict[str, asyncio.Task[None]] = {}

    def sync(self, name: str) -> None:
        """An AgentStop was created, written or deleted."""
        holds = self._context.holds
        has_changed, stop = holds.sync(name), holds.stops.get(name)
        if name in self._keepers and self._keepers[name].stop is not stop:
            del self._keepers[name]
            self.tasks.pop(name).cancel()
        if stop and name not in self._keepers:
            self._keepers[name] = Keeper(self._context, stop, self._holds_changed)
            self.tasks[name] = asyncio.create_task(_keep(self._keepers[name]))
        if has_changed:
            self._holds_changed()
        self.touch()

    def touch(self) -> None:
        for keeper in self._keepers.values():
            keeper.changed.set()


async def _keep(keeper: Keeper) -> None:
    while True:
        try:
            await keeper.run()
        except Exception:
            log.exception("Looking after the AgentStop %s failed", keeper.stop.name)
            await asyncio.sleep(RETRY_SECONDS)
