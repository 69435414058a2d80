"""Takes back sticky values, which the platform would otherwise keep for good.

A value that the spec leaves out may be no wider than our last apply left it. Once a spec that set
it is replaced by one that does not, it may be no wider than its default either.
"""

from collections.abc import Collection

from agentpackage.core.data import Json, at, put, within
from agentpackage.core.interfaces import StickyBounds
from agentpackage.core.plan import Effect
from agentpackage.outermind.document import Package
from agentpackage.outermind.effects import PACKAGE, SME
from agentpackage.outermind.merge import AUTONOMY

SECTION = "spec.agent.sme"
CONTACT, ALTERNATE = f"{SECTION}.escalationContact", f"{SECTION}.alternateEscalationContact"
# Outermind does not publish its defaults. These are the embedded platform's.
LEVEL, TIMEOUT_SECONDS, DEEPEST_CHAIN = "approve_all", 3600, 3
DEFAULTS: dict[str, Json] = {
    AUTONOMY: LEVEL,
    f"{SECTION}.knowledgeAccessLevel": "own",
    f"{SECTION}.defaultTimeoutSeconds": TIMEOUT_SECONDS,
    f"{SECTION}.maxNestingDepth": DEEPEST_CHAIN,
    # Any value of these two is narrower than none.
    f"{SECTION}.autoEscalateAfterHours": None,
    f"{SECTION}.escalationTypes": None,
}
# The sticky values that bear on authority.
BOUNDED = (*DEFAULTS, ALTERNATE)


def taken_back(
    declared: Package, merged: Package, ignore: Collection[str], bounds: StickyBounds
) -> Package:
    agent = declared.spec.agent
    if not agent.sme and agent.autonomy and agent.autonomy.level:
        return merged
    written, document = declared.wire(), merged.wire()
    bounded = document
    for path in BOUNDED if merged.spec.agent.sme else [AUTONOMY]:
        value, default = at(document, path), default_of(document, path)
        is_left_out = at(written, path) is None and not any(within(path, p) for p in ignore)
        was_set = value is not None or path in bounds.last or path in bounds.granted
        most = bounds.last.get(path, default)
        if path in bounds.granted and default is not None and _widens(path, default, most):
            most = default
        if is_left_out and was_set and most is not None and _widens(path, most, value):
            bounded = put(bounded, path, most)
    return merged if bounded is document else Package.model_validate(bounded)


def default_of(document: Json, path: str) -> Json:
    """An apply cannot remove a value, so "no alternate" is spelt as the first contact."""
    return at(document, CONTACT) if path == ALTERNATE else DEFAULTS.get(path)


def _widens(path: str, old: Json, new: Json) -> bool:
    rule = PACKAGE.rules[path] if path == AUTONOMY else SME[path.removeprefix(f"{SECTION}.")]
    return any(change.effect is Effect.WIDENS for change in rule.changes(path, old, new))
