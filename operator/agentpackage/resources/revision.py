"""The AgentRevision: one change to an agent, as the operator recorded it. It is a stored format."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated, Any

from pydantic import Field

from agentpackage.core.data import Json, at, digest
from agentpackage.core.model import Model
from agentpackage.resources.names import GROUP
from agentpackage.resources.status import Applied, Drift, EffectName, FieldPath, Timestamp

# What retention and searches need is in the metadata, so that they never read a spec.
RESOURCE_LABEL = f"{GROUP}/resource"
KIND_LABEL = f"{GROUP}/kind"
CAUSE_LABEL = f"{GROUP}/cause"
TARGET_LABEL = f"{GROUP}/target"
NUMBER = f"{GROUP}/number"
TIME = f"{GROUP}/time"
BYTES = f"{GROUP}/bytes"


class Cause(StrEnum):
    APPLY = "Apply"
    ADOPT = "Adopt"
    DRIFT_CORRECTION = "DriftCorrection"
    STOP = "Stop"
    DELETE = "Delete"
    PLAN = "Plan"


# Revisions with these causes hold a spec that was applied.
APPLYING = (Cause.APPLY, Cause.ADOPT, Cause.DRIFT_CORRECTION)


class Subject(Model):
    kind: str = Field(description="AgentPackage or AgentDefinition.")
    name: str = Field(description="The resource's name, in this namespace.")


class WholeChange(Model):
    path: FieldPath
    from_: Any = Field(None, alias="from", description="The live value, whole.")
    to: Any = Field(None, description="The declared value, whole.")
    effect: EffectName


class RevisionSpec(Model):
    resource: Subject = Field(description="The resource that it is about.")
    number: int | None = Field(None, description="It counts that resource's revisions, but plans.")
    cause: Annotated[str, Field(description=f"One of {', '.join(Cause)}.")]
    time: Timestamp = Field(description="When it happened.")
    target: str = Field(description="The platform's URL and project.")
    summary: str = Field("", description="What happened, in a few words.")
    document: dict[str, Any] | None = Field(
        None, description="The spec that was applied, in the vendor's form."
    )
    changes: list[WholeChange] | None = Field(None, description="The plan, widening first.")
    is_cut: bool | None = Field(None, description="Whether the changes were shortened to fit.")
    read_back: list[Drift] | None = Field(
        None, description="How the platform's copy differed from what it was sent."
    )
    plan_id: str | None = Field(None, description="The plan that was approved, or that waits.")
    stop_reason: str | None = Field(None, description="The value of the stop annotation.")
    git_revision: str | None = Field(None, description="The commit that the resource named.")
    applied: Applied | None = Field(None, description="status.applied afterwards, for a restore.")
    rewrites: list[str] | None = Field(None, description="status.record.rewrites, for a restore.")
    approval: str | None = Field(None, description="The sync.approval that was in force.")
    first_apply: str | None = Field(None, description="That annotation, which a backup also has.")
    ending: str | None = Field(
        None, description="Of a deletion: Deactivated or Orphaned, if the operator saw it."
    )


def label_of(name: str) -> str:
    """A resource's name as a label's value, which holds 63 characters."""
    return name if len(name) <= 63 else f"{name[:54].rstrip('.-')}-{digest(name)[:8]}"


@dataclass(frozen=True, slots=True)
class Owner:
    """The resource that revisions belong to. It has no uid, so that it outlives a restore."""

    namespace: str
    kind: str
    label: str

    @property
    def selector(self) -> str:
        return f"{RESOURCE_LABEL}={self.label},{KIND_LABEL}={self.kind}"


@dataclass(frozen=True, slots=True)
class Stub:
    """What a revision's metadata says of it."""

    name: str
    owner: Owner
    cause: str
    target: str  # a digest
    number: int
    time: str
    size: int

    @classmethod
    def of(cls, raw: Json) -> "Stub":
        metadata = raw["metadata"]
        labels, notes = metadata.get("labels", {}), metadata.get("annotations", {})
        kind, label = labels.get(KIND_LABEL, ""), labels.get(RESOURCE_LABEL, "")
        number, size = (
            int(n) if (n := notes.get(key, "")).isdecimal() else 0 for key in (NUMBER, BYTES)
        )
        return cls(
            metadata["name"],
            Owner(metadata["namespace"], kind, label),
            labels.get(CAUSE_LABEL, ""),
            labels.get(TARGET_LABEL, ""),
            number,
            notes.get(TIME) or at(metadata, "creationTimestamp"),
            size,
        )
