"""What an apply keeps of the live agent."""

from agentpackage.core.interfaces import Live
from agentpackage.core.planning import compare
from agentpackage.outermind.kind import PACKAGES
from tests.support.documents import CALLER, SME, package, parsed

POLICY = "spec.agent.sme.invocationPolicy"
ALLOW = {"agentId": CALLER, "effect": "allow"}


def comparison(declared, live, ignore=()):
    return compare(
        PACKAGES, parsed(package(SME, declared)), Live(parsed(package(SME, live)), True), ignore
    )


def changed(*arguments):
    return {change.path: change.new for change in comparison(*arguments).plan().changes}


def test_an_omitted_default_is_asked_for():
    assert changed({"spec.agent.outbound": None, "spec.agent.limits": None}, {}) == {
        "spec.agent.outbound.teams": "internal",
        "spec.agent.outbound.slack": "internal",
        "spec.agent.limits.maxDailyUsageCost": 25,
        "spec.agent.limits.maxMonthlyUsageCost": 500,
    }


def test_a_sticky_value_that_is_left_out_stays_unless_it_is_wider_than_its_default():
    live = {"spec.agent.sme.maxNestingDepth": 2, "spec.agent.sme.escalationTypes": ["other"]}
    assert changed({}, live) == {}
    wide = {"spec.agent.sme.maxNestingDepth": 7, "spec.agent.sme.knowledgeAccessLevel": "all"}
    assert changed({"spec.agent.autonomy": None}, wide) == {
        "spec.agent.autonomy.level": "approve_all",
        "spec.agent.sme.maxNestingDepth": 3,
        "spec.agent.sme.knowledgeAccessLevel": "own",
    }


def test_an_omitted_invocation_policy_shuts_callers_out_with_a_warning():
    found = comparison({}, {POLICY: {"mode": "all_internal_eligible"}})
    assert found.desired.spec.agent.sme.invocation_policy.mode == "explicit_callers"
    assert [warning.code for warning in found.warnings([], [])] == ["callers_shut_out"]
    assert comparison({}, {}).warnings([], []) == []


def test_declared_exceptions_replace_the_live_ones():
    other = {**ALLOW, "agentId": CALLER.replace("5b", "00")}
    found = comparison(
        *({POLICY: {"mode": "explicit_callers", "exceptions": [e]}} for e in (ALLOW, other))
    )
    assert [
        entry.wire() for entry in found.desired.spec.agent.sme.invocation_policy.exceptions
    ] == [ALLOW]


def test_an_omitted_section_with_no_defaults_means_none():
    assert set(changed({"spec.mailbox": None, "spec.tools": None}, {})) == {
        "spec.mailbox",
        "spec.tools.grant",
    }


def test_an_ignored_field_does_not_bring_back_its_section():
    assert changed({"spec.mailbox": None}, {}, ["spec.mailbox.autoReplyEnabled"]) == {
        "spec.mailbox": None
    }


def test_the_sme_section_can_be_neither_added_nor_removed():
    plain = {"spec.agent.sme": None}
    for pair in ((plain, {}), ({}, plain)):
        assert comparison(*pair).conflict().problems[0].code == "sme_conversion_not_supported"
