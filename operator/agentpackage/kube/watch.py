"""Runs kopf's watches, and makes up for what they leave out.

kopf does not say when a listing is complete, nor what was deleted while a watch was down, and it
starts a task for each object that it lists. So the pages that it asks for go straight into the
store, and its handlers get only the events that follow.
"""

import asyncio
import itertools
import logging
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from typing import Any, cast

import aiohttp
import kopf

from agentpackage.core.data import Json
from agentpackage.kube.client import (
    FIELD_MANAGER,
    FROM_CACHE,
    METADATA_ONLY,
    MOST_RELISTS,
    PAGE_SIZE,
    WATCH_SECONDS,
    Kube,
)
from agentpackage.kube.decoding import Pages, decode
from agentpackage.kube.errors import KubeError
from agentpackage.kube.kopf_responses import Response, Store, WatchStream
from agentpackage.kube.retrying import RETRY_SECONDS
from agentpackage.kube.watch_health import WatchHealth
from agentpackage.resources.names import ResourceType

log = logging.getLogger(__name__)


# Adds the handlers for these resources to a registry.
Register = Callable[[kopf.OperatorRegistry, Sequence[ResourceType]], None]


class Watches:
    def __init__(
        self,
        kube: Kube,
        watched: Sequence[ResourceType],
        store: Store,
        register: Register,
        many: Collection[ResourceType],
    ) -> None:
        """The first listing of a kind in `many` comes from the API server's cache."""
        self._kube, self._watched, self._store, self._register = kube, watched, store, register
        self.health = WatchHealth(watched)
        self._pages = {api: Pages(PAGE_SIZE) for api in watched}
        self._complete = {api: asyncio.Event() for api in self._watched}
        # During a listing: what the store held at its start, and no page has shown since.
        self._unlisted: dict[ResourceType, set[str]] = {}
        # The last page's objects, which are taken in while the API server makes the next.
        self._put_off: dict[ResourceType, list[Json]] = {}
        # How often each kind's listing has expired since one was complete.
        self._expiries = Counter[ResourceType]()
        self._may_lag = set(many)

    @property
    def are_complete(self) -> bool:
        return all(event.is_set() for event in self._complete.values())

    async def complete(self) -> None:
        for event in self._complete.values():
            await event.wait()

    async def run(self, take_signals: Callable[[], None]) -> None:
        self.health = WatchHealth(self._watched)  # The time before this does not count.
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
            log.warning("The CRD %s is not installed", api.crd_name)
            for uid in self._store.uids(api):
                self._store.drop(uid)
            self._complete[api].set()
        return served

    async def _is_served(self, api: ResourceType) -> bool:
        try:
            await self._kube.request("GET", api.path(), accept=METADATA_ONLY, limit="1")
        except KubeError as error:
            if error.status == HTTPStatus.NOT_FOUND:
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
        """Sees each request that kopf makes."""
        # Behind a gateway, the server's own path comes first, and it can be anything.
        api = next((api for api in self._watched if request.url.path.endswith(api.path())), None)
        is_watch = "watch" in request.url.query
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
            WatchStream.install(response, self._store, partial(self.health.lasted, api))
        return response

    async def _page(
        self, api: ResourceType, request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        async def with_limit(limit: int) -> aiohttp.ClientResponse:
            request.url = request.url.update_query(limit=limit)
            return await send(request)

        held = None if "continue" in request.url.query else self._store.uids(api)
        earlier = self._put_off.pop(api, [])
        request.url = request.url.without_query_params(*FROM_CACHE)
        if held is not None and api in self._may_lag:
            # As with a standby's cache, the watch makes up for any lag. A later listing must not
            # be older than what we have, or a resource would seem to have gone.
            self._may_lag.remove(api)
            request.url = request.url.update_query(FROM_CACHE)
        (response, body), _ = await asyncio.gather(
            self._pages[api].fetch(with_limit), self._take_in(api, earlier if held is None else [])
        )
        if response.status == HTTPStatus.GONE and self._expiries[api] < MOST_RELISTS:
            # kopf would end every watch. It gets a new first page instead, and goes on from that.
            self._expiries[api] += 1
            request.url = request.url.without_query_params("continue")
            return await self._page(api, request, send)
        if response.ok:
            page = await decode(body)
            if held is not None:  # Only now: if a first page fails, kopf goes on with its token.
                self._unlisted[api] = held
            if page["metadata"].get("continue"):
                self._put_off[api] = page["items"]
                self.health.progressed(api)  # A long listing is not a dead watch.
            else:
                await self._take_in(api, page["items"])
                self._finish_listing(api)
            cast(Response, response).page = {**page, "items": []}
        return response

    async def _take_in(self, api: ResourceType, items: list[Json]) -> None:
        for item in items:
            await asyncio.sleep(0)  # For the request, and its answer.
            self._store.put(api, item)
            self._unlisted[api].discard(item["metadata"]["uid"])

    def _finish_listing(self, api: ResourceType) -> None:
        for uid in self._unlisted.pop(api):
            self._store.drop(uid)
        del self._expiries[api]
        self._complete[api].set()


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
