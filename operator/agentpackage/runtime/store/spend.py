"""What each agent has spent on each day. Whoever changes it has locked the agent."""

from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from agentpackage.core import clock
from agentpackage.core.data import Json
from agentpackage.runtime.store import tables
from agentpackage.runtime.store.frequent import Frequent
from agentpackage.runtime.store.runs import IS_RUNNING
from agentpackage.runtime.store.transaction import Transaction

# Whole numbers of billionths of a dollar add up exactly.
UNITS = 10**9
KEEP_DAYS = 400

_spend, _runs, _agents = tables.spend.c, tables.runs.c, tables.agents.c
_today = sa.func.sum(_spend.spent).filter(_spend.day == sa.bindparam("day"))
_this_month = _spend.day >= sa.bindparam("month")
_ref = sa.bindparam("ref", type_=sa.Text)
_in_model_call = IS_RUNNING, _runs.effect == "model", _runs.id != sa.bindparam("run")
_ACCOUNT = Frequent(
    sa.select(
        _today,
        sa.func.sum(_spend.spent),
        sa.select(sa.func.count()).where(_runs.agent == _ref, *_in_model_call).scalar_subquery(),
        sa.select(_agents.reasoning).where(_agents.ref == _ref).scalar_subquery(),
    ).where(_spend.agent == _ref, _this_month)
)
_OF_ALL = (
    sa.select(_spend.agent, _today, sa.func.sum(_spend.spent))
    .where(_this_month)
    .group_by(_spend.agent)
)
_CHARGE = Frequent(
    sa.text(
        "INSERT INTO spend VALUES (:agent, :day, :amount)"
        " ON CONFLICT (agent, day) DO UPDATE SET spent = spend.spent + excluded.spent"
    )
)


@dataclass(frozen=True)
class Account:
    # With what is reserved for calls that are under way.
    day: int
    month: int
    # The model calls that the agent's other runs are in, on any replica.
    other_calls: int
    # See `models.reasoning`.
    reasoning: dict[str, Json]


def account(tx: Transaction, agent: str, day: str, run: str = "") -> Account:
    today, month, calls, reasoning = tx.row(_ACCOUNT, ref=agent, run=run, day=day, month=day[:8])
    return Account(int(today or 0), int(month or 0), calls, reasoning or {})


def of_all(tx: Transaction) -> Sequence[tuple[str, int | None, int]]:
    """Each agent that has spent this month, with today's amount and the month's."""
    today = clock.day()
    return tx.rows(_OF_ALL, day=today, month=today[:8])


def totals(
    tx: Transaction, by: str, first: str, last: str, agents: Sequence[str] | None, most: int | None
) -> Sequence[tuple[str, int]]:
    """For each day or each agent, the largest first."""
    total = sa.func.sum(_spend.spent)
    query = sa.select(_spend[by], total).where(_spend.day >= first, _spend.day <= last)
    query = query if agents is None else query.where(_spend.agent.in_(agents))
    return tx.rows(query.group_by(_spend[by]).order_by(total.desc(), _spend[by]).limit(most))


def charge(tx: Transaction, agent: str, day: str, amount: int) -> None:
    """A negative amount gives back what was reserved."""
    tx.execute(_CHARGE, agent=agent, day=day, amount=amount)


def set_reasoning(tx: Transaction, agent: str, reasoning: dict[str, Json]) -> None:
    tx.execute(sa.update(tables.agents).where(_agents.ref == agent), reasoning=reasoning)


def forget_old(tx: Transaction) -> None:
    tx.execute(sa.delete(tables.spend).where(_spend.day < clock.days_ago(KEEP_DAYS)))
