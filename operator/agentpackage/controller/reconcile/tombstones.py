"""The agents that we switched off when their resource was deleted, kept in one ConfigMap.

It lets a resource that is applied again switch its agent back on. Losing it is safe: that plan then
waits for approval.
"""

import logging
import time

from agentpackage.kube.client import Kube
from agentpackage.kube.config_map import ConfigMap
from agentpackage.kube.errors import KubeError

log = logging.getLogger(__name__)

NAME = "agentpackage-deactivated"
MOST = 1000


class Tombstones:
    def __init__(self, kube: Kube, namespace: str) -> None:
        self._times = ConfigMap(kube, namespace, NAME)

    async def has(self, key: str) -> bool:
        return key in await self._times.read()

    async def add(self, key: str) -> None:
        """A failure is only logged: it must not keep an agent running."""
        try:
            if key not in (times := await self._times.read()):
                oldest = sorted(times, key=times.__getitem__, reverse=True)[MOST - 1 :]
                await self._times.patch({**dict.fromkeys(oldest), key: f"{time.time():.3f}"})
        except KubeError as error:
            log.warning("Cannot write the ConfigMap %s: %s", NAME, error)

    async def forget(self, key: str) -> None:
        if await self.has(key):
            await self._times.patch({key: None})
