"""Carries out a plan: record the intent, write, read back, and note what the platform now has."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from agentpackage.controller.reconcile import mailbox, people, revisions
from agentpackage.controller.reconcile.access import PlatformAccess
from agentpackage.controller.reconcile.observe import look_until, note
from agentpackage.controller.reconcile.outcome import Outcome, Unchecked, refused
from agentpackage.controller.reconcile.plan import Proposal, drift_of
from agentpackage.controller.reconcile.reconciliation import Reconciliation
from agentpackage.controller.reconcile.state import fingerprints
from agentpackage.controller.reconcile.status import MOST_ENTRIES, short_changes
from agentpackage.core.data import at
from agentpackage.core.interfaces import (
    Absent,
    ChangedError,
    Doc,
    Done,
    Held,
    Live,
    Observation,
    PlatformError,
    Refused,
    StickyBounds,
    Unknown,
)
from agentpackage.core.plan import Change
from agentpackage.core.planning import Comparison, compare
from agentpackage.core.reason import Reason
from agentpackage.core.rewriting import looks_harmless, rewrite_id
from agentpackage.core.text import line, summary
from agentpackage.resources.revision import Cause
from agentpackage.resources.status import Approved, Intent

# It must be gone from the cluster before the agent is switched on, or the next stop would trust it.
CONFIRMED = "status.record.stopConfirmed"
DRIFT = "status.drift"


async def apply(
    run: Reconciliation[Doc], access: PlatformAccess[Doc], proposal: Proposal[Doc]
) -> Outcome:
    if refusal := await mailbox.refusal(run, access, proposal):
        return refusal
    if not (proposal.situation.spec_changed or run.record.intent):
        drift = proposal.comparison.drift()
        if short_changes(run.resource, drift, "declared", "live") != at(run.resource.raw, DRIFT):
            run.audit_drift(drift)  # It will be gone before a status shows it.
    before = run.record
    run.held.enter_context(mailbox.reserved(run, proposal))
    intent = await record_intent(run, proposal)
    try:
        return await act(run, access, proposal, intent)
    except ChangedError as error:
        if not (proposal.is_managed or before.is_first_apply_in_doubt):
            run.context.empty_marks.add(run.resource.uid)
        run.record = run.record.intending(before.intent)
        message = f"Not applied yet: {error}. It is planned again."
        return Outcome(Reason.APPLYING, message, failed=True)


def owes_id(run: Reconciliation[Doc], proposal: Proposal[Doc]) -> bool:
    """Whether an SME waits for this agent's id, and sending it again would change nothing."""
    # An intent with no result is left by an earlier try that got no answer.
    is_settled = run.record.is_applied(proposal.digest) and not run.record.result(proposal.digest)
    is_safe = is_settled and proposal.comparison.live is not None and not proposal.excess
    return is_safe and run.context.cache.references.wants_id_of(run.entry)


async def learn_id(
    run: Reconciliation[Doc], access: PlatformAccess[Doc], proposal: Proposal[Doc]
) -> Outcome:
    """Only an apply answers with an id. A failure is the SME's trouble, and not this resource's."""
    proposal = replace(proposal, situation=replace(proposal.situation, spec_changed=True))
    try:
        outcome = await apply(run, access, proposal)
    except PlatformError:
        return replace(_synced(run, proposal.comparison), failed=True)
    if not run.record.notes.was_refused:
        return outcome
    run.record = run.record.intending(None).noting(was_refused=False, gives_no_id=True)
    return _synced(run, proposal.comparison)


async def record_intent(run: Reconciliation[Doc], proposal: Proposal[Doc]) -> Intent:
    """After a crash or a lost answer, this is how we know that we may have applied."""
    kind, desired = run.resource.kind.format, proposal.comparison.desired
    was_off = run.observed.exists and run.observed.running is False
    intent = Intent.model_construct(
        target=run.record.target,
        digest=proposal.digest,
        fingerprint=next(fingerprints(kind, desired)),
        stops=not kind.runs(desired) and (proposal.stopped_by_us or not was_off),
        mailbox=proposal.new_mailbox or _bound_by_earlier_try(run),
    )
    is_in_doubt = run.record.is_first_apply_in_doubt
    run.record = run.record.noting(was_refused=False, approved=await _approval(run, proposal))
    if proposal.is_managed:
        await run.ensure_finalizer()
    else:
        if not is_in_doubt:  # Until it is sent, since a reconcile can be dropped at any point.
            run.context.empty_marks.add(run.resource.uid)
        creates = isinstance(run.observed, Absent)
        await run.ensure_finalizer(run.record.mark(intent.fingerprint, creates=creates))
        if not intent.mailbox:  # Only the status can tell other namespaces of a mailbox.
            return intent
    # A retry finds its intent in place, and so does not swing the status to and fro.
    is_retry = intent.wire() == (run.record.intent and run.record.intent.wire())
    if (
        not is_retry
        or run.resource.status.reason == Reason.STOPPED
        or at(run.resource.raw, CONFIRMED)
    ):
        if proposal.is_managed:
            run.record = run.record.with_applied(stopped_by_us=proposal.stopped_by_us)
        run.record = run.record.intending(intent)
        message = f"Applying {kind.version(desired)}: {proposal.situation.plan}."
        await run.announce(Outcome(Reason.APPLYING, message, warnings=proposal.warnings))
    return intent


def _bound_by_earlier_try(run: Reconciliation[Doc]) -> str | None:
    intent = run.record.intent
    return intent.mailbox if intent and not run.record.notes.was_refused else None


async def _approval(run: Reconciliation[Doc], proposal: Proposal[Doc]) -> Approved | None:
    """It is logged before the write, which may fail after it has changed the agent."""
    if not proposal.situation.is_approved:
        return None
    plan = proposal.waiting.plan
    approved = await people.approval(run, proposal.waiting.id, proposal.digest)
    if approved.wire() != at(run.resource.raw, "status.record.approved"):  # Not for each retry.
        version = proposal.comparison.kind.version(proposal.comparison.desired)
        facts = {"planId": approved.plan_id, "by": approved.by, "version": version}
        run.audit("approval", f"Approved: {plan}", changes=run.whole(plan.changes), **facts)
    return approved


async def act(
    run: Reconciliation[Doc], access: PlatformAccess[Doc], proposal: Proposal[Doc], intent: Intent
) -> Outcome:
    run.begin_acting()
    result = await access.client.apply(proposal.comparison.desired, run.observed.etag)
    if isinstance(result, Refused):
        run.record = run.record.noting(was_refused=True)
        return refused(result.reason, run.resource.placed(result.problems))
    if isinstance(result, Held):
        run.record = run.record.with_applied().intending(intent, Reason.HELD_BY_PLATFORM)
        return left_to_platform(run, proposal.situation.plan.changes)
    return await _read_back(run, access, proposal, intent, result)


async def keep(run: Reconciliation[Doc], proposal: Proposal[Doc]) -> Outcome:
    """The agent already is what the spec says."""
    comparison, record = proposal.comparison, run.record
    if not record.is_applied(proposal.digest) or record.intent:
        what = "found as declared" if proposal.is_managed else "taken over as it was"
        was_ours = record.intent or (proposal.is_managed and not record.applied)
        changes = await revisions.changes_up_to(run, comparison.declared) if was_ours else ()
        approved = await people.earlier_approval(run, proposal.digest) if was_ours else None
        approved = await _approval(run, proposal) if proposal.situation.only_adopts else approved
        _note_applied(run, proposal, comparison, what, stopped_by_us=proposal.stopped_by_us)
        cause = Cause.APPLY if was_ours else Cause.ADOPT
        revisions.add_applied(
            run, cause, comparison.declared, changes, (), approved, comparison.desired
        )
    return _synced(run, comparison)


def left_to_platform(run: Reconciliation[Doc], remaining: tuple[Change, ...]) -> Outcome:
    again = f"`agentpkg sync -n {run.resource.namespace} {run.resource.name}`"
    if run.record.result(run.resource.digest) == Reason.HELD_BY_PLATFORM:
        message = "The platform holds this version for its own reviewers. Approve it there."
        return Outcome(Reason.HELD_BY_PLATFORM, f"{message} If they refused, {again} asks again.")
    paths = ", ".join(dict.fromkeys(run.resource.kind.resource_path(c.path) for c in remaining))
    message = f"The platform took the spec, but still differs at {line(paths, 400)}."
    return Outcome(Reason.NOT_CONVERGING, f"{message} Change the spec, or try again with {again}.")


async def _read_back(
    run: Reconciliation[Doc],
    access: PlatformAccess[Doc],
    proposal: Proposal[Doc],
    intent: Intent,
    done: Done,
) -> Outcome:
    situation, declared = proposal.situation, proposal.comparison.declared
    observed: Observation[Doc]
    try:
        observed = await look_until(run, access, partial(_has_shown, run, proposal))
    except PlatformError as error:
        observed = Unknown(str(error))
    after = _after(run, proposal, observed, is_final=not run.is_in_the_way.is_set())
    run.record = run.record.noting(gives_no_id=not done.agent_id)
    if done.agent_id:
        run.record = run.record.with_applied(agent_id=summary(done.agent_id))
    if not isinstance(observed, Unknown) and (remaining := after.plan().changes):
        return _not_shown(run, intent, observed, remaining)

    what = str(situation.plan) if situation.spec_changed else f"drift put back, {situation.plan}"
    what = what if situation.plan.changes else "applied unchanged, to learn its id"
    run.has_no_revisions |= isinstance(run.observed, Absent) and not run.record.count
    run.record = run.record.noting(
        rewrites=list(after.rewrites), is_off_elsewhere=False, start_needs_approval=False
    )
    _note_applied(run, proposal, after, what, stopped_by_us=intent.stops)
    revisions.add_applied(
        run,
        Cause.APPLY if situation.spec_changed else Cause.DRIFT_CORRECTION,
        declared,
        situation.plan.changes,
        _differences(after, observed),
        run.record.notes.approved,
        proposal.comparison.desired,
    )
    note(run, observed)
    return _synced(run, after)


def _has_shown(
    run: Reconciliation[Doc], proposal: Proposal[Doc], observed: Observation[Doc]
) -> bool:
    kind, desired = proposal.comparison.kind, proposal.comparison.desired
    if isinstance(observed, Live) and kind.version(observed.doc) != kind.version(desired):
        return False  # It saves comparing the two, which can take long.
    if isinstance(observed, Unknown):
        return observed.running in (None, kind.runs(desired))
    return not _after(run, proposal, observed, is_final=False).plan().changes


def _after(
    run: Reconciliation[Doc], proposal: Proposal[Doc], observed: Observation[Doc], *, is_final: bool
) -> Comparison[Doc]:
    """What was sent against what is read back, accepting the platform's own rewriting of it."""
    before, sent = proposal.comparison, proposal.situation.plan.changes
    # A sticky value that we did not send is the platform's default.
    shown = before.kind.bounded_values(observed.doc) if isinstance(observed, Live) else {}
    bounds = StickyBounds(shown | before.kind.bounded_values(before.desired))
    after = compare(before.kind, before.declared, observed, run.resource.ignore, bounds=bounds)
    if not isinstance(observed, Live):
        return replace(after, rewrites=run.record.rewrites)
    harmless = {rewrite_id(c.path, c.old, c.new): c for c in after.drift() if looks_harmless(c)}
    # A value that we have just tried to replace may only mean that the write has not shown. In the
    # end it is the platform's doing if it is a default, or if the rest of the write has shown.
    replaced = {rewrite_id(c.path, c.new, c.old) for c in sent}
    has_landed = not replaced <= harmless.keys()
    rewrites = [
        key
        for key, change in harmless.items()
        if key not in replaced or (is_final and (has_landed or change.old is None))
    ]
    return replace(after, rewrites=sorted(rewrites)[:MOST_ENTRIES])


def _not_shown(
    run: Reconciliation[Doc],
    intent: Intent,
    observed: Observation[Doc],
    remaining: tuple[Change, ...],
) -> Outcome:
    if run.is_in_the_way.is_set():  # We gave way to a stop, which knows the write by its intent.
        run.record = run.record.with_applied().intending(intent)
        return Outcome(Reason.APPLYING, "The platform has yet to show the write.", failed=True)
    run.record = run.record.with_applied(count=run.record.count + 1)
    run.record = run.record.intending(intent, Reason.NOT_CONVERGING)
    note(run, observed)
    return left_to_platform(run, remaining)


def _differences(after: Comparison[Doc], observed: Observation[Doc]) -> Sequence[Change]:
    changes = after.kind.changes(after.desired, observed.doc) if isinstance(observed, Live) else []
    return [change for change in changes if change.drifts]


def _note_applied(
    run: Reconciliation[Doc],
    proposal: Proposal[Doc],
    comparison: Comparison[Doc],
    what: str,
    *,
    stopped_by_us: bool,
) -> None:
    kind = comparison.kind
    sticky = {*kind.sticky(comparison.declared), *run.record.granted}
    record = run.record.with_sticky(kind.bounded_values(comparison.desired)).with_applied(
        digest=proposal.digest, stopped_by_us=stopped_by_us, sticky=sorted(sticky) or None
    )
    if proposal.digest == run.resource.digest:
        record = record.with_applied(callers=list(run.resource.callers) or None)
    run.record = record.intending(None).released(kind.version(comparison.desired), what)
    run.record = run.record.noting(is_recovered=False, former_target=None)
    run.note_approval(is_in_force=proposal.digest == run.resource.digest)
    _note_id_and_tools(run, comparison)


def _note_id_and_tools(run: Reconciliation[Doc], comparison: Comparison[Doc]) -> None:
    if isinstance(live := comparison.observed, Live) and live.agent_id:
        tools = {summary(tool): summary(v) for tool, v in list(live.tools.items())[:MOST_ENTRIES]}
        run.record = run.record.with_applied(agent_id=summary(live.agent_id), tools=tools or None)


def _synced(run: Reconciliation[Doc], comparison: Comparison[Doc]) -> Outcome:
    _note_id_and_tools(run, comparison)
    if isinstance(comparison.observed, Unknown):
        run.assumed = comparison.desired
        if run.record.applied and not run.record.applied.agent_id:
            run.record = run.record.noting(gives_no_id=True)
    return synced(comparison, drift_of(comparison))


def synced(comparison: Comparison[Doc], drift: tuple[Change, ...] | Unchecked) -> Outcome:
    version = comparison.kind.version(comparison.desired)
    return Outcome(Reason.SYNCED, f"Version {version} is applied.", drift)
