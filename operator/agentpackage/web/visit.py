"""One request by someone who has signed in, and what they may see and do."""

import asyncio
import re
import secrets
from collections.abc import Awaitable
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Annotated, Any, TypeVar

from fastapi import Depends
from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import Response

from agentpackage.cluster import requests
from agentpackage.cluster.state import Resource
from agentpackage.core.data import Json
from agentpackage.core.interfaces import PlatformError
from agentpackage.core.text import MESSAGE_LIMIT
from agentpackage.kube.errors import KubeError
from agentpackage.resources.agent import AgentResource
from agentpackage.resources.kinds import BY_WORD, KINDS, AgentKind
from agentpackage.resources.names import DNS_LABEL
from agentpackage.web import rendering
from agentpackage.web.entry import Entry
from agentpackage.web.errors import PageError, SignedOutError, bad_input, not_found
from agentpackage.web.fleet import Snapshot
from agentpackage.web.platform import PersonsPlatform, Platform, RefusedError
from agentpackage.web.rbac import Permission, Scope
from agentpackage.web.services import Services, services_of
from agentpackage.web.signin.sessions import Session

T = TypeVar("T")

LARGEST_FORM, MOST_FIELDS, READING_SECONDS = 2**20, 2000, 30
# What a page can do without must not keep anyone from its Stop button.
OPTIONAL_SECONDS = 3
NO_RUNS = "Runs are shown only for agents on the embedded platform, once that has a model."
# By verb, the shipped role that has it.
ROLES = {
    "agentruns": {"create": "user", "list": "supervisor", "approve": "supervisor"},
    "agentstops": {"create": "responder", "delete": "responder"},
    "agenttoolservers": {"approve": "approver", "patch": "tools-edit"},
    "agentmodels": {"approve": "approver", "patch": "tools-edit"},
}
AGENT_ROLES = {"approve": "approver", "patch": "edit"}


@dataclass(frozen=True)
class AgentKey:
    kind: AgentKind[Any]
    namespace: str
    name: str

    @classmethod
    def parse(cls, text: str) -> "AgentKey":
        found = re.fullmatch(rf"(\w+)/({DNS_LABEL})/([a-z0-9][a-z0-9.-]{{0,252}})", text)
        if not (found and found[1] in BY_WORD):
            raise not_found("agent")
        return cls(BY_WORD[found[1]], found[2], found[4])


@dataclass
class Visit:
    request: Request
    services: Services
    session: Session
    fleet: Snapshot
    form: QueryParams
    # What could not be shown, and why.
    gaps: list[str] = field(default_factory=list)
    _answers: dict[tuple[Permission, str | None], asyncio.Task[bool]] = field(default_factory=dict)

    @property
    def query(self) -> QueryParams:
        return self.request.query_params

    def text(self, name: str) -> str:
        """A field of the form. Browsers send each line break as two characters."""
        return self.form.get(name, "").replace("\r\n", "\n")

    def reason(self) -> str:
        if not 0 < len(reason := " ".join(self.text("reason").split())) <= MESSAGE_LIMIT:
            raise bad_input(f"Give a reason, in at most {MESSAGE_LIMIT} characters")
        return reason

    async def may(
        self, permission: Permission, namespace: str | None = None, name: str | None = None
    ) -> bool:
        allows = self.services.rbac.allows
        if (key := (permission, namespace)) not in self._answers:
            self._answers[key] = asyncio.create_task(allows(self.session, permission, namespace))
        if await self._answers[key]:
            return True
        return bool(name) and await allows(self.session, permission, namespace, name)

    async def require(
        self, permission: Permission, namespace: str | None = None, name: str | None = None
    ) -> None:
        if not await self.may(permission, namespace, name):
            role = ROLES.get(permission.api.plural, AGENT_ROLES).get(permission.verb, "view")
            where = f"for the team {namespace}" if namespace else "for the whole cluster"
            advice = f"Ask your admin for the role agentpackage-{role}, {where}."
            raise PageError(HTTPStatus.FORBIDDEN, "You are not allowed to do that", advice)

    async def scope(self, permission: Permission, among: frozenset[str] | None = None) -> Scope:
        among = self.fleet.namespaces if among is None else among
        return await self.services.rbac.scope(self.session, permission, among)

    async def readable(self) -> dict[AgentKind[Any], Scope]:
        among = self.fleet.namespaces_by_kind
        scopes = (self.scope(Permission("list", kind.api), among[kind]) for kind in KINDS)
        return dict(zip(KINDS, await asyncio.gather(*scopes), strict=True))

    def within(self, scopes: dict[AgentKind[Any], Scope]) -> list[Entry]:
        return [e for e in self.fleet.entries if e.namespace in scopes[e.kind].namespaces]

    async def may_on(self, verb: str, agent: Entry | Resource) -> bool:
        return await self.may(Permission(verb, agent.kind.api), agent.namespace, agent.name)

    async def resource(self, key: AgentKey, *verbs: str) -> Resource:
        """As it is now, if the person has these verbs on it."""
        for verb in verbs:
            await self.require(Permission(verb, key.kind.api), key.namespace, key.name)
        if (
            raw := await self.services.kube.get(key.kind.api.path(key.namespace, key.name))
        ) is None:
            raise not_found("agent")
        return AgentResource(key.kind, raw).bounded()

    async def annotate(
        self, resource: Resource, annotations: requests.Annotations, **only_if: str
    ) -> None:
        """In the person's name. `only_if` is metadata that must not have changed."""
        signed = requests.signed(annotations, self.session.name)
        patch = {"metadata": {"uid": resource.uid, **only_if, "annotations": signed}}
        stored = await requests.send(self.services.kube, resource.path, patch)
        self.services.fleet.note(resource.kind, stored)

    def require_platform(self) -> Platform:
        if self.services.platform is None:
            advice = NO_RUNS + (
                " To see them, give `agentpkg web` its --url and a key."
                if self.services.link
                else ""
            )
            raise PageError(HTTPStatus.NOT_FOUND, "There are no runs here", advice)
        return self.services.platform

    @property
    def platform(self) -> PersonsPlatform:
        return PersonsPlatform(self.require_platform(), self.session.name)

    async def optional(self, what: str, work: Awaitable[T]) -> T | None:
        """None if it fails or is slow, and the page then says what it lacks."""
        try:
            async with asyncio.timeout(OPTIONAL_SECONDS):
                return await work
        except (PlatformError, KubeError, TimeoutError) as error:
            if not (isinstance(error, RefusedError) and error.code == "runs-not-configured"):
                self.gaps.append(f"{what} cannot be shown now: {str(error) or 'it took too long'}.")
            return None

    def page(self, template: str, status: int = HTTPStatus.OK, /, **facts: Json) -> Response:
        return rendering.page(template, status, visit=self, **facts)


async def _visit(request: Request) -> Visit:
    services = services_of(request)
    if (session := services.sessions.of(request)) is None:
        raise SignedOutError
    visit = request.scope["visit"] = Visit(
        request, services, session, services.fleet.now, QueryParams()
    )
    if request.method == "POST":
        visit.form = await _form(request)
        if not secrets.compare_digest(visit.text("token").encode(), session.token.encode()):
            advice = "Nothing was changed. Go back, load the page again, and try once more."
            raise PageError(HTTPStatus.FORBIDDEN, "That form is from an earlier sign-in", advice)
    return visit


async def _form(request: Request) -> QueryParams:
    data, fields = bytearray(), 0
    async with asyncio.timeout(READING_SECONDS):
        async for chunk in request.stream():
            data += chunk
            fields += chunk.count(b"&")
            if len(data) > LARGEST_FORM or fields >= MOST_FIELDS:
                raise PageError(413, "That is too much to send at once", "Nothing was changed.")
    return QueryParams(bytes(data))


Visitor = Annotated[Visit, Depends(_visit)]
