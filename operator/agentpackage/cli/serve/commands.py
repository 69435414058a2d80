"""The commands that run until they are stopped."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option, Typer

from agentpackage.cli import options as o

app = Typer()

Host = Annotated[str, Option(metavar="ADDRESS", help="The address to listen on; '' for all.")]
LogLevel = Annotated[Literal["debug", "info", "warning", "error"], Option(help="The least to log.")]
LogFormat = Annotated[
    Literal["json", "text"] | None, Option(help="Default: text on a terminal, else JSON.")
]


@app.command()
def operator(
    namespace: Annotated[
        str, Option("--namespace", "-n", metavar="NAME", help="Where its Secrets and Lease are.")
    ],
    port: Annotated[
        int | None,
        Option(min=0, max=65535, metavar="PORT", help="Serve /metrics, /healthz and /readyz here."),
    ] = None,
    host: Host = "127.0.0.1",
    identity: Annotated[
        str | None, Option(metavar="NAME", help="Its name in the Lease. No two may share one.")
    ] = None,
    platform_file: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="An AgentPlatform to create or update at the start. "
            "In its URLs, $(POD_NAMESPACE) stands for --namespace.",
        ),
    ] = None,
    generate_key: Annotated[
        list[str] | None,
        Option(metavar="SECRET", help="Put a random token in this Secret whenever it has none."),
    ] = None,
    log_level: LogLevel = "info",
    log_format: LogFormat = None,
) -> None:
    """Run the operator, in a pod or with KUBECONFIG."""
    from agentpackage.cli.serve import logs, servers

    logs.configure(log_level, log_format)
    servers.run_operator(namespace, identity, host, port, platform_file, generate_key or [])


@app.command()
def platform(
    tenant: Annotated[
        Path, Option(metavar="FILE", help="The tenant file. It is read again when it changes.")
    ],
    data: Annotated[Path, Option(metavar="DIR", help="For its SQLite file, and its caches.")],
    database: Annotated[
        str | None,
        Option(
            metavar="URL",
            envvar="AGENTPKG_DATABASE",
            help="Postgres, in place of SQLite: postgresql://USER:PASSWORD@HOST/NAME.",
        ),
    ] = None,
    port: Annotated[
        int, Option(min=0, max=65535, metavar="PORT", help="0 takes a free one.")
    ] = 8480,
    host: Host = "127.0.0.1",
    log_level: LogLevel = "info",
    log_format: LogFormat = None,
) -> None:
    """Serve the embedded platform. It runs agents once it has a model."""
    from agentpackage.cli.serve import logs, servers

    logs.configure(log_level, log_format)
    servers.run_platform(tenant, data, host, port, database)


@app.command()
def web(
    context: o.KubeContext = None,
    namespace: Annotated[
        list[str] | None,
        Option(
            "--namespace", "-n", metavar="NAME", help="Only these. Default: all that you may read."
        ),
    ] = None,
    url: o.Url = None,
    key_file: o.KeyFile = None,
    ca_file: o.CaFile = None,
    platform: Annotated[
        str | None,
        Option(metavar="NAME", help="The AgentPlatform that --url leads to. On a laptop: default."),
    ] = None,
    port: Annotated[int, Option(min=0, max=65535, metavar="PORT", help="0 takes a free one.")] = 0,
    host: Host = "127.0.0.1",
    public_url: Annotated[
        str | None, Option(metavar="URL", help="With OIDC: where people reach it.")
    ] = None,
    session_key_file: Annotated[
        Path | None,
        Option(metavar="FILE", help="With OIDC: random text, the same on each replica."),
    ] = None,
    session_minutes: Annotated[
        int, Option(min=1, metavar="N", help="How long a sign-in lasts.")
    ] = 480,
    oidc_issuer: Annotated[
        str | None,
        Option(metavar="URL", help="Have people sign in there, and act for each as RBAC allows."),
    ] = None,
    oidc_client_id: Annotated[
        str, Option(metavar="ID", help="This app's, at the issuer.")
    ] = "agentpackage",
    oidc_client_secret_file: Annotated[
        Path | None, Option(metavar="FILE", help="Left out, it is a public client.")
    ] = None,
    oidc_scope: Annotated[
        list[str] | None, Option(metavar="SCOPE", help="Beside openid, email and profile.")
    ] = None,
    oidc_username_claim: Annotated[
        str, Option(metavar="CLAIM", help="As for the API server.")
    ] = "email",
    oidc_username_prefix: Annotated[
        str | None, Option(metavar="PREFIX", help="As for the API server; - is none.")
    ] = None,
    oidc_groups_claim: Annotated[
        str, Option(metavar="CLAIM", help="As for the API server.")
    ] = "groups",
    oidc_groups_prefix: Annotated[
        str, Option(metavar="PREFIX", help="As for the API server.")
    ] = "",
    oidc_ca_file: Annotated[
        Path | None, Option(metavar="FILE", help="PEM certificates of the issuer's private CA.")
    ] = None,
    log_level: LogLevel = "info",
    log_format: LogFormat = None,
) -> None:
    """Serve the web app. With no options it acts with your kubeconfig, and prints a link."""
    from agentpackage.cli.platform.remote import Remote
    from agentpackage.cli.serve import logs, servers
    from agentpackage.web.options import OidcOptions, WebOptions

    logs.configure(log_level, log_format)
    oidc = oidc_issuer and OidcOptions(
        issuer=oidc_issuer,
        client_id=oidc_client_id,
        client_secret_file=oidc_client_secret_file,
        scopes=oidc_scope or (),
        username_claim=oidc_username_claim,
        username_prefix=oidc_username_prefix or None,
        groups_claim=oidc_groups_claim,
        groups_prefix=oidc_groups_prefix,
        ca_file=oidc_ca_file,
    )
    options = WebOptions(
        host=host,
        port=port,
        public_url=public_url,
        namespaces=namespace or [],
        oidc=oidc or None,
        session_key_file=session_key_file,
        session_minutes=session_minutes,
    )
    remote = Remote(url, key_file, ca_file).at_root()
    servers.run_web(options, context, remote, platform or (None if oidc else "default"))
