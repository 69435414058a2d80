"""`make demo` tells the story on a local stack. `make up` leaves that stack running."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from agentpackage.cli.output import say
from hack.cluster import Cluster
from hack.pods import Pod
from hack.stack import Stack, edit_in_console, embedded_key, local_stack
from hack.tools import ROOT

RUN = Path(".run")
PROJECT = "7d1f6c1e-52b4-4b0e-9a53-0c6a3c1b9e01"
VALUES = {"platform": {"checkIntervalSeconds": 2}}
EXAMPLES = "examples/agents"
ENDINGS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
DESK = "agentpackage/invoice-desk"


@contextmanager
def running() -> Iterator[tuple[Stack, Pod, Pod]]:
    for number in ENDINGS:
        signal.signal(number, signal.default_int_handler)
    RUN.mkdir(exist_ok=True)
    folder = Path(tempfile.mkdtemp(dir=RUN, prefix="stack-")).resolve()
    say("Starting etcd, kube-apiserver, the operator and the embedded platform...")
    try:
        with local_stack(folder) as stack:
            try:
                stack.install(VALUES)
                yield stack, *stack.start()
            finally:
                # A second Ctrl-C must not cut the clean-up short.
                for number in ENDINGS:
                    signal.signal(number, signal.SIG_IGN)
    finally:
        shutil.rmtree(folder)
        with suppress(OSError):
            RUN.rmdir()


def demo(stack: Stack, platform: Pod) -> None:
    cluster = stack.cluster
    _step("1. Apply a package and a definition, and see them become Ready")
    _show(
        cluster,
        f"kubectl apply -f {EXAMPLES}/invoice-desk.yaml -f {EXAMPLES}/contract-reader.yaml",
    )
    cluster.kubectl("wait", "--for=condition=Ready", "agentpkg", "--all")
    _show(cluster, "kubectl get agentpkg")

    _step("2. Update the package")
    _patch(cluster, "1.1.0", agent={"limits": {"maxDailyUsageCost": 8}})
    cluster.kubectl("wait", DESK, "--for=jsonpath={.status.appliedVersion}=1.1.0")
    _show(cluster, f"kubectl get {DESK}")

    _step("3. Someone raises its daily cap to $400 in the platform's console")
    edit = {"spec": {"agent": {"limits": {"maxDailyUsageCost": 400}}}}
    edit_in_console(stack.platform_url, embedded_key(cluster), "invoice-desk", edit)
    cluster.kubectl("wait", DESK, "--for=condition=Drifted")
    _show(cluster, f"kubectl get {DESK}")
    _show(cluster, "agentpkg approve invoice-desk --yes")

    _step("4. Bind a mailbox that the tenant does not have")
    _patch(cluster, "1.2.0", mailbox={"address": "suppliers@example.com"})
    cluster.kubectl("wait", DESK, "--for=condition=Stalled")
    _show(cluster, f"kubectl get {DESK}")
    _show(cluster, f"kubectl get {DESK} -o jsonpath='{{.status.preflightFailures}}'")

    _step("5. An admin creates the mailbox, and the package recovers by itself")
    stack.install(
        {**VALUES, "embedded": {"tenant": {"mailboxes": {"suppliers@example.com": "shared"}}}}
    )
    platform.mount()
    cluster.kubectl("wait", DESK, "--for=condition=Ready")
    _show(cluster, f"kubectl get {DESK}")
    _show(cluster, f"kubectl events --for {DESK}")
    say()
    say("That is all. `make up` starts the same stack for your own manifests.", bold=True)


def up(stack: Stack, operator: Pod, platform: Pod) -> None:
    cluster = stack.cluster
    settings = {
        "KUBECONFIG": str(cluster.kubeconfig),
        "AGENTPKG_URL": f"{stack.platform_url}/api",
        "AGENTPKG_KEY": embedded_key(cluster),
        "AGENTPKG_PROJECT": PROJECT,
    }
    lines = [f"export {name}={shlex.quote(value)}" for name, value in settings.items()]
    lines.append(
        f'export PATH={shlex.quote(cluster.env["PATH"].removesuffix(":" + os.defpath))}:"$PATH"'
    )
    env, tenant = RUN / "env", platform.folder / "tenant" / "tenant.yaml"
    env.touch(0o600)
    try:
        env.write_text("\n".join(lines) + "\n")
        _step("The stack is up. In another shell, in this folder:")
        say("  . .run/env && kubectl apply -f examples/agents && kubectl get agentpkg")
        say()
        say(f"The tenant file, which you may edit: {tenant.relative_to(Path.cwd())}")
        say(f"The operator's log: {operator.log.relative_to(Path.cwd())}")
        say("Ctrl-C stops it, and removes all that it stored.")
        while True:
            time.sleep(1)
            platform.mount()
    finally:
        env.unlink(missing_ok=True)


def _step(title: str) -> None:
    say()
    say(title, "cyan", bold=True)


def _show(cluster: Cluster, command: str) -> None:
    say(f"$ {command}", bold=True)
    done = subprocess.run(
        shlex.split(command),
        env=cluster.env,
        cwd=ROOT,
        check=True,
        stdout=subprocess.PIPE,
        text=True,
    )
    for line in done.stdout.splitlines():
        say(line)


def _patch(cluster: Cluster, version: str, **sections: object) -> None:
    patch = json.dumps({"spec": {"package": {"version": version}, **sections}})
    _show(cluster, f"kubectl patch {DESK} --type merge -p '{patch}'")


def main(what: str) -> int:
    try:
        with running() as (stack, operator, platform):
            if what == "up":
                up(stack, operator, platform)
            else:
                demo(stack, platform)
    except KeyboardInterrupt:
        say("Stopped, and cleaned up.")
        return 0 if what == "up" else 130
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
