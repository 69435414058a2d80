"""Plans as text, JSON or Markdown. What widens comes first."""

import difflib
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict

from agentpackage.cli.files.review import Review
from agentpackage.cli.output import emit_json, say
from agentpackage.core.data import Json
from agentpackage.core.plan import Change, Effect
from agentpackage.core.text import VALUE_LIMIT, count, printable, summary

Line = tuple[str, str | None]  # text and colour

MARKS: dict[str, Line] = {
    Effect.WIDENS: ("! widens ", "red"),
    Effect.NARROWS: ("  narrows", "green"),
    Effect.NEUTRAL: ("         ", None),
}
DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
# GitHub refuses a comment of more than 65,536 characters.
MARKDOWN_LIMIT = 60_000


def show(reviews: Sequence[Review], output: str) -> None:
    ordered = sorted(reviews, key=lambda review: (not review.has_errors, not review.widens))
    if output == "json":
        emit_json({"agents": [_json(review) for review in ordered], "summary": _totals(reviews)})
        return
    lines = [line for r in ordered if r.changes or r.findings for line in _lines(r)]
    if output == "markdown":
        lines = [(text, None) for text in _markdown([text for text, _ in lines], _total(reviews))]
    for text, colour in lines:
        say(text, colour)
    if output == "text":
        say(_total(reviews), bold=True)


def change_line(path: str, old: str | None, new: str | None, effect: str) -> Line:
    mark, colour = MARKS[effect]
    if old is not None and new is not None:
        what = f"{old or '(empty)'} -> {new or '(empty)'}"
    else:
        what = f"+ {new}" if old is None else f"- {old}"
    return f"{mark}  {path}: {what}" if path else f"{mark}  {what}", colour


def _lines(review: Review) -> Iterator[Line]:
    action = "" if review.action in ("None", "Error") else f": {review.action.lower()}"
    subject = (
        f"{review.kind} {summary(review.name)} ({review.file})" if review.kind else review.file
    )
    yield f"# {subject}{action}", "cyan"
    for change in review.changes:
        yield from _change(change)
    for finding in review.findings:
        yield (
            f"  {finding.severity:7}  {finding.text} [{finding.code}, line {finding.line}]",
            finding.colour,
        )
    yield "", None


def _change(change: Change) -> Iterator[Line]:
    old, new = change.old, change.new
    if isinstance(old, str) and isinstance(new, str) and _is_prose(change):
        mark, colour = MARKS[change.effect]
        yield f"{mark}  {change.path}:", colour
        rows = list(difflib.unified_diff(old.split("\n"), new.split("\n"), lineterm="", n=2))[2:]
        yield from ((f"{row[0]:>12}{row[1:]}", DIFF_COLOURS.get(row[0])) for row in rows)
    else:
        shown = (None if value is None else _value(value, change) for value in (old, new))
        yield change_line(change.path, next(shown), next(shown), change.effect)


def _value(value: Json, change: Change) -> str:
    """What gives authority is shown whole, however long: a summary could hide the point."""
    if change.effect is Effect.WIDENS and not isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)
    return summary(value)


def _is_prose(change: Change) -> bool:
    is_long = any("\n" in text or len(text) > VALUE_LIMIT for text in (change.old, change.new))
    return is_long or change.path.endswith("instructions")


def _markdown(lines: Sequence[str], total: str) -> Iterator[str]:
    """Users' text stands only inside a code fence, which is longer than any run of theirs."""
    yield f"**{total}**"
    if not lines:
        return
    kept, size = [], 0
    for text in map(printable, lines[:-1]):
        if (size := size + len(text) + 1) > MARKDOWN_LIMIT:
            break
        # The diff highlighter looks at the first column.
        kept.append(re.sub(r"^( {11})([-+])", r"\2\1", text))
    fence = "`" * max([3, *(len(run) + 1 for text in kept for run in re.findall("`+", text))])
    yield from ("", f"{fence}diff", *kept, fence)
    if left := len(lines) - 1 - len(kept):
        yield from ("", f"{count(left, 'more line')} did not fit. Run `agentpkg plan` to see them.")


def _totals(reviews: Sequence[Review]) -> dict[str, int]:
    actions = Counter(review.action for review in reviews)
    severities = Counter(finding.severity for review in reviews for finding in review.findings)
    return {
        "create": actions["Create"],
        "update": actions["Update"],
        "delete": actions["Delete"],
        "unchanged": actions["None"],
        "widening": sum(review.widens for review in reviews),
        "errors": severities["error"],
        "warnings": severities["warning"],
    }


def _total(reviews: Sequence[Review]) -> str:
    totals = _totals(reviews)
    parts = [f"{totals[verb]} to {verb}" for verb in ("create", "update", "delete") if totals[verb]]
    parts = [*(parts or ["no changes"]), f"{totals['unchanged']} unchanged"]
    notes = (
        [f"{count(totals['widening'], 'agent')} would gain authority"] if totals["widening"] else []
    )
    notes += [
        count(totals[f"{noun}s"], noun) for noun in ("error", "warning") if totals[f"{noun}s"]
    ]
    return f"Plan: {', '.join(parts)}." + (f" {', '.join(notes)}." if notes else "")


def _json(review: Review) -> Json:
    changes = [
        {"path": c.path, "from": c.old, "to": c.new, "effect": c.effect} for c in review.changes
    ]
    head = {"kind": review.kind, "name": review.name, "file": review.file, "action": review.action}
    findings = [asdict(finding) for finding in review.findings]
    return {**head, "widens": review.widens, "changes": changes, "findings": findings}
