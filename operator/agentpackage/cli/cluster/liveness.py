"""Whether the operator is running. A status says nothing of that, however fresh it looks."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from http import HTTPStatus

from agentpackage.cli.cluster.selection import Resource
from agentpackage.core.data import at
from agentpackage.kube import lease
from agentpackage.kube.client import LEASE, Kube
from agentpackage.kube.errors import KubeError
from agentpackage.resources.agent import AgentResource
from agentpackage.resources.kinds import KINDS

# For resources that the operator has never reported on.
USUAL_NAMESPACE = "agentpackage-system"
# Long enough for two renewals, or for a standby to take a Lease that was given up.
PATIENCE = 2.5 * lease.RENEW_EVERY
POLL_SECONDS = 0.25

# `is_running`, in the background while a command waits for the operator.
Check = asyncio.Task[bool | None]


async def is_running(kube: Kube, resources: Sequence[Resource]) -> bool | None:
    """None if its Lease cannot be read. Our clock is trusted only to say that it is alive."""
    named = (at(resource.raw, "status.record.operatorNamespace") for resource in resources)
    namespace = next(filter(None, named), None)
    path = LEASE.path(namespace or USUAL_NAMESPACE, lease.NAME)
    try:
        first = spec = (await kube.request("GET", path))["spec"]
        deadline = time.monotonic() + PATIENCE
        while not (spec.get("holderIdentity") and (spec != first or _is_fresh(spec["renewTime"]))):
            if time.monotonic() > deadline:
                return False
            await asyncio.sleep(POLL_SECONDS)
            spec = (await kube.request("GET", path))["spec"]
    except KubeError as error:
        return False if namespace and error.status == HTTPStatus.NOT_FOUND else None
    return True


def found_down(check: Check) -> bool:
    return check.done() and check.result() is False


def _is_fresh(renewed: str) -> bool:
    return 0 <= time.time() - datetime.fromisoformat(renewed).timestamp() < lease.RENEW_EVERY / 4


async def any_agent(kube: Kube) -> list[Resource]:
    """For a command that has read none, and so does not know where the operator is."""
    found: list[Resource] = []
    for kind in KINDS:
        with suppress(KubeError):
            page = await kube.request("GET", kind.api.path(), limit="1")
            found += [AgentResource(kind, raw) for raw in page["items"]]
    return found
