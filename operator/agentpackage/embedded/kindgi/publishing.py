"""Kindgi's routes that publish, unregister and reinstate a version."""

import hashlib
import json

from agentpackage.core.data import Json, without
from agentpackage.embedded.call import Call, RefusalError, Reply, Routes
from agentpackage.embedded.kindgi.registry import (
    addressed,
    authorize,
    not_found,
    now,
    registered,
    with_issues,
)
from agentpackage.kindgi import ranges
from agentpackage.kindgi.definition import Definition
from agentpackage.kindgi.kind import DEFINITIONS
from agentpackage.kindgi.references import unresolved


def publish(call: Call) -> Reply:
    if not call.tenant.registry.has_project(call.body.get("projectId")):
        raise RefusalError(400, "bad-input", "projectId is required, and must be the tenant's")
    definition = DEFINITIONS.parse(call.body)
    if isinstance(definition, list):
        raise with_issues(400, "validation-failed", definition)
    row = {**definition.wire(), "projectId": call.body["projectId"].lower()}
    authorize(call, row, to_serve=True)
    pins = _pins(call, definition)
    for other in registered(call, definition.id).versions:
        if other["projectId"] != row["projectId"]:
            raise RefusalError(409, "agent-project-mismatch", "this id belongs to another project")
        if other["version"] == definition.version:
            raise RefusalError(409, "agent-already-registered", "this version is published already")
    canonical = json.dumps(pins, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    pins_digest = f"sha256:{hashlib.sha256(canonical.encode()).hexdigest()}"
    call.store.save_version({**row, "pins": pins, "pinsDigest": pins_digest})
    return 201, _reference(row)


def unregister(call: Call) -> Reply:
    agent = addressed(call)
    row = agent.version(call.path["version"])
    authorize(call, row, to_serve=False)
    if row["version"] not in agent.active:
        raise not_found(f"{agent.id} {row['version']}")
    if scopes := [pin["scope"] for pin in agent.pins if pin["toVersion"] == row["version"]]:
        raise RefusalError(409, "agent-version-live", "this version is pinned", scopes=scopes)
    call.store.save_version({**row, "unregisteredAt": now()})
    return 200, {**_reference(row), "unregistered": True}


def reinstate(call: Call) -> Reply:
    row = addressed(call).version(call.path["version"])
    authorize(call, row, to_serve=True)
    call.store.save_version(without(row, "unregisteredAt"))
    return 200, {**_reference(row), "wasTombstoned": "unregisteredAt" in row}


def _pins(call: Call, definition: Definition) -> Json:
    """The tenant file has no stored prompts or settings, so only tools are pinned."""
    registry = call.tenant.registry
    versions = {tool.id: registry.tools.get(tool.id, []) for tool in definition.tools}
    absent = set(definition.guardrails) - set(call.tenant.all_guardrails)
    if problems := list(unresolved(definition, versions, absent)):
        raise with_issues(400, "validation-failed", problems)
    tools = {t.id: ranges.max_satisfying(versions[t.id], t.version) for t in definition.tools}
    return {"tools": tools, "prompts": {}, "settings": {}}


def _reference(row: Json) -> dict[str, Json]:
    return {"agentId": row["id"], "version": row["version"]}


ROUTES: Routes = {
    ("POST", "/v1/agents"): publish,
    ("POST", "/v1/agents/{id}/versions/{version}/unregister"): unregister,
    ("POST", "/v1/agents/{id}/versions/{version}/reinstate"): reinstate,
}
