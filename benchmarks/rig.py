"""A fresh control plane and embedded platform, filled with packages, and the gauges to read."""

import asyncio
import os
import random
import re
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.request import Request, urlopen

import aiohttp
from prometheus_client.parser import text_string_to_metric_families

from agentpackage.core.data import Json, at, put
from agentpackage.manifests import files
from agentpackage.resources.names import AGENT_PACKAGE
from hack import web
from hack.cluster import ControlPlane
from hack.pods import Pod
from hack.processes import Process
from hack.stack import Stack, embedded_key, local_stack
from hack.tools import ROOT

UNLIMITED = 1_000_000
STALL_SECONDS = 120
EXAMPLE = files.read(ROOT / "examples" / "agents" / "invoice-desk.yaml")[0].value
TEMPLATE = put(EXAMPLE, "spec.tools.grant", ["search_knowledge_base", "reply_email"])
# Prose from the project's own licence, so that it compresses as real instructions do.
WORDS = (ROOT / "LICENSE").read_text().split()


def package(number: int, characters: int = 2000) -> Json:
    words = random.Random(number).choices(WORDS, k=characters // 4)
    resource = put(TEMPLATE, "spec.agent.instructions", " ".join(words)[:characters])
    return put(resource, "metadata.name", f"agent-{number}")


@dataclass(frozen=True)
class Usage:
    ready: int
    seconds: float
    peak_mib: float
    writes: Counter[str]
    cpu_seconds: dict[str, float]


@dataclass(frozen=True)
class Rig:
    stack: Stack
    operator: Pod
    platform: Pod
    key: str
    size: int

    def contender(self, name: str) -> Process:
        """All three run under the operator's ServiceAccount, and so get the same priority."""
        if name == "operator":
            return self.operator
        env = {
            "PLATFORM_URL": self.stack.platform_url,
            "PLATFORM_KEY": self.key,
            "PYTHONPATH": str(ROOT),
        }
        log = self.stack.cluster.folder / f"{name}.log"
        return Process([sys.executable, "-m", f"benchmarks.{name}"], log, self.operator.env | env)

    def converge(self, process: Process, may_stall: bool = False) -> Usage:
        """From the start of the process until a watch has seen every package Ready.

        If it stalls, the clock ends at the last package that did go Ready.
        """
        cluster, ready = self.stack.cluster, set[bytes]()
        servers = {
            "kube-apiserver": cluster.api_server,
            "etcd": cluster.etcd,
            "platform": self.platform,
        }
        writes, cpu = (
            self.kubernetes_writes(),
            {name: cpu_seconds(p.pid) for name, p in servers.items()},
        )
        listing = cluster.call("GET", f"{AGENT_PACKAGE.path()}?limit=1").json
        started, seconds = time.monotonic(), 0.0
        process.start()
        with suppress(TimeoutError):
            for event in self._events(listing["metadata"]["resourceVersion"]):
                if b'"reason":"Synced"' in event:
                    ready.update(re.findall(rb'"uid":"([^"]+)"', event))
                    seconds = time.monotonic() - started
                if len(ready) == self.size:
                    break
        if len(ready) < self.size and not may_stall:
            raise TimeoutError(f"only {len(ready):,} of {self.size:,} packages went Ready")
        used = {
            "itself": cpu_seconds(process.pid),
            **{name: cpu_seconds(p.pid) - cpu[name] for name, p in servers.items()},
        }
        return Usage(len(ready), seconds, peak_mib(process), self._settled_writes() - writes, used)

    def _events(self, version: str) -> Iterator[bytes]:
        """Not decoded, to leave the CPU to the others. A busy API server drops watches."""
        cluster = self.stack.cluster
        while True:
            url = f"{cluster.url}{AGENT_PACKAGE.path()}?watch=1&resourceVersion={version}"
            request = Request(url, headers={"Authorization": f"Bearer {cluster.token}"})
            with urlopen(request, context=cluster.tls, timeout=STALL_SECONDS) as events:
                for event in events:
                    # After a 410 it starts anew. The ADDED events then come in no order of version.
                    seen = re.match(rb'{"type":"MODIFIED".*?"resourceVersion":"(\d+)"', event)
                    version = seen[1].decode() if seen else ""
                    yield event

    def is_off(self, name: str) -> bool:
        url = f"{self.stack.platform_url}/api/app/provisioning/agent-packages/{name}/export"
        return at(web.call("GET", url, token=self.key).json, "spec.agent.isActive") is False

    def kubernetes_writes(self) -> Counter[str]:
        """By resource, as the API server counts them."""
        lines = self.stack.cluster.call("GET", "/metrics").data.decode().splitlines()
        text = "\n".join(line for line in lines if line.startswith("apiserver_request_total{"))
        writes: Counter[str] = Counter()
        for labels, value in samples(text, "apiserver_request_total"):
            is_ours = labels["resource"].startswith("agent") or labels["resource"] in (
                "events",
                "configmaps",
            )
            if is_ours and labels["verb"] not in ("GET", "LIST", "WATCH"):
                writes[labels["resource"]] += int(value)
        return writes

    def platform_requests(self) -> Counter[str]:
        """By method, as the operator counts them."""
        query = "/metrics?fleet=false"
        text = web.call("GET", self.operator.url + query).data.decode()
        requests: Counter[str] = Counter()
        for labels, value in samples(text, "agentpackage_platform_requests_total"):
            requests[labels["method"]] += int(value)
        return requests

    def _settled_writes(self) -> Counter[str]:
        """Events trail behind status."""
        before = None
        while (now := self.kubernetes_writes()) != before:
            before = now
            time.sleep(1)
        return now


@contextmanager
def rig(
    size: int, characters: int = 2000, teams: Sequence[str] = ("default",), **values: Json
) -> Iterator[Rig]:
    with tempfile.TemporaryDirectory() as folder, local_stack(Path(folder)) as stack:
        stack.install({"platform": {"requestsPerSecond": UNLIMITED, "approval": "Never"}, **values})
        for team in set(teams) - {"default"}:
            stack.cluster.call("POST", "/api/v1/namespaces", {"metadata": {"name": team}}).checked()
        operator, platform = stack.start()
        operator.stop()

        asyncio.run(_fill(stack.cluster, size, characters, teams))
        yield Rig(stack, operator, platform, embedded_key(stack.cluster), size)


async def _fill(cluster: ControlPlane, size: int, characters: int, teams: Sequence[str]) -> None:
    numbers = iter(range(size))
    headers = {"Authorization": f"Bearer {cluster.token}"}

    async def create() -> None:
        for number in numbers:
            url = cluster.url + AGENT_PACKAGE.path(teams[number % len(teams)])
            made = package(number, characters)
            made = put(made, "spec.mailbox", None) if teams[1:] else made  # Teams cannot share one.
            async with kube.post(url, json=made, ssl=cluster.tls) as reply:
                await reply.read()

    async with aiohttp.ClientSession(headers=headers, raise_for_status=True) as kube:
        await asyncio.gather(*(create() for _ in range(16)))


def samples(text: str, name: str) -> Iterator[tuple[dict[str, str], float]]:
    for family in text_string_to_metric_families(text):
        yield from (
            (sample.labels, sample.value) for sample in family.samples if sample.name == name
        )


def peak_mib(process: Process) -> float:
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.findall(r"VmHWM:\s+(\d+)", status)[0]) / 1024


def cpu_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def children(pid: int) -> list[int]:
    listed = (file.read_text() for file in Path(f"/proc/{pid}/task").glob("*/children"))
    return [int(child) for text in listed for child in text.split()]


def family_cpu_seconds(pid: int) -> float:
    """With its children, both those that run and those that have ended."""
    ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK") + sum(map(cpu_seconds, children(pid)))


def family_peak_mib(pid: int) -> float:
    """The sum of each process's own peak, which is at least the peak of their sum."""
    statuses = (Path(f"/proc/{one}/status").read_text() for one in (pid, *children(pid)))
    return sum(int(kib) for text in statuses for kib in re.findall(r"VmHWM:\s+(\d+)", text)) / 1024
