"""`agentpkg status`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

from agentpackage.cli.changes import change_line
from agentpackage.cli.cluster import liveness
from agentpackage.cli.cluster.selection import Selection
from agentpackage.cli.output import FINDINGS, FINE, emit_json, note, say, table
from agentpackage.cluster.state import Resource, failed_check, pending, reason_of, why_it_cannot_run
from agentpackage.core.data import Json
from agentpackage.core.plan import Effect
from agentpackage.core.reason import STALLED, Reason
from agentpackage.core.text import count, is_summary
from agentpackage.core.trials import Trial
from agentpackage.kube.client import Kube
from agentpackage.resources.status import Status, WaitingPlan

HEADINGS = (
    "NAMESPACE",
    "NAME",
    "KIND",
    "READY",
    "REASON",
    "APPLIED",
    "DRIFT",
    "PLAN",
    "PLATFORM",
    "RUNNING",
)


def execute(selection: Selection, output: str) -> int:
    return selection.with_resources(partial(_show, selection, output))


async def _show(selection: Selection, output: str, kube: Kube, resources: list[Resource]) -> int:
    is_running = await liveness.is_running(kube, resources) if resources else None
    if output == "json":
        emit_json([_as_json(resource, is_running) for resource in resources])
    elif not resources:
        note(f"There are no agents in {selection.where(kube)}.")
    elif selection.names:
        for index, resource in enumerate(resources):
            if index:
                say()
            _details(resource)
    else:
        _fleet(resources)
    for missed in sorted(selection.missed):
        note(f"Not shown: {missed}.", "yellow")
    if is_running is False:
        note("The operator is not running, so no edit or stop takes effect.", "red")
        note("This is only what it last reported.", "red")
    elif is_running is None and resources:
        note("Cannot tell whether the operator is running, since its Lease cannot be read.")
    return FINE if is_running is not False and all(map(_is_fine, resources)) else FINDINGS


def _as_json(resource: Resource, is_running: bool | None) -> Json:
    return {
        "kind": resource.kind.api.kind,
        "namespace": resource.namespace,
        "name": resource.name,
        "status": resource.raw["status"],
        "pending": pending(resource),
        "operatorRunning": is_running,
    }


def show_plan(plan: WaitingPlan) -> None:
    say(f"Plan {plan.id} ({plan.action.lower()})", bold=True)
    for change in plan.changes:
        say(*change_line(change.path, change.from_, change.to, change.effect))
    if plan.omitted:
        say(f"  and {count(plan.omitted, 'more change')}", "yellow")
    if plan.omitted or any(is_summary(c.from_) or is_summary(c.to) for c in plan.changes):
        say("  This is in short. `agentpkg approve` shows it whole, before it asks.", "yellow")


def _fleet(resources: Sequence[Resource]) -> None:
    heading, *rows = table([HEADINGS, *map(_row, resources)])
    say(heading, bold=True)
    for resource, row in zip(resources, rows, strict=True):
        say(row, _colour(resource))
    for message, number in Counter(filter(None, map(failed_check, resources))).items():
        note(f"{count(number, 'agent')}: {message}", "yellow")
    for resource in resources:
        if why := why_it_cannot_run(resource):
            note(f"{resource}: {why}", "yellow")


def _is_fine(resource: Resource) -> bool:
    is_synced = reason_of(resource) == Reason.SYNCED and not pending(resource)
    return is_synced and not resource.status.drift and not failed_check(resource)


def _row(resource: Resource) -> Sequence[str]:
    status, reason = resource.status, reason_of(resource)
    is_paused = resource.sync.suspend and reason != Reason.SUSPENDED
    asked = pending(resource)
    remark = f"{asked} pending" if asked not in (None, "edit") else is_paused and "suspended"
    running = status.condition("Running")
    return (
        resource.namespace,
        resource.name,
        resource.kind.api.kind,
        str(reason == Reason.SYNCED and not asked),
        f"{reason} ({remark})" if remark else reason,
        status.applied_version or "-",
        _drift(status),
        status.plan.id if status.plan else "-",
        resource.sync.platform,
        running.status if running else "Unknown",
    )


def _drift(status: Status) -> str:
    if status.drift:
        return "widens" if any(change.effect == Effect.WIDENS for change in status.drift) else "yes"
    drifted = status.condition("Drifted")
    return "no" if drifted and drifted.status == "False" else "unknown"


def _colour(resource: Resource) -> str | None:
    if reason_of(resource) in STALLED:
        return "red"
    return None if _is_fine(resource) else "yellow"


def _details(resource: Resource) -> None:
    status = resource.status
    say(str(resource), _colour(resource), bold=True)
    facts = [
        ("Platform", resource.sync.platform + (", suspended" if resource.sync.suspend else "")),
        ("Applied", status.applied_version or "nothing yet"),
        *(
            (c.type, f"{c.status}, {c.reason}. {c.message}")
            for name in ("Ready", "Drifted", "Running", "Runnable", "MeetsTargets")
            if (c := status.condition(name))
        ),
    ]
    if asked := pending(resource):
        facts.append(("Pending", f"The operator has yet to carry out the latest {asked}."))
    for row in table(facts, "  "):
        say(row)
    if status.drift:
        say()
        say("Edits on the platform (declared -> live)", bold=True)
        for edit in status.drift:
            say(*change_line(edit.path, edit.declared, edit.live, edit.effect))
    if status.plan:
        say()
        show_plan(status.plan)
        if rejection := status.rejection_of(status.plan.id):
            say(f"  {rejection}", "red")
    _section("Tests", list(_tests(status.tests)) if status.tests else [])
    kpis = [
        (k.metric, k.state, "" if k.value is None else f"{k.value:g}") for k in status.kpis or []
    ]
    _section("KPIs", kpis)
    _section("Callers", [(str(c), str(c.state), c.agent_id or "") for c in status.callers or []])
    failures = status.preflight_failures or []
    _section("Failures", [(f.stage, f"{f} [{f.code}]") for f in failures], "red")
    _section("Warnings", [(str(w),) for w in status.warnings or []], "yellow")
    _section("History", [(h.applied_at, h.version, h.summary) for h in status.history or []])
    for name, number in (status.omitted.wire() if status.omitted else {}).items():
        note(f"{number:,} more entries of {name} did not fit in the status.")


def _tests(trial: Trial) -> Iterator[Sequence[str]]:
    for case in trial.cases:
        yield case.state, f"{case.name} ({case.score})"
        yield from (("", f"run {failure.run}: {failure.why}") for failure in case.failures)


def _section(title: str, rows: Sequence[Sequence[str]], colour: str | None = None) -> None:
    if rows:
        say()
        say(title, bold=True)
        for row in table(rows, "  "):
            say(row, colour)
