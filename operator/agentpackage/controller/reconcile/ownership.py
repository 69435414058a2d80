"""Which of the resources that name one agent may manage it."""

from typing import Any

from agentpackage.controller.cache import Cache
from agentpackage.controller.cached import Claim
from agentpackage.core.reason import Reason
from agentpackage.resources.agent import AgentResource
from agentpackage.resources.platform import PlatformSpec

Resource = AgentResource[Any]


def other_owner(cache: Cache, platform: PlatformSpec, claim: Claim, uid: str) -> Resource | None:
    """The owner, if that is not `uid`: the one that has applied it, else the oldest permitted."""
    if len(entries := cache.claimants(claim)) < 2:
        return None
    resources = [entry.resource() for entry in entries]
    eligible = [r for r in resources if r.status.applied or _is_permitted(cache, platform, r)]
    owner = min(eligible, key=_rank, default=None)
    return owner if owner and owner.uid != uid else None


def successor(cache: Cache, platform: PlatformSpec, claim: Claim) -> Resource | None:
    """A resource that waits to take the agent over from an owner that is being deleted."""
    waiting = (
        e.resource() for e in cache.claimants(claim) if e.reason in ("", Reason.NAME_CONFLICT)
    )
    return next(
        (r for r in waiting if not r.is_deleted and _is_permitted(cache, platform, r)), None
    )


def _rank(resource: Resource) -> tuple[bool, str, bool, str]:
    # Timestamps are in whole seconds. In a tie, the one that may already have written goes first.
    created = resource.metadata["creationTimestamp"]
    return not resource.status.applied, created, not resource.has_finalizer, resource.uid


def _is_permitted(cache: Cache, platform: PlatformSpec, resource: Resource) -> bool:
    access = platform.access_for(cache.labels.get(resource.namespace, {}))
    target = resource.kind.target(platform, resource.document)
    return bool(access and target and access.covers(resource.agent_name, target.project))
