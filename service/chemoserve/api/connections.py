"""uvicorn's HTTP protocol, with one system call for each reply.

By itself it sends a reply's head and body apart, and each wakes the client, which costs a small prediction about
a tenth of its time. This relies only on asyncio's interfaces of a protocol and a transport.
"""

import asyncio
from typing import Any, cast

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

_MOST_HELD = 65_536  # bytes; anything longer goes straight through, so that flow control sees it


class _Corked:
    """A transport that holds short writes until the event loop's turn is over."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport, self._held, self._loop = transport, b"", asyncio.get_running_loop()
        self.is_closing = transport.is_closing

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def write(self, data: bytes) -> None:
        if len(self._held) + len(data) > _MOST_HELD:
            self._flush()
            self._transport.write(data)
            return
        if not self._held:
            self._loop.call_soon(self._flush)
        self._held += data

    def close(self) -> None:
        self._flush()
        self._transport.close()

    def _flush(self) -> None:
        held, self._held = self._held, b""
        if held and not self.is_closing():
            self._transport.write(held)


class HttpConnection(HttpToolsProtocol):
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(cast(asyncio.Transport, _Corked(transport)))
