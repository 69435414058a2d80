"""An agent resource as the cache keeps it: packed, beside the few facts that scheduling needs."""

import json
import zlib
from dataclasses import dataclass
from sys import intern
from typing import Any, NamedTuple

from agentpackage.core.data import Json, at, items_at, without
from agentpackage.core.plan import Effect
from agentpackage.core.reason import PROGRESSING, Reason
from agentpackage.resources import names
from agentpackage.resources.agent import AgentResource
from agentpackage.resources.kinds import AgentKind

REQUESTS = (names.APPROVE, names.STOP, names.SYNC)


class Claim(NamedTuple):
    """An agent. Only one resource may own it, and only one worker may touch it at a time."""

    kind: str
    platform: str
    name: str


@dataclass(frozen=True, slots=True)
class CachedResource:
    kind: AgentKind[Any]
    uid: str
    namespace: str
    name: str
    version: int
    claim: Claim
    # Changes when a user asks for something, and not when we write.
    request: int
    is_stopped: bool
    is_pending: bool
    target: str
    reason: str
    has_drift: bool
    drift_widens: bool
    is_running: bool | None
    # Applied, and without what the operator gives every applied resource.
    lacks_finalizer: bool
    lacks_revision: bool
    packed: bytes

    def resource(self) -> AgentResource[Any]:
        return AgentResource(self.kind, json.loads(zlib.decompress(self.packed)))

    @property
    def must_stop(self) -> bool:
        return self.is_stopped and self.reason != Reason.STOPPED


def cached(kind: AgentKind[Any], raw: Json) -> CachedResource:
    """Reads raw fields only: it runs for each event, where the models would be too slow."""
    metadata, status = without(raw["metadata"], "managedFields"), raw.get("status", {})
    # kubectl's own annotation is a second copy of the spec.
    annotations = metadata["annotations"] = {
        key: value
        for key, value in metadata.get("annotations", {}).items()
        if key in (*REQUESTS, names.FIRST_APPLY, *names.GIT_REVISIONS)
    }
    ready = (c["reason"] for c in items_at(status, "conditions") if c["type"] == "Ready")
    running = (c["status"] for c in items_at(status, "conditions") if c["type"] == "Running")
    is_held = names.FINALIZER in metadata.get("finalizers", ()) or "deletionTimestamp" in metadata
    reason, drift = intern(next(ready, "")), items_at(status, "drift")
    agent = at(status, "applied.name") or kind.format.name(kind.to_document(raw))
    packed = json.dumps({**raw, "metadata": metadata}, separators=(",", ":"))
    return CachedResource(
        kind=kind,
        uid=metadata["uid"],
        namespace=intern(metadata["namespace"]),
        name=metadata["name"],
        version=version_of(raw),
        claim=Claim(kind.api.kind, intern(at(raw, "spec.sync.platform") or "default"), agent),
        request=hash((metadata["generation"], *map(annotations.get, REQUESTS))),
        is_stopped=names.STOP in annotations,
        is_pending=_is_pending(metadata, status, reason),
        target=intern(at(status, "applied.target") or "") if "appliedVersion" in status else "",
        reason=reason,
        has_drift=bool(drift),
        drift_widens=any(change["effect"] == Effect.WIDENS for change in drift),
        is_running={"True": True, "False": False}.get(next(running, "")),
        lacks_finalizer="applied" in status and not is_held,
        lacks_revision="applied" in status and not at(status, "record.revision"),
        packed=zlib.compress(packed.encode(), level=1),
    )


def version_of(raw: Json) -> int:
    """etcd's revision. It tells a late watch event from the newer answer to our own write."""
    return int(raw["metadata"]["resourceVersion"])


def _is_pending(metadata: Json, status: Json, reason: str) -> bool:
    """Whether something was asked for that the status does not answer yet."""
    annotations = metadata["annotations"]
    return (
        status.get("observedGeneration") != metadata["generation"]
        or reason in PROGRESSING
        or "deletionTimestamp" in metadata
        or (names.STOP in annotations) != (reason == Reason.STOPPED)
        or annotations.get(names.SYNC) not in (None, status.get("lastHandledSync"))
        or annotations.get(names.APPROVE, "") == at(status, "plan.id")
    )
