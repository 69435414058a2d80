"""The way to one API server: its TLS settings, its proxy, and the headers that say who asks."""

import asyncio
import base64
import ssl
import tempfile
from http import HTTPStatus
from pathlib import Path
from urllib.parse import quote

import aiohttp
from yarl import URL

from agentpackage.kube.credentials import Credential, Credentials
from agentpackage.kube.errors import KubeError
from agentpackage.kube.kubeconfig import Cluster, User
from agentpackage.transport import proxy
from agentpackage.transport.secrets import certificates_in


class Connection:
    def __init__(self, credentials: Credentials) -> None:
        self._credentials, self.context = credentials, credentials.context
        self._impersonation = _impersonation(self.context.user)
        self._renewing = asyncio.Lock()
        self._certificate = ""
        try:
            self.tls = _tls(self.context.cluster, self.context.user)
            self.proxy = _proxy(self.context.cluster)
        except (OSError, ValueError) as error:
            raise KubeError(f"cannot use the context {self.context.name}: {error}") from None

    async def credential(self) -> Credential:
        async with self._renewing:
            credential = await self._credentials.current()
        if credential.certificate and credential.certificate != self._certificate:
            try:
                _present(self.tls, credential.certificate.encode())
            except ValueError as error:
                raise KubeError(f"cannot use the exec plugin's answer: {error}") from None
            self._certificate = credential.certificate
        return credential

    async def sign(
        self, request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        credential = await self.credential()
        request.server_hostname = self.context.cluster.tls_server_name or None
        request.headers.extend(self._impersonation)
        if credential.authorization:
            request.headers["Authorization"] = credential.authorization
        if credential.certificate:  # An open connection would keep it after it has been renewed.
            request.headers["Connection"] = "close"
        response = await send(request)
        if response.status == HTTPStatus.UNAUTHORIZED:
            self._credentials.discard(credential)
        return response


def _proxy(cluster: Cluster) -> URL | None:
    if cluster.proxy_url:
        return proxy.parse(cluster.proxy_url, "proxy-url")
    return proxy.proxy_for(cluster.server)


def _tls(cluster: Cluster, user: User) -> ssl.SSLContext:
    authorities = None
    if bundle := _contents(cluster.certificate_authority, cluster.certificate_authority_data):
        try:
            authorities = certificates_in(bundle.decode("latin-1"))
        except ValueError as error:
            raise ValueError(f"certificate-authority {error}") from None
    tls = ssl.create_default_context(cadata=authorities)
    # Python 3.13 is stricter than Go, and refuses the authorities of many clusters.
    tls.verify_flags &= ~ssl.VERIFY_X509_STRICT
    if cluster.insecure_skip_tls_verify:
        tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
    if certificate := _contents(user.client_certificate, user.client_certificate_data):
        _present(tls, certificate + b"\n" + _contents(user.client_key, user.client_key_data))
    return tls


def _contents(file: str, in_base64: str) -> bytes:
    return Path(file).read_bytes() if file else base64.b64decode(in_base64)


def _present(tls: ssl.SSLContext, certificate_and_key: bytes) -> None:
    with tempfile.NamedTemporaryFile() as file:  # `ssl` reads a key from nothing else.
        file.write(certificate_and_key)
        file.flush()
        try:
            tls.load_cert_chain(file.name, password="")
        except ssl.SSLError:
            raise ValueError("the client certificate or its key is missing or not valid") from None


def _impersonation(user: User) -> list[tuple[str, str]]:
    headers = [("User", user.as_user), ("Uid", user.as_uid)]
    headers += [("Group", group) for group in user.as_groups]
    for key, values in user.as_user_extra.items():
        headers += [(f"Extra-{quote(key, safe='')}", value) for value in values]
    return [(f"Impersonate-{name}", value) for name, value in headers if value]
