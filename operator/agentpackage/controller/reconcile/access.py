"""Whether a resource may use its platform at all, and with which key and bounds."""

from dataclasses import dataclass
from typing import Generic

from agentpackage.controller.reconcile import ownership
from agentpackage.controller.reconcile.outcome import NOT_ALLOWED, Outcome
from agentpackage.controller.reconcile.reconciliation import Reconciliation
from agentpackage.core.interfaces import Client, Doc, PlatformError, UnauthorizedError
from agentpackage.core.reason import Reason
from agentpackage.core.text import summary
from agentpackage.resources import names
from agentpackage.resources.platform import Access, PlatformSpec, Target


@dataclass(frozen=True)
class PlatformAccess(Generic[Doc]):
    platform: PlatformSpec
    rule: Access
    target: Target
    client: Client[Doc]
    # False if the ceiling's names or projects leave the agent out, unless it was applied before.
    may_look: bool


def access_for(
    run: Reconciliation[Doc], *, for_admin: bool = False
) -> PlatformAccess[Doc] | Outcome:
    """`for_admin` passes over the access rules, and uses the endpoint's own key."""
    cache, resource, name = run.context.cache, run.resource, run.claim.platform
    if (platform := run.platform) is None:
        fault = "is not valid" if name in cache.platforms else "does not exist"
        raise PlatformError(f"the AgentPlatform {name} {fault}")
    vendor = resource.kind.vendor
    if resource.kind.endpoint(platform) is None or run.target is None:
        raise PlatformError(f"the AgentPlatform {name} has no {vendor} section")
    if (labels := cache.labels.get(resource.namespace)) is None and platform.access is not None:
        raise PlatformError("the namespace's labels have not been seen yet")
    if (rule := Access() if for_admin else platform.access_for(labels or {})) is None:
        message = f"No access rule of the AgentPlatform {name} matches this namespace's labels."
        return Outcome(
            Reason.NAMESPACE_NOT_ALLOWED, f"{message} Ask a cluster admin for one.", NOT_ALLOWED
        )
    may_look = bool(run.record.applied) or rule.covers(run.claim.name, run.target.project)
    if may_look and (owner := ownership.other_owner(run)):
        message = f"{owner} owns the agent {summary(run.claim.name)}."
        return Outcome(
            Reason.NAME_CONFLICT, f"{message} Use another name, or delete one of the two."
        )
    # A key that has applied this agent is known to be this vendor's.
    secret = platform.key_for(vendor, rule) or (rule.key_secret if run.record.applied else None)
    if secret is None:
        raise UnauthorizedError(
            f"the AgentPlatform {name} has no keySecrets.{vendor} for this team"
        )
    has_sent_stop = run.record.notes.stop_sent or run.record.notes.stop_confirmed
    connection = run.context.connections.get(name, platform, vendor)
    client = connection.client(
        resource.kind,
        run.target,
        secret,
        urgent=resource.is_stopped and (resource.asks_for_sync or not has_sent_stop),
        share=resource.namespace,
        is_routine=_is_routine(run),
        switches_off=resource.is_stopped or resource.is_deleted,
    )
    return PlatformAccess(platform, rule, run.target, client, may_look)


def _is_routine(run: Reconciliation[Doc]) -> bool:
    """Whether it is only a check: nobody has asked for anything that is not done yet."""
    resource, record = run.resource, run.record
    if run.is_switching_off or resource.asks_for_sync or resource.annotation(names.APPROVE):
        return False
    is_settled = record.is_applied(resource.digest) and not (record.intent or record.stopped_by_us)
    return is_settled and resource.sync.on_drift == "Report"
