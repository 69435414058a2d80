"""One agent, tool server or model, from a cluster or from a file, valid or not."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Generic

from agentpackage.core import limits
from agentpackage.core.data import Json, at, digest, join, put, within, without
from agentpackage.core.interfaces import Doc
from agentpackage.core.problem import Problem, invalid, unknown
from agentpackage.core.validation import check, did_you_mean
from agentpackage.resources import callers, names
from agentpackage.resources.kinds import PACKAGE_KIND, AgentKind
from agentpackage.resources.status import Caller, Status, read_status
from agentpackage.resources.sync import Sync

ROOT_FIELDS = ("apiVersion", "kind", "metadata", "spec", "status")


@dataclass(frozen=True)
class AgentResource(Generic[Doc]):
    kind: AgentKind[Doc]
    raw: dict[str, Json]
    # The AgentStops that hold it, each with its reason. Only the operator knows them.
    agent_stops: tuple[tuple[str, str], ...] = ()
    # The limit for which its spec was cut to an outline, if it was.
    cut_for: Problem | None = None
    # What its callerRefs stand for, once someone has looked them up.
    callers: tuple[Caller, ...] = ()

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
        return self.annotation(names.STOP) is not None or bool(self.agent_stops)

    @property
    def is_switching_off(self) -> bool:
        return self.is_stopped or self.is_deleted

    @property
    def asks_for_sync(self) -> bool:
        return self.annotation(names.SYNC) not in (None, self.status.last_handled_sync)

    @cached_property
    def status(self) -> Status:
        return read_status(self.raw)

    @cached_property
    def document(self) -> Json:
        return callers.with_ids(self.kind.to_document(self.raw), self.callers)

    @cached_property
    def digest(self) -> str:
        """Of the document. Argo CD's actions drop nulls from a spec, so one that differs from
        what was sent only by a null that means nothing has the digest of what was sent."""
        status, named = self.status, list(map(str, self.callers))
        own = digest(self.document, *named)
        sent = {record.digest for record in (status.applied, status.intent) if record}
        if not sent or own in sent:
            return own
        spellings = (digest(document, *named) for document in self.kind.synonyms(self.document))
        return next((found for found in spellings if found in sent), own)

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
        if problem := self.cut_for or self._beyond_limits_outside_document():
            return [problem]
        beyond = self.kind.format.beyond_limits(self.document)
        is_refused = beyond and not self._is_applied
        doc = beyond if is_refused else self.kind.format.parse_unlimited(self.document)
        problems = [self._hinted(p) for p in self.placed(doc)] if isinstance(doc, list) else []
        problems += self._outside_document()
        return problems or doc

    def limit_warnings(self) -> list[Problem]:
        """A spec that was applied before there were limits stays managed."""
        found = self.placed(self.kind.format.beyond_limits(self.document))
        return [replace(p, message=f"{p.message}; its next edit must mend this") for p in found]

    def bounded(self) -> "AgentResource[Doc]":
        """Itself or, if it is too large to handle, an outline that can be stopped and deleted."""
        problem = self._beyond_limits_outside_document()
        if (
            not problem
            and (inside := limits.of_any_document(self.document))
            and not self._is_applied
        ):
            [problem] = self.placed([inside])
        if problem is None:
            return self
        return replace(
            self, raw={**outline(self.raw), "status": self.raw["status"]}, cut_for=problem
        )

    def after_write(self, stored: Json) -> "AgentResource[Doc]":
        """With what we wrote. What a user has asked for meanwhile is for the next reconcile."""
        written = {
            key: stored["metadata"].get(key, []) for key in ("resourceVersion", "finalizers")
        }
        return replace(
            self, raw={**self.raw, "metadata": self.metadata | written, "status": stored["status"]}
        )

    @property
    def _is_applied(self) -> bool:
        try:
            return self.status.applied is not None and self.status.applied.digest == self.digest
        except RecursionError:
            return False

    def _beyond_limits_outside_document(self) -> Problem | None:
        rest = {**without(self.raw, *ROOT_FIELDS), "spec": {"sync": at(self.raw, "spec.sync")}}
        return limits.of_any_document(put(rest, callers.REFS, at(self.raw, callers.REFS)))

    def placed(self, problems: Iterable[Problem]) -> list[Problem]:
        return [replace(p, path=self.written_path(p.path)) for p in problems]

    def written_path(self, document_path: str) -> str:
        """Where the author wrote a field of the vendor's document."""
        path = self.kind.resource_path(document_path)
        section = at(self.raw, "spec.package")
        is_named = isinstance(section, dict) and "name" in section
        return "metadata.name" if path == "spec.package.name" and not is_named else path

    def _parse_sync(self) -> Sync | list[Problem]:
        spec = self.raw.get("spec")
        return check(self.kind.sync, spec.get("sync", {}) if isinstance(spec, dict) else {})

    def _outside_document(self) -> Iterator[Problem]:
        for key in without(self.raw, *ROOT_FIELDS):
            yield unknown(key, did_you_mean(key, ROOT_FIELDS))
        if isinstance(problems := self._parse_sync(), list):
            yield from (replace(p, path=f"spec.sync.{p.path}".rstrip(".")) for p in problems)
        if self.kind is PACKAGE_KIND:
            yield from callers.problems(self.raw, self.sync.ignored())
        if self.agent_name != self.kind.format.name(self.document):
            message = f"cannot change; this resource has applied {self.agent_name}"
            yield invalid(self.kind.identity, message)

    def _hinted(self, problem: Problem) -> Problem:
        """`spec` has fields that the document lacks, and a typo may be meant for one of them."""
        parent, _, key = problem.path.rpartition(".")
        if problem.code == "unknown_field" and parent == callers.POLICY:
            return unknown(problem.path, did_you_mean(key, ("mode", "exceptions", callers.FIELD)))
        if problem.code != "unknown_field" or parent != "spec":
            return problem
        return unknown(join(parent, key), did_you_mean(key, self.kind.spec_schema()["properties"]))


def outline(raw: Json) -> Json:
    """The resource with just enough of its spec to find its agent, and to switch it off."""

    def picked(section: Json, *keys: str) -> Json:
        values = {key: section[key] for key in keys if isinstance(at(section, key), str | int)}
        return {
            k: v[: limits.LONGEST_NAME + 1] if isinstance(v, str) else v for k, v in values.items()
        }

    spec = raw.get("spec")
    sections = {
        "package": picked(at(spec, "package"), "name"),
        "sync": picked(
            at(spec, "sync"), *(str(field.alias) for field in Sync.model_fields.values())
        ),
    }
    kept = picked(spec, "id", "projectId") | {
        key: value for key, value in sections.items() if value
    }
    return {**picked(raw, "apiVersion", "kind"), "metadata": raw["metadata"], "spec": kept}
