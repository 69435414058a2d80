"""`helm install` with no values. Each team may edit, or approve, only in its own namespace."""

from contextlib import ExitStack

import pytest

from hack.stack import local_stack
from tests.support.company import Company, Department
from tests.support.proxy import proxy_to


@pytest.fixture(scope="session")
def default_install(tmp_path_factory):
    with ExitStack() as cleanup:
        stack = cleanup.enter_context(local_stack(tmp_path_factory.mktemp("defaults")))
        yield Company(stack, cleanup.enter_context(proxy_to(stack.platform_url)))


@pytest.fixture
def company(default_install):
    operator = default_install.operator
    start = operator.log.stat().st_size
    default_install.proxy.seen.clear()
    yield default_install
    default_install.proxy.heal()
    if not operator.is_running:
        operator.start_and_wait()
    assert operator.crashes(start) == []


@pytest.fixture
def a(company):
    return Department(company)


@pytest.fixture
def b(company):
    return Department(company)
