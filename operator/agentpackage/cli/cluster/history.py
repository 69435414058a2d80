"""`agentpkg history` and `agentpkg diff`. They read only revisions, which outlive a resource."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any

from agentpackage.cli import changes
from agentpackage.cli.cluster.selection import Selection, split
from agentpackage.cli.output import FINDINGS, FINE, CommandError, emit_json, note, say, table
from agentpackage.cluster import revisions as stored
from agentpackage.core.data import Json, put
from agentpackage.core.plan import Change, tally, widest_first
from agentpackage.core.planning import SWITCH_ON, SWITCHED_OFF
from agentpackage.core.text import summary
from agentpackage.core.validation import check_live
from agentpackage.kube.client import Kube
from agentpackage.resources.kinds import BY_NAME, AgentKind, object_name
from agentpackage.resources.revision import (
    Cause,
    RevisionSpec,
)

HEADINGS = ("REVISION", "TIME", "CAUSE", "VERSION", "BY", "GIT", "SUMMARY")


def history(selection: Selection, output: str) -> int:
    revisions = selection.with_cluster(partial(_read, selection))
    if output == "json":
        emit_json([_as_json(revision) for revision in revisions])
        return FINE
    heading, *rows = table([HEADINGS, *map(_row, revisions)])
    say(heading, bold=True)
    for revision, row in zip(revisions, rows, strict=True):
        say(row)
        for change in (change for change in revision.changes or [] if change.widens):
            old, new = (None if v is None else summary(v) for v in (change.from_, change.to))
            text, colour = changes.change_line(change.path, old, new, change.effect)
            say(f"  {text}", colour)
        if revision.omitted:
            say(f"  NOT SHOWN: {revision.omitted:,} more, which were too large to store", "yellow")
    if (first := revisions[0].number or 1) > 1:
        note(f"Revisions before {first} are no longer kept. The operator's log has them.")
    return FINE


def diff(selection: Selection, start: int | None, end: int | None, output: str) -> int:
    revisions = selection.with_cluster(partial(_read, selection))
    after = revisions[: _index(revisions, end, _last_change(revisions)) + 1]
    before = revisions[: _index(revisions, start, len(after) - 2) + 1]
    if not before and start is None and after[0].number != 1:
        raise CommandError(f"no revision before {after[0].number} is kept, to compare it with")
    kind = BY_NAME[revisions[0].resource.kind]
    found = _changes(kind, before, after)
    numbers = {"from": before[-1].number if before else 0, "to": after[-1].number}
    if output == "json":
        emit_json({**numbers, "changes": list(map(changes.as_json, found))})
    else:
        say(f"Revision {numbers['from']} -> {numbers['to']}: {tally(found)}", bold=True)
        changes.show(found)
    return FINDINGS if found else FINE


async def _read(selection: Selection, kube: Kube) -> list[RevisionSpec]:
    """Oldest first."""
    [given] = selection.names
    kinds, name = split(given)
    if object_name(name) != name:
        raise CommandError(f"{given} is not the name of a resource")
    found = await stored.read(kube, kinds, selection.namespace or kube.namespace, name)
    if not found:
        raise CommandError(f"{given} has no revisions in {selection.where(kube)}")
    if len({spec.resource.kind for spec in found}) > 1:
        raise CommandError(f"several kinds have this name; give one, as in package/{name}")
    return found


def _row(revision: RevisionSpec) -> Sequence[str]:
    why = f" ({revision.stop_reason})" if revision.stop_reason else ""
    return (
        str(revision.number),
        revision.time,
        revision.cause,
        (revision.applied and revision.applied.version) or "-",
        _who(revision),
        revision.git_revision or "-",
        revision.summary + why,
    )


def _who(revision: RevisionSpec) -> str:
    if revision.by:
        return revision.by.name + ("" if revision.by.verified else " (unverified)")
    return "(no name given)" if revision.plan_id or revision.cause == Cause.STOP else "-"


def _as_json(revision: RevisionSpec) -> Json:
    """With the keys of the audit lines."""
    wire = revision.wire()
    keys = ("number", "time", "cause", "target", "summary", "planId", "stopReason", "gitRevision")
    return {
        **revision.resource.wire(),
        **{key: wire.get(key) for key in keys},
        "version": revision.applied and revision.applied.version,
        "by": revision.by and revision.by.name,
        "verified": revision.by and revision.by.verified,
        "widens": any(change.widens for change in revision.changes or []),
        "changes": wire.get("changes", []),
        "omitted": revision.omitted or 0,
    }


def _index(revisions: Sequence[RevisionSpec], number: int | None, default: int) -> int:
    """-1 stands for the time before the first revision, which has the number 0."""
    indexes = {0: -1} | {revision.number: index for index, revision in enumerate(revisions)}
    if number is not None and number not in indexes:
        kept = ", ".join(str(revision.number) for revision in revisions)
        raise CommandError(f"there is no revision {number}; those that are kept are {kept}")
    return default if number is None else indexes[number]


def _changes(
    kind: AgentKind[Any], before: Sequence[RevisionSpec], after: Sequence[RevisionSpec]
) -> list[Change]:
    """Each side is the history up to a revision: a Stop or a Delete needs an earlier one's spec."""
    found = kind.format.changes(_spec(kind, before) if before else None, _spec(kind, after))
    if _is_off(before) != _is_off(after):
        found.append(SWITCHED_OFF if _is_off(after) else SWITCH_ON)
    return [replace(c, path=c.path and kind.resource_path(c.path)) for c in widest_first(found)]


def _spec(kind: AgentKind[Any], revisions: Sequence[RevisionSpec]) -> Any:
    document = next((_sent(r) for r in reversed(revisions) if r.document), None)
    if isinstance(parsed := check_live(kind.model, document), list):
        raise CommandError(f"the spec of revision {revisions[-1].number} is no longer kept")
    return parsed


def _sent(revision: RevisionSpec) -> Json:
    document = revision.document
    for kept in revision.kept or []:
        document = put(document, kept.path, kept.value)
    return document


def _last_change(revisions: Sequence[RevisionSpec]) -> int:
    """The newest that changed the spec. A drift correction usually does not."""
    sent = [
        (index, _sent(revision)) for index, revision in enumerate(revisions) if revision.document
    ]
    changed = [index for (_, old), (index, new) in pairwise([(0, None), *sent]) if old != new]
    return max(changed, default=len(revisions) - 1)


def _is_off(revisions: Sequence[RevisionSpec]) -> bool:
    return any(r.stop_reason is not None or r.ending == "Deactivated" for r in revisions[-1:])
