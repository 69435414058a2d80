"""What must hold of the chart's pods in any container, with or without the image."""

import subprocess

from hack.generate import NAMESPACE
from hack.stack import embedded_key
from tests.support.documents import EXAMPLES
from tests.support.embedded import Remote


def check_isolation(pod, uid):
    def run(*command):
        return subprocess.run(pod.beside(*command), capture_output=True, text=True, timeout=120)

    assert run("/usr/bin/id", "-u").stdout.strip() == str(uid)
    assert "Read-only file system" in run("/usr/bin/touch", "/tmp/probe").stderr


def check_examples_go_ready(stack, pods):
    stack.cluster.kubectl("apply", "--server-side", "-f", EXAMPLES / "agents")
    stack.cluster.run("agentpkg", "approve", "--all", "--yes")
    ready = stack.cluster.kubectl("wait", "--for=condition=Ready", "agentpkg", "--all")
    assert ready.count("condition met") == 5
    for pod in pods:
        assert pod.probe("startupProbe")
        assert pod.probe("livenessProbe")
        assert pod.probe("readinessProbe")


def check_token_rotation(stack, operator):
    cluster = stack.cluster
    lease = ("get", "lease", "agentpackage", "-n", NAMESPACE, "-o", "jsonpath={.spec.acquireTime}")
    leading_since = cluster.kubectl(*lease)
    operator.rotate_token()
    cluster.run("agentpkg", "stop", "invoice-desk")
    assert not Remote(stack.platform_url, embedded_key(cluster)).agent()["isActive"]
    assert cluster.kubectl(*lease) == leading_since
    assert "The Lease is lost" not in operator.log.read_text()
