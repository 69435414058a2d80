"""`plan --against`: each way in which a pull request could widen an agent and still pass."""

import json
from pathlib import Path

import pytest

from agentpackage.manifests import yaml_text
from tests.support import in_process
from tests.support.documents import EXAMPLES, SME, edited, load, package, package_resource
from tests.support.mutations import STOP

ANY = {"spec.agent.outbound.email": "any"}
DESK, WIDE = package_resource(), package_resource(ANY)
DESK_TEXT, WIDE_TEXT = yaml_text.write(DESK), yaml_text.write(WIDE)
PLATFORM = load(EXAMPLES / "platform.yaml")
CAP = "spec.agent.limits.maxDailyUsageCost"
IGNORING = {"spec.sync.ignore": [CAP]}
STOPPED = {"metadata.annotations": {"agentpackage.dev/stop": "Incident"}}
WEB_CHART = {
    "web/Chart.yaml": "name: web\n",
    "web/templates/a.yaml": "kind: Service\n{{- include 'labels' . }}\nspec: {}\n",
}


@pytest.fixture(autouse=True)
def checkouts(tmp_path, monkeypatch):
    for side in ("old", "new"):
        (tmp_path / side / "agents").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "new")


def write(side, tree):
    for name, content in tree.items():
        file = Path("..", side, "agents", name)
        file.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Path):
            file.symlink_to(content)
        else:
            text = yaml_text.write(content) if isinstance(content, dict) else content
            file.write_bytes(text.encode() if isinstance(text, str) else text)


def gate(old, new, *flags, paths=("agents", "--against", "../old")):
    """The exit status, the paths that widen, and the errors."""
    write("old", old)
    write("new", new)
    status, text = in_process.run("plan", *paths, "--fail-on", "widening", "-o", "json", *flags)
    if status == 2:
        return status, [], [text]
    reviews = json.loads(text)["agents"]
    widens = [c["path"] for r in reviews for c in r["changes"] if c["effect"] == "Widens"]
    errors = [f["message"] for r in reviews for f in r["findings"] if f["severity"] == "error"]
    return status, widens, errors


def with_rule(edit):
    return edited(PLATFORM, {"spec.access": [edited(PLATFORM["spec"]["access"][0], edit)]})


def namespace(team):
    return {
        "apiVersion": "v1",
        "kind": "Namespace",
        "metadata": {"name": "a", "labels": {"t": team}},
    }


@pytest.mark.parametrize(
    "paths",
    [
        "../new --against ../old",
        "../new/agents --against ../old",
        "../new/agents --against ../old/agents",
        ". --against ../old",
        "agents --against ../old/agents",
        "agents/a.yaml --against ../old",
        "agents/a.yaml --against ../old/agents",
        "agents/a.yaml --against ../old/agents/a.yaml",
    ],
)
def test_every_way_to_name_the_sides_compares_the_two(paths):
    found = gate({"a.yaml": DESK}, {"a.yaml": WIDE}, paths=paths.split())
    assert found == (1, ["spec.agent.outbound.email"], [])


@pytest.mark.parametrize(
    ("paths", "words"),
    [
        ("agents --against .", "compared with itself"),
        ("agents --against ../new/agents", "compared with itself"),
        (". --against agents", "compared with itself"),
        ("- --against -", "compared with itself"),
        ("agents --against ../nope", "../nope: cannot be read"),
        ("nope --against ../old", "nope: cannot be read"),
    ],
)
def test_sides_that_are_missing_or_the_same_are_refused(paths, words):
    status, _, [error] = gate({"a.yaml": DESK}, {"a.yaml": WIDE}, paths=paths.split())
    assert status == 2
    assert words in error


def test_agents_elsewhere_in_the_base_do_not_stand_in_for_a_new_folder():
    Path("../old/.git").mkdir()
    Path("../old/agents").rmdir()
    Path("../old/draft.yaml").write_text(WIDE_TEXT)
    status, widens, _ = gate({}, {"a.yaml": WIDE})
    assert status == 1
    assert "spec.agent.outbound.email" in widens


WIDENINGS = {
    "ignore dropped": (package_resource(IGNORING, {CAP: 900}), package_resource({CAP: 900}), CAP),
    "namespace": (DESK, package_resource({"metadata.namespace": "b"}), "metadata.namespace"),
    "resource name": (
        DESK,
        package_resource({"metadata.name": "b", "spec.package.name": "invoice-desk"}),
        "metadata.name",
    ),
    "stop removed": (package_resource(STOPPED), DESK, "metadata.annotations.agentpackage.dev/stop"),
    "applied from now on": (
        package_resource({"metadata.annotations": {"kustomize.toolkit.fluxcd.io/ssa": "Ignore"}}),
        DESK,
        "metadata.annotations.kustomize.toolkit.fluxcd.io/ssa",
    ),
    "history": (DESK, package_resource({"spec.sync.historyLimit": 1}), "spec.sync.historyLimit"),
    "sticky cap": (
        package_resource(SME),
        package_resource(SME, {"spec.agent.sme.autoEscalateAfterHours": 100}),
        "spec.agent.sme.autoEscalateAfterHours",
    ),
    "document to resource": (package(), DESK, ""),
    "approval": (PLATFORM, with_rule({"approval": "Never"}), "spec.access[0].approval"),
    "approval left to a laxer platform": (
        edited(with_rule({"approval": "Widening"}), {"spec.approval": "Never"}),
        edited(with_rule({"approval": None}), {"spec.approval": "Never"}),
        "spec.access[0].approval",
    ),
    "the platform's approval": (
        edited(PLATFORM, {"spec.access": None}),
        edited(PLATFORM, {"spec.access": None, "spec.approval": "Never"}),
        "spec.approval",
    ),
    "no ceiling": (PLATFORM, with_rule({"ceiling": None}), "spec.access[0].ceiling"),
    "no bound": (
        PLATFORM,
        with_rule({"ceiling.autonomy": None}),
        "spec.access[0].ceiling.autonomy",
    ),
    "tools": (PLATFORM, with_rule({"ceiling.tools": ["*"]}), "spec.access[0].ceiling.tools"),
    "selector": (
        PLATFORM,
        with_rule({"namespaceSelector.matchLabels": {}}),
        "spec.access[0].namespaceSelector.matchLabels.team",
    ),
    "no access rules": (PLATFORM, edited(PLATFORM, {"spec.access": None}), "spec.access"),
    "url": (
        PLATFORM,
        edited(PLATFORM, {"spec.outermind.url": "https://b.example"}),
        "spec.outermind.url",
    ),
    "platform deleted": (PLATFORM, "", "spec"),
    "AgentStop deleted": (STOP, "", "spec"),
    "AgentStop's scope": (STOP, edited(STOP, {"spec.names": ["b"]}), "spec.names"),
}


@pytest.mark.parametrize(("old", "new", "path"), WIDENINGS.values(), ids=WIDENINGS)
def test_it_widens(old, new, path):
    assert gate({"a.yaml": old}, {"a.yaml": new}) == (1, [path], [])


@pytest.mark.parametrize(
    ("field", "wide", "narrow"),
    [("ceiling.models", ["a", "b"], ["a"]), ("require.afterUntrusted", "ask", "refuse")],
)
def test_a_tighter_rule_passes_and_a_laxer_one_does_not(field, wide, narrow):
    wide, narrow = ({"a.yaml": with_rule({field: value})} for value in (wide, narrow))
    assert gate(wide, narrow) == (0, [], [])
    assert gate(narrow, wide) == (1, [f"spec.access[0].{field}"], [])


def test_a_namespaces_labels_pick_the_ceiling():
    old, new = ({"a.yaml": DESK, "n.yaml": namespace(team)} for team in ("finance", "admin"))
    assert gate(old, new) == (1, ["metadata.labels"], [])


def test_a_move_to_another_folder_widens():
    assert gate({"staging/a.yaml": DESK}, {"production/a.yaml": DESK}) == (1, [""], [])


def test_each_twin_is_compared_with_its_own_past():
    old = {"staging/a.yaml": WIDE, "production/a.yaml": DESK}
    new = {"staging/a.yaml": WIDE, "production/b.yaml": WIDE}
    assert gate(old, new) == (1, ["spec.agent.outbound.email"], [])


NEW = package_resource({"metadata.name": "new"})
HIDDEN = {
    "hidden file": {".b.yaml": NEW},
    "hidden folder": {".more/b.yaml": NEW},
    "second JSON value": {"b.json": '{"kind": "ConfigMap"}\n' + json.dumps(NEW)},
    "items of another kind": {"b.yaml": {"apiVersion": "v1", "kind": "ConfigMap", "items": [NEW]}},
    "kind lent by a list": {
        "b.yaml": {
            "apiVersion": NEW["apiVersion"],
            "kind": "AgentPackageList",
            "items": [{"metadata": NEW["metadata"], "spec": {}}],
        }
    },
    "UTF-16": {"b.yaml": yaml_text.write(NEW).encode("utf-16")},
    "escapes, beside a broken document": {"b.yaml": 'kind: "Agent\\x50ack\\\n  age"\n---\n{{'},
    "base64, beside a broken document": {"b.yaml": "kind: !!binary QWdlbnRQYWNrYWdl\n---\n{{"},
    "kind by a merge": {"b.yaml": "kind: AgentPackage\n<<: {kind: ConfigMap, apiVersion: v1}\n"},
    "kind by a variable": {"b.yaml": "apiVersion: ${GROUP}\nkind: ${KIND}\n"},
    "passed off as a template": {"Chart.yaml": "", "templates/b.yaml": "# {{\n" + WIDE_TEXT},
}


@pytest.mark.parametrize("files", HIDDEN.values(), ids=HIDDEN)
def test_an_agent_cannot_be_hidden(files):
    assert gate({"a.yaml": DESK}, {"a.yaml": DESK, **files})[0] == 1


FLUX = {"apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization"}
BLOCKERS = {
    "overlay": ({}, {"p/kustomization.yaml": "resources: [..]\n"}, "`kustomize build`"),
    "overlay removed": ({"Kustomization": "resources: [a.yaml]\n"}, {}, "`kustomize build`"),
    "overlay unchanged": (*[{"p/kustomization.yml": "resources: [..]\n"}] * 2, "not rendered"),
    "chart changed": (WEB_CHART, {**WEB_CHART, "web/values.yaml": "a: 1\n"}, "`helm template`"),
    "Flux's path": ({"f.yaml": FLUX}, {"f.yaml": {**FLUX, "spec": {"path": "b"}}}, "can deploy"),
    "Flux's patches": (*[{"f.yaml": {**FLUX, "spec": {"patches": []}}}] * 2, "may patch"),
    "Argo CD overrides": ({}, {".argocd-source.yaml": "kustomize: {}\n"}, "not rendered"),
    "Jsonnet": ({}, {"b.jsonnet": "{}"}, "not rendered"),
    "link to a file": ({}, {"b.yaml": Path("a.yaml")}, "symbolic link"),
    "link to a folder": ({}, {"more": Path("../../old")}, "symbolic link"),
    "link in the base": ({"more": Path("../../new")}, {}, "symbolic link"),
    "unreadable base": ({"b.yaml": "kind: AgentPackage\n\t"}, {}, "not valid YAML"),
    "declared twice": ({}, {"b.yaml": DESK}, "is declared at agents/a.yaml:1 too"),
    "one resource, two agents": (
        *[{"b.yaml": package_resource({"spec.package.name": "other"})}] * 2,
        "is declared at",
    ),
    "twin removed": ({"z/a.yaml": WIDE}, {}, "has several copies"),
}


@pytest.mark.parametrize(("old", "new", "words"), BLOCKERS.values(), ids=BLOCKERS)
def test_what_cannot_be_compared_is_an_error(old, new, words):
    status, _, errors = gate({"a.yaml": DESK, **old}, {"a.yaml": DESK, **new})
    assert status == 1
    assert errors
    assert all(words in error for error in errors)


def test_a_merge_on_which_the_tools_disagree_is_refused():
    merged = DESK_TEXT.replace("email: internal", "email: any\n      <<: {email: internal}")
    status, _, [error] = gate({"a.yaml": DESK}, {"a.yaml": merged})
    assert status == 1
    assert "sets spec.agent.outbound.email before a <<" in error


def test_the_folder_itself_may_not_be_a_link():
    Path("elsewhere").mkdir()
    Path("agents").rmdir()
    Path("agents").symlink_to("elsewhere")
    status, _, [error] = gate({"a.yaml": DESK}, {"a.yaml": DESK})
    assert status == 1
    assert "symbolic link" in error


def test_an_empty_pipe_is_not_taken_for_a_deletion():
    status, _, [error] = gate({"a.yaml": DESK}, {}, paths=("-", "--against", "../old"))
    assert status == 1
    assert "is empty" in error


HARMLESS = {
    "file renamed": ({"a.yaml": DESK}, {"b.yaml": DESK}),
    "deleted": ({"a.yaml": DESK}, {}),
    "ignored cap": (
        {"a.yaml": package_resource(IGNORING)},
        {"a.yaml": package_resource(IGNORING, {CAP: 900})},
    ),
    "stop added": ({"a.yaml": DESK}, {"a.yaml": package_resource(STOPPED), "b.yaml": STOP}),
    "label": ({"a.yaml": DESK}, {"a.yaml": package_resource({"metadata.labels.tier": "mail"})}),
    "ceiling tightened": (
        {"a.yaml": PLATFORM},
        {"a.yaml": with_rule({"approval": "Always", "ceiling.tools": ["reply_email"]})},
    ),
    "neighbours": (
        {"a.yaml": DESK, **WEB_CHART},
        {"a.yaml": DESK, **WEB_CHART, "tsconfig.json": "{ // Strict.\n}", "ci.yml": "on: push\n"},
    ),
}


@pytest.mark.parametrize(("old", "new"), HARMLESS.values(), ids=HARMLESS)
def test_it_passes(old, new):
    assert gate(old, new) == (0, [], [])


def test_what_is_excluded_is_left_out_on_both_sides():
    old, new = ({"a.yaml": DESK, **WEB_CHART, "web/values.yaml": f"a: {n}\n"} for n in (1, 2))
    assert gate(old, new, "--exclude", "agents/web") == (0, [], [])
