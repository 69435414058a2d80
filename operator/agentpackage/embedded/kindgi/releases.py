"""Kindgi's routes that say, and decide, which version serves."""

import uuid

from agentpackage.core.data import Json, at
from agentpackage.embedded.call import Call, RefusalError, Reply, Routes
from agentpackage.embedded.kindgi.reading import page
from agentpackage.embedded.kindgi.registry import (
    TENANT_SCOPE,
    Registered,
    addressed,
    authorize,
    not_found,
    now,
    project_scope,
)


def live(call: Call) -> Reply:
    agent = addressed(call)
    if pin := agent.pin_in(call.query.get("projectId", "")):
        answer = {"version": pin["toVersion"], "via": "live", "liveScope": pin["scope"]}
        return 200, {"agentId": agent.id, **answer}
    if agent.latest is None:
        raise not_found(agent.id)
    return 200, {"agentId": agent.id, "version": agent.latest["version"], "via": "latest"}


def list_pins(call: Call) -> Reply:
    rows = [
        {
            "agentId": pin["agentId"],
            "scope": pin["scope"],
            "version": pin["toVersion"],
            "promotionId": pin["id"],
            "setAt": pin["createdAt"],
        }
        for pin in addressed(call).pins
    ]
    return 200, {"data": rows}


def list_promotions(call: Call) -> Reply:
    return page(call, addressed(call).promotions[::-1])


def promote(call: Call) -> Reply:
    agent, version = addressed(call), str(call.body.get("version"))
    if version not in agent.active:
        raise RefusalError(404, "agent-version-not-found", "the agent has no such active version")
    authorize(call, agent.active[version], to_serve=True)
    return 201, _record(call, agent, "promote", version)


def unpin(call: Call) -> Reply:
    agent = addressed(call)
    authorize(call, agent.versions[0], to_serve=False)
    return 200, _record(call, agent, "unpin", None)


def _record(call: Call, agent: Registered, action: str, version: str | None) -> Json:
    scope = _scope(call)
    promotion = {
        "id": str(uuid.uuid4()),
        "agentId": agent.id,
        "scope": scope,
        "action": action,
        "fromVersion": at(agent.pin(scope), "toVersion"),
        "toVersion": version,
        "requestedBy": {"kind": "service", "id": call.caller.name},
        "createdAt": now(),
    }
    call.store.add_promotion(promotion)
    return promotion


def _scope(call: Call) -> Json:
    kind, project = at(call.body, "scope.kind"), at(call.body, "scope.projectId")
    if kind == "tenant":
        return TENANT_SCOPE
    if kind == "project" and call.tenant.registry.has_project(project):
        return project_scope(project)
    raise RefusalError(400, "scope-invalid", "scope must be the tenant, or one of its projects")


ROUTES: Routes = {
    ("GET", "/v1/agents/{id}/live"): live,
    ("GET", "/v1/agents/{id}/live-versions"): list_pins,
    ("GET", "/v1/agents/{id}/promotions"): list_promotions,
    ("POST", "/v1/agents/{id}/promotions"): promote,
    ("POST", "/v1/agents/{id}/live/unpin"): unpin,
}
