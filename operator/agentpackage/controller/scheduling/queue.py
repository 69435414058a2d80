"""One endpoint's work, in order of urgency. A slow one holds up only its own queue."""

import asyncio
import time
from collections import Counter, OrderedDict
from collections.abc import Callable, Coroutine
from enum import IntEnum
from functools import partial

from agentpackage.controller import metrics


class Lane(IntEnum):
    STOP = 0
    EDIT = 1
    RETRY = 2
    CHECK = 3


# Each lane has its own workers, so that urgent work never waits for a routine call that hangs.
WORKERS = {Lane.STOP: 16, Lane.EDIT: 16, Lane.RETRY: 4, Lane.CHECK: 8}
# A reconcile is cut off after this many seconds, however slowly a platform answers or pages.
LONGEST_RECONCILE = 900

Work = Callable[[str, Lane], Coroutine[None, None, None]]


class Queue:
    def __init__(self, platform: str, work: Work, slack_in: Callable[[], float]) -> None:
        self.platform, self._work, self._slack_in = platform, work, slack_in
        self.waiting: dict[Lane, OrderedDict[str, float]] = {lane: OrderedDict() for lane in Lane}
        self.running: dict[asyncio.Task[None], float] = {}  # with the time at which each started
        self._busy: Counter[Lane] = Counter()
        self._wake: asyncio.Handle | None = None

    def add(self, uid: str, lane: Lane) -> None:
        """A resource waits once, in the most urgent lane that it was added to."""
        current = next((found for found in Lane if uid in self.waiting[found]), None)
        if current is None or lane < current:
            since = time.monotonic() if current is None else self.waiting[current].pop(uid)
            self.waiting[lane][uid] = since
            self._pump()

    def is_stuck(self, now: float) -> bool:
        """Whether a reconcile has outlived its own deadline, which no platform can make it do."""
        return any(now - started > 2 * LONGEST_RECONCILE for started in self.running.values())

    def clear(self) -> None:
        for waiting in self.waiting.values():
            waiting.clear()

    def _pump(self) -> None:
        for lane in (Lane.STOP, Lane.EDIT):
            while self._can_start(lane):
                self._start(lane)
            if self.waiting[lane]:
                return
        routine = next(filter(self._can_start, (Lane.RETRY, Lane.CHECK)), None)
        if routine is not None and self._wake is None:
            # One at a time, so that each has drawn on the budget before the next one asks.
            if not (delay := self._slack_in()):
                self._start(routine)
            self._wake = asyncio.get_running_loop().call_later(min(delay, 1), self._wake_up)

    def _wake_up(self) -> None:
        self._wake = None
        self._pump()

    def _can_start(self, lane: Lane) -> bool:
        return bool(self.waiting[lane]) and self._busy[lane] < WORKERS[lane]

    def _start(self, lane: Lane) -> None:
        uid, since = self.waiting[lane].popitem(last=False)
        metrics.QUEUE_WAIT.labels(self.platform, lane.name.lower()).observe(
            time.monotonic() - since
        )
        self._busy[lane] += 1
        task = asyncio.create_task(self._work(uid, lane))
        self.running[task] = time.monotonic()
        task.add_done_callback(partial(self._finish, lane))

    def _finish(self, lane: Lane, task: asyncio.Task[None]) -> None:
        del self.running[task]
        self._busy[lane] -= 1
        self._pump()
