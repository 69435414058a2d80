"""Stores each AgentPlatform's last valid spec, to know its agents and switch them off without it.

A GitOps tool prunes a platform and its agents in any order. A finalizer on the platform would put
them in order, but it would also hang an uninstall, and need the right to edit every ceiling.
"""

import json
import logging

from agentpackage.controller.cache import Cache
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
            if not isinstance(spec := check_live(PlatformSpec, json.loads(text)), list):
                self._cache.last_known.setdefault(name, spec)

    async def save(self, name: str, spec: PlatformSpec) -> None:
        """If that fails, the spec is known only for as long as this process runs."""
        text = spec.model_dump_json(by_alias=True, exclude_unset=True)
        try:
            if (stored := await self._stored.read()).get(name) != text:
                in_use = {entry.claim.platform for entry in self._cache.agents.values()}
                unused = stored.keys() - in_use - self._cache.platforms.keys()
                await self._stored.patch({**dict.fromkeys(unused), name: text})
            self._unsaved.discard(name)
        except KubeError as error:
            if name not in self._unsaved:
                log.warning("Cannot keep %s in the ConfigMap %s: %s", name, NAME, error)
            self._unsaved.add(name)
