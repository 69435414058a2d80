"""The chart on a local control plane, with its workloads as processes."""

import base64
import json
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from agentpackage.core.data import Json
from agentpackage.resources.kinds import PACKAGE_KIND
from hack import web
from hack.cluster import Cluster, ControlPlane, control_plane
from hack.containers import ContainerPod
from hack.engines import Engine
from hack.generate import CHART, NAMESPACE
from hack.pods import Pod
from hack.processes import free_port, until

KEY_SECRET, DATABASE_SECRET = "agentpackage-platform-key", "platform-database"


class Stack:
    def __init__(
        self, cluster: ControlPlane, cleanup: ExitStack, engine: Engine | None, namespace: str
    ) -> None:
        """With an `engine`, the workloads run in containers."""
        self.cluster, self._cleanup, self._engine = cluster, cleanup, engine
        self.namespace = namespace
        self._platform_port = free_port()
        self.platform_url = f"http://127.0.0.1:{self._platform_port}"

    def install(self, values: Json = None, *, wait: bool = True) -> str:
        """Installs or upgrades, and returns the chart's notes."""
        release = ("agentpackage", CHART, "--namespace", self.namespace, "--create-namespace")
        command = ("helm", "upgrade", "--install", *release, "--values", "-")
        notes = self.cluster.run(*command, stdin=json.dumps(values or {})).stdout
        if wait:
            self.wait_for_api()
        return notes

    def wait_for_api(self) -> None:
        """Until the CRDs are served, and the policies, if installed, are enforced."""
        self.cluster.kubectl("wait", "--for=condition=Established", "crd", "--all")
        self.cluster.kubectl("api-resources")  # kubectl's cache would not know our categories yet
        if self.cluster.kubectl("get", "validatingadmissionpolicybindings", "-o", "name"):
            agent = {"friendlyName": "x", "description": "x", "instructions": "x", "typo": 1}
            probe = PACKAGE_KIND.to_resource(
                {"metadata": {"name": "probe", "version": "1.0.0"}, "spec": {"agent": agent}}
            )
            path = f"{PACKAGE_KIND.api.path(self.namespace)}?dryRun=All"
            until(
                lambda: b"typo: unknown" in self.cluster.call("POST", path, probe).data,
                "the policies",
            )

    def store_database_url(self, url: str) -> Json:
        """It gives the chart's value for `embedded.database`."""
        for manifest in (
            {"kind": "Namespace", "metadata": {"name": self.namespace}},
            {"kind": "Secret", "metadata": {"name": DATABASE_SECRET}, "stringData": {"url": url}},
        ):
            text = json.dumps({"apiVersion": "v1", **manifest})
            self.cluster.kubectl("apply", "--server-side", "-n", self.namespace, "-f-", stdin=text)
        return {"urlSecret": {"name": DATABASE_SECRET}}

    def operator(self, api_url: str | None = None, executable: str | None = None) -> Pod:
        return self._pod("agentpackage-operator", None, api_url, executable)

    def platform(self, executable: str | None = None) -> Pod:
        return self._pod("agentpackage-platform", self._platform_port, None, executable)

    def web(self, public_url: str, port: int) -> Pod:
        """Its own port stands for the ingress at `public_url`."""
        ingress = {public_url: f"http://127.0.0.1:{port}"}
        return self._pod("agentpackage-web", port, None, None, ingress)

    def start(self, executable: str | None = None) -> tuple[Pod, Pod]:
        operator, platform = self.operator(executable=executable), self.platform(executable)
        operator.start_and_wait()
        platform.start_and_wait()
        wait_for_default_platform(self.cluster)
        return operator, platform

    def _pod(
        self,
        name: str,
        port: int | None,
        api_url: str | None,
        executable: str | None,
        addresses: Mapping[str, str] = {},
    ) -> Pod:
        hosts = ("$(POD_NAMESPACE)", self.namespace)
        platform = (f"http://agentpackage-platform.{host}.svc:8480" for host in hosts)
        services = {**dict.fromkeys(platform, self.platform_url), **addresses}
        where = self.cluster, self.namespace, name, services, port
        pod = (
            ContainerPod(self._engine, *where) if self._engine else Pod(*where, api_url, executable)
        )
        self._cleanup.callback(pod.kill)
        return pod


@contextmanager
def local_stack(
    folder: Path, engine: Engine | None = None, namespace: str = NAMESPACE
) -> Iterator[Stack]:
    with control_plane(folder) as cluster, ExitStack() as cleanup:
        yield Stack(cluster, cleanup, engine, namespace)


def wait_for_default_platform(cluster: Cluster) -> None:
    for condition in ("create", "condition=Ready"):
        cluster.kubectl("wait", f"--for={condition}", "agentplatform/default", "--timeout=180s")


def embedded_key(cluster: Cluster) -> str:
    query = ("secret", KEY_SECRET, "-n", NAMESPACE, "-o", "jsonpath={.data.token}")
    return base64.b64decode(cluster.kubectl("get", *query)).decode()


def edit_in_console(platform_url: str, key: str, name: str, patch: Json) -> None:
    web.call("PATCH", f"{platform_url}/api/console/agents/{name}", patch, key).checked()
