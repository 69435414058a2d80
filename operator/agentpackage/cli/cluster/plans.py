"""The plans that wait, read whole, and grouped so that a reviewer reads each change once."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from agentpackage.cli import changes
from agentpackage.cli.changes import Line
from agentpackage.cli.cluster.selection import Resource
from agentpackage.cli.cluster.status import PENDING, reason_of
from agentpackage.cli.output import progress, say
from agentpackage.core.data import at, digest
from agentpackage.core.plan import Change, Effect, tally
from agentpackage.core.text import count, is_summary
from agentpackage.core.validation import check_live
from agentpackage.kube.client import Kube
from agentpackage.kube.errors import KubeError
from agentpackage.resources.names import AGENT_REVISION
from agentpackage.resources.revision import RevisionSpec
from agentpackage.resources.status import WaitingPlan

AT_ONCE = 16
# Grouping ignores these, since one commit usually gives each agent a different version.
VERSION_PATHS = ("spec.package.version", "spec.version")


@dataclass(frozen=True)
class WholePlan:
    resource: Resource
    id: str
    action: str
    changes: Sequence[Change]
    # What could not be shown, and why.
    not_shown: str | None = None

    @cached_property
    def version(self) -> Change | None:
        found = (c for c in self.changes if c.path in VERSION_PATHS and c.effect is Effect.NEUTRAL)
        return next(found, None)

    @cached_property
    def lines(self) -> tuple[Line, ...]:
        """Every change but that of the version."""
        return tuple(row for c in self.changes if c is not self.version for row in changes.lines(c))


async def read(kube: Kube, resources: Sequence[Resource]) -> list[WholePlan]:
    """A plan about an older generation can no longer be approved, and is left out."""
    slots = asyncio.Semaphore(AT_ONCE)

    async def one(resource: Resource, plan: WaitingPlan) -> WholePlan:
        async with slots:
            return await _whole(kube, resource, plan)

    waiting = (r for r in resources if reason_of(r) != PENDING)
    tasks = [asyncio.create_task(one(r, r.status.plan)) for r in waiting if r.status.plan]
    return [await task for task in progress(tasks, "Reading", from_count=100)]


def batch_id(plans: Sequence[WholePlan]) -> str:
    return digest(sorted(plan.id for plan in plans))


def grouped(plans: Sequence[WholePlan]) -> list[list[WholePlan]]:
    """Groups plans with the same changes, largest first. One that is cut short stays alone."""
    groups: dict[object, list[WholePlan]] = defaultdict(list)
    for plan in plans:
        groups[plan.action, plan.lines, plan.not_shown and plan.id].append(plan)
    return sorted(groups.values(), key=len, reverse=True)


def show(group: Sequence[WholePlan]) -> None:
    first = group[0]
    if len(group) == 1:
        say(str(first.resource), bold=True)
        say(f"Plan {first.id} ({first.action.lower()}): {tally(first.changes)}", bold=True)
        changes.show(first.changes)
    else:
        say(f"{count(len(group), 'agent')} share this plan ({first.action.lower()})", bold=True)
        for line in first.lines:
            say(*line)
        say("They are:", bold=True)
        for plan in group:
            version = plan.version and f", version {plan.version.old or '-'} -> {plan.version.new}"
            say(f"  {plan.resource}, plan {plan.id}{version or ''}")
    if first.not_shown:
        say(f"NOT SHOWN: {first.not_shown}.", "yellow", bold=True)


async def _whole(kube: Kube, resource: Resource, plan: WaitingPlan) -> WholePlan:
    if plan.revision is None:
        return _from_status(resource, plan, "the operator has not stored the plan")
    try:
        raw = await kube.request("GET", AGENT_REVISION.path(resource.namespace, plan.revision))
    except KubeError as error:
        return _from_status(resource, plan, f"its AgentRevision cannot be read: {error}")
    stored = check_live(RevisionSpec, raw["spec"])
    if isinstance(stored, list) or stored.plan_id != plan.id:
        return _from_status(resource, plan, "its AgentRevision is not this plan's")
    whole = stored.changes or []
    cut = [change.path for change in whole if change.is_cut]
    not_shown = _not_shown(cut, stored.omitted, "the plan is too large to store")
    return WholePlan(resource, plan.id, plan.action, [change.change for change in whole], not_shown)


def _from_status(resource: Resource, plan: WaitingPlan, why: str) -> WholePlan:
    """The status shortens long values, so the declared ones are taken from the spec."""
    shown = list(_with_declared_values(resource, plan))
    cut = [c.path for c in shown if is_summary(c.old) or is_summary(c.new)]
    return WholePlan(resource, plan.id, plan.action, shown, _not_shown(cut, plan.omitted, why))


def _with_declared_values(resource: Resource, plan: WaitingPlan) -> Iterator[Change]:
    for change in plan.changes:
        declared = at(resource.raw, change.path) if is_summary(change.to) else None
        yield Change(change.path, change.from_, declared or change.to, Effect(change.effect))


def _not_shown(cut: Sequence[str], omitted: int | None, why: str) -> str | None:
    parts = [f"the whole values at {', '.join(dict.fromkeys(cut))}"] if cut else []
    parts += [count(omitted, "more change")] if omitted else []
    if not parts:
        return None
    return f"{', and '.join(parts)}, because {why}. `agentpkg plan` shows them, with a key"
