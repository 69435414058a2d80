"""The proxy between the operator and the platform: it breaks calls, and notes what got through."""

import re
import time
from collections import defaultdict

import aiohttp
from aiohttp import web

from agentpackage.core.data import at
from agentpackage.core.switching_off import PAUSES
from tests.support.habits import LAG_SECONDS
from tests.support.hostile import MARK
from tests.support.proxy import answer, cut_short, drop, endless, forward, web_page

BROKEN = {
    "429": answer(429, {}, Retry_After="1"),
    "500": answer(500, {}),
    "HTML 502": web_page(502),
    "HTML 200": web_page(200),
    "cut short": cut_short,
    "endless": endless,
    "dropped": drop,
}


def _agent_in(exchange):
    found = re.search(r"agent-\d+", exchange.path + exchange.body.decode())
    return found and found[0]


def _response(status, body, headers):
    etag = {"ETag": headers["ETag"]} if "ETag" in headers else {}
    return web.Response(status=status, body=body, content_type="application/json", headers=etag)


class Wire:
    def __init__(self, random):
        self._random = random
        # By agent: each document that the platform may have taken, and each that it acknowledged.
        self.delivered, self.acknowledged = defaultdict(list), defaultdict(list)
        self._fault, self._times = None, 0
        self._after_write = []
        self._answers, self._lags_until, self._written_at = {}, 0, {}

    def lag(self):
        """For some seconds, an agent that was just written reads as it did before."""
        self._lags_until = time.monotonic() + 5

    def was_reading_back(self, agent, moment):
        """Whether the operator may still have been reading back its last write to the agent."""
        return agent in self._written_at and 0 < moment - self._written_at[agent] < sum(PAUSES)

    def break_calls(self, name):
        self._fault, self._times = (
            BROKEN[name],
            1 if name == "endless" else self._random.randint(1, 6),
        )

    def lose_next_write(self, then=lambda: None):
        self._after_write.append(then)

    def heal(self):
        self._times, self._after_write = 0, []

    async def __call__(self, exchange):
        if MARK in exchange.path + exchange.body.decode():  # It must not use up the faults.
            return await forward(exchange)
        if self._times > 0:
            self._times -= 1
            return await self._fault(exchange)
        now, agent = time.monotonic(), _agent_in(exchange)
        if exchange.is_write:
            self._written_at[agent] = now
        elif now < min(self._lags_until, self._written_at.get(agent, 0) + LAG_SECONDS) and (
            stale := self._answers.get(exchange.request.raw_path)
        ):
            return _response(*stale)
        document = (
            exchange.json
            if exchange.path.endswith(("/apply", "/v1/agents")) and exchange.is_write
            else None
        )
        name = at(document, "metadata.name") or at(document, "id")
        if document:
            self.delivered[name].append(document)
        try:
            async with exchange.upstream() as reply:
                body = await reply.read()
        except aiohttp.ClientError as error:
            if document and isinstance(error, aiohttp.ClientConnectorError):
                self.delivered[name].remove(document)
            return exchange.hang_up()
        if document:
            self.acknowledged[name].append(document) if reply.ok else self.delivered[name].remove(
                document
            )
        self._answers[exchange.request.raw_path] = reply.status, body, reply.headers
        if exchange.is_write and self._after_write:
            self._after_write.pop()()
            return exchange.hang_up()
        return _response(reply.status, body, reply.headers)
