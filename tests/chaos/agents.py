"""What the run knows to be true of each agent, apart from anything that the operator says."""

from dataclasses import dataclass, field

from agentpackage.core.data import at
from tests.support.documents import definition_resource, package_resource
from tests.support.embedded import PACKAGES, route, serving


@dataclass
class Agent:
    """Each edit gets a new version. The spend cap only rises, so each rise needs an approval."""

    name: str
    platform: object
    team: object
    sync: dict
    serial: int = 0
    cap: int = 1
    approved_cap: int = 0
    handle: object = None
    was_replaced: bool = False
    console_edits: list = field(default_factory=list)  # when each was made
    # Switched off on the platform; and whether the operator has shown that it saw that.
    is_halted: bool = False
    halt_was_seen: bool = False

    @property
    def is_guarded(self):
        return self.team is self.platform.team

    @property
    def was_overtaken(self):
        """An edit that beats the read-back looks the same as a write that did not take."""
        wire = self.platform.wire
        return any(wire.was_reading_back(self.name, moment) for moment in self.console_edits)

    @property
    def version(self):
        return f"1.0.{self.serial}"


class PackageAgent(Agent):
    cap_path, version_path = "spec.agent.limits.maxDailyUsageCost", "metadata.version"

    def resource(self):
        return package_resource(
            {"metadata.name": self.name, "spec.sync": self.sync},
            # A mailbox has one namespace.
            {} if self.is_guarded else {"spec.mailbox.address": "expenses@example.com"},
        )

    def declared(self):
        return {"spec.package.version": self.version, self.cap_path: self.cap}

    def live(self):
        """The document, if the agent runs."""
        reply = self.platform.call("GET", f"{PACKAGES}/{self.name}/export")
        return reply.json if at(reply.json, "spec.agent.isActive") else None

    def is_as_declared(self):
        live = self.live()
        found = [
            at(live, path)
            for path in (self.version_path, self.cap_path, "spec.agent.outbound.teams")
        ]
        return found == [self.version, self.cap, "none"]

    def edit_in_console(self):
        self._patch({"outbound": {"teams": "any"}})

    def halt(self):
        self._patch({"isActive": False})

    def _patch(self, agent):
        self.platform.call("PATCH", f"/api/console/agents/{self.name}", {"spec": {"agent": agent}})


class DefinitionAgent(Agent):
    cap_path, version_path = "budget.maxCostUsd", "version"

    def resource(self):
        return definition_resource(
            {"metadata.name": self.name, "spec.id": self.name, "spec.sync": self.sync}
        )

    def declared(self):
        return {"spec.version": self.version, "spec.budget.maxCostUsd": self.cap}

    def live(self):
        version = serving(self.platform, self.name)
        return version and self.platform.call("GET", route(self.name, "versions", version)).json

    def is_as_declared(self):
        return at(self.live(), "version") == self.version

    def edit_in_console(self):
        for version in self._active()[:1]:
            self.platform.call(
                "POST", route(self.name, "promotions"), {"version": version, **self._scope()}
            )

    def halt(self):
        self.platform.call("POST", route(self.name, "live", "unpin"), self._scope())
        for version in self._active():
            self.platform.call("POST", route(self.name, "versions", version, "unregister"))

    def _active(self):
        rows = self.platform.call("GET", route(self.name, "versions?limit=100")).json.get(
            "data", []
        )
        return [row["version"] for row in rows]

    def _scope(self):
        return {"scope": {"kind": "project", "projectId": self.platform.project}}
