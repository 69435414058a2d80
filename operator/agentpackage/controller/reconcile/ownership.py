"""Which of the resources that name one agent may manage it."""

from typing import Any

from agentpackage.controller.cache import Cache
from agentpackage.controller.cached import Claim
from agentpackage.controller.reconcile.reconciliation import Reconciliation
from agentpackage.core.interfaces import Unknown
from agentpackage.core.planning import compare
from agentpackage.resources import names
from agentpackage.resources.agent import AgentResource
from agentpackage.resources.platform import PlatformSpec
from agentpackage.resources.sync import strictest

Resource = AgentResource[Any]


def other_owner(cache: Cache, platform: PlatformSpec, claim: Claim, uid: str) -> Resource | None:
    """The owner, if that is not `uid`: the one that has applied it, else the oldest permitted."""
    if len(entries := cache.claimants(claim)) < 2:
        return None
    # However many others name the agent, they need no look once one has applied it.
    resources = [entry.resource() for entry in [e for e in entries if e.applied_to] or entries]
    eligible = [r for r in resources if r.status.applied or _is_permitted(cache, platform, r)]
    owner = min(eligible, key=_rank, default=None)
    return owner if owner and owner.uid != uid else None


async def successor(run: Reconciliation[Any], platform: PlatformSpec) -> Resource | None:
    """The resource that owns the agent next, if it will take it over as it is."""
    cache = run.context.cache
    others = (e.resource() for e in cache.claimants(run.claim) if e.uid != run.resource.uid)
    eligible = (r for r in others if not r.is_deleted and _is_permitted(cache, platform, r))
    first = min(eligible, key=_rank, default=None)
    if first is None:
        return None
    whole = await run.context.read(cache.agents[first.uid])
    takes_over = await run.context.off_the_loop(
        whole.namespace, lambda: _takes_over(run, platform, whole)
    )
    return whole if takes_over else None


def _takes_over(run: Reconciliation[Any], platform: PlatformSpec, other: Resource) -> bool:
    kind, declared = other.kind, other.parse()
    rule = platform.access_for(run.context.cache.labels.get(other.namespace, {}))
    if isinstance(declared, list) or other.sync.suspend or not (rule and run.target):
        return False
    if kind.target(platform, other.document) != run.target:
        return False
    comparison = compare(kind.format, kind.bind(declared, run.target), run.observed)
    if rule.violations(kind.format, comparison.desired):
        return False
    if isinstance(run.observed, Unknown):  # It will send the same spec again, unless that waits.
        is_free = strictest(other.sync.approval, rule.approval) == "Never"
        is_new = other.annotation(names.FIRST_APPLY) is None and not run.observed.exists
        return is_free and is_new and run.record.is_applied(other.digest)
    return not comparison.plan().changes


def _rank(resource: Resource) -> tuple[bool, str, bool, str]:
    # Timestamps are in whole seconds. In a tie, the one that may already have written goes first.
    created = resource.metadata["creationTimestamp"]
    return not resource.status.applied, created, not resource.has_finalizer, resource.uid


def _is_permitted(cache: Cache, platform: PlatformSpec, resource: Resource) -> bool:
    access = platform.access_for(cache.labels.get(resource.namespace, {}))
    target = resource.kind.target(platform, resource.document)
    return bool(access and target and access.covers(resource.agent_name, target.project))
