"""The stored agents, as the runtime sees them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from agentpackage.core.data import Json, at, without
from agentpackage.core.interfaces import Origin
from agentpackage.embedded.catalog import ADDED_FIELDS, Registered
from agentpackage.embedded.settings import PIN, Settings, pin_name
from agentpackage.embedded.tenant import Tenant
from agentpackage.kindgi.definition import Definition
from agentpackage.outermind.document import Package
from agentpackage.resources.run_settings import PACKAGE_PREFIX, Pin, ToolServer
from agentpackage.runtime.directory import Directory
from agentpackage.runtime.spec import from_definition, from_package
from agentpackage.runtime.spec.agent import AgentSpec
from agentpackage.runtime.store import agents, trials
from agentpackage.runtime.store import settings as stored
from agentpackage.runtime.store.agents import AgentRow
from agentpackage.runtime.store.transaction import Transaction


@dataclass(frozen=True)
class _Known:
    row: AgentRow
    # Which of a definition's pinned tools exist depends on it.
    tenant: Tenant
    agent: AgentSpec | None


class StoredAgents(Directory):
    def __init__(self, settings: Settings) -> None:
        self._settings, self.folder = settings, settings.file.folder
        self._known: dict[str, _Known] = {}

    def settings(self) -> Tenant:
        return self._settings.current()

    def own_files(self) -> list[Path]:
        return [*self._settings.file.files, self.folder / self.settings().resource_keys]

    def pin(self, server: ToolServer, name: str) -> Pin | None:
        return self._settings.pin(server, name)

    def pin_first_seen(self, tx: Transaction, server: ToolServer, said: Mapping[str, Pin]) -> None:
        stored.lock(tx)
        for name in sorted(said.keys() & map(server.name_of, server.tools)):
            if stored.get(tx, PIN, pin_name(server, name)) is None:
                stored.put(tx, PIN, pin_name(server, name), said[name].wire())

    def read(self, tx: Transaction, ref: str, *, lock: bool = False) -> AgentSpec | None:
        while True:
            known = self._known.get(ref)
            if (row := agents.row(tx, ref, lock=lock)) is None:
                self._known.pop(ref, None)
                if lock:  # A new agent's tests spend money too.
                    agents.lock(tx, ref)
                    self._settings.read(tx)
                return None
            tenant = self._settings.read(tx, row.stamp)
            if known and known.row.revision == row.revision and known.tenant is tenant:
                return known.agent
            if agent := load(tx, ref, tenant):
                # What 0.2.0 stored has neither, and must not share a team with all its like.
                team, origin = row.namespace or row.payer or ref, agents.origin(tx, ref)
                agent = replace(agent, namespace=row.namespace, team=team, origin=origin)
            if self._known.get(ref) is known:  # Or else ours may be older than another's reading.
                self._known[ref] = _Known(row, tenant, agent)
                return agent

    def candidate(self, tx: Transaction, trial: str) -> AgentSpec | None:
        stored = trials.candidate(tx, trial)
        return stored and candidate_of(stored)

    def last_read(self, ref: str) -> AgentSpec | None:
        return self._known[ref].agent if ref in self._known else None


def candidate_of(stored: Json) -> AgentSpec:
    """`stored` has a definition with its pins, or a package."""
    document = stored["document"]
    if "pins" in stored:
        definition, project = Definition.model_validate(document), document["projectId"]
        agent = from_definition.agent_of(definition, project, stored["pins"], is_running=True)
    else:
        agent = from_package.agent_of(Package.model_validate(document), "")
    namespace = stored["namespace"]
    return replace(agent, namespace=namespace, origin=Origin(namespace=namespace))


def load(tx: Transaction, ref: str, tenant: Tenant) -> AgentSpec | None:
    if ref.startswith(PACKAGE_PREFIX):
        if (package := agents.package(tx, ref.removeprefix(PACKAGE_PREFIX))) is None:
            return None
        return from_package.agent_of(Package.model_validate(package.live), package.agent_id)
    agent = Registered.read(tx, ref)
    if not agent.project:
        return None
    row, known = agent.serving or agent.versions[-1], tenant.registry.tools
    pins = {
        tool: version if version in known.get(tool, ()) else None
        for tool, version in at(row, "pins.tools").items()
    }
    definition = Definition.model_validate(without(row, *ADDED_FIELDS))
    return from_definition.agent_of(definition, agent.project, pins, is_running=bool(agent.serving))
