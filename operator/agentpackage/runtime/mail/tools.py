"""`reply_email`, `forward_email` and `send_email`.

What is reviewed and what is sent come from one function, so the recipients that were checked are
those of the envelope.
"""

import asyncio
import re
import time
from contextlib import AbstractAsyncContextManager
from dataclasses import replace

from agentpackage.core.data import Json
from agentpackage.core.text import summary
from agentpackage.resources.mail_settings import ADDRESS, Mail
from agentpackage.runtime.database import Database
from agentpackage.runtime.directory import Directory
from agentpackage.runtime.limits import NOBODY_TO_ASK, Gate, Refusal
from agentpackage.runtime.mail import servers
from agentpackage.runtime.mail.compose import Outgoing, header_text
from agentpackage.runtime.mail.letter import Letter
from agentpackage.runtime.mail.servers import Mailbox, MailError
from agentpackage.runtime.tools import Call, Description, Result, Review, Tool, arguments

MOST_RECIPIENTS = 50
# Beyond either, the other side may be an unmarked auto-responder, so a person is asked.
MOST_ANSWERS_IN_A_DAY, LONGEST_THREAD = 20, 30

_TEXT = {"type": "string", "description": "Plain text."}
_ADDRESSES = {"type": "array", "items": {"type": "string"}, "description": "Bare addresses."}
_TO = {**_ADDRESSES, "minItems": 1}
DESCRIPTIONS = {
    "reply_email": Description(
        "Replies to the mail that you were given.",
        arguments({"body": _TEXT}, all={"type": "boolean", "description": "To all who got it."}),
    ),
    "forward_email": Description(
        "Forwards the mail that you were given, with its attachments.",
        arguments({"to": _TO}, body=_TEXT),
    ),
    "send_email": Description(
        "Sends a new mail.", arguments({"to": _TO, "subject": _TEXT, "body": _TEXT}, cc=_ADDRESSES)
    ),
}
NO_LETTER = Refusal("no_mail", "this run did not begin with a mail in the agent's mailbox")
AUTOMATIC = Refusal("automatic_mail", "an auto-reply, a bounce or a list is never answered")


class MailTools(Tool):
    def __init__(self, db: Database, directory: Directory) -> None:
        self._db, self._directory = db, directory

    async def describe(self, call: Call) -> Description:
        return DESCRIPTIONS[call.grant.id]

    def review(self, call: Call) -> Review | Refusal:
        if isinstance(mail := self._outgoing(call), Refusal):
            return mail
        spec, answered = call.limits.package.spec, self._answered(call, mail)
        if answered and call.run.is_automatic:
            return AUTOMATIC
        if spec.review_policy == "mailbox_draft":
            return Review()
        reach = spec.agent.outbound.email
        for recipient in mail.recipients:
            if reach != "any" and not (reach == "internal" and self._mail.is_internal(recipient)):
                return Refusal("beyond_reach", f"{recipient} is beyond outbound.email: {reach}")
        shown = {"from": mail.sender, "recipients": mail.recipients, "subject": mail.subject}
        if not self._needs_person(call, mail, answered):
            return Review(shown)
        return NOBODY_TO_ASK if spec.review_policy == "none" else Review(shown, Gate())

    async def perform(self, call: Call) -> Result:
        mail, folder = self._outgoing(call), self._directory.folder
        assert isinstance(mail, Outgoing)
        smtp, to = self._mail.smtp, ", ".join(mail.recipients)
        try:
            forwarded = await self._original(call) if call.grant.id == "forward_email" else None
            is_draft = call.limits.package.spec.review_policy == "mailbox_draft"
            message = await asyncio.to_thread(mail.as_bytes, "", forwarded, is_draft=is_draft)
            if is_draft:
                async with self._mailbox(mail.sender) as box:
                    await box.save_draft(message)
                return Result(f"A draft to {to} is saved. A person decides whether it is sent.")
            assert smtp
            for recipient in self._answered(call, mail):
                row = call.run.agent, recipient, time.time()
                self._db.execute("INSERT INTO sent (agent, recipient, at) VALUES (?, ?, ?)", *row)
            refused = await servers.send(folder, smtp, mail.sender, mail.recipients, message)
        except LookupError as error:
            return Result(str(error), "error")
        except MailError as error:
            if error.is_in_doubt:
                return Result(f"{error}; the mail may or may not have gone", "unknown")
            return Result(f"{error}; nothing was sent", "error")
        if refused:
            return Result(f"Sent to {to}. The server refused {', '.join(refused)}.")
        return Result(f"Sent to {to}.")

    @property
    def _mail(self) -> Mail:
        mail = self._directory.settings().mail
        assert mail
        return mail

    def _outgoing(self, call: Call) -> Outgoing | Refusal:
        given, mailbox = call.arguments, call.limits.package.spec.mailbox
        mail = Outgoing(
            mailbox.address if mailbox else self._mail.own_address,
            given.get("to", []),
            given.get("subject", ""),
            given.get("body", ""),
            given.get("cc", []),
            (mailbox and mailbox.display_name) or call.limits.package.spec.agent.friendly_name,
        )
        if call.grant.id != "send_email":
            if not (call.run.letter and self._place(call)):
                return NO_LETTER
            mail = _in_answer(mail, Letter(**call.run.letter), call.grant.id, given)
        if len(mail.recipients) > MOST_RECIPIENTS:
            return Refusal("invalid_arguments", f"it has over {MOST_RECIPIENTS} recipients")
        for recipient in mail.recipients:
            if not re.fullmatch(ADDRESS, recipient):
                return Refusal("invalid_arguments", f"{summary(recipient)} is no plain address")
        return replace(mail, subject=header_text(mail.subject))

    def _answered(self, call: Call, mail: Outgoing) -> list[str]:
        """Whichever tool sends it, mail to an outsider or to anyone on the message is an answer."""
        if not (known := set(map(_person, call.run.correspondents))):
            return []
        return [
            _person(recipient)
            for recipient in mail.recipients
            if _person(recipient) in known or not self._mail.is_internal(recipient)
        ]

    def _needs_person(self, call: Call, mail: Outgoing, answered: list[str]) -> bool:
        """We mark all that we send as automatic, so an agent that gets another agent's mail cannot
        send any without a person. That keeps agents from mailing each other for ever."""
        mailbox = call.limits.package.spec.mailbox
        may_answer = call.run.letter and mailbox and mailbox.auto_reply_enabled
        query = "SELECT count(*) FROM sent WHERE agent = ? AND recipient = ? AND at > ?"
        counts = (self._db.value(query, call.run.agent, to, time.time() - 86400) for to in answered)
        return (
            call.run.is_automatic
            or (bool(answered) and not may_answer)
            or max(counts, default=0) >= MOST_ANSWERS_IN_A_DAY
            or len(mail.thread) >= LONGEST_THREAD
        )

    def _place(self, call: Call) -> tuple[str, int, int] | None:
        """Where the run's message is, if the agent still has that mailbox."""
        place: tuple[str, int, int] | None = self._db.execute(
            "SELECT address, validity, uid FROM letters JOIN bindings ON id = binding"
            " WHERE run = ?",
            call.run.id,
        ).fetchone()
        return place

    async def _original(self, call: Call) -> bytes:
        if place := self._place(call):
            address, validity, uid = place
            async with self._mailbox(address) as box:
                if box.validity == validity and (message := await box.message(uid)):
                    return message
        raise LookupError("the mail is no longer in the inbox")

    def _mailbox(self, address: str) -> AbstractAsyncContextManager[Mailbox]:
        account = self._mail.account(address)
        assert account
        return Mailbox.opened(self._directory.folder, address, account)


def _in_answer(mail: Outgoing, letter: Letter, tool: str, given: Json) -> Outgoing:
    subject = re.sub(r"^re:\s*", "", letter.subject, flags=re.I)
    if tool == "forward_email":
        return replace(mail, subject=f"Fwd: {letter.subject}")
    others = [one for one in letter.copied if one.lower() != mail.sender.lower()]
    cc = others if given.get("all") else []
    return replace(mail, to=letter.reply_to, cc=cc, subject=f"Re: {subject}", thread=letter.thread)


def _person(address: str) -> str:
    return re.sub(r"\+[^@]*", "", address.lower())
