"""Connections to MCP servers. Each is opened when a run needs it, and again after it breaks."""

import asyncio
import json
import logging
import time
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import MCPError
from mcp.types import (
    CONNECTION_CLOSED,
    INVALID_PARAMS,
    METHOD_NOT_FOUND,
    CallToolResult,
    TextContent,
)

from agentpackage.core.data import digest
from agentpackage.core.text import line
from agentpackage.resources.run_settings import ToolServer
from agentpackage.runtime import confinement
from agentpackage.runtime.directory import Directory, read_secret
from agentpackage.runtime.failure import RunError
from agentpackage.runtime.limits import Served
from agentpackage.runtime.models import http_client
from agentpackage.runtime.tools import Call, Description, Result, Tool

log = logging.getLogger(__name__)

CONNECT_SECONDS = 30
LIST_AGAIN_SECONDS = 60
MOST_PAGES = 100
NOT_STARTED = "did not start; the platform's log has what it printed"
CONFINED = "It is confined, and can make no file beside or above the platform's files"
UNKNOWN = "the call may or may not have taken effect"


class _Connection:
    """The SDK must close a client in the task that opened it, so each has a task of its own."""

    def __init__(
        self, server: ToolServer, secrets: dict[str, str], command: list[str], folder: Path
    ) -> None:
        self.secrets, self.command = secrets, command
        # A URL's path may hold a secret.
        self._name = urlsplit(server.url).netloc if server.url else (server.command or [""])[0]
        self._failure = "cannot be reached" if server.url else NOT_STARTED
        if not (server.url or server.unconfined):
            self._failure += f". {CONFINED}"
        self._users, self._is_retired = 0, False
        self._client: asyncio.Future[Client | None] = asyncio.get_running_loop().create_future()
        self._tools: dict[str, Description] = {}
        self._listed_at = -float("inf")
        self._listing = asyncio.Lock()
        self.task = asyncio.create_task(self._keep_open(server, folder))

    @property
    def is_open(self) -> bool:
        return not (self.task.done() or self._is_retired)

    async def client(self) -> Client:
        if (client := await asyncio.shield(self._client)) is None:
            message = f"the tool server {self._name} {self._failure}"
            raise RunError("tool-unavailable", message, outage=True)
        return client

    async def tools(self) -> dict[str, Description]:
        client = await self.client()
        async with self._listing:
            if time.monotonic() - self._listed_at > LIST_AGAIN_SECONDS:
                try:
                    self._tools, self._listed_at = await _list(client), time.monotonic()
                except Exception as error:
                    self.close(error)
                    message = f"the tool server {self._name} does not list its tools"
                    raise RunError("tool-unavailable", message, outage=True) from None
        return self._tools

    def close(self, error: BaseException | None = None) -> None:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if error:
            log.warning("The tool server %s failed: %s", self._name, self.scrubbed(repr(error)))
        self._is_retired = True
        if not self._users and self.task is not asyncio.current_task():
            self.task.cancel()

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Other agents' calls share the connection, so it is not closed until all have ended."""
        self._users += 1
        try:
            yield
        finally:
            self._users -= 1
            if self._is_retired:
                self.close()

    def scrubbed(self, text: str) -> str:
        for secret in self.secrets.values():
            text = text.replace(secret, "[key]")
        return text

    async def _keep_open(self, server: ToolServer, folder: Path) -> None:
        try:
            async with asyncio.timeout(CONNECT_SECONDS) as limit, AsyncExitStack() as stack:
                client = await self._connect(server, folder, stack)
                limit.reschedule(None)
                self._client.set_result(client)
                await asyncio.Future()
        except Exception as error:
            if isinstance(error, TimeoutError):
                self._failure = f"did not answer within {CONNECT_SECONDS} seconds"
            self.close(error)
        finally:
            if not self._client.done():
                self._client.set_result(None)

    async def _connect(self, server: ToolServer, folder: Path, stack: AsyncExitStack) -> Client:
        if server.url:
            headers = {"Authorization": f"Bearer {self.secrets['key']}"} if self.secrets else {}
            http = await stack.enter_async_context(http_client(server.url, headers))
            client = Client(streamable_http_client(server.url, http_client=http), cache=None)
        else:
            # Of our own environment, the SDK passes on only such variables as PATH and HOME.
            program, *arguments = self.command
            env = server.env | self.secrets
            env = env if server.unconfined else confinement.carried(env)
            process = StdioServerParameters(command=program, args=arguments, env=env, cwd=folder)
            client = Client(process, cache=None)
        return await stack.enter_async_context(client)


class ToolServers(Tool):
    def __init__(self, directory: Directory, data: Path) -> None:
        self._directory, self._folder, self._data = directory, directory.folder, data.absolute()
        self._connections: dict[str, _Connection] = {}

    async def describe(self, call: Call) -> Description:
        served = call.grant.served
        assert served
        with (connection := self._connection(served)).in_use():
            found = (await connection.tools()).get(served.name)
        if found is None:
            raise RunError("tool-unavailable", f"its server has no tool {served.name}")
        return found

    async def perform(self, call: Call) -> Result:
        served = call.grant.served
        assert served
        with (connection := self._connection(served)).in_use():
            client = await connection.client()
            try:
                return _result(await client.call_tool(served.name, call.arguments), connection)
            except MCPError as error:
                code, said = error.code, line(connection.scrubbed(error.message))
            except Exception as error:
                code, said = CONNECTION_CLOSED, "its server gave no usable answer"
                connection.close(error)
            if code == CONNECTION_CLOSED:
                connection.close()
        if served.entry.risk == "read" or code in (INVALID_PARAMS, METHOD_NOT_FOUND):
            return Result(said, "error")
        return Result(f"{said}; {UNKNOWN}", "unknown")

    def keep_only(self, servers: list[ToolServer]) -> None:
        for key in self._connections.keys() - map(_key, servers):
            self._connections.pop(key).close()

    async def aclose(self) -> None:
        tasks = [connection.task for connection in self._connections.values()]
        self.keep_only([])
        await asyncio.gather(*tasks, return_exceptions=True)

    def _connection(self, served: Served) -> _Connection:
        server, key = served.server, _key(served.server)
        files = {"key": server.key_file} if server.key_file else server.env_files
        secrets = {name: read_secret(self._folder, file) for name, file in files.items()}
        known, command = self._connections.get(key), self._command(server)
        if not (known and known.is_open and (known.secrets, known.command) == (secrets, command)):
            if known:
                known.close()
            self._connections[key] = _Connection(server, secrets, command, self._folder)
        return self._connections[key]

    def _command(self, server: ToolServer) -> list[str]:
        if server.command is None or server.unconfined:
            return server.command or []
        if not confinement.is_available():
            message = (
                f"the tool server {server.command[0]} cannot be confined without Landlock, in "
                "Linux 6.2 or newer; serve it over HTTP, or set unconfined: true"
            )
            raise RunError("tool-unavailable", message, outage=True)
        settings, own = self._directory.settings(), set(server.env_files.values())
        keys = (self._folder / file for file in settings.key_files - own)
        read = (*own, *settings.knowledge.values(), *(f.folder for f in settings.facts.values()))
        return confinement.confined(
            server.command,
            private={self._data, *self._directory.own_files(), *keys},
            read_only={self._folder / name for name in read},
        )


def _key(server: ToolServer) -> str:
    return digest(
        server.url, server.key_file, server.command, server.env, server.env_files, server.unconfined
    )


async def _list(client: Client) -> dict[str, Description]:
    tools: dict[str, Description] = {}
    cursor = None
    async with asyncio.timeout(CONNECT_SECONDS):
        for _ in range(MOST_PAGES):
            page = await client.list_tools(cursor=cursor)
            tools |= {t.name: Description(t.description or "", t.input_schema) for t in page.tools}
            if not (cursor := page.next_cursor):
                break
    return tools


def _result(answer: CallToolResult, connection: _Connection) -> Result:
    parts = [
        part.text if isinstance(part, TextContent) else f"[{part.type} content is not passed on]"
        for part in answer.content
    ]
    if not parts and answer.structured_content is not None:
        parts = [json.dumps(answer.structured_content, ensure_ascii=False)]
    return Result(connection.scrubbed("\n".join(parts)), "error" if answer.is_error else "ok")
