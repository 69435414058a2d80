"""Changes that no platform sees, but a reviewer must: they decide what later gets through unseen.

Whatever differs here widens, unless a rule says otherwise. So a new field is never overlooked.
"""

from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from typing import get_args

from agentpackage.core.ceiling import Autonomy, Reach
from agentpackage.core.data import Json, at, join
from agentpackage.core.effects import Judge, exact, ladder, limit, neutral, unordered
from agentpackage.core.plan import Change, Effect
from agentpackage.core.run_options import POLICIES
from agentpackage.resources import names
from agentpackage.resources.sync import Approval


def _bound(judge: Judge) -> Judge:
    """Left out, a ceiling's bound limits nothing."""

    def with_absent(old: Json, new: Json) -> Effect:
        return Effect.WIDENS if new is None else Effect.NARROWS if old is None else judge(old, new)

    return with_absent


def _subset(old: Json, new: Json) -> Effect:
    if set(new) == set(old):
        return Effect.NEUTRAL
    return Effect.NARROWS if set(new) < set(old) else Effect.WIDENS


def _entitling(old: Json, new: Json) -> Effect:
    return Effect.WIDENS if new is None else _subset(old or [], new)


def _stop(old: Json, new: Json) -> Effect:
    return Effect.WIDENS if new is None else Effect.NARROWS if old is None else Effect.NEUTRAL


def _floor(old: Json, new: Json) -> Effect:
    return Effect.WIDENS if new < old else Effect.NEUTRAL


APPROVAL = ladder(*reversed(get_args(Approval)))
LISTS = ("tools", "knowledgeSources", "models", "projects", "reviewPolicies")
CEILING, REQUIRE = "spec.access*.ceiling", "spec.access*.require"
# The first pattern that matches a path counts.
RULES: Mapping[str, Judge] = {
    f"metadata.annotations.{names.STOP}": _stop,
    **{f"metadata.annotations.{name}": neutral for name in (names.SYNC, *names.GIT_REVISIONS)},
    # These tell the operator or a GitOps tool how to treat the resource, or whether to apply it.
    **{
        f"metadata.*{domain}/*": unordered
        for domain in (names.GROUP, "argoproj.io", "fluxcd.io", "config.kubernetes.io")
    },
    "metadata.annotations.helm.sh/*": unordered,
    "metadata.annotations.*": neutral,
    "metadata.labels.*": neutral,
    "spec.sync.approval": APPROVAL,
    "spec.sync.onDrift": ladder("Correct", "Report"),
    "spec.sync.onDelete": ladder("Deactivate", "Orphan"),
    "spec.sync.suspend": ladder(False, True),
    "spec.sync.historyLimit": _floor,
    "spec.reason": neutral,
    "spec.approval": APPROVAL,
    "spec.checkIntervalSeconds": limit(),
    "spec.requestsPerSecond": _floor,
    # Before the next ones, since a label's key could be spelt like them.
    "spec.access*.namespaceSelector.*": unordered,
    "spec.access*.approval": APPROVAL,
    # These two also say what is a team's own, so even a first bound gives it something.
    f"{CEILING}.names": _entitling,
    f"{CEILING}.mailboxes": _entitling,
    **{f"{CEILING}.{name}": _bound(_subset) for name in LISTS},
    f"{CEILING}.outbound.*": _bound(ladder(*get_args(Reach))),
    f"{CEILING}.limits.*": _bound(limit()),
    f"{CEILING}.autonomy": _bound(ladder(*get_args(Autonomy))),
    f"{CEILING}.capabilities.smeInvocationPolicyModes": _subset,
    f"{CEILING}.capabilities.*": ladder(False, True),
    CEILING: lambda old, new: _bound(unordered)(
        old or at(new, "names") or at(new, "mailboxes"), new
    ),
    f"{REQUIRE}.supervisor": ladder(True, False),
    f"{REQUIRE}.reviewPolicies": _bound(_subset),
    f"{REQUIRE}.afterUntrusted": ladder(*POLICIES),
    f"{REQUIRE}.*": lambda old, new: _subset(new, old),
    REQUIRE: _bound(unordered),
}
# The rest of `metadata` is the server's. Another name or namespace makes another resource, which
# has other approvers and another ceiling, and lacks a stop that was set by hand.
METADATA = ("name", "namespace", "finalizers", "ownerReferences")


def of_metadata(old: Json, new: Json) -> Iterator[Change]:
    def written(resource: Json) -> Json:
        maps = {key: at(resource, f"metadata.{key}") or {} for key in ("labels", "annotations")}
        return {key: at(resource, f"metadata.{key}") or None for key in METADATA} | maps

    return changes("metadata", written(old), written(new))


def changes(path: str, old: Json, new: Json) -> Iterator[Change]:
    """Both sides are valid, and have their defaults."""
    if exact(old) == exact(new):
        return
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from changes(join(path, key), old.get(key), new.get(key))
    elif path == "spec.access" and old and new and len(old) == len(new):
        for index, rules in enumerate(zip(old, new, strict=True)):
            yield from changes(join(path, index), *rules)
    else:
        judges = (judge for pattern, judge in RULES.items() if fnmatchcase(path, pattern))
        yield Change(path, old, new, next(judges, unordered)(old, new))
