"""The agents of an inventory, and what each can reach by calling SMEs. It is pure."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from agentpackage.core.authority import Authority, can_be_misled
from agentpackage.outermind.document import SME_TOOL
from agentpackage.resources.kinds import AGENT_KINDS

# No SME allows a longer chain of calls.
DEEPEST = 10


@dataclass(eq=False, slots=True)
class InventoryEntry:
    kind: str
    name: str  # on the platform
    platform: str
    # The platform's URL or, for files, its name. Agents can call each other only within a tenant.
    tenant: str
    namespace: str | None = None
    resource: str | None = None
    agent_id: str | None = None
    is_running: bool | None = None
    # None if nothing is known, and `source` then says why.
    authority: Authority | None = None
    source: str = "live"
    # The SMEs that it can reach, directly or through others.
    calls: Sequence["InventoryEntry"] = ()
    # Its AgentPlatform's `spec.tenant`, which tells tenants at one URL apart.
    tenant_name: str | None = None

    @property
    def is_agent(self) -> bool:
        return any(self.kind == kind.api.kind for kind in AGENT_KINDS)

    @property
    def can_be_misled(self) -> bool | None:
        """None if that is not known."""
        if self.authority is None:
            return None
        experts = (sme.authority for sme in self.calls if sme.authority)
        return self.is_agent and can_be_misled(self.authority, *experts)

    def through(self, test: Callable[[Authority], bool]) -> list[str]:
        """The SMEs in its reach that pass the test. An unknown one is assumed to pass."""
        return [sme.name for sme in self.calls if sme.authority is None or test(sme.authority)]

    def has(self, test: Callable[[Authority], bool]) -> bool:
        return self.authority is None or test(self.authority) or bool(self.through(test))

    def only_through(self, names: Callable[[Authority], list[str]]) -> dict[str, list[str]]:
        """The tools or sources that it lacks itself, each with the SMEs that have it."""
        own, found = names(self.authority) if self.authority else [], defaultdict(list)
        for sme in self.calls:
            for name in names(sme.authority) if sme.authority else []:
                if name not in own:
                    found[name].append(sme.name)
        return dict(found)


@dataclass
class Listing:
    # From every namespace that may be read, since a chosen agent can call an SME in any of them.
    agents: list[InventoryEntry] = field(default_factory=list)
    chosen: set[InventoryEntry] = field(default_factory=set)
    not_applied: int = 0
    # Chosen resources that do not manage the platform's agent of their name, so know nothing of it.
    name_clashes: list[InventoryEntry] = field(default_factory=list)
    # Why it may be incomplete or out of date.
    gaps: list[str] = field(default_factory=list)
    is_whole: bool = True


def mails_outsiders(authority: Authority) -> bool:
    return authority.email == "any"


def acts_unreviewed(authority: Authority) -> bool:
    return authority.review in ("partial", "none")


def reads_others_knowledge(authority: Authority) -> bool:
    return authority.knowledge_access not in (None, "own")


@dataclass(frozen=True)
class Filters:
    """An agent must pass them all. Each counts what it can reach through an SME."""

    mails_outsiders: bool = False
    unreviewed: bool = False
    misleadable: bool = False
    running: bool = False
    unmanaged: bool = False
    tools: Sequence[str] = field(default_factory=list)
    knowledge: Sequence[str] = field(default_factory=list)

    def admit(self, agent: InventoryEntry) -> bool:
        return (
            (not self.mails_outsiders or agent.has(mails_outsiders))
            and (not self.unreviewed or agent.has(acts_unreviewed))
            and (not self.misleadable or agent.can_be_misled is not False)
            and (not self.running or agent.is_running is not False)
            and (not self.unmanaged or agent.resource is None)
            and (not self.tools or agent.has(lambda a: _has_match(a, a.tools, self.tools)))
            and (not self.knowledge or agent.has(self._may_read))
        )

    def _may_read(self, authority: Authority) -> bool:
        is_attached = _has_match(authority, authority.knowledge, self.knowledge)
        return is_attached or reads_others_knowledge(authority)


def _has_match(authority: Authority, names: Iterable[str], patterns: Sequence[str]) -> bool:
    found = (
        name == pattern or fnmatchcase(name, pattern) for name in names for pattern in patterns
    )
    return bool(authority.is_cut) or any(found)


def tenant_names(agents: Iterable[InventoryEntry]) -> set[str]:
    return {agent.tenant_name for agent in agents if agent.tenant_name}


def link(agents: Sequence[InventoryEntry]) -> None:
    """Fills in `calls`. An SME that is switched off answers nobody."""
    smes: dict[tuple[str, str], list[InventoryEntry]] = defaultdict(list)
    for agent in agents:
        may_be_sme = agent.authority is None or agent.authority.callers
        if agent.kind == "AgentPackage" and may_be_sme and agent.is_running is not False:
            smes[agent.tenant, SME_TOOL + agent.name].append(agent)
    direct = {
        agent: [
            sme
            for tool in agent.authority.tools
            for sme in smes.get((agent.tenant, tool), ())
            if _admits(sme, agent) and len(tenant_names((sme, agent))) < 2
        ]
        for agent in agents
        if agent.authority
    }
    for agent in direct:
        reached, newest = {agent: None}, [agent]
        for _ in range(DEEPEST):
            called = (sme for caller in newest for sme in direct.get(caller, ()))
            newest = [sme for sme in dict.fromkeys(called) if sme not in reached]
            reached.update(dict.fromkeys(newest))
        agent.calls = list(reached)[1:]


def _admits(sme: InventoryEntry, caller: InventoryEntry) -> bool:
    """A caller whose id is not known may be any that the SME allows by id."""
    if not (policy := sme.authority and sme.authority.callers):
        return True
    names = {caller.agent_id, f"{caller.namespace or ''}/{caller.resource}"}
    if not names.isdisjoint(policy.deny):
        return False
    is_open = policy.mode == "all_internal_eligible"
    may_be_listed = not caller.agent_id and any("/" not in name for name in policy.allow)
    return is_open or may_be_listed or any(n in names or _may_mean(n, caller) for n in policy.allow)


def _may_mean(reference: str, caller: InventoryEntry) -> bool:
    """A file with no namespace may be applied to any, whether it is the caller's or the SME's."""
    namespace, _, name = reference.rpartition("/")
    return name == caller.resource and not (namespace and caller.namespace)
