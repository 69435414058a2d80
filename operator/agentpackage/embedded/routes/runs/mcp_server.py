"""`/mcp`: each running agent that the key may start is a tool, and so is a run's result."""

import asyncio
import re
from contextlib import AbstractAsyncContextManager
from functools import partial
from typing import Any

from mcp import types
from mcp.server import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.requests import Request
from starlette.responses import Response

from agentpackage import __version__
from agentpackage.core.data import Json, digest
from agentpackage.core.validation import check
from agentpackage.embedded.routes.runs.access import Access, Input, Wanted
from agentpackage.resources.run_settings import PACKAGE_PREFIX
from agentpackage.runtime.failure import RunError
from agentpackage.runtime.spec.agent import AgentSpec
from agentpackage.runtime.store import agents
from agentpackage.runtime.store.errors import UnavailableError, UnstorableError
from agentpackage.runtime.store.records import Run
from agentpackage.runtime.store.transaction import Transaction

PAGE_SIZE = 500
# Our arguments, with the names that a run's input has for them.
ARGUMENTS = {"message": "userMessage"}

THREAD = {
    "type": "string",
    "description": "A name of your choice. A later call with the same one goes on from this one.",
}
RESULT = types.Tool(
    name="agentpackage_run_result",
    description="Gives the answer of a run that was still waiting when you started it.",
    input_schema={"type": "object", "properties": {"run": {"type": "string"}}, "required": ["run"]},
    annotations=types.ToolAnnotations(read_only_hint=True),
)
McpContext = ServerRequestContext[Any, Any]


class McpServer:
    def __init__(self) -> None:
        server = Server(
            "agentpackage", version=__version__, on_list_tools=_list_tools, on_call_tool=_call_tool
        )
        self._manager = StreamableHTTPSessionManager(server, json_response=True, stateless=True)

    def running(self) -> AbstractAsyncContextManager[None]:
        return self._manager.run()

    async def handle(self, access: Access, request: Request, body: bytes) -> Response:
        """With no sessions and no streams, the SDK gives one answer to a POST."""
        origin = request.headers.get("Origin")
        if origin and origin.partition("://")[2].lower() != request.headers.get("Host", "").lower():
            raise RunError("permission-denied", "a page of another origin may not call this server")
        if request.method != "POST":
            return Response(status_code=405, headers={"Allow": "POST"})
        incoming: asyncio.Queue[Json] = asyncio.Queue()
        incoming.put_nowait({"type": "http.request", "body": body})
        sent: list[Json] = []

        async def send(message: Json) -> None:
            sent.append(message)

        await self._manager.handle_request({**request.scope, "access": access}, incoming.get, send)
        head, *parts = sent
        headers = {name.decode(): value.decode() for name, value in head["headers"]}
        return Response(b"".join(part.get("body", b"") for part in parts), head["status"], headers)


async def _list_tools(
    context: McpContext, params: types.PaginatedRequestParams | None
) -> types.ListToolsResult:
    access, after = _access(context), (params and params.cursor) or ""
    refs = await access.read(_by_tool_name) if "runs.start" in access.holder.key.scopes else {}
    tools = []
    for name in sorted(name for name in refs if name > after):
        agent = await access.read(partial(access.agent, ref=refs[name]))
        if agent and agent.is_running:
            tools.append(_tool(name, agent))
            if len(tools) == PAGE_SIZE:
                return types.ListToolsResult(tools=tools, next_cursor=name)
    return types.ListToolsResult(tools=[*tools, RESULT] if tools or after else [])


async def _call_tool(
    context: McpContext, params: types.CallToolRequestParams
) -> types.CallToolResult:
    access, arguments = _access(context), params.arguments or {}
    if params.name == RESULT.name:
        return await _result(access, str(arguments.get("run")))
    if not isinstance(thread := arguments.pop("conversation", None), str | None):
        return _answer("conversation: must be text", is_error=True)
    given = check(Input, {ARGUMENTS.get(key, key): value for key, value in arguments.items()})
    if isinstance(given, list):
        return _answer("; ".join(map(str, given)).replace("userMessage", "message"), is_error=True)

    def ref_of(tx: Transaction) -> str:
        """A refusal repeats the name as it was given, or it would show that the agent exists."""
        ref = _by_tool_name(tx).get(params.name, params.name)
        return ref if access.agent(tx, ref) else params.name

    try:
        started = await access.start(Wanted(await access.read(ref_of), given, thread=thread))
    except (RunError, UnavailableError) as error:
        return _answer(str(error), is_error=True)
    return _about(await access.engine.waiters.settled(started))


async def _result(access: Access, run_id: str) -> types.CallToolResult:
    try:
        run = await access.read(partial(access.run, run_id=run_id))
    except (RunError, UnavailableError, UnstorableError) as error:
        return _answer(str(error), is_error=True)
    return _about(await access.engine.waiters.settled(run))


def _about(run: Run) -> types.CallToolResult:
    ids = {"runId": run.id, "conversationId": run.conversation, "status": run.status}
    return _outcome(run).model_copy(update={"meta": {"agentpackage.dev/run": ids}})


def _outcome(run: Run) -> types.CallToolResult:
    later = f"Do not start it again; {RESULT.name} gives its answer later."
    if not run.ended:
        how = "waits for a person" if run.status == "suspended" else "goes on"
        return _answer(f"The run {run.id} {how}. {later}")
    if run.failure:
        return _answer(
            f"The run {run.id} has {run.status}: {run.failure['message']}", is_error=True
        )
    return _answer(str(run.text), run.output if isinstance(run.output, dict) else None)


def _access(context: McpContext) -> Access:
    assert context.request
    access: Access = context.request.scope["access"]
    return access


def _by_tool_name(tx: Transaction) -> dict[str, str]:
    """Each agent's ref, by its name as a tool. A name that MCP does not allow, or that is taken,
    gets a hash. Packages are listed first, so they win a clash with a definition."""
    names: dict[str, str] = {}
    for ref in sorted(agents.projects(tx), key=lambda ref: not ref.startswith(PACKAGE_PREFIX)):
        name = ref.removeprefix(PACKAGE_PREFIX)
        if name in names or name == RESULT.name or not re.fullmatch(r"[A-Za-z0-9_.-]{1,64}", name):
            name = f"{re.sub(r'[^A-Za-z0-9_.-]', '_', name)[:55]}_{digest(ref)[:8]}"
        names.setdefault(name, ref)
    return names


def _tool(name: str, agent: AgentSpec) -> types.Tool:
    properties: Json = {"message": {"type": "string", "description": "What to ask of the agent."}}
    properties["conversation"] = THREAD
    needed = [one.name for one in agent.parameters or [] if one.is_required]
    if agent.parameters:
        declared = {
            p.name: {"type": p.type, "description": p.description} for p in agent.parameters
        }
        properties["parameters"] = {"type": "object", "properties": declared, "required": needed}
    required = ["message", "parameters"] if needed else ["message"]
    schema = {"type": "object", "properties": properties, "required": required}
    return types.Tool(
        name=name, title=agent.title, description=agent.description, input_schema=schema
    )


def _answer(text: str, value: Json = None, *, is_error: bool = False) -> types.CallToolResult:
    content: list[Any] = [types.TextContent(text=text)]
    return types.CallToolResult(content=content, structured_content=value, is_error=is_error)
