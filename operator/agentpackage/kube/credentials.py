"""Proves who a kubeconfig's user is, and renews that proof when it runs out."""

import asyncio
import base64
import json
import math
import os
import sys
import time
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from subprocess import DEVNULL, PIPE

from agentpackage.core.data import Json, at
from agentpackage.kube import kubeconfig
from agentpackage.kube.errors import KubeError
from agentpackage.kube.kubeconfig import Cluster, Exec, KubeContext

# A kubelet replaces a pod's token minutes before it expires.
TOKEN_FILE_SECONDS = 60
EXEC_EXTENSION = "client.authentication.k8s.io/exec"


@dataclass(frozen=True)
class Credential:
    authorization: str = field(default="", repr=False)
    # A client certificate and its key, in PEM. Only an exec plugin gives one this way.
    certificate: str = field(default="", repr=False)
    expires_at: float = field(default=math.inf, compare=False)


class Credentials:
    """Keeps one credential until it expires or is refused, so that a plugin prompts only once."""

    def __init__(self, context: KubeContext) -> None:
        self.context = context
        self._held: Credential | None = None

    async def current(self) -> Credential:
        if self._held is None or self._held.expires_at <= time.time():
            self._held = await _obtain(self.context)
        return self._held

    def discard(self, refused: Credential) -> None:
        if self._held is refused:
            self._held = None


async def _obtain(context: KubeContext) -> Credential:
    """In kubectl's order. A plugin is not run if the user has any other credential."""
    user = context.user
    if not context.cluster.server.startswith("https://"):
        return Credential()
    if user.token_file or user.token:
        token = _read_token(user.token_file, user.token) if user.token_file else user.token
        return Credential(_bearer(token), expires_at=time.time() + TOKEN_FILE_SECONDS)
    if user.username:
        pair = base64.b64encode(f"{user.username}:{user.password}".encode()).decode()
        return Credential(f"Basic {pair}")
    if user.auth_provider:
        return await _from_auth_provider(context)
    if user.client_certificate or user.client_certificate_data:
        return Credential()
    if user.exec:
        return await _from_plugin(user.exec, context.cluster)
    raise KubeError(f"the user of the kubeconfig's context {context.name} has no credentials")


def _read_token(file: str, fallback: str) -> str:
    try:
        return Path(file).read_text("latin-1").strip() or fallback
    except OSError as error:
        if fallback:
            return fallback
        raise KubeError(f"cannot read the token file {file}: {error.strerror}") from None


def _bearer(token: str) -> str:
    if not (token.isascii() and token.isprintable() and token):
        raise KubeError("the cluster's token is empty, or holds characters that a header cannot")
    return f"Bearer {token}"


async def _from_plugin(plugin: Exec, cluster: Cluster) -> Credential:
    name = f"the exec plugin {plugin.command}"
    is_interactive = plugin.interactive_mode != "Never" and bool(sys.stdin and sys.stdin.isatty())
    if plugin.interactive_mode == "Always" and not is_interactive:
        raise KubeError(f"{name} needs a terminal, and standard input is not one")
    spec: Json = {"interactive": is_interactive}
    if plugin.provide_cluster_info:
        spec["cluster"] = _cluster_info(cluster)
    request = {"apiVersion": plugin.api_version, "kind": "ExecCredential", "spec": spec}
    env = {variable.name: variable.value for variable in plugin.env}
    env["KUBERNETES_EXEC_INFO"] = json.dumps(request)
    try:
        output = await _run(name, [plugin.command, *plugin.args], env, interactive=is_interactive)
    except OSError as error:
        raise KubeError(
            f"cannot run {name}: {error.strerror}\n{plugin.install_hint}".strip()
        ) from None
    try:
        return _parse_answer(json.loads(output), plugin.api_version)
    except (ValueError, TypeError) as error:
        raise KubeError(f"{name} gave no credential: {error}") from None


def _parse_answer(answer: Json, api_version: str) -> Credential:
    if at(answer, "apiVersion") != api_version:
        raise ValueError(f"its answer is not of the version {api_version}")
    token, certificate, key, expiry = (
        at(answer, f"status.{name}") or ""
        for name in ("token", "clientCertificateData", "clientKeyData", "expirationTimestamp")
    )
    if not (token or certificate) or bool(certificate) != bool(key):
        raise ValueError("its answer needs a token, or a certificate with its key")
    return Credential(
        token and _bearer(str(token)),
        certificate and f"{certificate}\n{key}",
        datetime.fromisoformat(expiry).timestamp() if expiry else math.inf,
    )


def _cluster_info(cluster: Cluster) -> Json:
    info = cluster.model_dump(by_alias=True, exclude={"extensions", "certificate_authority"})
    if cluster.certificate_authority:
        authority = Path(cluster.certificate_authority).read_bytes()
        info["certificate-authority-data"] = base64.b64encode(authority).decode()
    extensions = {extension.name: extension.extension for extension in cluster.extensions}
    info["config"] = extensions.get(EXEC_EXTENSION)
    return {key: value for key, value in info.items() if value}


async def _from_auth_provider(context: KubeContext) -> Credential:
    """OIDC tokens are kept in the kubeconfig, and kubectl is left to renew them there.

    A refresh token may be good for one use, so spending it here would sign kubectl out.
    """
    credential = _id_token(context)
    if credential.expires_at <= time.time():
        command = ["kubectl", f"--context={context.name}", "get", "--raw=/version"]
        try:
            await _run("kubectl, which renews the id-token,", command, {}, interactive=False)
        except OSError:
            raise KubeError("the id-token has expired, and renewing it needs kubectl") from None
        credential = _id_token(kubeconfig.load(context.name))
    return credential


def _id_token(context: KubeContext) -> Credential:
    provider = context.user.auth_provider
    if provider is None or provider.name != "oidc":
        raise KubeError("the only auth-provider is oidc; use your cloud's exec plugin")
    token = provider.config.get("id-token", "")
    try:
        claims = json.loads(base64.urlsafe_b64decode(f"{token.split('.')[1]}=="))
        return Credential(_bearer(token), expires_at=float(claims["exp"]))
    except (LookupError, ValueError, TypeError):
        return Credential(expires_at=0)


async def _run(name: str, command: list[str], env: dict[str, str], *, interactive: bool) -> bytes:
    """Its standard error is ours, since that is where it prompts and says what went wrong."""
    process = await asyncio.create_subprocess_exec(
        *command, env=os.environ | env, stdin=None if interactive else DEVNULL, stdout=PIPE
    )
    try:
        output, _ = await process.communicate()
    finally:
        if process.returncode is None:
            process.kill()
    if process.returncode:
        raise KubeError(f"{name} failed with exit status {process.returncode}")
    return output
