"""Keeps a denied caller out as soon as it has an id, though the rest of the SME's spec waits."""

from dataclasses import replace

from agentpackage.controller.reconcile import revisions
from agentpackage.controller.reconcile.access import PlatformAccess
from agentpackage.controller.reconcile.observe import look_until, note
from agentpackage.controller.reconcile.plan import is_applied_but_for_lookups
from agentpackage.controller.reconcile.reconciliation import Reconciliation
from agentpackage.core.interfaces import Doc, Done, Live
from agentpackage.core.validation import check_live
from agentpackage.resources import callers
from agentpackage.resources.revision import Cause


async def send(run: Reconciliation[Doc], access: PlatformAccess[Doc]) -> bool:
    """Whether it wrote. As a stop does, it sends the agent as it is, with this one change."""
    live, kind = run.observed, run.resource.kind
    denies = callers.unsent_denies(run.resource.callers, run.applied_callers)
    if not (denies and isinstance(live, Live)):
        return False

    def denying(doc: Doc) -> Doc:
        parsed = check_live(kind.model, callers.with_ids(doc.wire(), denies))
        return doc if isinstance(parsed, list) else parsed

    desired, applied = denying(live.doc), await revisions.last_applied(run)
    if not (changes := kind.format.changes(live.doc, desired)):
        return False
    run.begin_acting()
    if not isinstance(await access.client.apply(desired, live.etag), Done):
        return False
    sent = await look_until(
        run, access, lambda seen: isinstance(seen, Live) and denying(seen.doc) == seen.doc
    )
    now = callers.with_denies(run.applied_callers, denies)
    if is_applied_but_for_lookups(run):
        run.record = run.record.with_applied(digest=replace(run.resource, callers=now).digest)
    run.record = run.record.with_applied(callers=list(now)).noting(revision=None)
    revisions.add(
        run,
        Cause.APPLY,
        "a denied caller got its id",
        document=applied and denying(applied).wire(),
        changes=run.whole(callers.named(changes, denies)),
        gitRevision=None,
    )
    note(run, sent)
    return True
