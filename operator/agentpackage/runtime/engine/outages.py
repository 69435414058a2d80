"""A run that nobody waits for, such as a mail's, does not fail in an outage. It goes back to the
queue, and later goes on from where it was."""

import time

from agentpackage.core.data import Json
from agentpackage.runtime.failure import RunError
from agentpackage.runtime.models.failures import ModelError
from agentpackage.runtime.store.records import Run

MINUTE, HOUR = 60, 3600
# The first wait and the longest. Each is twice the one before.
WAITS, WAITS_WHERE_TRYING_COSTS = (MINUTE / 2, HOUR / 2), (5 * MINUTE, 2 * HOUR)
# It may be the mail that brings a server down. A cap is waited for until it renews.
GIVE_UP_SECONDS = 24 * HOUR


def postponement(run: Run, error: RunError) -> tuple[Json, float] | None:
    """Its `delay`, and when it goes on. None if it must fail."""
    has_hung = error.code == "agent-turn-aborted" and run.effect == "model"
    if not (run.may_wait and (error.details.get("outage") or has_hung)):
        return None
    now, is_cap = time.time(), error.code == "budget-exceeded"
    earlier = run.delay if run.delay and run.delay["code"] == error.code else {}
    since, times = earlier.get("since", now), earlier.get("times", 0)
    if now - since > GIVE_UP_SECONDS and not is_cap:
        return None
    costs = has_hung or (isinstance(error, ModelError) and error.failure.is_charged)
    first, longest = WAITS_WHERE_TRYING_COSTS if costs else WAITS
    asked = (isinstance(error, ModelError) and error.retry_after) or 0
    delay = {"code": error.code, "message": str(error), "since": since, "times": times + 1}
    return delay, now + min(max(first * 2 ** min(times, 10), asked), longest)
