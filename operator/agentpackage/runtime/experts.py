"""Asking an SME, and an SME's way of asking a person."""

import json
import time
from collections.abc import Callable
from typing import get_args

from agentpackage.outermind.document import SME_TOOL, EscalationType, Package, Sme
from agentpackage.runtime.directory import PACKAGE_PREFIX, Agent, Directory
from agentpackage.runtime.failure import RunError
from agentpackage.runtime.limits import Refusal
from agentpackage.runtime.records import Records, Run
from agentpackage.runtime.tools import Call, Description, Result, Review, Tool, Waiting, arguments

# Outermind states no defaults for these.
DEPTH, TIMEOUT_SECONDS = 3, 3600
_QUESTION = {"type": "string", "minLength": 1, "description": "With all that is needed to answer."}


class Experts(Tool):
    """The call is a run of the SME, under its own limits. The caller is suspended meanwhile."""

    # The engine sets it.
    start: Callable[[Run], Run]

    def __init__(self, directory: Directory) -> None:
        self._directory = directory

    async def describe(self, call: Call) -> Description:
        expert, about = self._directory.agent(_ref(call)), "Asks an expert."
        if expert and isinstance(expert.doc, Package) and (sme := _sme(expert)):
            about = sme.tool_description_override or expert.doc.spec.agent.description
        return Description(about, arguments({"question": _QUESTION}))

    def review(self, call: Call) -> Review | Refusal:
        return self.refusal(_ref(call), [*call.run.callers, call.run.agent]) or Review()

    def refusal(self, ref: str, callers: list[str]) -> Refusal | None:
        """`callers` is the chain that leads to the SME, from its start."""
        caller, *_ = chain = [self._directory.agent(one) for one in reversed(callers)]
        sme = _sme(self._directory.agent(ref))
        tool = SME_TOOL + ref.removeprefix(PACKAGE_PREFIX)
        if not (sme and caller and _admits(sme, caller) and tool in _grants(caller)):
            return Refusal("caller_not_allowed", "the SME does not take calls from this agent")
        if ref in callers:
            return Refusal("sme_cycle", "that SME is waiting for this run")
        # The agent that began the chain was not called as an SME, so its limit does not count.
        called = [sme, *filter(None, map(_sme, chain[:-1]))]
        if len(callers) > (most := min(one.max_nesting_depth or DEPTH for one in called)):
            return Refusal("too_deep", f"a chain of SME calls may be {most} long")
        return None

    async def perform(self, call: Call) -> Result | Waiting:
        sme, parent = _sme(self._directory.agent(_ref(call))), call.run
        assert sme
        child = Run(_ref(call), "", call.arguments["question"], parent.started_by, parent.starter)
        child.parent, child.callers = parent.id, [*parent.callers, parent.agent]
        child.correspondents, child.is_automatic = parent.correspondents, parent.is_automatic
        child.deadline = time.time() + (sme.default_timeout_seconds or TIMEOUT_SECONDS)
        try:
            return Waiting(self.start(child).id)
        except RunError as error:
            return Result(f"the SME cannot be asked now: {error.code}", "error")


class Escalations(Tool):
    """Its grant always has a gate, so by the time it is called a person has answered."""

    async def describe(self, call: Call) -> Description:
        sme = _sme(call.limits.agent)
        assert sme
        kind = {"type": "string", "enum": list(sme.escalation_types or get_args(EscalationType))}
        about = "Puts a question to the person who answers for you, and waits for the answer."
        return Description(about, arguments({"type": kind, "question": _QUESTION}))

    async def perform(self, call: Call) -> Result:
        return Result(json.dumps({"status": "approved", "rationale": call.rationale}))


def result_of(records: Records, child: Run) -> Result:
    """The caller is told only the code, since the SME may be another team's."""
    if not child.failure:
        return Result(str(child.text))
    code = child.failure["code"]
    calls = (step["status"] for step in records.steps(child.id) if step["type"] == "tool")
    # Asked again, it might do again what it has done.
    if code == "interrupted" or not {"unknown", "waiting"}.isdisjoint(calls):
        return Result(f"the SME was cut off ({code}), and may or may not have acted", "unknown")
    return Result(f"the SME gave no answer: {code}", "error")


def _ref(call: Call) -> str:
    return PACKAGE_PREFIX + call.grant.id.removeprefix(SME_TOOL)


def _sme(agent: Agent | None) -> Sme | None:
    return agent.doc.spec.agent.sme if agent and isinstance(agent.doc, Package) else None


def _grants(agent: Agent) -> list[str]:
    return agent.doc.spec.tools.grant if isinstance(agent.doc, Package) else []


def _admits(sme: Sme, caller: Agent) -> bool:
    policy = sme.invocation_policy
    effects = {entry.agent_id.lower(): entry.effect for entry in policy.exceptions}
    default = "allow" if policy.mode == "all_internal_eligible" else "deny"
    return effects.get(str(caller.agent_id).lower(), default) == "allow"
