"""`agentpkg export`."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import typer

from agentpackage.cli.output import FINDINGS, FINE, CommandError, note, progress
from agentpackage.cli.platform.remote import Remote
from agentpackage.core.data import Json, put
from agentpackage.core.interfaces import Absent, Live, Observation, Unknown
from agentpackage.resources import yaml_text
from agentpackage.resources.kinds import AgentKind
from agentpackage.transport.http import Http

Found = tuple[AgentKind[Any], str, Observation[Any]]


def run(remote: Remote, only: str | None, names: Sequence[str], *, everything: bool) -> int:
    if bool(names) == everything:
        raise CommandError("name the agents to export, or give --all")
    found = remote.run(partial(_observe, remote, only, names))
    resources, faults = (
        [],
        dict.fromkeys(names, "not found; `agentpkg export --all` shows what there is"),
    )
    for kind, name, observed in found:
        if isinstance(observed, Live):
            faults.pop(name, None)
            resources.append(_resource(kind, name, observed))
        elif isinstance(observed, Unknown):
            faults[name] = observed.why
    typer.echo(yaml_text.write(*resources), nl=False)
    for name, fault in faults.items():
        note(f"{name}: {fault}", "red")
    if everything and not found:
        note("The platform lists no agents.")
    return FINDINGS if faults else FINE


async def _observe(
    remote: Remote, only: str | None, names: Sequence[str], http: Http
) -> list[Found]:
    found: list[Found] = []
    for kind in remote.kinds(only):
        client = remote.client(http, kind, remote.target(kind))
        for name in progress(names or await client.names(), "Exporting", from_count=20):
            if not isinstance(observed := await client.observe(name), Absent):
                found.append((kind, name, observed))
    return found


def _resource(kind: AgentKind[Any], name: str, live: Live[Any]) -> Json:
    if not live.running and kind.format.runs(live.doc):
        note(
            f"{name} is switched off. Applying it will wait for approval to switch it on.", "yellow"
        )
    return kind.to_resource(put(live.doc.wire(), "metadata.exportedWithDrift", None))
