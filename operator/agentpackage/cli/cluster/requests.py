"""The commands that patch resources, and then wait for the operator's answer."""

import asyncio
import time
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from agentpackage.cli.cluster import liveness
from agentpackage.cli.cluster.fallback import suggest_direct_stop
from agentpackage.cli.cluster.selection import Resource, Selection
from agentpackage.cli.cluster.status import failed_check, reason_of
from agentpackage.cli.output import (
    COULD_NOT_RUN,
    FINDINGS,
    FINE,
    CommandError,
    note,
    progress,
    say,
)
from agentpackage.core.data import Json
from agentpackage.core.reason import CHECK_FAILED, Reason
from agentpackage.core.text import count
from agentpackage.kube.client import MERGE_PATCH, Kube
from agentpackage.kube.errors import KubeError
from agentpackage.resources import names

SELF_REVIEW = names.ResourceType("authentication.k8s.io", "SelfSubjectReview", "selfsubjectreviews")
AT_ONCE = 16
NAME_SECONDS = 3
POLL_SECONDS = 0.2

Test = Callable[[Resource], bool]


@dataclass(frozen=True)
class Request:
    done: str  # such as "stopped"
    patch: Json
    is_answered: Test
    succeeded: Test
    even_so: str = ""  # what has happened if the answer is no
    is_stop: bool = False
    # The annotation that takes the user's name.
    signed_in: str | None = None

    def signed(self, name: str | None) -> "Request":
        if self.signed_in is None:
            return self
        annotations = {**self.patch["metadata"]["annotations"], self.signed_in: name}
        return replace(self, patch={"metadata": {"annotations": annotations}})


def stop(why: str) -> Request:
    annotations = {names.STOP: why, names.APPROVE: None, names.APPROVED_BY: None}
    request = _with_sync("stopped", annotations, _is_stopped)
    return replace(request, is_stop=True, signed_in=names.STOPPED_BY)


def start() -> Request:
    request = _with_sync("started", {names.STOP: None, names.STOPPED_BY: None}, _is_started)
    return replace(request, even_so="The stop annotation is removed. ")


def run_start(selection: Selection, seconds: float) -> int:
    """It leaves alone what is not stopped, and says so."""

    async def work(kube: Kube, resources: list[Resource]) -> int:
        if not resources:
            raise CommandError(f"no agent in {selection.where(kube)} matches")
        selection.name_context()
        stopped, code = [], FINE
        for resource in resources:
            if resource.is_stopped or resource.status.reason == Reason.STOPPED:
                stopped.append((resource, start()))
            elif (running := resource.status.condition("Running")) and running.status == "False":
                code, more = FINDINGS, "See `agentpkg status` for how to switch it on"
                say(f"{resource}: was not stopped, and is off even so. {more}.", "yellow")
            else:
                say(f"{resource}: was not stopped, so there is nothing to start")
        return max(code, await carry_out(kube, selection, stopped, seconds) if stopped else FINE)

    return selection.run(work)


def sync() -> Request:
    return _with_sync("synced", {}, _is_synced)


def suspend() -> Request:
    patch = {"spec": {"sync": {"suspend": True}}}
    return Request("suspended", patch, _is_observed, lambda resource: resource.sync.suspend)


def resume() -> Request:
    return Request("resumed", {"spec": {"sync": {"suspend": False}}}, _is_observed, _is_synced)


PLAIN = {request.__name__: request for request in (start, sync, suspend, resume)}


def run(selection: Selection, request: Request, seconds: float) -> int:
    async def work(kube: Kube, resources: list[Resource]) -> int:
        if not resources:
            raise CommandError(f"no agent in {selection.where(kube)} matches")
        selection.name_context()
        return await carry_out(kube, selection, [(r, request) for r in resources], seconds)

    return selection.run(work)


async def carry_out(
    kube: Kube, selection: Selection, requests: Sequence[tuple[Resource, Request]], seconds: float
) -> int:
    """One resource that cannot be patched, or is not answered, does not hold up the others."""
    send = partial(_send, kube, asyncio.Semaphore(AT_ONCE))
    name = await own_name(kube) if requests[0][1].signed_in else None
    sending = [asyncio.create_task(send(r, request.signed(name))) for r, request in requests]
    refusals = [await task for task in progress(sending, "Sending", from_count=100)]
    sent = {
        r.uid: request
        for (r, request), refusal in zip(requests, refusals, strict=True)
        if not refusal
    }
    resources = [resource for resource, _ in requests]
    is_running = asyncio.create_task(liveness.is_running(kube, resources))
    answers = await _answers(kube, selection, sent, seconds, is_running)
    is_down = is_running.done() and is_running.result() is False
    is_running.cancel()
    silence = (
        "the operator is not running. The request stands"
        if is_down
        else (f"no answer in {seconds:g} s. The request stands; is the operator running?")
    )
    failures = []
    for (resource, request), refusal in zip(requests, refusals, strict=True):
        answer = answers.get(resource.uid)
        if fault := refusal or _fault(answer, request, silence):
            failures.append(f"{resource}: NOT {request.done}: {fault}")
        else:
            say(f"{resource}: {request.done}{_remark(answer)}", "green")
    for failure in (
        *failures,
        *(f"NOT {requests[0][1].done}: {m}" for m in sorted(selection.missed)),
    ):
        say(failure, "red")
    if is_down and requests[0][1].is_stop:
        await suggest_direct_stop(kube, resources)
    if len(requests) > 1:
        succeeded, done = len(requests) - len(failures), requests[0][1].done
        note(f"{succeeded} of {count(len(requests), 'agent')} {done}.")
    return COULD_NOT_RUN if all(refusals) else FINDINGS if failures or selection.missed else FINE


async def own_name(kube: Kube) -> str | None:
    """As the API server knows the user. A stop must not fail or wait for want of it."""
    review = {"apiVersion": SELF_REVIEW.api_version, "kind": SELF_REVIEW.kind}
    await kube.sign_in()
    try:
        async with asyncio.timeout(NAME_SECONDS):
            answer = await kube.request("POST", SELF_REVIEW.path(), review)
    except (KubeError, TimeoutError) as error:
        note(f"Your name will not be recorded: {str(error) or 'asking took too long'}.", "yellow")
        return None
    return str(answer["status"]["userInfo"]["username"])


async def _send(
    kube: Kube, slots: asyncio.Semaphore, resource: Resource, request: Request
) -> str | None:
    try:
        async with slots:
            await kube.request(
                "PATCH", resource.path, request.patch, MERGE_PATCH, fieldManager=names.CLI_MANAGER
            )
    except KubeError as error:
        return str(error)
    return None


async def _answers(
    kube: Kube,
    selection: Selection,
    sent: dict[str, Request],
    seconds: float,
    is_running: "asyncio.Task[bool | None]",
) -> dict[str, Resource]:
    deadline = time.monotonic() + seconds
    while True:
        started = time.monotonic()
        current = {r.uid: r for r in await selection.read(kube) if r.uid in sent}
        is_down = is_running.done() and is_running.result() is False
        if (
            is_down
            or started >= deadline
            or all(sent[uid].is_answered(r) for uid, r in current.items())
        ):
            return current
        # A large fleet takes long to list, and is asked for less often.
        await asyncio.sleep(max(POLL_SECONDS, time.monotonic() - started))


def _fault(answer: Resource | None, request: Request, silence: str) -> str | None:
    if answer is None:
        return "the resource was deleted meanwhile"
    if not request.is_answered(answer):
        return silence
    if request.succeeded(answer):
        return None
    if answer.sync.suspend and not answer.is_stopped:
        return "it is suspended; resume it first."
    is_settled = answer.status.reason in (Reason.SYNCED, Reason.STOPPED)
    if is_settled and (message := failed_check(answer)):
        return f"{CHECK_FAILED}. {request.even_so}{message}"
    if _is_synced(answer) and _was_switched_off_elsewhere(answer):
        advice = "`agentpkg approve` switches it on"
        return f"it was switched off on the platform. {request.even_so}{advice}."
    condition = answer.status.condition("Ready")
    return (
        f"{condition.reason}. {request.even_so}{condition.message}"
        if condition
        else "it has no status"
    )


def _remark(answer: Resource | None) -> str:
    if answer is None or answer.is_stopped or answer.sync.suspend:
        return ""
    drift = ", with drift (see `agentpkg status`)" if answer.status.drift else ""
    return f", at version {answer.status.applied_version}{drift}"


def _with_sync(done: str, annotations: Json, succeeded: Test) -> Request:
    """The echo of a new sync value tells this answer from an earlier one."""
    token = uuid.uuid4().hex[:12]
    patch = {"metadata": {"annotations": {**annotations, names.SYNC: token}}}
    return Request(done, patch, lambda r: r.status.last_handled_sync == token, succeeded)


def _is_observed(resource: Resource) -> bool:
    return reason_of(resource) not in ("Pending", Reason.APPLYING)


def _is_stopped(resource: Resource) -> bool:
    return resource.status.reason == Reason.STOPPED and not failed_check(resource)


def _is_started(resource: Resource) -> bool:
    return _is_synced(resource) and not _was_switched_off_elsewhere(resource)


def _was_switched_off_elsewhere(resource: Resource) -> bool:
    """That is drift, so the resource counts as Synced, and lifting a stop does not undo it."""
    running = resource.status.condition("Running")
    return bool(resource.status.drift and running and running.status == "False")


def _is_synced(resource: Resource) -> bool:
    was_checked = not resource.sync.suspend and not failed_check(resource)
    return resource.status.reason == Reason.SYNCED and was_checked
