"""Reads the agent, brings the record into line with what it shows, and classifies it."""

from collections.abc import Callable
from dataclasses import replace

from agentpackage.controller.reconcile import people, revisions
from agentpackage.controller.reconcile.access import PlatformAccess
from agentpackage.controller.reconcile.reconciliation import Reconciliation
from agentpackage.controller.reconcile.state import Standing, State, classify, fingerprints
from agentpackage.core.interfaces import Absent, Doc, Live, Observation
from agentpackage.core.switching_off import PAUSES, is_hidden
from agentpackage.resources.revision import Cause


async def observe(run: Reconciliation[Doc], access: PlatformAccess[Doc]) -> State:
    """What it saw is left in `run.observed`."""
    observed = await access.client.observe(run.claim.name)
    is_copy = run.record.first_apply and not run.record.has_own_mark
    if not run.record.applied and (is_copy or not isinstance(observed, Absent)):
        await _recall(run, observed)
    if isinstance(observed, Live):
        await _note_landed_write(run, observed)
    if isinstance(observed, Live) and observed.running and not run.resource.is_stopped:
        if run.record.stopped_by_us:
            run.record = run.record.with_applied(stopped_by_us=False)
        run.record = run.record.noting(start_needs_approval=False)
        if not run.resource.is_deleted:
            await run.context.tombstones.forget(run.tombstone)
    return note(run, observed)


def note(run: Reconciliation[Doc], observed: Observation[Doc]) -> State:
    run.observed, run.state = observed, classify(run.resource, run.record, observed)
    if isinstance(observed, Live) and run.record.applied:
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


async def _recall(run: Reconciliation[Doc], observed: Observation[Doc]) -> None:
    """A resource with no status may follow one that was deleted, or come from a backup."""
    is_running = isinstance(observed, Live) and observed.running
    if not is_running and await run.context.tombstones.has(run.tombstone):
        run.record = replace(run.record, has_tombstone=True)
    elif not (isinstance(observed, Live) and shows_our_write(run, observed)):
        await revisions.recover(run, is_absent=isinstance(observed, Absent))
        run.recall_callers()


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
