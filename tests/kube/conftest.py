import base64
import json
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
import yaml

from agentpackage.kube.kubeconfig import SERVICE_ACCOUNT
from hack.engines import Container, Mount, Sandbox
from hack.tools import PREFIX, program
from tests.support.proxy import proxy_to_api
from tests.support.team import unique
from tests.support.tunnel import tunnel

EXEC_VERSION = "client.authentication.k8s.io/v1"


class Laptop:
    """Someone's home folder and environment. Two proxies of the API server stand for two clusters,
    and the name api.cluster.test is loopback."""

    def __init__(self, cluster, home, cleanup):
        self.cluster, self.home, self.context = cluster, home, []
        self.env = {"HOME": str(home), "PATH": f"{PREFIX / 'bin'}:/usr/bin:/bin"}
        self.servers = {
            name: cleanup.enter_context(proxy_to_api(cluster)) for name in ("staging", "production")
        }
        self.tunnel = cleanup.enter_context(tunnel())
        self.authority = (cluster.folder / "ca.pem").read_text()
        hosts = self.write("hosts", "127.0.0.1 api.cluster.test\n")
        self.mounts = [Mount(home, str(home), False), Mount(hosts, "/etc/hosts", True)]
        self.env["TMPDIR"] = str(home)
        self.is_busy = False

    def write(self, name, content):
        file = self.home / name
        file.parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str | bytes) else yaml.safe_dump(content)
        file.write_bytes(text if isinstance(text, bytes) else text.encode())
        return file

    def token(self, account):
        self.cluster.call("POST", _ACCOUNTS, {"metadata": {"name": account}})
        request = self.cluster.call("POST", f"{_ACCOUNTS}/{account}/token", {"spec": {}})
        return request.checked()["status"]["token"]

    def certificate(self, user):
        issued = self.cluster.authority.issue_cert(f"{unique('x')}.test", common_name=user)
        return issued.cert_chain_pems[0].bytes().decode(), issued.private_key_pem.bytes().decode()

    def config(self, name="staging", user=None, cluster={}, context={}):  # noqa: B006
        """A context, its cluster and its user, all of one name. A value of None is left out."""
        server = {
            "server": self.servers[name].url,
            "certificate-authority-data": self.encoded(self.authority),
            **cluster,
        }
        return {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": name,
            "contexts": [{"name": name, "context": {"cluster": name, "user": name, **context}}],
            "clusters": [{"name": name, "cluster": {k: v for k, v in server.items() if v}}],
            "users": [
                {"name": name, "user": {"token": self.token(name)} if user is None else user}
            ],
        }

    def use(self, *arguments, **sections):
        return self.write(".kube/config", self.config(*arguments, **sections))

    def list(self, *configs):
        files = (self.write(f"config-{index}", config) for index, config in enumerate(configs))
        self.env["KUBECONFIG"] = ":".join(map(str, files))

    def plugin(self, status, before="", **settings):
        """A user whose exec plugin runs `before`, and then answers with `status`."""
        answer = {"apiVersion": EXEC_VERSION, "kind": "ExecCredential", "status": status}
        script = f"#!/bin/sh\n{before}\ncat <<END\n{json.dumps(answer)}\nEND\n"
        self.write(".kube/bin/login", script).chmod(0o755)
        plugin = {"apiVersion": EXEC_VERSION, "command": "bin/login", "interactiveMode": "Never"}
        return {"exec": plugin | settings}

    def be_a_pod(self):
        for name, text in {"token": self.token("pod"), "ca.crt": self.authority}.items():
            self.write(f"account/{name}", text)
        folder = self.write("account/namespace", "of-the-pod").parent
        self.mounts.append(Mount(folder, str(SERVICE_ACCOUNT), True))
        host, port = self.servers["production"].url.removeprefix("https://").split(":")
        self.env |= {"KUBERNETES_SERVICE_HOST": host, "KUBERNETES_SERVICE_PORT": port}

    def by_name(self, name="staging"):
        return {"server": self.servers[name].url.replace("127.0.0.1", "api.cluster.test")}

    def encoded(self, text):
        return base64.b64encode(text.encode()).decode()

    def run(self, *command, stdin=subprocess.DEVNULL):
        container = Container("laptop", self.env, self.mounts, 1000, 1000, True)
        return subprocess.run(
            Sandbox().command(container, list(map(str, command))),
            cwd="/",
            stdin=stdin,
            capture_output=True,
            text=True,
            timeout=120,
        )

    def kubectl(self, *arguments, **options):
        flags = [f"--context={name}" for name in self.context]
        return self.run(program("kubectl"), *flags, *arguments, **options)

    def ours(self, **options):
        script = Path(__file__).with_name("whoami.py")
        done = self.run(sys.executable, script, *self.context, **options)
        assert "Traceback" not in done.stderr
        return done


_ACCOUNTS = "/api/v1/namespaces/default/serviceaccounts"


@pytest.fixture
def laptop(cluster, tmp_path):
    with ExitStack() as cleanup:
        yield Laptop(cluster, tmp_path, cleanup)
