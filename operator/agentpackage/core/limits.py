"""How large a document may be. Within these limits, validating and planning it costs little.

They lie well above real use, and above all that the vendors' pages allow.
"""

from collections.abc import Iterator, Mapping

from agentpackage.core.data import MAX_DEPTH, TOO_DEEP, Json, items_at, join
from agentpackage.core.problem import Problem
from agentpackage.core.text import line

MOST_VALUES = 20_000
# Of any one list or object.
MOST_ENTRIES = 2_000
LONGEST_KEY = 500
LONGEST_NAME = 1_000
# A path in a message stops at this depth.
SHOWN_STEPS = 6

Trail = tuple[str | int, ...]


def beyond(path: str, message: str) -> Problem:
    return Problem("limit_exceeded", path, message)


def of_any_document(document: Json) -> Problem | None:
    """The first limit that is passed. It never recurses, and looks no further than it must."""
    pending: list[tuple[Json, Trail, int]] = [(document, (), 1)]
    values = 1
    while pending:
        value, trail, depth = pending.pop()
        if not isinstance(value, dict | list):
            continue
        values += len(value)
        if fault := _fault(value, depth, values):
            return beyond(line(join("", *trail), 200), fault)
        for step, child in value.items() if isinstance(value, dict) else enumerate(value):
            if isinstance(child, dict | list):
                pending.append((child, (*trail, step)[:SHOWN_STEPS], depth + 1))
    return None


def _fault(value: dict[str, Json] | list[Json], depth: int, values: int) -> str | None:
    if depth > MAX_DEPTH:
        return f"is {TOO_DEEP}"
    if len(value) > MOST_ENTRIES:
        return f"must have at most {MOST_ENTRIES:,} entries, not {len(value):,}"
    if values > MOST_VALUES:
        return f"takes the document beyond {MOST_VALUES:,} values"
    if isinstance(value, dict) and any(len(key) > LONGEST_KEY for key in value):
        return f"has a key of more than {LONGEST_KEY} characters"
    return None


def of_lists(document: Json, most: Mapping[str, int]) -> Iterator[Problem]:
    for path, limit in most.items():
        if (length := len(items_at(document, path))) > limit:
            yield beyond(path, f"must have at most {limit:,} entries, not {length:,}")
