"""Stores each AgentPlatform's last valid spec, to know its agents and switch them off without it.

A GitOps tool prunes a platform and its agents in any order. A finalizer on the platform would put
them in order, but it would also hang an uninstall, and need the right to edit every ceiling.
"""

import json
import logging

from agentpackage.controller.cache import Cache
from agentpackage.core.data import items_at
from agentpackage.core.validation import check_live
from agentpackage.kube.client import Kube
from agentpackage.kube.config_map import ConfigMap
from agentpackage.kube.errors import KubeError
from agentpackage.kube.retrying import persistently
from agentpackage.resources.platform import PlatformSpec

log = logging.getLogger(__name__)

NAME = "agentpackage-platforms"


class LastKnownPlatforms:
    def __init__(self, kube: Kube, namespace: str, cache: Cache) -> None:
        self._stored, self._cache = ConfigMap(kube, namespace, NAME), cache
        self._unsaved: set[str] = set()

    async def load(self) -> None:
        stored = await persistently(f"read the ConfigMap {NAME}", self._stored.read)
        for name, text in stored.items():
            raw = json.loads(text)
            self._cache.tenant_names.setdefault(name, raw.get("tenant"))
            is_whole = raw.keys() != {"tenant"}
            if is_whole and not isinstance(spec := check_live(PlatformSpec, raw), list):
                self._cache.last_known.setdefault(name, spec)

    async def save(self, name: str, spec: PlatformSpec) -> None:
        """If that fails, the spec is known only for as long as this process runs."""
        text = spec.model_dump_json(by_alias=True, exclude_unset=True)
        try:
            if (stored := await self._stored.read()).get(name) != text:
                unused = {gone: self._remains(gone) for gone in stored.keys() - self._in_use()}
                await self._stored.patch({**unused, name: text})
            self._unsaved.discard(name)
        except KubeError as error:
            if name not in self._unsaved:
                log.warning("Cannot keep %s in the ConfigMap %s: %s", name, NAME, error)
            self._unsaved.add(name)

    def _in_use(self) -> set[str]:
        cache = self._cache
        held = (group for stop in cache.stops.values() for group in items_at(stop, "status.held"))
        return {
            *cache.platforms,
            *(entry.claim.platform for entry in cache.agents.values()),
            *(group["platform"] for group in held),
        }

    def _remains(self, name: str) -> str | None:
        """Revisions and tombstones may still speak of it, and they must stay in their tenant."""
        tenant = self._cache.tenant_names.get(name)
        return json.dumps({"tenant": tenant}) if tenant else None
