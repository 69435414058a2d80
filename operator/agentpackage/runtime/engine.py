"""The life of every run: it is queued, runs, waits and ends. Each change is stored at once."""

import asyncio
import logging
import time
from collections import Counter, defaultdict
from contextlib import suppress
from functools import partial

from pydantic_ai.messages import ModelMessage

from agentpackage.core.fairness import RoundRobin
from agentpackage.runtime import approvals, experts, prices
from agentpackage.runtime.approvals import Question, Reviewer
from agentpackage.runtime.context import Context
from agentpackage.runtime.failure import RunError, stopped
from agentpackage.runtime.loop import Loop
from agentpackage.runtime.records import Approval, Run, Status
from agentpackage.runtime.tools import Waiting

log = logging.getLogger(__name__)

# The most runs that one agent may have queued, under way or waiting, and their total size.
MOST_OPEN, MOST_OPEN_BYTES = 1000, 32 * 2**20
TICK_SECONDS = 0.25
SWEEP_SECONDS = 60
# The failures that a limit causes, each with its reason in the metric of refusals.
REFUSALS = {"budget-exceeded": "budget", "guardrail-violation": "guardrail"}


class Engine:
    def __init__(self, context: Context) -> None:
        self.context, self._records, self._db = context, context.records, context.db
        self._queue: RoundRobin[str, None] = RoundRobin()
        self._running: dict[str, tuple[Run, asyncio.Task[None]]] = {}
        self._running_by_agent: Counter[str] = Counter()
        self._watchers: dict[str, list[asyncio.Future[None]]] = defaultdict(list)
        self._is_closed = False
        # Agents that were stopped, and whose runs could not yet be stored as cancelled.
        self._stopped: set[str] = set()
        context.experts.start = self.start

    def recover(self) -> None:
        query = "SELECT DISTINCT agent FROM runs WHERE ended IS NULL"
        for (ref,) in self._db.execute(query).fetchall():
            self.agent_changed(ref)
        self._recover_runs()

    def start(self, run: Run, failure: RunError | None = None) -> Run:
        """It raises RunError, and stores nothing, if the agent cannot be run as it is declared."""
        try:
            limits = self.context.limits(run.agent)
            prices.cost(limits.model, 1, 1)  # It raises if the model's price is not known.
            query = "SELECT count(*), total(size) FROM runs WHERE agent = ? AND ended IS NULL"
            number, size = self._db.execute(query, run.agent).fetchone()
            if number >= MOST_OPEN or size >= MOST_OPEN_BYTES:
                message = f"this agent has {number:,} open runs, of {size / 2**20:.0f} MiB in all"
                raise RunError("rate-limit-exceeded", message)
        except RunError as error:
            self.context.metrics.refusals.labels(run.agent, error.code.replace("-", "_")).inc()
            raise
        run.version, run.project = limits.agent.version, limits.agent.project
        self._records.save(run)
        if failure:
            self._end(run, "failed", failure)
        else:
            self._enqueue(run)
        return run

    def cancel(self, run_id: str, why: RunError) -> None:
        if not (run := self._get(run_id)).ended:
            self._end(run, "cancelled", why)

    def agent_changed(self, ref: str) -> None:
        """A stop is carried out before the request that made it is answered."""
        if self._db.value("SELECT 1 FROM runs WHERE agent = ? AND ended IS NULL", ref):
            agent = self.context.directory.agent(ref)
            if not (agent and agent.is_running):
                self._stopped.add(ref)
                self._cancel_stopped()

    def decide(
        self, approval: Approval, decision: str, rationale: str | None, reviewer: Reviewer
    ) -> Approval:
        run = self._get(approval.run)
        return self._close_approval(approvals.decided(approval, run, decision, rationale, reviewer))

    def is_settled(self, run: Run) -> bool:
        """Whether it has ended, or waits for a person, perhaps through an SME."""
        if run.status == "suspended" and (child := self._records.run(str(run.waits_for))):
            return self.is_settled(child)
        return run.status not in ("pending", "running")

    async def settled(self, run_id: str) -> Run:
        while not self.is_settled(run := self._get(run_id)):
            await self.change_of(run)
        return run

    def change_of(self, run: Run) -> asyncio.Future[None]:
        """It is done when the run, or an SME's that it waits for, next waits or ends."""
        self._watchers[run.id].append(changed := asyncio.get_running_loop().create_future())
        return changed

    async def run_timers(self) -> None:
        swept_at = -float("inf")
        while True:
            settings, now = self.context.directory.settings(), time.time()
            for approval in self._records.approvals("due <= ?", now):
                self._close_approval(approvals.timed_out(approval))
            for run in self._records.runs("ended IS NULL AND deadline <= ?", now):
                self.cancel(run.id, RunError("agent-turn-aborted", "the SME's timeout has passed"))
            self.context.tool_servers.keep_only(settings.tool_servers)
            if time.monotonic() - swept_at > SWEEP_SECONDS:
                swept_at = time.monotonic()
                self._records.forget_old(settings.runs.keep_days)
                self._recover_runs()
            self._cancel_stopped()
            self._fill_slots()
            await asyncio.sleep(TICK_SECONDS)

    async def aclose(self) -> None:
        """What is under way is left as a crash would leave it."""
        self._is_closed = True
        tasks = [task for _, task in self._running.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _cancel_stopped(self) -> None:
        query = "SELECT id FROM runs WHERE agent = ? AND ended IS NULL"
        for ref in list(self._stopped):
            with self._db.transaction(synced=True):
                for (run_id,) in self._db.execute(query, ref).fetchall():
                    self.cancel(run_id, stopped())
            self._stopped.remove(ref)

    def _recover_runs(self) -> None:
        """Finds the runs that a crash or a failed write left behind. A pending one is queued again.
        One that was running fails, since its last call may or may not have been made."""
        query = "SELECT id, status FROM runs WHERE ended IS NULL AND status != 'suspended'"
        for run_id, status in self._db.execute(f"{query} ORDER BY created").fetchall():
            if status == "running" and run_id not in self._running:
                why = RunError("interrupted", "the platform stopped or failed meanwhile")
                self._end(self._get(run_id), "failed", why)
            elif status == "pending" and run_id not in self._queue:
                self._enqueue(self._get(run_id))

    def _get(self, run_id: str) -> Run:
        run = self._running[run_id][0] if run_id in self._running else self._records.run(run_id)
        assert run
        return run

    def _enqueue(self, run: Run) -> None:
        if run.id not in self._queue:
            self._queue.add(run.agent, run.id, None)
            # Not now, since the caller's transaction has yet to commit.
            asyncio.get_running_loop().call_soon(self._fill_slots)

    def _fill_slots(self) -> None:
        """Agents take turns. A fifth of the slots is reserved for agents with no run under way."""
        if self._is_closed:
            return
        most = self.context.directory.settings().runs.at_once

        def may_start(ref: str) -> bool:
            has_unreserved_slot = len(self._running) < most - max(1, most // 5)
            return ref not in self._stopped and (
                has_unreserved_slot or not self._running_by_agent[ref]
            )

        while len(self._running) < most and (agent := self._queue.next_share(may_start)):
            run = self._records.run(self._queue.pop(agent)[0])
            if run and run.status == "pending":
                run.status = "running"
                self._records.save(run)
                task = asyncio.create_task(self._execute(run))
                task.add_done_callback(partial(self._leave_slot, run))
                self._running[run.id] = run, task
                self._running_by_agent[agent] += 1

    def _leave_slot(self, run: Run, _task: asyncio.Task[None]) -> None:
        if run.id in self._running and self._running[run.id][0] is run:
            del self._running[run.id]
        self._running_by_agent[run.agent] -= 1
        self._fill_slots()

    async def _execute(self, run: Run) -> None:
        try:
            loop = Loop(self.context, run)
            need = await loop.run()
            if run.ended:
                return
            if need:
                self._suspend(run, need, loop.messages)
            else:
                self._end(run, "completed", messages=loop.messages)
        except RunError as error:
            self._end(run, "cancelled" if error.code == "agent-stopped" else "failed", error)
        except Exception:
            log.exception("The run %s failed", run.id)
            run.ended = run.text = run.output = None
            self._end(run, "failed", RunError("internal-error", "the platform's log has the cause"))

    def _suspend(self, run: Run, need: Question | Waiting, messages: list[ModelMessage]) -> None:
        with self._db.transaction(synced=True):
            if isinstance(need, Question):
                self._open_approval(run, need.asked_by(run))
                self._pause_deadlines(run, is_paused=True)
            else:
                run.waits_for = need.on
            run.status = "suspended"
            self._records.save(run, messages)
        self._notify(run)

    def _open_approval(self, run: Run, approval: Approval) -> None:
        self._records.save_approval(approval)
        self._records.add_step(run, "approval", approvalId=approval.id)
        query = "INSERT INTO notices (approval, opened, due) VALUES (?1, ?2, ?2)"
        self._db.execute(query, approval.id, approval.created)
        run.waits_for = approval.id

    def _pause_deadlines(self, run: Run, *, is_paused: bool) -> None:
        """An SME's timeout, and those of the SMEs above it, leave out the wait for a person."""
        if is_paused and run.deadline is not None:
            run.seconds_left, run.deadline = run.deadline - time.time(), None
        elif not is_paused and run.seconds_left is not None:
            run.deadline, run.seconds_left = time.time() + run.seconds_left, None
        if run.parent and (parent := self._records.run(run.parent)):
            self._pause_deadlines(parent, is_paused=is_paused)
            self._records.save(parent)

    def _close_approval(self, approval: Approval) -> Approval:
        run = self._get(approval.run)
        with self._db.transaction(synced=True):
            if approval.status == "escalated":
                self._open_approval(run, successor := approvals.one_role_up(approval))
                approval.escalated_to = successor.id
                self._records.save(run)
            self._records.save_approval(approval)
            if approval.status in ("approved", "rejected"):
                self._resume(run, approvals.answer_of(approval))
            elif approval.status != "escalated":
                code = "hitl-withdrawn" if approval.status == "withdrawn" else "hitl-cancelled"
                self._end(run, "failed", RunError(code, f"its approval is {approval.status}"))
        by = approval.decider or (approval.decided_by or "")[:8] or None
        facts = {"run": run.id, "agent": run.agent, "by": by}
        log.info("The approval %s is %s", approval.id, approval.status, extra=facts)
        return approval

    def _resume(self, run: Run, answer: object) -> None:
        run.status, run.waits_for, run.answer = "pending", None, answer
        self._pause_deadlines(run, is_paused=False)
        self._records.save(run)
        self._enqueue(run)

    def _end(
        self,
        run: Run,
        status: Status,
        error: RunError | None = None,
        messages: list[ModelMessage] | None = None,
    ) -> None:
        if run.ended:
            return
        run.status, run.ended, run.failure = status, time.time(), error and error.wire()
        if (running := self._running.get(run.id)) and running[1] is not asyncio.current_task():
            running[1].cancel()
        with suppress(KeyError):
            self._queue.remove(run.id)
        with self._db.transaction():
            self._records.save(run, messages)
            for approval in self._records.approvals("run = ? AND status = 'pending'", run.id):
                approval.status, approval.decided = "withdrawn", run.ended
                self._records.save_approval(approval)
            for child in self._records.runs("ended IS NULL AND parent = ?", run.id):
                self.cancel(child.id, RunError("cancelled", "the run that called it has ended"))
            parent = self._records.run(run.parent or "")
            if parent and not parent.ended and parent.waits_for == run.id:
                result = experts.result_of(self._records, run)
                self._resume(parent, {"result": [result.text, result.status]})
        self.context.metrics.runs.labels(run.agent, error.code if error else status).inc()
        if error and error.code in REFUSALS:
            self.context.metrics.refusals.labels(run.agent, REFUSALS[error.code]).inc()
        self._notify(run)

    def _notify(self, run: Run) -> None:
        for changed in self._watchers.pop(run.id, ()):
            if not changed.done():
                changed.set_result(None)
        if run.parent and (parent := self._records.run(run.parent)):
            self._notify(parent)
