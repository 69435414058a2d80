"""Whose an agent is, and how it stands. Apply, stop and delete all start here. It is pure."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from agentpackage.controller.reconcile.record import AppliedState
from agentpackage.core.interfaces import Absent, Doc, Kind, Live, Observation, Unknown
from agentpackage.core.rewriting import tidied
from agentpackage.core.switching_off import is_hidden
from agentpackage.resources.agent import AgentResource


class Ownership(Enum):
    OURS = auto()
    # A first apply may have been sent, and the agent cannot be read to find out.
    IN_DOUBT = auto()
    UNMANAGED = auto()


class Standing(Enum):
    RUNNING = auto()
    OFF_BY_US = auto()
    OFF_BY_OTHERS = auto()
    ABSENT = auto()
    UNKNOWN = auto()


@dataclass(frozen=True)
class State:
    ownership: Ownership
    standing: Standing
    # Whether the platform has shown that there is an agent, readable or not.
    exists: bool


def classify(
    resource: AgentResource[Doc], record: AppliedState, observed: Observation[Doc]
) -> State:
    exists = isinstance(observed, Live) or (isinstance(observed, Unknown) and observed.exists)
    return State(
        _ownership(resource.kind.format, record, observed), _standing(record, observed), exists
    )


def _ownership(kind: Kind[Doc], record: AppliedState, observed: Observation[Doc]) -> Ownership:
    if is_ours(kind, record, observed):
        return Ownership.OURS
    # The annotation may have come from a backup, and so be another resource's.
    may_have_landed = is_hidden(observed) and record.first_apply and not record.notes.was_refused
    return Ownership.IN_DOUBT if may_have_landed else Ownership.UNMANAGED


def is_ours(kind: Kind[Doc], record: AppliedState, observed: Observation[Doc]) -> bool:
    """Whether we applied the agent, perhaps without living to report it."""
    if record.applied or isinstance(observed, Absent):
        return bool(record.applied)
    if isinstance(observed, Unknown):
        return record.has_tombstone
    is_recognised = any(map(record.recognises, fingerprints(kind, observed.doc)))
    return is_recognised or (record.has_tombstone and not observed.running)


def _standing(record: AppliedState, observed: Observation[Any]) -> Standing:
    if isinstance(observed, Absent | Unknown):
        return Standing.ABSENT if isinstance(observed, Absent) else Standing.UNKNOWN
    if observed.running:
        return Standing.RUNNING
    return Standing.OFF_BY_US if is_off_by_us(record) else Standing.OFF_BY_OTHERS


def is_off_by_us(record: AppliedState) -> bool:
    return record.stopped_by_us if record.applied else record.has_tombstone


def fingerprints(kind: Kind[Doc], doc: Doc) -> Iterator[str]:
    """The first outlasts a platform's trimming, and is stored. 0.1.0 stored the second."""
    yield kind.fingerprint(tidied(doc))
    yield kind.fingerprint(doc)
