"""What is known of each bound mailbox: since when it is bound, which replica reads it, and which
messages were taken. Also what was sent.

IMAP identifies a message by a number, its `uid`, which holds only while the mailbox keeps its
UIDVALIDITY, here `validity`. After a restore, say, all messages have new numbers, and we recognise
them by `mark`, a hash of a few headers.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from agentpackage.core.data import Json
from agentpackage.runtime.store import runs, tables
from agentpackage.runtime.store.errors import LostClaimError
from agentpackage.runtime.store.records import new_id
from agentpackage.runtime.store.transaction import Transaction, locked

DAY = 24 * 3600
KEEP_SENT_SECONDS = 30 * DAY
# No mail server takes a longer address, and an index may not.
LONGEST_ADDRESS = 320

_bindings, _received = tables.bindings.c, tables.received.c
_sent, _runs = tables.sent.c, tables.runs.c
_has_no_reader = sa.or_(
    _bindings.owner.is_(None), _bindings.owner.not_in(sa.select(tables.replicas.c.id))
)
_TAKE_OVER = sa.update(tables.bindings).where(
    _bindings.id.in_(locked(sa.select(_bindings.id).where(_has_no_reader), skip=True))
)


@dataclass(frozen=True)
class Head:
    """What is fetched of a message to tell whether it is new."""

    uid: int
    arrived: float
    size: int
    # A hash of a few headers, which stays the same when the uid changes.
    mark: str
    message_id: str


@dataclass(frozen=True)
class Binding:
    # Never used again once the mailbox is unbound.
    id: str
    agent: str
    address: str
    # The replica that reads it.
    owner: str

    def lock(self, tx: Transaction) -> None:
        """It raises LostClaimError unless the mailbox is still bound, and still that replica's."""
        is_ours = _bindings.id == self.id, _bindings.owner == self.owner
        if not tx.row(locked(sa.select(_bindings.id).where(*is_ours))):
            raise LostClaimError

    def position(self, tx: Transaction, validity: int) -> int:
        """The uid of the last message that was dealt with, or 0 after a change of validity."""
        return int(tx.value(sa.select(sa.func.max(_received.uid)).where(self._in(validity))) or 0)

    def skip_if_known(self, tx: Transaction, head: Head, validity: int) -> bool:
        """True for a message that must start no run: it was taken already, is older than the
        binding, or is a notice of our own. It is recorded under its present number."""
        if self.has(tx, head, validity):
            return True
        same = _received.binding == self.id, _received.mark == head.mark
        numbers = sa.select(_received.validity, _received.uid).where(*same)
        if old := tx.row(numbers.where(_received.validity != validity)):
            row = sa.update(tables.received).where(self._in(old.validity), _received.uid == old.uid)
            tx.execute(row.values(validity=validity, uid=head.uid))
            return True
        # Arrival time counts only in the first pass. After it, old mail that is moved in is new.
        first_pass = sa.select(_bindings.bound).where(_bindings.id == self.id, ~_bindings.caught_up)
        is_old = (tx.value(first_pass) or 0) > head.arrived
        if is_old or tx.row(sa.select(_sent.at).where(_sent.message_id == head.message_id)):
            self.remember(tx, head, validity, None)
            return True
        return False

    def has(self, tx: Transaction, head: Head, validity: int) -> bool:
        return bool(
            tx.row(sa.select(_received.uid).where(self._in(validity), _received.uid == head.uid))
        )

    def duplicates(self, tx: Transaction, head: Head, validity: int) -> list[int]:
        """Earlier messages that are the same, and arrived in the same second."""
        same = _received.mark == head.mark, _received.arrived == head.arrived
        return tx.column(sa.select(_received.uid).where(self._in(validity), *same))

    def move(self, tx: Transaction, validity: int, old: int, new: int) -> None:
        row = sa.update(tables.received).where(self._in(validity), _received.uid == old)
        tx.execute(row.values(uid=new))

    def remember(self, tx: Transaction, head: Head, validity: int, run: str | None) -> None:
        place = {"binding": self.id, "validity": validity, "uid": head.uid}
        facts = {"mark": head.mark, "arrived": head.arrived, "taken": run and time.time()}
        tx.execute(sa.insert(tables.received), run=run, **place, **facts)

    def is_caught_up(self, tx: Transaction) -> bool:
        return bool(tx.value(sa.select(_bindings.caught_up).where(_bindings.id == self.id)))

    def catch_up(self, tx: Transaction) -> None:
        tx.execute(sa.update(tables.bindings).where(_bindings.id == self.id).values(caught_up=True))

    def taken_in_last(self, tx: Transaction, seconds: int) -> int:
        recent = _received.binding == self.id, _received.taken > time.time() - seconds
        return int(tx.value(sa.select(sa.func.count()).where(*recent)))

    def handled(self, tx: Transaction, validity: int) -> list[int]:
        """The messages whose run has completed, and that are yet to be marked as read."""
        query = sa.select(_received.uid).join(tables.runs, _runs.id == _received.run)
        return tx.column(query.where(self._in(validity), _runs.status == "completed").limit(200))

    def marked(self, tx: Transaction, validity: int, uids: Sequence[int]) -> None:
        rows = sa.update(tables.received).where(self._in(validity), _received.uid.in_(uids))
        tx.execute(rows.values(run=None))

    def _in(self, validity: int) -> sa.ColumnElement[bool]:
        return sa.and_(_received.binding == self.id, _received.validity == validity)


_ADDRESS_OF = sa.select(_bindings.address).where(_bindings.agent == sa.bindparam("ref"))


def rebind(tx: Transaction, agent: str, address: str | None, *, has_account: bool) -> None:
    """A mailbox is bound from when both the package and the tenant file name it."""
    address, bound = address and address.lower(), tx.value(_ADDRESS_OF, ref=agent)
    if bound == address:
        return
    if bound:
        tx.execute(sa.delete(tables.bindings).where(_bindings.agent == agent))
    if address and has_account:
        # IMAP gives times in whole seconds.
        values = {"id": new_id(), "bound": int(time.time()), "caught_up": False}
        tx.execute(sa.insert(tables.bindings), agent=agent, address=address, **values)


def bound_agents(tx: Transaction) -> set[str]:
    return set(tx.column(sa.select(_bindings.agent)))


def has_unread_mailboxes(tx: Transaction) -> bool:
    """Whether any has no replica that reads it."""
    return bool(tx.row(sa.select(_bindings.id).where(_has_no_reader).limit(1)))


def take_over(tx: Transaction, replica: str) -> None:
    tx.execute(_TAKE_OVER, owner=replica)


def hand_over(tx: Transaction, replica: str) -> None:
    tx.execute(sa.update(tables.bindings).where(_bindings.owner == replica).values(owner=None))


def bindings_of(tx: Transaction, replica: str) -> set[Binding]:
    query = sa.select(_bindings.id, _bindings.agent, _bindings.address, _bindings.owner)
    return {Binding(*row) for row in tx.rows(query.where(_bindings.owner == replica))}


def place_of(tx: Transaction, run: str) -> tuple[str, int, int] | None:
    """The address, validity and uid of a run's message, if its agent still has that mailbox."""
    query = sa.select(_bindings.address, _received.validity, _received.uid).join_from(
        tables.received, tables.bindings
    )
    place: tuple[str, int, int] | None = tx.row(query.where(_received.run == run))
    return place


def open_runs(tx: Transaction, agent: str) -> list[str]:
    """Those that a mail began."""
    return tx.column(sa.select(_runs.id).where(_runs.agent == agent, runs.IS_OPEN, _runs.is_mail))


def delay_of(tx: Transaction, agent: str) -> Json:
    """Why one of the runs that mail began waits out an outage, if any does."""
    delayed = _runs.agent == agent, runs.IS_PENDING, _runs.is_mail, _runs.not_before.is_not(None)
    body = tx.value(sa.select(_runs.body).where(*delayed).limit(1))
    return body and body["delay"]


def pass_on(tx: Transaction, run: str, to: str | None) -> None:
    """Makes a run's message another run's. With none, it will stay unread."""
    tx.execute(sa.update(tables.received).where(_received.run == run).values(run=to))


def answers_in_last_day(tx: Transaction, agent: str, recipient: str) -> int:
    to = _sent.agent == agent, _sent.recipient == recipient[:LONGEST_ADDRESS]
    return int(tx.value(sa.select(sa.func.count()).where(*to, _sent.at > time.time() - DAY)))


def count_answer(tx: Transaction, agent: str, recipient: str) -> None:
    values = {"agent": agent, "recipient": recipient[:LONGEST_ADDRESS], "at": time.time()}
    tx.execute(sa.insert(tables.sent), **values)


def uncount_answer(tx: Transaction, agent: str, recipient: str) -> None:
    to = _sent.agent == agent, _sent.recipient == recipient[:LONGEST_ADDRESS]
    newest = sa.select(_sent.serial).where(*to).order_by(_sent.at.desc()).limit(1)
    tx.execute(sa.delete(tables.sent).where(_sent.serial.in_(locked(newest, skip=True))))


def remember_notice(tx: Transaction, message_id: str) -> None:
    tx.execute(sa.insert(tables.sent), message_id=message_id, at=time.time())


def forget_old(tx: Transaction) -> None:
    tx.execute(sa.delete(tables.sent).where(_sent.at < time.time() - KEEP_SENT_SECONDS))
