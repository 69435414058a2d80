"""What a resource's status remembers of its agent, and how each step changes that."""

from dataclasses import dataclass, replace
from typing import Any

from agentpackage.core.data import digest
from agentpackage.core.reason import PROGRESSING, Reason
from agentpackage.core.text import line
from agentpackage.resources import names
from agentpackage.resources.agent import AgentResource
from agentpackage.resources.status import Applied, Intent, Record, Release, Status, now

HISTORY_LENGTH = 10


@dataclass(frozen=True)
class AppliedState:
    name: str
    target: str
    # Kept when the AgentPlatform points elsewhere, so that pointing it back loses nothing.
    anywhere: Applied | None
    intent: Intent | None
    first_apply: str | None
    history: tuple[Release, ...]
    notes: Record
    uid: str = ""
    # Whether we switched the agent off when an earlier resource was deleted. It is not in status.
    has_tombstone: bool = False

    @classmethod
    def of(cls, resource: AgentResource[Any], target: str) -> "AppliedState":
        status = resource.status
        intent = status.intent if status.intent and status.intent.target == target else None
        if intent and (resource.asks_for_sync or resource.is_stopped):
            intent = intent.model_copy(update={"result": None})
        notes = status.record or _notes_of_first_release(status)
        if not resource.is_stopped:
            notes = notes.model_copy(update={"stop_sent": None, "stop_confirmed": None})
        name = stopper_of(resource)
        # Admission checks a name when it changes. One that we have never seen change is a claim.
        is_unverified = status.record is None or notes.unverified_name == name
        notes = notes.model_copy(update={"unverified_name": name if is_unverified else None})
        first_apply = resource.annotation(names.FIRST_APPLY)
        history = tuple(status.history or ())
        agent = resource.agent_name
        return cls(agent, target, status.applied, intent, first_apply, history, notes, resource.uid)

    @property
    def applied(self) -> Applied | None:
        return self.anywhere if self.anywhere and self.anywhere.target == self.target else None

    @property
    def count(self) -> int:
        return self.anywhere.count if self.anywhere else 0

    @property
    def stopped_by_us(self) -> bool:
        return bool(self.applied and self.applied.stopped_by_us)

    @property
    def rewrites(self) -> list[str]:
        return (self.applied and self.notes.rewrites) or []

    def mark(self, fingerprint: str) -> str:
        """The value of the first-apply annotation. A copy on another resource proves nothing."""
        return f"{digest(self.target, fingerprint)}.{digest(self.target, self.uid)}"

    @property
    def has_own_mark(self) -> bool:
        return bool(
            self.first_apply and self.first_apply.endswith(f".{digest(self.target, self.uid)}")
        )

    def is_marked_with(self, fingerprint: str) -> bool:
        """Whether the annotation describes this agent, whichever resource it was made for."""
        return (self.first_apply or "").partition(".")[0] == digest(self.target, fingerprint)

    def is_applied(self, spec_digest: str) -> bool:
        """Whether this spec was applied, and no other may have been since."""
        in_doubt = self.intent is not None and self.intent.digest != spec_digest
        return bool(self.applied and self.applied.digest == spec_digest and not in_doubt)

    def result(self, spec_digest: str) -> str | None:
        return self.intent.result if self.intent and self.intent.digest == spec_digest else None

    def recognises(self, fingerprint: str) -> bool:
        """Whether an agent with this fingerprint is what one of our own writes would leave."""
        intended = self.intent.fingerprint if self.intent else None
        return fingerprint == intended or self.mark(fingerprint) == self.first_apply

    def with_applied(self, **changes: Any) -> "AppliedState":
        base = self.applied or Applied(name=self.name, target=self.target, count=self.count)
        return replace(self, anywhere=base.model_copy(update=changes))

    def noting(self, **changes: Any) -> "AppliedState":
        """False and empty values are left out of the status."""
        notes = self.notes.model_copy(update={key: value or None for key, value in changes.items()})
        return replace(self, notes=notes)

    def intending(self, intent: Intent | None, result: Reason | None = None) -> "AppliedState":
        if intent and result:
            intent = intent.model_copy(update={"result": result.value})
        return replace(self, intent=intent)

    def released(self, version: str, summary: str) -> "AppliedState":
        release = Release.model_validate(
            {"version": version, "appliedAt": now(), "summary": summary}
        )
        history = (release, *self.history)[:HISTORY_LENGTH]
        return replace(self.with_applied(version=version, count=self.count + 1), history=history)


def stopper_of(resource: AgentResource[Any]) -> str | None:
    name = resource.annotation(names.STOPPED_BY)
    return name and line(name)


def _notes_of_first_release(status: Status) -> Record:
    """0.1.0 kept these two facts only in the Ready reason, and its CRDs drop `status.record`."""
    is_open = status.reason in ("", Reason.AWAITING_APPROVAL, *PROGRESSING)
    return Record().model_copy(
        update={
            "stop_confirmed": status.reason == Reason.STOPPED or None,
            "was_refused": (not is_open and not status.applied) or None,
        }
    )
