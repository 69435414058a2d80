"""Reads a message as people send it. It runs in the sandbox, since anyone can write one."""

import base64
import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from email import message_from_bytes, policy
from email.message import EmailMessage

from markdownify import markdownify

from agentpackage.core.data import Json

LONGEST_TEXT = 50_000
LONGEST_HEADER = 500
MOST_NAMED = 50
_MESSAGE_ID = re.compile(r"<[!-;=?-~]{1,250}>")
_MACHINE = re.compile(r"(mailer-daemon|postmaster|no-?reply|do-?not-?reply)(@|$)", re.I)
_MARKS_OF_MACHINES = ("List-Id", "List-Post", "List-Unsubscribe", "X-Autoreply", "X-Autorespond")


@dataclass(frozen=True)
class Letter:
    """What is needed to answer a message. Field names are a stored format."""

    subject: str
    reply_to: list[str]
    # Who else was sent it.
    copied: list[str]
    # Any of its senders and recipients.
    correspondents: list[str]
    # The ids of its thread, with its own last.
    thread: list[str]
    is_automatic: bool


def read(encoded: str) -> dict[str, Json]:
    """`shown` is for the model."""
    message = message_from_bytes(base64.b64decode(encoded), policy=policy.default)
    if not (senders := _addresses(message, "From")):
        return {"error": "it has no sender"}
    ids = (str(message.get(name, "")) for name in ("References", "In-Reply-To", "Message-ID"))
    letter = Letter(
        _header(message, "Subject"),
        _addresses(message, "Reply-To") or senders,
        _addresses(message, "To", "Cc"),
        _addresses(message, "From", "Sender", "Reply-To", "To", "Cc"),
        list(dict.fromkeys(_MESSAGE_ID.findall(" ".join(ids))))[-MOST_NAMED:],
        _is_automatic(message, senders),
    )
    try:
        text = "\n\n".join(_texts(message))
    except LookupError as error:
        return {"error": str(error)}
    shown: Json = {name.lower(): _header(message, name) for name in ("From", "To", "Cc", "Date")}
    shown["subject"] = letter.subject
    shown["text"] = text[:LONGEST_TEXT] + "\n[The rest was cut off.]" * (len(text) > LONGEST_TEXT)
    names = (part.get_filename() for part in message.walk())
    shown["attachments"] = [name[:LONGEST_HEADER] for name in names if name][:MOST_NAMED]
    return {"letter": asdict(letter), "shown": shown}


def _header(message: EmailMessage, name: str) -> str:
    return str(message.get(name, ""))[:LONGEST_HEADER]


def _addresses(message: EmailMessage, *names: str) -> list[str]:
    headers = (header for name in names for header in message.get_all(name, ()))
    found = (one.addr_spec for header in headers for one in header.addresses)
    return [address[:LONGEST_HEADER] for address in dict.fromkeys(found)][: 4 * MOST_NAMED]


def _is_automatic(message: EmailMessage, senders: list[str]) -> bool:
    return (
        not re.match(r"no\b", str(message.get("Auto-Submitted", "no")), re.I)
        or _header(message, "Precedence").lower() in ("bulk", "junk", "list", "auto_reply")
        or _header(message, "Return-Path") == "<>"
        or message.get_content_type() == "multipart/report"
        or any(name in message for name in _MARKS_OF_MACHINES)
        or any(map(_MACHINE.match, senders))
    )


def _texts(part: EmailMessage) -> Iterator[str]:
    """What a mail program would show, forwarded messages included."""
    kind, children = part.get_content_type(), part.get_payload()
    if kind == "message/rfc822":
        inner = part.get_content()
        head = (f"{name}: {_header(inner, name)}" for name in ("From", "Date", "Subject"))
        yield "\n".join(["Forwarded message", *head])
        yield from _texts(inner)
    elif part.get_content_maintype() == "multipart":
        if not isinstance(children, list):
            raise LookupError("its parts cannot be told apart")
        texts = [list(_texts(child)) for child in part.iter_parts()]  # type: ignore[arg-type]
        is_choice = kind == "multipart/alternative"
        for found in [next(filter(any, texts), [])] if is_choice else texts:
            yield from found
    elif kind in ("text/plain", "text/html") and not (part.is_attachment() or part.get_filename()):
        data = part.get_payload(decode=True)
        assert isinstance(data, bytes)
        text = data.decode(part.get_content_charset("utf-8"), "replace")
        if kind == "text/html":
            text = markdownify(text, strip=["img"], escape_underscores=False)
        yield text.replace("\r\n", "\n").strip()
