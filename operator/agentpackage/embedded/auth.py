"""Who sent a request, and for which team or person."""

import hmac
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import get_args
from urllib.parse import unquote

from agentpackage.core.interfaces import Origin
from agentpackage.core.text import line
from agentpackage.embedded.refusals import RefusalError
from agentpackage.embedded.tenant import RUN_SCOPES, Key, TenantFile, hash_of
from agentpackage.kindgi.definition import Role
from agentpackage.transport.http import (
    COMMIT_HEADER,
    PERSON_HEADER,
    REVISION_HEADER,
    ROLE_HEADER,
    TEAM_HEADER,
)

LONGEST_PERSON = 500


@dataclass(frozen=True)
class KeyHolder:
    id: str  # a hash of the token, safe to store
    key: Key
    # The one for which an operator writes.
    namespace: str | None = None
    origin: Origin = field(default_factory=Origin)
    # For whom the web app acts, and their role as a reviewer.
    person: str | None = None
    role: Role | None = None

    @property
    def name(self) -> str:
        return self.key.name or unnamed(self.id)

    @property
    def principal(self) -> str:
        """A hash. A person is the same one through any key."""
        return hash_of(f"person {self.person}") if self.person else self.id

    @property
    def team(self) -> str:
        """No namespace has a slash in its name."""
        return self.namespace or f"key/{self.name}"

    @property
    def may_write(self) -> bool:
        return not self.key.scopes or not set(self.key.scopes) <= set(RUN_SCOPES)

    @property
    def sees_all(self) -> bool:
        ceiling = self.key.ceiling
        return ceiling is None or (ceiling.names is None and ceiling.projects is None)

    def may_see(self, agent: str, project: str | None = None) -> bool:
        """Whatever lies outside a key's `names` and `projects` does not exist for it."""
        return self.key.ceiling is None or self.key.ceiling.admits(agent, project)


def unnamed(key_id: str) -> str:
    return f"key-{key_id[:8]}"


def authenticate(tenant: TenantFile, headers: Mapping[str, str]) -> KeyHolder:
    """Every key is compared, and by hash, so the time taken says nothing about any of them."""
    tenant.current()  # An edit to the file may have revoked a key.
    scheme, _, token = headers.get("Authorization", "").partition(" ")
    offered = hash_of(token.strip())
    matches = [known for known in tenant.keys if hmac.compare_digest(known, offered)]
    if scheme.lower() != "bearer" or not matches:
        raise RefusalError(401, "auth-missing", "send a known key as `Authorization: Bearer`")
    return KeyHolder(matches[0], tenant.keys[matches[0]])


def for_named_team(holder: KeyHolder, headers: Mapping[str, str]) -> KeyHolder:
    """Only a key that may write any agent speaks for teams. Another could use up a team's share,
    or make up teams to get more."""
    named, revision, commit = (
        headers.get(h, "") for h in (TEAM_HEADER, REVISION_HEADER, COMMIT_HEADER)
    )
    origin = Origin(
        revision=int(revision) if re.fullmatch(r"[0-9]{1,9}", revision) else None,
        commit=line(unquote(commit), 200) or None,
        namespace=named if re.fullmatch(r"[a-z0-9-]{1,63}", named) else None,
    )
    ceiling = holder.key.ceiling
    names_all = ceiling is None or ceiling.names is None or "*" in ceiling.names
    namespace = origin.namespace if holder.may_write and names_all else None
    return replace(holder, namespace=namespace, origin=origin)


def for_named_person(holder: KeyHolder, headers: Mapping[str, str]) -> KeyHolder:
    """The key vouches for the person, and for what they may do. Their role is at most its own."""
    if PERSON_HEADER not in headers:
        return holder
    if "people.delegate" not in holder.key.scopes:
        message = "acting for a person needs a key with the scope people.delegate"
        raise RefusalError(403, "permission-denied", message, scope="people.delegate")
    person, roles = unquote(headers[PERSON_HEADER]), get_args(Role)
    if not (0 < len(person) <= LONGEST_PERSON and person.isprintable()):
        raise RefusalError(400, "bad-input", f"{PERSON_HEADER}: must be a name, percent-encoded")
    if (role := headers.get(ROLE_HEADER, "standard")) not in roles:
        raise RefusalError(400, "bad-input", f"{ROLE_HEADER}: must be one of {', '.join(roles)}")
    lowest = roles[max(roles.index(role), roles.index(holder.key.reviewer_role))]
    return replace(holder, person=person, role=lowest)
