"""The agents, as one transaction reads and changes them.

Whatever follows from a change is in the same transaction: the agent's mailbox is bound or unbound,
its size is counted, and if it is now off, its runs are cancelled.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from agentpackage.core.data import Json, at, digest, items_at
from agentpackage.core.schedules import Schedule
from agentpackage.embedded.auth import KeyHolder
from agentpackage.embedded.tenant import Tenant
from agentpackage.kindgi import ranges
from agentpackage.resources.run_settings import PACKAGE_PREFIX
from agentpackage.runtime.store import agents, lifecycle, mail, schedules, uses
from agentpackage.runtime.store.agents import UNREGISTERED, StoredPackage
from agentpackage.runtime.store.transaction import Transaction

TENANT_SCOPE = {"kind": "tenant"}
# What publishing adds to a definition.
ADDED_FIELDS = ("pins", "pinsDigest", UNREGISTERED)
# A write that switches an agent off passes every quota, if it adds no more than this.
LARGEST_STOP = 4096
PACKAGES_IN_A_QUERY = 500


@dataclass(frozen=True)
class Registered:
    """One Kindgi agent: its versions, and which of them serves."""

    id: str
    versions: list[Json]
    promotions: list[Json]

    @classmethod
    def read(cls, tx: Transaction, agent_id: str) -> "Registered":
        # First, so that no pin is for a version that another replica has only just published.
        promotions = agents.promotions(tx, agent_id)
        return cls(agent_id, agents.versions(tx, agent_id), promotions)

    @property
    def project(self) -> str | None:
        return self.versions[0]["projectId"] if self.versions else None

    @property
    def active(self) -> dict[str, Json]:
        return {row["version"]: row for row in self.versions if UNREGISTERED not in row}

    @property
    def latest(self) -> Json:
        return self.active[ranges.latest(self.active)] if self.active else None

    @property
    def serving(self) -> Json:
        """In its own project. None if it is off."""
        pin = self.project and self.pin_in(self.project)
        return self.version(pin["toVersion"]) if pin else self.latest

    @property
    def pins(self) -> list[Json]:
        """Each scope's last promotion, unless that was an unpin."""
        last = {digest(promotion["scope"]): promotion for promotion in self.promotions}
        return [promotion for promotion in last.values() if promotion["toVersion"]]

    def pin(self, scope: Json) -> Json:
        return next((pin for pin in self.pins if pin["scope"] == scope), None)

    def pin_in(self, project: str) -> Json:
        """The one that decides what serves there. With none, the latest does."""
        return self.pin(project_scope(project)) or self.pin(TENANT_SCOPE)

    def version(self, version: str) -> Json:
        return next((row for row in self.versions if row["version"] == version), None)


def project_scope(project: str) -> Json:
    return {"kind": "project", "projectId": project.lower()}


class Catalog:
    """Whoever writes has locked the agent."""

    def __init__(self, tx: Transaction, tenant: Tenant, holder: KeyHolder) -> None:
        self.tx, self._tenant, self._holder = tx, tenant, holder
        self.has_switched_off = False

    def package(self, name: str) -> StoredPackage | None:
        return agents.package(self.tx, name)

    def packages(self) -> Iterator[StoredPackage]:
        after = ""
        while page := agents.packages(self.tx, after, PACKAGES_IN_A_QUERY):
            yield from page
            after = page[-1].name

    def definition(self, agent_id: str) -> Registered:
        return Registered.read(self.tx, agent_id)

    def save_package(self, new: StoredPackage, old: StoredPackage | None) -> None:
        ref, address = PACKAGE_PREFIX + new.name, at(new.live, "spec.mailbox.address")
        growth = agents.size_of(new.live) - (agents.size_of(old.live) if old else 0)
        is_running = _is_active(new)
        if old and not is_running:
            self.has_switched_off = _is_active(old) and growth <= LARGEST_STOP
            self.tx.is_urgent = self.has_switched_off or growth <= 0
        agents.save_package(self.tx, new)
        models = at(new.live, "spec.runtime.models")
        used = _used(items_at(new.live, "spec.tools.grant"), models) if is_running else None
        self._changed(ref, growth, used, at(new.live, "spec.runtime"))
        settings = self._tenant.mail
        has_account = bool(address and settings and settings.account(address.lower()))
        mail.rebind(self.tx, ref, address, has_account=has_account)

    def add_version(self, row: Json) -> None:
        agents.add_version(self.tx, row)
        self._definition_changed(row["id"], agents.size_of(row))

    def set_unregistered(self, row: Json, since: str | None) -> None:
        self.tx.is_urgent = self.has_switched_off = since is not None
        agents.set_unregistered(self.tx, row["id"], row["version"], since)
        self._definition_changed(row["id"], 0)

    def add_promotion(self, row: Json) -> None:
        # A pinned version cannot be unregistered, so taking its pin away is part of a stop.
        self.tx.is_urgent = self.has_switched_off = bool(
            row["fromVersion"] and not row["toVersion"]
        )
        agents.add_promotion(self.tx, row)
        self._definition_changed(row["agentId"], agents.size_of(row))

    def _definition_changed(self, agent_id: str, growth: int) -> None:
        agent = self.definition(agent_id)
        serving = agent.serving
        used = _used([tool["id"] for tool in serving["tools"]], None) if serving else None
        self._changed(definition_ref(agent_id), growth, used, at(serving, "runtime"), agent.project)

    def _changed(
        self,
        ref: str,
        growth: int,
        used: set[str] | None,
        runtime: Json,
        project: str | None = None,
    ) -> None:
        """An agent that is off uses nothing, and has no schedule."""
        holder = self._holder
        agents.mark_changed(
            self.tx, ref, growth, holder.team, project, holder.namespace, holder.origin
        )
        uses.put(self.tx, ref, used or set())
        declared = [] if used is None else items_at(runtime, "schedules")
        schedules.put(self.tx, ref, list(map(Schedule.model_validate, declared)))
        if used is None:
            lifecycle.stop_agent(self.tx, ref)


def definition_ref(agent_id: str) -> str:
    """One whose id could be taken for a package's is stored, and never run. No package's name has
    a slash."""
    return f"{PACKAGE_PREFIX}/{agent_id}" if agent_id.startswith(PACKAGE_PREFIX) else agent_id


def _used(tools: list[str], models: list[str] | None) -> set[str]:
    return uses.keys("tool", tools) | (uses.keys("model", models) if models else {uses.ANY_MODEL})


def _is_active(package: StoredPackage) -> bool:
    return at(package.live, "spec.agent.isActive") is not False
