"""One turn's hold on an agent, and the turns that wait for it to end."""

import asyncio
from typing import Any

from agentpackage.controller.queue import Lane
from agentpackage.controller.turn import Turn


class Hold:
    def __init__(self, turn: Turn[Any], lane: Lane) -> None:
        self.turn, self._lane, self._task = turn, lane, asyncio.current_task()
        self.waiting: list[tuple[str, Lane]] = []

    def wait(self, uid: str, lane: Lane) -> None:
        """A stop cuts short a turn that is still reading. It must wait for one that writes, whose
        write could otherwise land after its own."""
        self.waiting.append((uid, lane))
        is_in_the_way = lane is Lane.STOP and not self.turn.resource.is_stopped
        if is_in_the_way and not self.turn.is_acting and self._task:
            self.waiting.append((self.turn.resource.uid, self._lane))
            self._task.cancel()
