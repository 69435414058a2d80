"""`agentpkg convert`. It moves what was written, and fills in no defaults."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import typer

from agentpackage.cli import findings, inputs
from agentpackage.cli.terminal import FINDINGS, FINE, CommandError, emit_json, note
from agentpackage.core.data import Json, at
from agentpackage.resources import yaml_text
from agentpackage.resources.manifests import Manifest


def run(paths: Sequence[Path], to: str, output: str | None) -> int:
    given = inputs.read(paths)
    inputs.note_skipped(given.others)
    if errors := [*given.unreadable, *(e for agent in given.agents for e in inputs.errors(agent))]:
        findings.show(errors, err=True)
        return FINDINGS
    if not given.agents:
        raise CommandError("no agent was found to convert")
    converted = [
        _resource(agent) if to == "resource" else _document(agent) for agent in given.agents
    ]
    if output == "yaml" or (output is None and to == "resource"):
        typer.echo(yaml_text.write(*converted), nl=False)
    else:
        for value in converted:
            emit_json(value)
    return FINE


def _resource(agent: Manifest[Any]) -> Json:
    if agent.resource is None:
        return agent.kind.to_resource(agent.document)
    raw = agent.resource.raw
    return {**raw, "spec": {**raw["spec"], **agent.kind.to_spec(agent.document)}}


def _document(agent: Manifest[Any]) -> Json:
    if agent.resource and at(agent.resource.raw, "spec.sync"):
        note(f"{agent.name}: spec.sync is only for the operator, and is left out.")
    return agent.document
