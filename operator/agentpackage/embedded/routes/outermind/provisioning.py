"""Outermind's provisioning API, and a stand-in for its console."""

import copy
import uuid
from collections.abc import Iterator
from dataclasses import replace

import json_merge_patch

from agentpackage.core.ceiling import IDENTITY_CODES, covers
from agentpackage.core.data import Json, at, digest, put
from agentpackage.core.model import fields
from agentpackage.core.plan import Change
from agentpackage.core.problem import Problem, invalid
from agentpackage.core.schema import draft_07, schema_of
from agentpackage.core.text import summary
from agentpackage.embedded.refusals import RefusalError, with_problems
from agentpackage.embedded.routes import shapes
from agentpackage.embedded.routes.outermind import preflight
from agentpackage.embedded.routes.route import ApiCall, Reply, Route, out_of_sight
from agentpackage.outermind.document import Package
from agentpackage.outermind.effects import PACKAGE
from agentpackage.outermind.kind import PACKAGES
from agentpackage.runtime.store.agents import StoredPackage

DRIFT_MARK = "metadata.exportedWithDrift"
RULES = "spec.mailbox.processingRules"
EXCEEDS = "package_exceeds_key_ceiling"


def apply(call: ApiCall) -> Reply:
    declared = _parse(call.body, call)
    is_visible = call.holder.may_see(declared.metadata.name)  # Not even a refusal may show it.
    stored = call.catalog.package(declared.metadata.name) if is_visible else None
    live = Package.model_validate(stored.live) if stored else None
    package = PACKAGES.merge(declared, live)
    changes = PACKAGES.changes(live, package)
    if live and _only_stops(package, changes):
        _authorize_stop(call, package)
    else:
        _authorize(call, package)
        _preflight(call, package, live)
    document = _to_store(package, stored)
    name, agent_id = package.metadata.name, stored.agent_id if stored else str(uuid.uuid4())
    call.catalog.save_package(
        StoredPackage(name, agent_id, document, _fingerprint(package)), stored
    )
    answer = {"agentId": agent_id, "name": name, "version": package.metadata.version}
    action = "create" if not live else "update" if changes else "none"
    return 200, {**answer, "action": action, "changes": [_change(c) for c in changes if c.path]}


def candidate(call: ApiCall, *, on_serving: bool) -> Json:
    """What applying the body would store. It binds nothing, and so needs no scope for that."""
    declared = _parse(call.body, call)
    _authorize_stop(call, declared)
    stored = call.catalog.package(declared.metadata.name)
    live = Package.model_validate(stored.live) if stored else None
    _refuse(409, _excess(call, package := PACKAGES.merge(declared, live)), EXCEEDS)
    _preflight(call, package, live)
    document = _to_store(package, stored)
    if on_serving:
        if stored is None:
            raise RefusalError(404, "package_not_found", "no version serves")
        document = put(stored.live, "spec.runtime.tests", at(document, "spec.runtime.tests"))
    return {"document": put(document, "spec.agent.isActive", True)}


def edit(call: ApiCall) -> Reply:
    """A person's edit skips preflight. It is made with a key, and held to that key's ceiling."""
    stored = _stored(call)
    package = _parse(json_merge_patch.merge(copy.deepcopy(stored.live), call.body), call)
    if package.metadata.name != stored.name:
        _refuse(400, [invalid("metadata.name", "cannot change")])
    if _only_stops(package, PACKAGES.changes(Package.model_validate(stored.live), package)):
        _authorize_stop(call, package)
    else:
        _authorize(call, package)
    call.catalog.save_package(replace(stored, live=put(package.wire(), DRIFT_MARK, None)), stored)
    return export(call)


def export(call: ApiCall) -> Reply:
    stored = _stored(call)
    has_drifted = _fingerprint(Package.model_validate(stored.live)) != stored.applied_fingerprint
    return 200, put(stored.live, DRIFT_MARK, has_drifted or None)


def list_packages(call: ApiCall) -> Reply:
    rows = [
        {
            "name": stored.name,
            "agentId": stored.agent_id,
            "version": at(stored.live, "metadata.version"),
            "isActive": at(stored.live, "spec.agent.isActive"),
        }
        for stored in call.catalog.packages()
        if call.holder.may_see(stored.name)
    ]
    return 200, {"packages": rows}


def package_schema(_call: ApiCall) -> Reply:
    defaults: Json = {}
    for path, field in fields(Package).items():
        if isinstance(field.default, str | int):
            defaults = put(defaults, path, field.default)
    return 200, {"schema": draft_07(schema_of(Package)), "defaults": defaults}


def tools(call: ApiCall) -> Reply:
    ceiling = call.holder.key.ceiling
    rows = [
        {"name": tool, "coveredByCeiling": not ceiling or covers(ceiling.tools, tool)}
        for tool in preflight.tools(call)
    ]
    return 200, {"tools": rows}


def knowledge_bases(call: ApiCall) -> Reply:
    return 200, {"knowledgeBases": [{"name": name} for name in call.tenant.all_knowledge_bases]}


def _to_store(package: Package, stored: StoredPackage | None) -> Json:
    document = put(package.wire(), DRIFT_MARK, None)
    if stored and not package.spec.design_evidence:
        return put(document, "spec.designEvidence", at(stored.live, "spec.designEvidence"))
    return document


def _parse(document: Json, call: ApiCall) -> Package:
    package = PACKAGES.parse(document)
    if isinstance(package, list) and package[0].code == "limit_exceeded":
        # One that was stored before there were limits must stay stoppable.
        stored = call.catalog.package(PACKAGES.name(document))
        is_as_stored = (
            stored and at(document, RULES) and at(document, RULES) == at(stored.live, RULES)
        )
        if is_as_stored and not PACKAGES.beyond_limits(put(document, RULES, None)):
            package = PACKAGES.parse_unlimited(document)
    if isinstance(package, list):
        raise with_problems(400, package)
    return package


def _stored(call: ApiCall) -> StoredPackage:
    if not call.holder.may_see(call.path["name"]):
        raise out_of_sight("package_not_found", call.path["name"])
    if stored := call.catalog.package(call.path["name"]):
        return stored
    raise RefusalError(
        404, "package_not_found", f"there is no package {summary(call.path['name'])}"
    )


def _only_stops(package: Package, changes: list[Change]) -> bool:
    """An agent must stay stoppable when its mailbox is gone, or it has outgrown the key."""
    return not PACKAGES.runs(package) and all(c.path == "spec.agent.isActive" for c in changes)


def _authorize_stop(call: ApiCall, package: Package) -> None:
    _refuse(409, [p for p in _excess(call, package) if p.code in IDENTITY_CODES], EXCEEDS)


def _authorize(call: ApiCall, package: Package) -> None:
    _refuse(403, list(_missing_scopes(call, package)))
    _refuse(409, _excess(call, package), EXCEEDS)


def _missing_scopes(call: ApiCall, package: Package) -> Iterator[Problem]:
    for scope, path, is_needed in (
        ("mailboxes.bind", "spec.mailbox", package.spec.mailbox),
        ("escalation.configure", "spec.escalation", package.spec.review_policy != "none"),
    ):
        if is_needed and scope not in call.holder.key.scopes:
            yield Problem("scope_missing", path, f"needs a key with the scope {scope}")


def _excess(call: ApiCall, package: Package) -> list[Problem]:
    ceiling = call.holder.key.ceiling
    return PACKAGES.exceeds(package, ceiling) if ceiling else []


def _preflight(call: ApiCall, package: Package, live: Package | None) -> None:
    missing = list(preflight.missing_from_tenant(package.spec, call))
    problems = [*missing, *preflight.unacceptable(package, live, call.tenant)]
    _refuse(422, problems, "preflight_failed" if missing else None)


def _refuse(status: int, problems: list[Problem], code: str | None = None) -> None:
    if problems:
        raise with_problems(status, problems, code)


def _fingerprint(package: Package) -> str:
    return digest(PACKAGE.canonical(package.wire()))


def _change(change: Change) -> Json:
    field = change.path.removeprefix("spec.").removeprefix("agent.")
    return {"field": field, "from": change.old, "to": change.new, "effect": change.effect}


BASE = "/api/app/provisioning"
STORED, CATALOG = f"{BASE}/agent-packages", f"{BASE}/catalog"
ROUTES = [
    Route("POST", f"{STORED}/apply", apply, shapes.Applied, "Apply a package", body=Package),
    Route("GET", STORED, list_packages, shapes.Packages, "List the packages"),
    Route("GET", f"{STORED}/{{name}}/export", export, Package, "Read a package as it is live"),
    Route("GET", f"{CATALOG}/package-schema", package_schema, shapes.Schema, "Read the schema"),
    Route("GET", f"{CATALOG}/tools", tools, shapes.Tools, "List what a package may be granted"),
    Route(
        "GET",
        f"{CATALOG}/knowledge-bases",
        knowledge_bases,
        shapes.KnowledgeBases,
        "List the knowledge bases",
    ),
    Route(
        "PATCH",
        "/api/console/agents/{name}",
        edit,
        Package,
        "Edit a package with a JSON merge patch, as a person would in the console",
        body=dict[str, Json],
    ),
]
