"""What every run shares."""

from dataclasses import dataclass
from pathlib import Path

from agentpackage.core.problem import Problem
from agentpackage.core.text import summary
from agentpackage.outermind.document import Package
from agentpackage.resources.run_settings import ESCALATE, MAIL_TOOLS, SEARCH, RunSettings
from agentpackage.runtime import definition_limits, package_limits
from agentpackage.runtime.database import Database
from agentpackage.runtime.directory import Agent, Directory
from agentpackage.runtime.experts import Escalations, Experts
from agentpackage.runtime.failure import RunError, cannot_run, stopped
from agentpackage.runtime.knowledge import Knowledge
from agentpackage.runtime.ledger import Ledger
from agentpackage.runtime.limits import Grant, Limits
from agentpackage.runtime.mail.tools import MailTools
from agentpackage.runtime.metrics import Metrics
from agentpackage.runtime.models import Models
from agentpackage.runtime.reasoning import Reasoning
from agentpackage.runtime.records import Records
from agentpackage.runtime.sandbox import Sandbox
from agentpackage.runtime.tool_servers import ToolServers
from agentpackage.runtime.tools import Tool

NO_MODELS = "this platform runs no agents; add `models` to its tenant file"


@dataclass(frozen=True)
class _CachedLimits:
    """It is valid while the directory gives these very objects for the agent and the settings."""

    agent: Agent
    settings: RunSettings
    limits: Limits | list[Problem]


class Context:
    def __init__(self, directory: Directory, database: Path) -> None:
        self.directory = directory
        self.db = Database(database)
        self.records, self.ledger = Records(self.db), Ledger(self.db)
        self.models, self.sandbox = Models(directory.folder), Sandbox()
        self.reasoning = Reasoning()
        self.tool_servers = ToolServers(directory, database.parent)
        self.knowledge, self.experts = Knowledge(directory, database.parent), Experts(directory)
        self._own_tools: dict[str, Tool] = {SEARCH: self.knowledge, ESCALATE: Escalations()}
        self._own_tools |= dict.fromkeys(MAIL_TOOLS, MailTools(self.db, directory))
        self.metrics = Metrics(self.db, self.ledger, directory)
        self._limits: dict[str, _CachedLimits] = {}

    def limits(self, ref: str) -> Limits:
        """The agent's limits as they are now. It raises RunError if the agent cannot be run."""
        settings, agent = self.directory.settings(), self.directory.agent(ref)
        if not settings.models:
            raise RunError("runs-not-configured", NO_MODELS)
        if agent is None:
            raise RunError("agent-not-found", f"there is no agent {summary(ref)}")
        if not agent.is_running:
            raise stopped()
        known = self._limits.get(ref)
        if known is None or known.agent is not agent or known.settings is not settings:
            if isinstance(agent.doc, Package):
                made = package_limits.of(agent, agent.doc, settings)
            else:
                made = definition_limits.of(agent, agent.doc, settings)
            known = self._limits[ref] = _CachedLimits(agent, settings, made)
        if isinstance(known.limits, list):
            raise cannot_run(known.limits)
        return known.limits

    def tool(self, grant: Grant) -> Tool:
        return self.tool_servers if grant.served else self._own_tools.get(grant.id, self.experts)

    async def aclose(self) -> None:
        await self.tool_servers.aclose()
        await self.sandbox.aclose()
        await self.models.aclose()
        self.knowledge.close()
        self.db.close()
