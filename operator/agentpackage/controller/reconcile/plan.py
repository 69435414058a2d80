"""Holds a spec against the live agent, and gathers the facts that deciding needs."""

from collections.abc import Mapping, Sequence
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
from agentpackage.core.interfaces import Absent, Doc, Kind, Live, Resolved, Unknown
from agentpackage.core.plan import Change, Effect, Plan, widest_first
from agentpackage.core.planning import Comparison, compare
from agentpackage.core.problem import Problem
from agentpackage.outermind.rules import EXCEPTIONS
from agentpackage.resources import callers, names
from agentpackage.resources.platform import mailbox_key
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
    # The mailbox that it would bind, unless the agent is this namespace's and has it already.
    new_mailbox: str | None
    resolved: Resolved | None = None


def drift_of(comparison: Comparison[Doc]) -> tuple[Change, ...] | Unchecked:
    if isinstance(comparison.observed, Unknown) and not comparison.switches_on:
        return Unchecked.unreadable(comparison.observed.why)
    return comparison.drift()


async def propose(
    run: Reconciliation[Doc], access: PlatformAccess[Doc], state: State, declared: Doc
) -> Proposal[Doc]:
    """To make the agent what the resource declares."""
    kind, observed = run.resource.kind.format, run.observed
    serves = isinstance(observed, Live) and kind.version(observed.doc) == kind.version(declared)
    is_pinned = serves or run.record.is_applied(run.resource.digest)
    resolved = None if is_pinned else await access.client.resolve(declared)
    pins = resolved.pins if resolved else None
    proposal = await run.compute(partial(_propose_spec, run, access, state, declared, pins))
    return replace(proposal, resolved=resolved) if resolved else proposal


def _propose_spec(
    run: Reconciliation[Doc],
    access: PlatformAccess[Doc],
    state: State,
    declared: Doc,
    pins: Mapping[str, str] | None,
) -> Proposal[Doc]:
    record, kind = run.record, run.resource.kind.format
    restarts = is_off_by_us(record) and kind.runs(declared) and not isinstance(run.observed, Absent)
    spec_changed = restarts or not record.is_applied(run.resource.digest)
    as_if = partial(_propose, run, access, state, declared, run.resource.digest, pins=pins)
    if spec_changed and not restarts and is_applied_but_for_lookups(run):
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
    kind, bounds = run.resource.kind.format, run.record.sticky_bounds(spec_changed=True)
    comparison = compare(kind, declared, run.observed, bounds=bounds)
    return comparison.live is not None and not comparison.plan().changes


def is_unseen(run: Reconciliation[Doc], state: State, declared: Doc) -> bool:
    """Whether the agent is someone else's, so that no plan may show it, nor tell if it equals the
    spec. When an admin gives a tenant a new URL, a resource still knows its own agent there."""
    return state.is_foreign and not (run.record.anywhere and equals_spec(run, declared))


def approval_in_force(run: Reconciliation[Doc], access: PlatformAccess[Doc]) -> Approval:
    """An edit cannot lower `approval` for itself: the earlier value holds until it is applied."""
    earlier = cast(Approval, run.record.notes.approval or "Never")
    return strictest(run.resource.sync.approval, access.platform.approval_for(access.rule), earlier)


def _propose(
    run: Reconciliation[Doc],
    access: PlatformAccess[Doc],
    state: State,
    declared: Doc,
    spec_digest: str,
    *,
    spec_changed: bool,
    pins: Mapping[str, str] | None = None,
) -> Proposal[Doc]:
    resource, record, kind = run.resource, run.record, run.resource.kind.format
    stopped_by_us, unseen = is_off_by_us(record), is_unseen(run, state, declared)
    comparison = compare(
        kind,
        declared,
        run.observed,
        # An agent must not keep what its new owner's approver was never shown.
        () if unseen else resource.ignore,
        stopped_by_us=stopped_by_us,
        rewrites=record.rewrites,
        bounds=record.sticky_bounds(spec_changed=spec_changed),
        pins=pins,
    )
    plan = _plan(run, state, comparison, spec_changed=spec_changed)
    only_adopts = unseen and not plan.changes
    plan, live = (comparison.blind_plan(), None) if unseen else (plan, comparison.live)
    before = run.applied_callers
    now = resource.callers if spec_digest == resource.digest else before
    plan = _with_callers(plan, now, before)
    plan_id = _plan_id(run, declared if unseen else comparison.desired, plan, now)
    excess = resource.placed(access.rule.violations(kind, comparison.desired))
    missed = access.rule.misses(kind, live) if live else []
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
        is_harmless=plan.creates and not record.anywhere and kind.is_harmless(comparison.desired),
        only_adopts=only_adopts,
        was_sent=record.result(spec_digest) is not None,
    )
    shown = compare(kind, declared, Absent()) if unseen else comparison
    warnings = resource.placed(shown.warnings(record.granted, resource.ignore))
    warnings += resource.limit_warnings() if record.is_applied(resource.digest) else []
    warnings += waiting.warnings(run)
    is_managed = state.ownership is Ownership.OURS and not record.may_start
    wanted, bound = (_mailbox(kind, doc) for doc in (comparison.desired, live))
    return Proposal(
        comparison,
        situation,
        Waiting(plan_id, plan),
        spec_digest,
        is_managed,
        stopped_by_us,
        excess,
        warnings,
        None if wanted == bound or (record.applied and wanted in run.entry.mailboxes) else wanted,
    )


def _mailbox(kind: Kind[Doc], doc: Doc | None) -> str | None:
    address = doc and kind.mailbox(doc)
    return mailbox_key(address) if address else None


def _plan(
    run: Reconciliation[Doc], state: State, comparison: Comparison[Doc], *, spec_changed: bool
) -> Plan:
    if isinstance(run.observed, Unknown) and not (spec_changed or comparison.switches_on):
        return Plan(())
    plan = comparison.plan(with_records=spec_changed and bool(run.record.applied))
    is_stranger = state.ownership is not Ownership.OURS and isinstance(run.observed, Live)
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


def is_applied_but_for_lookups(run: Reconciliation[Any]) -> bool:
    """Whether this spec was applied, when its references may have stood for something else."""
    resource, record, before = run.resource, run.record, tuple(run.applied_callers)
    if not (record.applied and before and callers.are_same_references(resource.callers, before)):
        return False
    return replace(resource, callers=before).digest == record.applied.digest


def _undoes_drift(run: Reconciliation[Any], plan: Plan) -> bool:
    now, before = run.resource.callers, run.applied_callers
    return plan.creates or not all(callers.is_from_lookup(c, now, before) for c in plan.changes)


def _only_sends_ids(run: Reconciliation[Any], plan: Plan) -> bool:
    return all(callers.is_arrival(change, run.applied_callers) for change in plan.changes)


def _plan_id(run: Reconciliation[Doc], doc: Doc, plan: Plan, now: Sequence[Caller]) -> str:
    """The desired agent and the changes that lead to it stand for the live one too."""
    if not plan.changes:
        return ""
    resource, desired = run.resource, doc.wire()
    when = resource.uid, resource.generation, run.record.target, run.record.count
    changes = [c for c in plan.changes if not callers.is_arrival(c, run.applied_callers)]
    if now:  # By name, so that an id that arrives does not void an approval.
        desired = put(desired, EXCEPTIONS, sorted(map(str, now)))
    return digest(when, desired, [(c.path, c.old, c.new) for c in changes])
