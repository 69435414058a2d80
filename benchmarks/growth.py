"""What it costs to decode, validate and plan one resource, as it grows and at the limits."""

import asyncio
import statistics
import time
import tracemalloc
from collections.abc import Callable, Mapping

from agentpackage.core.data import Json, at
from agentpackage.core.interfaces import Absent
from agentpackage.core.planning import compare
from agentpackage.kindgi import template
from agentpackage.kube.decoding import decode
from agentpackage.resources.agent import AgentResource
from agentpackage.resources.kinds import KINDS
from benchmarks.rig import package
from tests.support.documents import definition_resource, edited
from tests.support.hostile import encoded

RUNS = 5


def usual_and_tenfold() -> None:
    for make in (_package, _definition):
        for times in (1, 10):
            data = encoded(resource := make(times))
            seconds = _seconds(data)
            tracemalloc.start()
            _handle(data)
            peak = tracemalloc.get_traced_memory()[1] / 2**20
            tracemalloc.stop()
            size = f"{len(data) / 1000:.0f} kB"
            print(f"{resource['kind']} of {size}: {1000 * seconds:.1f} ms, {peak:.2f} MiB")


def slowest(makers: Mapping[str, Callable[[], Json]]) -> float:
    times = {name: _seconds(encoded(make(), 1200)) for name, make in makers.items()}
    print(", ".join(f"{name} {seconds:.3f} s" for name, seconds in times.items()))
    return max(times.values())


def _package(times: int) -> Json:
    rules = {f"rule-{n}": {"from": f"{n}@example.com"} for n in range(10 * times)}
    tools = [f"tool_{n}" for n in range(10 * times)]
    edit = {"spec.mailbox.processingRules": rules, "spec.tools.grant": tools}
    return edited(package(0, 2000 * times), edit)


def _definition(times: int) -> Json:
    names = [f"p{n}" for n in range(10 * times)]
    prose = at(package(0, 2000 * times), "spec.agent.instructions")
    tags = "".join(f"{{% if {name} %}}{{{{ {name} }}}}{{% endif %}}" for name in names)
    properties = {name: {"type": "string"} for name in names}
    return definition_resource(
        {
            "spec.instructions": prose + tags,
            "spec.parameters": [{"name": name, "type": "string"} for name in names],
            "spec.tools": [{"id": name, "version": "^1.0.0"} for name in names],
            "spec.output": {"schema": {"type": "object", "properties": properties}},
        }
    )


def _seconds(data: bytes) -> float:
    def once() -> float:
        started = time.perf_counter()
        _handle(data)
        return time.perf_counter() - started

    return statistics.median(once() for _ in range(RUNS))


def _handle(data: bytes) -> None:
    template.read.cache_clear()
    raw = asyncio.run(decode(data))
    [kind] = (kind for kind in KINDS if kind.api.kind == raw["kind"])
    if not isinstance(declared := AgentResource(kind, raw).parse(), list):
        comparison = compare(kind.format, declared, Absent())
        comparison.plan()
        comparison.warnings([], [])
