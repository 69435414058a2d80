"""What a change to each field of a definition does to the agent's authority.

The defaults named here are those of the 0.1.10 runtime.
"""

from collections.abc import Iterator
from dataclasses import replace

from agentpackage.core import run_options
from agentpackage.core.data import Json, without
from agentpackage.core.effects import (
    Entries,
    Informational,
    Judge,
    Section,
    Value,
    caseless,
    containment,
    exact,
    grant,
    limit,
    neutral,
    safeguard,
    unordered,
    unsorted,
)
from agentpackage.core.plan import Change, Effect
from agentpackage.kindgi import defaults, gates, ranges, retrieval

# These needs ask for an able model. Any other keeps data or money from some models.
ABILITIES = {"feature", "contextWindow", "p95LatencyMs"}


def _allowed(old: set[Json], new: set[Json]) -> Effect:
    return containment(gains=bool(new - old), loses=bool(old - new))


def _tool(old: Json, new: Json) -> Effect:
    """The highest match is pinned, so even a tighter range can bring in other code."""
    if old is None or new is None:
        return grant(old, new)
    was, now = old["version"], new["version"]
    differs = ranges.admits_more(now, was) or ranges.admits_more(was, now)
    return Effect.WIDENS if differs else Effect.NEUTRAL


def _memory_scope(old: Json, new: Json) -> Effect:
    """A person reviews what is stored for a project or the tenant, and nothing that is stored for
    less. So a smaller scope can take that review away."""
    return Effect.NARROWS if (old, new) == ("tenant", "same-project") else Effect.WIDENS


def _retried(old: Json, new: Json) -> Effect:
    return _allowed(*(set(defaults.RETRY_ON if kinds is None else kinds) for kinds in (old, new)))


def _models(old: Json, new: Json) -> Effect:
    if old is None:
        return Effect.NEUTRAL
    before, after = _restraints(old[0]), _restraints(new[0])  # Only the first is routed by.
    return containment(gains=bool(before - after), loses=bool(after - before))


def _restraints(capability: Json) -> set[str]:
    """A capability is free-form, so whatever we do not know counts as a restraint."""
    needs = capability.get("needs", [])
    needs = needs if isinstance(needs, list) else [needs]
    rest = {"kind": "llm-inference", **without(capability, "needs", "prefer")}
    return {exact({key: value}) for key, value in rest.items()} | {
        exact([need]) for need in needs if not (isinstance(need, dict) and need.keys() <= ABILITIES)
    }


def _by(key: str, judge: Judge, *others: str) -> Entries:
    return Entries(judge, lambda entries: {e[key]: e for e in entries}, parts=(key, *others))


def _cap(path: str) -> dict[str, Value]:
    return {path: Value(limit(defaults.CAPS[path]))}


PROSE = Value()
CAP = Value(limit())
# `changes` has `gates` judge these, since that takes the whole definition.
GATE = Value(unordered)

DEFINITION = Section(
    "a new agent",
    {
        "version": PROSE,
        "name": PROSE,
        "description": PROSE,
        "projectId": Value(unordered, caseless),
        "instructions": Value(parts=("prompt", "version")),
        "parameters": _by("name", neutral, "type", "description", "required", "default"),
        "settings": _by("id", neutral, "version"),
        "modelSettings": Value(parts=("id", "version")),
        "capabilities": Value(_models),
        "tools": _by("id", _tool, "version"),
        "retrieval": Value(
            retrieval.effect,
            retrieval.identity,
            parts=("source", "types", "roles", "scope", "limit", "mode"),
        ),
        "memory.instructionTypes": Entries(grant),
        "memory.remember": Section(
            "a memory",
            {
                "types": Entries(grant),
                "scope": Value(_memory_scope),
                "keepDays": Value(limit(defaults.KEEP_DAYS)),
            },
        ),
        "guardrails": Entries(safeguard),
        "preferredProvider": PROSE,
        "preferredModel": PROSE,
        "conversationPolicy.historyLimit": CAP,
        "conversationPolicy.autoCloseAfterInactiveSeconds": Informational(),
        "conversationPolicy.hitlAfterTurns": GATE,
        "conversationPolicy.hitl.afterTurns": GATE,
        **_cap("conversationPolicy.hitl.timeoutMs"),
        "conversationPolicy.hitl.onTimeout": PROSE,
        "conversationPolicy.hitl.defaultReviewerRole": GATE,
        "conversationPolicy.hitl.tools.default": GATE,
        "conversationPolicy.hitl.tools.overrides": Entries(
            unordered, dict, parts=("mode", "requiredRole")
        ),
        "conversationPolicy.hitl.separateApprover": Value(
            gates.separate_approver, parts=("default", "overrides")
        ),
        **_cap("budget.maxSteps"),
        "budget.maxCostUsd": CAP,
        **_cap("budget.maxWallMs"),
        "tags": Entries(),
        "output.schema": Value(safeguard),
        "output.name": PROSE,
        **_cap("output.maxRepairs"),
        **_cap("toolErrors.maxRetries"),
        "toolErrors.retryOn": Value(_retried, unsorted),
        **dict(run_options.rules("runtime", with_models=False)),
    },
)


def changes(old: Json, new: Json) -> Iterator[Change]:
    found = [*DEFINITION.changes("", old, new), *(gates.implied_changes(old, new) if old else ())]
    for change in found:
        effect = gates.effect(change, old, new)
        # A gate on a new agent takes away nothing that it had.
        is_moot = old is None and effect is Effect.NARROWS
        yield replace(change, effect=Effect.NEUTRAL if is_moot else effect)
