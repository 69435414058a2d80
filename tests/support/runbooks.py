"""Follows a section of docs/runbooks.md, as a person at a terminal would."""

import os
import pty
import re
import subprocess
from contextlib import contextmanager
from textwrap import dedent

from hack.tools import ROOT

PAGE = ROOT / "docs" / "runbooks.md"


def commands(heading):
    """The shell block of each step that has one, by the step's number."""
    [section] = re.findall(
        rf"^#+ {re.escape(heading)}\n(.*?)(?=^#|\Z)", PAGE.read_text(), re.M | re.S
    )
    return {
        int(number): dedent(block).strip()
        for number, text in re.findall(r"^(\d+)\. (.*?)(?=^\S|\Z)", section, re.M | re.S)
        for block in re.findall(r"```sh\n(.*?)```", text, re.S)
    }


@contextmanager
def runbook(heading, cluster, folder=ROOT, **variables):
    """Gives a function that runs one step, and gives what it printed. None may be left out."""
    blocks = commands(heading)
    left = set(blocks)

    def step(number, *flags, status=0):
        left.discard(number)
        script = " ".join((blocks[number], *flags))
        keyboard, terminal = pty.openpty()
        try:
            os.write(keyboard, b"y\n")
            done = subprocess.run(
                ["bash", "-euo", "pipefail", "-c", script],
                env=cluster.env | {name: str(value) for name, value in variables.items()},
                cwd=folder,
                stdin=terminal,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                timeout=300,
            )
        finally:
            os.close(keyboard)
            os.close(terminal)
        assert done.returncode == status, done.stdout
        return done.stdout

    yield step
    assert not left, f"{heading}: these steps were not run"
