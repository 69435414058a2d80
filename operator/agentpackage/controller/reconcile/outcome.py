"""How a reconcile ended. Every path returns one, and `status.py` turns it into status."""

from collections.abc import Sequence
from dataclasses import dataclass

from agentpackage.core.plan import Change, Plan
from agentpackage.core.problem import Problem
from agentpackage.core.reason import CHECK_FAILED, Reason
from agentpackage.core.text import line

# What to do about each refusal.
ADVICE = {
    Reason.INVALID: "Fix the spec; `agentpkg validate` finds most faults offline.",
    Reason.CEILING_EXCEEDED: "Change the spec, or ask a cluster admin to change the rule.",
    Reason.PREFLIGHT_FAILED: "Fix the spec or the tenant; it is tried again at each check.",
    Reason.UNAUTHORIZED: "Ask a cluster admin to check the AgentPlatform's key.",
    Reason.VERSION_CONFLICT: "Raise spec.version, or undo the edit.",
    Reason.PLATFORM_UNAVAILABLE: "It is tried again; see `kubectl get agentplatforms`.",
}


@dataclass(frozen=True)
class Unchecked:
    """Why drift is not known."""

    reason: str
    message: str

    @classmethod
    def unreadable(cls, why: str) -> "Unchecked":
        return cls("Unreadable", f"Drift is not known: {why}.")

    @classmethod
    def failed(cls, error: Exception) -> "Unchecked":
        return cls(CHECK_FAILED, f"The check failed: {error}.")


NOT_COMPARED = Unchecked("NotCompared", "The live agent was not compared with an applied spec.")
# The one case in which known drift is dropped: a team that has lost its access sees nothing live.
NOT_ALLOWED = Unchecked("NotCompared", "This namespace may not read the agent.")


@dataclass(frozen=True)
class Waiting:
    id: str
    plan: Plan
    # The AgentRevision that holds it whole.
    revision: str | None = None


@dataclass(frozen=True)
class Outcome:
    # None leaves Ready as it was.
    reason: Reason | None
    message: str = ""
    # None leaves drift as it was.
    drift: tuple[Change, ...] | Unchecked | None = NOT_COMPARED
    waiting: Waiting | None = None
    # These two have the resource's paths. Changes have the document's.
    problems: Sequence[Problem] = ()
    warnings: Sequence[Problem] = ()
    # Whether the platform could not be asked, so that it is worth asking again soon.
    failed: bool = False
    # Whether a step is left that should follow as soon as nothing more urgent waits.
    goes_on: bool = False
    # An approval that was used, or is for no plan that waits.
    spent_approval: str | None = None
    # What `drift` was measured from, where measuring it again would mean reading a revision.
    checked: str | None = None

    @property
    def quotes_platform(self) -> bool:
        has_failed_check = isinstance(self.drift, Unchecked) and self.drift.reason == CHECK_FAILED
        return bool(self.problems) or self.failed or has_failed_check


def refused(reason: Reason, problems: Sequence[Problem]) -> Outcome:
    more = f" (and {len(problems) - 1} more in status.preflightFailures)" if problems[1:] else ""
    first = line(str(problems[0]), 300).removesuffix(".")
    stop = "" if first.endswith("?") and not more else "."
    return Outcome(reason, f"{first}{more}{stop} {ADVICE[reason]}", problems=problems)
