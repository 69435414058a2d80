"""One agent that no resource manages any more, and the AgentRevision that stores that."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from agentpackage.controller.cache import Cache
from agentpackage.controller.index.entry import CachedResource
from agentpackage.core import clock
from agentpackage.core.data import Json, at
from agentpackage.core.validation import check_live
from agentpackage.resources import revision as keys
from agentpackage.resources.names import AGENT_REVISION
from agentpackage.resources.platform import Tenant
from agentpackage.resources.revision import Cause, Former, RevisionSpec, label_of, stored_size
from agentpackage.resources.status import Applied, Notes, now

# Every tombstone is held in memory, and an author chooses a resource's labels.
MOST_LABEL_BYTES = 2048


@dataclass(frozen=True, slots=True)
class Tombstone:
    kind: str
    agent: str
    target: str
    platform: str
    namespace: str
    resource: str
    tenant_name: str | None = None
    # The agent was left as it was, and may run.
    is_orphan: bool = True
    # Nobody but the deletion switched it off, so its namespace may start it again.
    may_start: bool = False
    approval: str | None = None
    # Its sticky values, and the paths of those that a spec set.
    sticky: Mapping[str, Json] = field(default_factory=dict)
    granted: tuple[str, ...] = ()
    mailboxes: tuple[str, ...] = ()
    # For an AgentStop's selectors. None if they are not known.
    labels: Mapping[str, str] | None = None
    namespace_labels: Mapping[str, str] = field(default_factory=dict)
    secrets: Mapping[str, str] = field(default_factory=dict)
    time: str = field(default_factory=lambda: clock.timestamp("microseconds"), compare=False)

    @property
    def tenant(self) -> Tenant:
        return Tenant.at(self.target, self.tenant_name)

    @classmethod
    def of(cls, cache: Cache, entry: CachedResource, applied: Applied, notes: Notes) -> "Tombstone":
        labels = entry.resource().metadata.get("labels", {})
        return cls(
            kind=entry.claim.kind,
            agent=applied.name,
            target=applied.target,
            platform=entry.claim.platform,
            namespace=entry.namespace,
            resource=entry.name,
            tenant_name=cache.tenant(entry.claim.platform, applied.target).name,
            approval=notes.approval,
            sticky=notes.sticky or {},
            granted=tuple(applied.sticky or ()),
            mailboxes=entry.mailboxes,
            labels=labels if stored_size(labels) <= MOST_LABEL_BYTES else None,
            namespace_labels=cache.labels.get(entry.namespace, {}),
            secrets=notes.secrets or {},
        )

    @classmethod
    def read(cls, raw: Json) -> "Tombstone | None":
        spec = check_live(RevisionSpec, raw["spec"])
        if isinstance(spec, list) or not (spec.former and spec.applied and spec.platform):
            return None
        time = (at(raw, "metadata.annotations") or {}).get(keys.TIME, spec.time)
        return replace(cls.after(spec, spec.platform, spec.former), time=time)

    @classmethod
    def after(cls, spec: RevisionSpec, platform: str, former: Former) -> "Tombstone":
        assert spec.applied
        return cls(
            kind=spec.resource.kind,
            agent=spec.applied.name,
            target=spec.target,
            platform=platform,
            namespace=former.namespace,
            resource=spec.resource.name,
            tenant_name=former.tenant,
            is_orphan=spec.ending != keys.DEACTIVATED,
            may_start=former.may_start,
            approval=spec.approval,
            sticky=spec.sticky or {},
            granted=tuple(spec.applied.sticky or ()),
            mailboxes=tuple(former.mailboxes),
            labels=former.labels,
            namespace_labels=former.namespace_labels,
            secrets=former.secrets,
        )

    def revision(self) -> dict[str, Any]:
        ending = keys.ORPHANED if self.is_orphan else keys.DEACTIVATED
        former = {
            "namespace": self.namespace,
            "tenant": self.tenant_name,
            "mayStart": self.may_start,
            "mailboxes": self.mailboxes,
            "labels": self.labels,
            "namespaceLabels": self.namespace_labels,
            "secrets": self.secrets or None,
        }
        spec = {
            "resource": {"kind": self.kind, "name": self.resource},
            "cause": Cause.TOMBSTONE,
            "time": now(),
            "target": self.target,
            "platform": self.platform,
            "summary": f"{ending} by {self.namespace}",
            "ending": ending,
            "applied": {"name": self.agent, "target": self.target, "sticky": self.granted},
            "approval": self.approval,
            "sticky": self.sticky,
            "former": _present(former),
        }
        return {
            "apiVersion": AGENT_REVISION.api_version,
            "kind": AGENT_REVISION.kind,
            "metadata": {
                "name": f"{self.namespace}.{label_of(self.resource)}-{secrets.token_hex(3)}",
                "labels": {
                    keys.CAUSE_LABEL: Cause.TOMBSTONE,
                    keys.ENDING_LABEL: ending,
                    keys.FORMER_NAMESPACE_LABEL: self.namespace,
                    keys.FORMER_RESOURCE_LABEL: label_of(self.resource),
                },
                "annotations": {keys.TIME: self.time},
            },
            "spec": _present(spec),
        }


def _present(fields: dict[str, Json]) -> dict[str, Json]:
    return {name: value for name, value in fields.items() if value is not None}
