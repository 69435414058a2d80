"""A company's HTTPS proxy. Whichever host is asked for, it connects to that port on loopback."""

import asyncio
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field

from tests.support.background import entered


@dataclass
class Tunnel:
    url: str = ""
    # The head of each CONNECT request.
    seen: list = field(default_factory=list)
    refuses: bool = False

    async def handle(self, reader, writer):
        self.seen.append(head := (await reader.readuntil(b"\r\n\r\n")).decode())
        if self.refuses:
            writer.write(b"HTTP/1.1 407 No\r\nContent-Length: 0\r\n\r\n")
            return writer.close()
        port = int(head.split()[1].rpartition(":")[2])
        upstream_reader, upstream_writer = await asyncio.open_connection("127.0.0.1", port)
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        return await asyncio.gather(_copy(reader, upstream_writer), _copy(upstream_reader, writer))


async def _copy(reader, writer):
    with suppress(ConnectionError):
        while data := await reader.read(2**16):
            writer.write(data)
            await writer.drain()
    writer.close()


def tunnel():
    @asynccontextmanager
    async def serving():
        proxy = Tunnel()
        server = await asyncio.start_server(proxy.handle, "127.0.0.1")
        proxy.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        yield proxy
        server.close()

    return entered(serving())
