"""The runtime's own SQLite file. The agents' file is left alone, so an earlier release opens it."""

import fcntl
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from agentpackage.core.data import Json
from agentpackage.core.sqlite import StoreError, open_database

# Add to the end; never edit one. Times are Unix seconds, and money is in billionths of a dollar.
MIGRATIONS = (
    """
    CREATE TABLE runs (
        id TEXT PRIMARY KEY, agent TEXT NOT NULL, status TEXT NOT NULL, created REAL NOT NULL,
        conversation TEXT NOT NULL, parent TEXT, deadline REAL, ended REAL, request TEXT UNIQUE,
        spent INTEGER NOT NULL DEFAULT 0, size INTEGER NOT NULL DEFAULT 0,
        body TEXT NOT NULL, messages BLOB
    );
    CREATE INDEX runs_by_age ON runs (created, id, agent, status);
    CREATE INDEX runs_of_agent ON runs (agent, ended, size);
    CREATE INDEX runs_of_conversation ON runs (conversation);
    CREATE INDEX open_runs ON runs (parent, deadline) WHERE ended IS NULL;
    CREATE TABLE steps (run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE, body TEXT NOT NULL);
    CREATE INDEX steps_of_run ON steps (run);
    CREATE TABLE approvals (
        id TEXT PRIMARY KEY, run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
        agent TEXT NOT NULL, status TEXT NOT NULL, created REAL NOT NULL, due REAL,
        body TEXT NOT NULL
    );
    CREATE INDEX approvals_of_run ON approvals (run);
    CREATE INDEX due_approvals ON approvals (due) WHERE due IS NOT NULL;
    CREATE TABLE spend (agent TEXT, day TEXT, spent INTEGER NOT NULL, PRIMARY KEY (agent, day));
    """,
    """
    CREATE TABLE bindings (
        id INTEGER PRIMARY KEY AUTOINCREMENT, agent TEXT NOT NULL UNIQUE, address TEXT NOT NULL,
        bound INTEGER NOT NULL, caught_up INTEGER NOT NULL DEFAULT 0
    );
    CREATE TABLE letters (
        binding INTEGER NOT NULL REFERENCES bindings ON DELETE CASCADE, validity INTEGER NOT NULL,
        uid INTEGER NOT NULL, mark TEXT NOT NULL, arrived REAL NOT NULL,
        run TEXT REFERENCES runs ON DELETE SET NULL, taken REAL,
        PRIMARY KEY (binding, validity, uid)
    );
    CREATE INDEX letters_by_mark ON letters (binding, mark);
    CREATE INDEX letters_by_age ON letters (binding, taken);
    CREATE INDEX letter_of_run ON letters (run) WHERE run IS NOT NULL;
    CREATE TABLE sent (agent TEXT, recipient TEXT, message_id TEXT UNIQUE, at REAL NOT NULL);
    CREATE INDEX sent_to ON sent (agent, recipient, at);
    CREATE TABLE notices (
        approval TEXT PRIMARY KEY REFERENCES approvals ON DELETE CASCADE, opened REAL NOT NULL,
        due REAL, count INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX due_notices ON notices (due) WHERE due IS NOT NULL;
    """,
)


class Database:
    """Calls block, so nothing else happens between what a transaction reads and what it writes."""

    def __init__(self, path: Path) -> None:
        # A second process would see the first one's runs as interrupted, and fail them.
        self._lock = path.with_suffix(".lock").open("a")
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self._lock.close()
            raise StoreError(f"another process runs agents from {path.parent}") from None
        self._db = open_database(path, MIGRATIONS)
        self._db.execute("PRAGMA foreign_keys = ON")
        self._db.execute("PRAGMA synchronous = NORMAL")

    def close(self) -> None:
        self._db.close()
        self._lock.close()

    def execute(self, query: str, *values: Json) -> sqlite3.Cursor:
        return self._db.execute(query, values)

    def value(self, query: str, *values: Json) -> Json:
        row = self.execute(query, *values).fetchone()
        return row[0] if row else None

    @contextmanager
    def transaction(self, *, synced: bool = False) -> Iterator[None]:
        """Every commit survives a crash of the process. A `synced` one survives a power cut too:
        use it before an outside effect, such as a charge. A nested one joins the outer one."""
        if self._db.in_transaction:
            yield
            return
        self._db.execute(f"PRAGMA synchronous = {'FULL' if synced else 'NORMAL'}")
        self._db.execute("BEGIN IMMEDIATE")
        with self._db:
            yield
