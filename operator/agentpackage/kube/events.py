"""Posts Events in the background, and logs each one."""

import asyncio
import logging
from contextlib import suppress
from typing import Any, NamedTuple

from agentpackage.core.text import line
from agentpackage.kube.client import EVENT, FIELD_MANAGER, Kube
from agentpackage.kube.errors import KubeError
from agentpackage.resources.agent import AgentResource
from agentpackage.resources.status import now

log = logging.getLogger(__name__)

SENDERS = 4
# Beyond this, Events are dropped: status is the record, and must never wait for them.
BACKLOG = 20_000


class Event(NamedTuple):
    reason: str
    message: str
    is_warning: bool = False


class Events:
    def __init__(self, kube: Kube) -> None:
        self._kube = kube
        self._backlog: asyncio.Queue[tuple[tuple[str, ...], Event, str]] = asyncio.Queue(BACKLOG)

    def post(self, resource: AgentResource[Any], event: Event) -> None:
        event = event._replace(message=line(event.message, 1000))
        level = logging.WARNING if event.is_warning else logging.INFO
        log.log(
            level, "%s", event.message, extra={"resource": str(resource), "reason": event.reason}
        )
        api = resource.kind.api
        subject = api.api_version, api.kind, resource.namespace, resource.name, resource.uid
        with suppress(asyncio.QueueFull):
            self._backlog.put_nowait((subject, event, now()))

    async def run(self) -> None:
        await asyncio.gather(*(self._send() for _ in range(SENDERS)))

    async def _send(self) -> None:
        while True:
            subject, event, at = await self._backlog.get()
            about = dict(
                zip(("apiVersion", "kind", "namespace", "name", "uid"), subject, strict=True)
            )
            body = {
                "metadata": {"generateName": f"{about['name'][:50].rstrip('.-')}-"},
                "involvedObject": about,
                "type": "Warning" if event.is_warning else "Normal",
                "reason": event.reason,
                "message": event.message,
                "source": {"component": FIELD_MANAGER},
                "firstTimestamp": at,
                "lastTimestamp": at,
                "count": 1,
            }
            try:
                await self._kube.request("POST", EVENT.path(about["namespace"]), body)
            except KubeError as error:  # A namespace that is being deleted takes none.
                log.debug("An Event was not posted: %s", error)
