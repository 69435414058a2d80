"""The commands that patch resources, and then wait for the operator's answer."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain

from agentpackage.cli.cluster import liveness
from agentpackage.cli.cluster.selection import Selection
from agentpackage.cli.output import (
    COULD_NOT_RUN,
    FINDINGS,
    FINE,
    CommandError,
    note,
    progress,
    say,
)
from agentpackage.cluster import requests as asking
from agentpackage.cluster.requests import Annotations
from agentpackage.cluster.state import PENDING, Resource, failed_check, reason_of
from agentpackage.core.data import Json, at
from agentpackage.core.reason import CHECK_FAILED, Reason
from agentpackage.core.text import count
from agentpackage.kube.client import Kube
from agentpackage.kube.errors import KubeError
from agentpackage.resources import names
from agentpackage.resources.revision import (
    CAUSE_LABEL,
    ENDING_LABEL,
    FORMER_NAMESPACE_LABEL,
    ORPHANED,
    Cause,
)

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
    even_so: str = ""  # what the patch has done even if the request fails
    is_stop: bool = False
    is_start: bool = False
    # Whether it records who made it.
    is_signed: bool = False

    def with_user(self, name: str | None) -> "Request":
        if not self.is_signed:
            return self
        return replace(
            self, patch=annotating(asking.signed(self.patch["metadata"]["annotations"], name))
        )


def annotating(annotations: Annotations) -> Json:
    return {"metadata": {"annotations": annotations}}


def stop(why: str) -> Request:
    request = _with_sync("stopped", asking.stop(why), _is_stopped)
    return replace(request, is_stop=True, is_signed=True)


def start() -> Request:
    request = _with_sync("started", asking.start(), _is_started)
    return replace(request, is_start=True, even_so="It has no stop annotation now. ")


def sync() -> Request:
    return _with_sync("synced", asking.sync(), _is_synced)


def suspend() -> Request:
    patch = {"spec": {"sync": {"suspend": True}}}
    return Request("suspended", patch, _is_observed, lambda resource: resource.sync.suspend)


def resume() -> Request:
    return Request("resumed", {"spec": {"sync": {"suspend": False}}}, _is_observed, _is_synced)


PLAIN = {request.__name__: request for request in (sync, suspend, resume)}


def execute(selection: Selection, request: Request, seconds: float) -> int:
    async def work(kube: Kube, resources: list[Resource]) -> int:
        _begin(kube, selection, resources)
        code = await carry_out(kube, selection, [(r, request) for r in resources], seconds)
        is_for_all = request.is_stop and not (selection.names or selection.selector)
        return max(code, await _name_orphans(kube, selection) if is_for_all else FINE)

    return selection.with_resources(work)


def run_start(selection: Selection, seconds: float) -> int:
    """Starts the resources that are stopped, and names those that were not."""

    async def work(kube: Kube, resources: list[Resource]) -> int:
        _begin(kube, selection, resources)
        stopped, code = [], FINE
        for resource in resources:
            if resource.is_stopped or resource.status.reason == Reason.STOPPED:
                stopped.append((resource, start()))
            elif _is_off(resource):
                code, more = FINDINGS, "See `agentpkg status` for how to switch it on"
                say(f"{resource}: was not stopped, and is off even so. {more}.", "yellow")
            elif resource.status.plan and not resource.status.applied:
                code, more = FINDINGS, "its first plan waits for `agentpkg approve`"
                say(f"{resource}: was not stopped, but {more}.", "yellow")
            else:
                say(f"{resource}: was not stopped, so there is nothing to start")
        return max(code, await carry_out(kube, selection, stopped, seconds) if stopped else FINE)

    return selection.with_resources(work)


async def _name_orphans(kube: Kube, selection: Selection) -> int:
    """For whoever may read the operator's own revisions."""
    labels, code = f"{CAUSE_LABEL}={Cause.TOMBSTONE},{ENDING_LABEL}={ORPHANED}", FINE
    if not selection.all_namespaces:
        labels += f",{FORMER_NAMESPACE_LABEL}={selection.namespace or kube.namespace}"
    with suppress(KubeError):
        async for raw in kube.items(names.AGENT_REVISION.path(), labelSelector=labels):
            code, agent = FINDINGS, f"{at(raw, 'spec.applied.name')} at {at(raw, 'spec.target')}"
            say(f"NOT stopped: {agent} has no resource, and may run. --lock reaches it.", "red")
    return code


def _begin(kube: Kube, selection: Selection, resources: Sequence[Resource]) -> None:
    if not resources:
        raise CommandError(f"no agent in {selection.where(kube)} matches")
    selection.print_context()


async def carry_out(
    kube: Kube, selection: Selection, requests: Sequence[tuple[Resource, Request]], seconds: float
) -> int:
    """One resource that cannot be patched, or is not answered, does not hold up the others."""
    resources, first = [resource for resource, _ in requests], requests[0][1]
    refusals = await _send_all(kube, requests)
    sent = {r.uid: request for r, request in requests if r.uid not in refusals}
    check = asyncio.create_task(liveness.is_running(kube, resources))
    answers = await _answers(kube, selection, sent, seconds, check)
    is_down = liveness.found_down(check)
    check.cancel()
    if is_down:
        no_answer = "the operator is not running. The request stands"
    else:
        no_answer = f"no answer in {seconds:g} s. The request stands; is the operator running?"

    failures = []
    for resource, request in requests:
        answer = answers.get(resource.uid)
        refusal = refusals.get(resource.uid)
        if lines := [refusal] if refusal else _fault(answer, request, no_answer):
            failures.append([f"{resource}: NOT {request.done}: {lines[0]}", *lines[1:]])
        else:
            say(f"{resource}: {request.done}{_remark(answer)}", "green")
    for line in chain.from_iterable(failures):
        say(line, "red")
    for missed in sorted(selection.missed):
        say(f"NOT {first.done}: {missed}", "red")
    if is_down and first.is_stop:
        await liveness.suggest_direct_stop(kube, resources)
    if len(requests) > 1:
        noun = "agent" if all(resource.kind.is_agent for resource, _ in requests) else "resource"
        note(f"{len(requests) - len(failures)} of {count(len(requests), noun)} {first.done}.")
    if not sent:
        return COULD_NOT_RUN
    return FINDINGS if failures or selection.missed else FINE


async def own_name(kube: Kube) -> str | None:
    """The user's name in Kubernetes. None if asking fails or is slow, so that a stop goes ahead."""
    await kube.sign_in()
    try:
        async with asyncio.timeout(NAME_SECONDS):
            return await asking.user_name(kube)
    except (KubeError, TimeoutError) as error:
        note(f"Your name will not be recorded: {str(error) or 'asking took too long'}.", "yellow")
        return None


async def _send_all(kube: Kube, requests: Sequence[tuple[Resource, Request]]) -> dict[str, str]:
    """Returns the API server's refusals, by the resource's uid."""
    name = await own_name(kube) if requests[0][1].is_signed else None
    slots, refusals = asyncio.Semaphore(AT_ONCE), {}

    async def send(resource: Resource, patch: Json) -> None:
        try:
            async with slots:
                await asking.send(kube, resource.path, patch)
        except KubeError as error:
            refusals[resource.uid] = str(error)

    sending = [
        asyncio.create_task(send(r, request.with_user(name).patch)) for r, request in requests
    ]
    for task in progress(sending, "Sending", from_count=100):
        await task
    return refusals


async def _answers(
    kube: Kube,
    selection: Selection,
    sent: dict[str, Request],
    seconds: float,
    check: liveness.Check,
) -> dict[str, Resource]:
    deadline = time.monotonic() + seconds
    while True:
        started = time.monotonic()
        current = {r.uid: r for r in await selection.read(kube) if r.uid in sent}
        if (
            liveness.found_down(check)
            or started >= deadline
            or all(sent[uid].is_answered(r) for uid, r in current.items())
        ):
            return current
        # A large fleet takes long to list, and is asked for less often.
        await asyncio.sleep(max(POLL_SECONDS, time.monotonic() - started))


def _fault(answer: Resource | None, request: Request, no_answer: str) -> list[str]:
    """Why the request did not succeed, as lines to print. Empty if it did."""
    if answer is None:
        return ["the resource was deleted meanwhile"]
    if not request.is_answered(answer):
        return [no_answer]
    if request.succeeded(answer):
        return []
    if answer.sync.suspend and not answer.is_stopped:
        return ["it is suspended; resume it first."]
    is_settled = answer.status.reason in (Reason.SYNCED, Reason.STOPPED)
    if is_settled and (message := failed_check(answer)):
        return [f"{CHECK_FAILED}. {request.even_so}{message}"]
    if _is_synced(answer) and _was_switched_off_elsewhere(answer):
        advice = "`agentpkg approve` switches it on"
        return [f"it was switched off on the platform. {request.even_so}{advice}."]
    if (ready := answer.status.condition("Ready")) is None:
        return ["it has no status"]
    if request.is_start and ready.reason == Reason.AWAITING_APPROVAL:
        command = f"agentpkg approve -n {answer.namespace} {answer.name}"
        return [f"{ready.reason}.", f"  {request.even_so}To review the start:", f"  {command}"]
    return [f"{ready.reason}. {request.even_so}{ready.message}"]


def _remark(answer: Resource | None) -> str:
    if answer is None or answer.is_stopped or answer.sync.suspend or answer.status.rejection:
        return ""
    drift = ", with drift (see `agentpkg status`)" if answer.status.drift else ""
    return f", at version {answer.status.applied_version}{drift}"


def _with_sync(done: str, annotations: Annotations, succeeded: Test) -> Request:
    token = annotations[names.SYNC]
    return Request(
        done, annotating(annotations), lambda r: r.status.last_handled_sync == token, succeeded
    )


def _is_observed(resource: Resource) -> bool:
    return reason_of(resource) not in (PENDING, Reason.APPLYING)


def _is_stopped(resource: Resource) -> bool:
    return resource.status.reason == Reason.STOPPED and not failed_check(resource)


def _is_started(resource: Resource) -> bool:
    return _is_synced(resource) and not _was_switched_off_elsewhere(resource)


def _was_switched_off_elsewhere(resource: Resource) -> bool:
    """That is drift, so the resource counts as Synced, and lifting a stop does not undo it."""
    return bool(resource.status.drift) and _is_off(resource)


def _is_off(resource: Resource) -> bool:
    running = resource.status.condition("Running")
    return running is not None and running.status == "False"


def _is_synced(resource: Resource) -> bool:
    was_checked = not resource.sync.suspend and not failed_check(resource)
    return resource.status.reason == Reason.SYNCED and was_checked
