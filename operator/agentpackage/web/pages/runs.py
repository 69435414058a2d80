"""The list of runs, and one run's timeline."""

from datetime import timedelta
from http import HTTPStatus

from fastapi import APIRouter
from starlette.responses import Response

from agentpackage.resources.run_settings import PACKAGE_PREFIX
from agentpackage.web import run_access
from agentpackage.web.errors import PageError
from agentpackage.web.pages.paging import changed, day
from agentpackage.web.rbac import ANSWER_CALLS, READ_RUNS, START_RUNS, Scope
from agentpackage.web.rendering import see_other
from agentpackage.web.run_access import Placed
from agentpackage.web.visit import Visit, Visitor
from agentpackage.web.wording import calls as wording

router = APIRouter()

PAGE_SIZE = 25


@router.get("/runs")
async def listing(visit: Visitor) -> Response:
    query, platform, scope = visit.query, visit.platform, await visit.scope(READ_RUNS)
    is_supervisor = bool(scope)
    is_own = query.get("whose") == "mine" or not is_supervisor
    if is_own:
        starts = await visit.scope(START_RUNS)
        scope = Scope(
            scope.namespaces | starts.namespaces, scope.is_everywhere or starts.is_everywhere
        )
    first, last = day(visit, "from"), day(visit, "to")
    filters = {
        "status": query.get("status"),
        "agentVersion": query.get("version", "").strip(),
        "person": platform.own_name if is_own else query.get("person", "").strip(),
        "since": first.isoformat() if first else None,
        "until": (last + timedelta(days=1)).isoformat() if last else None,
        "cursor": query.get("cursor"),
    }
    rows, cursor = await run_access.listed(
        visit, "runs", scope, _refs(visit, scope), PAGE_SIZE, filters
    )
    return visit.page(
        "runs.html",
        runs=rows,
        is_allowed=bool(scope),
        is_supervisor=is_supervisor,
        is_own=is_own,
        teams=sorted(scope.namespaces),
        older=cursor and changed(visit, cursor=cursor),
        newest=query.get("cursor") and changed(visit, cursor=None),
    )


def _refs(visit: Visit, scope: Scope) -> list[str] | None:
    refs = run_access.refs_in(visit, scope, visit.query.get("team") or None)
    if not (name := visit.query.get("agent", "").strip()):
        return refs
    named = {ref for ref, entry in visit.fleet.owners.items() if entry.is_called(name)}
    if refs is None:  # Also one that has no resource.
        return [*named, name, PACKAGE_PREFIX + name]
    return list(named.intersection(refs))


@router.get("/runs/{run_id}")
async def show(visit: Visitor, run_id: str) -> Response:
    run = await run_access.readable_run(visit, run_id)
    return visit.page(
        "run.html",
        run=run,
        may_see_agent=run.entry and await visit.may_on("get", run.entry),
        may_cancel=await _may_cancel(visit, run),
        may_retry=await _may_retry(visit, run),
        is_own=run_access.is_own(visit, run),
        wording=wording,
    )


@router.post("/runs/{run_id}/cancel")
async def cancel(visit: Visitor, run_id: str) -> Response:
    run = await run_access.readable_run(visit, run_id)
    if not await _may_cancel(visit, run):
        raise PageError(HTTPStatus.FORBIDDEN, "You are not allowed to cancel this run")
    await visit.platform.post("runs", run.data["id"], "cancel", body={})
    return see_other(f"/runs/{run.data['id']}")


@router.post("/runs/{run_id}/retry")
async def retry(visit: Visitor, run_id: str) -> Response:
    run = await run_access.readable_run(visit, run_id)
    if not await _may_retry(visit, run):
        raise PageError(HTTPStatus.FORBIDDEN, "You are not allowed to try this run again")
    started = await visit.platform.post("runs", run.data["id"], "retry", body={})
    return see_other(f"/runs/{started['id']}")


async def _may_cancel(visit: Visit, run: Placed) -> bool:
    return run_access.is_own(visit, run) or await visit.may(ANSWER_CALLS, run.namespace)


async def _may_retry(visit: Visit, run: Placed) -> bool:
    """Not another person's, whose conversation it would take over."""
    is_free = run_access.is_own(visit, run) or "startedByPerson" not in run.data
    is_first = "parentRunId" not in run.data
    return (
        is_free
        and is_first
        and run.entry is not None
        and await visit.may(START_RUNS, run.namespace)
    )
