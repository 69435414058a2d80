"""Conditional writes. Every answer about one agent has an ETag, and a write may require it.

The tag stands for the agent, and not for one route's view of it, so that what a client has read on
one route can guard its write on another. An agent that does not exist has a tag too.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from agentpackage.core.data import Json, digest
from agentpackage.embedded.catalog import definition_ref
from agentpackage.embedded.refusals import RefusalError
from agentpackage.embedded.routes.route import ApiCall
from agentpackage.kindgi.kind import DEFINITIONS
from agentpackage.outermind.kind import PACKAGES
from agentpackage.resources.run_settings import PACKAGE_PREFIX
from agentpackage.runtime.store import agents
from agentpackage.transport.http import ETAG_PREFIX

ABSENT = f'"{ETAG_PREFIX}absent"'


@dataclass(frozen=True)
class Subject:
    """The one agent that a request is about."""

    name: str
    is_package: bool

    @classmethod
    def of(cls, route: str, path: Mapping[str, str], body: Json) -> "Subject | None":
        if not route.startswith("/v1"):
            name = path.get("name") or PACKAGES.name(body)
            return cls(name, is_package=True) if name else None
        name = path.get("id") or DEFINITIONS.name(body)
        return cls(name, is_package=False) if name and route.startswith("/v1/agents") else None

    @property
    def ref(self) -> str:
        return PACKAGE_PREFIX + self.name if self.is_package else definition_ref(self.name)

    def etag(self, call: ApiCall) -> str | None:
        """None if the key may not see it."""
        if not call.holder.may_see(self.name):
            return None
        if self.is_package:
            stored = call.catalog.package(self.name)
            return tag(stored.agent_id, stored.live) if stored else ABSENT
        # With the tenant's tools, since they decide what a new version is pinned to.
        state = agents.definition_state(call.catalog.tx, self.name)
        tools = call.tenant.registry.tools
        return tag(state, tools) if state else f'{ABSENT[:-1]}-{digest(tools)}"'


def require(headers: Mapping[str, str], etag: str) -> None:
    exists = not etag.startswith(ABSENT[:-1])

    def matches(header: str) -> bool:
        listed = [part.strip() for part in headers[header].split(",")]
        return etag in listed or (exists and "*" in listed)

    if ("If-Match" in headers and not matches("If-Match")) or (
        "If-None-Match" in headers and matches("If-None-Match")
    ):
        raise RefusalError(412, "precondition-failed", "the agent has changed; read it again")


def tag(*state: Json) -> str:
    return f'"{ETAG_PREFIX}{digest(*state)}"'
