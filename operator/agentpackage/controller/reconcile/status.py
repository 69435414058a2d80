"""Turns an outcome into a status. An outcome that says nothing new gives an equal status."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from agentpackage.controller.reconcile.outcome import Outcome, Unchecked, Waiting
from agentpackage.controller.reconcile.record import AppliedState
from agentpackage.core.data import Json, at, without
from agentpackage.core.plan import Change, tally
from agentpackage.core.problem import Problem
from agentpackage.core.reason import PROGRESSING, STALLED, Reason
from agentpackage.core.text import line, summary
from agentpackage.resources import names
from agentpackage.resources.agent import AgentResource
from agentpackage.resources.status import now

# With the caps on each text, this keeps a status far below etcd's limit.
MOST_ENTRIES = 100
PATH_LIMIT = 250
# A request id or a timestamp in a platform's message is no news, and must not cause a write.
_VOLATILE = re.compile(r"(?=[\w:.+-]*\d)[\w:.+-]{8,}")

Resource = AgentResource[Any]
# Type, status, reason and message.
Finding = tuple[str, str, str, str]


def status_of(resource: Resource, record: AppliedState, outcome: Outcome) -> Json:
    old = resource.raw.get("status", {})
    findings = [*_readiness(old, outcome), *_drifted(resource, outcome)]
    is_final = outcome.reason is not Reason.APPLYING
    status = {
        "observedGeneration": resource.generation,
        "platform": resource.sync.platform,
        "conditions": conditions(old, resource.generation, findings),
        "appliedVersion": record.applied and record.applied.version,
        "applied": record.anywhere and record.anywhere.wire(),
        "intent": record.intent and record.intent.wire(),
        "history": [release.wire() for release in record.history],
        "plan": outcome.waiting and _plan(resource, outcome.waiting),
        "lastHandledSync": resource.annotation(names.SYNC) if is_final else None,
        **_lists(resource, old, outcome),
    }
    if status["lastHandledSync"] is None:
        status["lastHandledSync"] = old.get("lastHandledSync")
    status = {key: value for key, value in status.items() if value not in (None, [], {})}
    is_repeat = outcome.problems and _steady(status) == _steady(old)
    return old if is_repeat else status


def conditions(old_status: Json, generation: int, findings: Iterable[Finding]) -> list[Json]:
    since = {(c["type"], c["status"]): c["lastTransitionTime"] for c in _conditions(old_status)}
    return [
        {
            "type": kind,
            "status": state,
            "reason": reason,
            "message": line(message, 1000),
            "lastTransitionTime": since.get((kind, state)) or now(),
            "observedGeneration": generation,
        }
        for kind, state, reason, message in findings
    ]


def readiness(reason: Reason, message: str) -> list[Finding]:
    findings = [("Ready", str(reason is Reason.SYNCED), reason.value, message)]
    if reason in PROGRESSING | STALLED:
        kind = "Reconciling" if reason in PROGRESSING else "Stalled"
        findings.append((kind, "True", reason.value, message))
    return findings


def notice(problem: Problem) -> dict[str, str]:
    path = line(problem.path, PATH_LIMIT)
    return {"code": line(problem.code, 100), "path": path, "message": line(problem.message)}


def _readiness(old: Json, outcome: Outcome) -> list[Finding]:
    if outcome.reason:
        return readiness(outcome.reason, outcome.message)
    return [_finding(c) for c in _conditions(old) if c["type"] != "Drifted"]


def _drifted(resource: Resource, outcome: Outcome) -> list[Finding]:
    if outcome.drift is None:
        return [_finding(c) for c in _conditions(resource.raw["status"]) if c["type"] == "Drifted"]
    if isinstance(outcome.drift, Unchecked):
        return [("Drifted", "Unknown", outcome.drift.reason, outcome.drift.message)]
    if not outcome.drift:
        return [("Drifted", "False", "NoDrift", "The live agent equals the spec.")]
    first = resource.kind.resource_path(outcome.drift[0].path)
    message = f"Edited on the platform: {tally(outcome.drift)}, first at {first}."
    advice = "Declare the live values"
    if outcome.waiting:
        advice += f", or put the agent back: {approve_command(resource, outcome.waiting)}"
    return [("Drifted", "True", "DriftDetected", f"{message} {advice}.")]


def approve_command(resource: Resource, waiting: Waiting) -> str:
    return f"`agentpkg approve -n {resource.namespace} {resource.name} --id {waiting.id}`"


def _lists(resource: Resource, old: Json, outcome: Outcome) -> dict[str, Json]:
    drift = outcome.drift if isinstance(outcome.drift, tuple) else ()
    sources: dict[str, Sequence[Any]] = {
        "drift": drift,
        "preflightFailures": outcome.problems,
        "warnings": outcome.warnings,
    }
    lists = {
        "drift": _changes(resource, drift, "declared", "live"),
        "preflightFailures": [
            {"stage": p.stage.value, **notice(p)} for p in outcome.problems[:MOST_ENTRIES]
        ],
        "warnings": [notice(warning) for warning in outcome.warnings[:MOST_ENTRIES]],
    }
    omitted = {key: len(source) - len(lists[key]) for key, source in sources.items()}
    for key in lists:
        if (outcome.drift if key == "drift" else outcome.reason) is None:
            lists[key], omitted[key] = old.get(key), at(old, f"omitted.{key}")
    return {**lists, "omitted": {key: number for key, number in omitted.items() if number}}


def _plan(resource: Resource, waiting: Waiting) -> Json:
    changes = _changes(resource, waiting.plan.changes, "from", "to")
    omitted = len(waiting.plan.changes) - len(changes)
    plan = {"id": waiting.id, "action": waiting.plan.action, "changes": changes}
    return {**plan, "omitted": omitted} if omitted else plan


def _changes(resource: Resource, changes: Sequence[Change], old: str, new: str) -> list[Json]:
    return [
        {
            "path": line(resource.kind.resource_path(change.path), PATH_LIMIT),
            **{k: summary(v) for k, v in ((old, change.old), (new, change.new)) if v is not None},
            "effect": change.effect.value,
        }
        for change in changes[:MOST_ENTRIES]
    ]


def _steady(status: Json) -> Json:
    """A refusal's status, with whatever varies in its messages masked."""
    lists = {key: status.get(key, []) for key in ("conditions", "preflightFailures")}
    masked = {
        key: [
            {**entry, "message": _VOLATILE.sub("", entry.get("message", ""))} for entry in entries
        ]
        for key, entries in lists.items()
    }
    return without(status, *lists) | masked


def _conditions(status: Json) -> list[Json]:
    return list(status.get("conditions", []))


def _finding(condition: Json) -> Finding:
    return condition["type"], condition["status"], condition["reason"], condition.get("message", "")
