"""Compares each declaration with its copy in the other checkout."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from agentpackage.cli.files import inputs
from agentpackage.cli.files.against import blockers, oversight, pairing, sides
from agentpackage.cli.files.against.pairing import Declared
from agentpackage.cli.files.against.sides import Side
from agentpackage.cli.files.references import References
from agentpackage.cli.files.review import Review, about, failure, review
from agentpackage.core.data import Json, at, within, without
from agentpackage.core.effects import Entries, grant
from agentpackage.core.interfaces import Absent, Live, Observation, Unknown
from agentpackage.core.plan import Change, Effect, widest_first
from agentpackage.core.planning import compare
from agentpackage.core.text import line
from agentpackage.manifests.files import Document
from agentpackage.manifests.manifest import Manifest, is_other_kind, parse_other_kind
from agentpackage.resources import callers
from agentpackage.resources.connectors.documents import Connector, ModelDocument
from agentpackage.resources.connectors.formats import touched
from agentpackage.resources.kinds import BY_WORD
from agentpackage.resources.names import AGENT_REVISION, AGENT_STOP

Agent = Manifest[Any]

# The effect on agents of creating a resource of this kind, and of deleting it. Any other kind
# widens both ways. Deleting an AgentPlatform, for example, leaves its agents unwatched.
EXISTENCE = {
    AGENT_STOP.kind: (Effect.NARROWS, Effect.WIDENS),
    AGENT_REVISION.kind: (Effect.WIDENS, Effect.NEUTRAL),
    "Namespace": (Effect.WIDENS, Effect.NEUTRAL),
}


def reviews(
    paths: Sequence[Path], base: Path, only: str | None, exclude: Sequence[str]
) -> list[Review]:
    with inputs.opening():
        old, new = sides.of(paths, base, exclude)
        found = blockers.between(old, new)
    inputs.note_skipped([d for d in new.given.foreign if not _governs(d, new)], new.given.skipped)
    paired = pairing.pair(list(_declared(old, new, only)), list(_declared(new, new, only)))
    # A folder holds all that is declared. A single file says nothing of what it leaves out.
    is_whole = not (base.is_dir() and None in new.roots.values())
    pairs = [pair for pair in paired.pairs if pair[1] or (is_whole and not found)]
    reviewed = (_with_users(_review(*pair), *pair, new) for pair in pairs)
    return [*reviewed, *map(failure, found + paired.blockers)]


def _declared(side: Side, new: Side, only: str | None) -> Iterator[Declared]:
    def folder(source: Document) -> Path | None:
        return name.parent if (name := side.shared_name(source.file)) else None

    for agent in map(References(side.given.agents).resolved, side.given.agents):
        if not only or agent.kind is BY_WORD[only]:
            identity = agent.kind.api.kind, agent.sync.platform, agent.name
            yield Declared(agent.source, identity, folder(agent.source), agent)
    for source in side.given.others:
        if is_other_kind(source.value) or _governs(source, new):
            namespace = str(at(source.value, "metadata.namespace") or "")
            where = namespace if source.value["kind"] == AGENT_REVISION.kind else ""
            identity = source.value["kind"], where, str(at(source.value, "metadata.name"))
            yield Declared(source, identity, folder(source))


def _governs(source: Document, side: Side) -> bool:
    """Whether it is a Namespace that may hold agents. Its labels pick their access rule."""
    if (at(source.value, "apiVersion"), at(source.value, "kind")) != ("v1", "Namespace"):
        return False
    namespaces = (at(agent.source.value, "metadata.namespace") for agent in side.given.agents)
    return any(not name or name == at(source.value, "metadata.name") for name in namespaces)


def _review(old: Declared | None, new: Declared | None) -> Review:
    moved = list(_moved(old, new)) if old and new else []
    if new and new.agent:
        return _agent(old.agent if old else None, new.agent, moved)
    if old and old.agent:
        return _deleted(old.agent)
    return _other_kind(old, new, moved)


def _with_users(found: Review, old: Declared | None, new: Declared | None, side: Side) -> Review:
    """For a tool server or a model: the agents in these files that its change touches."""
    declared = [one.agent for one in (old, new) if one and one.agent]
    docs = [agent.parsed for agent in declared if isinstance(agent.parsed, Connector)]
    if not (docs and found.changes):
        return found
    names = set(touched(docs[0], docs[-1], found.changes))

    def has_it(agent: Agent) -> bool:
        if isinstance(docs[0], ModelDocument):
            return not names.isdisjoint(at(agent.source.value, "spec.runtime.models") or names)
        return not names.isdisjoint(agent.kind.format.authority(agent.parsed).tools)

    valid = (a for a in side.given.agents if a.kind.is_agent and not isinstance(a.parsed, list))
    users = [a.name for a in valid if a.sync.platform == declared[0].sync.platform and has_it(a)]
    listed = line(", ".join(users), 2000) or "none"
    return replace(
        found, notes=[f"Agents in these files that {'it touches' if new else 'lose it'}: {listed}."]
    )


def _moved(old: Declared, new: Declared) -> Iterator[Change]:
    """Another folder may be applied to another cluster, or be the first that is applied at all."""
    if old.folder is not None and new.folder is not None and old.folder != new.folder:
        yield Change("", f"in {old.folder}/", f"in {new.folder}/", Effect.WIDENS)


def _agent(old: Agent | None, new: Agent, moved: list[Change]) -> Review:
    if errors := inputs.errors(new):
        return about(new, "Error", findings=errors)
    kind = new.kind.format
    observed: Observation[Any] = Absent()
    if old and inputs.errors(old):
        observed = Unknown("the other checkout's copy is not valid")
    elif old:
        observed = Live(old.parsed, kind.runs(old.parsed))
    comparison = compare(kind, new.parsed, observed, new.ignore, pins={})
    plan, more = comparison.plan(with_records=True), moved
    if old and comparison.live:
        plan = replace(plan, changes=tuple(_sticky_as_widening(c, new) for c in plan.changes))
        more = [*moved, *_outside_document(old, new), *_no_longer_ignored(old, new)]
    more = [*callers.between(old.callers if old else (), new.callers), *more]
    once_declared = kind.sticky(comparison.live) if comparison.live else {}
    return review(new, comparison, plan, once_declared, comparison.conflict(), sync_changes=more)


def _sticky_as_widening(change: Change, new: Agent) -> Change:
    """If the old file leaves out a sticky value, an earlier commit may have set it to anything.

    So a first cap or list counts as widening. A first level needs no such care: it is classed as
    narrowing only if it is the lowest.
    """
    is_sticky = change.old is None and change.path in new.kind.format.sticky(new.parsed)
    if is_sticky and change.effect is Effect.NARROWS and not isinstance(change.new, str):
        return replace(change, effect=Effect.WIDENS)
    return change


def _outside_document(old: Agent, new: Agent) -> Iterator[Change]:
    if old.resource and new.resource:
        yield from oversight.of_metadata(old.source.value, new.source.value)
    elif new.resource:
        yield Change("", "a vendor's document", "a resource, which is applied", Effect.WIDENS)
    elif old.resource:
        yield Change("", "a resource", "a vendor's document, beyond the operator", Effect.WIDENS)
    settings = (without(agent.sync.wire(), "ignore") for agent in (old, new))
    yield from oversight.changes("spec.sync", *settings)
    yield from Entries(grant).changes("spec.sync.ignore", old.sync.ignored(), new.sync.ignored())


def _no_longer_ignored(old: Agent, new: Agent) -> Iterator[Change]:
    """The old file's value was never applied, so the live one may be narrower than both."""
    assert not isinstance(new.parsed, list)
    for path in old.ignore:
        if not any(within(path, still) for still in new.ignore):
            declared = at(new.parsed.wire(), path)
            yield Change(new.path(path), "whatever is live", declared, Effect.WIDENS)


def _deleted(old: Agent) -> Review:
    if old.sync.on_delete == "Orphan" or old.sync.suspend:
        return about(old, "Delete", [Change("", "managed", "left running", Effect.NEUTRAL)])
    return about(old, "Delete", [Change("", "managed", "switched off", Effect.NARROWS)])


def _other_kind(old: Declared | None, new: Declared | None, moved: list[Change]) -> Review:
    subject = new or old
    assert subject
    kind, name, file = subject.identity[0], subject.identity[-1], str(subject.source.file)
    if new and kind != "Namespace" and (errors := inputs.errors_of_other_kind(new.source)):
        return Review(kind, name, file, "Error", findings=errors)
    created, deleted = EXISTENCE.get(kind, (Effect.WIDENS, Effect.WIDENS))
    if old and new:
        changes = widest_first([*moved, *_edits(old.source, new.source)])
        return Review(kind, name, file, "Update" if changes else "None", changes)
    path = "metadata.labels" if kind == "Namespace" else "spec"
    content = at(subject.source.value, path) or {}
    if new:
        return Review(kind, name, file, "Create", (Change(path, None, content, created),))
    return Review(kind, name, file, "Delete", (Change(path, content, None, deleted),))


def _edits(old: Document, new: Document) -> Iterator[Change]:
    if not is_other_kind(new.value):
        before, after = (at(side.value, "metadata.labels") or {} for side in (old, new))
        if before != after:
            yield Change("metadata.labels", before, after, Effect.WIDENS)
    elif inputs.errors_of_other_kind(old):
        yield Change("spec", "a copy that is not valid", new.value["spec"], Effect.WIDENS)
    else:
        yield from oversight.of_metadata(old.value, new.value)
        yield from oversight.changes("spec", _spec(old), _spec(new))


def _spec(valid: Document) -> Json:
    parsed = parse_other_kind(valid.value)
    assert not isinstance(parsed, list)
    return parsed.wire()
