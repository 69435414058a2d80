"""The emergency stop."""

from agentpackage.controller.outcome import Outcome
from agentpackage.controller.proposal import observe
from agentpackage.controller.seat import Seat, take_seat
from agentpackage.controller.switching_off import (
    applied_spec,
    declared_spec,
    is_off,
    is_ours,
    switch_off,
)
from agentpackage.controller.turn import Turn
from agentpackage.core.interfaces import (
    Doc,
    Observation,
    Unknown,
)
from agentpackage.core.planning import compare
from agentpackage.core.reason import Reason
from agentpackage.core.text import summary
from agentpackage.resources import names

NOT_OURS = "Nothing was switched off: this resource never applied an agent."


async def stop(turn: Turn[Doc]) -> Outcome:
    if isinstance(seat := take_seat(turn), Outcome):
        return seat
    if not seat.may_look:
        return _stopped(turn, NOT_OURS)
    observed = await observe(turn, seat)
    is_done = isinstance(observed, Unknown) and _is_known_to_be_off(turn)
    if is_off(observed) or is_done:
        return _stopped(turn)
    if not is_ours(turn, seat, observed) and not _matches(turn, seat, observed):
        if isinstance(observed, Unknown):
            return _stopped(turn, NOT_OURS)
        message = "An agent of this name is running, but this resource has never managed it."
        return Outcome(Reason.NAME_CONFLICT, f"{message} Switch it off on the platform.")
    applied = applied_spec(turn, seat)
    if not turn.memory.stopped_by_us or turn.resource.status.reason == Reason.STOPPED:
        await turn.hold()
        # Noted first: after a crash, a stop with no note would pass for someone else's.
        digest = {"digest": turn.resource.digest} if applied else {}
        turn.memory = turn.memory.with_applied(stopped_by_us=True, **digest)
        await turn.announce(Outcome(Reason.APPLYING, "Switching the agent off."))
    return await switch_off(turn, seat, applied) or _stopped(turn)


def _is_known_to_be_off(turn: Turn[Doc]) -> bool:
    """Where the agent cannot be read, it is stopped once, and again only when a sync asks."""
    return turn.resource.status.reason == Reason.STOPPED and not turn.resource.asks_for_sync


def _matches(turn: Turn[Doc], seat: Seat[Doc], observed: Observation[Doc]) -> bool:
    """An agent that equals the spec would be taken over at once, so it may be stopped too."""
    if (declared := declared_spec(turn, seat)) is None:
        return False
    kind = turn.resource.kind.format
    return not compare(kind, declared, observed, turn.resource.ignore).plan().changes


def _stopped(turn: Turn[Doc], what: str = "The agent is not running.") -> Outcome:
    why = summary(turn.resource.annotation(names.STOP) or "no reason given")
    start = f"`agentpkg start -n {turn.resource.namespace} {turn.resource.name}`"
    return Outcome(Reason.STOPPED, f"Stopped ({why}). {what} To lift the stop: {start}.")
