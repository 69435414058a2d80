"""A package as an agent. Outermind names its autonomy levels and defines none, so these readings
are ours."""

import re
from collections.abc import Iterator
from functools import partial
from typing import get_args

from agentpackage.core.ceiling import Reach
from agentpackage.core.data import join
from agentpackage.core.problem import Problem
from agentpackage.core.run_options import policy_of, schedules_of, tests_of
from agentpackage.core.text import summary
from agentpackage.outermind import sticky
from agentpackage.outermind.document import (
    SME_TOOL,
    DesignEvidence,
    EscalationType,
    Package,
    Sme,
    Spec,
)
from agentpackage.outermind.effects import BUILT_IN_TOOL
from agentpackage.resources.mail_settings import ADDRESS, Mail
from agentpackage.resources.run_settings import (
    ESCALATE,
    MAIL_TOOLS,
    PACKAGE_PREFIX,
    SEARCH,
    ModelEntry,
    Risk,
    RunSettings,
    ToolEntry,
)
from agentpackage.runtime.spec import fields
from agentpackage.runtime.spec.agent import AgentSpec, Expertise, Inbox, MailPolicy
from agentpackage.runtime.spec.limits import NOBODY_TO_ASK, Gate, Grant, Limits, Refusal, served

HOUR = 3600
RISKS, REACHES = get_args(Risk), get_args(Reach)
# The highest risk that each level may take unasked.
UNASKED: dict[str, Risk] = {
    "investigate_only": "read",
    "approve_all": "read",
    "auto_low": "low",
    "auto_medium": "medium",
    "full": "high",
}


def agent_of(package: Package, agent_id: str) -> AgentSpec:
    spec, agent = package.spec, package.spec.agent
    return AgentSpec(
        ref=PACKAGE_PREFIX + package.metadata.name,
        name=package.metadata.name,
        version=package.metadata.version,
        is_running=agent.is_active,
        title=agent.friendly_name,
        description=agent.description,
        instructions=agent.instructions + _charter(spec.design_evidence),
        resolve=partial(_limits, package),
        agent_id=agent_id,
        usd_per_day=agent.limits.max_daily_usage_cost,
        usd_per_month=agent.limits.max_monthly_usage_cost,
        after_untrusted=policy_of(spec.runtime),
        tests=tests_of(spec.runtime),
        schedules=schedules_of(spec.runtime),
        mail=_mail_policy(spec),
        sme=_expertise(agent.sme, agent.description) if agent.sme else None,
        experts={
            tool: PACKAGE_PREFIX + tool.removeprefix(SME_TOOL)
            for tool in spec.tools.grant
            if tool.startswith(SME_TOOL)
        },
    )


def _charter(evidence: DesignEvidence | None) -> str:
    if evidence is None:
        return ""
    lists = {"Your objectives": evidence.objectives, "Your boundaries": evidence.boundaries}
    parts = ("\n- ".join([f"{title}:", *items]) for title, items in lists.items())
    return "\n\n".join(["", f"Your purpose: {evidence.purpose}", *parts])


def _mail_policy(spec: Spec) -> MailPolicy:
    inbox, policy = None, spec.review_policy
    if box := spec.mailbox:
        rates = {HOUR: box.rate_limit_per_hour, 24 * HOUR: box.rate_limit_per_day}
        declared = {seconds: most for seconds, most in rates.items() if most is not None}
        inbox = Inbox(box.address, box.auto_reply_enabled, declared)
    return MailPolicy(
        sender_name=(box and box.display_name) or spec.agent.friendly_name,
        reach=spec.agent.outbound.email,
        inbox=inbox,
        only_drafts=policy == "mailbox_draft",
        may_ask=policy != "none",
        supervisor=spec.agent.supervisor_email if policy == "request_human_input" else None,
    )


def _expertise(sme: Sme, description: str) -> Expertise:
    policy, reminder = sme.invocation_policy, sme.default_reminder_hours
    alternate, after = sme.alternate_escalation_contact, sme.auto_escalate_after_hours
    return Expertise(
        description=sme.tool_description_override or description,
        callers={entry.agent_id.lower(): entry.effect == "allow" for entry in policy.exceptions},
        is_open=policy.mode == "all_internal_eligible",
        deepest_chain=sme.max_nesting_depth or sticky.DEEPEST_CHAIN,
        timeout_seconds=sme.default_timeout_seconds or sticky.TIMEOUT_SECONDS,
        escalation_types=sme.escalation_types or get_args(EscalationType),
        contact=sme.escalation_contact,
        reminder_seconds=reminder and reminder * HOUR,
        alternate=(alternate, after * HOUR) if alternate and after else None,
    )


def _limits(package: Package, agent: AgentSpec, settings: RunSettings) -> Limits | list[Problem]:
    spec = package.spec
    problems = [*fields.refusals(fields.PACKAGE, package.wire()), *_lacking(spec, settings)]
    grants, withheld, reviewer = {}, {}, None if spec.review_policy == "none" else Gate()
    for index, tool in enumerate(spec.tools.grant):
        if tool in (BUILT_IN_TOOL, ESCALATE):
            continue
        source = served(settings, tool)
        if (entry := source.entry if source else _own_tool(spec, tool)) is None:
            message = f"no tool server has {summary(tool)}"
            problems.append(Problem("unresolved-tool", join("spec.tools.grant", index), message))
        elif isinstance(verdict := _verdict(spec, tool, entry), Refusal):
            withheld[tool] = verdict
        else:
            grants[tool] = Grant(tool, source, verdict, gate_if_exposed=reviewer)
    if (sme := spec.agent.sme) and _escalates(sme):
        # Whoever is asked last has as long to answer as for any other approval.
        seconds = Gate().seconds + (sme.auto_escalate_after_hours or 0) * HOUR
        grants[ESCALATE] = Grant(ESCALATE, gate=Gate(seconds=seconds))
    if isinstance(models := _models(spec, settings, has_tools=bool(grants)), Problem):
        return [*problems, models]
    sources = [*(one.name for one in spec.knowledge_sources), *_shared(spec, agent, settings)]
    return problems or Limits(
        agent,
        models,
        grants,
        withheld,
        knowledge={name: settings.knowledge[name] for name in sources},
        embedding_model=settings.embedding_model(spec.runtime.models if spec.runtime else None),
    )


def _models(spec: Spec, settings: RunSettings, *, has_tools: bool) -> list[ModelEntry] | Problem:
    """One that is named and missing counts as down."""
    models = settings.chat_models
    if named := spec.runtime and spec.runtime.models:
        models = [model for name in named for model in models if model.id == name]
        if not models:
            message = f"the platform has no model {summary(' or '.join(named))}"
            return Problem("capability-routing-failed", "spec.runtime.models", message)
    able = [model for model in models if not has_tools or "tool-use" in model.features]
    message = "needs a model with the feature tool-use"
    return able or Problem("capability-routing-failed", "spec.tools.grant", message)


def _shared(spec: Spec, agent: AgentSpec, settings: RunSettings) -> list[str]:
    """An author chooses the level, so it reaches only what an admin has opened to that level."""
    level, shared = (
        spec.agent.sme and spec.agent.sme.knowledge_access_level,
        settings.shared_knowledge,
    )
    own = shared.departments.get(agent.namespace or "", [])
    return {"department": own, "all": [*own, *shared.all]}.get(str(level), [])


def _own_tool(spec: Spec, tool: str) -> ToolEntry | None:
    if tool in MAIL_TOOLS:
        # How far a mail goes is known only from its recipients. This is the least that it needs.
        return ToolEntry(risk=MAIL_TOOLS[tool], sends={"email": "internal"})
    return ToolEntry(risk="read") if tool == SEARCH or tool.startswith(SME_TOOL) else None


def _verdict(spec: Spec, name: str, tool: ToolEntry) -> Gate | Refusal | None:
    """A Gate if each call needs approval, a Refusal if none is allowed, and None otherwise."""
    level = (spec.agent.autonomy.level if spec.agent.autonomy else None) or sticky.LEVEL
    if level == "investigate_only" and tool.risk != "read":
        return Refusal("beyond_autonomy", "an investigate_only agent may only read")
    if name in MAIL_TOOLS and spec.review_policy == "mailbox_draft":
        return None  # The person who sends the draft is its review.
    for channel, needed in tool.sends.items():
        if REACHES.index(needed) > REACHES.index(reach := spec.agent.outbound.wire()[channel]):
            return Refusal("beyond_reach", f"it needs outbound.{channel}: {needed}, not {reach}")
    if RISKS.index(tool.risk) <= RISKS.index(UNASKED[level]):
        return None
    return NOBODY_TO_ASK if spec.review_policy == "none" else Gate()


def _escalates(sme: Sme) -> bool:
    return sme.escalation_types != []


def _lacking(spec: Spec, settings: RunSettings) -> Iterator[Problem]:
    for path, need in (*_lacking_knowledge(spec, settings), *_lacking_mail(spec, settings.mail)):
        yield Problem("cannot_be_enforced", path, f"cannot be enforced without {need}")


def _lacking_knowledge(spec: Spec, settings: RunSettings) -> Iterator[tuple[str, str]]:
    for index, source in enumerate(spec.knowledge_sources):
        if source.name not in settings.knowledge:
            path = join("spec.knowledgeSources", index, "name")
            yield path, f"a folder for {summary(source.name)} in the tenant file's knowledge"


def _lacking_mail(spec: Spec, mail: Mail | None) -> Iterator[tuple[str, str]]:
    """Each field that cannot work, with what it lacks."""
    agent, mails = spec.agent, not MAIL_TOOLS.keys().isdisjoint(spec.tools.grant)
    if spec.mailbox and not (mail and mail.account(spec.mailbox.address)):
        yield "spec.mailbox.address", "its account in the tenant file's mail.imap"
    addresses = {"spec.mailbox.address": spec.mailbox.address} if spec.mailbox else {}
    sends = []
    if mails and spec.review_policy != "mailbox_draft":
        sends.append("spec.tools.grant")
    elif mails and not spec.mailbox:
        yield "spec.escalation.reviewPolicy", "a mailbox for its drafts"
    if spec.review_policy == "request_human_input":
        sends.append("spec.escalation.reviewPolicy")
        addresses["spec.agent.supervisorEmail"] = agent.supervisor_email or ""
    if (sme := agent.sme) and _escalates(sme):
        sends.append("spec.agent.sme.escalationContact")
        addresses["spec.agent.sme.escalationContact"] = sme.escalation_contact
        if alternate := sme.alternate_escalation_contact:
            addresses["spec.agent.sme.alternateEscalationContact"] = alternate
    if not (mail and mail.smtp):
        yield from ((path, "the tenant file's mail.smtp") for path in sends)
    for path, address in addresses.items():
        if not re.fullmatch(ADDRESS, address):
            yield path, "a plain mail address"
