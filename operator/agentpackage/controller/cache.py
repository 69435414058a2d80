"""What the cluster holds, as last seen: our resources, and the labels of namespaces."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

from agentpackage.controller.index.entry import CachedResource, Claim, cached, shrink, version_of
from agentpackage.controller.index.mailboxes import Bindings
from agentpackage.controller.index.references import References
from agentpackage.core.data import Json
from agentpackage.core.problem import Problem
from agentpackage.kube.client import NAMESPACE
from agentpackage.resources.kinds import KINDS
from agentpackage.resources.names import AGENT_PLATFORM, AGENT_STOP, ResourceType
from agentpackage.resources.platform import (
    DEFAULT_INTERVAL,
    PlatformSpec,
    Target,
    Tenant,
    parse_platform,
)

RECONCILED = {kind.api: kind for kind in KINDS}
WATCHED = (*RECONCILED, AGENT_PLATFORM, NAMESPACE, AGENT_STOP)


@dataclass(frozen=True)
class Platform:
    uid: str
    generation: int
    parsed: PlatformSpec | list[Problem]


class Listener(Protocol):
    def agent_changed(self, old: CachedResource | None, new: CachedResource | None) -> None: ...

    def platform_changed(self, name: str, old: PlatformSpec | None) -> None: ...

    def namespace_changed(self, name: str) -> None: ...

    def stop_changed(self, name: str) -> None: ...


class Cache:
    def __init__(self) -> None:
        self.agents: dict[str, CachedResource] = {}
        # Those among them that are tool servers or models.
        self.connectors: dict[str, CachedResource] = {}
        self.platforms: dict[str, Platform] = {}
        # Each one's last valid spec, which stays when it is deleted.
        self.last_known: dict[str, PlatformSpec] = {}
        # Each one's `spec.tenant`, which stays even when nothing needs the rest of that spec.
        self.tenant_names: dict[str, str | None] = {}
        self.labels: dict[str, dict[str, str]] = {}
        self.stops: dict[str, Json] = {}
        self.references = References(self.claimants)
        self.listener: Listener | None = None
        self._namespaces: dict[str, str] = {}  # each one's uid, by name
        # By kind and agent, on whichever AgentPlatform.
        self._named: dict[tuple[str, str], tuple[str, ...]] = {}
        # Each holder is a namespace, an AgentPlatform and a target.
        self.mailboxes: Bindings[tuple[str, str, str]] = Bindings()

    def spec(self, platform: str) -> PlatformSpec | None:
        found = self.platforms.get(platform)
        return found.parsed if found and not isinstance(found.parsed, list) else None

    def check_interval(self, platform: str) -> int:
        spec = self.last_known.get(platform)
        return spec.check_interval_seconds if spec else DEFAULT_INTERVAL

    def claimants(self, claim: Claim) -> list[CachedResource]:
        """The resources that name an agent on one AgentPlatform."""
        return [entry for entry in self._namesakes(claim) if entry.claim == claim]

    def rivals(self, entry: CachedResource) -> list[CachedResource]:
        """The resources that name its agent, through any AgentPlatform. It is one of them."""

        if not entry.kind.is_agent:  # A namesake in another namespace counts for nothing.
            return [entry]

        def shares_tenant(other: CachedResource) -> bool:
            return any(a.may_be(b) for a in self._tenants(entry) for b in self._tenants(other))

        return [
            e for e in self._namesakes(entry.claim) if e.claim == entry.claim or shares_tenant(e)
        ]

    def tools_on_their_way(self, platform: str, namespace: str) -> set[str]:
        """Those of the servers that are declared in the operator's namespace, and are not ready."""
        return {
            tool
            for entry in self.connectors.values()
            if (entry.claim.platform, entry.namespace) == (platform, namespace)
            and not (entry.is_ready or entry.is_stopped or entry.is_deleted)
            for tool in entry.tools
        }

    def mailbox_holders(self, mailbox: str) -> Iterator[tuple[str, Tenant]]:
        """Each with its namespace. A first apply has no target yet, and goes where its platform
        leads."""
        for namespace, platform, target in self.mailboxes.holders(mailbox):
            spec = self.spec(platform)
            declared = spec.outermind.url if spec and spec.outermind else ""
            yield namespace, self.tenant(platform, target or declared)

    def tenant(self, platform: str, target: Target | str) -> Tenant:
        """An agent stays in its tenant when its AgentPlatform is deleted, or becomes invalid."""
        return Tenant.at(target, self.tenant_names.get(platform))

    def may_share_tenant(self, a: str | None, b: str) -> bool:
        """For two AgentPlatforms at one URL. A revision of 0.2.0 names none."""
        return self.tenant(a or "", "").may_be(self.tenant(b, ""))

    def uids(self, api: ResourceType) -> set[str]:
        if api == NAMESPACE:
            return set(self._namespaces.values())
        if api == AGENT_STOP:
            return {stop["metadata"]["uid"] for stop in self.stops.values()}
        if api == AGENT_PLATFORM:
            return {platform.uid for platform in self.platforms.values()}
        return {uid for uid, entry in self.agents.items() if entry.kind.api is api}

    def has(self, raw: Json) -> bool:
        known = self.agents.get(raw["metadata"]["uid"])
        return known is not None and known.version >= version_of(raw)

    def put(self, api: ResourceType, raw: Json) -> None:
        metadata = raw["metadata"]
        if api == NAMESPACE:
            self._namespaces[metadata["name"]] = metadata["uid"]
            self._set_labels(metadata["name"], metadata.get("labels", {}))
        elif api == AGENT_STOP:
            known = self.stops.get(metadata["name"])
            if known is None or version_of(known) < version_of(raw):
                self._set_stop(metadata["name"], raw)
        elif api == AGENT_PLATFORM:
            platform = Platform(metadata["uid"], metadata["generation"], parse_platform(raw))
            self._set_platform(metadata["name"], platform)
        elif not self.has(raw):
            self._set_agent(self.agents.get(metadata["uid"]), cached(RECONCILED[api], raw))

    def shrink(self, raw: Json) -> Json:
        return shrink(raw)

    def drop(self, uid: str) -> None:
        if uid in self.agents:
            self._set_agent(self.agents[uid], None)
            return
        for name in _named(uid, {name: found.uid for name, found in self.platforms.items()}):
            self._set_platform(name, None)
        for name in _named(uid, {name: raw["metadata"]["uid"] for name, raw in self.stops.items()}):
            self._set_stop(name, None)
        for name in _named(uid, self._namespaces):
            del self._namespaces[name], self.labels[name]

    def _namesakes(self, claim: Claim) -> list[CachedResource]:
        return [self.agents[uid] for uid in self._named.get((claim.kind, claim.name), ())]

    def _tenants(self, entry: CachedResource) -> list[Tenant]:
        """Where it has applied its agent, and where its AgentPlatform leads now."""
        spec = self.spec(entry.claim.platform)
        declared = entry.kind.target(spec, {"projectId": entry.project}) if spec else None
        targets = filter(None, (entry.applied_to, str(declared or "")))
        return [self.tenant(entry.claim.platform, target) for target in targets]

    def _set_agent(self, old: CachedResource | None, new: CachedResource | None) -> None:
        if old:
            del self.agents[old.uid]
            self.connectors.pop(old.uid, None)
            key = old.claim.kind, old.claim.name
            if rest := tuple(uid for uid in self._named.pop(key) if uid != old.uid):
                self._named[key] = rest
            self.mailboxes.remove(old.mailboxes, old.mailbox_holder)
        if new:
            self.agents[new.uid] = new
            self.connectors |= {} if new.kind.is_agent else {new.uid: new}
            key = new.claim.kind, new.claim.name
            self._named[key] = (*self._named.get(key, ()), new.uid)
            self.mailboxes.add(new.mailboxes, new.mailbox_holder)
        self.references.update(old, new)
        if self.listener:
            self.listener.agent_changed(old, new)

    def _set_platform(self, name: str, platform: Platform | None) -> None:
        if platform == self.platforms.get(name):  # Only its status has changed.
            return
        old_spec = self.spec(name)
        self.platforms.pop(name, None)
        if platform:
            self.platforms[name] = platform
        if spec := self.spec(name):
            self.last_known[name], self.tenant_names[name] = spec, spec.tenant
        if self.listener:
            self.listener.platform_changed(name, old_spec)

    def _set_stop(self, name: str, raw: Json) -> None:
        self.stops.pop(name, None)
        if raw:
            self.stops[name] = raw
        if self.listener:
            self.listener.stop_changed(name)

    def _set_labels(self, namespace: str, labels: dict[str, str]) -> None:
        old, self.labels[namespace] = self.labels.get(namespace), labels
        if self.listener and labels != old:
            self.listener.namespace_changed(namespace)


def _named(uid: str, uids: dict[str, str]) -> list[str]:
    return [name for name, found in uids.items() if found == uid]
