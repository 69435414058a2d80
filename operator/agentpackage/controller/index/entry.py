"""An agent resource as the cache keeps it: packed, beside the few facts that scheduling needs.

A large one is kept without its spec, and is read again when it is reconciled. So the cache costs
about the same for each resource, whatever is in it.
"""

import zlib
from dataclasses import dataclass
from sys import intern
from typing import Any, NamedTuple

from pydantic_core import from_json, to_json

from agentpackage.controller.status.marks import mailbox_in
from agentpackage.core.data import Json, at, items_at, put, without
from agentpackage.core.plan import Effect
from agentpackage.core.reason import CANNOT_RUN, CHECK_FAILED, Reason
from agentpackage.kube import field_owners
from agentpackage.kube.decoding import DEEPEST, brackets
from agentpackage.resources import names
from agentpackage.resources.agent import AgentResource, outline
from agentpackage.resources.kinds import AgentKind
from agentpackage.resources.platform import mailbox_key
from agentpackage.resources.run_settings import unversioned

KEPT_ANNOTATIONS = (
    *names.REQUESTS,
    *names.NAME_OF.values(),
    names.REJECT_REASON,
    names.FIRST_APPLY,
    *names.GIT_REVISIONS,
)
LARGE_BYTES = 32 * 2**10
# Marks an object whose spec was cut to its outline on the way in.
SHRUNK = "agentpackage.dev/shrunk"
TOMBSTONE_CODES = ("mailbox_taken", "too_many_orphans")
RUNNABLE = {"CanRun": True} | dict.fromkeys(CANNOT_RUN, False)
IS_ACTIVE = "spec.agent.isActive"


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
    asked: int
    is_stopped: bool
    is_pending: bool
    target: str
    # Of Ready, for the metrics and for an AgentStop's tally.
    reason: str
    is_ready: bool
    # Its refusal may end when a tombstone is deleted.
    waits_for_tombstone: bool
    has_drift: bool
    drift_widens: bool
    is_running: bool | None
    # None if that is not known, or is not asked of it.
    is_runnable: bool | None
    meets_targets: bool | None
    applies: int
    # Those that a tool server declares.
    tools: tuple[str, ...]
    is_declared_off: bool
    has_failed_check: bool
    # Where it applied its agent, or "".
    applied_to: str
    project: str | None
    # What its agent has bound, or may have.
    mailboxes: tuple[str, ...]
    mailbox_holder: tuple[str, str, str]
    shares_fields: bool
    has_finalizer: bool
    is_deleted: bool
    has_stray_name: bool
    has_revision: bool
    agent_id: str | None
    gives_no_id: bool
    # See `references`.
    depends_on: tuple[str, ...]
    depends_digest: str | None
    # The AgentStops that its status names.
    held_by: tuple[str, ...]
    stop_owners: field_owners.StopOwners
    # Changes with its labels.
    labelling: int
    is_whole: bool
    packed: bytes

    def resource(self) -> AgentResource[Any]:
        return AgentResource(self.kind, from_json(zlib.decompress(self.packed)))

    @property
    def reports_stop(self) -> bool:
        """What people are told. A stop is urgent until then, and counts as done only then."""
        return self.reason == Reason.STOPPED

    @property
    def is_off_without_stop(self) -> bool:
        """Its agent was applied and is off, though nothing in the cluster asks for that."""
        is_wanted_off = self.is_stopped or self.held_by or self.is_declared_off or self.is_deleted
        return self.is_running is False and bool(self.applied_to) and not is_wanted_off

    @property
    def lacks_finalizer(self) -> bool:
        return bool(self.applied_to) and not (self.has_finalizer or self.is_deleted)


def cached(kind: AgentKind[Any], raw: Json) -> CachedResource:
    """Reads raw fields only: it runs for each event, where the models would be too slow."""
    shares_fields = field_owners.unshared(raw["metadata"]) is not None
    stop_owners, raw = field_owners.of_stop(raw["metadata"]), without_extras(raw)
    metadata, status = raw["metadata"], raw.get("status", {})
    annotations = metadata["annotations"]
    conditions = {condition["type"]: condition for condition in items_at(status, "conditions")}
    reason, drift = intern(at(conditions, "Ready.reason") or ""), items_at(status, "drift")
    whole = None if SHRUNK in raw else _encoded(raw)
    agent = at(status, "applied.name") or kind.format.name(kind.to_document(outline(raw)))
    applied_to = intern(at(status, "applied.target") or "")
    platform, mailboxes = intern(at(raw, "spec.sync.platform") or "default"), _mailboxes(raw)
    return CachedResource(
        kind=kind,
        uid=metadata["uid"],
        namespace=intern(metadata["namespace"]),
        name=metadata["name"],
        version=version_of(raw),
        claim=Claim(kind.api.kind, platform, agent),
        asked=hash((metadata["generation"], *map(annotations.get, names.REQUESTS))),
        is_stopped=names.STOP in annotations,
        is_pending="Reconciling" in conditions or _is_unanswered(metadata, status, reason),
        target=applied_to if "appliedVersion" in status else "",
        reason=reason,
        is_ready=at(conditions, "Ready.status") == "True",
        waits_for_tombstone=any(
            failure["code"] in TOMBSTONE_CODES for failure in items_at(status, "preflightFailures")
        ),
        has_drift=bool(drift),
        drift_widens=any(change["effect"] == Effect.WIDENS for change in drift),
        is_running={"True": True, "False": False}.get(at(conditions, "Running.status")),
        is_runnable=RUNNABLE.get(at(conditions, "Runnable.reason")),
        meets_targets={"True": True, "False": False}.get(at(conditions, "MeetsTargets.status")),
        applies=at(status, "applied.count") or 0,
        tools=() if kind.is_agent else tuple(map(unversioned, _keys(at(raw, "spec.tools")))),
        is_declared_off=at(raw, IS_ACTIVE) is False,
        has_failed_check=any(c["reason"] == CHECK_FAILED for c in conditions.values()),
        applied_to=applied_to,
        project=at(raw, "spec.projectId"),
        mailboxes=mailboxes,
        mailbox_holder=(metadata["namespace"], platform, at(status, "intent.target") or applied_to)
        if mailboxes
        else ("", "", ""),
        shares_fields=shares_fields,
        has_finalizer=names.FINALIZER in metadata.get("finalizers", ()),
        is_deleted="deletionTimestamp" in metadata,
        has_stray_name=bool(names.stray_names(annotations)),
        has_revision=bool(at(status, "record.revision")),
        agent_id=at(status, "applied.agentId"),
        gives_no_id=bool(at(status, "record.givesNoId")),
        depends_on=tuple(dict.fromkeys(map(intern, items_at(status, "record.dependsOn")))),
        depends_digest=at(status, "record.dependsDigest"),
        held_by=tuple(items_at(status, "record.heldBy")),
        stop_owners=stop_owners,
        labelling=hash(tuple(metadata.get("labels", {}).items())),
        is_whole=whole is not None,
        packed=zlib.compress(whole or to_json(_essentials(raw)), level=1),
    )


def shrink(raw: Json) -> Json:
    """For an object on its way to the cache, so that large ones do not pile up before it."""
    metadata = raw.get("metadata", {})
    if "namespace" not in metadata or _encoded(lean := without_extras(raw)) is not None:
        return raw
    metadata = {**lean["metadata"], "managedFields": field_owners.essential(metadata)}
    kept = put(outline(lean), IS_ACTIVE, False) if at(raw, IS_ACTIVE) is False else outline(lean)
    return {**kept, "metadata": metadata, "status": raw.get("status", {}), SHRUNK: True}


def without_extras(raw: Json) -> Json:
    """Without managedFields and other tools' annotations, which can be copies of the spec."""
    metadata = without(raw["metadata"], "managedFields")
    annotations = metadata.get("annotations", {})
    metadata["annotations"] = {
        key: annotations[key] for key in KEPT_ANNOTATIONS if key in annotations
    }
    return {**raw, "metadata": metadata}


def version_of(raw: Json) -> int:
    """etcd's revision. It tells a late watch event from the newer answer to our own write."""
    return int(raw["metadata"]["resourceVersion"])


def _encoded(raw: Json) -> bytes | None:
    """None if it is large."""
    try:
        data = to_json(raw)
    except ValueError:  # It is too deep.
        return None
    return data if len(data) <= LARGE_BYTES and brackets(data) <= DEEPEST else None


def _essentials(raw: Json) -> Json:
    """What deciding among several resources of one agent needs."""
    metadata, status = raw["metadata"], raw.get("status", {})
    kept = {key: value[:200] for key, value in metadata["annotations"].items()}
    plan = {"id": "", "action": "", "revision": at(status, "plan.revision")}
    record = {key: at(status, f"record.{key}") for key in ("approval", "sticky", "secrets")}
    return {
        **outline(raw),
        "metadata": {**metadata, "annotations": kept},
        "status": {"applied": status.get("applied"), "plan": plan, "record": record},
    }


def _keys(value: Json) -> list[str]:
    return list(value) if isinstance(value, dict) else []


def _mailboxes(raw: Json) -> tuple[str, ...]:
    status = raw.get("status", {})
    found = [at(status, "authority.mailbox"), *items_at(status, "record.mailboxes")]
    if not at(status, "record.wasRefused"):
        found.append(at(status, "intent.mailbox"))
        mark = "" if "applied" in status else raw["metadata"]["annotations"].get(names.FIRST_APPLY)
        found.append(mark and mailbox_in(mark, raw["metadata"]["uid"]))
    # 0.1.0 reported no authority, and no such condition.
    is_oldest = all(condition["type"] != "Running" for condition in items_at(status, "conditions"))
    is_current = status.get("observedGeneration") == raw["metadata"]["generation"]
    if "appliedVersion" in status and is_oldest and is_current:
        found.append(at(raw, "spec.mailbox.address"))
    return tuple({intern(mailbox_key(address)) for address in found if address})


def _is_unanswered(metadata: Json, status: Json, reason: str) -> bool:
    """Whether something was asked for that the status does not answer yet."""
    annotations = metadata["annotations"]
    is_stopped = names.STOP in annotations or bool(at(status, "record.heldBy"))
    return (
        status.get("observedGeneration") != metadata["generation"]
        or "deletionTimestamp" in metadata
        or is_stopped != (reason == Reason.STOPPED)
        or annotations.get(names.SYNC) not in (None, status.get("lastHandledSync"))
        or annotations.get(names.APPROVE, "") == at(status, "plan.id")
        or names.REJECT in annotations
    )
