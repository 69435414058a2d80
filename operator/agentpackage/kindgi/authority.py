"""What a definition lets its agent do."""

from agentpackage.core.authority import MOST_NAMES, Authority, Review, listed
from agentpackage.core.data import at
from agentpackage.core.run_options import policy_of, times_of
from agentpackage.kindgi import defaults, gates
from agentpackage.kindgi.definition import Definition


def of(definition: Definition) -> Authority:
    tools = {tool.id for tool in definition.tools}
    knowledge = {
        kind for entry in definition.retrieval for kind in entry.types or ["conversations"]
    }
    return Authority.model_construct(
        review=_review(definition),
        tools=listed(tools),
        knowledge=listed(knowledge),
        usd_per_run=definition.budget.max_cost_usd if definition.budget else None,
        after_untrusted=None if (policy := policy_of(definition.runtime)) == "allow" else policy,
        schedules=times_of(definition.runtime),
        is_cut=max(len(tools), len(knowledge)) > MOST_NAMES or None,
    )


def is_harmless(definition: Definition) -> bool:
    document = definition.wire()
    has_memory = at(document, "memory.instructionTypes") or at(document, "memory.remember")
    has_more = has_memory or times_of(definition.runtime)
    return not (definition.tools or definition.retrieval or has_more) and all(
        (at(document, path) or 0) <= default for path, default in defaults.CAPS.items()
    )


def _review(definition: Definition) -> Review:
    """A definition does not say which of its tools write, so each is taken to."""
    gated = definition.model_dump(by_alias=True, exclude_none=True, include={"conversation_policy"})
    modes = {gates.mode(gated, tool.id, writes=True) for tool in definition.tools}
    if len(modes) > 1 or "ask_on_first_use" in modes:
        return "partial"
    return "all" if "always_ask" in modes else "none" if modes else "read-only"
