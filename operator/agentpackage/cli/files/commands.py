"""The commands that work on files and platforms, and need no cluster."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option, Typer

from agentpackage.cli import options as o

app = Typer()


@app.command()
def init(
    name: Annotated[str, Argument(metavar="NAME", help="The agent's name.")],
    kind: Annotated[
        Literal["package", "sme", "definition"],
        Option(help="An SME is a package that others call."),
    ] = "package",
    folder: Annotated[Path, Option("--dir", metavar="DIR", help="Where to write it.")] = Path(),
    supervisor: Annotated[
        str | None, Option(metavar="ADDRESS", help="The person who answers for it.")
    ] = None,
) -> None:
    """Write NAME.yaml: a first agent, with the narrowest settings."""
    from agentpackage.cli.files import init

    init.execute(name, kind, folder, supervisor)


@app.command()
def validate(
    paths: o.Paths,
    output: Annotated[
        Literal["text", "json", "github"], Option("--output", "-o", help="The format.")
    ] = "text",
    platform: Annotated[
        Path | None,
        Option(metavar="FILE", help="Also check the access rules in this AgentPlatform file."),
    ] = None,
    namespace_label: Annotated[
        list[str] | None,
        Option(metavar="KEY=VALUE", help="Picks the access rule, with --platform."),
    ] = None,
    schema: Annotated[
        Path | None,
        Option(
            metavar="FILE", help="Also check packages against a tenant's schema, saved in a file."
        ),
    ] = None,
    schema_from: Annotated[
        str | None, Option(metavar="URL", help="The same, read from the platform at this URL.")
    ] = None,
    key_file: o.KeyFile = None,
    ca_file: o.CaFile = None,
    allow_empty: Annotated[
        bool, Option("--allow-empty", help="Pass if no agent is found.")
    ] = False,
    exclude: o.Exclude = None,
) -> None:
    """Check files, offline, and report every problem."""
    from agentpackage.cli.files import validate

    labels = namespace_label or []
    extra = validate.extra_checks(platform, labels, schema, schema_from, key_file, ca_file)
    raise Exit(
        validate.execute(paths, extra, output, allow_empty=allow_empty, exclude=exclude or [])
    )


@app.command()
def convert(
    paths: o.Paths,
    to: Annotated[Literal["resource", "document"], Option(help="The form to give.")] = "resource",
    output: Annotated[
        Literal["yaml", "json"] | None,
        Option("--output", "-o", help="Default: YAML for resources, JSON for documents."),
    ] = None,
    project: Annotated[
        str | None, Option(metavar="UUID", help="The projectId for definitions that have none.")
    ] = None,
    exclude: o.Exclude = None,
    url: o.Url = None,
    key_file: o.KeyFile = None,
    ca_file: o.CaFile = None,
) -> None:
    """Turn a vendor's documents into resources, or back."""
    from agentpackage.cli.files import convert
    from agentpackage.cli.platform.remote import Remote

    remote = Remote(url, key_file, ca_file)
    raise Exit(convert.execute(paths, to, output, project, exclude or [], remote))


@app.command()
def plan(
    paths: o.Paths,
    against: Annotated[
        Path | None,
        Option(metavar="PATH", help="Compare with another checkout. It needs no URL and no key."),
    ] = None,
    output: Annotated[
        Literal["text", "json", "markdown"], Option("--output", "-o", help="The format.")
    ] = "text",
    fail_on: Annotated[
        Literal["change", "widening"], Option(help="What, besides an error, gives exit status 1.")
    ] = "change",
    kind: o.OnlyKind = None,
    url: o.Url = None,
    key_file: o.KeyFile = None,
    project: o.Project = None,
    export_path: o.ExportPath = o.EMBEDDED_EXPORT_PATH,
    ca_file: o.CaFile = None,
    exclude: o.Exclude = None,
) -> None:
    """Show what applying the files would change. It writes nothing."""
    from agentpackage.cli.files import plan
    from agentpackage.cli.platform.remote import Remote

    base = against or Remote(url, key_file, ca_file, project, export_path)
    raise Exit(plan.execute(paths, base, kind, output, fail_on, exclude or []))


@app.command()
def export(
    names: Annotated[
        list[str] | None, Argument(metavar="NAME", help="Package names or agent ids.")
    ] = None,
    everything: Annotated[
        bool, Option("--all", help="Every agent that the platform lists.")
    ] = False,
    kind: o.OnlyKind = None,
    url: o.Url = None,
    key_file: o.KeyFile = None,
    project: o.Project = None,
    export_path: o.ExportPath = o.EMBEDDED_EXPORT_PATH,
    ca_file: o.CaFile = None,
    folder: Annotated[
        Path | None, Option("--dir", metavar="DIR", help="Write one file for each agent here.")
    ] = None,
) -> None:
    """Print live agents as resources, ready to commit."""
    from agentpackage.cli.platform import export
    from agentpackage.cli.platform.remote import Remote

    remote = Remote(url, key_file, ca_file, project, export_path)
    raise Exit(export.execute(remote, kind, names or [], everything=everything, folder=folder))


@app.command()
def catalog(
    output: o.TextOrJson = "text",
    kind: o.OnlyKind = None,
    url: o.Url = None,
    key_file: o.KeyFile = None,
    project: o.Project = None,
    ca_file: o.CaFile = None,
) -> None:
    """List a tenant's tools, knowledge bases and guardrails."""
    from agentpackage.cli.platform import catalog
    from agentpackage.cli.platform.remote import Remote

    catalog.execute(Remote(url, key_file, ca_file, project), kind, output)


@app.command()
def schema(
    kind: Annotated[
        str,
        Argument(
            metavar="KIND", help="package, definition, toolserver, model, platform or tenant."
        ),
    ] = "package",
    document: Annotated[
        bool, Option("--document", help="The vendor's document, and not the resource.")
    ] = False,
) -> None:
    """Print a JSON Schema, for an editor."""
    from agentpackage.cli.files.schemas import json_schema
    from agentpackage.cli.output import emit_json

    emit_json(json_schema(kind, document=document))
