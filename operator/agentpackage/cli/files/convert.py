"""`agentpkg convert`. It moves what was written, and fills in no defaults."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import typer

from agentpackage.cli.files import findings, inputs
from agentpackage.cli.output import FINDINGS, FINE, CommandError, emit_json, note
from agentpackage.core.data import Json, at
from agentpackage.resources import yaml_text
from agentpackage.resources.kinds import DEFINITION_KIND
from agentpackage.resources.manifests import Manifest


def run(
    paths: Sequence[Path],
    to: str,
    output: str | None,
    project: str | None,
    exclude: Sequence[str] = (),
) -> int:
    given = inputs.read(paths, exclude)
    inputs.note_skipped(given.others, given.skipped)
    if errors := [*given.unreadable, *(e for agent in given.agents for e in inputs.errors(agent))]:
        findings.show(errors, err=True)
        return FINDINGS
    if not given.agents:
        raise CommandError("no agent was found to convert")
    converted = [
        (_resource if to == "resource" else _document)(agent, project) for agent in given.agents
    ]
    if output == "yaml" or (output is None and to == "resource"):
        typer.echo(yaml_text.write(*converted), nl=False)
    elif to == "resource" and len(converted) > 1:
        emit_json({"apiVersion": "v1", "kind": "List", "items": converted})
    else:
        for value in converted:
            emit_json(value)
    return FINE


def _resource(agent: Manifest[Any], project: str | None) -> Json:
    converted = agent.kind.to_resource(_in_project(agent, project))
    if agent.resource is None:
        return converted
    raw = agent.resource.raw
    return {**raw, "spec": {**raw["spec"], **converted["spec"]}}


def _document(agent: Manifest[Any], project: str | None) -> Json:
    if agent.resource and at(agent.resource.raw, "spec.sync"):
        note(f"{agent.name}: spec.sync is only for the operator, and is left out.")
    return _in_project(agent, project)


def _in_project(agent: Manifest[Any], project: str | None) -> Json:
    is_open = project and agent.kind is DEFINITION_KIND and "projectId" not in agent.document
    return {**agent.document, "projectId": project} if is_open else agent.document
