"""Whose a run is, and who may see it.

A run belongs to the namespace whose resource had its agent at the time. Its supervisors see it, and
so does whoever started it, for as long as they may start runs there.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from http import HTTPStatus

from agentpackage.core.data import Json, at
from agentpackage.resources.run_settings import PACKAGE_PREFIX
from agentpackage.web.entry import Entry
from agentpackage.web.errors import not_found
from agentpackage.web.platform import Page, Query, RefusedError
from agentpackage.web.rbac import ANSWER_CALLS, READ_RUNS, REVIEWER_ROLES, START_RUNS, Scope
from agentpackage.web.visit import Visit


@dataclass(frozen=True)
class Placed:
    """A run or an approval, as the platform gives it, and where it belongs."""

    data: Json
    ref: str
    namespace: str | None
    # Its agent's resource, unless that is gone or another namespace's by now.
    entry: Entry | None

    @property
    def title(self) -> str:
        return self.entry.title if self.entry else self.ref.removeprefix(PACKAGE_PREFIX)


def placed(visit: Visit, row: Json) -> Placed:
    """The platform knows only who wrote the agent last, and a takeover may write nothing."""
    ref = at(row, "agent.id") or at(row, "subjectRef.agentId")
    owner, namespace = visit.fleet.owners.get(ref), at(row, "origin.namespace")
    if owner and row["createdAt"][:19] >= owner.owner_since[:19]:
        namespace = owner.namespace
    return Placed(row, ref, namespace, owner if owner and owner.namespace == namespace else None)


def is_own(visit: Visit, run: Placed) -> bool:
    return bool(run.data.get("startedByPerson") == visit.platform.own_name)


def refs_in(visit: Visit, scope: Scope, namespace: str | None = None) -> list[str] | None:
    """None stands for every agent, also those that have no resource."""
    if scope.is_everywhere and not namespace:
        return None
    owners = visit.fleet.owners.items()
    return [ref for ref, e in owners if e.namespace in scope and namespace in (None, e.namespace)]


async def listed(
    visit: Visit, what: str, scope: Scope, refs: Sequence[str] | None, size: int, query: Query
) -> tuple[list[Placed], str | None]:
    """A page of runs or approvals, and the cursor of the next."""
    page: Page = await visit.platform.page(what, refs, size, query)
    rows = (placed(visit, row) for row in page.rows)
    return [row for row in rows if row.namespace in scope], page.next_cursor


async def readable_run(visit: Visit, run_id: str) -> Placed:
    run = placed(visit, await _get(visit, "runs", run_id))
    if await visit.may(READ_RUNS, run.namespace) or (
        is_own(visit, run) and await visit.may(START_RUNS, run.namespace)
    ):
        return run
    raise not_found("run or call")


async def readable_call(visit: Visit, approval_id: str) -> tuple[Json, Placed]:
    approval = await _get(visit, "approvals", approval_id)
    return approval, await readable_run(visit, approval["provenanceRef"]["runId"])


async def role_for(visit: Visit, approval: Json, namespace: str | None) -> str | None:
    """The role in which the person may answer it, if any."""
    if not await visit.may(ANSWER_CALLS, namespace):
        return None
    if approval["requiredRole"] not in REVIEWER_ROLES:
        return "standard"
    for role, permission in REVIEWER_ROLES.items():
        if await visit.may(permission, namespace):
            return role
        if role == approval["requiredRole"]:
            break
    return None


async def _get(visit: Visit, what: str, any_id: str) -> Json:
    try:
        return await visit.platform.get(what, any_id)
    except RefusedError as error:
        if error.status in (HTTPStatus.BAD_REQUEST, HTTPStatus.NOT_FOUND):
            raise not_found("run or call") from None
        raise
