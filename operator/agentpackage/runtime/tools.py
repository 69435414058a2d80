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
from agentpackage.runtime.limits import Grant, Limits, Refusal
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


@dataclass(frozen=True)
class Result:
    text: str
    status: Literal["ok", "error", "unknown"] = "ok"


@dataclass(frozen=True)
class Waiting:
    """The call goes on in another run, or is with a person. Its result comes when that ends."""

    on: str


class Tool(Protocol):
    async def describe(self, call: Call) -> Description: ...

    def review(self, call: Call) -> dict[str, Json] | Refusal:
        """What an approver must see beside the arguments, or why the call may not be made."""
        return {}

    async def perform(self, call: Call) -> Result | Waiting: ...
