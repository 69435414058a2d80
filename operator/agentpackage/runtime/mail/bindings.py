"""What is known of each bound mailbox: since when it is bound, and which messages were taken.

IMAP identifies a message by a number, its `uid`, which holds only while the mailbox keeps its
UIDVALIDITY, here `validity`. After a restore, say, all messages have new numbers, and we recognise
them by `mark`, a hash of a few headers.
"""

import time
from dataclasses import dataclass

from agentpackage.runtime.database import Database
from agentpackage.runtime.mail.servers import Head


@dataclass(frozen=True)
class Binding:
    db: Database
    # Never used again once the mailbox is unbound.
    id: int
    agent: str
    address: str

    def position(self, validity: int) -> int:
        """The uid of the last message that was dealt with, or 0 after a change of validity."""
        query = "SELECT max(uid) FROM letters WHERE binding = ? AND validity = ?"
        return int(self.db.value(query, self.id, validity) or 0)

    def skip_if_known(self, head: Head, validity: int) -> bool:
        """True for a message that must start no run: it was taken under another number, is older
        than the binding, or is a notice of our own. It is recorded under its present number."""
        renumbered = self.db.execute(
            "UPDATE letters SET validity = ?1, uid = ?2 WHERE rowid = (SELECT rowid FROM letters"
            " WHERE binding = ?3 AND mark = ?4 AND validity != ?1)",
            *(validity, head.uid, self.id, head.mark),
        )
        if renumbered.rowcount:
            return True
        # Arrival time counts only in the first pass. After it, old mail that is moved in is new.
        is_old = "SELECT 1 FROM bindings WHERE id = ? AND NOT caught_up AND bound > ?"
        is_notice = "SELECT 1 FROM sent WHERE message_id = ?"
        if self.db.value(is_old, self.id, head.arrived) or self.db.value(
            is_notice, head.message_id
        ):
            self.remember(head, validity, None)
            return True
        return False

    def duplicates(self, head: Head, validity: int) -> list[int]:
        """Earlier messages that are the same, and arrived in the same second."""
        query = "SELECT uid FROM letters WHERE (binding, mark, validity, arrived) = (?, ?, ?, ?)"
        return [
            uid for (uid,) in self.db.execute(query, self.id, head.mark, validity, head.arrived)
        ]

    def move(self, validity: int, old: int, new: int) -> None:
        query = "UPDATE letters SET uid = ? WHERE (binding, validity, uid) = (?, ?, ?)"
        self.db.execute(query, new, self.id, validity, old)

    def remember(self, head: Head, validity: int, run: str | None) -> None:
        row = self.id, validity, head.uid, head.mark, head.arrived, run, run and time.time()
        self.db.execute("INSERT INTO letters VALUES (?, ?, ?, ?, ?, ?, ?)", *row)

    def catch_up(self) -> None:
        self.db.execute("UPDATE bindings SET caught_up = 1 WHERE id = ? AND NOT caught_up", self.id)

    def taken_in_last(self, seconds: int) -> int:
        query = "SELECT count(*) FROM letters WHERE binding = ? AND taken > ?"
        return int(self.db.value(query, self.id, time.time() - seconds))

    def handled(self, validity: int) -> list[int]:
        """The messages whose run has completed, and that are yet to be marked as read."""
        rows = self.db.execute(
            "SELECT uid FROM letters JOIN runs ON runs.id = run"
            " WHERE binding = ? AND validity = ? AND status = 'completed' LIMIT 200",
            *(self.id, validity),
        )
        return [uid for (uid,) in rows]

    def marked(self, validity: int, uids: list[int]) -> None:
        query = "UPDATE letters SET run = NULL WHERE binding = ? AND validity = ? AND uid = ?"
        for uid in uids:
            self.db.execute(query, self.id, validity, uid)


def bind(db: Database, agent: str, address: str) -> None:
    """Unless it is bound already. IMAP gives times in whole seconds."""
    query = "INSERT OR IGNORE INTO bindings (agent, address, bound) VALUES (?, ?, ?)"
    db.execute(query, agent, address, int(time.time()))


def unbind_others(db: Database, agent: str, address: str | None) -> None:
    db.execute("DELETE FROM bindings WHERE agent = ? AND address IS NOT ?", agent, address)


def bindings(db: Database) -> list[Binding]:
    return [Binding(db, *row) for row in db.execute("SELECT id, agent, address FROM bindings")]
