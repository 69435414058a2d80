"""`agentpkg validate`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from agentpackage.cli.files import findings, inputs
from agentpackage.cli.files.checks import Check
from agentpackage.cli.files.findings import Finding, located
from agentpackage.cli.files.references import References
from agentpackage.cli.output import FINDINGS, FINE, note, progress
from agentpackage.core.text import count
from agentpackage.resources.manifests import Manifest


def run(
    paths: Sequence[Path],
    checks: Sequence[Check],
    output: str,
    *,
    allow_empty: bool,
    exclude: Sequence[str] = (),
) -> int:
    given = inputs.read(paths, exclude)
    found = list(given.unreadable)
    references = References(given.agents)
    for agent in progress(given.agents, "Checking", from_count=2000):
        found += inputs.errors(agent) or _beyond_format(agent, checks, references)
    for source in given.other_kinds:
        found += inputs.errors_of_other_kind(source)
    if not (given.agents or given.other_kinds or found or allow_empty):
        message = "no AgentPackage, AgentDefinition or AgentPlatform was found"
        found.append(Finding(str(paths[0]), 1, 1, "", "nothing_found", "", message))

    findings.show(found, output)
    inputs.note_skipped(given.foreign, given.skipped)
    errors = sum(finding.severity == "error" for finding in found)
    others = Counter(d.value["kind"].removeprefix("Agent").lower() for d in given.other_kinds)
    tally = {"agent": len(given.agents), **others}
    *first, last = (count(number, noun) for noun, number in tally.items())
    checked = f"{', '.join(first)} and {last}" if first else last
    verdict = f"{count(errors, 'error')}, {count(len(found) - errors, 'warning')}"
    note(f"Checked {checked}: {verdict if found else 'no problems'}.", "red" if errors else "green")
    return FINDINGS if errors else FINE


def _beyond_format(
    agent: Manifest[Any], checks: Sequence[Check], references: References
) -> Iterator[Finding]:
    for check in checks:
        yield from located(agent.source, agent.name, check(agent))
    warnings = agent.placed(agent.kind.format.warnings(agent.parsed, None))
    warnings += references.doubts(agent)
    yield from located(agent.source, agent.name, warnings, "warning")
