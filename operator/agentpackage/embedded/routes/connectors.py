"""The routes for AgentToolServers and AgentModels, and for the pins of the tenant file's tools."""

import asyncio
from collections.abc import Iterator, Mapping, MutableMapping
from dataclasses import dataclass
from typing import Any

from agentpackage.core.data import Json, digest, join
from agentpackage.core.problem import Problem, invalid, preflight
from agentpackage.core.text import summary
from agentpackage.core.validation import did_you_mean
from agentpackage.embedded.host import Host
from agentpackage.embedded.refusals import RefusalError, with_problems
from agentpackage.embedded.routes import etags
from agentpackage.embedded.routes.route import CONDITIONS, ApiRequest, Reply, Route, decoded
from agentpackage.embedded.routes.shapes import Object
from agentpackage.embedded.settings import PIN, Settings, pin_name
from agentpackage.embedded.tenant import Tenant
from agentpackage.resources.connectors import effects
from agentpackage.resources.connectors.documents import Connector, ModelDocument, ToolServerDocument
from agentpackage.resources.connectors.formats import touched
from agentpackage.resources.kinds import CONNECTOR_KINDS, ConnectorKind
from agentpackage.resources.run_settings import Pin, PinnedServer, ToolServer, unversioned
from agentpackage.runtime import audit
from agentpackage.runtime.failure import RunError
from agentpackage.runtime.spec import parameters
from agentpackage.runtime.store import settings as stored
from agentpackage.runtime.store import uses
from agentpackage.runtime.store.database import Database
from agentpackage.runtime.store.transaction import Transaction

BASE, SHARE, SCOPE = "/api/agentpackage", "settings", "tools.configure"
# Well within the time that the operator waits for an answer.
LISTING_SECONDS = 10
# So that a server's text fits in a revision.
LARGEST_PINS = 400 * 2**10


@dataclass(frozen=True)
class ConnectorCall:
    db: Database
    settings: Settings
    host: Host
    request: ApiRequest
    # Those of the answer.
    headers: MutableMapping[str, str]

    def __post_init__(self) -> None:
        if SCOPE not in self.request.holder.key.scopes:
            message = f"tool servers and models need a key with the scope {SCOPE}"
            raise RefusalError(403, "permission-denied", message)

    @property
    def kind(self) -> ConnectorKind[Any]:
        for kind in CONNECTOR_KINDS:
            if kind.api.plural == self.request.path["kind"]:
                return kind
        raise RefusalError(404, "route-not-found", "there is no such route")

    def given(self) -> Connector:
        if isinstance(doc := self.kind.format.parse(decoded(self.request.data)), list):
            raise with_problems(400, doc)
        if doc.name != self.request.path["name"]:
            raise with_problems(400, [invalid("name", "must be the one in the path")])
        return doc  # type: ignore[no-any-return]

    def live(self, tx: Transaction) -> Connector | None:
        self.settings.read(tx)
        named = (one for one in self.settings.connectors if one.name == self.request.path["name"])
        live = next((one for one in named if isinstance(one, self.kind.model)), None)
        self.headers["ETag"] = etags.tag(live.wire()) if live else etags.ABSENT
        return live

    def store(self, tx: Transaction, doc: Connector) -> None:
        stored.put(tx, self.kind.api.plural, doc.name, doc.wire())
        self.headers["ETag"] = etags.tag(doc.wire())

    async def said_by(self, server: ToolServer) -> Mapping[str, Pin]:
        servers = (await self.host.with_or_without_models()).engine.runtime.tool_servers
        try:
            async with asyncio.timeout(LISTING_SECONDS):
                return await servers.said_by(server)
        except TimeoutError:
            message = f"the tool server did not answer within {LISTING_SECONDS} seconds"
            raise RunError("tool-unavailable", message) from None


async def list_connectors(call: ConnectorCall) -> Reply:
    await call.db.read(call.settings.read, SHARE)
    found = (one for one in call.settings.connectors if isinstance(one, call.kind.model))
    return 200, {"names": [one.name for one in found]}


async def read_connector(call: ConnectorCall) -> Reply:
    def read(tx: Transaction) -> Json:
        if (live := call.live(tx)) is None:
            raise RefusalError(
                404, "not-found", f"there is no {summary(call.request.path['name'])}"
            )
        return {"document": live.wire(), "usedBy": _users(tx, live, live.provides)}

    return 200, await call.db.read(read, SHARE)


async def check_connector(call: ConnectorCall) -> Reply:
    _require_free_names(call.settings, call.given(), await call.db.read(call.live, SHARE))
    return 200, {}


async def apply_connector(call: ConnectorCall) -> Reply:
    def write(tx: Transaction) -> None:
        stored.lock(tx)
        live = call.live(tx)
        etags.require(call.request.headers, call.headers["ETag"])
        _require_free_names(call.settings, doc, live)
        call.store(tx, doc)

    doc = call.given()
    await call.db.write(write, SHARE)
    await call.db.read(call.settings.read, SHARE)
    return 200, {}


async def deactivate_connector(call: ConnectorCall) -> Reply:
    await _switch_off(call)
    return 200, {}


async def release_connector(call: ConnectorCall) -> Reply:
    await _switch_off(call, released=True)
    return 200, {}


async def offer_of_connector(call: ConnectorCall) -> Reply:
    doc, live = call.given(), await call.db.read(call.live, SHARE)
    lacking, doubts = list(_lacking_keys(call.settings, doc)), list[Problem]()
    if isinstance(doc, ToolServerDocument) and not lacking:
        doc, problems = await _as_said_now(call, doc)
        is_whole = doc.pinned.keys() >= doc.spec.tools.keys()
        lacking, doubts = ([], problems) if is_whole else (problems, [])
        doubts += _misplaced_guards(doc)
    about = touched(live, doc, call.kind.format.changes(live, doc))
    return 200, {
        "document": doc.wire(),
        "touches": await call.db.read(lambda tx: _users(tx, doc, about), SHARE),
        "lacking": [problem.wire() for problem in lacking],
        "doubts": [problem.wire() for problem in doubts],
    }


async def list_pinned_tools(call: ConnectorCall) -> Reply:
    tenant = await call.db.read(call.settings.read, SHARE)
    found = await asyncio.gather(*(_tools_of(call, server) for server in tenant.tool_servers))
    return 200, {"tools": [row for rows in found for row in rows]}


async def accept_tool(call: ConnectorCall) -> Reply:
    tenant, tool = await call.db.read(call.settings.read, SHARE), call.request.path["name"]
    server = _file_server_of(tenant, tool)
    name = server.name_of(tool)
    said = (await call.said_by(server)).get(name)
    if said is None or _id(said) != decoded(call.request.data).get("id"):
        raise RefusalError(409, "changed", "the server no longer says that; look again")

    def write(tx: Transaction) -> None:
        stored.lock(tx)
        stored.put(tx, PIN, pin_name(server, name), said.wire())

    changes = list(_differences(tool, call.settings.pin(server, name), said))
    await call.db.write(write, SHARE)
    await call.db.read(call.settings.read, SHARE)
    key = call.request.holder.name
    audit.of_settings(
        "pin", f"What its server says of {tool} is accepted", changes, key=key, tool=tool
    )
    return 200, {}


async def _switch_off(call: ConnectorCall, **more: bool) -> None:
    def write(tx: Transaction) -> None:
        tx.is_urgent = True
        stored.lock(tx)
        if live := call.live(tx):
            call.store(tx, live.model_copy(update={"active": False, **more}))

    await call.db.write(write, SHARE)
    await call.db.read(call.settings.read, SHARE)


async def _as_said_now(
    call: ConnectorCall, doc: ToolServerDocument
) -> tuple[ToolServerDocument, list[Problem]]:
    try:
        said = await call.said_by(doc.entry(call.settings.current().resource_keys))
    except RunError as error:
        return doc, [preflight("tool_server_unavailable", "spec.url", str(error))]
    pins, problems = dict(doc.pinned), []
    for tool in doc.spec.tools:
        if (name := doc.name_of(tool)) not in said:
            message = f"the server has no tool {summary(name)}{did_you_mean(name, said)}"
            problems.append(preflight("tool_not_available", join("spec.tools", tool), message))
        elif any(_differences(tool, pins.get(tool), said[name])):
            pins[tool] = said[name]
    if sum(len(pin.description) + len(pin.definition) for pin in pins.values()) > LARGEST_PINS:
        message = f"the server says over {LARGEST_PINS >> 10} KiB of these; split them up"
        return doc, [preflight("limit_exceeded", "spec.tools", message)]
    return doc.model_copy(update={"pinned": pins}), problems


def _misplaced_guards(doc: ToolServerDocument) -> Iterator[Problem]:
    for tool in sorted(doc.spec.tools.keys() & doc.pinned.keys()):
        for name in doc.spec.tools[tool].guard or ():
            if not parameters.has(doc.pinned[tool].input_schema, name):
                message = "the tool has no such argument, so no call passes after untrusted text"
                yield preflight(
                    "no_such_argument", join("spec.tools", tool, "guard", name), message
                )


def _lacking_keys(settings: Settings, doc: Connector) -> Iterator[Problem]:
    folder = settings.file.folder / settings.current().resource_keys
    for file, secret in doc.secrets.items():
        if not (folder / file).is_file():
            message = (
                f"the platform has yet to get {secret.key} of the Secret {secret.name}, which "
                "follows an approval by up to two minutes, if the Secret has it"
            )
            yield preflight("key_unavailable", "spec", message)


def _require_free_names(settings: Settings, doc: Connector, live: Connector | None) -> None:
    tenant, is_model = settings.file.current(), isinstance(doc, ModelDocument)
    in_file = [unversioned(tool) for server in tenant.tool_servers for tool in server.tools]
    holders = dict.fromkeys(
        [m.id for m in tenant.models] if is_model else in_file, "the tenant file"
    )
    for other in settings.connectors:
        if not other.released and type(other) is type(doc) and other.name != doc.name:
            holders |= dict.fromkeys(other.provides, f"the AgentToolServer {other.name}")
    had = live.provides if live and not live.released else ()
    problems = [
        preflight("name_taken", "name" if is_model else join("spec.tools", name), f"{by} has it")
        for name in doc.provides
        if (by := holders.get(name)) and name not in had
    ]
    if problems and doc.active:
        raise with_problems(422, problems)


async def _tools_of(call: ConnectorCall, server: ToolServer) -> list[Json]:
    said: Mapping[str, Pin] = {}
    try:
        said, fault = await call.said_by(server), "its server no longer has it"
    except RunError as error:
        fault = str(error)
    rows, is_resource = [], isinstance(server, PinnedServer)
    for tool, entry in server.tools.items():
        now = said.get(name := server.name_of(tool))
        pin = (
            server.pinned[name]
            if isinstance(server, PinnedServer)
            else call.settings.pin(server, name)
        )
        changes = _differences(tool, pin, now) if pin and now else ()
        facts = {"name": tool, "risk": entry.risk, "trusted": entry.trusted}
        facts |= {"source": "resource" if is_resource else "tenant file", "isPinned": bool(pin)}
        differs = [{"path": c.path, "from": c.old, "to": c.new} for c in changes]
        rows.append(
            {**facts, "changes": differs, **({"id": _id(now)} if now else {"fault": fault})}
        )
    return rows


def _file_server_of(tenant: Tenant, tool: str) -> ToolServer:
    if (server := next((s for s in tenant.tool_servers if tool in s.tools), None)) is None:
        raise RefusalError(404, "not-found", f"there is no tool {summary(tool)}")
    if isinstance(server, PinnedServer):
        raise RefusalError(
            409, "needs-approval", "it is an AgentToolServer's; approve that one's plan"
        )
    return server


def _differences(tool: str, old: Pin | None, new: Pin) -> Iterator[Any]:
    return effects.pin_changes({tool: old} if old else {}, {tool: new})


def _id(pin: Pin) -> str:
    return digest(pin.wire())


def _users(tx: Transaction, doc: Connector, names: list[str]) -> list[str]:
    if isinstance(doc, ModelDocument):
        return uses.users(tx, names and {*uses.keys("model", names), uses.ANY_MODEL})
    return uses.users(tx, uses.keys("tool", names))


ONE = f"{BASE}/{{kind}}/{{name}}"
ROUTES = [
    Route(
        "GET",
        f"{BASE}/tools",
        list_pinned_tools,
        Object,
        "List tools, and how each differs from its pin",
    ),
    Route("POST", f"{BASE}/tools/{{name}}/accept", accept_tool, Object, "Pin a tool anew", Object),
    Route(
        "GET", f"{BASE}/{{kind}}", list_connectors, Object, "List agenttoolservers or agentmodels"
    ),
    Route("GET", ONE, read_connector, Object, "Read one, and who uses it"),
    Route("POST", ONE, apply_connector, Object, "Apply one", Object, headers=CONDITIONS),
    Route("POST", f"{ONE}/check", check_connector, Object, "Ask if it would be refused", Object),
    Route("POST", f"{ONE}/offer", offer_of_connector, Object, "Ask what its server says", Object),
    Route("POST", f"{ONE}/deactivate", deactivate_connector, Object, "Switch one off"),
    Route("POST", f"{ONE}/release", release_connector, Object, "Also free its names"),
]
