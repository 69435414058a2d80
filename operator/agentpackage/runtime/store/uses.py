"""Which agents have each tool and each model."""

import hashlib
from collections.abc import Collection, Iterable

import sqlalchemy as sa

from agentpackage.resources.run_settings import PACKAGE_PREFIX
from agentpackage.runtime.store import tables
from agentpackage.runtime.store.transaction import Transaction

ANY_MODEL = "any model"
MOST_NAMED = 20

_uses, _agents = tables.uses.c, tables.agents.c
_OF_AGENT = sa.select(_uses.what).where(_uses.agent == sa.bindparam("ref"))
_DELETE = sa.delete(tables.uses).where(_uses.agent == sa.bindparam("ref"))


def keys(kind: str, names: Iterable[str]) -> set[str]:
    """Hashes, since an author's name for a tool may be too long for an index."""
    texts = (f"{kind} {name}".encode(errors="replace") for name in names)
    return {hashlib.sha256(text).hexdigest()[:32] for text in texts}


def put(tx: Transaction, ref: str, used: set[str]) -> None:
    if used != set(tx.column(_OF_AGENT, ref=ref)):
        tx.execute(_DELETE, ref=ref)
        if used:
            tx.execute_many(sa.insert(tables.uses), [{"agent": ref, "what": w} for w in used])


def users(tx: Transaction, used: Collection[str]) -> list[str]:
    """The first few, as people know them, and then how many more there are."""
    having = _agents.ref.in_(sa.select(_uses.agent).where(_uses.what.in_(used)))
    query = sa.select(_agents.namespace, _agents.ref).where(having).order_by(_agents.ref)
    found = tx.rows(query.add_columns(sa.func.count().over()).limit(MOST_NAMED))
    names = [f"{team}/" * bool(team) + ref.removeprefix(PACKAGE_PREFIX) for team, ref, _ in found]
    more = found[0][2] - len(found) if found else 0
    return [*names, *[f"{more:,} more"] * bool(more)]
