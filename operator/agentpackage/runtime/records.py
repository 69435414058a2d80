"""Runs, their steps and their approvals, as they are stored. Field names are a stored format."""

import json
import time
import uuid
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import Literal

from pydantic_ai.messages import ModelMessage, ModelMessagesTypeAdapter

from agentpackage.core.data import Json
from agentpackage.kindgi.definition import Role
from agentpackage.runtime.database import Database

Status = Literal["pending", "running", "suspended", "completed", "failed", "cancelled"]
# What one agent's ended runs may take up. The oldest go first.
AGENT_BYTES = 64 * 2**20


def _new_id() -> str:
    return str(uuid.uuid4())


@dataclass
class Run:
    agent: str
    version: str
    message: str
    # A hash of the key that started it, and that key's name. An SME's run inherits both.
    started_by: str | None = None
    starter: str | None = None
    project: str | None = None
    parameters: dict[str, Json] = field(default_factory=dict)
    input: Json = None
    id: str = field(default_factory=_new_id)
    conversation: str = field(default_factory=_new_id)
    turn: int = 1
    status: Status = "pending"
    created: float = field(default_factory=time.time)
    updated: float = field(default_factory=time.time)
    ended: float | None = None
    # An idempotency key, and a hash of the request that came with it.
    request: str | None = None
    request_hash: str | None = None
    # The mail that began it, as a Letter.
    letter: Json = None
    # Who was on that mail, and whether a machine sent it. An SME's run inherits both.
    correspondents: list[str] = field(default_factory=list)
    is_automatic: bool = False
    # For an SME's run: the run that asked it, and the agents of the whole chain, from its start.
    parent: str | None = None
    callers: list[str] = field(default_factory=list)
    # An SME's timeout. While the run waits for a person, `seconds_left` replaces `deadline`.
    deadline: float | None = None
    seconds_left: float | None = None

    steps: int = 0
    seconds: float = 0
    input_tokens: int = 0
    output_tokens: int = 0
    retries: int = 0
    repairs: int = 0
    model: dict[str, str] | None = None
    is_reviewed: bool = False
    # The approval or the run that it waits for, and then how that ended.
    waits_for: str | None = None
    answer: Json = None

    text: str | None = None
    # Whether the text was cut off at the model's maxOutputTokens.
    is_cut: bool = False
    output: Json = None
    failure: Json = None


@dataclass
class Approval:
    run: str
    agent: str
    kind: str
    title: str
    # Exactly what is agreed to.
    subject: dict[str, Json]
    role: Role
    is_separate: bool
    seconds: float
    escalates: bool
    id: str = field(default_factory=_new_id)
    status: str = "pending"
    created: float = field(default_factory=time.time)
    decided: float | None = None
    # A hash of the key, and its name.
    decided_by: str | None = None
    decider: str | None = None
    decider_role: Role | None = None
    rationale: str | None = None
    escalated_from: str | None = None
    escalated_to: str | None = None

    @property
    def expires(self) -> float:
        return self.created + self.seconds


class Records:
    def __init__(self, db: Database) -> None:
        self.db = db

    def save(self, run: Run, messages: list[ModelMessage] | None = None) -> None:
        run.updated = time.time()
        columns = run.agent, run.status, run.created, run.conversation, run.parent, run.deadline
        self.db.execute(
            "INSERT INTO runs (id, agent, status, created, conversation, parent, deadline, ended,"
            " request, body, messages) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO"
            " UPDATE SET status = excluded.status, ended = excluded.ended, body = excluded.body,"
            " deadline = excluded.deadline, messages = coalesce(excluded.messages, messages)",
            run.id,
            *columns,
            run.ended,
            run.request,
            json.dumps(vars(run)),
            messages and ModelMessagesTypeAdapter.dump_json(messages, exclude_none=True),
        )
        if run.ended or run.status == "pending":
            self.db.execute(
                "UPDATE runs SET size = length(body) + coalesce(length(messages), 0)"
                " + (SELECT total(length(body)) FROM steps WHERE run = ?1) WHERE id = ?1",
                run.id,
            )

    def run(self, run_id: str) -> Run | None:
        return next(self.runs("id = ?", run_id), None)

    def runs(self, where: str, *values: Json) -> Iterator[Run]:
        rows = self.db.execute(f"SELECT body FROM runs WHERE {where}", *values).fetchall()
        return (Run(**json.loads(body)) for (body,) in rows)

    def messages(self, run_id: str) -> list[ModelMessage]:
        stored = self.db.value("SELECT messages FROM runs WHERE id = ?", run_id)
        return ModelMessagesTypeAdapter.validate_json(stored) if stored else []

    def add_step(self, run: Run, kind: str, **facts: Json) -> int:
        body = json.dumps({"type": kind, "at": time.time(), **facts})
        return int(self.db.execute("INSERT INTO steps VALUES (?, ?)", run.id, body).lastrowid or 0)

    def amend_step(self, step: int, **facts: Json) -> None:
        query = "UPDATE steps SET body = json_patch(body, ?) WHERE rowid = ?"
        self.db.execute(query, json.dumps(facts), step)

    def answer_step(self, run: Run, **facts: Json) -> None:
        """Amends its last step, the call that it has waited for."""
        self.amend_step(
            self.db.value("SELECT max(rowid) FROM steps WHERE run = ?", run.id), **facts
        )

    def steps(self, run_id: str) -> list[Json]:
        rows = self.db.execute("SELECT body FROM steps WHERE run = ? ORDER BY rowid", run_id)
        return [json.loads(body) for (body,) in rows]

    def save_approval(self, approval: Approval) -> None:
        self.db.execute(
            "INSERT INTO approvals VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO"
            " UPDATE SET status = excluded.status, due = excluded.due, body = excluded.body",
            *(approval.id, approval.run, approval.agent, approval.status, approval.created),
            approval.expires if approval.status == "pending" else None,
            json.dumps(asdict(approval)),
        )

    def approval(self, approval_id: str) -> Approval | None:
        return next(self.approvals("id = ?", approval_id), None)

    def approvals(self, where: str, *values: Json) -> Iterator[Approval]:
        rows = self.db.execute(f"SELECT body FROM approvals WHERE {where}", *values).fetchall()
        return (Approval(**json.loads(body)) for (body,) in rows)

    def forget_old(self, days: int) -> None:
        with self.db.transaction():
            self.db.execute("DELETE FROM runs WHERE ended < ?", time.time() - days * 24 * 3600)
            self.db.execute(
                "DELETE FROM runs WHERE rowid IN (SELECT row FROM (SELECT rowid AS row, sum(size)"
                " OVER (PARTITION BY agent ORDER BY ended DESC) AS newer FROM runs"
                " WHERE ended IS NOT NULL) WHERE newer > ?)",
                AGENT_BYTES,
            )
            self.db.execute("DELETE FROM sent WHERE at < ?", time.time() - 30 * 24 * 3600)
            self.db.execute("DELETE FROM spend WHERE day < date('now', '-400 days')")
