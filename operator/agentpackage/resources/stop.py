"""The AgentStop: a stop that the teams whose agents it covers cannot lift."""

from collections.abc import Iterator, Mapping
from typing import Literal

from pydantic import Field

from agentpackage.core.data import Json, at
from agentpackage.core.model import Filled, Model
from agentpackage.core.problem import Problem, invalid
from agentpackage.core.validation import check
from agentpackage.resources.platform import Requirement, Selector, selector_problems
from agentpackage.resources.status import PlatformStatus
from agentpackage.resources.sync import ObjectName

SELECTORS = ("namespaceSelector", "selector")


class StopSelector(Selector):
    """Nothing in it may be empty, since an empty selector matches everything."""

    model_config = {"json_schema_extra": {"minProperties": 1}}

    match_labels: dict[str, str] = Field(
        {}, min_length=1, description="Labels that must all be there."
    )
    match_expressions: list[Requirement] = Field(
        [], min_length=1, description="Tests that must all pass."
    )


class StopSpec(Model):
    reason: Filled = Field(max_length=500, description="Why. Each stopped resource shows it.")
    platform: ObjectName | None = Field(None, description="Only agents on this AgentPlatform.")
    namespace_selector: StopSelector | None = Field(None, description="Only in these namespaces.")
    selector: StopSelector | None = Field(None, description="Only resources with these labels.")
    names: list[Filled] | None = Field(
        None,
        min_length=1,
        description="Only these: names of resources, or of agents on the platform.",
    )

    def covers(self, platform: str, names: set[str], namespace_labels: Mapping[str, str]) -> bool:
        """All but `selector`, which needs the resource's labels."""
        return (
            self.platform in (None, platform)
            and (self.names is None or not names.isdisjoint(self.names))
            and (
                self.namespace_selector is None or self.namespace_selector.matches(namespace_labels)
            )
        )


class HeldAgents(Model):
    kind: str = Field(description="AgentPackage or AgentDefinition.")
    platform: str = Field(description="The AgentPlatform.")
    target: str = Field(description="The URL and project.")
    namespace: str = Field(description="Where their resources were.")
    names: list[str] = Field(
        description="Each agent's name, as RESOURCE=AGENT if its resource's differs."
    )


class StillRunning(Model):
    agent: str = Field(description="Its resource or, if none is left, its name on the platform.")
    why: str = Field(description="Why it may still run.")


class StopStatus(PlatformStatus):
    matched: int | None = Field(None, description="How many agents it covers.")
    off: int | None = Field(None, description="How many of them are known to be off.")
    running: list[StillRunning] | None = Field(None, description="The first 100 of the others.")
    stops_orphans: bool | None = Field(
        None, description="Left out on one that 0.2.0 made, which only names orphans that run."
    )
    held: list[HeldAgents] | None = Field(
        None, description="The agents that it has covered. They stay covered until it is deleted."
    )


class _Resource(Model):
    api_version: Literal["agentpackage.dev/v1"]
    kind: Literal["AgentStop"]
    metadata: dict[str, Json]
    spec: StopSpec
    status: Json = None


def parse_stop(resource: Json) -> StopSpec | list[Problem]:
    parsed = check(_Resource, resource, _across_fields(resource))
    return parsed if isinstance(parsed, list) else parsed.spec


def _across_fields(resource: Json) -> Iterator[Problem]:
    for path in (f"spec.{name}" for name in SELECTORS):
        if at(resource, path) == {}:
            yield invalid(path, "must not be empty; leave it out to cover everything")
        yield from selector_problems(at(resource, path), path)
