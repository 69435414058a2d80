"""Tells people by mail that a run waits for them: a supervisor once, and an SME's contact until
someone answers. Due times are stored, so a restart changes nothing."""

import asyncio
import json
import logging
import time
from dataclasses import dataclass

from agentpackage.core.data import without
from agentpackage.core.text import printable
from agentpackage.outermind.document import Package
from agentpackage.resources.run_settings import ESCALATE
from agentpackage.runtime.context import Context
from agentpackage.runtime.mail import servers
from agentpackage.runtime.mail.compose import Outgoing
from agentpackage.runtime.records import Approval

log = logging.getLogger(__name__)

HOUR = 3600
TICK_SECONDS = 0.25
RETRY_SECONDS = 60


@dataclass(frozen=True)
class Notice:
    to: str
    # When the next one is due, if any is.
    again: float | None = None


def notice(package: Package, approval: Approval, opened: float, now: float) -> Notice | None:
    """By the package as it is now, so that a contact who was replaced is told no more."""
    agent = package.spec.agent
    if not (sme := agent.sme) or approval.subject.get("toolId") != ESCALATE:
        is_asked = package.spec.review_policy == "request_human_input"
        return Notice(agent.supervisor_email) if is_asked and agent.supervisor_email else None
    to, times = sme.escalation_contact, []
    if sme.default_reminder_hours:
        times.append(now + sme.default_reminder_hours * HOUR)
    if sme.alternate_escalation_contact and sme.auto_escalate_after_hours:
        if (handover := opened + sme.auto_escalate_after_hours * HOUR) <= now:
            to = sme.alternate_escalation_contact
        else:
            times.append(handover)
    return Notice(to, min(times, default=None))


class Notices:
    def __init__(self, context: Context) -> None:
        self._context, self._db = context, context.db

    async def watch(self) -> None:
        query = "SELECT approval, opened, count FROM notices WHERE due <= ? ORDER BY due LIMIT 1"
        while True:
            while due := self._db.execute(query, time.time()).fetchone():
                await self._send(*due)
            await asyncio.sleep(TICK_SECONDS)

    async def _send(self, approval_id: str, opened: float, count: int) -> None:
        directory, now = self._context.directory, time.time()
        approval, mail = self._context.records.approval(approval_id), directory.settings().mail
        agent = approval and approval.status == "pending" and directory.agent(approval.agent)
        if not (approval and agent and isinstance(agent.doc, Package)):
            return self._schedule(approval_id, None, count)
        if not (due := notice(agent.doc, approval, opened, now)):
            return self._schedule(approval_id, None, count)
        if not (mail and mail.smtp):
            return self._schedule(approval_id, now + RETRY_SECONDS, count)
        subject = f"{'Reminder: ' if count else ''}{agent.name} waits for an answer"
        message = Outgoing(mail.own_address, [due.to], subject, _text(approval))
        message_id = message.new_id()
        with self._db.transaction(synced=True):  # First, so that no crash can send it twice.
            self._schedule(approval_id, due.again, count + 1)
            self._db.execute("INSERT INTO sent (message_id, at) VALUES (?, ?)", message_id, now)
        try:
            data = message.as_bytes(message_id)
            await servers.send(directory.folder, mail.smtp, message.sender, [due.to], data)
        except servers.MailError as error:
            log.warning("%s was not told of the approval %s: %s", due.to, approval_id, error)
            if not error.is_in_doubt:
                self._schedule(approval_id, time.time() + RETRY_SECONDS, count)
        return None

    def _schedule(self, approval_id: str, due: float | None, count: int) -> None:
        query = "UPDATE notices SET due = ?, count = ? WHERE approval = ?"
        self._db.execute(query, due, count, approval_id)


def _text(approval: Approval) -> str:
    asked = without(approval.subject, "callId", "toolVersion")
    rows = json.dumps(asked, indent=2, ensure_ascii=False).split("\n")
    return "\n".join(
        [
            f"{approval.agent} asks for the following. The text in it was written by a model.\n",
            *(f"> {printable(row)}" for row in rows),
            "\nA reply to this mail is not read. Answer with one of these, and give your reason:\n",
            *(
                f"  agentpkg runs {verb} {approval.id} --reason ..."
                for verb in ("approve", "reject")
            ),
        ]
    )
