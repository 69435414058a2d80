"""One endpoint's request rate, shared so that urgent work never queues behind routine work."""

import asyncio
import time
from datetime import UTC, datetime, timedelta

from aiolimiter import AsyncLimiter

from agentpackage.core.fairness import FairLock

# A longer Retry-After is more likely a fault than a wish, and would hold up an emergency stop.
LONGEST_PAUSE = 300.0


class Budget:
    def __init__(self, per_second: float) -> None:
        self.per_second = per_second
        self._burst = max(per_second, 1)
        self._limiter = AsyncLimiter(self._burst, self._burst / per_second)
        self._turnstile = FairLock()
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

    async def spend(self, *, urgent: bool, share: str = "") -> None:
        """Wait for one request's turn. Urgent ones go first, and the shares take turns."""
        async with self._turnstile.held_by(share, urgent=urgent):
            await self._limiter.acquire()

    async def resumed(self) -> None:
        while seconds := self.paused_for:  # noqa: ASYNC110 (the pause can grow meanwhile)
            await asyncio.sleep(seconds)

    def slack_in(self) -> float:
        """Seconds until routine work should ask again, or 0. It leaves half the burst to edits."""
        if self._turnstile.is_held or not self._limiter.has_capacity(max(self._burst / 2, 1)):
            return self.paused_for + 1 / self.per_second
        return self.paused_for
