"""The state of an agent or a run, and what to do about it."""

from dataclasses import dataclass
from typing import Literal

from agentpackage.cluster.state import (
    PENDING,
    Resource,
    failed_check,
    is_held_off,
    pending,
    reason_of,
)
from agentpackage.core.data import Json
from agentpackage.core.reason import PROGRESSING, Reason
from agentpackage.web.wording.calls import is_question


@dataclass(frozen=True)
class Badge:
    label: str
    tone: Literal["good", "wait", "bad", "plain"]


ON, OFF = Badge("On", "good"), Badge("Off", "plain")
STOPPED, STOPPING = Badge("Stopped", "bad"), Badge("Stop not confirmed", "wait")
ABSENT, UNKNOWN = Badge("Not created", "plain"), Badge("Not known", "plain")

CURRENT, UPDATING = Badge("Up to date", "good"), Badge("Updating", "wait")
WAITING, REJECTED = Badge("Waits for approval", "wait"), Badge("Change rejected", "bad")
PAUSED, STALLED = Badge("Updates paused", "plain"), Badge("Needs attention", "bad")

PROGRESS: dict[str, Badge] = {
    **dict.fromkeys((*PROGRESSING, PENDING), UPDATING),
    Reason.SYNCED: CURRENT,
    Reason.TESTING: Badge("Being tested", "wait"),
    Reason.TESTS_FAILED: Badge("Tests failed", "bad"),
    Reason.PLATFORM_UNAVAILABLE: Badge("Platform not reached", "bad"),
    Reason.AWAITING_APPROVAL: WAITING,
    Reason.HELD_BY_PLATFORM: WAITING,
    Reason.REJECTED: REJECTED,
    Reason.STOPPED: PAUSED,
    Reason.SUSPENDED: PAUSED,
}

_AUTHOR, _ADMIN = "Its author needs to correct that in Git.", "Ask a cluster admin."
# By the reason of a condition: what it means, and what to do.
ADVICE: dict[str, str] = {
    Reason.SYNCED: "The version in Git has been applied.",
    Reason.APPLYING: "A change is being applied. That takes a moment.",
    Reason.PLATFORM_UNAVAILABLE: "Its platform does not answer. It is tried again by itself; if "
    "this lasts, ask a cluster admin.",
    Reason.DEPENDENCY_NOT_READY: "It waits for an agent, a tool or a key, and then goes on "
    "by itself.",
    Reason.AWAITING_APPROVAL: "A change waits for a person to approve it. Until then, nothing "
    "changes.",
    Reason.REJECTED: "A change was rejected. Its author needs to correct it in Git, or take it "
    "back.",
    Reason.TESTING: "A change is being tested. Until it has passed, nothing changes.",
    Reason.TESTS_FAILED: f"A change has failed its tests, and was not applied. {_AUTHOR}",
    Reason.HELD_BY_PLATFORM: "The platform's own reviewers hold a change. Approve it there.",
    Reason.STOPPED: "Someone stopped it. It stays off until that stop is lifted.",
    Reason.SUSPENDED: "Its author has paused updates. That does not switch it off.",
    Reason.MISSING: "It is gone from its platform. Approve the plan that creates it again, or "
    "remove it from Git.",
    Reason.INVALID: f"What Git says of it has a mistake. {_AUTHOR}",
    Reason.CEILING_EXCEEDED: f"It asks for more than its team may give an agent. {_AUTHOR}",
    Reason.PREFLIGHT_FAILED: "It needs something that the platform lacks. Have that added, or "
    "have its author leave it out.",
    Reason.UNAUTHORIZED: f"The platform does not accept the key for it. {_ADMIN}",
    Reason.NAMESPACE_NOT_ALLOWED: f"Its team may not use this platform. {_ADMIN}",
    Reason.NAME_CONFLICT: f"Another agent has its name. {_AUTHOR}",
    Reason.VERSION_CONFLICT: f"It was changed without a new version number. {_AUTHOR}",
    Reason.NOT_CONVERGING: "The platform took a change, but does not show it. Choose Check now, "
    "or tell its author.",
    "NoDrift": "Nobody has changed it on the platform.",
    "DriftDetected": "Someone changed it on the platform, outside Git. Approve the plan that puts "
    "it back, or have its author make the same change in Git.",
    "CheckFailed": "The last check failed. It is tried again by itself.",
    "Unreadable": "The platform does not show it, so this is not known.",
    "NotCompared": "It was not compared with the platform.",
    "SwitchedOn": "It is switched on.",
    "SwitchedOffByOperator": "It was switched off from here, or from Git.",
    "SwitchedOffOnPlatform": "Someone switched it off on the platform. Find out why before you "
    "approve the plan that starts it.",
    "Absent": "It does not exist on the platform.",
    "CanRun": "It has the tools and the model that it needs.",
    "RunRefused": f"It needs something that the platform lacks, so it does no work. {_ADMIN}",
    "NoModel": f"Its platform no longer has a model, so it does no work. {_ADMIN}",
    "PlatformRunsNothing": "Its platform stores agents, and has no model to run them with.",
    "SwitchedOff": "It does no work while it is off.",
    "TargetsMet": "It has met all its targets over the last seven days.",
    "TargetMissed": "It has missed a target over the last seven days. Tell its author.",
    "TooFewRuns": "It has not worked enough since its last change to tell.",
    "NotChecked": "It was not looked at, so this is not known.",
    "NotManaged": "The agent of this name on the platform is someone else's.",
}
CONDITIONS = {
    "Ready": "Updates",
    "Running": "On or off",
    "Runnable": "Able to work",
    "MeetsTargets": "Its targets",
    "Drifted": "Changes outside Git",
}

RUNS = {
    "pending": Badge("Queued", "wait"),
    "running": Badge("Working", "wait"),
    "suspended": Badge("Waits for a person", "wait"),
    "completed": Badge("Done", "good"),
    "failed": Badge("Failed", "bad"),
    "cancelled": Badge("Cancelled", "plain"),
}
RESULTS = {
    "Passed": Badge("Passed", "good"),
    "Failed": Badge("Failed", "bad"),
    "Running": Badge("Running", "wait"),
    "Met": Badge("Met", "good"),
    "Missed": Badge("Missed", "bad"),
    "Unknown": Badge("Too few runs", "plain"),
}
METRICS = {
    "resolution_rate": "Runs that were resolved",
    "escalation_rate": "Runs that asked a person",
    "approval_edit_rate": "Approved calls that were edited",
    "response_latency_seconds": "Time to an answer",
    "tool_error_rate": "Tool calls that failed",
}
STEPS = {
    "ok": Badge("Done", "good"),
    "error": Badge("Failed", "bad"),
    "unknown": Badge("Outcome not known", "wait"),
    "waiting": Badge("Waits", "wait"),
}
APPROVALS = {
    "pending": Badge("Waits", "wait"),
    "approved": Badge("Approved", "good"),
    "rejected": Badge("Rejected", "bad"),
    "escalated": Badge("Passed to a higher role", "plain"),
    "withdrawn": Badge("Withdrawn", "plain"),
    "expired": Badge("Expired", "plain"),
}
CAUSES = {
    "Apply": "Applied",
    "Adopt": "Taken over",
    "DriftCorrection": "Put back",
    "Stop": "Stopped",
    "Delete": "Deleted",
}


def of_approval(approval: Json) -> Badge:
    is_answered = approval["status"] == "approved" and is_question(approval)
    return Badge("Answered", "good") if is_answered else APPROVALS[approval["status"]]


def power_of(resource: Resource) -> Badge:
    """It is called stopped only once the operator has answered the latest request."""
    running = resource.status.condition("Running")
    is_on = running is not None and running.status == "True"
    if is_held_off(resource):
        is_in_doubt = is_on or resource.asks_for_sync or failed_check(resource)
        return STOPPED if resource.status.reason == Reason.STOPPED and not is_in_doubt else STOPPING
    if running is None or running.status == "Unknown":
        return UNKNOWN
    return ON if is_on else ABSENT if running.reason == "Absent" else OFF


def progress_of(resource: Resource) -> Badge:
    badge = PROGRESS.get(reason_of(resource), STALLED)
    if pending(resource) and badge in (CURRENT, WAITING, REJECTED, PAUSED):
        return UPDATING
    return PAUSED if resource.sync.suspend and badge is CURRENT else badge
