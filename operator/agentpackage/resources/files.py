"""Finds users' files, and reads the JSON or YAML documents in them."""

import json
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from agentpackage.core.data import TOO_DEEP, Json, is_too_deep, join, number_from
from agentpackage.core.text import summary
from agentpackage.resources import yaml_text
from agentpackage.resources.yaml_text import Place, UnreadableError

MAX_BYTES = 16 * 2**20
SUFFIXES = (".yaml", ".yml", ".json")
STANDARD_INPUT = Path("-")
_NOT_SPACE = re.compile(r"\S")


@dataclass(frozen=True)
class Document:
    file: Path
    value: Json
    places: Callable[[], dict[str, Place]]
    prefix: str = ""  # where it sits in a list of documents

    def place(self, path: str) -> Place:
        """Where a path stands in the file or, if it is not there, its nearest parent."""
        places, path = self.places(), join(self.prefix, path).rstrip(".")
        while path and path not in places:
            path = path[: max(path.rfind("."), path.rfind("["), 0)]
        return places.get(path, (1, 1))


def find(paths: Iterable[Path]) -> list[Path]:
    """Each file once. A folder stands for the JSON and YAML below it, hidden folders aside."""
    found: dict[Path, Path] = {}
    for path in paths:
        for file in sorted(_below(path)) if path.is_dir() else [path]:
            found.setdefault(file.resolve(), file)
    return list(found.values())


def _below(folder: Path) -> Iterator[Path]:
    for file in folder.rglob("*"):
        is_hidden = any(part.startswith(".") for part in file.relative_to(folder).parts)
        if file.suffix.lower() in SUFFIXES and not is_hidden and not file.is_dir():
            yield file


def read(file: Path) -> list[Document]:
    """Raises OSError if the file cannot be opened, and UnreadableError for what is in it."""
    with sys.stdin.buffer if file == STANDARD_INPUT else file.open("rb") as stream:
        data = stream.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise UnreadableError(f"is larger than {MAX_BYTES >> 20} MiB")
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UnreadableError("is not UTF-8 text; save it as UTF-8", (line, 1)) from None
    return [item for document in _parse(file, text) for item in _items(document)]


def _parse(file: Path, text: str) -> list[Document]:
    """As in kubectl, text that starts like JSON is JSON, unless only YAML can read it."""
    try:
        if text.lstrip().startswith(("{", "[")):
            return list(_json(file, text))
    except json.JSONDecodeError as error:
        if file.suffix.lower() == ".json":
            message = f"is not valid JSON: {error.msg}"
            raise UnreadableError(message, (error.lineno, error.colno)) from None
    return [Document(file, value, cache(places.copy)) for value, places in yaml_text.read(text)]


def _json(file: Path, text: str) -> Iterator[Document]:
    decoder = json.JSONDecoder(
        object_pairs_hook=_object, parse_float=number_from, parse_constant=number_from
    )
    end = 0
    while start := _NOT_SPACE.search(text, end):
        try:
            value, end = decoder.raw_decode(text, start.start())
        except RecursionError:
            raise UnreadableError(f"is {TOO_DEEP}") from None
        except (json.JSONDecodeError, UnreadableError):
            raise
        except ValueError as error:
            raise UnreadableError(f"is not valid JSON: {error}") from None
        if is_too_deep(value):
            raise UnreadableError(f"is {TOO_DEEP}")
        yield Document(file, value, cache(partial(_json_places, text, start.start(), end)))


def _object(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    if len(found := dict(pairs)) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise UnreadableError(f"has the key {summary(key)} twice in one object")
    return found


def _json_places(text: str, start: int, end: int) -> dict[str, Place]:
    """Python's decoder keeps no places, but JSON is YAML, once tabs and surrogates are masked."""
    masked = re.sub(r"\\u[dD]", r"\\u0", text[start:end]).replace("\t", " ")
    try:
        return next(yaml_text.read("\n" * text.count("\n", 0, start) + masked))[1]
    except UnreadableError:
        return {}


def _items(document: Document) -> Iterator[Document]:
    value, prefix = document.value, document.prefix
    if isinstance(value, dict) and str(value.get("kind")).endswith("List") and "items" in value:
        value, prefix = value["items"], join(prefix, "items")
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _items(Document(document.file, item, document.places, join(prefix, index)))
    elif value is not None:
        yield document


def explain(file: Path, error: OSError | UnreadableError) -> str:
    if isinstance(error, OSError):
        return f"{file}: cannot be read: {str(error.strerror).lower()}"
    return (
        f"{file}:{error.place[0]}:{error.place[1]}: {error}" if error.place else f"{file}: {error}"
    )
