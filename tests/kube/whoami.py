"""Asks with our client what `kubectl auth whoami` asks. It takes a context, if any."""

import asyncio
import json
import sys

from agentpackage.kube.client import connect
from agentpackage.kube.errors import KubeError
from agentpackage.resources.names import ResourceType

REVIEW = ResourceType("authentication.k8s.io", "SelfSubjectReview", "selfsubjectreviews")


async def whoami(kube):
    body = {"apiVersion": REVIEW.api_version, "kind": REVIEW.kind}
    return await kube.request("POST", REVIEW.path(), body)


async def main(context=None):
    async with connect(context) as kube:
        print(json.dumps({**await whoami(kube), "namespace": kube.namespace}))


if __name__ == "__main__":
    try:
        asyncio.run(main(*sys.argv[1:]))
    except KubeError as error:
        sys.exit(f"error: {error}")
