from contextlib import ExitStack, asynccontextmanager

import pytest

from agentpackage.transport.budget import Budget
from agentpackage.transport.http import FixedKey, Http, open_session
from tests.support.background import entered


@pytest.fixture
def http():
    @asynccontextmanager
    async def opened(url, key):
        async with open_session() as session:
            yield Http(session, url, FixedKey(key), Budget(1000))

    with ExitStack() as stack:
        yield lambda url, key="example-admin-key": stack.enter_context(entered(opened(url, key)))
