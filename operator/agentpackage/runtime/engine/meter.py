"""Each call to a model, of any kind. Its highest possible cost is charged before it is made."""

import asyncio
import random
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from typing import Literal, TypeVar

from pydantic_ai.usage import RequestUsage

from agentpackage.core import clock
from agentpackage.core.data import Json
from agentpackage.resources.run_settings import ModelEntry
from agentpackage.runtime.engine import ledger
from agentpackage.runtime.engine.claim import Claim
from agentpackage.runtime.engine.draft import Draft, Settlement
from agentpackage.runtime.engine.ledger import Balance
from agentpackage.runtime.models import prices, reasoning
from agentpackage.runtime.models.compatible import EXTRA_REASONING
from agentpackage.runtime.models.failures import BROKEN, ModelError
from agentpackage.runtime.permit import Permit
from agentpackage.runtime.spec.limits import Limits
from agentpackage.runtime.store import spend
from agentpackage.runtime.store.spend import UNITS
from agentpackage.runtime.store.transaction import Transaction

T = TypeVar("T")

# An answer that must be shorter than this, in tokens, is not worth paying for.
SHORTEST_ANSWER = 16
# Before a retry, where the server does not say. A server that asks for longer gets none.
FIRST_WAIT_SECONDS, LONGEST_WAIT_SECONDS = 0.5, 20


@dataclass(frozen=True)
class Order:
    kind: Literal["model", "embedding"]
    model: ModelEntry
    # The most tokens that its input can make.
    size: int


@dataclass
class Reservation:
    day: str
    amount: int
    # The longest answer that it pays for, and what was left before it.
    length: int
    balance: Balance
    # For whoever makes the call to fill in: what it used, and more for its step.
    usage: RequestUsage | None = None
    facts: dict[str, Json] = field(default_factory=dict)


class _MustWaitError(Exception):
    """The agent's other calls may give back enough of what they have reserved."""


async def call(
    claim: Claim, limits: Limits, order: Order, make: Callable[[Permit, Reservation], Awaitable[T]]
) -> T:
    """With the retries that its failures allow. Each is checked, charged and recorded anew."""
    await claim.runtime.models.load(order.model)
    for retries in count():
        paid = await _reserved(claim, limits, order)
        try:
            with claim.effect() as permit:
                result = await make(permit, paid)
        except ModelError as error:
            claim.run.steps -= order.kind == "model"
            paid.facts |= {"status": "error", "error": str(error)}
            _settle(claim, order, paid, is_charged=error.failure.is_charged)
            wait = error.retry_after or FIRST_WAIT_SECONDS * 2**retries * random.uniform(1, 1.5)
            # A run that can wait does not pay for another try now.
            most = 0 if claim.run.may_wait and error.failure is BROKEN else error.failure.retries
            if retries >= most or wait > min(LONGEST_WAIT_SECONDS, claim.clock.left):
                raise
            await claim.save()
            await asyncio.sleep(wait)
            claim.limits()
        else:
            paid.facts["status"] = "ok"
            _settle(claim, order, paid, is_charged=True)
            break
    return result


def _settle(claim: Claim, order: Order, paid: Reservation, *, is_charged: bool) -> None:
    run, model, used = claim.run, order.model, paid.usage or RequestUsage()
    if not is_charged:
        amount = 0
    elif used.input_tokens > 0 and (used.output_tokens > 0 or not paid.length):
        amount = prices.cost(
            model,
            used.input_tokens,
            used.output_tokens,
            cache_read_tokens=used.cache_read_tokens,
            cache_write_tokens=used.cache_write_tokens,
        )
        paid.facts |= {"inputTokens": used.input_tokens, "outputTokens": used.output_tokens}
        run.input_tokens += used.input_tokens
        run.output_tokens += used.output_tokens
    else:
        amount = max(paid.amount, prices.cost(model, 0, used.output_tokens))
    extra = used.details.get(EXTRA_REASONING, 0)
    cost = claim.draft.settle(Settlement(paid.day, amount - paid.amount, model, extra), paid.amount)
    claim.draft.amend_step(costUsd=cost / UNITS, **paid.facts)


async def _reserved(claim: Claim, limits: Limits, order: Order) -> Reservation:
    queue = claim.runtime.spend_queues.of(claim.run.agent)
    if queue.turns.is_held:
        await claim.save()
    async with queue.turns.held_by(claim.run.team):
        while True:
            try:
                return await claim.act(limits, partial(_reserve, limits, order))
            except _MustWaitError:
                await claim.save()
                await queue.wait_for_refund()


def _reserve(limits: Limits, order: Order, tx: Transaction, draft: Draft) -> Reservation:
    run, model, day = draft.run, order.model, clock.day()
    account = spend.account(tx, run.agent, day, run.id)
    balance = ledger.balance(limits, account, run)
    longest = model.max_output_tokens if order.kind == "model" else 0
    allowance = reasoning.allowance(account.reasoning, model)
    length = longest and prices.affordable(model, order.size, balance.left, allowance)
    least = prices.worst(model, order.size, min(SHORTEST_ANSWER, longest) + allowance)
    is_cut = length < longest or least > balance.left
    if account.other_calls:
        tokens = order.size + length + (account.other_calls + 1) * reasoning.POSSIBLE_TOKENS
        is_tight = prices.worst(model, 0, tokens) > ledger.balance(limits, account).left
        if is_tight or (is_cut and balance.period != "run"):
            raise _MustWaitError
    # A shorter answer may be cut off, so a run that can wait for the whole does.
    whole = prices.worst(model, order.size, longest + allowance)
    can_wait = run.may_wait and balance.would_renew_for(whole)
    if least > balance.left or (is_cut and can_wait):
        raise balance.exhausted(is_outage=can_wait)

    amount = min(prices.worst(model, order.size, length + allowance), ledger.LARGEST_CHARGE)
    spend.charge(tx, run.agent, day, amount)
    draft.add_step(order.kind, model=model.id, status="unknown", costUsd=amount / UNITS)
    run.spent, run.effect = run.spent + amount, order.kind
    if order.kind == "model":
        run.steps, run.model = run.steps + 1, {"id": model.id, "model": model.model}
    return Reservation(day, amount, length, balance)
