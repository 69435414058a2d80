"""The Kubernetes API, as plain JSON.

The `kubernetes` package finds the server and the credentials. Its typed clients are not used:
CoreV1Api alone costs over 100 MiB.
"""

import json
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from http import HTTPStatus

import aiohttp
from kubernetes.aio import config as kubeconfig
from kubernetes.aio.client.configuration import Configuration
from kubernetes.aio.client.rest import RESTClientObject

from agentpackage import __version__
from agentpackage.core.data import Json, at
from agentpackage.resources.names import ResourceType

FIELD_MANAGER = "agentpackage"
TIMEOUT = aiohttp.ClientTimeout(total=20, sock_connect=5)
PAGE_SIZE = 500

JSON = "application/json"
MERGE_PATCH = "application/merge-patch+json"
JSON_PATCH = "application/json-patch+json"
APPLY_PATCH = "application/apply-patch+yaml"
METADATA_ONLY = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"

NAMESPACE = ResourceType("", "Namespace", "namespaces")
SECRET = ResourceType("", "Secret", "secrets")
CONFIG_MAP = ResourceType("", "ConfigMap", "configmaps")
EVENT = ResourceType("", "Event", "events")
LEASE = ResourceType("coordination.k8s.io", "Lease", "leases")
CRD = ResourceType("apiextensions.k8s.io", "CustomResourceDefinition", "customresourcedefinitions")


class KubeError(Exception):
    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Kube:
    def __init__(self, config: Json, namespace: str) -> None:
        self._config = config
        self._tls = RESTClientObject(config).ssl_context
        self.server: str = config.host.rstrip("/")
        self.namespace = namespace  # the kubeconfig context's
        self.session = self.open_session()

    def open_session(self, *middlewares: aiohttp.ClientMiddlewareType) -> aiohttp.ClientSession:
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(ssl=self._tls),
            headers={"User-Agent": f"{FIELD_MANAGER}/{__version__}"},
            middlewares=(self._sign, *middlewares),
            timeout=TIMEOUT,
            proxy=self._config.proxy,
        )

    async def get(self, path: str) -> Json:
        """None if it is not there."""
        try:
            return await self.request("GET", path)
        except KubeError as error:
            if error.status == HTTPStatus.NOT_FOUND:
                return None
            raise

    async def items(self, path: str, accept: str = JSON, **query: str) -> AsyncIterator[Json]:
        query["limit"] = str(PAGE_SIZE)
        while True:
            page = await self.request("GET", path, accept=accept, **query)
            for item in page["items"] or []:
                yield item
            if not (token := at(page, "metadata.continue")):
                return
            query["continue"] = token

    async def request(
        self,
        method: str,
        path: str,
        body: Json = None,
        content_type: str = JSON,
        accept: str = JSON,
        **query: str,
    ) -> Json:
        try:
            async with self.session.request(
                method,
                self.server + path,
                params=query,
                data=None if body is None else json.dumps(body),
                headers={"Content-Type": content_type, "Accept": accept},
            ) as response:
                is_json = response.content_type == JSON
                answer = json.loads(await response.read()) if is_json else None
        except (aiohttp.ClientError, TimeoutError, ValueError) as error:
            cause = str(error) or "it timed out"
            raise KubeError(f"no answer from the API server at {self.server}: {cause}") from None
        if not response.ok or answer is None:
            message = at(answer, "message") or f"the API server answered HTTP {response.status}"
            raise KubeError(message, response.status)
        return answer

    async def _sign(
        self, request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        # Asked for each time, because a pod's token is rotated.
        if token := await self._config.get_api_key_with_prefix("BearerToken"):
            request.headers["Authorization"] = token
        request.server_hostname = self._config.tls_server_name
        return await send(request)


@asynccontextmanager
async def connect(context: str | None = None) -> AsyncIterator[Kube]:
    """To the cluster of the kubeconfig or, in a pod that has none, to the pod's own."""
    config, namespace = Configuration(), "default"
    try:
        if "KUBERNETES_SERVICE_HOST" in os.environ and not (context or "KUBECONFIG" in os.environ):
            kubeconfig.load_incluster_config(client_configuration=config)
        else:
            file = os.environ.get("KUBECONFIG")
            await kubeconfig.load_kube_config(file, context, config, persist_config=False)
            contexts, current = kubeconfig.list_kube_config_contexts(file)
            chosen = next((found for found in contexts if found["name"] == context), current)
            namespace = at(chosen, "context.namespace") or namespace
        kube = Kube(config, namespace)
    except Exception as error:  # The loader passes on whatever its YAML, files and plugins raise.
        advice = "check --context" if context else "set KUBECONFIG, or make ~/.kube/config"
        raise KubeError(f"cannot use the kubeconfig ({error}); {advice}") from None
    async with kube.session:
        yield kube
