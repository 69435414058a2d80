"""One run, from its start or from a wait, until it has an answer or must wait again.

The loop is ours and not pydantic-ai's, because each of its steps is a limit that must give the
result that Kindgi's engine gives. pydantic-ai speaks to the models.
"""

import asyncio
import time
from collections.abc import Sequence

from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelResponse,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.tools import ToolDefinition

from agentpackage.runtime import guardrails, model_call, prices, prompt, tool_call
from agentpackage.runtime.approvals import Question
from agentpackage.runtime.context import Context
from agentpackage.runtime.failure import RunError, over_budget
from agentpackage.runtime.limits import Limits
from agentpackage.runtime.records import Run
from agentpackage.runtime.tools import Call, Waiting

MOST_CALLS_IN_A_STEP = 32
LARGEST_REQUEST = 2**20
SESSION_GATE = "agent-turn:session-hitl-gate"


class Loop:
    def __init__(self, context: Context, run: Run) -> None:
        self._context, self._run = context, run
        stored = context.records.messages(run.id)
        self.messages: list[ModelMessage] = stored or [ModelRequest([UserPromptPart(run.message)])]
        self._clock = asyncio.timeout(None)
        self._started = 0.0
        self._seconds_allowed = 0.0
        self._instructions: tuple[Limits, str] | None = None

    async def run(self) -> Question | Waiting | None:
        """None once the run has its answer."""
        await self._context.models.load(self._context.limits(self._run.agent).model)
        self._started = time.monotonic() - self._run.seconds
        try:
            async with self._clock:
                return self._review_turn() or await self._steps()
        except TimeoutError:
            raise self._out_of_time() from None
        finally:
            self._run.seconds = time.monotonic() - self._started

    def limits(self) -> Limits:
        """Called before each action. It ends the run if the agent may no longer go on."""
        if self._run.ended:  # In case a library has swallowed the cancellation.
            raise asyncio.CancelledError
        limits = self._context.limits(self._run.agent)
        if self._run.callers and (
            refusal := self._context.experts.refusal(self._run.agent, self._run.callers)
        ):
            raise RunError("caller-not-allowed", refusal.message)
        self._seconds_allowed = limits.seconds
        if (left := self._started + limits.seconds - time.monotonic()) <= 0:
            raise self._out_of_time()
        self._clock.reschedule(asyncio.get_running_loop().time() + left)
        return limits

    async def _steps(self) -> Question | Waiting | None:
        while True:
            for part in self._unanswered():
                guardrails.check(self.limits().guardrails, self._calls(), None)
                result = await tool_call.call(self._context, self._run, self.limits, part)
                if not isinstance(result, str):
                    return result
                returned = ToolReturnPart(part.tool_name, result, part.tool_call_id)
                self.messages.append(ModelRequest([returned]))
            if self._run.steps >= (most := self.limits().steps):
                raise over_budget("steps", most, f"the run has had its {most} model calls")
            response = await self._ask()
            if not response.tool_calls and await self._accept(response.text or ""):
                return None

    def _review_turn(self) -> Question | None:
        """Beyond a definition's `afterTurns`, a person must approve a turn before it begins."""
        run, review = self._run, self.limits().review_after
        if run.steps or run.is_reviewed or not (run.answer or (review and run.turn > review[0])):
            return None
        answer, run.answer = run.answer, None
        if answer is None and review:
            subject = {"turnCount": run.turn - 1, "threshold": review[0], "message": run.message}
            return Question(SESSION_GATE, f"Go on to turn {run.turn}", subject, review[1])
        if answer["decision"] != "approved":
            raise RunError("hitl-rejected", f"the turn was rejected: {answer['rationale'] or '-'}")
        run.is_reviewed = True
        return None

    async def _ask(self) -> ModelResponse:
        context, run = self._context, self._run
        while True:
            limits = self.limits()
            await context.models.load(limits.model)
            instructions, tools = (
                await self._rendered_instructions(limits),
                await self._tools(limits),
            )
            earlier = prompt.history(context.records, run, limits.history)
            messages = [*earlier, *await self._retrieved(limits), *self.messages]
            if prices.most_input(instructions, messages, tools) > LARGEST_REQUEST:
                raise RunError("run-too-large", "the conversation has grown beyond 1 MiB")
            if self.limits() is not limits:  # The agent changed while the request was prepared.
                continue
            if response := await model_call.ask(
                context, run, limits, instructions, messages, tools
            ):
                break
        run.is_cut = response.finish_reason == "length"
        if run.is_cut and (
            response.tool_calls or not response.text
        ):  # Only cut text is of any use.
            message = f"the model {limits.model.id} needs more than its maxOutputTokens"
            raise RunError("model-invocation-failed", message)
        if len(response.tool_calls) > MOST_CALLS_IN_A_STEP:
            raise RunError(
                "run-too-large", f"the model asked for over {MOST_CALLS_IN_A_STEP} calls"
            )
        self.messages.append(response)
        return response

    async def _accept(self, text: str) -> bool:
        """False if the answer was sent back to the model to be corrected."""
        run, value = self._run, None
        if output := self.limits().output:
            sandbox = self._context.sandbox
            checked = await sandbox.call(run.agent, "check", schema=output.schema_, text=text)
            if "error" in checked:
                raise RunError("output-schema-violation", f"output.schema: {checked['error']}")
            if faults := checked["faults"]:
                most = 1 if output.max_repairs is None else output.max_repairs
                if run.repairs >= most or run.steps >= self.limits().steps:
                    raise RunError("output-schema-violation", "; ".join(faults), errors=faults)
                run.repairs += 1
                self.messages.append(ModelRequest([UserPromptPart(prompt.repair(output, faults))]))
                return False
            value = checked["value"]
        guardrails.check(self.limits().guardrails, self._calls(), text)
        run.text, run.output = text, value
        return True

    async def _rendered_instructions(self, limits: Limits) -> str:
        if self._instructions is None or self._instructions[0] is not limits:
            self._instructions = (
                limits,
                await prompt.instructions(self._context.sandbox, self._run, limits),
            )
        return self._instructions[1]

    async def _retrieved(self, limits: Limits) -> list[ModelMessage]:
        """It is not stored, so that a narrower retrieval, or a later turn, does not see it."""
        if not limits.retrieval:
            return []
        text, places = await self._context.knowledge.retrieved(limits, self._run.message)
        if not self._run.steps:
            self._context.records.add_step(self._run, "retrieval", found=places)
        return [ModelRequest([UserPromptPart(text)])] if text else []

    async def _tools(self, limits: Limits) -> list[ToolDefinition]:
        tools = []
        for name, grant in limits.offered.items():
            found = await self._context.tool(grant).describe(Call(self._run, limits, grant))
            tools.append(
                ToolDefinition(
                    name=name,
                    description=found.text,
                    parameters_json_schema=found.schema,
                    strict=False,
                )
            )
        return tools

    def _unanswered(self) -> Sequence[ToolCallPart]:
        """The last response's calls that have no result yet. Each result is one message, so they
        are counted. Ids would not do, since a model may give two calls the same one."""
        for results, message in enumerate(reversed(self.messages)):
            if isinstance(message, ModelResponse):
                return message.tool_calls[results:]
        return ()

    def _calls(self) -> list[str]:
        responses = (message for message in self.messages if isinstance(message, ModelResponse))
        limits = self.limits()
        return [limits.tool_id(part.tool_name) for r in responses for part in r.tool_calls]

    def _out_of_time(self) -> RunError:
        message = f"the run has had its {self._seconds_allowed:g} seconds"
        return RunError("agent-turn-aborted", message, reason="timeout")
