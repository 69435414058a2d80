"""One AgentPackage or AgentDefinition, from a cluster or from a file, valid or not."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Generic

from agentpackage.core.data import Json, at, digest, join, within, without
from agentpackage.core.interfaces import Doc
from agentpackage.core.problem import Problem, invalid, unknown
from agentpackage.core.validation import check, did_you_mean
from agentpackage.resources import names
from agentpackage.resources.kinds import AgentKind
from agentpackage.resources.status import Status, read_status
from agentpackage.resources.sync import Sync

ROOT_FIELDS = ("apiVersion", "kind", "metadata", "spec", "status")


@dataclass(frozen=True)
class AgentResource(Generic[Doc]):
    kind: AgentKind[Doc]
    raw: dict[str, Json]

    def __str__(self) -> str:
        return f"{self.kind.api.kind} {self.namespace}/{self.name}"

    @property
    def metadata(self) -> dict[str, Json]:
        found: dict[str, Json] = self.raw["metadata"]
        return found

    @property
    def name(self) -> str:
        return str(self.metadata["name"])

    @property
    def namespace(self) -> str:
        return str(self.metadata["namespace"])

    @property
    def uid(self) -> str:
        return str(self.metadata["uid"])

    @property
    def generation(self) -> int:
        return int(self.metadata["generation"])

    @property
    def path(self) -> str:
        return self.kind.api.path(self.namespace, self.name)

    @property
    def is_deleted(self) -> bool:
        return "deletionTimestamp" in self.metadata

    @property
    def has_finalizer(self) -> bool:
        return names.FINALIZER in self.metadata.get("finalizers", ())

    def annotation(self, name: str) -> str | None:
        found: str | None = self.metadata.get("annotations", {}).get(name)
        return found

    @property
    def is_stopped(self) -> bool:
        return self.annotation(names.STOP) is not None

    @property
    def asks_for_sync(self) -> bool:
        return self.annotation(names.SYNC) not in (None, self.status.last_handled_sync)

    @cached_property
    def status(self) -> Status:
        return read_status(self.raw)

    @cached_property
    def document(self) -> Json:
        return self.kind.to_document(self.raw)

    @cached_property
    def digest(self) -> str:
        """Of the document. Argo CD's actions drop nulls from a spec, so one that differs from
        what was sent only by a null that means nothing has the digest of what was sent."""
        own, status = digest(self.document), self.status
        sent = {record.digest for record in (status.applied, status.intent) if record}
        if not sent or own in sent:
            return own
        return next((d for d in map(digest, self.kind.synonyms(self.document)) if d in sent), own)

    @property
    def agent_name(self) -> str:
        """Once applied, a resource stays with its agent, whatever its spec is made to say."""
        applied = self.status.applied
        return applied.name if applied else self.kind.format.name(self.document)

    @cached_property
    def sync(self) -> Sync:
        """The settings that are valid. A stop or a deletion cannot wait for the others."""
        parsed = self._parse_sync()
        if not isinstance(parsed, list):
            return parsed
        raw = at(self.raw, "spec.sync")
        raw = raw if isinstance(raw, dict) else {}
        faulty = [key for key in raw if any(within(problem.path, key) for problem in parsed)]
        return self.kind.sync.model_validate(without(raw, *faulty))

    @property
    def ignore(self) -> list[str]:
        return [self.kind.document_path(path) for path in self.sync.ignored()]

    def parse(self) -> Doc | list[Problem]:
        """The vendor's document, or every problem with the resource, by the resource's paths."""
        doc = self.kind.format.parse(self.document)
        problems = [self._hinted(p) for p in self.placed(doc)] if isinstance(doc, list) else []
        problems += self._outside_document()
        return problems or doc

    def placed(self, problems: Iterable[Problem]) -> list[Problem]:
        return [replace(p, path=self.kind.resource_path(p.path)) for p in problems]

    def _parse_sync(self) -> Sync | list[Problem]:
        spec = self.raw.get("spec")
        return check(self.kind.sync, spec.get("sync", {}) if isinstance(spec, dict) else {})

    def _outside_document(self) -> Iterator[Problem]:
        for key in without(self.raw, *ROOT_FIELDS):
            yield unknown(key, did_you_mean(key, ROOT_FIELDS))
        if isinstance(problems := self._parse_sync(), list):
            yield from (replace(p, path=f"spec.sync.{p.path}".rstrip(".")) for p in problems)
        if self.agent_name != self.kind.format.name(self.document):
            message = f"cannot change; this resource has applied {self.agent_name}"
            yield invalid(self.kind.identity, message)

    def _hinted(self, problem: Problem) -> Problem:
        """`spec` has fields that the document lacks, and a typo may be meant for one of them."""
        parent, _, key = problem.path.rpartition(".")
        if problem.code != "unknown_field" or parent != "spec":
            return problem
        return unknown(join(parent, key), did_you_mean(key, self.kind.spec_schema()["properties"]))
