"""One reconcile under way: what it knows so far, and its writes to the cluster."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from http import HTTPStatus
from typing import Generic, TypeVar, cast

from agentpackage.controller.cache import Cache
from agentpackage.controller.cached import CachedResource
from agentpackage.controller.history.store import RevisionStore, owner_of
from agentpackage.controller.platforms.connections import Connections
from agentpackage.controller.platforms.last_known import LastKnownPlatforms
from agentpackage.controller.reconcile.outcome import Outcome
from agentpackage.controller.reconcile.record import AppliedState
from agentpackage.controller.reconcile.state import State
from agentpackage.controller.reconcile.status import status_of, unless_a_repeat
from agentpackage.controller.reconcile.tombstones import Tombstones
from agentpackage.controller.reconcile.transitions import transitions
from agentpackage.core.data import Json, at, digest
from agentpackage.core.interfaces import Doc, Observation, Unknown
from agentpackage.kube.client import JSON_PATCH, MERGE_PATCH, Kube
from agentpackage.kube.errors import KubeError
from agentpackage.kube.events import Events
from agentpackage.resources import names
from agentpackage.resources.agent import AgentResource
from agentpackage.resources.platform import PlatformSpec, Target
from agentpackage.resources.revision import RevisionSpec
from agentpackage.resources.sync import Approval, strictest

T = TypeVar("T")


@dataclass(frozen=True)
class Context:
    """What every reconcile shares, for one term as leader."""

    kube: Kube
    namespace: str  # the operator's own
    cache: Cache
    connections: Connections
    tombstones: Tombstones
    last_known: LastKnownPlatforms
    revisions: RevisionStore
    events: Events
    check_lease: Callable[[], None]

    @classmethod
    def of(
        cls,
        kube: Kube,
        namespace: str,
        cache: Cache,
        events: Events,
        check_lease: Callable[[], None],
    ) -> "Context":
        return cls(
            kube,
            namespace,
            cache,
            Connections(kube, namespace, check_lease),
            Tombstones(kube, namespace),
            LastKnownPlatforms(kube, namespace, cache),
            RevisionStore(kube, check_lease),
            events,
            check_lease,
        )


class OvertakenError(Exception):
    """The resource or its platform changed during the reconcile, so its plan is out of date."""


class Reconciliation(Generic[Doc]):
    def __init__(self, context: Context, entry: CachedResource) -> None:
        self.context, self.claim, self._request = context, entry.claim, entry.request
        self.is_acting = False
        # Set when a stop is waiting for this reconcile to end.
        self.is_in_the_way = asyncio.Event()
        self.resource: AgentResource[Doc] = entry.resource()
        self.platform = self._platform()
        self.target = self._target()
        self.record = AppliedState.of(self.resource, str(self.target or ""))
        self.given_approval = self.resource.annotation(names.APPROVE)
        self.observed: Observation[Doc] = Unknown("it has not been read")
        self.state: State | None = None
        self.unwritten: list[RevisionSpec] = []
        self.has_no_revisions = False

    @property
    def is_switching_off(self) -> bool:
        return self.resource.is_stopped or self.resource.is_deleted

    @property
    def tombstone(self) -> str:
        return digest(self.claim, self.record.target)

    def begin_acting(self) -> None:
        """The last look before a platform write. A slow platform may have kept us for minutes."""
        cache = self.context.cache
        entry = cache.agents.get(self.resource.uid)
        is_current = entry and entry.request == self._request
        if not is_current or self._platform() is not self.platform:
            raise OvertakenError
        self.is_acting = True

    def note_approval(self, *, is_in_force: bool) -> None:
        """A stricter `approval` counts at once, and a laxer one when its spec is in force."""
        earlier = cast(Approval, (not is_in_force and self.record.notes.approval) or "Never")
        approval = strictest(self.resource.sync.approval, earlier)
        self.record = self.record.noting(approval=approval != "Never" and approval)

    async def pause(self, seconds: float) -> bool:
        """False, and at once, if a stop is waiting."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self.is_in_the_way.wait(), seconds)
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
        """Report before a platform write. It fails if the resource is no longer as it was read."""
        await self._write_status(outcome, self.resource.metadata["resourceVersion"])

    async def report(self, outcome: Outcome) -> None:
        try:
            await self._report(outcome)
        except KubeError as error:
            plan = outcome.waiting and outcome.waiting.revision
            is_new = plan != at(self.resource.raw, "status.plan.revision")
            if plan and is_new and error.status in (HTTPStatus.CONFLICT, HTTPStatus.NOT_FOUND):
                self.context.revisions.discard(owner_of(self.resource), plan)
            raise

    async def _report(self, outcome: Outcome) -> None:
        """What happened stays true if a user has edited the resource meanwhile."""
        try:
            await self.announce(outcome)
        except KubeError as error:
            if error.status != HTTPStatus.CONFLICT:
                raise
            resource = self.resource
            stored = await self.context.kube.request("GET", resource.path)
            if (stored["metadata"]["uid"], stored["status"]) != (
                resource.uid,
                resource.raw["status"],
            ):
                raise
            await self._write_status(outcome, stored["metadata"]["resourceVersion"])

    async def ensure_finalizer(self, first_apply: str | None = None) -> None:
        """Add the finalizer and, before a first apply, the mark of what is about to be sent."""
        resource = self.resource
        is_marked = first_apply in (None, resource.annotation(names.FIRST_APPLY))
        if not (resource.has_finalizer and is_marked):
            mark = {"annotations": {names.FIRST_APPLY: first_apply}} if first_apply else {}
            await self._write_metadata({**mark, "finalizers": [*self._others(), names.FINALIZER]})

    async def remove_approval(self, plan_id: str | None) -> None:
        if plan_id is not None and plan_id == self.resource.annotation(names.APPROVE):
            await self._write_metadata({"annotations": {names.APPROVE: None}})

    async def void_approval(self) -> None:
        """Whichever it is, and whatever else has changed: none may outlast a stop."""
        if self.given_approval is not None:
            patch = {"metadata": {"uid": self.resource.uid, "annotations": {names.APPROVE: None}}}
            await self._write(self.resource.path, patch, MERGE_PATCH)
            raise OvertakenError  # It starts again, from the resource as it is now.

    async def release(self) -> None:
        others = self._others()
        await self._write_metadata({"finalizers": others})
        if not others:
            # At once, so that a successor does not wait for the watch.
            self.context.cache.drop(self.resource.uid)

    def return_to_applied_project(self) -> bool:
        """If the spec names another project than the agent is in, and says whether it did."""
        last = self.record.anywhere and Target.parse(self.record.anywhere.target)
        if not (last and self.target and last != self.target and last.url == self.target.url):
            return False
        self.target, self.record = last, replace(self.record, target=str(last))
        return True

    def _platform(self) -> PlatformSpec | None:
        """A deleted AgentPlatform still serves to switch off what was applied through it."""
        cache, resource, name = self.context.cache, self.resource, self.claim.platform
        if resource.has_finalizer and self.is_switching_off and name not in cache.platforms:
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

    def _others(self) -> list[str]:
        return [f for f in self.resource.metadata.get("finalizers", []) if f != names.FINALIZER]

    async def _write_status(self, outcome: Outcome, version: str) -> None:
        before = self.resource
        if failure := self.context.revisions.failure(owner_of(before)):
            outcome = replace(outcome, warnings=[*outcome.warnings, failure])
        status = status_of(before, self.record, outcome, self.state)
        if self.context.revisions.missing and self.context.revisions.has_old_crds:
            del status["record"]
        else:
            status["record"]["operatorNamespace"] = self.context.namespace
        if outcome.quotes_platform:
            status = unless_a_repeat(status, before.raw["status"])
        if status != before.raw["status"]:
            patch = [
                {"op": "replace", "path": "/metadata/resourceVersion", "value": version},
                {"op": "add", "path": "/status", "value": status},
            ]
            await self._write(f"{before.path}/status", patch, JSON_PATCH)
            if "record" in status and "record" not in self.resource.raw["status"]:
                self.context.revisions.has_old_crds = True
            for event in transitions(before.status, self.resource.status):
                self.context.events.post(before, event)
            stored = at(before.raw, "status.plan.revision")
            if stored and stored != at(status, "plan.revision"):
                self.context.revisions.discard(owner_of(before), stored)

    async def _write_metadata(self, changes: Json) -> None:
        version = self.resource.metadata["resourceVersion"]
        patch = {"metadata": {**changes, "resourceVersion": version}}
        await self._write(self.resource.path, patch, MERGE_PATCH)

    async def _write(self, path: str, patch: Json, content_type: str) -> None:
        self.context.check_lease()
        stored = await self.context.kube.request("PATCH", path, patch, content_type)
        if self.resource.uid in self.context.cache.agents:
            self.context.cache.put(self.resource.kind.api, stored)
        self.resource = AgentResource(self.resource.kind, stored)
