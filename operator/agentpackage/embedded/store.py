"""The embedded platform's state, in one SQLite file.

Calls block. Each takes well under a millisecond, and a request that never yields to another needs
no lock between what it checks and what it writes.
"""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from agentpackage.core.data import Json
from agentpackage.core.sqlite import open_database

FILE_NAME = "platform.sqlite"
REPLAY_SECONDS = 24 * 3600

# The schema version is the number of these that have run. Add to the end; never edit one.
MIGRATIONS = (
    """
    CREATE TABLE packages (
        name TEXT PRIMARY KEY, agent_id TEXT NOT NULL UNIQUE, is_sme INTEGER NOT NULL,
        live TEXT NOT NULL, applied_fingerprint TEXT NOT NULL
    );
    CREATE INDEX smes ON packages (name) WHERE is_sme;
    CREATE TABLE versions (
        agent_id TEXT, version TEXT, body TEXT NOT NULL, PRIMARY KEY (agent_id, version)
    );
    CREATE TABLE promotions (agent_id TEXT NOT NULL, body TEXT NOT NULL);
    CREATE INDEX promotions_of_agent ON promotions (agent_id);
    CREATE TABLE replays (
        key TEXT PRIMARY KEY, request_hash TEXT NOT NULL, status INTEGER NOT NULL,
        body BLOB NOT NULL, created REAL NOT NULL
    );
    CREATE INDEX replays_by_age ON replays (created);
    """,
)


@dataclass(frozen=True)
class StoredPackage:
    name: str
    agent_id: str
    live: Json
    applied_fingerprint: str


@dataclass(frozen=True)
class Replay:
    request_hash: str
    status: int
    body: bytes


class Store:
    def __init__(self, folder: Path) -> None:
        self._db = open_database(folder / FILE_NAME, MIGRATIONS)
        # (is a package, name) for each agent that was written. `runs.host.Host` empties it.
        self.changed: set[tuple[bool, str]] = set()

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def transaction(self, *, writes: bool) -> Iterator[None]:
        self._db.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
        with self._db:
            yield

    def package(self, name: str) -> StoredPackage | None:
        return next(self._packages("WHERE name = ?", name), None)

    def packages(self) -> Iterator[StoredPackage]:
        return self._packages("ORDER BY name")

    def save_package(self, package: StoredPackage) -> None:
        is_sme, live = "sme" in package.live["spec"]["agent"], json.dumps(package.live)
        row = package.name, package.agent_id, is_sme, live, package.applied_fingerprint
        self._db.execute("INSERT OR REPLACE INTO packages VALUES (?, ?, ?, ?, ?)", row)
        self.changed.add((True, package.name))

    def package_names(self) -> list[str]:
        return self._column("SELECT name FROM packages ORDER BY name")

    def names_with_mailboxes(self) -> list[str]:
        query = "SELECT name FROM packages WHERE json_extract(live, '$.spec.mailbox') NOT NULL"
        return self._column(query)

    def sme_names(self) -> list[str]:
        return self._column("SELECT name FROM packages WHERE is_sme ORDER BY name")

    def has_agent(self, agent_id: str) -> bool:
        return bool(self._column("SELECT 1 FROM packages WHERE agent_id = ?", agent_id.lower()))

    def definition_ids(self) -> list[str]:
        return self._column("SELECT DISTINCT agent_id FROM versions ORDER BY agent_id")

    def versions(self, agent_id: str) -> list[Json]:
        query = "SELECT body FROM versions WHERE agent_id = ? ORDER BY rowid"
        return [json.loads(body) for body in self._column(query, agent_id)]

    def definition_state(self, agent_id: str) -> list[Json]:
        """It changes with each write to the agent, and is empty if there is no such agent."""
        query = (
            "SELECT version || coalesce(json_extract(body, '$.unregisteredAt'), '') FROM versions"
            " WHERE agent_id = ?1 UNION ALL SELECT max(rowid) FROM promotions WHERE agent_id = ?1"
            " GROUP BY agent_id ORDER BY 1"
        )
        return self._column(query, agent_id)

    def save_version(self, row: Json) -> None:
        query = (
            "INSERT INTO versions VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET body = excluded.body"
        )
        self._db.execute(query, (row["id"], row["version"], json.dumps(row)))
        self.changed.add((False, row["id"]))

    def promotions(self, agent_id: str) -> list[Json]:
        query = "SELECT body FROM promotions WHERE agent_id = ? ORDER BY rowid"
        return [json.loads(body) for body in self._column(query, agent_id)]

    def add_promotion(self, row: Json) -> None:
        self._db.execute("INSERT INTO promotions VALUES (?, ?)", (row["agentId"], json.dumps(row)))
        self.changed.add((False, row["agentId"]))

    def replay(self, key: str) -> Replay | None:
        self._db.execute("DELETE FROM replays WHERE created < ?", (time.time() - REPLAY_SECONDS,))
        query = "SELECT request_hash, status, body FROM replays WHERE key = ?"
        row = self._db.execute(query, (key,)).fetchone()
        return Replay(*row) if row else None

    def save_replay(self, key: str, replay: Replay) -> None:
        row = key, replay.request_hash, replay.status, replay.body, time.time()
        self._db.execute("INSERT INTO replays VALUES (?, ?, ?, ?, ?)", row)

    def _packages(self, clause: str, *values: str) -> Iterator[StoredPackage]:
        query = f"SELECT name, agent_id, live, applied_fingerprint FROM packages {clause}"
        for name, agent_id, live, fingerprint in self._db.execute(query, values):
            yield StoredPackage(name, agent_id, json.loads(live), fingerprint)

    def _column(self, query: str, *values: str) -> list[Json]:
        return [value for (value,) in self._db.execute(query, values)]
