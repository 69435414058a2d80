"""The stored agents, as the runtime sees them."""

from collections.abc import Iterable
from pathlib import Path

from agentpackage.core.data import at, without
from agentpackage.embedded.kindgi.registry import ADDED_FIELDS, Registered
from agentpackage.embedded.store import Store
from agentpackage.embedded.tenant import Tenant, TenantFile
from agentpackage.kindgi.definition import Definition
from agentpackage.outermind.document import Package
from agentpackage.runtime.directory import PACKAGE_PREFIX, Agent, Directory


class StoredAgents(Directory):
    def __init__(self, tenant: TenantFile, store: Store) -> None:
        self._tenant, self._store, self.folder = tenant, store, tenant.folder
        self._agents: dict[str, Agent] = {}
        self._read_under = tenant.current()

    def settings(self) -> Tenant:
        if (tenant := self._tenant.current()) is not self._read_under:
            self._read_under, self._agents = tenant, {}
        return tenant

    def own_files(self) -> list[Path]:
        return self._tenant.files

    def agent(self, ref: str) -> Agent | None:
        if ref not in self._agents:
            name = ref.removeprefix(PACKAGE_PREFIX)
            if (found := self._definition(ref) if name == ref else self._package(name)) is None:
                return None
            self._agents[ref] = found
        return self._agents[ref]

    def refs(self) -> list[str]:
        definitions = (i for i in self._store.definition_ids() if not i.startswith(PACKAGE_PREFIX))
        return [*(PACKAGE_PREFIX + name for name in self._store.package_names()), *definitions]

    def with_mailboxes(self) -> set[str]:
        return {PACKAGE_PREFIX + name for name in self._store.names_with_mailboxes()}

    def forget(self, refs: Iterable[str]) -> None:
        for ref in refs:
            self._agents.pop(ref, None)

    def _package(self, name: str) -> Agent | None:
        if (stored := self._store.package(name)) is None:
            return None
        doc = Package.model_validate(stored.live)
        version, is_active = doc.metadata.version, doc.spec.agent.is_active
        return Agent(PACKAGE_PREFIX + name, name, version, doc, is_active, stored.agent_id)

    def _definition(self, name: str) -> Agent | None:
        agent = Registered(name, self._store.versions(name), self._store.promotions(name))
        if not agent.versions:
            return None
        project = agent.versions[0]["projectId"]
        pin = agent.pin_in(project)
        serving = agent.version(pin["toVersion"]) if pin else agent.latest
        row, known = serving or agent.versions[-1], self._read_under.registry.tools
        pins = {
            tool: version if version in known.get(tool, ()) else None
            for tool, version in at(row, "pins.tools").items()
        }
        doc = Definition.model_validate(without(row, *ADDED_FIELDS))
        return Agent(name, name, doc.version, doc, serving is not None, name, project, pins)
