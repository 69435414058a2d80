"""Ranks the models for a definition. A need that cannot be checked is never taken to be met."""

import operator
from collections.abc import Sequence
from decimal import Decimal

from agentpackage.core.data import Json, at, items_at, join
from agentpackage.core.problem import Problem
from agentpackage.core.text import summary
from agentpackage.kindgi.definition import Definition
from agentpackage.resources.run_settings import ModelEntry

CODE = "capability-routing-failed"
PATH = "capabilities[0]"
COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    ">=": operator.ge,
    ">": operator.gt,
}


def choose(definition: Definition, models: Sequence[ModelEntry]) -> list[ModelEntry] | Problem:
    capability = definition.capabilities[0]
    for key, value in capability.items():
        is_known = key in ("needs", "prefer") and isinstance(value, list)
        if not (is_known or (key, value) == ("kind", "llm-inference")):
            return Problem("cannot_be_enforced", join(PATH, key), "cannot be enforced")
    for index, need in enumerate(capability.get("needs", [])):
        if not (models := [model for model in models if _meets(model, need)]):
            message = f"none of the platform's models is known to meet {summary(need)}"
            return Problem(CODE, join(PATH, "needs", index), message)

    def rank(model: ModelEntry) -> tuple[bool, float]:
        is_preferred = definition.preferred_provider in (None, model.id)
        is_preferred &= definition.preferred_model in (None, model.model)
        liked = (p for p in items_at(capability, "prefer") if at(p, "feature") in model.features)
        return is_preferred, sum(w for p in liked if isinstance(w := p.get("weight"), int | float))

    return sorted(models, key=rank, reverse=True)  # Equals keep their order.


def _meets(model: ModelEntry, need: Json) -> bool:
    if not (isinstance(need, dict) and need):
        return False
    return all(_meets_one(model, key, wanted) for key, wanted in need.items())


def _meets_one(model: ModelEntry, key: str, wanted: Json) -> bool:
    prices = model.usd_per_million_tokens
    match key:
        case "feature":
            return wanted in model.features
        case "region":
            return model.region is not None and wanted == model.region
        case "providers" | "models":
            return _is_listed(model.id if key == "providers" else model.model, wanted)
        case "contextWindow":
            return _holds(model.context_window, at(wanted, "op"), at(wanted, "value"))
        case "costPerCall":  # Kindgi goes by the price of 1,000 tokens of input.
            price = float(Decimal(str(prices.input)) / 1000) if prices else None
            return _holds(price, at(wanted, "op"), at(wanted, "usd"))
        case _:
            return False


def _is_listed(name: str, lists: Json) -> bool:
    if not (isinstance(lists, dict) and lists.keys() <= {"allow", "deny"}):
        return False
    allow, deny = lists.get("allow", [name]), lists.get("deny", [])
    return isinstance(allow, list) and isinstance(deny, list) and name in allow and name not in deny


def _holds(value: float | None, sign: Json, bound: Json) -> bool:
    if value is None or str(sign) not in COMPARISONS or not isinstance(bound, int | float):
        return False
    return bool(COMPARISONS[sign](value, bound))
