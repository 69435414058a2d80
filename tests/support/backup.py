"""What a backup tool does to a resource: it comes back with another uid, and with no status."""

from dataclasses import dataclass

from agentpackage.resources.names import AGENT_REVISION
from hack.processes import until
from tests.support.documents import edited

RESTORER = "restorer"
AS_RESTORER = {"Impersonate-User": RESTORER, "Impersonate-Group": "system:masters"}
OF_THE_SERVER = dict.fromkeys(
    f"metadata.{key}" for key in ("uid", "resourceVersion", "managedFields", "creationTimestamp")
)


@dataclass
class Backup:
    agent: object
    resource: dict
    revisions: list

    @classmethod
    def take(cls, agent):
        """Then loses the resource and its revisions, with no deletion that the operator acts on."""
        backup = cls(agent, agent.get(), agent.revisions())
        agent.edit({"spec.sync.onDelete": "Orphan"}).delete()
        if "applied" in backup.resource["status"]:
            until(lambda: agent.revisions("Delete"), "the deletion's revision")
        path = f"{AGENT_REVISION.path(agent.namespace)}?labelSelector={agent.selector}"
        agent.cluster.call("DELETE", path).checked()
        return backup

    def restore(self, *edits):
        resource = edited(self.resource, OF_THE_SERVER, {"status": None}, *edits)
        self.agent.cluster.call(
            "POST", self.agent.api.path(self.agent.namespace), resource
        ).checked()
        return self.agent

    def restore_revisions(self):
        for revision in self.revisions:
            path = AGENT_REVISION.path(self.agent.namespace)
            self.agent.cluster.call(
                "POST", path, edited(revision, OF_THE_SERVER), AS_RESTORER
            ).checked()
        return self
