"""How the demo shows its steps and commands."""

import json
import shlex
import subprocess
from collections.abc import Container, Mapping
from dataclasses import dataclass, field

from agentpackage.cli.output import say
from hack.cluster import Cluster
from hack.tools import ROOT


@dataclass
class Terminal:
    cluster: Cluster
    # Beside the cluster's own.
    env: Mapping[str, str] = field(default_factory=dict)
    steps: int = 0

    def step(self, title: str) -> None:
        self.steps += 1
        heading(f"{self.steps}. {title}")

    def show(self, command: str, exits: Container[int] = (0,)) -> None:
        """Runs it, and fails unless its exit code is one of `exits`."""
        say(f"$ {command}", bold=True)
        done = subprocess.run(
            shlex.split(command),
            env={**self.cluster.env, **self.env},
            cwd=ROOT,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        for line in done.stdout.splitlines():
            say(line)
        if done.returncode not in exits:
            raise subprocess.CalledProcessError(done.returncode, command)

    def patch(self, package: str, version: str, **sections: object) -> None:
        patch = json.dumps({"spec": {"package": {"version": version}, **sections}})
        self.show(f"kubectl patch {package} --type merge -p '{patch}'")

    def update(self, package: str, version: str, **sections: object) -> None:
        """Patches it, and waits until the platform has that version."""
        self.patch(package, version, **sections)
        applied = f"--for=jsonpath={{.status.appliedVersion}}={version}"
        self.cluster.kubectl("wait", package, applied)


def heading(title: str) -> None:
    say()
    say(title, "cyan", bold=True)
