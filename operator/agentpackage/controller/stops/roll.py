"""A set of agents that an AgentStop is about, whether or not a resource is left for them."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from agentpackage.controller.cache import Cache


class Agent(NamedTuple):
    """Enough to know one again, and to switch it off when its resource is gone."""

    kind: str
    url: str
    name: str
    platform: str
    target: str
    namespace: str
    resource: str

    @property
    def key(self) -> tuple[str, str, str]:
        """Namesakes in several tenants at one URL share it."""
        return self.kind, self.url, self.name


class Roll:
    """Where it is not known whether two are one agent, both are kept, and each holds the other."""

    def __init__(self, cache: Cache, agents: Iterable[Agent] = ()) -> None:
        self._cache = cache
        self._namesakes: dict[tuple[str, str, str], tuple[Agent, ...]] = {}
        for agent in agents:
            self.add(agent)

    def __iter__(self) -> Iterator[Agent]:
        return chain.from_iterable(self._namesakes.values())

    def __contains__(self, agent: Agent) -> bool:
        return any(self._are_one(agent, other) for other in self._namesakes.get(agent.key, ()))

    def may_have(self, agent: Agent, *, in_any_tenant: bool) -> bool:
        return any(
            in_any_tenant or self._cache.may_share_tenant(other.platform, agent.platform)
            for other in self._namesakes.get(agent.key, ())
        )

    def add(self, agent: Agent) -> None:
        """It takes the place of an earlier entry for the same agent."""
        others = (o for o in self._namesakes.get(agent.key, ()) if not self._are_one(agent, o))
        self._namesakes[agent.key] = (*others, agent)

    def _are_one(self, a: Agent, b: Agent) -> bool:
        """Looked up each time, since an admin may name or rename a tenant during a stop."""
        names = self._cache.tenant_names
        return names.get(a.platform) == names.get(b.platform)
