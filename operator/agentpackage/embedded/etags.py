"""Conditional writes. Every answer about one agent has an ETag, and a write may require it.

The tag stands for the agent, and not for one route's view of it, so that what a client has read on
one route can guard its write on another. An agent that does not exist has a tag too.
"""

from collections.abc import Mapping

from agentpackage.core.data import Json, digest
from agentpackage.embedded.call import Call, RefusalError
from agentpackage.kindgi.kind import DEFINITIONS
from agentpackage.outermind.kind import PACKAGES
from agentpackage.transport.http import ETAG_PREFIX

ABSENT = f'"{ETAG_PREFIX}absent"'


def of(route: str, call: Call) -> str | None:
    """None if the call is about no one agent that its key may see."""
    if route.startswith("/v1"):
        return _of_definition(call) if route.startswith("/v1/agents") else None
    return _of_package(call)


def _of_package(call: Call) -> str | None:
    name = call.path.get("name") or (call.data and PACKAGES.name(call.body))
    if not (name and call.caller.may_see(name)):
        return None
    stored = call.store.package(name)
    return _tag(stored.agent_id, stored.live) if stored else ABSENT


def _of_definition(call: Call) -> str | None:
    """With the tenant's tools, since they decide what a new version is pinned to."""
    name = call.path.get("id") or (call.data and DEFINITIONS.name(call.body))
    if not (name and call.caller.may_see(name)):
        return None
    state = call.store.definition_state(name)
    tools = call.tenant.registry.tools
    return _tag(state, tools) if state else f'{ABSENT[:-1]}-{digest(tools)}"'


def require(headers: Mapping[str, str], etag: str) -> None:
    exists = not etag.startswith(ABSENT[:-1])

    def matches(header: str) -> bool:
        listed = [part.strip() for part in headers[header].split(",")]
        return etag in listed or (exists and "*" in listed)

    if ("If-Match" in headers and not matches("If-Match")) or (
        "If-None-Match" in headers and matches("If-None-Match")
    ):
        raise RefusalError(412, "precondition-failed", "the agent has changed; read it again")


def _tag(*state: Json) -> str:
    return f'"{ETAG_PREFIX}{digest(*state)}"'
