"""What becomes of an agent when its resource is deleted."""

from dataclasses import replace

from agentpackage.controller.decision import Ending, decide_delete
from agentpackage.controller.reconcile import ownership, revisions
from agentpackage.controller.reconcile.access import PlatformAccess, access_for
from agentpackage.controller.reconcile.outcome import Outcome
from agentpackage.controller.reconcile.reconciliation import Reconciliation
from agentpackage.controller.reconcile.state import Ownership, Standing, State
from agentpackage.controller.reconcile.switching_off import (
    applied_spec,
    observe_settled,
    switch_off,
)
from agentpackage.core.data import at
from agentpackage.core.interfaces import Doc, PlatformError, UnauthorizedError
from agentpackage.kube.client import CRD
from agentpackage.kube.events import Event
from agentpackage.resources.revision import Cause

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
    if run.record.applied and (run.resource.is_stopped or ending is not DEACTIVATED):
        # An earlier try may have left one, for a deactivation that never was this deletion's.
        await run.context.tombstones.forget(run.tombstone)
    await run.release()
    run.context.events.post(run.resource, ending)
    if run.record.applied:
        revisions.add(run, Cause.DELETE, ending.message, ending=ending.reason)
    return None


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
    successor = None if resource.is_stopped else await ownership.successor(run, access.platform)
    match decide_delete(state, has_successor=successor is not None, is_stopped=resource.is_stopped):
        case Ending.HAND_OVER:
            return _left(f"{successor} takes it over")
        case Ending.NEVER_APPLIED:
            return _left(
                "the AgentPlatform now points elsewhere" if run.record.anywhere else NEVER_APPLIED
            )
        case ending:
            await _leave_tombstone(run, state)
            return (
                DEACTIVATED
                if ending is Ending.ALREADY_OFF
                else await _deactivate(run, access, state)
            )


async def _leave_tombstone(run: Reconciliation[Doc], state: State) -> None:
    """It lets the next resource start the agent, which must not be a rival that is waiting."""
    is_our_doing = state.standing in (Standing.RUNNING, Standing.OFF_BY_US, Standing.UNKNOWN)
    is_contested = len(run.context.cache.claimants(run.claim)) > 1
    is_certain = state.ownership is Ownership.OURS
    if is_our_doing and is_certain and not (run.resource.is_stopped or is_contested):
        await run.context.tombstones.add(run.tombstone)


async def _deactivate(
    run: Reconciliation[Doc], access: PlatformAccess[Doc], state: State
) -> Event | Outcome:
    failure = await switch_off(run, access, await applied_spec(run))
    if failure and state.ownership is Ownership.IN_DOUBT:
        # We never learnt whether the first apply succeeded. It cannot be sent again, or the
        # platform rejects it now, so assume that it did not.
        return _left(NEVER_APPLIED)
    return failure or DEACTIVATED


async def _why_to_leave(run: Reconciliation[Doc]) -> str | None:
    resource = run.resource
    if resource.sync.on_delete == "Orphan":
        return "onDelete is Orphan"
    if resource.sync.suspend:
        return "the resource was suspended"
    crd = await run.context.kube.get(CRD.path(name=resource.kind.api.crd_name))
    return "the CRD is being deleted" if at(crd, "metadata.deletionTimestamp") else None


def _left(why: str) -> Event:
    return Event("Orphaned", f"The agent is left as it is: {why}.")
