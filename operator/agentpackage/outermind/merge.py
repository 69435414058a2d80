"""What an apply leaves of the live agent: the sticky values, and the ignored ones."""

from collections.abc import Collection

from agentpackage.core.data import Json, at, put
from agentpackage.core.model import fields
from agentpackage.outermind.document import Package, Sme

AUTONOMY = "spec.agent.autonomy.level"
STICKY = (
    AUTONOMY,
    *(
        f"spec.agent.sme.{path}"
        for path, field in fields(Sme).items()
        if field.default is None and "." not in path
    ),
)
# A value inside one of these cannot be carried over unless both sides have the section.
SECTIONS = ("spec.agent.sme", "spec.mailbox", "spec.designEvidence")


def sticky_values(document: Json) -> dict[str, Json]:
    return {path: value for path in STICKY if (value := at(document, path)) is not None}


def merge(declared: Package, live: Package | None, ignore: Collection[str]) -> Package:
    if live is None:
        return declared
    document, current = declared.wire(), live.wire()
    kept = [path for path in STICKY if at(document, path) is None] + list(ignore)
    merged = document
    for path in kept:
        parents = [section for section in SECTIONS if path.startswith(f"{section}.")]
        if all(at(document, parent) and at(current, parent) for parent in parents):
            merged = put(merged, path, at(current, path))
    return declared if merged == document else Package.model_validate(merged)
