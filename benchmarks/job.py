"""What the floor and the textbook operator share: the same calls as ours, with no logic."""

import os
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

import aiohttp

GROUP, PLURAL = "provisioning.outermind.ai", "agentpackages"


def platform_session() -> aiohttp.ClientSession:
    base = f"{os.environ['PLATFORM_URL']}/api/app/provisioning/agent-packages/"
    headers = {"Authorization": f"Bearer {os.environ['PLATFORM_KEY']}"}
    return aiohttp.ClientSession(base, headers=headers, timeout=aiohttp.ClientTimeout())


async def export(platform: aiohttp.ClientSession, name: str) -> Any:
    async with platform.get(f"{name}/export") as response:
        return await response.json()


def document(name: str, spec: dict[str, Any]) -> dict[str, Any]:
    metadata = {"name": name, **spec["package"]}
    sections = {key: value for key, value in spec.items() if key not in ("package", "sync")}
    head = {"apiVersion": f"{GROUP}/v1", "kind": "AgentPackage"}
    return {**head, "metadata": metadata, "spec": sections}


async def apply(platform: aiohttp.ClientSession, name: str, spec: dict[str, Any]) -> Any:
    async with platform.post("apply", json=document(name, spec), raise_for_status=True) as response:
        return await response.json()


def revision(name: str, spec: dict[str, Any], status: dict[str, Any]) -> dict[str, Any]:
    """As ours for a new agent: the document, and each of its values again as a change."""
    labels = {f"agentpackage.dev/{key}": name for key in ("resource", "kind", "cause", "target")}
    notes = {f"agentpackage.dev/{key}": "1" for key in ("number", "time", "bytes")}
    return {
        "apiVersion": "agentpackage.dev/v1",
        "kind": "AgentRevision",
        "metadata": {"name": f"{name}-1", "labels": labels, "annotations": notes},
        "spec": {
            "resource": {"kind": "AgentPackage", "name": name},
            "cause": "Apply",
            "time": status["history"][0]["appliedAt"],
            "target": "-",
            "document": document(name, spec),
            "changes": list(_changes(spec, "spec")),
            "applied": status["applied"],
        },
    }


def _changes(value: Any, path: str) -> Iterator[dict[str, Any]]:
    if not isinstance(value, dict):
        yield {"path": path, "to": value, "effect": "Neutral"}
        return
    for key, child in value.items():
        yield from _changes(child, f"{path}.{key}")


def status(generation: int, version: str, agent_id: str) -> dict[str, Any]:
    """The fields that ours has, since the API server's work grows with them."""
    now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    shared = {
        "message": "As declared.",
        "lastTransitionTime": now,
        "observedGeneration": generation,
    }
    applied = {"name": "-", "target": "-", "digest": "-", "version": version, "agentId": agent_id}
    return {
        "observedGeneration": generation,
        "platform": "default",
        "appliedVersion": version,
        "applied": {**applied, "count": 1, "stoppedByUs": False, "sticky": ["-"]},
        "conditions": [
            {"type": "Ready", "status": "True", "reason": "Synced", **shared},
            {"type": "Drifted", "status": "False", "reason": "NoDrift", **shared},
            {"type": "Running", "status": "True", "reason": "SwitchedOn", **shared},
        ],
        "record": {"revision": "-", "operatorNamespace": "-"},
        "authority": {
            **dict.fromkeys(("email", "slack", "teams"), "none"),
            **dict.fromkeys(("mailbox", "supervisor"), "-"),
            "source": "live",
            "review": "partial",
            "knowledge": ["-"],
            "tools": ["-", "+"],
            "usdPerDay": 10,
        },
        "history": [{"version": version, "appliedAt": now, "summary": "a new agent"}],
    }
