"""What a stop and a deletion share: knowing the agent for ours, and switching it off."""

from dataclasses import replace

from agentpackage.controller.reconcile.access import PlatformAccess
from agentpackage.controller.reconcile.outcome import Outcome, refused
from agentpackage.controller.reconcile.plan import manages
from agentpackage.controller.reconcile.reconciliation import Reconciliation
from agentpackage.core.interfaces import (
    Absent,
    Doc,
    Live,
    Observation,
    Refused,
    Unknown,
)
from agentpackage.core.reason import PROGRESSING, Reason


async def switch_off(
    run: Reconciliation[Doc], access: PlatformAccess[Doc], applied: Doc | None
) -> Outcome | None:
    run.begin_acting()
    result = await access.client.deactivate(run.claim.name, applied)
    if isinstance(result, Refused):
        outcome = refused(result.reason, run.resource.placed(result.problems))
        return replace(outcome, message=f"The agent was not switched off. {outcome.message}")
    observed = await access.client.observe(run.claim.name)
    if isinstance(observed, Live) and observed.running:
        message = "The platform took the stop, but the agent still runs. Switch it off there."
        return Outcome(Reason.NOT_CONVERGING, message)
    return None


def is_off(observed: Observation[Doc]) -> bool:
    return isinstance(observed, Absent) or (isinstance(observed, Live) and not observed.running)


def is_ours(
    run: Reconciliation[Doc], access: PlatformAccess[Doc], observed: Observation[Doc]
) -> bool:
    if manages(run, observed) or not isinstance(observed, Unknown):
        return manages(run, observed)
    # A first apply that was neither refused nor reported may have gone through.
    in_doubt = run.resource.status.reason in ("", Reason.AWAITING_APPROVAL, *PROGRESSING)
    return in_doubt and applied_spec(run, access) is not None


def applied_spec(run: Reconciliation[Doc], access: PlatformAccess[Doc]) -> Doc | None:
    """The spec, if it is the one that was last sent."""
    declared, record = declared_spec(run, access), run.record
    if declared is None or record.applied:
        return declared if record.applied and record.applied.digest == run.resource.digest else None
    return declared if record.recognises(run.resource.kind.format.fingerprint(declared)) else None


def declared_spec(run: Reconciliation[Doc], access: PlatformAccess[Doc]) -> Doc | None:
    kind = run.resource.kind
    declared = kind.format.parse(run.resource.document)
    return None if isinstance(declared, list) else kind.bind(declared, access.target)
