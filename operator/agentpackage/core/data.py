"""Decoded JSON: reading it within limits, addressing it by path, and hashing it."""

import hashlib
import json
import math
import re
from collections.abc import Iterable, Iterator
from typing import Any

Json = Any

MAX_DEPTH = 64
# Beyond so many, a JSON text is not split at its quotation marks.
MANY_TEXTS = 400_000
TOO_DEEP = f"nested deeper than {MAX_DEPTH} levels"


class TooDeepError(ValueError):
    def __init__(self) -> None:
        super().__init__(TOO_DEEP)


def loads(data: bytes | str, *, deepest: int = MAX_DEPTH) -> Json:
    """Decode strict JSON, or raise ValueError."""
    try:
        value = json.loads(data, parse_float=number_from, parse_constant=number_from)
    except RecursionError:
        raise TooDeepError from None
    if is_too_deep(value, deepest):
        raise TooDeepError
    return value


def count_values(data: bytes) -> int:
    """About how many values a JSON text has, in a small part of the time that decoding takes."""
    bare = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    if (texts := bare.count(b'"') // 2) > MANY_TEXTS:
        return texts // 2  # Half of them may be keys.
    outside = b"".join(bare.split(b'"')[::2])
    return 1 + sum(map(outside.count, (b",", b"[", b"{")))


def number_from(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text} is not a finite number")
    return whole(number)


def whole(number: float) -> float:
    """Give 1.0 as 1: Kubernetes and both vendors cannot tell them apart, so we must not."""
    return int(number) if number % 1 == 0 and abs(number) < 2**53 else number


def is_too_deep(value: Json, deepest: int = MAX_DEPTH) -> bool:
    level = [value]
    for _ in range(deepest):
        level = [child for parent in level for child in _children(parent)]
        if not level:
            return False
    return any(isinstance(item, dict | list) for item in level)


def _children(value: Json) -> Iterable[Json]:
    if isinstance(value, dict):
        return value.values()
    return value if isinstance(value, list) else ()


def digest(*values: Json) -> str:
    canonical = json.dumps(values, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(canonical.encode()).hexdigest()[:16]


def join(path: str, *steps: str | int) -> str:
    """Extend a path such as `spec.tools.grant[1]`."""
    for step in steps:
        path = f"{path}[{step}]" if isinstance(step, int) else f"{path}.{step}" if path else step
    return path


def within(path: str, parent: str) -> bool:
    return path == parent or path.startswith((f"{parent}.", f"{parent}["))


def at(value: Json, path: str) -> Json:
    """The value at a dotted path. None if it is not there, whatever shape the input has."""
    for key in path.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value


def items_at(value: Json, path: str) -> list[Json]:
    found = at(value, path)
    return found if isinstance(found, list) else []


def put(value: Json, path: str, new: Json) -> Json:
    """A copy with `new` at a dotted path. None removes the field."""
    key, _, rest = path.partition(".")
    if new is None and key not in value:
        return value
    child = put(value.get(key, {}), rest, new) if rest else new
    return without(value, key) if child is None else {**value, key: child}


def without(value: dict[str, Json], *keys: str) -> dict[str, Json]:
    return {key: child for key, child in value.items() if key not in keys}


def objects(value: Json, path: str = "") -> Iterator[tuple[str, dict[str, Json]]]:
    """Every object at any depth, outermost first, with its path."""
    if isinstance(value, dict):
        yield path, value
    if isinstance(value, dict | list):
        for step, child in value.items() if isinstance(value, dict) else enumerate(value):
            if isinstance(child, dict | list):
                yield from objects(child, join(path, step))


_ESCAPE = re.compile(rb"\\(?:\\|ud[89ab]..\\ud[c-f]..|(ud[89a-f]..))", re.I)


def well_formed(text: bytes) -> bytes:
    """JSON text with no half of a surrogate pair, which a server leaves where it cuts an emoji."""
    return _ESCAPE.sub(lambda found: rb"\ufffd" if found[1] else found[0], text)
