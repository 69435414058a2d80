"""0.1.0, with its own program and chart, hands its agents to this version."""

import json
from contextlib import ExitStack
from dataclasses import dataclass

import pytest

from hack.generate import NAMESPACE
from hack.pods import Pod
from hack.processes import free_port
from hack.stack import embedded_key, local_stack, wait_for_default_platform
from hack.tools import ROOT
from tests.support.documents import definition_resource, package_resource
from tests.support.embedded import Remote, route, serving
from tests.support.proxy import proxy_to
from tests.support.runbooks import runbook
from tests.support.team import Handle, condition, reason

# `make test-upgrade` installs it.
OLD = ROOT / ".tools" / "0.1.0"
OLD_PROGRAM = str(OLD / ".venv" / "bin" / "agentpkg")
EMAIL = "spec.agent.outbound.email"
STATES = ("synced", "drifted", "waiting", "stopped", "suspended")
KINDS = ("package", "definition")
VERSION = {"package": "spec.package.version", "definition": "spec.version"}
EACH_KIND = pytest.mark.parametrize("kind", KINDS)


@dataclass
class Upgrade:
    platform: Remote
    agents: dict
    # Each agent's status under 0.1.0, and once this version has reconciled it.
    before: dict
    after: dict
    # What was sent to the platform in between.
    writes: list
    # What the runbook's last step printed.
    listing: str
    # Its plan was approved while no operator ran.
    approved: Handle

    def runs(self, kind, name):
        if kind == "package":
            return self.platform.agent(name)["isActive"]
        return serving(self.platform, f"legal.{name}") is not None


def create(cluster, kind, name):
    named = {"metadata.namespace": "default", "metadata.name": name}
    if kind == "package":
        return Handle(cluster, package_resource(named, {"spec.mailbox": None})).create()
    return Handle(cluster, definition_resource(named, {"spec.id": f"legal.{name}"})).create()


def widen(agent):
    wider = {EMAIL: "any"}
    if agent.api.kind == "AgentDefinition":
        wider = {"spec.version": "1.1.0", "spec.budget.maxSteps": 9}
    agent.edit({**wider, "spec.sync.approval": "Widening"}).becomes("AwaitingApproval")


def bring_into_every_state(cluster, platform):
    agents = {(kind, state): create(cluster, kind, state) for kind in KINDS for state in STATES}
    for agent in agents.values():
        agent.becomes("Synced")
    platform.console({EMAIL: "any"}, "drifted")
    platform.call("POST", route("legal.drifted", "versions", "1.0.0", "unregister"), {}).checked()
    for kind in KINDS:
        agents[kind, "drifted"].drifts()
        widen(agents[kind, "waiting"])
        agents[kind, "stopped"].stop().becomes("Stopped")
        # With an edit that would be applied, if it were not suspended.
        held_back = {"spec.sync.suspend": True, VERSION[kind]: "2.0.0"}
        agents[kind, "suspended"].edit(held_back).sync()
    return agents


@pytest.fixture(scope="module")
def upgrade(tmp_path_factory):
    with ExitStack() as cleanup:
        stack = cleanup.enter_context(local_stack(tmp_path_factory.mktemp("cluster")))
        cluster, port = stack.cluster, free_port()
        proxy = cleanup.enter_context(proxy_to(f"http://127.0.0.1:{port}"))
        # The two charts spell the platform's address differently.
        services = {
            f"http://agentpackage-platform.{namespace}.svc:8480": proxy.url
            for namespace in (NAMESPACE, "$(POD_NAMESPACE)")
        }

        def start(name, port=None, executable=None):
            pod = Pod(cluster, NAMESPACE, f"agentpackage-{name}", services, port, None, executable)
            cleanup.callback(pod.kill)
            pod.start_and_wait()
            return pod

        release = ("agentpackage", OLD / "charts" / "agentpackage", "-n", NAMESPACE)
        values = "--set=platform.checkIntervalSeconds=1,platform.requestsPerSecond=500"
        cluster.run("helm", "install", *release, "--create-namespace", values)
        stack.wait_for_api()
        old_pods = start("operator", None, OLD_PROGRAM), start("platform", port, OLD_PROGRAM)
        wait_for_default_platform(cluster)
        platform = Remote(proxy.target, embedded_key(cluster))
        agents = bring_into_every_state(cluster, platform)
        approved = create(cluster, "package", "approved")
        approved.becomes("Synced")
        widen(approved)
        before = {key: agent.sync() for key, agent in agents.items()}
        assert not any("record" in status for status in before.values()), "this is not 0.1.0"
        sent = len(proxy.writes)

        with runbook("Upgrading from 0.1.0", cluster, TAG="next") as step:
            step(1)
            step(2)
            stack.wait_for_api()
            # Until its pod is replaced, the old operator works under the new CRDs and roles.
            for agent in agents.values():
                agent.sync()
            for pod in old_pods:
                pod.stop()
            approved.approve()
            start("platform", port)
            operator = start("operator")
            after = {key: agent.sync() for key, agent in agents.items()}
            approved.becomes("Synced")
            listing = step(3)

        yield Upgrade(platform, agents, before, after, proxy.writes[sent:], listing, approved)
        records = map(json.loads, operator.log.read_text().splitlines())
        assert [record for record in records if "exc_info" in record] == []


@EACH_KIND
@pytest.mark.parametrize("state", STATES)
def test_an_agent_stands_as_it_stood(upgrade, kind, state):
    before, after = upgrade.before[kind, state], upgrade.after[kind, state]
    assert "record" in after
    assert reason(after) == reason(before)
    assert after["applied"] == before["applied"]
    assert after["history"] == before["history"]
    assert after.get("plan", {}).get("id") == before.get("plan", {}).get("id")
    assert condition(after, "Drifted")["status"] == condition(before, "Drifted")["status"]


def test_the_only_write_is_the_plan_that_was_approved_while_no_operator_ran(upgrade):
    [write] = upgrade.writes
    assert write.json["metadata"]["name"] == upgrade.approved.name
    assert upgrade.platform.agent(upgrade.approved.name)["outbound"]["email"] == "any"


@EACH_KIND
@pytest.mark.parametrize("state", ["synced", "drifted", "stopped"])
def test_what_was_applied_gets_a_revision(upgrade, kind, state):
    [adopted] = upgrade.agents[kind, state].revisions("Adopt")
    assert adopted["metadata"]["name"] in upgrade.listing


@EACH_KIND
def test_a_plan_that_waited_can_be_approved(upgrade, kind):
    status = upgrade.agents[kind, "waiting"].approve().becomes("Synced")
    assert status["applied"]["count"] == upgrade.before[kind, "waiting"]["applied"]["count"] + 1


@EACH_KIND
def test_a_stop_holds_until_it_is_lifted(upgrade, kind):
    assert not upgrade.runs(kind, "stopped")
    upgrade.agents[kind, "stopped"].start().becomes("Synced")
    assert upgrade.runs(kind, "stopped")


@EACH_KIND
def test_a_suspended_agent_runs_on_and_can_be_resumed(upgrade, kind):
    assert upgrade.runs(kind, "suspended")
    agent = upgrade.agents[kind, "suspended"]
    assert agent.status["appliedVersion"] == "1.0.0"
    assert agent.edit({"spec.sync.suspend": False}).becomes("Synced")["appliedVersion"] == "2.0.0"


def test_the_release_keeps_its_values(upgrade):
    query = ("agentplatform/default", "-o", "jsonpath={.spec.checkIntervalSeconds}")
    assert upgrade.approved.cluster.kubectl("get", *query) == "1"
