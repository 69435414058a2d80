"""What becomes of an agent when its resource is deleted."""

from dataclasses import replace

from agentpackage.controller import ownership
from agentpackage.controller.events import Event
from agentpackage.controller.outcome import Outcome
from agentpackage.controller.proposal import observe
from agentpackage.controller.seat import Seat, take_seat
from agentpackage.controller.switching_off import (
    applied_spec,
    is_off,
    is_ours,
    switch_off,
)
from agentpackage.controller.turn import Turn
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

NEVER_APPLIED = "this resource never applied it"


async def finalize(turn: Turn[Doc]) -> Outcome | None:
    if not turn.resource.has_finalizer:
        return None
    try:
        ending = await _retire(turn)
    except PlatformError as error:
        if isinstance(error, UnauthorizedError) and not turn.memory.anywhere:
            ending = _left(NEVER_APPLIED)
        else:
            ending = Outcome(error.reason, f"Cannot switch the agent off: {error}.", failed=True)
    if isinstance(ending, Outcome):
        way_out = "To delete the resource and leave the agent, set spec.sync.onDelete to Orphan"
        also = " and remove the stop annotation" if turn.resource.is_stopped else ""
        return replace(ending, message=f"{ending.message} {way_out}{also}.")
    if turn.memory.applied and (turn.resource.is_stopped or ending.reason == "Orphaned"):
        # An earlier try may have left one, for a deactivation that never was this deletion's.
        await turn.context.tombstones.forget(turn.tombstone)
    await turn.release()
    turn.context.events.post(turn.resource, ending)
    return None


async def _retire(turn: Turn[Doc]) -> Event | Outcome:
    resource = turn.resource
    # A stop that has yet to take effect outlasts every wish to leave the agent running.
    must_stop = resource.is_stopped and resource.status.reason != Reason.STOPPED
    if not must_stop and (why := await _why_to_leave(turn)):
        return _left(why)
    if isinstance(seat := take_seat(turn), Outcome):
        return _left(f"this resource may not manage it ({seat.reason})")
    heir = ownership.heir(turn.context.fleet, seat.platform, turn.claim)
    if heir and not resource.is_stopped:
        return _left(f"{heir} takes it over")
    return await _deactivate(turn, seat) if seat.may_look else _left(NEVER_APPLIED)


async def _deactivate(turn: Turn[Doc], seat: Seat[Doc]) -> Event | Outcome:
    observed = await observe(turn, seat)
    if not is_ours(turn, seat, observed):
        return _left(
            "the AgentPlatform now points elsewhere" if turn.memory.anywhere else NEVER_APPLIED
        )
    is_running = isinstance(observed, Live) and observed.running
    if (is_running or turn.memory.stopped_by_us) and not turn.resource.is_stopped:
        await turn.context.tombstones.add(turn.tombstone)
    failure = None if is_off(observed) else await switch_off(turn, seat, applied_spec(turn, seat))
    if failure and isinstance(observed, Unknown) and not turn.memory.applied:
        # It refuses the spec now, so it will have refused the first apply that was in doubt.
        return _left(NEVER_APPLIED)
    return failure or Event("Deactivated", "The agent is switched off. Nothing was destroyed.")


async def _why_to_leave(turn: Turn[Doc]) -> str | None:
    resource = turn.resource
    if resource.sync.on_delete == "Orphan":
        return "onDelete is Orphan"
    if resource.sync.suspend:
        return "the resource was suspended"
    crd = await turn.context.kube.get(CRD.path(name=resource.kind.api.crd_name))
    return "the CRD is being deleted" if at(crd, "metadata.deletionTimestamp") else None


def _left(why: str) -> Event:
    return Event("Orphaned", f"The agent is left as it is: {why}.")
