"""What one key may do with runs. Whatever lies outside its `names` does not exist for it."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from agentpackage.core.data import Json
from agentpackage.core.model import Model, Uuid
from agentpackage.core.text import summary
from agentpackage.embedded.tenant import Caller, Scope
from agentpackage.runtime.approvals import Reviewer
from agentpackage.runtime.directory import PACKAGE_PREFIX, Agent
from agentpackage.runtime.engine import Engine
from agentpackage.runtime.failure import RunError
from agentpackage.runtime.records import Approval, Run

LARGEST_INPUT = 256 * 2**10


class Input(Model):
    user_message: Annotated[str, Field(min_length=1)]
    parameters: dict[str, Json] = {}
    conversation_id: Uuid | None = None
    input: Json = None
    # Kindgi keeps memory by it. We keep none.
    participant_id: str | None = None


@dataclass(frozen=True)
class Access:
    engine: Engine
    caller: Caller

    def require(self, *any_of: Scope) -> None:
        if set(any_of).isdisjoint(self.caller.key.scopes):
            raise RunError(
                "permission-denied", f"it needs a key with the scope {' or '.join(any_of)}"
            )

    @property
    def reviewer(self) -> Reviewer:
        return Reviewer(self.caller.id, self.caller.key.reviewer_role, self.caller.key.name)

    def agent(self, ref: str) -> Agent | None:
        agent = self.engine.context.directory.agent(ref)
        return agent if agent and self._may_see(ref, agent.project) else None

    def run(self, run_id: str) -> Run | None:
        run = self.engine.context.records.run(run_id.lower())
        return run if run and self._may_see(run.agent, run.project) else None

    def approval(self, approval_id: str) -> Approval | None:
        approval = self.engine.context.records.approval(approval_id.lower())
        return approval if approval and self.run(approval.run) else None

    def start(self, ref: str, given: Input, request: tuple[str, str] | None = None) -> Run:
        """`request` is an idempotency key, and a hash of what came with it."""
        self.require("runs.start")
        if (agent := self.agent(ref)) is None:
            raise RunError("agent-not-found", f"there is no agent {summary(ref)}")
        if len(given.model_dump_json().encode()) > LARGEST_INPUT:
            raise RunError("bad-input", f"input: is larger than {LARGEST_INPUT >> 10} KiB")
        for name, value in given.parameters.items():
            if not isinstance(value, str | int | float):
                message = "must be text, a number, or true or false"
                raise RunError("bad-input", f"input.parameters.{summary(name)}: {message}")
        run = Run(ref, agent.version, given.user_message, self.caller.id)
        run.starter = self.caller.key.name
        run.parameters, run.input = given.parameters, given.input
        run.request, run.request_hash = request or (None, None)
        if given.conversation_id:
            self._continue(run, given.conversation_id.lower())
        return self.engine.start(run)

    def _continue(self, run: Run, conversation: str) -> None:
        where = "conversation = ? AND agent = ? ORDER BY created DESC LIMIT 1"
        last = next(self.engine.context.records.runs(where, conversation, run.agent), None)
        if last is None:
            raise RunError("conversation-not-found", "this agent has no such conversation")
        if not last.ended:  # Turns side by side would slip past `afterTurns`.
            raise RunError("conversation-busy", f"its run {last.id} has not ended")
        run.conversation, run.turn = conversation, last.turn + (last.status == "completed")

    def _may_see(self, ref: str, project: str | None) -> bool:
        return self.caller.may_see(ref.removeprefix(PACKAGE_PREFIX), project)
