"""Kindgi's routes for runs and approvals."""

import asyncio
import hashlib
import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Literal, TypeVar

from pydantic import Field

from agentpackage.core.data import Json, digest
from agentpackage.core.model import Model, Uuid
from agentpackage.core.validation import check
from agentpackage.embedded.call import Call, Reply
from agentpackage.embedded.kindgi.reading import page_size
from agentpackage.embedded.kindgi.registry import with_issues
from agentpackage.embedded.runs import wire
from agentpackage.embedded.runs.access import Access, Input
from agentpackage.runtime.failure import RunError
from agentpackage.runtime.records import Approval, Run

M = TypeVar("M", bound=Model)
Headers = Mapping[str, str]

# How long the reply to a decision waits for the resumed run, so that it can give its status.
RESUME_SECONDS = 10


class _Options(Model):
    wait: bool = True
    dry_run: Literal[False] = False


class _Start(Model):
    agent: str
    input: Input
    agent_version: str | None = None
    project_id: Uuid | None = None
    options: _Options = _Options()


class _Decision(Model):
    decision: Literal["approve", "reject", "escalate", "withdraw"]
    rationale: str | None = Field(None, max_length=10_000)


async def start(access: Access, call: Call, headers: Headers) -> Reply:
    access.require("runs.start")
    body = _parsed(_Start, call)
    run, request = None, None
    if key := headers.get("Idempotency-Key"):
        request = digest(call.caller.id, key), hashlib.sha256(call.data).hexdigest()
        run = next(access.engine.context.records.runs("request = ?", request[0]), None)
        if run and run.request_hash != request[1]:
            raise RunError("idempotency-key-body-mismatch", "this key came with another body")
    if run is None:
        _require_serving_version(access, body)
        run = access.start(body.agent, body.input, request)
    if body.options.wait:
        return 201, wire.run(access.engine, await access.engine.settled(run.id))
    return 202, wire.run(access.engine, run)


async def list_runs(access: Access, call: Call, _headers: Headers) -> Reply:
    access.require("runs.start", "runs.approve")
    has_output = "output" in call.query.get("include", "")

    def load(run_id: str) -> Json:
        run = access.run(run_id)
        return run and wire.run_summary(access.engine, run, has_output=has_output)

    return _page(access, call, "runs", {"agentId": "agent", "parentRunId": "parent"}, load)


async def get_run(access: Access, call: Call, _headers: Headers) -> Reply:
    return 200, wire.run(access.engine, _run(access, call))


async def cancel(access: Access, call: Call, _headers: Headers) -> Reply:
    if (run := _run(access, call)).ended:
        raise RunError("run-already-terminal", f"this run is {run.status} already")
    access.engine.cancel(run.id, RunError("cancelled", f"{call.caller.name} cancelled it"))
    return 200, wire.run(access.engine, _run(access, call))


async def list_approvals(access: Access, call: Call, _headers: Headers) -> Reply:
    access.require("runs.approve")

    def load(approval_id: str) -> Json:
        approval = access.approval(approval_id)
        return approval and wire.approval(approval)

    return _page(access, call, "approvals", {"runId": "run"}, load)


async def get_approval(access: Access, call: Call, _headers: Headers) -> Reply:
    return 200, wire.approval(_approval(access, call))


async def complete(access: Access, call: Call, _headers: Headers) -> Reply:
    engine, asked, body = access.engine, _approval(access, call), _parsed(_Decision, call)
    approval = engine.decide(asked, body.decision, body.rationale, access.reviewer)
    with suppress(TimeoutError):
        async with asyncio.timeout(RESUME_SECONDS):
            await engine.settled(approval.run)
    return 200, wire.completion(engine, approval)


def _parsed(model: type[M], call: Call) -> M:
    json.dumps(call.body, ensure_ascii=False).encode()  # It raises for half a surrogate pair.
    if isinstance(parsed := check(model, call.body), list):
        raise with_issues(400, "bad-input", parsed)
    return parsed


def _require_serving_version(access: Access, body: _Start) -> None:
    """An older version may be wider, and would be a way round a narrowing."""
    if agent := access.agent(body.agent):
        if body.agent_version not in (None, agent.version):
            raise RunError("bad-input", f"agentVersion: only {agent.version}, which serves, is run")
        if agent.project and str(body.project_id or agent.project).lower() != agent.project:
            raise RunError("bad-input", "projectId: the agent is in another project")


def _run(access: Access, call: Call) -> Run:
    access.require("runs.start", "runs.approve")
    if (run := access.run(call.path["id"])) is None:
        raise RunError("run-not-found", "there is no such run")
    return run


def _approval(access: Access, call: Call) -> Approval:
    access.require("runs.approve")
    if (approval := access.approval(call.path["id"])) is None:
        raise RunError("approval-not-found", "there is no such approval")
    return approval


def _page(
    access: Access, call: Call, table: str, filters: dict[str, str], load: Callable[[str], Json]
) -> Reply:
    """Newest first. A filter that we lack is refused, since ignoring it would list too much."""
    columns, db = {"status": "status", **filters}, access.engine.context.db
    if unknown := call.query.keys() - {*columns, "limit", "cursor", "include"}:
        raise RunError("bad-input", f"this platform cannot filter by {', '.join(sorted(unknown))}")
    if not re.fullmatch(r"\d{1,18}", cursor := call.query.get("cursor", "9" * 18)):
        raise RunError("bad-input", "cursor is not valid")
    known = db.execute(f"SELECT DISTINCT agent FROM {table}").fetchall()
    wanted = {"agent": [ref for (ref,) in known if access.agent(ref)]}
    for name, column in columns.items():
        if name in call.query:
            given = [value for key, value in call.query.items() if key == name]
            given = ",".join(given).split(",") if name == "status" else given
            wanted[column] = [value for value in given if value in wanted.get(column, given)]
    tests = "".join(f" AND {column} IN (SELECT value FROM json_each(?))" for column in wanted)
    size = page_size(call)
    rows = db.execute(
        f"SELECT rowid, id FROM {table} WHERE rowid < ?{tests} ORDER BY rowid DESC LIMIT ?",
        *(int(cursor), *map(json.dumps, wanted.values()), size + 1),
    ).fetchall()
    more = {"nextCursor": str(rows[size - 1][0])} if rows[size:] else {}
    data = [row for _, row_id in rows[:size] if (row := load(row_id))]
    return 200, {"data": data, "hasMore": bool(more), **more}
