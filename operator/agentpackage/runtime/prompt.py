"""What a model is told: the agent's instructions, and the conversation so far."""

import json
from datetime import UTC, datetime

from pydantic_ai.messages import ModelMessage, UserPromptPart

from agentpackage.core.data import Json
from agentpackage.kindgi.definition import Definition, Output
from agentpackage.runtime.failure import RunError
from agentpackage.runtime.limits import Limits
from agentpackage.runtime.records import Records, Run
from agentpackage.runtime.sandbox import Sandbox

# The most stored bytes that are loaded for a conversation. A message is stored with metadata, so
# this is well above the limit on a request to the model.
LONGEST_HISTORY = 4 * 2**20


async def instructions(sandbox: Sandbox, run: Run, limits: Limits) -> str:
    if not isinstance(doc := limits.agent.doc, Definition):
        return doc.spec.agent.instructions
    text, variables = str(doc.instructions), _variables(doc, run)
    if "{{" in text or "{%" in text:
        answer = await sandbox.call(run.agent, "render", template=text, variables=variables)
        if "error" in answer:
            raise _not_rendered(answer.get("code", "render-failure"), answer["error"])
        text = answer["text"]
    return f"{text}\n\n{_output_instructions(doc.output)}" if doc.output else text


def repair(output: Output, faults: list[str]) -> str:
    return "\n".join(
        ["That answer does not fit:", *(f"- {f}" for f in faults), _output_instructions(output)]
    )


def history(records: Records, run: Run, most: int | None) -> list[ModelMessage]:
    """The messages of the conversation's completed turns, or the last `most` of them."""
    if run.turn == 1:
        return []
    query = "SELECT id, length(messages) FROM runs WHERE conversation = ? AND status = 'completed'"
    messages: list[ModelMessage] = []
    size = 0
    for run_id, length in records.db.execute(f"{query} ORDER BY created DESC", run.conversation):
        if most and len(messages) >= most:
            break
        if (size := size + length) > LONGEST_HISTORY:
            raise RunError(
                "run-too-large", f"the conversation's history is above {LONGEST_HISTORY >> 20} MiB"
            )
        messages[:0] = _without_repairs(records.messages(run_id))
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


def _output_instructions(output: Output) -> str:
    return (
        f"Your last message must be only the {output.name or 'output'}, as JSON that is valid "
        f"under this JSON Schema:\n{json.dumps(output.schema_, ensure_ascii=False)}"
    )


def _variables(definition: Definition, run: Run) -> dict[str, Json]:
    declared = definition.parameters or []
    values = {p.name: p.default for p in declared if p.default is not None} | run.parameters
    if lacking := [p.name for p in declared if p.required is not False and p.name not in values]:
        raise _not_rendered("missing-parameter", f"no value was given for {', '.join(lacking)}")
    now = datetime.fromtimestamp(run.created, UTC).isoformat(timespec="milliseconds")
    return {
        **values,
        "today": now[:10],
        "now": now.replace("+00:00", "Z"),
        "agent": {"id": definition.id, "name": definition.name, "version": definition.version},
        "conversation": {"id": run.conversation, "turn": run.turn},
        **({} if run.input is None else {"input": run.input}),
    }


def _not_rendered(cause: str, why: str) -> RunError:
    message = f"instructions: cannot be rendered: {why}"
    return RunError("model-invocation-failed", message, cause=cause, path="instructions")
