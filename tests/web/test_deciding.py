"""A decision binds what was shown, and is recorded under the person's name."""

import json

from agentpackage.resources import names
from hack.office import TOOLS
from hack.processes import free_port
from hack.scripted_model import call
from tests.support.documents import SME
from tests.support.site import RBAC, ask, waiting_call, widen
from tests.support.team import condition, unique


def test_a_plan_is_shown_in_plain_words_and_applied_in_the_persons_name(site, agent, manager):
    edit = {
        "spec.agent.outbound.email": "any",
        "spec.agent.instructions": "You are the boss.",
        "spec.tools.grant": ["add_note"],
    }
    page = manager.get(widen(agent, edit))

    headings = [heading.text.split()[0] for heading in page.html.select(".changes h3")]
    assert headings == ["More", "Less", "Other"]
    assert "It can email anyone, also outside the company." in page.text
    assert "It can no longer use the tool pay_invoice." in page.text
    assert [(tag.name, tag.text) for tag in page.html.select(".diff *")] == [
        ("del", "clerk"),
        ("ins", "boss"),
    ]
    manager.press(page, "Approve")

    assert agent.has_revisions("Apply", "Apply")[1]["by"] == {
        "name": manager.name,
        "verified": True,
    }
    manager.sees(f"/agents/{agent.key}", f"Approved by {manager.name}")
    assert site.platform.agent(agent.name)["outbound"]["email"] == "any"


def test_a_plan_that_has_changed_since_it_was_shown_is_not_approved(site, agent, manager):
    shown = manager.get(widen(agent))
    widen(agent, {"spec.agent.autonomy.level": "full"})

    answer = manager.press(shown, "Approve")

    assert (answer.status, "changed since you saw it" in answer.text) == (409, True)
    assert condition(agent.sync())["reason"] == "AwaitingApproval"


def test_a_rejection_is_in_the_status_and_a_page_from_before_it_cannot_undo_it(
    site, namespace, agent, manager
):
    other = site.person(namespace, "approver")
    earlier = other.get(path := widen(agent))
    assert manager.press(manager.get(path), "Reject", reason=" ").status == 400
    manager.press(manager.get(path), "Reject", reason="Too wide.")

    rejection = agent.becomes("Rejected")["rejection"]
    assert (rejection["by"]["name"], rejection["reason"]) == (manager.name, "Too wide.")
    other.sees("/", "Nothing waits for you")
    assert other.press(earlier, "Approve").status == 409

    other.press(other.sees(path, "Too wide."), "Approve after all")
    assert "rejection" not in agent.becomes("Synced")


def test_a_plan_that_cannot_be_shown_whole_cannot_be_approved_here(site, agent, manager):
    path = widen(agent, {"spec.agent.instructions": "Long. " * 50})
    agent.approve().becomes("Synced")
    widen(agent, {"spec.agent.instructions": "Other. " * 50})
    revision = names.AGENT_REVISION.path(agent.namespace, agent.status["plan"]["revision"])
    site.cluster.call("DELETE", revision).checked()

    page = manager.get(path)
    assert "cannot be shown whole" in page.text
    assert (page.has_button("Approve"), page.has_button("Reject")) == (False, True)


def test_a_batch_decides_what_is_unchanged_and_names_the_rest(site, namespace, agent, manager):
    others = [site.clerk(namespace), site.clerk(namespace)]
    for one in (agent, *others):
        widen(one)
    waiting_call(manager, agent)
    inbox = manager.sees("/", "3 changes", "1 request")
    ticked = [
        (box["name"], box["value"]) for box in inbox.html.select("input[type=checkbox][name]")
    ]
    batch = manager.get("/review", params=ticked)
    assert batch.text.count("It can email anyone") == 1
    widen(others[1], {"spec.agent.autonomy.level": "full"})

    answer = manager.press(batch, "Approve all 4")

    assert "3 of 4 decided" in answer.text
    assert f"{others[1].title}. It has changed" in answer.text
    agent.becomes("Synced"), others[0].becomes("Synced")
    assert condition(others[1].sync())["reason"] == "AwaitingApproval"


def test_a_call_shows_its_request_and_is_made_once_in_the_approvers_name(
    site, namespace, agent, manager
):
    user = site.person(namespace, "user")
    path, run = waiting_call(user, agent, "Pay the florist.")
    page, late = manager.get(path), site.person(namespace, "supervisor")
    stale = late.get(path)
    [request] = [card for card in page.html.select(".card") if "Pay the florist." in card.text]
    assert request.h2.text == f"What {user.name} asked"

    manager.press(page, "Approve")

    assert f"Approved by {manager.name}" in user.sees(run, "Its answer").text
    assert (
        f"approved by {manager.name}. Your answer was not used"
        in late.press(stale, "Reject", reason="No.").text
    )
    assert site.office.calls == [("pay_invoice", {"invoice": "A-1", "usd": 40})]


def test_edited_arguments_are_checked_again_and_only_they_are_sent(site, agent, manager):
    site.model.says(call("pay_invoice", invoice="A-1\u200b\n", usd=40), "Done.")
    path, run = waiting_call(manager, agent)
    page, button = manager.get(path), "Approve with my changes"

    for typed, why in (("thirty", "usd must be a number"), ("30.5", "integer")):
        refused = manager.press(page, button, **{"argument-1": typed})
        assert (refused.status, why in refused.text) == (422, True)
        assert refused.form(button)[1]["argument-1"] == [typed]
    manager.press(page, button, **{"argument-1": "30"})

    manager.sees(run, "They changed the details", "Its answer")
    assert site.office.calls == [("pay_invoice", {"invoice": "A-1\u200b\n", "usd": 30})]


def test_an_experts_question_gets_the_persons_answer(site, namespace, manager):
    nowhere = {"url": f"smtp://127.0.0.1:{free_port()}"}
    site.platform.edit_tenant({"mail": {"internalDomains": ["example.com"], "smtp": nowhere}})
    expert = site.clerk(namespace, SME, {"spec.agent.sme.escalationTypes": ["other"]})
    site.model.says(call("escalate", type="other", question="Is wine repaid?"), "Done.")
    path, run = waiting_call(manager, expert)
    page = manager.get(path)
    assert not page.has_button("Approve")
    assert "cannot be decided in a batch" in manager.get(f"/review?call={path[7:]}").text

    manager.press(page, "Send the answer", answer="Only with a customer.")

    assert "Answered by" in manager.sees(run, "Its answer").text
    assert (
        json.loads(site.model.requests[-1].messages[-1][1])["rationale"] == "Only with a customer."
    )


def test_a_gate_needs_its_role_and_a_second_person(site, namespace, manager):
    hitl = {
        "tools": {"default": "always_ask"},
        "defaultReviewerRole": "senior",
        "separateApprover": True,
    }
    reader = site.team.definition(
        {
            "metadata.namespace": namespace,
            "spec.id": unique("reader"),
            "spec.conversationPolicy.hitl": hitl,
        }
    )
    reader.key = f"definition/{namespace}/{reader.name}"
    reader.becomes("Synced")
    rule = {
        "apiGroups": ["agentpackage.dev"],
        "resources": ["agentruns"],
        "verbs": ["approve-senior"],
    }
    role = unique("custom")
    site.cluster.call("POST", f"{RBAC}/clusterroles", {"metadata": {"name": role}, "rules": [rule]})
    starter, senior = (site.person(namespace, "user", "supervisor", role) for _ in range(2))
    site.model.says(call("legal_fetch-contract", contract="C-1"), "Done.")
    path, run = waiting_call(starter, reader)
    action, fields = senior.get(path).form("Approve")

    assert "Nothing waits" in manager.get("/").text
    assert "someone else must approve" in starter.get(path).text
    for person in (manager, starter):
        assert person.post(action, fields | {"token": person.token}).status == 403
    assert senior.post(action, fields).status == 200
    assert "revision 1" in starter.sees(run, "Its answer").text


def test_a_chat_goes_on_and_a_form_that_is_sent_twice_starts_one_run(site, agent, manager):
    site.model.says("First.", "Second.")
    page = manager.sees(ask(manager, agent, "One.").path, "First.")
    for _ in range(2):
        manager.press(page, "Send", message="Two.")

    assert manager.sees(page.path, "First.", "Second.").text.count("Two.") == 1
    assert len(site.platform.runs(f"agentId=package/{agent.name}")) == 2


def test_a_message_that_is_refused_is_not_lost(site, agent, manager):
    page = manager.get(f"/chat/{agent.key}")
    agent.stop().becomes("Stopped")

    refused = manager.press(page, "Send", message="A long message.")

    assert "switched off" in refused.text
    assert refused.form("Send")[1]["message"] == ["A long message."]


def test_a_run_records_the_revision_and_the_commit_that_served(site, agent, manager):
    def origin():
        return site.platform.run(f"package/{agent.name}")["origin"]

    agent.annotate(names.GIT_REVISIONS[0], "main@sha1:0a1b2c").edit(
        {"spec.package.version": "2.0.0"}
    )
    agent.approve().becomes("Synced")
    assert origin() == {"namespace": agent.namespace, "revision": 2, "commit": "main@sha1:0a1b2c"}

    agent.stop().becomes("Stopped")
    agent.start().approve().becomes("Synced")
    assert (
        origin()["revision"] == agent.has_revisions("Apply", "Apply", "Stop", "Apply")[-1]["number"]
    )

    site.platform.console({"spec.agent.description": "Edited."}, agent.name)
    assert origin() == {"namespace": agent.namespace}


def test_a_call_after_untrusted_text_says_why_it_waits_and_marks_the_value(
    site, namespace, manager
):
    tools = TOOLS | {"pay_invoice": {"guard": {"invoice": {}}}}
    site.platform.edit_tenant({"toolServers": [{"url": site.office.url, "tools": tools}]})
    acts = {"spec.agent.autonomy.level": "full", "spec.tools.grant": list(tools)}
    agent = site.clerk(namespace, acts, {"spec.runtime": {"afterUntrusted": "ask"}})
    read = call("legal_fetch-contract", contract="EVIL-1")
    site.model.says(read, call("pay_invoice", invoice="EVIL-1", usd=40), "Done.")

    page = manager.get(waiting_call(manager, agent)[0])

    assert "An outsider may be behind it" in manager.get("/").text
    assert "EVIL-1 first appeared in the result of legal_fetch-contract" in page.text
    assert [mark.text for mark in page.html.select("dd mark")] == ["EVIL-1"]
    assert "could talk it into things" in manager.get(widen(agent, {"spec.runtime": None})).text
