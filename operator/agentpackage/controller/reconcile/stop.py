"""The emergency stop."""

from agentpackage.controller.reconcile.access import PlatformAccess, access_for
from agentpackage.controller.reconcile.outcome import Outcome
from agentpackage.controller.reconcile.plan import observe
from agentpackage.controller.reconcile.reconciliation import Reconciliation
from agentpackage.controller.reconcile.switching_off import (
    applied_spec,
    declared_spec,
    is_off,
    is_ours,
    switch_off,
)
from agentpackage.core.interfaces import (
    Doc,
    Observation,
    Unknown,
)
from agentpackage.core.planning import compare
from agentpackage.core.reason import Reason
from agentpackage.core.text import summary
from agentpackage.resources import names

NOT_OURS = "Nothing was switched off: this resource never applied an agent."


async def stop(run: Reconciliation[Doc]) -> Outcome:
    if isinstance(access := access_for(run), Outcome):
        return access
    if not access.may_look:
        return _stopped(run, NOT_OURS)
    observed = await observe(run, access)
    is_done = isinstance(observed, Unknown) and _is_known_to_be_off(run)
    if is_off(observed) or is_done:
        return _stopped(run)
    if not is_ours(run, access, observed) and not _matches(run, access, observed):
        if isinstance(observed, Unknown):
            return _stopped(run, NOT_OURS)
        message = "An agent of this name is running, but this resource has never managed it."
        return Outcome(Reason.NAME_CONFLICT, f"{message} Switch it off on the platform.")
    applied = applied_spec(run, access)
    if not run.record.stopped_by_us or run.resource.status.reason == Reason.STOPPED:
        await run.ensure_finalizer()
        # Noted first: after a crash, a stop with no note would pass for someone else's.
        digest = {"digest": run.resource.digest} if applied else {}
        run.record = run.record.with_applied(stopped_by_us=True, **digest)
        await run.announce(Outcome(Reason.APPLYING, "Switching the agent off."))
    return await switch_off(run, access, applied) or _stopped(run)


def _is_known_to_be_off(run: Reconciliation[Doc]) -> bool:
    """Where the agent cannot be read, it is stopped once, and again only when a sync asks."""
    return run.resource.status.reason == Reason.STOPPED and not run.resource.asks_for_sync


def _matches(
    run: Reconciliation[Doc], access: PlatformAccess[Doc], observed: Observation[Doc]
) -> bool:
    """An agent that equals the spec would be taken over at once, so it may be stopped too."""
    if (declared := declared_spec(run, access)) is None:
        return False
    kind = run.resource.kind.format
    return not compare(kind, declared, observed, run.resource.ignore).plan().changes


def _stopped(run: Reconciliation[Doc], what: str = "The agent is not running.") -> Outcome:
    why = summary(run.resource.annotation(names.STOP) or "no reason given")
    start = f"`agentpkg start -n {run.resource.namespace} {run.resource.name}`"
    return Outcome(Reason.STOPPED, f"Stopped ({why}). {what} To lift the stop: {start}.")
