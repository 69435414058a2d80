import json
import shutil
import subprocess
import sys

import pytest
import yaml
from jsonschema import Draft7Validator

from agentpackage.manifests import yaml_text
from hack.tools import program
from tests.support.documents import EXAMPLES, definition, load, package, package_resource

DESK = EXAMPLES / "agents" / "invoice-desk.yaml"


@pytest.fixture
def broken(tmp_path):
    text = DESK.read_text().replace("version: 1.0.0", "version: 1.0").replace("{email:", "{emial:")
    (tmp_path / "a,b.yaml").write_text(text)
    return "a,b.yaml"


def test_a_problem_has_a_file_line_and_column(agentpkg, broken):
    done = agentpkg("validate", broken)
    assert (done.returncode, done.stdout.splitlines()) == (
        1,
        [
            "a,b.yaml:7:5: error: spec.package.version: must be a string, but is read as a number; "
            "put quotes around it [invalid_field]",
            "a,b.yaml:15:16: error: spec.agent.outbound.emial: is not a known field; "
            "did you mean email? [unknown_field]",
        ],
    )


@pytest.mark.parametrize("kind", ["kind: AgentToolserver", ""])
def test_a_misspelt_or_missing_kind_is_not_taken_for_another(agentpkg, tmp_path, kind):
    text = (EXAMPLES / "connectors" / "office.yaml").read_text()
    (tmp_path / "a.yaml").write_text(text.replace("kind: AgentToolServer", kind))
    done = agentpkg("validate", "a.yaml")
    [problem] = done.stdout.splitlines()
    assert done.returncode == 1
    assert "kind: must be one of AgentPackage, AgentDefinition, AgentToolServer, " in problem


def test_json_has_the_paths_of_the_file_given(agentpkg):
    documents = [
        package({"metadata.version": "x"}),
        package_resource({"spec.package.version": "x"}),
        definition({"parameters": None}),
    ]
    done = agentpkg("validate", "-", "-o", "json", stdin=yaml_text.write(*documents))
    assert [(f["file"], f["name"], f["path"], f["severity"]) for f in json.loads(done.stdout)] == [
        ("-", "invoice-desk", "metadata.version", "error"),
        ("-", "invoice-desk", "spec.package.version", "error"),
        ("-", "legal.contract-reader", "instructions", "warning"),
    ]


def test_github_annotations_cannot_be_forged(agentpkg, broken):
    assert agentpkg("validate", broken, "-o", "github").stdout.startswith(
        "::error file=a%2Cb.yaml,line=7,col=5,"
    )
    hostile = json.dumps(package({"spec.x\n::error::%0A\x1b[2J": 1}))
    [line] = agentpkg("validate", "-", "-o", "github", stdin=hostile).stdout.splitlines()
    assert line.endswith("::spec.x\\n::error::%250A\\x1b[2J: is not a known field")


def test_a_mixed_folder_passes_and_says_what_was_skipped(agentpkg, tmp_path):
    shutil.copytree(EXAMPLES / "agents", tmp_path / "repo")
    (tmp_path / "repo" / "map.yml").write_text("apiVersion: v1\nkind: ConfigMap\n")
    done = agentpkg("validate", "repo", EXAMPLES / "platform.yaml")
    assert (done.returncode, done.stdout) == (0, "")
    assert (
        done.stderr == "Skipped 1 document of other kinds: 1 ConfigMap.\n"
        "Checked 5 agents and 1 platform: no problems.\n"
    )


def test_finding_nothing_fails_except_in_the_pre_commit_hook(agentpkg):
    [hook] = yaml.safe_load((EXAMPLES.parent / ".pre-commit-hooks.yaml").read_text())
    other = EXAMPLES / "argocd" / "argocd-cm.yaml"
    assert agentpkg("validate", other).returncode == 1
    assert agentpkg(*hook["entry"].split()[1:], other).returncode == 0


def test_a_file_that_is_not_there_is_not_a_finding(installed_agentpkg):
    done = installed_agentpkg("validate", "nope.yaml")
    assert (done.returncode, done.stderr) == (
        2,
        "error: nope.yaml: cannot be read: no such file or directory\n",
    )


def test_a_platforms_ceiling_is_checked_offline(agentpkg):
    def codes(*labels, **edit):
        command = ("validate", "-", "-o", "json", "--platform", EXAMPLES / "platform.yaml", *labels)
        return [
            f["code"]
            for f in json.loads(agentpkg(*command, stdin=json.dumps(package_resource(edit))).stdout)
        ]

    assert codes() == ["namespace_not_allowed"]
    assert codes("--namespace-label", "team=finance") == []
    assert codes("--namespace-label", "team=finance", **{"spec.tools.grant": ["send_email"]}) == [
        "tool_not_in_ceiling"
    ]


def test_a_tenants_schema_is_checked(agentpkg, embedded, tmp_path):
    (tmp_path / "schema.json").write_text(
        json.dumps({"schema": {"properties": {"spec": {"required": ["designEvidence"]}}}})
    )
    assert (
        "refused by the tenant's schema"
        in agentpkg("validate", DESK, "--schema", "schema.json").stdout
    )
    assert (
        agentpkg(
            "validate", DESK, "--schema-from", f"{embedded.url}/api", AGENTPKG_KEY=embedded.key
        ).returncode
        == 0
    )


def test_convert_goes_both_ways_and_loses_nothing(agentpkg):
    documents = [
        package({"spec.agent.instructions": "no\n  2026-01-01 \n"}),
        definition({"id": "A/b c"}),
    ]
    resources = agentpkg("convert", "-", stdin=json.dumps(documents)).stdout
    assert "name: invoice-desk\n    version: 1.0.0" in resources
    assert agentpkg("validate", "-", stdin=resources).returncode == 0
    back = agentpkg("convert", "-", "--to", "document", "-o", "yaml", stdin=resources).stdout
    assert [value for value, _ in yaml_text.read(back)] == documents


def test_convert_prints_nothing_for_an_invalid_file(agentpkg, broken):
    done = agentpkg("convert", broken, DESK)
    assert (done.returncode, done.stdout) == (1, "")


@pytest.mark.parametrize(
    ("word", "file"),
    [
        ("package", DESK),
        ("definition", DESK.with_stem("renewal-watch")),
        ("platform", EXAMPLES / "platform.yaml"),
        ("tenant", EXAMPLES / "tenant.yaml"),
    ],
)
def test_an_editors_schema_takes_the_example_and_refuses_a_typo(agentpkg, word, file):
    validator = Draft7Validator(json.loads(agentpkg("schema", word).stdout))
    validator.validate(load(file))
    assert not validator.is_valid({**load(file), "typo": 1})


def test_validate_loads_nothing_heavy():
    command = [
        sys.executable,
        "-X",
        "importtime",
        program("agentpkg"),
        "validate",
        DESK,
        DESK.with_stem("contract-reader"),
    ]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    loaded = {line.rpartition("|")[2].strip() for line in lines}
    assert "pydantic" in loaded
    assert not loaded & {"kopf", "kubernetes", "aiohttp", "jsonschema", "liquid", "rich"}


def test_the_shell_completes_commands(installed_agentpkg):
    done = installed_agentpkg(
        _AGENTPKG_COMPLETE="complete_bash", COMP_WORDS="agentpkg st", COMP_CWORD="1"
    )
    assert done.stdout.split() == ["status", "stop", "start"]
