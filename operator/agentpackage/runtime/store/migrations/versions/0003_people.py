"""Who started a run, where its agent came from, and what `notify` has sent."""

import sqlalchemy as sa
from alembic import op

revision, down_revision = "0003", "0002"

NAME = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.add_column("agents", sa.Column("origin", sa.Text))
    op.add_column("runs", sa.Column("version", NAME))
    op.add_column("runs", sa.Column("person", NAME))
    if op.get_bind().dialect.name == "sqlite":  # Only that can hold runs of 0.2.0.
        op.execute("UPDATE runs SET version = json_extract(body, '$.version')")
    op.create_table(
        "announcements",
        sa.Column("key", NAME, primary_key=True),
        sa.Column("channel", NAME, nullable=False),
        sa.Column("created", sa.Double, nullable=False),
        sa.Column("due", sa.Double),
        sa.Column("tries", sa.Integer, nullable=False),
        sa.Column("body", sa.Text, nullable=False),
    )
    op.execute("CREATE INDEX runs_of_person ON runs (person, serial) WHERE person IS NOT NULL")
    op.execute("CREATE INDEX announcements_by_age ON announcements (created)")
    op.execute(
        "CREATE INDEX due_announcements ON announcements (channel, due) WHERE due IS NOT NULL"
    )
