"""AgentDefinition: what is particular to it, and that it has all that a package has."""

import pytest

from tests.support.documents import definition
from tests.support.embedded import route, serving
from tests.support.proxy import proxy_to
from tests.support.team import condition, failures, reason, unique

READER = "legal.contract-reader"


def bump(version, text=None):
    return {"spec.version": version, "spec.instructions": text or f"You are {version}."}


def unregister(platform, agent, version):
    scope = {"scope": {"kind": "project", "projectId": platform.project}}
    platform.call("POST", route(agent, "live", "unpin"), scope)
    platform.call("POST", route(agent, "versions", version, "unregister"), {}).checked()


class TestOnTheVendorsApp:
    @pytest.fixture
    def wire(self, vendor):
        with proxy_to(vendor.url) as proxy:
            yield proxy

    @pytest.fixture
    def team(self, operator, vendor, wire, new_team):
        team = new_team(wire.url, vendor)
        assert reason(team.configure({"outermind": None})) == "Synced"
        return team

    def test_publish_bump_revert_bump_unregister_delete_and_create_again(self, team, vendor):
        name = unique("legal.reader")
        reader = team.definition({"spec.id": name}, bump("1.0.0"))
        pinned = {"legal.fetch-contract": "1.2.0"}
        assert reader.becomes("Synced")["applied"]["tools"] == pinned
        assert reader.has_revisions("Apply")[0]["applied"]["tools"] == pinned
        for version in ("1.1.0", "1.0.0", "1.2.0"):
            assert reader.edit(bump(version)).becomes("Synced")["appliedVersion"] == version
            assert serving(vendor, name) == version

        unregister(vendor, name, "1.2.0")
        drift = {"path": "spec.version", "declared": "1.2.0", "live": "1.1.0", "effect": "Neutral"}
        assert drift in reader.drifts()["drift"]
        reader.approve().drifts("False")
        assert serving(vendor, name) == "1.2.0"

        reader.delete()
        assert vendor.call("GET", route(name)).status == 410
        team.definition({"spec.id": name}, bump("1.2.0")).becomes("Synced")
        assert serving(vendor, name) == "1.2.0"

    def test_a_held_promotion_is_asked_for_once(self, team, vendor, wire):
        name = unique("legal.reader")
        reader = team.definition({"spec.id": name}, bump("2.0.0"))
        reader.becomes("Synced")
        vendor.gate(name, "pending-approval")

        assert reader.edit(bump("1.0.0")).becomes("HeldByPlatform")["appliedVersion"] == "2.0.0"
        assert reason(reader.sync()) == "HeldByPlatform"
        assert sum(write.path.endswith("/promotions") for write in wire.writes) == 1
        vendor.approve(name)
        assert reader.becomes("Synced")["appliedVersion"] == "1.0.0"

    def test_a_refused_promotion_is_a_preflight_failure(self, team, vendor):
        name = unique("legal.reader")
        reader = team.definition({"spec.id": name}, bump("2.0.0"))
        reader.becomes("Synced")
        vendor.gate(name, "refused")

        status = reader.edit(bump("1.0.0")).becomes("PreflightFailed")
        assert (failures(status), status["appliedVersion"]) == (
            {("Preflight", "gate-failed", "spec")},
            "2.0.0",
        )


def test_the_same_version_with_other_content_is_a_conflict(team, proxy):
    reader = team.definition(bump("1.0.0"))
    reader.becomes("Synced")
    reader.edit(bump("1.1.0")).becomes("Synced")
    for version in ("1.1.0", "1.0.0"):
        status = reader.edit(bump(version, "Other words.")).becomes("VersionConflict")
        assert failures(status) == {("Preflight", "agent-already-registered", "spec.instructions")}
    assert len(proxy.writes) == 2


def test_a_range_that_matches_nothing_clears_when_the_tool_is_published(team, embedded, proxy):
    tools = [{"id": "legal.fetch-contract", "version": "^3.0.0"}]
    reader = team.definition({"spec.tools": tools, "spec.guardrails": ["legal.new"]})

    status = reader.becomes("PreflightFailed")
    assert failures(status) == {
        ("Preflight", "tool-version-unresolvable", "spec.tools[0].version"),
        ("Preflight", "unresolved-guardrail", "spec.guardrails[0]"),
    }
    assert "1.0.0, 1.2.0, 2.0.0" in condition(status)["message"]
    assert proxy.writes == []
    embedded.add_tool("legal.fetch-contract", "3.1.0")
    embedded.edit_tenant({"registry.guardrails": ["legal.new"]})
    reader.becomes("Synced")


def test_a_malformed_range_is_invalid(team):
    status = team.definition({"spec.tools": [{"id": "legal.x", "version": "latest"}]}).becomes(
        "Invalid"
    )
    assert failures(status) == {("Validation", "invalid_field", "spec.tools[0].version")}


def test_a_hazard_is_a_warning_and_an_event(team):
    reader = team.definition({"spec.instructions": "Answer in {{ langauge }}."})
    assert reader.becomes("Synced")["warnings"][0]["code"] == "undeclared_variable"
    assert "did you mean language?" in reader.event("SpecWarning")["message"]


def test_ceiling_and_preflight_failures_come_together(team, embedded):
    ceiling = {"limits": {"maxCostUsd": 0.1}, "projects": [embedded.project]}
    team.configure({"access": [{"ceiling": ceiling}]})
    assert failures(team.definition({"spec.guardrails": ["nope"]}).becomes("CeilingExceeded")) == {
        ("Ceiling", "limit_not_in_ceiling", "spec.budget.maxCostUsd"),
        ("Preflight", "unresolved-guardrail", "spec.guardrails[0]"),
    }
    other = team.definition(
        {"metadata.name": "two", "spec.id": "two", "spec.projectId": embedded.other_project}
    )
    assert ("Ceiling", "project_not_in_ceiling", "spec.projectId") in failures(
        other.becomes("CeilingExceeded")
    )


def test_removing_a_guardrail_waits_for_approval(team, embedded):
    reader = team.definition()
    reader.becomes("Synced")
    edit = {"spec.version": "1.1.0", "spec.guardrails": [], "spec.sync.approval": "Widening"}
    first = reader.edit(edit).becomes("AwaitingApproval")["plan"]["changes"][0]
    assert first == {"path": "spec.guardrails", "from": "legal.no-advice", "effect": "Widens"}
    reader.approve().becomes("Synced")
    assert serving(embedded) == "1.1.0"


def test_stop_and_start(team, embedded):
    reader = team.definition(bump("2.0.0"))
    reader.becomes("Synced")
    reader.edit(bump("1.0.0")).becomes("Synced")
    reader.stop().becomes("Stopped")
    assert serving(embedded) is None
    reader.start().becomes("Synced")
    assert serving(embedded) == "1.0.0"


def test_a_retired_agent_is_not_brought_back_without_approval(team, embedded):
    reader = team.definition({"spec.sync.onDrift": "Correct"})
    reader.becomes("Synced")
    unregister(embedded, READER, "1.0.0")

    assert reader.sync()["drift"][0]["live"] == "switched off"
    reader.edit(bump("1.1.0")).becomes("AwaitingApproval")
    assert serving(embedded) is None


def test_a_strangers_definition_waits_and_a_second_resource_conflicts(team, embedded):
    embedded.call(
        "POST", "/v1/agents", definition({"projectId": embedded.project, "version": "0.9.0"})
    ).checked()
    reader = team.definition()
    reader.becomes("AwaitingApproval")
    reader.approve().becomes("Synced")
    team.definition({"metadata.name": "second"}).becomes("NameConflict")


def test_someone_elses_pin_stalls_a_deletion(team, embedded):
    reader = team.definition()
    reader.becomes("Synced")
    scope = {"scope": {"kind": "tenant"}}
    embedded.call("POST", route(READER, "promotions"), {"version": "1.0.0", **scope}).checked()

    assert (
        "someone else has pinned"
        in condition(reader.delete(wait=False).becomes("PreflightFailed"))["message"]
    )
    assert serving(embedded) == "1.0.0"
    embedded.call("POST", route(READER, "live", "unpin"), scope).checked()
    reader.is_gone()
    assert serving(embedded) is None


def test_an_agent_stays_in_its_project_and_is_switched_off_there(team, embedded):
    reader = team.definition()
    reader.becomes("Synced")
    status = reader.edit({"spec.projectId": embedded.other_project}).becomes("PreflightFailed")
    assert failures(status) == {("Preflight", "agent-project-mismatch", "spec.id")}
    reader.delete()
    assert serving(embedded) is None
