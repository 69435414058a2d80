"""`agentpkg plan --against`: another checkout stands in for the platform."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, get_args

from agentpackage.cli.files import inputs
from agentpackage.cli.files.review import Review, about, review
from agentpackage.core.effects import Entries, Section, Value, grant, ladder
from agentpackage.core.interfaces import Absent, Live, Observation, Unknown
from agentpackage.core.plan import Change, Effect
from agentpackage.core.planning import compare
from agentpackage.resources.kinds import BY_WORD
from agentpackage.resources.manifests import Manifest
from agentpackage.resources.sync import Approval

Agent = Manifest[Any]

# No platform sees `sync`, but a reviewer must: less oversight lets later changes through unseen.
SYNC = Section(
    "sync",
    {
        "approval": Value(ladder(*reversed(get_args(Approval)))),
        "onDrift": Value(ladder("Correct", "Report")),
        "onDelete": Value(ladder("Deactivate", "Orphan")),
        "suspend": Value(ladder(False, True)),
        "ignore": Entries(grant),
    },
)


def reviews(
    agents: Sequence[Agent],
    paths: Sequence[Path],
    base: Path,
    only: str | None,
    *,
    may_delete: bool,
) -> list[Review]:
    earlier: dict[tuple[str, ...], list[Agent]] = defaultdict(list)
    for old in inputs.read(_counterparts(paths, base)).agents:
        if not only or old.kind is BY_WORD[only]:
            earlier[_identity(old)].append(old)
    found = [_one(agent, _twin(agent, earlier.get(_identity(agent), []))) for agent in agents]
    # A folder holds all that is declared. A single file says nothing of what it leaves out.
    if may_delete and (base.is_file() or all(path.is_dir() for path in paths)):
        gone = earlier.keys() - map(_identity, agents)
        found += [_deleted(earlier[identity][0]) for identity in sorted(gone)]
    return found


def _counterparts(paths: Sequence[Path], base: Path) -> list[Path]:
    """`base` is the root of the other checkout, or else it stands for `paths` itself."""
    if all(not p.is_absolute() and p.parts and (base / p.parts[0]).exists() for p in paths):
        return [base / path for path in paths if (base / path).exists()]
    return [base]


def _identity(agent: Agent) -> tuple[str, ...]:
    return agent.kind.api.kind, agent.sync.platform, agent.name


def _twin(agent: Agent, candidates: Sequence[Agent]) -> Agent | None:
    """Staging and production may declare one name. The one whose path ends alike is meant."""

    def likeness(other: Agent) -> list[bool]:
        steps = zip(
            reversed(agent.source.file.parts), reversed(other.source.file.parts), strict=False
        )
        return [mine == theirs for mine, theirs in steps]

    return max(candidates, key=likeness, default=None)


def _one(agent: Agent, old: Agent | None) -> Review:
    if errors := inputs.errors(agent):
        return about(agent, "Error", findings=errors)
    kind = agent.kind.format
    observed: Observation[Any] = Absent()
    if old and isinstance(old.parsed, list):
        observed = Unknown("the other checkout's copy is not valid")
    elif old:
        observed = Live(old.parsed, kind.runs(old.parsed))
    comparison = compare(kind, agent.parsed, observed, agent.ignore)
    once_declared = kind.sticky(comparison.live) if comparison.live else {}
    sync = list(SYNC.changes("spec.sync", old.sync.wire(), agent.sync.wire())) if old else []
    plan = comparison.plan(with_records=True)
    return review(agent, comparison, plan, once_declared, comparison.conflict(), sync_changes=sync)


def _deleted(old: Agent) -> Review:
    if old.sync.on_delete == "Orphan" or old.sync.suspend:
        return about(old, "Delete", [Change("", "managed", "left running", Effect.NEUTRAL)])
    return about(old, "Delete", [Change("", "managed", "switched off", Effect.NARROWS)])
