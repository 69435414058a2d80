"""One reconcile under way: what it knows so far, and how it reports."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from http import HTTPStatus
from typing import Generic, TypeVar, cast

from agentpackage.controller import audit, references
from agentpackage.controller.cached import CachedResource
from agentpackage.controller.history.store import owner_of
from agentpackage.controller.reconcile.context import Context
from agentpackage.controller.reconcile.outcome import Outcome
from agentpackage.controller.reconcile.record import AppliedState
from agentpackage.controller.reconcile.state import State
from agentpackage.controller.reconcile.status import status_of, unless_a_repeat
from agentpackage.controller.reconcile.transitions import transitions
from agentpackage.controller.reconcile.writing import OvertakenError, Writer
from agentpackage.controller.tombstones.tombstone import Tombstone
from agentpackage.core.data import Json, at, put
from agentpackage.core.interfaces import Absent, Doc, Live, Observation, Unknown
from agentpackage.core.plan import Change, tally
from agentpackage.core.text import line
from agentpackage.kube.errors import KubeError
from agentpackage.resources import callers, names
from agentpackage.resources.agent import AgentResource
from agentpackage.resources.platform import PlatformSpec, Target, Tenant
from agentpackage.resources.revision import RevisionSpec, WholeChange
from agentpackage.resources.status import Caller
from agentpackage.resources.sync import Approval, strictest

T = TypeVar("T")


class Reconciliation(Generic[Doc]):
    def __init__(
        self,
        context: Context,
        entry: CachedResource,
        resource: AgentResource[Doc],
        other_stops_wait: Callable[[], bool] = lambda: False,
    ) -> None:
        self.other_stops_wait = other_stops_wait
        self.context, self.entry, self.claim = context, entry, entry.claim
        self.writer = Writer(context.kube, context.cache, context.check_lease, resource)
        self.platform = self._platform()
        self.target = self._target()
        self.record = self._noting_holds(AppliedState.of(resource, str(self.target or "")))
        if resource.uid in context.empty_marks:
            self.record = replace(self.record, first_apply=None)
        self.awaited_smes = self._note_dependencies()
        # What was last applied, where the platform does not show the agent.
        self.assumed: Doc | None = None
        # Once the status says that the agent is this resource's.
        self.spends_tombstone = False
        self.observed: Observation[Doc] = Unknown("it has not been read")
        self.state: State | None = None
        self.unwritten: list[RevisionSpec] = []
        self.has_no_revisions = False
        # What it holds until its status is written.
        self.held = ExitStack()
        # From its first platform write or its report on, it must not be cut short.
        self.is_acting = False
        # Set when a stop is waiting for this reconcile to end.
        self.is_in_the_way = asyncio.Event()

    @property
    def resource(self) -> AgentResource[Doc]:
        return self.writer.resource

    @property
    def is_switching_off(self) -> bool:
        return self.resource.is_stopped or self.resource.is_deleted

    @property
    def tenant(self) -> Tenant:
        return self.context.cache.tenant(self.claim.platform, self.record.target)

    @property
    def tombstone(self) -> Tombstone | None:
        return self.context.tombstones.find(self.claim.kind, self.claim.name, self.tenant)

    async def compute(self, work: Callable[[], T]) -> T:
        """For validating and planning. A small package is the only thing that is always quick."""
        if self.entry.is_whole and not self.resource.kind.is_costly:
            return work()
        return await self.context.off_the_loop(self.resource.namespace, work)

    async def declared(self) -> Doc | None:
        """The spec, if it is valid."""
        declared = await self.compute(self.resource.parse)
        if isinstance(declared, list) or self.target is None:
            return None
        return self.resource.kind.bind(declared, self.target)

    def begin_acting(self) -> None:
        """The last look before a platform write. A slow platform may have kept us for minutes."""
        entry = self.context.cache.agents.get(self.resource.uid)
        is_held = bool(self.context.holds.of(self.resource.uid))
        if self.resource.is_stopped:  # Only lifting it overtakes a stop.
            is_current = entry is None or entry.is_stopped or is_held
        else:
            is_current = entry is not None and entry.request == self.entry.request and not is_held
        if not is_current or self._platform() is not self.platform:
            raise OvertakenError
        self.context.empty_marks.discard(self.resource.uid)
        self.is_acting = True

    def note_approval(self, *, is_in_force: bool) -> None:
        """A stricter `approval` counts at once, and a laxer one when its spec is in force."""
        earlier = cast(Approval, (not is_in_force and self.record.notes.approval) or "Never")
        approval = strictest(self.resource.sync.approval, earlier)
        self.record = self.record.noting(approval=approval != "Never" and approval)

    def return_to_applied_project(self) -> bool:
        """If the spec names another project than the agent is in, and says whether it did."""
        last = self.record.anywhere and Target.parse(self.record.anywhere.target)
        if not (last and self.target and last != self.target and last.url == self.target.url):
            return False
        self.target, self.record = last, replace(self.record, target=str(last))
        return True

    @property
    def stop_reason(self) -> str | None:
        held = (f"AgentStop {name}: {why}" for name, why in self.resource.stops)
        reason = next(held, self.resource.annotation(names.STOP))
        return reason and line(reason)

    @property
    def git_revision(self) -> str | None:
        commit = next(filter(None, map(self.resource.annotation, names.GIT_REVISIONS)), None)
        return commit and line(commit, 200)

    def whole(self, changes: Sequence[Change]) -> list[WholeChange]:
        return [WholeChange.of(c, self.resource.kind.resource_path(c.path)) for c in changes]

    def audit(self, event: audit.Event, message: str, **facts: Json) -> None:
        resource, applied = self.resource, self.record.applied
        known: Json = {
            "agent": self.claim.name,
            "target": self.record.target,
            "version": applied and applied.version,
            "stopReason": self.stop_reason,
            "gitRevision": self.git_revision,
        }
        subject = resource.kind.api.kind, resource.namespace, resource.name
        audit.record(event, subject, message, **known | facts)

    def audit_drift(self, drift: Sequence[Change]) -> None:
        self.audit("drift", f"Drift: {tally(drift)}", changes=self.whole(drift))

    async def pause(self, seconds: float) -> bool:
        """False, and at once, if a stop is waiting."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self.is_in_the_way.wait()
        return not self.is_in_the_way.is_set()

    async def result_of(self, task: "asyncio.Task[T]", seconds: float) -> T | None:
        """None if it takes longer, or a stop is waiting. The task then goes on by itself."""
        stop = asyncio.create_task(self.is_in_the_way.wait())
        try:
            await asyncio.wait([task, stop], timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        finally:
            stop.cancel()
        return task.result() if task.done() else None

    async def announce(self, outcome: Outcome) -> None:
        """Report before applying. It fails if a user has asked for something else meanwhile."""
        await self._write_status(outcome, unless_edited=True)

    async def report(self, outcome: Outcome) -> None:
        """What happened stays true if a user has edited the resource meanwhile."""
        try:
            await self._write_status(outcome, unless_edited=False)
        except KubeError as error:
            plan = outcome.waiting and outcome.waiting.revision
            is_new = plan != at(self.resource.raw, "status.plan.revision")
            if plan and is_new and error.status in (HTTPStatus.CONFLICT, HTTPStatus.NOT_FOUND):
                self.context.revisions.discard(owner_of(self.resource), plan)
            raise

    async def ensure_finalizer(self, first_apply: str | None = None) -> None:
        """Add the finalizer and, before a first apply, the mark of what is about to be sent."""
        is_marked = first_apply in (None, self.resource.annotation(names.FIRST_APPLY))
        if not (self.resource.has_finalizer and is_marked):
            mark = first_apply and {names.FIRST_APPLY: first_apply}
            await self.writer.set_finalizer(is_on=True, annotations=mark, unless_edited=bool(mark))

    async def remove_approval(self, plan_id: str | None) -> None:
        if plan_id is not None:
            await self.writer.remove_approval(plan_id)

    async def tidy_up(self) -> None:
        """What can wait until the status is written. If it fails, the next reconcile does it."""
        with suppress(KubeError):
            if self.spends_tombstone:
                await self.context.tombstones.forget(self.claim, self.record.target, self.tenant)
            if self.resource.uid in self.context.empty_marks:
                await self.writer.remove_mark()
                self.context.empty_marks.discard(self.resource.uid)
            if self.entry.shares_fields:
                await self.writer.unshare_fields()

    async def release(self) -> None:
        self.is_acting = True  # The resource's going must not cut off the record of it.
        self.context.released.add(self.resource.uid)
        await self.writer.set_finalizer(is_on=False)
        if not self.resource.metadata.get("finalizers"):
            # At once, so that a successor does not wait for the watch.
            self.context.cache.drop(self.resource.uid)

    @property
    def applied_callers(self) -> Sequence[Caller]:
        return (self.record.applied and self.record.applied.callers) or ()

    @contextmanager
    def with_callers(self, others: tuple[Caller, ...]) -> Iterator[None]:
        own, self.writer.resource = self.resource.callers, replace(self.resource, callers=others)
        try:
            yield
        finally:
            self.writer.resource = replace(self.resource, callers=own)

    def recall_callers(self) -> None:
        """After a restore, the ids that were remembered are in the record that was recovered."""
        self.writer.resource = self.context.with_callers(self.resource, self.applied_callers)
        self.awaited_smes = self._note_dependencies()

    def _note_dependencies(self) -> list[str]:
        """It gives the tools whose SMEs have yet to be applied."""
        known, platform = self.context.cache.references, self.claim.platform
        keys = references.keys_of(self.resource)
        keys = keys if keys and self.context.outermind_url(self.resource) else []
        self.record = self.record.noting(
            depends_on=keys, depends_digest=known.digest(platform, keys)
        )
        return [key for key in keys if known.is_on_its_way(platform, key)]

    def _authority(self) -> Json:
        """What was last seen stays until the agent is seen again."""
        kind = self.resource.kind.format
        if not self.record.applied or isinstance(self.observed, Absent):
            return None
        if isinstance(self.observed, Live):
            return kind.authority(self.observed.doc).wire()
        if self.assumed:
            return {**kind.authority(self.assumed).wire(), "source": "applied"}
        return at(self.resource.raw, "status.authority")

    def _earlier_mailboxes(self) -> list[str]:
        """For an agent that has not been seen since an upgrade or a restore."""
        if not self.record.applied or isinstance(self.observed, Absent):
            return []
        tombstone = self.tombstone
        is_ours = tombstone and tombstone.namespace == self.resource.namespace
        return sorted(
            {*self.entry.mailboxes, *(tombstone.mailboxes if tombstone and is_ours else ())}
        )

    def _noting_holds(self, record: AppliedState) -> AppliedState:
        """An AgentStop that is gone without our seeing its deletion has not been lifted."""
        now = [name for name, _ in self.resource.stops]
        gone = set(record.notes.held_by or ()) - set(now)
        if not all(map(self.context.holds.was_lifted, gone)):
            record = record.noting(start_needs_approval=True)
        return record.noting(held_by=now) if now or gone else record

    def _platform(self) -> PlatformSpec | None:
        """A deleted AgentPlatform still serves to switch off what was applied through it."""
        cache, resource, name = self.context.cache, self.resource, self.claim.platform
        is_known = resource.has_finalizer or resource.status.applied
        if is_known and self.is_switching_off and name not in cache.platforms:
            return self.context.last_known.get(name)
        return cache.spec(name)

    def _target(self) -> Target | None:
        resource, applied = self.resource, self.resource.status.applied
        declared = self.platform and resource.kind.target(self.platform, resource.document)
        last = applied and Target.parse(applied.target)
        # An agent stays in its first project for good, and must be switched off there.
        if not declared or (self.is_switching_off and last and last.url == declared.url):
            return last or None
        return declared

    def _stop_to_keep(self) -> str | None:
        """The annotation, if we are to put it back should it vanish together with the finalizer."""
        reason = self.resource.annotation(names.STOP)
        if reason is None or not self.resource.has_finalizer or self.entry.stop_owners.is_declared:
            return None
        return line(reason) or "no reason given"

    async def _write_status(self, outcome: Outcome, *, unless_edited: bool) -> None:
        before, revisions = self.resource, self.context.revisions
        if failure := revisions.failure(owner_of(before)):
            outcome = replace(outcome, warnings=[*outcome.warnings, failure])
        authority = self._authority()
        record = self.record.noting(
            stop_reason=self._stop_to_keep(),
            operator_namespace=self.context.namespace,
            mailboxes=None if authority else self._earlier_mailboxes(),
        )
        if isinstance(outcome.drift, tuple):
            drift = callers.named(outcome.drift, before.callers, self.applied_callers)
            outcome = replace(outcome, drift=tuple(drift))
        status = put(status_of(before, record, outcome, self.state), "authority", authority)
        if outcome.quotes_platform:
            status = unless_a_repeat(status, before.raw["status"])
        if status == before.raw["status"]:
            return
        await self.writer.set_status(status, unless_edited=unless_edited)
        for event in transitions(before.status, self.resource.status):
            self.context.events.post(before, event)
        if (
            isinstance(outcome.drift, tuple)
            and outcome.drift
            and self.resource.status.drift != before.status.drift
        ):
            self.audit_drift(outcome.drift)
        stored = at(before.raw, "status.plan.revision")
        if stored and stored != at(status, "plan.revision"):
            revisions.discard(owner_of(before), stored)
