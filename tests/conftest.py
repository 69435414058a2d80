import os
import subprocess
from contextlib import ExitStack, closing

import pytest
from hypothesis import HealthCheck, settings

from hack.postgres import postgres, sql
from hack.stack import local_stack
from hack.tools import program
from tests.support import in_process
from tests.support.backup import RESTORER
from tests.support.chart import WEB_VALUES
from tests.support.embedded import Embedded
from tests.support.proxy import proxy_to
from tests.support.team import Team
from tests.support.vendor import vendor_app

pytest_plugins = ["tests.support.selection"]

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--kind", action="store_true", help="run the scenarios on `make kind-up`")
    parser.addoption("--base", help="the image's base, in place of the Dockerfile's")


@pytest.fixture
def embedded(tmp_path):
    with closing(Embedded(tmp_path / "embedded").start()) as platform:
        yield platform


@pytest.fixture(scope="session")
def postgres_server(tmp_path_factory):
    with postgres(tmp_path_factory.mktemp("postgres"), fsync="off", jit="off") as server:
        yield server


@pytest.fixture
def postgres_url(postgres_server):
    url = postgres_server.new_database()
    yield url
    sql(postgres_server.url(), f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")


@pytest.fixture(params=["sqlite", "postgres"])
def database(request):
    """Postgres's URL, or None for SQLite. See `selection` for which of these are slow."""
    return request.getfixturevalue("postgres_url") if request.param == "postgres" else None


@pytest.fixture
def proxy(embedded):
    with proxy_to(embedded.url) as proxy:
        yield proxy


@pytest.fixture(scope="session")
def vendor(tmp_path_factory):
    with vendor_app(tmp_path_factory.mktemp("vendor")) as app:
        yield app


@pytest.fixture(scope="session")
def stack(tmp_path_factory):
    """The chart's CRDs, policies and RBAC. Each test brings an AgentPlatform of its own."""
    with local_stack(tmp_path_factory.mktemp("cluster")) as stack:
        values = {"platform": {"create": False}, "embedded": {"enabled": False}}
        stack.install({**values, "admission": {"restoreAccounts": [RESTORER]}, "web": WEB_VALUES})
        yield stack


@pytest.fixture(scope="session")
def cluster(stack):
    return stack.cluster


@pytest.fixture(scope="session")
def shared_operator(stack):
    return stack.operator()


@pytest.fixture
def operator(shared_operator):
    """Running, under the chart's ServiceAccount. A crash in its log fails the test."""
    if not shared_operator.is_running:
        shared_operator.start_and_wait()
    start = shared_operator.log.stat().st_size
    yield shared_operator
    assert shared_operator.crashes(start) == []


@pytest.fixture
def new_team(cluster):
    with ExitStack() as teams:

        def make(url, platform, name=None):
            return teams.enter_context(
                closing(Team(cluster, url, platform.key, platform.project, name))
            )

        yield make


@pytest.fixture
def team(operator, proxy, embedded, new_team):
    team = new_team(proxy.url, embedded)
    team.platform.becomes("Synced")
    return team


@pytest.fixture
def agentpkg(tmp_path):
    """Runs the command in this process, in an empty home."""
    return _in_home(tmp_path, in_process.like_a_process)


@pytest.fixture
def installed_agentpkg(tmp_path):
    """The same as a process of its own, for what only a process shows."""

    def run(*arguments, stdin, **where):
        command = [program("agentpkg"), *map(str, arguments)]
        return subprocess.run(
            command, input=stdin, capture_output=True, text=True, timeout=120, **where
        )

    return _in_home(tmp_path, run)


def _in_home(home, command):
    def run(*arguments, stdin="", **env):
        env = {"PATH": os.defpath, "HOME": str(home), **env}
        done = command(*arguments, stdin=stdin, env=env, cwd=home)
        assert "Traceback" not in done.stderr
        return done

    return run
