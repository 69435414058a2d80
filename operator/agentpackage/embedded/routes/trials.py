"""The routes that try a candidate on its tests. Each API has them, and refuses in its own way."""

import asyncio
import time
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from pydantic import Field

from agentpackage.core.data import Json, at, digest, put, without
from agentpackage.core.fairness import FairLock
from agentpackage.core.model import Filled, Model
from agentpackage.core.trials import Trial
from agentpackage.embedded.catalog import Catalog, Registered, definition_ref
from agentpackage.embedded.directory import candidate_of
from agentpackage.embedded.host import Host
from agentpackage.embedded.refusals import RefusalError
from agentpackage.embedded.routes.kindgi import publishing
from agentpackage.embedded.routes.outermind import provisioning
from agentpackage.embedded.routes.route import ApiCall, ApiRequest, Reply, Route, parsed
from agentpackage.embedded.routes.shapes import Object
from agentpackage.embedded.settings import Settings
from agentpackage.kindgi.kind import DEFINITIONS
from agentpackage.resources.run_settings import PACKAGE_PREFIX
from agentpackage.runtime.failure import RunError
from agentpackage.runtime.spec.agent import AgentSpec
from agentpackage.runtime.store import agents, lifecycle, permits, runs, trials
from agentpackage.runtime.store.database import Database
from agentpackage.runtime.store.records import Run
from agentpackage.runtime.store.transaction import Transaction

# It is slow to import, and most platforms never need it.
PROGRESS = "agentpackage.runtime.trials.progress"


class TryOut(Model):
    document: dict[str, Json] = Field(description="The package or the definition.")
    starts: bool = Field(False, description="Also if the agent is off. It needs agents.write.")
    again: bool = Field(False, description="Run the tests that have failed anew.")
    on_serving: bool = Field(False, description="Run its tests on the version that serves.")


class End(Model):
    name: Filled = Field(description="A package's name, or a definition's id.")


@dataclass(frozen=True)
class TrialCall:
    db: Database
    settings: Settings
    host: Host
    parsing: FairLock
    request: ApiRequest
    is_package: bool

    @property
    def share(self) -> str:
        return f"trials of {self.request.holder.team}"


async def try_out(call: TrialCall) -> Reply:
    body, holder, asked_at = parsed(TryOut, call.request), call.request.holder, time.time()
    if not (holder.may_write or ("runs.test" in holder.key.scopes and not body.starts)):
        raise RefusalError(403, "permission-denied", "it needs a key with the scope runs.test")
    async with call.parsing.held_by(holder.team):
        definition = (
            None if call.is_package else await asyncio.to_thread(DEFINITIONS.parse, body.document)
        )
    try:
        trial, agent = await call.db.write(lambda tx: _open(call, body, definition, tx), call.share)
        runtime = (await call.host.required()).engine.runtime
        progress = await asyncio.to_thread(import_module, PROGRESS)
        pattern = Run(agent.ref, agent.namespace or holder.team)
        pattern.started_by, pattern.starter = holder.principal, holder.name
        attempts = progress.Attempts(runtime, trial, agent, pattern, body.starts, asked_at)
        return 200, (await progress.advance(attempts, again=body.again)).wire()
    except RunError as error:
        raise RefusalError(422, "preflight-failed", f"its tests cannot be run: {error}") from None


async def end_trials(call: TrialCall) -> Reply:
    def end(tx: Transaction) -> float:
        tx.is_urgent = True
        agents.lock(tx, ref)
        found = filter(None, (agents.row(tx, ref), *runs.open_of(tx, ref)))
        if not all(holder.may_see(name, one.project) for one in found):
            raise denied
        trials.note_end(tx, ref, holder.team)
        lifecycle.stop_agent(tx, ref, only_tests=True)
        return permits.seconds_left(tx, ref)

    name, holder = parsed(End, call.request).name, call.request.holder
    denied = RefusalError(403, "permission-denied", "it needs a key that may write this agent")
    if not (holder.may_write and holder.may_see(name)):
        raise denied
    ref = PACKAGE_PREFIX + name if call.is_package else definition_ref(name)
    seconds_until_quiet = await call.db.write(end, f"agents of {holder.team}")
    await asyncio.sleep(seconds_until_quiet if call.db.is_shared else 0)
    return 200, {}


def _open(call: TrialCall, body: TryOut, definition: Any, tx: Transaction) -> tuple[str, AgentSpec]:
    holder, tenant = call.request.holder, call.settings.read(tx)
    fields: Json = {**vars(call.request), "tenant": tenant, "catalog": Catalog(tx, tenant, holder)}
    vendor = provisioning if call.is_package else publishing
    stored = vendor.candidate(
        ApiCall(**fields, body=body.document, prepared=definition), on_serving=body.on_serving
    )
    ref = candidate_of(stored | {"namespace": None}).ref
    if not call.is_package and definition_ref(ref) != ref:
        raise RunError("run-refused", "a definition with such an id is never run")
    agents.lock(tx, ref)
    row = agents.row(tx, ref)
    stored["namespace"] = holder.namespace or (row.namespace if row else None)
    # A test's result can tell what was retrieved.
    if "pins" in stored and not (holder.may_write or "runs.start" in holder.key.scopes):
        stored["document"] = put(stored["document"], "retrieval", [])
    serving = at(stored["document"], "retrieval") and Registered.read(tx, ref).serving
    limits = (agent := candidate_of(stored)).resolve(agent, tenant)
    model = None if isinstance(limits, list) else (limits.model.url, limits.model.model)
    # A new version number alone is the same candidate. With another model or other facts it is not.
    unnumbered = put(without(stored["document"], "version"), "metadata.version", None)
    trial = digest(ref, unnumbered, stored.get("pins"), model, at(serving or {}, "retrieval"))
    if trials.progress(tx, trial) is None:
        trials.add(tx, trial, ref, holder.team, stored)
    return trial, agent


def _routes(path: str, kind: str) -> list[Route]:
    about = "Start or go on with a candidate's tests, and say how they stand"
    return [
        Route("POST", path, try_out, Trial, about, body=TryOut, name=f"try_{kind}"),
        Route(
            "POST",
            f"{path}/end",
            end_trials,
            Object,
            "Cancel an agent's tests",
            body=End,
            name=f"end_{kind}_trials",
        ),
    ]


ROUTES = [*_routes("/api/agentpackage/trials", "package"), *_routes("/v1/trials", "definition")]
