"""Runs a Deployment's container as a node would: as its user, with its mounts where it expects
them, and with in-cluster credentials."""

import os
import shutil
import signal
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from agentpackage.core.data import at
from agentpackage.kube.kubeconfig import SERVICE_ACCOUNT
from hack import web
from hack.cluster import ControlPlane
from hack.engines import Container, Engine, Mount
from hack.pods import Pod
from hack.processes import until

# As OpenShift gives to a pod that asks for no user: from a range of its own, in the root group.
ARBITRARY_UID = 1_000_770_000


class ContainerPod(Pod):
    def __init__(
        self,
        engine: Engine,
        cluster: ControlPlane,
        namespace: str,
        deployment: str,
        services: Mapping[str, str],
        port: int | None = None,
    ) -> None:
        self._engine, self._binding = engine, ""
        super().__init__(cluster, namespace, deployment, services, port)

    def beside(self, *run: str) -> Sequence[str]:
        """A command that runs something else in a container like this one."""
        return self._engine.command(replace(self._settings, name=f"{self.name}-beside"), run)

    def probe(self, name: str) -> bool:
        return web.answers(self.url + self._container[name]["httpGet"]["path"])

    def rotate_token(self) -> None:
        """Mounts a new token, and returns once the API server refuses the old one."""
        old, binding = (self.folder / "account" / "token").read_text(), self._binding
        self._mount_token()
        self._cluster.kubectl("delete", "secret", binding, "-n", self._namespace)
        version, tls = f"{self._cluster.url}/version", self._cluster.tls
        until(lambda: web.call("GET", version, token=old, tls=tls).status == 401, "the revocation")

    def _signal(self, how: signal.Signals) -> None:
        """To the container's own process, since only Docker passes signals on."""
        if self.is_running:
            pid = self.pid
            while children := _children(pid):
                pid = children[0]
            os.kill(pid, how)

    def _path_rewrites(self) -> dict[str, str]:
        return {}

    def _launch(
        self, arguments: list[str], env: dict[str, str]
    ) -> tuple[list[str], dict[str, str]]:
        mounts = [
            Mount(self._volume_folder(m["name"]), m["mountPath"], m.get("readOnly", False))
            for m in self._container.get("volumeMounts", [])
        ]
        for mount in mounts:
            mount.source.mkdir(exist_ok=True)
            mount.source.chmod(0o755 if mount.is_read_only else 0o777)  # in place of fsGroup
        if self._spec.get("automountServiceAccountToken", True):
            mounts.append(self._service_account())
        security = self._spec["securityContext"] | self._container["securityContext"]
        self._settings = Container(
            self.name,
            env,
            mounts,
            security.get("runAsUser", ARBITRARY_UID),
            security.get("runAsGroup", 0),
            bool(at(security, "readOnlyRootFilesystem")),
        )
        return self._engine.command(self._settings, [*self._engine.entrypoint(), *arguments]), {}

    def _service_account(self) -> Mount:
        folder = self.folder / "account"
        folder.mkdir()
        shutil.copy(self._cluster.folder / "ca.pem", folder / "ca.crt")
        (folder / "namespace").write_text(self._namespace)
        self._mount_token()
        return Mount(folder, str(SERVICE_ACCOUNT), is_read_only=True)

    def _mount_token(self) -> None:
        """A pod's token ends with the pod. This one ends with a Secret, which stands in for it."""
        self._binding, inside = f"token-{uuid.uuid4().hex[:8]}", ("-n", self._namespace)
        self._cluster.kubectl("create", "secret", "generic", self._binding, *inside)
        bound = ("--bound-object-kind=Secret", f"--bound-object-name={self._binding}")
        account = self._spec["serviceAccountName"]
        token = self._cluster.kubectl("create", "token", account, *bound, *inside)
        (self.folder / "account" / "next").write_text(token.strip())
        (self.folder / "account" / "next").replace(self.folder / "account" / "token")


def _children(pid: int) -> list[int]:
    found = []
    for file in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):  # It has ended meanwhile.
            if int(file.read_text().rpartition(")")[2].split()[1]) == pid:
                found.append(int(file.parent.name))
    return found
