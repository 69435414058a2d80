"""What the runtime needs to know of the platform that it is part of."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from agentpackage.kindgi.definition import Definition
from agentpackage.outermind.document import Package
from agentpackage.resources.run_settings import RunSettings
from agentpackage.runtime.failure import RunError
from agentpackage.transport.secrets import key_from

# A run names a definition by its id, and a package by this and its name.
PACKAGE_PREFIX = "package/"


@dataclass(frozen=True, eq=False)
class Agent:
    ref: str
    name: str
    version: str
    doc: Package | Definition
    is_running: bool
    agent_id: str | None = None
    project: str | None = None
    # A definition's tools, each with its pinned version. One that is no longer registered has None.
    pins: Mapping[str, str | None] = field(default_factory=dict)


class Directory(Protocol):
    folder: Path  # where the settings' files are

    def settings(self) -> RunSettings:
        """The same object until they change."""

    def own_files(self) -> list[Path]:
        """The file that holds the settings, and those that hold the platform's API keys."""

    def agent(self, ref: str) -> Agent | None:
        """As it is now. It is the same object until it changes."""

    def refs(self) -> Sequence[str]: ...

    def with_mailboxes(self) -> set[str]: ...


def read_secret(folder: Path, file: str) -> str:
    try:
        return key_from((folder / file).read_bytes())
    except OSError as error:
        cause = f"cannot be read: {str(error.strerror).lower()}"
    except ValueError as error:
        cause = str(error)
    raise RunError("key-unavailable", f"the platform's file {file} {cause}", outage=True)
