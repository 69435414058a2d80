"""`agentpkg approve`. It sends the id of the plan that it showed, so no other can slip through."""

import sys

import typer

from agentpackage.cli.cluster.requests import Request, carry_out
from agentpackage.cli.cluster.selection import Resource, Selection
from agentpackage.cli.cluster.status import reason_of, show_plan
from agentpackage.cli.output import FINDINGS, CommandError, note, say
from agentpackage.core.data import at
from agentpackage.core.reason import Reason
from agentpackage.core.text import VALUE_LIMIT
from agentpackage.kube.client import Kube
from agentpackage.resources import names
from agentpackage.resources.status import WaitingPlan


def run(selection: Selection, plan_id: str | None, timeout: float, *, yes: bool) -> int:
    # Two visits to the cluster, so that the question is not asked inside the event loop.
    resources = selection.run(_listed)
    selection.name_context()
    requests = [
        (resource, _request(resource, plan))
        for resource, plan in _waiting(resources, plan_id)
        if _is_wanted(resource, plan, ask=not (yes or plan_id))
    ]
    if not requests:
        note("Nothing was approved.")
        return FINDINGS
    return selection.run(lambda kube, _: carry_out(kube, selection, requests, timeout))


async def _listed(_kube: Kube, resources: list[Resource]) -> list[Resource]:
    return resources


def _waiting(resources: list[Resource], plan_id: str | None) -> list[tuple[Resource, WaitingPlan]]:
    plans = [(r, r.status.plan) for r in resources if r.status.plan and reason_of(r) != "Pending"]
    chosen = [(resource, plan) for resource, plan in plans if plan_id in (None, plan.id)]
    if not plans:
        note("No plan waits.")
    elif not chosen:
        note(f"The plan that waits is not {plan_id}. See it with `agentpkg status`.")
    return chosen


def _is_wanted(resource: Resource, plan: WaitingPlan, *, ask: bool) -> bool:
    say(str(resource), bold=True)
    show_plan(plan)
    for change in plan.changes:
        # Status has long text only in short, and nobody should approve what they cannot read.
        text = at(resource.raw, change.path)
        if isinstance(text, str) and len(text) > VALUE_LIMIT:
            say(f"The new {change.path} (`agentpkg plan` shows it as a diff):", bold=True)
            for line in text.splitlines():
                say(f"  | {line}")
    if ask and not sys.stdin.isatty():
        raise CommandError(f"there is no terminal to ask on; give --id {plan.id}, or --yes")
    return not ask or typer.confirm("Apply this plan?")


def _request(resource: Resource, plan: WaitingPlan) -> Request:
    def is_answered(now: Resource) -> bool:
        still_waits = now.status.plan is not None and now.status.plan.id == plan.id
        return not still_waits and now.status.reason != Reason.APPLYING

    def succeeded(now: Resource) -> bool:
        return now.status.history != resource.status.history

    patch = {"metadata": {"annotations": {names.APPROVE: plan.id}}}
    return Request("applied", patch, is_answered, succeeded)
