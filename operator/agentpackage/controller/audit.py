"""The audit trail: one log line for each revision, approval, stop and drift.

Programs read these lines, so every one has the same keys, and a key keeps its meaning for good.
"""

import logging
from collections.abc import Sequence
from typing import Literal

from agentpackage.core.data import Json
from agentpackage.core.text import line
from agentpackage.resources.revision import WholeChange, fitted, stored_size
from agentpackage.resources.status import Person

log = logging.getLogger("agentpackage.audit")
# Whatever the log level is: raising it must not end the trail.
log.setLevel(logging.INFO)

Event = Literal["revision", "approval", "stop", "drift"]

# Log collectors drop or split much longer lines.
MOST_CHANGE_BYTES = 48 * 2**10
FACTS = ("agent", "target", "version", "cause", "planId", "stopReason", "gitRevision")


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
