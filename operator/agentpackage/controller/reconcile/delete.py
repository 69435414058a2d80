"""What becomes of an agent when its resource is deleted."""

from dataclasses import replace

from agentpackage.controller.reconcile import ownership
from agentpackage.controller.reconcile.access import PlatformAccess, access_for
from agentpackage.controller.reconcile.outcome import Outcome
from agentpackage.controller.reconcile.plan import observe
from agentpackage.controller.reconcile.reconciliation import Reconciliation
from agentpackage.controller.reconcile.switching_off import (
    applied_spec,
    is_off,
    is_ours,
    switch_off,
)
from agentpackage.core.data import at
from agentpackage.core.interfaces import (
    Doc,
    Live,
    PlatformError,
    UnauthorizedError,
    Unknown,
)
from agentpackage.core.reason import Reason
from agentpackage.kube.client import CRD
from agentpackage.kube.events import Event

NEVER_APPLIED = "this resource never applied it"


async def finalize(run: Reconciliation[Doc]) -> Outcome | None:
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
        also = " and remove the stop annotation" if run.resource.is_stopped else ""
        return replace(ending, message=f"{ending.message} {way_out}{also}.")
    if run.record.applied and (run.resource.is_stopped or ending.reason == "Orphaned"):
        # An earlier try may have left one, for a deactivation that never was this deletion's.
        await run.context.tombstones.forget(run.tombstone)
    await run.release()
    run.context.events.post(run.resource, ending)
    return None


async def _retire(run: Reconciliation[Doc]) -> Event | Outcome:
    resource = run.resource
    # A stop that has yet to take effect outlasts every wish to leave the agent running.
    must_stop = resource.is_stopped and resource.status.reason != Reason.STOPPED
    if not must_stop and (why := await _why_to_leave(run)):
        return _left(why)
    if isinstance(access := access_for(run), Outcome):
        return _left(f"this resource may not manage it ({access.reason})")
    successor = ownership.successor(run.context.cache, access.platform, run.claim)
    if successor and not resource.is_stopped:
        return _left(f"{successor} takes it over")
    return await _deactivate(run, access) if access.may_look else _left(NEVER_APPLIED)


async def _deactivate(run: Reconciliation[Doc], access: PlatformAccess[Doc]) -> Event | Outcome:
    observed = await observe(run, access)
    if not is_ours(run, access, observed):
        return _left(
            "the AgentPlatform now points elsewhere" if run.record.anywhere else NEVER_APPLIED
        )
    is_running = isinstance(observed, Live) and observed.running
    if (is_running or run.record.stopped_by_us) and not run.resource.is_stopped:
        await run.context.tombstones.add(run.tombstone)
    failure = None if is_off(observed) else await switch_off(run, access, applied_spec(run, access))
    if failure and isinstance(observed, Unknown) and not run.record.applied:
        # It refuses the spec now, so it will have refused the first apply that was in doubt.
        return _left(NEVER_APPLIED)
    return failure or Event("Deactivated", "The agent is switched off. Nothing was destroyed.")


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
