"""An agent as a list shows it. Its size does not depend on its spec, of which it keeps little."""

from dataclasses import dataclass
from sys import intern
from typing import Any

from agentpackage.cluster import plans
from agentpackage.cluster.state import Resource, pending, why_it_cannot_run
from agentpackage.core.authority import Authority, can_be_misled
from agentpackage.core.data import at
from agentpackage.core.plan import Effect
from agentpackage.core.reason import Reason
from agentpackage.core.text import line
from agentpackage.resources.kinds import BY_WORD, PACKAGE_KIND, AgentKind
from agentpackage.resources.names import AGENT_MODEL, AGENT_TOOL_SERVER
from agentpackage.resources.run_settings import PACKAGE_PREFIX
from agentpackage.resources.status import PlannedChange, Status, WaitingPlan
from agentpackage.web.wording.states import Badge, power_of, progress_of

WORDS = {kind.api: word for word, kind in BY_WORD.items()}
NOUNS = {AGENT_TOOL_SERVER: "Tool server", AGENT_MODEL: "Model"}
FIRST_CHANGES = 3


@dataclass(frozen=True, slots=True)
class PlanInShort:
    is_new: bool
    puts_drift_back: bool
    since: str
    changes: int
    widening: int
    first: tuple[PlannedChange, ...]


@dataclass(frozen=True, slots=True)
class AuthorityInShort:
    email: str | None
    review: str
    can_be_misled: bool
    tools: int
    usd_per_day: float | None
    usd_per_run: float | None


@dataclass(frozen=True, slots=True)
class Entry:
    kind: AgentKind[Any]
    uid: str
    resource_version: int
    namespace: str
    name: str
    agent_name: str
    title: str
    description: str
    platform: str
    power: Badge
    progress: Badge
    version: str | None
    cannot_run: bool
    # The effect of the widest edit on the platform.
    drift: str | None
    authority: AuthorityInShort | None
    # One that nobody has decided on.
    plan: PlanInShort | None
    # Where its agent is, if it has one; and the earliest time at which that is known to be so.
    target: str | None
    owner_since: str

    @property
    def key(self) -> str:
        return f"{WORDS[self.kind.api]}/{self.namespace}/{self.name}"

    def is_called(self, name: str) -> bool:
        """By its title, its resource's name, or what the platform or a run calls it."""
        known = self.title, self.name, self.agent_name, self.ref
        return name.casefold() in map(str.casefold, known)

    @property
    def ref(self) -> str:
        """What runs call its agent."""
        return PACKAGE_PREFIX * (self.kind is PACKAGE_KIND) + self.agent_name


def entry_of(resource: Resource) -> Entry:
    status, spec = resource.status, resource.raw.get("spec")
    about = at(spec, "agent") if resource.kind is PACKAGE_KIND else spec
    title = at(about, "friendlyName" if resource.kind is PACKAGE_KIND else "name")
    if not resource.kind.is_agent:
        title, about = f"{NOUNS[resource.kind.api]} {resource.name}", None
    description, plan = at(about, "description"), plans.waiting(resource)
    is_open = plan and not status.rejection_of(plan.id) and not pending(resource)
    return Entry(
        kind=resource.kind,
        uid=resource.uid,
        resource_version=int(resource.metadata["resourceVersion"]),
        namespace=intern(resource.namespace),
        name=resource.name,
        agent_name=resource.agent_name,
        title=line(title, 100) if isinstance(title, str) and title.strip() else resource.name,
        description=line(" ".join(description[:400].split()), 200)
        if isinstance(description, str)
        else "",
        platform=intern(resource.sync.platform),
        power=power_of(resource),
        progress=progress_of(resource),
        version=status.applied_version,
        cannot_run=bool(why_it_cannot_run(resource)),
        drift=status.drift[0].effect if status.drift else None,
        authority=_authority(status.authority) if status.authority else None,
        plan=_plan(resource, plan) if plan and is_open else None,
        target=intern(status.applied.target) if status.applied and _has_agent(resource) else None,
        owner_since=_owner_since(status),
    )


def _owner_since(status: Status) -> str:
    if status.applied and status.applied.since:
        return status.applied.since
    return status.history[-1].applied_at if status.history else "9999"


def _has_agent(resource: Resource) -> bool:
    # A definition whose id could be taken for a package's is never run.
    is_lookalike = resource.kind is not PACKAGE_KIND and resource.agent_name.startswith(
        PACKAGE_PREFIX
    )
    return resource.status.reason != Reason.NAME_CONFLICT and not is_lookalike


def _authority(whole: Authority) -> AuthorityInShort:
    return AuthorityInShort(
        whole.email,
        whole.review,
        can_be_misled(whole),
        len(whole.tools),
        whole.usd_per_day,
        whole.usd_per_run,
    )


def _plan(resource: Resource, plan: WaitingPlan) -> PlanInShort:
    puts_drift_back = resource.status.reason != Reason.AWAITING_APPROVAL
    condition = resource.status.condition("Drifted" if puts_drift_back else "Ready")
    return PlanInShort(
        is_new=plan.action == "Create",
        puts_drift_back=puts_drift_back,
        since=condition.last_transition_time if condition else "",
        changes=len(plan.changes) + (plan.omitted or 0),
        widening=sum(change.effect == Effect.WIDENS for change in plan.changes),
        first=tuple(plan.changes[:FIRST_CHANGES]),
    )
