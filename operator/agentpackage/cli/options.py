"""The arguments and options that several commands share."""

import os
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Context, Option

URL_VARIABLE = "AGENTPKG_URL"
EMBEDDED_EXPORT_PATH = "app/provisioning/agent-packages/{name}/export"


class KindName(StrEnum):
    PACKAGE = "package"
    DEFINITION = "definition"


Paths = Annotated[
    list[Path],
    Argument(metavar="PATH", help="JSON or YAML files, folders of them, or - for standard input."),
]
Exclude = Annotated[
    list[str] | None,
    Option("--exclude", metavar="PATTERN", help="Files or folders to leave out, such as '*.json'."),
]
TextOrJson = Annotated[Literal["text", "json"], Option("--output", "-o", help="The format.")]
OnlyKind = Annotated[KindName | None, Option("--kind", help="Only agents of this kind.")]

Url = Annotated[
    str | None,
    Option("--url", envvar=URL_VARIABLE, metavar="URL", help="The platform's base URL."),
]
KeyFile = Annotated[
    Path | None,
    Option(
        "--key-file", metavar="FILE", help="A file that holds the key, in place of $AGENTPKG_KEY."
    ),
]
CaFile = Annotated[
    Path | None, Option("--ca-file", metavar="FILE", help="PEM certificates of a private CA.")
]
Project = Annotated[
    str | None,
    Option("--project", envvar="AGENTPKG_PROJECT", metavar="UUID", help="The Kindgi project."),
]
ExportPath = Annotated[
    str,
    Option(
        "--export-path",
        envvar="AGENTPKG_EXPORT_PATH",
        metavar="PATH",
        show_default=False,
        help="Where the platform exports a package; '' if nowhere. Default: the embedded one's.",
    ),
]

Names = Annotated[
    list[str] | None, Argument(metavar="NAME", help="Resources, as NAME or KIND/NAME.")
]
Namespace = Annotated[
    str | None, Option("--namespace", "-n", metavar="NAME", help="Default: the context's.")
]
AllNamespaces = Annotated[bool, Option("--all-namespaces", "-A", help="In every namespace.")]
Everything = Annotated[bool, Option("--all", help="Every agent in the namespace.")]
Selector = Annotated[
    str | None, Option("--selector", "-l", metavar="LABELS", help="As in kubectl: team=finance.")
]
KubeContext = Annotated[
    str | None, Option("--context", metavar="NAME", help="The kubeconfig context.")
]
Timeout = Annotated[
    float, Option("--timeout", min=0, metavar="SECONDS", help="How long to wait for the operator.")
]


def hand_down(context: Context, subcommand: str) -> None:
    """Options that stand before the subcommand count for it too."""
    context.default_map = {subcommand: context.params}
    if url := context.params["url"]:
        os.environ[URL_VARIABLE] = url  # Or the variable would win over that default.
