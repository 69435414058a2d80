"""Whether the tools and guardrails that a definition names are there."""

from collections.abc import Collection, Iterator, Mapping

from agentpackage.core.problem import Problem, preflight
from agentpackage.core.text import summary
from agentpackage.kindgi import ranges
from agentpackage.kindgi.definition import Definition


def unresolved(
    definition: Definition, versions: Mapping[str, list[str]], absent_guardrails: Collection[str]
) -> Iterator[Problem]:
    """`versions` holds each tool's active versions. A tool that it lacks is not judged."""
    for index, tool in enumerate(definition.tools):
        if tool.id in versions and not ranges.max_satisfying(versions[tool.id], tool.version):
            offer = summary(", ".join(versions[tool.id]) or "none")
            message = f"no version of {summary(tool.id)} matches {tool.version}; published: {offer}"
            yield preflight("tool-version-unresolvable", f"tools[{index}].version", message)
    for index, guardrail in enumerate(definition.guardrails):
        if guardrail in absent_guardrails:
            message = f"the platform has no guardrail {summary(guardrail)}"
            yield preflight("unresolved-guardrail", f"guardrails[{index}]", message)
