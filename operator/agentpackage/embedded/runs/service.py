"""The runtime, joined to the platform's store and keys."""

import asyncio
import json
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import aclosing, asynccontextmanager
from pathlib import Path

from aiohttp import web
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from agentpackage.embedded.call import Call, RefusalError
from agentpackage.embedded.runs import routes
from agentpackage.embedded.runs.access import Access
from agentpackage.embedded.runs.directory import StoredAgents
from agentpackage.embedded.runs.mcp_server import McpServer
from agentpackage.embedded.store import Store
from agentpackage.embedded.tenant import TenantFile
from agentpackage.runtime.context import Context
from agentpackage.runtime.directory import PACKAGE_PREFIX
from agentpackage.runtime.engine import Engine
from agentpackage.runtime.failure import RunError
from agentpackage.runtime.mail.bindings import bindings
from agentpackage.runtime.mail.intake import Intake
from agentpackage.runtime.mail.notices import Notices

log = logging.getLogger(__name__)

RETRY_SECONDS = 5
# The HTTP status for each of the runtime's error codes. Any other is 409.
STATUS = {
    "agent-not-found": 404,
    "approval-not-found": 404,
    "bad-input": 400,
    "conversation-not-found": 404,
    "run-not-found": 404,
    "permission-denied": 403,
    "price-unknown": 422,
    "rate-limit-exceeded": 429,
    "run-refused": 422,
}


class Service:
    def __init__(
        self, engine: Engine, agents: StoredAgents, mcp: McpServer, intake: Intake
    ) -> None:
        self._engine, self._agents, self._mcp, self._intake = engine, agents, mcp, intake

    async def handle(self, name: str, call: Call, request: web.Request) -> web.Response:
        access = Access(self._engine, call.caller)
        if name == "mcp":
            return await self._mcp.handle(access, request, call.data)
        try:
            status, body = await getattr(routes, name)(access, call, request.headers)
        except RunError as error:
            status = STATUS.get(error.code, 409)
            raise RefusalError(status, error.code, str(error), **error.details) from None
        return web.Response(status=status, text=json.dumps(body), content_type="application/json")

    def metrics(self) -> web.Response:
        body = self._engine.context.metrics.text()
        return web.Response(body=body, headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})

    def agents_changed(self, changed: Iterable[tuple[bool, str]]) -> None:
        refs = [PACKAGE_PREFIX + name if is_package else name for is_package, name in changed]
        self._agents.forget(refs)
        for ref in refs:
            self._engine.agent_changed(ref)
        self._intake.agents_changed(refs)


@asynccontextmanager
async def serving(tenant: TenantFile, store: Store, database: Path) -> AsyncIterator[Service]:
    agents, mcp = StoredAgents(tenant, store), McpServer()
    async with (
        aclosing(Context(agents, database)) as context,
        aclosing(Engine(context)) as engine,
        mcp.running(),
    ):
        for model in agents.settings().models:
            await context.models.load(model)
        engine.recover()
        intake = Intake(engine)
        intake.agents_changed(agents.with_mailboxes() | {b.agent for b in bindings(context.db)})
        watches = engine.run_timers, intake.watch, Notices(context).watch
        tasks = [asyncio.create_task(_restart_on_failure(watch)) for watch in watches]
        try:
            yield Service(engine, agents, mcp, intake)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)


async def _restart_on_failure(work: Callable[[], Awaitable[None]]) -> None:
    """A full disk, say, must not take the platform down, since stops go through it."""
    while True:
        try:
            await work()
        except Exception:
            log.exception("%s failed, and is started again", work.__qualname__)
            await asyncio.sleep(RETRY_SECONDS)
