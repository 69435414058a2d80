"""The steps that write to a platform, and those that note what it now has."""

from agentpackage.controller.reconcile.access import PlatformAccess
from agentpackage.controller.reconcile.outcome import Outcome, Unchecked, refused
from agentpackage.controller.reconcile.plan import Proposal, drift_of
from agentpackage.controller.reconcile.reconciliation import Reconciliation
from agentpackage.controller.reconcile.status import MOST_ENTRIES
from agentpackage.core.interfaces import (
    Doc,
    Done,
    Held,
    Live,
    Observation,
    PlatformError,
    Refused,
    Unknown,
)
from agentpackage.core.plan import Change
from agentpackage.core.planning import Comparison, compare
from agentpackage.core.reason import Reason
from agentpackage.core.text import line, summary
from agentpackage.resources.status import Intent


async def record_intent(run: Reconciliation[Doc], proposal: Proposal[Doc]) -> Intent:
    """After a crash or a lost answer, this is how we know that we may have applied."""
    kind, desired = run.resource.kind.format, proposal.comparison.desired
    was_off = proposal.comparison.live is not None and not proposal.comparison.is_running
    intent = Intent.model_construct(
        target=run.record.target,
        digest=run.resource.digest,
        fingerprint=kind.fingerprint(desired),
        stops=not kind.runs(desired) and (proposal.stopped_by_us or not was_off),
    )
    if not proposal.is_managed:
        await run.ensure_finalizer(first_apply=run.record.mark(intent.fingerprint))
        return intent
    await run.ensure_finalizer()
    # A retry finds its intent in place, and so does not swing the status to and fro.
    if intent.wire() != (run.record.intent and run.record.intent.wire()):
        record = run.record.with_applied(stopped_by_us=proposal.stopped_by_us)
        run.record = record.intending(intent)
        message = f"Applying {kind.version(desired)}: {proposal.situation.plan}."
        await run.announce(Outcome(Reason.APPLYING, message, warnings=proposal.warnings))
    return intent


async def act(
    run: Reconciliation[Doc], access: PlatformAccess[Doc], proposal: Proposal[Doc], intent: Intent
) -> Outcome:
    run.begin_acting()
    result = await access.client.apply(proposal.comparison.desired)
    if isinstance(result, Refused):
        return refused(result.reason, run.resource.placed(result.problems))
    if isinstance(result, Held):
        run.record = run.record.with_applied().intending(intent, Reason.HELD_BY_PLATFORM)
        return left_to_platform(run, proposal.situation.plan.changes)
    return await _read_back(run, access, proposal, intent, result)


def keep(run: Reconciliation[Doc], proposal: Proposal[Doc]) -> Outcome:
    """The agent already is what the spec says."""
    comparison, record = proposal.comparison, run.record
    if not record.is_applied(run.resource.digest) or record.intent:
        what = "found as declared" if proposal.is_managed else "taken over as it was"
        _note_applied(run, comparison, what, stopped_by_us=proposal.stopped_by_us)
    return _synced(run, comparison)


def left_to_platform(run: Reconciliation[Doc], remaining: tuple[Change, ...]) -> Outcome:
    again = f"`agentpkg sync -n {run.resource.namespace} {run.resource.name}`"
    if run.record.result(run.resource.digest) == Reason.HELD_BY_PLATFORM:
        message = "The platform holds this version for its own reviewers. Approve it there."
        return Outcome(Reason.HELD_BY_PLATFORM, f"{message} If they refused, {again} asks again.")
    paths = ", ".join(dict.fromkeys(run.resource.kind.resource_path(c.path) for c in remaining))
    message = f"The platform took the spec, but still differs at {line(paths, 400)}."
    return Outcome(Reason.NOT_CONVERGING, f"{message} Change the spec, or try again with {again}.")


async def _read_back(
    run: Reconciliation[Doc],
    access: PlatformAccess[Doc],
    proposal: Proposal[Doc],
    intent: Intent,
    done: Done,
) -> Outcome:
    kind, plan = run.resource.kind.format, proposal.situation.plan
    observed: Observation[Doc]
    try:
        observed = await access.client.observe(run.claim.name)
    except PlatformError as error:
        observed = Unknown(str(error))
    after = compare(kind, proposal.comparison.declared, observed, run.resource.ignore)
    if done.agent_id:
        run.record = run.record.with_applied(agent_id=summary(done.agent_id))
    if not isinstance(observed, Unknown) and (remaining := after.plan().changes):
        record = run.record.with_applied(count=run.record.count + 1)
        run.record = record.intending(intent, Reason.NOT_CONVERGING)
        return left_to_platform(run, remaining)
    what = str(plan) if proposal.situation.spec_changed else f"drift put back, {plan}"
    _note_applied(run, after, what, stopped_by_us=intent.stops)
    return _synced(run, after)


def _note_applied(
    run: Reconciliation[Doc], comparison: Comparison[Doc], what: str, *, stopped_by_us: bool
) -> None:
    kind, before = comparison.kind, run.record.applied
    sticky = {*kind.sticky(comparison.declared), *((before and before.sticky) or [])}
    record = run.record.with_applied(
        digest=run.resource.digest, stopped_by_us=stopped_by_us, sticky=sorted(sticky) or None
    )
    run.record = record.intending(None).released(kind.version(comparison.desired), what)


def _synced(run: Reconciliation[Doc], comparison: Comparison[Doc]) -> Outcome:
    if isinstance(live := comparison.observed, Live) and live.agent_id:
        tools = {summary(tool): summary(v) for tool, v in list(live.tools.items())[:MOST_ENTRIES]}
        run.record = run.record.with_applied(agent_id=summary(live.agent_id), tools=tools or None)
    return synced(comparison, drift_of(comparison))


def synced(comparison: Comparison[Doc], drift: tuple[Change, ...] | Unchecked) -> Outcome:
    version = comparison.kind.version(comparison.desired)
    return Outcome(Reason.SYNCED, f"Version {version} is applied.", drift)
