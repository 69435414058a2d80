"""Drift while the resource's spec is not in force: it waits, is invalid, or was refused.

The live agent is then compared with the last applied spec, which is in a revision.
"""

from dataclasses import replace
from functools import partial

from agentpackage.controller.decision import Verdict, decide
from agentpackage.controller.reconcile import revisions
from agentpackage.controller.reconcile.access import PlatformAccess
from agentpackage.controller.reconcile.apply import apply
from agentpackage.controller.reconcile.outcome import NOT_COMPARED, Outcome, Unchecked
from agentpackage.controller.reconcile.plan import approval_in_force, propose_correction
from agentpackage.controller.reconcile.reconciliation import Reconciliation
from agentpackage.controller.reconcile.state import Standing, State
from agentpackage.core.data import at, digest
from agentpackage.core.interfaces import Doc, Live, Observation, PlatformError, Unknown
from agentpackage.core.plan import Change
from agentpackage.core.planning import compare
from agentpackage.core.reason import Reason
from agentpackage.kube.errors import KubeError


async def check(
    run: Reconciliation[Doc],
    access: PlatformAccess[Doc],
    state: State,
    outcome: Outcome,
    *,
    may_correct: bool,
) -> Outcome | None:
    """The outcome with its drift, or None if drift was corrected and the plan is out of date."""
    if not run.record.applied:
        return outcome
    if isinstance(run.observed, Unknown):
        return replace(outcome, drift=Unchecked.unreadable(run.observed.why))
    checked = _inputs(run, access)
    # As it is stored now, since a status that announced a write has dropped the earlier result.
    if checked == at(run.resource.raw, "status.record.checked") and not run.resource.asks_for_sync:
        return replace(outcome, drift=None, checked=checked)
    try:
        applied = await _last_applied(run)
    except KubeError as error:
        return replace(outcome, drift=Unchecked.failed(error))
    if applied is None:
        return replace(outcome, drift=NOT_COMPARED)
    drift = await run.compute(partial(_measure, run, state, applied))
    if not drift:
        run.record = run.record.noting(is_recovered=False)
    try:
        if drift and may_correct and await _correct(run, access, state, applied):
            return None
    except PlatformError:
        return replace(outcome, drift=drift, failed=True)
    return replace(outcome, drift=drift, checked=checked if may_correct or not drift else None)


async def _correct(
    run: Reconciliation[Doc], access: PlatformAccess[Doc], state: State, applied: Doc
) -> bool:
    # It would undo a write that the platform holds, or start what we switched off.
    if (run.record.intent and run.record.intent.result) or state.standing is Standing.OFF_BY_US:
        return False
    correction = await run.compute(partial(propose_correction, run, access, state, applied))
    # A restore may not have brought the newest revision, and an older spec may be a wider one.
    if run.record.notes.is_recovered and correction.situation.plan.widens:
        return False
    if decide(correction.situation) is not Verdict.APPLY or correction.comparison.conflict():
        return False
    return (await apply(run, access, correction)).reason is Reason.SYNCED


async def _last_applied(run: Reconciliation[Doc]) -> Doc | None:
    resource, applied = run.resource, run.record.applied
    if applied and applied.digest == resource.digest and (declared := await run.declared()):
        return declared
    return await revisions.last_applied_if_any(run)


def _measure(run: Reconciliation[Doc], state: State, applied: Doc) -> tuple[Change, ...]:
    resource, kind = run.resource, run.resource.kind.format
    observed: Observation[Doc] = run.observed
    if isinstance(observed, Live) and state.standing is Standing.OFF_BY_US and kind.runs(applied):
        observed = replace(observed, doc=kind.switched_on(observed.doc), running=True)
    against = partial(compare, kind, bounds=run.record.sticky_bounds(spec_changed=False))
    drift = against(applied, observed, resource.ignore, rewrites=run.record.rewrites).drift()
    sent = kind.parse(resource.document) if run.record.result(resource.digest) else []
    if isinstance(sent, list):
        return drift
    # The platform took a part of the newer spec. That part is our doing.
    differs = {change.path for change in against(sent, observed, resource.ignore).drift()}
    return tuple(change for change in drift if change.path in differs)


def _inputs(run: Reconciliation[Doc], access: PlatformAccess[Doc]) -> str:
    """Of all that the result depends on. While this stays the same, no revision is read."""
    observed, record = run.observed, run.record
    bounds = access.rule.model_dump(include={"ceiling", "require"})
    live = isinstance(observed, Live) and (observed.doc.wire(), observed.running)
    policy = run.resource.sync.wire(), approval_in_force(run, access), bounds
    return digest(live, record.applied and record.applied.wire(), policy)
