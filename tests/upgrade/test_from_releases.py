"""Each release, with its own program and chart, hands its agents to this version."""

from contextlib import ExitStack
from dataclasses import dataclass

import pytest

from agentpackage.core.data import at
from agentpackage.resources.names import AGENT_PLATFORM
from hack.generate import NAMESPACE
from hack.pods import Pod
from hack.processes import free_port, until
from hack.stack import embedded_key, local_stack, wait_for_default_platform
from hack.tools import ROOT
from tests.support.documents import definition_resource, edited, package_resource
from tests.support.embedded import Remote, route, serving
from tests.support.proxy import proxy_to
from tests.support.runbooks import runbook
from tests.support.team import Handle, condition, reason

pytestmark = pytest.mark.slow

LEVEL = "spec.agent.autonomy.level"
# Both releases let these come about. This version would not, and must leave them be.
LEFTOVERS = (
    "reverted",
    "raised",
    "first-mailbox",
    "second-mailbox",
    "shared",
    "shared-again",
    "blind",
)
EMAIL = "spec.agent.outbound.email"
STATES = ("synced", "drifted", "waiting", "stopped", "suspended")
KINDS = ("package", "definition")
VERSION = {"package": "spec.package.version", "definition": "spec.version"}
EACH_KIND = pytest.mark.parametrize("kind", KINDS)


@dataclass
class Upgrade:
    release: str
    platform: Remote
    # By name, the resources of what only an earlier release allowed.
    leftovers: dict
    agents: dict
    # Each agent's status under the release, and once this version has reconciled it.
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


def create(cluster, kind, name, edit=None):
    named = {"metadata.namespace": "default", "metadata.name": name} | (edit or {})
    if kind == "package":
        return Handle(cluster, package_resource({"spec.mailbox": None}, named)).create()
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


def leave_behind(cluster, platform):
    cluster.kubectl("create", "namespace", "other")
    default = cluster.call("GET", AGENT_PLATFORM.path(name="default")).checked()
    for name, edit in (("second", {}), ("blind", {"spec.outermind.exportPath": None})):
        copy = edited(default, {"metadata": {"name": name}, "status": None}, edit)
        Handle(cluster, copy).create().becomes("Synced")
    other, mailbox = (
        {"metadata.namespace": "other"},
        {"spec.mailbox.address": "invoices@example.com"},
    )
    edits = {
        "reverted": {LEVEL: "full", "spec.sync.onDrift": "Correct"},
        "raised": {"spec.agent.autonomy": None, "spec.sync.onDrift": "Correct"},
        "first-mailbox": mailbox,
        "second-mailbox": mailbox | other,
        "shared": {},
        "shared-again": {"spec.package.name": "shared", "spec.sync.platform": "second"} | other,
        "blind": {"spec.sync.platform": "blind"},
        "deleted": {},
        "orphan": {"spec.sync.onDelete": "Orphan"},
    }
    made = {}
    for name, edit in edits.items():
        made[name] = create(cluster, "package", name, edit)
        made[name].becomes("Synced")
    made["reverted"].edit({"spec.agent.autonomy": None}).becomes("Synced")
    platform.console({LEVEL: "full"}, "raised")
    for name in ("deleted", "orphan"):
        made[name].delete()
    return made


@pytest.fixture(scope="module", params=["0.1.0", "0.2.0"])
def upgrade(request, tmp_path_factory):
    old = ROOT / ".tools" / request.param  # The Makefile installs it.
    old_program = str(old / ".venv" / "bin" / "agentpkg")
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

        release = ("agentpackage", old / "charts" / "agentpackage", "-n", NAMESPACE)
        values = "--set=platform.checkIntervalSeconds=1,platform.requestsPerSecond=500"
        cluster.run("helm", "install", *release, "--create-namespace", values)
        stack.wait_for_api()
        old_pods = start("operator", None, old_program), start("platform", port, old_program)
        wait_for_default_platform(cluster)
        platform = Remote(proxy.target, embedded_key(cluster))
        agents = bring_into_every_state(cluster, platform)
        approved = create(cluster, "package", "approved")
        approved.becomes("Synced")
        widen(approved)
        leftovers = leave_behind(cluster, platform)
        agents |= {name: leftovers[name] for name in LEFTOVERS}
        if request.param != "0.1.0":
            cluster.run("agentpkg", "stop", "orphan", "stopped", "--lock", "old", check=False)
        before = {key: agent.sync() for key, agent in agents.items()}
        assert all(at(s, "record.sticky") is None for s in before.values()), "it is not the release"
        sent = len(proxy.writes)

        with runbook("Upgrading", cluster, TAG="next") as step:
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

        writes = proxy.writes[sent:]
        yield Upgrade(
            request.param, platform, leftovers, agents, before, after, writes, listing, approved
        )
        assert operator.crashes() == []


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


@pytest.mark.parametrize("name", LEFTOVERS)
def test_what_only_an_earlier_release_allowed_stays_synced(upgrade, name):
    after = upgrade.after[name]
    assert (reason(after), after.get("plan"), after.get("drift")) == ("Synced", None, None)
    assert after["applied"] == upgrade.before[name]["applied"]


def test_an_earlier_lock_names_an_orphan_and_only_a_new_one_stops_it(upgrade):
    cluster = upgrade.approved.cluster
    assert upgrade.runs("package", "orphan")
    if upgrade.release == "0.1.0":  # It left no record of an orphan.
        assert (
            "no agent of this name"
            in cluster.run("agentpkg", "stop", "orphan", "--lock", "new", check=False).stdout
        )
        return
    until(lambda: "orphan at" in cluster.kubectl("get", "agentstop/old", "-o", "yaml"), "its name")
    assert upgrade.runs("package", "orphan")
    cluster.run("agentpkg", "stop", "orphan", "--lock", "new")
    assert not upgrade.runs("package", "orphan")


def test_the_only_write_is_the_plan_that_was_approved_while_no_operator_ran(upgrade):
    [write] = upgrade.writes
    assert write.json["metadata"]["name"] == upgrade.approved.name
    assert upgrade.platform.agent(upgrade.approved.name)["outbound"]["email"] == "any"


@EACH_KIND
@pytest.mark.parametrize("state", ["synced", "drifted", "stopped"])
def test_what_was_applied_gets_a_revision(upgrade, kind, state):
    [adopted] = upgrade.agents[kind, state].revisions("Adopt", "Apply")
    assert adopted["metadata"]["name"] in upgrade.listing


@EACH_KIND
def test_a_plan_that_waited_can_be_approved(upgrade, kind):
    status = upgrade.agents[kind, "waiting"].approve().becomes("Synced")
    assert status["applied"]["count"] == upgrade.before[kind, "waiting"]["applied"]["count"] + 1


@EACH_KIND
def test_a_stop_holds_until_it_is_lifted(upgrade, kind):
    assert not upgrade.runs(kind, "stopped")
    agent = upgrade.agents[kind, "stopped"]
    agent.cluster.run("agentpkg", "start", "--lock", "old", check=False)
    agent.start().becomes("AwaitingApproval")
    agent.approve().becomes("Synced")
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


def test_a_sticky_value_that_was_left_is_warned_of_and_goes_with_the_next_edit(upgrade):
    for name in ("reverted", "raised"):
        assert "stays at full" in upgrade.after[name]["warnings"][0]["message"]
    upgrade.leftovers["reverted"].edit({VERSION["package"]: "1.1.0"}).becomes("Synced")
    assert upgrade.platform.agent("reverted")["autonomy"] == {"level": "approve_all"}


def test_a_mailbox_that_is_bound_is_refused_to_a_third_namespace(upgrade):
    cluster = upgrade.approved.cluster
    cluster.kubectl("create", "namespace", "third")
    edit = {"metadata.namespace": "third", "spec.mailbox.address": "invoices@example.com"}
    create(cluster, "package", "third-mailbox", edit).becomes("CeilingExceeded")


def test_deleting_one_of_two_owners_leaves_the_agent_to_the_other(upgrade):
    upgrade.leftovers["shared-again"].delete()
    assert upgrade.runs("package", "shared")


def test_an_agent_that_was_deleted_earlier_comes_back_after_one_approval(upgrade):
    again = upgrade.leftovers["deleted"].create()
    message = condition(again.becomes("AwaitingApproval"))["message"]
    # 0.1.0 did not record whose it was.
    assert ("not this namespace's" if upgrade.release == "0.1.0" else "it widens") in message
    again.approve().becomes("Synced")
    assert upgrade.runs("package", "deleted")
