"""The options of `agentpkg tools`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Exit, Option, Typer

from agentpackage.cli import options as o
from agentpackage.cli.help import Command

app = Typer()
tools = Typer(help="See what tool servers say, and declare them.", invoke_without_command=True)
app.add_typer(tools, name="tools")


@tools.callback()
def _list(
    context: Context,
    output: o.TextOrJson = "text",
    url: o.Url = None,
    key_file: o.KeyFile = None,
    ca_file: o.CaFile = None,
) -> None:
    if context.invoked_subcommand is None:
        from agentpackage.cli.platform.remote import Remote
        from agentpackage.cli.tools import pins

        raise Exit(pins.show(Remote(url, key_file, ca_file), output))
    o.hand_down(context, "accept")  # The key of `discover` is another.


@tools.command(cls=Command)
def accept(
    names: Annotated[list[str], Argument(metavar="TOOL...", help="Tools of the tenant file.")],
    yes: Annotated[bool, Option("--yes", "-y", help="Accept it without asking.")] = False,
    url: o.Url = None,
    key_file: o.KeyFile = None,
    ca_file: o.CaFile = None,
) -> None:
    """Show what a server now says of a tool, ask, and give that to models."""
    from agentpackage.cli.platform.remote import Remote
    from agentpackage.cli.tools import pins

    raise Exit(pins.accept(Remote(url, key_file, ca_file), names, yes=yes))


@tools.command(cls=Command)
def discover(
    url: Annotated[str, Argument(metavar="URL", help="A running MCP server.")],
    name: Annotated[
        str | None, Option("--name", metavar="NAME", help="The resource's. Default: its host's.")
    ] = None,
    namespace: Annotated[
        str, Option("--namespace", "-n", metavar="NAME", help="The operator's.")
    ] = "agentpackage-system",
    key_file: Annotated[
        Path | None, Option(metavar="FILE", help="A file that holds the server's key.")
    ] = None,
) -> None:
    """Print a first AgentToolServer for it, with each tool at the risk high."""
    from agentpackage.cli.tools import discovery

    discovery.execute(url, name, namespace, key_file)
