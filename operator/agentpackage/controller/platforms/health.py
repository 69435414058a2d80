"""An AgentPlatform's own status: whether each endpoint answers, and takes each key."""

import asyncio
import logging
from collections.abc import Iterator
from typing import Any

from agentpackage.controller import metrics
from agentpackage.controller.cache import Platform
from agentpackage.controller.scheduling import timing
from agentpackage.controller.services import Services
from agentpackage.controller.status.conditions import conditions, notice, readiness, unless_a_repeat
from agentpackage.core.data import Json
from agentpackage.core.interfaces import PlatformError
from agentpackage.core.problem import Problem
from agentpackage.core.reason import Reason
from agentpackage.kube.errors import KubeError
from agentpackage.kube.lease import NotLeaderError
from agentpackage.resources.kinds import AGENT_KINDS, AgentKind
from agentpackage.resources.names import AGENT_PLATFORM
from agentpackage.resources.platform import Access, PlatformSpec

log = logging.getLogger(__name__)

NO_EXPORT = Problem(
    "no_export_path",
    "spec.outermind.exportPath",
    "is not set, so live packages cannot be read: drift is unknown, every change counts as "
    "widening, and ignore is refused",
)


class HealthChecks:
    def __init__(self, services: Services) -> None:
        self._services = services
        self.tasks: dict[str, asyncio.Task[None]] = {}

    def restart(self, name: str) -> None:
        if task := self.tasks.pop(name, None):
            task.cancel()
        if platform := self._services.cache.platforms.get(name):
            self.tasks[name] = asyncio.create_task(self._keep_probing(name, platform))
        else:
            metrics.PLATFORM_READY.remove(name)

    async def _keep_probing(self, name: str, platform: Platform) -> None:
        interval, failures = self._services.cache.check_interval(name), 0
        while True:
            failures += 1
            try:
                reason, message = await self._probe(name, platform)
                metrics.PLATFORM_READY.labels(name).set(reason is Reason.SYNCED)
                await self._report(name, platform, reason, message)
                if reason in (Reason.SYNCED, Reason.INVALID):
                    failures = 0
            except (KubeError, NotLeaderError) as error:
                log.warning("The probe of the AgentPlatform %s failed: %r", name, error)
            except Exception:
                log.exception("The probe of the AgentPlatform %s failed", name)
            await asyncio.sleep(timing.backoff(failures, interval) if failures else interval)

    async def _probe(self, name: str, platform: Platform) -> tuple[Reason, str]:
        if isinstance(spec := platform.parsed, list):
            problems = "; ".join(map(str, spec))
            return Reason.INVALID, f"Nothing is sent until this is fixed: {problems}"
        await self._services.last_known.save(name, spec)
        probes = (self._probe_endpoint(name, spec, kind) for kind in AGENT_KINDS)
        errors = [error for found in await asyncio.gather(*probes) for error in found]
        if not errors:
            return Reason.SYNCED, "Each endpoint answers and takes each key."
        (reason, _), texts = errors[0], "; ".join(text for _, text in errors)
        return reason, f"{texts}. Check the URL and the Secret."

    async def _probe_endpoint(
        self, name: str, spec: PlatformSpec, kind: AgentKind[Any]
    ) -> list[tuple[Reason, str]]:
        if not ((endpoint := kind.endpoint(spec)) and (target := kind.target(spec, {}))):
            return []
        connection = self._services.connections.get(name, spec, kind.vendor)
        connection.memory.clear()
        rules = [rule for rule in spec.access or [] if not _is_ambiguous(spec, rule)]
        errors = []
        teams = filter(None, (spec.key_for(kind.vendor, rule) for rule in rules))
        for secret in dict.fromkeys([endpoint.key_secret, *teams]):
            try:
                await connection.client(kind, target, secret).probe()
            except PlatformError as error:
                errors.append((error.reason, f"{kind.vendor}, key {secret.name}: {error}"))
        return errors

    async def _report(self, name: str, platform: Platform, reason: Reason, message: str) -> None:
        kube, path = self._services.kube, AGENT_PLATFORM.path(name=name)
        old = (await kube.request("GET", path))["status"]
        findings = readiness(reason, message)
        status: Json = {
            "observedGeneration": platform.generation,
            "conditions": conditions(old, platform.generation, findings),
        }
        if warnings := list(map(notice, _warnings(platform.parsed))):
            status["warnings"] = warnings
        if unless_a_repeat(status, old) != old:
            await self._services.set_status(path, platform.uid, status)
            level = logging.INFO if reason is Reason.SYNCED else logging.WARNING
            log.log(
                level, "%s", message, extra={"resource": f"AgentPlatform {name}", "reason": reason}
            )


def _is_ambiguous(spec: PlatformSpec, rule: Access) -> bool:
    return spec.key_for("kindgi", rule) is None if spec.kindgi else False


def _warnings(spec: PlatformSpec | list[Problem]) -> Iterator[Problem]:
    if isinstance(spec, list):
        return
    if spec.outermind and not spec.outermind.export_path:
        yield NO_EXPORT
    for index, rule in enumerate(spec.access or []):
        if _is_ambiguous(spec, rule):
            message = "could be either vendor's, so no new definition may use it; use keySecrets"
            yield Problem("key_for_two_vendors", f"spec.access[{index}].keySecret", message)
