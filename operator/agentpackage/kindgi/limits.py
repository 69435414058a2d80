"""The limits on the parts of a definition that cost more than their size."""

from collections.abc import Iterator

from agentpackage.core import limits
from agentpackage.core.data import Json, at, items_at
from agentpackage.core.problem import Problem

# Each tool and each guardrail costs a request to the platform.
LISTS = {"tools": 200, "guardrails": 200, "parameters": 200, "settings": 200, "retrieval": 200}
# Of all version ranges together, counting each `^1.2` or `>=1` as one.
MOST_COMPARATORS = 1_000
MOST_TAGS = 2_000
# Of instructions that have tags. Plain text costs nothing to check.
LONGEST_TEMPLATE = 250_000
MOST_SCHEMA_VALUES = 3_000


def exceeded(raw: Json) -> Iterator[Problem]:
    yield from limits.of_lists(raw, LISTS)
    if isinstance(name := at(raw, "id"), str) and len(name) > limits.LONGEST_NAME:
        yield limits.beyond("id", f"must be at most {limits.LONGEST_NAME:,} characters")
    entries = (*items_at(raw, "tools"), *items_at(raw, "settings"))
    ranges = (text for entry in entries if isinstance(text := at(entry, "version"), str))
    if sum(len(text[:300].replace("||", " ").split()) for text in ranges) > MOST_COMPARATORS:
        yield limits.beyond(
            "tools", f"has version ranges with more than {MOST_COMPARATORS:,} parts in all"
        )
    if isinstance(text := at(raw, "instructions"), str) and (
        tags := text.count("{{") + text.count("{%")
    ):
        if tags > MOST_TAGS:
            yield limits.beyond(
                "instructions", f"must have at most {MOST_TAGS:,} Liquid tags, not {tags:,}"
            )
        elif len(text) > LONGEST_TEMPLATE:
            message = f"must be at most {LONGEST_TEMPLATE:,} characters if it has Liquid tags"
            yield limits.beyond("instructions", message)
    if _values(at(raw, "output.schema")) > MOST_SCHEMA_VALUES:
        yield limits.beyond("output.schema", f"must have at most {MOST_SCHEMA_VALUES:,} values")


def _values(value: Json) -> int:
    children = (
        value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    )
    return 1 + sum(map(_values, children))
