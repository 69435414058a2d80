"""The options of `agentpkg run` and `agentpkg runs`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Context, Exit, Option, Typer

from agentpackage.cli import options as o
from agentpackage.cli.help import Command

if TYPE_CHECKING:
    from agentpackage.cli.runs.actions import Runs

app = Typer()
runs = Typer(help="List, show, approve, reject, cancel or retry runs.")
app.add_typer(runs, name="runs")

RunId = Annotated[str, Argument(metavar="ID", help="A run.")]
AnyId = Annotated[str, Argument(metavar="ID", help="An approval, or the run that waits for it.")]
Reason = Annotated[
    str | None,
    Option(metavar="WHY", help="It is recorded, and the model is told of a rejection's."),
]


def _runs(url: str | None, key_file: Path | None, ca_file: Path | None, output: str) -> "Runs":
    from agentpackage.cli.platform.remote import Remote
    from agentpackage.cli.runs.actions import Runs

    return Runs(Remote(url, key_file, ca_file).at_root(), output)


@app.command()
def run(
    name: Annotated[str, Argument(metavar="NAME", help="A package's name, or a definition's id.")],
    text: Annotated[
        str | None, Argument(metavar="MESSAGE", help="What to ask. Default: standard input.")
    ] = None,
    parameter: Annotated[
        list[str] | None,
        Option("--param", "-p", metavar="NAME=VALUE", help="A value that is JSON is read as such."),
    ] = None,
    conversation: Annotated[
        str | None, Option(metavar="UUID", help="Go on with an earlier run's conversation.")
    ] = None,
    wait: Annotated[bool, Option(help="Until it ends, or waits for a person.")] = True,
    output: o.TextOrJson = "text",
    url: o.Url = None,
    key_file: o.KeyFile = None,
    ca_file: o.CaFile = None,
) -> None:
    """Run an agent on the embedded platform, and print its answer."""
    client = _runs(url, key_file, ca_file, output)
    raise Exit(client.start(name, text, parameter or [], conversation, wait=wait))


@runs.callback(invoke_without_command=True)
def _default(
    context: Context,
    output: o.TextOrJson = "text",
    url: o.Url = None,
    key_file: o.KeyFile = None,
    ca_file: o.CaFile = None,
) -> None:
    if context.invoked_subcommand is None:
        list_runs(output=output, url=url, key_file=key_file, ca_file=ca_file)
    else:
        o.hand_down(context, context.invoked_subcommand)


@runs.command("list", cls=Command)
def list_runs(
    name: Annotated[str | None, Argument(metavar="NAME", help="Only this agent's.")] = None,
    status: Annotated[
        Literal["pending", "running", "suspended", "completed", "failed", "cancelled"] | None,
        Option(help="Those that wait for a person are suspended."),
    ] = None,
    version: Annotated[
        str | None, Option(metavar="VERSION", help="Only of this version of the agent.")
    ] = None,
    person: Annotated[
        str | None, Option(metavar="NAME", help="Only those that this person started.")
    ] = None,
    since: Annotated[
        str | None,
        Option(metavar="TIME", help="Started then or later: 2026-03-01, or 2026-03-01T09:00Z."),
    ] = None,
    until: Annotated[
        str | None, Option(metavar="TIME", help="Started before then. Both are UTC by default.")
    ] = None,
    limit: Annotated[int, Option(min=1, metavar="N", help="The newest so many.")] = 25,
    output: o.TextOrJson = "text",
    url: o.Url = None,
    key_file: o.KeyFile = None,
    ca_file: o.CaFile = None,
) -> None:
    """List runs, newest first."""
    filters = {
        "status": status,
        "agentVersion": version,
        "person": person,
        "since": since,
        "until": until,
    }
    raise Exit(_runs(url, key_file, ca_file, output).show_all(name, filters, limit))


@runs.command(cls=Command)
def retry(
    run_id: RunId,
    yes: Annotated[bool, Option("--yes", "-y", help="Do not ask on a terminal.")] = False,
    output: o.TextOrJson = "text",
    url: o.Url = None,
    key_file: o.KeyFile = None,
    ca_file: o.CaFile = None,
) -> None:
    """Say what a failed run did, and run it again. A tool that has acted then needs approval."""
    raise Exit(_runs(url, key_file, ca_file, output).retry(run_id, yes=yes))


@runs.command(cls=Command)
def show(
    run_id: RunId,
    as_test: Annotated[bool, Option("--as-test", help="As an entry for runtime.tests.")] = False,
    output: o.TextOrJson = "text",
    url: o.Url = None,
    key_file: o.KeyFile = None,
    ca_file: o.CaFile = None,
) -> None:
    """Show a run's steps, tool calls, refusals, approvals and cost."""
    raise Exit(_runs(url, key_file, ca_file, output).show(run_id, as_test=as_test))


@runs.command(cls=Command)
def cancel(
    run_id: RunId,
    output: o.TextOrJson = "text",
    url: o.Url = None,
    key_file: o.KeyFile = None,
    ca_file: o.CaFile = None,
) -> None:
    """End a run."""
    raise Exit(_runs(url, key_file, ca_file, output).cancel(run_id))


def _decision(name: Literal["approve", "reject"], about: str) -> None:
    @runs.command(name, help=about, cls=Command)
    def command(
        any_id: AnyId,
        reason: Reason = None,
        yes: Annotated[bool, Option("--yes", "-y", help="Do not ask on a terminal.")] = False,
        output: o.TextOrJson = "text",
        url: o.Url = None,
        key_file: o.KeyFile = None,
        ca_file: o.CaFile = None,
    ) -> None:
        raise Exit(_runs(url, key_file, ca_file, output).decide(any_id, name, reason, yes=yes))


_decision("approve", "Let the call that waits be made, once.")
_decision("reject", "Refuse the call that waits. The run goes on without it.")
