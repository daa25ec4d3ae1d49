"""A short cut to a page's socket. Through ASGI, each message would wake a task of its own."""

import asyncio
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
