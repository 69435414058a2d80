"""What is said of a resource that needs another one: an SME's callers, or a caller's SME."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from agentpackage.controller.reconcile.outcome import Outcome, refused
from agentpackage.controller.reconcile.reconciliation import Reconciliation
from agentpackage.core.data import join
from agentpackage.core.plan import Plan
from agentpackage.core.problem import Problem, preflight
from agentpackage.core.reason import Reason
from agentpackage.resources.callers import REFS
from agentpackage.resources.status import Caller

WHY = {
    "NotFound": "there is no such AgentPackage on this AgentPlatform",
    "Pending": "it has not been applied yet",
    "NoId": "the platform gives no id for it; use exceptions, with the id from its console",
}
NOT_DENIED = "is not denied yet: its id is known, but is only sent with the rest of the plan"
NO_ACTION = "It goes on by itself when that has happened."


def warnings(run: Reconciliation[Any]) -> Iterator[Problem]:
    for index, caller in enumerate(run.resource.callers):
        if not caller.agent_id:
            yield _unresolved(index, caller)


def with_open_denies(run: Reconciliation[Any], outcome: Outcome) -> Outcome:
    """Whatever holds a spec back holds back the denies that only it has."""
    if not run.record.applied:
        return outcome
    sent = {caller.agent_id for caller in run.applied_callers if caller.effect == "deny"}
    found = (
        Problem("deny_not_applied", join(REFS, index), f"{caller.key} {NOT_DENIED}")
        for index, caller in enumerate(run.resource.callers)
        if caller.effect == "deny" and caller.agent_id and caller.agent_id not in sent
    )
    return replace(outcome, warnings=[*found, *outcome.warnings])


def for_callers(run: Reconciliation[Any], plan: Plan, *, is_stranger: bool) -> Outcome | None:
    """A deny with no id keeps nobody out, so the SME must gain nothing meanwhile. And an agent
    that is to be taken over cannot be compared with its spec until its callers' ids are known."""
    missing = {
        index: caller
        for index, caller in enumerate(run.resource.callers)
        if not caller.agent_id
        and (
            (caller.effect == "deny" and plan.widens) or (is_stranger and caller.state == "Pending")
        )
    }
    if not missing:
        return None
    problems = [_unresolved(index, caller) for index, caller in missing.items()]
    if any(caller.state != "Pending" for caller in missing.values()):
        return refused(Reason.PREFLIGHT_FAILED, problems)
    names = ", ".join(caller.key for caller in missing.values())
    message = f"It waits for the id of {names}. {NO_ACTION}"
    return Outcome(Reason.DEPENDENCY_NOT_READY, message, problems=problems)


def for_smes(run: Reconciliation[Any], refusal: Outcome) -> Outcome:
    """A tool that is missing is no fault if its SME is about to be applied."""
    lacking = [problem for problem in refusal.problems if problem.code == "tool_not_available"]
    if not (lacking and len(refusal.problems) == len(lacking) <= len(run.awaited_smes)):
        return refusal
    message = f"It waits for the SME behind {', '.join(run.awaited_smes)} to be applied."
    return replace(refusal, reason=Reason.DEPENDENCY_NOT_READY, message=f"{message} {NO_ACTION}")


def _unresolved(index: int, caller: Caller) -> Problem:
    what = "is left out" if caller.effect == "allow" else "cannot be denied, so nothing may widen"
    message = f"{caller.key} {what}: {WHY[str(caller.state)]}"
    return preflight("caller_unresolved", join(REFS, index), message)
