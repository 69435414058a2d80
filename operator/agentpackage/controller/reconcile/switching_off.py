"""What a stop and a deletion share: making sure of the agent's state, and switching it off."""

from dataclasses import replace

from agentpackage.controller.reconcile import revisions
from agentpackage.controller.reconcile.access import PlatformAccess
from agentpackage.controller.reconcile.observe import look_until, note, observe
from agentpackage.controller.reconcile.outcome import Outcome, refused
from agentpackage.controller.reconcile.reconciliation import Reconciliation
from agentpackage.controller.reconcile.state import State, fingerprints
from agentpackage.core.interfaces import Doc, Live, PlatformError, Refused, Unknown
from agentpackage.core.reason import Reason
from agentpackage.core.switching_off import is_hidden, is_off


async def observe_settled(run: Reconciliation[Doc], access: PlatformAccess[Doc]) -> State:
    """If a write of ours may have switched the agent on, a read that says "off" may be stale."""
    state, record = await observe(run, access), run.record
    is_under_way = (record.intent and not record.intent.stops) or (
        record.has_own_mark and not record.applied
    )
    if (
        is_off(run.observed)
        and is_under_way
        and not (record.notes.was_refused or record.notes.stop_confirmed)
    ):
        seen = await look_until(run, access, lambda seen: not is_off(seen))
        if not is_off(seen):
            return await observe(run, access)
    return state


async def switch_off(
    run: Reconciliation[Doc], access: PlatformAccess[Doc], applied: Doc | None
) -> Outcome | None:
    """None once there is evidence that the agent is off."""
    return await send_stop(run, access, applied) or await confirm_stop(run, access)


async def send_stop(
    run: Reconciliation[Doc], access: PlatformAccess[Doc], applied: Doc | None
) -> Outcome | None:
    """None if the platform took it."""
    run.begin_acting()
    seen = run.observed if isinstance(run.observed, Live) else None
    result = await access.client.deactivate(run.claim.name, applied, seen)
    if isinstance(result, Refused) and applied is None and run.record.applied:
        # The agent as it is may have outgrown the key. What we applied will not have.
        applied = await _last_applied(run) if run.resource.kind.stops_by_applying else None
        result = await access.client.deactivate(run.claim.name, applied) if applied else result
    if isinstance(result, Refused):
        outcome = refused(result.reason, run.resource.placed(result.problems))
        return replace(
            outcome, message=f"The agent was not switched off. {outcome.message}", failed=True
        )
    return None


async def confirm_stop(run: Reconciliation[Doc], access: PlatformAccess[Doc]) -> Outcome | None:
    was_readable = not is_hidden(run.observed)
    note(run, observed := await look_until(run, access, is_off))
    if observed.running:
        message = "The platform took the stop, but the agent still runs. Switch it off there."
        return Outcome(Reason.NOT_CONVERGING, message, failed=True)
    if was_readable and not is_off(observed) and isinstance(observed, Unknown):
        raise PlatformError(f"the stop was taken, but cannot be confirmed: {observed.why}")
    return None


async def applied_spec(run: Reconciliation[Doc]) -> Doc | None:
    """The spec that was last sent. It is needed only where the live agent cannot be read."""
    if not (isinstance(run.observed, Unknown) and run.resource.kind.stops_by_applying):
        return None
    if run.record.applied:
        return await _last_applied(run)
    declared = declared_spec(run)
    marks = fingerprints(run.resource.kind.format, declared) if declared else ()
    return declared if any(map(run.record.is_marked_with, marks)) else None


def declared_spec(run: Reconciliation[Doc]) -> Doc | None:
    """Faults outside the document, such as a typo in `sync`, do not count. It is a package's, which
    within the limits is quick to read, so a stop need not wait for anyone's heavy work."""
    resource = run.resource
    declared = None if resource.cut_for else resource.kind.format.parse_unlimited(resource.document)
    return None if isinstance(declared, list) else declared


async def _last_applied(run: Reconciliation[Doc]) -> Doc | None:
    is_spec = run.record.applied is not None and run.record.applied.digest == run.resource.digest
    return (declared_spec(run) if is_spec else None) or await revisions.last_applied(run)
