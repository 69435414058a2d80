"""Whether the CRDs and the operator's roles are those of this release.

On older ones the operator would lose what it must remember, so it does nothing until they are.
"""

import asyncio
import logging
from http import HTTPStatus

from agentpackage.core.data import at
from agentpackage.kube.client import CRD, ONE_METADATA, Kube
from agentpackage.kube.errors import KubeError
from agentpackage.kube.retrying import RETRY_SECONDS
from agentpackage.resources import names
from agentpackage.resources.kinds import KINDS
from agentpackage.resources.names import ResourceType

log = logging.getLogger(__name__)

ACCESS_REVIEW = ResourceType(
    "authorization.k8s.io", "SelfSubjectAccessReview", "selfsubjectaccessreviews"
)
DECLARED = [kind.api for kind in KINDS]
TYPES = (*DECLARED, names.AGENT_PLATFORM, names.AGENT_REVISION, names.AGENT_STOP)
# What an earlier release's role lacks, beside reading each CRD.
RIGHTS = [
    *((names.AGENT_REVISION, verb) for verb in ("get", "list", "watch", "create", "delete")),
    *((names.AGENT_STOP, verb) for verb in ("list", "watch", "patch")),
]

MEND_CRDS = "kubectl apply --server-side --force-conflicts -f manifests/crds.yaml"
MEND_ROLES = "helm upgrade agentpackage charts/agentpackage -n {} --reset-then-reuse-values"


class Installation:
    def __init__(self, kube: Kube, namespace: str) -> None:
        self._kube, self._namespace = kube, namespace
        self.fault: str | None = "the CRDs and roles have yet to be checked"

    async def current(self) -> None:
        """Returns once they are."""
        while self.fault:
            try:
                fault = await self._old_roles() or await self._old_crds()
            except KubeError as error:
                fault = f"cannot check the CRDs and roles: {error}"
            if fault and fault != self.fault:
                log.error("Not ready: %s", fault)
            self.fault = fault
            await asyncio.sleep(RETRY_SECONDS if fault else 0)

    async def _old_roles(self) -> str | None:
        wanted = [(api, verb, "") for api, verb in RIGHTS]
        wanted += [(CRD, "get", api.crd_name) for api in TYPES]
        allowed = await asyncio.gather(*(self._may(*right) for right in wanted))
        for (api, verb, name), may in zip(wanted, allowed, strict=True):
            if not may:
                return (
                    f"the operator's role is out of date: it may not {verb} {name or api.plural}. "
                    f"In this release's checkout, run `{MEND_ROLES.format(self._namespace)}`, or "
                    "`kubectl apply -k manifests` if you installed with kustomize"
                )
        return None

    async def _old_crds(self) -> str | None:
        versions = await asyncio.gather(*map(self._schema_version, TYPES))
        # A cluster may do without one kind of agent.
        old = [
            api.crd_name
            for api, version in zip(TYPES, versions, strict=True)
            if (version or 0) < names.SCHEMA_VERSION and not (version is None and api in DECLARED)
        ]
        if not old:
            return None
        what = f"these CRDs are missing or out of date: {', '.join(old)}"
        return f"{what}. In this release's checkout, run `{MEND_CRDS}`"

    async def _may(self, api: ResourceType, verb: str, name: str) -> bool:
        right = {"group": api.group, "resource": api.plural, "verb": verb, "name": name}
        body = {"spec": {"resourceAttributes": right}}
        review = await self._kube.request("POST", ACCESS_REVIEW.path(), body)
        return bool(review["status"]["allowed"])

    async def _schema_version(self, api: ResourceType) -> int | None:
        try:
            crd = await self._kube.request("GET", CRD.path(name=api.crd_name), accept=ONE_METADATA)
        except KubeError as error:
            if error.status == HTTPStatus.NOT_FOUND:
                return None
            raise
        version = (at(crd, "metadata.annotations") or {}).get(names.SCHEMA, "")
        return int(version) if version.isdecimal() else 0
