"""Decides when each resource is reconciled, for one term as leader."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import replace
from functools import partial
from http import HTTPStatus

from agentpackage.controller import connectors, metrics
from agentpackage.controller.index.entry import CachedResource, Claim
from agentpackage.controller.platforms.health import HealthChecks
from agentpackage.controller.reconcile.actions import delete
from agentpackage.controller.reconcile.reconciler import reconcile
from agentpackage.controller.revisions.store import owner_of
from agentpackage.controller.revisions.sweeper import Sweeper
from agentpackage.controller.revisions.watch import RevisionWatch
from agentpackage.controller.scheduling import timing
from agentpackage.controller.scheduling.lock import AgentLock
from agentpackage.controller.scheduling.queue import LONGEST_RECONCILE, Lane, Queue
from agentpackage.controller.scheduling.read_backs import ReadBacks
from agentpackage.controller.services import Services
from agentpackage.controller.status.outcome import RELEASED, Outcome
from agentpackage.controller.status.patches import OvertakenError
from agentpackage.controller.stops.controller import StopControllers
from agentpackage.controller.tombstones.tombstone import Tombstone
from agentpackage.core import tracing
from agentpackage.core.data import at
from agentpackage.kube.errors import KubeError
from agentpackage.kube.lease import NotLeaderError
from agentpackage.kube.retrying import persistently
from agentpackage.resources import names
from agentpackage.resources.platform import PlatformSpec, Target
from agentpackage.transport.budget import Budget

log = logging.getLogger(__name__)

# What the API server answers when the resource is gone, or has changed under a write.
STALE = (HTTPStatus.NOT_FOUND, HTTPStatus.CONFLICT)
# On a clean stop, reconciles that are under way get this long. Cutting one short is safe too.
GRACE_SECONDS = 1.0
PACE = {"check_interval_seconds", "requests_per_second"}


class Dispatcher:
    def __init__(self, services: Services) -> None:
        self._services, self._cache = services, services.cache
        self._keys = connectors.KeyCopier(services)
        self._health = HealthChecks(services)
        self._stops = StopControllers(services, self._holds_changed)
        self.queues: dict[tuple[str, str], Queue] = {}  # by platform and vendor
        self.checked_at: dict[str, float] = {}
        self._timers: dict[str, asyncio.TimerHandle] = {}
        self._failures: Counter[str] = Counter()
        self._read_backs = ReadBacks(partial(self._add, lane=Lane.EDIT))
        self._corrected: set[str] = set()  # The uids whose last pass put drift back.
        # By the uid and by the claim of each reconcile under way.
        self._locks: dict[Hashable, AgentLock] = {}

    async def run(self) -> None:
        services = self._services
        watch = RevisionWatch(services, self._wake, self._tombstone_changed)
        await asyncio.gather(services.last_known.load(), watch.catch_up())
        self._cache.listener = self
        try:
            for name in self._cache.stops:
                self._stops.sync(name)
            for name in self._cache.platforms:
                self._health.restart(name)
            for entry in self._cache.agents.values():
                self._resume(entry)
            async with asyncio.TaskGroup() as group:
                group.create_task(watch.run())
                group.create_task(self._keys.run())
                group.create_task(services.tombstones.run())
                group.create_task(persistently("find lost orphans", services.unrecorded.search))
                group.create_task(Sweeper(services.kube, self._cache, services.revisions).run())
        finally:
            self._cache.listener = None
            await self._wind_down()

    def agent_changed(self, old: CachedResource | None, new: CachedResource | None) -> None:
        self._services.holds.update(old, new)
        self._stops.touch()
        if old and new and _has_lost_its_stop(old, new):
            self._services.vanished_stops[new.uid] = old.resource().annotation(names.STOP) or ""
        if new and (old is None or old.asked != new.asked):
            self._failures.pop(new.uid, None)
            self.checked_at.setdefault(new.uid, time.monotonic())
            is_stop = new.is_stopped or self._must_stop(new)
            self._overtake(new.uid, by_stop=is_stop)
            self._add(new.uid, Lane.STOP if is_stop else Lane.EDIT)
        elif new and self._is_out_of_step(new):
            if self._must_stop(new):
                self._overtake(new.uid, by_stop=True)
            self._wake(new.uid)
        if (either := new or old) and not either.kind.is_agent:
            self._keys.is_due.set()
        self._recheck(list(connectors.due(self._cache, self._services.namespace, old, new)))
        references = self._cache.references
        for other in filter(references.is_due, list(references.affected(old, new))):
            self._wake(other.uid)
        if old and (new is None or old.claim != new.claim):
            for other in self._cache.rivals(old):
                self._add(other.uid, Lane.EDIT)
        if old and new is None:
            self._overtake(old.uid, by_stop=False)
            delete.note_if_vanished(self._services, old)
            self._forget(old)

    def platform_changed(self, name: str, old: PlatformSpec | None) -> None:
        self._health.restart(name)
        entries = [entry for entry in self._cache.agents.values() if entry.claim.platform == name]
        for entry in entries:
            self._services.holds.update(None, entry)
        new = self._cache.spec(name)
        if old and new and old.model_dump(exclude=PACE) == new.model_dump(exclude=PACE):
            for entry in entries:
                self._resume(entry)
        else:
            self._recheck(entries)

    def namespace_changed(self, name: str) -> None:
        inside = [entry for entry in self._cache.agents.values() if entry.namespace == name]
        for entry in inside:
            self._services.holds.update(None, entry)
        self._stops.touch()
        self._recheck(other for entry in inside for other in self._cache.rivals(entry))

    def stop_changed(self, name: str) -> None:
        self._stops.sync(name)

    def _tombstone_changed(self, tombstone: Tombstone) -> None:
        self._stops.touch()
        claim = Claim(tombstone.kind, tombstone.platform, tombstone.agent)
        refused = (entry for entry in self._cache.agents.values() if entry.waits_for_tombstone)
        freed = (e for e in refused if tombstone.mailboxes or e.namespace == tombstone.namespace)
        self._recheck([*self._cache.claimants(claim), *freed])

    def _holds_changed(self) -> None:
        for entry in self._cache.agents.values():
            if self._services.holds.names(entry.uid) != entry.held_by:
                self._overtake(entry.uid, by_stop=self._must_stop(entry))
                self._wake(entry.uid)

    def _must_stop(self, entry: CachedResource) -> bool:
        held_by = self._services.holds.names(entry.uid)
        is_stopped = entry.is_stopped or held_by or entry.uid in self._services.vanished_stops
        return bool(is_stopped) and not (entry.reports_stop and set(held_by) <= set(entry.held_by))

    def _is_out_of_step(self, entry: CachedResource) -> bool:
        """Whether something of ours on it is missing or left over, though nobody asked."""
        is_held_as_noted = self._services.holds.names(entry.uid) == entry.held_by
        is_untidy = entry.lacks_finalizer or entry.has_stray_name or entry.stop_owners.must_change
        is_untidy = is_untidy or entry.shares_fields
        return is_untidy or not is_held_as_noted or self._cache.references.is_due(entry)

    def _overtake(self, uid: str, *, by_stop: bool) -> None:
        if lock := self._locks.get(uid):
            lock.overtake(by_stop=by_stop)

    def _wake(self, uid: str) -> None:
        if entry := self._cache.agents.get(uid):
            self._add(uid, Lane.STOP if self._must_stop(entry) else Lane.EDIT)

    def _resume(self, entry: CachedResource) -> None:
        """A resource whose status is up to date waits for its place in the interval."""
        self.checked_at.setdefault(entry.uid, time.monotonic())
        platform = self._cache.spec(entry.claim.platform)
        endpoint = platform and entry.kind.endpoint(platform)
        has_moved = endpoint and entry.target and Target.parse(entry.target).url != endpoint.url
        if entry.is_pending or self._is_out_of_step(entry) or has_moved:
            self._wake(entry.uid)
        elif entry.applied_to and not entry.has_revision:
            self._add(entry.uid, Lane.CHECK)  # Soon, before an edit takes the applied spec away.
        else:
            self._check_later(entry)

    def _recheck(self, entries: Iterable[CachedResource]) -> None:
        for entry in entries:
            routine = Lane.RETRY if entry.is_pending else Lane.CHECK
            self._add(entry.uid, Lane.STOP if self._must_stop(entry) else routine)

    def _add(self, uid: str, lane: Lane) -> None:
        if self._cache.listener is self and (entry := self._cache.agents.get(uid)):
            if lane is Lane.STOP:
                self._read_backs.untried[uid] = self._stop_group(entry)
            self._queue(entry).add(uid, lane, entry.namespace)

    def _stop_group(self, entry: CachedResource) -> Hashable:
        """On one endpoint: all that AgentStops hold, or else one namespace's own stops."""
        return self._queue(entry), None if self._services.holds.of(entry.uid) else entry.namespace

    def _other_stops_wait(self, entry: CachedResource) -> bool:
        has_backlog = bool(self._queue(entry).waiting[Lane.STOP])
        return has_backlog or self._read_backs.are_waiting(self._stop_group(entry))

    def _queue(self, entry: CachedResource) -> Queue:
        # Resources that name no platform that exists share a queue, so that they cannot add more.
        name = entry.claim.platform if entry.claim.platform in self._cache.platforms else ""
        if (endpoint := (name, entry.kind.vendor)) not in self.queues:
            self.queues[endpoint] = Queue(name, self._work, partial(self._slack_in, *endpoint))
        return self.queues[endpoint]

    def _budget(self, name: str, vendor: str) -> Budget | None:
        spec = self._cache.spec(name)
        return self._services.connections.get(name, spec, vendor).budget if spec else None

    def _slack_in(self, name: str, vendor: str) -> float:
        return budget.slack_in() if (budget := self._budget(name, vendor)) else 0.0

    async def _work(self, uid: str, lane: Lane) -> None:
        if (entry := self._cache.agents.get(uid)) is None:
            return
        # Anyone can name an agent. One that does not own it must not keep its owner waiting.
        rivals = () if entry.applied_to else self._cache.claimants(entry.claim)
        keys = (uid,) if any(rival.applied_to for rival in rivals) else (uid, entry.claim)
        if lock := next(filter(None, map(self._locks.get, keys)), None):
            lock.wait(uid, lane)
            return
        lock = AgentLock(partial(self._other_stops_wait, entry))
        self._locks.update(dict.fromkeys(keys, lock))
        try:
            await self._reconcile(entry, lock, lane)
        finally:
            for key in keys:
                del self._locks[key]
            if lane is Lane.STOP:
                self._read_backs.tried(uid)
            for waiting in sorted(lock.waiting.items(), key=lambda waiting: waiting[1]):
                self._add(*waiting)

    async def _reconcile(self, entry: CachedResource, lock: AgentLock, lane: Lane) -> None:
        started, result, must_retry = time.monotonic(), "Error", True
        try:
            async with asyncio.timeout(LONGEST_RECONCILE):
                request = await self._services.read(entry)
                if request.entry.claim != entry.claim:  # Reading a large one updates the cache.
                    raise OvertakenError
                if entry.uid in self._corrected:
                    self._corrected.remove(entry.uid)
                    request = replace(request, follows_correction=True)
                lock.gives_way = not request.resource.is_stopped
                with tracing.trace("reconcile", _attributes(entry)) as span:
                    outcome = await reconcile(self._services, request, lock)
                    span["agentpackage.reason"] = outcome.reason and outcome.reason.value
                    span["error.type"] = outcome.error and outcome.error.reason.value
        except OvertakenError:
            self._add(entry.uid, lane)
            return
        except NotLeaderError:  # A renewal that is under way may yet save the term.
            pass
        except KubeError as error:
            if error.status in STALE and await self._refresh(entry):
                self._add(entry.uid, lane)
                return
            log.warning("%s", error, extra={"resource": str(entry.resource())})
        except Exception:
            log.exception("The reconcile failed", extra={"resource": str(entry.resource())})
        else:
            result = "Released" if outcome is RELEASED else outcome.reason or "Unchanged"
            # A routine check that failed changed nothing, and waits for its next place.
            must_retry = outcome.failed and not (outcome.reason is None and lane is Lane.CHECK)
            if not outcome.failed and entry.uid in self.checked_at:
                self.checked_at[entry.uid] = started
            self._follow_up(entry, lane, outcome)
        metrics.RECONCILES.labels(entry.claim.kind, result).inc()
        metrics.RECONCILE_SECONDS.labels(entry.claim.kind).observe(time.monotonic() - started)
        self._plan_next(entry.uid, must_retry=must_retry)

    def _follow_up(self, entry: CachedResource, lane: Lane, outcome: Outcome) -> None:
        if outcome.corrected:
            self._corrected.add(entry.uid)
        if outcome.again and lane is Lane.STOP:
            self._read_backs.put_off(entry.uid, self._stop_group(entry))
        elif outcome.again:
            self._add(entry.uid, Lane.EDIT)

    async def _refresh(self, entry: CachedResource) -> bool:
        """Read the resource again, and say whether our copy was indeed out of date."""
        try:
            raw = await self._services.kube.get(entry.kind.api.path(entry.namespace, entry.name))
        except KubeError:
            return False
        if raw is None or raw["metadata"]["uid"] != entry.uid:
            self._cache.drop(entry.uid)
        elif entry.uid in self._cache.agents:
            self._cache.put(entry.kind.api, raw)
        current = self._cache.agents.get(entry.uid)
        return current is None or current.version != entry.version

    def _plan_next(self, uid: str, *, must_retry: bool) -> None:
        if (entry := self._cache.agents.get(uid)) is None:
            return
        if must_retry:
            self._failures[uid] += 1
            budget = self._budget(entry.claim.platform, entry.kind.vendor)
            pause = budget.paused_for if budget else 0
            delay = pause or timing.backoff(self._failures[uid], self._interval(entry))
            self._later(uid, delay, Lane.STOP if self._must_stop(entry) else Lane.RETRY)
        else:
            self._failures.pop(uid, None)
            self._check_later(entry)

    def _check_later(self, entry: CachedResource) -> None:
        delay = timing.next_check(entry.uid, self._interval(entry), time.time())
        self._later(entry.uid, delay, Lane.CHECK)

    def _interval(self, entry: CachedResource) -> int:
        return self._cache.check_interval(entry.claim.platform)

    def _later(self, uid: str, delay: float, lane: Lane) -> None:
        if timer := self._timers.get(uid):
            timer.cancel()
        self._timers[uid] = asyncio.get_running_loop().call_later(delay, self._add, uid, lane)

    def _forget(self, entry: CachedResource) -> None:
        resource, uid, revisions = entry.resource(), entry.uid, self._services.revisions
        revisions.forget(owner_of(resource))
        if plan := at(resource.raw, "status.plan.revision"):
            revisions.discard(owner_of(resource), plan)
        for queue in self.queues.values():
            queue.discard(uid)
        self._services.vanished_stops.pop(uid, None)
        self._services.unsent_first_applies.discard(uid)
        self._services.released.discard(uid)
        self._failures.pop(uid, None)
        self._corrected.discard(uid)
        self._read_backs.tried(uid)
        self.checked_at.pop(uid, None)
        if timer := self._timers.pop(uid, None):
            timer.cancel()

    async def _wind_down(self) -> None:
        for queue in self.queues.values():
            queue.clear()
        running = [task for queue in self.queues.values() for task in queue.running]
        if running:
            await asyncio.wait(running, timeout=GRACE_SECONDS)
        if writes := self._services.revisions.writes:
            await asyncio.wait(writes, timeout=GRACE_SECONDS)
        tasks = [*running, *self._services.revisions.writes]
        tasks += [*self._health.tasks.values(), *self._stops.tasks.values()]
        for task in tasks:
            task.cancel()
        for timer in self._timers.values():
            timer.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


def _attributes(entry: CachedResource) -> tracing.Attributes:
    return {
        "k8s.namespace.name": entry.namespace,
        "agentpackage.kind": entry.claim.kind,
        "agentpackage.name": entry.name,
        "agentpackage.platform": entry.claim.platform,
    }


def _has_lost_its_stop(old: CachedResource, new: CachedResource) -> bool:
    was_ours_to_keep = old.is_stopped and old.has_finalizer and not old.stop_owners.is_declared
    return was_ours_to_keep and not (new.is_stopped or new.has_finalizer or new.is_deleted)
