"""The files that a command was given, sorted by what they hold."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from agentpackage.cli.files.findings import Finding, located
from agentpackage.cli.output import CommandError, note, progress
from agentpackage.core.data import Json, at, put
from agentpackage.core.text import count, summary
from agentpackage.resources import files
from agentpackage.resources.files import Document
from agentpackage.resources.kinds import KINDS
from agentpackage.resources.manifests import Manifest, is_platform, recognise
from agentpackage.resources.platform import PlatformSpec, parse_platform
from agentpackage.resources.yaml_text import UnreadableError


@dataclass
class Inputs:
    agents: list[Manifest[Any]] = field(default_factory=list)
    others: list[Document] = field(default_factory=list)
    unreadable: list[Finding] = field(default_factory=list)


def read(paths: Sequence[Path]) -> Inputs:
    inputs = Inputs()
    for file in progress(files.find(paths), "Reading", from_count=500):
        try:
            documents = files.read(file)
        except OSError as error:
            raise CommandError(files.explain(file, error)) from None
        except UnreadableError as error:
            line, column = error.place or (1, 1)
            finding = Finding(
                str(file), line, column, "", "unreadable_file", "", f"the file {error}"
            )
            inputs.unreadable.append(finding)
            continue
        for document in documents:
            if manifest := recognise(document):
                inputs.agents.append(manifest)
            else:
                inputs.others.append(document)
    return inputs


def errors(manifest: Manifest[Any]) -> list[Finding]:
    problems = manifest.parsed if isinstance(manifest.parsed, list) else []
    return list(located(manifest.source, manifest.name, problems))


def note_skipped(documents: Sequence[Document]) -> None:
    if documents:
        kinds = Counter(summary(at(d.value, "kind") or f"in {d.file.name}") for d in documents)
        listed = ", ".join(f"{number} {kind}" for kind, number in kinds.most_common(6))
        more = ", and more" if len(kinds) > 6 else ""
        note(f"Skipped {count(len(documents), 'document')} of other kinds: {listed}{more}.")


def read_whole(file: Path) -> list[Document]:
    """For a file that a command cannot do without."""
    try:
        return files.read(file)
    except (OSError, UnreadableError) as error:
        raise CommandError(files.explain(file, error)) from None


def read_platform(file: Path, namespace: str | None = None) -> tuple[Json, PlatformSpec]:
    """`namespace` takes the place of $(POD_NAMESPACE) in its URLs."""
    found = [document for document in read_whole(file) if is_platform(document.value)]
    if len(found) != 1:
        raise CommandError(f"{file}: must hold one AgentPlatform, not {len(found)}")
    platform = found[0].value
    for path in (f"spec.{kind.vendor}.url" for kind in KINDS):
        if namespace and isinstance(url := at(platform, path), str):
            platform = put(platform, path, url.replace("$(POD_NAMESPACE)", namespace))
    if isinstance(spec := parse_platform(platform), list):
        lines = (f"{f.file}:{f.line}:{f.column}: {f.text}" for f in located(found[0], "", spec))
        raise CommandError("\n".join(lines))
    return platform, spec
