"""Credentials over the life of one client, and what a command says of its context."""

import pytest

from agentpackage.kube.client import connect
from agentpackage.kube.errors import KubeError
from hack.tools import program
from tests.kube.whoami import whoami
from tests.support.background import entered, run
from tests.support.proxy import answer

PAST, FUTURE = "2001-01-01T00:00:00Z", "2999-01-01T00:00:00Z"


@pytest.fixture
def client(laptop, monkeypatch):
    monkeypatch.setenv("KUBECONFIG", str(laptop.home / ".kube" / "config"))
    return lambda: entered(connect())


def account(kube):
    return run(whoami(kube))["status"]["userInfo"]["username"].rpartition(":")[2]


@pytest.mark.parametrize(("expiry", "second"), [(PAST, "second"), (FUTURE, "first")])
def test_a_plugin_runs_again_only_once_its_token_has_expired(laptop, client, expiry, second):
    laptop.use(user=laptop.plugin({"token": laptop.token("first"), "expirationTimestamp": expiry}))
    with client() as kube:
        assert account(kube) == "first"
        laptop.plugin({"token": laptop.token("second")})
        assert account(kube) == second


def test_a_plugin_runs_again_when_its_token_is_refused(laptop, client):
    laptop.use(user=laptop.plugin({"token": "revoked"}))
    with client() as kube:
        with pytest.raises(KubeError, match="does not accept the credentials"):
            account(kube)
        laptop.plugin({"token": laptop.token("second")})
        assert account(kube) == "second"


def test_a_renewed_certificate_is_used_at_once(laptop, client):
    def plugin(user):
        certificate, key = laptop.certificate(user)
        pair = {"clientCertificateData": certificate, "clientKeyData": key}
        return laptop.plugin({**pair, "expirationTimestamp": PAST})

    laptop.use(user=plugin("first"), cluster={"server": laptop.cluster.url})
    with client() as kube:
        assert account(kube) == "first"
        plugin("second")
        assert account(kube) == "second"


def test_a_server_that_stays_busy_is_given_up_on(laptop, client):
    laptop.use()
    laptop.servers["staging"].fault = answer(429, {"message": "too many"}, Retry_After="0")
    with client() as kube, pytest.raises(KubeError, match="too many"):
        account(kube)
    assert len(laptop.servers["staging"].seen) == 11


@pytest.mark.parametrize("command", ["stop", "start", "sync", "suspend", "resume", "approve"])
def test_a_command_that_writes_names_kubectls_context(laptop, team, command):
    desk = team.package({"spec.sync.approval": "Always"})
    desk.becomes("AwaitingApproval")
    if command == "start":
        desk.stop().becomes("Stopped")
    admin = {"token": laptop.cluster.token}
    laptop.list(laptop.config("staging", admin), laptop.config("production", admin))
    flags = ["--yes"] if command == "approve" else []
    done = laptop.run(program("agentpkg"), command, "--all", "-n", team.namespace, *flags)

    staging, production = laptop.servers.values()
    assert done.stderr.startswith(f"Context: staging at {staging.url}\n")
    assert [seen.request.method for seen in staging.seen].count("PATCH") == 1
    assert production.seen == []
