"""The same job as kopf's manual would have it done: create, update, delete and a timer."""

from typing import Any

import kopf

from benchmarks import job

INTERVAL = 300


@kopf.on.login()
def login(**arguments: Any) -> Any:
    return kopf.login_with_kubeconfig(**arguments)


@kopf.on.startup()
async def start(settings: kopf.OperatorSettings, memo: Any, **_: Any) -> None:
    settings.scanning.disabled = True  # The ServiceAccount may not list CRDs.
    memo.platform = job.platform_session()


@kopf.on.create(job.GROUP, "v1", job.PLURAL)
@kopf.on.update(job.GROUP, "v1", job.PLURAL, field="spec")
async def apply(name: str, body: kopf.Body, patch: kopf.Patch, memo: Any, **_: Any) -> None:
    await job.export(memo.platform, name)
    applied = await job.apply(memo.platform, name, dict(body.spec))
    await job.export(memo.platform, name)
    version = body.spec["package"]["version"]
    patch.status.update(job.status(body.meta["generation"], version, applied["agentId"]))
    kopf.info(body, reason="Applied", message=f"Applied {version}.")


@kopf.on.delete(job.GROUP, "v1", job.PLURAL)
async def deactivate(name: str, spec: kopf.Spec, memo: Any, **_: Any) -> None:
    await job.apply(memo.platform, name, {**spec, "agent": {**spec["agent"], "isActive": False}})


@kopf.timer(job.GROUP, "v1", job.PLURAL, interval=INTERVAL, initial_delay=INTERVAL)
async def check(name: str, body: kopf.Body, memo: Any, **_: Any) -> None:
    if (await job.export(memo.platform, name))["metadata"].get("exportedWithDrift"):
        kopf.warn(body, reason="DriftDetected", message="Edited on the platform.")


if __name__ == "__main__":
    kopf.run(standalone=True, clusterwide=True)
