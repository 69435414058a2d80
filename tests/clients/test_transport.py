import pytest

from agentpackage.core.interfaces import PlatformError, UnauthorizedError
from agentpackage.transport.budget import Budget
from tests.support.background import Blocking, run
from tests.support.proxy import answer, cut_short, drop, endless, lose_answer, on_writes, proxy_to


@pytest.fixture
def server():
    with proxy_to() as server:
        yield server


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (answer(500), "HTTP 500"),
        (cut_short, "broke off"),
        (drop, "broke off"),
        (endless, "more than 32 MiB"),
    ],
)
def test_a_broken_answer_is_a_platform_error(http, server, fault, words):
    server.fault = fault
    with pytest.raises(PlatformError, match=words):
        Blocking(http(server.url)).get("x")


def test_a_key_does_not_follow_a_redirect(http, server, proxy):
    server.fault = answer(307, Location=f"{proxy.url}/elsewhere")
    with pytest.raises(PlatformError, match="redirects"):
        Blocking(http(server.url)).post("x", {})
    assert proxy.seen == []


def test_a_key_cannot_add_a_header(http, server):
    with pytest.raises(UnauthorizedError):
        Blocking(http(server.url, "key\r\nX-Evil: 1")).get("x")
    assert server.seen == []


@pytest.mark.parametrize(
    ("header", "least", "most"),
    [("120", 100, 120), ("99999", 280, 300), ("Fri, 01 Jan 2100 00:00:00 GMT", 280, 300)],
)
def test_retry_after_holds_back_every_write_and_all_routine_work(http, server, header, least, most):
    server.fault, client = answer(429, Retry_After=header), http(server.url)
    for words in ("HTTP 429", "asked for a pause"):
        with pytest.raises(PlatformError, match=words):
            Blocking(client).post("x", {})
    assert len(server.seen) == 1
    assert least < client.budget.slack_in() <= most + 1


def test_an_idempotency_key_is_reused_only_for_a_retry_of_the_same_bytes(http, proxy):
    proxy.fault, client = on_writes(lose_answer(), times=1), Blocking(http(proxy.url))
    for _ in range(2):
        client.post("v1/agents", {"a": 1}, idempotency_key=True)
    lost, retry, another = (write.request.headers["Idempotency-Key"] for write in proxy.writes)
    assert lost == retry != another


def test_routine_work_leaves_half_the_budget_to_edits():
    async def spend_while_there_is_slack():
        budget, spent = Budget(20), 0
        while not budget.slack_in():
            await budget.spend(urgent=False)
            spent += 1
        return spent

    assert 10 <= run(spend_while_there_is_slack()) < 20
