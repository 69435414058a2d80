"""What is approved is one call, with those arguments, once."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from hack.scripted_model import Turn, call
from tests.support.runs import APPROVER, READER, STARTER, failure, refusals, steps

PAYMENT = {"invoice": "A-1", "usd": 40}
PAY, FETCH = call("pay_invoice", **PAYMENT), call("legal_fetch-contract", contract="C-1")
HITL = "conversationPolicy.hitl"
ALWAYS = {f"{HITL}.tools.default": "always_ask"}


@pytest.fixture
def waiting(platform, model):
    platform.clerk()
    model.says(PAY, "Done.")
    return platform.run()


def test_the_approver_sees_the_call_and_it_is_made_once(platform, office, waiting):
    [asked] = platform.call("GET", "/v1/approvals?status=pending", token=APPROVER).json["data"]
    assert asked["subjectRef"]["toolId"] == "pay_invoice"
    assert asked["subjectRef"]["arguments"] == PAYMENT
    assert office.calls == []

    with ThreadPoolExecutor() as pool:
        replies = list(pool.map(lambda _: platform.answer(waiting).status, range(5)))

    assert sorted(replies) == [200, 409, 409, 409, 409]
    assert steps(platform.reaches(waiting, "completed"), "approval")[0]["approval"]["decision"]
    assert office.calls == [("pay_invoice", PAYMENT)]


def test_the_same_call_again_needs_another_approval(platform, model, office):
    platform.clerk()
    model.says(Turn(calls=[*PAY.calls] * 2), PAY, "Done.")
    run = platform.run()

    for made in (1, 2):
        run = platform.decided(run)
        assert run["status"] == "suspended"
        assert len(office.calls) == made


def test_a_rejection_reaches_the_model_and_no_tool(platform, model, office, waiting):
    run = platform.decided(waiting, "reject", rationale="Not this month.")

    assert run["status"] == "completed"
    assert json.loads(model.requests[1].messages[-1][1])["rationale"] == "Not this month."
    assert office.calls == []


def test_a_key_needs_the_scope_to_approve_or_to_start(platform, office, waiting):
    assert platform.answer(waiting, token=STARTER).status == 403
    assert platform.ask(token=APPROVER).status == 403
    platform.add_key("plain-key")
    assert platform.call("GET", "/v1/runs", token="plain-key").status == 403
    assert office.calls == []


def test_a_tool_that_was_taken_away_meanwhile_is_not_called(platform, office, waiting):
    platform.clerk({"spec.tools.grant": ["add_note"]})
    assert refusals(platform.decided(waiting)) == [("pay_invoice", "not_granted")]
    assert office.calls == []


def test_a_waiting_run_outlasts_a_restart(platform, office, waiting):
    platform.restart()
    assert platform.decided(waiting)["status"] == "completed"
    assert office.calls == [("pay_invoice", PAYMENT)]


def test_cancelling_a_run_withdraws_its_approval(platform, office, waiting):
    platform.call("POST", f"/v1/runs/{waiting['id']}/cancel", {}).checked()
    assert platform.answer(waiting).json["error"]["code"] == "approval-already-decided"
    assert office.calls == []


def test_a_gate_needs_its_role_and_a_separate_key(platform, model, office):
    platform.reader(
        ALWAYS, {f"{HITL}.defaultReviewerRole": "senior", f"{HITL}.separateApprover": True}
    )
    for token in ("one-senior", "another-senior"):
        platform.add_key(token, scopes=["runs.start", "runs.approve"], reviewerRole="senior")
    model.says(FETCH, "Done.")
    run = platform.run(READER, token="one-senior")

    assert platform.answer(run).status == 403
    assert platform.answer(run, token="one-senior").status == 403
    assert office.calls == []
    assert platform.decided(run, token="another-senior")["status"] == "completed"
    assert office.calls == [("fetch", {"contract": "C-1"})]


def test_a_gate_that_became_stricter_asks_again(platform, model, office):
    platform.reader(ALWAYS)
    model.says(FETCH, "Done.")
    run = platform.run(READER)
    platform.reader(ALWAYS, {"version": "1.1.0", f"{HITL}.defaultReviewerRole": "admin"})

    run = platform.decided(run)

    assert run["waitingFor"]["approvals"][0]["requiredRole"] == "admin"
    assert office.calls == []


def test_an_approval_that_nobody_answers_goes_up_and_then_fails_the_run(platform, model, office):
    platform.reader(ALWAYS, {f"{HITL}.timeoutMs": 1})
    model.says(FETCH, "Done.")

    run = platform.reaches(platform.run(READER), "failed")

    asked = [
        (s["approval"]["requiredRole"], s["approval"]["status"]) for s in steps(run, "approval")
    ]
    assert asked == [("standard", "escalated"), ("senior", "escalated"), ("admin", "expired")]
    assert failure(run) == ("failed", "hitl-cancelled")
    assert office.calls == []


def test_records_show_a_keys_name_also_once_the_key_is_gone(platform, model):
    keys = platform.tenant["keys"]
    platform.add_key("desk", name="help desk", scopes=["runs.start"])
    platform.add_key("lead", name="finance lead", scopes=["runs.approve"])
    platform.clerk()
    model.says(call("pay_invoice", invoice="A-1", usd=40), "Paid.")
    run = platform.decided(platform.run(token="desk"), token="lead")
    platform.edit_tenant({"keys": keys})

    shown = platform.shown(run)
    [asked] = (step["approval"] for step in shown["steps"] if step["type"] == "approval")
    assert (shown["startedByKey"], asked["decision"]["decidedBy"]) == ("help desk", "finance lead")
