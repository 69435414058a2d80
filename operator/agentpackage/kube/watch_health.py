"""Whether each watch works, for the probes. A watch is healthy only once it has lasted a while."""

import time
from collections.abc import Iterable

from agentpackage.kube.client import WATCH_SECONDS
from agentpackage.resources.names import ResourceType

# A stream that ends sooner than this has failed, whatever its status was.
LASTING_SECONDS = 5.0
# A healthy watch shows it at least each time it is renewed.
STALE_AFTER = 2.5 * WATCH_SECONDS
DEAD_AFTER = 60.0
MOST_CRASHES = 5


class WatchHealth:
    def __init__(self, watched: Iterable[ResourceType]) -> None:
        self._healthy_at = dict.fromkeys(watched, time.monotonic())
        self._outage_at = 0.0
        # Crashes in a row. The row ends when every watch has lasted since the last of them.
        self.crashes = 0
        self._unproven: set[ResourceType] = set()

    def expect_only(self, served: Iterable[ResourceType]) -> None:
        self._healthy_at = {api: self._healthy_at.get(api, time.monotonic()) for api in served}
        self._unproven &= self._healthy_at.keys()

    def progressed(self, api: ResourceType) -> None:
        self._healthy_at[api] = time.monotonic()

    def lasted(self, api: ResourceType, opened_at: float) -> None:
        if time.monotonic() - opened_at >= LASTING_SECONDS:
            self.progressed(api)
            self._unproven.discard(api)
            if not self._unproven:
                self.crashes = 0

    def met_outage(self) -> None:
        self._outage_at = time.monotonic()

    def crashed(self) -> None:
        self.crashes += 1
        self._unproven = set(self._healthy_at)

    def stale(self) -> list[str]:
        """Those that may be missing events, for whatever reason."""
        return self._older_than(STALE_AFTER)

    def dead(self) -> list[str]:
        """Those that a restart might mend. It would not end an outage of the API server."""
        return (
            [] if time.monotonic() - self._outage_at < DEAD_AFTER else self._older_than(DEAD_AFTER)
        )

    def _older_than(self, seconds: float) -> list[str]:
        is_looping, now = self.crashes >= MOST_CRASHES, time.monotonic()
        return [
            api.plural for api, at in self._healthy_at.items() if is_looping or now - at > seconds
        ]
