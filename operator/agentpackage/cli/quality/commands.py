"""The options of `agentpkg test` and `agentpkg report`."""

from datetime import datetime
from typing import Annotated, Literal

from typer import Argument, Exit, Option, Typer

from agentpackage.cli import options as o

app = Typer()

DAY = ["%Y-%m-%d"]


@app.command("test")
def run_tests(
    paths: o.Paths,
    output: Annotated[
        Literal["text", "markdown", "junit"], Option("--output", "-o", help="The format.")
    ] = "text",
    compare: Annotated[bool, Option(help="Also run them on the version that serves.")] = True,
    again: Annotated[bool, Option("--again", help="Run anew those that failed before.")] = False,
    timeout: Annotated[float, Option(min=0, metavar="SECONDS", help="How long to wait.")] = 900,
    exclude: o.Exclude = None,
    url: o.Url = None,
    key_file: o.KeyFile = None,
    ca_file: o.CaFile = None,
    project: o.Project = None,
) -> None:
    """Run the agents' tests on the embedded platform. It applies nothing."""
    from agentpackage.cli.platform.remote import Remote
    from agentpackage.cli.quality import testing

    tester = testing.Tester(Remote(url, key_file, ca_file, project), timeout, compare, again)
    raise Exit(testing.execute(tester, paths, exclude or [], output))


@app.command()
def report(
    name: Annotated[str | None, Argument(metavar="NAME", help="Only this agent.")] = None,
    by: Annotated[
        Literal["agent", "namespace", "revision", "day"], Option(help="What a row is.")
    ] = "agent",
    namespace: Annotated[
        str | None, Option("--namespace", "-n", metavar="NAME", help="Only its agents.")
    ] = None,
    first: Annotated[
        datetime | None,
        Option("--from", formats=DAY, metavar="DAY", help="Default: six days before the last."),
    ] = None,
    last: Annotated[
        datetime | None,
        Option("--to", formats=DAY, metavar="DAY", help="The last day, in UTC. Default: today."),
    ] = None,
    output: Annotated[
        Literal["text", "json", "csv"], Option("--output", "-o", help="The format.")
    ] = "text",
    url: o.Url = None,
    key_file: o.KeyFile = None,
    ca_file: o.CaFile = None,
) -> None:
    """Give runs, cost and KPIs for a period."""
    from agentpackage.cli.platform.remote import Remote
    from agentpackage.cli.quality import report

    remote = Remote(url, key_file, ca_file).at_root()
    report.execute(remote, report.query(name, namespace, by, first, last), output)
