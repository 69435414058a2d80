"""Reads and writes AgentRevisions. None is cached, and every write runs in the background."""

import asyncio
import logging
import secrets
import time
from collections import Counter
from collections.abc import Callable, Coroutine
from contextlib import suppress
from http import HTTPStatus
from typing import Any, TypeVar

from agentpackage.controller.revisions import retention
from agentpackage.core import clock
from agentpackage.core.data import Json, digest
from agentpackage.core.problem import Problem
from agentpackage.core.text import line
from agentpackage.core.validation import check_live
from agentpackage.kube.client import METADATA_ONLY, ONE_METADATA, Kube
from agentpackage.kube.errors import KubeError
from agentpackage.kube.lease import NotLeaderError
from agentpackage.resources import revision as keys
from agentpackage.resources.agent import AgentResource
from agentpackage.resources.names import AGENT_REVISION
from agentpackage.resources.revision import (
    Cause,
    Owner,
    RevisionSpec,
    Stub,
    fitted,
    label_of,
    stored_size,
)

log = logging.getLogger(__name__)

T = TypeVar("T")

# etcd takes 1.5 MiB in one object.
MOST_BYTES = 2**20
LEAST_CHANGE_BYTES = 64 * 2**10
# After a failure, such as a full quota, a resource's revisions are not tried again for this long.
RETRY_SECONDS = 300
# A stop or a deletion that needs to read a revision waits this long for one that is being written.
WRITE_SECONDS = 2


def owner_of(resource: AgentResource[Any]) -> Owner:
    return Owner(resource.namespace, resource.kind.api.kind, label_of(resource.name))


class RevisionStore:
    def __init__(self, kube: Kube, check_lease: Callable[[], None]) -> None:
        self._kube, self._check_lease = kube, check_lease
        # The uid and target of each resource that looked for its revisions, and found none.
        self.searched: dict[Owner, tuple[str, str]] = {}
        # By namespace, since its budget was last checked.
        self.bytes_written: Counter[str] = Counter()
        self._failures: dict[Owner, tuple[float, Problem]] = {}
        self._last_write: dict[Owner, asyncio.Task[Any]] = {}
        # The resource version of the newest revision that we wrote. At 0, any version will do.
        self._written_version = 0

    async def history(self, owner: Owner, target: str) -> list[Stub]:
        """Newest first."""
        if write := self._last_write.get(owner):
            await asyncio.wait([write], timeout=WRITE_SECONDS)
        try:
            stubs = await self._list(owner)
        except KubeError as error:
            if error.status != HTTPStatus.NOT_FOUND:
                raise
            return []
        return [stub for stub in retention.newest_first(stubs) if stub.target == digest(target)]

    async def next_number(self, owner: Owner) -> int | None:
        """None if it cannot be told."""
        if write := self._last_write.get(owner):
            await asyncio.wait([write], timeout=WRITE_SECONDS)
        with suppress(KubeError):
            return None if write and not write.done() else _after(await self._list_cached(owner))
        return None

    async def read(self, namespace: str, name: str) -> RevisionSpec | None:
        raw = await self._kube.get(AGENT_REVISION.path(namespace, name))
        parsed = check_live(RevisionSpec, raw["spec"]) if raw else None
        return None if isinstance(parsed, list) else parsed

    def write(
        self, owner: Owner, spec: RevisionSpec, limit: int, *, is_first: bool = False
    ) -> asyncio.Task[str | None]:
        """The task gives its name, or None if it could not be written. `is_first` saves a list."""
        if spec.cause != Cause.PLAN:
            self.searched.pop(owner, None)
        return self._in_turn(owner, self._write(owner, spec, limit, is_first=is_first))

    def discard(self, owner: Owner, name: str) -> None:
        self._in_turn(owner, self.delete(owner.namespace, name))

    async def delete(self, namespace: str, name: str) -> None:
        """One that is left behind goes with the next sweep."""
        with suppress(KubeError, NotLeaderError):
            self._check_lease()
            await self._kube.request("DELETE", AGENT_REVISION.path(namespace, name))

    def failure(self, owner: Owner) -> Problem | None:
        return self._failures[owner][1] if owner in self._failures else None

    def is_worth_trying(self, owner: Owner) -> bool:
        has_rested = owner not in self._failures or self._failures[owner][0] < time.monotonic()
        return has_rested and owner not in self._last_write

    def forget(self, owner: Owner) -> None:
        self.searched.pop(owner, None)
        self._failures.pop(owner, None)

    @property
    def writes(self) -> list[asyncio.Task[Any]]:
        return list(self._last_write.values())

    def _in_turn(self, owner: Owner, work: Coroutine[None, None, T]) -> asyncio.Task[T]:
        """One resource's writes happen in order, so that their numbers do too."""
        earlier = self._last_write.get(owner)

        async def after_the_earlier() -> T:
            try:
                if earlier:
                    await asyncio.gather(earlier, return_exceptions=True)
                return await work
            finally:
                work.close()
                if self._last_write[owner] is task:
                    del self._last_write[owner]

        task = self._last_write[owner] = asyncio.create_task(after_the_earlier())
        return task

    async def _write(
        self, owner: Owner, spec: RevisionSpec, limit: int, *, is_first: bool
    ) -> str | None:
        history: list[Stub] = []
        try:
            if spec.cause != Cause.PLAN:
                history = [] if is_first else retention.newest_first(await self._list_cached(owner))
                spec = spec.model_copy(update={"number": _after(history)})
            stub = await self._create(owner, spec)
        except (KubeError, NotLeaderError) as error:
            self._note_failure(owner, str(error) or "the Lease was lost")
            return None
        self._failures.pop(owner, None)
        self.bytes_written[owner.namespace] += stub.size
        for old in retention.beyond_limit([stub, *history], limit):
            await self.delete(owner.namespace, old.name)
        return stub.name

    async def _create(self, owner: Owner, spec: RevisionSpec) -> Stub:
        body = _body(owner, spec)
        if int(body["metadata"]["annotations"][keys.BYTES]) > MOST_BYTES:
            body = _body(owner, _cut(spec))
        self._check_lease()
        path = AGENT_REVISION.path(owner.namespace)
        raw = await self._kube.request("POST", path, body, accept=ONE_METADATA)
        self._written_version = max(self._written_version, int(raw["metadata"]["resourceVersion"]))
        return Stub.of(raw)

    def _note_failure(self, owner: Owner, cause: str) -> None:
        # Without the revision's name, which differs in each try.
        message = (
            f"an AgentRevision could not be written: {line(cause.rpartition('forbidden: ')[2])}"
        )
        self._failures[owner] = (
            time.monotonic() + RETRY_SECONDS,
            Problem("revision_not_written", "", message),
        )
        log.warning(
            "%s", message, extra={"resource": f"{owner.kind} {owner.namespace}/{owner.label}"}
        )

    async def _list_cached(self, owner: Owner) -> list[Stub]:
        """From the API server's cache, with all of our own writes, which is enough for a number.

        For a consistent list, an etcd before 3.5.13 reads every revision in the namespace.
        """
        version = str(self._written_version)
        return await self._list(owner, resourceVersion=version, resourceVersionMatch="NotOlderThan")

    async def _list(self, owner: Owner, **query: str) -> list[Stub]:
        path = AGENT_REVISION.path(owner.namespace)
        listing = self._kube.items(path, METADATA_ONLY, labelSelector=owner.selector, **query)
        return [Stub.of(raw) async for raw in listing]


def _after(history: list[Stub]) -> int:
    return max((stub.number for stub in history), default=0) + 1


def _body(owner: Owner, spec: RevisionSpec) -> Json:
    wire = spec.wire()
    return {
        "apiVersion": AGENT_REVISION.api_version,
        "kind": AGENT_REVISION.kind,
        "metadata": {
            # With a random end, so that revisions from a backup never collide with newer ones.
            "name": f"{owner.label}-{spec.number or 'plan'}-{secrets.token_hex(3)}",
            "labels": {
                keys.RESOURCE_LABEL: owner.label,
                keys.KIND_LABEL: owner.kind,
                keys.CAUSE_LABEL: spec.cause,
                keys.TARGET_LABEL: digest(spec.target),
            },
            "annotations": {
                keys.NUMBER: str(spec.number or 0),
                keys.TIME: clock.timestamp("microseconds"),
                keys.BYTES: str(stored_size(wire)),
            },
        },
        "spec": wire,
    }


def _cut(spec: RevisionSpec) -> RevisionSpec:
    """The changes give way, since only the applied spec is needed to protect the agent."""
    whole, rest = spec.changes or [], spec.model_copy(update={"changes": None})
    kept = fitted(whole, max(MOST_BYTES - stored_size(rest.wire()), LEAST_CHANGE_BYTES))
    omitted = len(whole) - len(kept) or None
    return spec.model_copy(update={"changes": kept, "is_cut": True, "omitted": omitted})
