"""What each change does to an agent's authority."""

import pytest

from agentpackage.core.interfaces import Live
from agentpackage.core.plan import Change, Effect
from agentpackage.core.planning import compare
from agentpackage.kindgi.kind import DEFINITIONS
from agentpackage.outermind.kind import PACKAGES
from tests.support.documents import CALLER, SME, definition, package, parsed

POLICY = "spec.agent.sme.invocationPolicy"
HITL = "conversationPolicy.hitl"


def callers(mode, effect=None):
    return {"mode": mode, "exceptions": [{"agentId": CALLER, "effect": effect}] if effect else []}


def tool(wanted):
    return [{"id": "legal.fetch-contract", "version": wanted}]


def facts(scope, **more):
    return [{"types": ["clause"], "scope": scope, **more}]


def quotes(scope):
    return [{"source": "conversations", "scope": scope}]


def remember(scope):
    return {"types": ["clause"], "scope": scope}


def needs(*entries):
    return [{"needs": list(entries)}]


def effects(path, old, new):
    if path.startswith(("spec", "metadata")):
        changes = PACKAGES.changes(*(parsed(package(SME, {path: value})) for value in (old, new)))
    else:
        changes = DEFINITIONS.changes(*(parsed(definition({path: value})) for value in (old, new)))
    return {change.effect for change in changes}


@pytest.mark.parametrize(
    ("path", "narrow", "wide"),
    [
        ("spec.tools.grant", ["a"], ["a", "b"]),
        ("spec.knowledgeSources", None, [{"kind": "existingRef", "name": "a"}]),
        ("spec.agent.outbound.email", "internal", "any"),
        ("spec.agent.outbound.teams", "none", None),
        ("spec.agent.outbound.slack", "none", "any"),
        ("spec.agent.autonomy.level", "approve_all", "auto_low"),
        ("spec.agent.limits.maxDailyUsageCost", 10, None),
        ("spec.agent.limits.maxMonthlyUsageCost", 0, 0.5),
        ("spec.agent.isActive", False, None),
        ("spec.agent.sme.knowledgeAccessLevel", "department", "all"),
        ("spec.agent.sme.escalationTypes", ["other"], ["other", "deadline_risk"]),
        ("spec.agent.sme.maxNestingDepth", 2, 3),
        (POLICY, callers("explicit_callers"), callers("all_internal_eligible")),
        (POLICY, callers("explicit_callers"), callers("explicit_callers", "allow")),
        (POLICY, callers("all_internal_eligible", "deny"), callers("all_internal_eligible")),
        ("spec.mailbox.autoReplyEnabled", None, True),
        ("spec.mailbox.rateLimitPerHour", 60, None),
        ("spec.mailbox.rateLimitPerDay", 0, 1),
        ("spec.escalation.reviewPolicy", "approval_queue", "none"),
        ("spec.escalation.reviewPolicy", "mailbox_draft", None),
        ("tools", [], tool("1.0.0")),
        ("retrieval", facts("same-conversation"), facts("same-project")),
        ("retrieval", [], facts("same-user")),
        ("retrieval", facts("tenant", limit=1), facts("tenant", limit=100_000)),
        ("retrieval", facts("tenant", limit=9), facts("tenant")),
        ("retrieval", quotes("same-segment"), quotes("same-project")),
        ("memory.remember", remember("same-project"), remember("tenant")),
        ("capabilities", needs({"region": "eu"}), needs()),
        ("output", {"schema": {"type": "string"}}, None),
        ("conversationPolicy.historyLimit", 5, None),
        (f"{HITL}.timeoutMs", 1000, None),
        (f"{HITL}.tools", {}, None),
        (f"{HITL}.tools", {"default": "ask_on_first_use"}, None),
        (f"{HITL}.tools", {}, {"overrides": {"a.b": "never_ask"}}),
        ("guardrails", ["a", "b"], ["b"]),
        ("memory.instructionTypes", None, ["rule"]),
        ("budget.maxCostUsd", 1, None),
        ("budget.maxSteps", 8, 9),
        ("conversationPolicy.hitlAfterTurns", 5, None),
        (f"{HITL}.tools.default", "always_ask", "ask_on_first_use"),
        (f"{HITL}.tools.overrides", {"a": "always_ask"}, None),
        (f"{HITL}.defaultReviewerRole", "admin", "senior"),
        (
            f"{HITL}.separateApprover",
            True,
            {"default": True, "overrides": {"legal.fetch-contract": False}},
        ),
        ("toolErrors.retryOn", None, ["invalid-arguments", "unknown-tool", "tool-error"]),
    ],
)
def test_it_widens_one_way_and_narrows_the_other(path, narrow, wide):
    assert effects(path, narrow, wide) == {Effect.WIDENS}
    assert effects(path, wide, narrow) == {Effect.NARROWS}


@pytest.mark.parametrize(
    ("path", "one", "other"),
    [
        ("spec.agent.supervisorEmail", "a@example.com", "b@example.com"),
        ("spec.agent.sme.escalationContact", "a@example.com", "b@example.com"),
        ("spec.mailbox.address", "a@example.com", "b@example.com"),
        ("spec.mailbox.processingRules", {"a": 1}, {"a": True}),
        ("spec.escalation.reviewPolicy", "approval_queue", "mailbox_draft"),
        ("tools", tool("^1.0.0"), tool("^2.0.0")),
        ("tools", tool(">=1.0.0"), tool("^2.0.0")),
        ("tools", tool("~1.2.0"), tool("^1.2.0")),
        ("retrieval", facts("same-user"), facts("same-project")),
        ("retrieval", facts("same-user"), facts("same-conversation")),
        ("retrieval", facts("tenant"), facts("tenant", mode="keyword")),
        ("retrieval", quotes("same-conversation"), quotes("same-project")),
        ("memory.remember", remember("same-user"), remember("same-project")),
        ("output.schema", {"type": "string"}, {"type": "number"}),
    ],
)
def test_what_cannot_be_ordered_widens_both_ways(path, one, other):
    assert effects(path, one, other) == effects(path, other, one) == {Effect.WIDENS}


@pytest.mark.parametrize(
    "path", ["spec.agent.instructions", "metadata.description", "instructions", "name"]
)
def test_prose_is_neutral(path):
    assert effects(path, "One.", "Two.") == {Effect.NEUTRAL}


def test_a_new_mailbox_widens_and_its_caps_take_nothing_away():
    mailbox = {"address": "a@example.com", "rateLimitPerDay": 5}
    assert effects("spec.mailbox", None, mailbox) == {Effect.WIDENS, Effect.NEUTRAL}


def test_a_later_gate_that_overrides_an_earlier_one_widens():
    old = {"hitlAfterTurns": 2}
    assert effects("conversationPolicy", old, {**old, "hitl": {"afterTurns": 50}}) == {
        Effect.WIDENS
    }


@pytest.mark.parametrize("gates", [{}, {"overrides": {"a": "never_ask"}}])
def test_dropping_tool_gates_widens_though_none_of_them_names_a_mode_that_asks(gates):
    live = Live(parsed(definition({f"{HITL}.tools": gates})), running=True)
    first, *_ = compare(DEFINITIONS, parsed(definition()), live).plan().changes
    assert first == Change(
        f"{HITL}.tools", "ask on first use of each tool that writes", None, Effect.WIDENS
    )


@pytest.mark.parametrize(
    ("path", "one", "other"),
    [
        ("tools", tool("^1.0.0"), tool("1.x")),
        ("retrieval", facts("tenant"), facts("tenant", limit=10)),
        (f"{HITL}.tools", None, {"default": "never_ask"}),
        (f"{HITL}.defaultReviewerRole", None, "standard"),
        ("capabilities", needs(), needs({"feature": "tool-use"})),
    ],
)
def test_what_allows_the_same_is_neutral(path, one, other):
    assert effects(path, one, other) == {Effect.NEUTRAL}
    assert effects(path, other, one) == {Effect.NEUTRAL}


def test_the_gates_of_a_new_agent_take_nothing_away():
    new = parsed(definition({HITL: {"afterTurns": 2, "tools": {"default": "always_ask"}}}))
    of_gates = {c.effect for c in DEFINITIONS.changes(None, new) if c.path.startswith(HITL)}
    assert of_gates == {Effect.NEUTRAL}
