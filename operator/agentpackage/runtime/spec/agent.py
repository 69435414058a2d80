"""One agent, whichever vendor's document declares it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from agentpackage.core.ceiling import Reach
from agentpackage.core.data import Json
from agentpackage.core.interfaces import Origin
from agentpackage.core.problem import Problem
from agentpackage.core.run_options import AfterUntrusted
from agentpackage.core.schedules import Schedule
from agentpackage.core.trials import Case
from agentpackage.resources.run_settings import RunSettings

if TYPE_CHECKING:
    from agentpackage.runtime.spec.limits import Limits


@dataclass(frozen=True)
class Parameter:
    name: str
    # As JSON Schema names it.
    type: str
    description: str
    default: Json
    is_required: bool


@dataclass(frozen=True)
class Inbox:
    address: str
    may_reply_unasked: bool
    # By a number of seconds, the most messages that are taken in that time.
    rates: Mapping[int, int]


@dataclass(frozen=True)
class MailPolicy:
    sender_name: str = ""
    reach: Reach = "none"
    inbox: Inbox | None = None
    only_drafts: bool = False
    may_ask: bool = False
    # Who is told of each call that waits.
    supervisor: str | None = None


@dataclass(frozen=True)
class Expertise:
    """What makes an agent an SME."""

    description: str
    # By a caller's id, whether it may call. Any other may if the SME `is_open`.
    callers: Mapping[str, bool]
    is_open: bool
    deepest_chain: int
    timeout_seconds: int
    escalation_types: Sequence[str]
    contact: str
    reminder_seconds: float | None
    # Who is asked in the contact's place, and after how many seconds.
    alternate: tuple[str, float] | None

    def admits(self, caller: "AgentSpec") -> bool:
        return self.callers.get(str(caller.agent_id).lower(), self.is_open)


@dataclass(frozen=True, eq=False)
class AgentSpec:
    ref: str
    name: str
    version: str
    is_running: bool
    title: str
    description: str
    instructions: str
    # What it may do under the tenant's settings, or why it cannot be run under them.
    resolve: Callable[["AgentSpec", RunSettings], "Limits | list[Problem]"]
    agent_id: str | None = None
    project: str | None = None
    # That of its resource.
    namespace: str | None = None
    # That, or else the key that wrote it, or else its own `ref`.
    team: str = ""
    origin: Origin = field(default_factory=Origin)
    # None if the instructions are not a template.
    parameters: Sequence[Parameter] | None = None
    usd_per_day: float | None = None
    usd_per_month: float | None = None
    after_untrusted: AfterUntrusted = "allow"
    tests: Sequence[Case] = ()
    schedules: Sequence[Schedule] = ()
    mail: MailPolicy = MailPolicy()
    sme: Expertise | None = None
    # The ref of each SME that it is granted, by the name of its tool.
    experts: Mapping[str, str] = field(default_factory=dict)
