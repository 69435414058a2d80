"""What an agent may do at this moment, in the same terms for both kinds. It is pure."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from agentpackage.core.data import Json, digest
from agentpackage.resources.run_settings import (
    ESCALATE,
    REMEMBER,
    SEARCH,
    Guard,
    Guardrail,
    ModelEntry,
    RunSettings,
    ToolEntry,
    ToolServer,
)
from agentpackage.runtime.spec.agent import AgentSpec
from agentpackage.runtime.store.records import Role

# As in Kindgi's engine. It bounds a package's run too, which declares no number.
MOST_STEPS = 32
LONGEST_RUN_SECONDS = 3600
TOOL_ERRORS = frozenset({"invalid-arguments", "unknown-tool", "tool-error"})

Mode = Literal["keyword", "semantic", "both"]


@dataclass(frozen=True)
class Gate:
    """Who must agree before something happens."""

    role: Role = "standard"
    is_separate: bool = False
    # Until it goes to the next role up, or expires.
    seconds: float = 7 * 24 * 3600
    escalates: bool = False


@dataclass(frozen=True)
class Served:
    """A tool on an MCP server. `name` is its name there."""

    server: ToolServer
    name: str
    entry: ToolEntry


@dataclass(frozen=True)
class Grant:
    """A tool that the agent may call. With a gate, each call needs a person's approval."""

    id: str
    # None for a tool of the runtime's own.
    served: Served | None = None
    gate: Gate | None = None
    version: str | None = None
    # Who is asked about a call that untrusted text may have caused. With none, it is refused.
    gate_if_exposed: Gate | None = None

    @property
    def only_reads(self) -> bool:
        return self.served.entry.risk == "read" if self.served else self.id == SEARCH

    @property
    def is_trusted(self) -> bool:
        return self.served.entry.trusted if self.served else self.id in (SEARCH, ESCALATE)

    @property
    def guard(self) -> Mapping[str, Guard] | None:
        """None if nothing lets a call through once untrusted text has been read."""
        if not self.served:  # Mail guards its own recipients, and an SME its own calls.
            return None if self.id == REMEMBER else {}
        return self.served.entry.guard or ({} if self.only_reads else self.served.entry.guard)


@dataclass(frozen=True)
class Refusal:
    code: str
    message: str


NOBODY_TO_ASK = Refusal("no_reviewer", "it needs a person's approval, and reviewPolicy is none")


@dataclass(frozen=True)
class Retrieval:
    # A type of fact. None stands for the conversation's own earlier messages, of these `roles`.
    type: str | None
    scope: str
    most: int
    # With none, the newest are taken.
    mode: Mode | None
    folder: str | None = None
    roles: Sequence[str] = ()
    # Whether what the folder says counts as instructions.
    is_policy: bool = False


@dataclass(frozen=True)
class Remembering:
    types: Sequence[str]
    scope: str
    days: int
    # For a fact that needs a person.
    gate: Gate


@dataclass(frozen=True)
class OutputFormat:
    name: str
    schema: dict[str, Json]
    repairs: int


@dataclass(frozen=True)
class Limits:
    agent: AgentSpec
    # The next is asked when one fails.
    models: Sequence[ModelEntry]
    grants: Mapping[str, Grant]
    # Tools that it was granted, and that another of its limits rules out.
    withheld: Mapping[str, Refusal] = field(default_factory=dict)
    steps: int = MOST_STEPS
    seconds: float = 600
    usd_per_run: float | None = None
    # How many failed calls go back to the model, and of which kinds. Any other fails the run.
    retries: float = float("inf")
    retry_on: frozenset[str] = TOOL_ERRORS
    output: OutputFormat | None = None
    guardrails: Mapping[str, Guardrail] = field(default_factory=dict)
    history: int | None = None
    # After this many turns of a conversation, each needs this gate.
    review_after: tuple[int, Gate] | None = None
    # A package's sources, each with its folder.
    knowledge: Mapping[str, str] = field(default_factory=dict)
    retrieval: Sequence[Retrieval] = ()
    remembering: Remembering | None = None
    embedding_model: ModelEntry | None = None

    @property
    def model(self) -> ModelEntry:
        return self.models[0]

    @property
    def takes_images(self) -> bool:
        return any("vision" in model.features for model in self.models)

    @cached_property
    def offered(self) -> dict[str, Grant]:
        """By the name that the model is told. Hosted models take only a few characters in one."""
        names: dict[str, Grant] = {}
        for tool, grant in self.grants.items():
            name = re.sub(r"[^A-Za-z0-9_-]", "_", tool)
            is_free = name == tool or not (name in names or name in self.grants)
            if not is_free or len(name) > 64:
                name = f"{name[:55]}_{digest(tool)[:8]}"
            names[name] = grant
        return names

    def tool_id(self, name: str) -> str:
        return self.offered[name].id if name in self.offered else name


def served(settings: RunSettings, tool: str, version: str | None = None) -> Served | None:
    for key in (f"{tool}@{version}", tool):
        for server in settings.tool_servers:
            if entry := server.tools.get(key):
                return Served(server, server.name_of(key), entry)
    return None
