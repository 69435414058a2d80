"""The HTTP server: keys, limits, the error envelope, replays, and one transaction for each call."""

import asyncio
import hashlib
import json
import logging
import signal
import uuid
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler
from yarl import URL

from agentpackage.core.data import digest
from agentpackage.embedded import etags
from agentpackage.embedded.call import Call, RefusalError, Reply
from agentpackage.embedded.kindgi import publishing, reading, releases
from agentpackage.embedded.outermind import provisioning
from agentpackage.embedded.runs.host import RUN_ROUTES, Host
from agentpackage.embedded.store import Replay, Store
from agentpackage.embedded.tenant import TenantFile

log = logging.getLogger(__name__)

MAX_BODY_BYTES = 8 * 2**20
AGENT_ROUTES = provisioning.ROUTES | reading.ROUTES | publishing.ROUTES | releases.ROUTES
ETAG = web.RequestKey("etag", str)

Route = Callable[[Call], Reply]
Tagger = Callable[[Call], str | None]


@dataclass(frozen=True)
class _Platform:
    tenant: TenantFile
    store: Store
    runs: Host

    async def handle(self, route: Route, tag: Tagger, request: web.Request) -> web.Response:
        call, writes = await self._call(request), request.method != "GET"
        if writes and not call.caller.may_write:
            message = "writing an agent needs a key with the scope agents.write"
            is_kindgi = request.path.startswith("/v1")
            raise RefusalError(403, "permission-denied" if is_kindgi else "scope_missing", message)

        def conditional(call: Call) -> Reply:
            if etag := tag(call):
                etags.require(request.headers, etag)
            return route(call)

        try:
            with self.store.transaction(writes=writes):
                if not writes:
                    request[ETAG] = tag(call) or ""  # First, so that a 404 has it too.
                    return _response(*_encoded(route(call)))
                if key := request.headers.get("Idempotency-Key"):
                    done = self._once(conditional, call, digest(call.caller.id, request.path, key))
                else:
                    done = _response(*_encoded(conditional(call)))
                request[ETAG] = tag(call) or ""
                return done
        finally:
            self.runs.agents_changed()

    async def handle_run(self, name: str, request: web.Request) -> web.Response:
        call = await self._call(request)
        return await (await self.runs.required()).handle(name, call, request)

    async def metrics(self, _request: web.Request) -> web.Response:
        if self.runs.service is None:
            raise web.HTTPNotFound
        return self.runs.service.metrics()

    async def _call(self, request: web.Request) -> Call:
        tenant = self.tenant.current()
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        caller = self.tenant.caller(token.strip()) if scheme.lower() == "bearer" else None
        if caller is None:
            raise RefusalError(401, "auth-missing", "send a known key as `Authorization: Bearer`")
        if (request.content_length or 0) > MAX_BODY_BYTES:
            raise web.HTTPRequestEntityTooLarge(MAX_BODY_BYTES, request.content_length or 0)
        data = await request.read()
        return Call(tenant, caller, self.store, request.match_info, request.query, data)

    def _once(self, route: Route, call: Call, key: str) -> web.Response:
        request_hash = hashlib.sha256(call.data).hexdigest()
        if (replay := self.store.replay(key)) is None:
            status, body = _encoded(route(call))
            self.store.save_replay(key, Replay(request_hash, status, body))
            return _response(status, body)
        if replay.request_hash != request_hash:
            message = "this Idempotency-Key was used with another body"
            raise RefusalError(409, "idempotency-key-body-mismatch", message)
        response = _response(replay.status, replay.body)
        response.headers["X-Idempotent-Replay"] = "true"
        return response


def _encoded(reply: Reply) -> tuple[int, bytes]:
    return reply[0], json.dumps(reply[1]).encode()


def _response(status: int, body: bytes) -> web.Response:
    return web.Response(status=status, body=body, content_type="application/json")


@web.middleware
async def _envelope(request: web.Request, handler: Handler) -> web.StreamResponse:
    request_id = str(uuid.uuid4())
    try:
        response = await handler(request)
    except Exception as error:
        refusal = _as_refusal(error, request_id)
        # The two APIs spell their codes differently.
        code = refusal.code if request.path.startswith("/v1") else refusal.code.replace("-", "_")
        body = {"code": code, "message": str(refusal), "details": refusal.details}
        response = _response(
            *_encoded((refusal.status, {"error": body | {"requestId": request_id}}))
        )
    response.headers["X-Request-Id"] = request_id
    if etag := request.get(ETAG):
        response.headers["ETag"] = etag
    return response


def _as_refusal(error: Exception, request_id: str) -> RefusalError:
    if isinstance(error, RefusalError):
        return error
    if isinstance(error, web.HTTPRequestEntityTooLarge):
        message = f"the body is larger than {MAX_BODY_BYTES >> 20} MiB"
        return RefusalError(413, "request-too-large", message, maxBytes=MAX_BODY_BYTES)
    if isinstance(error, web.HTTPNotFound | web.HTTPMethodNotAllowed):
        return RefusalError(404, "route-not-found", "there is no such route")
    if isinstance(error, ConnectionError | web.RequestPayloadError | UnicodeEncodeError):
        return RefusalError(400, "bad-input", "the request is incomplete, or is not valid Unicode")
    log.error("Request %s failed", request_id, exc_info=error)
    return RefusalError(500, "internal-server-error", "the platform's log has the cause")


async def _health(_request: web.Request) -> web.Response:
    return web.json_response({"status": "ok"})


@asynccontextmanager
async def listening(tenant_file: Path, data: Path, host: str, port: int) -> AsyncIterator[str]:
    """Serves for the length of the block, and gives its URL. Port 0 takes a free one."""
    tenant = TenantFile(tenant_file)
    async with AsyncExitStack() as stack:
        store = stack.enter_context(closing(Store(data)))
        platform = _Platform(tenant, store, Host(tenant, store, data))
        await stack.enter_async_context(platform.runs.running())
        runner = web.AppRunner(_application(platform), access_log=None, shutdown_timeout=2)
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        await web.TCPSite(runner, host, port, backlog=1024).start()
        yield str(URL.build(scheme="http", host=host or "0.0.0.0", port=runner.addresses[0][1]))


def _application(platform: _Platform) -> web.Application:
    app = web.Application(middlewares=[_envelope], client_max_size=MAX_BODY_BYTES + 1)
    app.router.add_get("/health", _health)
    app.router.add_get("/metrics", platform.metrics)
    for (method, path), route in AGENT_ROUTES.items():
        handler = partial(platform.handle, route, partial(etags.of, path))
        # By default a placeholder does not match braces, and an agent's id may have them.
        app.router.add_route(method, path.replace("}", ":[^/]+}"), handler)
    for (method, path), name in RUN_ROUTES.items():
        app.router.add_route(method, path, partial(platform.handle_run, name))
    return app


async def serve(tenant_file: Path, data: Path, host: str, port: int) -> None:
    stopping = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stopping.set)
    async with listening(tenant_file, data, host, port) as url:
        log.info("The embedded platform listens on %s.", url)
        await stopping.wait()
