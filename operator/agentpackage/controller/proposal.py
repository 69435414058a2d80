"""Observes the agent, and gathers the plan and the facts that deciding needs."""

from dataclasses import dataclass
from typing import Generic

from agentpackage.controller.decision import Situation
from agentpackage.controller.outcome import NOT_COMPARED, Unchecked, Waiting
from agentpackage.controller.seat import Seat
from agentpackage.controller.turn import Turn
from agentpackage.core.data import digest
from agentpackage.core.interfaces import Absent, Doc, Live, Observation, Unknown
from agentpackage.core.plan import Change, Plan
from agentpackage.core.planning import Comparison, compare
from agentpackage.core.problem import Problem
from agentpackage.resources import names
from agentpackage.resources.sync import strictest


@dataclass(frozen=True)
class Proposal(Generic[Doc]):
    comparison: Comparison[Doc]
    situation: Situation
    waiting: Waiting
    is_managed: bool
    stopped_by_us: bool
    excess: list[Problem]
    warnings: list[Problem]

    @property
    def drift(self) -> tuple[Change, ...] | Unchecked:
        """Against a changed spec, an edit on the platform cannot be told from the change."""
        return NOT_COMPARED if self.situation.spec_changed else drift_of(self.comparison)


def drift_of(comparison: Comparison[Doc]) -> tuple[Change, ...] | Unchecked:
    if isinstance(comparison.observed, Unknown):
        return Unchecked("Unreadable", f"Drift is not known: {comparison.observed.why}.")
    return comparison.drift()


async def observe(turn: Turn[Doc], seat: Seat[Doc]) -> Observation[Doc]:
    """Read the agent, and bring what we remember of our own stops into line with it."""
    observed, intent = await seat.client.observe(turn.claim.name), turn.memory.intent
    if isinstance(observed, Live) and observed.running:
        if turn.memory.stopped_by_us and not turn.resource.is_stopped:
            turn.memory = turn.memory.with_applied(stopped_by_us=False)
        if not (turn.resource.is_deleted or turn.resource.is_stopped):
            await turn.context.tombstones.forget(turn.tombstone)
    elif isinstance(observed, Live) and intent and intent.stops:
        took_effect = turn.resource.kind.format.fingerprint(observed.doc) == intent.fingerprint
        turn.memory = turn.memory.with_applied(
            stopped_by_us=took_effect or turn.memory.stopped_by_us
        )
    return observed


def manages(turn: Turn[Doc], observed: Observation[Doc]) -> bool:
    """Whether this resource has applied the agent, perhaps without living to report it."""
    if turn.memory.applied or not isinstance(observed, Live):
        return bool(turn.memory.applied)
    return turn.memory.recognises(turn.resource.kind.format.fingerprint(observed.doc))


async def propose(
    turn: Turn[Doc], seat: Seat[Doc], declared: Doc, observed: Observation[Doc]
) -> Proposal[Doc]:
    resource, memory, kind = turn.resource, turn.memory, turn.resource.kind.format
    is_managed, stopped_by_us = manages(turn, observed), await _stopped_by_us(turn, observed)
    comparison = compare(kind, declared, observed, resource.ignore, stopped_by_us=stopped_by_us)
    restarts = stopped_by_us and kind.runs(declared) and not isinstance(observed, Absent)
    spec_changed = restarts or not memory.is_applied(resource.digest)
    if isinstance(observed, Unknown) and not spec_changed:
        plan = Plan(())
    else:
        plan = comparison.plan(with_records=spec_changed and bool(memory.applied))
    plan_id = _plan_id(turn, comparison, plan)
    ceiling = seat.access.ceiling
    excess = resource.placed(kind.exceeds(comparison.desired, ceiling) if ceiling else [])
    situation = Situation(
        plan,
        spec_changed=spec_changed,
        corrects_drift=resource.sync.on_drift == "Correct",
        approval=strictest(resource.sync.approval, seat.access.approval),
        is_approved=resource.annotation(names.APPROVE) == plan_id,
        exceeds_ceiling=bool(excess),
        was_sent=memory.result(resource.digest) is not None,
        undoes_outside_stop=comparison.switches_on and not stopped_by_us,
        changes_stranger=comparison.is_running and not is_managed,
        overwrites_unreadable=isinstance(observed, Unknown) and observed.exists,
    )
    once_declared = (memory.applied and memory.applied.sticky) or []
    warnings = resource.placed(comparison.warnings(once_declared, resource.ignore))
    waiting = Waiting(plan_id, plan)
    return Proposal(comparison, situation, waiting, is_managed, stopped_by_us, excess, warnings)


async def _stopped_by_us(turn: Turn[Doc], observed: Observation[Doc]) -> bool:
    if turn.memory.applied:
        return turn.memory.stopped_by_us
    return isinstance(observed, Live) and await turn.context.tombstones.has(turn.tombstone)


def _plan_id(turn: Turn[Doc], comparison: Comparison[Doc], plan: Plan) -> str:
    """The desired agent and the changes that lead to it stand for the live one too."""
    if not plan.changes:
        return ""
    resource, changes = turn.resource, [(c.path, c.old, c.new) for c in plan.changes]
    when = resource.uid, resource.generation, turn.memory.target, turn.memory.count
    return digest(when, comparison.desired.wire(), changes)
