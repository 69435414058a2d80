"""The HTTP application: every request's key, limits and error envelope."""

import asyncio
import json
import uuid
from collections.abc import Awaitable, Callable, Mapping
from functools import cache, partial
from urllib.parse import unquote

from fastapi import FastAPI
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from agentpackage import __version__
from agentpackage.core.fairness import Allowance, FairLock
from agentpackage.embedded import auth, openapi
from agentpackage.embedded.bodies import Bodies
from agentpackage.embedded.host import Host
from agentpackage.embedded.refusals import RefusalError, as_refusal
from agentpackage.embedded.routes import agents, connectors, trials
from agentpackage.embedded.routes.outermind.provisioning import STORED
from agentpackage.embedded.routes.route import ApiRequest, Route
from agentpackage.embedded.routes.runs import routes as runs
from agentpackage.embedded.routes.runs.access import Access
from agentpackage.embedded.settings import Settings
from agentpackage.runtime.failure import RunError
from agentpackage.runtime.store import agents as stored_agents
from agentpackage.runtime.store import runs as stored_runs
from agentpackage.runtime.store.database import Database
from agentpackage.transport.http import PLATFORM_HEADER

# Of a team's requests that are refused for being too many, one is answered in this time. A client
# that tries again at once then costs the others little.
REFUSAL_SECONDS = 0.02

Headers = dict[str, str]
Handler = Callable[["Platform", Request, Headers], Awaitable[Response]]


class Platform:
    def __init__(self, settings: Settings, db: Database, host: Host) -> None:
        self._settings, self._tenant, self._db, self._host = settings, settings.file, db, host
        self._bodies, self._refusals, self._parsing = Bodies(), Allowance(), FairLock()
        self._agents = agents.AgentRoutes(db, settings, host, self._parsing)
        self.is_draining = False

    async def drain(self) -> None:
        self.is_draining = True
        if self._host.started:
            await self._host.started.engine.drain()

    async def about_agents(self, request: Request, headers: Headers, route: Route) -> Response:
        holder = auth.authenticate(self._tenant, request.headers)
        holder = auth.for_named_team(holder, request.headers)

        async def extra_values() -> int:
            """A package that was stored before there were limits must stay stoppable."""
            is_apply = route.path == f"{STORED}/apply"
            return await self._db.read(stored_agents.most_values, holder.team) if is_apply else 0

        async with self._bodies.read(request, ("agents", holder.team), extra_values) as data:
            given = ApiRequest(holder, *_parts(request), data)
            return _json(*await self._agents.serve(route, given, headers))

    async def about_connectors(self, request: Request, headers: Headers, route: Route) -> Response:
        holder = auth.authenticate(self._tenant, request.headers)
        async with self._bodies.read(request, ("agents", holder.team), _none) as data:
            given = ApiRequest(holder, *_parts(request), data)
            call = connectors.ConnectorCall(self._db, self._settings, self._host, given, headers)
            status, body = await route.handle(call)
        return _json(status, json.dumps(body).encode())

    async def about_trials(self, request: Request, _: Headers, route: Route) -> Response:
        holder = auth.authenticate(self._tenant, request.headers)
        holder, is_package = auth.for_named_team(holder, request.headers), "/api/" in route.path
        async with self._bodies.read(request, ("trials", holder.team), _none) as data:
            given = ApiRequest(holder, *_parts(request), data)
            status, body = await route.handle(
                trials.TrialCall(
                    self._db, self._settings, self._host, self._parsing, given, is_package
                )
            )
        return _json(status, json.dumps(body).encode())

    async def about_runs(self, request: Request, _: Headers, route: Route | None) -> Response:
        """With no route, it is for the MCP server."""
        holder = auth.authenticate(self._tenant, request.headers)
        holder = auth.for_named_person(holder, request.headers)
        if self._host.started is None:  # Another replica may just have been given a model.
            await self._db.read(self._settings.read, holder.team)
        started = await self._host.required()
        access = Access(started.engine, holder)
        async with self._bodies.read(request, ("runs", holder.team), _none) as data:
            if route is None:
                await self._db.read(stored_runs.any_exist, holder.team)  # For a 503, if it is away.
                return await started.mcp.handle(access, request, data)
            try:
                given = ApiRequest(holder, *_parts(request), data)
                status, body = await route.handle(access, given)
            except RunError as error:
                if error.code == "rate-limit-exceeded":
                    async with self._refusals.held_by(holder.team, most=1):
                        await asyncio.sleep(REFUSAL_SECONDS)
                raise
        return _json(status, json.dumps(body).encode())

    async def health(self, _request: Request, _: Headers) -> Response:
        return _json(200, b'{"status": "ok"}')

    async def ready(self, request: Request, headers: Headers) -> Response:
        if self.is_draining:
            raise RefusalError(503, "service-unavailable", "this replica is shutting down")
        await self._db.read(stored_runs.any_exist, "probes")
        return await self.health(request, headers)

    async def metrics(self, request: Request, headers: Headers) -> Response:
        if self._host.started is None:
            return await self.no_route(request, headers)
        text = await self._host.started.engine.runtime.metrics.text()
        return Response(text, headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})

    async def no_route(self, _request: Request, _: Headers) -> Response:
        raise RefusalError(404, "route-not-found", "there is no such route")


def application(platform: Platform) -> ASGIApp:
    """All platforms in a process share the routes, which take long to build."""
    app = _routes()

    async def with_raw_path(scope: Scope, receive: Receive, send: Send) -> None:
        """An agent's id may hold a slash, so routes are matched before the path is decoded."""
        path = scope["raw_path"].decode("latin-1")
        await app({**scope, "path": path, "platform": platform}, receive, send)

    return with_raw_path


@cache
def _routes() -> FastAPI:
    app = FastAPI(
        title="agentpackage",
        version=__version__,
        summary="The embedded platform: Outermind's and Kindgi's APIs.",
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        exception_handlers=dict.fromkeys((404, 405), _not_found),
    )
    for routes, serve in (
        (agents.ROUTES, Platform.about_agents),
        (trials.ROUTES, Platform.about_trials),
        (connectors.ROUTES, Platform.about_connectors),
        (runs.ROUTES, Platform.about_runs),
    ):
        for route in routes:
            app.add_api_route(
                route.path,
                _endpoint(partial(serve, route=route)),
                methods=[route.method],
                summary=route.summary,
                operation_id=route.name or route.handle.__name__,
            )
    for path, handler, about in (
        ("/health", Platform.health, "Answers while the process lives"),
        ("/ready", Platform.ready, "Answers 503 while the database is away, and at a shutdown"),
        ("/metrics", Platform.metrics, "For Prometheus, once the platform runs agents"),
    ):
        app.add_api_route(path, _endpoint(handler), summary=about, operation_id=path[1:])
    mcp = _endpoint(partial(Platform.about_runs, route=None))
    about = "An MCP server, on which each agent is a tool"
    app.add_api_route("/mcp", mcp, methods=["POST"], summary=about, operation_id="mcp")
    app.add_api_route("/mcp", mcp, methods=["GET", "DELETE"], include_in_schema=False)
    description = cache(
        partial(
            openapi.describe,
            app,
            [*agents.ROUTES, *trials.ROUTES, *connectors.ROUTES, *runs.ROUTES],
        )
    )
    app.openapi = description  # type: ignore[method-assign]
    return app


def _endpoint(handler: Handler) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        headers = {"X-Request-Id": (request_id := str(uuid.uuid4())), PLATFORM_HEADER: "embedded"}
        try:
            response = await handler(request.scope["platform"], request, headers)
        except Exception as error:
            refusal = as_refusal(error, request_id)
            # The two APIs spell their codes differently.
            is_kindgi = request.scope["path"].startswith("/v1")
            code = refusal.code if is_kindgi else refusal.code.replace("-", "_")
            cause = {"code": code, "message": str(refusal), "details": refusal.details}
            body = json.dumps({"error": {**cause, "requestId": request_id}})
            response = _json(refusal.status, body.encode())
        response.headers.update(headers)
        return response

    return endpoint


async def _not_found(request: Request, _error: Exception) -> Response:
    return await _endpoint(Platform.no_route)(request)


def _parts(request: Request) -> tuple[dict[str, str], QueryParams, Mapping[str, str]]:
    path = {name: unquote(value) for name, value in request.path_params.items()}
    return path, request.query_params, request.headers


def _json(status: int, body: bytes) -> Response:
    return Response(body, status, media_type="application/json")


async def _none() -> int:
    return 0
