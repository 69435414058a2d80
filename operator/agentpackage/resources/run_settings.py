"""The parts of a tenant file that make the embedded platform run agents.

Each file that they name is relative to the tenant file, and is read when it is needed.
"""

import json
import re
from collections.abc import Iterator
from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, Field

from agentpackage.core.data import Json, digest, join
from agentpackage.core.model import Amount, Filled, Model, Positive, Uuid, refusal
from agentpackage.core.problem import Problem, invalid, missing
from agentpackage.core.trials import Pattern
from agentpackage.core.validation import repeats
from agentpackage.outermind.document import SME_TOOL
from agentpackage.resources.credentials import Endpoint, OAuth
from agentpackage.resources.mail_settings import Account, Mail
from agentpackage.transport import address

# From the least harm that a tool can do to the most.
Risk = Literal["read", "low", "medium", "high"]
NotifyEvent = Literal["approval", "failure", "cap"]
# A run names a definition by its id, and a package by this and its name.
PACKAGE_PREFIX = "package/"
# The platform's own tools.
SEARCH, ESCALATE, REMEMBER = "search_knowledge_base", "escalate", "kindgi_remember"
MAIL_TOOLS: dict[str, Risk] = {
    "reply_email": "low",
    "forward_email": "medium",
    "send_email": "medium",
}


def _url(text: str) -> str:
    # Plain http is refused later, and only where a key would travel over it.
    if fault := address.fault(re.sub("^http:", "https:", text)):
        raise refusal(fault)
    return text


def _model_url(text: str) -> str:
    _url(re.sub(r"\?api-version=[\w.-]+$", "", text))
    return text


Url = Annotated[str, AfterValidator(_url)]


class Prices(Model):
    input: Amount = Field(description="For what it is sent.")
    output: Amount = Field(description="For what it writes.")


class ModelFacts(Model):
    api: Literal["openai", "openai-responses", "azure", "anthropic", "gemini"] = Field(
        "openai", description="The protocol it speaks."
    )
    url: Annotated[str, AfterValidator(_model_url)] = Field(
        description="Its base URL. For openai, that usually ends in /v1."
    )
    model: Filled = Field(description="Its name at that URL, and what preferredModel names.")
    features: list[Filled] = Field(
        ["tool-use", "structured-output"],
        description="What a definition's needs may ask for. With vision it is shown images. With "
        "embeddings it serves searches, and no agent.",
    )
    usd_per_million_tokens: Prices | None = Field(
        None, description="Required unless genai-prices knows the model."
    )
    max_output_tokens: Positive = Field(4096, description="The longest answer to one call.")
    region: Filled | None = Field(None, description="For a definition that needs one.")
    context_window: Positive | None = Field(None, description="For a definition that needs one.")


class ModelEntry(ModelFacts, Endpoint):
    id: Filled = Field(description="What runtime.models and preferredProvider name.")

    def problems(self, path: str) -> Iterator[Problem]:
        yield from self.endpoint_problems(self.url, path)
        if self.api == "anthropic" and "embeddings" in self.features:
            yield invalid(join(path, "features"), "anthropic has no embeddings")


def _few_stars(pattern: str) -> str:
    if pattern.count("*") > 2:  # Each one multiplies the time that matching can take.
        raise refusal("may have * at most twice")
    return pattern


class Guard(Model):
    allow: list[Annotated[Filled, AfterValidator(_few_stars)]] = Field(
        [], max_length=100, description="Patterns for text that needs nothing else to vouch for it."
    )
    max: Amount | None = Field(None, description="The largest number that is vouched for.")


class ToolEntry(Model):
    as_: Filled | None = Field(None, alias="as", description="Its name on the server.")
    risk: Risk = Field("high", description="It decides which autonomy may call it unasked.")
    sends: dict[Literal["email", "teams", "slack"], Literal["internal", "any"]] = Field(
        {}, description="How far its messages go. A package needs that reach."
    )
    trusted: bool = Field(False, description="Whether only your own people write what it returns.")
    guard: dict[str, Guard] | None = Field(
        None, description="The arguments that must be vouched for, after untrusted text was read."
    )


class ToolServer(Endpoint):
    url: Url | None = Field(None, description="An MCP server, over HTTP.")
    oauth: OAuth | None = Field(None, description="In place of a key.")
    command: list[Filled] | None = Field(None, min_length=1, description="Or one over stdio.")
    env: dict[str, str] = Field({}, description="Variables for the command.")
    env_files: dict[str, Filled] = Field({}, description="More, each with the file that holds it.")
    unconfined: bool = Field(
        False, description="Lets the command read and write the platform's data and keys."
    )
    timeout_seconds: Positive = Field(120, description="How long a call may take.")
    calls_at_once: Positive | None = Field(
        None, description="For each team, on each replica. Default: 2 over stdio, 32 over HTTP."
    )
    tools: dict[str, ToolEntry] = Field(
        description="Only these exist for agents. NAME@VERSION serves one pinned version."
    )

    @property
    def files(self) -> list[str | None]:
        return [*super().files, *self.env_files.values(), *(self.oauth.files if self.oauth else ())]

    def problems(self, path: str) -> Iterator[Problem]:
        yield from _connection(self, path)
        for tool in map(unversioned, self.tools):
            if is_own_tool(tool):
                why = "is the platform's own; give it another name, and use `as`"
                yield invalid(join(path, "tools", tool), why)

    def name_of(self, tool: str) -> str:
        """On the server."""
        return self.tools[tool].as_ or unversioned(tool)


class Pin(Model):
    """All that a server says of a tool."""

    description: str
    # The rest as JSON text, with the schema of its arguments.
    definition: str

    @property
    def input_schema(self) -> Json:
        return json.loads(self.definition)["inputSchema"]


class PinnedServer(ToolServer):
    """One that a resource declares. Its pins are part of what was approved."""

    # By each tool's name on the server.
    pinned: dict[str, Pin]


class Guardrail(Model):
    check: Literal[
        "forbidden-substring",
        "required-substring",
        "output-matches",
        "must-cite",
        "never-call-tool",
        "max-tool-calls",
        "tool-order",
    ]
    values: list[Filled] = Field([], description="The substrings, or the tools.")
    case_sensitive: bool | None = Field(None, description="Default: for patterns only.")
    pattern: Pattern | None = Field(
        None, description="For output-matches, or for what must-cite counts."
    )
    negate: bool = Field(False, description="For output-matches: the answer must not match.")
    min: Positive = Field(1, description="For must-cite.")
    max: int = Field(10, ge=0, description="For max-tool-calls.")


# By check: the field that it needs, and those that it may have.
GUARDRAIL_FIELDS = {
    "forbidden-substring": ("values", "case_sensitive"),
    "required-substring": ("values", "case_sensitive"),
    "output-matches": ("pattern", "case_sensitive", "negate"),
    "must-cite": ("check", "pattern", "case_sensitive", "min"),
    "never-call-tool": ("values",),
    "max-tool-calls": ("check", "max"),
    "tool-order": ("values",),
}


class Facts(Model):
    folder: Filled | None = Field(
        None, description="Each paragraph in it is a fact. With none, agents only remember them."
    )
    project: Uuid | None = Field(None, description="Whose they are. Left out, every project's.")


class SharedKnowledge(Model):
    departments: dict[str, list[Filled]] = Field(
        {}, description="By namespace, what its SMEs read at the levels department and all."
    )
    all: list[Filled] = Field([], description="What any SME reads at the level all.")


class RunLimits(Model):
    enabled: bool = Field(True, description="With false, it has no model, as for a restore.")
    at_once: Positive = Field(250, description="How many runs a replica may have under way.")
    memory_mib: Positive = Field(256, description="How much of a replica's memory they may use.")
    storage_mib: Positive = Field(
        8192, description="How much may be stored. On SQLite, at most half of the volume."
    )
    lease_seconds: Positive = Field(
        15, description="How long a replica may be silent before others take its work."
    )
    keep_days: Positive = Field(30, description="How long a run that has ended is kept.")


class Channel(Model):
    url: Filled | None = Field(
        None, description="As Apprise takes it, such as slack://... or json://..."
    )
    url_file: Filled | None = Field(
        None, description="A file that holds it, since most are secret."
    )
    events: list[NotifyEvent] = Field(
        list(get_args(NotifyEvent)), description="What it is told of."
    )
    namespaces: list[Filled] | None = Field(None, description="Only their agents. Left out, all.")

    @property
    def id(self) -> str:
        return digest(self.url, self.url_file)

    def wants(self, event: NotifyEvent, namespace: str | None) -> bool:
        return event in self.events and (self.namespaces is None or namespace in self.namespaces)


class RunSettings(Model):
    models: list[ModelEntry] = Field([], description="An agent tries those that fit it, in order.")
    tool_servers: list[ToolServer] = []
    guardrails: dict[str, Guardrail] = {}
    knowledge: dict[str, Filled] = Field({}, description="Each knowledge base, with its folder.")
    shared_knowledge: SharedKnowledge = SharedKnowledge()
    facts: dict[str, Facts] = Field({}, description="By type, for a definition's retrieval.")
    mail: Mail | None = None
    runs: RunLimits = RunLimits()
    web_url: Url | None = Field(
        None, description="The web app's address, for the links in notices."
    )
    notify: list[Channel] = Field(
        [], description="Where to tell of waiting calls, failures and caps."
    )

    def link(self, path: str) -> str | None:
        return self.web_url and self.web_url.rstrip("/") + path

    @property
    def chat_models(self) -> list[ModelEntry]:
        return [model for model in self.models if "embeddings" not in model.features]

    def embedding_model(self, allowed: list[str] | None) -> ModelEntry | None:
        """Only the first, since two models' vectors cannot be compared. It is sent an agent's
        queries, so an agent that names its models must name it too."""
        first = next((model for model in self.models if "embeddings" in model.features), None)
        return first if first and (allowed is None or first.id in allowed) else None

    @property
    def served_tools(self) -> list[str]:
        keys = (key for server in self.tool_servers for key in server.tools)
        own = [*[SEARCH] * bool(self.knowledge), *(MAIL_TOOLS if self.mail else ())]
        return list(dict.fromkeys([*own, *(unversioned(key) for key in keys)]))

    @property
    def key_files(self) -> set[str]:
        accounts = self.mail.accounts.values() if self.mail else ()
        holders: list[Endpoint | Account] = [*self.models, *self.tool_servers, *accounts]
        files = [file for holder in holders for file in holder.files]
        return set(filter(None, [*files, *(channel.url_file for channel in self.notify)]))

    def problems(self) -> Iterator[Problem]:
        """Those that span fields."""
        for index, entry in enumerate(self.models):
            yield from entry.problems(join("models", index))
        for index, server in enumerate(self.tool_servers):
            yield from server.problems(join("toolServers", index))
        for _, tool in repeats(tool for server in self.tool_servers for tool in server.tools):
            yield invalid("toolServers", f"has {tool} on two servers")
        for name, guardrail in self.guardrails.items():
            yield from _guardrail(guardrail, join("guardrails", name))
        yield from (
            invalid(join("notify", index), "needs either url or urlFile")
            for index, channel in enumerate(self.notify)
            if (channel.url is None) == (channel.url_file is None)
        )
        shared = self.shared_knowledge
        for name in sorted({*shared.all}.union(*shared.departments.values()) - {*self.knowledge}):
            yield invalid("sharedKnowledge", f"has {name}, which is not in knowledge")
        yield from self.mail.problems() if self.mail else ()


def is_own_tool(tool: str) -> bool:
    return tool in (SEARCH, ESCALATE, REMEMBER, *MAIL_TOOLS) or tool.startswith(SME_TOOL)


def unversioned(tool: str) -> str:
    return re.sub(r"@[\d.]+$", "", tool)


def _connection(server: ToolServer, path: str) -> Iterator[Problem]:
    signs_in = server.key_file or server.oauth or server.headers or server.header_files
    if (server.url is None) == (server.command is None):
        yield invalid(path, "needs either url or command")
    elif signs_in if server.command else server.env or server.env_files:
        why = "takes keyFile, oauth and headers only with url, and env or envFiles with command"
        yield invalid(path, why)
    elif server.oauth and server.key_file:
        yield invalid(path, "takes either keyFile or oauth")
    yield from server.endpoint_problems(server.url, path)
    yield from server.oauth.problems(join(path, "oauth")) if server.oauth else ()


def _guardrail(guardrail: Guardrail, path: str) -> Iterator[Problem]:
    needed, *optional = GUARDRAIL_FIELDS[guardrail.check]
    if not getattr(guardrail, needed):
        yield missing(join(path, needed), f"is required for {guardrail.check}")
    for name in sorted(guardrail.model_fields_set - {"check", needed, *optional}):
        alias = str(Guardrail.model_fields[name].alias)
        yield invalid(join(path, alias), f"means nothing to {guardrail.check}")
