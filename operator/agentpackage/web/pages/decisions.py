"""Approving and rejecting. Each plan and call is read again, and is decided only if it is still
what the form names."""

import asyncio
from collections.abc import Awaitable
from dataclasses import dataclass
from http import HTTPStatus

from fastapi import APIRouter
from starlette.responses import Response

from agentpackage.cluster import plans, requests
from agentpackage.core.data import Json, at
from agentpackage.core.interfaces import PlatformError
from agentpackage.kube.errors import KubeError
from agentpackage.web import run_access
from agentpackage.web.entry import entry_of
from agentpackage.web.errors import PageError, bad_input
from agentpackage.web.pages import arguments
from agentpackage.web.pages.inbox import PAGE_SIZE
from agentpackage.web.pages.review import Note, binding_of, call_page
from agentpackage.web.platform import RefusedError
from agentpackage.web.rendering import see_other
from agentpackage.web.visit import AgentKey, Visit, Visitor
from agentpackage.web.wording import calls as wording
from agentpackage.web.wording.states import of_approval

router = APIRouter()

# A write fails if anything has changed the resource since it was read, even a label.
MOST_TRIES = 5
CHANGED = "It has changed since you saw it, so nothing was decided."


@dataclass(frozen=True)
class Decision:
    approves: bool
    # For a rejection, or the answer to a question.
    reason: str | None = None
    edits: bool = False

    @property
    def done(self) -> str:
        return "Approved." if self.approves else "Rejected."


class _EditRefusedError(Exception):
    pass


@router.post("/decisions")
async def decide(visit: Visitor) -> Response:
    bindings, calls = visit.form.getlist("plan"), visit.form.getlist("call")
    decision, number = _decision(visit), len(bindings) + len(calls)
    if not 0 < number <= PAGE_SIZE or (decision.edits and (number, len(calls)) != (1, 1)):
        raise bad_input("That form names too much, or nothing")
    works = [_plan(visit, binding, decision) for binding in bindings]
    works += [_call(visit, approval_id, decision) for approval_id in calls]
    if number > 1:
        notes = await asyncio.gather(*map(_despite_failure, works, [*bindings, *calls]))
    else:
        try:
            notes = [await works[0]]
        except _EditRefusedError as error:
            return await call_page(visit, calls[0], str(error))
        if notes[0].is_done:
            return see_other(str(notes[0].link), did="approve" if decision.approves else "reject")
    status = HTTPStatus.OK if all(note.is_done for note in notes) else HTTPStatus.CONFLICT
    return visit.page("decided.html", status, notes=notes)


def _decision(visit: Visit) -> Decision:
    match visit.text("decision"):
        case "approve":
            return Decision(approves=True)
        case "edit":
            return Decision(approves=True, edits=True)
        case "answer" if answer := visit.text("answer").strip():
            return Decision(approves=True, reason=answer)
        case "reject":
            return Decision(approves=False, reason=visit.reason())
    raise bad_input("That form has no decision, or no answer")


async def _despite_failure(work: Awaitable[Note], binding: str) -> Note:
    name = binding.partition(" ")[0]
    try:
        return await work
    except PageError as error:
        return Note(name, f"{error.title}.")
    except (KubeError, PlatformError) as error:
        return Note(name, f"It may not have been decided: {error}.")


async def _plan(visit: Visit, binding: str, decision: Decision) -> Note:
    key, _, seen = binding.partition(" ")
    for _ in range(MOST_TRIES):
        resource = await visit.resource(AgentKey.parse(key), "approve", "patch")
        plan, title = plans.waiting(resource), entry_of(resource).title
        if plan is None:
            return Note(title, "It no longer waits, so nothing was decided.", f"/agents/{key}")
        if binding_of(plan.id, resource) != seen:
            return Note(title, CHANGED, f"/plans/{key}")
        if decision.approves:
            asked = requests.approve(plan.id)
        else:
            asked = requests.reject(plan.id, str(decision.reason))
        try:
            await visit.annotate(
                resource, asked, resourceVersion=resource.metadata["resourceVersion"]
            )
        except KubeError as error:
            if error.status != HTTPStatus.CONFLICT:
                raise
        else:
            return Note(title, decision.done, f"/agents/{key}", is_done=True)
    return Note(title, "It keeps changing, so nothing was decided.", f"/plans/{key}")


async def _call(visit: Visit, approval_id: str, decision: Decision) -> Note:
    """An approval never changes. If its call does, the run asks anew."""
    approval, run = await run_access.readable_call(visit, approval_id)
    name, page = f"{run.title}: {wording.title(approval)}", f"/runs/{run.data['id']}"
    if (role := await run_access.role_for(visit, approval, run.namespace)) is None:
        raise PageError(HTTPStatus.FORBIDDEN, "You are not allowed to answer this call")
    body: Json = {
        "decision": "approve" if decision.approves else "reject",
        "options": {"wait": False},
    }
    body |= {"rationale": decision.reason} if decision.reason else {}
    if decision.edits:
        try:
            body["arguments"] = arguments.edited(
                approval["subjectRef"].get("arguments", {}), visit.text
            )
        except ValueError as error:
            raise _EditRefusedError(error) from None
    try:
        await visit.platform.post("approvals", approval["id"], "complete", body=body, role=role)
    except RefusedError as error:
        if error.code == "arguments-refused":
            raise _EditRefusedError(error) from None
        if error.code != "approval-already-decided":
            raise
        return Note(name, _too_late(await visit.platform.get("approvals", approval["id"])), page)
    return Note(name, decision.done, page, is_done=True)


def _too_late(approval: Json) -> str:
    by = f" by {who}" if (who := at(approval, "decision.decidedBy")) else ""
    state = of_approval(approval).label
    return f"It has changed since you saw it: {state.lower()}{by}. Your answer was not used."
