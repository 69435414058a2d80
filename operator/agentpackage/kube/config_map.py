"""A ConfigMap that only the leader writes, so that it is read once for each term."""

import asyncio
from collections.abc import Mapping
from http import HTTPStatus

from agentpackage.core.data import at
from agentpackage.kube.client import CONFIG_MAP, MERGE_PATCH, Kube
from agentpackage.kube.errors import KubeError


class ConfigMap:
    def __init__(self, kube: Kube, namespace: str, name: str) -> None:
        self._kube, self._namespace, self.name = kube, namespace, name
        self._lock = asyncio.Lock()
        self._data: dict[str, str] | None = None

    async def read(self) -> Mapping[str, str]:
        if self._data is not None:
            return self._data
        async with self._lock:
            if self._data is None:
                found = await self._kube.get(CONFIG_MAP.path(self._namespace, self.name))
                self._data = at(found, "data") or {}
            return self._data

    async def patch(self, changes: Mapping[str, str | None]) -> None:
        """None removes an entry. The first write creates the ConfigMap."""
        async with self._lock:
            path = CONFIG_MAP.path(self._namespace, self.name)
            try:
                stored = await self._kube.request("PATCH", path, {"data": changes}, MERGE_PATCH)
            except KubeError as error:
                self._data = None  # The write may have gone through.
                if error.status != HTTPStatus.NOT_FOUND:
                    raise
                data = {key: value for key, value in changes.items() if value is not None}
                body = {"metadata": {"name": self.name}, "data": data}
                stored = await self._kube.request("POST", CONFIG_MAP.path(self._namespace), body)
            self._data = stored.get("data", {})
