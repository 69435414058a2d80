"""One model call. Its highest possible cost is reserved in the ledger before it is made."""

from collections.abc import Sequence
from dataclasses import replace

from pydantic_ai.messages import ModelMessage, ModelResponse
from pydantic_ai.tools import ToolDefinition

from agentpackage.runtime import prices
from agentpackage.runtime.context import Context
from agentpackage.runtime.ledger import UNITS
from agentpackage.runtime.limits import Limits
from agentpackage.runtime.models import EXTRA_REASONING, ModelError
from agentpackage.runtime.reasoning import POSSIBLE_TOKENS
from agentpackage.runtime.records import Run

# An answer that must be shorter than this, in tokens, is not worth paying for.
SHORTEST_ANSWER = 16


async def ask(
    context: Context,
    run: Run,
    limits: Limits,
    instructions: str,
    messages: Sequence[ModelMessage],
    tools: list[ToolDefinition],
) -> ModelResponse | None:
    """None if it waited for other calls to give back what they reserved. Try again then."""
    ledger, records, model = context.ledger, context.records, limits.model
    size, room = prices.most_input(instructions, messages, tools), ledger.room(limits, run.id)
    reasoning, key = context.reasoning.allowance(model, run.agent), context.models.key(model)
    length = prices.affordable(model, size, room.left, reasoning)
    is_cut = length < model.max_output_tokens
    is_tight = not _has_room_for_long_reasoning(context, limits, size + length)
    must_wait = is_tight or (is_cut and room.period != "run")
    if must_wait and await ledger.more_room(run.agent):
        return None
    if is_cut and length < SHORTEST_ANSWER:
        raise room.exhausted()

    run.steps, run.model = run.steps + 1, {"id": model.id, "model": model.model}
    with context.db.transaction(synced=True):
        paid = ledger.reserve(run.agent, run.id, prices.worst(model, size, length + reasoning))
        step = records.add_step(
            run, "model", model=model.id, status="unknown", costUsd=paid.amount / UNITS
        )
        records.save(run)

    def settle(amount: int, **facts: object) -> None:
        with context.db.transaction():
            ledger.settle(paid, amount)
            records.amend_step(step, costUsd=paid.amount / UNITS, **facts)

    with ledger.in_flight(run.agent):
        try:
            response = await context.models.request(
                model, key, instructions, messages, tools, length
            )
        except ModelError as error:
            settle(0 if error.is_free else paid.amount, status="error")
            raise
        used = response.usage
        context.reasoning.note(model, run.agent, used.details.get(EXTRA_REASONING, 0))
        if used.input_tokens > 0 and used.output_tokens > 0:
            cached = {
                "cache_read_tokens": used.cache_read_tokens,
                "cache_write_tokens": used.cache_write_tokens,
            }
            amount = prices.cost(model, used.input_tokens, used.output_tokens, **cached)
            settle(
                amount, status="ok", inputTokens=used.input_tokens, outputTokens=used.output_tokens
            )
            run.input_tokens += used.input_tokens
            run.output_tokens += used.output_tokens
        else:
            settle(max(paid.amount, prices.cost(model, 0, used.output_tokens)), status="ok")
    if is_cut and response.finish_reason == "length":
        raise room.exhausted()
    check_caps(context, run, limits)
    return response


def _has_room_for_long_reasoning(context: Context, limits: Limits, tokens: int) -> bool:
    calls = context.ledger.calls_under_way(limits.agent.ref) + 1
    most = prices.worst(limits.model, 0, tokens + calls * POSSIBLE_TOKENS)
    return most <= context.ledger.room(replace(limits, usd_per_run=None), None).left


def check_caps(context: Context, run: Run, limits: Limits) -> None:
    """A cap may have been lowered, or a server may have ignored the length that it was given."""
    if (room := context.ledger.room(limits, run.id)).left < 0:
        raise room.exhausted()
