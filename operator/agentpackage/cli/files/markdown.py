"""A plan as one pull-request comment. If it is too long, what widens is the last to give way."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from agentpackage.cli.changes import INDENT
from agentpackage.core.text import count, line, printable

# GitHub refuses a comment of more than 65,536 characters.
LIMIT = 60_000
LONGEST_HEADING = 600
LONGEST_FENCE = 20
CUT = INDENT + "(not shown: {})"
CUT_SIZE = len(CUT.format("9,999,999 more lines")) + 1


@dataclass
class Entry:
    """A change or a finding, with the heading of its agent."""

    agent: str
    lines: list[str]
    is_vital: bool
    shown: int = 0

    def __post_init__(self) -> None:
        # The diff highlighter looks at the first column.
        self.lines = [re.sub(rf"^({INDENT})([-+])", r"\2\1", printable(row)) for row in self.lines]
        self.agent = line(self.agent, LONGEST_HEADING)
        self.lines[0] = line(self.lines[0], LONGEST_HEADING)


def comment(total: str, entries: Sequence[Entry]) -> Iterator[str]:
    """Users' text stands only inside a code fence, and no line of it starts with a backtick."""
    yield f"**{total}**"
    if not entries:
        return
    room = _fit([entry for entry in entries if entry.is_vital], LIMIT, set())
    named = {entry.agent for entry in entries if entry.shown}
    _fit([entry for entry in entries if not entry.is_vital], room, named)

    rows = list(_rows(entries))
    longest = max((len(run) for row in rows for run in re.findall("`+", row)), default=0)
    fence = "`" * min(max(longest + 1, 3), LONGEST_FENCE)
    yield from ("", f"{fence}diff", *rows, fence)
    if vital := sum(entry.is_vital and not entry.shown for entry in entries):
        yield from ("", f"**Not shown at all: {vital:,} of the widening changes and errors.**")
    if left := sum(len(entry.lines) - entry.shown for entry in entries):
        yield from ("", f"{count(left, 'more line')} did not fit. Run `agentpkg plan` to see them.")


def _fit(entries: Sequence[Entry], room: int, named: set[str]) -> int:
    """Every first line, and then the diffs, shortest first. It gives the room that is left."""
    for entry in entries:
        size = _size(entry.lines[0]) + CUT_SIZE * (len(entry.lines) > 1)
        size += 0 if entry.agent in named else _size(entry.agent) + 1
        if size <= room:
            entry.shown, room = 1, room - size
            named.add(entry.agent)
    for entry in sorted(entries, key=lambda entry: sum(map(len, entry.lines))):
        while 0 < entry.shown < len(entry.lines) and _size(entry.lines[entry.shown]) <= room:
            room -= _size(entry.lines[entry.shown])
            entry.shown += 1
    return room


def _size(row: str) -> int:
    """In UTF-8, which is never less than what a forge counts."""
    return len(row.encode()) + 1


def _rows(entries: Sequence[Entry]) -> Iterator[str]:
    agent = None
    for entry in (entry for entry in entries if entry.shown):
        if entry.agent != agent:
            yield from [""] * (agent is not None) + [agent := entry.agent]
        yield from entry.lines[: entry.shown]
        if left := len(entry.lines) - entry.shown:
            yield CUT.format(count(left, "more line"))
