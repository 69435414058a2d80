"""Holds a spec against the live agent, and gathers the facts that deciding needs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Generic, cast

from agentpackage.controller.decision import Situation, situation_of
from agentpackage.controller.reconcile import waiting
from agentpackage.controller.reconcile.access import PlatformAccess
from agentpackage.controller.reconcile.outcome import Unchecked, Waiting
from agentpackage.controller.reconcile.reconciliation import Reconciliation
from agentpackage.controller.reconcile.state import Ownership, State, is_off_by_us
from agentpackage.core.data import digest, put
from agentpackage.core.interfaces import Absent, Doc, Live, Unknown
from agentpackage.core.plan import Change, Effect, Plan, widest_first
from agentpackage.core.planning import Comparison, compare
from agentpackage.core.problem import Problem
from agentpackage.outermind.rules import EXCEPTIONS
from agentpackage.resources import callers, names
from agentpackage.resources.status import Caller
from agentpackage.resources.sync import Approval, strictest

TAKE_OVER = Change("", "not managed", "managed, with its ignored values as they are", Effect.WIDENS)


@dataclass(frozen=True)
class Proposal(Generic[Doc]):
    comparison: Comparison[Doc]
    situation: Situation
    waiting: Waiting
    # Of the spec that it would apply.
    digest: str
    is_managed: bool
    stopped_by_us: bool
    excess: list[Problem]
    warnings: list[Problem]


def drift_of(comparison: Comparison[Doc]) -> tuple[Change, ...] | Unchecked:
    if isinstance(comparison.observed, Unknown):
        return Unchecked.unreadable(comparison.observed.why)
    return comparison.drift()


def propose(
    run: Reconciliation[Doc], access: PlatformAccess[Doc], state: State, declared: Doc
) -> Proposal[Doc]:
    """To make the agent what the resource declares."""
    record, kind = run.record, run.resource.kind.format
    restarts = is_off_by_us(record) and kind.runs(declared) and not isinstance(run.observed, Absent)
    spec_changed = restarts or not record.is_applied(run.resource.digest)
    as_if = partial(_propose, run, access, state, declared, run.resource.digest)
    if spec_changed and not restarts and _is_applied_but_for_lookups(run):
        # Nobody edited the spec, so a caller that arrives is no licence to overwrite drift.
        unedited = as_if(spec_changed=False)
        if _undoes_drift(run, unedited.situation.plan):
            return unedited
    return as_if(spec_changed=spec_changed)


def propose_correction(
    run: Reconciliation[Doc], access: PlatformAccess[Doc], state: State, applied: Doc
) -> Proposal[Doc]:
    """To put back what was last applied, while a newer spec is not in force."""
    assert run.record.applied
    proposal = _propose(run, access, state, applied, run.record.applied.digest, spec_changed=False)
    return replace(proposal, situation=replace(proposal.situation, is_approved=False))


def equals_spec(run: Reconciliation[Doc], declared: Doc) -> bool:
    """Without `ignore`, under which any agent could be made to look like the spec."""
    kind = run.resource.kind.format
    return (
        isinstance(run.observed, Live) and not compare(kind, declared, run.observed).plan().changes
    )


def approval_in_force(run: Reconciliation[Doc], access: PlatformAccess[Doc]) -> Approval:
    """An edit cannot lower `approval` for itself: the earlier value holds until it is applied."""
    earlier = cast(Approval, run.record.notes.approval or "Never")
    return strictest(run.resource.sync.approval, access.rule.approval, earlier)


def _propose(
    run: Reconciliation[Doc],
    access: PlatformAccess[Doc],
    state: State,
    declared: Doc,
    spec_digest: str,
    *,
    spec_changed: bool,
) -> Proposal[Doc]:
    resource, record, kind = run.resource, run.record, run.resource.kind.format
    stopped_by_us = is_off_by_us(record)
    comparison = compare(
        kind,
        declared,
        run.observed,
        resource.ignore,
        stopped_by_us=stopped_by_us,
        rewrites=record.rewrites,
    )
    plan = _plan(run, state, comparison, spec_changed=spec_changed)
    before = run.applied_callers
    now = resource.callers if spec_digest == resource.digest else before
    plan = _with_callers(plan, now, before)
    plan_id = _plan_id(run, comparison, plan, now)
    excess = resource.placed(access.rule.violations(kind, comparison.desired))
    missed = access.rule.misses(kind, comparison.live) if comparison.live else []
    situation = replace(
        situation_of(
            plan,
            state,
            runs=kind.runs(comparison.desired),
            was_off_elsewhere=bool(record.applied and record.notes.is_off_elsewhere),
            has_own_mark=record.has_own_mark,
        ),
        lifts_lost_stop=bool(record.notes.start_needs_approval) and kind.runs(comparison.desired),
        spec_changed=spec_changed,
        corrects_drift=resource.sync.on_drift == "Correct",
        approval=approval_in_force(run, access),
        is_approved=resource.annotation(names.APPROVE) == plan_id,
        exceeds_ceiling=bool(excess),
        newly_misses=not set(access.rule.misses(kind, comparison.desired)) <= set(missed),
        moves_reference=callers.is_taken_over(now, before),
        only_sends_ids=_only_sends_ids(run, plan),
        was_sent=record.result(spec_digest) is not None,
    )
    once_declared = (record.applied and record.applied.sticky) or []
    warnings = resource.placed(comparison.warnings(once_declared, resource.ignore))
    warnings += resource.limit_warnings() if record.is_applied(resource.digest) else []
    warnings += waiting.warnings(run)
    is_managed = state.ownership is Ownership.OURS and not record.has_tombstone
    return Proposal(
        comparison,
        situation,
        Waiting(plan_id, plan),
        spec_digest,
        is_managed,
        stopped_by_us,
        excess,
        warnings,
    )


def _plan(
    run: Reconciliation[Doc], state: State, comparison: Comparison[Doc], *, spec_changed: bool
) -> Plan:
    if isinstance(run.observed, Unknown) and not spec_changed:
        return Plan(())
    plan = comparison.plan(with_records=spec_changed and bool(run.record.applied))
    is_stranger = state.ownership is Ownership.UNMANAGED and isinstance(run.observed, Live)
    if is_stranger and not plan.changes and not equals_spec(run, comparison.declared):
        return Plan((TAKE_OVER,))
    return plan


def _with_callers(plan: Plan, now: Sequence[Caller], before: Sequence[Caller]) -> Plan:
    if not (now or before):
        return plan

    def effect(change: Change) -> Effect:
        # A new agent has nothing to lose, and an id adds nothing to the name that was approved.
        is_moot = (
            plan.creates if change.effect is Effect.NARROWS else callers.is_arrival(change, before)
        )
        return Effect.NEUTRAL if is_moot else change.effect

    changes = callers.planned(plan.changes, now, before)
    return replace(plan, changes=widest_first(replace(c, effect=effect(c)) for c in changes))


def _is_applied_but_for_lookups(run: Reconciliation[Any]) -> bool:
    """Whether this spec was applied, when its references may have stood for something else."""
    resource, record, before = run.resource, run.record, tuple(run.applied_callers)
    if not (record.applied and before and callers.are_same_references(resource.callers, before)):
        return False
    return replace(resource, callers=before).digest == record.applied.digest


def _undoes_drift(run: Reconciliation[Any], plan: Plan) -> bool:
    now, before = run.resource.callers, run.applied_callers
    return plan.creates or not all(callers.is_from_lookup(c, now, before) for c in plan.changes)


def _only_sends_ids(run: Reconciliation[Any], plan: Plan) -> bool:
    resource, before = run.resource, tuple(run.applied_callers)
    if not before or plan.creates or not run.record.applied:
        return False
    if isinstance(run.observed, Unknown):  # Its plan is the whole spec, so compare the specs.
        was = {str(caller): caller.agent_id for caller in before}
        are_same = all(was.get(str(c), "") in (None, c.agent_id) for c in resource.callers)
        return are_same and _is_applied_but_for_lookups(run) and not run.record.stopped_by_us
    return all(callers.is_arrival(change, before) for change in plan.changes)


def _plan_id(
    run: Reconciliation[Doc], comparison: Comparison[Doc], plan: Plan, now: Sequence[Caller]
) -> str:
    """The desired agent and the changes that lead to it stand for the live one too."""
    if not plan.changes:
        return ""
    resource, desired = run.resource, comparison.desired.wire()
    when = resource.uid, resource.generation, run.record.target, run.record.count
    changes = [c for c in plan.changes if not callers.is_arrival(c, run.applied_callers)]
    if now:  # By name, so that an id that arrives does not void an approval.
        desired = put(desired, EXCEPTIONS, sorted(map(str, now)))
    return digest(when, desired, [(c.path, c.old, c.new) for c in changes])
