"""What a run costs the embedded platform. Each has two calls to the scripted model, and one to a
real MCP server between them. Both of those are in this process, so their CPU is not counted."""

import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchmarks.rig import cpu_seconds, peak_mib
from hack.office import Office
from hack.processes import until
from hack.scripted_model import ScriptedModel, call
from hack.tools import ROOT
from tests.support.runs import RunnerProcess

TOOL, INSTRUCTIONS = "lookup_employee", "You are the clerk."
QUESTION, ANSWER = "Who is it?", "The controller."
LOOK_UP = call(TOOL, email="controller@example.com")
# The two take turns, so that other load on the machine falls on both. One more round warms up.
ROUNDS, RUNS_IN_A_ROUND = 5, 30
AT_ONCE = 200


def cpu_ms() -> tuple[float, float]:
    """For one run: ours, and the bare agent's."""
    with _platform() as (platform, model, office), _bare_agent(model, office) as bare:
        model.says(LOOK_UP, ANSWER)

        def ask_bare() -> str:
            print(QUESTION, file=bare.stdin, flush=True)
            return str(bare.stdout.readline().strip())

        rounds = [
            (_round(platform.process.pid, lambda: _ask(platform)), _round(bare.pid, ask_bare))
            for _ in range(1 + ROUNDS)
        ]
        assert len(office.calls) == 2 * len(rounds) * RUNS_IN_A_ROUND
        assert len(model.requests) == 2 * len(office.calls)
    ours, theirs = (1000 * sum(each) / ROUNDS for each in zip(*rounds[1:], strict=True))
    return ours, theirs


def peak_mib_at_once() -> float:
    """Every caller keeps its connection open until its run has ended."""
    with _platform() as (platform, model, office), ThreadPoolExecutor(AT_ONCE) as callers:
        model.says(replace(LOOK_UP, after=(release := threading.Event())), ANSWER)
        answers = [callers.submit(_ask, platform) for _ in range(AT_ONCE)]
        try:
            until(lambda: len(model.requests) == AT_ONCE, "every run to be in a model call")
        finally:
            release.set()
        assert {answer.result() for answer in answers} == {ANSWER}
        assert len(office.calls) == AT_ONCE
        return peak_mib(platform.process)


def _round(pid: int, ask: Callable[[], str]) -> float:
    before = cpu_seconds(pid)
    assert {ask() for _ in range(RUNS_IN_A_ROUND)} == {ANSWER}
    return (cpu_seconds(pid) - before) / RUNS_IN_A_ROUND


def _ask(platform: Any) -> str:
    run = platform.run(message=QUESTION)
    assert run["status"] == "completed", run
    return str(run["output"]["response"]["content"])


@contextmanager
def _platform() -> Iterator[tuple[Any, ScriptedModel, Office]]:
    with (
        tempfile.TemporaryDirectory() as folder,
        ScriptedModel() as model,
        Office() as office,
        closing(RunnerProcess(Path(folder), model.url, office.url)) as platform,
    ):
        platform.start()
        platform.clerk({"spec.agent.instructions": INSTRUCTIONS, "spec.tools.grant": [TOOL]})
        yield platform, model, office


def _bare_agent(model: ScriptedModel, office: Office) -> Any:
    arguments = model.url, office.url, INSTRUCTIONS, TOOL
    command = [sys.executable, "-m", "benchmarks.bare_agent", *arguments]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, cwd=ROOT, env={})
