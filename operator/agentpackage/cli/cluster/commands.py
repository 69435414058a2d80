"""The commands that work on resources in a cluster."""

from typing import Annotated, Literal

from typer import Exit, Option, Typer

from agentpackage.cli import options as o

app = Typer()

WAIT_SECONDS = 60


@app.command()
def status(
    names: o.Names = None,
    namespace: o.Namespace = None,
    all_namespaces: o.AllNamespaces = False,
    selector: o.Selector = None,
    context: o.KubeContext = None,
    output: Annotated[
        Literal["text", "json"], Option("--output", "-o", help="The format.")
    ] = "text",
) -> None:
    """Show the fleet, or one resource in detail."""
    from agentpackage.cli.cluster import status
    from agentpackage.cli.cluster.selection import Selection

    selection = Selection(names or [], namespace, all_namespaces, selector, True, context)
    raise Exit(status.run(selection, output))


@app.command()
def approve(
    names: o.Names = None,
    plan_id: Annotated[
        str | None, Option("--id", metavar="ID", help="Approve this plan only, without asking.")
    ] = None,
    yes: Annotated[bool, Option("--yes", "-y", help="Approve what waits, without asking.")] = False,
    namespace: o.Namespace = None,
    all_namespaces: o.AllNamespaces = False,
    selector: o.Selector = None,
    everything: o.Everything = False,
    context: o.KubeContext = None,
    timeout: o.Timeout = WAIT_SECONDS,
) -> None:
    """Show the waiting plan, ask, and let it through."""
    from agentpackage.cli.cluster import approve
    from agentpackage.cli.cluster.selection import Selection

    selection = Selection(names or [], namespace, all_namespaces, selector, everything, context)
    raise Exit(approve.run(selection, plan_id, timeout, yes=yes))


@app.command()
def stop(
    names: o.Names = None,
    reason: Annotated[str, Option(help="Why. It is shown in the status.")] = "by agentpkg stop",
    namespace: o.Namespace = None,
    all_namespaces: o.AllNamespaces = False,
    selector: o.Selector = None,
    everything: o.Everything = False,
    context: o.KubeContext = None,
    timeout: o.Timeout = WAIT_SECONDS,
) -> None:
    """Switch agents off at once, whatever their spec says."""
    from agentpackage.cli.cluster import requests
    from agentpackage.cli.cluster.selection import Selection

    selection = Selection(names or [], namespace, all_namespaces, selector, everything, context)
    raise Exit(requests.run(selection, requests.stop(reason), timeout))


def _plain_request(name: str, about: str) -> None:
    @app.command(name, help=about)
    def command(
        names: o.Names = None,
        namespace: o.Namespace = None,
        all_namespaces: o.AllNamespaces = False,
        selector: o.Selector = None,
        everything: o.Everything = False,
        context: o.KubeContext = None,
        timeout: o.Timeout = WAIT_SECONDS,
    ) -> None:
        from agentpackage.cli.cluster import requests
        from agentpackage.cli.cluster.selection import Selection

        selection = Selection(names or [], namespace, all_namespaces, selector, everything, context)
        raise Exit(requests.run(selection, requests.PLAIN[name](), timeout))


_plain_request("start", "Lift a stop. Switching on may then wait for approval.")
_plain_request("sync", "Reconcile now.")
_plain_request("suspend", "Leave the platform alone. The agent keeps running.")
_plain_request("resume", "Undo suspend.")
