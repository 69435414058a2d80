"""`/mcp`: each running agent that the key may start is a tool."""

import asyncio
import re
from contextlib import AbstractAsyncContextManager
from typing import Any

from aiohttp import web
from mcp import types
from mcp.server import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from agentpackage import __version__
from agentpackage.core.data import Json, digest
from agentpackage.core.validation import check
from agentpackage.embedded.runs.access import Access, Input
from agentpackage.kindgi.definition import Definition
from agentpackage.runtime.directory import PACKAGE_PREFIX, Agent
from agentpackage.runtime.failure import RunError

PAGE_SIZE = 500
# Our arguments, with the names that a run's input has for them.
ARGUMENTS = {"message": "userMessage"}

Context = ServerRequestContext[Any, Any]


class McpServer:
    def __init__(self) -> None:
        server = Server(
            "agentpackage", version=__version__, on_list_tools=_list_tools, on_call_tool=_call_tool
        )
        self._manager = StreamableHTTPSessionManager(server, json_response=True, stateless=True)

    def running(self) -> AbstractAsyncContextManager[None]:
        return self._manager.run()

    async def handle(self, access: Access, request: web.Request, body: bytes) -> web.Response:
        """The SDK speaks ASGI. With no sessions and no streams, that is one answer to a POST."""
        if request.method != "POST":
            return web.Response(status=405, headers={"Allow": "POST"})
        incoming: asyncio.Queue[Json] = asyncio.Queue()
        incoming.put_nowait({"type": "http.request", "body": body})
        sent: list[Json] = []

        async def send(message: Json) -> None:
            sent.append(message)

        scope = {
            "type": "http",
            "method": "POST",
            "path": request.path,
            "query_string": b"",
            "headers": [(name.lower(), value) for name, value in request.raw_headers],
            "access": access,
        }
        await self._manager.handle_request(scope, incoming.get, send)
        head, *parts = sent
        return web.Response(
            status=head["status"],
            headers=[(name.decode(), value.decode()) for name, value in head["headers"]],
            body=b"".join(part.get("body", b"") for part in parts),
        )


async def _list_tools(
    context: Context, params: types.PaginatedRequestParams | None
) -> types.ListToolsResult:
    access, after = _access(context), (params and params.cursor) or ""
    refs = _by_tool_name(access) if "runs.start" in access.caller.key.scopes else {}
    tools = []
    for name in sorted(name for name in refs if name > after):
        if (agent := access.agent(refs[name])) and agent.is_running:
            tools.append(_tool(name, agent))
            if len(tools) == PAGE_SIZE:
                return types.ListToolsResult(tools=tools, next_cursor=name)
        await asyncio.sleep(0)
    return types.ListToolsResult(tools=tools)


async def _call_tool(context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
    access, arguments = _access(context), params.arguments or {}
    given = check(Input, {ARGUMENTS.get(key, key): value for key, value in arguments.items()})
    if isinstance(given, list):
        return _answer("; ".join(map(str, given)).replace("userMessage", "message"), is_error=True)
    ref = _by_tool_name(access).get(params.name, params.name)
    try:
        # A refusal repeats the name as it was given, or it would show that the agent exists.
        started = access.start(ref if access.agent(ref) else params.name, given)
    except RunError as error:
        return _answer(str(error), is_error=True)
    run = await access.engine.settled(started.id)
    if run.status == "suspended":
        return _answer(f"The run {run.id} waits for a person. It goes on when they have answered.")
    if run.failure:
        return _answer(
            f"The run {run.id} has {run.status}: {run.failure['message']}", is_error=True
        )
    return _answer(str(run.text), run.output if isinstance(run.output, dict) else None)


def _access(context: Context) -> Access:
    assert context.request
    access: Access = context.request.scope["access"]
    return access


def _by_tool_name(access: Access) -> dict[str, str]:
    """Each agent's ref, by its name as a tool. A name that MCP does not allow, or that is taken,
    gets a hash. Packages are listed first, so they win a clash with a definition."""
    names: dict[str, str] = {}
    for ref in access.engine.context.directory.refs():
        name = ref.removeprefix(PACKAGE_PREFIX)
        if name in names or not re.fullmatch(r"[A-Za-z0-9_.-]{1,64}", name):
            name = f"{re.sub(r'[^A-Za-z0-9_.-]', '_', name)[:55]}_{digest(ref)[:8]}"
        names.setdefault(name, ref)
    return names


def _tool(name: str, agent: Agent) -> types.Tool:
    properties: Json = {"message": {"type": "string", "description": "What to ask of the agent."}}
    required = ["message"]
    if isinstance(doc := agent.doc, Definition):
        title, about = doc.name, doc.description or doc.name
        declared = {
            p.name: {"type": p.type.replace("date", "string"), "description": p.description or ""}
            for p in doc.parameters or []
        }
        needed = [
            p.name for p in doc.parameters or [] if p.required is not False and p.default is None
        ]
        if declared:
            properties["parameters"] = {
                "type": "object",
                "properties": declared,
                "required": needed,
            }
        required += ["parameters"] if needed else []
    else:
        title, about = doc.spec.agent.friendly_name, doc.spec.agent.description
    schema = {"type": "object", "properties": properties, "required": required}
    return types.Tool(name=name, title=title, description=about, input_schema=schema)


def _answer(text: str, value: Json = None, *, is_error: bool = False) -> types.CallToolResult:
    content: list[Any] = [types.TextContent(text=text)]
    return types.CallToolResult(content=content, structured_content=value, is_error=is_error)
