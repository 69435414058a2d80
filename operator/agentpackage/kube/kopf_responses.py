"""Stands between the API server and kopf's decoder, which one deep or huge object would break."""

import json
import time
from collections.abc import AsyncIterator, Callable
from typing import Any, cast

import aiohttp

from agentpackage.core.data import Json
from agentpackage.kube.decoding import DEEPEST, brackets, decode

# Gives an object without its bulk, if it has any.
Shrink = Callable[[Json], Json]


class Response(aiohttp.ClientResponse):
    """A page of a list is read and decoded before kopf asks for it."""

    page: Json = None

    async def json(self, **options: Any) -> Any:
        page, self.page = self.page, None
        return await super().json(**options) if page is None else page


class Events:
    """Takes the place of a watch's stream. It gives whole lines, each of them safe to decode."""

    def __init__(
        self, stream: aiohttp.StreamReader, shrink: Shrink, lasted: Callable[[float], None]
    ) -> None:
        self._stream, self._shrink, self._lasted = stream, shrink, lasted

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    @classmethod
    def install(
        cls, response: aiohttp.ClientResponse, shrink: Shrink, lasted: Callable[[float], None]
    ) -> None:
        response.content = cast(aiohttp.StreamReader, cls(response.content, shrink, lasted))

    async def iter_chunked(self, _size: int) -> AsyncIterator[bytes]:
        opened_at, unfinished = time.monotonic(), list[bytes]()
        async for chunk in self._stream.iter_any():
            *ends, rest = chunk.split(b"\n")
            for end in ends:
                line, unfinished = b"".join([*unfinished, end]), []
                if not line.startswith(b'{"type":"ERROR"'):
                    self._lasted(opened_at)
                yield await self._safe(line) + b"\n"
            unfinished.append(rest)
        self._lasted(opened_at)
        yield b"".join(unfinished)

    async def _safe(self, line: bytes) -> bytes:
        if brackets(line) < 2 * DEEPEST:
            return line
        event = await decode(line)
        return json.dumps({**event, "object": self._shrink(event["object"])}).encode()
