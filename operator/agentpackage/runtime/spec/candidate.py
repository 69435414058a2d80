"""The limits of a test's run. Nobody has approved the candidate, so wherever a run does something
real, such as spend money or read stored facts, it gets no more than the agent has now."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from agentpackage.core.data import Json
from agentpackage.core.problem import Problem
from agentpackage.core.text import summary
from agentpackage.core.validation import did_you_mean
from agentpackage.outermind.document import Limits as Caps
from agentpackage.resources.run_settings import RunSettings, is_own_tool, unversioned
from agentpackage.runtime.failure import cannot_run
from agentpackage.runtime.spec.agent import AgentSpec
from agentpackage.runtime.spec.limits import Limits, OutputFormat, Retrieval

JUDGES_REPAIRS = 2


@dataclass
class Candidate:
    agent: AgentSpec
    # For a judge's run. See `RunInput`.
    judge: Json = None
    _known: tuple[AgentSpec | None, RunSettings, Limits] | None = None

    def limits(self, serving: AgentSpec | None, settings: RunSettings) -> Limits:
        """The same object while those are. It raises RunError if it cannot be run."""
        if not (self._known and self._known[0] is serving and self._known[1] is settings):
            limits = _bounded(self.agent, serving, settings)
            self._known = serving, settings, _as_judge(limits, self.judge) if self.judge else limits
        return self._known[2]


def _bounded(agent: AgentSpec, serving: AgentSpec | None, settings: RunSettings) -> Limits:
    """A new agent of either kind has the caps that a package gets with no approval."""
    day, month = Caps().max_daily_usage_cost, Caps().max_monthly_usage_cost
    agent = replace(
        agent,
        team=serving.team if serving else agent.ref,
        usd_per_day=_least(agent.usd_per_day, serving.usd_per_day if serving else day),
        usd_per_month=_least(agent.usd_per_month, serving.usd_per_month if serving else month),
    )
    if isinstance(own := agent.resolve(agent, settings), list):
        raise cannot_run(own)
    if unknown := list(_unknown_tools(own, settings)):
        raise cannot_run(unknown)
    resolved = serving.resolve(serving, settings) if serving else None
    now = resolved if isinstance(resolved, Limits) else None
    return replace(
        own,
        usd_per_run=_least(own.usd_per_run, now.usd_per_run if now else None),
        retrieval=_retrieval(own, now) if now else [],
        review_after=None,
    )


def _retrieval(own: Limits, now: Limits) -> list[Retrieval]:
    """No more facts than the agent reads now, and for no model that does not see them now."""
    approved = (*now.models, now.embedding_model, None)
    if any(model not in approved for model in (*own.models, own.embedding_model)):
        return []
    return [
        replace(one, most=min(one.most, same.most))
        for one in own.retrieval
        if (same := next((r for r in now.retrieval if replace(r, most=one.most) == one), None))
    ]


def _unknown_tools(own: Limits, settings: RunSettings) -> Iterator[Problem]:
    """A misspelt name would leave a test that guards nothing."""
    known = {*own.grants, *own.withheld, *map(unversioned, settings.served_tools)}
    for index, case in enumerate(own.agent.tests):
        for tool in (*case.expect.never, *case.tools):
            if not (tool in known or is_own_tool(tool)):
                message = f"there is no tool {summary(tool)}{did_you_mean(tool, known)}"
                yield Problem("unresolved-tool", f"runtime.tests[{index}]", message)


def _as_judge(limits: Limits, judge: Json) -> Limits:
    agent = replace(limits.agent, instructions=judge["instructions"], parameters=None)
    output = OutputFormat("verdict", judge["schema"], JUDGES_REPAIRS)
    return Limits(agent, limits.models, {}, usd_per_run=limits.usd_per_run, output=output)


def _least(*caps: float | None) -> float | None:
    return min((cap for cap in caps if cap is not None), default=None)
