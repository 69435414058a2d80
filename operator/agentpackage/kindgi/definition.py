"""The body of POST /v1/agents. The platform stores no defaults, so parsing fills in none."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from agentpackage.core.data import Json
from agentpackage.core.model import (
    BY_SHAPE,
    OBJECT,
    PLAIN,
    Amount,
    Filled,
    Matches,
    Model,
    Positive,
    Uuid,
    refusal,
    unique,
)
from agentpackage.core.run_options import RunOptions
from agentpackage.core.text import summary
from agentpackage.kindgi import ranges

# A template has these without declaring them.
BUILT_IN_VARIABLES = ("today", "now", "agent", "conversation", "input", "settings")
BUILT_IN_TOOL_PREFIX = "kindgi_"


def _npm_range(text: str) -> str:
    if not ranges.is_valid(text):
        raise refusal(f"must be an npm version range, such as ^1.2.0, not {summary(text)}")
    return text


def _own_tool(tool: str) -> str:
    if tool.startswith(BUILT_IN_TOOL_PREFIX):
        raise refusal(f"must not start with {BUILT_IN_TOOL_PREFIX}, which marks built-in tools")
    return tool


def _own_variable(name: str) -> str:
    if name in BUILT_IN_VARIABLES:
        raise refusal(f"cannot be {name}: the platform fills in that variable itself")
    return name


def _not_a_bare_id(tool: Json) -> Json:
    if isinstance(tool, str):
        raise refusal(f"needs a version range too; write {{id: {summary(tool)}, version: ^1.0.0}}")
    return tool


Text = Annotated[str, Matches(r"\s*\S[\s\S]*", "must not be blank")]
Version = Annotated[
    str,
    Matches(
        r"[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z-]+(\.[0-9A-Za-z-]+)*)?",
        "must be one exact version, such as 1.2.0 or 1.2.0-rc.1, with no v and no +build",
    ),
]
Range = Annotated[str, AfterValidator(_npm_range)]
BlockId = Annotated[
    str,
    Matches(
        r"[a-z0-9][a-z0-9-]*(\.[a-z0-9][a-z0-9-]*)+",
        "must be two or more parts of lowercase letters, digits and hyphens, joined by dots",
    ),
]
# These two go from the narrowest to the widest.
Role = Literal["admin", "senior", "standard"]
Asking = Literal["always_ask", "ask_on_first_use", "never_ask"]


class PromptRef(Model):
    prompt: BlockId = Field(description="A prompt that is stored on the platform.")
    version: Range = Field(description="An npm range of its versions.")


class BlockRef(Model):
    id: BlockId = Field(description="A block of settings that is stored on the platform.")
    version: Range = Field(description="An npm range of its versions.")


class Parameter(Model):
    name: Annotated[Text, AfterValidator(_own_variable)] = Field(
        description="The variable's name in the instructions."
    )
    type: Literal["string", "number", "boolean", "date"] = Field(description="Its type.")
    description: str | None = Field(None, description="What callers should pass.")
    required: bool | None = Field(None, description="Left out, true unless it has a default.")
    default: Any = Field(None, description="Its value when the caller passes none.")

    @property
    def is_required(self) -> bool:
        return self.required is not False and self.default is None


class ToolRef(Model):
    id: Annotated[Text, AfterValidator(_own_tool)] = Field(description="The tool.")
    version: Annotated[Text, AfterValidator(_npm_range)] = Field(
        description="An npm range. The highest match is pinned when this version is published."
    )


class Retrieval(Model):
    source: Literal["facts", "conversations"] | None = Field(
        None, description="What to search. Left out means facts."
    )
    types: list[str] | None = Field(
        None, min_length=1, description="The types of fact. Required for facts, and only for them."
    )
    roles: list[Literal["user", "agent"]] | None = Field(
        None, min_length=1, description="Whose messages. Only for conversations; left out, user."
    )
    scope: Literal["same-conversation", "same-user", "same-segment", "same-project", "tenant"] = (
        Field(description="How far to look. tenant is for facts, same-segment for conversations.")
    )
    limit: Positive | None = Field(None, description="The most results to use.")
    mode: Literal["keyword", "semantic", "both"] | None = Field(None, description="How to search.")


class Remember(Model):
    types: list[Text] = Field(min_length=1, description="The types of fact that it may store.")
    scope: Literal["same-conversation", "same-user", "same-project", "tenant"] = Field(
        description="Who shares what it stores."
    )
    keep_days: Positive | None = Field(None, le=3650, description="Days until a fact expires.")


class Memory(Model):
    instruction_types: list[Text] | None = Field(
        None, description="The types of fact that it follows as instructions."
    )
    remember: Remember | None = Field(None, description="Lets the agent store facts.")


class Budget(Model):
    max_steps: Positive | None = Field(None, description="The most model calls in a turn.")
    max_cost_usd: Amount | None = Field(None, description="Dollars it may spend in a turn.")
    max_wall_ms: Positive | None = Field(None, description="Milliseconds that a turn may take.")


class ToolGate(Model):
    mode: Asking = Field(description="When a call waits for a person.")
    required_role: Role | None = Field(None, description="The role that may allow it.")


class ToolGates(Model):
    default: Asking | None = Field(None, description="When a tool call waits for a person.")
    overrides: (
        dict[str, Annotated[Annotated[Asking, PLAIN] | Annotated[ToolGate, OBJECT], BY_SHAPE]]
        | None
    ) = Field(None, description="By tool id: a mode, or {mode, requiredRole}.")


class SeparateApprover(Model):
    default: bool | None = Field(None, description="The setting for tools with no override.")
    overrides: dict[str, bool] | None = Field(None, description="By id, for the agent's own tools.")


class Hitl(Model):
    after_turns: Positive | None = Field(None, description="Turns until a person must review.")
    timeout_ms: Positive | None = Field(None, description="How long a review may wait.")
    on_timeout: Literal["escalate"] | None = Field(None, description="What happens after that.")
    default_reviewer_role: Role | None = Field(None, description="The role that reviews.")
    tools: ToolGates | None = Field(None, description="Which tool calls wait for a person.")
    separate_approver: (
        Annotated[Annotated[bool, PLAIN] | Annotated[SeparateApprover, OBJECT], BY_SHAPE] | None
    ) = Field(None, description="Whether the approver must be someone else than the requester.")


class ConversationPolicy(Model):
    history_limit: Positive | None = Field(None, description="The most past messages to load.")
    auto_close_after_inactive_seconds: Positive | None = Field(
        None, description="Kindgi 0.1.10 refuses this field."
    )
    hitl_after_turns: Positive | None = Field(None, description="hitl.afterTurns overrides this.")
    hitl: Hitl | None = Field(None, description="When a person must review.")


class Output(Model):
    schema_: dict[str, Any] = Field(
        alias="schema", description="A JSON Schema, draft 2020-12, for the final answer."
    )
    name: Filled | None = Field(None, description="What the model is told to call the answer.")
    max_repairs: int | None = Field(None, ge=0, description="Tries to mend an invalid answer.")


class ToolErrors(Model):
    max_retries: int | None = Field(
        None, ge=0, le=10, description="Failed calls that the model may try again, in a turn."
    )
    retry_on: list[Literal["invalid-arguments", "unknown-tool", "tool-error"]] | None = Field(
        None, json_schema_extra=unique(), description="Which failures it may try again."
    )


class Definition(Model):
    telling_when_empty = ("conversationPolicy.hitl.tools", "toolErrors.retryOn", "output")

    id: Text = Field(description="The agent's identity. Another id is another agent.")
    version: Version = Field(description="The version that must serve. Its content never changes.")
    name: Text = Field(description="Its name for people.")
    description: str | None = Field(None, description="What it is for.")
    project_id: Uuid | None = Field(None, description="Left out, the AgentPlatform's project.")
    instructions: Annotated[Annotated[Text, PLAIN] | Annotated[PromptRef, OBJECT], BY_SHAPE] = (
        Field(description="A Liquid template, or {prompt, version} for a stored one.")
    )
    parameters: list[Parameter] | None = Field(
        None, json_schema_extra=unique("name"), description="The template's variables."
    )
    settings: list[BlockRef] | None = Field(
        None, json_schema_extra=unique("id"), description="Stored settings that it reads."
    )
    settings_of_model: BlockRef | None = Field(
        None, alias="modelSettings", description="Stored settings for its model."
    )
    capabilities: list[dict[str, Any]] = Field(
        min_length=1, description="What it needs of a model. Passed to the platform as it is."
    )
    tools: list[Annotated[ToolRef, BeforeValidator(_not_a_bare_id)]] = Field(
        description="The tools it may call, each as {id, version}."
    )
    retrieval: list[Retrieval] = Field(description="What is looked up before each turn.")
    memory: Memory | None = Field(None, description="What it remembers.")
    guardrails: list[str] = Field(description="The checks on each answer, by id.")
    preferred_provider: Filled | None = Field(None, description="The provider to try first.")
    preferred_model: Filled | None = Field(None, description="The model to try first.")
    conversation_policy: ConversationPolicy | None = Field(
        None, description="History and human review."
    )
    budget: Budget | None = Field(None, description="Caps on each turn.")
    tags: list[str] | None = Field(None, description="Labels for the platform's catalog.")
    output: Output | None = Field(None, description="The form that its answer must take.")
    tool_errors: ToolErrors | None = Field(None, description="What follows a failed tool call.")
    runtime: RunOptions | None = Field(None, description="Only for the embedded platform.")
