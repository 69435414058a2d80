"""What every tool is to a run, whether a server has it or the runtime does."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, Protocol

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match
from jsonschema.protocols import Validator
from jsonschema.validators import validator_for
from referencing import Registry

from agentpackage.core.data import Json, join
from agentpackage.core.text import line
from agentpackage.runtime.limits import Gate, Grant, Limits, Refusal
from agentpackage.runtime.records import Run


@dataclass(frozen=True)
class Description:
    text: str
    schema: dict[str, Json]

    def fault_in(self, arguments: Json) -> str | None:
        try:
            error = best_match(self._validator.iter_errors(arguments))
        except Exception:  # The schema is another program's, and may be anything.
            return "they cannot be checked, since the tool's schema is not usable"
        return error and line(f"{join('', *error.absolute_path) or 'arguments'}: {error.message}")

    @cached_property
    def _validator(self) -> Validator:
        # With an empty registry, a remote $ref is never fetched.
        kind = validator_for(self.schema, default=Draft202012Validator)
        return kind(self.schema, registry=Registry())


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
