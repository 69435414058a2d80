"""Costs, caps, stops and schemas hold against a real model's server, by that server's counts."""

import pytest
from jsonschema import validate

from hack.processes import until
from tests.support.runs import READER, failure, steps

NO_TOOLS = {"spec.tools.grant": []}
CAP = "spec.agent.limits.maxDailyUsageCost"
QUESTION = "What is the capital of France?"
# The model then goes on until it reaches the length that it was given, or is cancelled.
ENDLESS = pytest.mark.parametrize("llama", [["--ignore-eos"]], indirect=True, ids=["endless"])


def usd(platform, read, written):
    prices = platform.tenant["models"][0]["usdPerMillionTokens"]
    return (read * prices["input"] + written * prices["output"]) / 10**6


def test_a_package_answers_and_pays_for_what_the_server_counted(platform, llama):
    platform.clerk(NO_TOOLS)

    run = platform.run(message=QUESTION)

    usage, counted = run["usage"], llama.counted()
    assert "Paris" in run["output"]["response"]["content"]
    assert (usage["promptTokens"], usage["completionTokens"]) == counted
    assert usage["totalCostUsd"] == usd(platform, *counted)


@ENDLESS
@pytest.mark.parametrize(
    ("edit", "message", "least_read"),
    [
        pytest.param(NO_TOOLS, QUESTION, 10, id="prose"),
        pytest.param(NO_TOOLS, "7" * 300, 300, id="a token for each byte"),
        pytest.param(NO_TOOLS, "ꙮ𓀀" * 50, 300, id="several tokens for each character"),
        pytest.param({}, QUESTION, 200, id="four tools"),
    ],
)
def test_no_more_is_used_than_was_reserved(platform, llama, edit, message, least_read):
    platform.edit_model(maxOutputTokens=4)
    platform.clerk(edit)

    with llama.paused():
        run = platform.run(message=message, wait=False)
        [reserved] = until(lambda: steps(platform.shown(run), "model"), "the reservation")
    [settled] = steps(platform.reaches(run, "completed", "failed"), "model")

    read, written = llama.counted()
    assert (reserved["status"], settled["status"]) == ("unknown", "ok")
    assert read >= least_read
    assert written == 4
    assert settled["costUsd"] == usd(platform, read, written)
    assert settled["costUsd"] <= reserved["costUsd"]


@ENDLESS
def test_a_tight_cap_shortens_one_answer_and_refuses_the_next(platform, llama):
    cap = usd(platform, 0, 25)
    platform.clerk(NO_TOOLS, {CAP: cap})

    shortened = platform.run(wait=False)
    shortened = platform.reaches(shortened, "completed", "failed")
    read, written = llama.counted()
    refused = platform.reaches(platform.run(wait=False), "completed", "failed")

    assert failure(shortened) == ("failed", "budget-exceeded")
    assert 0 < written < 25
    assert shortened["usage"]["totalCostUsd"] == usd(platform, read, written)
    assert shortened["usage"]["totalCostUsd"] <= cap
    assert failure(refused) == ("failed", "budget-exceeded")
    assert refused["usage"]["totalCostUsd"] == 0
    assert llama.counted() == (read, written)


@ENDLESS
def test_a_stop_cancels_a_generation(platform, llama):
    platform.edit_model(maxOutputTokens=8000)
    platform.clerk(NO_TOOLS)
    run = platform.run(wait=False)
    until(lambda: llama.generation()[1], "the first token")

    platform.console({"spec.agent.isActive": False}, "clerk")

    assert failure(platform.shown(run)) == ("cancelled", "agent-stopped")
    # The server looks for a closed connection only after a second in which nobody asks it anything.
    until(lambda: "cancel task" in llama.log.read_text(), "the server to see us hang up")
    until(lambda: not llama.generation()[0], "the generation to end")
    assert llama.generation()[1] < 8000


def test_an_output_fits_its_schema_or_the_run_fails(platform):
    schema = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
    platform.reader(
        {
            "instructions": "Name the city.",
            "tools": [],
            "output": {"schema": schema},
            "budget.maxWallMs": None,
        }
    )

    run = platform.reaches(platform.run(READER, QUESTION, wait=False), "completed", "failed")

    assert {step["status"] for step in steps(run, "model")} == {"ok"}
    if run["status"] == "completed":
        validate(run["output"]["output"], schema)
    else:
        assert failure(run) == ("failed", "output-schema-violation")
        assert "output" not in run
