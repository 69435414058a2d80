"""The chart's values for proxies, pinned images, OpenShift and a company's own pod settings."""

import shutil

import pytest
import yaml

from hack.generate import CHART
from tests.project.snapshot import RELEASES
from tests.support.chart import render
from tests.support.team import unique

DIGEST = f"sha256:{'0' * 64}"
COMPONENTS = {"operator": "agentpackage-operator", "embedded": "agentpackage-platform"}
EACH_COMPONENT = pytest.mark.parametrize("component", COMPONENTS)
SPREAD = {"maxSkew": 1, "topologyKey": "zone", "whenUnsatisfiable": "ScheduleAnyway"}


@pytest.fixture(scope="module")
def restricted(cluster):
    name = unique("restricted")
    cluster.kubectl("create", "namespace", name)
    cluster.kubectl("label", "namespace", name, "pod-security.kubernetes.io/enforce=restricted")
    for account in ("default", "agentpackage-operator"):
        cluster.kubectl("create", "serviceaccount", account, "-n", name)
    return name


@pytest.fixture
def pod(cluster, restricted):
    """A component's pod, as the API server admits it at the restricted level."""

    def admitted(component, values, *flags):
        template = render(values, *flags)["Deployment", COMPONENTS[component]]
        template = template["spec"]["template"]
        template["metadata"]["name"] = "probe"
        path = f"/api/v1/namespaces/{restricted}/pods?dryRun=All&fieldValidation=Strict"
        return cluster.call("POST", path, template).checked()

    return admitted


def container(pod):
    return pod["spec"]["containers"][0]


@EACH_COMPONENT
def test_the_defaults_pass_and_root_does_not(pod, component):
    assert pod(component, {})["spec"]["securityContext"]["runAsUser"] == 65532
    with pytest.raises(RuntimeError, match="violates PodSecurity"):
        pod(component, {component: {"podSecurityContext": {"runAsNonRoot": False}}})


@EACH_COMPONENT
def test_a_digest_takes_the_tags_place(pod, component):
    image = {"repository": "example.com/agentpackage", "tag": "ignored", "digest": DIGEST}
    assert (
        container(pod(component, {"image": image}))["image"] == f"example.com/agentpackage@{DIGEST}"
    )


@EACH_COMPONENT
@pytest.mark.parametrize(
    ("values", "flags"),
    [({"openShift": True}, []), ({}, ["--api-versions=security.openshift.io/v1"])],
    ids=["set", "detected"],
)
def test_openshift_picks_the_uid(pod, component, values, flags):
    security = pod(component, values, *flags)["spec"]["securityContext"]
    assert security == {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}}


@EACH_COMPONENT
def test_security_contexts_are_laid_over_the_defaults(pod, component):
    settings = {
        "podSecurityContext": {"runAsUser": 2000, "fsGroup": None},
        "securityContext": {"readOnlyRootFilesystem": False},
    }
    admitted = pod(component, {component: settings})
    assert admitted["spec"]["securityContext"]["runAsUser"] == 2000
    assert "fsGroup" not in admitted["spec"]["securityContext"]
    assert container(admitted)["securityContext"] == {
        "allowPrivilegeEscalation": False,
        "capabilities": {"drop": ["ALL"]},
        "readOnlyRootFilesystem": False,
    }


@EACH_COMPONENT
@pytest.mark.parametrize("creates_platform", [True, False])
def test_labels_environment_and_volumes_are_added(pod, component, creates_platform):
    variable = {"name": "SSL_CERT_FILE", "value": "/company/ca.pem"}
    mount = {"name": "company", "mountPath": "/company"}
    settings = {
        "podLabels": {"cost-centre": "42", "app.kubernetes.io/name": "other"},
        "podAnnotations": {"example.com/inject": "false"},
        "extraEnv": [variable],
        "extraVolumes": [{"name": "company", "configMap": {"name": "company"}}],
        "extraVolumeMounts": [mount],
    }
    admitted = pod(component, {component: settings, "platform": {"create": creates_platform}})
    labels = admitted["metadata"]["labels"]
    assert labels["cost-centre"] == "42"
    assert labels["app.kubernetes.io/name"] == "agentpackage"
    assert admitted["metadata"]["annotations"]["example.com/inject"] == "false"
    assert variable in container(admitted)["env"]
    assert mount in container(admitted)["volumeMounts"]


def test_a_proxy_is_not_used_for_the_cluster_itself(pod):
    proxy = {"url": "http://proxy.example.com:3128", "noProxy": ["10.0.0.0/8"]}
    env = {v["name"]: v.get("value") for v in container(pod("operator", {"proxy": proxy}))["env"]}
    assert env["HTTPS_PROXY"] == proxy["url"]
    assert env["NO_PROXY"] == "$(KUBERNETES_SERVICE_HOST),.svc,.cluster.local,10.0.0.0/8"


def test_replicas_are_spread_among_themselves(pod):
    others = {**SPREAD, "topologyKey": "rack", "labelSelector": {"matchLabels": {"a": "b"}}}
    admitted = pod("operator", {"operator": {"topologySpreadConstraints": [SPREAD, others]}})
    own = {**SPREAD, "labelSelector": {"matchLabels": admitted["metadata"]["labels"]}}
    assert admitted["spec"]["topologySpreadConstraints"] == [own, others]


@pytest.mark.parametrize(
    ("is_on", "other", "categories"),
    [
        (True, "Tool", ["agentpkg", "agents"]),
        (True, "Agent", ["agentpkg"]),
        (False, "Tool", ["agentpkg"]),
    ],
)
def test_the_category_agents_is_left_to_another_product(is_on, other, categories):
    objects = render({"crds": {"agentsCategory": is_on}}, f"--api-versions=example.com/v1/{other}")
    crds = [found for (kind, _), found in objects.items() if kind == "CustomResourceDefinition"]
    named = {crd["spec"]["names"]["kind"]: crd["spec"]["names"].get("categories") for crd in crds}
    assert named["AgentPackage"] == named["AgentDefinition"] == categories
    assert named["AgentPlatform"] is None


@pytest.mark.parametrize("release", sorted(RELEASES.iterdir()), ids=lambda path: path.name)
def test_an_earlier_releases_values_render_as_todays_do(release, tmp_path):
    """`helm upgrade --reuse-values` puts them in the place of values.yaml."""
    chart = shutil.copytree(CHART, tmp_path / "chart")
    shutil.copy(release / "values.yaml", chart)
    accounts = yaml.safe_load((release / "values.yaml").read_text())["admission"]["gitOpsAccounts"]
    assert render({}, chart=chart) == render({"admission": {"gitOpsAccounts": accounts}})
