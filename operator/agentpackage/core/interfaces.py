"""What a vendor fills in, so that the reconciler never asks which kind it has in hand."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Generic, Protocol, TypeVar

from agentpackage.core.authority import Authority
from agentpackage.core.ceiling import Ceiling
from agentpackage.core.data import Json
from agentpackage.core.model import Model
from agentpackage.core.plan import Change
from agentpackage.core.problem import Problem
from agentpackage.core.reason import Reason
from agentpackage.core.requirements import Requirements

Doc = TypeVar("Doc", bound=Model)


class Kind(Protocol[Doc]):
    """A document format. It is pure: the controller, the CLI and the embedded platform share it."""

    def parse(self, raw: Json) -> Doc | list[Problem]:
        return self.beyond_limits(raw) or self.parse_unlimited(raw)

    def beyond_limits(self, raw: Json) -> list[Problem]:
        """It is quick on any input."""

    def parse_unlimited(self, raw: Json) -> Doc | list[Problem]:
        """Only for what was applied before there were limits."""

    def name(self, raw: Json) -> str:
        """The agent's name on the platform. It works on an invalid document too."""

    def version(self, doc: Doc) -> str: ...

    def runs(self, doc: Doc) -> bool:
        """Whether applying the document leaves the agent switched on."""

    def switched_on(self, doc: Doc) -> Doc: ...

    def merge(self, declared: Doc, live: Doc | None, ignore: Collection[str] = ()) -> Doc:
        """What the agent ends up with: sticky and ignored values come from the live agent."""

    def sticky(self, doc: Doc) -> dict[str, Json]:
        """The values that outlive their declaration, by path."""

    def changes(self, old: Doc | None, new: Doc) -> list[Change]: ...

    def fingerprint(self, doc: Doc) -> str:
        """The same for a document and for the live agent that applying it leaves behind."""

    def conflicts(self, desired: Doc, live: Doc) -> "Refused | None":
        """Why the platform can never go from `live` to `desired`, if so."""

    def warnings(self, declared: Doc, live: Doc | None) -> list[Problem]: ...

    def exceeds(self, doc: Doc, ceiling: Ceiling) -> list[Problem]: ...

    def misses(self, doc: Doc, required: Requirements) -> list[Problem]: ...

    def authority(self, doc: Doc) -> Authority: ...


@dataclass(frozen=True)
class Live(Generic[Doc]):
    """What serves, or last served, and whether it runs."""

    doc: Doc
    running: bool
    agent_id: str | None = None
    tools: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Absent:
    """The platform has no agent of this name."""


@dataclass(frozen=True)
class Unknown:
    """The platform answers, but does not show this agent in a form that we can compare."""

    why: str
    exists: bool = False  # True if it shows that there is one
    is_off: bool = False  # True if it shows that much


Observation = Live[Doc] | Absent | Unknown


@dataclass(frozen=True)
class Done:
    agent_id: str | None = None


@dataclass(frozen=True)
class Held:
    """The platform took the request, and waits for one of its own reviewers."""

    message: str


@dataclass(frozen=True)
class Refused:
    reason: Reason
    problems: list[Problem]


class PlatformError(Exception):
    """A call failed. The message never holds a key, and is the same for the same fault."""

    reason = Reason.PLATFORM_UNAVAILABLE


class UnauthorizedError(PlatformError):
    reason = Reason.UNAUTHORIZED


class Client(Protocol[Doc]):
    """One tenant of a platform. Any method may raise PlatformError."""

    async def probe(self) -> None:
        """Return if the platform answers and takes the key."""

    async def names(self) -> list[str]: ...

    async def ids(self) -> dict[str, str]:
        """The agents' ids by name, as far as the platform lists them."""
        return {}

    async def catalog(self) -> dict[str, list[str]]:
        """What a document may refer to, by heading."""

    async def observe(self, name: str) -> Live[Doc] | Absent | Unknown: ...

    async def preflight(self, doc: Doc) -> Refused | None:
        """What reads alone can tell would be refused."""

    async def doubts(self, doc: Doc) -> list[Problem]:
        """What looks as if it would be refused. It is for a reviewer, and holds nothing back."""
        return []

    async def apply(self, doc: Doc) -> Done | Held | Refused:
        """Make this serve. It is safe to repeat."""

    async def deactivate(
        self, name: str, applied: Doc | None, seen: Live[Doc] | None = None
    ) -> Done | Refused:
        """Switch the agent off as it is. `applied` stands in where the platform cannot show it.
        `seen` is what the caller has just read, which need not be read again."""
