"""What a release stored, and what it took as valid, holds in this version."""

import json
import math
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from agentpackage.core.data import at, put
from agentpackage.resources.names import AGENT_REVISION
from agentpackage.runtime.store.sqlite import FILE_NAME
from hack.crds import PRESERVE, RULES, crds
from hack.generate import NAMESPACE
from hack.office import Office
from hack.postgres import program, sql
from hack.scripted_model import ScriptedModel
from tests.project.snapshot import (
    DUMP,
    MODEL_URL,
    PAYMENT,
    RELEASES,
    SCRIPT,
    TOOLS_URL,
    URL,
    namespace_of,
    office_of,
)
from tests.support.backup import AS_RESTORER
from tests.support.documents import edited, load
from tests.support.embedded import Embedded
from tests.support.proxy import proxy_to
from tests.support.runs import Runner
from tests.support.team import Handle, condition, reason

EACH_RELEASE = pytest.mark.parametrize(
    "release", sorted(RELEASES.iterdir()), ids=lambda path: path.name
)
# The stored approval would have expired by now.
NEVER_DUE = "UPDATE approvals SET due = NULL"
LOWER = ("minimum", "minLength", "minItems", "minProperties")
UPPER = ("maximum", "maxLength", "maxItems", "maxProperties")
FIXED = (
    "type",
    "pattern",
    "format",
    "exclusiveMinimum",
    "default",
    "x-kubernetes-list-type",
    "x-kubernetes-list-map-keys",
)


def stored(file, url):
    """0.1.0 had no revisions and no AgentStops, and so has no files of them."""
    return json.loads(file.read_text().replace(URL, url)) if file.exists() else []


def create_with_status(cluster, manifest):
    handle = Handle(cluster, manifest).create()
    cluster.call("PATCH", f"{handle.path}/status", {"status": manifest["status"]}).checked()
    return handle


@EACH_RELEASE
def test_stored_resources_reconcile_with_no_platform_write(
    release, operator, cluster, new_team, tmp_path
):
    embedded, namespace = Embedded(tmp_path), namespace_of(release)
    embedded.data.mkdir()
    shutil.copy(release / FILE_NAME, embedded.data)
    shutil.copy(release / "tenant.yaml", embedded.file)
    embedded.tenant = load(embedded.file)
    own, *others = embedded.tenant["keys"]
    embedded.edit_tenant({"keys": [own | {"scopes": [*own["scopes"], "tools.configure"]}, *others]})
    with closing(embedded.start()), proxy_to(embedded.url) as proxy, office_of(release):
        team = new_team(proxy.url, embedded)
        team.add_namespace(name=namespace)
        platform, *resources = stored(release / "resources.json", proxy.url)
        team.put_secret(at(platform, "spec.outermind.keySecret.name"), embedded.key, NAMESPACE)
        operator.stop()
        home = {"AgentToolServer": NAMESPACE, "AgentModel": NAMESPACE}
        agents = [
            create_with_status(
                cluster, edited(one, {"metadata.namespace": home.get(one["kind"], namespace)})
            )
            for one in resources
        ]
        stops = stored(release / "stops.json", proxy.url)
        team.locks += [create_with_status(cluster, stop) for stop in stops]
        for revision in stored(release / "revisions.json", proxy.url):
            path = AGENT_REVISION.path(at(revision, "metadata.namespace"))
            cluster.call("POST", path, revision, AS_RESTORER).checked()
        causes = {agent: [r["spec"]["cause"] for r in agent.revisions()] for agent in agents}
        default = Handle(cluster, platform).create()
        try:
            operator.start_and_wait()
            for agent in agents:
                before, after = agent.manifest["status"], agent.sync()
                assert reason(after) == reason(before)
                assert (
                    condition(after, "Drifted")["status"] == condition(before, "Drifted")["status"]
                )
                assert after["applied"] == before["applied"]
                assert after["history"] == before["history"]
                revisions = agent.has_revisions(*causes[agent] or ["Adopt"])
                assert revisions[-1]["applied"] == before["applied"]
            # To ask what a tool server offers is a POST too, and stores nothing.
            assert {write.request.path.rpartition("/")[2] for write in proxy.writes} <= {"offer"}
        finally:
            for connector in (one for one in agents if one.manifest["kind"] in home):
                connector.delete()
            default.delete()


@pytest.mark.parametrize("folder", sorted(RELEASES.glob("*/running")), ids=lambda p: p.parent.name)
def test_a_stored_run_goes_on_from_its_approval(folder, tmp_path):
    shutil.copytree(folder, data := tmp_path / "data")
    approvals = max(data.glob("*.sqlite"))  # 0.2.0 had a file for runs.
    with closing(sqlite3.connect(approvals)) as db, db:
        db.execute(NEVER_DUE)
    goes_on(folder, tmp_path)


@pytest.mark.parametrize("dump", sorted(RELEASES.glob(f"*/{DUMP}")), ids=lambda p: p.parent.name)
def test_so_does_one_on_postgres(dump, postgres_url, tmp_path):
    restore = "--no-psqlrc", "--set=ON_ERROR_STOP=1", f"--file={dump}", postgres_url
    subprocess.run([program("psql"), *restore], check=True)
    sql(postgres_url, NEVER_DUE)
    goes_on(dump.parent / "running", tmp_path, postgres_url)


def goes_on(folder, tmp_path, database=None):
    run = json.loads((folder / "run.json").read_text())
    with ScriptedModel(SCRIPT) as model, Office() as office:
        platform = Runner(tmp_path, model.url, office.url, database)
        tenant = (folder / "tenant.json").read_text()
        platform.file.write_text(
            tenant.replace(MODEL_URL, model.url).replace(TOOLS_URL, office.url)
        )
        with closing(platform.start()):
            assert only_like(run, platform.shown(run)) == run
            assert platform.decided(run)["status"] == "completed"
        assert office.calls == [("pay_invoice", PAYMENT)]
        assert len(model.requests) == 1


def only_like(old, new):
    """Without the fields that a later release has added."""
    if isinstance(old, dict):
        return {key: only_like(old[key], new[key]) for key in old.keys() & new.keys()}
    if isinstance(old, list):
        return [only_like(*pair) for pair in zip(old, new, strict=True)]
    return new


def losses(old, new, path=""):
    """Each way in which the new schema could refuse, drop or change what the old one took."""
    if new is None:
        yield f"{path} is gone"
        return
    tighter = [key for key in FIXED if key in new and new[key] != old.get(key)]
    tighter += [key for key in LOWER if new.get(key, -math.inf) > old.get(key, -math.inf)]
    tighter += [key for key in UPPER if new.get(key, math.inf) < old.get(key, math.inf)]
    tighter += [key for key in (PRESERVE, "nullable") if old.get(key) and not new.get(key)]
    if set(new.get("required", [])) - set(old.get("required", [])):
        tighter.append("required")
    if {r["rule"] for r in new.get(RULES, [])} - {r["rule"] for r in old.get(RULES, [])}:
        tighter.append(RULES)
    if "enum" in new and not set(old.get("enum", [object()])) <= set(new["enum"]):
        tighter.append("enum")
    yield from (f"{path}: {key}" for key in tighter)
    for name, child in old.get("properties", {}).items():
        yield from losses(child, new.get("properties", {}).get(name), f"{path}.{name}")
    for key in ("items", "additionalProperties"):
        if key in old:
            yield from losses(old[key], new.get(key), f"{path}[]")


def schema(crd):
    return crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]


@EACH_RELEASE
def test_no_crd_refuses_or_drops_what_was_valid(release):
    current = {crd["metadata"]["name"]: crd for crd in crds()}
    for old in json.loads((release / "crds.json").read_text()):
        new = current[old["metadata"]["name"]]
        assert list(losses(schema(old), schema(new))) == []
        for key, name in old["spec"]["names"].items():
            now = new["spec"]["names"][key]
            assert set(name) <= set(now) if isinstance(name, list) else name == now


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("status.properties.applied.properties.count", None),
        ("spec.required", ["package", "agent", "tools"]),
        ("spec.properties.agent.properties.instructions.maxLength", 5),
        ("spec.properties.sync.properties.approval.enum", ["Never"]),
        ("spec.properties.mailbox.properties.address.pattern", "@"),
        (f"spec.properties.mailbox.properties.processingRules.{PRESERVE}", None),
    ],
)
def test_that_check_sees_a_break(path, value):
    old = schema(crds()[0])
    assert len(list(losses(old, put(old, f"properties.{path}", value)))) == 1
