"""Leader election on a Lease.

It is asked before each write, so that a process that was paused does not go on leading.
"""

import asyncio
import logging
import time
from contextlib import suppress
from http import HTTPStatus

from agentpackage.core import clock
from agentpackage.core.data import Json, at
from agentpackage.kube.client import LEASE, Kube
from agentpackage.kube.errors import KubeError

log = logging.getLogger(__name__)

NAME = "agentpackage"
# A standby waits DURATION from when it last saw the Lease change. The leader stops writing after
# DEADLINE, which leaves the difference for a write that is already on its way.
DURATION, DEADLINE = 15, 10
RENEW_EVERY, POLL_EVERY = 2.0, 1.0


class NotLeaderError(Exception):
    pass


class Lease:
    def __init__(self, kube: Kube, namespace: str, identity: str) -> None:
        self._kube, self._namespace, self._identity = kube, namespace, identity
        self._deadline = 0.0
        self._seen: Json = None
        self._seen_at = 0.0
        # As we last wrote it. It saves a renewal the read, which counts on a busy API server.
        self._written: Json = None

    @property
    def is_held(self) -> bool:
        return time.monotonic() < self._deadline

    def check(self) -> None:
        if not self.is_held:
            raise NotLeaderError

    async def acquire(self) -> None:
        while not await self._claim():  # noqa: ASYNC110 (the other replica cannot set an Event)
            await asyncio.sleep(POLL_EVERY)

    async def hold(self) -> None:
        """Renew the Lease, and return once it is lost."""
        tried_at = time.monotonic()
        while True:
            await asyncio.sleep(tried_at + RENEW_EVERY - time.monotonic())
            if not self.is_held:
                return
            tried_at = time.monotonic()
            await self._claim()

    async def release(self) -> None:
        self._deadline = 0.0
        with suppress(KubeError, TimeoutError):
            async with asyncio.timeout(RENEW_EVERY):
                lease = await self._kube.get(self._path)
                if at(lease, "spec.holderIdentity") == self._identity:
                    lease["spec"]["holderIdentity"] = ""
                    await self._kube.request("PUT", self._path, lease)

    async def _claim(self) -> bool:
        started = time.monotonic()
        written, self._written = self._written, None
        try:
            async with asyncio.timeout(DEADLINE / 2):
                lease = written or await self._kube.get(self._path)
                if self._is_taken(lease):
                    self._deadline = 0.0
                    return False
                self._written = await self._write(lease)
        except (KubeError, TimeoutError) as error:
            status = getattr(error, "status", None)
            if status in (HTTPStatus.CONFLICT, HTTPStatus.NOT_FOUND) and written:
                return await self._claim()  # Someone else has changed it, and may hold it.
            if status != HTTPStatus.CONFLICT:
                log.warning("Cannot take or renew the Lease: %s", str(error) or "it timed out")
            return False
        self._deadline = started + DEADLINE
        return True

    def _is_taken(self, lease: Json) -> bool:
        """By our own clock: the holder's timestamps are compared only with one another."""
        if (spec := at(lease, "spec")) != self._seen:
            self._seen, self._seen_at = spec, time.monotonic()
        is_fresh = time.monotonic() - self._seen_at < DURATION
        return is_fresh and at(spec, "holderIdentity") not in (None, "", self._identity)

    async def _write(self, lease: Json) -> Json:
        now = clock.timestamp("microseconds")
        is_renewal = at(lease, "spec.holderIdentity") == self._identity
        spec = {
            "holderIdentity": self._identity,
            "leaseDurationSeconds": DURATION,
            "acquireTime": at(lease, "spec.acquireTime") if is_renewal else now,
            "renewTime": now,
        }
        if lease:
            return await self._kube.request("PUT", self._path, {**lease, "spec": spec})
        body = {"metadata": {"name": NAME}, "spec": spec}
        return await self._kube.request("POST", LEASE.path(self._namespace), body)

    @property
    def _path(self) -> str:
        return LEASE.path(self._namespace, NAME)
