"""Runs kopf's watches, and makes up for what they leave out.

kopf does not say when a listing is complete, nor what was deleted while a watch was down, so after
each of its listings a census of uids finds out.
"""

import asyncio
import itertools
import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from typing import Any, Protocol, cast

import aiohttp
import kopf

from agentpackage.core.data import Json
from agentpackage.kube.client import FIELD_MANAGER, METADATA_ONLY, PAGE_SIZE, WATCH_SECONDS, Kube
from agentpackage.kube.decoding import Pages, decode
from agentpackage.kube.errors import KubeError
from agentpackage.kube.kopf_responses import Events, Response
from agentpackage.kube.watch_health import WatchHealth
from agentpackage.resources.names import ResourceType

log = logging.getLogger(__name__)

RETRY_SECONDS = 2.0


class Store(Protocol):
    """Where the handlers keep what they are told."""

    def uids(self, api: ResourceType) -> set[str]: ...

    def drop(self, uid: str) -> None: ...

    def shrink(self, raw: Json) -> Json:
        """The object without what the store will not keep anyway."""


# Adds the handlers for these resources to a registry.
Register = Callable[[kopf.OperatorRegistry, Sequence[ResourceType]], None]


class Watches:
    def __init__(
        self,
        kube: Kube,
        watched: Sequence[ResourceType],
        store: Store,
        register: Register,
        optional: Sequence[ResourceType] = (),
    ) -> None:
        self._kube, self._watched, self._store, self._register = kube, watched, store, register
        self._by_path = {api.path(): api for api in self._watched}
        self._optional, self.health = optional, WatchHealth(watched)
        self._pages = {api: Pages(PAGE_SIZE) for api in watched}
        self._listed = {api: asyncio.Event() for api in self._watched}
        self._complete = {api: asyncio.Event() for api in self._watched}
        self._is_listing: set[ResourceType] = set()

    @property
    def are_complete(self) -> bool:
        return all(event.is_set() for event in self._complete.values())

    async def complete(self) -> None:
        for event in self._complete.values():
            await event.wait()

    async def run(self, take_signals: Callable[[], None]) -> None:
        async with asyncio.TaskGroup() as group:
            for api in self._watched:
                group.create_task(self._count_after_each_listing(api))
            while True:
                await self._run_kopf(await self._served(), take_signals)
                # Each start lists the whole fleet.
                await asyncio.sleep(RETRY_SECONDS * min(self.health.crashes**2 / 4, 4))

    async def _served(self) -> list[ResourceType]:
        """kopf looks for its resources only once. A kind whose CRD is missing has no objects."""
        while True:
            try:
                served = [api for api in self._watched if await self._is_served(api)]
                break
            except KubeError as error:
                log.warning("Cannot start watching: %s", error)
                if _is_outage(error.status):
                    self.health.met_outage()
            await asyncio.sleep(RETRY_SECONDS)
        self.health.expect_only(served)
        for api in set(self._watched) - set(served):
            log.warning("The CRD %s is not installed, or we may not watch it", api.crd_name)
            for uid in self._store.uids(api):
                self._store.drop(uid)
            self._complete[api].set()
        return served

    async def _is_served(self, api: ResourceType) -> bool:
        try:
            await self._kube.request("GET", api.path(), accept=METADATA_ONLY, limit="1")
        except KubeError as error:
            is_denied = error.status == HTTPStatus.FORBIDDEN and api in self._optional
            if error.status == HTTPStatus.NOT_FOUND or is_denied:
                return False
            raise
        return True

    async def _installed(self, api: ResourceType) -> None:
        while True:
            await asyncio.sleep(RETRY_SECONDS)
            with suppress(KubeError):
                if await self._is_served(api):
                    return

    async def _run_kopf(self, served: list[ResourceType], take_signals: Callable[[], None]) -> None:
        """Not `kopf.operator`, which cancels every task of the process when a watch fails."""
        watchers = await kopf.spawn_tasks(
            registry=self._registry(served),
            settings=_settings(),
            standalone=True,
            clusterwide=True,
            # Only kopf's peering uses it. Left out, kopf looks up our uid, which passwd may lack.
            identity=cast(Any, FIELD_MANAGER),
        )
        take_signals()
        missing = [
            asyncio.create_task(self._installed(api)) for api in set(self._watched) - set(served)
        ]
        tasks = [*watchers, *missing]
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            self.health.crashed()
            log.warning("A watch has failed, or a CRD has come. Listing everything again.")
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    def _registry(self, served: list[ResourceType]) -> kopf.OperatorRegistry:
        registry, pauses = kopf.OperatorRegistry(), itertools.chain([0], itertools.repeat(1))

        @kopf.on.login(registry=registry)
        async def login(**_: Any) -> kopf.AiohttpSession:
            await asyncio.sleep(next(pauses))  # kopf logs in again at once after each 401
            session = self._kube.open_session(self._note)
            return kopf.AiohttpSession(aiohttp_session=session, server=self._kube.server)

        self._register(registry, served)
        return registry

    async def _note(
        self, request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        """Sees each request that kopf makes. A watch after a list means that the list is done."""
        api = self._by_path.get(request.url.path[request.url.path.find("/api") :])
        is_watch = "watch" in request.url.query
        if api and not is_watch:
            self._is_listing.add(api)
        elif api in self._is_listing:
            self._is_listing.remove(api)
            self._listed[api].set()
        try:
            response = await (
                self._page(api, request, send) if api and not is_watch else send(request)
            )
        except (aiohttp.ClientError, TimeoutError):
            if not request.session.closed:  # kopf closes it when any one watch fails.
                self.health.met_outage()
            raise
        if _is_outage(response.status):
            self.health.met_outage()
        elif api and is_watch and response.ok:
            Events.install(response, self._store.shrink, partial(self.health.lasted, api))
        return response

    async def _page(
        self, api: ResourceType, request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        async def with_limit(limit: int) -> aiohttp.ClientResponse:
            request.url = request.url.update_query(limit=limit)
            return await send(request)

        response, body = await self._pages[api].fetch(with_limit)
        if response.ok:
            page = cast(Response, response).page = await decode(body)
            page["items"] = [self._store.shrink(item) for item in page["items"]]
            if page["metadata"].get("continue"):  # A long listing is not a dead watch.
                self.health.progressed(api)
        return response

    async def _count_after_each_listing(self, api: ResourceType) -> None:
        while True:
            await self._listed[api].wait()
            self._listed[api].clear()
            while not await self._census(api):  # noqa: ASYNC110 (kopf gives no signal)
                await asyncio.sleep(RETRY_SECONDS / 4)
            self._complete[api].set()

    async def _census(self, api: ResourceType) -> bool:
        """Drop what no longer exists, and say whether everything that does has been seen."""
        known = self._store.uids(api)
        try:
            items = self._kube.items(api.path(), METADATA_ONLY)
            existing = {item["metadata"]["uid"] async for item in items}
        except KubeError as error:
            log.warning("Cannot list %s: %s", api.plural, error)
            return error.status == HTTPStatus.NOT_FOUND
        for uid in known - existing:
            self._store.drop(uid)
        # What was created while we listed needs a moment to come through the watch.
        for _ in range(10):
            if existing <= self._store.uids(api):
                return True
            await asyncio.sleep(0.05)
        return False


def _is_outage(status: int | None) -> bool:
    return status is None or status == HTTPStatus.TOO_MANY_REQUESTS or status >= 500


class _NoDiffs(kopf.DiffBaseStorage):
    """kopf copies each object to work out what changed, even if no handler asks."""

    def build(self, **_: Any) -> kopf.BodyEssence:
        return {}

    def fetch(self, **_: Any) -> None:
        return None

    def store(self, **_: Any) -> None:
        return None


def _settings() -> kopf.OperatorSettings:
    settings = kopf.OperatorSettings()
    settings.persistence.diffbase_storage = _NoDiffs()
    settings.posting.enabled = False
    settings.scanning.disabled = True
    settings.process.ultimate_exiting_timeout = None
    settings.queueing.idle_timeout = 0.1
    settings.queueing.exit_timeout = 0.1
    settings.watching.chunk_size = PAGE_SIZE
    settings.watching.server_timeout = WATCH_SECONDS
    settings.watching.client_timeout = WATCH_SECONDS + 5
    settings.watching.connect_timeout = 5
    settings.networking.request_timeout = 30
    settings.networking.error_backoffs = itertools.repeat(RETRY_SECONDS)
    return settings
