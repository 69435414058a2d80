"""The emergency stop."""

from agentpackage.controller.decision import Ending, decide_stop
from agentpackage.controller.reconcile import revisions
from agentpackage.controller.reconcile.access import PlatformAccess, access_for
from agentpackage.controller.reconcile.outcome import Outcome
from agentpackage.controller.reconcile.plan import equals_spec
from agentpackage.controller.reconcile.reconciliation import Reconciliation
from agentpackage.controller.reconcile.state import Ownership, State
from agentpackage.controller.reconcile.switching_off import (
    applied_spec,
    declared_spec,
    observe_settled,
    switch_off,
)
from agentpackage.core.interfaces import Doc
from agentpackage.core.reason import Reason
from agentpackage.core.text import summary
from agentpackage.resources import names
from agentpackage.resources.revision import Cause

NOT_OURS = "Nothing was switched off: this resource never applied an agent."


async def stop(run: Reconciliation[Doc]) -> Outcome:
    await run.void_approval()
    if isinstance(access := access_for(run), Outcome):
        return access
    if not access.may_look:
        return _stopped(run, NOT_OURS)
    state = await observe_settled(run, access)
    declared = declared_spec(run, access) if state.ownership is Ownership.UNMANAGED else None
    matches = declared is not None and equals_spec(run, declared)
    # Where the agent cannot be read, it is stopped once, and again only when a sync asks.
    is_confirmed = bool(run.record.notes.stop_confirmed) and not run.resource.asks_for_sync
    match decide_stop(state, equals_spec=matches, is_confirmed=is_confirmed):
        case Ending.ALREADY_OFF:
            if run.record.applied and not run.record.notes.stop_confirmed:
                revisions.add(run, Cause.STOP, "stopped, and found to be off already")
            run.record = run.record.noting(stop_confirmed=True)
            return _stopped(run)
        case Ending.NEVER_APPLIED:
            return _stopped(run, NOT_OURS)
        case Ending.STRANGERS:
            message = (
                "An agent of this name may be running, but this resource has never managed it."
            )
            return Outcome(Reason.NAME_CONFLICT, f"{message} Switch it off on the platform.")
        case _:
            return await _switch_off(run, access, state, declared if matches else None)


async def _switch_off(
    run: Reconciliation[Doc], access: PlatformAccess[Doc], state: State, adopted: Doc | None
) -> Outcome:
    applied = await applied_spec(run, access)
    if state.ownership is Ownership.IN_DOUBT and applied is None:
        # It is refused, for want of a spec to send. Nothing must be noted as applied.
        return await switch_off(run, access, None) or _stopped(run)
    if not run.record.stopped_by_us or run.record.notes.stop_confirmed:
        # Noted first: after a crash, a stop with no note would pass for someone else's.
        await run.ensure_finalizer()
        is_new = not run.record.applied and (applied or adopted)
        digest = {"digest": run.resource.digest} if is_new else {}
        run.record = run.record.with_applied(stopped_by_us=True, **digest).noting(
            stop_confirmed=False
        )
        await run.announce(Outcome(Reason.APPLYING, "Switching the agent off."))
    if failure := await switch_off(run, access, applied):
        return failure
    run.record = run.record.noting(stop_confirmed=True)
    revisions.add(run, Cause.STOP, "switched off by the emergency stop")
    return _stopped(run)


def _stopped(run: Reconciliation[Doc], what: str = "The agent is not running.") -> Outcome:
    why = summary(run.resource.annotation(names.STOP) or "no reason given")
    start = f"`agentpkg start -n {run.resource.namespace} {run.resource.name}`"
    return Outcome(Reason.STOPPED, f"Stopped ({why}). {what} To lift the stop: {start}.")
