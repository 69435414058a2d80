"""Opens a SQLite file, and brings its schema up to date."""

import sqlite3
from collections.abc import Sequence
from pathlib import Path


class StoreError(Exception):
    pass


def open_database(path: Path, migrations: Sequence[str]) -> sqlite3.Connection:
    """The schema version is the number of migrations that have run. Each commit is synced."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        db = sqlite3.connect(path, isolation_level=None)
        (version,) = db.execute("PRAGMA user_version").fetchone()
        if version > len(migrations):
            raise StoreError(f"{path} has schema version {version}; use a newer agentpkg")
        db.execute("PRAGMA journal_mode = WAL")
        db.execute("PRAGMA synchronous = FULL")
        for number, script in enumerate(migrations[version:], version + 1):
            db.executescript(f"BEGIN; {script} PRAGMA user_version = {number}; COMMIT")
    except (OSError, sqlite3.Error) as error:
        raise StoreError(f"cannot open {path}: {error}") from None
    return db
