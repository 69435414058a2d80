"""Lists of runs, approvals, spend and totals. A filter that we lack is refused, since ignoring it
would list too much."""

import re
from collections.abc import Callable, Collection, Mapping
from datetime import UTC, date, datetime
from typing import NamedTuple

from agentpackage.core import clock
from agentpackage.core.data import Json
from agentpackage.core.kpis import FEWEST, Totals
from agentpackage.embedded.routes.kindgi.reading import page_size
from agentpackage.embedded.routes.route import PAGING, ApiRequest, Reply
from agentpackage.embedded.routes.runs.access import Access
from agentpackage.runtime.failure import RunError
from agentpackage.runtime.store import pages, spend, totals
from agentpackage.runtime.store.transaction import Transaction


class Filter(NamedTuple):
    column: str
    about: str


_AGENT = Filter("agent", "A definition's id, or package/NAME. It may be repeated.")
RUN_FILTERS = {
    "agentId": _AGENT,
    "agentVersion": Filter("version", "The version that served."),
    "person": Filter("person", "Who started it."),
    "conversationId": Filter("conversation", "The conversation that it is a turn of."),
    "parentRunId": Filter("parent", "The run that asked an SME."),
}
APPROVAL_FILTERS = {"agentId": _AGENT, "runId": Filter("run", "The run that asked.")}
_OF_ANY_PAGE = {
    "status": "One, or several with commas between them.",
    "since": "Only those made then or later, in ISO 8601. With no zone, it is UTC.",
    "until": "Only those made before then.",
    "include": "`cursor` adds the one after each row, and `output` a run's input and output.",
    **PAGING,
}
SPEND_QUERY = {
    "groupBy": "`day`, the default, or `agent`.",
    "agentId": _AGENT.about,
    "from": "The first day, in UTC. Default: today.",
    "to": "The last day. Default: today.",
    "limit": "Only so many rows. Default: all.",
}


REPORT_QUERY = {
    "groupBy": "Any of `namespace`, `agent`, `revision` and `day`, with commas. Default: `agent`.",
    "namespace": "Only the runs that were its agents'.",
    "fewest": f"The runs, approvals or calls that a KPI needs. Default: {FEWEST}.",
    **{name: SPEND_QUERY[name] for name in ("agentId", "from", "to")},
}
# Each with the columns that tell its rows apart.
GROUPS = {
    "namespace": ("namespace",),
    "agent": ("namespace", "agent"),
    "revision": ("namespace", "agent", "revision", "version"),
    "day": ("day",),
}


def described(filters: Mapping[str, Filter]) -> dict[str, str]:
    return {name: one.about for name, one in filters.items()} | _OF_ANY_PAGE


async def page(
    access: Access,
    request: ApiRequest,
    listing: pages.Listing,
    filters: Mapping[str, Filter],
    load: Callable[[Transaction, list[str]], list[Json]],
) -> Reply:
    """Newest first."""
    query, size = request.query, page_size(request)
    _refuse_others(request, described(filters))
    if not re.fullmatch(r"[0-9]{1,18}", cursor := query.get("cursor", "9" * 18)):
        raise RunError("bad-input", "cursor is not valid")
    period = pages.Period(_moment(request, "since"), _moment(request, "until"))
    given = {one.column: query.getlist(name) for name, one in filters.items() if name in query}
    if "status" in query:
        given["status"] = ",".join(query.getlist("status")).split(",")
        if not set(given["status"]) <= set(listing.statuses):
            raise RunError("bad-input", f"status: must be among {', '.join(listing.statuses)}")

    def read(tx: Transaction) -> Json:
        agents = access.among(tx, given.get("agent", []))
        wanted = given if agents is None else {**given, "agent": agents}
        found = pages.page(tx, listing, wanted, period, int(cursor), size)
        rows = load(tx, [*found.cursors])
        if "cursor" in query.get("include", ""):
            rows = [{**row, "cursor": str(found.cursors[row["id"]])} for row in rows]
        more = {"nextCursor": str(found.next_cursor)} if found.next_cursor else {}
        return {"data": rows, "hasMore": bool(more), **more}

    return 200, await access.read(read)


async def spend_totals(access: Access, request: ApiRequest) -> Reply:
    access.require("runs.start", "runs.approve")
    _refuse_others(request, SPEND_QUERY)
    query, first, last = request.query, _day(request, "from"), _day(request, "to")
    if (by := query.get("groupBy", "day")) not in ("day", "agent"):
        raise RunError("bad-input", "groupBy: must be day or agent")
    if not re.fullmatch(r"[0-9]{0,9}", limit := query.get("limit", "")):
        raise RunError("bad-input", "limit: must be a number")

    def read(tx: Transaction) -> Json:
        agents = access.among(tx, query.getlist("agentId"))
        found = spend.totals(tx, by, first, last, agents, int(limit) if limit else None)
        name = "day" if by == "day" else "agentId"
        return {"data": [{name: key, "costUsd": int(total) / spend.UNITS} for key, total in found]}

    return 200, await access.read_at_length(read)


async def report(access: Access, request: ApiRequest) -> Reply:
    access.require("runs.start", "runs.approve")
    _refuse_others(request, REPORT_QUERY)
    query, first, last = request.query, _day(request, "from"), _day(request, "to")
    if not set(groups := query.get("groupBy", "agent").split(",")) <= GROUPS.keys():
        raise RunError("bad-input", f"groupBy: must be among {', '.join(GROUPS)}")
    if not re.fullmatch(r"[1-9][0-9]{0,8}", fewest := query.get("fewest", str(FEWEST))):
        raise RunError("bad-input", "fewest: must be a number above 0")
    if first > last:
        raise RunError("bad-input", "from: must not be after `to`")
    by = list(dict.fromkeys(column for group in groups for column in GROUPS[group]))

    def read(tx: Transaction) -> Json:
        only = {"agent": access.among(tx, query.getlist("agentId"))}
        only["namespace"] = query.getlist("namespace") or None
        found = totals.summed(tx, by, first, last, {k: v for k, v in only.items() if v is not None})
        return [
            _report_row(dict(zip(by, key, strict=True)), one, int(fewest)) for key, one in found
        ]

    return 200, {"data": await access.read_at_length(read)}


def _report_row(key: Json, found: Totals, fewest: int) -> Json:
    return {
        **{name.replace("agent", "agentId"): value for name, value in key.items() if value},
        **{name: getattr(found, name) for name in ("runs", "failed", "cancelled")},
        "costUsd": found.spent / spend.UNITS,
        "kpis": found.measured(fewest),
    }


def _refuse_others(request: ApiRequest, known: Collection[str]) -> None:
    if unknown := request.query.keys() - set(known):
        raise RunError("bad-input", f"this platform cannot filter by {', '.join(sorted(unknown))}")


def _moment(request: ApiRequest, name: str) -> float | None:
    if name not in request.query:
        return None
    try:
        moment = datetime.fromisoformat(request.query[name])
    except ValueError:
        raise RunError(
            "bad-input", f"{name}: must be such as 2026-03-01 or 2026-03-01T09:00Z"
        ) from None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _day(request: ApiRequest, name: str) -> str:
    try:
        return date.fromisoformat(request.query.get(name, clock.day())).isoformat()
    except ValueError:
        raise RunError("bad-input", f"{name}: must be a day, such as 2026-03-01") from None
