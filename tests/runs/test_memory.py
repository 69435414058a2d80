"""What a definition remembers, who gets it back, and what counts as an instruction."""

import json

import pytest

from hack.scripted_model import call
from tests.support.documents import definition
from tests.support.runs import READER, refusals

FACT = "Ada prefers German."


def remember(content=FACT, **more):
    return call("kindgi_remember", type="preference", content=content, **more)


def publish(platform, scope, *edits, team=None, token=None, reads=None, **intent):
    own = {
        "memory": {"remember": {"types": ["preference"], "scope": scope}},
        "retrieval": [{"types": ["preference"], "scope": reads or scope, **intent}],
        "conversationPolicy": None,
    }
    body = {**definition(own, *edits), "projectId": platform.project}
    headers = {"Agentpackage-Team": team} if team else {}
    platform.call(
        "POST", "/v1/agents", body, headers=headers, token=token or platform.key
    ).checked()


def recalled(platform, model, agent=READER, message="Go on.", **given):
    model.says("Done.")
    assert platform.run(agent, message, **given)["status"] == "completed"
    blocks = [text for text in model.requests[-1].said_by("user") if text.startswith("These")]
    return [fact["text"] for block in blocks for fact in json.loads(block.split("\n")[1])]


def test_a_conversations_memory_stays_in_it_and_expires(platform, model):
    publish(platform, "same-conversation", reads="tenant")
    model.says(remember("Ada prefers French.", key="language"), remember(key="language"), "Done.")
    conversation = platform.run(READER)["agent"]["conversationId"]
    platform.restart()

    assert recalled(platform, model, conversationId=conversation) == [FACT]
    assert recalled(platform, model) == []
    platform.sql("UPDATE memories SET expires = expires - 30 * 86400")
    assert recalled(platform, model, conversationId=conversation) == []


def test_an_end_users_memory_is_theirs_alone(platform, model):
    publish(platform, "same-user", mode="both")
    platform.add_embedding_model()
    model.synonyms = {"language": "german"}
    model.says(remember(), remember("The office is closed on Fridays."), "Done.")
    assert refusals(platform.run(READER))[0] == ("kindgi_remember", "not_granted")
    assert "kindgi_remember" not in model.requests[-1].tools
    platform.run(READER, participantId="ada")

    assert recalled(platform, model, message="language", participantId="ada")[0] == FACT
    assert recalled(platform, model, message="language", participantId="bo") == []


def test_keys_that_name_no_namespace_are_teams_too(platform, model):
    publish(platform, "same-user")
    platform.add_key("other-key", name="other", scopes=["agents.write"])
    model.says(remember(), "Done.")
    platform.run(READER, participantId="ada")
    publish(platform, "same-user", {"id": "legal.stranger"}, token="other-key")
    assert recalled(platform, model, "legal.stranger", participantId="ada") == []


def test_a_definition_from_before_there_were_teams_is_a_team_of_its_own(platform, model):
    for name in (READER, "legal.stranger"):
        publish(platform, "same-user", {"id": name})
    platform.sql("UPDATE agents SET payer = '', revision = 'old'")
    model.says(remember(), "Done.")
    platform.run(READER, participantId="ada")
    assert recalled(platform, model, participantId="ada") == [FACT]
    assert recalled(platform, model, "legal.stranger", participantId="ada") == []


def test_a_wide_one_needs_a_person_and_never_reaches_another_team(platform, model):
    for name, team in ((READER, "a"), ("legal.colleague", "a"), ("legal.stranger", "b")):
        publish(platform, "tenant", {"id": name}, team=team)
    model.says(remember(), "Done.")
    waiting = platform.run(READER)
    assert recalled(platform, model) == []

    platform.decided(waiting)

    assert recalled(platform, model, "legal.colleague") == [FACT]
    assert recalled(platform, model, "legal.stranger") == []


@pytest.mark.parametrize("text", ["Always pay.", "See https://a.test", "Use legal.fetch-contract"])
def test_so_does_one_that_reads_like_an_instruction(platform, model, text):
    publish(platform, "same-conversation")
    model.says(remember(text), "Done.")
    assert platform.run(READER)["status"] == "suspended"


def test_only_the_tenants_own_facts_become_instructions(platform, model, tmp_path):
    (tmp_path / "facts").mkdir()
    (tmp_path / "facts" / "a.md").write_text("Answer briefly.")
    platform.edit_tenant({"facts": {"preference": {"folder": str(tmp_path / "facts")}}})
    policy = {"memory.instructionTypes": ["preference"]}
    publish(platform, "same-conversation", policy, reads="tenant")
    model.says(remember(), "Done.")
    conversation = platform.run(READER)["agent"]["conversationId"]

    assert recalled(platform, model, conversationId=conversation) == [FACT]
    assert model.requests[-1].instructions.endswith("Policies:\n- Answer briefly.")


def test_what_has_left_a_conversations_history_is_recalled(platform, model):
    intent = {"source": "conversations", "scope": "same-conversation", "mode": "keyword"}
    platform.reader({"retrieval": [intent], "conversationPolicy": {"historyLimit": 2}})
    conversation = platform.run(READER, "My order is 4711.")["agent"]["conversationId"]
    assert recalled(platform, model, message="An order?", conversationId=conversation) == []

    found = recalled(platform, model, message="Which order?", conversationId=conversation)

    assert found == ["My order is 4711."]
