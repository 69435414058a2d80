"""Storage, and each team's share of it.

A transaction notes what it adds and removes, and just before it commits the counters are changed
and the limits checked. So a quota holds at each write.

Runs that have ended make way for what is new, those of the team that has the most first. The rest
cannot be deleted: open runs, agents, memories, embeddings, tests and idempotency keys. Of that, a
team may have half of what the other teams leave, so no number of teams can take it all.
"""

import time
from collections.abc import Callable, Sequence
from typing import Any

import sqlalchemy as sa

from agentpackage.runtime.store import tables
from agentpackage.runtime.store.errors import QuotaError
from agentpackage.runtime.store.frequent import Frequent
from agentpackage.runtime.store.transaction import Transaction, each

AGENT, TEAM = "agent", "team"
# Runs that are queued, under way or waiting.
MOST_OPEN = {AGENT: 1000, TEAM: 5000}
# What one agent's open runs may take up before it gets no new one, and what its ended ones may.
AGENT_OPEN_BYTES, AGENT_ENDED_BYTES = 32 * 2**20, 64 * 2**20
# How long an idempotency key holds, and about what storing one takes.
REPLAY_SECONDS, REPLAY_BYTES = 24 * 3600, 400
# The most runs that one statement deletes, and about the most bytes.
BATCH, BATCH_BYTES = 200, 4 * 2**20

_usage, _runs = tables.usage.c, tables.runs.c
_ADD = Frequent(
    sa.text(
        "INSERT INTO usage VALUES (:kind, :name, :open_runs, :kept, :ended)"
        " ON CONFLICT (kind, name) DO UPDATE SET open_runs = usage.open_runs + excluded.open_runs,"
        " kept = usage.kept + excluded.kept, ended = usage.ended + excluded.ended"
        " RETURNING open_runs, kept"
    ).columns(_usage.open_runs, _usage.kept)
)
_TOTALS = Frequent(
    sa.select(sa.func.sum(_usage.kept), sa.func.sum(_usage.ended)).where(_usage.kind == TEAM)
)
_LARGEST_TEAM = (
    sa.select(_usage.name).where(_usage.kind == TEAM).order_by(_usage.ended.desc()).limit(1)
)
_FULL_AGENTS = sa.select(_usage.name, _usage.ended).where(
    _usage.kind == AGENT, _usage.ended > AGENT_ENDED_BYTES
)
_OLDEST = (
    sa.select(_runs.id, _runs.agent, _runs.team, _runs.size, _runs.created, _runs.request)
    .where(_runs.ended.is_not(None))
    .order_by(_runs.ended)
    .limit(BATCH)
    .with_for_update(skip_locked=True)
)
_DELETE = sa.delete(tables.runs).where(_runs.id.in_(each("ids")))


def count_run(
    tx: Transaction, agent: str, team: str, *, opened: int = 0, kept: int = 0, ended: int = 0
) -> None:
    for row in (tx.usage[AGENT, agent], tx.usage[TEAM, team]):
        row[:] = row[0] + opened, row[1] + kept, row[2] + ended


def count_kept(tx: Transaction, team: str, size: int) -> None:
    tx.usage[TEAM, team][1] += size


def has_room_for_run(tx: Transaction, agent: str) -> bool:
    row = tx.row(sa.select(tables.usage).where(_usage.kind == AGENT, _usage.name == agent))
    return not row or (row.open_runs < MOST_OPEN[AGENT] and row.kept < AGENT_OPEN_BYTES)


def store(tx: Transaction, capacity: Callable[[], float]) -> None:
    """It raises QuotaError if the transaction would take someone past their share."""
    growing = {row: change[1] for row, change in tx.usage.items() if change[1] > 0}
    growing = {} if tx.is_urgent or tx.passes_quotas else growing
    growth = sum(size for (kind, _), size in growing.items() if kind == TEAM)
    free = 0.0
    if growth:
        kept, ended = _totals(tx)
        free = capacity() - kept - growth
        # After the capacity was lowered, the rest of the excess is the sweep's to delete.
        _make_room(tx, min(ended - free, growth))
    for (kind, name), (opened, kept, ended) in sorted(tx.usage.items()):
        now = tx.row(_ADD, kind=kind, name=name, open_runs=opened, kept=kept, ended=ended)
        if (kind, name) not in growing:
            continue
        has_most_bytes = kind == AGENT and now.kept - kept >= AGENT_OPEN_BYTES
        if opened > 0 and (now.open_runs > MOST_OPEN[kind] or has_most_bytes):
            number, size = now.open_runs - opened, (now.kept - kept) / 2**20
            raise QuotaError(f"this {kind} has {number:,} open runs, of {size:.0f} MiB in all")
        if kind == TEAM and now.kept > free:
            raise QuotaError(
                f"what this team keeps takes up {(now.kept - kept) / 2**20:.0f} MiB, "
                "which is its share of the platform's storage"
            )


def forget_some(tx: Transaction, keep_days: int, capacity: float) -> bool:
    """Deletes one batch of the runs that are too old or too many. False if there are none."""
    too_old = _OLDEST.where(_runs.ended < time.time() - keep_days * 24 * 3600)
    if _delete(tx, tx.rows(too_old), BATCH_BYTES):
        return True
    for agent, size in tx.rows(_FULL_AGENTS):
        oldest = tx.rows(_OLDEST.where(_runs.agent == agent))
        if _delete(tx, oldest, min(size - AGENT_ENDED_BYTES, BATCH_BYTES)):
            return True
    return bool(_make_room(tx, min(sum(_totals(tx)) - capacity, BATCH_BYTES)))


def _totals(tx: Transaction) -> tuple[int, int]:
    kept, ended = tx.row(_TOTALS)
    return int(kept or 0), int(ended or 0)


def _make_room(tx: Transaction, needed: float) -> int:
    freed = 0
    while freed < needed:
        oldest = tx.rows(_OLDEST.where(_runs.team == tx.value(_LARGEST_TEAM)))
        if not oldest:
            break
        freed += _delete(tx, oldest, needed - freed)
    return freed


def _delete(tx: Transaction, oldest: Sequence[Any], enough: float) -> int:
    freed = 0
    ids: list[str] = []
    for run in oldest:
        if freed >= enough:
            break
        freed += run.size
        ids.append(run.id)
        count_run(tx, run.agent, run.team, ended=-run.size)
        if run.request and run.created > time.time() - REPLAY_SECONDS:
            _keep_key(tx, run)
    if ids:
        tx.execute(_DELETE, ids=ids)
    return freed


def _keep_key(tx: Transaction, run: Any) -> None:
    """An idempotency key outlives its run, or a client's retry would make a second one."""
    request_hash = tx.value(sa.select(_runs.body).where(_runs.id == run.id))["request_hash"]
    tx.execute(
        sa.insert(tables.replays),
        key=run.request,
        request_hash=request_hash,
        status=0,
        body=run.id.encode(),
        created=run.created,
        team=run.team,
        size=REPLAY_BYTES,
    )
    count_kept(tx, run.team, REPLAY_BYTES)
