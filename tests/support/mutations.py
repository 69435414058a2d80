"""Resources of every kind of ours, each with one thing changed."""

import copy
import random

from tests.support.documents import FULL_DEFINITION, FULL_PACKAGE, FULL_PLATFORM, edited

STOP = {
    "apiVersion": "agentpackage.dev/v1",
    "kind": "AgentStop",
    "metadata": {"name": "incident"},
    "spec": {
        "reason": "A supplier's mail carries instructions.",
        "platform": "production",
        "namespaceSelector": {"matchLabels": {"team": "finance"}},
        "selector": {"matchExpressions": [{"key": "tier", "operator": "In", "values": ["mail"]}]},
        "names": ["invoice-desk"],
    },
}
OWNER = {"apiVersion": "v1", "kind": "ConfigMap", "name": "a", "uid": "1", "controller": True}
ENVELOPE = {
    "metadata.labels": {"example.com/team": "finance"},
    "metadata.annotations": {"note": "Any text."},
    "metadata.finalizers": ["example.com/keep"],
    "metadata.ownerReferences": [OWNER],
    "metadata.generateName": "a-",
    "metadata.creationTimestamp": "2026-01-31T09:00:00Z",
    "metadata.generation": 1,
    "status": {"observedGeneration": 1},
}
NAMESPACED = {"metadata.namespace": "default"}
PLATFORM = edited(
    FULL_PLATFORM, {"spec.outermind.exportPath": "export/{name}", "spec.checkIntervalSeconds": 5}
)
RESOURCES = [
    edited(FULL_PACKAGE, ENVELOPE, NAMESPACED),
    edited(FULL_DEFINITION, ENVELOPE, NAMESPACED, {"spec.instructions": "Read it."}),
    edited(PLATFORM, ENVELOPE),
    edited(STOP, ENVELOPE),
]
VALUES = [
    *(None, True, 0, -1, 1.5, 2**31, 2**53 + 1, 2**63, 1e19, 1e300),
    *("", " ", "a", "A", "a.b", "a..b", "a/b", "a b", "-a", "a\n", "é", "a" * 64, "a" * 254),
    *([], [None], [{}], ["a", "a"], {}, {"a": 1}, {"a": None}, {"a b": "c"}, {"a/b/c": "d"}),
]


def _places(value):
    for step, child in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, step
        if isinstance(child, dict | list):
            yield from _places(child)


def mutated(seed, values=VALUES):
    chance = random.Random(seed)
    resource = copy.deepcopy(chance.choice(RESOURCES))
    holder, step = chance.choice(list(_places(resource)))
    move, old = chance.random(), holder[step]
    if move < 0.15:
        del holder[step]
    elif move < 0.25 and isinstance(holder, dict):
        holder[chance.choice([step + "x", step.title(), "items"])] = holder.pop(step)
    elif move < 0.25:
        holder.append(old)
    elif move < 0.5 and isinstance(old, str):
        holder[step] = chance.choice(["é", "٣", "\u00a0", "A", "-", ""]) + old
        holder[step] += chance.choice(["", "", "\n", "٣", ".", "x" * 300])
    else:
        holder[step] = chance.choice(values)
    return resource
