"""Observes the agent, and gathers the plan and the facts that deciding needs."""

from dataclasses import dataclass
from typing import Generic

from agentpackage.controller.decision import Situation
from agentpackage.controller.reconcile.access import PlatformAccess
from agentpackage.controller.reconcile.outcome import NOT_COMPARED, Unchecked, Waiting
from agentpackage.controller.reconcile.reconciliation import Reconciliation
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


async def observe(run: Reconciliation[Doc], access: PlatformAccess[Doc]) -> Observation[Doc]:
    """Read the agent, and bring what we remember of our own stops into line with it."""
    observed, intent = await access.client.observe(run.claim.name), run.record.intent
    if isinstance(observed, Live) and observed.running:
        if run.record.stopped_by_us and not run.resource.is_stopped:
            run.record = run.record.with_applied(stopped_by_us=False)
        if not (run.resource.is_deleted or run.resource.is_stopped):
            await run.context.tombstones.forget(run.tombstone)
    elif isinstance(observed, Live) and intent and intent.stops:
        took_effect = run.resource.kind.format.fingerprint(observed.doc) == intent.fingerprint
        run.record = run.record.with_applied(stopped_by_us=took_effect or run.record.stopped_by_us)
    return observed


def manages(run: Reconciliation[Doc], observed: Observation[Doc]) -> bool:
    """Whether this resource has applied the agent, perhaps without living to report it."""
    if run.record.applied or not isinstance(observed, Live):
        return bool(run.record.applied)
    return run.record.recognises(run.resource.kind.format.fingerprint(observed.doc))


async def propose(
    run: Reconciliation[Doc], access: PlatformAccess[Doc], declared: Doc, observed: Observation[Doc]
) -> Proposal[Doc]:
    resource, record, kind = run.resource, run.record, run.resource.kind.format
    is_managed, stopped_by_us = manages(run, observed), await _stopped_by_us(run, observed)
    comparison = compare(kind, declared, observed, resource.ignore, stopped_by_us=stopped_by_us)
    restarts = stopped_by_us and kind.runs(declared) and not isinstance(observed, Absent)
    spec_changed = restarts or not record.is_applied(resource.digest)
    if isinstance(observed, Unknown) and not spec_changed:
        plan = Plan(())
    else:
        plan = comparison.plan(with_records=spec_changed and bool(record.applied))
    plan_id = _plan_id(run, comparison, plan)
    ceiling = access.rule.ceiling
    excess = resource.placed(kind.exceeds(comparison.desired, ceiling) if ceiling else [])
    situation = Situation(
        plan,
        spec_changed=spec_changed,
        corrects_drift=resource.sync.on_drift == "Correct",
        approval=strictest(resource.sync.approval, access.rule.approval),
        is_approved=resource.annotation(names.APPROVE) == plan_id,
        exceeds_ceiling=bool(excess),
        was_sent=record.result(resource.digest) is not None,
        undoes_outside_stop=comparison.switches_on and not stopped_by_us,
        changes_stranger=comparison.is_running and not is_managed,
        overwrites_unreadable=isinstance(observed, Unknown) and observed.exists,
    )
    once_declared = (record.applied and record.applied.sticky) or []
    warnings = resource.placed(comparison.warnings(once_declared, resource.ignore))
    waiting = Waiting(plan_id, plan)
    return Proposal(comparison, situation, waiting, is_managed, stopped_by_us, excess, warnings)


async def _stopped_by_us(run: Reconciliation[Doc], observed: Observation[Doc]) -> bool:
    if run.record.applied:
        return run.record.stopped_by_us
    return isinstance(observed, Live) and await run.context.tombstones.has(run.tombstone)


def _plan_id(run: Reconciliation[Doc], comparison: Comparison[Doc], plan: Plan) -> str:
    """The desired agent and the changes that lead to it stand for the live one too."""
    if not plan.changes:
        return ""
    resource, changes = run.resource, [(c.path, c.old, c.new) for c in plan.changes]
    when = resource.uid, resource.generation, run.record.target, run.record.count
    return digest(when, comparison.desired.wire(), changes)
