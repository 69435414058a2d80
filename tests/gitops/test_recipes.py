"""The Helm, Kustomize and Flux examples, and that a reconciled resource shows no diff."""

import json
import shutil
from contextlib import closing

import pytest
import yaml

from hack.tools import ROOT
from tests.support.documents import EXAMPLES, definition_resource, edited, load, package_resource
from tests.support.embedded import Embedded, route

CHART = EXAMPLES / "helm"
PROMPT = (CHART / "prompts" / "contract-reader.liquid").read_text()


@pytest.fixture
def environment(request, operator, new_team, tmp_path):
    with closing(Embedded(tmp_path / request.param).start()) as platform:
        yield new_team(platform.url, platform, name=request.param), platform


def arrived(platform):
    reader = platform.call("GET", route("legal.contract-reader")).checked()
    return platform.agent()["limits"]["maxDailyUsageCost"], reader["instructions"]


BOTH = pytest.mark.parametrize(
    ("environment", "cap"), [("staging", 1), ("production", 20)], indirect=["environment"]
)


@BOTH
def test_helm_waits_for_ready_and_keeps_liquids_braces(environment, cap):
    team, platform = environment
    values = CHART / f"values-{team.name}.yaml"
    team.cluster.run(
        "helm", "install", "agents", CHART, "-f", values, "-n", team.namespace, "--wait"
    )
    assert arrived(platform) == (cap, PROMPT)


def test_helm_fails_on_a_preflight_failure(team):
    values = ("--set", f"platform={team.name},mailbox=nope@example.com")
    done = team.cluster.run(
        "helm",
        "install",
        "agents",
        CHART,
        *values,
        "-n",
        team.namespace,
        "--wait",
        "--timeout=8s",
        check=False,
    )
    assert done.returncode == 1
    assert "invoice-desk" in done.stderr
    assert "Failed" in done.stderr


@BOTH
def test_kustomize_makes_both_environments_from_one_base(environment, cap):
    team, platform = environment
    built = team.cluster.run("kustomize", "build", EXAMPLES / "kustomize" / team.name).stdout
    assert "ConfigMap" not in built
    team.cluster.kubectl("apply", "-n", team.namespace, "-f", "-", stdin=built)
    team.cluster.kubectl("wait", "--for=condition=Ready", "agents", "--all", "-n", team.namespace)
    assert arrived(platform) == (cap, PROMPT)


def test_fluxs_health_checks_name_what_it_builds(cluster):
    file = EXAMPLES / "flux" / "agents.yaml"
    spec = load(file)["spec"]
    command = (
        "flux",
        "build",
        "kustomization",
        "finance-agents",
        "--dry-run",
        "--kustomization-file",
        file,
    )
    copy = shutil.copytree(ROOT / spec["path"], cluster.folder / "flux")  # flux writes beside them
    built = yaml.safe_load_all(cluster.run(*command, "--path", copy).stdout)
    found = [
        {
            "apiVersion": o["apiVersion"],
            "kind": o["kind"],
            **{k: o["metadata"][k] for k in ("name", "namespace")},
        }
        for o in built
        if o
    ]
    assert [check for check in spec["healthChecks"] if check not in found] == []


@pytest.mark.parametrize("mode", [[], ["--server-side"]], ids=["client-side", "server-side"])
def test_a_reconciled_resource_has_no_diff(team, mode):
    agents = [team.own(load(file)) for file in sorted((EXAMPLES / "agents").iterdir())]
    manifests = "\n".join(json.dumps(agent.manifest) for agent in agents)
    team.cluster.kubectl("apply", *mode, "-f", "-", stdin=manifests)
    for agent in agents:
        agent.becomes("Synced")
    agents[0].stop().becomes("Stopped")
    assert team.cluster.kubectl("diff", *mode, "-f", "-", stdin=manifests) == ""


def test_the_flux_example_keeps_post_build_away_from_prompts(cluster, tmp_path):
    prompt = "Pay ${name} at most ${{ limit }}."
    (tmp_path / "agents").mkdir()
    for agent in (
        package_resource({"spec.agent.instructions": prompt}),
        definition_resource({"spec.instructions": prompt}),
    ):
        (tmp_path / "agents" / f"{agent['kind']}.yaml").write_text(json.dumps(agent))
    recipe = edited(
        load(EXAMPLES / "flux" / "agents.yaml"), {"spec.postBuild.substitute.name": "x"}
    )
    (tmp_path / "recipe.yaml").write_text(yaml.safe_dump(recipe))
    flags = ("--kustomization-file", tmp_path / "recipe.yaml", "--path", tmp_path / "agents")
    built = cluster.run("flux", "build", "kustomization", "finance-agents", "--dry-run", *flags)
    assert built.stdout.count(prompt) == 2


def test_no_example_has_a_sync_wave():
    """Argo CD would wait for that wave for as long as its agent waits or is stopped."""
    assert [file for file in EXAMPLES.rglob("*.yaml") if "sync-wave" in file.read_text()] == []
