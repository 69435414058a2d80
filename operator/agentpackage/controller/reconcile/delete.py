"""What becomes of an agent when its resource is deleted."""

import logging
from contextlib import suppress
from dataclasses import replace
from http import HTTPStatus

from agentpackage.controller.cached import CachedResource
from agentpackage.controller.decision import Ending, decide_delete
from agentpackage.controller.reconcile import ownership, revisions
from agentpackage.controller.reconcile.access import PlatformAccess, access_for
from agentpackage.controller.reconcile.context import Context
from agentpackage.controller.reconcile.outcome import Outcome, refused
from agentpackage.controller.reconcile.reconciliation import Reconciliation
from agentpackage.controller.reconcile.state import Ownership, Standing, State
from agentpackage.controller.reconcile.switching_off import (
    applied_spec,
    observe_settled,
    switch_off,
)
from agentpackage.controller.tombstones.store import MOST_ORPHANS
from agentpackage.controller.tombstones.tombstone import Tombstone
from agentpackage.core.data import at
from agentpackage.core.interfaces import Absent, Doc, PlatformError, UnauthorizedError
from agentpackage.core.problem import Problem, Stage
from agentpackage.core.reason import Reason
from agentpackage.kube.client import CRD
from agentpackage.kube.errors import KubeError
from agentpackage.kube.events import Event
from agentpackage.resources.revision import FORMER_NAMESPACE_LABEL, Cause
from agentpackage.resources.status import Applied, Record

log = logging.getLogger(__name__)

NEVER_APPLIED = "this resource never applied it"
DEACTIVATED = Event("Deactivated", "The agent is switched off. Nothing was destroyed.")


async def finalize(run: Reconciliation[Doc]) -> Outcome | None:
    """None once the resource has been let go."""
    if not run.resource.has_finalizer:
        return None
    try:
        ending = await _retire(run)
    except PlatformError as error:
        if isinstance(error, UnauthorizedError) and not run.record.anywhere:
            ending = _left(NEVER_APPLIED)
        else:
            ending = Outcome(error.reason, f"Cannot switch the agent off: {error}.", failed=True)
    if isinstance(ending, Outcome):
        way_out = "To delete the resource and leave the agent, set spec.sync.onDelete to Orphan"
        also = " and lift the stop" if run.resource.is_stopped else ""
        return replace(ending, message=f"{ending.message} {way_out}{also}.")
    await _leave_tombstone(run, is_orphan=ending is not DEACTIVATED)
    await run.release()
    run.context.events.post(run.resource, ending)
    if run.record.applied:
        revisions.add(run, Cause.DELETE, ending.message, ending=ending.reason, leftTombstone=True)
    return None


def note_if_vanished(context: Context, entry: CachedResource) -> None:
    """A resource that goes without our finalizer leaves an orphan."""
    status = entry.resource().status if entry.applied_to else None
    if not (status and status.applied) or ownership.co_owner(context.cache, entry):
        return
    tombstone = Tombstone.of(context.cache, entry, status.applied, status.record or Record())
    known = context.tombstones.find(tombstone.kind, tombstone.agent, tombstone.tenant)
    # Someone else's finalizer may have kept it since an earlier term.
    was_released = entry.uid in context.released or (
        known and not entry.has_finalizer and entry.is_deleted
    )
    if not was_released:
        context.tombstones.put(tombstone)


def too_many_orphans(run: Reconciliation[Doc]) -> Outcome | None:
    """No orphan is ever forgotten, so a namespace could otherwise fill the operator's memory."""
    namespace = run.resource.namespace
    if (
        run.record.anywhere
        or run.tombstone
        or run.context.tombstones.orphans[namespace] < MOST_ORPHANS
    ):
        return None
    message = (
        f"this namespace has left {MOST_ORPHANS:,} agents as orphans, and gets no further agent. "
        f"An admin lists those that can be deleted with `kubectl get agentrevisions -n "
        f"{run.context.namespace} -l {FORMER_NAMESPACE_LABEL}={namespace}`"
    )
    return refused(
        Reason.CEILING_EXCEEDED, [Problem("too_many_orphans", "", message, Stage.CEILING)]
    )


async def _retire(run: Reconciliation[Doc]) -> Event | Outcome:
    resource = run.resource
    # A stop that has yet to take effect outlasts every wish to leave the agent running.
    must_stop = resource.is_stopped and not run.record.notes.stop_confirmed
    if not must_stop and (why := await _why_to_leave(run)):
        return _left(why)
    is_held = bool(resource.stops and run.record.applied)
    if isinstance(access := access_for(run, for_admin=is_held), Outcome):
        return _left(f"this resource may not manage it ({access.reason})")
    if not access.may_look:
        return _left(NEVER_APPLIED)
    state = await observe_settled(run, access)
    successor = None if resource.is_stopped else await ownership.successor(run)
    match decide_delete(state, has_successor=successor is not None, is_stopped=resource.is_stopped):
        case Ending.HAND_OVER:
            return _left(f"{successor} takes it over")
        case Ending.NEVER_APPLIED:
            return _left(
                "the AgentPlatform now points elsewhere" if run.record.anywhere else NEVER_APPLIED
            )
        case ending:
            await _note_as_ours(run, state)
            return (
                DEACTIVATED
                if ending is Ending.ALREADY_OFF
                else await _deactivate(run, access, state)
            )


async def _note_as_ours(run: Reconciliation[Doc], state: State) -> None:
    """Before the write, since after a crash the agent would look as if someone else stopped it.

    It lets the namespace's next resource start the agent, but not a rival that is waiting. Until
    the agent is known to be off, it counts as an orphan."""
    is_our_doing = state.standing in (Standing.RUNNING, Standing.OFF_BY_US, Standing.UNKNOWN)
    rivals = run.context.cache.rivals(run.entry)
    is_contested = sum(rival.namespace == run.resource.namespace for rival in rivals) > 1
    is_certain = state.ownership is Ownership.OURS
    if is_our_doing and is_certain and not (run.resource.is_stopped or is_contested):
        with suppress(KubeError):  # It must not keep an agent running.
            await _store(run, replace(_tombstone(run), is_orphan=True, may_start=True))


async def _leave_tombstone(run: Reconciliation[Doc], *, is_orphan: bool) -> None:
    record, earlier = run.record, run.tombstone
    was_ours = record.anywhere or (
        record.is_first_apply_in_doubt and not isinstance(run.observed, Absent)
    )
    if was_ours and not ownership.co_owner(run.context.cache, run.entry):
        may_start = bool(earlier and earlier.may_start) and not (
            is_orphan or run.resource.is_stopped
        )
        await _store(run, replace(_tombstone(run), is_orphan=is_orphan, may_start=may_start))


def _tombstone(run: Reconciliation[Doc]) -> Tombstone:
    run.note_approval(is_in_force=False)
    record = run.record
    applied = record.anywhere or Applied(name=record.name, target=record.target)
    return Tombstone.of(run.context.cache, run.entry, applied, record.notes)


async def _store(run: Reconciliation[Doc], tombstone: Tombstone) -> None:
    try:
        await run.context.tombstones.save(run.context.tombstones.put(tombstone))
    except KubeError as error:
        # These do not pass, as in an uninstall, and must not hang every deletion.
        if error.status not in (
            HTTPStatus.FORBIDDEN,
            HTTPStatus.NOT_FOUND,
            HTTPStatus.METHOD_NOT_ALLOWED,
        ):
            raise
        log.warning("Cannot store the tombstone: %s", error, extra={"resource": str(run.resource)})


async def _deactivate(
    run: Reconciliation[Doc], access: PlatformAccess[Doc], state: State
) -> Event | Outcome:
    failure = await switch_off(run, access, await applied_spec(run))
    if failure and state.ownership is Ownership.IN_DOUBT and not state.exists:
        # We never learnt whether the first apply succeeded. It cannot be sent again, or the
        # platform rejects it now, so assume that it did not.
        return _left(NEVER_APPLIED)
    return failure or DEACTIVATED


async def _why_to_leave(run: Reconciliation[Doc]) -> str | None:
    resource = run.resource
    if run.record.applied and (other := ownership.co_owner(run.context.cache, run.entry)):
        return f"{other.resource()} manages it too"
    if resource.sync.on_delete == "Orphan":
        return "onDelete is Orphan"
    if resource.sync.suspend:
        return "the resource was suspended"
    crd = await run.context.kube.get(CRD.path(name=resource.kind.api.crd_name))
    return "the CRD is being deleted" if at(crd, "metadata.deletionTimestamp") else None


def _left(why: str) -> Event:
    return Event("Orphaned", f"The agent is left as it is: {why}.")
