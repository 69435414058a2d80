"""How each request about agents is served: one transaction, conditional, and perhaps replayed."""

import asyncio
import hashlib
import json
from collections.abc import MutableMapping
from dataclasses import replace
from functools import partial
from typing import Any
from urllib.parse import quote

from agentpackage.core.data import Json, at, digest
from agentpackage.core.fairness import FairLock
from agentpackage.core.text import line
from agentpackage.embedded.catalog import Catalog
from agentpackage.embedded.host import Host
from agentpackage.embedded.refusals import RefusalError
from agentpackage.embedded.routes import etags
from agentpackage.embedded.routes.etags import Subject
from agentpackage.embedded.routes.kindgi import publishing, reading, releases
from agentpackage.embedded.routes.outermind import provisioning
from agentpackage.embedded.routes.route import (
    CONDITIONS,
    IDEMPOTENCY,
    ApiCall,
    ApiRequest,
    Route,
    decoded,
)
from agentpackage.embedded.settings import Settings
from agentpackage.runtime.store import agents, permits, replays, totals
from agentpackage.runtime.store.database import Database
from agentpackage.runtime.store.replays import Replay
from agentpackage.runtime.store.transaction import Transaction
from agentpackage.transport.http import KPIS_HEADER, RUNNABLE_HEADER

ROUTES = [
    route if route.method == "GET" else replace(route, headers=IDEMPOTENCY | CONDITIONS)
    for route in (*provisioning.ROUTES, *reading.ROUTES, *publishing.ROUTES, *releases.ROUTES)
]

Headers = MutableMapping[str, str]


class AgentRoutes:
    def __init__(self, db: Database, settings: Settings, host: Host, parsing: FairLock) -> None:
        self._db, self._settings, self._host, self._parsing = db, settings, host, parsing

    async def serve(self, route: Route, request: ApiRequest, headers: Headers) -> tuple[int, bytes]:
        """It adds to the answer's `headers`, also if it raises."""
        holder = request.holder
        # Apart from its runs, so that a team that floods itself can still stop its agents.
        share = f"agents of {holder.team}"
        if route.method == "GET":
            return await self._db.read(partial(self._read, route, request, headers), share)
        if not holder.may_write:
            code = "permission-denied" if route.path.startswith("/v1") else "scope_missing"
            raise RefusalError(
                403, code, "writing an agent needs a key with the scope agents.write"
            )
        body, prepared = decoded(request.data) if route.body else {}, None
        if route.prepare:
            async with self._parsing.held_by(holder.team):
                prepared = await asyncio.to_thread(route.prepare, body)

        def write(tx: Transaction) -> tuple[Replay, dict[str, str], float]:
            return _write(route, self._call(tx, request, body, prepared), tx)

        reply, said, seconds_until_quiet = await self._db.write(write, share)
        headers.update(said)
        if self._db.is_shared:  # Our own runs have been told already.
            await asyncio.sleep(seconds_until_quiet)
        return reply.status, reply.body

    def _call(self, tx: Transaction, request: ApiRequest, body: Json, prepared: Any) -> ApiCall:
        tenant = self._settings.read(tx)
        catalog = Catalog(tx, tenant, request.holder)
        return ApiCall(
            **vars(request), tenant=tenant, catalog=catalog, body=body, prepared=prepared
        )

    def _read(
        self, route: Route, request: ApiRequest, headers: Headers, tx: Transaction
    ) -> tuple[int, bytes]:
        call, subject = self._call(tx, request, {}, None), Subject.of(route.path, request.path, {})
        # First, so that a 404 has it too, and so that it is never newer than the answer.
        if etag := subject and subject.etag(call):
            headers["ETag"] = etag
        if subject and etag and route.path.endswith(("/export", "/live")):
            verdict = self._host.runnable(tx, subject.ref)
            said = f"{verdict.is_true} {verdict.reason} {line(verdict.message)}"
            headers[RUNNABLE_HEADER] = quote(said, safe=" ;:,`")
        status, answer = route.handle(call)
        if subject and at(answer, "spec.designEvidence.kpis") and call.tenant.chat_models:
            headers[KPIS_HEADER] = _kpis(tx, subject.ref, answer["metadata"]["version"])
        return status, json.dumps(answer).encode()


def _kpis(tx: Transaction, ref: str, version: str) -> str:
    origin = agents.origin(tx, ref)
    known = totals.of_revision(tx, ref, origin.namespace, origin.revision, version).measured()
    return ", ".join(f"{metric}={value:.9f}" for metric, value in known.items()) or "unknown"


def _write(route: Route, call: ApiCall, tx: Transaction) -> tuple[Replay, dict[str, str], float]:
    subject = Subject.of(route.path, call.path, call.body)
    if subject:
        agents.lock(tx, subject.ref)
    key, headers = call.headers.get("Idempotency-Key"), {}
    key = key and digest(call.holder.id, route.path.format_map(call.path), key)
    request_hash = hashlib.sha256(call.data).hexdigest() if key else ""
    if reply := replays.get(tx, key) if key else None:
        if reply.request_hash != request_hash:
            message = "this Idempotency-Key was used with another body"
            raise RefusalError(409, "idempotency-key-body-mismatch", message)
        headers["X-Idempotent-Replay"], tx.is_urgent = "true", True
    else:
        is_conditional = "If-Match" in call.headers or "If-None-Match" in call.headers
        if etag := is_conditional and subject and subject.etag(call):
            etags.require(call.headers, etag)
        status, answer = route.handle(call)
        reply = Replay(request_hash, status, json.dumps(answer).encode())
        if key:
            replays.add(tx, key, reply, call.holder.team)
            tx.is_urgent = call.catalog.has_switched_off
    if etag := subject and subject.etag(call):
        headers["ETag"] = etag
    return reply, headers, permits.seconds_left(tx, subject.ref) if subject else 0
