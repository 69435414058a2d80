"""What a stop and a deletion share: knowing the agent for ours, and switching it off."""

from dataclasses import replace

from agentpackage.controller.outcome import Outcome, refused
from agentpackage.controller.proposal import manages
from agentpackage.controller.seat import Seat
from agentpackage.controller.turn import Turn
from agentpackage.core.interfaces import (
    Absent,
    Doc,
    Live,
    Observation,
    Refused,
    Unknown,
)
from agentpackage.core.reason import PROGRESSING, Reason


async def switch_off(turn: Turn[Doc], seat: Seat[Doc], applied: Doc | None) -> Outcome | None:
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


def is_off(observed: Observation[Doc]) -> bool:
    return isinstance(observed, Absent) or (isinstance(observed, Live) and not observed.running)


def is_ours(turn: Turn[Doc], seat: Seat[Doc], observed: Observation[Doc]) -> bool:
    if manages(turn, observed) or not isinstance(observed, Unknown):
        return manages(turn, observed)
    # A first apply that was neither refused nor reported may have gone through.
    in_doubt = turn.resource.status.reason in ("", Reason.AWAITING_APPROVAL, *PROGRESSING)
    return in_doubt and applied_spec(turn, seat) is not None


def applied_spec(turn: Turn[Doc], seat: Seat[Doc]) -> Doc | None:
    """The spec, if it is the one that was last sent."""
    declared, memory = declared_spec(turn, seat), turn.memory
    if declared is None or memory.applied:
        return (
            declared if memory.applied and memory.applied.digest == turn.resource.digest else None
        )
    return declared if memory.recognises(turn.resource.kind.format.fingerprint(declared)) else None


def declared_spec(turn: Turn[Doc], seat: Seat[Doc]) -> Doc | None:
    kind = turn.resource.kind
    declared = kind.format.parse(turn.resource.document)
    return None if isinstance(declared, list) else kind.bind(declared, seat.target)
