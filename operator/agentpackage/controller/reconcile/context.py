"""What every reconcile shares, for one term as leader."""

import asyncio
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from http import HTTPStatus
from typing import Any, TypeVar

from agentpackage.controller.cache import Cache
from agentpackage.controller.cached import CachedResource, without_extras
from agentpackage.controller.history.store import RevisionStore
from agentpackage.controller.naming import NameCheck
from agentpackage.controller.platforms.connections import Connections
from agentpackage.controller.platforms.last_known import LastKnownPlatforms
from agentpackage.controller.reconcile.marks import EmptyMarks
from agentpackage.controller.stops.holds import Holds
from agentpackage.controller.tombstones.store import Tombstones
from agentpackage.controller.tombstones.unrecorded import Unrecorded
from agentpackage.core.fairness import FairLock
from agentpackage.kube.client import Kube
from agentpackage.kube.errors import KubeError
from agentpackage.kube.events import Events
from agentpackage.resources.agent import AgentResource
from agentpackage.resources.status import Caller

T = TypeVar("T")

# One thread is enough, since Python runs one at a time. It is there to leave the event loop free.
_HEAVY_WORK = ThreadPoolExecutor(1, thread_name_prefix="heavy")


class Context:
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
        self.names = NameCheck(kube)
        # By uid: stops that a replace took away before any status could record them.
        self.vanished_stops: dict[str, str] = {}
        self.empty_marks = EmptyMarks()
        # The uids of the resources whose deletion we have dealt with.
        self.released: set[str] = set()
        self._heavy_work = FairLock()

    async def off_the_loop(self, namespace: str, work: Callable[[], T]) -> T:
        """Namespaces take turns at it."""
        async with self._heavy_work.held_by(namespace):
            return await asyncio.get_running_loop().run_in_executor(_HEAVY_WORK, work)

    async def read(self, entry: CachedResource) -> AgentResource[Any]:
        """With its spec, unless that is beyond the limits, its AgentStops and its callers."""
        if entry.is_whole:
            resource = entry.resource()
        else:
            raw = await self.kube.request("GET", entry.kind.api.path(entry.namespace, entry.name))
            if raw["metadata"]["uid"] != entry.uid or entry.uid not in self.cache.agents:
                raise KubeError("the resource has been deleted", HTTPStatus.NOT_FOUND)
            self.cache.put(entry.kind.api, raw)
            resource = AgentResource(entry.kind, without_extras(raw)).bounded()
        stops = tuple((stop.name, stop.reason) for stop in self.holds.of(entry.uid))
        return self.with_callers(replace(resource, stops=stops) if stops else resource)

    def with_callers(
        self, resource: AgentResource[Any], remembered: Iterable[Caller] = ()
    ) -> AgentResource[Any]:
        return self.cache.references.resolved(resource, self.outermind_url(resource), remembered)

    def outermind_url(self, resource: AgentResource[Any]) -> str | None:
        """None for a namespace with no access, which may learn nothing of other teams' agents."""
        platform = self.cache.spec(resource.sync.platform)
        may_use = platform and platform.access_for(self.cache.labels.get(resource.namespace, {}))
        return platform.outermind.url if platform and platform.outermind and may_use else None
