import re
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from hack import web
from hack.generate import CHART
from hack.tools import ROOT


def test_each_alert_fires_when_it_should_and_not_before(cluster):
    assert (
        "SUCCESS"
        in cluster.run(
            "promtool", "test", "rules", Path(__file__).with_name("alerts_test.yaml")
        ).stdout
    )


def test_metrics_show_the_fleet_and_are_those_that_alerts_and_the_manual_name(
    team, embedded, operator
):
    desk = team.package()
    desk.becomes("Synced")
    embedded.console({"spec.agent.outbound.email": "any"})
    desk.drifts()
    team.definition({"spec.sync.approval": "Always"}).becomes("AwaitingApproval")

    text = web.call("GET", f"{operator.url}/metrics").data.decode()
    team.cluster.run("promtool", "check", "metrics", stdin=text)
    samples = [
        sample for family in text_string_to_metric_families(text) for sample in family.samples
    ]
    raised = {
        (s.labels["name"], s.name)
        for s in samples
        if s.labels.get("resource_namespace") == team.namespace and s.value
    }
    assert raised == {
        ("invoice-desk", "agentpackage_resource_ready"),
        ("invoice-desk", "agentpackage_resource_running"),
        ("invoice-desk", "agentpackage_resource_drifted"),
        ("invoice-desk", "agentpackage_resource_drift_widens"),
        ("contract-reader", "agentpackage_resource_awaiting_approval"),
    }
    assert f'requests_total{{method="POST",platform="{team.name}",status="200"}} 1.0' in text

    def named_in(file):
        return set(re.findall(r"agentpackage_\w+", file.read_text()))

    exported = set(re.findall(r"# TYPE (agentpackage_\w+)", text))
    assert (
        named_in(CHART / "files" / "alerts.yaml")
        <= exported
        == named_in(ROOT / "docs" / "monitoring.md")
    )
