"""What `validate` can check beyond the format: a platform's access rules, and a tenant's schema."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from agentpackage.cli.files.inputs import read_platform, read_whole
from agentpackage.cli.output import CommandError
from agentpackage.core.data import Json, at
from agentpackage.core.problem import Problem
from agentpackage.resources.kinds import PACKAGE_KIND
from agentpackage.resources.manifests import Manifest
from agentpackage.resources.platform import PlatformSpec

# Given a manifest that is valid.
Check = Callable[[Manifest[Any]], list[Problem]]


def chosen(
    platform: Path | None,
    labels: Sequence[str],
    schema: Path | None,
    schema_from: str | None,
    key_file: Path | None,
    ca_file: Path | None,
) -> list[Check]:
    checks: list[Check] = []
    if malformed := [label for label in labels if "=" not in label]:
        raise CommandError(f"--namespace-label must be KEY=VALUE, not {malformed[0]}")
    if platform:
        pairs = dict(label.split("=", 1) for label in labels)
        checks.append(partial(_within_ceiling, read_platform(platform)[1], pairs))
    if schema:
        saved = next((document.value for document in read_whole(schema)), None)
        checks.append(_served(at(saved, "schema") or saved, str(schema)))
    if schema_from:
        from agentpackage.cli.platform.remote import Remote

        checks.append(_served(Remote(schema_from, key_file, ca_file).served_schema(), schema_from))
    return checks


def _within_ceiling(
    spec: PlatformSpec, labels: dict[str, str], agent: Manifest[Any]
) -> list[Problem]:
    if namespace := at(agent.source.value, "metadata.namespace"):
        labels = {"kubernetes.io/metadata.name": namespace, **labels}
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
