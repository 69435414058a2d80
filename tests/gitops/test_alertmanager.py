"""examples/alertmanager, under the real Alertmanager, with a loopback server in Slack's place."""

import pytest
import yaml

from hack import web
from hack.processes import Process, free_port, until
from hack.tools import PREFIX, program
from tests.support.documents import EXAMPLES, load
from tests.support.proxy import answer, proxy_to

RUNBOOK = "https://docs.example.com/monitoring.md#agentplanwaiting"
# Debian's build reads its default templates from a fixed place.
WITH_TEMPLATES = (
    *("--dev-bind", "/", "/", "--die-with-parent", "--tmpfs", "/usr/share"),
    *("--ro-bind-try", str(PREFIX / "share" / "prometheus"), "/usr/share/prometheus"),
)


@pytest.fixture
def chat():
    with proxy_to() as server:
        server.fault = answer(200, {"ok": True})
        yield server


@pytest.fixture
def alertmanager(chat, tmp_path):
    config, address = (
        load(EXAMPLES / "alertmanager" / "alertmanager.yaml"),
        f"127.0.0.1:{free_port()}",
    )
    config["route"]["routes"][0]["group_wait"] = "1s"
    config["receivers"][1]["slack_configs"][0]["api_url_file"] = str(tmp_path / "url")
    (tmp_path / "url").write_text(chat.url)
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(config))
    flags = (
        *("--config.file=config.yaml", "--storage.path=data"),
        *(f"--web.listen-address={address}", "--cluster.listen-address="),
    )
    command = [program("bwrap"), *WITH_TEMPLATES, program("alertmanager"), *flags]
    process = Process(command, tmp_path / "alertmanager.log")
    process.start()
    try:
        process.wait_until(lambda: web.answers(f"http://{address}/-/ready"))
        yield f"http://{address}"
    finally:
        process.kill()


def alert(alertname, name):
    labels = {"kind": "AgentPackage", "resource_namespace": "finance", "name": name}
    return {"labels": {"alertname": alertname, **labels}, "annotations": {"runbook_url": RUNBOOK}}


def test_waiting_plans_reach_chat_in_one_message_as_text(alertmanager, chat):
    alerts = [
        alert("AgentStalled", "another-alert"),
        alert("AgentPlanWaiting", "invoice-desk"),
        alert("AgentPlanWaiting", 'x"}<!channel> & *y*'),
    ]
    assert web.call("POST", f"{alertmanager}/api/v2/alerts", alerts).status == 200

    [sent] = until(lambda: chat.seen, "a message")
    [message] = sent.json["attachments"]
    assert sorted(message["text"].splitlines()) == [
        "AgentPackage: agentpkg approve -n finance invoice-desk",
        'AgentPackage: agentpkg approve -n finance x"}&lt;!channel&gt; &amp; *y*',
    ]
    assert "text" not in message["mrkdwn_in"]
    assert message["title_link"] == RUNBOOK
