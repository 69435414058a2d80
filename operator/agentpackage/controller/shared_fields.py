"""The fields of a spec that a GitOps tool owns together with someone else.

Server-side apply removes a field only when its last owner lets go of it. So whatever was once
applied by hand as well would outlast the commit that removes it. Flux takes such fields over by
itself. For the other tools, the operator takes the field out of the other owner's set.
Of two tools, as after a move from one to the other, the later to write has its way.
"""

from agentpackage.core.data import Json, at, put

# Each group has its way over those after it, and all of them over any other manager.
GITOPS_MANAGERS = (("argocd-controller", "kustomize-controller", "helm-controller"), ("helm",))
SPEC = "fieldsV1.f:spec"


def unshared(metadata: Json) -> list[Json] | None:
    """`managedFields` without the sharing. None if there is none."""
    entries = metadata.get("managedFields", [])
    owners = [entry for entry in entries if at(entry, SPEC)]
    first = max(owners, key=_standing, default=None)
    if first is None or len(owners) < 2:
        return None
    kept = [
        put(entry, SPEC, _minus(at(entry, SPEC), at(first, SPEC)))
        if entry in owners and _standing(entry) < _standing(first)
        else entry
        for entry in entries
    ]
    return [entry for entry in kept if entry.get("fieldsV1")] if kept != entries else None


def _standing(entry: Json) -> tuple[int, str]:
    for rank, group in enumerate(reversed(GITOPS_MANAGERS), start=1):
        if entry["manager"] in group and entry["operation"] == "Apply":
            # It has no time if it came upon the object just as it wanted it.
            return rank, entry.get("time") or "now"
    return 0, ""


def _minus(ours: Json, theirs: Json) -> Json:
    """None if nothing is left. The key `.` stands for an object without its fields."""
    left = {key: _minus(ours[key], theirs[key]) if key in theirs else ours[key] for key in ours}
    left = {key: child for key, child in left.items() if child is not None}
    return left if left.keys() - {"."} else None
