"""What one pass adds to a resource's revisions and to the audit log, and what it reads back."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Generic

from agentpackage.controller.revisions import audit, retention
from agentpackage.controller.revisions.store import owner_of
from agentpackage.controller.scheduling.lock import AgentLock
from agentpackage.controller.services import Request, Services
from agentpackage.controller.status.conditions import short_changes
from agentpackage.controller.status.outcome import PendingPlan, Result
from agentpackage.controller.status.record import Record, stopper_of
from agentpackage.core.data import Json, at, put
from agentpackage.core.interfaces import Doc, Observation, Origin
from agentpackage.core.plan import Change, Effect, tally, widest_first
from agentpackage.core.text import line
from agentpackage.core.validation import check_live
from agentpackage.kube.errors import KubeError
from agentpackage.resources import names
from agentpackage.resources.revision import ORPHANED, Cause, RevisionSpec, WholeChange
from agentpackage.resources.status import Approved, Person, Status, now

# How long a status waits for its revision's name. A slower write goes on, and is found later.
WAIT_SECONDS = 2
NOT_KNOWN = Change("", "an earlier spec", "this one, by changes that are not known", Effect.WIDENS)


class History(Generic[Doc]):
    """A revision is logged at once, and stored when that can delay nothing urgent."""

    def __init__(self, services: Services, request: Request[Doc]) -> None:
        self._services, self._entry, self._store = services, request.entry, services.revisions
        self._resource, self._owner = request.resource, owner_of(request.resource)
        self._unwritten: list[RevisionSpec] = []
        # Known to have no revision yet, which saves listing them.
        self.next_is_first = False

    def add(self, record: Record, cause: Cause, summary: str, **facts: Json) -> None:
        self._unwritten.append(spec := self._spec(record, cause, summary, facts))
        told: Json = {"cause": spec.cause, "planId": spec.plan_id, "by": spec.by}
        told["gitRevision"] = spec.git_revision
        self.audit(record, "revision", f"Revision: {summary}", changes=spec.changes or (), **told)

    def add_applied(
        self,
        record: Record,
        cause: Cause,
        doc: Doc,
        changes: Sequence[Change],
        approved: Approved | None,
        *,
        is_spec: bool,
        sent: Doc | None = None,
        read_back: Sequence[Change] = (),
    ) -> Record:
        """`is_spec` says that `doc` is the resource's present spec, and so has its commit."""
        record = record.noting(revision=None, approved=None)
        self.add(
            record,
            cause,
            record.history[0].summary if record.history else "found as declared",
            document=doc.wire(),
            kept=self._kept(doc, sent) if sent and sent is not doc else None,
            gitRevision=self._git_revision if is_spec else None,
            changes=self.whole(changes),
            readBack=short_changes(self._resource, read_back, "declared", "live"),
            planId=approved and approved.plan_id,
            by=approved and approved.by,
        )
        return record

    def audit(self, record: Record, event: audit.Event, message: str, **facts: Json) -> None:
        resource = self._resource
        known: Json = {
            "agent": self._entry.claim.name,
            "target": record.target,
            "version": record.applied and record.applied.version,
            "stopReason": self._stop_reason,
            "gitRevision": self._git_revision,
        }
        subject = resource.kind.api.kind, resource.namespace, resource.name
        audit.record(event, subject, message, **known | facts)

    def audit_drift(self, record: Record, drift: Sequence[Change]) -> None:
        self.audit(record, "drift", f"Drift: {tally(drift)}", changes=self.whole(drift))

    def whole(self, changes: Sequence[Change]) -> list[WholeChange]:
        return [WholeChange.of(c, self._resource.kind.resource_path(c.path)) for c in changes]

    async def person_in(self, annotation: str) -> Person | None:
        """Admission ties the name to a plan's id, so one that was there at creation is not used."""
        return await self._services.attribution.person(self._resource.annotation(annotation))

    async def origin(
        self, observed: Observation[Doc], *, is_first: bool = False, is_spec: bool = False
    ) -> Origin:
        """Of what is about to be applied, whose revision is written afterwards."""
        if not observed.etag:  # Only our own platform has ETags, and only it asks.
            return Origin()
        number = 1 if is_first else await self._store.next_number(self._owner)
        return Origin(
            number and number + len(self._unwritten), self._git_revision if is_spec else None
        )

    async def approval(self, plan_id: str, spec_digest: str) -> Approved:
        by = await self.person_in(names.APPROVED_BY)
        return Approved.model_construct(plan_id=plan_id, digest=spec_digest, by=by)

    async def earlier_approval(self, record: Record, spec_digest: str) -> Approved | None:
        """That of a write whose answer was lost, or which the platform held for a while."""
        if noted := record.notes.approved:
            return noted if noted.digest == spec_digest else None
        # A first apply writes no status before it is sent. After a crash, its plan is still there.
        resource, plan = self._resource, self._resource.status.plan
        is_current = resource.status.observed_generation == resource.generation
        if is_current and plan and plan.id == resource.annotation(names.APPROVE):
            return await self.approval(plan.id, spec_digest)
        return None

    async def stopper(self, record: Record) -> Person | None:
        """Of the stop whose reason is recorded: the first AgentStop's, or else the annotation's."""
        resource, person = self._resource, self._services.attribution.person
        if resource.agent_stops:
            stop = self._services.holds.stops.get(resource.agent_stops[0][0])
            return await person(stop.by, may_verify=stop.is_by_cli) if stop else None
        # A stop is never refused, so one can be written beside a name that is left from another.
        name = stopper_of(resource) if self._entry.stop_owners.is_named else None
        return await person(name, may_verify=name != record.notes.unverified_name)

    async def last_applied(self, record: Record) -> tuple[Doc | None, Record]:
        """The spec that status.applied speaks of, and the record with the name of its revision."""
        spec = next((s for s in reversed(self._unwritten) if s.document is not None), None)
        if spec is None:
            spec, record = await self._find_last_applied(record)
        parsed = check_live(self._resource.kind.model, spec.document) if spec else None
        return None if isinstance(parsed, list) else parsed, record

    async def last_applied_if_any(self, record: Record) -> tuple[Doc | None, Record]:
        """For routine checks. Once none was found, it looks again only when a revision arrives."""
        if self._has_searched(record):
            return None, record
        applied, record = await self.last_applied(record)
        if applied is None:
            self._store.searched[self._owner] = self._resource.uid, record.target
        return applied, record

    async def changes_up_to(self, record: Record, doc: Doc) -> Sequence[Change]:
        """For a write that is found to have landed, when its plan is no longer at hand."""
        before, kind = None, self._resource.kind.format
        if record.applied and record.applied.version:
            if not self._resource.is_switching_off:  # A stop must not wait for a revision.
                before, _ = await self.last_applied(record)
            if before is None:
                return (NOT_KNOWN,)
        return await self._services.compute(
            self._entry, lambda: widest_first(kind.changes(before, kind.merge(doc, before)))
        )

    async def recover(self, record: Record, *, is_absent: bool, has_tombstone: bool) -> Record:
        """Gives a resource that has lost its status the record that its revisions hold."""
        resource, store, owner = self._resource, self._store, self._owner
        if self._has_searched(record):
            return record
        # First, so that one that arrives meanwhile is noticed.
        store.searched[owner] = resource.uid, record.target
        stubs = await store.history(owner, record.target)
        newest = await store.read(owner.namespace, stubs[0].name) if stubs else None
        self.next_is_first = not stubs
        if not (newest and newest.applied and self._is_about(record, newest)):
            return record
        if not has_tombstone:
            inherited = newest.approval, newest.sticky or {}, newest.applied.sticky or ()
            record = record.inheriting(*inherited).noting(former_target=record.target)
        if newest.stop_reason is not None and not resource.is_stopped:
            record = record.noting(start_needs_approval=True)
        # A deletion gives the agent up. Only a copy of the old resource gets an orphan back.
        is_copy = record.short_mark == newest.first_apply and (
            newest.first_apply or resource.has_finalizer
        )
        if is_absent or (newest.ending and not (newest.ending == ORPHANED and is_copy)):
            return record
        self.forget_search()
        record = replace(record, ever_applied=newest.applied).noting(
            rewrites=newest.rewrites,
            approval=newest.approval,
            is_recovered=True,
            former_target=None,
        )
        return record.noting(sticky=None) if newest.sticky is None else record

    def forget_search(self) -> None:
        """For a pass whose record is lost, and with it whatever that took from the revisions."""
        self._store.searched.pop(self._owner, None)

    async def store(self, result: Result[Doc], status: Status, lock: AgentLock) -> Result[Doc]:
        """Stores what happened and the plan that waits, and gives the result with their names."""
        record, outcome = result.record, result.outcome
        if not (self._unwritten or outcome.failed):
            with suppress(KubeError):
                record = await self._make_up_for_a_missing_one(record, status)
        if (task := self.flush()) and (name := await lock.result_of(task, WAIT_SECONDS)):
            record = record.noting(revision=name)
        if pending := outcome.pending:
            name = await self._store_plan(record, pending, status, lock)
            outcome = replace(outcome, pending=replace(pending, revision=name))
        return replace(result, record=record, outcome=outcome)

    def flush(self) -> "asyncio.Task[str | None] | None":
        """Starts every write, and gives the task that writes the applied spec, if any."""
        applying, limit = None, self._resource.sync.history_limit
        for spec in self._unwritten:
            task = self._store.write(self._owner, spec, limit, is_first=self.next_is_first)
            applying, self.next_is_first = task if spec.document is not None else applying, False
        self._unwritten.clear()
        return applying

    async def _find_last_applied(self, record: Record) -> tuple[RevisionSpec | None, Record]:
        """It must agree with the record, since an older revision would bring back an older spec."""
        store, owner, name = self._store, self._owner, record.notes.revision
        if not (spec := await store.read(owner.namespace, name) if name else None):
            stub = retention.last_applied(await store.history(owner, record.target))
            name = stub.name if stub else None
            spec = await store.read(owner.namespace, name) if name else None
        applied = record.applied
        agrees = spec and spec.applied and applied and spec.applied.digest == applied.digest
        if not (spec and agrees and self._is_about(record, spec)):
            return None, record
        return spec, record.noting(revision=name)

    async def _make_up_for_a_missing_one(self, record: Record, status: Status) -> Record:
        """0.1.0 wrote none, and a write may have failed. While the spec is the applied one, it can
        be written now."""
        is_spec = record.applied and record.applied.digest == self._resource.digest
        if record.notes.revision or not (is_spec and self._may_try):
            return record
        if not (declared := await self._services.declared(self._entry, self._resource, record)):
            return record
        # Only 0.1.0 wrote a status with no such condition.
        self.next_is_first = bool(status.applied) and not status.condition("Running")
        found = None
        if not self.next_is_first:
            found, record = await self._find_last_applied(record)
        if not found:
            self.add(record, Cause.ADOPT, "recorded as it was applied", document=declared.wire())
        return record

    async def _store_plan(
        self, record: Record, pending: PendingPlan, status: Status, lock: AgentLock
    ) -> str | None:
        stored = status.plan
        if stored and stored.id == pending.id and (stored.revision or not self._may_try):
            return stored.revision
        facts = {"changes": self.whole(pending.plan.changes), "planId": pending.id, "applied": None}
        spec = self._spec(record, Cause.PLAN, str(pending.plan), facts)
        return await lock.result_of(self._store.write(self._owner, spec, 1), WAIT_SECONDS)

    def _has_searched(self, record: Record) -> bool:
        search = self._resource.uid, record.target
        return self._store.searched.get(self._owner) == search and not self._resource.asks_for_sync

    def _is_about(self, record: Record, spec: RevisionSpec) -> bool:
        claim, agent = self._entry.claim, spec.applied and spec.applied.name
        ours = claim.kind, self._resource.name, record.target, claim.name
        is_namesake = (spec.resource.kind, spec.resource.name, spec.target, agent) == ours
        return is_namesake and self._services.cache.may_share_tenant(spec.platform, claim.platform)

    def _kept(self, declared: Doc, sent: Doc) -> list[Json]:
        paths = dict.fromkeys([*self._resource.ignore, *self._resource.kind.format.sticky(sent)])
        ours, theirs = declared.wire(), sent.wire()
        differing = (path for path in paths if at(ours, path) != at(theirs, path))
        return [put({"path": path}, "value", at(theirs, path)) for path in differing]

    def _spec(self, record: Record, cause: Cause, summary: str, facts: Json) -> RevisionSpec:
        claim = self._entry.claim
        fields = {
            "resource": {"kind": claim.kind, "name": self._resource.name},
            "cause": cause.value,
            "time": now(),
            "target": record.target,
            "platform": claim.platform,
            "summary": summary,
            "stopReason": self._stop_reason,
            "gitRevision": self._git_revision,
            "applied": record.applied,
            "firstApply": record.short_mark,
            "rewrites": record.rewrites,
            "sticky": record.notes.sticky,
            "approval": record.notes.approval,
            **facts,
        }
        return RevisionSpec.model_validate({k: v for k, v in fields.items() if v not in (None, [])})

    @property
    def _may_try(self) -> bool:
        return self._resource.asks_for_sync or self._store.is_worth_trying(self._owner)

    @property
    def _stop_reason(self) -> str | None:
        held = (f"AgentStop {name}: {why}" for name, why in self._resource.agent_stops)
        reason = next(held, self._resource.annotation(names.STOP))
        return reason and line(reason)

    @property
    def _git_revision(self) -> str | None:
        commit = next(filter(None, map(self._resource.annotation, names.GIT_REVISIONS)), None)
        return commit and line(commit, 200)
