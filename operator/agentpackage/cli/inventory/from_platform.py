"""The agents on a platform that no resource manages."""

import asyncio
from collections.abc import Sequence
from typing import Any

from agentpackage.cli.inventory.agents import InventoryEntry, tenant_names
from agentpackage.cli.output import CommandError, progress
from agentpackage.cli.platform.remote import Remote
from agentpackage.core.interfaces import Client, Live, Unknown
from agentpackage.resources.kinds import AgentKind
from agentpackage.transport.http import Http

AT_ONCE = 16


async def unmanaged(
    remote: Remote,
    only: str | None,
    known: Sequence[InventoryEntry],
    platform: str | None,
    http: Http,
) -> list[InventoryEntry]:
    found = []
    for kind in remote.kinds(only):
        target = remote.target(kind)
        client = remote.client(http, kind, target)
        managed = _managed_there(
            [a for a in known if a.kind == kind.api.kind], target.url, platform
        )
        names, ids = set(await client.names()) - {a.name for a in managed}, await client.ids()
        where = (managed[0].platform, managed[0].tenant) if managed else ("", target.url)
        tenant = min(tenant_names(managed), default=None)
        agents = [
            InventoryEntry(kind.api.kind, name, *where, agent_id=ids.get(name), tenant_name=tenant)
            for name in sorted(names)
        ]
        slots = asyncio.Semaphore(AT_ONCE)
        reads = [asyncio.create_task(_fill_in(kind, client, agent, slots)) for agent in agents]
        for read in progress(reads, "Reading unmanaged agents", from_count=20):
            await read
        found += agents
    return found


def _managed_there(
    agents: list[InventoryEntry], url: str, platform: str | None
) -> list[InventoryEntry]:
    """The operator may know the platform by another URL than we do, as with a port-forward."""
    if platform:
        return [agent for agent in agents if agent.platform == platform]
    there = [agent for agent in agents if agent.tenant == url]
    if there and len(tenant_names(there)) < 2:
        return there
    if len(platforms := sorted({agent.platform for agent in there or agents})) > 1:
        raise CommandError(
            f"say which AgentPlatform is at {url}: --platform {' or '.join(platforms)}"
        )
    return agents


async def _fill_in(
    kind: AgentKind[Any], client: Client[Any], agent: InventoryEntry, slots: asyncio.Semaphore
) -> None:
    async with slots:
        observed = await client.observe(agent.name)
    if isinstance(observed, Live):
        agent.authority, agent.is_running = kind.format.authority(observed.doc), observed.running
    else:
        why = observed.why if isinstance(observed, Unknown) else "it is listed, but not exported"
        agent.source = f"unknown: {why}"
