"""The effect of a change to a definition's human gates.

These fields fall back on each other, so none can be judged alone. Each change is judged by the gate
that is in force before and after it.
"""

import math
from collections.abc import Iterator
from typing import get_args

from agentpackage.core.data import Json, at
from agentpackage.core.effects import containment, ladder, limit, worst
from agentpackage.core.plan import Change, Effect
from agentpackage.kindgi.definition import Asking, Role

HITL = "conversationPolicy.hitl"
TOOLS = f"{HITL}.tools"
ROLE = f"{HITL}.defaultReviewerRole"
# The first of these that is set counts.
REVIEW_AFTER = (f"{HITL}.afterTurns", "conversationPolicy.hitlAfterTurns")
# What `tools` does by being there, even empty.
IMPLIED = "ask on first use of each tool that writes"

_asking = ladder(*get_args(Asking))
_role = ladder(*get_args(Role))


def effect(change: Change, old: Json, new: Json) -> Effect:
    """Of one change between two definitions. A change that is not to a gate keeps its effect."""
    if change.path in REVIEW_AFTER:
        return limit()(review_after(old), review_after(new))
    if change.path == ROLE:
        return _role(reviewer(old), reviewer(new))
    if change.path == f"{TOOLS}.default":
        return _of_modes(old, new)
    if change.path.startswith(prefix := f"{TOOLS}.overrides."):
        tool = change.path.removeprefix(prefix)
        return worst(_of_modes(old, new, tool), _role(reviewer(old, tool), reviewer(new, tool)))
    return change.effect


def implied_changes(old: Json, new: Json) -> Iterator[Change]:
    """For `tools` that comes or goes with no `default`, whose change would have shown it."""
    before, after = (None if at(doc, TOOLS) is None else IMPLIED for doc in (old, new))
    if before != after and not any(at(doc, f"{TOOLS}.default") for doc in (old, new)):
        yield Change(TOOLS, before, after, _of_modes(old, new))


def separate_approver(old: Json, new: Json) -> Effect:
    settings: list[Json] = [{"default": v} if isinstance(v, bool) else v or {} for v in (old, new)]
    tools = {None, *(tool for setting in settings for tool in setting.get("overrides", {}))}
    before, after = (
        {tool for tool in tools if not s.get("overrides", {}).get(tool, s.get("default"))}
        for s in settings
    )
    return containment(gains=bool(after - before), loses=bool(before - after))


def mode(definition: Json, tool: str, *, writes: bool) -> Asking:
    """When a call of this tool waits for a person."""
    return _modes(definition, tool)[0 if writes else 1]


def is_separate(definition: Json, tool: str) -> bool:
    """Whether the approver of this tool's calls must be someone other than the requester."""
    setting = at(definition, f"{HITL}.separateApprover")
    if isinstance(setting, dict):
        return bool(setting.get("overrides", {}).get(tool, setting.get("default")))
    return bool(setting)


def _of_modes(old: Json, new: Json, tool: str | None = None) -> Effect:
    """A definition does not say which tools write, so both cases count."""
    return worst(*map(_asking, _modes(old, tool), _modes(new, tool)))


def _modes(definition: Json, tool: str | None) -> tuple[Asking, Asking]:
    """If the tool writes, and if it only reads. None stands for any tool with no override."""
    if mode := _override(definition, tool).get("mode") or at(definition, f"{TOOLS}.default"):
        return mode, mode
    return "never_ask" if at(definition, TOOLS) is None else "ask_on_first_use", "never_ask"


def reviewer(definition: Json, tool: str | None = None) -> Role:
    return _override(definition, tool).get("requiredRole") or at(definition, ROLE) or "standard"


def _override(definition: Json, tool: str | None) -> Json:
    gate = (at(definition, f"{TOOLS}.overrides") or {}).get(tool, {})
    return {"mode": gate} if isinstance(gate, str) else gate


def review_after(definition: Json) -> float:
    return next((turns for path in REVIEW_AFTER if (turns := at(definition, path))), math.inf)
