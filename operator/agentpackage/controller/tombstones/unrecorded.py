"""Finds the orphans that have no tombstone, by the revisions that their resources left.

Those are the orphans of 0.2.0, and the agents whose resource lost its finalizer and was deleted
while no operator ran.
"""

import asyncio
from http import HTTPStatus

from agentpackage.controller.cache import Cache
from agentpackage.controller.history.store import RevisionStore
from agentpackage.controller.tombstones.store import Tombstones
from agentpackage.controller.tombstones.tombstone import Tombstone
from agentpackage.kube.client import METADATA_ONLY, Kube
from agentpackage.kube.errors import KubeError
from agentpackage.resources.kinds import KINDS
from agentpackage.resources.names import AGENT_REVISION
from agentpackage.resources.platform import Target
from agentpackage.resources.revision import DEACTIVATED, Owner, RevisionSpec, Stub, label_of


class UnrecordedOrphans:
    def __init__(
        self, kube: Kube, cache: Cache, revisions: RevisionStore, tombstones: Tombstones
    ) -> None:
        self._kube, self._cache, self._revisions = kube, cache, revisions
        self._tombstones, self._lock = tombstones, asyncio.Lock()
        self._found: list[Tombstone] | None = None

    @property
    def found(self) -> list[Tombstone]:
        has_tombstone = self._tombstones.find
        return [t for t in self._found or () if not has_tombstone(t.kind, t.agent, t.tenant)]

    async def search(self) -> None:
        """Once in a term as leader, since a resource that goes during the term gets a tombstone."""
        async with self._lock:
            if self._found is not None:
                return
            found = []
            for owner, stub in (await self._newest_without_resource()).items():
                spec = await self._revisions.read(owner.namespace, stub.name)
                if spec and (orphan := self._orphan(owner.namespace, spec)):
                    found.append(orphan)
            self._found = found

    async def _newest_without_resource(self) -> dict[Owner, Stub]:
        newest: dict[Owner, Stub] = {}
        try:
            async for raw in self._kube.items(AGENT_REVISION.path(), METADATA_ONLY):
                if (stub := Stub.of(raw)).is_history:
                    newest[stub.owner] = max(stub, newest.get(stub.owner, stub), key=_time)
        except KubeError as error:
            if error.status != HTTPStatus.NOT_FOUND:
                raise
        known = [
            *((e.namespace, e.claim.kind, e.name) for e in self._cache.agents.values()),
            *((t.namespace, t.kind, t.resource) for t in self._tombstones),
        ]
        for namespace, kind, name in known:
            newest.pop(Owner(namespace, kind, label_of(name)), None)
        return newest

    def _orphan(self, namespace: str, spec: RevisionSpec) -> Tombstone | None:
        # A deletion that names its platform wrote a tombstone, which an admin has since deleted.
        if not spec.applied or spec.ending == DEACTIVATED or (spec.ending and spec.platform):
            return None
        if (platform := spec.platform or self._platform_at(spec)) is None:
            return None
        return Tombstone(
            kind=spec.resource.kind,
            agent=spec.applied.name,
            target=spec.target,
            platform=platform,
            namespace=namespace,
            resource=spec.resource.name,
            tenant_name=self._cache.tenant(platform, spec.target).name,
        )

    def _platform_at(self, revision: RevisionSpec) -> str | None:
        url = Target.parse(revision.target).url
        for name in sorted(self._cache.platforms):
            spec = self._cache.spec(name)
            if spec and any((end := kind.endpoint(spec)) and end.url == url for kind in KINDS):
                return name
        return None


def _time(stub: Stub) -> str:
    return stub.time
