"""What one key may do with runs. Whatever lies outside its `names` does not exist for it."""

import asyncio
import json
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, TypeVar

from pydantic import Field

from agentpackage.core.data import Json, at, digest
from agentpackage.core.model import Model, Uuid
from agentpackage.core.text import summary
from agentpackage.embedded.auth import KeyHolder
from agentpackage.embedded.tenant import Scope
from agentpackage.resources.run_settings import PACKAGE_PREFIX
from agentpackage.runtime import audit
from agentpackage.runtime.engine.approvals import Reviewer
from agentpackage.runtime.engine.retries import input_for_retry
from agentpackage.runtime.failure import RunError
from agentpackage.runtime.spec.agent import AgentSpec
from agentpackage.runtime.store import (
    agents,
    approvals,
    lifecycle,
    mail,
    permits,
    replays,
    runs,
    trials,
)
from agentpackage.runtime.store.database import Work, patiently
from agentpackage.runtime.store.errors import QuotaError
from agentpackage.runtime.store.records import Approval, Run, RunInput
from agentpackage.runtime.store.transaction import Transaction

if TYPE_CHECKING:
    from agentpackage.runtime.engine.engine import Engine

T = TypeVar("T")

LARGEST_INPUT = 256 * 2**10


class Input(Model):
    user_message: Annotated[str, Field(min_length=1)]
    parameters: dict[str, Json] = {}
    conversation_id: Uuid | None = None
    input: Json = None
    participant_id: str | None = Field(None, max_length=1000)


@dataclass(frozen=True)
class Wanted:
    """A run that a request asks for."""

    agent: str
    given: Input
    version: str | None = None
    project: str | None = None
    # An idempotency key, and a hash of what came with it.
    request: str | None = None
    request_hash: str | None = None
    # The caller's own name for a conversation. Its first use begins one.
    thread: str | None = None


@dataclass(frozen=True)
class Access:
    engine: "Engine"
    holder: KeyHolder

    def require(self, *any_of: Scope) -> None:
        if set(any_of).isdisjoint(self.holder.key.scopes):
            message = f"it needs a key with the scope {' or '.join(any_of)}"
            raise RunError("permission-denied", message)

    @property
    def reviewer(self) -> Reviewer:
        holder = self.holder
        role = holder.role or holder.key.reviewer_role
        if holder.person:
            return Reviewer(holder.principal, role, holder.person, through_key=holder.name)
        return Reviewer(holder.principal, role, holder.name)

    async def read(self, work: Work[T]) -> T:
        return await self.engine.runtime.db.read(work, self._share)

    async def read_at_length(self, work: Work[T]) -> T:
        return await self.engine.runtime.db.read_at_length(work, f"long {self._share}")

    async def write(self, work: Work[T]) -> T:
        return await self.engine.runtime.db.write(work, self._share)

    async def read_outcome(self, work: Work[T]) -> T:
        """Once a request has taken effect, an error would tell the client that it had not."""
        return await patiently(lambda: self.read(work))

    def refs(self, tx: Transaction) -> list[str]:
        return [ref for ref, project in agents.projects(tx).items() if self._may_see(ref, project)]

    def among(self, tx: Transaction, refs: Sequence[str]) -> Sequence[str] | None:
        """Those of these agents that it may see; with none, all that it may. None means any."""
        if self.holder.sees_all:
            return list(set(refs)) or None
        return list(set(refs).intersection(self.refs(tx))) if refs else self.refs(tx)

    def agent(self, tx: Transaction, ref: str, *, lock: bool = False) -> AgentSpec | None:
        if not self._may_see(ref, None):
            return None
        agent = self.engine.runtime.directory.read(tx, ref, lock=lock)
        return agent if agent and self._may_see(ref, agent.project) else None

    def run(self, tx: Transaction, run_id: str) -> Run:
        run = runs.get(tx, run_id.lower())
        trial = run.trial if run and "runs.test" in self.holder.key.scopes else None
        if not trial or _may_hold_facts(tx, trial):
            self.require("runs.start", "runs.approve")
        if run is None or not self._may_see(run.agent, run.project):
            raise RunError("run-not-found", "there is no such run")
        return run

    def approval(self, tx: Transaction, approval_id: str) -> Approval:
        self.require("runs.approve")
        approval = approvals.get(tx, approval_id.lower())
        run = approval and runs.get(tx, approval.run)
        if not (approval and run and self._may_see(run.agent, run.project)):
            raise RunError("approval-not-found", "there is no such approval")
        return approval

    async def start(self, wanted: Wanted) -> Run:
        self.require("runs.start")
        given = _checked(wanted.given)
        return await self._within_quota(wanted.agent, lambda tx: self._start(tx, wanted, given))

    async def retry(self, run_id: str) -> Run:
        """A run has one retry, since a second would not know what the first did."""
        self.require("runs.start")
        earlier, key = (
            await self.read(lambda tx: self.run(tx, run_id)),
            digest("retry", run_id.lower()),
        )

        def start(tx: Transaction) -> Run:
            agent = self.agent(tx, earlier.agent, lock=True)
            if known := _earlier(tx, key, key):
                return known
            if agent is None:
                raise RunError("agent-not-found", f"there is no agent {summary(earlier.agent)}")
            given, run = input_for_retry(tx, self.run(tx, run_id)), self._new(agent, key, key)
            _continue(tx, run, earlier.conversation)
            run.exposure = run.exposure or earlier.exposure
            run.retry_of, run.is_mail, run.may_wait = earlier.id, earlier.is_mail, earlier.is_mail
            self.engine.runtime.start(tx, run, given)
            mail.pass_on(tx, earlier.id, run.id)
            return run

        return await self._within_quota(earlier.agent, start)

    async def cancel(self, run_id: str) -> Run:
        def end(tx: Transaction) -> tuple[Run, bool, float]:
            tx.is_urgent = True
            runs.lock_chain(tx, self.run(tx, run_id).root)
            run, holder = self.run(tx, run_id), self.holder
            why = f"{holder.person or holder.name} cancelled it"
            if not run.ended:
                audit.record(
                    tx,
                    "cancel",
                    run,
                    f"The run {run.id} is cancelled",
                    by=holder.person,
                    key=holder.name,
                )
            lifecycle.end(tx, [run.id], "cancelled", RunError("cancelled", why))
            return self.run(tx, run_id), bool(run.ended), permits.seconds_left(tx, run.agent)

        run, had_ended, seconds_until_quiet = await self.write(end)
        if self.engine.runtime.db.is_shared:
            await asyncio.sleep(seconds_until_quiet)
        if had_ended:
            raise RunError("run-already-terminal", f"this run is {run.status} already")
        return run

    def _start(self, tx: Transaction, wanted: Wanted, given: RunInput) -> Run:
        agent = self.agent(tx, wanted.agent, lock=True)
        if wanted.request and (earlier := _earlier(tx, wanted.request, wanted.request_hash)):
            return earlier
        if agent is None:
            raise RunError("agent-not-found", f"there is no agent {summary(wanted.agent)}")
        _require_serving_version(agent, wanted)
        run = self._new(agent, wanted.request, wanted.request_hash)
        run.participant = self.holder.person or wanted.given.participant_id
        if conversation := wanted.given.conversation_id:
            _continue(tx, run, conversation.lower(), only_of=self.holder.person)
        elif wanted.thread:
            name = digest(self.holder.person or self.holder.name, agent.ref, wanted.thread)
            run.conversation = str(uuid.uuid5(uuid.NAMESPACE_OID, name))
            if runs.last_turn(tx, run.conversation, run.agent):
                _continue(tx, run, run.conversation)
        self.engine.runtime.start(tx, run, given)
        return run

    def _new(self, agent: AgentSpec, request: str | None, request_hash: str | None) -> Run:
        return Run(
            agent=agent.ref,
            team=agent.namespace or self.holder.team,
            started_by=self.holder.principal,
            starter=self.holder.name,
            person=self.holder.person,
            request=request,
            request_hash=request_hash,
        )

    async def _within_quota(self, agent: str, start: Work[Run]) -> Run:
        try:
            return await self.write(start)
        except QuotaError as error:
            self.engine.runtime.metrics.refused(agent, "rate-limit-exceeded")
            raise RunError("rate-limit-exceeded", str(error)) from None

    @property
    def _share(self) -> str:
        """Apart from its runs', so that its requests do not hold those up."""
        return f"requests of {self.holder.person or self.holder.team}"

    def _may_see(self, ref: str, project: str | None) -> bool:
        return self.holder.may_see(ref.removeprefix(PACKAGE_PREFIX), project)


def _may_hold_facts(tx: Transaction, trial: str) -> bool:
    """A judge's run too, since it is shown the answer. A run can outlast its candidate."""
    candidate = trials.candidate(tx, trial)
    return not candidate or bool(at(candidate, "document.retrieval"))


def _checked(given: Input) -> RunInput:
    if len(given.model_dump_json().encode()) > LARGEST_INPUT:
        raise RunError("bad-input", f"input: is larger than {LARGEST_INPUT >> 10} KiB")
    for name, value in given.parameters.items():
        if not isinstance(value, str | int | float):
            message = "must be text, a number, or true or false"
            raise RunError("bad-input", f"input.parameters.{summary(name)}: {message}")
    structured = None if given.input is None else json.dumps(given.input, separators=(",", ":"))
    return RunInput(given.user_message, given.parameters, structured)


def _earlier(tx: Transaction, key: str, request_hash: str | None) -> Run | None:
    run = runs.by_request(tx, key)
    if (known := run or replays.get(tx, key)) and known.request_hash != request_hash:
        raise RunError("idempotency-key-body-mismatch", "this key came with another body")
    if isinstance(known, replays.Replay):
        message = "this key has had its run, which has ended and is no longer stored"
        raise RunError("run-already-terminal", message, runId=known.body.decode())
    return run


def _require_serving_version(agent: AgentSpec, wanted: Wanted) -> None:
    """An older version may be wider, and would be a way round a narrowing."""
    if wanted.version not in (None, agent.version):
        raise RunError("bad-input", f"agentVersion: only {agent.version}, which serves, is run")
    if agent.project and (wanted.project or agent.project).lower() != agent.project:
        raise RunError("bad-input", "projectId: the agent is in another project")


def _continue(tx: Transaction, run: Run, conversation: str, *, only_of: str | None = None) -> None:
    """A person goes on only with a conversation of their own."""
    last = runs.last_turn(tx, conversation, run.agent)
    if last is None or last.trial or only_of not in (None, last.person):
        raise RunError("conversation-not-found", "this agent has no such conversation")
    if not last.ended:  # Turns side by side would slip past `afterTurns`.
        raise RunError("conversation-busy", f"its run {last.id} has not ended")
    run.participant, run.exposure = last.participant or run.participant, last.exposure
    run.conversation, run.turn = conversation, last.turn + (last.status == "completed")
