"""A new operator on an install that still has the CRDs and the role of 0.1.0."""

import json

from hack.processes import until
from hack.stack import local_stack
from hack.tools import ROOT
from tests.project.snapshot import RELEASES
from tests.support.documents import package_resource
from tests.support.team import Handle

ROLE = "/apis/rbac.authorization.k8s.io/v1/clusterroles/agentpackage-operator"
VALUES = {"platform": {"checkIntervalSeconds": 1}}


def test_it_works_as_before_says_what_is_missing_and_catches_up(tmp_path):
    with local_stack(tmp_path) as stack:
        cluster = stack.cluster
        stack.install(
            {**VALUES, "crds": {"install": False}, "admission": {"enabled": False}}, wait=False
        )
        crds = json.loads((RELEASES / "0.1.0" / "crds.json").read_text())
        cluster.kubectl("apply", "--server-side", "-f", "-", stdin="\n".join(map(json.dumps, crds)))
        stack.wait_for_api()
        rules = cluster.call("GET", ROLE).checked()["rules"]
        older = [rule for rule in rules if rule["resources"] != ["agentrevisions"]]
        cluster.call("PATCH", ROLE, {"rules": older}).checked()
        stack.start()

        def warning():
            status = json.loads(cluster.kubectl("get", "agentplatform/default", "-o", "json"))[
                "status"
            ]
            return " ".join(found["message"] for found in status.get("warnings", []))

        desk = Handle(cluster, package_resource({"metadata.namespace": "default"})).create()
        assert "warnings" not in desk.becomes("Synced")
        desk.stop().becomes("Stopped")
        assert "upgrade" in warning()
        patches = cluster.requests("agentpackages", "PATCH")
        checks = cluster.requests("agentplatforms", "GET")
        until(lambda: cluster.requests("agentplatforms", "GET") >= checks + 3, "three checks")
        assert cluster.requests("agentpackages", "PATCH") == patches
        desk.start().becomes("Synced")

        cluster.call("PATCH", ROLE, {"rules": rules}).checked()
        until(lambda: "is not installed" in warning(), "the warning about the CRD")
        cluster.kubectl("apply", "--server-side", "--force-conflicts", "-f", ROOT / "crds")
        until(lambda: not warning(), "the warning to go")
        desk.has_revisions("Adopt")
