"""One Kindgi agent as the store has it: its versions, its pins, and what a key may do with it."""

from dataclasses import dataclass
from datetime import UTC, datetime

from agentpackage.core.ceiling import IDENTITY_CODES
from agentpackage.core.data import Json, digest, without
from agentpackage.core.problem import Problem
from agentpackage.core.text import summary
from agentpackage.embedded.call import Call, RefusalError, out_of_sight
from agentpackage.kindgi import ranges
from agentpackage.kindgi.definition import Definition
from agentpackage.kindgi.kind import DEFINITIONS

ADDED_FIELDS = ("pins", "pinsDigest", "unregisteredAt")
TENANT_SCOPE = {"kind": "tenant"}


@dataclass(frozen=True)
class Registered:
    id: str
    versions: list[Json]
    promotions: list[Json]

    @property
    def active(self) -> dict[str, Json]:
        return {row["version"]: row for row in self.versions if "unregisteredAt" not in row}

    @property
    def latest(self) -> Json:
        return self.active[ranges.latest(self.active)] if self.active else None

    @property
    def pins(self) -> list[Json]:
        """Each scope's last promotion, unless that was an unpin."""
        last = {digest(promotion["scope"]): promotion for promotion in self.promotions}
        return [promotion for promotion in last.values() if promotion["toVersion"]]

    def pin(self, scope: Json) -> Json:
        return next((pin for pin in self.pins if pin["scope"] == scope), None)

    def pin_in(self, project: str) -> Json:
        """The one that decides what serves there. With none, the latest does."""
        return self.pin(project_scope(project)) or self.pin(TENANT_SCOPE)

    def version(self, version: str) -> Json:
        for row in self.versions:
            if row["version"] == version:
                return row
        raise not_found(f"{self.id} {version}")


def project_scope(project: str) -> Json:
    return {"kind": "project", "projectId": project.lower()}


def registered(call: Call, agent_id: str) -> Registered:
    return Registered(agent_id, call.store.versions(agent_id), call.store.promotions(agent_id))


def addressed(call: Call) -> Registered:
    """The agent that the path names."""
    agent = registered(call, call.path["id"])
    if not is_visible(call, agent):
        raise out_of_sight("agent-not-found", agent.id)
    if not agent.versions:
        raise not_found(agent.id)
    return agent


def is_visible(call: Call, agent: Registered) -> bool:
    return call.caller.may_see(agent.id, agent.versions[0]["projectId"] if agent.versions else None)


def not_found(what: str) -> RefusalError:
    return RefusalError(404, "agent-not-found", f"there is no agent {summary(what)}")


def authorize(call: Call, row: Json, *, to_serve: bool) -> None:
    """A key may take a version out of service even if that version is above its ceiling."""
    if ceiling := call.caller.key.ceiling:
        excess = DEFINITIONS.exceeds(
            Definition.model_validate(without(row, *ADDED_FIELDS)), ceiling
        )
        if excess := [p for p in excess if to_serve or p.code in IDENTITY_CODES]:
            raise with_issues(403, "key-ceiling-exceeded", excess)


def with_issues(status: int, code: str, problems: list[Problem]) -> RefusalError:
    issues = [{"path": _pointer(p.path), "message": p.message} for p in problems]
    return RefusalError(status, code, str(problems[0]), issues=issues)


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _pointer(path: str) -> str:
    return "/" + path.replace("]", "").replace("[", "/").replace(".", "/")
