"""Keeps an agent off that an AgentStop holds, and that no resource is left to stop."""

from typing import Any

from agentpackage.controller.services import Services
from agentpackage.controller.stops.roll import Agent
from agentpackage.core.interfaces import PlatformError
from agentpackage.core.switching_off import is_hidden, is_off, switch_off_and_confirm
from agentpackage.core.validation import check_live
from agentpackage.kube.errors import KubeError
from agentpackage.resources.kinds import BY_NAME, AgentKind
from agentpackage.resources.platform import Target
from agentpackage.resources.revision import APPLYING, Owner, label_of

MOVED = "the AgentPlatform {} no longer leads to it"
UNSURE = "its resource is gone, and this stop may not be meant for it; use a new stop that names it"


async def keep_off(
    services: Services, agent: Agent, *, was_off: bool, only_looks: bool
) -> str | None:
    """Why it may still run, or None. An agent that cannot be read is switched off only once."""
    kind = BY_NAME[agent.kind]
    spec = services.cache.last_known.get(agent.platform)
    if not (spec and (endpoint := kind.endpoint(spec)) and endpoint.url == agent.url):
        return MOVED.format(agent.platform)
    connection = services.connections.get(agent.platform, spec, kind.vendor)
    target, key = Target.parse(agent.target), endpoint.key_secret
    client = connection.client(
        kind, target, key, urgent=not was_off, switches_off=True, share=agent.namespace
    )
    try:
        observed = await client.observe(agent.name)
        if is_off(observed) or (was_off and is_hidden(observed)):
            return None
        if only_looks:
            return UNSURE
        return await switch_off_and_confirm(
            client, agent.name, await _last_applied(services, kind, agent)
        )
    except (PlatformError, KubeError) as error:
        return str(error)


async def _last_applied(services: Services, kind: AgentKind[Any], agent: Agent) -> Any:
    """A later resource of the same name may have applied another agent."""
    owner = Owner(agent.namespace, kind.api.kind, label_of(agent.resource))
    for stub in await services.revisions.history(owner, agent.target):
        if stub.cause not in APPLYING:
            continue
        revision = await services.revisions.read(owner.namespace, stub.name)
        if not (revision and revision.applied and revision.applied.name == agent.name):
            continue
        if services.cache.may_share_tenant(revision.platform, agent.platform):
            parsed = check_live(kind.model, revision.document)
            return None if isinstance(parsed, list) else parsed
    return None
