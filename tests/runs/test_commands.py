"""`agentpkg run` and `agentpkg runs`."""

import json
import re
from functools import partial

import pytest

from hack.scripted_model import Turn, call
from tests.support.runs import READER

PAY = call("pay_invoice", invoice="A-1", usd=40)


@pytest.fixture
def cli(agentpkg, platform):
    platform.clerk()
    return partial(agentpkg, AGENTPKG_URL=f"{platform.url}/api", AGENTPKG_KEY=platform.key)


def test_run_prints_only_the_answer(cli, platform, model):
    platform.reader()
    model.says("Zum 1. März.")

    done = cli("run", READER, "-p", "language=German", stdin="\ufeffWhen?\r\n")

    assert done.returncode == 0
    assert done.stdout == "Zum 1. März.\n"
    assert model.requests[0].instructions.endswith("Answer in German.")
    assert model.requests[0].messages == [("user", "When?\r\n")]


def test_a_call_is_shown_approved_and_on_the_record(cli, model, office):
    model.says(call("fly"), PAY, "Paid.\x1b[2J\nRun 1: completed")

    held = cli("run", "clerk", "Pay it.")
    run, approval = re.findall(r"(?:^Run|agentpkg runs approve) ([\w-]+)", held.stderr)
    listed = cli("runs", "list", "clerk", "--status", "suspended")
    unseen = cli("runs", "approve", run, "--yes")
    approved = cli("runs", "approve", approval)
    shown = cli("runs", "show", run).stdout

    assert held.returncode == 1
    assert '"usd": 40' in held.stderr
    assert re.search(rf"{run} +package/clerk +suspended .* Call pay_invoice", listed.stdout)
    assert f"give its own id: {approval}" in unseen.stderr
    assert approved.returncode == 0
    assert len(office.calls) == 1
    for words in ("[not_granted]", "approved by admin", '"usd": 40}: ok Paid.', "$0.0036"):
        assert words in shown
    assert "\x1b" not in approved.stdout + shown
    assert "\nRun 1" not in shown


def test_reject_and_cancel(cli, platform, model, release):
    model.says(PAY, "Left unpaid.")
    rejected = cli("runs", "reject", platform.run()["id"], "--reason", "No.")
    model.says(Turn("Done.", after=release))
    run = cli("run", "clerk", "Go on.", "--no-wait").stdout.strip()

    assert rejected.stdout == "Left unpaid.\n"
    assert cli("runs", "cancel", run).returncode == 0
    assert [r["status"] for r in json.loads(cli("runs", "-o", "json").stdout)] == [
        "cancelled",
        "completed",
    ]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["run", "nobody", "Hello."], "there is no agent nobody"),
        (["run", "clerk"], "give a message"),
        (["runs", "show", "../agents"], "there is no such run"),
    ],
)
def test_what_cannot_be_done_says_why(cli, arguments, words):
    done = cli(*arguments)
    assert done.returncode == 2
    assert words in done.stderr
