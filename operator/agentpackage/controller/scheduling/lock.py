"""Only one reconcile may touch an agent at a time. The others wait here."""

import asyncio
from typing import Any

from agentpackage.controller.reconcile.reconciliation import Reconciliation
from agentpackage.controller.scheduling.queue import Lane


class AgentLock:
    def __init__(self) -> None:
        self._task = asyncio.current_task()
        self.run: Reconciliation[Any] | None = None  # once the resource has been read
        self.waiting: dict[str, Lane] = {}

    def wait(self, uid: str, lane: Lane) -> None:
        self.waiting[uid] = min(lane, self.waiting.get(uid, lane))

    def overtake(self, *, by_stop: bool) -> None:
        """Its own resource has changed. A reconcile that is only reading is dropped. One that
        writes is left to finish, or its write could land after the next one's."""
        run = self.run
        if run is None or run.resource.is_stopped or self._task is asyncio.current_task():
            return
        if by_stop:
            run.is_in_the_way.set()
        if not run.is_acting and self._task:
            self._task.cancel()
