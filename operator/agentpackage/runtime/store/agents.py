"""The agents: packages, a definition's versions and promotions, and the row that each one has."""

import json
import uuid
from dataclasses import dataclass, replace

import sqlalchemy as sa

from agentpackage.core.data import Json, at, count_values, without
from agentpackage.core.interfaces import Origin
from agentpackage.resources.run_settings import PACKAGE_PREFIX
from agentpackage.runtime.store import settings, tables, usage
from agentpackage.runtime.store.frequent import Frequent
from agentpackage.runtime.store.transaction import Transaction, locked

UNREGISTERED = "unregisteredAt"

_agents, _packages = tables.agents.c, tables.packages.c
_versions, _promotions = tables.versions.c, tables.promotions.c

_entry = sa.select(
    *(_agents.revision, _agents.project, _agents.namespace, _agents.payer, _agents.size),
    settings.STAMP.scalar_subquery(),
).where(_agents.ref == sa.bindparam("ref"))
_ENTRY, _LOCKED_ENTRY = Frequent(_entry), Frequent(locked(_entry))
_ORIGIN = Frequent(sa.select(_agents.origin).where(_agents.ref == sa.bindparam("ref")))
_ADD_ENTRY = sa.insert(tables.agents)
_UPDATE_ENTRY = sa.update(tables.agents).where(_agents.ref == sa.bindparam("agent"))

_PACKAGES = sa.select(
    _packages.name, _packages.agent_id, _packages.live, _packages.applied_fingerprint
)
_PACKAGE = _PACKAGES.where(_packages.name == sa.bindparam("name"))
_ADD_PACKAGE = sa.insert(tables.packages)
_UPDATE_PACKAGE = sa.update(tables.packages).where(_packages.name == sa.bindparam("package"))
_SMES = sa.select(_packages.name).where(_packages.is_sme == sa.true()).order_by(_packages.name)

_of_agent = _versions.agent_id == sa.bindparam("id")
_VERSIONS = (
    sa.select(_versions.body, _versions.unregistered_at).where(_of_agent).order_by(_versions.serial)
)
_VERSION_STATES = (
    sa.select(_versions.version, _versions.unregistered_at)
    .where(_of_agent)
    .order_by(_versions.serial)
)
_PROMOTIONS = (
    sa.select(_promotions.body)
    .where(_promotions.agent_id == sa.bindparam("id"))
    .order_by(_promotions.serial)
)
_LAST_PROMOTION = sa.select(sa.func.max(_promotions.serial)).where(
    _promotions.agent_id == sa.bindparam("id")
)


@dataclass(frozen=True)
class AgentRow:
    # It is new after each write to the agent.
    revision: str
    project: str | None
    namespace: str | None
    # The team that wrote it last, and the bytes that count against that team.
    payer: str
    size: int
    # That of the settings. It is read with each agent, since each action rests on both.
    stamp: int


@dataclass(frozen=True)
class StoredPackage:
    name: str
    agent_id: str
    live: Json
    applied_fingerprint: str


def row(tx: Transaction, ref: str, *, lock: bool = False) -> AgentRow | None:
    found = tx.row(_LOCKED_ENTRY if lock else _ENTRY, ref=ref)
    return found and AgentRow(*found)


def lock(tx: Transaction, ref: str) -> None:
    """Also one that does not exist yet, so that two replicas do not both create it."""
    if row(tx, ref, lock=True) is None:
        tx.lock_name(f"agentpackage agent {ref}")
        row(tx, ref, lock=True)


def mark_changed(
    tx: Transaction,
    ref: str,
    growth: int,
    payer: str,
    project: str | None,
    namespace: str | None,
    written_from: Origin,
) -> None:
    """A write that names no namespace, such as an admin's, leaves the agent with its team."""
    revision, old = uuid.uuid4().hex[:16], row(tx, ref)
    if old is None:
        values = {"payer": payer, "size": growth, "project": project, "namespace": namespace}
        tx.execute(_ADD_ENTRY, ref=ref, revision=revision, origin=vars(written_from), **values)
        usage.count_kept(tx, payer, growth)
        return
    if old.payer and not namespace:
        payer, namespace = old.payer, old.namespace
    values = {"payer": payer, "size": old.size + growth, "namespace": namespace}
    if not written_from.namespace:
        written_from = replace(written_from, namespace=origin(tx, ref).namespace)
    tx.execute(_UPDATE_ENTRY, agent=ref, revision=revision, origin=vars(written_from), **values)
    usage.count_kept(tx, old.payer, -old.size)
    usage.count_kept(tx, payer, old.size + growth)


def origin(tx: Transaction, ref: str) -> Origin:
    return Origin(**tx.value(_ORIGIN, ref=ref) or {})


def projects(tx: Transaction) -> dict[str, str | None]:
    """By each agent's ref. A package has none."""
    return dict(tx.rows(sa.select(_agents.ref, _agents.project).order_by(_agents.ref)))


def size_of(document: Json) -> int:
    return len(json.dumps(document, separators=(",", ":")))


def package(tx: Transaction, name: str) -> StoredPackage | None:
    found = tx.row(_PACKAGE, name=name)
    return found and StoredPackage(*found)


def packages(tx: Transaction, after: str, most: int) -> list[StoredPackage]:
    page = _PACKAGES.where(_packages.name > after).order_by(_packages.name).limit(most)
    return [StoredPackage(*found) for found in tx.rows(page)]


def save_package(tx: Transaction, stored: StoredPackage) -> None:
    values = {
        **vars(stored),
        "is_sme": "sme" in stored.live["spec"]["agent"],
        "mailbox": at(stored.live, "spec.mailbox.address"),
        "value_count": count_values(json.dumps(stored.live).encode()),
    }
    if not tx.execute(_UPDATE_PACKAGE, package=stored.name, **values):
        tx.execute(_ADD_PACKAGE, **values)


def most_values(tx: Transaction) -> int:
    """In any stored package. One from before there were limits may have very many."""
    return int(tx.value(sa.select(sa.func.max(_packages.value_count))) or 0)


def mailboxes(tx: Transaction) -> set[str]:
    """The refs of the packages that name one."""
    names = tx.column(sa.select(_packages.name).where(_packages.mailbox.is_not(None)))
    return {PACKAGE_PREFIX + name for name in names}


def sme_names(tx: Transaction) -> list[str]:
    return tx.column(_SMES)


def has_package_with_id(tx: Transaction, agent_id: str) -> bool:
    return bool(tx.row(sa.select(_packages.name).where(_packages.agent_id == agent_id.lower())))


def definition_ids(tx: Transaction) -> list[str]:
    return tx.column(sa.select(_versions.agent_id).distinct().order_by(_versions.agent_id))


def versions(tx: Transaction, agent_id: str) -> list[Json]:
    rows = tx.rows(_VERSIONS, id=agent_id)
    return [{**body, UNREGISTERED: since} if since else body for body, since in rows]


def definition_state(tx: Transaction, agent_id: str) -> list[Json]:
    """It changes with each write to the agent, and is empty if there is no such agent."""
    states = [list(state) for state in tx.rows(_VERSION_STATES, id=agent_id)]
    return states and [states, tx.value(_LAST_PROMOTION, id=agent_id)]


def add_version(tx: Transaction, version: Json) -> None:
    values = {"agent_id": version["id"], "version": version["version"]}
    tx.execute(sa.insert(tables.versions), body=without(version, UNREGISTERED), **values)


def set_unregistered(tx: Transaction, agent_id: str, version: str, since: str | None) -> None:
    which = _versions.agent_id == agent_id, _versions.version == version
    tx.execute(sa.update(tables.versions).where(*which).values(unregistered_at=since))


def promotions(tx: Transaction, agent_id: str) -> list[Json]:
    return tx.column(_PROMOTIONS, id=agent_id)


def add_promotion(tx: Transaction, promotion: Json) -> None:
    tx.execute(sa.insert(tables.promotions), agent_id=promotion["agentId"], body=promotion)
