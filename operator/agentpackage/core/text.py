"""Text from users and platforms, made safe for a status, an Event, a log or a terminal."""

import json
import re

from agentpackage.core.data import Json, digest

VALUE_LIMIT = 120
MESSAGE_LIMIT = 500
_SHORTENED = re.compile(r".{39}… \([\d,]+ characters, [0-9a-f]{8}\)")


def printable(text: str) -> str:
    """Spell out control, direction and invisible characters, so that they cannot act or hide."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def line(text: str, limit: int = MESSAGE_LIMIT) -> str:
    """One printable line of at most `limit` characters."""
    shown = printable(text[: limit + 1])
    return shown if len(shown) <= limit else f"{shown[: limit - 1]}…"


def summary(value: Json) -> str:
    """A value in a few words. Two long texts that differ get different summaries."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    if len(text) <= VALUE_LIMIT:
        return printable(text)
    return f"{line(text, 40)} ({len(text):,} characters, {digest(text)[:8]})"


def is_summary(value: Json) -> bool:
    """Whether it looks like what `summary` makes of a long value."""
    return isinstance(value, str) and bool(_SHORTENED.fullmatch(value))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
