"""Switching an agent off where there is no resource to report on, and knowing that it is off."""

import asyncio
from typing import Any

from agentpackage.core.interfaces import Client, Doc, Observation, Refused

# A platform's reads may lag behind its writes. These are the pauses between looks, in seconds.
PAUSES = (0.1, 0.2, 0.4, 0.8, 1.5, 2, 3)
STILL_RUNS = "the platform took the stop, but the agent still runs"


def is_off(observed: Observation[Any]) -> bool:
    return observed.running is False


def is_hidden(observed: Observation[Any]) -> bool:
    """Whether the platform does not show if the agent runs."""
    return observed.running is None


async def switch_off_and_confirm(client: Client[Doc], name: str, applied: Doc | None) -> str | None:
    """Why it may still run, or None. Where it cannot be read, the platform's acceptance counts."""
    for _ in range(2):  # Someone's write may have landed between the steps of the first.
        if isinstance(result := await client.deactivate(name, applied), Refused):
            return "; ".join(map(str, result.problems[:3]))
        for seconds in (0, *PAUSES):
            await asyncio.sleep(seconds)
            if not (await client.observe(name)).running:
                return None
    return STILL_RUNS
