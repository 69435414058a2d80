"""The kinds that the reconciler keeps: how each one's resource wraps its platform's document."""

import re
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, Generic

from agentpackage.core.data import Json, at, digest, join, put, within, without
from agentpackage.core.interfaces import Client, Doc, Kind
from agentpackage.core.model import Model
from agentpackage.core.schema import schema_of
from agentpackage.kindgi.definition import Definition
from agentpackage.kindgi.kind import DEFINITIONS
from agentpackage.outermind.document import Metadata, Package, Spec
from agentpackage.outermind.kind import PACKAGES
from agentpackage.resources import callers
from agentpackage.resources.connectors.documents import ModelSpec, ToolServerSpec
from agentpackage.resources.connectors.formats import MODELS, TOOL_SERVERS, C, Connectors
from agentpackage.resources.names import (
    AGENT_DEFINITION,
    AGENT_MODEL,
    AGENT_PACKAGE,
    AGENT_TOOL_SERVER,
    DNS_LABEL,
    ResourceType,
)
from agentpackage.resources.platform import Endpoint, PlatformSpec, Target
from agentpackage.resources.sync import PackageSync, Sync

if TYPE_CHECKING:
    from agentpackage.transport.http import Http


class AgentKind(ABC, Generic[Doc]):
    """Every method but `connect` takes raw input, which may have any shape."""

    api: ResourceType
    short_name: str
    vendor: str  # the AgentPlatform's section for this kind
    format: Kind[Doc]
    model: type[Doc]
    sync: type[Sync]
    identity: str  # the resource's field that names the agent
    # Whether even a small one can take long to validate or to plan.
    is_costly = False
    # Whether switching it off means sending a whole document.
    stops_by_applying = False
    # If not, it is a connector.
    is_agent = True

    @abstractmethod
    def to_document(self, resource: Json) -> Json: ...

    @abstractmethod
    def to_spec(self, document: Json) -> Json: ...

    @abstractmethod
    def resource_path(self, document_path: str) -> str: ...

    @abstractmethod
    def document_schema(self) -> Json:
        """The schema of `spec`, without `sync`."""

    @abstractmethod
    def connect(self, http: "Http", target: Target, export_path: str | None) -> Client[Doc]:
        """The clients are imported here, so that `validate` does not wait for aiohttp."""

    def document_path(self, resource_path: str) -> str:
        return resource_path

    def synonyms(self, document: Json) -> list[Json]:
        """The same document with and without each null that means nothing."""
        return []

    def project(self, document: Json, default: str) -> str:
        return ""

    def bind(self, doc: Doc, target: Target) -> Doc:
        """Fill in what the document may leave to the AgentPlatform."""
        return doc

    def endpoint(self, platform: PlatformSpec) -> Endpoint | None:
        found: Endpoint | None = getattr(platform, self.vendor)
        return found

    def target(self, platform: PlatformSpec, document: Json) -> Target | None:
        if (endpoint := self.endpoint(platform)) is None:
            return None
        default = platform.kindgi.project_id if platform.kindgi else ""
        return Target(endpoint.url, self.project(document, default))

    def to_resource(self, document: Json) -> Json:
        return {
            "apiVersion": self.api.api_version,
            "kind": self.api.kind,
            "metadata": {"name": object_name(self.format.name(document))},
            "spec": self.to_spec(document),
        }

    def spec_schema(self) -> Json:
        schema = self.document_schema()
        sync = {**schema_of(self.sync), "description": "How the operator treats this agent."}
        return {**schema, "properties": {**schema["properties"], "sync": sync}}


class PackageKind(AgentKind[Package]):
    """Kubernetes refuses `metadata.version`, so the document's metadata sits at `spec.package`."""

    api = AGENT_PACKAGE
    short_name = "apkg"
    vendor = "outermind"
    format = PACKAGES
    model = Package
    sync = PackageSync
    identity = "spec.package.name"
    stops_by_applying = True

    def to_document(self, resource: Json) -> Json:
        spec = callers.without_refs(resource).get("spec", {})
        metadata = spec.get("package", {}) if isinstance(spec, dict) else {}
        if isinstance(metadata, dict):
            metadata = {"name": at(resource, "metadata.name"), **metadata}
        return {
            **{key: resource[key] for key in ("apiVersion", "kind") if key in resource},
            "metadata": metadata,
            "spec": without(spec, "package", "sync") if isinstance(spec, dict) else spec,
        }

    def to_spec(self, document: Json) -> Json:
        return {"package": document["metadata"], **document["spec"]}

    def resource_path(self, document_path: str) -> str:
        return _moved(document_path, "metadata", "spec.package") or "spec"

    def document_path(self, resource_path: str) -> str:
        return _moved(resource_path, "spec.package", "metadata")

    def synonyms(self, document: Json) -> list[Json]:
        if not isinstance(lineage := at(document, "metadata.lineage"), dict):
            return []
        if lineage.get("sourceTenantId") is not None:
            return []
        spellings = (without(lineage, "sourceTenantId"), {**lineage, "sourceTenantId": None})
        return [put(document, "metadata.lineage", spelling) for spelling in spellings]

    def document_schema(self) -> Json:
        spec, metadata = schema_of(Spec), schema_of(Metadata)
        name = metadata["properties"]["name"]
        name = {**name, "description": f"{name['description']} Left out, metadata.name."}
        package = {
            **metadata,
            "description": "The document's metadata block.",
            "properties": {**metadata["properties"], "name": name},
            "required": ["version"],
        }
        properties = {"package": package, **spec["properties"]}
        whole = {**spec, "properties": properties, "required": ["package", *spec["required"]]}
        steps = callers.REFS.removeprefix("spec").replace(".", ".properties.").removeprefix(".")
        return put(whole, steps, callers.schema())

    def connect(self, http: "Http", target: Target, export_path: str | None) -> Client[Package]:
        from agentpackage.outermind.client import OutermindClient

        return OutermindClient(http, export_path)


class DefinitionKind(AgentKind[Definition]):
    api = AGENT_DEFINITION
    short_name = "adef"
    vendor = "kindgi"
    format = DEFINITIONS
    model = Definition
    sync = Sync
    identity = "spec.id"
    is_costly = True

    def to_document(self, resource: Json) -> Json:
        spec = resource.get("spec", {})
        return without(spec, "sync") if isinstance(spec, dict) else spec

    def to_spec(self, document: Json) -> Json:
        return document

    def resource_path(self, document_path: str) -> str:
        return join("spec", document_path) if document_path else "spec"

    def document_schema(self) -> Json:
        return schema_of(Definition)

    def project(self, document: Json, default: str) -> str:
        return str(at(document, "projectId") or default).lower()

    def bind(self, doc: Definition, target: Target) -> Definition:
        return doc.model_copy(update={"project_id": target.project}) if target.project else doc

    def connect(self, http: "Http", target: Target, export_path: str | None) -> Client[Definition]:
        from agentpackage.kindgi.api import Api
        from agentpackage.kindgi.client import KindgiClient

        return KindgiClient(Api(http), target.project)


class ConnectorKind(AgentKind[C]):
    vendor = "outermind"  # The embedded platform's routes for them are below that URL.
    sync = Sync
    identity = "metadata.name"
    is_costly = True
    is_agent = False
    format: Connectors[C]

    def __init__(
        self, api: ResourceType, short_name: str, format_: Connectors[C], spec: type[Model]
    ) -> None:
        self.api, self.short_name, self.format, self._spec = api, short_name, format_, spec
        self.model = format_.model

    def to_document(self, resource: Json) -> Json:
        spec = resource.get("spec", {})
        spec = without(spec, "sync") if isinstance(spec, dict) else spec
        return {"name": at(resource, "metadata.name"), "spec": spec}

    def to_spec(self, document: Json) -> Json:
        return document["spec"]

    def resource_path(self, document_path: str) -> str:
        return {"": "spec", "name": self.identity}.get(document_path, document_path)

    def document_schema(self) -> Json:
        return schema_of(self._spec)

    def connect(self, http: "Http", target: Target, export_path: str | None) -> Client[C]:
        from agentpackage.resources.connectors.client import ConnectorClient

        return ConnectorClient(http, self.format, self.api.plural)


PACKAGE_KIND = PackageKind()
DEFINITION_KIND = DefinitionKind()
TOOL_SERVER_KIND = ConnectorKind(AGENT_TOOL_SERVER, "atool", TOOL_SERVERS, ToolServerSpec)
MODEL_KIND = ConnectorKind(AGENT_MODEL, "amodel", MODELS, ModelSpec)
BY_WORD: dict[str, AgentKind[Any]] = {
    "package": PACKAGE_KIND,
    "definition": DEFINITION_KIND,
    "toolserver": TOOL_SERVER_KIND,
    "model": MODEL_KIND,
}
KINDS = tuple(BY_WORD.values())
BY_NAME = {kind.api.kind: kind for kind in KINDS}
AGENT_KINDS = tuple(kind for kind in KINDS if kind.is_agent)
CONNECTOR_KINDS: tuple[ConnectorKind[Any], ...] = (TOOL_SERVER_KIND, MODEL_KIND)


def object_name(agent_name: str) -> str:
    """A Kubernetes name for an agent. Names that must be respelt get a hash, to stay distinct."""
    if len(agent_name) <= 253 and re.fullmatch(rf"{DNS_LABEL}(\.{DNS_LABEL})*", agent_name):
        return agent_name
    words = re.findall("[a-z0-9]+", agent_name[:54].lower())
    return "-".join([*words, digest(agent_name)[:8]])


def file_name(word: str, name: str, *, is_shared: bool = False) -> str:
    """The file for a resource. `word` is its kind, and `is_shared` that both kinds have the name.

    Names that Windows or kustomize reserve get a prefix, and long ones are shortened.
    """
    is_taken = is_shared or re.match(r"(con|prn|aux|nul|com\d|lpt\d|kustomization)(\.|$)", name)
    stem = name if len(name) <= 100 else f"{name[:91]}-{digest(name)[:8]}"
    return f"{word}_{stem}.yaml" if is_taken else f"{stem}.yaml"


def _moved(path: str, old: str, new: str) -> str:
    return new + path.removeprefix(old) if within(path, old) else path
