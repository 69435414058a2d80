"""What to do about a plan, a stop and a deletion. This is the whole policy, and it is pure."""

from dataclasses import dataclass
from enum import Enum, auto

from agentpackage.controller.reconcile.state import Ownership, Standing, State
from agentpackage.core.plan import Plan
from agentpackage.resources.sync import Approval


@dataclass(frozen=True)
class Situation:
    plan: Plan
    # If not, the plan would undo an edit that was made on the platform.
    spec_changed: bool = True
    corrects_drift: bool = False
    approval: Approval = "Never"
    is_approved: bool = False
    exceeds_ceiling: bool = False
    # The platform has had this spec already, and holds it or did not converge on it.
    was_sent: bool = False
    undoes_outside_stop: bool = False
    changes_stranger: bool = False
    is_foreign: bool = False
    overwrites_unreadable: bool = False
    # The agent was stopped, and the stop went missing, as in a restore.
    lifts_lost_stop: bool = False
    # An agent's old requirements may stay unmet while it narrows. It must not lose another.
    newly_misses: bool = False
    # One of callerRefs has come to mean another agent, which another team can bring about.
    moves_reference: bool = False
    # It only sends the ids of callers that were applied by name.
    only_sends_ids: bool = False
    # It makes an agent that can do nothing but answer, within the default caps.
    is_harmless: bool = False
    # It takes over an agent that is already what the spec says.
    only_adopts: bool = False


def situation_of(
    plan: Plan, state: State, *, runs: bool, was_off_elsewhere: bool, has_own_mark: bool
) -> Situation:
    """With the protections that follow from an agent's state. `runs` is of the spec."""
    is_hidden = state.standing in (Standing.ABSENT, Standing.UNKNOWN)
    is_off_elsewhere = state.standing is Standing.OFF_BY_OTHERS or (is_hidden and was_off_elsewhere)
    # It was applied under another uid, as before a restore, and may have been stopped since.
    is_restored = state.ownership is Ownership.IN_DOUBT and not has_own_mark
    return Situation(
        plan,
        undoes_outside_stop=runs and is_off_elsewhere,
        changes_stranger=state.ownership is not Ownership.OURS and state.exists,
        is_foreign=state.is_foreign,
        overwrites_unreadable=state.is_garbled or is_restored,
    )


class Verdict(Enum):
    KEEP = auto()
    REFUSE = auto()
    LEAVE_TO_PLATFORM = auto()
    REPORT_DRIFT = auto()
    WAIT = auto()
    APPLY = auto()


def decide(situation: Situation) -> Verdict:
    if not situation.plan.changes:
        return Verdict.KEEP
    if situation.was_sent:
        return Verdict.LEAVE_TO_PLATFORM
    if situation.newly_misses or (situation.exceeds_ceiling and not situation.plan.only_narrows):
        return Verdict.REFUSE
    if situation.is_approved:
        return Verdict.KEEP if situation.only_adopts else Verdict.APPLY
    if situation.spec_changed:
        return Verdict.WAIT if why_it_waits(situation) else Verdict.APPLY
    is_free = situation.corrects_drift and not why_it_waits(situation)
    return Verdict.APPLY if is_free else Verdict.REPORT_DRIFT


def why_it_waits(situation: Situation) -> str | None:
    """The first of these hold whatever `approval` says."""
    if situation.changes_stranger and situation.is_foreign:
        return "it takes over an agent that is not this namespace's"
    if situation.undoes_outside_stop:
        return "it switches on an agent that was switched off on the platform"
    if situation.lifts_lost_stop:
        return "it switches on an agent whose stop went missing, and was not lifted by anyone"
    if situation.changes_stranger:
        return "it changes an agent that this resource has never managed"
    if situation.overwrites_unreadable:
        return "it overwrites an agent whose live state cannot be read"
    if situation.moves_reference:
        return "the name of a caller has come to mean another agent"
    if situation.only_sends_ids:
        return None
    if situation.approval == "Always":
        return "every plan needs approval"
    if situation.approval == "Widening" and situation.plan.widens and not situation.is_harmless:
        return "it widens what the agent may do"
    return None


class Ending(Enum):
    """What a stop or a deletion does to the agent."""

    SWITCH_OFF = auto()
    ALREADY_OFF = auto()
    HAND_OVER = auto()
    NEVER_APPLIED = auto()
    STRANGERS = auto()


OFF = (Standing.OFF_BY_US, Standing.OFF_BY_OTHERS, Standing.ABSENT)


def decide_stop(state: State, *, equals_spec: bool, is_confirmed: bool) -> Ending:
    """`equals_spec` says that the agent would be taken over at once. It may then be stopped too."""
    if state.standing in OFF:
        return Ending.ALREADY_OFF
    if state.ownership is Ownership.UNMANAGED and not equals_spec:
        return Ending.STRANGERS if state.exists else Ending.NEVER_APPLIED
    is_done = state.standing is Standing.UNKNOWN and is_confirmed
    return Ending.ALREADY_OFF if is_done else Ending.SWITCH_OFF


def decide_delete(state: State, *, has_successor: bool, is_stopped: bool) -> Ending:
    if state.ownership is Ownership.UNMANAGED:
        return Ending.NEVER_APPLIED
    if has_successor and not is_stopped:
        return Ending.HAND_OVER
    return Ending.ALREADY_OFF if state.standing in OFF else Ending.SWITCH_OFF
