"""`agentpkg convert`. It moves what was written, and fills in no defaults."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import typer

from agentpackage.cli.files import findings, inputs
from agentpackage.cli.files.references import References, without_id
from agentpackage.cli.output import FINDINGS, FINE, CommandError, emit_json, note
from agentpackage.cli.platform.remote import Remote
from agentpackage.core.data import Json, at, items_at, put
from agentpackage.manifests import yaml_text
from agentpackage.manifests.manifest import Manifest
from agentpackage.resources.callers import REFS
from agentpackage.resources.kinds import DEFINITION_KIND


def execute(
    paths: Sequence[Path],
    to: str,
    output: str | None,
    project: str | None,
    exclude: Sequence[str],
    remote: Remote,
) -> int:
    given = inputs.read(paths, exclude)
    given.others += [one.source for one in given.agents if not one.kind.is_agent]
    given.agents = [one for one in given.agents if one.kind.is_agent]
    inputs.note_skipped(given.others, given.skipped)
    if errors := [*given.unreadable, *(e for agent in given.agents for e in inputs.errors(agent))]:
        findings.show(errors, err=True)
        return FINDINGS
    if not given.agents:
        raise CommandError("no agent was found to convert")
    if to == "resource":
        converted = [_resource(agent, project) for agent in given.agents]
    else:
        converted = [_document(agent, project) for agent in _with_ids(given.agents, remote)]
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
    merged = {**raw, "spec": {**raw["spec"], **converted["spec"]}}
    return put(merged, REFS, at(raw, REFS))


def _with_ids(agents: Sequence[Manifest[Any]], remote: Remote) -> list[Manifest[Any]]:
    """A vendor's document names callers by id, which only the platform knows."""
    is_needed = any(items_at(agent.source.value, REFS) for agent in agents)
    ids = remote.with_http(remote.package_ids) if is_needed and remote.url else {}
    references = References(agents)
    resolved = [references.resolved(agent, ids) for agent in agents]
    hint = "the platform lists none" if remote.url else "give --url to look it up"
    for agent, (_, caller) in ((a, found) for a in resolved for found in without_id(a)):
        if caller.effect == "deny":
            raise CommandError(f"{agent.name} denies {caller.who}, which needs its id; {hint}")
        note(f"{agent.name}: the caller {caller.who} is left out, for want of its id; {hint}.")
    for agent in resolved:
        for guess in references.guesses(agent):
            note(f"{agent.name}: the caller {guess.message}.", "yellow")
    return resolved


def _document(agent: Manifest[Any], project: str | None) -> Json:
    if agent.resource and at(agent.resource.raw, "spec.sync"):
        note(f"{agent.name}: spec.sync is only for the operator, and is left out.")
    return _in_project(agent, project)


def _in_project(agent: Manifest[Any], project: str | None) -> Json:
    is_open = project and agent.kind is DEFINITION_KIND and "projectId" not in agent.document
    return {**agent.document, "projectId": project} if is_open else agent.document
