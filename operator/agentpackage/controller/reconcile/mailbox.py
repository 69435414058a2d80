"""A mailbox belongs to the namespace that bound it first."""

from contextlib import AbstractContextManager
from typing import Any

from agentpackage.controller.reconcile.access import PlatformAccess
from agentpackage.controller.reconcile.outcome import Outcome, refused
from agentpackage.controller.reconcile.plan import Proposal
from agentpackage.controller.reconcile.reconciliation import Reconciliation
from agentpackage.core.problem import Problem, Stage
from agentpackage.core.reason import Reason
from agentpackage.core.text import summary


async def refusal(
    run: Reconciliation[Any], access: PlatformAccess[Any], proposal: Proposal[Any]
) -> Outcome | None:
    if (mailbox := proposal.new_mailbox) is None or access.rule.names_mailbox(mailbox):
        return None
    await run.context.unrecorded.search()
    cache = run.context.cache
    deleted = run.context.tombstones.mailboxes.holders(mailbox)
    holders = deleted + [
        (namespace, cache.tenant(platform, target))
        for namespace, platform, target in cache.mailboxes.holders(mailbox)
    ]
    owners = {namespace for namespace, tenant in holders if tenant.may_be(run.tenant)}
    if not owners or run.resource.namespace in owners:
        return None
    message = (
        f"{summary(mailbox)} belongs to the namespace {min(owners)}, which bound it first. "
        "To share it, this namespace's ceiling must name it in `mailboxes`"
    )
    if len(holders) == len(deleted):
        message += ". Its agent has no resource, so an admin can free it by deleting that tombstone"
    problem = Problem("mailbox_taken", "spec.mailbox.address", message, Stage.CEILING)
    return refused(Reason.CEILING_EXCEEDED, [problem])


def reserved(run: Reconciliation[Any], proposal: Proposal[Any]) -> AbstractContextManager[None]:
    """From the check until a status shows the binding, so that two namespaces cannot both pass."""
    holder = run.resource.namespace, run.claim.platform, run.record.target
    mailboxes = [proposal.new_mailbox] if proposal.new_mailbox else []
    return run.context.cache.mailboxes.adding(mailboxes, holder)
