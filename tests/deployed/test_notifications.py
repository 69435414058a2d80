"""examples/argocd/notifications.yaml, from a commit to a loopback server in Slack's place.

Argo CD's notifications controller is real. The operator runs as a process, so no image is needed.
"""

import json
import shutil
from contextlib import ExitStack

import pytest

from hack.processes import until
from hack.stack import local_stack
from tests.deployed.argo_cd import HOME, NAME, ArgoCd, own
from tests.deployed.controllers import NAMESPACE
from tests.deployed.git import served_repository
from tests.support.documents import EXAMPLES, package_resource
from tests.support.proxy import answer, proxy_to
from tests.support.team import Handle

SUBSCRIBE = "notifications.argoproj.io/subscribe.on-agent-plan-waiting.agent-approvers="
RECIPE = EXAMPLES / "argocd" / "notifications.yaml"


@pytest.fixture(scope="module")
def chat():
    with proxy_to() as server:
        server.fault = answer(200)
        yield server


@pytest.fixture(scope="module")
def argo(chat, tmp_path_factory):
    ArgoCd.require_programs()
    folder = tmp_path_factory.mktemp("notifications")
    with ExitStack() as cleanup:
        stack = cleanup.enter_context(local_stack(folder))
        stack.install({"platform": {"approval": "Never"}})
        stack.start()
        kubectl = stack.cluster.kubectl
        kubectl("create", "namespace", NAMESPACE)
        git = cleanup.enter_context(served_repository(folder / "repository"))
        argo = ArgoCd(stack.cluster, git, cleanup)
        argo.start("--persist-resource-health")
        url = {"agent-approvers-url": chat.url}
        argo.apply(
            own("ConfigMap", "argocd-notifications-cm"),
            own("Secret", "argocd-notifications-secret", stringData=url),
        )
        kubectl("patch", "configmap", "argocd-notifications-cm", "-n", HOME, "--patch-file", RECIPE)
        kubectl("annotate", "application", NAME, "-n", HOME, SUBSCRIBE)
        argo.start_notifications()
        argo.is_healthy()
        yield argo


def text_of(exchange):
    [block] = exchange.json["blocks"]
    assert block["text"]["type"] == "plain_text"
    return block["text"]["text"]


def test_each_plan_is_sent_once_and_a_stop_is_not(argo, chat):
    desk = Handle(argo.cluster, package_resource({"metadata.namespace": NAMESPACE}))
    desk.stop("The plan, which is none").becomes("Stopped")
    argo.waits()
    desk.start().becomes("Synced")

    for number, field in enumerate(("email", "slack"), 1):
        edit = {f"spec.agent.outbound.{field}": "any", "spec.sync.approval": "Widening"}
        argo.repository.edit("invoice-desk", edit)
        argo.push()
        plan = desk.becomes("AwaitingApproval")["plan"]["id"]
        until(lambda: chat.seen and plan in text_of(chat.seen[-1]), "the message")  # noqa: B023
        assert len(chat.seen) == number
        argo.push()

    head, line = text_of(chat.seen[-1]).splitlines()
    assert head == "Waiting for approval in finance-agents: 1"
    assert line.startswith("AgentPackage finance/invoice-desk: The plan, 2 changes (2 widening)")


def test_any_text_stays_text_and_fits(argo, chat):
    message = 'The plan, "}]} \\ <!channel> *x* {{ .secrets }}\n'
    resource = {"kind": "AgentPackage", "namespace": "a", "name": "b"}
    resources = [resource, *[{**resource, "health": {"message": message}}] * 200]
    application = own(
        "Application", "many", "argoproj.io/v1alpha1", status={"resources": resources}
    )
    file = argo.cluster.folder / "application.json"
    file.write_text(json.dumps(application))

    notify = ("admin", "notifications", "template", "notify", "agent-plan-waiting", file)
    argo.cluster.run(shutil.which("argocd"), *notify, "--recipient=agent-approvers", "-n", HOME)

    text = text_of(chat.seen[-1])
    assert text.startswith(f"Waiting for approval in many: 200\nAgentPackage a/b: {message}")
    assert len(text) <= 3000
    assert chat.seen[-1].json["text"] == "Agent plans wait for approval"
