"""A package's limits. Outermind names its autonomy levels and defines none, so these are ours."""

from typing import get_args

from agentpackage.core.ceiling import Reach
from agentpackage.core.data import join
from agentpackage.core.problem import Problem
from agentpackage.core.text import summary
from agentpackage.outermind.document import Package, Spec
from agentpackage.outermind.effects import BUILT_IN_TOOL
from agentpackage.resources.run_settings import Risk, RunSettings, ToolEntry
from agentpackage.runtime import fields
from agentpackage.runtime.directory import Agent
from agentpackage.runtime.limits import Gate, Grant, Limits, Refusal, served

RISKS, REACHES = get_args(Risk), get_args(Reach)
# The highest risk that each level may take unasked.
UNASKED: dict[str, Risk] = {
    "investigate_only": "read",
    "approve_all": "read",
    "auto_low": "low",
    "auto_medium": "medium",
    "full": "high",
}
NOBODY_TO_ASK = Refusal("no_reviewer", "it needs a person's approval, and reviewPolicy is none")


def of(agent: Agent, package: Package, settings: RunSettings) -> Limits | list[Problem]:
    spec = package.spec
    problems = list(fields.refusals(fields.PACKAGE, package.wire()))
    grants, withheld = {}, {}
    for index, tool in enumerate(spec.tools.grant):
        if tool == BUILT_IN_TOOL:
            continue
        if (source := served(settings, tool)) is None:
            message = f"no tool server has {summary(tool)}; add it to toolServers"
            problems.append(Problem("unresolved-tool", join("spec.tools.grant", index), message))
        elif isinstance(verdict := _verdict(spec, source.entry), Refusal):
            withheld[tool] = verdict
        else:
            grants[tool] = Grant(tool, source, verdict)
    fitting = (model for model in settings.models if not grants or "tool-use" in model.features)
    if (model := next(fitting, None)) is None:
        message = "needs a model with the feature tool-use"
        return [*problems, Problem("capability-routing-failed", "spec.tools.grant", message)]
    caps = spec.agent.limits
    return problems or Limits(
        agent,
        model,
        grants,
        withheld,
        usd_per_day=caps.max_daily_usage_cost,
        usd_per_month=caps.max_monthly_usage_cost,
    )


def level_of(spec: Spec) -> str:
    return (spec.agent.autonomy.level if spec.agent.autonomy else None) or "approve_all"


def _verdict(spec: Spec, tool: ToolEntry) -> Gate | Refusal | None:
    outbound, level = spec.agent.outbound.wire(), level_of(spec)
    for channel, needed in tool.sends.items():
        if REACHES.index(needed) > REACHES.index(reach := outbound[channel]):
            return Refusal("beyond_reach", f"it needs outbound.{channel}: {needed}, not {reach}")
    if RISKS.index(tool.risk) <= RISKS.index(UNASKED[level]):
        return None
    if level == "investigate_only":
        return Refusal("beyond_autonomy", "an investigate_only agent may only read")
    return NOBODY_TO_ASK if spec.review_policy == "none" else Gate()
