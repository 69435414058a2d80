"""What an approver is shown, for one agent and for a fleet, and the history afterwards."""

import json
import re

import pytest

from agentpackage.core.text import printable
from agentpackage.resources.names import AGENT_REVISION
from tests.support.team import reason

PROMPT = "spec.agent.instructions"
RULES = "spec.mailbox.processingRules"
GRANT = "spec.tools.grant"
LINES = [f"Rule {number}: keep to the supplier's terms." for number in range(40)]
ALWAYS = {"spec.sync.approval": "Always"}
WIDER = {"spec.agent.outbound.email": "any"}


@pytest.fixture
def run(agentpkg, team):
    return lambda *arguments: agentpkg(
        *arguments, "-n", team.namespace, KUBECONFIG=str(team.cluster.kubeconfig)
    )


def waits(agent):
    return agent.until(lambda status: "revision" in status.get("plan", {}))["plan"]


def test_approve_shows_long_values_whole_and_what_widens_first(run, team):
    rules = {"routes": [{"match": "x" * 150}]}
    desk = team.package({PROMPT: "\n".join(LINES), RULES: rules})
    desk.becomes("Synced")
    forwarding = {"routes": [{"match": "x" * 150, "forwardTo": "outside@example.org\x1b[2K"}]}
    waits(desk.edit({**ALWAYS, PROMPT: "\n".join(LINES[:20] + LINES[21:]), RULES: forwarding}))

    shown = [line.strip() for line in run("approve", "invoice-desk").stdout.splitlines()]
    assert shown[2] == f"! widens   {RULES}:"
    assert '+      "forwardTo": "outside@example.org\\u001b[2K",' in shown
    assert [line for line in shown if line.startswith("-")] == [f"-{LINES[20]}"]
    assert not any("NOT SHOWN" in line for line in shown)


def test_approve_shows_which_retrieval_was_raised(run, team):
    entries = [{"types": [f"clause-{n}"], "scope": "same-user"} for n in range(5)]
    reader = team.definition({"spec.retrieval": entries})
    reader.becomes("Synced")
    entries[4]["scope"] = "tenant"
    waits(reader.edit({**ALWAYS, "spec.version": "1.1.0", "spec.retrieval": entries}))
    assert re.search(r'\+ +"scope": "tenant",\n.*\n +"clause-4"', run("approve", "--all").stdout)


def test_approve_says_what_it_cannot_show(run, team):
    desk = team.package({PROMPT: "\n".join(LINES)})
    desk.becomes("Synced")
    plan = waits(desk.edit({**ALWAYS, PROMPT: "\n".join(LINES[1:])}))
    team.cluster.call("DELETE", AGENT_REVISION.path(team.namespace, plan["revision"])).checked()

    done = run("approve", "invoice-desk", "--id", plan["id"])
    assert f"NOT SHOWN: the whole values at {PROMPT}, because its AgentRevision" in done.stdout
    assert f"+{LINES[39]}" in done.stdout
    assert done.returncode == 0


@pytest.fixture
def fleet(team):
    """Five agents that gain one tool, each at another version. The last also gains reach."""
    agents = [
        team.package({"metadata.name": f"desk-{n}", "spec.mailbox": None, GRANT: []})
        for n in range(5)
    ]
    for n, agent in enumerate(agents):
        agent.becomes("Synced")
        edit = {**ALWAYS, GRANT: ["send_email"], "spec.package.version": f"2.{n}.0"}
        waits(agent.edit(edit | (WIDER if n == 4 else {})))
    return agents


def batch_in(done):
    return re.match(r"Batch (\w+): ", done.stdout)[1]


def test_a_shared_change_is_shown_once_and_the_odd_agent_apart(run, fleet):
    done = run("approve", "--all")
    _, shared, odd = done.stdout.split("\n\n")
    assert shared.splitlines()[:2] == [
        "4 agents share this plan (update)",
        f"! widens   {GRANT}: + send_email",
    ]
    assert re.findall(r"/(desk-\d), plan \w+, version 1.0.0 -> 2", shared) == [
        agent.name for agent in fleet[:4]
    ]
    assert "/desk-4\n" in odd
    assert "email: internal -> any" in odd
    assert f"give --batch {batch_in(done)}, or --yes" in done.stderr

    assert run("approve", "--all", "--batch", batch_in(done)).returncode == 0
    assert {reason(agent.status) for agent in fleet} == {"Synced"}


def test_a_batch_approves_nothing_once_one_plan_has_changed(run, fleet, proxy):
    batch, writes = batch_in(run("approve", "--all")), len(proxy.writes)
    waits(fleet[0].edit(WIDER))
    for stale in (batch, ""):
        done = run("approve", "--all", "--batch", stale, "--yes")
        assert done.returncode == 1
        assert "Nothing was approved" in done.stderr
    assert {reason(agent.sync()) for agent in fleet} == {"AwaitingApproval"}
    assert len(proxy.writes) == writes


@pytest.fixture
def past(run, team):
    """A resource that was created, widened with approval, stopped and deleted."""
    desk = team.package({"spec.sync.approval": "Never"})
    desk.becomes("Synced")
    commit = {"metadata.annotations": {"agentpackage.dev/git-revision": "9f2c1ab\x1b[2J"}}
    waits(desk.edit({**ALWAYS, **WIDER, **commit}))
    assert run("approve", "invoice-desk", "--yes").returncode == 0
    assert run("stop", "invoice-desk", "--reason", "a loop").returncode == 0
    desk.delete().has_revisions("Apply", "Apply", "Stop", "Delete")


def test_history_says_who_agreed_to_what_after_the_resource_is_gone(run, past):
    listed = json.loads(run("history", "invoice-desk", "-o", "json").stdout)
    assert [(r["number"], r["cause"], r["by"], r["verified"], r["widens"]) for r in listed] == [
        (1, "Apply", None, None, True),
        (2, "Apply", "admin", True, True),
        (3, "Stop", "admin", True, False),
        (4, "Delete", None, None, False),
    ]
    text = run("history", "package/invoice-desk").stdout
    widening = r"! widens   spec.agent.outbound.email: internal -> any"
    assert re.search(rf"\n2 +\S+Z +Apply +1.0.0 +admin +9f2c1ab\\x1b\[2J .*\n +{widening}\n3", text)


def test_diff_compares_any_two_revisions(run, past):
    def between(*flags):
        found = json.loads(run("diff", "invoice-desk", "-o", "json", *flags).stdout)
        return [(change["to"], change["effect"]) for change in found["changes"]]

    assert between() == [("any", "Widens")]
    assert between("--from", "2", "--to", "1") == [("internal", "Narrows")]
    assert between("--to", "3") == [("switched off", "Narrows")]
    assert between("--to", "1")[0] == ("a new agent", "Widens")
    assert run("diff", "invoice-desk").returncode == 1
    assert run("diff", "invoice-desk", "--from", "2").returncode == 0
    assert "those that are kept are 1, 2, 3, 4" in run("diff", "invoice-desk", "--to", "9").stderr
    assert "has no revisions" in run("history", "another").stderr
    assert "is not the name of a resource" in run("history", "a,b!=c").stderr


def test_diff_compares_what_was_sent_and_not_what_was_ignored(run, team):
    desk = team.package({"spec.sync.ignore": ["spec.agent.outbound.email"]})
    desk.becomes("Synced")
    desk.edit({**WIDER, "spec.package.version": "1.1.0"}).has_revisions("Apply", "Apply")
    assert "email" not in run("diff", "invoice-desk").stdout
    desk.edit({"spec.sync.ignore": None}).approve()
    desk.has_revisions("Apply", "Apply", "DriftCorrection")
    assert "email: internal -> any" in run("diff", "invoice-desk").stdout


def test_a_correction_names_no_commit_that_was_never_applied(run, team, embedded):
    desk = team.package({"spec.sync.onDrift": "Correct"})
    desk.becomes("Synced")
    commit = {"metadata.annotations": {"agentpackage.dev/git-revision": "refused"}}
    desk.edit({**commit, GRANT: ["nope"]}).becomes("PreflightFailed")
    embedded.console(WIDER)
    assert "gitRevision" not in desk.has_revisions("Apply", "DriftCorrection")[1]
    assert "Revision 0 -> 1" in run("diff", "invoice-desk").stdout


@pytest.mark.parametrize("hidden", ["\U000e0101", "\ufe01", "\u3164", "\u034f", "\ufe0f", "\u202e"])
def test_what_shows_as_nothing_is_spelt_out(hidden):
    assert printable(f"é{hidden}") == "é" + hidden.encode("unicode_escape").decode()


def test_an_emoji_stays_as_it_is():
    assert printable("⚠\ufe0f") == "⚠\ufe0f"
