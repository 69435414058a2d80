"""What a stop and a deletion share: making sure of the agent's state, and switching it off."""

from dataclasses import replace

from agentpackage.controller.reconcile import revisions
from agentpackage.controller.reconcile.access import PlatformAccess
from agentpackage.controller.reconcile.observe import look_until, note, observe
from agentpackage.controller.reconcile.outcome import Outcome, refused
from agentpackage.controller.reconcile.reconciliation import Reconciliation
from agentpackage.controller.reconcile.state import State, fingerprints, is_off
from agentpackage.core.interfaces import Doc, Live, PlatformError, Refused, Unknown
from agentpackage.core.reason import Reason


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
    run.begin_acting()
    result = await access.client.deactivate(run.claim.name, applied)
    if isinstance(result, Refused):
        outcome = refused(result.reason, run.resource.placed(result.problems))
        return replace(outcome, message=f"The agent was not switched off. {outcome.message}")
    was_readable = not isinstance(run.observed, Unknown)
    note(run, observed := await look_until(run, access, is_off))
    if isinstance(observed, Live) and observed.running:
        message = "The platform took the stop, but the agent still runs. Switch it off there."
        return Outcome(Reason.NOT_CONVERGING, message)
    if isinstance(observed, Unknown) and was_readable:
        raise PlatformError(f"the stop was taken, but cannot be confirmed: {observed.why}")
    return None


async def applied_spec(run: Reconciliation[Doc], access: PlatformAccess[Doc]) -> Doc | None:
    """The spec that was last sent. It is needed only where the live agent cannot be read."""
    if not isinstance(run.observed, Unknown):
        return None
    declared, record = declared_spec(run, access), run.record
    if record.applied:
        is_same = declared and record.applied.digest == run.resource.digest
        return declared if is_same else await revisions.last_applied(run)
    marks = fingerprints(run.resource.kind.format, declared) if declared else ()
    return declared if any(map(record.is_marked_with, marks)) else None


def declared_spec(run: Reconciliation[Doc], access: PlatformAccess[Doc]) -> Doc | None:
    kind = run.resource.kind
    declared = kind.format.parse(run.resource.document)
    return None if isinstance(declared, list) else kind.bind(declared, access.target)
