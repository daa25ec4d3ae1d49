"""A short cut to and from a socket. Through ASGI, each message would wake a task."""

import asyncio
from collections.abc import Callable
from typing import Any

from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol
from websockets.frames import Frame, Opcode
from websockets.protocol import State

EXTENSION = "tickboard.wire"


def packet_of(text: bytes) -> bytes:
    """A server's messages are not masked, so the same bytes serve every page."""
    return Frame(Opcode.TEXT, text).serialize(mask=False)


class Wire(WebSocketsSansIOProtocol):
    """It offers itself to the application, as an extension in the scope."""

    transport: asyncio.Transport
    listener: Callable[[bytes], None] | None = None
    """While it is set, a message that comes alone goes to it. A burst takes the usual way."""

    def data_received(self, data: bytes) -> None:
        self._is_first = True
        super().data_received(data)

    def handle_text(self, event: Frame) -> None:
        is_first, self._is_first = self._is_first, False
        if self.listener and is_first and event.fin and self.queue.empty():
            self.listener(bytes(event.data))
        else:
            super().handle_text(event)

    async def run_asgi(self) -> None:
        extensions: dict[str, Any] = self.scope.setdefault("extensions", {})
        extensions[EXTENSION] = self
        await super().run_asgi()

    def send_now(self, packet: bytes) -> bool:
        """It refuses if the page is behind, or gone."""
        transport = self.transport
        if self.conn.state is not State.OPEN or transport.get_write_buffer_size():
            return False
        if transport.is_closing():
            return False
        transport.write(packet)
        return True
