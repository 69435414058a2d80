"""One tool call that a model asked for: it is checked, approved if need be, made and recorded.

The model supplies only the tool's name and arguments. Nothing else that it says has any effect.
"""

import json
from collections.abc import Callable
from dataclasses import replace

from pydantic_ai.messages import ToolCallPart

from agentpackage.core.data import Json, loads
from agentpackage.core.text import line, summary
from agentpackage.runtime import model_call
from agentpackage.runtime.approvals import TOOL_GATE, Question
from agentpackage.runtime.context import Context
from agentpackage.runtime.failure import RunError
from agentpackage.runtime.limits import Limits, Refusal
from agentpackage.runtime.records import Run
from agentpackage.runtime.schemas import check_arguments
from agentpackage.runtime.tools import Call, Result, Waiting

LONGEST_ARGUMENTS = LONGEST_RESULT = 64 * 2**10
LONGEST_RECORDED_RESULT = 2000
NOT_GRANTED = Refusal("not_granted", "this agent was not granted such a tool")


async def call(
    context: Context, run: Run, limits_now: Callable[[], Limits], part: ToolCallPart
) -> str | Question | Waiting:
    """What to tell the model, or what the run must wait for."""
    answer, run.answer = run.answer, None
    if answer and "result" in answer:
        result = Result(*answer["result"])
        context.records.answer_step(
            run, status=result.status, result=result.text[:LONGEST_RECORDED_RESULT]
        )
        return _for_model(run, limits_now(), result)
    if answer and answer["decision"] == "rejected":
        return json.dumps({"status": "rejected", "rationale": answer["rationale"]})
    while True:
        limits = limits_now()
        checked = await _checked(context, run, limits, part)
        # The check may wait for a tool server. If the limits changed meanwhile, check again.
        if isinstance(checked, Refusal) or limits_now() is limits:
            break
    tool_id = limits.tool_id(part.tool_name)
    if isinstance(checked, Refusal):
        return _refused(context, run, limits, tool_id, checked)
    if isinstance(review := context.tool(checked.grant).review(checked), Refusal):
        return _refused(context, run, limits, tool_id, review)
    model_call.check_caps(context, run, limits)
    if gate := checked.grant.gate or review.gate:
        subject = {"toolId": tool_id, "toolVersion": checked.grant.version or "", **review.shown}
        subject |= {"callId": summary(part.tool_call_id), "arguments": checked.arguments}
        question = Question(TOOL_GATE, f"Call {summary(tool_id)}", subject, gate)
        if not question.is_granted_by(answer, run):
            return question
        checked = replace(checked, rationale=answer["rationale"])
    return await _perform(context, checked)


async def _checked(
    context: Context, run: Run, limits: Limits, part: ToolCallPart
) -> Call | Refusal:
    tool_id = limits.tool_id(part.tool_name)
    if (grant := limits.grants.get(tool_id)) is None:
        return limits.withheld.get(tool_id, NOT_GRANTED)
    description = await context.tool(grant).describe(Call(run, limits, grant))
    if isinstance(arguments := _arguments(part), str):
        return Refusal("invalid_arguments", arguments)
    given = {"schema": description.schema, "arguments": arguments}
    if description.may_be_slow:
        checked = await context.sandbox.call(run.agent, "arguments", **given)
    else:
        checked = check_arguments(**given)
    if "error" in checked:
        return Refusal("invalid_arguments", checked["error"])
    return Call(run, limits, grant, arguments)


def _arguments(part: ToolCallPart) -> dict[str, Json] | str:
    text = part.args if isinstance(part.args, str) else json.dumps(part.args or {})
    if len(text) > LONGEST_ARGUMENTS:
        return f"the arguments are longer than {LONGEST_ARGUMENTS >> 10} KiB"
    try:
        arguments = loads(text or "{}")
        json.dumps(arguments, ensure_ascii=False).encode()
    except ValueError as error:
        return line(f"the arguments are not usable JSON: {error}")
    return arguments if isinstance(arguments, dict) else "the arguments must be a JSON object"


async def _perform(context: Context, call: Call) -> str | Waiting:
    """The call is first recorded as unknown, so that the record is true after a crash or a stop."""
    records, facts = context.records, {"tool": call.grant.id, "arguments": call.arguments}
    with context.db.transaction(synced=True):
        step = records.add_step(call.run, "tool", **facts, status="unknown")
    result = await context.tool(call.grant).perform(call)
    if isinstance(result, Waiting):
        records.amend_step(step, status="waiting", waitsFor=result.on)
        return result
    records.amend_step(step, status=result.status, result=result.text[:LONGEST_RECORDED_RESULT])
    return _for_model(call.run, call.limits, result)


def _for_model(run: Run, limits: Limits, result: Result) -> str:
    text = result.text
    if len(text) > LONGEST_RESULT:
        text = f"{text[:LONGEST_RESULT]}\n[The rest of this result was cut off.]"
    if result.status == "unknown":  # The model would only try again, and perhaps do it twice.
        raise RunError("tool-invocation-failed", text, outcome="unknown")
    return text if result.status == "ok" else _retry_or_fail(run, limits, "tool-error", text)


def _refused(context: Context, run: Run, limits: Limits, tool: str, refusal: Refusal) -> str:
    facts = {"tool": summary(tool), "code": refusal.code, "message": refusal.message}
    context.records.add_step(run, "refusal", **facts)
    context.metrics.refusals.labels(run.agent, refusal.code).inc()
    kind = "invalid-arguments" if refusal.code == "invalid_arguments" else "unknown-tool"
    return _retry_or_fail(run, limits, kind, f"{summary(tool)} was refused: {refusal.message}")


def _retry_or_fail(run: Run, limits: Limits, kind: str, message: str) -> str:
    if kind not in limits.retry_on or run.retries >= limits.retries:
        code = "unresolved-tool" if kind == "unknown-tool" else "tool-invocation-failed"
        raise RunError(code, message)
    run.retries += 1
    return json.dumps({"status": "failed", "error": {"kind": kind, "message": message}})
