"""A platform that a command reaches by itself, with a URL and a key."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from agentpackage.cli.output import CommandError, note
from agentpackage.core.data import Json, at
from agentpackage.core.interfaces import Client, Doc, PlatformError, UnauthorizedError
from agentpackage.manifests.files import explain
from agentpackage.resources.kinds import BY_WORD, DEFINITION_KIND, PACKAGE_KIND, AgentKind
from agentpackage.resources.platform import Target
from agentpackage.transport import address
from agentpackage.transport.secrets import certificates_in, key_from

if TYPE_CHECKING:
    from agentpackage.transport.http import Http, Key

T = TypeVar("T")

KEY_VARIABLE = "AGENTPKG_KEY"
REQUESTS_PER_SECOND = 50


@dataclass(frozen=True)
class Remote:
    url: str | None
    key_file: Path | None = None
    ca_file: Path | None = None
    project: str | None = None
    export_path: str = ""

    def kinds(self, only: str | None) -> list[AgentKind[Any]]:
        """Outermind's URLs end in /api, and Kindgi needs a project. The embedded one is both."""
        if only:
            return [BY_WORD[only]]
        if not self.project:
            note("Looking only for packages: definitions need --project.")
            return [PACKAGE_KIND]
        if not str(self.url).rstrip("/").endswith("/api"):
            note("Looking only for definitions: the URL for packages ends in /api.")
            return [DEFINITION_KIND]
        return [PACKAGE_KIND, DEFINITION_KIND]

    def target(self, kind: AgentKind[Doc], document: Json = None) -> Target:
        url = str(self.url).rstrip("/")
        if kind is not DEFINITION_KIND:
            return Target(url)
        if not (project := kind.project(document, self.project or "")):
            raise CommandError("give the Kindgi project, with --project or $AGENTPKG_PROJECT")
        return Target(url.removesuffix("/api"), project)

    def at_root(self) -> "Remote":
        """For the embedded platform's own routes, whichever of its two URLs was given."""
        return replace(self, url=self.url and self.url.rstrip("/").removesuffix("/api"))

    def client(self, http: "Http", kind: AgentKind[Doc], target: Target) -> Client[Doc]:
        return kind.connect(replace(http, url=target.url), target, self.export_path or None)

    async def package_ids(self, http: "Http") -> dict[str, str]:
        return await self.client(http, PACKAGE_KIND, self.target(PACKAGE_KIND)).ids()

    def served_schema(self) -> Json:
        from agentpackage.outermind.client import SCHEMA

        return at(self.with_http(lambda http: http.get(SCHEMA)).body, "schema")

    def checked_url(self) -> str:
        if not self.url:
            raise CommandError("give the platform's URL, with --url or $AGENTPKG_URL")
        if fault := address.fault(self.url):
            raise CommandError(f"the URL {fault}")
        return self.url

    def lasting_key(self) -> "Key":
        """For a server, which reads the file again for each request."""
        from agentpackage.transport.http import FileKey, FixedKey

        key = self._key()
        return FileKey(self.key_file) if self.key_file else FixedKey(key)

    def with_http(self, work: Callable[["Http"], Awaitable[T]]) -> T:
        url = self.checked_url()
        if self.export_path and "{name}" not in self.export_path:
            raise CommandError("the export path needs {name} in it")
        try:
            return asyncio.run(self._connect(url, work))
        except UnauthorizedError as error:
            raise CommandError(f"{error}; check {self._key_source}") from None
        except PlatformError as error:
            raise CommandError(str(error)) from None

    async def _connect(self, url: str, work: Callable[["Http"], Awaitable[T]]) -> T:
        from agentpackage.transport.budget import Budget
        from agentpackage.transport.http import FixedKey, Http, open_session

        key = self._key()
        async with open_session(self.authorities()) as session:
            return await work(Http(session, url, FixedKey(key), Budget(REQUESTS_PER_SECOND)))

    def _key(self) -> str:
        given = os.environ.get(KEY_VARIABLE)
        if not (self.key_file or given):
            raise CommandError(f"give the platform's key, in ${KEY_VARIABLE} or with --key-file")
        try:
            return key_from(_bytes(self.key_file) if self.key_file else os.fsencode(str(given)))
        except ValueError as error:
            raise CommandError(f"the key in {self._key_source} {error}") from None

    @property
    def _key_source(self) -> str:
        return str(self.key_file or f"${KEY_VARIABLE}")

    def authorities(self) -> str | None:
        if self.ca_file is None:
            return None
        try:
            return certificates_in(_bytes(self.ca_file).decode("latin-1"))
        except ValueError as error:
            raise CommandError(f"{self.ca_file}: {error}, saved as ASCII or UTF-8") from None


def _bytes(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except OSError as error:
        raise CommandError(explain(file, error)) from None
