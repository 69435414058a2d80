"""Memories, embeddings, and runs that wait out an outage."""

import sqlalchemy as sa
from alembic import op

revision, down_revision = "0002", "0001"

NAME = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
FLOATS = sa.LargeBinary().with_variant(sa.ARRAY(sa.REAL), "postgresql")


def upgrade() -> None:
    op.add_column("runs", sa.Column("not_before", sa.Double))
    op.create_table(
        "memories",
        sa.Column("id", NAME, primary_key=True),
        *(sa.Column(name, NAME, nullable=False) for name in ("audience", "agent", "team")),
        *(sa.Column(name, sa.Double, nullable=False) for name in ("created", "expires")),
        sa.Column("size", sa.BigInteger, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("is_exposed", sa.Boolean, nullable=False),
    )
    op.create_table(
        "vectors",
        *(sa.Column(name, NAME, primary_key=True) for name in ("space", "digest")),
        sa.Column("team", NAME),
        sa.Column("expires", sa.Double),
        sa.Column("size", sa.BigInteger, nullable=False),
        sa.Column("vector", FLOATS, nullable=False),
    )
    op.execute("CREATE INDEX memories_of_audience ON memories (audience, created)")
    op.execute("CREATE INDEX memories_by_expiry ON memories (expires)")
    op.execute("CREATE INDEX vectors_by_expiry ON vectors (expires) WHERE expires IS NOT NULL")
