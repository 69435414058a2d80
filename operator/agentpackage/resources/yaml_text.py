"""YAML as kubectl means it, read with the place of each value and written so that it reads back.

PyYAML parses, but does not build the values: it would make dates of strings, read 1:30 as 90, take
the last of two equal keys, and follow an alias bomb to its end.
"""

import base64
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import yaml

from agentpackage.core.data import MAX_DEPTH, TOO_DEEP, Json, is_too_deep, join, whole
from agentpackage.core.text import summary

Place = tuple[int, int]  # line and column, from 1

# What aliases may add to a file, in characters. Each value counts for some more than its text.
MAX_REPEATED = 16 * 2**20
VALUE_WEIGHT = 16

WORDS: dict[str, Json] = {
    spelling: value
    for words, value in (("y yes on true", True), ("n no off false", False), ("~ null", None))
    for word in words.split()
    for spelling in (word, word.title(), word.upper())
} | {"": None}
_INTEGER = re.compile(r"[-+]?(0[xX][0-9a-fA-F]+|0[oO][0-7]+|0[bB][01]+|0|[1-9][0-9]{0,18})")
_OCTAL = re.compile(r"[-+]?0[0-7]+")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_NOT_FINITE = re.compile(r"[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)")
_TAG = "tag:yaml.org,2002:"


class UnreadableError(ValueError):
    def __init__(self, message: str, place: Place | None = None) -> None:
        super().__init__(message)
        self.place = place


def plain(text: str) -> Json:
    """The value of a scalar that has no quotes."""
    if text in WORDS:
        return WORDS[text]
    if _NOT_FINITE.fullmatch(text):
        return math.nan
    if text[0] not in "+-.0123456789" or text.startswith("._"):
        return text
    digits = text.replace("_", "")
    if _OCTAL.fullmatch(digits) or _INTEGER.fullmatch(digits):
        return int(digits, 8 if _OCTAL.fullmatch(digits) else 0)
    if _FLOAT.fullmatch(digits) and math.isfinite(number := float(digits)):
        return whole(number)
    return text


def read(text: str) -> Iterator[tuple[Json, dict[str, Place]]]:
    """Each document, with the place of each path in it."""
    builder = _Builder(yaml.parse(text, Loader=yaml.CSafeLoader))
    try:
        for event in builder.events:
            if isinstance(event, yaml.DocumentStartEvent):
                yield builder.document()
    except yaml.MarkedYAMLError as error:
        cause = " ".join(part for part in (error.problem, error.context) if part)
        raise UnreadableError(f"is not valid YAML: {cause}", _place(error.problem_mark)) from None
    except yaml.reader.ReaderError as error:
        line = text.encode()[: error.position].count(b"\n") + 1
        message = f"holds the control character U+{error.character:04X}"
        raise UnreadableError(message, (line, 1)) from None


@dataclass
class _Builder:
    events: Iterator[Json]
    places: dict[str, Place] = field(default_factory=dict)
    anchors: dict[str, tuple[Json, int]] = field(default_factory=dict)
    weight: int = 0
    repeated: int = 0

    def document(self) -> tuple[Json, dict[str, Place]]:
        first = next(self.events)
        self.places, self.anchors = {"": _place(first.start_mark)}, {}
        value = self._value(first, "", 0)
        if self.anchors and is_too_deep(value):
            raise UnreadableError(f"is {TOO_DEEP}", self.places[""])
        return value, self.places

    def _value(self, event: Json, path: str, depth: int) -> Json:
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event)
        before = self.weight
        self.weight += VALUE_WEIGHT
        if isinstance(event, yaml.ScalarEvent):
            self.weight += len(event.value)
            value = _scalar(event)
        elif depth >= MAX_DEPTH:
            raise UnreadableError(f"is {TOO_DEEP}", _place(event.start_mark))
        elif isinstance(event, yaml.SequenceStartEvent):
            value = self._sequence(path, depth + 1)
        else:
            value = self._mapping(path, depth + 1)
        if event.anchor:
            self.anchors[event.anchor] = value, self.weight - before
        return value

    def _alias(self, event: Json) -> Json:
        if event.anchor not in self.anchors:
            message = f"has no anchor for *{summary(event.anchor)}; if it is text, put it in quotes"
            raise UnreadableError(message, _place(event.start_mark))
        value, weight = self.anchors[event.anchor]
        self.weight += weight
        self.repeated += weight
        if self.repeated > MAX_REPEATED:
            message = f"has aliases that expand to more than {MAX_REPEATED >> 20} MiB"
            raise UnreadableError(message, _place(event.start_mark))
        return value

    def _sequence(self, path: str, depth: int) -> list[Json]:
        items: list[Json] = []
        while not isinstance(event := next(self.events), yaml.SequenceEndEvent):
            here = join(path, len(items))
            self.places[here] = _place(event.start_mark)
            items.append(self._value(event, here, depth))
        return items

    def _mapping(self, path: str, depth: int) -> dict[str, Json]:
        entries: dict[str, Json] = {}
        written = set()
        while not isinstance(event := next(self.events), yaml.MappingEndEvent):
            place = _place(event.start_mark)
            key = _key(self._value(event, path, depth), place)
            here = join(path, key)
            if key == "<<" and not getattr(event, "style", None):
                entries |= _merged(self._value(next(self.events), here, depth), place)
            elif key in written:
                raise UnreadableError(f"has the key {summary(here)} twice", place)
            else:
                written.add(key)
                self.places[here] = place
                entries[key] = self._value(next(self.events), here, depth)
        return entries


def _scalar(event: Json) -> Json:
    tag = (event.tag or "").removeprefix(_TAG)
    is_plain = tag in ("int", "float", "bool", "null") or not (tag or event.style)
    try:
        if tag == "binary":
            return base64.b64decode(event.value).decode()
    except ValueError:
        raise UnreadableError(
            "has binary data that is not text", _place(event.start_mark)
        ) from None
    value = plain(event.value) if is_plain else event.value
    if value is math.nan:
        raise UnreadableError(
            f"has {event.value}, which JSON cannot hold", _place(event.start_mark)
        )
    return value


def _key(value: Json, place: Place) -> str:
    if value is None or isinstance(value, dict | list):
        message = "has a key that is not text; a value that starts with {{ needs quotes"
        raise UnreadableError(message, place)
    return value if isinstance(value, str) else str(value).lower()


def _merged(value: Json, place: Place) -> dict[str, Json]:
    sources = value if isinstance(value, list) else [value]
    if not all(isinstance(source, dict) for source in sources):
        raise UnreadableError("has a << whose value is not a mapping", place)
    return {key: child for source in reversed(sources) for key, child in source.items()}


def _place(mark: Json) -> Place:
    return mark.line + 1, mark.column + 1


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Json) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)

    def represent_str(self, data: str) -> yaml.ScalarNode:
        style: str | None
        if not data.replace("\n", "").isprintable():
            style = '"'
        else:
            style = "|" if "\n" in data else None if plain(data) == data else "'"
        return self.represent_scalar(f"{_TAG}str", data, style)


_Dumper.add_representer(str, _Dumper.represent_str)


def write(*documents: Json) -> str:
    return yaml.dump_all(
        documents, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=2**20
    )
