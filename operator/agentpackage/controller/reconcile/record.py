"""What a resource remembers of its agent, and how each step changes that."""

from dataclasses import dataclass, replace
from typing import Any

from agentpackage.core.data import digest
from agentpackage.core.reason import Reason
from agentpackage.resources import names
from agentpackage.resources.agent import AgentResource
from agentpackage.resources.status import Applied, Intent, Release, now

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

    @classmethod
    def of(cls, resource: AgentResource[Any], target: str) -> "AppliedState":
        status = resource.status
        intent = status.intent if status.intent and status.intent.target == target else None
        if intent and (resource.asks_for_sync or resource.is_stopped):
            intent = intent.model_copy(update={"result": None})
        first_apply = resource.annotation(names.FIRST_APPLY)
        history = tuple(status.history or ())
        return cls(resource.agent_name, target, status.applied, intent, first_apply, history)

    @property
    def applied(self) -> Applied | None:
        return self.anywhere if self.anywhere and self.anywhere.target == self.target else None

    @property
    def count(self) -> int:
        return self.anywhere.count if self.anywhere else 0

    @property
    def stopped_by_us(self) -> bool:
        return bool(self.applied and self.applied.stopped_by_us)

    def mark(self, fingerprint: str) -> str:
        """The value of the first-apply annotation."""
        return digest(self.target, fingerprint)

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
