"""Runs the measurements, and holds each against its target. It needs Linux, for /proc."""

import math
import sys
from collections.abc import Iterator
from enum import StrEnum
from typing import Annotated

import typer

from benchmarks import growth, inventory, measures, neighbours, runs
from benchmarks.rig import UNLIMITED, Usage, rig
from tests.support import hostile

# What, the figure, and the most that it may be.
Result = tuple[str, float, float]


class Part(StrEnum):
    CLI = "cli"
    FLEET = "fleet"
    RUNNING = "running"
    LARGE = "large"
    TAKEOVER = "takeover"
    HOSTILE = "hostile"
    GROWTH = "growth"
    RUNS = "runs"


def _cli(_size: int) -> Iterator[Result]:
    for name, seconds in measures.command_line().items():
        yield f"{name}, s", seconds, 3 if "1,000" in name else 0.5


def _fleet(size: int) -> Iterator[Result]:
    def fresh(contender: str, size: int) -> Usage:
        with rig(size) as bench:
            return measures.convergence(bench, contender)

    small = fresh("operator", size // 10)
    ours, floor, textbook = (fresh(name, size) for name in ("operator", "floor", "textbook"))
    yield "time to Ready, against the floor", ours.seconds / floor.seconds, 1.5
    yield "time to Ready, against the textbook operator", ours.seconds / textbook.seconds, 0.5
    yield "time to Ready, against a tenth of the fleet", ours.seconds / small.seconds, 12
    yield "peak memory, MiB", ours.peak_mib, 200
    yield "writes for a new package", ours.writes["agentpackages"] / size, 2
    yield "revisions for a new package", ours.writes["agentrevisions"] / size, 1
    yield "Events for a new package", ours.writes["events"] / size, 1


def _running(size: int) -> Iterator[Result]:
    with rig(size) as bench:
        measures.convergence(bench, "operator")
        restarted, idle, platform = measures.restart(bench)
        for source, seconds, mib in inventory.of_fleet(bench):
            yield f"inventory of {source}, s", seconds, 15
            yield f"inventory of {source}, MiB", mib, 300
        yield "Kubernetes writes after a restart", restarted, 0
        yield "platform writes after a restart", platform, 0
        yield "Kubernetes writes, idle", idle, 0
        for label, per_second in (("20 requests a second", 20), ("no rate limit", UNLIMITED)):
            edit, stop = measures.latency(bench, per_second)
            yield f"edit to Ready, p99, {label}, s", edit, 1
            yield f"stop to agent off, p99, {label}, s", stop, 1


def _large(size: int) -> Iterator[Result]:
    print("With 100,000 characters of instructions:")
    with rig(size // 10, characters=100_000) as bench:
        yield (
            "peak memory with long instructions, MiB",
            measures.convergence(bench, "operator").peak_mib,
            math.inf,
        )


def _takeover(_size: int) -> Iterator[Result]:
    clean, killed = measures.takeover()
    yield "takeover after a clean stop, s", clean, 3
    yield "takeover after a kill, s", killed, 20


def _hostile(_size: int) -> Iterator[Result]:
    figures = neighbours.beside_a_hostile_team()
    yield "stop beside a hostile team, p99, s", figures.stop, 2
    yield "edit beside a hostile team, p99, s", figures.edit, 10
    yield "peak memory beside a hostile team, MiB", figures.peak_mib, 300


def _growth(_size: int) -> Iterator[Result]:
    growth.usual_and_tenfold()
    yield "slowest refusal of a resource beyond a limit, s", growth.slowest(hostile.TOO_LARGE), 1
    yield "slowest resource within the limits, s", growth.slowest(hostile.SLOW), math.inf


def _runs(_size: int) -> Iterator[Result]:
    ours, bare = runs.cpu_ms()
    yield "CPU for a run, ms", ours, math.inf
    yield "CPU for a bare pydantic-ai agent's run, ms", bare, math.inf
    yield "CPU for a run, against the bare agent", ours / bare, 1.5
    yield f"peak memory with {runs.AT_ONCE} runs at once, MiB", runs.peak_mib_at_once(), 400


PARTS = dict(
    zip(Part, (_cli, _fleet, _running, _large, _takeover, _hostile, _growth, _runs), strict=True)
)


def main(
    size: Annotated[int, typer.Option(min=200, help="Packages in the fleet.")] = 10_000,
    only: Annotated[list[Part] | None, typer.Option(help="Run only this part.")] = None,
) -> None:
    results = [result for part in only or Part for result in PARTS[part](size)]
    print()
    for what, figure, most in results:
        verdict = (
            ""
            if most == math.inf
            else f"{'met' if figure <= most else 'MISSED'} (at most {most:g})"
        )
        print(f"{what:56}{figure:8.2f}   {verdict}")
    sys.exit(any(figure > most for _, figure, most in results))


app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command()(main)
app()
