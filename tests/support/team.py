"""A team on a real cluster: a namespace, an AgentPlatform, and the agents that it applies."""

import json
import uuid
from urllib.parse import quote

from agentpackage.core.data import at
from agentpackage.kube.client import METADATA_ONLY
from agentpackage.resources import names
from agentpackage.resources.kinds import KINDS
from agentpackage.resources.revision import FORMER_NAMESPACE_LABEL, TIME, Owner, label_of
from hack.generate import NAMESPACE
from hack.processes import until
from tests.support.background import repeating
from tests.support.documents import as_patch, definition_resource, edited, package_resource
from tests.support.embedded import EXPORT_PATH

APIS = {
    api.kind: api for api in (*(kind.api for kind in KINDS), names.AGENT_PLATFORM, names.AGENT_STOP)
}


def unique(prefix):
    return f"{prefix}-{uuid.uuid4().hex[:8]}"


class Handle:
    """One resource in the cluster."""

    def __init__(self, cluster, manifest):
        self.cluster, self.manifest = cluster, manifest
        self.name, self.namespace = manifest["metadata"]["name"], at(manifest, "metadata.namespace")
        self.api = APIS[manifest["kind"]]
        self.path = self.api.path(self.namespace, self.name)
        self.ref = f"{self.api.plural}/{self.name}"
        self.selector = Owner(self.namespace, self.api.kind, label_of(self.name)).selector

    def create(self):
        self.cluster.call("POST", self.api.path(self.namespace), self.manifest).checked()
        return self

    def get(self):
        reply = self.cluster.call("GET", self.path)
        return None if reply.status == 404 else reply.checked()

    @property
    def status(self):
        return self.get()["status"]

    def edit(self, edit):
        self.cluster.call("PATCH", self.path, as_patch(edit)).checked()
        return self

    def annotate(self, name, value):
        return self.edit({"metadata": {"annotations": {name: value}}})

    def stop(self, why="a test"):
        return self.annotate(names.STOP, why)

    def start(self):
        return self.annotate(names.STOP, None)

    def approve(self):
        return self.annotate(names.APPROVE, self.until(lambda s: s.get("plan"))["plan"]["id"])

    def sync(self):
        """Has the operator reconcile once more, which is how a test sees that nothing happens."""
        token = unique("sync")
        self.annotate(names.SYNC, token)
        return self.until(lambda status: status.get("lastHandledSync") == token)

    def until(self, test, seconds=30):
        def check():
            resource = self.get()
            is_current = (
                resource["status"]["observedGeneration"] == resource["metadata"]["generation"]
            )
            return is_current and test(resource["status"]) and resource["status"]

        return until(check, lambda: f"{self.ref}: {json.dumps(self.status)[:1500]}", seconds)

    def becomes(self, reason):
        return self.until(lambda status: condition(status)["reason"] == reason)

    def drifts(self, state="True"):
        return self.until(lambda status: condition(status, "Drifted")["status"] == state)

    def delete(self, wait=True):
        self.cluster.call("DELETE", self.path).checked()
        if wait:
            self.is_gone()
        return self

    def is_gone(self):
        return until(lambda: self.get() is None, lambda: f"{self.ref} to go: {self.get()}")

    def revisions(self, *causes):
        """Oldest first, without plans unless they are asked for."""
        path = f"{names.AGENT_REVISION.path(self.namespace)}?labelSelector={quote(self.selector)}"
        found = self.cluster.call("GET", path).checked()["items"]
        found.sort(key=lambda revision: revision["metadata"]["annotations"][TIME])
        return [
            r for r in found if (r["spec"]["cause"] in causes if causes else "number" in r["spec"])
        ]

    def has_revisions(self, *causes):
        def check():
            specs = [revision["spec"] for revision in self.revisions()]
            return tuple(spec["cause"] for spec in specs) == causes and specs

        return until(check, lambda: f"{causes}: {[r['spec']['cause'] for r in self.revisions()]}")

    def keeps_changing(self, edit):
        """For the length of a `with` block. `edit` takes a serial number."""
        return repeating(
            lambda serial: self.cluster.call("PATCH", self.path, as_patch(edit(serial))), 0.02
        )

    def replace(self):
        self.cluster.kubectl("replace", "-f", "-", stdin=json.dumps(self.manifest))
        return self

    def events(self):
        about = f"fieldSelector=involvedObject.name={self.name}"
        path = f"/api/v1/namespaces/{self.namespace}/events?{about}"
        events = self.cluster.call("GET", path).checked()["items"]
        return sorted(events, key=lambda event: int(event["metadata"]["resourceVersion"]))

    def event(self, reason):
        return until(
            lambda: next((e for e in self.events() if e["reason"] == reason), None), reason
        )


def condition(status, name="Ready"):
    return next((found for found in status.get("conditions", []) if found["type"] == name), None)


def reason(status):
    return condition(status)["reason"]


def failures(status):
    return {(f["stage"], f["code"], f["path"]) for f in status.get("preflightFailures", [])}


def tombstones(cluster, namespace):
    selector = quote(f"{FORMER_NAMESPACE_LABEL}={namespace}")
    path = f"{names.AGENT_REVISION.path(NAMESPACE)}?labelSelector={selector}"
    return cluster.call("GET", path).checked()["items"]


class Team:
    def __init__(self, cluster, url, key, project, name=None):
        self.cluster, self.name = cluster, name or unique("team")
        self.namespaces, self.locks = [], []
        self.namespace = self.add_namespace()
        secret = self.put_secret(self.name, key)
        spec = {
            "outermind": {"url": f"{url}/api", "exportPath": EXPORT_PATH, "keySecret": secret},
            "kindgi": {"url": url, "projectId": project, "keySecret": secret},
            # tests/defaults has what a default install does.
            "approval": "Never",
            # Ports are used again, names are not.
            "tenant": self.name,
            "checkIntervalSeconds": 1,
            "requestsPerSecond": 500,
        }
        head = {"apiVersion": "agentpackage.dev/v1", "kind": "AgentPlatform"}
        self.platform = Handle(
            cluster, {**head, "metadata": {"name": self.name}, "spec": spec}
        ).create()

    def add_namespace(self, name=None, **labels):
        self.namespaces.append(name := name or unique("team"))
        body = {"metadata": {"name": name, "labels": labels}}
        self.cluster.call("POST", "/api/v1/namespaces", body).checked()
        return name

    def label(self, **labels):
        patch = {"metadata": {"labels": labels}}
        self.cluster.call("PATCH", f"/api/v1/namespaces/{self.namespace}", patch).checked()

    def put_secret(self, name, key, namespace=NAMESPACE):
        path, body = f"/api/v1/namespaces/{namespace}/secrets", {"stringData": {"token": key}}
        if self.cluster.call("PATCH", f"{path}/{name}", body).status == 404:
            self.cluster.call("POST", path, {"metadata": {"name": name}, **body}).checked()
        return {"name": name, "key": "token"}

    def configure(self, edit):
        """Returns once the operator has seen the edit."""
        return self.platform.edit({f"spec.{path}": v for path, v in edit.items()}).until(bool)

    def reserve_names(self):
        """Every agent on the platform is then this team's to see, and to take over."""
        granted = {"mailboxBinding": True, "smeAgents": True}
        granted["smeInvocationPolicyModes"] = ["explicit_callers", "all_internal_eligible"]
        self.configure({"access": [{"ceiling": {"names": ["*"], "capabilities": granted}}]})

    def own(self, resource, *edits):
        ours = {"metadata.namespace": self.namespace, "spec.sync.platform": self.name}
        return Handle(self.cluster, edited(resource, ours, *edits))

    def package(self, *edits):
        return self.own(package_resource(), *edits).create()

    def definition(self, *edits):
        return self.own(definition_resource(), *edits).create()

    def lock(self, **spec):
        """An AgentStop. It covers only this team's platform, unless `platform` is None."""
        head = {"apiVersion": "agentpackage.dev/v1", "kind": "AgentStop"}
        spec = edited({"reason": "an incident", "platform": self.name}, spec)
        self.locks.append(
            stop := Handle(
                self.cluster, {**head, "metadata": {"name": unique("lock")}, "spec": spec}
            )
        )
        return stop.create()

    def close(self):
        for namespace in self.namespaces:
            for kind in KINDS:
                listing = self.cluster.call(
                    "GET", kind.api.path(namespace), None, {"Accept": METADATA_ONLY}
                )
                for item in listing.json.get("items") or [] if listing.status == 200 else []:
                    path = kind.api.path(namespace, item["metadata"]["name"])
                    self.cluster.call("DELETE", path)
                    self.cluster.call("PATCH", path, {"metadata": {"finalizers": None}})
        for stop in self.locks:
            self.cluster.call("DELETE", stop.path)
            self.cluster.call("PATCH", stop.path, {"metadata": {"finalizers": None}})
        self.cluster.call("DELETE", self.platform.path)
