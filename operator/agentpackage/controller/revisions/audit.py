"""The audit trail: one log line for each revision, approval, rejection, stop and drift.

Programs read these lines, so every one has the same keys, and a key keeps its meaning for good.
"""

import hashlib
import json
import logging
import re
from collections.abc import Sequence
from typing import Literal

from agentpackage.core.data import Json
from agentpackage.core.text import line
from agentpackage.resources.revision import WholeChange, fitted, stored_size
from agentpackage.resources.status import Person

log = logging.getLogger("agentpackage.audit")
# Whatever the log level is: raising it must not end the trail.
log.setLevel(logging.INFO)

Event = Literal["revision", "approval", "rejection", "stop", "drift"]

# Log collectors drop or split much longer lines.
MOST_CHANGE_BYTES = 48 * 2**10
FACTS = ("agent", "target", "version", "cause", "planId", "stopReason", "gitRevision")
# A log has more readers than a namespace, so what a team writes freely stays in its revisions.
PROSE = re.compile(
    r"\.(instructions|description|toolDescriptionOverride|designEvidence|parameters"
    r"|processingRules|output\.schema|runtime\.(tests|schedules))$"
)


def record(
    event: Event,
    subject: tuple[str, str | None, str],
    message: str,
    *,
    by: Person | None = None,
    changes: Sequence[WholeChange] = (),
    **facts: Json,
) -> None:
    """`subject` is a kind, a namespace and a name."""
    kind, namespace, name = subject
    changes = list(map(_without_prose, changes))
    kept = [change.wire() for change in changes]
    if stored_size(kept) > MOST_CHANGE_BYTES:
        kept = [change.wire() for change in fitted(changes, MOST_CHANGE_BYTES)]
    audit = {
        "event": event,
        "kind": kind,
        "namespace": namespace,
        "name": name,
        **{key: facts.get(key) for key in FACTS},
        "by": by and by.name,
        "verified": by and by.verified,
        "widens": any(change.widens for change in changes),
        "changes": kept,
        "omitted": len(changes) - len(kept),
    }
    resource = f"{kind} {namespace}/{name}" if namespace else f"{kind} {name}"
    log.info("%s", line(message), extra={"resource": resource, "audit": audit})


def _without_prose(change: WholeChange) -> WholeChange:
    if not PROSE.search(change.path):
        return change
    return change.model_copy(update={"from_": _hashed(change.from_), "to": _hashed(change.to)})


def _hashed(value: Json) -> str | None:
    if value is None:
        return None
    text = value if isinstance(value, str) else json.dumps(value, sort_keys=True)
    sha256 = hashlib.sha256(text.encode(errors="replace")).hexdigest()
    return f"sha256:{sha256} ({len(text):,} characters)"
