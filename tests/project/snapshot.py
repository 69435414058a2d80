"""Stores what this version writes, for every later one to open. Run it once for each release."""

import asyncio
import json
import shutil
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

from agentpackage import __version__
from agentpackage.resources.names import APPROVE
from agentpackage.runtime.store import moving
from agentpackage.runtime.store.sqlite import FILE_NAME
from hack.crds import crds
from hack.generate import CHART, NAMESPACE
from hack.office import Office
from hack.postgres import postgres, program
from hack.processes import until
from hack.scripted_model import ScriptedModel, call, in_order
from hack.stack import local_stack
from tests.support.backup import OF_THE_SERVER
from tests.support.documents import DATA, EXAMPLES, edited, load
from tests.support.runs import MODEL, Runner
from tests.support.team import Handle, condition, reason

RELEASES = DATA / "releases"
# These stand for URLs whose ports differ each time.
URL = "http://platform.example.svc"
MODEL_URL, TOOLS_URL = "http://model.example.svc/v1", "http://tools.example.svc/mcp"
# The database of `running`, on Postgres.
DUMP = "postgres.sql"
PAYMENT = {"invoice": "A-1", "usd": 40}
SCRIPT = in_order(call("add_note", text="A-1 is due."), call("pay_invoice", **PAYMENT), "Done.")


def namespace_of(release):
    return f"release-{release.name.replace('.', '-')}"


def office_of(release):
    """A tool server's URL is part of what was applied, so each release has a port of its own."""
    major, minor, patch = map(int, release.name.split("."))
    return Office(port=15000 + 1000 * major + 10 * minor + patch)


def _connectors(name, url):
    specs = {
        "AgentToolServer": {"url": url, "tools": {"add_note": {"risk": "low"}}},
        "AgentModel": edited(MODEL, {"id": None, "url": url}),
    }
    head = {"apiVersion": "agentpackage.dev/v1", "metadata": {"name": name, "namespace": NAMESPACE}}
    return [{**head, "kind": kind, "spec": spec} for kind, spec in specs.items()]


def _write(file, value):
    file.write_text(json.dumps(value, indent=1) + "\n")


def _applied(cluster, manifests):
    """An SME's caller waits for it, so each is approved whenever its plan comes."""
    resources = [Handle(cluster, manifest).create() for manifest in manifests]

    def is_synced(resource):
        if reason(status := resource.until(condition)) == "AwaitingApproval":
            resource.annotate(APPROVE, status["plan"]["id"])
        return reason(status) == "Synced"

    until(lambda: all(list(map(is_synced, resources))), "all to be Synced")
    return resources


def _resources(folder, scratch):
    """The examples, of which one is stopped by its annotation and one by an AgentStop, and a tool
    server and a model."""
    namespace = namespace_of(folder)
    with local_stack(scratch) as stack, office_of(folder) as office:
        cluster = stack.cluster
        stack.install()
        pods = stack.start()
        cluster.kubectl("create", "namespace", namespace)
        files, placed = sorted((EXAMPLES / "agents").iterdir()), {"metadata.namespace": namespace}
        agents = _applied(cluster, (edited(load(file), placed) for file in files))
        agents[0].stop().becomes("Stopped")
        cluster.run("agentpkg", "stop", agents[-1].name, "-n", namespace, "--lock", namespace)
        connectors = _applied(cluster, _connectors(namespace, office.url))
        for one in (*agents, *connectors):
            one.sync()

        def stored(kinds):
            listing = cluster.kubectl("get", kinds, "--all-namespaces", "-o", "json")
            items = json.loads(listing.replace(stack.platform_url, URL))["items"]
            return [edited(item, OF_THE_SERVER) for item in items]

        kinds = "agentplatforms,agentpackages,agentdefinitions,agenttoolservers,agentmodels"
        _write(folder / "resources.json", stored(kinds))
        _write(folder / "revisions.json", stored("agentrevisions"))
        _write(folder / "stops.json", stored("agentstops"))
        for pod in pods:
            pod.stop()
    shutil.copy(EXAMPLES / "tenant.yaml", folder)
    shutil.copy(scratch / "claim-agentpackage-platform" / FILE_NAME, folder)


def _waiting_run(folder, scratch):
    """It has made one tool call, and waits for the approval of a second."""
    with ScriptedModel(SCRIPT) as model, Office() as office:
        with closing(Runner(scratch, model.url, office.url).start()) as platform:
            platform.clerk()
            run = platform.run()
        tenant = json.dumps(platform.tenant)
    folder.mkdir()
    _write(folder / "run.json", run)
    tenant = tenant.replace(model.url, MODEL_URL).replace(office.url, TOOLS_URL)
    _write(folder / "tenant.json", json.loads(tenant))
    shutil.copy(platform.data / FILE_NAME, folder)
    with postgres(scratch / "postgres") as server:
        asyncio.run(moving.copy(platform.data, server.url()))
        dump = "--no-owner", f"--file={folder.parent / DUMP}", server.url()
        subprocess.run([program("pg_dump"), *dump], check=True)


def snapshot(folder):
    folder.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as scratch:
        _resources(folder, Path(scratch, "cluster"))
        _waiting_run(folder / "running", Path(scratch, "platform"))
    (folder / "crds.json").write_text(json.dumps(crds()) + "\n")
    shutil.copy(CHART / "values.yaml", folder)


if __name__ == "__main__":
    snapshot(RELEASES / __version__)
