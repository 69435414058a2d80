"""What to do about a plan. This is the whole policy, and it touches nothing."""

from dataclasses import dataclass
from enum import Enum, auto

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
    overwrites_unreadable: bool = False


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
    if situation.exceeds_ceiling and not situation.plan.only_narrows:
        return Verdict.REFUSE
    if situation.is_approved:
        return Verdict.APPLY
    if situation.spec_changed:
        return Verdict.WAIT if why_it_waits(situation) else Verdict.APPLY
    is_free = situation.corrects_drift and not why_it_waits(situation)
    return Verdict.APPLY if is_free else Verdict.REPORT_DRIFT


def why_it_waits(situation: Situation) -> str | None:
    if situation.undoes_outside_stop:
        return "it switches on an agent that was switched off on the platform"
    if situation.changes_stranger:
        return "it changes a running agent that this resource has never managed"
    if situation.overwrites_unreadable:
        return "it overwrites an agent whose live state cannot be read"
    if situation.approval == "Always":
        return "every plan needs approval"
    if situation.approval == "Widening" and situation.plan.widens:
        return "it widens what the agent may do"
    return None
