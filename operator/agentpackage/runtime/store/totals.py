"""What each agent's runs came to, by day and revision. They outlive the runs."""

from collections.abc import Sequence
from dataclasses import asdict

import sqlalchemy as sa

from agentpackage.core import clock
from agentpackage.core.data import Json
from agentpackage.core.kpis import DAYS, Totals
from agentpackage.runtime.store import tables
from agentpackage.runtime.store.frequent import Frequent
from agentpackage.runtime.store.records import Run
from agentpackage.runtime.store.spend import KEEP_DAYS
from agentpackage.runtime.store.transaction import Transaction

KEYS, COUNTS = ("agent", "day", "namespace", "revision", "version"), (*Totals.__dataclass_fields__,)
LONGEST_VERSION = 100

_rows = tables.totals.c
_SUMS = [sa.func.coalesce(sa.func.sum(_rows[name]), 0) for name in COUNTS]
_ADD = Frequent(
    sa.text(
        f"INSERT INTO totals VALUES ({', '.join(f':{name}' for name in (*KEYS, *COUNTS))})"
        f" ON CONFLICT ({', '.join(KEYS)}) DO UPDATE SET "
        + ", ".join(f"{name} = totals.{name} + excluded.{name}" for name in COUNTS)
    )
)
_OF_REVISION = Frequent(
    sa.select(*_SUMS).where(
        _rows.day >= sa.bindparam("first"),
        *(
            _rows[name] == sa.bindparam(name)
            for name in ("agent", "namespace", "revision", "version")
        ),
    )
)


def count(tx: Transaction, run: Run) -> None:
    """For a run that has just ended."""
    assert run.ended
    day = clock.day(run.ended)
    key = run.agent, day, run.namespace or "", run.revision or 0, run.version[:LONGEST_VERSION]
    tx.totals[key] = tx.totals[key] + _of(run) if key in tx.totals else _of(run)


def store(tx: Transaction) -> None:
    """Last of all, and in one order, so that no two transactions wait for each other."""
    for key in sorted(tx.totals):
        tx.execute(_ADD, **dict(zip(KEYS, key, strict=True)), **asdict(tx.totals[key]))


def of_revision(
    tx: Transaction, agent: str, namespace: str | None, revision: int | None, version: str
) -> Totals:
    which = {"agent": agent, "namespace": namespace or "", "revision": revision or 0}
    row = tx.row(
        _OF_REVISION, first=clock.days_ago(DAYS - 1), version=version[:LONGEST_VERSION], **which
    )
    return Totals(*map(int, row))


def summed(
    tx: Transaction, by: Sequence[str], first: str, last: str, only: dict[str, Sequence[str]]
) -> list[tuple[Json, Totals]]:
    """Each with its values for `by`, in their order."""
    groups = [_rows[name] for name in by]
    query = sa.select(*groups, *_SUMS).where(
        _rows.day >= first,
        _rows.day <= last,
        *(_rows[name].in_(some) for name, some in only.items()),
    )
    rows = tx.rows(query.group_by(*groups).order_by(*groups))
    return [(row[: len(by)], Totals(*map(int, row[len(by) :]))) for row in rows]


def forget_old(tx: Transaction) -> None:
    tx.execute(sa.delete(tables.totals).where(_rows.day < clock.days_ago(KEEP_DAYS)))


def _of(run: Run) -> Totals:
    if run.trial:
        return Totals(spent=run.spent)
    if run.status == "cancelled":
        return Totals(runs=1, cancelled=1, spent=run.spent)
    is_done = run.status == "completed"
    is_timed = is_done and not run.has_asked
    return Totals(
        runs=1,
        failed=int(run.status == "failed"),
        resolved=int(is_done and not run.was_rejected),
        escalated=int(run.has_asked),
        timed=int(is_timed),
        milliseconds=is_timed * round(1000 * max((run.ended or 0) - run.created, 0)),
        approved=run.approved,
        edited=run.edited,
        calls=run.calls,
        failed_calls=run.failed_calls,
        spent=run.spent,
    )
