"""What the chart leaves to the operator.

Helm cannot create a resource in the release that defines its kind, and Argo CD renders a chart
with no cluster to look in, so a key made by a template would change at each sync.
"""

import asyncio
import base64
import logging
import secrets

from agentpackage.core.data import Json, at
from agentpackage.kube.client import (
    APPLY_PATCH,
    FIELD_MANAGER,
    MERGE_PATCH,
    SECRET,
    Kube,
    KubeError,
)
from agentpackage.resources.names import AGENT_PLATFORM

log = logging.getLogger(__name__)

RETRY_SECONDS = 2


async def bootstrap(kube: Kube, namespace: str, platform: Json, key_secret: str | None) -> None:
    while True:
        try:
            if key_secret:
                await _fill_in_key(kube, SECRET.path(namespace, key_secret))
            if platform:
                await _apply(kube, platform)
        except KubeError as error:
            log.warning("Cannot set up the default platform yet: %s", error)
            await asyncio.sleep(RETRY_SECONDS)
        else:
            return


async def _apply(kube: Kube, platform: Json) -> None:
    path = AGENT_PLATFORM.path(name=platform["metadata"]["name"])
    if at(await kube.get(path), "spec") != platform["spec"]:
        await kube.request(
            "PATCH", path, platform, APPLY_PATCH, fieldManager=FIELD_MANAGER, force="true"
        )


async def _fill_in_key(kube: Kube, path: str) -> None:
    secret = await kube.request("GET", path)
    if not at(secret, "data.token"):
        token = base64.b64encode(secrets.token_urlsafe(32).encode()).decode()
        version = {"resourceVersion": secret["metadata"]["resourceVersion"]}
        await kube.request(
            "PATCH", path, {"metadata": version, "data": {"token": token}}, MERGE_PATCH
        )
        log.info("Generated the embedded platform's key")
