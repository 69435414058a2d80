"""The effect of a change to what a definition looks up: what it can reach, and how much of it."""

from collections import Counter
from typing import NamedTuple

from agentpackage.core.data import Json
from agentpackage.core.effects import containment, exact, unsorted
from agentpackage.core.plan import Effect
from agentpackage.kindgi import defaults

# The scopes that lie inside another. One user's data can span projects, a conversation's facts are
# not its user's, and only same-conversation quotes the conversation that is under way.
INSIDE = {
    ("facts", "same-project"): ("same-conversation",),
    ("facts", "tenant"): ("same-conversation", "same-user", "same-project"),
    ("conversations", "same-project"): ("same-segment",),
}


class Search(NamedTuple):
    source: str
    # Each type of fact is searched by itself, and all roles together.
    fact_type: str | None
    roles: frozenset[str]
    scope: str
    # Each mode finds other results, so modes have no order.
    mode: str | None


def effect(old: Json, new: Json) -> Effect:
    before, after = _allowance(old), _allowance(new)
    return containment(gains=bool(after - before), loses=bool(before - after))


def identity(entries: Json) -> str:
    """The same in any order."""
    tidy = (
        {k: unsorted(v) if isinstance(v, list) else v for k, v in e.items()} for e in entries or []
    )
    return exact(sorted(set(map(exact, tidy))))


def _allowance(entries: Json) -> Counter[Json]:
    """The most results in a turn: from each place that is searched, and of each sort in all."""
    most: Counter[Json] = Counter()
    for search, limit in _searches(entries).items():
        most[search.source, search.fact_type] += limit
        for scope in (search.scope, *INSIDE.get((search.source, search.scope), ())):
            for role in search.roles:
                place = search.source, search.fact_type, role, scope, search.mode
                most[place] = max(most[place], limit)
    return most


def _searches(entries: Json) -> Counter[Search]:
    limits: Counter[Search] = Counter()
    for entry in entries or []:
        source, roles = entry.get("source", "facts"), frozenset(entry.get("roles", ["user"]))
        for fact_type in entry.get("types", [None]):
            search = Search(source, fact_type, roles, entry["scope"], entry.get("mode"))
            limits[search] = max(limits[search], entry.get("limit", defaults.RETRIEVAL_LIMIT))
    return limits
