"""Spend as a hard cap. The worst that a model call can cost is charged before it is made, and the
rest is given back when its usage is known. So a crash or a missing figure can only overcount."""

import asyncio
import math
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from weakref import WeakValueDictionary

from agentpackage.core import clock
from agentpackage.core.fairness import FairLock
from agentpackage.runtime.failure import RunError, over_budget
from agentpackage.runtime.spec.limits import Limits
from agentpackage.runtime.store import spend
from agentpackage.runtime.store.records import Run
from agentpackage.runtime.store.spend import UNITS, Account
from agentpackage.runtime.store.transaction import Transaction

# A figure from a model's server must still fit in the database when it is added up.
LARGEST_CHARGE = 10**6 * UNITS
# Nothing tells us when a call on another replica has given money back.
POLL_SECONDS = 0.1


@dataclass(frozen=True)
class Balance:
    """What is left under the tightest cap."""

    left: float
    period: str = ""
    usd: float = math.inf

    def would_renew_for(self, amount: int) -> bool:
        """Whether the next day or month has room for it."""
        return self.period != "run" and amount <= self.usd * UNITS

    def exhausted(self, *, is_outage: bool = False) -> RunError:
        message = f"the cap of ${self.usd:g} for a {self.period} leaves too little"
        error = over_budget("cost", self.usd, f"{message} for another model call")
        error.details |= {"period": self.period} | ({"outage": True} if is_outage else {})
        return error


def balance(limits: Limits, account: Account, run: Run | None = None) -> Balance:
    """Without a run, only the agent's caps count."""
    caps = [
        ("run", limits.usd_per_run if run else None, run.spent if run else 0),
        ("day", limits.agent.usd_per_day, account.day),
        ("month", limits.agent.usd_per_month, account.month),
    ]
    balances = (
        Balance(math.floor(Decimal(str(usd)) * UNITS) - spent, period, usd)
        for period, usd, spent in caps
        if usd is not None
    )
    return min(balances, key=lambda one: one.left, default=Balance(math.inf))


def require_within_caps(tx: Transaction, limits: Limits, run: Run) -> None:
    """A cap may have been lowered, or a server may have ignored the length that it was given."""
    if (left := balance(limits, spend.account(tx, run.agent, clock.day()), run)).left < 0:
        raise left.exhausted()


class SpendQueue:
    """The runs of one agent that want to reserve money. Only the first asks the database."""

    def __init__(self) -> None:
        self.turns, self.refunded = FairLock(), asyncio.Event()

    async def wait_for_refund(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(POLL_SECONDS):
                await self.refunded.wait()
        self.refunded.clear()


class SpendQueues:
    def __init__(self) -> None:
        self._queues: WeakValueDictionary[str, SpendQueue] = WeakValueDictionary()

    def of(self, agent: str) -> SpendQueue:
        return self._queues.get(agent) or self._queues.setdefault(agent, SpendQueue())

    def refunded(self, agent: str) -> None:
        if queue := self._queues.get(agent):
            queue.refunded.set()
