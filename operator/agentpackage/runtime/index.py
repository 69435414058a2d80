"""A full-text index of one folder. It is a cache: each search first brings it up to date."""

import json
import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from agentpackage.core.sqlite import open_database
from agentpackage.core.text import printable

SUFFIXES = (".md", ".markdown", ".txt")
LARGEST_FILE, MOST_FILES = 4 * 2**20, 10_000
LONGEST_PASSAGE, MOST_WORDS = 1500, 64

_SCHEMA = """
    CREATE TABLE files (name TEXT PRIMARY KEY, stamp TEXT, changed INTEGER, fault TEXT);
    CREATE VIRTUAL TABLE passages USING fts5(
        file UNINDEXED, line UNINDEXED, heading, text,
        tokenize = 'porter unicode61 remove_diacritics 2'
    );
"""


@dataclass(frozen=True)
class Passage:
    file: str
    line: int
    heading: str
    text: str


@dataclass(frozen=True)
class Found:
    passages: list[Passage]
    # Files that were left out, each with why.
    faults: list[str]


def search(index: Path, folder: Path, query: str | None, most: int) -> Found:
    """With no query, the newest. It blocks."""
    with closing(open_database(index, [_SCHEMA])) as db:
        with db:
            db.execute("BEGIN")
            _refresh(db, folder)
        columns = "SELECT file, line, heading, text"
        if query is None:
            sql = f"{columns} FROM passages JOIN files ON name = file ORDER BY changed DESC, line"
            rows = db.execute(f"{sql} LIMIT ?", [most])
        else:
            # Each word is quoted, so nothing in a query is FTS5's syntax.
            words = list(dict.fromkeys(re.findall(r"[^\W_]{1,100}", query)))[:MOST_WORDS]
            match = " OR ".join(f'"{word}"' for word in words) or '""'
            sql = f"{columns} FROM passages WHERE passages MATCH ? ORDER BY rank"
            rows = db.execute(f"{sql} LIMIT ?", [match, most])
        faults = db.execute("SELECT name || ' ' || fault FROM files WHERE fault NOT NULL LIMIT 10")
        return Found([Passage(*row) for row in rows], [fault for (fault,) in faults])


def _refresh(db: sqlite3.Connection, folder: Path) -> None:
    known, files = dict(db.execute("SELECT name, stamp FROM files")), dict(_files(folder))
    stats = {name: path.stat() for name, path in files.items()}
    stamps = {name: f"{s.st_ino} {s.st_ctime_ns} {s.st_size}" for name, s in stats.items()}
    stale = json.dumps([name for name, stamp in known.items() if stamps.get(name) != stamp])
    if stale != "[]":
        db.execute("DELETE FROM passages WHERE file IN (SELECT value FROM json_each(?))", [stale])
        db.execute("DELETE FROM files WHERE name IN (SELECT value FROM json_each(?))", [stale])
    for name in (name for name, stamp in stamps.items() if known.get(name) != stamp):
        fault = _add(db, name, files[name])
        row = name, stamps[name], stats[name].st_mtime_ns, fault
        db.execute("INSERT INTO files VALUES (?, ?, ?, ?)", row)


def _add(db: sqlite3.Connection, name: str, path: Path) -> str | None:
    """Why not, if the file cannot be indexed."""
    if path.stat().st_size > LARGEST_FILE:
        return f"is larger than {LARGEST_FILE >> 20} MiB"
    try:
        text = path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        return "is not UTF-8 text"
    except OSError as error:
        return f"cannot be read: {error.strerror}"
    rows = ((name, *passage) for passage in _passages(text))
    db.executemany("INSERT INTO passages VALUES (?, ?, ?, ?)", rows)
    return None


def _files(folder: Path) -> Iterator[tuple[str, Path]]:
    """A mounted ConfigMap's files are links into a hidden folder. No link may lead outside."""
    root, count = folder.resolve(strict=True), 0
    seen = set()
    for parent, folders, names in os.walk(root, followlinks=True):
        if (real := Path(parent).resolve()) in seen or not real.is_relative_to(root):
            folders.clear()
            continue
        seen.add(real)
        folders[:] = [name for name in folders if not name.startswith(".")]
        for path in (Path(parent, name) for name in names if not name.startswith(".")):
            is_text = path.suffix.lower() in SUFFIXES and path.is_file()
            if is_text and path.resolve().is_relative_to(root):
                if (count := count + 1) > MOST_FILES:
                    raise OSError(0, f"it has more than {MOST_FILES:,} files")
                yield printable(str(path.relative_to(root))), path


def _passages(text: str) -> Iterator[tuple[int, str, str]]:
    """Each paragraph, with its first line's number and the heading above it."""
    heading, line, position = "", 1, 0
    for block in re.finditer(r"(?m)^#{1,6} +(.*)|(?:^(?!#{1,6} )[^\S\n]*\S.*\n?)+", text):
        if block[1] is not None:
            heading = block[1].strip()[:200]
            continue
        for piece in re.finditer(
            rf"(?s).{{1,{LONGEST_PASSAGE}}}(?:\s|$)|.{{{LONGEST_PASSAGE}}}", block[0]
        ):
            start = block.start() + piece.start()
            line, position = line + text.count("\n", position, start), start
            yield line, heading, piece[0].strip()
