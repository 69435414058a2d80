"""Only one reconcile may touch an agent at a time. The others wait here."""

import asyncio
from typing import Any

from agentpackage.controller.reconcile.reconciliation import Reconciliation
from agentpackage.controller.scheduling.queue import Lane


class AgentLock:
    def __init__(self, run: Reconciliation[Any], lane: Lane) -> None:
        self.run, self._lane, self._task = run, lane, asyncio.current_task()
        self.waiting: list[tuple[str, Lane]] = []

    def wait(self, uid: str, lane: Lane) -> None:
        """A stop cuts short a reconcile that is still reading. It must wait for one that
        writes, whose write could otherwise land after its own."""
        self.waiting.append((uid, lane))
        is_in_the_way = lane is Lane.STOP and not self.run.resource.is_stopped
        if is_in_the_way:
            self.run.is_in_the_way.set()
        if is_in_the_way and not self.run.is_acting and self._task:
            self.waiting.append((self.run.resource.uid, self._lane))
            self._task.cancel()
