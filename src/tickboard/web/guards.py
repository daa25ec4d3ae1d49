"""Keeps other sites out: they can make a browser call a local server, or rebind a name to it."""

import ipaddress
import socket
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_LOOPBACK_NAMES = {"localhost", "127.0.0.1", "::1"}
_RESPONSE_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


def as_address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    address = as_address(host)
    return address.is_loopback if address else host.lower() == "localhost"


class Guard:
    """Refuses a request whose Host is not this server, or whose Origin is not that Host."""

    def __init__(self, app: ASGIApp, host: str) -> None:
        self._app, self._is_private = app, is_loopback(host)
        self._names = {*_LOOPBACK_NAMES, host.lower()}
        if not self._is_private:
            machine = socket.gethostname().lower()
            self._names |= {machine, f"{machine}.local"}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_RESPONSE_HEADERS)
            await send(message)

        objection = scope["type"] != "lifespan" and self._objection(Headers(scope=scope))
        if not objection:
            await self._app(scope, receive, send_with_headers if scope["type"] == "http" else send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})  # before the handshake, this is a 403
        else:
            await PlainTextResponse(objection, 403)(scope, receive, send_with_headers)

    def _objection(self, headers: Headers) -> str | None:
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        if not self._is_ours(host):
            return "The Host header does not name this server. Use the address that it printed."
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            return "The request comes from another site's page."
        return None

    def _is_ours(self, host: str) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            return False
        # An address can't be rebound, so an open server answers to any.
        return name in self._names or (not self._is_private and as_address(name) is not None)
