"""`agentpkg validate`."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from agentpackage.cli.files import findings, inputs
from agentpackage.cli.files.findings import Finding, located
from agentpackage.cli.files.references import References
from agentpackage.cli.output import FINDINGS, FINE, CommandError, note, progress
from agentpackage.core.data import Json, at
from agentpackage.core.problem import Problem
from agentpackage.core.text import count
from agentpackage.embedded.tenant import is_tenant, parse_tenant
from agentpackage.manifests.manifest import Manifest
from agentpackage.resources.kinds import PACKAGE_KIND
from agentpackage.resources.names import NAMESPACE_LABEL
from agentpackage.resources.platform import PlatformSpec

# It is only given manifests that are valid.
Check = Callable[[Manifest[Any]], list[Problem]]


def execute(
    paths: Sequence[Path],
    checks: Sequence[Check],
    output: str,
    *,
    allow_empty: bool,
    exclude: Sequence[str],
) -> int:
    given = inputs.read(paths, exclude)
    found = list(given.unreadable)
    references = References(given.agents)
    for agent in progress(given.agents, "Checking", from_count=2000):
        found += inputs.errors(agent) or _beyond_format(agent, checks, references)
    for source in given.other_kinds:
        found += inputs.errors_of_other_kind(source)
    tenants = [source for source in given.foreign if is_tenant(source.value)]
    for source in tenants:
        parsed = parse_tenant(source.value)
        found += located(source, "", parsed if isinstance(parsed, list) else [])
    if not (given.agents or given.other_kinds or tenants or found or allow_empty):
        message = "no AgentPackage, AgentDefinition or AgentPlatform was found"
        found.append(Finding(str(paths[0]), 1, 1, "", "nothing_found", "", message))

    findings.show(found, output)
    inputs.note_skipped([d for d in given.foreign if not is_tenant(d.value)], given.skipped)
    errors = sum(finding.severity == "error" for finding in found)
    others = [*given.other_kinds, *(a.source for a in given.agents if not a.kind.is_agent)]
    nouns = (re.sub("(?<=.)(?=[A-Z])", " ", d.value["kind"][5:]).lower() for d in others)
    tally = {"agent": sum(agent.kind.is_agent for agent in given.agents)}
    tally |= Counter([*nouns, *["tenant file"] * len(tenants)])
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


def extra_checks(
    platform: Path | None,
    labels: Sequence[str],
    schema: Path | None,
    schema_from: str | None,
    key_file: Path | None,
    ca_file: Path | None,
) -> list[Check]:
    """Those that the options ask for: a platform's access rules, and a tenant's schema."""
    checks: list[Check] = []
    if malformed := [label for label in labels if "=" not in label]:
        raise CommandError(f"--namespace-label must be KEY=VALUE, not {malformed[0]}")
    if platform:
        pairs = dict(label.split("=", 1) for label in labels)
        checks.append(partial(_within_ceiling, inputs.read_platform(platform)[1], pairs))
    if schema:
        saved = next((document.value for document in inputs.read_whole(schema)), None)
        checks.append(_served(at(saved, "schema") or saved, str(schema)))
    if schema_from:
        from agentpackage.cli.platform.remote import Remote

        checks.append(_served(Remote(schema_from, key_file, ca_file).served_schema(), schema_from))
    return checks


def _within_ceiling(
    spec: PlatformSpec, labels: dict[str, str], agent: Manifest[Any]
) -> list[Problem]:
    if not agent.kind.is_agent:
        return []
    if namespace := at(agent.source.value, "metadata.namespace"):
        labels = {NAMESPACE_LABEL: namespace, **labels}
    if (access := spec.access_for(labels)) is None:
        message = "no access rule matches; give the namespace's labels with --namespace-label"
        return [Problem("namespace_not_allowed", "", message)]
    target = agent.kind.target(spec, agent.document)
    if target is None:
        return [Problem("no_endpoint", "", f"the AgentPlatform has no {agent.kind.vendor} section")]
    doc = agent.kind.bind(agent.parsed, target)
    return agent.placed(access.violations(agent.kind.format, doc))


def _served(schema: Json, origin: str) -> Check:
    from agentpackage.outermind import served

    if (validator := served.validator(schema)) is None:
        raise CommandError(f"{origin}: has no usable JSON Schema (draft-07)")

    def check(agent: Manifest[Any]) -> list[Problem]:
        if agent.kind is not PACKAGE_KIND or isinstance(agent.parsed, list):
            return []
        return agent.placed(list(served.violations(validator, agent.parsed.wire())))

    return check
