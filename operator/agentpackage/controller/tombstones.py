"""The agents that we switched off when their resource was deleted, kept in one ConfigMap.

It lets a resource that is applied again switch its agent back on. Losing it is safe: that plan then
waits for approval.
"""

import asyncio
import logging
import time
from http import HTTPStatus

from agentpackage.core.data import at
from agentpackage.kube.client import CONFIG_MAP, MERGE_PATCH, Kube, KubeError

log = logging.getLogger(__name__)

NAME = "agentpackage-deactivated"
MOST = 1000


class Tombstones:
    """Read once for each term as leader, in which nobody else writes it."""

    def __init__(self, kube: Kube, namespace: str) -> None:
        self._kube, self._namespace = kube, namespace
        self._lock = asyncio.Lock()
        self._times: dict[str, str] | None = None

    async def has(self, key: str) -> bool:
        if self._times is not None:
            return key in self._times
        async with self._lock:
            return key in await self._load()

    async def add(self, key: str) -> None:
        """A failure is only logged: it must not keep an agent running."""
        try:
            async with self._lock:
                if key not in (times := await self._load()):
                    oldest = sorted(times, key=times.__getitem__, reverse=True)[MOST - 1 :]
                    await self._patch({**dict.fromkeys(oldest), key: f"{time.time():.3f}"})
        except KubeError as error:
            log.warning("Cannot write the ConfigMap %s: %s", NAME, error)

    async def forget(self, key: str) -> None:
        if await self.has(key):
            async with self._lock:
                await self._patch({key: None})

    async def _load(self) -> dict[str, str]:
        if self._times is None:
            found = await self._kube.get(CONFIG_MAP.path(self._namespace, NAME))
            self._times = at(found, "data") or {}
        return self._times

    async def _patch(self, data: dict[str, str | None]) -> None:
        path = CONFIG_MAP.path(self._namespace, NAME)
        try:
            stored = await self._kube.request("PATCH", path, {"data": data}, MERGE_PATCH)
        except KubeError as error:
            self._times = None  # The write may have gone through.
            if error.status != HTTPStatus.NOT_FOUND:
                raise
            body = {"metadata": {"name": NAME}, "data": {k: v for k, v in data.items() if v}}
            stored = await self._kube.request("POST", CONFIG_MAP.path(self._namespace), body)
        self._times = stored.get("data", {})
