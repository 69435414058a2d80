"""Two tenants at one URL, as on a vendor's platform, where the key says which is meant."""

import json
from contextlib import closing

import pytest

from agentpackage.resources.callers import POLICY
from hack.generate import NAMESPACE
from hack.processes import until
from tests.support.documents import SME, package
from tests.support.embedded import Embedded, serving
from tests.support.proxy import forward, proxy_to
from tests.support.team import condition, failures, reason, tombstones

ORPHAN = {"spec.sync.onDelete": "Orphan"}
AS_OPERATOR = {"Impersonate-User": f"system:serviceaccount:{NAMESPACE}:agentpackage-operator"}


@pytest.fixture
def second(embedded, proxy, tmp_path):
    """The platform that `proxy` leads to, for a request with its key."""
    with closing(Embedded(tmp_path / "second")) as platform:
        platform.key = "the-second-tenants-key"
        platform.edit_tenant({"keys": [{**embedded.tenant["keys"][0], "token": platform.key}]})
        with proxy_to(platform.start().url) as onward:

            async def by_key(exchange):
                if platform.key in str(list(exchange.request.headers.values())):
                    exchange.proxy = onward
                return await forward(exchange)

            proxy.fault = by_key
            yield platform


@pytest.fixture
def neighbour(team, proxy, second, new_team):
    neighbour = new_team(proxy.url, second)
    neighbour.platform.becomes("Synced")
    return neighbour


@pytest.fixture(params=["while the operator runs", "while it is down"])
def delete_platform(request, team, operator):
    def delete(*agents):
        if request.param == "while it is down":
            operator.stop()
        team.platform.delete()
        if not operator.is_running:
            operator.start_and_wait()
        for agent in agents:
            agent.sync()
            agent.drifts("Unknown")

    return delete


def applied(*agents):
    for agent in agents:
        agent.becomes("Synced")
    return agents


def test_each_has_its_own_names_and_mailboxes(team, neighbour, embedded, second):
    ours, _ = applied(team.package(), neighbour.package())
    ours.stop().becomes("Stopped")
    assert (embedded.agent()["isActive"], second.agent()["isActive"]) == (False, True)


def test_a_platform_that_names_no_tenant_may_be_either(team, neighbour):
    neighbour.configure({"tenant": None})
    applied(team.package())
    theirs = neighbour.package()
    theirs.becomes("NameConflict")
    other = neighbour.package({"metadata.name": "other-desk"})
    assert failures(other.becomes("CeilingExceeded")) == {
        ("Ceiling", "mailbox_taken", "spec.mailbox.address")
    }


@pytest.mark.parametrize("is_deleted_too", [False, True])
def test_an_agent_whose_platform_is_deleted_takes_nothing_from_the_other_tenant(
    team, neighbour, delete_platform, is_deleted_too
):
    [ours] = applied(team.package())
    delete_platform(ours)
    if is_deleted_too:
        ours.delete()
    assert reason(neighbour.package().sync()) == "Synced"


def test_it_is_switched_off_though_the_other_tenant_has_a_namesake(
    team, neighbour, embedded, second, delete_platform
):
    ours, _ = applied(team.definition(), neighbour.definition())
    delete_platform(ours)
    ours.delete()
    assert (serving(embedded), serving(second)) == (None, "1.0.0")


def test_its_tombstone_does_not_replace_that_of_the_other_tenants_orphan(
    team, neighbour, cluster, delete_platform
):
    ours, theirs = applied(team.package(), neighbour.package(ORPHAN))
    theirs.delete()
    delete_platform(ours)
    ours.delete()
    left = until(lambda: tombstones(cluster, team.namespace), "our tombstone")
    left += tombstones(cluster, neighbour.namespace)
    assert [t["spec"]["former"].get("tenant") for t in left] == [team.name, neighbour.name]


def test_a_stop_for_one_tenant_leaves_the_namesake_in_the_other(team, neighbour, embedded, second):
    _, theirs = applied(team.package(), neighbour.package())
    assert team.lock().becomes("Stopped")["matched"] == 1
    assert reason(theirs.sync()) == "Synced"
    assert (embedded.agent()["isActive"], second.agent()["isActive"]) == (False, True)


@pytest.mark.parametrize("orphans", [1, 2])
def test_a_stop_for_both_reaches_each_namesake(
    team, neighbour, embedded, second, operator, orphans
):
    team.label(incident=team.name)
    neighbour.label(incident=team.name)
    for agent in applied(team.package(ORPHAN), neighbour.package(ORPHAN))[:orphans]:
        agent.delete()
    platforms, both = (embedded, second), {"matchLabels": {"incident": team.name}}

    status = team.lock(platform=None, namespaceSelector=both).becomes("Stopped")

    assert [platform.agent()["isActive"] for platform in platforms] == [False, False]
    assert (status["matched"], status["off"]) == (2, 2)
    operator.stop()
    for platform in platforms:
        platform.console({"spec.agent.isActive": True})
    operator.start_and_wait()
    until(lambda: not any(platform.agent()["isActive"] for platform in platforms), "both to be off")


def test_a_stop_holds_its_agent_under_the_tenants_new_name(team):
    [ours] = applied(team.package({"metadata.labels": {"tier": "mail"}}))
    stop = team.lock(selector={"matchLabels": {"tier": "mail"}})
    stop.becomes("Stopped")
    ours.delete()
    team.configure({"tenant": f"{team.name}-renamed"})
    team.package().becomes("Stopped")


def test_a_stop_that_0_2_0_recorded_holds_in_either_tenant(team, neighbour, cluster, operator):
    [ours] = applied(team.package({"metadata.labels": {"tier": "mail"}}))
    stop = team.lock(selector={"matchLabels": {"tier": "mail"}})
    [held] = stop.becomes("Stopped")["held"]
    ours.delete()
    operator.stop()
    # It kept one entry for namesakes at one URL, which could be either's.
    status = {"stopsOrphans": None, "held": [{**held, "platform": neighbour.name}]}
    cluster.call("PATCH", f"{stop.path}/status", {"status": status}, AS_OPERATOR).checked()
    operator.start_and_wait()
    team.package().becomes("Stopped")


def outlive_platform(team, neighbour, operator):
    """Storing one platform's spec is when the operator tidies those that are gone."""
    team.platform.delete()
    neighbour.configure({"requestsPerSecond": 400})
    operator.stop()
    operator.start_and_wait()


def test_a_stop_outlives_its_platform(team, neighbour, embedded, operator):
    ours, theirs = applied(team.package(), neighbour.package())
    team.lock().becomes("Stopped")
    ours.delete()
    outlive_platform(team, neighbour, operator)
    assert reason(theirs.sync()) == "Synced"
    embedded.console({"spec.agent.isActive": True})
    until(lambda: not embedded.agent()["isActive"], "it to be off again")


@pytest.mark.parametrize("is_platform_gone", [False, True])
def test_a_history_in_one_tenant_gives_no_claim_to_a_stranger_in_the_other(
    team, neighbour, second, operator, is_platform_gone
):
    second.apply(package()).checked()
    [ours] = applied(team.package())
    ours.delete().has_revisions("Apply", "Delete")
    if is_platform_gone:
        outlive_platform(team, neighbour, operator)
    status = team.package({"spec.sync.platform": neighbour.name}).sync()
    assert reason(status) == "AwaitingApproval"
    assert "not this namespace's" in condition(status)["message"]


def test_the_inventory_follows_no_call_into_the_other_tenant(agentpkg, team, neighbour):
    name, policy = {"metadata.name": "expert"}, {POLICY: {"mode": "all_internal_eligible"}}
    applied(team.package(SME, name, policy), neighbour.package(SME, name, policy))
    applied(team.package({"spec.tools.grant": ["sme_expert"]}))
    words = "inventory", "-n", team.namespace, "-o", "json"
    done = agentpkg(*words, KUBECONFIG=str(team.cluster.kubeconfig))
    calls = {row["agent"]: row["through"]["smes"] for row in json.loads(done.stdout)["agents"]}
    assert calls == {"expert": [], "invoice-desk": ["expert"]}


def test_the_inventory_asks_which_tenant_a_key_is_for(agentpkg, team, neighbour, proxy, second):
    applied(team.package(), neighbour.package({"metadata.name": "other-desk"}))
    second.apply(package({"spec.mailbox": None})).checked()
    words = "inventory", "-A", "--unmanaged", "--url", f"{proxy.url}/api", "-o", "json"
    env = {"KUBECONFIG": str(team.cluster.kubeconfig), "AGENTPKG_KEY": second.key}

    assert "say which AgentPlatform" in agentpkg(*words, **env).stderr

    done = agentpkg(*words, "--platform", neighbour.name, **env)
    assert [row["agent"] for row in json.loads(done.stdout)["agents"]] == ["invoice-desk"]
