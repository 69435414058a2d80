"""The kopf handlers: every change in the cluster enters the operator here, once it has been listed.

They use `on.event`, and only update the cache. kopf's create and update handlers would copy each
spec into an annotation and keep a task for each object, and they have no way to let a stop overtake
other work. The cache tells `scheduling/dispatcher.py`, which has the resource reconciled.
"""

from collections.abc import Sequence
from typing import Any

import kopf

from agentpackage.controller.cache import Cache
from agentpackage.resources.names import ResourceType


def register(cache: Cache, registry: kopf.OperatorRegistry, served: Sequence[ResourceType]) -> None:
    async def on_event(event: kopf.RawEvent, param: Any = None, **_: Any) -> None:
        if event["type"] == "DELETED":
            cache.drop(event["object"]["metadata"]["uid"])
        else:
            cache.put(param, event["object"])

    for api in served:
        handles = kopf.on.event(
            api.group, "v1", api.plural, id=api.plural, param=api, registry=registry
        )
        handles(on_event)
