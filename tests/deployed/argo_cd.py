"""Argo CD's application controller, repo server and API server, with Redis."""

import json
import shutil

from hack import web
from hack.processes import free_port
from hack.tools import program
from tests.deployed.controllers import Controllers
from tests.support.documents import EXAMPLES, edited, load

# Not one of the namespaces that the chart knows, so that only its accounts' names give it away.
HOME = "delivery"
APPLICATION = load(EXAMPLES / "argocd" / "application.yaml")
NAME = APPLICATION["metadata"]["name"]
CONTROLLER, SERVER = "argocd-application-controller", "argocd-server"


def crd(kind):
    """Argo CD's programs do not carry their CRDs, and work with ones that have no schema."""
    plural = f"{kind.lower()}s"
    schema = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    version = {"name": "v1alpha1", "served": True, "storage": True}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.argoproj.io"},
        "spec": {
            "group": "argoproj.io",
            "names": {"kind": kind, "plural": plural},
            "scope": "Namespaced",
            "versions": [{**version, "schema": {"openAPIV3Schema": schema}}],
        },
    }


def own(kind, name, api="v1", **fields):
    labels = {"app.kubernetes.io/part-of": "argocd"}
    metadata = {"name": name, "namespace": HOME, "labels": labels}
    return {"apiVersion": api, "kind": kind, "metadata": metadata, **fields}


class ArgoCd(Controllers):
    programs = ("argocd", "git-verify-wrapper.sh", "redis-server", "git")

    def start(self, *controller_flags):
        self._install()
        self._collect_garbage()
        redis, repo, self._port = free_port(), free_port(), free_port()
        self.launch("redis", ["redis-server", "--bind", "127.0.0.1", "--port", str(redis)])
        cache, source = f"--redis=127.0.0.1:{redis}", f"--repo-server=127.0.0.1:{repo}"
        loopback = ("--address=127.0.0.1", "--metrics-address=127.0.0.1")
        self._component("argocd-repo-server", cache, *loopback, f"--port={repo}")
        self._component(CONTROLLER, cache, source, f"--namespace={HOME}", *controller_flags)
        self._repo_server = f"127.0.0.1:{repo}"
        flags = (f"--namespace={HOME}", f"--port={self._port}", "--insecure", "--disable-auth")
        server = self._component(SERVER, cache, source, *loopback, *flags)
        server.wait_until(lambda: web.answers(f"http://127.0.0.1:{self._port}/healthz"))
        source = {"metadata.namespace": HOME, "spec.source.repoURL": self.repository.url}
        self.apply(edited(APPLICATION, source))

    def start_notifications(self):
        flags = (f"--namespace={HOME}", f"--kubeconfig={self.cluster.kubeconfig}")
        self._component("argocd-notifications", *flags, f"--argocd-repo-server={self._repo_server}")

    def status(self):
        path = f"/apis/argoproj.io/v1alpha1/namespaces/{HOME}/applications/{NAME}"
        return self.cluster.call("GET", path).checked().get("status", {})

    def sync(self):
        """As a webhook would, this only has it look. The sync is its own."""
        self.cli("app", "get", NAME, "--refresh")
        self.until(self._is_in_sync, "a sync")

    def reapply(self):
        self.cli("app", "sync", NAME)

    def is_healthy(self):
        return self._has_health("Healthy")

    def waits(self):
        return self._has_health("Suspended")

    def has_failed(self):
        return self._has_health("Degraded")

    def refuses(self, words):
        self.repository.commit()
        self.cli("app", "get", NAME, "--refresh")
        self.until(lambda status: words in json.dumps(status.get("operationState")), words)
        self.cli("app", "terminate-op", NAME, check=False)  # It would retry for minutes.

    def force(self, is_on):
        options = APPLICATION["spec"]["syncPolicy"]["syncOptions"] + ["Force=true"] * is_on
        patch = json.dumps({"spec": {"syncPolicy": {"syncOptions": options}}})
        self.cluster.kubectl("patch", "application", NAME, "-n", HOME, "--type=merge", "-p", patch)

    def differences(self):
        local = f"--local={self.repository.agents}"
        return self.cli("app", "diff", NAME, local, "--refresh", "--exit-code=false").stdout

    def act(self, action, agent):
        which = (f"--kind={agent.api.kind}", f"--resource-name={agent.name}")
        self.cli("app", "get", NAME, "--refresh")
        self.cli("app", "actions", "run", NAME, action, *which)

    def cli(self, *arguments, check=True):
        server = (f"--server=127.0.0.1:{self._port}", "--plaintext")
        return self.cluster.run(shutil.which("argocd"), *arguments, *server, check=check)

    def _is_in_sync(self, status):
        sync, phase = status.get("sync", {}), status.get("operationState", {}).get("phase")
        is_current = sync.get("revision") == self.repository.head
        return is_current and sync.get("status") == "Synced" and phase != "Running"

    def _has_health(self, wanted):
        def test(status):
            return self._is_in_sync(status) and status["health"]["status"] == wanted

        return self.until(test, wanted)

    def _install(self):
        self.cluster.kubectl("create", "namespace", HOME)
        self.apply(*map(crd, ("Application", "ApplicationSet", "AppProject")))
        self.cluster.kubectl("wait", "--for=condition=Established", "crd", "--all")
        everything = {
            "sourceRepos": ["*"],
            "destinations": [{"server": "*", "namespace": "*"}],
            "clusterResourceWhitelist": [{"group": "*", "kind": "*"}],
        }
        self.apply(
            own("ConfigMap", "argocd-cm"),
            own("ConfigMap", "argocd-rbac-cm"),
            own("Secret", "argocd-secret"),
            own("AppProject", "default", "argoproj.io/v1alpha1", spec=everything),
            *(own("ServiceAccount", account) for account in (CONTROLLER, SERVER)),
        )
        accounts = (f"--serviceaccount={HOME}:{account}" for account in (CONTROLLER, SERVER))
        binding = ("clusterrolebinding", "argocd", "--clusterrole=cluster-admin")
        self.cluster.kubectl("create", *binding, *accounts)
        patch = ("--patch-file", EXAMPLES / "argocd" / "argocd-cm.yaml")
        self.cluster.kubectl("patch", "configmap", "argocd-cm", "--namespace", HOME, *patch)

    def _collect_garbage(self):
        """Argo CD prunes in the foreground, which only the garbage collector can finish."""
        flags = (
            "--controllers=garbage-collector-controller",
            "--leader-elect=false",
            "--secure-port=0",
        )
        command = [program("kube-controller-manager"), f"--kubeconfig={self.cluster.kubeconfig}"]
        self.launch("garbage-collector", [*command, *flags])

    def _component(self, name, *flags):
        folder = self.cluster.folder / name
        env = {"ARGOCD_BINARY_NAME": name, "ARGOCD_FAKE_IN_CLUSTER": "true"}
        env |= {"ARGOCD_GPG_ENABLED": "false", "ARGOCD_ASK_PASS_SOCK": f"{folder}/ask.sock"}
        env |= {f"ARGOCD_{what}_DATA_PATH": str(folder) for what in ("TLS", "SSH")}
        account = (HOME, name) if name in (CONTROLLER, SERVER) else None
        return self.launch(name, ["argocd", *flags, f"--metrics-port={free_port()}"], env, account)
