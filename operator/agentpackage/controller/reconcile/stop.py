"""The emergency stop, by annotation or by an AgentStop.

It needs none of its own writes to the cluster to succeed. A resource that is too large to patch, or
that changes all the time, is switched off all the same.
"""

import asyncio
from contextlib import suppress

from agentpackage.controller.decision import Ending, decide_stop
from agentpackage.controller.reconcile import people, revisions
from agentpackage.controller.reconcile.access import PlatformAccess, access_for
from agentpackage.controller.reconcile.outcome import Outcome
from agentpackage.controller.reconcile.plan import equals_spec, is_unseen
from agentpackage.controller.reconcile.reconciliation import Reconciliation
from agentpackage.controller.reconcile.state import Ownership, State
from agentpackage.controller.reconcile.switching_off import (
    applied_spec,
    confirm_stop,
    observe_settled,
    send_stop,
)
from agentpackage.controller.reconcile.writing import OvertakenError
from agentpackage.core.interfaces import Doc, Live, UnauthorizedError
from agentpackage.core.reason import Reason
from agentpackage.core.text import summary
from agentpackage.kube.errors import KubeError
from agentpackage.resources import names
from agentpackage.resources.revision import Cause

SWITCHED_OFF = "switched off by the emergency stop"
NOT_OURS = "Nothing was switched off: this resource never applied an agent."
# Flux takes over kubectl's fields in one request, and drops them in the next. In between, the stop
# looks as if Git declared it, so we let go of one only if it has looked so for this long.
TAKEOVER_SECONDS = 5


async def put_back_if_vanished(run: Reconciliation[Doc]) -> None:
    """Someone who lifts a stop removes only the annotation. A replace takes our finalizer too."""
    resource = run.resource
    reason = run.context.vanished_stops.get(resource.uid, run.record.notes.stop_reason)
    if (
        reason is not None
        and resource.annotation(names.STOP) is None
        and not resource.has_finalizer
    ):
        await run.writer.set_finalizer(is_on=True, annotations={names.STOP: reason})
        run.context.vanished_stops.pop(resource.uid, None)
        raise OvertakenError
    run.context.vanished_stops.pop(resource.uid, None)


async def stop(run: Reconciliation[Doc]) -> Outcome:
    with suppress(KubeError):
        await _secure(run)
    if not (run.resource.stops and run.record.applied):
        return await _stop(run, access_for(run))
    # An AgentStop must not depend on the team's access, nor on its key.
    with suppress(UnauthorizedError):
        outcome = await _stop(run, access_for(run, for_admin=True))
        if not outcome.problems:
            return outcome
    teams = access_for(run)
    return await _stop(
        run, access_for(run, for_admin=True) if isinstance(teams, Outcome) else teams
    )


async def _secure(run: Reconciliation[Doc]) -> None:
    """Keeps an apply from Git from lifting the stop, and an earlier approval from undoing it."""
    resource = run.resource
    if run.entry.stop_owners.must_change:
        with suppress(KubeError):
            if not run.entry.stop_owners.is_ours:
                await run.writer.share_stop(resource.annotation(names.STOP))
            elif resource.status.reason == Reason.STOPPED and not resource.asks_for_sync:
                await asyncio.sleep(TAKEOVER_SECONDS)
                await run.writer.share_stop(None)  # It fails if the resource has changed since.
    await run.remove_approval(resource.annotation(names.APPROVE))
    if run.record.anywhere:
        await run.ensure_finalizer()
    await people.remove_stray_names(run)


async def _stop(run: Reconciliation[Doc], access: PlatformAccess[Doc] | Outcome) -> Outcome:
    if isinstance(access, Outcome):
        return access
    if not access.may_look:
        return await _stopped(run, NOT_OURS)
    state = await observe_settled(run, access)
    may_adopt = state.ownership is Ownership.UNMANAGED and state.exists
    declared = await run.declared() if may_adopt else None
    matches = declared is not None and await run.compute(
        lambda: equals_spec(run, declared) and not is_unseen(run, state, declared)
    )
    # Where the agent cannot be read, it is stopped once, and again only when a sync asks.
    is_confirmed = bool(run.record.notes.stop_confirmed) and not run.resource.asks_for_sync
    is_confirmed = is_confirmed and not run.observed.running
    match decide_stop(state, equals_spec=matches, is_confirmed=is_confirmed):
        case Ending.ALREADY_OFF:
            return await _confirmed(run, "stopped, and found to be off already")
        case Ending.NEVER_APPLIED:
            return await _stopped(run, NOT_OURS)
        case Ending.STRANGERS:
            message = (
                "An agent of this name may be running, but this resource has never managed it."
            )
            return Outcome(
                Reason.NAME_CONFLICT,
                f"{message} Switch it off on the platform, as with `agentpkg stop --direct`.",
            )
        case _:
            return await _switch_off(run, access, state, adopts=matches)


async def _switch_off(
    run: Reconciliation[Doc], access: PlatformAccess[Doc], state: State, *, adopts: bool
) -> Outcome:
    applied = await applied_spec(run)
    # In doubt and with no spec to send, it will be refused, and nothing must be noted as applied.
    can_send = (
        state.ownership is not Ownership.IN_DOUBT
        or applied is not None
        or isinstance(run.observed, Live)
        or not run.resource.kind.stops_by_applying
    )
    if can_send and (not run.record.stopped_by_us or run.record.notes.stop_confirmed):
        # Noted first: after a crash, a stop with no note would pass for someone else's.
        is_new = not run.record.applied and (applied or adopts)
        digest = {"digest": run.resource.digest} if is_new else {}
        run.record = run.record.with_applied(stopped_by_us=True, **digest).noting(
            stop_confirmed=False
        )
        with suppress(KubeError):
            await run.ensure_finalizer()
            await run.report(Outcome(Reason.APPLYING, "Switching the agent off."))
    if failure := await send_stop(run, access, applied):
        return failure
    if run.other_stops_wait() and isinstance(run.observed, Live) and not run.record.notes.stop_sent:
        return await _read_back_later(run)
    return await confirm_stop(run, access) or await _confirmed(run, SWITCHED_OFF)


async def _read_back_later(run: Reconciliation[Doc]) -> Outcome:
    """A read would spend a request of the rate budget that another agent's stop needs."""
    run.record, run.state = run.record.noting(stop_sent=True), None
    await _record(run, SWITCHED_OFF)
    message = "The platform took the stop. It is read back once the other stops have been sent."
    return Outcome(Reason.APPLYING, message, goes_on=True)


async def _confirmed(run: Reconciliation[Doc], what: str) -> Outcome:
    if run.record.applied and not (run.record.notes.stop_sent or run.record.notes.stop_confirmed):
        await _record(run, what)
    run.record = run.record.noting(stop_sent=False, stop_confirmed=True)
    return await _stopped(run)


async def _record(run: Reconciliation[Doc], what: str) -> None:
    by = await people.stopper(run)
    run.audit("stop", f"Stop: {what}", by=by)
    revisions.add(run, Cause.STOP, what, by=by)


async def _stopped(run: Reconciliation[Doc], what: str = "The agent is not running.") -> Outcome:
    resource = run.resource
    with suppress(KubeError):  # Its loss is how a replace is told from someone lifting the stop.
        await run.ensure_finalizer()
    whys = [f"AgentStop {name}: {summary(reason)}" for name, reason in resource.stops]
    lifts = [f"`agentpkg start --lock {name}`" for name, _ in resource.stops]
    if (reason := resource.annotation(names.STOP)) is not None:
        whys.append(summary(reason or "no reason given"))
        lifts.append(f"`agentpkg start -n {resource.namespace} {resource.name}`")
    return Outcome(
        Reason.STOPPED,
        f"Stopped ({'; '.join(whys)}). {what} To lift the stop: {' and '.join(lifts)}.",
    )
