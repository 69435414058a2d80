"""Switching an agent off: for the stop annotation, and when its resource is deleted."""

from dataclasses import replace

from agentpackage.controller import ownership
from agentpackage.controller.events import Event
from agentpackage.controller.kube import CRD
from agentpackage.controller.outcome import Outcome, refused
from agentpackage.controller.proposal import manages, observe
from agentpackage.controller.seat import Seat, take_seat
from agentpackage.controller.turn import Turn
from agentpackage.core.data import at
from agentpackage.core.interfaces import (
    Absent,
    Doc,
    Live,
    Observation,
    PlatformError,
    Refused,
    UnauthorizedError,
    Unknown,
)
from agentpackage.core.planning import compare
from agentpackage.core.reason import PROGRESSING, Reason
from agentpackage.core.text import summary
from agentpackage.resources import names

NEVER_APPLIED = "this resource never applied it"


async def stop(turn: Turn[Doc]) -> Outcome:
    if isinstance(seat := take_seat(turn), Outcome):
        return seat
    if not seat.may_look:
        return _stopped(turn, "Nothing was switched off: this resource never applied an agent.")
    observed = await observe(turn, seat)
    is_done = isinstance(observed, Unknown) and _is_known_to_be_off(turn)
    if _is_off(observed) or is_done:
        return _stopped(turn)
    if not _is_ours(turn, seat, observed) and not _matches(turn, seat, observed):
        if isinstance(observed, Unknown):
            return _stopped(turn, "Nothing was switched off: this resource never applied an agent.")
        message = "An agent of this name is running, but this resource has never managed it."
        return Outcome(Reason.NAME_CONFLICT, f"{message} Switch it off on the platform.")
    applied = _applied_spec(turn, seat)
    if not turn.memory.stopped_by_us or turn.resource.status.reason == Reason.STOPPED:
        await turn.hold()
        # Noted first: after a crash, a stop with no note would pass for someone else's.
        digest = {"digest": turn.resource.digest} if applied else {}
        turn.memory = turn.memory.with_applied(stopped_by_us=True, **digest)
        await turn.announce(Outcome(Reason.APPLYING, "Switching the agent off."))
    return await _switch_off(turn, seat, applied) or _stopped(turn)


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
    if turn.memory.anywhere and not turn.memory.applied and not turn.memory.first_apply:
        return _left("the AgentPlatform now points elsewhere")
    if not seat.may_look or not _is_ours(turn, seat, observed := await observe(turn, seat)):
        return _left(NEVER_APPLIED if not turn.memory.anywhere else "it is not on this platform")
    is_running = isinstance(observed, Live) and observed.running
    if (is_running or turn.memory.stopped_by_us) and not resource.is_stopped:
        await turn.context.tombstones.add(turn.tombstone)
    if not _is_off(observed) and (
        failure := await _switch_off(turn, seat, _applied_spec(turn, seat))
    ):
        return (
            _left(NEVER_APPLIED)
            if isinstance(observed, Unknown) and not turn.memory.applied
            else failure
        )
    return Event("Deactivated", "The agent is switched off. Nothing was destroyed.")


async def _why_to_leave(turn: Turn[Doc]) -> str | None:
    resource = turn.resource
    if resource.sync.on_delete == "Orphan":
        return "onDelete is Orphan"
    if resource.sync.suspend:
        return "the resource was suspended"
    crd = await turn.context.kube.get(CRD.path(name=resource.kind.api.crd_name))
    return "the CRD is being deleted" if at(crd, "metadata.deletionTimestamp") else None


async def _switch_off(turn: Turn[Doc], seat: Seat[Doc], applied: Doc | None) -> Outcome | None:
    turn.begin_acting()
    result = await seat.client.deactivate(turn.claim.name, applied)
    if isinstance(result, Refused):
        outcome = refused(result.reason, turn.resource.placed(result.problems))
        return replace(outcome, message=f"The agent was not switched off. {outcome.message}")
    observed = await seat.client.observe(turn.claim.name)
    if isinstance(observed, Live) and observed.running:
        message = "The platform took the stop, but the agent still runs. Switch it off there."
        return Outcome(Reason.NOT_CONVERGING, message)
    return None


def _is_off(observed: Observation[Doc]) -> bool:
    return isinstance(observed, Absent) or (isinstance(observed, Live) and not observed.running)


def _is_known_to_be_off(turn: Turn[Doc]) -> bool:
    """Where the agent cannot be read, it is stopped once, and again only when a sync asks."""
    return turn.resource.status.reason == Reason.STOPPED and not turn.resource.asks_for_sync


def _is_ours(turn: Turn[Doc], seat: Seat[Doc], observed: Observation[Doc]) -> bool:
    if manages(turn, observed) or not isinstance(observed, Unknown):
        return manages(turn, observed)
    # A first apply that was neither refused nor reported may have gone through.
    in_doubt = turn.resource.status.reason in ("", Reason.AWAITING_APPROVAL, *PROGRESSING)
    return in_doubt and _applied_spec(turn, seat) is not None


def _matches(turn: Turn[Doc], seat: Seat[Doc], observed: Observation[Doc]) -> bool:
    """An agent that equals the spec would be taken over at once, so it may be stopped too."""
    if (declared := _declared(turn, seat)) is None:
        return False
    kind = turn.resource.kind.format
    return not compare(kind, declared, observed, turn.resource.ignore).plan().changes


def _applied_spec(turn: Turn[Doc], seat: Seat[Doc]) -> Doc | None:
    """The spec, if it is the one that was last sent."""
    declared, memory = _declared(turn, seat), turn.memory
    if declared is None or memory.applied:
        return (
            declared if memory.applied and memory.applied.digest == turn.resource.digest else None
        )
    return declared if memory.recognises(turn.resource.kind.format.fingerprint(declared)) else None


def _declared(turn: Turn[Doc], seat: Seat[Doc]) -> Doc | None:
    kind = turn.resource.kind
    declared = kind.format.parse(turn.resource.document)
    return None if isinstance(declared, list) else kind.bind(declared, seat.target)


def _stopped(turn: Turn[Doc], what: str = "The agent is not running.") -> Outcome:
    why = summary(turn.resource.annotation(names.STOP) or "no reason given")
    start = f"`agentpkg start -n {turn.resource.namespace} {turn.resource.name}`"
    return Outcome(Reason.STOPPED, f"Stopped ({why}). {what} To lift the stop: {start}.")


def _left(why: str) -> Event:
    return Event("Orphaned", f"The agent is left as it is: {why}.")
