"""Which agents each AgentStop holds.

A resource is held if it matches the stop's spec, or if its agent ever did. The second is recorded
by the agent's name on the platform, so nothing that a team does to its resources undoes it.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from agentpackage.controller.cache import Cache
from agentpackage.controller.index.entry import CachedResource
from agentpackage.controller.stops.roll import Agent, Roll
from agentpackage.controller.tombstones.tombstone import Tombstone
from agentpackage.core.data import Json, at
from agentpackage.core.problem import Problem
from agentpackage.core.validation import check_live
from agentpackage.resources.names import CLI_MANAGER, STOPPED_BY
from agentpackage.resources.platform import Target
from agentpackage.resources.stop import StopSpec, StopStatus, parse_stop


@dataclass
class Stop:
    name: str
    uid: str
    agents: Roll
    generation: int = 0
    spec: StopSpec | list[Problem] = field(default_factory=list)
    is_deleted: bool = False
    # Its deletion has been seen, and the resources that it held are being told.
    is_lifted: bool = False
    by: str | None = None
    # Admission checks the name on one that `agentpkg` made. Any other may come from a backup, and
    # an edit may be anyone's.
    is_by_cli: bool = False
    uids: set[str] = field(default_factory=set)
    # It then stops no orphan, since an upgrade must switch nothing off. And its record has one
    # entry for namesakes at one URL, which may be any tenant's.
    is_from_0_2_0: bool = False
    # The orphans that it may be about, and only reports on.
    suspects: Iterable[Agent] = ()

    @property
    def reason(self) -> str:
        return "its spec is not valid" if isinstance(self.spec, list) else self.spec.reason


class Holds:
    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self.stops: dict[str, Stop] = {}

    def of(self, uid: str) -> list[Stop]:
        return [
            stop
            for _, stop in sorted(self.stops.items())
            if uid in stop.uids and not stop.is_lifted
        ]

    def names(self, uid: str) -> tuple[str, ...]:
        return tuple(stop.name for stop in self.of(uid))

    def was_lifted(self, name: str) -> bool:
        return name in self.stops and self.stops[name].is_lifted

    def sync(self, name: str) -> bool:
        """Takes in the cache's copy of an AgentStop, and says whether that changes anything."""
        if (raw := self._cache.stops.get(name)) is None:
            return self.stops.pop(name, None) is not None
        metadata, stop = raw["metadata"], self.stops.get(name)
        if stop is None or stop.uid != metadata["uid"]:
            stop = self.stops[name] = Stop(name, metadata["uid"], Roll(self._cache, _recorded(raw)))
            has_status = at(raw, "status.matched") is not None
            stop.is_from_0_2_0 = has_status and not at(raw, "status.stopsOrphans")
        stop.by = metadata.get("annotations", {}).get(STOPPED_BY)
        managers = (entry["manager"] for entry in metadata.get("managedFields", ()))
        stop.is_by_cli = CLI_MANAGER in managers and metadata["generation"] == 1
        if stop.generation == metadata["generation"]:
            return False
        stop.generation, stop.spec = metadata["generation"], parse_stop(raw)
        stop.is_deleted = "deletionTimestamp" in metadata
        for _ in range(2):  # The second finds other resources of the agents that the first found.
            for entry in self._cache.agents.values():
                self._match(stop, entry, may_have_changed=True)
        return True

    def update(self, old: CachedResource | None, new: CachedResource | None) -> None:
        """`old` is None if what the resource is matched by may have changed in some other way."""
        for stop in self.stops.values():
            if new:
                is_same = old is not None and (old.labelling, old.claim) == (
                    new.labelling,
                    new.claim,
                )
                self._match(stop, new, may_have_changed=not is_same)
            elif old:
                stop.uids.discard(old.uid)

    def cover(self, stop: Stop, orphans: Iterable[Tombstone]) -> None:
        """An orphan is matched as its resource would have been."""
        stop.suspects = suspects = Roll(self._cache)
        if isinstance(spec := stop.spec, list) or stop.is_deleted:
            return
        for orphan in orphans:
            where = orphan.platform, orphan.target, orphan.namespace, orphan.resource
            agent = Agent(orphan.kind, Target.parse(orphan.target).url, orphan.agent, *where)
            labels = self._cache.labels.get(orphan.namespace, orphan.namespace_labels)
            names, own = {orphan.resource, orphan.agent}, orphan.labels
            if agent in stop.agents or not spec.covers(orphan.platform, names, labels):
                continue
            if spec.selector and own is not None and not spec.selector.matches(own):
                continue
            is_sure = not stop.is_from_0_2_0 and (own is not None or not spec.selector)
            (stop.agents if is_sure else suspects).add(agent)

    def agent_of(self, entry: CachedResource) -> Agent | None:
        platform = self._cache.spec(entry.claim.platform)
        endpoint = platform and entry.kind.endpoint(platform)
        url = Target.parse(entry.applied_to).url or (endpoint.url if endpoint else None)
        where = entry.claim.platform, entry.applied_to, entry.namespace, entry.name
        return Agent(entry.claim.kind, url, entry.claim.name, *where) if url else None

    def _match(self, stop: Stop, entry: CachedResource, *, may_have_changed: bool) -> None:
        agent = self.agent_of(entry)
        is_held = entry.uid in stop.uids or stop.name in entry.held_by
        if not (is_held or stop.is_deleted):
            is_on_record = agent and stop.agents.may_have(agent, in_any_tenant=stop.is_from_0_2_0)
            is_held = is_on_record or (may_have_changed and self._covers(stop, entry))
        if is_held:
            stop.uids.add(entry.uid)
            # Only its owner can put an agent on record. Any resource can name one.
            if agent and entry.applied_to:
                stop.agents.add(agent)

    def _covers(self, stop: Stop, entry: CachedResource) -> bool:
        if isinstance(spec := stop.spec, list) or not entry.kind.is_agent:
            return False
        labels = self._cache.labels.get(entry.namespace, {})
        if not spec.covers(entry.claim.platform, {entry.name, entry.claim.name}, labels):
            return False
        return not spec.selector or spec.selector.matches(
            entry.resource().metadata.get("labels", {})
        )


def _recorded(raw: Json) -> Iterator[Agent]:
    status = check_live(StopStatus, at(raw, "status") or {})
    for group in [] if isinstance(status, list) else status.held or []:
        url, where = Target.parse(group.target).url, (group.platform, group.target, group.namespace)
        for text in group.names:
            resource, is_other, name = text.partition("=")
            yield Agent(group.kind, url, name if is_other else resource, *where, resource)
