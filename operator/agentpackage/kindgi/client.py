"""Publishes a definition and makes it serve in one project."""

from dataclasses import dataclass, replace

from agentpackage.core.data import Json, at, items_at
from agentpackage.core.interfaces import (
    Absent,
    Client,
    Done,
    Held,
    Live,
    Refused,
    Resolved,
    Trying,
    Unknown,
)
from agentpackage.core.problem import Problem, preflight
from agentpackage.core.reason import Reason
from agentpackage.core.rewriting import aligned, read_live
from agentpackage.core.run_options import needs_own_platform
from agentpackage.core.text import summary
from agentpackage.core.trials import Trial
from agentpackage.kindgi import ranges
from agentpackage.kindgi.api import ADVICE, Api, code_of, refusal, route
from agentpackage.kindgi.definition import Definition
from agentpackage.kindgi.kind import DEFINITIONS
from agentpackage.kindgi.references import unresolved
from agentpackage.transport import trials
from agentpackage.transport.http import Answer

Row = dict[str, Json]
FORBIDDEN = Answer(403, None)


@dataclass(frozen=True)
class KindgiClient(Client[Definition]):
    api: Api
    project: str

    async def probe(self) -> None:
        answer = await self.api.http.get(route("agents"), limit="1")
        if not answer.ok or not isinstance(at(answer.body, "data"), list):
            raise self.api.unexpected(answer)

    async def names(self) -> list[str]:
        return [str(r.get("id")) for r in await self._all(route("agents")) if self._is_ours(r)]

    async def catalog(self) -> dict[str, list[str]]:
        tools = await self._all(route("tools"))
        return {
            "tools": [f"{tool.get('id')} {tool.get('version')}" for tool in tools],
            "guardrails": [str(row.get("id")) for row in await self._all(route("guardrails"))],
        }

    async def observe(self, name: str) -> Live[Definition] | Absent | Unknown:
        # The tag is that of the first read, so a change during the others makes it stale.
        answer = await self._ask_what_serves(name)
        row = self.api.row_in(answer)
        if isinstance(row, dict):
            row = await self.api.read(route("agents", name, "versions", str(row.get("version"))))
        elif row is None:
            row = await self._last_served(name)
        if isinstance(row, Unknown):
            return row
        # Another project's agent is not ours to show. Preflight says why ours cannot be made.
        seen = Absent() if row is None or not self._is_ours(row) else self._live(row)
        seen = replace(seen, runnable=answer.runnable) if isinstance(seen, Live) else seen
        return replace(seen, etag=answer.etag)

    async def preflight(self, doc: Definition) -> Refused | None:
        return (await self.resolve(doc)).refusal

    async def resolve(self, doc: Definition) -> Resolved:
        if doc.runtime and not await self._is_embedded():
            return Resolved(Refused(Reason.PREFLIGHT_FAILED, [needs_own_platform("runtime")]))
        versions = await self._versions(doc.id)
        for row in versions if isinstance(versions, list) else []:
            if not self._is_ours(row):
                return Resolved(self._conflict(doc, row))
            if row.get("version") == doc.version:
                # A version that is published has its tools pinned, and needs no others.
                whole = await self.api.read(route("agents", doc.id, "versions", doc.version))
                if not isinstance(whole, dict):
                    return Resolved(None)
                return Resolved(self._conflict(doc, whole), _pins_in(whole))
        tools = await self._tool_versions(doc)
        guardrails = dict.fromkeys(doc.guardrails)
        absent = [g for g in guardrails if await self.api.read(route("guardrails", g)) is None]
        if problems := list(unresolved(doc, tools, absent)):
            return Resolved(Refused(Reason.PREFLIGHT_FAILED, problems))
        found = {t.id: ranges.max_satisfying(tools.get(t.id, []), t.version) for t in doc.tools}
        return Resolved(None, {tool: version for tool, version in found.items() if version})

    async def try_out(self, doc: Definition, how: Trying) -> Trial | Refused:
        if not await self._is_embedded():
            return Refused(Reason.PREFLIGHT_FAILED, [needs_own_platform("runtime")])
        return await trials.try_out(self.api.http, route("trials"), doc.wire(), how, refusal)

    async def end_trials(self, name: str) -> None:
        if await self._is_embedded():
            await trials.end(self.api.http, route("trials"), name)

    async def apply(self, doc: Definition, etag: str | None = None) -> Done | Held | Refused:
        if isinstance(published := await self._publish(doc, etag), Refused):
            return published
        serving = await self._serving(doc.id)
        if serving == doc.version or isinstance(serving, Unknown):
            return Done(doc.id)
        return await self._promote(doc, published)

    async def deactivate(
        self, name: str, applied: Definition | None, seen: Live[Definition] | None = None
    ) -> Done | Refused:
        versions = await self._all(route("agents", name, "versions"))
        active = [str(row.get("version")) for row in versions if self._is_ours(row)]
        if not active:
            return Done()
        pins = await self._all(route("agents", name, "live-versions"))
        if foreign := [pin for pin in pins if not self._is_our_scope(pin)]:
            return Refused(Reason.PREFLIGHT_FAILED, [_pinned(pin) for pin in foreign])
        if pins and (gates := await self._gates(name)):
            return Refused(Reason.PREFLIGHT_FAILED, [_gated(gate) for gate in gates])
        serving = await self._serving(name)
        # The others go while ours still serves, so that none of them ever takes its place.
        steps: list[tuple[tuple[str, ...], Json]] = [
            *(
                (("versions", version, "unregister"), {})
                for version in active
                if version != serving
            ),
            *((("live", "unpin"), {"scope": self._scope}) for _ in pins),
            *(
                (("versions", version, "unregister"), {})
                for version in active
                if version == serving
            ),
        ]
        for done, (path, body) in enumerate(steps):
            answer = await self.api.write(route("agents", name, *path), body)
            if not answer.ok and code_of(answer) != "agent-not-found":
                if path == ("live", "unpin"):  # It goes on serving, so give it its rollbacks back.
                    for earlier, _ in steps[:done]:
                        await self.api.write(route("agents", name, *earlier[:2], "reinstate"), {})
                return refusal(answer)
        return Done()

    async def _is_embedded(self) -> bool:
        return await self.api.http.is_embedded(f"{route('agents')}?limit=1")

    async def _gates(self, name: str) -> list[Row]:
        """The gate policies that keep our pin in place: the project's, and its segments'."""
        path = route("agents", name, "gate-policy")
        own = await self.api.http.get(path, scopeKind="project", scopeId=self.project)
        if not own.ok:  # A platform that has no gates has no such route.
            return []
        listed = await self.api.http.get(route("gate-policies"), agentId=name, limit="100")
        found = (at(own.body, "policy"), *items_at(listed.body, "data"))
        inside = (p for p in found if str(at(p, "scope.projectId")).lower() == self.project.lower())
        return list({str(at(policy, "id")): policy for policy in inside}.values())

    async def _tool_versions(self, doc: Definition) -> dict[str, list[str]]:
        """Without the tools that this key may not list."""
        tools = {}
        for tool in dict.fromkeys(tool.id for tool in doc.tools):
            if isinstance(rows := await self.api.outlines(route("tools", tool, "versions")), list):
                tools[tool] = [str(row.get("version")) for row in rows]
        return tools

    async def _publish(self, doc: Definition, etag: str | None) -> Refused | str | None:
        """The agent's tag afterwards, unless it is refused."""
        path = route("agents", doc.id, "versions", doc.version)
        row = await self.api.read(path)
        if not isinstance(row, dict):
            answer = await self.api.write(route("agents"), doc.wire(), etag)
            if code_of(answer) != "agent-already-registered":
                return answer.etag if answer.ok else refusal(answer)
            if not isinstance(row := await self.api.read(path), dict):
                raise self.api.unexpected(FORBIDDEN if row else answer)
        if refused := self._conflict(doc, row):
            return refused
        if row.get("unregisteredAt"):
            answer = await self.api.write(f"{path}/reinstate", {}, etag)
            return answer.etag if answer.ok else refusal(answer)
        return etag

    async def _promote(self, doc: Definition, etag: str | None) -> Done | Held | Refused:
        path = route("agents", doc.id, "promotions")
        # We may have asked already, and crashed before we could note it.
        earlier = await self.api.outlines(path)
        for promotion in earlier if isinstance(earlier, list) else []:
            state = promotion.get("status"), promotion.get("toVersion")
            if state == ("pending-approval", doc.version) and self._is_our_scope(promotion):
                return Held()
        body = {"version": doc.version, "scope": self._scope, "reason": "Declared in Kubernetes"}
        answer = await self.api.write(path, body, etag)
        if not answer.ok:
            return refusal(answer)
        return Held() if answer.status == 202 else Done(doc.id)

    async def _serving(self, name: str) -> str | Unknown | None:
        found = self.api.row_in(await self._ask_what_serves(name))
        return str(found.get("version")) if isinstance(found, dict) else found

    async def _ask_what_serves(self, name: str) -> Answer:
        return await self.api.http.get(route("agents", name, "live"), projectId=self.project)

    async def _last_served(self, name: str) -> Row | Unknown | None:
        versions = await self._versions(name)
        if isinstance(versions, Unknown):
            return versions
        last = max(versions, key=lambda row: str(row.get("unregisteredAt") or "now"), default=None)
        if last is None or not self._is_ours(last):
            return last
        return await self.api.read(route("agents", name, "versions", str(last.get("version"))))

    async def _versions(self, name: str) -> list[Row] | Unknown:
        return await self.api.outlines(route("agents", name, "versions"), includeTombstoned="true")

    async def _all(self, path: str) -> list[Row]:
        rows = await self.api.outlines(path)
        if isinstance(rows, Unknown):
            raise self.api.unexpected(FORBIDDEN)
        return rows

    def _live(self, row: Row) -> Live[Definition] | Unknown:
        definition = read_live(Definition, {**row, "projectId": self.project})
        if isinstance(definition, list):
            why = f"the published definition is not valid ({definition[0]})"
            return Unknown(why, exists=True, running=not row.get("unregisteredAt"), is_garbled=True)
        return Live(definition, not row.get("unregisteredAt"), definition.id, _pins_in(row))

    def _conflict(self, doc: Definition, row: Row) -> Refused | None:
        if not self._is_ours(row):
            code = "agent-project-mismatch"
            return Refused(Reason.PREFLIGHT_FAILED, [preflight(code, "id", ADVICE[code])])
        published = self._live(row)
        if isinstance(published, Live):
            return DEFINITIONS.conflicts(doc, aligned(published.doc, doc))
        message = "is published already, with other content; bump the version"
        problem = preflight("agent-already-registered", "version", message)
        return Refused(Reason.VERSION_CONFLICT, [problem])

    def _is_ours(self, row: Json) -> bool:
        return str(at(row, "projectId") or self.project).lower() == self.project.lower()

    def _is_our_scope(self, row: Row) -> bool:
        return at(row, "scope.kind") == "project" and self._is_ours(row["scope"])

    @property
    def _scope(self) -> Json:
        return {"kind": "project", "projectId": self.project}


def _pins_in(row: Row) -> dict[str, str]:
    pins = at(row, "pins.tools")
    return {tool: str(version) for tool, version in pins.items()} if isinstance(pins, dict) else {}


def _pinned(pin: Row) -> Problem:
    version, scope = summary(pin.get("version")), summary(pin.get("scope"))
    message = f"someone else has pinned {version} for {scope}; unpin it on the platform"
    return preflight("agent-version-live", "", message)


def _gated(policy: Row) -> Problem:
    message = f"the gate policy {summary(policy.get('id'))} keeps it pinned; unregister that policy"
    return preflight("gate-policy-needs-pin", "", f"{message} on the platform")
