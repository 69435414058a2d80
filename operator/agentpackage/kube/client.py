"""The Kubernetes API, as plain JSON.

Not through the `kubernetes` package's typed clients, which cost over 100 MiB. See `official.py`.
"""

import asyncio
import json
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from http import HTTPStatus

import aiohttp
from aiohttp.http import HttpProcessingError

from agentpackage import __version__
from agentpackage.core import tracing
from agentpackage.core.data import Json, at
from agentpackage.kube import kubeconfig
from agentpackage.kube.connection import Connection
from agentpackage.kube.credentials import Credentials
from agentpackage.kube.decoding import Pages, decode
from agentpackage.kube.errors import KubeError
from agentpackage.kube.kopf_responses import Response
from agentpackage.resources.names import ResourceType

FIELD_MANAGER = "agentpackage"
TIMEOUT = aiohttp.ClientTimeout(total=20, sock_connect=5)
PAGE_SIZE, FEW = 500, 100
# The API server then lists from its watch cache, in a seventh of the time that etcd takes. With
# the usual version, 0, it would send everything as one page.
FROM_CACHE = {"resourceVersion": "1", "resourceVersionMatch": "NotOlderThan"}
# Each watch is renewed this often, which bounds how long a connection can be silently dead.
WATCH_SECONDS = 20
# A busy API server says when to come back. kubectl does so this many times.
MOST_RETRIES = 10
LONGEST_RETRY_AFTER = 60
# A list's continue token expires when etcd is compacted, which is every five minutes.
MOST_RELISTS = 3
# etcd takes 1.5 MiB, and JSON may spell each byte with six.
LARGEST_EVENT = 10 * 2**20

JSON = "application/json"
MERGE_PATCH = "application/merge-patch+json"
JSON_PATCH = "application/json-patch+json"
APPLY_PATCH = "application/apply-patch+yaml"
METADATA_ONLY = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"
ONE_METADATA = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"

NAMESPACE = ResourceType("", "Namespace", "namespaces")
SECRET = ResourceType("", "Secret", "secrets")
CONFIG_MAP = ResourceType("", "ConfigMap", "configmaps")
EVENT = ResourceType("", "Event", "events")
LEASE = ResourceType("coordination.k8s.io", "Lease", "leases")
CRD = ResourceType("apiextensions.k8s.io", "CustomResourceDefinition", "customresourcedefinitions")


class Kube:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.context = connection.context
        self.server = self.context.cluster.server.rstrip("/")
        self.namespace = self.context.namespace
        self.session = self.open_session()

    def open_session(self, *middlewares: aiohttp.ClientMiddlewareType) -> aiohttp.ClientSession:
        return aiohttp.ClientSession(
            headers={"User-Agent": f"{FIELD_MANAGER}/{__version__}"},
            middlewares=(self._connection.sign, *middlewares),
            timeout=TIMEOUT,
            proxy=self._connection.proxy,
            response_class=Response,
        )

    async def sign_in(self) -> None:
        """For a caller with a time limit, which must not count a person's time at a prompt."""
        await self._connection.credential()

    async def get(self, path: str) -> Json:
        """None if it is not there."""
        try:
            return await self.request("GET", path)
        except KubeError as error:
            if error.status == HTTPStatus.NOT_FOUND:
                return None
            raise

    async def many_items(self, path: str) -> AsyncIterator[Json]:
        """For a report on a whole fleet. If that takes pages, it may be a moment out of date."""
        page = await self.request("GET", path, accept=METADATA_ONLY, limit=str(FEW))
        query = FROM_CACHE if at(page, "metadata.continue") else {}
        async for item in self.items(path, **query):
            yield item

    async def items(self, path: str, accept: str = JSON, **query: str) -> AsyncIterator[Json]:
        """Each name once. If the list expires between two pages, the rest is from a later one."""
        given: set[str] = set()
        for relists_left in reversed(range(MOST_RELISTS + 1)):
            try:
                async for item in self._list(path, accept, query):
                    key = f"{item['metadata'].get('namespace')}/{item['metadata']['name']}"
                    if key not in given:
                        given.add(key)
                        yield item
                return
            except KubeError as error:
                if error.status != HTTPStatus.GONE or not relists_left:
                    raise
            query = _unversioned(query)

    async def _list(self, path: str, accept: str, query: dict[str, str]) -> AsyncIterator[Json]:
        pages = Pages(PAGE_SIZE)
        while True:
            page = await self._exchange("GET", path, None, {"Accept": accept}, query, pages)
            for item in page["items"] or []:
                yield item
            if not (token := at(page, "metadata.continue")):
                return
            # The token holds the version, and the API server refuses to be given both.
            query = _unversioned(query) | {"continue": token}

    async def watch(self, path: str, version: str, accept: str = JSON) -> AsyncIterator[Json]:
        """The events after a resource version, until the API server ends the watch."""
        query = {"watch": "true", "resourceVersion": version, "allowWatchBookmarks": "true"}
        try:
            async with self.session.get(
                self.server + path,
                params={**query, "timeoutSeconds": str(WATCH_SECONDS)},
                headers={"Accept": accept},
                timeout=aiohttp.ClientTimeout(total=WATCH_SECONDS + 5, sock_connect=5),
            ) as response:
                response.raise_for_status()
                while line := await response.content.readline(max_line_length=LARGEST_EVENT):
                    if (event := await decode(line))["type"] == "ERROR":
                        raise KubeError("the watch has expired", at(event, "object.code"))
                    yield event
        except (aiohttp.ClientError, HttpProcessingError, TimeoutError, ValueError) as error:
            raise KubeError(f"the watch broke off: {type(error).__name__}") from None

    async def request(
        self,
        method: str,
        path: str,
        body: Json = None,
        content_type: str = JSON,
        accept: str = JSON,
        **query: str,
    ) -> Json:
        data = None if body is None else json.dumps(body)
        return await self._exchange(
            method, path, data, {"Content-Type": content_type, "Accept": accept}, query
        )

    async def _exchange(
        self,
        method: str,
        path: str,
        data: str | None,
        headers: Json,
        query: dict[str, str],
        pages: Pages | None = None,
    ) -> Json:
        for retries_left in reversed(range(MOST_RETRIES + 1)):
            # Before the request, whose time limit must not count a person's time at a prompt.
            credential = await self._connection.credential()
            with tracing.request(method, self.server + path) as span:
                response, answer = await self._send(method, path, data, headers, query, pages)
                span["http.response.status_code"] = response.status
            if response.status == HTTPStatus.UNAUTHORIZED and retries_left == MOST_RETRIES:
                if await self._connection.credential() == credential:
                    break
            elif retries_left and (seconds := _retry_after(response)) is not None:
                await asyncio.sleep(seconds)
            else:
                break
        if response.status == HTTPStatus.UNAUTHORIZED:
            message = f"the API server does not accept the credentials of {self.context.name}"
            raise KubeError(message, response.status)
        if not response.ok or answer is None:
            message = at(answer, "message") or f"the API server answered HTTP {response.status}"
            raise KubeError(message, response.status)
        return answer

    async def _send(
        self,
        method: str,
        path: str,
        data: str | None,
        headers: Json,
        query: dict[str, str],
        pages: Pages | None,
    ) -> tuple[aiohttp.ClientResponse, Json]:
        async def send(limit: int | None = None) -> aiohttp.ClientResponse:
            params = query | ({"limit": str(limit)} if limit else {})
            return await self.session.request(
                method, self.server + path, params=params, data=data, headers=headers
            )

        try:
            if pages:
                response, body = await pages.fetch(send)
            else:
                async with await send() as response:
                    body = await response.read()
            return response, await decode(body) if response.content_type == JSON else None
        except aiohttp.ClientHttpProxyError as error:  # Its text has the proxy's password.
            cause = f"the proxy answered HTTP {error.status}"
        except aiohttp.ClientConnectorError as error:  # Its text has the TLS context's address.
            cause = _why_not_connected(error)
        except (aiohttp.ClientError, TimeoutError, ValueError) as error:
            cause = str(error) or "it timed out"
        raise KubeError(f"no answer from the API server at {self.server}: {cause}")


def _unversioned(query: dict[str, str]) -> dict[str, str]:
    return {key: value for key, value in query.items() if key not in FROM_CACHE}


def _why_not_connected(error: aiohttp.ClientConnectorError) -> str:
    is_plain = error.errno and type(error) is aiohttp.ClientConnectorError
    why = os.strerror(error.errno or 0).lower() if is_plain else error.os_error
    return f"cannot connect to {error.host}:{error.port}: {why}"


def _retry_after(response: aiohttp.ClientResponse) -> int | None:
    is_busy = response.status == HTTPStatus.TOO_MANY_REQUESTS or response.status >= 500
    seconds = response.headers.get("Retry-After", "")
    is_soon = seconds.isdecimal() and int(seconds) <= LONGEST_RETRY_AFTER
    return int(seconds) if is_busy and is_soon else None


@asynccontextmanager
async def connect(context: str | Credentials | None = None) -> AsyncIterator[Kube]:
    """To where kubectl would. Pass the same Credentials to come back to the same cluster."""
    if not isinstance(context, Credentials):
        context = Credentials(kubeconfig.load(context))
    kube = Kube(Connection(context))
    async with kube.session:
        yield kube
