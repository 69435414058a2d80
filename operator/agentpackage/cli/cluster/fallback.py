"""What to tell someone whose stop cannot land, because the operator is down."""

import shlex
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from agentpackage.cli.cluster.selection import Resource
from agentpackage.cli.options import EMBEDDED_EXPORT_PATH
from agentpackage.cli.output import note
from agentpackage.core.data import at
from agentpackage.kube.client import Kube
from agentpackage.kube.errors import KubeError
from agentpackage.resources.kinds import PACKAGE_KIND
from agentpackage.resources.names import AGENT_PLATFORM
from agentpackage.resources.platform import Target

GENERAL = "agentpkg stop --direct --url URL NAME..."


async def suggest_direct_stop(kube: Kube, resources: Sequence[Resource]) -> None:
    names: dict[tuple[bool, str, str], list[str]] = defaultdict(list)
    for resource in resources:
        if applied := resource.status.applied:
            names[resource.kind is PACKAGE_KIND, resource.sync.platform, applied.target].append(
                applied.name
            )
    note("To go straight to the platform, with its key in $AGENTPKG_KEY:", "yellow")
    for (is_package, platform, text), agents in names.items():
        target = Target.parse(text)
        if is_package:
            flags = ["--kind", "package", *await _export_flags(kube, platform)]
        else:
            flags = ["--kind", "definition", "--project", target.project]
        separator = ["--"] if any(name.startswith("-") for name in agents) else []
        words = ["--url", target.url, *flags, *separator, *agents]
        note(f"  agentpkg stop --direct {shlex.join(words)}")
    if not names:
        note(f"  {GENERAL}")


async def _export_flags(kube: Kube, platform: str) -> list[str]:
    with suppress(KubeError):
        raw = await kube.request("GET", AGENT_PLATFORM.path(name=platform))
        if (path := at(raw, "spec.outermind.exportPath")) is None:
            return ["--export-path", "", "-f", "FILE"]
        return [] if path == EMBEDDED_EXPORT_PATH else ["--export-path", path]
    return []
