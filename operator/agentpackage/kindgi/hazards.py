"""What is valid in a definition, and is still likely to cost a run or a publish."""

from collections.abc import Iterator

from agentpackage.core.data import join
from agentpackage.core.problem import Problem
from agentpackage.core.run_options import schedules_of
from agentpackage.core.text import summary
from agentpackage.core.validation import did_you_mean, repeats
from agentpackage.kindgi import template
from agentpackage.kindgi.definition import BUILT_IN_VARIABLES, Definition

AUTO_CLOSE = "conversationPolicy.autoCloseAfterInactiveSeconds"
# Each hint compares a variable with every parameter.
MOST_HINTS = 10
TYPES = {"string": (str,), "date": (str,), "number": (int, float), "boolean": (bool,)}


def hazards(definition: Definition) -> Iterator[Problem]:
    yield from _undeclared_variables(definition)
    yield from _missing_parameters(definition)
    yield from _likely_refusals(definition)
    for index, parameter in enumerate(definition.parameters or []):
        if parameter.default is not None and type(parameter.default) not in TYPES[parameter.type]:
            message = f"{summary(parameter.default)} is not a {parameter.type}"
            yield Problem("default_of_wrong_type", join("parameters", index, "default"), message)
    for index, tool in repeats(tool.id for tool in definition.tools):
        message = f"{summary(tool)} is listed twice, and only the last range counts"
        yield Problem("duplicate_entry", join("tools", index, "id"), message)
    if (policy := definition.conversation_policy) and policy.auto_close_after_inactive_seconds:
        yield Problem("field_retired", AUTO_CLOSE, "is refused by Kindgi 0.1.10; remove it")


def _missing_parameters(definition: Definition) -> Iterator[Problem]:
    required = [one.name for one in definition.parameters or [] if one.is_required]
    for index, schedule in enumerate(schedules_of(definition.runtime)):
        if lacking := next((name for name in required if name not in schedule.parameters), None):
            message = f"has no value for {summary(lacking)}, so its runs fail"
            yield Problem("missing_parameter", join("runtime.schedules", index), message)


def _likely_refusals(definition: Definition) -> Iterator[Problem]:
    """These checks imitate the platform's libraries, so the platform has the last word."""
    found = []
    if isinstance(text := definition.instructions, str) and (fault := template.read(text).fault):
        found.append(("instructions", f"does not look like valid Liquid: {fault}"))
    if definition.output:
        from agentpackage.kindgi import output  # jsonschema is slow to load, and rarely needed

        found += [(doubt.path, doubt.message) for doubt in output.doubts(definition.output.schema_)]
    for path, message in found:
        yield Problem("may_be_refused", path, f"Kindgi may refuse this: it {message}")


def _undeclared_variables(definition: Definition) -> Iterator[Problem]:
    if not isinstance(definition.instructions, str):
        return
    declared = [*(p.name for p in definition.parameters or []), *BUILT_IN_VARIABLES]
    known = set(declared)
    used = template.read(definition.instructions).variables
    for index, variable in enumerate(name for name in used if name not in known):
        hint = did_you_mean(variable, declared) if index < MOST_HINTS else ""
        message = f"uses {summary(variable)}, which no parameter declares, so runs fail{hint}"
        yield Problem("undeclared_variable", "instructions", message)
