"""The security team's stop."""

import json

import pytest

from agentpackage.controller.scheduling.queue import WORKERS, Lane
from agentpackage.controller.stops.controller import _record
from agentpackage.controller.stops.roll import Agent
from agentpackage.resources import names
from hack import web
from hack.processes import until
from tests.gitops.lua import health
from tests.support.embedded import serving
from tests.support.proxy import answer, hang, on_writes, proxy_to, when
from tests.support.team import condition, reason, unique

ACTIVE, MAIL = "spec.agent.isActive", {"matchLabels": {"tier": "mail"}}


@pytest.fixture
def desk(team):
    desk = team.package({"metadata.labels": {"tier": "mail"}})
    desk.becomes("Synced")
    return desk


def covers(stop, number):
    return stop.until(lambda status: (status["matched"], status["off"]) == (number, number))


def test_among_many_each_stop_is_sent_before_any_is_read_back(team, proxy, embedded):
    team.configure({"checkIntervalSeconds": 10**6})
    desks = [team.package({"metadata.name": f"desk-{n}"}) for n in range(3 * WORKERS[Lane.STOP])]
    # This one's namespace has no stop left to send long before the other's has.
    desks.append(team.package({"metadata.namespace": team.add_namespace(), "spec.mailbox": None}))
    for desk in desks:
        desk.becomes("Synced")
    first = len(proxy.seen)
    covers(team.lock(), len(desks))

    requests = [seen for seen in proxy.seen[first:] if "agent-packages" in seen.path]
    assert len(requests) == 3 * len(desks)
    for desk in desks:
        assert not embedded.agent(desk.name)["isActive"]
        assert "stopSent" not in desk.status["record"]
        desk.has_revisions("Apply", "Stop")
    paths = [None if seen.is_write else seen.path for seen in requests]
    first_read_back = next(n for n, path in enumerate(paths) if path and path in paths[:n])
    sent_before_it = paths[:first_read_back].count(None)
    assert sent_before_it == len(desks)


def test_a_teams_many_stops_do_not_put_off_the_confirmation_of_anothers(team, proxy):
    team.configure({"checkIntervalSeconds": 10**6})
    many = [team.package({"metadata.name": f"many-{n}"}) for n in range(WORKERS[Lane.STOP] + 1)]
    one = team.package({"metadata.namespace": team.add_namespace(), "spec.mailbox": None})
    for desk in (*many, one):
        desk.becomes("Synced")
    proxy.fault = when(lambda exchange: "many-" in exchange.path, hang)
    for desk in many:
        desk.stop()
    one.stop().becomes("Stopped")
    assert {reason(desk.status) for desk in many} == {"Synced"}, "their first tries still hang"


@pytest.mark.slow
def test_a_stop_among_many_is_not_called_done_while_the_agent_runs(team, proxy, embedded):
    desks = [team.package({"metadata.name": f"desk-{n}"}) for n in range(3 * WORKERS[Lane.STOP])]
    for desk in desks:
        desk.becomes("Synced")
    proxy.fault = on_writes(answer(200, {}), times=1)
    covers(team.lock(), len(desks))
    assert not any(embedded.agent(desk.name)["isActive"] for desk in desks)


def test_it_stops_what_it_covers_now_and_later_until_it_is_deleted(team, desk, embedded):
    reader = team.definition()
    reader.becomes("Synced")
    stop = team.lock(selector=MAIL)
    assert condition(covers(stop, 1))["status"] == "True"
    assert f"AgentStop {stop.name}: an incident" in condition(desk.status)["message"]
    assert not embedded.agent()["isActive"]
    assert reason(reader.sync()) == "Synced"
    assert health(stop)[0] == "Healthy"
    assert team.cluster.kubectl("get", stop.ref).split()[:5] == [
        "NAME",
        "READY",
        "MATCHED",
        "OFF",
        "REASON",
    ]

    later = team.package({"metadata.name": "later", "metadata.labels": {"tier": "mail"}})
    later.becomes("Stopped")
    reader.edit({"metadata.labels": {"tier": "mail"}})
    covers(stop, 3)
    assert embedded.export("later") is None
    assert serving(embedded) is None

    stop.delete()
    for agent in (desk, reader, later):
        agent.becomes("Synced")
    assert embedded.agent()["isActive"]


@pytest.mark.parametrize(
    ("spec", "stopped"),
    [
        ({}, {"invoice-desk", "contract-reader", "other"}),
        ({"names": ["legal.contract-reader", "other"]}, {"contract-reader", "other"}),
        ({"namespaceSelector": {"matchLabels": {"team": "legal"}}}, {"other"}),
        ({"selector": MAIL, "names": ["other"]}, set()),
        ({"platform": "another"}, set()),
    ],
    ids=["none", "names", "namespaceSelector", "two at once", "platform"],
)
def test_each_field_narrows_it(team, desk, spec, stopped):
    other = team.package(
        {"metadata.name": "other", "metadata.namespace": team.add_namespace(team="legal")}
    )
    agents = [desk, team.definition(), other]
    covers(team.lock(**spec), len(stopped))
    assert {agent.name for agent in agents if reason(agent.sync()) == "Stopped"} == stopped


class TestAnAuthorCannotLiftIt:
    @pytest.fixture
    def stop(self, team, desk):
        stop = team.lock(selector=MAIL)
        covers(stop, 1)
        return stop

    def test_by_editing(self, desk, stop, embedded, operator):
        desk.edit({"metadata.labels": None, "spec.sync.suspend": True}).stop().start()
        del desk.manifest["metadata"]["labels"]
        desk.replace()
        operator.kill()
        operator.start_and_wait()
        assert reason(desk.sync()) == "Stopped"
        assert not embedded.agent()["isActive"]

    def test_by_making_the_resource_again_under_another_name(
        self, team, desk, stop, embedded, operator
    ):
        desk.delete()
        operator.kill()
        operator.start_and_wait()
        disguise = {"metadata.name": "innocent", "spec.package.name": "invoice-desk"}
        team.package(disguise, {"metadata.namespace": team.add_namespace()}).becomes("Stopped")
        assert not embedded.agent()["isActive"]

    def test_by_leaving_no_resource(self, desk, stop, embedded):
        desk.delete()
        embedded.console({ACTIVE: True})
        until(lambda: not embedded.agent()["isActive"], "the agent to be switched off again")
        covers(stop, 1)


@pytest.mark.parametrize(
    "export", [{}, {"outermind.exportPath": None}], ids=["export", "no export"]
)
def test_removing_the_finalizer_before_it_lands_does_not_help(team, desk, embedded, proxy, export):
    team.configure(export)
    proxy.fault = on_writes(answer(500))
    stop = team.lock()
    stop.until(lambda status: "HTTP 500" in json.dumps(status.get("running")))
    assert health(stop)[0] == "Progressing"
    desk.delete(wait=False).edit({"metadata.finalizers": None}).is_gone()
    proxy.heal()
    covers(stop, 1)
    assert not embedded.agent()["isActive"]


def test_it_stops_a_suspended_agent_whose_team_has_lost_its_access(team, desk, embedded):
    team.configure({"access": []})
    desk.edit({"spec.sync.suspend": True}).sync()
    covers(team.lock(), 1)
    assert not embedded.agent()["isActive"]


def test_naming_another_teams_agent_does_not_draw_it_into_a_stop(team, desk, embedded):
    team.package({"metadata.namespace": team.add_namespace(team="hostile")}).becomes("NameConflict")
    covers(team.lock(namespaceSelector={"matchLabels": {"team": "hostile"}}), 0)
    assert reason(desk.sync()) == "Synced"
    assert embedded.agent()["isActive"]


def test_lifting_it_meets_approval(team, desk):
    desk.edit({"spec.sync.approval": "Widening"}).sync()
    stop = team.lock()
    covers(stop, 1)
    stop.delete()
    assert "it widens" in condition(desk.becomes("AwaitingApproval"))["message"]


def test_one_that_is_merely_absent_is_not_lifted(team, desk, embedded, operator):
    stop = team.lock()
    covers(stop, 1)
    operator.stop()
    stop.edit({"metadata.finalizers": None}).delete()
    operator.start_and_wait()
    assert "went missing" in condition(desk.becomes("AwaitingApproval"))["message"]
    assert not embedded.agent()["isActive"]
    desk.approve().becomes("Synced")


def test_a_deletion_while_the_operator_is_down_lifts_it_afterwards(team, desk, operator):
    stop = team.lock()
    covers(stop, 1)
    operator.stop()
    stop.delete(wait=False)
    operator.start_and_wait()
    stop.is_gone()
    desk.becomes("Synced")


def test_the_metrics_count_what_still_runs(team, desk, proxy, operator):
    proxy.fault = on_writes(answer(500))
    stop = team.lock()
    stop.becomes("Applying")
    metrics = web.call("GET", f"{operator.url}/metrics").data.decode()
    assert f'agentpackage_stop_still_running{{name="{stop.name}"}} 1.0' in metrics


def attempt(cluster, spec, **headers):
    body = {
        "apiVersion": "agentpackage.dev/v1",
        "kind": "AgentStop",
        "metadata": {"name": unique("x")},
        "spec": spec,
    }
    return cluster.call(
        "POST", f"{names.AGENT_STOP.path()}?dryRun=All&fieldValidation=Ignore", body, headers
    )


@pytest.mark.parametrize(
    "typo",
    [
        {"name": ["a"]},
        {"names": []},
        {"names": None},
        {"selector": {}},
        {"selector": {"matchLabels": {}}},
        {"selector": {"matchLabel": {"a": "b"}}},
        {"namespaceSelector": {"matchExpressions": []}},
        {"platform": ""},
    ],
    ids=str,
)
def test_a_typo_cannot_stop_the_cluster(cluster, typo):
    assert attempt(cluster, {"reason": "x"}).status == 201
    assert attempt(cluster, {"reason": "x", **typo}).status in (403, 422)


def test_only_a_responder_may_write_one(team, cluster):
    stop, flux = team.lock(), "system:serviceaccount:flux-system:kustomize-controller"
    for role, user in (
        ("agentpackage-responder", "responder"),
        ("agentpackage-edit", "author"),
        ("cluster-admin", flux),
    ):
        cluster.kubectl(
            "create", "clusterrolebinding", unique(role), f"--clusterrole={role}", f"--user={user}"
        )

    def tries(user):
        return attempt(cluster, {"reason": "x"}, **{"Impersonate-User": user})

    until(lambda: b"from Git" in tries(flux).data, "the bindings")
    assert tries("responder").status == 201
    assert tries("author").status == 403
    assert b"from Git" in cluster.call("DELETE", stop.path, None, {"Impersonate-User": flux}).data


def test_it_reaches_an_agent_whose_resource_is_stuck_in_its_deletion(team, desk, embedded):
    finalizers = [names.FINALIZER, "example.com/linger"]
    desk.edit({"metadata.finalizers": finalizers, "spec.sync.onDelete": "Orphan"})
    desk.delete(wait=False)
    until(lambda: desk.get()["metadata"]["finalizers"] == finalizers[1:], "our finalizer to go")
    covers(team.lock(), 1)
    assert not embedded.agent()["isActive"]


def test_an_orphan_is_never_stopped_with_another_agents_spec(team, embedded, proxy):
    team.configure({"outermind.exportPath": None})
    desk = team.package({"metadata.labels": {"tier": "mail"}})
    desk.has_revisions("Apply")
    desk.becomes("Synced")
    proxy.fault = when(lambda exchange: b'"isActive":false' in exchange.body, answer(500))
    stop = team.lock(selector=MAIL)
    stop.until(lambda status: status.get("held"))
    desk.edit({"spec.sync.onDelete": "Orphan"}).delete(wait=False)
    desk.edit({"metadata.finalizers": None}).is_gone()
    team.package({"spec.package.name": "another"}).until(
        lambda status: status["record"].get("revision")
    )
    proxy.heal()
    covers(stop, 1)
    assert not embedded.agent()["isActive"]
    assert embedded.agent("another")["isActive"]


@pytest.mark.parametrize("doubt", ["a failed check", "another URL"])
def test_an_agent_is_not_counted_as_off_while_that_is_in_doubt(team, desk, proxy, doubt):
    stop = team.lock()
    covers(stop, 1)
    with proxy_to() as elsewhere:
        if doubt == "a failed check":
            proxy.fault = answer(500)
        else:
            elsewhere.fault = answer(404, {"error": {"code": "package_not_found"}})
            team.configure({"outermind.url": f"{elsewhere.url}/api"})
        desk.sync()
        assert stop.until(lambda status: status["off"] == 0)["running"]


def test_the_record_gives_each_namespace_an_equal_share_of_its_size():
    agents = [
        Agent("AgentDefinition", "url", name, "default", "url", namespace, "r")
        for namespace, length, count in (("greedy", 1000, 2000), ("modest", 10, 5000))
        for name in (str(number).rjust(length, "x") for number in range(count))
    ]
    record = _record(agents)
    kept = {group["namespace"]: len(group["names"]) for group in record}
    assert kept["modest"] == 5000
    assert 900 < kept["greedy"] < 1000
