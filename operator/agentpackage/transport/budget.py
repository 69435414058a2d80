"""One endpoint's request rate, shared so that urgent work never queues behind routine work."""

import asyncio
import time
from datetime import UTC, datetime, timedelta

from aiolimiter import AsyncLimiter

# A longer Retry-After is more likely a fault than a wish, and would hold up an emergency stop.
LONGEST_PAUSE = 300.0


class Budget:
    def __init__(self, per_second: float) -> None:
        self.per_second = per_second
        self._burst = max(per_second, 1)
        self._limiter = AsyncLimiter(self._burst, self._burst / per_second)
        self._turnstile = asyncio.Lock()
        self._resume_at = 0.0
        self.resumes_at = datetime.now(UTC)  # for people

    @property
    def paused_for(self) -> float:
        return max(0.0, self._resume_at - time.monotonic())

    def pause(self, seconds: float) -> None:
        """Hold back every request, as a Retry-After asks."""
        if (seconds := min(seconds, LONGEST_PAUSE)) > self.paused_for:
            self._resume_at = time.monotonic() + seconds
            self.resumes_at = datetime.now(UTC) + timedelta(seconds=seconds)

    async def spend(self, *, urgent: bool) -> None:
        """Wait for one request's turn. Only one ordinary request is ever ahead of an urgent one."""
        if urgent:
            await self._limiter.acquire()
        else:
            async with self._turnstile:
                await self._limiter.acquire()

    async def resumed(self) -> None:
        while seconds := self.paused_for:  # noqa: ASYNC110 (the pause can grow meanwhile)
            await asyncio.sleep(seconds)

    def slack_in(self) -> float:
        """Seconds until routine work should ask again, or 0. It leaves half the burst to edits."""
        if self._turnstile.locked() or not self._limiter.has_capacity(max(self._burst / 2, 1)):
            return self.paused_for + 1 / self.per_second
        return self.paused_for
