"""What the floor and the textbook operator share: the same calls as ours, with no logic."""

import os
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


async def apply(platform: aiohttp.ClientSession, name: str, spec: dict[str, Any]) -> Any:
    metadata = {"name": name, **spec["package"]}
    sections = {key: value for key, value in spec.items() if key not in ("package", "sync")}
    head = {"apiVersion": f"{GROUP}/v1", "kind": "AgentPackage"}
    document = {**head, "metadata": metadata, "spec": sections}
    async with platform.post("apply", json=document, raise_for_status=True) as response:
        return await response.json()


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
        ],
        "history": [{"version": version, "appliedAt": now, "summary": "a new agent"}],
    }
