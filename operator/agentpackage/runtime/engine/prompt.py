"""What a model is told: the agent's instructions, and the conversation so far."""

import json
from base64 import b64decode
from collections.abc import Sequence
from functools import partial

from pydantic_ai.messages import (
    BinaryContent,
    ModelMessage,
    ModelMessagesTypeAdapter,
    ModelRequest,
    UserPromptPart,
)

from agentpackage.core import clock
from agentpackage.core.data import Json
from agentpackage.runtime.engine.claim import Claim
from agentpackage.runtime.failure import RunError
from agentpackage.runtime.sandbox.pool import Sandbox
from agentpackage.runtime.spec.agent import AgentSpec
from agentpackage.runtime.spec.limits import Limits, OutputFormat
from agentpackage.runtime.store import runs
from agentpackage.runtime.store.records import Run, RunInput

# The most stored bytes that are loaded for a conversation. A message is stored with metadata, so
# this is well above the limit on a request to the model.
LONGEST_HISTORY = 4 * 2**20
# No turn is stored in fewer bytes.
SHORTEST_TURN = 400

Content = str | list[str | BinaryContent]


def encoded(message: ModelMessage) -> bytes:
    return ModelMessagesTypeAdapter.dump_json([message], exclude_none=True)[1:-1]


def with_images(text: str, images: Sequence[str]) -> Content:
    shown = (
        BinaryContent(b64decode(data), media_type="image/jpeg" if data[0] == "/" else "image/png")
        for data in images
    )
    return [text, *shown] if images else text


def opening(given: RunInput) -> Content:
    return with_images("\n\n".join(filter(None, (given.message, given.note))), given.images)


def conversation(first: Content, stored: Sequence[bytes]) -> list[ModelMessage]:
    rest = ModelMessagesTypeAdapter.validate_json(b"[%s]" % b",".join(stored))
    return [ModelRequest([UserPromptPart(first)]), *rest]


async def instructions(sandbox: Sandbox, run: Run, given: RunInput, limits: Limits) -> str:
    text = limits.agent.instructions
    if limits.agent.parameters is not None:
        variables = _variables(limits.agent, run, given)
        if "{{" in text or "{%" in text:
            answer = await sandbox.call(
                run.team, "render", template=text, variables=variables, given=given.input
            )
            if "error" in answer:
                raise _not_rendered(answer.get("code", "render-failure"), answer["error"])
            text = answer["text"]
    return f"{text}\n\n{_output_instructions(limits.output)}" if limits.output else text


def repair(output: OutputFormat, faults: list[str]) -> str:
    return "\n".join(
        ["That answer does not fit:", *(f"- {f}" for f in faults), _output_instructions(output)]
    )


async def history(claim: Claim, most: int | None) -> list[ModelMessage]:
    """The messages of the conversation's completed turns, or the last `most` of them."""
    if claim.run.turn == 1:
        return []
    most_turns = min(most or LONGEST_HISTORY, LONGEST_HISTORY // SHORTEST_TURN + 1)
    find = partial(runs.completed_turns, conversation=claim.run.conversation, most=most_turns)
    ids, count, size = [], 0, 0
    for turn in await claim.read(find):
        if most and count >= most:
            break
        ids.append(turn.id)
        count += 1 + turn.stored_messages - 2 * turn.repairs
        size += turn.message_bytes
    if size > LONGEST_HISTORY:
        message = f"the conversation's history is above {LONGEST_HISTORY >> 20} MiB"
        raise RunError("run-too-large", message)
    claim.require_memory(claim.run.size + size)
    stored = await claim.read(partial(runs.transcripts, ids=ids))
    turns = (conversation(*stored[run]) for run in reversed(ids) if run in stored)
    messages = [message for turn in turns for message in _without_repairs(turn)]
    kept = messages[-most:] if most else messages
    # A model's server refuses a tool's result whose call was cut off.
    while kept and kept[0].kind == "request" and not isinstance(kept[0].parts[0], UserPromptPart):
        del kept[0]
    return kept


def _without_repairs(turn: list[ModelMessage]) -> list[ModelMessage]:
    """Kindgi keeps neither an answer that was sent back, nor the message that sent it back."""
    kept = turn[:1]
    for message in turn[1:]:
        if message.kind == "request" and isinstance(message.parts[0], UserPromptPart):
            kept.pop()
        else:
            kept.append(message)
    return kept


def _output_instructions(output: OutputFormat) -> str:
    return (
        f"Your last message must be only the {output.name}, as JSON that is valid "
        f"under this JSON Schema:\n{json.dumps(output.schema, ensure_ascii=False)}"
    )


def _variables(agent: AgentSpec, run: Run, given: RunInput) -> dict[str, Json]:
    declared = agent.parameters or []
    values = {p.name: p.default for p in declared if p.default is not None} | given.parameters
    if lacking := [p.name for p in declared if p.is_required and p.name not in values]:
        raise _not_rendered("missing-parameter", f"no value was given for {', '.join(lacking)}")
    return {
        **values,
        "today": clock.day(run.created),
        "now": clock.timestamp("milliseconds", run.created),
        "agent": {"id": agent.name, "name": agent.title, "version": agent.version},
        "conversation": {"id": run.conversation, "turn": run.turn},
    }


def _not_rendered(cause: str, why: str) -> RunError:
    message = f"instructions: cannot be rendered: {why}"
    return RunError("model-invocation-failed", message, cause=cause, path="instructions")
