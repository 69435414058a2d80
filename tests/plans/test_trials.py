"""Tests and schedules in a spec: what is valid, and what an edit of them does."""

import pytest

from agentpackage.controller.revisions import audit
from agentpackage.outermind.kind import PACKAGES
from agentpackage.resources.revision import WholeChange
from tests.support.documents import package

CASE = {"name": "a", "message": "Hi.", "expect": {"calls": ["x"]}, "repeat": 2, "passRate": 0.5}
DAILY = {"cron": "0 7 * * 1-5", "timeZone": "Europe/Berlin", "message": "List them."}


def parsed(**runtime):
    return PACKAGES.parse(package({"spec.runtime": runtime}))


def effects(old, new):
    return [change.effect.value for change in PACKAGES.changes(parsed(**old), parsed(**new))]


@pytest.mark.parametrize(
    "stricter",
    [
        {"passRate": 1},
        {"repeat": 3},
        {"expect": {"calls": ["x", "y"]}},
        {"expect": {"calls": ["x"], "rubric": "It is kind."}},
    ],
)
def test_a_weaker_test_widens_and_a_stricter_one_must_be_run(stricter):
    weak, strict = {"tests": [CASE]}, {"tests": [CASE | stricter]}
    assert (effects(weak, strict), effects(strict, weak)) == (["Neutral"], ["Widens"])


@pytest.mark.parametrize("other", [{"message": "Ho."}, {"tools": {"x": "No."}}])
def test_another_input_widens(other):
    assert effects({"tests": [CASE]}, {"tests": [CASE | other]}) == ["Widens"]


def test_the_audit_log_has_no_text_of_a_test_or_a_schedule(caplog):
    changes = PACKAGES.changes(parsed(), parsed(tests=[CASE], schedules=[DAILY]))
    whole = [WholeChange.of(change, change.path) for change in changes]
    audit.record("revision", ("AgentPackage", "a", "desk"), "Applied", changes=whole)
    [logged] = caplog.records
    assert [change["to"][:7] for change in logged.audit["changes"]] == ["sha256:"] * 2


def test_a_schedule_widens_and_a_first_agent_with_one_is_not_harmless():
    daily = {"schedules": [DAILY]}
    assert (effects({}, daily), effects(daily, {})) == (["Widens"], ["Narrows"])
    bare = {"spec.tools": None, "spec.mailbox": None, "spec.knowledgeSources": None}
    bare |= {"spec.agent.autonomy": None}
    docs = (PACKAGES.parse(package(bare, {"spec.runtime": one})) for one in ({}, daily))
    assert list(map(PACKAGES.is_harmless, docs)) == [True, False]


@pytest.mark.parametrize(
    ("runtime", "said"),
    [
        ({"tests": [CASE | {"expect": {}}]}, "tests[0].expect: needs one of"),
        ({"tests": [CASE | {"mail": {"from": "a@b.c"}}]}, "tests[0]: needs either"),
        ({"tests": [CASE | {"expect": {"matches": ["("]}}]}, "matches[0]: is not a regular"),
        ({"tests": [CASE, CASE]}, "tests[1].name"),
        ({"schedules": [DAILY | {"cron": "* * * * * *"}]}, "cron: must have five fields"),
        ({"schedules": [DAILY | {"cron": "0 7 31 2 *"}]}, "cron: is not a cron expression"),
        ({"schedules": [DAILY | {"timeZone": "Europe/Berln"}]}, "did you mean Europe/Berlin"),
    ],
)
def test_a_fault_is_named(runtime, said):
    assert said in str(parsed(**runtime)[0])
