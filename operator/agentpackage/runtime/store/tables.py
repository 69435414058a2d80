"""The tables as they are now. A change here needs a migration, and a test compares the two.

Times are Unix seconds, and money is in billionths of a dollar.
"""

import json
from array import array
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy import BigInteger, Boolean, Column, Double, Integer, LargeBinary, Table, Text

from agentpackage.core.data import Json
from agentpackage.core.kpis import Totals


class JsonText(sa.TypeDecorator[Json]):
    """Postgres's own JSON types refuse the character 0, which a model or a mail may write."""

    impl, cache_ok = Text, True

    def process_bind_param(self, value: Json, dialect: sa.Dialect) -> str | None:
        return None if value is None else json.dumps(value, separators=(",", ":"))

    def process_result_value(self, value: str | None, dialect: sa.Dialect) -> Json:
        return None if value is None else json.loads(value)


class Floats(sa.TypeDecorator[Sequence[float]]):
    impl, cache_ok = LargeBinary, True

    def load_dialect_impl(self, dialect: sa.Dialect) -> Any:
        return sa.ARRAY(sa.REAL) if dialect.name == "postgresql" else LargeBinary()

    def process_bind_param(self, value: Any, dialect: sa.Dialect) -> Any:
        return list(value) if dialect.name == "postgresql" else array("f", value).tobytes()

    def process_result_value(self, value: Any, dialect: sa.Dialect) -> Sequence[float]:
        return array("f", value)


metadata = sa.MetaData()
# Sorted by code point, whatever the database's locale is.
Name = Text().with_variant(Text(collation="C"), "postgresql")


def _serial() -> Column[int]:
    """It gives the order in which rows were added."""
    return Column("serial", BigInteger().with_variant(Integer(), "sqlite"), primary_key=True)


def _part_of(table: str, column: str, **options: Json) -> Column[str]:
    return Column(column, Name, sa.ForeignKey(f"{table}.id", ondelete="CASCADE"), **options)


def _index(name: str, *columns: str, where: str, unique: bool = False) -> sa.Index:
    only = sa.text(where)
    return sa.Index(name, *columns, sqlite_where=only, postgresql_where=only, unique=unique)


# One row for an agent of either kind. Whatever changes the agent, or spends its money, locks it.
agents = Table(
    "agents",
    metadata,
    Column("ref", Name, primary_key=True),
    Column("revision", Text, nullable=False),
    Column("project", Text),
    Column("namespace", Name),
    Column("payer", Name, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("reasoning", JsonText),
    Column("origin", JsonText),
)
packages = Table(
    "packages",
    metadata,
    Column("name", Name, primary_key=True),
    Column("agent_id", Name, nullable=False, unique=True),
    Column("is_sme", Boolean, nullable=False),
    Column("mailbox", Text),
    Column("value_count", Integer, nullable=False),
    Column("applied_fingerprint", Text, nullable=False),
    Column("live", JsonText, nullable=False),
    sa.Index("packages_by_kind", "is_sme", "name"),
    sa.Index("packages_by_values", "value_count"),
)
versions = Table(
    "versions",
    metadata,
    _serial(),
    Column("agent_id", Name, nullable=False),
    Column("version", Name, nullable=False),
    Column("unregistered_at", Text),
    Column("body", JsonText, nullable=False),
    sa.UniqueConstraint("agent_id", "version"),
)
promotions = Table(
    "promotions",
    metadata,
    _serial(),
    Column("agent_id", Name, nullable=False),
    Column("body", JsonText, nullable=False),
    sa.Index("promotions_of_agent", "agent_id", "serial"),
)
replays = Table(
    "replays",
    metadata,
    Column("key", Name, primary_key=True),
    Column("request_hash", Text, nullable=False),
    Column("status", Integer, nullable=False),
    Column("created", Double, nullable=False),
    Column("team", Name, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("body", LargeBinary, nullable=False),
    sa.Index("replays_by_age", "created"),
)

# What is large, or grows, is in tables of its own, so that a step or a stop writes little.
runs = Table(
    "runs",
    metadata,
    _serial(),
    Column("id", Name, nullable=False, unique=True),
    Column("agent", Name, nullable=False),
    Column("team", Name, nullable=False),
    Column("status", Name, nullable=False),
    Column("created", Double, nullable=False),
    Column("updated", Double, nullable=False),
    Column("ended", Double),
    Column("conversation", Name, nullable=False),
    Column("parent", Name),
    Column("root", Name, nullable=False),
    Column("request", Name),
    Column("is_mail", Boolean, nullable=False),
    Column("deadline", Double),
    Column("seconds_left", Double),
    Column("waits_for", Name),
    Column("spent", BigInteger, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("weight", BigInteger, nullable=False),
    Column("owner", Name),
    Column("fence", Integer, nullable=False),
    Column("effect", Text),
    Column("permit_until", Double),
    Column("failure", JsonText),
    Column("body", JsonText, nullable=False),
    Column("not_before", Double),
    Column("version", Name),
    Column("person", Name),
    Column("trial", Name),
    sa.Index("runs_by_status", "status", "serial"),
    sa.Index("runs_of_agent", "agent", "status", "serial"),
    sa.Index("runs_of_agent_by_end", "agent", "ended"),
    sa.Index("runs_of_conversation", "conversation", "serial"),
    _index("runs_by_end", "ended", where="ended IS NOT NULL"),
    _index("runs_of_team_by_end", "team", "ended", where="ended IS NOT NULL"),
    _index("runs_of_parent", "parent", "serial", where="parent IS NOT NULL"),
    _index("runs_of_person", "person", "serial", where="person IS NOT NULL"),
    _index("runs_by_request", "request", where="request IS NOT NULL", unique=True),
    _index("runs_by_deadline", "deadline", where="deadline IS NOT NULL"),
    _index("open_runs", "root", where="ended IS NULL"),
    _index("queued_runs", "team", "agent", "serial", where="status = 'pending'"),
)
inputs = Table(
    "inputs",
    metadata,
    _part_of("runs", "run", primary_key=True),
    Column("body", JsonText, nullable=False),
)
messages = Table(
    "messages",
    metadata,
    _part_of("runs", "run", primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("body", LargeBinary, nullable=False),
)
steps = Table(
    "steps",
    metadata,
    _part_of("runs", "run", primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("body", JsonText, nullable=False),
)
approvals = Table(
    "approvals",
    metadata,
    _serial(),
    Column("id", Name, nullable=False, unique=True),
    _part_of("runs", "run", nullable=False),
    Column("agent", Name, nullable=False),
    Column("status", Name, nullable=False),
    Column("created", Double, nullable=False),
    Column("decided", Double),
    Column("due", Double),
    Column("body", JsonText, nullable=False),
    sa.Index("approvals_of_run", "run", "serial"),
    sa.Index("approvals_by_status", "status", "serial"),
    sa.Index("approvals_of_agent", "agent", "status", "serial"),
    _index("due_approvals", "due", where="due IS NOT NULL"),
)
spend = Table(
    "spend",
    metadata,
    Column("agent", Name, primary_key=True),
    Column("day", Name, primary_key=True),
    Column("spent", BigInteger, nullable=False),
    sa.Index("spend_by_day", "day"),
)
# What runs came to, on the day on which each ended. See `core.kpis`.
totals = Table(
    "totals",
    metadata,
    Column("agent", Name, primary_key=True),
    Column("day", Name, primary_key=True),
    Column("namespace", Name, primary_key=True),
    Column("revision", Integer, primary_key=True),
    Column("version", Name, primary_key=True),
    *(Column(name, BigInteger, nullable=False) for name in Totals.__dataclass_fields__),
    sa.Index("totals_by_day", "day"),
)

# A candidate, and how far its tests have come.
trials = Table(
    "trials",
    metadata,
    Column("id", Name, primary_key=True),
    Column("agent", Name, nullable=False),
    Column("team", Name, nullable=False),
    Column("created", Double, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("progress", JsonText, nullable=False),
    Column("candidate", JsonText, nullable=False),
    sa.Index("trials_of_agent", "agent", "created"),
    sa.Index("trials_by_age", "created"),
)

# Those of each agent that is on. `wake` is later than `due` after a run could not be started.
schedules = Table(
    "schedules",
    metadata,
    Column("agent", Name, primary_key=True),
    Column("id", Name, primary_key=True),
    Column("due", Double, nullable=False),
    Column("wake", Double, nullable=False),
    sa.Index("schedules_by_wake", "wake"),
)

# What each team, and each agent's runs, take up. `kept` bytes cannot be deleted to make room.
usage = Table(
    "usage",
    metadata,
    Column("kind", Name, primary_key=True),
    Column("name", Name, primary_key=True),
    Column("open_runs", BigInteger, nullable=False),
    Column("kept", BigInteger, nullable=False),
    Column("ended", BigInteger, nullable=False),
)
replicas = Table(
    "replicas",
    metadata,
    Column("id", Name, primary_key=True),
    Column("lease_until", Double, nullable=False),
)
permits = Table(
    "permits",
    metadata,
    _serial(),
    Column("agent", Name, nullable=False),
    Column("until", Double, nullable=False),
)

bindings = Table(
    "bindings",
    metadata,
    Column("id", Name, primary_key=True),
    Column("agent", Name, nullable=False, unique=True),
    Column("address", Text, nullable=False),
    Column("bound", BigInteger, nullable=False),
    Column("caught_up", Boolean, nullable=False),
    Column("owner", Name),
)
received = Table(
    "received",
    metadata,
    _part_of("bindings", "binding", primary_key=True),
    Column("validity", BigInteger, primary_key=True),
    Column("uid", BigInteger, primary_key=True),
    Column("mark", Name, nullable=False),
    Column("arrived", Double, nullable=False),
    Column("run", Name, sa.ForeignKey("runs.id", ondelete="SET NULL")),
    Column("taken", Double),
    sa.Index("received_by_mark", "binding", "mark"),
    sa.Index("received_by_age", "binding", "taken"),
    _index("received_by_run", "run", where="run IS NOT NULL"),
)
sent = Table(
    "sent",
    metadata,
    _serial(),
    Column("agent", Name),
    Column("recipient", Name),
    Column("message_id", Name, unique=True),
    Column("at", Double, nullable=False),
    sa.Index("sent_to", "agent", "recipient", "at"),
    sa.Index("sent_by_age", "at"),
)
notices = Table(
    "notices",
    metadata,
    _part_of("approvals", "approval", primary_key=True),
    Column("opened", Double, nullable=False),
    Column("due", Double),
    Column("number", Integer, nullable=False),
    _index("due_notices", "due", where="due IS NOT NULL"),
)

# What `notify` has sent, or will. The key keeps any from being sent twice.
announcements = Table(
    "announcements",
    metadata,
    Column("key", Name, primary_key=True),
    Column("channel", Name, nullable=False),
    Column("created", Double, nullable=False),
    Column("due", Double),
    Column("tries", Integer, nullable=False),
    Column("body", JsonText, nullable=False),
    sa.Index("announcements_by_age", "created"),
    _index("due_announcements", "channel", "due", where="due IS NOT NULL"),
)

# Tool servers and models, the pins of the tenant file's tools, and that file as last seen.
settings = Table(
    "settings",
    metadata,
    Column("kind", Name, primary_key=True),
    Column("name", Name, primary_key=True),
    Column("stamp", BigInteger, nullable=False),
    Column("body", JsonText, nullable=False),
    sa.Index("settings_by_stamp", "stamp"),
)
# The tools and models of each agent that is on.
uses = Table(
    "uses",
    metadata,
    Column("agent", Name, primary_key=True),
    Column("what", Name, primary_key=True),
    sa.Index("users", "what"),
)
memories = Table(
    "memories",
    metadata,
    Column("id", Name, primary_key=True),
    Column("audience", Name, nullable=False),
    Column("agent", Name, nullable=False),
    Column("team", Name, nullable=False),
    Column("created", Double, nullable=False),
    Column("expires", Double, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("text", JsonText, nullable=False),
    Column("is_exposed", Boolean, nullable=False),
    sa.Index("memories_of_audience", "audience", "created"),
    sa.Index("memories_by_expiry", "expires"),
)
vectors = Table(
    "vectors",
    metadata,
    Column("space", Name, primary_key=True),
    Column("digest", Name, primary_key=True),
    Column("team", Name),
    Column("expires", Double),
    Column("size", BigInteger, nullable=False),
    Column("vector", Floats, nullable=False),
    _index("vectors_by_expiry", "expires", where="expires IS NOT NULL"),
)
