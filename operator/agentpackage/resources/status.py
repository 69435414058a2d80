"""What the operator reports, and what it must remember. Field names here are a stored format."""

from typing import Annotated, Any, Literal

from pydantic import Field

from agentpackage.core import clock
from agentpackage.core.authority import Authority
from agentpackage.core.data import Json
from agentpackage.core.kpis import Measured
from agentpackage.core.model import Model
from agentpackage.core.trials import Trial
from agentpackage.core.validation import check_live

Timestamp = Annotated[str, Field(json_schema_extra={"format": "date-time"})]
EffectName = Annotated[str, Field(description="Widens, Narrows or Neutral.")]
FieldPath = Annotated[str, Field(description="The field of this resource.")]


class Condition(Model):
    type: str = Field(description="Such as Ready, Drifted, Running or Stalled.")
    status: Literal["True", "False", "Unknown"] = Field(description="Whether it holds.")
    reason: str = Field(description="The cause, in one word.")
    message: str = Field("", description="The cause, and what to do next.")
    last_transition_time: Timestamp = Field(description="When `status` last changed.")
    observed_generation: int | None = Field(None, description="The generation that it is about.")


class Caller(Model):
    namespace: str = Field(description="That of its resource.")
    name: str = Field(description="Its resource.")
    effect: str = Field(description="allow or deny.")
    agent: str = Field(description="Its name on the platform. Until that is known, its resource's.")
    agent_id: str | None = Field(None, description="The platform's id for it, once known.")
    state: str | None = Field(
        None, description="Resolved, Remembered (its resource is gone), Pending, NotFound or NoId."
    )

    def __str__(self) -> str:
        return f"{self.effect} {self.who}"

    @property
    def key(self) -> str:
        return f"{self.namespace}/{self.name}" if self.namespace else self.name

    @property
    def who(self) -> str:
        return self.key if self.agent == self.name else f"{self.key} (the agent {self.agent})"


class Applied(Model):
    name: str = Field(description="The agent's name on the platform.")
    target: str = Field(description="The URL and project.")
    since: Timestamp | None = Field(None, description="When the agent became this resource's.")
    digest: str = Field("", description="Of the declared spec, without sync.")
    version: str | None = Field(None, description="The version that the platform took.")
    count: int = Field(0, description="Applies so far. It makes each approval good for one.")
    stopped_by_us: bool = Field(False, description="Whether the operator switched the agent off.")
    agent_id: str | None = Field(None, description="The platform's id for the agent.")
    tools: dict[str, str] | None = Field(None, description="The tool versions that are pinned.")
    sticky: list[str] | None = Field(None, description="The sticky values that a spec has set.")
    callers: list[Caller] | None = Field(None, description="The callerRefs, as they were applied.")


class Intent(Model):
    target: str = Field(description="The URL and project.")
    digest: str = Field(description="Of the declared spec, without sync.")
    fingerprint: str = Field(description="Of the agent that the write should leave behind.")
    stops: bool = Field(False, description="Whether the write switches the agent off.")
    mailbox: str | None = Field(None, description="The mailbox that the write binds.")
    result: str | None = Field(None, description="Why it is not sent again, if so.")


class Person(Model):
    name: str = Field(description="The Kubernetes user.")
    verified: bool = Field(description="Whether admission checked that it is the user's own name.")


class Approved(Model):
    plan_id: str = Field(description="The plan.")
    digest: str = Field(description="Of the spec that it applies.")
    by: Person | None = Field(None, description="Left out if the approver gave no name.")


class Rejection(Model):
    plan_id: str = Field(description="The plan.")
    by: Person | None = Field(None, description="Left out if the approver gave no name.")
    reason: str = Field("", description="Why, in the approver's words.")
    time: Timestamp = Field(description="When the operator saw it.")
    generation: int = Field(0, description="That of the spec.")

    def __str__(self) -> str:
        why = f": {self.reason.removesuffix('.')}" if self.reason else ""
        return f"{self.by.name if self.by else 'An approver'} rejected the plan{why}."


class Notes(Model):
    revision: str | None = Field(None, description="The AgentRevision of the applied spec.")
    rewrites: list[str] | None = Field(
        None, description="Digests of the harmless changes that the platform made to that spec."
    )
    approval: str | None = Field(None, description="The sync.approval that came with that spec.")
    sticky: dict[str, Any] | None = Field(
        None, description="The sticky values as that spec's apply left them, by path."
    )
    former_target: str | None = Field(
        None, description="Where this namespace's revisions show that it had the agent before."
    )
    mailboxes: list[str] | None = Field(None, description="Its own, until `authority` is known.")
    checked: str | None = Field(None, description="A digest of what drift was last measured from.")
    is_off_elsewhere: bool | None = Field(
        None, description="Whether the agent was last seen switched off by someone else."
    )
    start_needs_approval: bool | None = Field(
        None, description="Whether its stop went missing, and was not lifted by anyone."
    )
    is_recovered: bool | None = Field(
        None, description="Whether status.applied came from revisions, and may be out of date."
    )
    held_by: list[str] | None = Field(None, description="The AgentStops that hold it.")
    stop_reason: str | None = Field(
        None, description="The stop annotation, which is put back if a replace drops it."
    )
    stop_sent: bool | None = Field(
        None, description="Whether the platform took the stop, which has yet to be read back."
    )
    stop_confirmed: bool | None = Field(None, description="Whether the stop has taken effect.")
    approved: Approved | None = Field(None, description="The approval of the write under way.")
    unverified_name: str | None = Field(
        None, description="The stopped-by annotation, if the resource was created with it."
    )
    gives_no_id: bool | None = Field(None, description="Whether an apply answered with no id.")
    depends_on: list[str] | None = Field(None, description="Its callers' resources, and its SMEs.")
    depends_digest: str | None = Field(None, description="Of their state at the last reconcile.")
    was_refused: bool | None = Field(None, description="Whether the last write was refused.")
    secrets: dict[str, str] | None = Field(
        None, description="The keys that are copied for it, each as SECRET/ENTRY, by its file."
    )
    pins: dict[str, str] | None = Field(None, description="Digests of the pins that were applied.")
    operator_namespace: str | None = Field(None, description="Where the operator's Lease is.")


class PlannedChange(Model):
    path: FieldPath
    from_: str | None = Field(None, alias="from", description="The live value, in short.")
    to: str | None = Field(None, description="The declared value, in short.")
    effect: EffectName


class WaitingPlan(Model):
    id: str = Field(description="The value for the approve annotation.")
    action: str = Field(description="Create or Update.")
    changes: list[PlannedChange] = Field([], description="Widening changes come first.")
    omitted: int | None = Field(None, description="How many more changes there are.")
    revision: str | None = Field(None, description="The AgentRevision that holds the plan whole.")
    notes: list[str] | None = Field(None, description="What else its reviewer should know.")


class Drift(Model):
    path: FieldPath
    declared: str | None = Field(None, description="The declared value, in short.")
    live: str | None = Field(None, description="The live value, in short.")
    effect: EffectName


class Notice(Model):
    code: str = Field(description="The vendor's code, or ours where it has none.")
    path: FieldPath
    message: str = Field(description="What is wrong.")

    def __str__(self) -> str:
        return f"{self.path}: {self.message}" if self.path else self.message


class Failure(Notice):
    stage: str = Field(description="Validation, Ceiling or Preflight.")


class Omitted(Model):
    drift: int | None = Field(None, description="Entries left out of drift.")
    preflight_failures: int | None = Field(None, description="Failures left out.")
    warnings: int | None = Field(None, description="Warnings left out.")


class Release(Model):
    version: str = Field(description="The version that was applied.")
    applied_at: Timestamp = Field(description="When.")
    summary: str = Field(description="What changed.")


class PlatformStatus(Model):
    observed_generation: int = Field(-1, description="The generation that this status is about.")
    conditions: list[Condition] | None = Field(None, description="Ready, and what qualifies it.")
    warnings: list[Notice] | None = Field(None, description="What is allowed, but worth a look.")

    def condition(self, name: str) -> Condition | None:
        return next((found for found in self.conditions or [] if found.type == name), None)

    @property
    def reason(self) -> str:
        return ready.reason if (ready := self.condition("Ready")) else ""


class Status(PlatformStatus):
    platform: str | None = Field(None, description="The AgentPlatform in use.")
    applied_version: str | None = Field(None, description="The version that the platform took.")
    applied: Applied | None = Field(None, description="What the operator must remember.")
    record: Notes | None = Field(None, description="What else it must remember.")
    authority: Authority | None = Field(None, description="What the agent may do, as last seen.")
    callers: list[Caller] | None = Field(None, description="What each of callerRefs stands for.")
    used_by: list[str] | None = Field(None, description="The agents that have a tool or a model.")
    tests: Trial | None = Field(None, description="How this spec has done in its tests.")
    kpis: list[Measured] | None = Field(None, description="Each of designEvidence.kpis.")
    intent: Intent | None = Field(None, description="A write that may have reached the platform.")
    plan: WaitingPlan | None = Field(None, description="The plan that waits for approval.")
    rejection: Rejection | None = Field(
        None, description="Who rejected a plan and why, while that plan or that spec waits."
    )
    drift: list[Drift] | None = Field(None, description="Edits made on the platform.")
    preflight_failures: list[Failure] | None = Field(None, description="Every refusal.")
    omitted: Omitted | None = Field(None, description="What did not fit in the lists.")
    history: list[Release] | None = Field(None, description="The last applies, newest first.")
    last_handled_sync: str | None = Field(None, description="The sync annotation last acted on.")

    def rejection_of(self, plan_id: str) -> Rejection | None:
        return self.rejection if self.rejection and self.rejection.plan_id == plan_id else None


def read_status(resource: Json) -> Status:
    """The CRD's schema vouches for a status. One that fails even so counts as lost."""
    status = check_live(Status, resource.get("status") or {})
    return Status() if isinstance(status, list) else status


def now() -> str:
    return clock.timestamp("seconds")
