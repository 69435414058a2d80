"""Spend as a hard cap. The worst that a model call can cost is charged before it is made, and the
rest is given back when its usage is known. So a crash or a missing figure can only overcount."""

import asyncio
import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal

from agentpackage.runtime.database import Database
from agentpackage.runtime.failure import RunError, over_budget
from agentpackage.runtime.limits import Limits

# Whole numbers of billionths of a dollar add up exactly.
UNITS = 10**9
# A figure from a model's server must still fit in SQLite when it is added up.
LARGEST_CHARGE = 10**6 * UNITS


@dataclass(frozen=True)
class Room:
    """What is left under the tightest cap."""

    left: float
    period: str = ""
    usd: float = math.inf

    def exhausted(self) -> RunError:
        what = {"run": "for a run", "day": "for a day", "month": "for a month"}[self.period]
        message = f"the cap of ${self.usd:g} {what} leaves too little for another model call"
        error = over_budget("cost", self.usd, message)
        error.details["period"] = self.period
        return error


@dataclass
class Reservation:
    agent: str
    run: str
    day: str
    amount: int


class Ledger:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._in_flight: dict[str, set[asyncio.Future[None]]] = defaultdict(set)

    def spent(self, agent: str) -> dict[str, int]:
        today = _today()
        day, month = self._db.execute(
            "SELECT sum(spent) FILTER (WHERE day = ?), sum(spent) FROM spend"
            " WHERE agent = ? AND day >= ?",
            *(today, agent, today[:8]),
        ).fetchone()
        return {"day": day or 0, "month": month or 0}

    def spent_on(self, run: str | None) -> int:
        return int(self._db.value("SELECT spent FROM runs WHERE id = ?", run) or 0)

    def room(self, limits: Limits, run: str | None) -> Room:
        spent = {"run": self.spent_on(run), **self.spent(limits.agent.ref)}
        caps = {"run": limits.usd_per_run, "day": limits.usd_per_day, "month": limits.usd_per_month}
        rooms = (
            Room(math.floor(Decimal(str(usd)) * UNITS) - spent[period], period, usd)
            for period, usd in caps.items()
            if usd is not None
        )
        return min(rooms, key=lambda room: room.left, default=Room(math.inf))

    def calls_under_way(self, agent: str) -> int:
        return len(self._in_flight.get(agent, ()))

    async def more_room(self, agent: str) -> bool:
        """Waits for another of the agent's calls to settle. False if none is under way."""
        if not (calls := self._in_flight.get(agent)):
            return False
        await asyncio.wait(calls, return_when=asyncio.FIRST_COMPLETED)
        return True

    def reserve(self, agent: str, run: str, amount: int) -> Reservation:
        """The caller has checked the room, and has not yielded since."""
        reservation = Reservation(agent, run, _today(), 0)
        self.settle(reservation, amount)
        return reservation

    def settle(self, reservation: Reservation, amount: int) -> None:
        amount = min(amount, LARGEST_CHARGE)
        change, reservation.amount = amount - reservation.amount, amount
        self._db.execute(
            "INSERT INTO spend VALUES (?, ?, ?3) ON CONFLICT DO UPDATE SET spent = spent + ?3",
            *(reservation.agent, reservation.day, change),
        )
        self._db.execute("UPDATE runs SET spent = spent + ? WHERE id = ?", change, reservation.run)

    @contextmanager
    def in_flight(self, agent: str) -> Iterator[None]:
        self._in_flight[agent].add(settled := asyncio.get_running_loop().create_future())
        try:
            yield
        finally:
            settled.set_result(None)
            self._in_flight[agent].remove(settled)
            if not self._in_flight[agent]:
                del self._in_flight[agent]


def _today() -> str:
    return f"{datetime.now(UTC):%Y-%m-%d}"
