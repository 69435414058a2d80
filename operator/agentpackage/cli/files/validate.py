"""`agentpkg validate`."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from agentpackage.cli.files import findings, inputs
from agentpackage.cli.files.checks import Check
from agentpackage.cli.files.findings import Finding, located
from agentpackage.cli.output import FINDINGS, FINE, note, progress
from agentpackage.core.data import at
from agentpackage.core.text import count
from agentpackage.resources.manifests import Manifest, is_platform
from agentpackage.resources.platform import parse_platform


def run(paths: Sequence[Path], checks: Sequence[Check], output: str, *, allow_empty: bool) -> int:
    given = inputs.read(paths)
    platforms = [document for document in given.others if is_platform(document.value)]
    found = list(given.unreadable)
    for agent in progress(given.agents, "Checking", from_count=2000):
        found += inputs.errors(agent) or _beyond_format(agent, checks)
    for source in platforms:
        if isinstance(problems := parse_platform(source.value), list):
            found += located(source, str(at(source.value, "metadata.name")), problems)
    if not (given.agents or platforms or found or allow_empty):
        message = "no AgentPackage, AgentDefinition or AgentPlatform was found"
        found.append(Finding(str(paths[0]), 1, 1, "", "nothing_found", "", message))

    findings.show(found, output)
    inputs.note_skipped([document for document in given.others if not is_platform(document.value)])
    errors = sum(finding.severity == "error" for finding in found)
    checked = count(len(given.agents), "agent")
    checked += f" and {count(len(platforms), 'platform')}" if platforms else ""
    verdict = f"{count(errors, 'error')}, {count(len(found) - errors, 'warning')}"
    note(f"Checked {checked}: {verdict if found else 'no problems'}.", "red" if errors else "green")
    return FINDINGS if errors else FINE


def _beyond_format(agent: Manifest[Any], checks: Sequence[Check]) -> Iterator[Finding]:
    for check in checks:
        yield from located(agent.source, agent.name, check(agent))
    warnings = agent.placed(agent.kind.format.warnings(agent.parsed, None))
    yield from located(agent.source, agent.name, warnings, "warning")
