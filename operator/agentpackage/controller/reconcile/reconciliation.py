"""One reconcile under way: what it knows so far, and its writes to the cluster."""

from collections.abc import Callable
from dataclasses import dataclass
from http import HTTPStatus
from typing import Generic

from agentpackage.controller.cache import Cache
from agentpackage.controller.cached import CachedResource
from agentpackage.controller.platforms.connections import Connections
from agentpackage.controller.platforms.last_known import LastKnownPlatforms
from agentpackage.controller.reconcile.outcome import Outcome
from agentpackage.controller.reconcile.record import AppliedState
from agentpackage.controller.reconcile.status import status_of
from agentpackage.controller.reconcile.tombstones import Tombstones
from agentpackage.controller.reconcile.transitions import transitions
from agentpackage.core.data import Json, digest
from agentpackage.core.interfaces import Doc
from agentpackage.kube.client import JSON_PATCH, MERGE_PATCH, Kube
from agentpackage.kube.errors import KubeError
from agentpackage.kube.events import Events
from agentpackage.resources import names
from agentpackage.resources.agent import AgentResource
from agentpackage.resources.platform import PlatformSpec, Target


@dataclass(frozen=True)
class Context:
    kube: Kube
    cache: Cache
    connections: Connections
    tombstones: Tombstones
    last_known: LastKnownPlatforms
    events: Events
    check_lease: Callable[[], None]


class OvertakenError(Exception):
    """The resource or its platform changed during the run, so its plan is out of date."""


class Reconciliation(Generic[Doc]):
    def __init__(self, context: Context, entry: CachedResource) -> None:
        self.context, self.claim, self._request = context, entry.claim, entry.request
        self.is_acting = False
        self.resource: AgentResource[Doc] = entry.resource()
        self.platform = self._platform()
        self.target = self._target()
        self.record = AppliedState.of(self.resource, str(self.target or ""))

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

    async def announce(self, outcome: Outcome) -> None:
        """Report before a platform write. It fails if the resource is no longer as it was read."""
        await self._write_status(outcome, self.resource.metadata["resourceVersion"])

    async def report(self, outcome: Outcome) -> None:
        """Report what happened. That stays true if a user has edited the resource meanwhile."""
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

    async def release(self) -> None:
        others = self._others()
        await self._write_metadata({"finalizers": others})
        if not others:
            # At once, so that a successor does not wait for the watch.
            self.context.cache.drop(self.resource.uid)

    def _platform(self) -> PlatformSpec | None:
        """A deleted AgentPlatform still serves to switch off what was applied through it."""
        cache, resource, name = self.context.cache, self.resource, self.claim.platform
        switches_off = resource.has_finalizer and (resource.is_deleted or resource.is_stopped)
        if switches_off and name not in cache.platforms:
            return self.context.last_known.get(name)
        return cache.spec(name)

    def _target(self) -> Target | None:
        resource, applied = self.resource, self.resource.status.applied
        declared = self.platform and resource.kind.target(self.platform, resource.document)
        last = applied and Target.parse(applied.target)
        # An agent stays in its first project for good, and must be switched off there.
        goes_back = resource.is_deleted or resource.is_stopped
        if not declared or (goes_back and last and last.url == declared.url):
            return last or None
        return declared

    def _others(self) -> list[str]:
        return [f for f in self.resource.metadata.get("finalizers", []) if f != names.FINALIZER]

    async def _write_status(self, outcome: Outcome, version: str) -> None:
        before = self.resource
        status = status_of(before, self.record, outcome)
        if status != before.raw["status"]:
            patch = [
                {"op": "replace", "path": "/metadata/resourceVersion", "value": version},
                {"op": "add", "path": "/status", "value": status},
            ]
            await self._write(f"{before.path}/status", patch, JSON_PATCH)
            for event in transitions(before.status, self.resource.status):
                self.context.events.post(before, event)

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
