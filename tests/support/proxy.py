"""A loopback proxy that records requests, and can be told to fail in the ways that servers do.

A fault is an async function that takes an Exchange and gives the response.
"""

import asyncio
import json
import time
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field

import aiohttp
from aiohttp import web
from yarl import URL

from tests.support.background import entered, run

HOP_BY_HOP = {"host", "content-length", "transfer-encoding", "connection", "content-encoding"}


@dataclass
class Exchange:
    proxy: "Proxy"
    request: web.Request
    body: bytes
    at: float = field(default_factory=time.monotonic)
    is_silenced: bool = False

    @property
    def path(self):
        return self.request.path

    @property
    def is_write(self):
        return self.request.method != "GET"

    @property
    def is_watch(self):
        return "watch" in self.request.query

    @property
    def json(self):
        return json.loads(self.body)

    def upstream(self):
        return self.proxy.session.request(
            self.request.method,
            URL(self.proxy.target + self.request.raw_path, encoded=True),
            data=self.body or None,
            headers=_end_to_end(self.request.headers),
        )

    def hang_up(self):
        if self.request.transport:
            self.request.transport.abort()
        return web.Response()


class Proxy:
    def __init__(self, target):
        self.target, self.url, self.session = target, None, None
        self.seen, self.fault = [], forward

    @property
    def writes(self):
        return [exchange for exchange in self.seen if exchange.is_write]

    def heal(self):
        self.fault = forward

    def silence_watches(self):
        """The watches that are open stay open, and never say another word."""
        for exchange in self.seen:
            exchange.is_silenced = exchange.is_watch

    def cut_watches(self):
        async def cut():
            for exchange in self.seen:
                if exchange.is_watch:
                    exchange.hang_up()

        run(cut())

    async def handle(self, request):
        exchange = Exchange(self, request, await request.read())
        self.seen.append(exchange)
        return await self.fault(exchange)


@contextmanager
def proxy_to(target=None, upstream_tls=True, tls=None):
    """With no target, it is a server that does only what its fault says."""

    @asynccontextmanager
    async def serving():
        proxy, app = Proxy(target), web.Application(client_max_size=2**25)
        app.router.add_route("*", "/{path:.*}", proxy.handle)
        runner = web.AppRunner(
            app, access_log=None, shutdown_timeout=0.05, handler_cancellation=True
        )
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0, ssl_context=tls).start()
        proxy.url = f"http{'s' if tls else ''}://127.0.0.1:{runner.addresses[0][1]}"
        connector, timeout = aiohttp.TCPConnector(ssl=upstream_tls), aiohttp.ClientTimeout()
        async with aiohttp.ClientSession(connector=connector, timeout=timeout) as proxy.session:
            yield proxy
            await runner.cleanup()

    with entered(serving()) as proxy:
        yield proxy


def proxy_to_api(cluster):
    return proxy_to(cluster.url, upstream_tls=cluster.tls, tls=cluster.server_tls)


def _end_to_end(headers):
    return {name: value for name, value in headers.items() if name.lower() not in HOP_BY_HOP}


async def forward(exchange):
    try:
        async with exchange.upstream() as answer:
            response = web.StreamResponse(status=answer.status, headers=_end_to_end(answer.headers))
            await response.prepare(exchange.request)
            async for chunk in answer.content.iter_any():
                if exchange.is_silenced:
                    await hang(exchange)
                await response.write(chunk)
            return await hang(exchange) if exchange.is_silenced else response
    except (aiohttp.ClientError, ConnectionError):
        return exchange.hang_up()


def answer(status, body=None, **headers):
    async def fault(_exchange):
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        return web.json_response(body() if callable(body) else body, status=status, headers=named)

    return fault


def web_page(status=200):
    async def fault(_exchange):
        return web.Response(status=status, text="<h1>Sign in</h1>", content_type="text/html")

    return fault


def plain_text(status, text):
    async def fault(_exchange):
        return web.Response(status=status, text=text)

    return fault


async def hang(_exchange):
    await asyncio.Future()


def slowly(seconds):
    async def fault(exchange):
        await asyncio.sleep(seconds)
        return await forward(exchange)

    return fault


async def drop(exchange):
    return exchange.hang_up()


async def cut_short(exchange):
    response = web.StreamResponse(headers={"Content-Length": "500"})
    await response.prepare(exchange.request)
    await response.write(b'{"cut": "sh')
    exchange.hang_up()
    return response


async def endless(exchange):
    response = web.StreamResponse()
    await response.prepare(exchange.request)
    with suppress(ConnectionError):
        while True:
            await response.write(b" " * 2**20)
    return response


def lose_answer(then=lambda: None):
    """The request takes effect, `then` is called, and the caller hears nothing."""

    async def fault(exchange):
        with suppress(aiohttp.ClientError):
            async with exchange.upstream() as reply:
                await reply.read()
        then()
        return exchange.hang_up()

    return fault


def rewrite(change):
    async def fault(exchange):
        async with exchange.upstream() as reply:
            return web.json_response(change(await reply.json()), status=reply.status)

    return fault


def when(test, fault, times=float("inf")):
    async def chosen(exchange):
        nonlocal times
        if times > 0 and test(exchange):
            times -= 1
            return await fault(exchange)
        return await forward(exchange)

    return chosen


def on_writes(fault, times=float("inf")):
    return when(lambda exchange: exchange.is_write, fault, times)


def on_watches(fault):
    return when(lambda exchange: exchange.is_watch, fault)


def watch_error(code):
    """The API server reports these inside the stream."""
    return answer(200, {"type": "ERROR", "object": {"kind": "Status", "code": code}})
