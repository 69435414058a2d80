"""The proxy between the operator and the platform: it breaks calls, and notes what got through."""

from collections import defaultdict

import aiohttp
from aiohttp import web

from agentpackage.core.data import at
from tests.support.proxy import answer, cut_short, drop, endless, web_page

BROKEN = {
    "429": answer(429, {}, Retry_After="1"),
    "500": answer(500, {}),
    "HTML 502": web_page(502),
    "HTML 200": web_page(200),
    "cut short": cut_short,
    "endless": endless,
    "dropped": drop,
}


class Wire:
    def __init__(self, random):
        self._random = random
        # By agent: each document that the platform may have taken, and each that it acknowledged.
        self.delivered, self.acknowledged = defaultdict(list), defaultdict(list)
        self._fault, self._times = None, 0
        self._after_write = []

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
        if self._times > 0:
            self._times -= 1
            return await self._fault(exchange)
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
        if exchange.is_write and self._after_write:
            self._after_write.pop()()
            return exchange.hang_up()
        return web.Response(status=reply.status, body=body, content_type="application/json")
