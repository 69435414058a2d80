"""Decodes what the API server sends, whatever it has admitted.

It stores objects nested 10,000 deep, which no decoder of ours can read, and a page of 500 large
ones would take gigabytes.
"""

import asyncio
import re
from collections.abc import Awaitable, Callable

import aiohttp
from pydantic_core import from_json

from agentpackage.core.data import MAX_DEPTH, Json

# Far enough beyond our own limit that what is cut here is still refused for its depth.
DEEPEST = 3 * MAX_DEPTH
# A page beyond either is asked for again, with fewer objects.
MOST_PAGE_BYTES, MOST_PAGE_BRACKETS = 6 * 2**20, 300_000

_TOKEN = re.compile(rb'"[^"\\]*(?:\\.[^"\\]*)*"|[\[{]|[\]}]')


def brackets(data: bytes) -> int:
    """The most objects and lists that it can hold, and so the deepest that it can be."""
    return data.count(b"{") + data.count(b"[")


async def decode(data: bytes) -> Json:
    try:
        return from_json(data)  # It takes half of the time that `json` does.
    except ValueError:
        return from_json(await asyncio.to_thread(_shallow, data))


def _shallow(data: bytes) -> bytes:
    """With an empty list in the place of whatever lies too deep."""
    kept, depth, start = [], 0, 0
    for token in _TOKEN.finditer(data):
        if token[0] in b"[{":
            depth += 1
            if depth == DEEPEST:
                kept.append(data[start : token.start()] + b"[]")
        elif token[0] in b"]}":
            if depth == DEEPEST:
                start = token.end()
            depth -= 1
    return b"".join([*kept, data[start:]])


class Pages:
    """Reads lists in pages that fit in memory. Kubernetes limits only their objects."""

    def __init__(self, most: int) -> None:
        self._most = self._size = most

    async def fetch(
        self, send: Callable[[int], Awaitable[aiohttp.ClientResponse]]
    ) -> tuple[aiohttp.ClientResponse, bytes]:
        """`send` asks for the next page, with this many objects."""
        while True:
            response = await send(self._size)
            if (data := await self._read(response)) is not None:
                break
            self._size = max(self._size // 4, 1)
        if len(data) < MOST_PAGE_BYTES // 2 and brackets(data) < MOST_PAGE_BRACKETS // 2:
            self._size = min(2 * self._size, self._most)
        return response, data

    async def _read(self, response: aiohttp.ClientResponse) -> bytes | None:
        if not response.ok:
            return await response.read()
        chunks, size, count = [], 0, 0
        async with response:
            async for chunk in response.content.iter_any():
                chunks.append(chunk)
                size, count = size + len(chunk), count + brackets(chunk)
                if self._size > 1 and (size > MOST_PAGE_BYTES or count > MOST_PAGE_BRACKETS):
                    response.close()
                    return None
        return b"".join(chunks)
