"""Decides when each resource is reconciled, for one term as leader."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Hashable, Iterable
from functools import partial
from http import HTTPStatus
from typing import Any

from agentpackage.controller import metrics
from agentpackage.controller.cached import CachedResource
from agentpackage.controller.history.arrivals import Arrivals
from agentpackage.controller.history.store import owner_of
from agentpackage.controller.history.sweeper import Sweeper
from agentpackage.controller.platforms.health import HealthChecks
from agentpackage.controller.reconcile.reconciler import reconcile
from agentpackage.controller.reconcile.reconciliation import Context, OvertakenError, Reconciliation
from agentpackage.controller.scheduling import timing
from agentpackage.controller.scheduling.lock import AgentLock
from agentpackage.controller.scheduling.queue import LONGEST_RECONCILE, Lane, Queue
from agentpackage.core.data import at
from agentpackage.kube.errors import KubeError
from agentpackage.kube.lease import NotLeaderError
from agentpackage.resources.platform import DEFAULT_INTERVAL, PlatformSpec, Target
from agentpackage.transport.budget import Budget

log = logging.getLogger(__name__)

# What the API server answers when the resource is gone, or has changed under a write.
STALE = (HTTPStatus.NOT_FOUND, HTTPStatus.CONFLICT)
# On a clean stop, reconciles that are under way get this long. Cutting one short is safe too.
GRACE_SECONDS = 1.0
PACE = {"check_interval_seconds", "requests_per_second"}


class Dispatcher:
    def __init__(self, context: Context) -> None:
        self._context, self._cache = context, context.cache
        self._health = HealthChecks(context)
        self.queues: dict[tuple[str, str], Queue] = {}  # by platform and vendor
        self.checked_at: dict[str, float] = {}
        self._timers: dict[str, asyncio.TimerHandle] = {}
        self._failures: Counter[str] = Counter()
        # By the uid and by the claim of each reconcile under way.
        self._locks: dict[Hashable, AgentLock] = {}

    async def run(self) -> None:
        context = self._context
        arrivals = Arrivals(context.kube, context.revisions, self._wake, self._resume_all)
        await asyncio.gather(context.last_known.load(), arrivals.probe())
        self._cache.listener = self
        try:
            self._resume_all()
            async with asyncio.TaskGroup() as group:
                group.create_task(arrivals.run())
                group.create_task(Sweeper(context.kube, self._cache, context.revisions).run())
        finally:
            self._cache.listener = None
            await self._wind_down()

    def agent_changed(self, old: CachedResource | None, new: CachedResource | None) -> None:
        if new and (old is None or old.request != new.request):
            self._failures.pop(new.uid, None)
            self.checked_at.setdefault(new.uid, time.monotonic())
            self._add(new.uid, Lane.STOP if new.is_stopped else Lane.EDIT)
        elif old and new and new.lacks_finalizer and not old.lacks_finalizer:
            self._wake(new.uid)
        if old and (new is None or old.claim != new.claim):
            for other in self._cache.claimants(old.claim):
                self._add(other.uid, Lane.EDIT)
        if old and new is None:
            self._forget(old)

    def platform_changed(self, name: str, old: PlatformSpec | None) -> None:
        self._health.restart(name)
        entries = [entry for entry in self._cache.agents.values() if entry.claim.platform == name]
        new = self._cache.spec(name)
        if old and new and old.model_dump(exclude=PACE) == new.model_dump(exclude=PACE):
            for entry in entries:
                self._resume(entry)
        else:
            self._recheck(entries)

    def namespace_changed(self, name: str) -> None:
        inside = [entry for entry in self._cache.agents.values() if entry.namespace == name]
        self._recheck(other for entry in inside for other in self._cache.claimants(entry.claim))

    def _wake(self, uid: str) -> None:
        if entry := self._cache.agents.get(uid):
            self._add(uid, Lane.STOP if entry.must_stop else Lane.EDIT)

    def _resume_all(self) -> None:
        """At the start, and again when the revisions' CRD or role has come or gone."""
        if self._cache.listener is self:
            for name in self._cache.platforms:
                self._health.restart(name)
            for entry in self._cache.agents.values():
                self._resume(entry)

    def _resume(self, entry: CachedResource) -> None:
        """A resource whose status is up to date waits for its place in the interval."""
        self.checked_at.setdefault(entry.uid, time.monotonic())
        platform = self._cache.spec(entry.claim.platform)
        endpoint = platform and entry.kind.endpoint(platform)
        has_moved = endpoint and entry.target and Target.parse(entry.target).url != endpoint.url
        if entry.is_pending or entry.lacks_finalizer or has_moved:
            self._wake(entry.uid)
        elif entry.lacks_revision and not self._context.revisions.missing:
            self._add(entry.uid, Lane.CHECK)  # Soon, before an edit takes the applied spec away.
        else:
            self._check_later(entry)

    def _recheck(self, entries: Iterable[CachedResource]) -> None:
        for entry in entries:
            routine = Lane.RETRY if entry.is_pending else Lane.CHECK
            self._add(entry.uid, Lane.STOP if entry.must_stop else routine)

    def _add(self, uid: str, lane: Lane) -> None:
        if self._cache.listener is not self or (entry := self._cache.agents.get(uid)) is None:
            return
        # Resources that name no platform that exists share a queue, so that they cannot add more.
        name = entry.claim.platform if entry.claim.platform in self._cache.platforms else ""
        if (endpoint := (name, entry.kind.vendor)) not in self.queues:
            self.queues[endpoint] = Queue(name, self._work, partial(self._slack_in, *endpoint))
        self.queues[endpoint].add(uid, lane)

    def _budget(self, name: str, vendor: str) -> Budget | None:
        spec = self._cache.spec(name)
        return self._context.connections.get(name, spec, vendor).budget if spec else None

    def _slack_in(self, name: str, vendor: str) -> float:
        return budget.slack_in() if (budget := self._budget(name, vendor)) else 0.0

    async def _work(self, uid: str, lane: Lane) -> None:
        if (entry := self._cache.agents.get(uid)) is None:
            return
        if lock := self._locks.get(uid) or self._locks.get(entry.claim):
            lock.wait(uid, lane)
            return
        lock = self._locks[uid] = self._locks[entry.claim] = AgentLock(
            Reconciliation(self._context, entry), lane
        )
        try:
            await self._reconcile(entry, lock.run, lane)
        finally:
            del self._locks[uid], self._locks[entry.claim]
            for waiting in lock.waiting:
                self._add(*waiting)

    async def _reconcile(self, entry: CachedResource, run: Reconciliation[Any], lane: Lane) -> None:
        started, result, must_retry = time.monotonic(), "Error", True
        try:
            async with asyncio.timeout(LONGEST_RECONCILE):
                outcome = await reconcile(run)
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
            result = "Released" if outcome is None else outcome.reason or "Unchanged"
            has_failed = bool(outcome and outcome.failed)
            # A routine check that failed changed nothing, and waits for its next place.
            must_retry = has_failed and not (result == "Unchanged" and lane is Lane.CHECK)
            if not has_failed and entry.uid in self.checked_at:
                self.checked_at[entry.uid] = started
        metrics.count_reconcile(entry.claim.kind, result, time.monotonic() - started)
        self._plan_next(entry.uid, must_retry=must_retry)

    async def _refresh(self, entry: CachedResource) -> bool:
        """Read the resource again, and say whether our copy was indeed out of date."""
        try:
            raw = await self._context.kube.get(entry.kind.api.path(entry.namespace, entry.name))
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
            delay = timing.backoff(self._failures[uid], self._interval(entry))
            if (
                budget := self._budget(entry.claim.platform, entry.kind.vendor)
            ) and budget.paused_for:
                delay = budget.paused_for
            self._later(uid, delay, Lane.STOP if entry.must_stop else Lane.RETRY)
        else:
            self._failures.pop(uid, None)
            self._check_later(entry)

    def _check_later(self, entry: CachedResource) -> None:
        delay = timing.next_check(entry.uid, self._interval(entry), time.time())
        self._later(entry.uid, delay, Lane.CHECK)

    def _interval(self, entry: CachedResource) -> int:
        spec = self._cache.spec(entry.claim.platform)
        return spec.check_interval_seconds if spec else DEFAULT_INTERVAL

    def _later(self, uid: str, delay: float, lane: Lane) -> None:
        if timer := self._timers.get(uid):
            timer.cancel()
        self._timers[uid] = asyncio.get_running_loop().call_later(delay, self._add, uid, lane)

    def _forget(self, entry: CachedResource) -> None:
        resource, uid, revisions = entry.resource(), entry.uid, self._context.revisions
        revisions.forget(owner_of(resource))
        if plan := at(resource.raw, "status.plan.revision"):
            revisions.discard(owner_of(resource), plan)
        self._failures.pop(uid, None)
        self.checked_at.pop(uid, None)
        if timer := self._timers.pop(uid, None):
            timer.cancel()

    async def _wind_down(self) -> None:
        for queue in self.queues.values():
            queue.clear()
        running = [task for queue in self.queues.values() for task in queue.running]
        if running:
            await asyncio.wait(running, timeout=GRACE_SECONDS)
        if writes := self._context.revisions.writes:
            await asyncio.wait(writes, timeout=GRACE_SECONDS)
        tasks = [*running, *self._context.revisions.writes, *self._health.tasks.values()]
        for task in tasks:
            task.cancel()
        for timer in self._timers.values():
            timer.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
