"""`agentpkg plan`."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agentpackage.cli.files import against, inputs, plan_view
from agentpackage.cli.files.review import Review, about, failure, review
from agentpackage.cli.output import FINDINGS, FINE, CommandError, progress
from agentpackage.cli.platform.remote import Remote
from agentpackage.core.planning import compare
from agentpackage.resources.kinds import BY_WORD
from agentpackage.resources.manifests import Manifest

if TYPE_CHECKING:
    from agentpackage.transport.http import Http


def run(
    paths: Sequence[Path],
    base: Path | Remote,
    only: str | None,
    output: str,
    fail_on: str,
    exclude: Sequence[str] = (),
) -> int:
    if isinstance(base, Path):
        reviews = against.reviews(paths, base, only, exclude)
    else:
        given = inputs.read(paths, exclude)
        inputs.note_skipped(given.others, given.skipped)
        agents = [agent for agent in given.agents if not only or agent.kind is BY_WORD[only]]
        reviews = base.run(partial(_on_platform, base, agents))
        reviews += map(failure, given.unreadable)
    if not reviews:
        raise CommandError("no agent was found to plan")
    plan_view.show(reviews, output)
    fails = (r.has_errors or (r.widens if fail_on == "widening" else r.changes) for r in reviews)
    return FINDINGS if any(fails) else FINE


async def _on_platform(
    remote: Remote, agents: Sequence[Manifest[Any]], http: "Http"
) -> list[Review]:
    return [await _one(remote, a, http) for a in progress(agents, "Planning", from_count=20)]


async def _one(remote: Remote, agent: Manifest[Any], http: "Http") -> Review:
    if errors := inputs.errors(agent):
        return about(agent, "Error", findings=errors)
    kind, target = agent.kind.format, remote.target(agent.kind, agent.document)
    client = remote.client(http, agent.kind, target)
    declared = agent.kind.bind(agent.parsed, target)
    comparison = compare(kind, declared, await client.observe(agent.name), agent.ignore)
    # With no history to go by, any sticky value of the live agent may once have been declared.
    once_declared = kind.sticky(comparison.desired)
    if not (plan := comparison.plan()).changes:
        return review(agent, comparison, plan, once_declared, None)
    # As in the operator, records go along with a change, and are not one by themselves.
    plan = comparison.plan(with_records=True)
    refusal = comparison.conflict() or await client.preflight(comparison.desired)
    doubts = await client.doubts(comparison.desired)
    return review(agent, comparison, plan, once_declared, refusal, doubts=doubts)
