"""What a resource's status remembers of its agent, and how each step changes that."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, cast

from agentpackage.controller.reconcile import marks
from agentpackage.core.data import Json
from agentpackage.core.interfaces import StickyBounds
from agentpackage.core.reason import PROGRESSING, Reason
from agentpackage.core.text import line
from agentpackage.resources import names
from agentpackage.resources.agent import AgentResource
from agentpackage.resources.status import Applied, Intent, Record, Release, Status, now
from agentpackage.resources.sync import Approval, strictest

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
    # These three are what a resource that has applied nothing inherits. They are not in status.
    # The agent is its namespace's, so it may see it, and take it over as it is.
    may_adopt: bool = False
    # We switched the agent off when an earlier resource of that namespace was deleted.
    may_start: bool = False
    granted_before: tuple[str, ...] = ()

    @classmethod
    def of(cls, resource: AgentResource[Any], target: str) -> "AppliedState":
        status = resource.status
        intent = status.intent if status.intent and status.intent.target == target else None
        if intent and (resource.asks_for_sync or resource.is_stopped):
            intent = intent.model_copy(update={"result": None})
        notes = status.record or _notes_of_first_release(status)
        if notes.sticky is None and not status.applied:
            notes = notes.model_copy(update={"sticky": {}})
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

    def mark(self, fingerprint: str, *, creates: bool) -> str:
        return marks.mark(self.target, fingerprint, self.uid, creates=creates)

    @property
    def has_own_mark(self) -> bool:
        return self.may_have_created or self._has_mark(creates=False)

    @property
    def may_have_created(self) -> bool:
        return self._has_mark(creates=True)

    def is_marked_with(self, fingerprint: str) -> bool:
        """Whether the annotation describes this agent, whichever resource it was made for."""
        return marks.describes(self.first_apply, self.target, fingerprint)

    @property
    def is_first_apply_in_doubt(self) -> bool:
        return self.has_own_mark and not (self.applied or self.notes.was_refused)

    def _has_mark(self, *, creates: bool) -> bool:
        return marks.is_for(self.first_apply, self.target, self.uid, creates=creates)

    @property
    def granted(self) -> list[str]:
        """The sticky values that a spec has set."""
        return [*self.granted_before, *((self.applied and self.applied.sticky) or ())]

    def sticky_bounds(self, *, spec_changed: bool) -> StickyBounds:
        return StickyBounds(self.notes.sticky or {}, self.granted if spec_changed else ())

    def with_sticky(self, values: Mapping[str, Json]) -> "AppliedState":
        """An empty set is stored too. Only an earlier release's status has none."""
        return replace(self, notes=self.notes.model_copy(update={"sticky": dict(values)}))

    def is_applied(self, spec_digest: str) -> bool:
        """Whether this spec was applied, and no other may have been since."""
        in_doubt = self.intent is not None and self.intent.digest != spec_digest
        return bool(self.applied and self.applied.digest == spec_digest and not in_doubt)

    def result(self, spec_digest: str) -> str | None:
        return self.intent.result if self.intent and self.intent.digest == spec_digest else None

    def recognises(self, fingerprint: str) -> bool:
        """Whether an agent with this fingerprint is what one of our own writes would leave."""
        intended = self.intent.fingerprint if self.intent else None
        return fingerprint == intended or (self.has_own_mark and self.is_marked_with(fingerprint))

    def with_applied(self, **changes: Any) -> "AppliedState":
        base = self.applied or Applied(name=self.name, target=self.target, count=self.count)
        return replace(self, anywhere=base.model_copy(update=changes))

    def noting(self, **changes: Any) -> "AppliedState":
        """False and empty values are left out of the status."""
        notes = self.notes.model_copy(update={key: value or None for key, value in changes.items()})
        return replace(self, notes=notes)

    def after(
        self, approval: str | None, sticky: Mapping[str, Json], granted: Iterable[str]
    ) -> "AppliedState":
        """With what an earlier resource of this namespace left. Deleting one lowers no approval."""
        strictest_so_far = strictest(
            *(cast(Approval, a or "Never") for a in (approval, self.notes.approval))
        )
        record = self.noting(approval=strictest_so_far != "Never" and strictest_so_far)
        return replace(record.with_sticky(sticky), may_adopt=True, granted_before=tuple(granted))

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
    """0.1.0 kept these two facts only in the Ready reason."""
    is_open = status.reason in ("", Reason.AWAITING_APPROVAL, *PROGRESSING)
    return Record().model_copy(
        update={
            "stop_confirmed": status.reason == Reason.STOPPED or None,
            "was_refused": (not is_open and not status.applied) or None,
        }
    )
