"""The rules of a definition that span fields. They read raw input, which may have any shape."""

from collections.abc import Iterator

from agentpackage.core.data import Json, at, items_at, join
from agentpackage.core.problem import Problem, invalid, missing
from agentpackage.core.text import summary
from agentpackage.kindgi import template

APPROVERS = "conversationPolicy.hitl.separateApprover.overrides"
# For each source of retrieval: the field and the scope that belong only to the other one.
NOT_FOR = {"facts": ("roles", "same-segment"), "conversations": ("types", "tenant")}


def across_fields(raw: Json) -> Iterator[Problem]:
    yield from _instructions(raw)
    yield from _approvers(raw)
    for index, entry in enumerate(items_at(raw, "retrieval")):
        if isinstance(entry, dict):
            yield from _retrieval(entry, join("retrieval", index))
    block = at(raw, "modelSettings.id")
    if block and block in [at(entry, "id") for entry in items_at(raw, "settings")]:
        yield Problem("duplicate_entry", "modelSettings.id", f"{summary(block)} is in settings too")
    if isinstance(schema := at(raw, "output.schema"), dict):
        from agentpackage.kindgi import output  # jsonschema is slow to load, and rarely needed

        yield from output.problems(schema)


def _instructions(raw: Json) -> Iterator[Problem]:
    instructions = at(raw, "instructions")
    if isinstance(instructions, dict) and "parameters" in raw:
        yield invalid("parameters", "must be left out: a stored prompt declares its own")
    if isinstance(instructions, str) and (fault := template.unclosed(instructions)):
        yield invalid("instructions", f"is not a valid Liquid template: {fault}")


def _retrieval(entry: dict[str, Json], path: str) -> Iterator[Problem]:
    source = entry.get("source", "facts")
    if source not in list(NOT_FOR):
        return
    field, scope = NOT_FOR[source]
    if field in entry:
        yield invalid(join(path, field), f"must be left out when the source is {source}")
    if entry.get("scope") == scope:
        yield invalid(join(path, "scope"), f"cannot be {scope} when the source is {source}")
    if source == "facts" and "types" not in entry:
        yield missing(join(path, "types"), "is required when the source is facts")


def _approvers(raw: Json) -> Iterator[Problem]:
    if isinstance(overrides := at(raw, APPROVERS), dict):
        tools = [at(tool, "id") for tool in items_at(raw, "tools")]
        for tool in overrides:
            if tool not in tools:
                yield invalid(join(APPROVERS, tool), "is not one of this agent's tools")
