"""Each measurement. It prints what it found, and returns what a target is held against."""

import itertools
import math
import signal
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from agentpackage.core.data import at
from agentpackage.manifests import yaml_text
from agentpackage.resources import names
from benchmarks.rig import UNLIMITED, Rig, Usage, package, peak_mib, rig
from hack import web
from hack.tools import program

WINDOW_SECONDS = 30
SAMPLES = 100
STOP = {"metadata": {"annotations": {names.STOP: "benchmark"}}}


def command_line() -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        for number in range(1000):
            Path(folder, f"{number}.yaml").write_text(yaml_text.write(package(number)))
        runs = {
            "--help": ["--help"],
            "validate of 1 file": ["validate", f"{folder}/0.yaml"],
            "validate of 1,000 files": ["validate", folder],
        }
        return {
            name: statistics.median(_timed(run) for _ in range(9)) for name, run in runs.items()
        }


def convergence(bench: Rig, contender: str) -> Usage:
    process = bench.contender(contender)
    try:
        # Under this load, kopf leaves a few packages untouched.
        usage = bench.converge(process, may_stall=contender == "textbook")
    finally:
        process.stop(signal.SIGTERM if contender == "operator" else signal.SIGKILL)
    writes = ", ".join(f"{number / bench.size:.2f} {kind}" for kind, number in usage.writes.items())
    cpu = ", ".join(f"{name} {seconds:.1f}" for name, seconds in usage.cpu_seconds.items())
    print(f"{contender}, {usage.ready:,} packages: {usage.seconds:.1f} s, {usage.peak_mib:.0f} MiB")
    print(f"  writes for each: {writes}\n  CPU seconds: {cpu}")
    print(f"  the platform's peak memory: {peak_mib(bench.platform):.0f} MiB")
    database = bench.stack.cluster.folder / "etcd" / "member" / "snap" / "db"
    print(f"  etcd's file: {database.stat().st_size / 2**20:.0f} MiB")
    return usage


def pending_stop(bench: Rig, number: int) -> float:
    """From process start until an agent is off that was stopped while no operator ran."""
    name = sorted(f"agent-{n}" for n in range(bench.size))[-1 - number]  # It is listed last.
    bench.stack.cluster.call("PATCH", names.AGENT_PACKAGE.path("default", name), STOP).checked()
    started = time.monotonic()
    bench.operator.start()
    seconds = since(started, partial(bench.is_off, name), pause=0.05)
    reported = ("wait", "--for=condition=Running=False", f"agentpackage/{name}")
    bench.stack.cluster.kubectl(*reported)
    bench.operator.stop()
    return seconds


def agent_stop(bench: Rig, per_second: int) -> tuple[float, float]:
    """Until the platform shows every agent as off, and until the AgentStop says so."""
    cluster, api = bench.stack.cluster, names.AGENT_STOP
    pace = {"spec": {"requestsPerSecond": per_second}}
    cluster.call("PATCH", names.AGENT_PLATFORM.path(name="default"), pace).checked()
    time.sleep(3)
    stop = {"metadata": {"name": "all"}, "spec": {"reason": "benchmark"}}
    started = time.monotonic()
    cluster.call("POST", api.path(), {"apiVersion": api.api_version, "kind": api.kind, **stop})
    for number in range(bench.size):
        off = since(started, partial(bench.is_off, f"agent-{number}"), pause=0.1)

    def is_reported() -> bool:
        return bool(at(cluster.call("GET", api.path(name="all")).json, "status.off") == bench.size)

    return off, since(started, is_reported, pause=0.5)


def restart(bench: Rig) -> tuple[int, int, int]:
    """Kubernetes writes after a restart, then in a second idle window; and platform writes."""
    before = bench.kubernetes_writes()
    started = time.monotonic()
    bench.operator.start_and_wait()
    print(f"restart: ready after {time.monotonic() - started:.1f} s")
    reads = []
    for _ in range(WINDOW_SECONDS):
        reads.append(bench.platform_requests()["GET"])
        time.sleep(1)
    after = bench.kubernetes_writes()
    time.sleep(WINDOW_SECONDS)
    each_second = [later - earlier for earlier, later in itertools.pairwise([0, *reads])]
    print(f"  checks in a second: mean {statistics.mean(each_second):.0f}, most {max(each_second)}")
    web.call("GET", f"{bench.operator.url}/metrics")
    print(f"  peak memory, with a whole scrape of /metrics: {peak_mib(bench.operator):.0f} MiB")
    idle = bench.kubernetes_writes() - after
    return (after - before).total(), idle.total(), bench.platform_requests()["POST"]


def latency(bench: Rig, per_second: int) -> tuple[float, float]:
    """p99 of an edit and of a stop, with every package due for a check each second."""
    cluster, first = bench.stack.cluster, 0 if per_second == UNLIMITED else SAMPLES
    pace = {"checkIntervalSeconds": 1, "requestsPerSecond": per_second}
    cluster.call("PATCH", names.AGENT_PLATFORM.path(name="default"), {"spec": pace}).checked()
    time.sleep(3)

    def is_ready(name: str) -> bool:
        resource = cluster.call("GET", names.AGENT_PACKAGE.path("default", name)).json
        return bool(resource["status"]["appliedVersion"] == "2.0.0")

    def sampled(patch: object, is_done: Callable[[str], bool]) -> float:
        times = []
        for name in (f"agent-{number}" for number in range(first, first + SAMPLES)):
            time.sleep(min(6 / per_second, 1))  # so that the checks have the budget again
            started = time.monotonic()
            cluster.call("PATCH", names.AGENT_PACKAGE.path("default", name), patch).checked()
            times.append(since(started, partial(is_done, name)))
        return p99(times)

    started, reads = time.monotonic(), bench.platform_requests().total()
    edit = sampled({"spec": {"package": {"version": "2.0.0"}}}, is_ready)
    stop = sampled(STOP, bench.is_off)
    rate = (bench.platform_requests().total() - reads) / (time.monotonic() - started)
    print(f"latency, at {rate:.0f} requests a second: edit {edit:.2f} s, stop {stop:.2f} s (p99)")
    return edit, stop


def takeover() -> tuple[float, float]:
    """From a clean stop, and from a kill, until the standby has applied an edit."""
    with rig(1) as bench:
        cluster, leader, times = bench.stack.cluster, bench.operator, []
        path = names.AGENT_PACKAGE.path("default", "agent-0")

        def is_applied(version: str) -> bool:
            return bool(at(cluster.call("GET", path).json, "status.appliedVersion") == version)

        bench.converge(leader)
        for version, how in (("2.0.0", signal.SIGTERM), ("3.0.0", signal.SIGKILL)):
            standby = bench.stack.operator()
            standby.start_and_wait()
            started = time.monotonic()
            leader.stop(how)
            cluster.call("PATCH", path, {"spec": {"package": {"version": version}}}).checked()
            times.append(since(started, partial(is_applied, version)))
            leader = standby
    return times[0], times[1]


def p99(times: list[float]) -> float:
    return sorted(times)[math.ceil(0.99 * len(times)) - 1]


def since(started: float, is_done: Callable[[], bool], pause: float = 0.01) -> float:
    while not is_done():
        if time.monotonic() - started > 600:
            raise TimeoutError("the operator did not act")
        time.sleep(pause)
    return time.monotonic() - started


def _timed(arguments: list[str]) -> float:
    started = time.monotonic()
    subprocess.run([program("agentpkg"), *arguments], env={}, check=True, capture_output=True)
    return time.monotonic() - started
