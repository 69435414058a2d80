"""Finding the Kindgi agent that a request names, and what its key may do with it."""

from agentpackage.core import clock
from agentpackage.core.ceiling import IDENTITY_CODES
from agentpackage.core.data import Json, without
from agentpackage.core.text import summary
from agentpackage.embedded.catalog import ADDED_FIELDS, Registered
from agentpackage.embedded.refusals import RefusalError, with_issues
from agentpackage.embedded.routes.route import ApiCall, out_of_sight
from agentpackage.kindgi.definition import Definition
from agentpackage.kindgi.kind import DEFINITIONS


def addressed(call: ApiCall) -> Registered:
    """The agent that the path names."""
    agent = call.catalog.definition(call.path["id"])
    if not is_visible(call, agent):
        raise out_of_sight("agent-not-found", agent.id)
    if not agent.versions:
        raise not_found(agent.id)
    return agent


def addressed_version(call: ApiCall, agent: Registered) -> Json:
    if row := agent.version(call.path["version"]):
        return row
    raise not_found(f"{agent.id} {call.path['version']}")


def is_visible(call: ApiCall, agent: Registered) -> bool:
    return call.holder.may_see(agent.id, agent.project)


def not_found(what: str) -> RefusalError:
    return RefusalError(404, "agent-not-found", f"there is no agent {summary(what)}")


def authorize(call: ApiCall, row: Json, *, to_serve: bool) -> None:
    """A key may take a version out of service even if that version is above its ceiling."""
    if ceiling := call.holder.key.ceiling:
        excess = DEFINITIONS.exceeds(
            Definition.model_validate(without(row, *ADDED_FIELDS)), ceiling
        )
        if excess := [p for p in excess if to_serve or p.code in IDENTITY_CODES]:
            raise with_issues(403, "key-ceiling-exceeded", excess)


def now() -> str:
    return clock.timestamp("milliseconds")
