"""Agents as the operator last saw them on their platforms. It reads no spec unless it must."""

from dataclasses import replace
from http import HTTPStatus
from typing import Any

from agentpackage.cli.cluster import liveness
from agentpackage.cli.cluster.selection import Selection
from agentpackage.cli.inventory.agents import InventoryEntry, Listing
from agentpackage.cli.output import counting
from agentpackage.core.authority import Authority
from agentpackage.core.data import Json, at, items_at
from agentpackage.core.validation import check_live
from agentpackage.kube.client import METADATA_ONLY, Kube
from agentpackage.kube.errors import KubeError
from agentpackage.resources.agent import AgentResource
from agentpackage.resources.kinds import KINDS, AgentKind
from agentpackage.resources.names import AGENT_PLATFORM
from agentpackage.resources.platform import Target

NOT_SEEN = "unknown: the operator has not read it"


async def read(selection: Selection, kube: Kube) -> Listing:
    listing, sample = Listing(), []
    for kind in KINDS:
        try:
            sample += await _read_kind(listing, selection, kube, kind, None)
        except KubeError as error:
            if not kind.is_agent and error.status in (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND):
                continue  # What each agent may do is whole without them.
            if error.status != HTTPStatus.FORBIDDEN or selection.all_namespaces:
                raise
            namespace = selection.namespace or kube.namespace
            sample += await _read_kind(listing, selection, kube, kind, namespace)
            listing.is_whole = False
    tenants = await _tenant_names(kube)
    for agent in listing.agents:
        agent.tenant_name = tenants.get(agent.platform)
    if not listing.is_whole:
        listing.gaps.append("You may read only this namespace, so SMEs elsewhere are not followed.")
    if sample and await liveness.is_running(kube, sample) is False:
        listing.gaps.append("The operator is not running. This is only what it last saw.")
    return listing


async def _tenant_names(kube: Kube) -> dict[str, str | None]:
    """By AgentPlatform. To someone who may not read those, one URL is one tenant."""
    try:
        platforms = kube.items(AGENT_PLATFORM.path())
        return {raw["metadata"]["name"]: at(raw, "spec.tenant") async for raw in platforms}
    except KubeError as error:
        if error.status != HTTPStatus.FORBIDDEN:
            raise
        return {}


async def _read_kind(
    listing: Listing, selection: Selection, kube: Kube, kind: AgentKind[Any], namespace: str | None
) -> list[AgentResource[Any]]:
    """Adds to `listing`. Returns at most one resource, whose status says where the operator is."""
    path, sample, uids = kind.api.path(namespace), [], None
    if selection.selector:
        matching = kube.items(path, METADATA_ONLY, labelSelector=selection.selector)
        uids = {raw["metadata"]["uid"] async for raw in matching}
    with counting(f"Reading {kind.api.plural}") as advance:
        async for raw in kube.many_items(path):
            advance()
            resource = AgentResource(kind, raw)
            is_chosen = selection.namespace in (None, resource.namespace) and (
                uids is None or resource.uid in uids
            )
            if is_chosen and _running(resource).get("reason") == "NotManaged":
                where = raw["status"].get("platform", ""), "", resource.namespace, resource.name
                listing.name_clashes.append(
                    InventoryEntry(kind.api.kind, resource.agent_name, *where)
                )
            if agent := _agent(resource):
                sample = [resource]
                listing.agents.append(agent)
                listing.chosen.update([agent] if is_chosen else [])
            else:
                listing.not_applied += is_chosen
    return sample


def _running(resource: AgentResource[Any]) -> Json:
    conditions = items_at(resource.raw["status"], "conditions")
    return next((c for c in conditions if c["type"] == "Running"), {})


def _agent(resource: AgentResource[Any]) -> InventoryEntry | None:
    """None if it manages no agent. It reads raw fields, which is quicker."""
    status, running = resource.raw["status"], _running(resource)
    if not (applied := status.get("applied")) or running.get("reason") == "Absent":
        return None
    agent = InventoryEntry(
        resource.kind.api.kind,
        applied["name"],
        status.get("platform", ""),
        Target.parse(applied["target"]).url,
        resource.namespace,
        resource.name,
        applied.get("agentId", "").lower() or None,
        {"True": True, "False": False}.get(running.get("status")),
    )
    seen = check_live(Authority, status.get("authority"))
    if isinstance(seen, list):
        agent.authority = _from_spec(resource.bounded())
        agent.source = "applied" if agent.authority else NOT_SEEN
    else:
        is_stale = seen.source == "live" and agent.is_running is None
        agent.authority, agent.source = seen, "last seen" if is_stale else seen.source
    return agent


def _from_spec(resource: AgentResource[Any]) -> Authority | None:
    """For a status with no authority, as when suspended. None if the agent may differ from spec."""
    status = resource.status
    assert status.applied
    resource = replace(resource, callers=tuple(status.applied.callers or ()))
    if status.drift or resource.ignore or isinstance(doc := resource.parse(), list):
        return None
    return resource.kind.format.authority(doc) if status.applied.digest == resource.digest else None
