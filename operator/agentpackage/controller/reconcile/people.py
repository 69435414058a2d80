"""Who approved a plan, and who asked for a stop.

A name is an annotation. Admission lets a user set it only to their own name, which is what makes it
worth recording.
"""

from typing import Any

from agentpackage.controller.reconcile.reconciliation import Reconciliation
from agentpackage.controller.reconcile.record import stopper_of
from agentpackage.resources import names
from agentpackage.resources.status import Approved, Person


async def approval(run: Reconciliation[Any], plan_id: str, spec_digest: str) -> Approved:
    """Admission ties the name to the id, so one that was there at creation cannot get this far."""
    by = await run.context.names.person(run.resource.annotation(names.APPROVED_BY))
    return Approved.model_construct(plan_id=plan_id, digest=spec_digest, by=by)


async def earlier_approval(run: Reconciliation[Any], spec_digest: str) -> Approved | None:
    """That of a write whose answer was lost, or which the platform held for a while."""
    if noted := run.record.notes.approved:
        return noted if noted.digest == spec_digest else None
    # A first apply writes no status before it is sent. After a crash, its plan is still there.
    status = run.resource.status
    is_current = status.observed_generation == run.resource.generation
    if is_current and status.plan and status.plan.id == run.resource.annotation(names.APPROVE):
        return await approval(run, status.plan.id, spec_digest)
    return None


async def stopper(run: Reconciliation[Any]) -> Person | None:
    """Of the stop whose reason is recorded: the first AgentStop's, or else the annotation's."""
    resource = run.resource
    if resource.stops:
        stop = run.context.holds.stops.get(resource.stops[0][0])
        return await run.context.names.person(stop.by, may_verify=stop.is_by_cli) if stop else None
    # A stop is never refused, so one can be written beside a name that is left from another.
    name = stopper_of(resource) if run.entry.stop_owners.is_named else None
    return await run.context.names.person(name, may_verify=name != run.record.notes.unverified_name)


async def remove_stray_names(run: Reconciliation[Any]) -> None:
    """A name goes with its annotation, or the next person to set that would inherit it."""
    if stray := names.stray_names(run.resource.metadata["annotations"]):
        await run.writer.remove_annotations(stray)
