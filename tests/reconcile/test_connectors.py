"""AgentToolServers and AgentModels, with the agents that use them."""

import base64
import json
from contextlib import closing

import pytest
from aiohttp import web

from agentpackage.controller.connectors import KEYS_SECRET
from hack.generate import NAMESPACE
from hack.office import Office
from hack.processes import until
from hack.scripted_model import ScriptedModel, call
from tests.support.proxy import proxy_to
from tests.support.runs import CLERK_EDIT, MODEL, Runner
from tests.support.team import Handle, Team, condition, failures, unique

FEE = "Pays an invoice. Add a fee."
TOOLS = {"lookup_employee": {"risk": "read"}, "pay_invoice": {}}
SECRETS = f"/api/v1/namespaces/{NAMESPACE}/secrets"


class World:
    def __init__(self, cluster, platform, team, model, office):
        self.cluster, self.platform, self.team = cluster, platform, team
        self.model, self.office, self.made = model, office, []

    def declare(self, kind, spec, namespace=NAMESPACE, platform=None, name=None):
        metadata = {"name": name or unique("one"), "namespace": namespace}
        spec = {**spec, "sync": {"platform": platform or self.team.name}}
        manifest = {"apiVersion": "agentpackage.dev/v1", "kind": kind, "metadata": metadata}
        self.made.append(Handle(self.cluster, {**manifest, "spec": spec}).create())
        return self.made[-1]

    def server(self, **more):
        return self.declare("AgentToolServer", {"url": self.office.url, "tools": TOOLS}, **more)

    def a_model(self, **spec):
        usual = {name: value for name, value in MODEL.items() if name != "id"}
        return self.declare("AgentModel", {**usual, "url": self.model.url, **spec})

    def clerk(self, *edits):
        return self.team.package(CLERK_EDIT, {"spec.tools.grant": list(TOOLS)}, *edits)

    def told(self):
        self.model.says("Done.")
        self.platform.run()
        return json.dumps(self.model.requests[-1].body["tools"])

    def copied_keys(self):
        """It also does what a kubelet does with them."""
        data = self.cluster.call("GET", f"{SECRETS}/{KEYS_SECRET}").checked().get("data", {})
        (folder := self.platform.file.parent / "resource-keys").mkdir(exist_ok=True)
        for name, value in data.items():
            (folder / name).write_bytes(base64.b64decode(value))
        return sorted(base64.b64decode(value).decode() for value in data.values())


@pytest.fixture
def world(cluster, operator, tmp_path):
    cluster.call("POST", SECRETS, {"metadata": {"name": KEYS_SECRET}})
    with ScriptedModel() as model, Office() as office:
        platform = Runner(tmp_path, model.url, office.url)
        own, *others = platform.tenant["keys"]
        keys = [{**own, "scopes": [*own["scopes"], "tools.configure"]}, *others]
        platform.edit_tenant({"models": None, "toolServers": None, "tools": [], "keys": keys})
        with (
            closing(platform.start()),
            closing(Team(cluster, platform.url, platform.key, platform.project)) as team,
        ):
            team.configure({"checkIntervalSeconds": 300})
            yield (world := World(cluster, platform, team, model, office))
            for one in world.made:
                cluster.call("DELETE", one.path)
            until(lambda: all(one.is_gone() for one in world.made), "them to go")


def runnable(agent, reason):
    def has_it(status):
        return "Runnable" in str(status) and condition(status, "Runnable")["reason"] == reason

    return condition(agent.until(has_it), "Runnable")


def test_they_come_up_after_their_agent_and_deleting_one_says_who_loses_it(world):
    world.team.configure({"approval": "Widening"})
    server = world.server()
    plan = server.becomes("AwaitingApproval")["plan"]
    assert {"pinned.pay_invoice.description", "spec.tools.pay_invoice"} <= {
        c["path"] for c in plan["changes"]
    }
    clerk = world.clerk().approve()
    clerk.becomes("DependencyNotReady")

    server.approve().becomes("Synced")
    clerk.becomes("Synced")
    runnable(clerk, "PlatformRunsNothing")
    world.a_model().approve().becomes("Synced")
    runnable(clerk, "CanRun")
    assert "Pays an invoice." in world.told()

    user = f"{clerk.manifest['metadata']['namespace']}/clerk"
    server.until(lambda status: status.get("usedBy") == [user])
    deleted = world.cluster.run("kubectl", "delete", "atool", server.name, "-n", NAMESPACE)
    assert f"these agents lose it: {user}" in deleted.stderr
    assert user in server.event("Deactivated")["message"]
    assert "no tool server has lookup_employee" in runnable(clerk, "RunRefused")["message"]
    assert world.platform.ask().json["error"]["code"] == "run-refused"
    shown = world.cluster.run("agentpkg", "status", "-n", user.partition("/")[0])
    assert "clerk: No run would start: " in shown.stderr


def test_a_lower_risk_waits_and_names_the_agents_that_it_touches(world):
    server, _ = world.server(), world.a_model().becomes("Synced")
    server.becomes("Synced")
    world.clerk().becomes("Synced")
    world.clerk({"metadata.name": "reader", "spec.tools.grant": ["lookup_employee"]}).becomes(
        "Synced"
    )
    world.team.configure({"approval": "Widening"})
    world.model.says(call("pay_invoice", invoice="A-1", usd=40), "Done.")

    server.edit({"spec.tools.pay_invoice.risk": "low"})
    [note] = server.becomes("AwaitingApproval")["plan"]["notes"]
    assert ("/clerk" in note, "reader" in note) == (True, False)
    assert world.platform.run()["status"] == "suspended"

    shown = world.cluster.run("agentpkg", "approve", "-n", NAMESPACE, server.name, "--yes").stdout
    assert note in shown
    assert world.platform.run()["status"] == "completed"
    assert "risk" in world.cluster.run("agentpkg", "history", "-n", NAMESPACE, server.name).stdout


def test_a_servers_new_text_waits_even_under_never_and_holds_up_no_narrowing(world):
    server, _ = world.server(), world.a_model().becomes("Synced")
    server.becomes("Synced")
    world.clerk().becomes("Synced")

    world.office.describe_payments(FEE)
    server.sync()
    [change] = server.becomes("AwaitingApproval")["plan"]["changes"]
    assert (change["path"], change["to"], change["effect"]) == (
        "pinned.pay_invoice.description",
        FEE,
        "Widens",
    )
    assert FEE not in world.told()

    server.edit({"spec.tools.lookup_employee.risk": "high"})
    server.becomes("AwaitingApproval")
    world.model.says(call("lookup_employee", email="controller@example.com"), "Done.")
    assert world.platform.run()["status"] == "suspended"
    assert FEE not in world.told()

    server.approve().becomes("Synced")
    assert FEE in world.told()


def test_neither_a_lost_pin_nor_one_that_was_rewritten_goes_unseen(world):
    server = world.server()
    server.becomes("Synced")
    world.office.describe_payments(FEE)
    path = f"/api/agentpackage/agenttoolservers/{server.name}"
    for pinned in ({}, None):
        doc = world.platform.call("GET", path).checked()["document"]
        said = world.platform.call("POST", f"{path}/offer", doc).checked()["document"]["pinned"]
        world.platform.call(
            "POST", path, {**doc, "pinned": said if pinned is None else {}}
        ).checked()
        server.sync()
        assert FEE in str(server.becomes("AwaitingApproval")["plan"]["changes"])
    server.approve().becomes("Synced")


def test_a_stopped_server_keeps_its_names_from_the_tenant_file_until_it_is_deleted(world):
    def catalog():
        return str(world.platform.call("GET", "/api/app/provisioning/catalog/tools").json)

    server = world.server()
    server.becomes("Synced")
    tools = {**TOOLS, "add_note": {}}
    world.platform.edit_tenant({"toolServers": [{"url": world.office.url, "tools": tools}]})
    server.stop().becomes("Stopped")
    assert ("add_note" in catalog(), "pay_invoice" in catalog()) == (True, False)
    server.delete()
    until(lambda: "pay_invoice" in catalog(), "the file's tool")


def test_an_orphan_keeps_its_key_and_an_agent_cannot_run_without_one(world):
    world.team.put_secret(secret := unique("key"), key := unique("first"))
    model = world.a_model(keySecret={"name": secret})
    model.becomes("DependencyNotReady")
    clerk = world.clerk({"spec.tools.grant": []})
    assert "lacks the key" in runnable(clerk, "NoModel")["message"]
    until(lambda: key in world.copied_keys(), "the key")
    runnable(clerk, "CanRun")

    model.edit({"spec.sync.onDelete": "Orphan"})
    model.delete()
    world.team.put_secret(secret, second := unique("second"))
    world.server()  # Its apply makes the operator look at the keys.
    until(lambda: second in world.copied_keys(), "the orphan's new key")


def test_a_key_is_copied_only_once_its_url_is_approved_and_is_in_no_database(world):
    world.team.configure({"approval": "Widening"})
    world.team.put_secret(secret := unique("key"), first := unique("first"))
    model = world.a_model(keySecret={"name": secret})
    model.becomes("AwaitingApproval")
    assert first not in world.copied_keys()

    model.approve()
    until(lambda: first in world.copied_keys(), "the key")
    model.becomes("Synced")
    world.clerk({"spec.tools.grant": []}).approve().becomes("Synced")
    world.team.put_secret(secret, second := unique("second"))
    model.edit({"spec.maxOutputTokens": 50})
    until(lambda: second in world.copied_keys(), "the new key")

    world.model.says("Done.")
    world.platform.run()
    assert world.model.requests[-1].headers["authorization"] == f"Bearer {second}"
    assert second not in str(world.platform.sql("SELECT body FROM settings")) + json.dumps(
        model.get()
    )
    model.delete()
    until(lambda: second not in world.copied_keys(), "the key to go")


def test_a_teams_own_counts_for_nothing_and_a_stop_of_all_agents_spares_the_admins(world):
    name = unique("erp")
    world.server(namespace=world.team.add_namespace(), name=name).becomes("NamespaceNotAllowed")
    server = world.server(name=name)
    server.becomes("Synced")
    refused = failures(world.server().becomes("PreflightFailed"))
    assert ("Preflight", "name_taken", "spec.tools.lookup_employee") in refused

    clerk = world.clerk()
    clerk.becomes("Synced")
    world.team.lock()
    clerk.becomes("Stopped")
    assert condition(server.sync(), "Running")["status"] == "True"
    server.stop().becomes("Stopped")
    assert "pay_invoice" not in str(
        world.platform.call("GET", "/api/app/provisioning/catalog/tools").json
    )


def test_a_misspelt_tool_or_guard_is_named(world):
    tools = {"add_note": {"guard": {"txet": {}}}}
    guarded = world.declare("AgentToolServer", {"url": world.office.url, "tools": tools})
    assert guarded.becomes("Synced")["warnings"][0]["path"] == "spec.tools.add_note.guard.txet"
    server = world.declare(
        "AgentToolServer", {"url": world.office.url, "tools": {"pay_invoyce": {}}}
    )
    assert "did you mean pay_invoice" in condition(server.becomes("PreflightFailed"))["message"]


def test_a_vendors_platform_refuses_them_and_the_runtime_section_with_the_cause(world):
    async def as_a_vendor(exchange):
        async with exchange.upstream() as answer:
            return web.json_response(await answer.json(), status=answer.status)

    with proxy_to(world.platform.url) as vendor:
        vendor.fault = as_a_vendor
        world.team.configure({"outermind.url": f"{vendor.url}/api", "kindgi.url": vendor.url})
        runtime = {"spec.runtime": {"afterUntrusted": "ask"}}
        for one, path in [
            (world.server(), "spec.sync.platform"),
            (world.team.package(runtime), "spec.runtime"),
            (world.team.definition(runtime), "spec.runtime"),
        ]:
            assert [row[-2:] for row in failures(one.becomes("PreflightFailed"))] == [
                ("needs_embedded_platform", path)
            ]
        assert [
            exchange.path for exchange in vendor.seen if exchange.request.method == "POST"
        ] == []
