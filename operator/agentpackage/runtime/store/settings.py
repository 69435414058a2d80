"""The settings that are not in the tenant file. No row is ever deleted, and each write has a
higher stamp than any before it, so one number says whether a replica's copy is current."""

from collections.abc import Sequence
from typing import NamedTuple

import sqlalchemy as sa

from agentpackage.core.data import Json
from agentpackage.runtime.store import tables
from agentpackage.runtime.store.transaction import Transaction

_rows = tables.settings.c
# The kind of the row that outlines the tenant file, which each platform writes when it starts.
TENANT_OUTLINE = "tenant"
STAMP = sa.select(sa.func.coalesce(sa.func.max(_rows.stamp), 0))


class Row(NamedTuple):
    kind: str
    name: str
    stamp: int
    body: Json


def stamp(tx: Transaction) -> int:
    return int(tx.value(STAMP))


def everything(tx: Transaction) -> Sequence[Row]:
    return [Row(*row) for row in tx.rows(sa.select(tables.settings).order_by(_rows.name))]


def get(tx: Transaction, kind: str, name: str) -> Json:
    return tx.value(sa.select(_rows.body).where(_rows.kind == kind, _rows.name == name))


def lock(tx: Transaction) -> None:
    tx.lock_name("agentpackage settings")


def put(tx: Transaction, kind: str, name: str, body: Json) -> None:
    """The caller has the lock."""
    values = {"stamp": stamp(tx) + 1, "body": body}
    known = sa.update(tables.settings).where(_rows.kind == kind, _rows.name == name)
    if not tx.execute(known, **values):
        tx.execute(sa.insert(tables.settings), kind=kind, name=name, **values)
