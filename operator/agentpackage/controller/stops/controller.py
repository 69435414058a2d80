"""Looks after each AgentStop: its finalizer, its status, and the agents that have no resource."""

import asyncio
import logging
import math
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from agentpackage.controller import metrics
from agentpackage.controller.index.entry import CachedResource, Claim
from agentpackage.controller.revisions import audit
from agentpackage.controller.services import Services
from agentpackage.controller.status.conditions import (
    MOST_ENTRIES,
    conditions,
    readiness,
    unless_a_repeat,
)
from agentpackage.controller.stops.holds import Stop
from agentpackage.controller.stops.orphans import MOVED, keep_off
from agentpackage.controller.stops.roll import Agent, Roll
from agentpackage.controller.tombstones.tombstone import Tombstone
from agentpackage.core.data import Json, at
from agentpackage.core.reason import Reason
from agentpackage.core.text import count, line
from agentpackage.kube.client import CRD, MERGE_PATCH
from agentpackage.kube.errors import KubeError
from agentpackage.kube.lease import NotLeaderError
from agentpackage.resources import names
from agentpackage.resources.kinds import AGENT_KINDS
from agentpackage.resources.platform import Target

log = logging.getLogger(__name__)

AGENTS = [kind.api.kind for kind in AGENT_KINDS]

POLL_SECONDS = 0.25
# For each namespace.
ORPHANS_AT_ONCE = 4
RETRY_SECONDS = 5
# Of the record in its status. etcd takes 1.5 MiB in all.
MOST_RECORD_BYTES = 2**20
UNSEEN = "its resource is gone, and it has not been checked yet"


class StopController:
    def __init__(self, services: Services, stop: Stop, lifted: Callable[[], None]) -> None:
        self._services, self.stop, self._lifted = services, stop, lifted
        self._path = names.AGENT_STOP.path(name=stop.name)
        # Set whenever something that its status depends on may have changed.
        self.changed = asyncio.Event()
        # Each agent that has no resource: why it may run, and when it is next looked at.
        self._orphans: dict[Agent, tuple[str | None, float]] = {}

    async def run(self) -> None:
        try:
            async with asyncio.TaskGroup() as group:
                group.create_task(self._keep_reporting())
                group.create_task(self._keep_orphans_off(group))
        finally:
            metrics.STOP_MATCHED.remove(self.stop.name)
            metrics.STOP_RUNNING.remove(self.stop.name)

    async def _keep_reporting(self) -> None:
        while True:
            started = time.monotonic()
            self.changed.clear()
            try:
                await self._reconcile()
            except (KubeError, NotLeaderError) as error:
                log.debug("The AgentStop %s is tried again: %r", self.stop.name, error)
                self.changed.set()
            # A large fleet takes long to count, and is counted less often.
            await asyncio.sleep(max(POLL_SECONDS, 4 * (time.monotonic() - started)))
            await self.changed.wait()

    async def _reconcile(self) -> None:
        raw = self._services.cache.stops[self.stop.name]
        finalizers = raw["metadata"].get("finalizers", [])
        if "deletionTimestamp" not in raw["metadata"]:
            if names.LIFT_FINALIZER not in finalizers:
                await self._set_finalizers([*finalizers, names.LIFT_FINALIZER])
            await self._services.unrecorded.search()
            await self._report(raw)
            if at(raw, "status.observedGeneration") != self.stop.generation:
                await self._audit()
        elif names.LIFT_FINALIZER in finalizers and await self._lift():
            await self._set_finalizers([f for f in finalizers if f != names.LIFT_FINALIZER])

    async def _audit(self) -> None:
        stop = self.stop
        by = await self._services.attribution.person(stop.by, may_verify=stop.is_by_cli)
        subject = names.AGENT_STOP.kind, None, stop.name
        what = "made" if stop.generation == 1 else "edited"
        audit.record("stop", subject, f"Stop: {what}", by=by, stopReason=stop.reason)

    async def _lift(self) -> bool:
        """Whether it may go. Until every resource has noted that it was lifted, it must stay."""
        stop = self.stop
        if not stop.is_lifted:
            crd = await self._services.kube.get(CRD.path(name=names.AGENT_STOP.crd_name))
            if at(crd, "metadata.deletionTimestamp"):  # An uninstall, which must start nothing.
                return True
            stop.is_lifted = True
            log.info("The stop is lifted.", extra={"resource": f"AgentStop {stop.name}"})
            self._lifted()
        return not any(stop.name in e.held_by and not e.is_deleted for e in self._entries())

    async def _report(self, raw: Json) -> None:
        stop, old = self.stop, raw.get("status", {})
        self._cover_orphans()
        members, held = dict(self._members()), _record(stop.agents)
        running = [
            {"agent": agent, "why": line(why)} for agent, why in sorted(members.items()) if why
        ]
        metrics.STOP_MATCHED.labels(stop.name).set(len(members))
        metrics.STOP_RUNNING.labels(stop.name).set(len(running))
        reason, message = _verdict(stop, len(members), len(running))
        findings = readiness(reason, message, ready=Reason.STOPPED)
        status = {
            "observedGeneration": stop.generation,
            "conditions": conditions(old, stop.generation, findings),
            "matched": len(members),
            "off": len(members) - len(running),
            **({"running": running[:MOST_ENTRIES]} if running else {}),
            **({} if stop.is_from_0_2_0 else {"stopsOrphans": True}),
            **({"held": held} if held else {}),
        }
        if unless_a_repeat(status, old) != old:
            self._note_write(await self._services.set_status(self._path, stop.uid, status))
        if [c["reason"] for c in old.get("conditions", [])][:1] != [reason]:
            log.info("%s", message, extra={"resource": f"AgentStop {stop.name}", "reason": reason})

    def _members(self) -> Iterator[tuple[str, str | None]]:
        """Each agent that it covers, with why it may still run."""
        owned = {entry.claim for entry in self._services.cache.agents.values() if entry.applied_to}
        for entry in self._entries():
            if entry.applied_to or not (entry.claim in owned or _knows_no_agent(entry)):
                yield f"{entry.claim.kind} {entry.namespace}/{entry.name}", self._why(entry)
        for agent in self._without_resource():
            who = f"{agent.name} at {agent.url}, through the AgentPlatform {agent.platform}"
            yield who, self._orphans.get(agent, (UNSEEN, 0))[0]

    def _why(self, entry: CachedResource) -> str | None:
        if self.stop.name not in entry.held_by:
            return "its stop has yet to be carried out"
        if not entry.reports_stop:
            ready = entry.resource().status.condition("Ready")
            return f"{entry.reason}. {ready.message}" if ready else entry.reason
        if entry.has_failed_check:
            return "it was stopped, but the last check of that failed"
        spec = self._services.cache.spec(entry.claim.platform)
        endpoint = spec and entry.kind.endpoint(spec)
        if endpoint and Target.parse(entry.applied_to).url not in ("", endpoint.url):
            return MOVED.format(entry.claim.platform)
        return None

    def _entries(self) -> list[CachedResource]:
        """Without those that we have let go, which only someone else's finalizer keeps."""
        entries = (self._services.cache.agents[uid] for uid in self.stop.uids)
        return [entry for entry in entries if entry.has_finalizer or not entry.is_deleted]

    def _without_resource(self) -> list[Agent]:
        agents = (self._services.holds.agent_of(e) for e in self._entries() if e.applied_to)
        owned = Roll(self._services.cache, filter(None, agents))
        return [agent for agent in (*self.stop.agents, *self.stop.suspects) if agent not in owned]

    def _cover_orphans(self) -> None:
        cache = self._services.cache

        def is_managed(orphan: Tombstone) -> bool:
            entries = cache.claimants(Claim(orphan.kind, orphan.platform, orphan.agent))
            return any(e.applied_to == orphan.target and not e.is_deleted for e in entries)

        orphans = (t for t in self._services.tombstones if t.is_orphan and t.kind in AGENTS)
        self._services.holds.cover(self.stop, (t for t in orphans if not is_managed(t)))

    async def _keep_orphans_off(self, group: asyncio.TaskGroup) -> None:
        slots: dict[str, asyncio.Semaphore] = defaultdict(
            lambda: asyncio.Semaphore(ORPHANS_AT_ONCE)
        )
        while not self.stop.is_deleted:
            started, orphans = time.monotonic(), self._without_resource()
            self._orphans = {agent: self._orphans.get(agent, (UNSEEN, 0)) for agent in orphans}
            for agent, (why, when) in self._orphans.items():
                if when <= started:
                    self._orphans[agent] = why, math.inf
                    slot = slots[agent.namespace]
                    group.create_task(self._check(agent, slot, was_off=why is None))
            await asyncio.sleep(max(POLL_SECONDS, 20 * (time.monotonic() - started)))

    async def _check(self, agent: Agent, slot: asyncio.Semaphore, *, was_off: bool) -> None:
        async with slot:
            if self.stop.is_deleted:
                return
            why: str | None = UNSEEN
            with suppress(NotLeaderError):
                only_looks = agent not in self.stop.agents
                why = await keep_off(self._services, agent, was_off=was_off, only_looks=only_looks)
        interval = self._services.cache.check_interval(agent.platform)
        pause = min(interval, RETRY_SECONDS) if why else interval
        self._orphans[agent] = why, time.monotonic() + pause
        self.changed.set()

    async def _set_finalizers(self, finalizers: list[str]) -> None:
        version = self._services.cache.stops[self.stop.name]["metadata"]["resourceVersion"]
        patch = {"metadata": {"finalizers": finalizers, "resourceVersion": version}}
        self._services.check_lease()
        self._note_write(await self._services.kube.request("PATCH", self._path, patch, MERGE_PATCH))

    def _note_write(self, stored: Json) -> None:
        if self.stop.name in self._services.cache.stops:
            self._services.cache.put(names.AGENT_STOP, stored)


class StopControllers:
    """One task for each AgentStop, for one term as leader."""

    def __init__(self, services: Services, holds_changed: Callable[[], None]) -> None:
        self._services, self._holds_changed = services, holds_changed
        self._controllers: dict[str, StopController] = {}
        self.tasks: dict[str, asyncio.Task[None]] = {}

    def sync(self, name: str) -> None:
        """An AgentStop was created, written or deleted."""
        holds = self._services.holds
        has_changed, stop = holds.sync(name), holds.stops.get(name)
        if name in self._controllers and self._controllers[name].stop is not stop:
            del self._controllers[name]
            self.tasks.pop(name).cancel()
        if stop and name not in self._controllers:
            self._controllers[name] = StopController(self._services, stop, self._holds_changed)
            self.tasks[name] = asyncio.create_task(_keep(self._controllers[name]))
        if has_changed:
            self._holds_changed()
        self.touch()

    def touch(self) -> None:
        for controller in self._controllers.values():
            controller.changed.set()


async def _keep(controller: StopController) -> None:
    while True:
        try:
            await controller.run()
        except Exception:
            log.exception("Looking after the AgentStop %s failed", controller.stop.name)
            await asyncio.sleep(RETRY_SECONDS)


def _verdict(stop: Stop, matched: int, running: int) -> tuple[Reason, str]:
    if isinstance(stop.spec, list):
        return Reason.INVALID, f"It covers no more agents until this is fixed: {stop.spec[0]}."
    if running:
        how_many = f"{running:,} of {count(matched, 'agent')}"
        return Reason.APPLYING, f"{how_many} may still run; see status.running."
    return Reason.STOPPED, f"It covers {count(matched, 'agent')}, and none runs."


def _knows_no_agent(entry: CachedResource) -> bool:
    """For one that never applied: it could not look, so it says nothing of any agent."""
    could_not_look = entry.reports_stop and entry.is_running is None
    return could_not_look or entry.reason == Reason.NAMESPACE_NOT_ALLOWED


def _record(agents: Iterable[Agent]) -> list[Json]:
    """If they do not all fit, each namespace gets an equal share of the space."""
    used: Counter[str] = Counter()
    lines, groups = [], set()
    for agent in sorted(agents):
        text = agent.name if agent.name == agent.resource else f"{agent.resource}={agent.name}"
        group = agent.kind, agent.platform, agent.target, agent.namespace
        size = len(text.encode()) + 3 + (0 if group in groups else len("".join(group)) + 80)
        groups.add(group)
        used[agent.namespace] += size
        lines.append((used[agent.namespace], size, group, text))
    allowance, kept = MOST_RECORD_BYTES, defaultdict(list)
    for _, size, group, text in sorted(lines):
        if (allowance := allowance - size) > 0:
            kept[group].append(text)
    fields = ("kind", "platform", "target", "namespace")
    return [
        {**dict(zip(fields, group, strict=True)), "names": texts}
        for group, texts in sorted(kept.items())
    ]
