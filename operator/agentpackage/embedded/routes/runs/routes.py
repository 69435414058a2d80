"""Kindgi's routes for runs and approvals."""

import asyncio
import hashlib
from contextlib import suppress
from typing import Literal

from pydantic import Field

from agentpackage.core.data import Json, digest
from agentpackage.core.model import Model, Uuid
from agentpackage.embedded.routes import shapes
from agentpackage.embedded.routes.route import IDEMPOTENCY, ApiRequest, Reply, Route, parsed
from agentpackage.embedded.routes.runs import lists, wire
from agentpackage.embedded.routes.runs.access import Access, Input, Wanted
from agentpackage.runtime.engine.approvals import decide, require_open
from agentpackage.runtime.failure import RunError
from agentpackage.runtime.store import approvals, pages, runs
from agentpackage.runtime.store.records import Approval, Run
from agentpackage.runtime.store.transaction import Transaction

# How long the reply to a decision waits for the resumed run, so that it can give its status.
RESUME_SECONDS = 10


class RunOptions(Model):
    wait: bool = True
    dry_run: Literal[False] = False


class StartRun(Model):
    agent: str
    input: Input
    agent_version: str | None = None
    project_id: Uuid | None = None
    options: RunOptions = RunOptions()


class Decision(Model):
    decision: Literal["approve", "reject", "escalate", "withdraw"]
    rationale: str | None = Field(None, max_length=10_000)
    arguments: dict[str, Json] | None = Field(
        None, description="To approve in place of the model's."
    )
    options: RunOptions = RunOptions()


async def start(access: Access, request: ApiRequest) -> Reply:
    access.require("runs.start")
    body, key = parsed(StartRun, request), request.headers.get("Idempotency-Key")
    wanted = Wanted(
        agent=body.agent,
        given=body.input,
        version=body.agent_version,
        project=body.project_id,
        request=digest(request.holder.principal, key) if key else None,
        request_hash=hashlib.sha256(request.data).hexdigest() if key else None,
    )
    run = await access.start(wanted)
    if body.options.wait:
        run = await access.engine.waiters.settled(run)
    return 201 if body.options.wait else 202, await access.read_outcome(
        lambda tx: wire.run(tx, run)
    )


async def list_runs(access: Access, request: ApiRequest) -> Reply:
    access.require("runs.start", "runs.approve")
    has_output = "output" in request.query.get("include", "")

    def load(tx: Transaction, ids: list[str]) -> list[Json]:
        return [wire.run_summary(tx, r, has_output=has_output) for r in runs.newest_first(tx, ids)]

    return await lists.page(access, request, pages.RUNS, lists.RUN_FILTERS, load)


async def get_run(access: Access, request: ApiRequest) -> Reply:
    return 200, await access.read(lambda tx: wire.run(tx, access.run(tx, request.path["id"])))


async def cancel(access: Access, request: ApiRequest) -> Reply:
    run = await access.cancel(request.path["id"])
    return 200, await access.read_outcome(lambda tx: wire.run(tx, run))


async def retry(access: Access, request: ApiRequest) -> Reply:
    run = await access.retry(request.path["id"])
    return 202, await access.read_outcome(lambda tx: wire.run(tx, run))


async def list_approvals(access: Access, request: ApiRequest) -> Reply:
    access.require("runs.approve")

    def load(tx: Transaction, ids: list[str]) -> list[Json]:
        return [wire.approval(one) for one in approvals.newest_first(tx, ids)]

    return await lists.page(access, request, pages.APPROVALS, lists.APPROVAL_FILTERS, load)


async def get_approval(access: Access, request: ApiRequest) -> Reply:
    return 200, wire.approval(await access.read(lambda tx: access.approval(tx, request.path["id"])))


async def complete(access: Access, request: ApiRequest) -> Reply:
    def find(tx: Transaction) -> tuple[Approval, Run]:
        asked = access.approval(tx, request.path["id"])
        return asked, access.run(tx, asked.run)

    def close(tx: Transaction) -> tuple[Approval, Run]:
        decided = decide(tx, asked, body.decision, body.rationale, access.reviewer, edited)
        return decided, access.run(tx, decided.run)

    (asked, run), body, edited = await access.read(find), parsed(Decision, request), None
    if body.arguments is not None and digest(body.arguments) != digest(
        asked.subject.get("arguments")
    ):
        if body.decision != "approve":
            raise RunError("bad-input", "arguments: can only be given with approve")
        require_open(asked, run, body.decision, access.reviewer)
        edited = await access.engine.edited_subject(asked, run, body.arguments)
    approval, run = await access.write(close)
    if body.options.wait:
        with suppress(TimeoutError):
            async with asyncio.timeout(RESUME_SECONDS):
                await access.engine.waiters.settled(run)
    return 200, await access.read_outcome(lambda tx: wire.completion(tx, approval))


ROUTES = [
    Route(
        "POST",
        "/v1/runs",
        start,
        shapes.WholeRun,
        "Start a run, and wait until it ends or needs a person. With wait: false, it answers 202",
        body=StartRun,
        headers=IDEMPOTENCY,
        status=201,
    ),
    Route(
        "GET",
        "/v1/runs",
        list_runs,
        shapes.Page[shapes.ListedRun],
        "List runs, the newest first",
        query=lists.described(lists.RUN_FILTERS),
    ),
    Route("GET", "/v1/runs/{id}", get_run, shapes.WholeRun, "Read a run, with its steps"),
    Route("POST", "/v1/runs/{id}/cancel", cancel, shapes.WholeRun, "Cancel a run"),
    Route(
        "POST",
        "/v1/runs/{id}/retry",
        retry,
        shapes.WholeRun,
        "Start a failed or cancelled run again, once. A tool that has acted then needs approval",
        status=202,
    ),
    Route(
        "GET",
        "/v1/approvals",
        list_approvals,
        shapes.Page[shapes.ShownApproval],
        "List approvals, the newest first",
        query=lists.described(lists.APPROVAL_FILTERS),
    ),
    Route("GET", "/v1/approvals/{id}", get_approval, shapes.ShownApproval, "Read an approval"),
    Route(
        "POST",
        "/v1/approvals/{id}/complete",
        complete,
        shapes.Completion,
        "Answer an approval",
        body=Decision,
    ),
    Route(
        "GET",
        "/v1/spend",
        lists.spend_totals,
        shapes.Spend,
        "Sum up what agents have spent, the largest first",
        query=lists.SPEND_QUERY,
    ),
    Route(
        "GET",
        "/v1/report",
        lists.report,
        shapes.Report,
        "Sum up the runs that have ended, with their cost and KPIs",
        query=lists.REPORT_QUERY,
    ),
]
