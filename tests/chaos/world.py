"""A control plane, the operator and the platform, each behind a proxy, and the faults to inject."""

import threading
import time
from contextlib import ExitStack, contextmanager
from http.client import HTTPException

from hack import web
from hack.processes import until
from hack.stack import embedded_key, local_stack
from tests.chaos.wire import BROKEN, Wire
from tests.support.documents import PROJECT, package
from tests.support.embedded import PACKAGES
from tests.support.proxy import answer, on_watches, proxy_to, proxy_to_api, watch_error, when
from tests.support.team import Team


class World:
    project = PROJECT

    def __init__(self, stack, cleanup, random):
        self.cluster, self.random = stack.cluster, random
        stack.install()
        self.kube = cleanup.enter_context(proxy_to_api(self.cluster))
        self.operator, self.platform = stack.operator(api_url=self.kube.url), stack.platform()
        self.operator.start_and_wait()
        self.platform.start_and_wait()
        self.key, self.wire = embedded_key(self.cluster), Wire(random)
        proxy = cleanup.enter_context(proxy_to(self.platform.url))
        proxy.fault = self.wire
        # One has the default approval. The other reviews in pull requests, and so writes more.
        self.team, self.unguarded_team = (
            Team(self.cluster, proxy.url, self.key, PROJECT) for _ in range(2)
        )
        self.team.configure({"approval": None, "tenant": None})
        self.outage_ends = self._kills = 0
        self._is_denied = False
        self.witnesses = []  # packages whose apply was acknowledged just before a kill

    def call(self, method, path, body=None):
        return web.call(method, self.platform.url + path, body, self.key)

    def listed(self, api):
        paths = (api.path(team.namespace) for team in (self.team, self.unguarded_team))
        return [one for path in paths for one in self.cluster.call("GET", path).checked()["items"]]

    def tend(self):
        """A kubelet's job. It also fails the run if the operator has died by itself."""
        if self.outage_ends and time.monotonic() > self.outage_ends:
            is_live = not self.operator.is_running or _is_live(self.operator)
            assert is_live or self._is_denied, "an outage failed liveness"
            self.outage_ends = 0
            self.kube.heal()
        if not self.operator.is_running:
            assert self._kills, "the operator ended by itself"
            self._kills = 0
            self.operator.start()

    def kill_operator(self):
        self._kills += 1
        self.operator.kill()

    def kill_operator_after_a_write(self):
        self.wire.lose_next_write(then=self.kill_operator)

    def lose_an_answer(self):
        self.wire.lose_next_write()

    def lag(self):
        self.wire.lag()

    def break_calls(self):
        self.wire.break_calls(self.random.choice(sorted(BROKEN)))

    def kill_platform(self):
        def write_until_it_dies():
            try:
                while True:
                    name = f"witness-{len(self.witnesses)}"
                    self.call(
                        "POST", f"{PACKAGES}/apply", package({"metadata.name": name})
                    ).checked()
                    self.witnesses.append(name)
            except (OSError, HTTPException):
                return

        writer, enough = threading.Thread(target=write_until_it_dies), len(self.witnesses) + 5
        writer.start()
        until(lambda: len(self.witnesses) >= enough, "some writes")
        self.platform.kill()
        writer.join()
        self.platform.start_and_wait()

    def restart_api_server(self):
        self.cluster.api_server.kill()
        self.cluster.start_api_server()

    def silence_watches(self):
        self.kube.silence_watches()

    def expire_watches(self):
        self._outage(on_watches(watch_error(410)), 1)

    def refuse_requests(self, seconds):
        """Only the watches, so that it goes on working from a stale cache; or else everything."""
        status = self.random.choice([403, 500, 503])
        fault = answer(status, {})
        self._is_denied = status == 403  # That is no outage, and the watches are dead.
        self._outage(self.random.choice([on_watches(fault), when(bool, fault)]), seconds)

    def _outage(self, fault, seconds):
        if not self.outage_ends or seconds > 60:
            self.kube.fault, self.outage_ends = fault, time.monotonic() + seconds
            self.kube.cut_watches()


def _is_live(operator):
    try:
        return web.call("GET", f"{operator.url}/healthz").status == 200
    except OSError:  # It is still starting.
        return True


@contextmanager
def world(folder, random):
    with local_stack(folder) as stack, ExitStack() as cleanup:
        yield World(stack, cleanup, random)
