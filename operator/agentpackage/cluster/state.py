"""How far the operator has come with what was asked of a resource."""

from typing import Any

from agentpackage.core.reason import CANNOT_RUN, CHECK_FAILED, Reason
from agentpackage.resources import names
from agentpackage.resources.agent import AgentResource

Resource = AgentResource[Any]
# Shown in place of a reason until the operator has seen the latest edit.
PENDING = "Pending"


def reason_of(resource: Resource) -> str:
    """A status about an older generation says nothing of this one."""
    status = resource.status
    return status.reason if status.observed_generation == resource.generation else PENDING


def failed_check(resource: Resource) -> str | None:
    conditions = (resource.status.condition(name) for name in ("Drifted", "Running"))
    return next((c.message for c in conditions if c and c.reason == CHECK_FAILED), None)


def why_it_cannot_run(resource: Resource) -> str | None:
    runnable = resource.status.condition("Runnable")
    return runnable.message if runnable and runnable.reason in CANNOT_RUN else None


def is_held_off(resource: Resource) -> bool:
    """By its annotation, or by an AgentStop."""
    return resource.is_stopped or bool(resource.status.record and resource.status.record.held_by)


def pending(resource: Resource) -> str | None:
    """What was asked for, and is not yet done."""
    status, is_stopped = resource.status, is_held_off(resource)
    if is_stopped != (status.reason == Reason.STOPPED):
        return "stop" if is_stopped else "start"
    if resource.is_deleted:
        return "deletion"
    if status.plan and resource.annotation(names.REJECT) == status.plan.id:
        return "rejection"
    if status.plan and resource.annotation(names.APPROVE) == status.plan.id:
        return "approval"
    return "edit" if reason_of(resource) == PENDING else None
