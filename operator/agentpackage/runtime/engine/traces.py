"""One trace for a chain of runs, in OpenTelemetry's conventions for generative AI.

A run's spans are made from its stored steps once it has ended. So it does not matter how long it
waited, or which replicas had it.
"""

import asyncio
import json
import os
from collections import deque
from collections.abc import Iterator
from functools import partial

from agentpackage.core import tracing
from agentpackage.core.data import Json, at
from agentpackage.core.otel import PastSpan, Tracer
from agentpackage.resources.run_settings import PACKAGE_PREFIX
from agentpackage.runtime.engine.runtime import Runtime
from agentpackage.runtime.store import approvals, runs
from agentpackage.runtime.store.records import Run
from agentpackage.runtime.store.signals import Topic
from agentpackage.runtime.store.spend import UNITS
from agentpackage.runtime.store.transaction import Transaction

POLL_SECONDS, MOST_WAITING = 0.2, 10_000
WITH_TEXT = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
PROVIDERS = {"azure": "azure.ai.openai", "anthropic": "anthropic", "gemini": "gcp.gemini"}
OPERATIONS = {"model": "chat", "embedding": "embeddings"}


class Traces:
    def __init__(self, runtime: Runtime, tracer: Tracer) -> None:
        self._runtime, self._tracer = runtime, tracer
        self._has_text = os.environ.get(WITH_TEXT, "").lower() in ("true", "span_only")
        self._ended: deque[str] = deque(maxlen=MOST_WAITING)
        runtime.db.signals.listen(Topic.ENDED, lambda run: self._ended.append(run.id))

    async def watch(self) -> None:
        while True:
            await self.flush()
            await asyncio.sleep(POLL_SECONDS)

    async def flush(self) -> None:
        while self._ended:
            found = await self._runtime.db.read(partial(self._read, self._ended[0]), "traces")
            self._ended.popleft()
            self._tracer.add(*found)
            await asyncio.sleep(0)

    def _read(self, run_id: str, tx: Transaction) -> tuple[str, list[PastSpan]]:
        if (run := runs.get(tx, run_id)) is None:
            return run_id, []
        return run.root, [self._of_run(tx, run), *self._of_steps(tx, run)]

    def _of_run(self, tx: Transaction, run: Run) -> PastSpan:
        name = run.agent.removeprefix(PACKAGE_PREFIX)
        attributes = {
            "gen_ai.operation.name": "invoke_agent",
            **self._model(at(run.model, "id")),
            "gen_ai.agent.id": run.agent,
            "gen_ai.agent.name": name,
            "gen_ai.agent.version": run.version,
            "gen_ai.conversation.id": run.conversation,
            "gen_ai.usage.input_tokens": run.input_tokens,
            "gen_ai.usage.output_tokens": run.output_tokens,
            "error.type": at(run.failure, "code"),
            "agentpackage.run.id": run.id,
            "agentpackage.namespace": run.namespace,
            "agentpackage.revision": run.revision,
            "agentpackage.cost_usd": run.spent / UNITS,
            "agentpackage.is_test": run.trial and True,
        }
        if self._has_text and (given := runs.input_of(tx, run.id)):
            attributes["gen_ai.input.messages"] = _messages("user", given.message)
            attributes["gen_ai.output.messages"] = run.text and _messages(
                "assistant", run.text, finish_reason="length" if run.is_cut else "stop"
            )
        parent, end = run.parent and f"call of {run.id}", run.ended or run.updated
        return PastSpan(run.id, f"invoke_agent {name}", run.created, end, attributes, parent)

    def _of_steps(self, tx: Transaction, run: Run) -> Iterator[PastSpan]:
        for number, step in enumerate(runs.steps(tx, run.id)):
            kind, status = step["type"], step.get("status", "ok")
            is_open = status in ("unknown", "waiting")
            end: Json = run.ended if is_open else step.get("until", step["at"])
            if kind in OPERATIONS:
                name, attributes = self._of_model_call(step)
            elif kind == "approval" and (asked := approvals.get(tx, step["approvalId"])):
                name, end = "wait for a person", asked.decided or run.ended
                attributes = {"agentpackage.approval.status": asked.status}
                attributes["gen_ai.tool.name"] = asked.subject.get("toolId")
            elif kind in ("tool", "refusal"):
                name, attributes = self._of_tool_call(step)
            else:
                name, attributes = kind, {}
            attributes["error.type"] = step.get("code", None if status == "ok" else status)
            key = f"call of {step['waitsFor']}" if "waitsFor" in step else f"{run.id} {number}"
            yield PastSpan(key, name, step["at"], end, attributes, run.id, kind in OPERATIONS)

    def _of_model_call(self, step: Json) -> tuple[str, tracing.Attributes]:
        operation, model = OPERATIONS[step["type"]], self._model(step["model"])
        return f"{operation} {model.get('gen_ai.request.model', step['model'])}", {
            "gen_ai.operation.name": operation,
            **model,
            "gen_ai.usage.input_tokens": step.get("inputTokens"),
            "gen_ai.usage.output_tokens": step.get("outputTokens"),
            "agentpackage.cost_usd": step["costUsd"],
        }

    def _of_tool_call(self, step: Json) -> tuple[str, tracing.Attributes]:
        """The name of a tool that it lacks is the model's own text."""
        tool = "unknown" if step.get("code") == "not_granted" else step["tool"]
        attributes = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": tool}
        if self._has_text and "arguments" in step:
            attributes["gen_ai.tool.call.arguments"] = json.dumps(step["arguments"])
            attributes["gen_ai.tool.call.result"] = step.get("result")
        return f"execute_tool {tool}", attributes

    def _model(self, model_id: str | None) -> tracing.Attributes:
        for model in self._runtime.directory.settings().models:
            if model.id == model_id:
                provider = PROVIDERS.get(model.api, "openai")
                return {"gen_ai.provider.name": provider, "gen_ai.request.model": model.model}
        return {}


def _messages(role: str, text: str, **more: str) -> str:
    return json.dumps([{"role": role, "parts": [{"type": "text", "content": text}], **more}])
