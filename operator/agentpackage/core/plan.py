"""What would change, and whether the agent gains authority by it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from agentpackage.core.data import Json
from agentpackage.core.text import count


class Effect(StrEnum):
    """In the order in which a reviewer should read them."""

    WIDENS = "Widens"
    NARROWS = "Narrows"
    NEUTRAL = "Neutral"


@dataclass(frozen=True, slots=True)
class Change:
    """None stands for an absent value. For a set, each entry added or removed is one change."""

    path: str
    old: Json
    new: Json
    effect: Effect
    # False for what a platform records but need not return: it is sent, and is never drift.
    drifts: bool = True


@dataclass(frozen=True, slots=True)
class Plan:
    changes: tuple[Change, ...]
    creates: bool = False

    @property
    def action(self) -> str:
        return "Create" if self.creates else "Update"

    @property
    def widens(self) -> bool:
        return any(change.effect is Effect.WIDENS for change in self.changes)

    @property
    def only_narrows(self) -> bool:
        return not self.widens and any(change.effect is Effect.NARROWS for change in self.changes)

    def __str__(self) -> str:
        return "a new agent" if self.creates else tally(self.changes)


def widest_first(changes: Iterable[Change]) -> tuple[Change, ...]:
    return tuple(sorted(changes, key=lambda change: list(Effect).index(change.effect)))


def tally(changes: Iterable[Change]) -> str:
    """Such as `3 changes (1 widening)`."""
    effects = Counter(change.effect for change in changes)
    words = {Effect.WIDENS: "widening", Effect.NARROWS: "narrowing"}
    notable = ", ".join(f"{effects[e]} {word}" for e, word in words.items() if effects[e])
    return count(effects.total(), "change") + (f" ({notable})" if notable else "")
