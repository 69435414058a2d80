"""What every tool is to a run, whether a server has it or the runtime does."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, Protocol

from agentpackage.core.data import Json
from agentpackage.runtime.limits import Gate, Grant, Limits, Refusal
from agentpackage.runtime.records import Run
from agentpackage.runtime.schemas import SLOW_KEYWORDS


@dataclass(frozen=True)
class Description:
    text: str
    schema: dict[str, Json]

    @cached_property
    def may_be_slow(self) -> bool:
        text = json.dumps(self.schema)
        return any(keyword in text for keyword in SLOW_KEYWORDS)


@dataclass(frozen=True)
class Call:
    run: Run
    limits: Limits
    grant: Grant
    arguments: dict[str, Json] = field(default_factory=dict)
    # What the person who approved it said.
    rationale: str | None = None


@dataclass(frozen=True)
class Review:
    # What an approver must see beside the arguments.
    shown: dict[str, Json] = field(default_factory=dict)
    # For a call that needs a person though its grant does not.
    gate: Gate | None = None


@dataclass(frozen=True)
class Result:
    text: str
    status: Literal["ok", "error", "unknown"] = "ok"


@dataclass(frozen=True)
class Waiting:
    """The call goes on in another run. Its result comes when that ends."""

    on: str


class Tool(Protocol):
    async def describe(self, call: Call) -> Description: ...

    def review(self, call: Call) -> Review | Refusal:
        """For the limits that depend on a call's arguments."""
        return Review()

    async def perform(self, call: Call) -> Result | Waiting: ...


def arguments(required: dict[str, Json], **optional: Json) -> dict[str, Json]:
    """The schema for one of our own tools."""
    closed = {"type": "object", "additionalProperties": False}
    return {**closed, "properties": required | optional, "required": list(required)}
