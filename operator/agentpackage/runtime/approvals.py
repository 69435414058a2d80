"""Asking a person, and who may answer. What is approved is one call with its arguments, once."""

import time
from dataclasses import dataclass, replace
from typing import get_args

from agentpackage.core.data import Json, digest
from agentpackage.kindgi.definition import Role
from agentpackage.runtime.failure import RunError
from agentpackage.runtime.limits import Gate
from agentpackage.runtime.records import Approval, Run

TOOL_GATE = "tool-call:pending"
# From the highest down.
ROLES: tuple[Role, ...] = get_args(Role)
OUTCOMES = {
    "approve": "approved",
    "reject": "rejected",
    "escalate": "escalated",
    "withdraw": "withdrawn",
}


@dataclass(frozen=True)
class Reviewer:
    key: str
    role: Role
    name: str | None

    def has_started(self, run: Run) -> bool:
        """Two keys of one name are one holder's, as while a key is rotated."""
        return self.key == run.started_by or (self.name is not None and self.name == run.starter)

    def may_answer(self, role: Role) -> bool:
        return ROLES.index(self.role) <= ROLES.index(role)


@dataclass(frozen=True)
class Question:
    kind: str
    title: str
    subject: dict[str, Json]
    gate: Gate

    def asked_by(self, run: Run) -> Approval:
        gate = self.gate
        terms = gate.role, gate.is_separate, gate.seconds, gate.escalates
        return Approval(run.id, run.agent, self.kind, self.title, self.subject, *terms)

    def is_granted_by(self, answer: Json, run: Run) -> bool:
        """An approval is checked again when the run resumes. Meanwhile the gate may have become
        stricter, or the call may have come to do something else, such as mail other people."""
        if not answer or answer["decision"] != "approved":
            return False
        reviewer = Reviewer(answer["by"], answer["role"], answer.get("name"))
        is_own = self.gate.is_separate and reviewer.has_started(run)
        is_same = answer["subject"] == digest(self.subject)
        return is_same and reviewer.may_answer(self.gate.role) and not is_own


def decided(
    approval: Approval, run: Run, decision: str, rationale: str | None, reviewer: Reviewer
) -> Approval:
    if approval.status != "pending":
        raise RunError("approval-already-decided", f"this approval is {approval.status} already")
    if not reviewer.may_answer(approval.role):
        raise RunError("permission-denied", f"it needs a key with the reviewerRole {approval.role}")
    if decision == "approve" and approval.is_separate and reviewer.has_started(run):
        raise RunError("permission-denied", "the key that started the run cannot approve this")
    if decision == "escalate" and approval.role == ROLES[0]:
        raise RunError("bad-input", "there is no role above admin")
    return replace(
        approval,
        status=OUTCOMES[decision],
        decided=time.time(),
        decided_by=reviewer.key,
        decider=reviewer.name,
        decider_role=reviewer.role,
        rationale=rationale,
    )


def timed_out(approval: Approval) -> Approval:
    goes_up = approval.escalates and approval.role != ROLES[0]
    return replace(approval, status="escalated" if goes_up else "expired", decided=time.time())


def one_role_up(approval: Approval) -> Approval:
    return Approval(
        approval.run,
        approval.agent,
        approval.kind,
        approval.title,
        approval.subject,
        role=ROLES[ROLES.index(approval.role) - 1],
        is_separate=approval.is_separate,
        seconds=approval.seconds,
        escalates=approval.escalates,
        escalated_from=approval.id,
    )


def answer_of(approval: Approval) -> Json:
    return {
        "decision": approval.status,
        "rationale": approval.rationale,
        "by": approval.decided_by,
        "name": approval.decider,
        "role": approval.decider_role,
        "subject": digest(approval.subject),
    }
