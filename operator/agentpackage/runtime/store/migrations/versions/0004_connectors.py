"""Tool servers and models as resources, and who uses each."""

import hashlib
import json
from collections.abc import Iterator

import sqlalchemy as sa
from alembic import op

revision, down_revision = "0004", "0003"

NAME = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "settings",
        sa.Column("kind", NAME, primary_key=True),
        sa.Column("name", NAME, primary_key=True),
        sa.Column("stamp", sa.BigInteger, nullable=False),
        sa.Column("body", sa.Text, nullable=False),
    )
    uses = op.create_table(
        "uses",
        sa.Column("agent", NAME, primary_key=True),
        sa.Column("what", NAME, primary_key=True),
    )
    op.create_index("settings_by_stamp", "settings", ["stamp"])
    op.create_index("users", "uses", ["what"])
    found = {
        (agent, what) for agent, tools in _tools() for what in ("any model", *map(_key, tools))
    }
    op.bulk_insert(uses, [{"agent": agent, "what": what} for agent, what in sorted(found)])


def _tools() -> Iterator[tuple[str, list[str]]]:
    db = op.get_bind()
    for name, live in db.execute(sa.text("SELECT name, live FROM packages")):
        if (spec := json.loads(live)["spec"])["agent"].get("isActive") is not False:
            yield f"package/{name}", spec.get("tools", {}).get("grant", [])
    active = "SELECT agent_id, body FROM versions WHERE unregistered_at IS NULL"
    for agent, body in db.execute(sa.text(active)):
        yield agent, [tool["id"] for tool in json.loads(body)["tools"]]


def _key(tool: str) -> str:
    return hashlib.sha256(f"tool {tool}".encode(errors="replace")).hexdigest()[:32]
