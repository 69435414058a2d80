"""Runs and approvals in Kindgi's shapes, with some fields of our own."""

import json
import uuid

from agentpackage.core import clock
from agentpackage.core.data import Json, without
from agentpackage.embedded.auth import unnamed
from agentpackage.runtime.engine.approvals import OUTCOMES, TOOL_GATE, why_not_editable
from agentpackage.runtime.store import approvals, runs
from agentpackage.runtime.store.records import Approval, Run, RunInput
from agentpackage.runtime.store.spend import UNITS
from agentpackage.runtime.store.transaction import Transaction

# There is one tenant, and the vendor's clients want its id.
TENANT = "00000000-0000-4000-8000-000000000000"
DECISIONS = {outcome: decision for decision, outcome in OUTCOMES.items()}


def run(tx: Transaction, found: Run) -> Json:
    # Later steps than the run knows of would not fit its status.
    stored = runs.steps(tx, found.id)[: found.stored_steps] if found.stored_steps else []
    ids = [step["approvalId"] for step in stored if "approvalId" in step]
    asked = {one.id: approval(one) for one in approvals.newest_first(tx, ids)}
    steps = [
        _present(
            **without(step, "until") | {"at": _time(step["at"])},
            approval=asked.get(step.get("approvalId")),
        )
        for step in stored
    ]
    return {**run_summary(tx, found, has_output=True), "steps": steps}


def run_summary(tx: Transaction, found: Run, *, has_output: bool) -> Json:
    usage = {
        "steps": found.steps,
        "promptTokens": found.input_tokens,
        "completionTokens": found.output_tokens,
        "totalCostUsd": found.spent / UNITS,
        "durationMs": round(found.seconds * 1000),
    }
    failure = found.failure and {**found.failure, "reason": found.failure["details"].get("reason")}
    return _present(
        id=found.id,
        tenantId=TENANT,
        projectId=found.project,
        flowId="agent.turn",
        flowVersion="1.1.0",
        status=_status(tx, found),
        dryRun=False,
        createdAt=_time(found.created),
        updatedAt=_time(found.updated),
        completedAt=_time(found.ended),
        agent={"id": found.agent, "version": found.version, "conversationId": found.conversation},
        parentRunId=found.parent,
        retryOf=found.retry_of,
        delay=_delay(found),
        exposedBy=found.exposure,
        origin=_present(namespace=found.namespace, revision=found.revision, commit=found.commit),
        test=found.test,
        scheduledFor=_time(found.scheduled_for),
        startedBy=(by := _starter(found)),
        startedByPerson=found.person,
        startedByKey=(found.starter or unnamed(str(found.started_by)))
        if by in ("person", "key")
        else None,
        failure=failure and _present(**failure),
        failureMessage=failure and failure["message"],
        waitingFor=_waiting_for(tx, found) if found.status == "suspended" else None,
        input=_input(tx, found) if has_output else None,
        output=_output(found, usage) if has_output and found.status == "completed" else None,
        usage=usage,
    )


def approval(found: Approval) -> Json:
    return _present(
        id=found.id,
        tenantId=TENANT,
        subjectKind=found.kind,
        subjectRef={"agentId": found.agent, **found.subject},
        origin=_present(namespace=found.namespace),
        isEditable=why_not_editable(found) is None,
        requiredRole=found.role,
        separateApprover=found.is_separate,
        status=found.status,
        title=found.title,
        provenanceRef={"runId": found.run},
        createdAt=_time(found.created),
        updatedAt=_time(found.decided or found.created),
        expiresAt=_time(found.expires),
        decidedAt=_time(found.decided),
        decision=_decision(found),
        escalatedFrom=found.escalated_from,
        escalatedTo=found.escalated_to,
        noticeFailure=found.notice_failure,
    )


def completion(tx: Transaction, found: Approval) -> Json:
    successor, resumed = approvals.get(tx, found.escalated_to or ""), runs.get(tx, found.run)
    decision = {"id": found.id, "approvalId": found.id, **_decision(found)}
    decision = without(decision, "decidedBy", "throughKey", "arguments")  # Only on the approval.
    return _present(
        kind="escalated" if successor else "terminal",
        approval=approval(found),
        decision=decision,
        nextApproval=successor and approval(successor),
        waitpointResolved=not successor,
        runStatus=resumed and _status(tx, resumed),
    )


def _starter(found: Run) -> str:
    if found.scheduled_for:
        return "schedule"
    return "person" if found.person else "key" if found.started_by else "event"


def _status(tx: Transaction, found: Run) -> str:
    """A run that waits for an SME is shown as running, unless that SME waits for a person."""
    is_busy = found.status == "suspended" and not runs.is_settled(tx, found)
    return "running" if is_busy else found.status


def _input(tx: Transaction, found: Run) -> Json:
    given = runs.input_of(tx, found.id) or RunInput("")
    mail = json.loads(given.message.rpartition("\n")[2]) if given.mail else None
    return _present(
        userMessage=given.message,
        parameters=given.parameters or None,
        input=given.input and json.loads(given.input),
        mail=mail,
    )


def _delay(found: Run) -> Json:
    if not (found.status == "pending" and found.not_before):
        return None
    why = {name: found.delay[name] for name in ("code", "message")}
    return {**why, "since": _time(found.delay["since"]), "until": _time(found.not_before)}


def _waiting_for(tx: Transaction, found: Run) -> Json:
    if (asked := approvals.get(tx, str(found.waits_for))) is None:
        return {"approvals": [], "other": [{"what": "child-run", "childRunId": found.waits_for}]}
    names = {"id": "toolId", "version": "toolVersion", "callId": "callId"}
    whole = approval(asked)
    entry = _present(
        approvalId=asked.id,
        **{k: whole[k] for k in ("status", "requiredRole", "title", "createdAt", "subjectKind")},
        expiresAt=whole["expiresAt"],
        tool={k: asked.subject[v] for k, v in names.items()} if asked.kind == TOOL_GATE else None,
    )
    return {"approvals": [entry], "other": []}


def _output(found: Run, usage: Json) -> Json:
    return _present(
        runId=found.id,
        conversationId=found.conversation,
        turnNumber=found.turn,
        status="completed",
        response={"role": "agent", "content": found.text},
        output=found.output,
        truncated=found.is_cut or None,
        promptTruncated=found.is_prompt_cut or None,
        violations=[],
        usage=usage,
        provider=found.model,
    )


def _decision(found: Approval) -> Json:
    return found.decided_by and _present(
        decision=DECISIONS[found.status],
        decidedBy=found.decider or unnamed(found.decided_by),
        reviewerId=str(uuid.UUID(found.decided_by[:32], version=4)),
        reviewerRoleAtDecision=found.decider_role,
        decidedAt=_time(found.decided),
        rationale=found.rationale,
        throughKey=found.through_key,
        arguments=found.edited and found.edited["arguments"],
    )


def _present(**fields: Json) -> dict[str, Json]:
    return {name: value for name, value in fields.items() if value is not None}


def _time(seconds: float | None) -> str | None:
    return None if seconds is None else clock.timestamp("milliseconds", seconds)
