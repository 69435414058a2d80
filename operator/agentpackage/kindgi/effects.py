"""What a change to each field of a definition does to the agent's authority.

The defaults named here are those of the 0.1.10 runtime.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import get_args

from agentpackage.core.data import Json, at
from agentpackage.core.effects import (
    Entries,
    Record,
    Section,
    Value,
    caseless,
    containment,
    exact,
    grant,
    ladder,
    limit,
    neutral,
    safeguard,
    unordered,
    unsorted,
    worst,
)
from agentpackage.core.plan import Change, Effect
from agentpackage.kindgi import ranges
from agentpackage.kindgi.definition import Asking, Role

# Each scope, with those that lie inside it. One user's data can span projects.
INSIDE = {
    "same-conversation": {"same-conversation"},
    "same-user": {"same-conversation", "same-user"},
    "same-segment": {"same-conversation", "same-segment"},
    "same-project": {"same-conversation", "same-segment", "same-project"},
    "tenant": {"same-conversation", "same-user", "same-segment", "same-project", "tenant"},
}
# The first of these that is set counts.
REVIEW_AFTER = ("conversationPolicy.hitl.afterTurns", "conversationPolicy.hitlAfterTurns")

asking = ladder(*get_args(Asking))
role = ladder(*get_args(Role))


def _allowed(old: set[Json], new: set[Json]) -> Effect:
    return containment(gains=bool(new - old), loses=bool(old - new))


def _tool(old: Json, new: Json) -> Effect:
    if old is None or new is None:
        return grant(old, new)
    was, now = old["version"], new["version"]
    return containment(gains=ranges.admits_more(now, was), loses=ranges.admits_more(was, now))


def _retrieval(old: Json, new: Json) -> Effect:
    return _allowed(_readable(old), _readable(new))


def _readable(entries: Json) -> set[Json]:
    return {
        (entry.get("source", "facts"), what, scope)
        for entry in entries or []
        for what in entry.get("types") or entry.get("roles", ["user"])
        for scope in INSIDE[entry["scope"]]
    }


def _scope(old: Json, new: Json) -> Effect:
    return _allowed(INSIDE.get(old, set()), INSIDE[new])


def _retried(old: Json, new: Json) -> Effect:
    default = ["invalid-arguments", "unknown-tool"]
    return _allowed(*(set(default if kinds is None else kinds) for kinds in (old, new)))


def _tool_gate(old: Json, new: Json) -> Effect:
    """An absent mode or role falls back on a default, which could be any of them."""
    was, now = ({"mode": gate} if isinstance(gate, str) else gate or {} for gate in (old, new))
    return worst(
        *(
            judge(was.get(key), now.get(key))
            for key, judge in (("mode", asking), ("requiredRole", role))
            if was.get(key) != now.get(key)
        )
    )


def _separate_approver(old: Json, new: Json) -> Effect:
    settings: list[Json] = [{"default": v} if isinstance(v, bool) else v or {} for v in (old, new)]
    tools = {"", *(tool for setting in settings for tool in setting.get("overrides", {}))}
    unchecked = (
        {tool for tool in tools if not s.get("overrides", {}).get(tool, s.get("default"))}
        for s in settings
    )
    return _allowed(*unchecked)


def _by(key: str) -> Entries:
    return Entries(neutral, lambda entries: {entry[key]: entry for entry in entries})


def _in_any_order(entries: Json) -> str:
    tidy = (
        {k: unsorted(v) if isinstance(v, list) else v for k, v in e.items()} for e in entries or []
    )
    return exact(sorted(set(map(exact, tidy))))


PROSE = Value()
CAP = Value(limit())

DEFINITION = Section(
    "a new agent",
    {
        "version": PROSE,
        "name": PROSE,
        "description": PROSE,
        "projectId": Value(unordered, caseless),
        "instructions": PROSE,
        "parameters": _by("name"),
        "settings": _by("id"),
        "modelSettings": PROSE,
        "capabilities": PROSE,
        "tools": Entries(_tool, lambda tools: {tool["id"]: tool for tool in tools}),
        "retrieval": Value(_retrieval, _in_any_order),
        "memory.instructionTypes": Entries(grant),
        "memory.remember": Section(
            "a memory",
            {"types": Entries(grant), "scope": Value(_scope), "keepDays": Value(limit(30))},
        ),
        "guardrails": Entries(safeguard),
        "preferredProvider": PROSE,
        "preferredModel": PROSE,
        "conversationPolicy.historyLimit": PROSE,
        "conversationPolicy.autoCloseAfterInactiveSeconds": Record(),
        "conversationPolicy.hitlAfterTurns": CAP,
        "conversationPolicy.hitl.afterTurns": CAP,
        "conversationPolicy.hitl.timeoutMs": PROSE,
        "conversationPolicy.hitl.onTimeout": PROSE,
        "conversationPolicy.hitl.defaultReviewerRole": Value(role),
        "conversationPolicy.hitl.tools.default": Value(asking),
        "conversationPolicy.hitl.tools.overrides": Entries(_tool_gate, dict),
        "conversationPolicy.hitl.separateApprover": Value(_separate_approver),
        "budget.maxSteps": Value(limit(8)),
        "budget.maxCostUsd": CAP,
        "budget.maxWallMs": Value(limit(120_000)),
        "tags": Entries(),
        "output.schema": PROSE,
        "output.name": PROSE,
        "output.maxRepairs": Value(limit(1)),
        "toolErrors.maxRetries": Value(limit(1)),
        "toolErrors.retryOn": Value(_retried, unsorted),
    },
)


def changes(old: Json, new: Json) -> Iterator[Change]:
    # A new hitl.afterTurns looks like a new gate, but it may override an earlier one.
    later = old is not None and _review_after(new) > _review_after(old)
    for change in DEFINITION.changes("", old, new):
        yield (
            replace(change, effect=Effect.WIDENS)
            if later and change.path in REVIEW_AFTER
            else change
        )


def _review_after(definition: Json) -> float:
    return next((turns for path in REVIEW_AFTER if (turns := at(definition, path))), math.inf)
