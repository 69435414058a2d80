"""The image and the chart on a kind cluster, which has a kubeconfig of its own in .tools/kind."""

import json
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hack import web
from hack.cluster import Cluster
from hack.generate import CHART, NAMESPACE
from hack.processes import Process, free_port
from hack.stack import wait_for_default_platform
from hack.tools import PREFIX, ROOT, program

NAME = "agentpackage"
VALUES = {"image": {"tag": "dev", "pullPolicy": "Never"}, "platform": {"checkIntervalSeconds": 2}}
CLUSTER = Cluster(PREFIX.parent / "kind")


def up() -> None:
    if not shutil.which("docker"):
        sys.exit("kind needs Docker. `make up` and `make test` do not.")
    CLUSTER.folder.mkdir(exist_ok=True)
    subprocess.run(["docker", "build", "--tag", f"{NAME}:dev", ROOT], check=True)
    if NAME not in subprocess.check_output([program("kind"), "get", "clusters"], text=True).split():
        _kind("create", "cluster", "--kubeconfig", CLUSTER.kubeconfig, "--wait", "2m")
    _kind("load", "docker-image", f"{NAME}:dev")
    release = (NAME, CHART, "--namespace", NAMESPACE, "--create-namespace")
    CLUSTER.run("helm", "upgrade", "--install", *release, "--values", "-", stdin=json.dumps(VALUES))
    # The tag does not change with the image, so nothing else would replace the pods.
    for verb in ("restart", "status"):
        CLUSTER.kubectl("rollout", verb, "deployment", "--namespace", NAMESPACE)
    wait_for_default_platform(CLUSTER)
    print(f"export KUBECONFIG={CLUSTER.kubeconfig}")


def down() -> None:
    _kind("delete", "cluster", "--kubeconfig", CLUSTER.kubeconfig)


@contextmanager
def forwarded_platform() -> Iterator[str]:
    port = free_port()
    command = (
        "port-forward",
        "--namespace",
        NAMESPACE,
        "service/agentpackage-platform",
        f"{port}:8480",
    )
    forward = Process([program("kubectl"), *command], CLUSTER.folder / "forward.log", CLUSTER.env)
    forward.start()
    try:
        forward.wait_until(lambda: web.answers(f"http://127.0.0.1:{port}/health"))
        yield f"http://127.0.0.1:{port}"
    finally:
        forward.stop()


def _kind(*arguments: str | Path) -> None:
    subprocess.run([program("kind"), *arguments, "--name", NAME], check=True)


if __name__ == "__main__":
    {"up": up, "down": down}[sys.argv[1]]()
