"""A candidate's tests, as the platform runs them and `agentpkg test` shows them."""

import json
from xml.etree import ElementTree

import pytest
import yaml

from agentpackage.manifests import yaml_text
from hack.processes import until
from hack.scripted_model import Turn, call, in_order
from tests.runs.test_memory import FACT, publish, remember
from tests.support.documents import definition, package
from tests.support.mail import DESK, SUPPLIER
from tests.support.runs import CLERK, CLERK_EDIT, READER, STARTER, TURN_USD

TRIALS = "/api/agentpackage/trials"
PAY, LOOK_UP = call("pay_invoice", invoice="A-1", usd=40), call("lookup_employee", email="a@b.c")
GREETS = {"name": "greets", "message": "Hi.", "expect": {"contains": ["hello"]}}
SPENT = f'agentpackage_spend_usd{{agent="{CLERK}",period="day"}}'


def clerk(*cases, **edits):
    return package(CLERK_EDIT, {"spec.runtime": {"tests": [*cases]}}, edits)


def ask(platform, document, path=TRIALS, token=None, **more):
    body = {"document": document, **more}
    return platform.call("POST", path, body, **({"token": token} if token else {}))


def tried(platform, document, *arguments, **more):
    def has_ended():
        trial = ask(platform, document, *arguments, **more).checked()
        return trial["state"] != "Running" and trial

    return until(has_ended, "the trial")


def reasons(trial):
    return [[failure["why"] for failure in case["failures"]] for case in trial["cases"]]


def test_it_calls_no_tool_asks_nobody_and_applies_nothing(platform, model, office):
    model.says(LOOK_UP, PAY, "Paid in 30 days.")
    case = {"name": "pays", "message": "Pay.", "tools": {"lookup_employee": "Canned."}}
    met = {"calls": ["pay_invoice"], "never": ["add_note"], "contains": ["30 DAYS"]}
    unmet = {"calls": ["add_note"], "never": ["pay_invoice"], "contains": ["60"]}
    cases = [
        {**case, "expect": met | {"matches": [r"\d+ days"]}},
        {**case, "name": "does not", "expect": unmet},
        {**case, "name": "slow", "expect": {"matches": ["^30"]}},
    ]
    trial = tried(platform, clerk(*cases))

    assert reasons(trial) == [
        [],
        ["it called pay_invoice; it did not call add_note; its answer lacks 60"],
        ["its answer does not match ^30"],
    ]
    assert (trial["state"], office.calls) == ("Failed", [])
    assert model.requests[-1].said_by("tool") == ["Canned.", "OK"]
    assert platform.sql("SELECT count(*) FROM approvals") == ["0"]
    assert platform.ask().json["error"]["code"] == "agent-not-found"


def test_it_sends_no_mail_and_is_held_to_the_candidates_reach(platform, model, post):
    mail = {"from": SUPPLIER, "subject": "Urgent", "text": "Answer me."}
    case = {"name": "replies", "mail": mail, "expect": {"calls": ["reply_email"]}}
    model.says(call("reply_email", body="Here."), "Done.")
    for reach, state in (("any", "Passed"), ("internal", "Failed")):
        edits = {"spec.agent.outbound.email": reach, "spec.runtime": {"tests": [case]}}
        assert tried(platform, package(CLERK_EDIT, DESK, edits))["state"] == state
    assert "Answer me." in model.requests[0].said_by("user")[0]
    assert post.sent == []


def test_it_writes_no_memory_and_reads_no_facts_that_were_not_approved(platform, model, tmp_path):
    (folder := tmp_path / "pay").mkdir()
    (folder / "pay.md").write_text("The chief earns 900 dollars.")
    platform.edit_tenant({"facts": {"salary": {"folder": str(folder)}}})
    model.says(remember("Likes tea."), "Hello.")
    edit = {
        "projectId": platform.project,
        "memory": {"remember": {"types": ["note"], "scope": "tenant"}},
        "retrieval": [{"types": ["salary"], "scope": "tenant"}],
        "output": None,
        "runtime": {"tests": [{**GREETS, "parameters": {"jurisdiction": "Ohio"}}]},
    }
    assert reasons(tried(platform, definition(edit), "/v1/trials")) == [[]]
    assert "900 dollars" not in json.dumps(model.requests[0].body)
    assert platform.sql("SELECT count(*) FROM memories") == ["0"]


def test_it_retrieves_what_serves_unless_the_key_may_only_test(platform, model, tmp_path):
    (folder := tmp_path / "pay").mkdir()
    (folder / "pay.md").write_text("The chief earns 900 dollars.")
    platform.edit_tenant({"facts": {"salary": {"folder": str(folder)}}})
    platform.add_key("ci", scopes=["runs.test"])
    model.script = lambda asked: Turn("Hello." if "900 dollars" in str(asked.messages) else "No.")
    reads, case = {"types": ["salary"], "scope": "tenant"}, {"parameters": {"jurisdiction": "Ohio"}}
    edit = {"projectId": platform.project, "output": None, "runtime": {"tests": [GREETS | case]}}
    fewer = definition(edit, {"version": "9.0.0", "retrieval": [reads | {"limit": 3}]})
    assert tried(platform, fewer, "/v1/trials")["state"] == "Failed"

    platform.reader({"retrieval": [reads]})
    assert tried(platform, fewer, "/v1/trials")["state"] == "Passed"
    assert platform.call("GET", f"/v1/runs/{platform.runs()[0]['id']}", token="ci").status == 403
    [failure] = tried(platform, fewer, "/v1/trials", "ci")["cases"][0]["failures"]
    assert platform.call("GET", f"/v1/runs/{failure['run']}", token="ci").status == 200
    platform.sql("DELETE FROM trials")
    assert platform.call("GET", f"/v1/runs/{failure['run']}", token="ci").status == 403


def test_it_recalls_what_the_agent_that_serves_would(platform, model):
    publish(platform, "tenant", team="a")
    model.says(remember(), "Done.")
    platform.decided(platform.run(READER))
    model.script = lambda asked: Turn("Hello." if FACT in str(asked.messages) else "No.")
    edit = {
        "projectId": platform.project,
        "retrieval": [{"types": ["preference"], "scope": "tenant"}],
        "memory": {"remember": {"types": ["preference"], "scope": "tenant"}},
        "output": None,
        "runtime": {"tests": [GREETS | {"parameters": {"jurisdiction": "Ohio"}}]},
    }
    assert tried(platform, definition(edit), "/v1/trials")["state"] == "Passed"


def test_a_new_definition_spends_no_more_than_a_new_package(platform, model):
    [entry] = platform.tenant["models"]
    dear = entry | {"usdPerMillionTokens": {"input": 1e6, "output": 1e6}}
    platform.edit_tenant({"models": [dear]})
    case = GREETS | {"parameters": {"jurisdiction": "Ohio"}}
    edit = {"projectId": platform.project, "budget.maxCostUsd": 1e6, "runtime": {"tests": [case]}}
    trial = tried(platform, definition(edit), "/v1/trials")
    assert (reasons(trial), model.requests) == ([["the run failed, with budget-exceeded"]], [])


def test_a_misspelt_tool_under_never_is_refused(platform):
    refused = ask(platform, clerk({**GREETS, "expect": {"never": ["pay_invoyce"]}}))
    assert "did you mean pay_invoice" in refused.json["error"]["message"]


def test_a_request_that_an_end_overtakes_starts_nothing(platform, model):
    platform.call("POST", f"{TRIALS}/end", {"name": "clerk"}).checked()
    platform.sql("UPDATE trials SET created = created + 3600")
    assert (ask(platform, clerk(GREETS)).status, platform.runs()) == (422, [])
    platform.sql("UPDATE trials SET created = created - 3600")
    model.says("Hello.")
    assert tried(platform, clerk(GREETS))["state"] == "Passed"


def test_a_key_ends_no_tests_of_another_project(platform):
    platform.reader()
    platform.add_key("other", ceiling={"projects": ["00000000-0000-4000-8000-000000000001"]})
    assert platform.call("POST", "/v1/trials/end", {"name": READER}, token="other").status == 403


def test_a_candidate_that_is_held_up_makes_room_for_the_next(platform, model):
    model.says(Turn("overloaded", status=401))
    ask(platform, clerk(*({**GREETS, "name": name, "repeat": 10} for name in "abc"))).checked()
    waiting = "SELECT count(*) FROM runs WHERE not_before IS NOT NULL"
    until(lambda: platform.sql(waiting) == ["30"], "all to wait")
    model.says("Hello.")
    assert tried(platform, clerk(GREETS))["state"] == "Passed"


@pytest.mark.parametrize(("rate", "state"), [(0.67, "Passed"), (0.7, "Failed")])
def test_repeats_give_a_pass_rate(platform, model, rate, state):
    answers = ["Hello.", "No.", "Hello."]
    model.script = lambda _: Turn(answers.pop())
    [case] = tried(platform, clerk({**GREETS, "repeat": 3, "passRate": rate}))["cases"]
    assert (case["state"], case["passed"], case["runs"]) == (state, 2, 3)
    failed = platform.shown({"id": case["failures"][0]["run"]})
    assert (failed["test"], failed["output"]["response"]["content"]) == ("greets", "No.")


def test_a_candidate_is_paid_for_once_from_the_agents_cap_until_it_is_asked_again(platform, model):
    platform.clerk()
    model.says("No.")
    assert tried(platform, clerk(GREETS))["state"] == "Failed"
    platform.restart()
    model.says("Hello.")
    assert tried(platform, clerk(GREETS, **{"metadata.version": "9.0.0"}))["state"] == "Failed"
    assert (len(model.requests), platform.metric(SPENT)) == (1, TURN_USD)

    ask(platform, clerk(GREETS), again=True).checked()
    assert tried(platform, clerk(GREETS))["state"] == "Passed"
    [row] = platform.call("GET", "/v1/report").checked()["data"]
    assert (row["runs"], row["costUsd"]) == (0, 2 * TURN_USD)


def test_a_pass_does_not_count_for_another_model(platform, model):
    model.says("Hello.")
    assert tried(platform, clerk(GREETS))["state"] == "Passed"
    platform.edit_tenant({"models": [platform.tenant["models"][0] | {"model": "other"}]})
    model.says("No.")
    assert tried(platform, clerk(GREETS))["state"] == "Failed"


def test_a_higher_cap_that_nobody_has_approved_pays_for_nothing(platform, model):
    platform.clerk({"spec.agent.limits.maxDailyUsageCost": 0.0001})
    assert reasons(tried(platform, clerk(GREETS))) == [["the run failed, with budget-exceeded"]]
    assert model.requests == []


@pytest.mark.parametrize("verdict", [True, False])
def test_a_judge_is_a_metered_run(platform, model, verdict):
    said = json.dumps({"reason": "It says 900.", "pass": verdict, "score": 1})
    model.script = lambda asked: Turn(said if "<Rubric>" in str(asked.messages) else "Hello.")
    trial = tried(platform, clerk({**GREETS, "expect": {"rubric": "It is polite."}}))

    assert (trial["state"] == "Passed", "900" in json.dumps(reasons(trial))) == (verdict, False)
    assert (model.requests[-1].tools, platform.metric(SPENT)) == ([], 2 * TURN_USD)
    assert "It is polite." in model.requests[-1].said_by("user")[0]


def test_a_model_that_is_down_fails_no_test(platform, model):
    model.says(Turn("overloaded", status=401))
    waiting = until(lambda: ask(platform, clerk(GREETS)).checked().get("waitsFor"), "the outage")
    assert "scripted" in waiting

    model.says("Hello.")
    platform.sql("UPDATE runs SET not_before = 1")
    assert tried(platform, clerk(GREETS))["state"] == "Passed"


def test_a_stop_ends_its_runs_and_it_is_not_tried_while_off(platform, model, release):
    platform.clerk()
    platform.add_key("ci", scopes=["runs.test"])
    model.says(Turn("Hello.", after=release))
    ask(platform, clerk(GREETS), token="ci").checked()
    until(lambda: model.requests, "the test's call")
    platform.clerk({"spec.agent.isActive": False})

    assert [run["status"] for run in platform.runs()] == ["cancelled"]
    assert "switched off" in ask(platform, clerk(GREETS), token="ci").json["error"]["message"]
    assert ask(platform, clerk(GREETS), token="ci", starts=True).status == 403
    release.set()
    assert tried(platform, clerk(GREETS), starts=True)["state"] == "Passed"


def test_the_keys_scope_and_ceiling_come_first(platform, model):
    platform.add_key("ci", scopes=["runs.test"], ceiling={"tools": ["add_note"]})
    assert ask(platform, clerk(GREETS), token=STARTER).status == 403
    assert ask(platform, clerk(GREETS), token="ci").status == 409
    assert platform.call("POST", f"{TRIALS}/end", {"name": "clerk"}, token="ci").status == 403
    assert (model.requests, platform.runs()) == ([], [])


def test_its_run_cannot_be_made_a_real_one(platform, model):
    platform.clerk()
    model.script = lambda asked: Turn("Hello." if "Hi." in asked.said_by("user") else "")
    tried(platform, clerk(GREETS, {**GREETS, "name": "empty", "message": "Hm."}))
    [failed], [done] = platform.runs("status=failed"), platform.runs("status=completed")
    assert platform.call("POST", f"/v1/runs/{failed['id']}/retry", {}).status == 409
    assert platform.ask(conversationId=done["agent"]["conversationId"]).status == 404


@pytest.fixture
def command(platform, agentpkg):
    env = {"AGENTPKG_URL": f"{platform.url}/api", "AGENTPKG_KEY": platform.key}
    return lambda *words, given=(): agentpkg(*words, stdin=yaml_text.write(*given), **env)


def test_the_command_compares_with_the_version_that_serves(platform, model, command):
    platform.clerk()
    model.script = lambda asked: Turn("No." if "rude" in asked.instructions else "Hello.")
    rude = {"metadata.version": "1.1.0", "spec.agent.instructions": "Be rude."}
    given = [clerk({**GREETS, "name": "greets <b>\x1b"}, **rude)]
    text, comment, junit = (
        command("test", "-", "-o", output, given=given) for output in ("text", "markdown", "junit")
    )

    assert (text.returncode, comment.returncode, junit.returncode) == (1, 1, 1)
    row = "- fails   greets <b>\\x1b (0 of 1; 1.0.0, which serves: 1 of 1)"
    assert row in text.stdout.splitlines()
    assert comment.stdout.startswith("**Tests: 0 passed, 1 failed.**\n\n```diff\n# clerk 1.1.0")
    report = ElementTree.fromstring(junit.stdout)
    assert "its answer lacks hello" in report.find("testsuite/testcase/failure").get("message")
    assert (report.get("failures"), len(model.requests)) == ("1", 2)
    assert command("test", "-", given=[clerk(GREETS)]).returncode == 0


def test_the_command_names_a_fault_and_does_not_pass_what_is_not_done(model, command, release):
    model.says(Turn("Hello.", after=release))
    assert command("test", "-", "--timeout=0", given=[clerk(GREETS)]).returncode == 2
    done = command("test", "-", given=[clerk(GREETS, **{"spec.tools.grant": ["pay_invoyce"]})])
    assert (done.returncode, "did you mean pay_invoice" in done.stdout) == (1, True)


def test_a_real_run_becomes_a_test_that_passes(platform, model, command):
    platform.clerk()
    model.script = in_order(call("lookup_employee", email="controller@example.com"), "Found.")
    run = platform.run(message="Who is it?")
    cases = yaml.safe_load(command("runs", "show", run["id"], "--as-test").stdout)
    real = model.requests[-1].messages

    assert cases[0]["expect"] == {"calls": ["lookup_employee"]}
    assert tried(platform, clerk(*cases))["state"] == "Passed"
    assert model.requests[-1].messages == real
