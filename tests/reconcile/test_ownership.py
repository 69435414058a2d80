"""Two resources, one agent."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.team import condition, reason

DAILY = "spec.agent.limits.maxDailyUsageCost"


@pytest.fixture
def elsewhere(team):
    return {"metadata.namespace": team.add_namespace(team="other")}


def test_the_loser_names_the_owner_and_can_do_nothing(team, elsewhere, embedded, proxy):
    team.package().becomes("Synced")
    loser = team.package(elsewhere, {DAILY: 99})

    status = loser.becomes("NameConflict")
    assert f"{team.namespace}/invoice-desk owns" in condition(status)["message"]
    assert not {"plan", "drift", "applied"} & status.keys()
    assert reason(loser.stop().sync()) == "NameConflict"
    loser.delete()
    assert (len(proxy.writes), embedded.agent()["isActive"]) == (1, True)


def test_resources_made_at_the_same_instant_get_one_owner_also_across_a_restart(
    team, proxy, operator
):
    edits = [
        {"metadata.name": f"copy-{n}", "spec.package.name": "invoice-desk", DAILY: n}
        for n in range(6)
    ]
    with ThreadPoolExecutor(6) as pool:
        copies = list(pool.map(team.package, edits))
    before = [reason(copy.sync()) for copy in copies]
    assert sorted(before) == ["NameConflict"] * 5 + ["Synced"]

    operator.kill()
    operator.start_and_wait()
    assert [reason(copy.sync()) for copy in copies] == before
    assert len(proxy.writes) == 1


def test_resources_made_while_the_operator_is_down_get_one_owner(team, elsewhere, proxy, operator):
    operator.stop()
    both = [team.package({DAILY: 1}), team.package(elsewhere, {DAILY: 2})]
    operator.start_and_wait()
    assert sorted(reason(one.sync()) for one in both) == ["NameConflict", "Synced"]
    assert len(proxy.writes) == 1


def test_an_older_resource_that_is_not_permitted_blocks_nobody(team, elsewhere):
    team.configure({"access": [{"namespaceSelector": {"matchLabels": {"team": "other"}}}]})
    squatter = team.package()
    squatter.becomes("NamespaceNotAllowed")
    owner = team.package(elsewhere)
    owner.becomes("Synced")

    team.label(team="other")
    squatter.becomes("NameConflict")
    assert reason(owner.sync()) == "Synced"
