"""A definition as an agent, with the defaults of Kindgi 0.1.10."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

from agentpackage.core.data import Json, at, items_at, join
from agentpackage.core.problem import Problem
from agentpackage.core.run_options import policy_of, schedules_of, tests_of
from agentpackage.core.text import summary
from agentpackage.kindgi import defaults, gates
from agentpackage.kindgi.definition import Definition, Output
from agentpackage.kindgi.kind import providers
from agentpackage.resources.run_settings import REMEMBER, RunSettings
from agentpackage.runtime.spec import fields, routing
from agentpackage.runtime.spec.agent import AgentSpec, Parameter
from agentpackage.runtime.spec.limits import (
    LONGEST_RUN_SECONDS,
    MOST_STEPS,
    Gate,
    Grant,
    Limits,
    OutputFormat,
    Remembering,
    Retrieval,
    served,
)

# A longer wait for an approval could end later than a date can express.
LONGEST_WAIT_MS = 366 * 24 * 3600 * 1000
MOST_RESULTS = 100


# Each tool's pinned version. One that is no longer registered has None.
Pins = Mapping[str, str | None]


def agent_of(definition: Definition, project: str, pins: Pins, *, is_running: bool) -> AgentSpec:
    return AgentSpec(
        ref=definition.id,
        name=definition.id,
        version=definition.version,
        is_running=is_running,
        title=definition.name,
        description=definition.description or definition.name,
        instructions=str(definition.instructions),
        resolve=partial(_limits, definition, pins),
        agent_id=definition.id,
        project=project,
        after_untrusted=policy_of(definition.runtime),
        tests=tests_of(definition.runtime),
        schedules=schedules_of(definition.runtime),
        parameters=[
            Parameter(
                name=one.name,
                type=one.type.replace("date", "string"),
                description=one.description or "",
                default=one.default,
                is_required=one.is_required,
            )
            for one in definition.parameters or []
        ],
    )


def _limits(
    definition: Definition, pins: Pins, agent: AgentSpec, settings: RunSettings
) -> Limits | list[Problem]:
    raw = definition.wire()
    problems = [*fields.refusals(fields.DEFINITION, raw), *_unresolved(pins, definition, settings)]
    planned = list(_retrieval(definition, agent.project, settings))
    problems += (one for one in planned if isinstance(one, Problem))
    if isinstance(models := routing.choose(definition, settings.chat_models), Problem):
        return [*problems, models]
    if problems:
        return problems

    def cap(path: str) -> int:
        return defaults.CAPS[path] if (value := at(raw, path)) is None else int(value)

    output, retry_on = definition.output, at(raw, "toolErrors.retryOn")
    wait_ms = min(cap(f"{gates.HITL}.timeoutMs"), LONGEST_WAIT_MS)
    gate = Gate(gates.reviewer(raw), seconds=wait_ms / 1000, escalates=True)
    turns = gates.review_after(raw)
    grants = {tool.id: _grant(pins, raw, settings, tool.id, gate) for tool in definition.tools}
    remembering = None
    if remember := definition.memory and definition.memory.remember:
        own, asks = _gate(raw, REMEMBER, gate, writes=True)
        grants[REMEMBER] = Grant(REMEMBER, gate=own if asks else None, gate_if_exposed=own)
        remembering = Remembering(
            remember.types, remember.scope, remember.keep_days or defaults.KEEP_DAYS, own
        )
    return Limits(
        agent,
        models,
        grants,
        steps=min(cap("budget.maxSteps"), MOST_STEPS),
        seconds=min(cap("budget.maxWallMs"), LONGEST_RUN_SECONDS * 1000) / 1000,
        usd_per_run=at(raw, "budget.maxCostUsd"),
        retries=cap("toolErrors.maxRetries"),
        retry_on=frozenset(defaults.RETRY_ON if retry_on is None else retry_on),
        output=_output_format(output, cap("output.maxRepairs")) if output else None,
        guardrails={name: settings.guardrails[name] for name in definition.guardrails},
        history=at(raw, "conversationPolicy.historyLimit"),
        retrieval=[one for one in planned if not isinstance(one, Problem)],
        remembering=remembering,
        embedding_model=settings.embedding_model(providers(definition)),
        review_after=(turns, gate) if isinstance(turns, int) else None,
    )


def _output_format(output: Output, repairs: int) -> OutputFormat:
    return OutputFormat(output.name or "output", output.schema_, repairs)


def _grant(pins: Pins, raw: Json, settings: RunSettings, tool: str, gate: Gate) -> Grant:
    source = served(settings, tool, pins[tool])
    assert source
    own, asks = _gate(raw, tool, gate, writes=source.entry.risk != "read")
    return Grant(tool, source, own if asks else None, pins[tool], gate_if_exposed=own)


def _gate(raw: Json, tool: str, usual: Gate, *, writes: bool) -> tuple[Gate, bool]:
    """Who answers for the tool's calls, and whether each is asked about."""
    own = replace(usual, role=gates.reviewer(raw, tool), is_separate=gates.is_separate(raw, tool))
    return own, gates.mode(raw, tool, writes=writes) != "never_ask"


def _unresolved(pins: Pins, definition: Definition, settings: RunSettings) -> Iterator[Problem]:
    for index, tool in enumerate(definition.tools):
        if (pin := pins.get(tool.id)) is None:
            message = "was pinned to a version that the registry no longer has"
            yield Problem("tool-version-unresolvable", join("tools", index, "version"), message)
        elif served(settings, tool.id, pin) is None:
            message = f"no tool server has {summary(tool.id)} {pin}"
            yield Problem("unresolved-tool", join("tools", index, "id"), message)
    for index, name in enumerate(definition.guardrails):
        if name not in settings.guardrails:
            message = (
                f"cannot be enforced until the tenant file's guardrails define {summary(name)}"
            )
            yield Problem("unresolved-guardrail", join("guardrails", index), message)


def _retrieval(
    definition: Definition, project: str | None, settings: RunSettings
) -> Iterator[Retrieval | Problem]:
    policies = items_at(raw := definition.wire(), "memory.instructionTypes")
    for index, intent in enumerate(definition.retrieval):
        path, scope = join("retrieval", index), intent.scope
        usual = Retrieval(
            None, scope, min(intent.limit or defaults.RETRIEVAL_LIMIT, MOST_RESULTS), intent.mode
        )
        if intent.mode == "semantic" and not settings.embedding_model(providers(definition)):
            yield _refused(
                join(path, "mode"), "no model that it may use has the feature embeddings"
            )
        elif intent.source == "conversations" and scope != "same-conversation":
            yield _refused(join(path, "scope"), "other conversations are not searched")
        elif intent.source == "conversations":
            yield replace(usual, roles=intent.roles or ["user"])
        owners = {"tenant": {project, None}, "same-project": {project}}.get(scope, set())
        for place, kind in enumerate(intent.types or []):
            facts = settings.facts.get(kind)
            if facts and (facts.project and facts.project.lower()) in owners:
                yield replace(usual, type=kind, folder=facts.folder, is_policy=kind in policies)
            elif not owners or kind in items_at(raw, "memory.remember.types"):
                yield replace(usual, type=kind)
            else:
                why = f"the tenant file's facts have no {summary(kind)} in that scope"
                yield _refused(join(path, "types", place), why)


def _refused(path: str, why: str) -> Problem:
    return Problem("cannot_be_enforced", path, f"cannot be enforced: {why}")
