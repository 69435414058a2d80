"""What a reconcile records in AgentRevisions, and what it reads back from them."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from agentpackage.controller.history import retention
from agentpackage.controller.history.store import owner_of
from agentpackage.controller.reconcile.outcome import Outcome, Waiting
from agentpackage.controller.reconcile.reconciliation import Reconciliation
from agentpackage.controller.reconcile.status import short_changes
from agentpackage.core.data import Json, at, put
from agentpackage.core.interfaces import Doc
from agentpackage.core.plan import Change, Effect, widest_first
from agentpackage.core.text import line
from agentpackage.core.validation import check_live
from agentpackage.kube.errors import KubeError
from agentpackage.resources.revision import ORPHANED, Cause, RevisionSpec
from agentpackage.resources.status import Approved, now

# How long a status waits for its revision's name. A slower write goes on, and is found later.
WAIT_SECONDS = 2
NOT_KNOWN = Change("", "an earlier spec", "this one, by changes that are not known", Effect.WIDENS)


def add(run: Reconciliation[Doc], cause: Cause, summary: str, **facts: Json) -> None:
    """Logs a change at once. `write` stores it, when that can delay nothing urgent."""
    spec = _spec(run, cause, summary, facts)
    run.unwritten.append(spec)
    told: Json = {"cause": spec.cause, "planId": spec.plan_id, "by": spec.by}
    told["gitRevision"] = spec.git_revision
    run.audit("revision", f"Revision: {summary}", changes=spec.changes or (), **told)


def add_applied(
    run: Reconciliation[Doc],
    cause: Cause,
    doc: Doc,
    changes: Sequence[Change] = (),
    read_back: Sequence[Change] = (),
    approved: Approved | None = None,
    sent: Doc | None = None,
) -> None:
    is_the_spec = run.record.applied and run.record.applied.digest == run.resource.digest
    run.record = run.record.noting(revision=None, approved=None)
    add(
        run,
        cause,
        run.record.history[0].summary if run.record.history else "found as declared",
        document=doc.wire(),
        kept=_kept(run, doc, sent) if sent and sent is not doc else None,
        # The resource's commit is that of its spec, which may be a newer one.
        gitRevision=run.git_revision if is_the_spec else None,
        changes=run.whole(changes),
        readBack=short_changes(run.resource, read_back, "declared", "live"),
        planId=approved and approved.plan_id,
        by=approved and approved.by,
    )


def _kept(run: Reconciliation[Doc], declared: Doc, sent: Doc) -> list[Json]:
    paths = dict.fromkeys([*run.resource.ignore, *run.resource.kind.format.sticky(sent)])
    ours, theirs = declared.wire(), sent.wire()
    differing = (path for path in paths if at(ours, path) != at(theirs, path))
    return [put({"path": path}, "value", at(theirs, path)) for path in differing]


async def changes_up_to(run: Reconciliation[Doc], doc: Doc) -> Sequence[Change]:
    """For a write that is found to have landed, when its plan is no longer at hand."""
    applied, before = run.record.applied, None
    if applied and applied.version:
        # A stop must not wait for a revision to be read.
        before = None if run.is_switching_off else await last_applied(run)
        if before is None:
            return (NOT_KNOWN,)
    kind = run.resource.kind.format
    return widest_first(await run.compute(lambda: kind.changes(before, kind.merge(doc, before))))


async def write(run: Reconciliation[Doc], outcome: Outcome) -> Outcome:
    """Stores what happened and the plan that waits, and gives the outcome with their names."""
    if not run.unwritten and not outcome.failed:
        with suppress(KubeError):
            await _make_up_for_a_missing_one(run)
    if (written := write_in_background(run)) and (
        name := await run.result_of(written, WAIT_SECONDS)
    ):
        run.record = run.record.noting(revision=name)
    if outcome.waiting:
        name = await _store_plan(run, outcome.waiting)
        outcome = replace(outcome, waiting=replace(outcome.waiting, revision=name))
    return outcome


def write_in_background(run: Reconciliation[Doc]) -> "asyncio.Task[str | None] | None":
    """Gives the task that writes the applied spec, if there is one to write."""
    resource, applying = run.resource, None
    for spec in run.unwritten:
        task = run.context.revisions.write(
            owner_of(resource), spec, resource.sync.history_limit, is_first=run.has_no_revisions
        )
        run.has_no_revisions = False
        applying = task if spec.document is not None else applying
    run.unwritten.clear()
    return applying


async def last_applied(run: Reconciliation[Doc]) -> Doc | None:
    """The spec that status.applied speaks of. An older revision would bring back an older spec."""
    resource = run.resource
    unwritten = next((spec for spec in reversed(run.unwritten) if spec.document is not None), None)
    spec = unwritten or await _find_last_applied(run)
    parsed = check_live(resource.kind.model, spec.document) if spec else None
    return None if isinstance(parsed, list) else parsed


async def last_applied_if_any(run: Reconciliation[Doc]) -> Doc | None:
    """For routine checks. Once none was found, it looks again only when a revision arrives."""
    store, owner = run.context.revisions, owner_of(run.resource)
    search = run.resource.uid, run.record.target
    if store.searched.get(owner) == search and not run.resource.asks_for_sync:
        return None
    if (applied := await last_applied(run)) is None:
        store.searched[owner] = search
    return applied


async def recover(run: Reconciliation[Doc], *, is_absent: bool) -> None:
    """Gives a resource that has lost its status the record that its revisions hold."""
    resource, store, owner = run.resource, run.context.revisions, owner_of(run.resource)
    search = resource.uid, run.record.target
    if store.searched.get(owner) == search and not resource.asks_for_sync:
        return
    store.searched[owner] = search  # First, so that one that arrives meanwhile is noticed.
    try:
        history = await store.history(owner, run.record.target)
        newest = await store.read(owner.namespace, history[0].name) if history else None
    except BaseException:
        store.searched.pop(owner, None)
        raise
    run.has_no_revisions = not history
    if not (newest and newest.applied and _is_about(run, newest)):
        return
    if not run.tombstone:
        inherited = newest.approval, newest.sticky or {}, newest.applied.sticky or ()
        run.record = run.record.after(*inherited).noting(former_target=run.record.target)
    if newest.stop_reason is not None and not resource.is_stopped:
        run.record = run.record.noting(start_needs_approval=True)
    # A deletion gives the agent up. Only a copy of the old resource gets an orphan back.
    is_copy = run.record.first_apply == newest.first_apply and (
        newest.first_apply or resource.has_finalizer
    )
    if is_absent or (newest.ending and not (newest.ending == ORPHANED and is_copy)):
        return
    store.searched.pop(owner, None)
    run.record = replace(run.record, anywhere=newest.applied).noting(
        rewrites=newest.rewrites, approval=newest.approval, is_recovered=True, former_target=None
    )
    if newest.sticky is None:
        run.record = run.record.noting(sticky=None)


async def _find_last_applied(run: Reconciliation[Doc]) -> RevisionSpec | None:
    store, owner = run.context.revisions, owner_of(run.resource)
    name = run.record.notes.revision
    if not (spec := await store.read(owner.namespace, name) if name else None):
        stub = retention.last_applied(await store.history(owner, run.record.target))
        name, spec = (
            (stub.name, await store.read(owner.namespace, stub.name)) if stub else (None, None)
        )
    applied = run.record.applied
    agrees = spec and spec.applied and applied and spec.applied.digest == applied.digest
    if not (spec and agrees and _is_about(run, spec)):
        return None
    run.record = run.record.noting(revision=name)
    return spec


def _is_about(run: Reconciliation[Doc], spec: RevisionSpec) -> bool:
    ours = run.resource.kind.api.kind, run.resource.name, run.record.target, run.claim.name
    return (
        spec.resource.kind,
        spec.resource.name,
        spec.target,
        spec.applied and spec.applied.name,
    ) == ours


async def _make_up_for_a_missing_one(run: Reconciliation[Doc]) -> None:
    """0.1.0 wrote none, and a write may have failed. While the spec is the applied one, it can be
    written now."""
    resource, applied = run.resource, run.record.applied
    if run.record.notes.revision or not applied or applied.digest != resource.digest:
        return
    if not _may_try(run) or (declared := await run.declared()) is None:
        return
    # Only 0.1.0 wrote a status with no such condition.
    run.has_no_revisions = bool(resource.status.applied) and not resource.status.condition(
        "Running"
    )
    if run.has_no_revisions or not await _find_last_applied(run):
        add(run, Cause.ADOPT, "recorded as it was applied", document=declared.wire())


async def _store_plan(run: Reconciliation[Doc], waiting: Waiting) -> str | None:
    stored = at(run.resource.raw, "status.plan")
    if at(stored, "id") == waiting.id and (at(stored, "revision") or not _may_try(run)):
        return str(stored["revision"]) if "revision" in stored else None
    facts = {"changes": run.whole(waiting.plan.changes), "planId": waiting.id, "applied": None}
    spec = _spec(run, Cause.PLAN, str(waiting.plan), facts)
    return await run.result_of(
        run.context.revisions.write(owner_of(run.resource), spec, 1), WAIT_SECONDS
    )


def _may_try(run: Reconciliation[Doc]) -> bool:
    store = run.context.revisions
    return run.resource.asks_for_sync or store.is_worth_trying(owner_of(run.resource))


def _spec(
    run: Reconciliation[Doc], cause: Cause, summary: str, facts: dict[str, Json]
) -> RevisionSpec:
    resource, record = run.resource, run.record
    fields = {
        "resource": {"kind": resource.kind.api.kind, "name": resource.name},
        "cause": cause.value,
        "time": now(),
        "target": record.target,
        "platform": run.claim.platform,
        "summary": summary,
        "stopReason": run.stop_reason,
        "gitRevision": run.git_revision,
        "applied": record.applied,
        "firstApply": record.first_apply and line(record.first_apply, 100),
        "rewrites": record.rewrites,
        "sticky": record.notes.sticky,
        "approval": record.notes.approval,
        **facts,
    }
    return RevisionSpec.model_validate({k: v for k, v in fields.items() if v not in (None, [])})
