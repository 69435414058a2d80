"""Tells what a document in a user's file is: a resource, a vendor's document, or none of ours."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic

from agentpackage.core.data import Json, at
from agentpackage.core.interfaces import Doc
from agentpackage.core.problem import Problem, invalid, missing
from agentpackage.core.text import summary
from agentpackage.resources.agent import AgentResource
from agentpackage.resources.files import Document
from agentpackage.resources.kinds import DEFINITION_KIND, PACKAGE_KIND, AgentKind, object_name
from agentpackage.resources.names import AGENT_PLATFORM, AGENT_REVISION, AGENT_STOP, GROUP
from agentpackage.resources.sync import Sync

# A definition has no envelope. Any two of these fields mark one.
DEFINITION_MARKS = {
    "id",
    "version",
    "instructions",
    "capabilities",
    "retrieval",
    "guardrails",
    "tools",
}
OTHER_KINDS = (AGENT_REVISION.kind, AGENT_STOP.kind)
RESOURCE_MARKS = ("spec.package", "spec.sync", "metadata.namespace", "metadata.labels")


@dataclass(frozen=True)
class Manifest(Generic[Doc]):
    """An agent in a file. Paths that it gives out are those of the file."""

    source: Document
    kind: AgentKind[Doc]
    resource: AgentResource[Doc] | None

    @property
    def document(self) -> Json:
        return self.resource.document if self.resource else self.source.value

    @property
    def name(self) -> str:
        return self.kind.format.name(self.document)

    @property
    def sync(self) -> Sync:
        return self.resource.sync if self.resource else Sync()

    @property
    def ignore(self) -> list[str]:
        return self.resource.ignore if self.resource else []

    @cached_property
    def parsed(self) -> Doc | list[Problem]:
        if self.resource is None:
            return self.kind.format.parse(self.document)
        parsed, problems = self.resource.parse(), list(self._envelope())
        return [*problems, *parsed] if isinstance(parsed, list) else problems or parsed

    def path(self, document_path: str) -> str:
        return self.kind.resource_path(document_path) if self.resource else document_path

    def placed(self, problems: list[Problem]) -> list[Problem]:
        return self.resource.placed(problems) if self.resource else problems

    def _envelope(self) -> Iterator[Problem]:
        """What the API server would refuse before the operator saw it."""
        value, api = self.source.value, self.kind.api
        if self.kind is DEFINITION_KIND and value.get("apiVersion") != api.api_version:
            yield Problem("unsupported_api_version", "apiVersion", f"must be {api.api_version}")
        elif self.kind is DEFINITION_KIND and value.get("kind") != api.kind:
            yield Problem("unsupported_kind", "kind", f"must be {api.kind}")
        if (name := at(value, "metadata.name")) is None:
            yield missing("metadata.name")
        elif not isinstance(name, str) or object_name(name) != name:
            yield invalid("metadata.name", f"{summary(name)} is not a Kubernetes name")


def is_platform(value: Json) -> bool:
    return bool(at(value, "kind") == AGENT_PLATFORM.kind)


def recognise(source: Document) -> Manifest[Any] | None:
    """A document with a mistake in its envelope is still ours, so that the mistake is reported."""
    value = source.value
    if not isinstance(value, dict) or is_platform(value) or value.get("kind") in OTHER_KINDS:
        return None
    group, kind = str(value.get("apiVersion")).partition("/")[0], value.get("kind")
    is_enveloped = "apiVersion" in value or "kind" in value
    if kind == DEFINITION_KIND.api.kind or (group == GROUP and kind != PACKAGE_KIND.api.kind):
        return Manifest(source, DEFINITION_KIND, AgentResource(DEFINITION_KIND, value))
    if kind == PACKAGE_KIND.api.kind or group == PACKAGE_KIND.api.group or _is_package(value):
        has_version = at(value, "metadata.version") is not None
        marks = ("spec.package",) if has_version else RESOURCE_MARKS
        is_resource = any(at(value, path) is not None for path in marks)
        resource = AgentResource(PACKAGE_KIND, value) if is_resource else None
        return Manifest(source, PACKAGE_KIND, resource)
    if not is_enveloped and len(DEFINITION_MARKS & value.keys()) >= 2:
        return Manifest(source, DEFINITION_KIND, None)
    return None


def _is_package(value: Json) -> bool:
    return at(value, "spec.agent.friendlyName") is not None
