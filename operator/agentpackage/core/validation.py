"""Checks raw input against a model, and says what is wrong in an author's words."""

import difflib
import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from agentpackage.core.data import Json, at, items_at, join
from agentpackage.core.model import FROM_PLATFORM, OBJECT, PLAIN, UNIQUE_BY, Model, fields
from agentpackage.core.problem import Problem, invalid, missing, unknown
from agentpackage.core.schema import object_arm, schema_of
from agentpackage.core.text import summary

M = TypeVar("M", bound=Model)

# Nobody reads more, and each one costs a search for what was meant.
MOST_PROBLEMS = 1000
# Comparing two words takes up to the cube of their length.
LONGEST_WORD = 80

# By pydantic's error type. `got` is the offending value; the rest comes from the error's context.
MESSAGES = {
    "string_type": "must be a string, not {got}",
    "int_type": "must be a whole number, not {got}",
    "float_type": "must be a number, not {got}",
    "bool_type": "must be true or false, not {got}",
    "list_type": "must be a list, not {got}",
    "dict_type": "must be an object, not {got}",
    "model_type": "must be an object, not {got}",
    "none_required": "must be null or left out",
    "literal_error": "must be {expected}, not {got}",
    "greater_than": "must be more than {gt:g}, not {got}",
    "greater_than_equal": "must be at least {ge:g}, not {got}",
    "less_than_equal": "must be at most {le:g}, not {got}",
    "string_too_short": "must not be empty",
    "string_too_long": "must be at most {max_length:,} characters, not {length:,}",
    "too_short": "must have at least one entry",
    "too_long": "must have at most {max_length} entries, not {length:,}",
}


def check(model: type[M], raw: Json, others: Iterable[Problem] = ()) -> M | list[Problem]:
    """Parse `raw`, or list every problem. `others` come from rules across fields."""
    problems = list(islice(chain(others, _duplicates(model, raw)), MOST_PROBLEMS))
    try:
        parsed = model.model_validate(raw)
    except ValidationError as error:
        explained = {problem.path for problem in problems}
        details = error.errors(include_url=False)[:MOST_PROBLEMS]
        found = (_problem(model, detail) for detail in details)
        return [problem for problem in found if problem.path not in explained] + problems
    return problems or parsed


def check_live(model: type[M], raw: Json) -> M | list[Problem]:
    """Parse what a platform returned. It may hold nulls, and fields newer than our model."""
    try:
        return model.model_validate(raw, extra="ignore", context=FROM_PLATFORM)
    except ValidationError as error:
        return [_problem(model, detail) for detail in error.errors(include_url=False)]


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    spelt = {choice.lower(): choice for choice in choices if len(choice) <= LONGEST_WORD}
    close = difflib.get_close_matches(word[:LONGEST_WORD].lower(), spelt, n=1, cutoff=0.7)
    return f"; did you mean {spelt[close[0]]}?" if close else ""


def repeats(values: Iterable[Json]) -> Iterator[tuple[int, str]]:
    """Each string that stood earlier too, with its index."""
    seen = set()
    for index, value in enumerate(values):
        if isinstance(value, str):
            if value in seen:
                yield index, value
            seen.add(value)


def _duplicates(model: type[Model], raw: Json) -> Iterator[Problem]:
    for path, field in fields(model).items():
        if isinstance(marks := field.json_schema_extra, dict) and UNIQUE_BY in marks:
            key = str(marks[UNIQUE_BY])
            entries = [at(entry, key) if key else entry for entry in items_at(raw, path)]
            for index, value in repeats(entries):
                here = join(path, index, key) if key else join(path, index)
                yield Problem("duplicate_entry", here, f"{summary(value)} is listed twice")


def _problem(model: type[Model], error: ErrorDetails) -> Problem:
    steps = [step for step in error["loc"] if step not in (PLAIN.tag, OBJECT.tag)]
    path, kind, value = join("", *steps), error["type"], error["input"]
    if kind == "missing":
        return missing(path)
    if kind == "extra_forbidden":
        return unknown(path, did_you_mean(str(steps[-1]), _siblings(model, steps)))
    if kind not in MESSAGES:
        return Problem(error.get("ctx", {}).get("code", "invalid_field"), path, error["msg"])
    length = len(value) if isinstance(value, str | list | dict) else 0
    message = MESSAGES[kind].format(got=_describe(value), length=length, **error.get("ctx", {}))
    if kind == "string_type" and isinstance(value, int | float):
        # Not the value: 1.0 and `no` have become 1 and false, which the author never wrote.
        read_as = "true or false" if isinstance(value, bool) else "a number"
        message = f"must be a string, but is read as {read_as}; put quotes around it"
    return invalid(path, message)


def _siblings(model: type[Model], steps: Sequence[str | int]) -> Iterable[str]:
    node = schema_of(model)
    for step in steps[:-1]:
        inside = node.get("items") or node.get("additionalProperties") or node["properties"][step]
        node = object_arm(inside)
    return list(node["properties"])


def _describe(value: Json) -> str:
    if isinstance(value, dict | list):
        return "an object" if isinstance(value, dict) else "a list"
    return f'"{summary(value)}"' if isinstance(value, str) else summary(json.dumps(value))
