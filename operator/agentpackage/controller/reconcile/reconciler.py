"""One reconcile: validate, observe, classify, plan, decide, act, record, report."""

import logging
from dataclasses import replace

from agentpackage.controller.decision import Verdict, decide, why_it_waits
from agentpackage.controller.reconcile import (
    apply,
    delete,
    denies,
    drift,
    mailbox,
    people,
    revisions,
    stop,
    waiting,
)
from agentpackage.controller.reconcile.access import PlatformAccess, access_for
from agentpackage.controller.reconcile.observe import observe
from agentpackage.controller.reconcile.outcome import (
    ADVICE,
    NOT_COMPARED,
    Outcome,
    Unchecked,
    refused,
)
from agentpackage.controller.reconcile.plan import Proposal, drift_of, propose
from agentpackage.controller.reconcile.reconciliation import Reconciliation
from agentpackage.controller.reconcile.state import State
from agentpackage.controller.reconcile.status import approve_command
from agentpackage.controller.reconcile.writing import OvertakenError
from agentpackage.core.interfaces import Absent, Doc, PlatformError, Unknown
from agentpackage.core.problem import Problem, invalid
from agentpackage.core.reason import PROGRESSING, Reason
from agentpackage.kube.errors import KubeError
from agentpackage.kube.lease import NotLeaderError
from agentpackage.resources import callers, names

log = logging.getLogger(__name__)

# A failed check leaves these alone: an outage must not turn a whole fleet red.
SETTLED = (Reason.SYNCED, Reason.MISSING, Reason.CEILING_EXCEEDED)
# A suspension does not keep these, since nothing would ever correct them.
PASSING = (*PROGRESSING, Reason.AWAITING_APPROVAL, Reason.STOPPED, Reason.INVALID)


async def reconcile(run: Reconciliation[Doc]) -> Outcome | None:
    """None once a deleted resource has been let go."""
    try:
        if (outcome := await _outcome(run)) is None:
            return None
        run.is_acting = True
        if run.is_switching_off:  # Its status must not wait for a revision.
            await run.report(outcome)
        if not run.resource.is_deleted:
            outcome = await revisions.write(run, outcome)
            await run.report(outcome)
        await run.remove_approval(outcome.spent_approval)
        await run.tidy_up()
        return outcome
    finally:
        run.held.close()
        revisions.write_in_background(run)


async def _outcome(run: Reconciliation[Doc]) -> Outcome | None:
    resource = run.resource
    try:
        if resource.is_deleted:
            return await delete.finalize(run)
        await stop.put_back_if_vanished(run)
        if resource.is_stopped:
            return await stop.stop(run)
        await people.remove_stray_names(run)
        if run.record.anywhere:  # `kubectl replace` removes it.
            await run.ensure_finalizer()
        outcome = _suspended(run) if resource.sync.suspend else await _converge(run)
        return waiting.with_open_denies(run, outcome)
    except PlatformError as error:
        return _failed(run, error)
    except (KubeError, NotLeaderError, OvertakenError):
        raise
    except Exception as error:
        log.exception("The reconcile failed", extra={"resource": str(resource)})
        return _crashed(error)


async def _converge(run: Reconciliation[Doc], *, may_correct: bool = True) -> Outcome:
    resource = run.resource
    if isinstance(declared := await run.compute(resource.parse), list):
        return await _with_drift(run, refused(Reason.INVALID, declared))
    if isinstance(access := access_for(run), Outcome):
        return access
    declared = resource.kind.bind(declared, access.target)
    if not access.may_look and (ceiling := access.rule.ceiling):
        excess = resource.kind.format.exceeds(declared, ceiling)
        return await _with_drift(run, refused(Reason.CEILING_EXCEEDED, resource.placed(excess)))

    state = await observe(run, access)
    if run.resource.callers != resource.callers:  # A restored resource has recalled their ids.
        return await _converge(run, may_correct=may_correct)
    if hindrance := await _apply_with_earlier_callers(run, access, state):
        return await _with_drift(run, hindrance)
    proposal = await propose(run, access, run.state or state, declared)
    count = run.record.count
    outcome = _with_findings(await _carry_out(run, access, proposal), proposal)
    outcome = _spend_permissions(run, proposal, outcome, was_applied=run.record.count != count)
    if run.record.applied:
        run.note_approval(is_in_force=not (proposal.situation.spec_changed or outcome.waiting))
    if run.return_to_applied_project():
        return await _with_drift(run, outcome)
    if run.record.is_applied(resource.digest) and outcome.drift is not NOT_COMPARED:
        return outcome
    if not outcome.failed and await denies.send(run, access):
        return await _converge(run, may_correct=may_correct)
    may_correct = may_correct and not outcome.failed and proposal.situation.spec_changed
    with_drift = await drift.check(
        run, access, run.state or state, outcome, may_correct=may_correct
    )
    return with_drift or await _converge(run, may_correct=False)


async def _apply_with_earlier_callers(
    run: Reconciliation[Doc], access: PlatformAccess[Doc], state: State
) -> Outcome | None:
    """Another team can make a caller's name mean another agent. Only that should then wait."""
    earlier = callers.held_back(run.resource.callers, run.applied_callers)
    if earlier == run.resource.callers:
        return None
    with run.with_callers(earlier):
        if (declared := await run.declared()) is None:
            return None
        proposal = await propose(run, access, state, declared)
        is_free = decide(proposal.situation) in (Verdict.APPLY, Verdict.KEEP)
        if not (is_free and proposal.situation.spec_changed):
            return None
        outcome = await _carry_out(run, access, proposal)
    return None if outcome.reason is Reason.SYNCED else outcome


async def _with_drift(run: Reconciliation[Doc], outcome: Outcome) -> Outcome:
    """A mistake in the spec does not end the watch over an agent that runs."""
    run.return_to_applied_project()
    try:
        if not (run.record.applied or run.resource.has_finalizer):
            return outcome
        if isinstance(access := access_for(run), Outcome) or not access.may_look:
            return outcome
        state = await observe(run, access)
        await denies.send(run, access)
        with_drift = await drift.check(run, access, state, outcome, may_correct=True)
    except PlatformError as error:
        return replace(outcome, drift=Unchecked.failed(error))
    return with_drift or replace(outcome, drift=())


async def _carry_out(
    run: Reconciliation[Doc], access: PlatformAccess[Doc], proposal: Proposal[Doc]
) -> Outcome:
    verdict = decide(proposal.situation)
    try:
        if objection := await _objection(run, access, proposal, verdict):
            return objection
        if verdict is Verdict.APPLY:
            return waiting.for_smes(run, await apply.apply(run, access, proposal))
        if verdict is Verdict.KEEP and apply.owes_id(run, proposal):
            return await apply.learn_id(run, access, proposal)
    except PlatformError as error:
        return _failed(run, error)
    return await _without_writing(run, proposal, verdict)


async def _objection(
    run: Reconciliation[Doc], access: PlatformAccess[Doc], proposal: Proposal[Doc], verdict: Verdict
) -> Outcome | None:
    """What can be told without a write, so that nobody approves a plan that is bound to fail."""
    comparison, observed = proposal.comparison, proposal.comparison.observed
    situation = proposal.situation
    if isinstance(observed, Unknown) and run.resource.ignore:
        problem = invalid("spec.sync.ignore", f"cannot keep live values: {observed.why}")
        return refused(Reason.INVALID, [problem])
    refusal = None
    if verdict in (Verdict.APPLY, Verdict.WAIT, Verdict.REFUSE):
        refusal = comparison.conflict() or (
            proposal.resolved.refusal
            if proposal.resolved
            else await access.client.preflight(comparison.desired)
        )
    problems = run.resource.placed(refusal.problems) if refusal else []
    if refusal and refusal.reason is Reason.VERSION_CONFLICT and situation.is_foreign:
        problems = [replace(problems[0], path="spec.version")]  # The paths would say what differs.
    adopts_excess = verdict is Verdict.KEEP and proposal.excess and not proposal.is_managed
    if verdict is Verdict.REFUSE or adopts_excess:
        return refused(Reason.CEILING_EXCEEDED, [*proposal.excess, *problems])
    if refusal:
        return refused(refusal.reason, problems)
    if verdict not in (Verdict.APPLY, Verdict.WAIT):
        return await mailbox.refusal(run, access, proposal) if situation.only_adopts else None
    return (
        delete.too_many_orphans(run)
        or await mailbox.refusal(run, access, proposal)
        or waiting.for_callers(run, situation.plan, is_stranger=situation.changes_stranger)
    )


async def _without_writing(
    run: Reconciliation[Doc], proposal: Proposal[Doc], verdict: Verdict
) -> Outcome:
    resource, held = run.resource, proposal.waiting
    if verdict is Verdict.KEEP or proposal.is_managed:
        await run.ensure_finalizer()
    if verdict is Verdict.KEEP:
        return await apply.keep(run, proposal)
    if verdict is Verdict.LEAVE_TO_PLATFORM:
        return apply.left_to_platform(run, held.plan.changes)
    approve = approve_command(resource, held)
    if verdict is Verdict.WAIT:
        message = f"The plan, {held.plan}, waits because {why_it_waits(proposal.situation)}."
        if (left := run.tombstone) and left.namespace != resource.namespace:
            message += f" The namespace {left.namespace} had it last, and would lose it."
        return Outcome(Reason.AWAITING_APPROVAL, f"{message} To apply it: {approve}.", waiting=held)
    run.record, edits = run.record.intending(None), drift_of(proposal.comparison)
    if isinstance(proposal.comparison.observed, Absent):
        message = f"The agent is gone from the platform. To create it again: {approve}."
        return Outcome(Reason.MISSING, message, edits, held)
    return replace(apply.synced(proposal.comparison, edits), waiting=held)


def _with_findings(outcome: Outcome, proposal: Proposal[Doc]) -> Outcome:
    """A ceiling does not hold back a plan that narrows, but what stays above it is reported."""
    if proposal.excess and outcome.reason is Reason.SYNCED:
        excess = refused(Reason.CEILING_EXCEEDED, proposal.excess)
        outcome = replace(excess, drift=outcome.drift, waiting=outcome.waiting)
    if outcome.failed and not proposal.situation.spec_changed:  # The read before it did succeed.
        outcome = replace(outcome, drift=drift_of(proposal.comparison))
    problems = list(dict.fromkeys([*outcome.problems, *proposal.excess]))
    return replace(outcome, problems=problems, warnings=proposal.warnings)


def _spend_permissions(
    run: Reconciliation[Doc], proposal: Proposal[Doc], outcome: Outcome, *, was_applied: bool
) -> Outcome:
    """Left in place, a tombstone or an approval would undo a later stop by someone else."""
    run.spends_tombstone = bool(run.record.applied)
    if proposal.situation.is_approved and not was_applied:
        return outcome  # The platform has yet to take the plan.
    return replace(outcome, spent_approval=run.resource.annotation(names.APPROVE))


def _suspended(run: Reconciliation[Doc]) -> Outcome:
    if run.record.is_applied(run.resource.digest) and run.resource.status.reason not in PASSING:
        return Outcome(None, drift=None)
    message = "The spec is not in force, and nothing is sent until spec.sync.suspend is false."
    return Outcome(Reason.SUSPENDED, message)


def _failed(run: Reconciliation[Doc], error: PlatformError) -> Outcome:
    resource, reason = run.resource, run.resource.status.reason
    if resource.is_stopped:
        is_settled = bool(run.record.notes.stop_confirmed)
    else:
        is_settled = reason in SETTLED and run.record.is_applied(resource.digest)
    if is_settled:
        return Outcome(None, drift=Unchecked.failed(error), failed=True)
    what = "The agent may still be running" if resource.is_stopped else "Not applied yet"
    return Outcome(error.reason, f"{what}: {error}. {ADVICE[error.reason]}", failed=True)


def _crashed(error: Exception) -> Outcome:
    """Only its type, since its text could hold anything. The log has the traceback."""
    message = f"The operator failed on this resource with {type(error).__name__}"
    problem = Problem("internal_error", "spec", message)
    advice = "This is a bug in the operator; its log has the details. It is tried again."
    return Outcome(Reason.NOT_CONVERGING, f"{message}. {advice}", problems=[problem], failed=True)
