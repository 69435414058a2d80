"""The tool versions that a definition is pinned to. Each new version of it is pinned anew."""

from collections.abc import Iterator, Mapping

from agentpackage.core.plan import Change, Effect
from agentpackage.kindgi import ranges
from agentpackage.kindgi.definition import Definition

Pins = Mapping[str, str]


def changes(old: Definition | None, was: Pins, new: Definition, now: Pins) -> Iterator[Change]:
    """Another version is other code, so it widens. A pin that is not known may be another."""
    before, after = _each(old, was) if old else {}, _each(new, now)
    for tool, (version, is_known) in after.items():
        text = f"{tool} pinned to {version}"
        if tool not in before:  # Adding the tool is what widens.
            if tool in now:
                yield Change("tools", None, text, Effect.NEUTRAL)
        elif not is_known or before[tool] != (version, True):
            earlier, was_known = before[tool]
            earlier = earlier if was_known else f"{earlier} at that time"
            yield Change("tools", f"{tool} pinned to {earlier}", text, Effect.WIDENS)


def _each(definition: Definition, pins: Pins) -> dict[str, tuple[str, bool]]:
    found = {}
    for tool in definition.tools:
        version = pins.get(tool.id) or ranges.only_match(tool.version)
        found[tool.id] = version or f"the highest match of {tool.version}", bool(version)
    return found
