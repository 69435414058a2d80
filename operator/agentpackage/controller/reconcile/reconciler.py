"""One reconcile: validate, observe, plan, decide, record intent, act, read back, report."""

from dataclasses import replace

from agentpackage.controller.decision import Verdict, decide, why_it_waits
from agentpackage.controller.reconcile import apply, delete, stop
from agentpackage.controller.reconcile.access import PlatformAccess, access_for
from agentpackage.controller.reconcile.outcome import ADVICE, Outcome, Unchecked, refused
from agentpackage.controller.reconcile.plan import Proposal, observe, propose
from agentpackage.controller.reconcile.reconciliation import Reconciliation
from agentpackage.controller.reconcile.status import approve_command
from agentpackage.core.interfaces import Absent, Doc, PlatformError, Unknown
from agentpackage.core.problem import invalid
from agentpackage.core.reason import PROGRESSING, Reason
from agentpackage.resources import names
from agentpackage.resources.agent import AgentResource

# A failed check leaves these alone: an outage must not turn a whole fleet red.
SETTLED = (Reason.SYNCED, Reason.MISSING, Reason.CEILING_EXCEEDED)
# A suspension does not keep these, since nothing would ever correct them.
PASSING = (*PROGRESSING, Reason.AWAITING_APPROVAL, Reason.STOPPED, Reason.INVALID)


async def reconcile(run: Reconciliation[Doc]) -> Outcome | None:
    """None once a deleted resource has been let go."""
    outcome: Outcome | None
    try:
        if run.resource.is_deleted:
            outcome = await delete.finalize(run)
        elif run.resource.is_stopped:
            outcome = await stop.stop(run)
        elif run.resource.sync.suspend:
            outcome = _suspended(run)
        else:
            outcome = await _converge(run)
    except PlatformError as error:
        outcome = _failed(run, error)
    if outcome:
        await run.report(outcome)
        await run.remove_approval(outcome.spent_approval)
    return outcome


async def _converge(run: Reconciliation[Doc]) -> Outcome:
    resource = run.resource
    if isinstance(declared := resource.parse(), list):
        return refused(Reason.INVALID, declared)
    if isinstance(access := access_for(run), Outcome):
        return access
    declared = resource.kind.bind(declared, access.target)
    if not access.may_look and (ceiling := access.rule.ceiling):
        excess = resource.kind.format.exceeds(declared, ceiling)
        return refused(Reason.CEILING_EXCEEDED, resource.placed(excess))

    proposal = await propose(run, access, declared, await observe(run, access))
    verdict = decide(proposal.situation)
    outcome = await _objection(run, access, proposal, verdict)
    if not outcome and verdict is Verdict.APPLY:
        intent = await apply.record_intent(run, proposal)
        outcome = await apply.act(run, access, proposal, intent)
    elif not outcome:
        outcome = await _without_writing(run, proposal, verdict)
    return await _spend_permissions(run, resource, proposal, _with_findings(outcome, proposal))


async def _spend_permissions(
    run: Reconciliation[Doc], before: AgentResource[Doc], proposal: Proposal[Doc], outcome: Outcome
) -> Outcome:
    """Left in place, a tombstone or an approval would undo a later stop by someone else."""
    if run.record.applied:
        await run.context.tombstones.forget(run.tombstone)
    count = before.status.applied.count if before.status.applied else 0
    if proposal.situation.is_approved and run.record.count == count:
        return outcome  # The platform has yet to take the plan.
    return replace(outcome, spent_approval=before.annotation(names.APPROVE))


async def _objection(
    run: Reconciliation[Doc], access: PlatformAccess[Doc], proposal: Proposal[Doc], verdict: Verdict
) -> Outcome | None:
    """What can be told without a write, so that nobody approves a plan that is bound to fail."""
    comparison, observed = proposal.comparison, proposal.comparison.observed
    if isinstance(observed, Unknown) and run.resource.ignore:
        problem = invalid("spec.sync.ignore", f"cannot keep live values: {observed.why}")
        return refused(Reason.INVALID, [problem])
    refusal = None
    if verdict in (Verdict.APPLY, Verdict.WAIT, Verdict.REFUSE):
        refusal = comparison.conflict() or await access.client.preflight(comparison.desired)
    problems = run.resource.placed(refusal.problems) if refusal else []
    adopts_excess = verdict is Verdict.KEEP and proposal.excess and not proposal.is_managed
    if verdict is Verdict.REFUSE or adopts_excess:
        return refused(Reason.CEILING_EXCEEDED, [*proposal.excess, *problems])
    return refused(refusal.reason, problems) if refusal else None


async def _without_writing(
    run: Reconciliation[Doc], proposal: Proposal[Doc], verdict: Verdict
) -> Outcome:
    resource, waiting = run.resource, proposal.waiting
    if verdict is Verdict.KEEP or proposal.is_managed:
        await run.ensure_finalizer()
    if verdict is Verdict.KEEP:
        return apply.keep(run, proposal)
    if verdict is Verdict.LEAVE_TO_PLATFORM:
        return apply.left_to_platform(run, waiting.plan.changes)
    approve = approve_command(resource, waiting)
    if verdict is Verdict.WAIT:
        message = f"The plan, {waiting.plan}, waits because {why_it_waits(proposal.situation)}."
        return Outcome(
            Reason.AWAITING_APPROVAL, f"{message} To apply it: {approve}.", waiting=waiting
        )
    run.record = run.record.intending(None)
    if isinstance(proposal.comparison.observed, Absent):
        message = f"The agent is gone from the platform. To create it again: {approve}."
        return Outcome(Reason.MISSING, message, proposal.drift, waiting)
    return replace(apply.synced(proposal.comparison, proposal.drift), waiting=waiting)


def _with_findings(outcome: Outcome, proposal: Proposal[Doc]) -> Outcome:
    """A ceiling does not hold back a plan that narrows, but what stays above it is reported."""
    if proposal.excess and outcome.reason is Reason.SYNCED:
        excess = refused(Reason.CEILING_EXCEEDED, proposal.excess)
        outcome = replace(excess, drift=outcome.drift, waiting=outcome.waiting)
    elif outcome.problems:
        outcome = replace(outcome, drift=proposal.drift)
    problems = list(dict.fromkeys([*outcome.problems, *proposal.excess]))
    return replace(outcome, problems=problems, warnings=proposal.warnings)


def _suspended(run: Reconciliation[Doc]) -> Outcome:
    reason = run.resource.status.reason
    if run.record.is_applied(run.resource.digest) and reason not in PASSING:
        return Outcome(None, drift=None)
    message = "The spec is not in force, and nothing is sent until spec.sync.suspend is false."
    return Outcome(Reason.SUSPENDED, message)


def _failed(run: Reconciliation[Doc], error: PlatformError) -> Outcome:
    resource, reason = run.resource, run.resource.status.reason
    if resource.is_stopped:
        is_settled = reason == Reason.STOPPED
    else:
        is_settled = reason in SETTLED and run.record.is_applied(resource.digest)
    if is_settled:
        return Outcome(
            None, drift=Unchecked("CheckFailed", f"The check failed: {error}."), failed=True
        )
    what = "The agent may still be running" if resource.is_stopped else "Not applied yet"
    return Outcome(error.reason, f"{what}: {error}. {ADVICE[error.reason]}", failed=True)
