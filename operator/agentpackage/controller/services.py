"""What every reconcile shares, for one term as leader."""

import asyncio
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from http import HTTPStatus
from typing import Any, Generic, TypeVar

from agentpackage.controller.cache import Cache
from agentpackage.controller.index import references
from agentpackage.controller.index.entry import CachedResource, Claim, without_extras
from agentpackage.controller.platforms.connections import Connections
from agentpackage.controller.platforms.last_known import LastKnownPlatforms
from agentpackage.controller.revisions.attribution import Attribution
from agentpackage.controller.revisions.store import RevisionStore
from agentpackage.controller.status.marks import UnsentFirstApplies
from agentpackage.controller.status.record import Record
from agentpackage.controller.stops.holds import Holds
from agentpackage.controller.tombstones.store import Tombstones
from agentpackage.controller.tombstones.tombstone import Tombstone
from agentpackage.controller.tombstones.unrecorded import Unrecorded
from agentpackage.core.data import Json
from agentpackage.core.fairness import FairLock
from agentpackage.core.interfaces import Doc
from agentpackage.kube.client import JSON_PATCH, Kube
from agentpackage.kube.errors import KubeError
from agentpackage.kube.events import Events
from agentpackage.resources.agent import AgentResource
from agentpackage.resources.platform import PlatformSpec
from agentpackage.resources.status import Caller

T = TypeVar("T")

# One thread is enough, since Python runs one at a time. It is there to leave the event loop free.
_HEAVY_WORK = ThreadPoolExecutor(1, thread_name_prefix="heavy")


@dataclass(frozen=True)
class Request(Generic[Doc]):
    """What the cluster asks of one agent, as it stood when a pass began."""

    resource: AgentResource[Doc]
    entry: CachedResource
    platform: PlatformSpec | None
    # The pass before it put drift back. Doing so again at once could go on for ever.
    follows_correction: bool = False


class Services:
    def __init__(
        self,
        kube: Kube,
        namespace: str,
        cache: Cache,
        events: Events,
        check_lease: Callable[[], None],
    ) -> None:
        self.kube, self.cache, self.events, self.check_lease = kube, cache, events, check_lease
        self.namespace = namespace  # the operator's own
        self.connections = Connections(kube, namespace, check_lease)
        self.tombstones = Tombstones(kube, namespace, check_lease)
        self.last_known = LastKnownPlatforms(kube, namespace, cache)
        self.revisions = RevisionStore(kube, check_lease)
        self.unrecorded = Unrecorded(kube, cache, self.revisions, self.tombstones)
        self.holds = Holds(cache)
        self.attribution = Attribution(kube)
        # By uid: stops that a replace took away before any status could record them.
        self.vanished_stops: dict[str, str] = {}
        self.unsent_first_applies = UnsentFirstApplies()
        # The uids of the resources whose deletion we have dealt with.
        self.released: set[str] = set()
        self._heavy_work = FairLock()

    async def read(self, entry: CachedResource) -> Request[Any]:
        """With its spec, unless that is beyond the limits, its AgentStops and its callers."""
        if entry.is_whole:
            resource = entry.resource()
        else:
            raw = await self.kube.request("GET", entry.kind.api.path(entry.namespace, entry.name))
            if raw["metadata"]["uid"] != entry.uid or entry.uid not in self.cache.agents:
                raise KubeError("the resource has been deleted", HTTPStatus.NOT_FOUND)
            self.cache.put(entry.kind.api, raw)
            entry = self.cache.agents[entry.uid]
            resource = AgentResource(entry.kind, without_extras(raw)).bounded()
        stops = tuple((stop.name, stop.reason) for stop in self.holds.of(entry.uid))
        resource = self.with_callers(replace(resource, agent_stops=stops) if stops else resource)
        return Request(resource, entry, self.platform_of(resource, entry.claim))

    def record_of(self, request: Request[Any]) -> Record:
        """The record in its status, with what the rest of the cluster adds to it."""
        resource, platform = request.resource, request.entry.claim.platform
        record = Record.of(resource, request.platform).held_by(resource, self.holds.was_lifted)
        if resource.uid in self.unsent_first_applies:
            record = replace(record, first_apply=None)
        keys = references.keys_of(resource)
        keys = keys if keys and self._outermind_url(resource) else []
        seen = self.cache.references.digest(platform, keys)
        return record.noting(depends_on=keys, depends_digest=seen)

    def platform_of(self, resource: AgentResource[Any], claim: Claim) -> PlatformSpec | None:
        """A deleted AgentPlatform still serves to switch off what was applied through it."""
        is_known = resource.has_finalizer or resource.status.applied
        if is_known and resource.is_switching_off and claim.platform not in self.cache.platforms:
            return self.cache.last_known.get(claim.platform)
        return self.cache.spec(claim.platform)

    def tombstone_of(self, claim: Claim, target: str) -> Tombstone | None:
        tenant = self.cache.tenant(claim.platform, target)
        return self.tombstones.find(claim.kind, claim.name, tenant)

    def with_callers(
        self, resource: AgentResource[Doc], remembered: Iterable[Caller] = ()
    ) -> AgentResource[Doc]:
        return self.cache.references.resolved(resource, self._outermind_url(resource), remembered)

    async def set_status(self, path: str, uid: str, status: Json) -> Json:
        """For an AgentPlatform or an AgentStop, whose status has one writer."""
        same = {"op": "test", "path": "/metadata/uid", "value": uid}
        self.check_lease()
        patch = [same, {"op": "add", "path": "/status", "value": status}]
        return await self.kube.request("PATCH", f"{path}/status", patch, JSON_PATCH)

    async def compute(self, entry: CachedResource, work: Callable[..., T], *arguments: Any) -> T:
        """For validating and planning. A small package is the only thing that is always quick.
        At the rest, namespaces take turns."""
        if entry.is_whole and not entry.kind.is_costly:
            return work(*arguments)
        async with self._heavy_work.held_by(entry.namespace):
            return await asyncio.get_running_loop().run_in_executor(_HEAVY_WORK, work, *arguments)

    async def declared(
        self, entry: CachedResource, resource: AgentResource[Doc], record: Record
    ) -> Doc | None:
        """The spec as it would be sent, if it is valid."""
        spec = await self.compute(entry, resource.parse)
        return None if isinstance(spec, list) else resource.kind.bind(spec, record.parsed_target)

    def _outermind_url(self, resource: AgentResource[Any]) -> str | None:
        """None for a namespace with no access, which may learn nothing of other teams' agents."""
        platform = self.cache.spec(resource.sync.platform)
        may_use = platform and platform.access_for(self.cache.labels.get(resource.namespace, {}))
        return platform.outermind.url if platform and platform.outermind and may_use else None
