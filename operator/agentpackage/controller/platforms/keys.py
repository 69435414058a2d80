"""Platform keys, read by name from Secrets in the operator's own namespace."""

import asyncio
import base64
import math
import time
from dataclasses import dataclass

from agentpackage.core.data import Json
from agentpackage.core.interfaces import PlatformError
from agentpackage.core.text import summary
from agentpackage.kube.client import SECRET, Kube
from agentpackage.kube.errors import KubeError
from agentpackage.resources.platform import KeySecret
from agentpackage.transport.secrets import key_from

# So that a fleet with no Secret does not ask the API server for it once for each agent.
FAILURE_SECONDS = 0.5


class SecretKey:
    def __init__(self, kube: Kube, namespace: str, secret: KeySecret, max_age: float) -> None:
        self._kube, self._namespace, self._secret, self._max_age = kube, namespace, secret, max_age
        self._lock = asyncio.Lock()
        self.token = self._failure = ""
        self._read_at = -math.inf

    async def read(self, *, fresh: bool = False) -> str:
        max_age = FAILURE_SECONDS if self._failure else 0 if fresh else self._max_age
        oldest = time.monotonic() - max_age
        if self._read_at < oldest:
            async with self._lock:
                if self._read_at < oldest:
                    await self._fetch()
        if self._failure:
            raise PlatformError(self._failure)
        return self.token

    async def _fetch(self) -> None:
        started, name = time.monotonic(), f"the Secret {self._namespace}/{self._secret.name}"
        try:
            secret = await self._kube.get(SECRET.path(self._namespace, self._secret.name))
        except KubeError as error:
            if error.status != 403:
                raise
            self._failure = f"the operator may not read {name}"
        else:
            try:
                self.token, self._failure = self._key_in(secret), ""
            except ValueError as error:
                self._failure = f"{name} {error}"
        self._read_at = started

    def _key_in(self, secret: Json) -> str:
        entry = summary(self._secret.key)
        if secret is None:
            raise ValueError("does not exist")
        if not (encoded := secret.get("data", {}).get(self._secret.key)):
            raise ValueError(f"has no entry {entry}")
        try:
            return key_from(base64.b64decode(encoded))
        except ValueError as error:
            raise ValueError(f"has an entry {entry} that {error}") from None


@dataclass(frozen=True)
class LastReadKey:
    """For switching agents off, which should not fail because their Secret was pruned first."""

    key: SecretKey

    async def read(self, *, fresh: bool = False) -> str:
        try:
            return await self.key.read(fresh=fresh)
        except PlatformError:
            if self.key.token:
                return self.key.token
            raise
