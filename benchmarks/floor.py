"""The floor: a bare loop that makes our Kubernetes writes and platform calls, with no watch."""

import asyncio
import json
import os
import ssl
from pathlib import Path
from typing import Any

import aiohttp

from benchmarks import job

WORKERS = 16


async def provision(
    kube: aiohttp.ClientSession, platform: aiohttp.ClientSession, item: Any
) -> None:
    async def send(method: str, path: str, body: Any, content_type: str) -> None:
        headers = {"Content-Type": f"application/{content_type}"}
        async with kube.request(method, path, data=json.dumps(body), headers=headers) as response:
            await response.read()

    metadata, spec = item["metadata"], item["spec"]
    name, namespace = metadata["name"], metadata["namespace"]
    path = f"/apis/{job.GROUP}/v1/namespaces/{namespace}/{job.PLURAL}/{name}"
    mark = {"finalizers": ["example.com/floor"], "annotations": {"example.com/floor": "-"}}
    await job.export(platform, name)
    await send("PATCH", path, {"metadata": mark}, "merge-patch+json")
    applied = await job.apply(platform, name, spec)
    await job.export(platform, name)
    status = job.status(metadata["generation"], spec["package"]["version"], applied["agentId"])
    revisions = f"/apis/agentpackage.dev/v1/namespaces/{namespace}/agentrevisions"
    await send("POST", revisions, job.revision(name, spec, status), "json")
    await send(
        "PATCH",
        f"{path}/status",
        [{"op": "add", "path": "/status", "value": status}],
        "json-patch+json",
    )
    about = {"kind": "AgentPackage", "namespace": namespace, "name": name, "uid": metadata["uid"]}
    event = {"metadata": {"generateName": name}, "involvedObject": about, "reason": "Applied"}
    await send("POST", f"/api/v1/namespaces/{namespace}/events", event, "json")


async def main(config: Any) -> None:
    cluster, user = config["clusters"][0]["cluster"], config["users"][0]["user"]
    tls = ssl.create_default_context(cafile=cluster["certificate-authority"])
    kube = aiohttp.ClientSession(
        cluster["server"],
        connector=aiohttp.TCPConnector(ssl=tls),
        headers={"Authorization": f"Bearer {user['token']}"},
        raise_for_status=True,
    )
    async with kube, job.platform_session() as platform:
        async with kube.get(f"/apis/{job.GROUP}/v1/{job.PLURAL}") as response:
            items = iter((await response.json())["items"])

        async def work() -> None:
            for item in items:
                await provision(kube, platform, item)

        await asyncio.gather(*(work() for _ in range(WORKERS)))
    await asyncio.Future()  # The benchmark reads the peak memory, and then ends the process.


if __name__ == "__main__":
    asyncio.run(main(json.loads(Path(os.environ["KUBECONFIG"]).read_text())))
