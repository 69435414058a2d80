"""The steps that write to a platform, and those that note what it now has."""

from agentpackage.controller.outcome import Outcome, Unchecked, refused
from agentpackage.controller.proposal import Proposal, drift_of
from agentpackage.controller.report import MOST_ENTRIES
from agentpackage.controller.seat import Seat
from agentpackage.controller.turn import Turn
from agentpackage.core.interfaces import (
    Doc,
    Done,
    Held,
    Live,
    Observation,
    PlatformError,
    Refused,
    Unknown,
)
from agentpackage.core.plan import Change
from agentpackage.core.planning import Comparison, compare
from agentpackage.core.reason import Reason
from agentpackage.core.text import line, summary
from agentpackage.resources.status import Intent


async def record_intent(turn: Turn[Doc], proposal: Proposal[Doc]) -> Intent:
    """After a crash or a lost answer, this is how we know that we may have applied."""
    kind, desired = turn.resource.kind.format, proposal.comparison.desired
    was_off = proposal.comparison.live is not None and not proposal.comparison.is_running
    intent = Intent.model_construct(
        target=turn.memory.target,
        digest=turn.resource.digest,
        fingerprint=kind.fingerprint(desired),
        stops=not kind.runs(desired) and (proposal.stopped_by_us or not was_off),
    )
    if not proposal.is_managed:
        await turn.hold(first_apply=turn.memory.mark(intent.fingerprint))
        return intent
    await turn.hold()
    # A retry finds its intent in place, and so does not swing the status to and fro.
    if intent.wire() != (turn.memory.intent and turn.memory.intent.wire()):
        memory = turn.memory.with_applied(stopped_by_us=proposal.stopped_by_us)
        turn.memory = memory.intending(intent)
        message = f"Applying {kind.version(desired)}: {proposal.situation.plan}."
        await turn.announce(Outcome(Reason.APPLYING, message, warnings=proposal.warnings))
    return intent


async def act(turn: Turn[Doc], seat: Seat[Doc], proposal: Proposal[Doc], intent: Intent) -> Outcome:
    turn.begin_acting()
    result = await seat.client.apply(proposal.comparison.desired)
    if isinstance(result, Refused):
        return refused(result.reason, turn.resource.placed(result.problems))
    if isinstance(result, Held):
        turn.memory = turn.memory.with_applied().intending(intent, Reason.HELD_BY_PLATFORM)
        return left_to_platform(turn, proposal.situation.plan.changes)
    return await _read_back(turn, seat, proposal, intent, result)


def keep(turn: Turn[Doc], proposal: Proposal[Doc]) -> Outcome:
    """The agent already is what the spec says."""
    comparison, memory = proposal.comparison, turn.memory
    if not memory.is_applied(turn.resource.digest) or memory.intent:
        what = "found as declared" if proposal.is_managed else "taken over as it was"
        _note_applied(turn, comparison, what, stopped_by_us=proposal.stopped_by_us)
    return _synced(turn, comparison)


def left_to_platform(turn: Turn[Doc], remaining: tuple[Change, ...]) -> Outcome:
    again = f"`agentpkg sync -n {turn.resource.namespace} {turn.resource.name}`"
    if turn.memory.result(turn.resource.digest) == Reason.HELD_BY_PLATFORM:
        message = "The platform holds this version for its own reviewers. Approve it there."
        return Outcome(Reason.HELD_BY_PLATFORM, f"{message} If they refused, {again} asks again.")
    paths = ", ".join(dict.fromkeys(turn.resource.kind.resource_path(c.path) for c in remaining))
    message = f"The platform took the spec, but still differs at {line(paths, 400)}."
    return Outcome(Reason.NOT_CONVERGING, f"{message} Change the spec, or try again with {again}.")


async def _read_back(
    turn: Turn[Doc], seat: Seat[Doc], proposal: Proposal[Doc], intent: Intent, done: Done
) -> Outcome:
    kind, plan = turn.resource.kind.format, proposal.situation.plan
    observed: Observation[Doc]
    try:
        observed = await seat.client.observe(turn.claim.name)
    except PlatformError as error:
        observed = Unknown(str(error))
    after = compare(kind, proposal.comparison.declared, observed, turn.resource.ignore)
    if done.agent_id:
        turn.memory = turn.memory.with_applied(agent_id=summary(done.agent_id))
    if not isinstance(observed, Unknown) and (remaining := after.plan().changes):
        memory = turn.memory.with_applied(count=turn.memory.count + 1)
        turn.memory = memory.intending(intent, Reason.NOT_CONVERGING)
        return left_to_platform(turn, remaining)
    what = str(plan) if proposal.situation.spec_changed else f"drift put back, {plan}"
    _note_applied(turn, after, what, stopped_by_us=intent.stops)
    return _synced(turn, after)


def _note_applied(
    turn: Turn[Doc], comparison: Comparison[Doc], what: str, *, stopped_by_us: bool
) -> None:
    kind, before = comparison.kind, turn.memory.applied
    sticky = {*kind.sticky(comparison.declared), *((before and before.sticky) or [])}
    memory = turn.memory.with_applied(
        digest=turn.resource.digest, stopped_by_us=stopped_by_us, sticky=sorted(sticky) or None
    )
    turn.memory = memory.intending(None).released(kind.version(comparison.desired), what)


def _synced(turn: Turn[Doc], comparison: Comparison[Doc]) -> Outcome:
    if isinstance(live := comparison.observed, Live) and live.agent_id:
        tools = {summary(tool): summary(v) for tool, v in list(live.tools.items())[:MOST_ENTRIES]}
        turn.memory = turn.memory.with_applied(agent_id=summary(live.agent_id), tools=tools or None)
    return synced(comparison, drift_of(comparison))


def synced(comparison: Comparison[Doc], drift: tuple[Change, ...] | Unchecked) -> Outcome:
    version = comparison.kind.version(comparison.desired)
    return Outcome(Reason.SYNCED, f"Version {version} is applied.", drift)
