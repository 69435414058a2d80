"""What a release stored, and what it took as valid, holds in this version."""

import json
import math
import shutil
from contextlib import closing
from importlib import import_module

import pytest

from agentpackage.core.data import at, put
from agentpackage.embedded.store import FILE_NAME
from agentpackage.resources.crds import PRESERVE, RULES, crds
from hack.generate import NAMESPACE
from tests.project.snapshot import RELEASES, URL
from tests.support.documents import edited
from tests.support.embedded import Embedded
from tests.support.proxy import proxy_to
from tests.support.team import Handle, condition, reason

EACH_RELEASE = pytest.mark.parametrize(
    "release", sorted(RELEASES.iterdir()), ids=lambda path: path.name
)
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


@EACH_RELEASE
def test_stored_resources_reconcile_with_no_platform_write(
    release, operator, cluster, new_team, tmp_path
):
    embedded = Embedded(tmp_path)
    embedded.data.mkdir()
    shutil.copy(release / FILE_NAME, embedded.data)
    shutil.copy(release / "tenant.yaml", embedded.file)
    with closing(embedded.start()), proxy_to(embedded.url) as proxy:
        team = new_team(proxy.url, embedded)
        platform, *stored = json.loads(
            (release / "resources.json").read_text().replace(URL, proxy.url)
        )
        team.put_secret(at(platform, "spec.outermind.keySecret.name"), embedded.key, NAMESPACE)
        operator.stop()
        agents = [
            Handle(cluster, edited(resource, {"metadata.namespace": team.namespace}))
            for resource in stored
        ]
        for agent in agents:
            cluster.call(
                "PATCH", f"{agent.create().path}/status", {"status": agent.manifest["status"]}
            ).checked()
        default = Handle(cluster, platform).create()
        try:
            operator.start_and_wait()
            for agent in agents:
                before, after = agent.manifest["status"], agent.sync()
                assert reason(after) == reason(before)
                assert (
                    condition(after, "Drifted")["status"] == condition(before, "Drifted")["status"]
                )
                assert (after["applied"], after["history"]) == (
                    before["applied"],
                    before["history"],
                )
                assert agent.has_revisions("Adopt")[0]["applied"] == before["applied"]
            assert proxy.writes == []
        finally:
            default.delete()


@EACH_RELEASE
def test_every_public_class_and_function_can_still_be_imported(release):
    modules = map(str.split, (release / "names.txt").read_text().splitlines())
    lost = [
        f"{module}.{name}"
        for module, *names in modules
        for name in names
        if not hasattr(import_module(module), name)
    ]
    assert lost == []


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
