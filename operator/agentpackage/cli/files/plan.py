"""`agentpkg plan`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agentpackage.cli.files import inputs, plan_view
from agentpackage.cli.files.against import checkouts
from agentpackage.cli.files.references import References, without_id
from agentpackage.cli.files.review import Review, about, failure, review
from agentpackage.cli.output import FINDINGS, FINE, CommandError, progress
from agentpackage.cli.platform.remote import Remote
from agentpackage.core.plan import Plan
from agentpackage.core.planning import compare
from agentpackage.core.problem import Problem
from agentpackage.manifests.manifest import Manifest
from agentpackage.resources import callers
from agentpackage.resources.kinds import BY_WORD
from agentpackage.resources.status import Caller

if TYPE_CHECKING:
    from agentpackage.transport.http import Http


def execute(
    paths: Sequence[Path],
    base: Path | Remote,
    only: str | None,
    output: str,
    fail_on: str,
    exclude: Sequence[str],
) -> int:
    if isinstance(base, Path):
        reviews = checkouts.reviews(paths, base, only, exclude)
    else:
        given = inputs.read(paths, exclude)
        inputs.note_skipped(given.others, given.skipped)
        agents = [agent for agent in given.agents if not only or agent.kind is BY_WORD[only]]
        reviews = base.with_http(partial(_on_platform, base, agents))
        reviews += map(failure, given.unreadable)
    if not reviews:
        raise CommandError("no agent was found to plan")
    plan_view.show(reviews, output)
    fails = (r.has_errors or (r.widens if fail_on == "widening" else r.changes) for r in reviews)
    return FINDINGS if any(fails) else FINE


async def _on_platform(
    remote: Remote, agents: Sequence[Manifest[Any]], http: "Http"
) -> list[Review]:
    ids = await remote.package_ids(http) if any(map(_has_references, agents)) else {}
    references = References(agents)
    return [
        await _one(remote, agent, references, ids, http)
        for agent in progress(agents, "Planning", from_count=20)
    ]


def _has_references(agent: Manifest[Any]) -> bool:
    return bool(callers.declared(agent.source.value))


def _by_name(plan: Plan, agent: Manifest[Any], ids: Mapping[str, str]) -> Plan:
    if not agent.callers:
        return plan
    ours = {caller.agent_id for caller in agent.callers}
    others = [
        Caller.model_construct(namespace="", name=name, agent=name, effect="", agent_id=agent_id)
        for name, agent_id in ids.items()
        if agent_id not in ours
    ]
    return replace(plan, changes=tuple(callers.planned(plan.changes, agent.callers, others)))


async def _one(
    remote: Remote,
    agent: Manifest[Any],
    references: References,
    ids: Mapping[str, str],
    http: "Http",
) -> Review:
    agent = references.resolved(agent, ids)
    guesses = list(references.guesses(agent))
    if errors := inputs.errors(agent):
        return about(agent, "Error", findings=errors)
    kind, target = agent.kind.format, remote.target(agent.kind, agent.document)
    client = remote.client(http, agent.kind, target)
    declared = agent.kind.bind(agent.parsed, target)
    observed, resolved = await client.observe(agent.name), await client.resolve(declared)
    pins = resolved.pins if resolved else None
    comparison = compare(kind, declared, observed, agent.ignore, pins=pins)
    # With no history to go by, any sticky value of the live agent may once have been declared.
    once_declared = kind.sticky(comparison.desired)
    if not (plan := _by_name(comparison.plan(), agent, ids)).changes:
        return review(agent, comparison, plan, once_declared, None, doubts=guesses)
    # Fields that a platform need not give back are listed only beside a real change, as in the
    # operator.
    plan = _by_name(comparison.plan(with_records=True), agent, ids)
    refusal = comparison.conflict() or (
        resolved.refusal if resolved else await client.preflight(comparison.desired)
    )
    doubts = [*guesses, *await client.doubts(comparison.desired)]
    for path, caller in without_id(agent):
        message = f"the platform lists no id for {caller.who} yet"
        doubts.append(Problem("caller_unresolved", path, message))
    return review(agent, comparison, plan, once_declared, refusal, doubts=doubts)
