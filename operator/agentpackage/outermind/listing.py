"""The list of packages. Its route and its shape are not documented, so either may be missing.

Where a platform has no export path, the list is all that shows whether an agent exists and runs.
"""

import asyncio
import math
import time
from dataclasses import dataclass, field

from agentpackage.core.data import Json, at, objects
from agentpackage.core.interfaces import PlatformError, Unknown
from agentpackage.transport.http import Http

PACKAGES = "app/provisioning/agent-packages"
NO_EXPORT = "the platform has no exportPath, so the live agent cannot be read"


@dataclass
class SharedList:
    """One key's copy. Those who ask at the same time share a request, since the list is long."""

    # Whether each package runs, where its row says so.
    running: dict[str, bool | None] = field(default_factory=dict)
    is_whole: bool = False
    is_served: bool = True
    asked_at: float = -math.inf
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def observe(self, http: Http, name: str) -> Unknown:
        """A routine check makes do with an earlier list, unless that could set off a write."""
        if not (http.is_routine and name in self.running):
            await self._refresh(http)
        if name in self.running:
            return Unknown(NO_EXPORT, exists=True, running=self.running[name])
        return Unknown(NO_EXPORT, is_unlisted=self.is_whole)

    async def _refresh(self, http: Http) -> None:
        wanted_at = time.monotonic()
        async with self.lock:
            if self.asked_at > wanted_at or not self.is_served:
                return
            asked_at, answer = time.monotonic(), await http.get(PACKAGES)
            if answer.is_refusal_in_disguise:
                raise PlatformError(f"{http.url} failed to list its packages: {answer.message}")
            rows = _first_list(answer.body) if answer.ok else []
            self.running = {name: _runs(row) for row in rows for name in names_in([row])}
            self.is_served, self.asked_at = answer.ok and answer.body is not None, asked_at
            self.is_whole = self.is_served and is_whole(answer.body)


def is_whole(listing: Json) -> bool:
    """One list of names, with nothing beside it that could speak of another page."""
    parts = list(listing.values()) if isinstance(listing, dict) else [listing]
    lists = [part for part in parts if isinstance(part, list)]
    if len(lists) != 1 or len(names_in(lists[0])) != len(lists[0]):
        return False
    is_total = (type(part) is int and part == len(lists[0]) for part in parts)
    return all(
        total or not part or part is lists[0] for part, total in zip(parts, is_total, strict=True)
    )


def names_in(listing: Json) -> list[str]:
    """The names in the first list of a body, whether its entries are strings or objects."""
    names = (e if isinstance(e, str) else at(e, "name") for e in _first_list(listing))
    return [name for name in names if isinstance(name, str)]


def _first_list(listing: Json) -> list[Json]:
    lists = (v for _, o in objects({"": listing}) for v in o.values() if isinstance(v, list))
    return next(lists, [])


def _runs(row: Json) -> bool | None:
    flags = (at(row, path) for path in ("isActive", "agent.isActive", "spec.agent.isActive"))
    return next((flag for flag in flags if isinstance(flag, bool)), None)
