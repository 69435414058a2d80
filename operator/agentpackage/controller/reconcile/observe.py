"""Reads the agent, brings the record into line with what it shows, and classifies it."""

from collections.abc import Callable
from dataclasses import replace

from agentpackage.controller.reconcile import people, revisions
from agentpackage.controller.reconcile.access import PlatformAccess
from agentpackage.controller.reconcile.reconciliation import Reconciliation
from agentpackage.controller.reconcile.state import Standing, State, classify, fingerprints
from agentpackage.core.interfaces import Absent, Doc, Live, Observation, Unknown
from agentpackage.core.switching_off import PAUSES, is_hidden
from agentpackage.resources.revision import Cause


async def observe(run: Reconciliation[Doc], access: PlatformAccess[Doc]) -> State:
    """What it saw is left in `run.observed`."""
    observed = await access.client.observe(run.claim.name)
    if not run.record.applied:
        await _recall(run, access, observed)
    if isinstance(observed, Unknown) and observed.is_unlisted and not _is_expected(run):
        observed = Absent()
    if isinstance(observed, Absent) and run.record.is_first_apply_in_doubt:
        run.context.empty_marks.saw_no_agent(run.resource.uid)
    if isinstance(observed, Live):
        await _note_landed_write(run, observed)
        if run.record.notes.sticky is None:  # An earlier release left them so. They may stay.
            values = run.resource.kind.format.bounded_values(observed.doc)
            run.record = run.record.with_sticky(values)
    if observed.running and not run.resource.is_stopped:
        if run.record.stopped_by_us:
            run.record = run.record.with_applied(stopped_by_us=False)
        run.record = run.record.noting(start_needs_approval=False)
        if not run.resource.is_deleted and (tombstone := run.tombstone):
            run.context.tombstones.put(replace(tombstone, is_orphan=True, may_start=False))
    return note(run, observed)


def _is_expected(run: Reconciliation[Doc]) -> bool:
    """A list that lacks the agent is believed only if nothing says that there is one."""
    record = run.record
    is_marked = record.first_apply and not record.notes.was_refused
    can_try_again = record.has_own_mark and not run.is_switching_off
    return bool(record.applied or run.tombstone or (is_marked and not can_try_again))


def note(run: Reconciliation[Doc], observed: Observation[Doc]) -> State:
    run.observed, run.state = observed, classify(run.resource, run.record, observed)
    if observed.exists and not is_hidden(observed) and run.record.applied:
        # Remembered, so that losing the agent does not lose the fact that someone stopped it.
        is_off_elsewhere = run.state.standing is Standing.OFF_BY_OTHERS
        run.record = run.record.noting(is_off_elsewhere=is_off_elsewhere)
    return run.state


async def look_until(
    run: Reconciliation[Doc],
    access: PlatformAccess[Doc],
    is_expected: Callable[[Observation[Doc]], bool],
) -> Observation[Doc]:
    """Reads until the platform shows a write of ours. A stop that is waiting cuts that short."""
    observed = await access.client.observe(run.claim.name)
    for seconds in PAUSES:
        if is_hidden(observed) or is_expected(observed) or not await run.pause(seconds):
            break
        observed = await access.client.observe(run.claim.name)
    return observed


def shows_our_write(run: Reconciliation[Doc], observed: Observation[Doc]) -> bool:
    kind = run.resource.kind.format
    return isinstance(observed, Live) and any(
        map(run.record.recognises, fingerprints(kind, observed.doc))
    )


async def _recall(
    run: Reconciliation[Doc], access: PlatformAccess[Doc], observed: Observation[Doc]
) -> None:
    """A resource with no status may follow one that was deleted, or come from a backup."""
    run.record = replace(run.record, may_adopt=access.rule.reserves(run.claim.name))
    if tombstone := run.tombstone:
        if tombstone.namespace != run.resource.namespace:
            return  # Whatever this namespace's revisions say is older.
        run.record = run.record.after(tombstone.approval, tombstone.sticky, tombstone.granted)
        run.record = replace(run.record, may_start=tombstone.may_start and not observed.running)
    is_copy = run.record.first_apply and not run.record.has_own_mark
    is_known = run.record.may_start or shows_our_write(run, observed)
    if not is_known and (is_copy or not isinstance(observed, Absent)):
        await revisions.recover(run, is_absent=isinstance(observed, Absent))
        run.recall_callers()
    if (
        not (tombstone or run.record.applied)
        and run.record.notes.former_target == run.record.target
    ):
        tombstones = run.context.tombstones
        is_listed = await tombstones.was_deactivated_earlier(run.claim, run.record.target)
        run.record = replace(
            run.record, may_adopt=True, may_start=is_listed and not observed.running
        )


async def _note_landed_write(run: Reconciliation[Doc], live: Live[Doc]) -> None:
    """A write whose answer was lost is ours, and must not be taken for drift."""
    record, kind = run.record, run.resource.kind.format
    intent = record.intent
    if not (intent and record.applied and intent.fingerprint in fingerprints(kind, live.doc)):
        return
    if intent.stops and not live.running:
        run.record = record.with_applied(stopped_by_us=True)
    # If it is still the spec, planning will find that there is nothing left to do.
    is_superseded = intent.digest not in (run.resource.digest, record.applied.digest)
    if is_superseded and not (intent.result or record.notes.was_refused):
        changes = await revisions.changes_up_to(run, live.doc)
        approved = await people.earlier_approval(run, intent.digest)
        # That spec may have dropped a caller who had no id, and the approval of it too.
        sent = [caller for caller in run.applied_callers if caller.agent_id] or None
        run.record = run.record.with_applied(digest=intent.digest, callers=sent).intending(None)
        run.record = run.record.released(kind.version(live.doc), "found to have been applied")
        revisions.add_applied(run, Cause.APPLY, live.doc, changes, approved=approved)
