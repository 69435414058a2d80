"""Reads a message as people send it. It runs in the sandbox, since anyone can write one."""

import base64
import re
import sys
from collections.abc import Iterator
from email import message_from_bytes
from email.message import Message

from agentpackage.core.data import Json
from agentpackage.runtime.sandbox import headers
from agentpackage.runtime.sandbox.text import decoded, html_as_text

LONGEST_TEXT = 50_000
MOST_NAMED = 50
_MESSAGE_ID = re.compile(r"<[!-;=?-~]{1,250}>")
_PLACEHOLDER = "Retrieval using the IMAP4 protocol failed"
_SIGNATURE = re.compile(r"application/(x-)?(pkcs7|pgp)-signature")
# What holds the whole of a message, in a form that we cannot open.
_WRAPPED = {
    r"application/(x-)?pkcs7-mime": "it is S/MIME, with no clear text",
    r"application/pgp-encrypted": "it is encrypted",
    r"application/(vnd\.)?ms-tnef": "its text is in winmail.dat",
}


def read(encoded: str) -> dict[str, Json]:
    """`shown` is for the model, and `files` are attachments. The rest is for the run's input."""
    usual = sys.getrecursionlimit()
    sys.setrecursionlimit(10_000)  # Each <p> that is never closed is one level deeper.
    try:
        return _read(message_from_bytes(base64.b64decode(encoded)))
    except LookupError as error:
        return {"error": str(error)}
    finally:
        sys.setrecursionlimit(usual)


def _read(message: Message) -> dict[str, Json]:
    if headers.text(message, "Subject").startswith(_PLACEHOLDER):
        raise LookupError("Exchange gave a placeholder for it")
    if not (senders := headers.addresses(message, "From")):
        raise LookupError("it has no sender")
    ids = headers.raw(message, "References", "In-Reply-To", "Message-ID")
    mail = {
        "subject": headers.text(message, "Subject"),
        "sender": senders[0] if len(senders) == 1 else None,
        "reply_to": (reply_to := headers.addresses(message, "Reply-To") or senders),
        "copied": headers.addresses(message, "To", "Cc"),
        # With its own id last.
        "thread": list(dict.fromkeys(_MESSAGE_ID.findall(" ".join(ids))))[-MOST_NAMED:],
    }
    contents = list(_contents(message))
    text = "\n\n".join(one for one in contents if isinstance(one, str) and one)
    files = [one for one in contents if isinstance(one, dict)]
    for kind, why in _WRAPPED.items():
        if not text and any(re.fullmatch(kind, file["media_type"]) for file in files):
            raise LookupError(why)
    names = ("From", "Reply-To", "To", "Cc", "Date", "Subject")
    shown = {name.lower(): headers.text(message, name) for name in names}
    is_cut = len(text) > LONGEST_TEXT
    shown["text"] = f"{text[:LONGEST_TEXT]}\n[The rest was cut off.]" if is_cut else text
    return {
        "mail": mail,
        "correspondents": headers.addresses(message, "From", "Sender", "Reply-To", "To", "Cc"),
        "is_automatic": headers.is_automatic(message, reply_to),
        "shown": shown,
        "files": files[:MOST_NAMED],
        "is_cut": is_cut or len(files) > MOST_NAMED,
    }


def _contents(part: Message) -> Iterator[str | dict[str, Json]]:
    """The texts that a mail program would show, forwarded messages' included, and the files."""
    kind = part.get_content_type()
    children: Json = part.get_payload() if part.is_multipart() else None
    if kind == "message/delivery-status" or kind.endswith("/disposition-notification"):
        fields = (f"{k}: {headers.text(block, k)}" for block in children for k in block)
        yield "\n".join(["Delivery status", *fields])
    elif part.get_content_maintype() == "message" and children:
        inner = children[0]
        if headers.text(part, "Content-Transfer-Encoding").lower() == "base64":
            inner = message_from_bytes(base64.b64decode(inner.get_payload()))
        yield from _forwarded(inner)
    elif part.get_content_maintype() == "multipart":
        if children is None:
            raise LookupError("its parts cannot be told apart")
        forms = [list(_contents(child)) for child in children]
        if kind == "multipart/alternative":  # The last that has text is the one that is shown.
            has_text = (f for f in reversed(forms) if any(isinstance(i, str) and i for i in f))
            shown = next(has_text, [])
            forms = [f if f is shown else [i for i in f if isinstance(i, dict)] for f in forms]
        for form in forms:
            yield from form
    elif not _SIGNATURE.fullmatch(kind):
        yield from _leaf(part)


def _leaf(part: Message) -> Iterator[str | dict[str, Json]]:
    kind, charset = part.get_content_type(), part.get_content_charset()
    data: Json = part.get_payload(decode=True) or b""
    name = headers.file_name(part)
    if kind in ("text/plain", "text/html") and part.get_content_disposition() != "attachment":
        text = decoded(data, charset)
        yield (html_as_text(text) if kind == "text/html" else text).strip()
    elif name.lower().endswith(".eml"):
        yield from _forwarded(message_from_bytes(data))
    else:
        encoded = base64.b64encode(data).decode()
        yield {"name": name or f"({kind})", "media_type": kind, "data": encoded, "charset": charset}


def _forwarded(message: Message) -> Iterator[str | dict[str, Json]]:
    head = (f"{name}: {headers.text(message, name)}" for name in ("From", "Date", "Subject"))
    yield "\n".join(["Forwarded message", *head])
    yield from _contents(message)
