"""What a vendor fills in, so that the reconciler never asks which kind it has in hand."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Generic, NamedTuple, Protocol, TypeVar

from agentpackage.core.authority import Authority
from agentpackage.core.ceiling import Ceiling
from agentpackage.core.data import Json
from agentpackage.core.kpis import Measured
from agentpackage.core.model import Model
from agentpackage.core.plan import Change
from agentpackage.core.problem import Problem
from agentpackage.core.reason import Reason
from agentpackage.core.requirements import Requirements
from agentpackage.core.run_options import needs_own_platform
from agentpackage.core.trials import Case, Trial

Doc = TypeVar("Doc", bound=Model)


@dataclass(frozen=True)
class StickyBounds:
    """How wide the sticky values that a spec leaves out may be. With neither, their defaults."""

    # By path, as our last apply left them.
    last: Mapping[str, Json] = field(default_factory=dict)
    # The paths that an earlier spec set, and that go back to their defaults now.
    granted: Collection[str] = ()


class Kind(Protocol[Doc]):
    """A document format. It is pure: the controller, the CLI and the embedded platform share it."""

    def parse(self, raw: Json) -> Doc | list[Problem]:
        return self.beyond_limits(raw) or self.parse_unlimited(raw)

    def beyond_limits(self, raw: Json) -> list[Problem]:
        """It is quick on any input."""

    def parse_unlimited(self, raw: Json) -> Doc | list[Problem]:
        """For a caller that has checked the limits, or whose document was applied before them."""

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

    def taken_back(
        self, declared: Doc, merged: Doc, ignore: Collection[str], bounds: StickyBounds
    ) -> Doc:
        """`merged`, with no sticky value that is wider than it may be."""
        return merged

    def is_default(self, doc: Doc, path: str) -> bool:
        """Whether a sticky value is what leaving it out means for a new agent."""
        return False

    def bounded_values(self, doc: Doc) -> dict[str, Json]:
        """The sticky values that bear on authority, by path."""
        return {}

    def changes(self, old: Doc | None, new: Doc) -> list[Change]: ...

    def pin_changes(
        self, live: "Live[Doc] | None", new: Doc, pins: Mapping[str, str]
    ) -> list[Change]:
        """What the platform's own choice of tool versions adds to the changes."""
        return []

    def fingerprint(self, doc: Doc) -> str:
        """The same for a document and for the live agent that applying it leaves behind."""

    def conflicts(self, desired: Doc, live: Doc) -> "Refused | None":
        """Why the platform can never go from `live` to `desired`, if so."""

    def warnings(self, declared: Doc, live: Doc | None) -> list[Problem]: ...

    def exceeds(self, doc: Doc, ceiling: Ceiling) -> list[Problem]: ...

    def misses(self, doc: Doc, required: Requirements) -> list[Problem]: ...

    def authority(self, doc: Doc) -> Authority: ...

    def is_harmless(self, doc: Doc) -> bool:
        """Whether it has nothing to act with or to read, and no bound above its default."""

    def tests(self, doc: Doc) -> Sequence[Case]:
        return ()

    def mailbox(self, doc: Doc) -> str | None:
        return None

    def secrets(self, doc: Doc) -> dict[str, str]:
        """The keys that its platform needs, each as SECRET/ENTRY, by the name of its file there."""
        return {}

    def pin_digests(self, doc: Doc, earlier: Mapping[str, str]) -> dict[str, str]:
        """Of what its server says of each tool. One that has no pin keeps its `earlier` one."""
        return {}

    def with_only_pins(self, live: Doc, digests: Mapping[str, str]) -> Doc:
        """Without those that were changed since the `digests` were taken."""
        return live


class Runnable(NamedTuple):
    """Whether a run would start, and why not."""

    is_true: bool
    reason: str
    message: str


@dataclass(frozen=True)
class _Seen:
    # For a write that must not land if the agent has changed since. Few platforms offer one.
    etag: str | None = field(default=None, kw_only=True, compare=False)


@dataclass(frozen=True)
class Live(_Seen, Generic[Doc]):
    """What serves, or last served, and whether it runs."""

    doc: Doc
    running: bool
    agent_id: str | None = None
    tools: dict[str, str] = field(default_factory=dict)
    # Only the embedded platform says these: two of an agent, and the last of a connector.
    runnable: Runnable | None = None
    kpis: Sequence[Measured] = ()
    used_by: Sequence[str] = ()
    exists: ClassVar[bool] = True


@dataclass(frozen=True)
class Absent(_Seen):
    """The platform has no agent of this name."""

    exists: ClassVar[bool] = False
    running: ClassVar[bool] = False


@dataclass(frozen=True)
class Unknown(_Seen):
    """The platform answers, but does not show this agent in a form that we can compare."""

    why: str
    exists: bool = False  # True if it shows that there is one
    running: bool | None = None
    # It does show the agent, in a form that is not valid.
    is_garbled: bool = False
    # A list that looks whole lacks it. Such a list is not documented, and may mislead.
    is_unlisted: bool = False


Observation = Live[Doc] | Absent | Unknown


@dataclass(frozen=True)
class Origin:
    """Where a write comes from, for our own platform to record in each run."""

    revision: int | None = None
    commit: str | None = None
    namespace: str | None = None


@dataclass(frozen=True)
class Done:
    agent_id: str | None = None


@dataclass(frozen=True)
class Held:
    """The platform took the request, and waits for one of its own reviewers."""


@dataclass(frozen=True)
class Refused:
    reason: Reason
    problems: list[Problem]


@dataclass(frozen=True)
class Resolved:
    refusal: Refused | None
    # The version that each tool would get, as far as the platform shows it.
    pins: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Offer(Generic[Doc]):
    """A connector's document, with what its server now says of each tool."""

    doc: Doc
    # The agents that applying it would bear on.
    touches: Sequence[str]
    # What keeps agents from using it once it is applied, and what is only worth knowing.
    lacking: list[Problem]
    doubts: list[Problem]


@dataclass(frozen=True)
class Trying:
    # Applying it would switch the agent on. Without that, an agent that is off is not tried.
    starts: bool = False
    # The tests that have failed are run anew.
    again: bool = False
    # Its tests are run on the version that serves.
    on_serving: bool = False


class PlatformError(Exception):
    """A call failed. The message never holds a key, and is the same for the same fault."""

    reason = Reason.PLATFORM_UNAVAILABLE


class UnauthorizedError(PlatformError):
    reason = Reason.UNAUTHORIZED


class ChangedError(PlatformError):
    """The agent is no longer as it was read, so the write was not made."""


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

    async def resolve(self, doc: Doc) -> Resolved | None:
        """Preflight, on a platform where its reads also show what tools would be pinned to."""
        return None

    async def offer(self, doc: Doc) -> Offer[Doc] | None:
        return None

    async def try_out(self, doc: Doc, how: Trying) -> Trial | Refused:
        """Starts or goes on with its tests, and says how they stand. It waits for none."""
        return Refused(Reason.PREFLIGHT_FAILED, [needs_own_platform("")])

    async def end_trials(self, name: str) -> None:
        return

    async def apply(self, doc: Doc, etag: str | None = None) -> Done | Held | Refused:
        """Make this serve. It is safe to repeat. With an `etag`, it may raise ChangedError."""

    async def deactivate(
        self, name: str, applied: Doc | None, seen: Live[Doc] | None = None
    ) -> Done | Refused:
        """Switch the agent off as it is. `applied` stands in where the platform cannot show it.
        `seen` is what the caller has just read, which need not be read again."""

    async def release(self, name: str) -> None:
        """It is off, and its resource is about to go."""
        return
