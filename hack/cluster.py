"""A cluster's tools, and a real control plane on loopback, with no node."""

import json
import os
import re
import secrets
import ssl
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from http import HTTPStatus
from pathlib import Path

import trustme

from agentpackage.core.data import Json
from hack import web
from hack.processes import Process, free_port
from hack.tools import PREFIX, ROOT, program

# What namespace deletion and the aggregated view, edit and admin roles need.
CONTROLLERS = "namespace-controller,clusterrole-aggregation-controller"


class Cluster:
    """Its tools see only the kubeconfig in `folder`, and keep their caches there."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.kubeconfig = folder, folder / "kubeconfig"

    @property
    def env(self) -> dict[str, str]:
        path = os.pathsep.join(
            (str(PREFIX / "bin"), str(Path(program("agentpkg")).parent), os.defpath)
        )
        return {"PATH": path, "HOME": str(self.folder), "KUBECONFIG": str(self.kubeconfig)}

    def run(
        self, *command: str | Path, stdin: str = "", check: bool = True, env: Mapping[str, str] = {}
    ) -> subprocess.CompletedProcess[str]:
        arguments = [program(str(command[0])), *map(str, command[1:])]
        done = subprocess.run(
            arguments,
            input=stdin,
            env=self.env | dict(env),
            capture_output=True,
            text=True,
            timeout=600,
        )
        if check and done.returncode:
            raise ChildProcessError(
                f"{' '.join(map(str, command))}\n{done.stdout}{done.stderr[-4000:]}"
            )
        return done

    def shell(self, script: str) -> str:
        command = ["bash", "-euo", "pipefail", "-c", script]
        return subprocess.check_output(command, env=self.env, cwd=ROOT, text=True, timeout=600)

    def kubectl(self, *arguments: str | Path, stdin: str = "") -> str:
        return self.run("kubectl", *arguments, stdin=stdin).stdout


class ControlPlane(Cluster):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.port, self.token = free_port(), secrets.token_hex(16)
        self.url = f"https://127.0.0.1:{self.port}"
        authority = self.authority = trustme.CA()
        certificate = authority.issue_cert("127.0.0.1", "api.cluster.test")
        # For a proxy in front of the API server. No client sends its token over plain HTTP.
        self.server_tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        certificate.configure_cert(self.server_tls)
        authority.cert_pem.write_to_path(folder / "ca.pem")
        certificate.cert_chain_pems[0].write_to_path(folder / "server.pem")
        certificate.private_key_pem.write_to_path(folder / "key.pem")
        (folder / "tokens.csv").write_text(f"{self.token},admin,admin,system:masters\n")
        self.tls = ssl.create_default_context(cafile=folder / "ca.pem")
        self.write_kubeconfig(self.kubeconfig, self.token)
        clients, peers = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
        self.etcd = self._process(
            "etcd",
            data_dir=folder / "etcd",
            quota_backend_bytes=8 * 2**30,  # For the largest benchmark.
            listen_client_urls=clients,
            advertise_client_urls=clients,
            listen_peer_urls=peers,
            initial_advertise_peer_urls=peers,
            initial_cluster=f"default={peers}",
        )
        self.api_server = self._process(
            "kube-apiserver",
            etcd_servers=clients,
            bind_address="127.0.0.1",
            advertise_address="127.0.0.1",
            secure_port=self.port,
            tls_cert_file=folder / "server.pem",
            tls_private_key_file=folder / "key.pem",
            endpoint_reconciler_type="none",
            service_account_key_file=folder / "key.pem",
            service_account_signing_key_file=folder / "key.pem",
            service_account_issuer="https://kubernetes.default.svc",
            client_ca_file=folder / "ca.pem",
            token_auth_file=folder / "tokens.csv",
            authorization_mode="RBAC",
            service_cluster_ip_range="10.96.0.0/16",
        )
        self.controllers = self._process(
            "kube-controller-manager",
            kubeconfig=self.kubeconfig,
            controllers=CONTROLLERS,
            leader_elect="false",
            secure_port=0,
        )

    def start_api_server(self) -> None:
        self.api_server.start()
        self.api_server.wait_until(lambda: web.answers(f"{self.url}/readyz", self.token, self.tls))
        # It is ready before it has loaded the admission policies, and refuses writes until then.
        trial = "/api/v1/namespaces?dryRun=All", {"metadata": {"generateName": "trial-"}}
        self.api_server.wait_until(lambda: self.call("POST", *trial).status == HTTPStatus.CREATED)

    def call(
        self, method: str, path: str, body: Json = None, headers: Mapping[str, str] = {}
    ) -> web.Reply:
        merge = {"Content-Type": "application/merge-patch+json"} if method == "PATCH" else {}
        return web.call(method, self.url + path, body, self.token, merge | dict(headers), self.tls)

    def requests(self, plural: str, *verbs: str) -> int:
        """How many the API server has answered, by its own count."""
        metrics = self.call("GET", "/metrics").data.decode()
        row = rf'^apiserver_request_total\{{.*resource="{plural}".*verb="(\w+)".* (\d+)$'
        return sum(int(count) for verb, count in re.findall(row, metrics, re.M) if verb in verbs)

    def write_kubeconfig(self, path: Path, token: str, server: str | None = None) -> None:
        cluster = {
            "server": server or self.url,
            "certificate-authority": str(self.folder / "ca.pem"),
        }
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "local", "cluster": cluster}],
            "users": [{"name": "local", "user": {"token": token}}],
            "contexts": [{"name": "local", "context": {"cluster": "local", "user": "local"}}],
            "current-context": "local",
        }
        path.touch(0o600)
        path.write_text(json.dumps(config))

    def write_account_kubeconfig(
        self, path: Path, namespace: str, account: str, server: str | None = None
    ) -> None:
        token = self.kubectl("create", "token", account, "-n", namespace, "--duration=720h")
        self.write_kubeconfig(path, token.strip(), server)

    def _process(self, name: str, **flags: object) -> Process:
        arguments = [f"--{flag.replace('_', '-')}={value}" for flag, value in flags.items()]
        return Process([program(name), *arguments], self.folder / f"{name}.log")


@contextmanager
def control_plane(folder: Path) -> Iterator[ControlPlane]:
    folder.mkdir(0o700, parents=True, exist_ok=True)
    cluster = ControlPlane(folder)
    with ExitStack() as stack:
        for process in (cluster.etcd, cluster.api_server, cluster.controllers):
            stack.callback(process.kill)  # Their data goes with them, so they need no clean stop.
        cluster.etcd.start()
        cluster.start_api_server()
        cluster.controllers.start()
        yield cluster
