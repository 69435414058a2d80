"""Whether a resource may use its platform at all, and with which key and bounds."""

from dataclasses import dataclass
from typing import Generic

from agentpackage.controller import ownership
from agentpackage.controller.outcome import Outcome
from agentpackage.controller.turn import Turn
from agentpackage.core.interfaces import Client, Doc, PlatformError
from agentpackage.core.reason import Reason
from agentpackage.core.text import summary
from agentpackage.resources.platform import Access, PlatformSpec, Target


@dataclass(frozen=True)
class Seat(Generic[Doc]):
    platform: PlatformSpec
    access: Access
    target: Target
    client: Client[Doc]
    # False if the ceiling's names or projects leave the agent out, unless it was applied before.
    may_look: bool


def take_seat(turn: Turn[Doc]) -> Seat[Doc] | Outcome:
    fleet, resource, name = turn.context.fleet, turn.resource, turn.claim.platform
    if (platform := turn.platform) is None:
        fault = "is not valid" if name in fleet.platforms else "does not exist"
        raise PlatformError(f"the AgentPlatform {name} {fault}")
    if (endpoint := resource.kind.endpoint(platform)) is None or turn.target is None:
        raise PlatformError(f"the AgentPlatform {name} has no {resource.kind.vendor} section")
    if (labels := fleet.labels.get(resource.namespace)) is None and platform.access is not None:
        raise PlatformError("the namespace's labels have not been seen yet")
    if (access := platform.access_for(labels or {})) is None:
        message = f"No access rule of the AgentPlatform {name} matches this namespace's labels."
        return Outcome(Reason.NAMESPACE_NOT_ALLOWED, f"{message} Ask a cluster admin for one.")
    may_look = bool(turn.memory.applied) or access.covers(turn.claim.name, turn.target.project)
    if may_look and (owner := ownership.rival(fleet, platform, turn.claim, resource.uid)):
        message = f"{owner} owns the agent {summary(turn.claim.name)}."
        return Outcome(
            Reason.NAME_CONFLICT, f"{message} Use another name, or delete one of the two."
        )
    secret = access.key_secret or endpoint.key_secret
    tenant = turn.context.tenants.get(name, platform)
    client = tenant.client(
        resource.kind,
        turn.target,
        secret,
        urgent=resource.is_stopped,
        switches_off=resource.is_stopped or resource.is_deleted,
    )
    return Seat(platform, access, turn.target, client, may_look)
