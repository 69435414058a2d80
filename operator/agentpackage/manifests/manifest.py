"""Tells what a document in a user's file is: a resource, a vendor's document, or none of ours."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, Literal

from agentpackage.core.data import Json, at
from agentpackage.core.interfaces import Doc
from agentpackage.core.model import Model
from agentpackage.core.problem import Problem
from agentpackage.core.validation import check
from agentpackage.manifests import admission
from agentpackage.manifests.files import Document
from agentpackage.resources.agent import AgentResource
from agentpackage.resources.kinds import CONNECTOR_KINDS, DEFINITION_KIND, PACKAGE_KIND, AgentKind
from agentpackage.resources.names import AGENT_PLATFORM, AGENT_REVISION, AGENT_STOP, GROUP
from agentpackage.resources.platform import parse_platform
from agentpackage.resources.revision import RevisionSpec
from agentpackage.resources.status import Caller, PlatformStatus, Status
from agentpackage.resources.stop import StopStatus, parse_stop
from agentpackage.resources.sync import Sync

# A definition has no envelope. Other files have some of these fields too: a Grafana dashboard has
# `id` and `version`.
DEFINITION_MARKS = {
    "id",
    "version",
    "instructions",
    "capabilities",
    "retrieval",
    "guardrails",
    "tools",
}
COMMON_MARKS = {"id", "version", "tools"}
# Ours, but not agents.
OTHER_KINDS = (AGENT_PLATFORM.kind, AGENT_REVISION.kind, AGENT_STOP.kind)
_OUR_KINDS = (
    PACKAGE_KIND.api.kind,
    DEFINITION_KIND.api.kind,
    *(kind.api.kind for kind in CONNECTOR_KINDS),
    *OTHER_KINDS,
)
RESOURCE_MARKS = ("spec.package", "spec.sync", "metadata.namespace", "metadata.labels")

_OUR_WORDS = re.compile(
    r"Agent(Package|Definition|Platform|Revision|Stop|ToolServer|Model)|(agentpackage\.dev|outermind\.ai)/v\d"
    r"""|friendlyName["']?\s*:"""
    # A !!binary tag, in any spelling, could hold those words in base64.
    r"|[\s,:\[{]!(![b%]|<[t%])|%TAG\s"
)
_KEY = re.compile(r"""\b([a-z]{2,12})["']?[ \t]*:""")
_ESCAPE = re.compile(r"\\(?:x|u00|U000000)([0-9a-fA-F]{2})|\\[\r\n\x85\u2028\u2029]\s*")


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

    @property
    def callers(self) -> tuple[Caller, ...]:
        return self.resource.callers if self.resource else ()

    @cached_property
    def parsed(self) -> Doc | list[Problem]:
        if self.resource is None:
            return self.kind.format.parse(self.document)
        if self.kind is DEFINITION_KIND and self.source.value.get("kind") != self.kind.api.kind:
            # Its spec may be that of any kind, so nothing can be said of it.
            return [Problem("unsupported_kind", "kind", f"must be one of {', '.join(_OUR_KINDS)}")]
        parsed, problems = self.resource.parse(), list(self._envelope())
        if not isinstance(parsed, list):
            return problems or parsed
        explained = {problem.path for problem in problems}
        return [*problems, *(problem for problem in parsed if problem.path not in explained)]

    def path(self, document_path: str) -> str:
        return self.resource.written_path(document_path) if self.resource else document_path

    def placed(self, problems: list[Problem]) -> list[Problem]:
        return self.resource.placed(problems) if self.resource else problems

    def _envelope(self) -> Iterator[Problem]:
        """What the API server would refuse before the operator saw it."""
        value, api = self.source.value, self.kind.api
        if self.kind is not PACKAGE_KIND and value.get("apiVersion") != api.api_version:
            yield Problem("unsupported_api_version", "apiVersion", f"must be {api.api_version}")
        yield from admission.problems(value, Status)


class _Revision(Model):
    api_version: Literal["agentpackage.dev/v1"]
    kind: Literal["AgentRevision"]
    metadata: dict[str, Json]
    spec: RevisionSpec


def is_other_kind(value: Json) -> bool:
    return at(value, "kind") in OTHER_KINDS


def parse_other_kind(value: Json) -> Model | list[Problem]:
    """Its spec, or every problem with it."""
    parsed: Model | list[Problem]
    if value["kind"] == AGENT_PLATFORM.kind:
        parsed, refused = parse_platform(value), admission.problems(value, PlatformStatus)
    elif value["kind"] == AGENT_STOP.kind:
        parsed, refused = parse_stop(value), admission.problems(value, StopStatus)
    else:
        whole, refused = check(_Revision, value), admission.problems(value, None)
        parsed = whole if isinstance(whole, list) else whole.spec
    found = [*refused, *(parsed if isinstance(parsed, list) else [])]
    return list({problem.path: problem for problem in found}.values()) or parsed


def is_platform(value: Json) -> bool:
    return bool(at(value, "kind") == AGENT_PLATFORM.kind)


def recognise(source: Document) -> Manifest[Any] | None:
    """A document with a mistake in its envelope is still ours, so that the mistake is reported."""
    value = source.value
    if not isinstance(value, dict) or is_other_kind(value):
        return None
    group, kind = str(value.get("apiVersion")).partition("/")[0], value.get("kind")
    is_enveloped = "apiVersion" in value or "kind" in value
    for connector in CONNECTOR_KINDS:
        if kind == connector.api.kind and "." not in group.replace(GROUP, ""):
            return Manifest(source, connector, AgentResource(connector, value))
    if kind == DEFINITION_KIND.api.kind or (group == GROUP and kind != PACKAGE_KIND.api.kind):
        return Manifest(source, DEFINITION_KIND, AgentResource(DEFINITION_KIND, value))
    if kind == PACKAGE_KIND.api.kind or group == PACKAGE_KIND.api.group or _is_package(value):
        has_version = at(value, "metadata.version") is not None
        marks = ("spec.package",) if has_version else RESOURCE_MARKS
        is_resource = any(at(value, path) is not None for path in marks)
        resource = AgentResource(PACKAGE_KIND, value) if is_resource else None
        return Manifest(source, PACKAGE_KIND, resource)
    if not is_enveloped and _is_definition(set(value)):
        return Manifest(source, DEFINITION_KIND, None)
    return None


def may_be_ours(data: bytes) -> bool:
    """For a file that we cannot read. Another tool may, so look through UTF-16 and escapes."""
    text = data.replace(b"\0", b"").decode(errors="ignore")
    text = _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)) if escape[1] else "", text)
    return bool(_OUR_WORDS.search(text)) or _is_definition(set(_KEY.findall(text)))


def _is_definition(keys: set[str]) -> bool:
    marks = keys & DEFINITION_MARKS
    return {"id", "instructions"} <= marks or (len(marks) >= 3 and marks != COMMON_MARKS)


def _is_package(value: Json) -> bool:
    return at(value, "spec.agent.friendlyName") is not None
