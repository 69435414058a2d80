"""Copies all that a data folder holds to Postgres."""

import math
from contextlib import aclosing
from pathlib import Path

import sqlalchemy as sa

from agentpackage.runtime.store import schema, settings, tables
from agentpackage.runtime.store.errors import StoreError
from agentpackage.runtime.store.postgres import Postgres
from agentpackage.runtime.store.sqlite import FILE_NAME, MOVED_NAME, Sqlite
from agentpackage.runtime.store.transaction import Transaction

# A row may have a MiB or more.
ROWS_AT_ONCE = 100
# Leases mean nothing in another database. Without them, what was under way is taken up again.
COPIED = [t for t in tables.metadata.sorted_tables if t not in (tables.replicas, tables.permits)]


async def copy(folder: Path, url: str) -> dict[str, int]:
    """In one transaction, so a copy that fails leaves nothing. It gives each table's rows."""
    if not (folder / FILE_NAME).is_file():
        raise StoreError(f"{folder} has no {FILE_NAME}")
    target = Postgres(url, lambda: math.inf)
    await target.at_leisure(_require_empty)  # Before the folder is migrated.
    async with aclosing(Sqlite(folder, lambda: math.inf)) as source:
        reading = await source.read(lambda tx: tx)
        counts = await target.at_leisure(lambda writing: _copy(reading, writing))
        (folder / MOVED_NAME).touch()
    return counts


def _require_empty(tx: Transaction) -> None:
    """A platform that has started, and stored nothing, leaves it empty enough."""
    schema.migrate(tx)
    names = ", ".join(f'"{table.name}"' for table in COPIED)
    tx.execute(sa.text(f"LOCK TABLE {names} IN EXCLUSIVE MODE"))
    tx.execute(sa.delete(tables.settings).where(tables.settings.c.kind == settings.TENANT_OUTLINE))
    if used := [table.name for table in COPIED if tx.row(sa.select(table).limit(1))]:
        raise StoreError(f"the target is not empty: it has rows in {', '.join(used)}")


def _copy(source: Transaction, target: Transaction) -> dict[str, int]:
    _require_empty(target)
    counts = dict.fromkeys((table.name for table in COPIED), 0)
    for table in COPIED:
        for rows in source.connection.execute(sa.select(table)).mappings().partitions(ROWS_AT_ONCE):
            target.execute_many(sa.insert(table), [dict(row) for row in rows])
            counts[table.name] += len(rows)
        if "serial" in table.c and counts[table.name]:
            sequence = sa.func.pg_get_serial_sequence(table.name, "serial")
            target.row(sa.select(sa.func.setval(sequence, sa.func.max(table.c.serial))))
        target.execute(sa.text(f'ANALYZE "{table.name}"'))
    return counts
