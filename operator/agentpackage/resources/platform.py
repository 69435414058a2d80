"""The AgentPlatform: where a tenant is, which keys open it, and who may use it."""

import base64
import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field

from agentpackage.core.ceiling import Ceiling, covers
from agentpackage.core.data import Json, at, items_at, join
from agentpackage.core.interfaces import Doc, Kind
from agentpackage.core.model import Filled, Matches, Model, Number, Uuid, refusal
from agentpackage.core.problem import Problem, invalid, missing
from agentpackage.core.requirements import Requirements
from agentpackage.core.validation import check
from agentpackage.resources.sync import Approval, ObjectName
from agentpackage.transport import address
from agentpackage.transport.secrets import certificates_in

DEFAULT_INTERVAL = 300


def _url(url: str) -> str:
    if fault := address.fault(url):
        raise refusal(fault)
    return url.rstrip("/")


def _certificates(bundle: str) -> str:
    try:
        is_pem = "-----BEGIN" in bundle
        return certificates_in(bundle if is_pem else base64.b64decode(bundle).decode("latin-1"))
    except ValueError:
        raise refusal("must hold PEM certificates, as they are or in base64") from None


def _ascii(path: str) -> str:
    """To the API server, the pattern's \\w takes only ASCII."""
    if not path.isascii():
        raise refusal("must be ASCII")
    return path


ExportPath = Annotated[
    str,
    AfterValidator(_ascii),
    Matches(
        r"[\w/.~?=&-]*\{name\}[\w/.~?=&-]*", "must be a path below the URL, with {name} in it once"
    ),
]


def mailbox_key(address: str) -> str:
    return unicodedata.normalize("NFKC", address).strip().casefold()


class KeySecret(Model):
    name: ObjectName = Field(description="A Secret in the operator's own namespace.")
    key: Filled = Field("token", description="The entry that holds the API key.")


class Endpoint(Model):
    url: Annotated[str, AfterValidator(_url)] = Field(
        description="The API's base URL. Plain http is only for loopback and cluster Services."
    )
    key_secret: KeySecret = Field(description="The key for teams that have none of their own.")


class Outermind(Endpoint):
    export_path: ExportPath | None = Field(
        None, description="Where an agent is exported. Without it, live state is unknown."
    )


class Kindgi(Endpoint):
    project_id: Uuid = Field(description="The project of definitions that name none.")


class Requirement(Model):
    key: Filled = Field(description="The label.")
    operator: Literal["In", "NotIn", "Exists", "DoesNotExist"] = Field(description="The test.")
    values: list[str] = Field([], description="Required for In and NotIn, and only for them.")

    def matches(self, labels: Mapping[str, str]) -> bool:
        found = labels.get(self.key) in self.values if self.values else self.key in labels
        return found == (self.operator in ("In", "Exists"))


class Selector(Model):
    match_labels: dict[str, str] = Field({}, description="Labels that must all be there.")
    match_expressions: list[Requirement] = Field([], description="Tests that must all pass.")

    def matches(self, labels: Mapping[str, str]) -> bool:
        has_all = self.match_labels.items() <= labels.items()
        return has_all and all(test.matches(labels) for test in self.match_expressions)


class KeySecrets(Model):
    outermind: KeySecret | None = Field(None, description="The key for AgentPackages.")
    kindgi: KeySecret | None = Field(None, description="The key for AgentDefinitions.")


class Access(Model):
    namespace_selector: Selector = Field(Selector(), description="Left out, every namespace.")
    approval: Approval | None = Field(
        None, description="In place of the AgentPlatform's `approval`, for these namespaces."
    )
    key_secret: KeySecret | None = Field(
        None, description="These namespaces' own key, where the endpoints are one server."
    )
    key_secrets: KeySecrets = Field(KeySecrets(), description="Their own key for each vendor.")
    ceiling: Ceiling | None = Field(None, description="The most that their agents may be given.")
    require: Requirements | None = Field(None, description="The least that they must have.")

    def violations(self, kind: Kind[Doc], doc: Doc) -> list[Problem]:
        """Where an agent is above the ceiling, or short of a requirement."""
        excess = kind.exceeds(doc, self.ceiling) if self.ceiling else []
        return [*excess, *self.misses(kind, doc)]

    def misses(self, kind: Kind[Doc], doc: Doc) -> list[Problem]:
        return kind.misses(doc, self.require) if self.require else []

    def reserves(self, agent: str) -> bool:
        """Whether an admin has said that agents of such a name are these namespaces' own."""
        return self.ceiling is not None and covers(self.ceiling.names or [], agent)

    def names_mailbox(self, address: str) -> bool:
        """In full. A pattern says what may be bound, and not whose it is."""
        named = (self.ceiling and self.ceiling.mailboxes) or []
        return mailbox_key(address) in map(mailbox_key, named)

    def covers(self, agent: str, project: str) -> bool:
        return self.ceiling is None or self.ceiling.admits(agent, project)


class PlatformSpec(Model):
    outermind: Outermind | None = Field(None, description="Where AgentPackages go.")
    kindgi: Kindgi | None = Field(None, description="Where AgentDefinitions go.")
    approval: Approval = Field(
        "Widening", description="Which plans wait for a person, at least. An author can raise it."
    )
    tenant: Filled | None = Field(
        None,
        max_length=100,
        description="Any name. AgentPlatforms with one URL are one tenant, unless this differs.",
    )
    ca_bundle: Annotated[str, AfterValidator(_certificates)] | None = Field(
        None, description="PEM certificates to trust in place of the system's, or their base64."
    )
    check_interval_seconds: int = Field(
        DEFAULT_INTERVAL, ge=1, description="Between drift checks, and retries of what was refused."
    )
    requests_per_second: Number = Field(20, gt=0, description="The budget for each endpoint.")
    access: list[Access] | None = Field(
        None, description="The first rule that matches counts. Left out, every namespace may."
    )

    @property
    def has_two_servers(self) -> bool:
        urls = (endpoint.url for endpoint in (self.outermind, self.kindgi) if endpoint)
        return len({urlsplit(url).netloc for url in urls}) > 1

    def key_for(self, vendor: str, rule: Access) -> KeySecret | None:
        """None if the rule's one key could be either vendor's. It is then taken for Outermind's,
        and never sent to Kindgi."""
        own: KeySecret | None = getattr(rule.key_secrets, vendor)
        if not own and rule.key_secret and vendor == "kindgi" and self.has_two_servers:
            return None
        return own or rule.key_secret or getattr(self, vendor).key_secret

    def approval_for(self, rule: Access) -> Approval:
        return rule.approval or self.approval

    def access_for(self, labels: Mapping[str, str]) -> Access | None:
        if self.access is None:
            return _OPEN
        return next((rule for rule in self.access if rule.namespace_selector.matches(labels)), None)


_OPEN = Access()


class _Resource(Model):
    api_version: Literal["agentpackage.dev/v1"]
    kind: Literal["AgentPlatform"]
    metadata: dict[str, Json]
    spec: PlatformSpec
    status: Json = None


def parse_platform(resource: Json) -> PlatformSpec | list[Problem]:
    parsed = check(_Resource, resource, _across_fields(resource))
    return parsed if isinstance(parsed, list) else parsed.spec


def _across_fields(resource: Json) -> Iterator[Problem]:
    if at(resource, "spec.outermind") is None and at(resource, "spec.kindgi") is None:
        yield missing("spec", "needs outermind, kindgi or both")
    for index, rule in enumerate(items_at(resource, "spec.access")):
        path = join("spec.access", index, "namespaceSelector")
        yield from selector_problems(at(rule, "namespaceSelector"), path)


def selector_problems(selector: Json, path: str) -> Iterator[Problem]:
    for position, test in enumerate(items_at(selector, "matchExpressions")):
        if bool(at(test, "values")) != (at(test, "operator") in ("In", "NotIn")):
            here = join(path, "matchExpressions", position, "values")
            yield invalid(here, "is required for In and NotIn, and not allowed otherwise")


@dataclass(frozen=True)
class Target:
    """Where an agent lives. What was applied to one target says nothing about another."""

    url: str
    project: str = ""

    def __str__(self) -> str:
        return f"{self.url}#{self.project}" if self.project else self.url

    @classmethod
    def parse(cls, text: str) -> "Target":
        url, _, project = text.partition("#")
        return cls(url, project)


@dataclass(frozen=True, slots=True)
class Tenant:
    """What agents' names and mailboxes are unique in, whichever AgentPlatform leads there."""

    address: str
    name: str | None

    @classmethod
    def at(cls, target: Target | str, name: str | None) -> "Tenant":
        return cls(_in_one_spelling(str(target)), name)

    def may_be(self, other: "Tenant") -> bool:
        are_apart = self.name and other.name and self.name != other.name
        return self.address == other.address and not are_apart


@lru_cache(maxsize=256)
def _in_one_spelling(target: str) -> str:
    url = urlsplit(target)
    host = re.sub(r"(?<=\.svc)\.cluster\.local$", "", (url.hostname or "").rstrip("."))
    port = url.port or (443 if url.scheme == "https" else 80)
    return f"{'127.0.0.1' if host == 'localhost' else host}:{port}{url.path}#{url.fragment}"
