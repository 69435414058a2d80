"""Starts the runtime when the tenant file first names a model."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from agentpackage.core.sqlite import StoreError
from agentpackage.embedded.call import RefusalError
from agentpackage.embedded.store import Store
from agentpackage.embedded.tenant import TenantFile

if TYPE_CHECKING:
    from agentpackage.embedded.runs.service import Service

log = logging.getLogger(__name__)

# Each with the name of its function in `routes`, which cannot be imported without the runtime.
RUN_ROUTES = {
    ("POST", "/v1/runs"): "start",
    ("GET", "/v1/runs"): "list_runs",
    ("GET", "/v1/runs/{id}"): "get_run",
    ("POST", "/v1/runs/{id}/cancel"): "cancel",
    ("GET", "/v1/approvals"): "list_approvals",
    ("GET", "/v1/approvals/{id}"): "get_approval",
    ("POST", "/v1/approvals/{id}/complete"): "complete",
    ("*", "/mcp"): "mcp",
}
POLL_SECONDS = 1
RUNS_FILE = "runs.sqlite"
NO_MODELS = "this platform stores agents and runs none; add `models` to its tenant file"
NO_EXTRA = "running agents needs more packages; install 'agentpackage[run]', and start it again"


class Host:
    def __init__(self, tenant: TenantFile, store: Store, data: Path) -> None:
        self._tenant, self._store, self._database = tenant, store, data / RUNS_FILE
        self.service: Service | None = None
        # Why it could not be started.
        self._fault: str | None = None

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """The block begins once the runtime has started, or has been found not to be wanted."""
        task = asyncio.create_task(self._run())
        try:
            await self._wait_for_start()
            if not self._tenant.current().models:
                log.info("With no `models` in the tenant file, it stores agents and runs none.")
            yield
        finally:
            task.cancel()
            await asyncio.wait([task])

    async def required(self) -> "Service":
        await self._wait_for_start()
        if self.service is None:
            raise RefusalError(409, "runs-not-configured", self._fault or NO_MODELS)
        return self.service

    def agents_changed(self) -> None:
        changed, self._store.changed = self._store.changed, set()
        if self.service:
            self.service.agents_changed(changed)

    @property
    def _should_start(self) -> bool:
        """Even with no models, a stop must reach the runs that wait from an earlier time."""
        has_work = bool(self._tenant.current().models) or self._database.exists()
        return has_work and not (self.service or self._fault)

    async def _wait_for_start(self) -> None:
        while self._should_start:  # noqa: ASYNC110 (the tenant file can change meanwhile)
            await asyncio.sleep(POLL_SECONDS / 10)

    async def _run(self) -> None:
        """One task starts the runtime and ends it, as the MCP SDK requires."""
        while not self._should_start:  # noqa: ASYNC110 (a file sends no event)
            await asyncio.sleep(POLL_SECONDS)
        try:
            module = await asyncio.to_thread(import_module, f"{__package__}.service")
            async with module.serving(self._tenant, self._store, self._database) as self.service:
                await asyncio.Future()
        except Exception as error:  # Agents can still be stored, and stopped.
            is_missing = isinstance(error, ModuleNotFoundError)
            is_expected = is_missing or isinstance(error, StoreError)
            self._fault = NO_EXTRA if is_missing else f"the runtime has failed: {error}"
            log.error("No agent is run: %s", self._fault, exc_info=not is_expected)
        finally:
            self.service = None
