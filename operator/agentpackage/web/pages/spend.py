"""What the agents that this person may see have spent on models, by day."""

import asyncio
import csv
import io
import math
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta

from fastapi import APIRouter
from starlette.responses import Response

from agentpackage.core.text import csv_cell
from agentpackage.resources.run_settings import PACKAGE_PREFIX
from agentpackage.web.entry import Entry
from agentpackage.web.errors import bad_input
from agentpackage.web.pages.paging import day
from agentpackage.web.visit import Visit, Visitor

router = APIRouter()

USUAL_DAYS, MOST_DAYS = 30, 400
LARGEST_SPENDERS = 10
MOST_CSV_ROWS = 500_000


@dataclass(frozen=True)
class Chosen:
    days: list[str]
    # None for every agent, also those that have no resource.
    refs: list[str] | None
    owners: Mapping[str, Entry]
    teams: list[str]


def today() -> date:
    """Caps count by the day in UTC."""
    return datetime.now(UTC).date()


@router.get("/spend")
async def chart(visit: Visitor) -> Response:
    chosen = await _chosen(visit)
    period = chosen.refs, chosen.days[0], chosen.days[-1]
    by_day, by_agent = await asyncio.gather(
        visit.platform.spend("day", *period),
        visit.platform.spend("agent", *period, LARGEST_SPENDERS),
    )
    return visit.page(
        "spend.html",
        days={one: by_day.get(one, 0) for one in chosen.days},
        top=_round_up(max(by_day.values(), default=0)),
        agents=[(chosen.owners.get(ref), ref, usd) for ref, usd in by_agent.items()],
        teams=chosen.teams,
    )


@router.get("/spend.csv")
async def table(visit: Visitor) -> Response:
    """Whole or not at all, since a file that was cut off would pass for a smaller bill."""
    chosen, text, rows = await _chosen(visit), io.StringIO(), 0
    writer = csv.writer(text)
    writer.writerow(("day", "namespace", "agent", "usd"))
    for one in sorted(
        await visit.platform.spend("day", chosen.refs, chosen.days[0], chosen.days[-1])
    ):
        spent = await visit.platform.spend("agent", chosen.refs, one, one)
        if (rows := rows + len(spent)) > MOST_CSV_ROWS:
            raise bad_input(f"That is over {MOST_CSV_ROWS:,} rows. Choose a team, or fewer days")
        for ref, usd in spent.items():
            team = chosen.owners[ref].namespace if ref in chosen.owners else ""
            writer.writerow((one, team, csv_cell(ref.removeprefix(PACKAGE_PREFIX)), f"{usd:.6f}"))
    name = f"spend-{chosen.days[0]}-to-{chosen.days[-1]}.csv"
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(text.getvalue().encode("utf-8-sig"), headers=headers, media_type="text/csv")


async def _chosen(visit: Visit) -> Chosen:
    last = day(visit, "to") or today()
    first = day(visit, "from") or last - timedelta(days=USUAL_DAYS - 1)
    if not 0 <= (length := (last - first).days) < MOST_DAYS:
        raise bad_input(f"Choose a period of 1 to {MOST_DAYS} days")
    scopes = await visit.readable()
    owners = {ref: e for ref, e in visit.fleet.owners.items() if e.namespace in scopes[e.kind]}
    team, name = visit.query.get("team"), visit.query.get("agent", "").strip().casefold()
    refs = [
        ref
        for ref, e in owners.items()
        if (not team or e.namespace == team) and (not name or e.is_called(name))
    ]
    is_all = not (team or name) and all(scope.is_everywhere for scope in scopes.values())
    days = [(first + timedelta(days=n)).isoformat() for n in range(length + 1)]
    return Chosen(
        days, None if is_all else refs, owners, sorted({e.namespace for e in owners.values()})
    )


def _round_up(usd: float) -> float:
    """The top of the chart's axis, which is a round number when it is halved too."""
    unit: float = 10 ** math.floor(math.log10(max(usd, 0.002)))
    return next(step * unit for step in (1, 2, 4, 6, 8, 10) if step * unit >= usd)
