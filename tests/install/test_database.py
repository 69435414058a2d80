"""The chart's values for Postgres and replicas."""

import pytest

from tests.support.chart import render

PLATFORM = "agentpackage-platform"
DATABASE = {"database": {"urlSecret": {"name": "db", "key": "uri"}}}


def test_with_a_database_it_has_replicas_and_no_volume():
    objects = render({"embedded": {**DATABASE, "replicas": 3}, "networkPolicy": {"enabled": True}})
    spec = objects["Deployment", PLATFORM]["spec"]
    [container] = spec["template"]["spec"]["containers"]

    assert ("PersistentVolumeClaim", PLATFORM) not in objects
    assert "persistentVolumeClaim" not in str(spec)
    assert (spec["replicas"], spec["strategy"]["rollingUpdate"]["maxUnavailable"]) == (3, 0)
    assert objects["PodDisruptionBudget", PLATFORM]["spec"]["selector"] == spec["selector"]
    assert container["readinessProbe"]["httpGet"]["path"] == "/ready"
    assert container["env"][0]["valueFrom"] == {"secretKeyRef": {"name": "db", "key": "uri"}}
    assert objects["NetworkPolicy", PLATFORM]["spec"]["egress"][1:] == [{"ports": [{"port": 5432}]}]


def test_a_secrets_name_is_enough_and_a_slow_tool_gets_its_time_to_finish():
    server = {"url": "https://tools.example.com/mcp", "timeoutSeconds": 900, "tools": {}}
    embedded = {"database": {"urlSecret": {"name": "db"}}, "tenant": {"toolServers": [server]}}
    spec = render({"embedded": embedded})["Deployment", PLATFORM]["spec"]
    pod = spec["template"]["spec"]

    assert spec["replicas"] == 2
    assert pod["containers"][0]["env"][0]["valueFrom"]["secretKeyRef"]["key"] == "url"
    assert pod["terminationGracePeriodSeconds"] > 900


def test_several_replicas_on_sqlite_are_refused():
    with pytest.raises(ChildProcessError, match="several replicas need Postgres"):
        render({"embedded": {"replicas": 2}})
