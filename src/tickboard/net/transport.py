"""How datagrams travel: the interface, and UDP."""

import ipaddress
import socket
from collections.abc import Hashable
from contextlib import suppress
from typing import Any, Protocol

from tickboard.core.checks import check_type, quoted
from tickboard.core.errors import InvalidArgument
from tickboard.net.errors import NetError
from tickboard.net.messages import MAX_DATAGRAM_BYTES

LOOPBACK = "127.0.0.1"

_MAX_PORT = 65535
_BUFFER_BYTES = 2**20


class Transport(Protocol):
    """What carries a session's packets. They may be lost, repeated or reordered.

    Implement it to play over something other than UDP. No method may block.
    """

    @property
    def address(self) -> Any:
        """What a guest gives to reach this end."""

    def send(self, data: bytes, to: Any) -> None:
        """Send a packet to an address without waiting. It may be lost, late or repeated."""

    def receive(self) -> tuple[bytes, Hashable] | None:
        """A datagram and its sender, or None if none is waiting."""

    def close(self) -> None:
        """Release the socket, or whatever carries the packets."""


class Udp:
    """A UDP socket at `HOST:PORT`. The host defaults to loopback, and the port to any free one."""

    def __init__(self, listen: str = LOOPBACK) -> None:
        family, address = resolve(listen)
        try:
            self._socket = socket.socket(family, socket.SOCK_DGRAM)
            self._socket.setblocking(False)
            self._bind(address)
        except OSError as error:
            raise NetError(f"can't listen on {listen}: {error.strerror}") from None
        self.address = spell(*self._socket.getsockname()[:2])

    def _bind(self, address: Any) -> None:
        with suppress(OSError):  # a smaller buffer only loses more of a burst
            self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _BUFFER_BYTES)
        try:
            self._socket.bind(address)
        except OSError:
            self._socket.close()
            raise

    def send(self, data: bytes, to: Any) -> None:
        with suppress(OSError):  # a full buffer or a missing route is one more lost datagram
            self._socket.sendto(data, to)

    def receive(self) -> tuple[bytes, Hashable] | None:
        try:
            return self._socket.recvfrom(MAX_DATAGRAM_BYTES + 1)
        except BlockingIOError:
            return None
        except OSError:  # how Windows tells of an oversized datagram, or of a peer's closed port
            return b"", None

    def close(self) -> None:
        self._socket.close()


def dial(address: str) -> tuple[Udp, Any]:
    """A socket that can reach a host, on loopback if that will do, and the host's address."""
    family, found = resolve(address)
    if not found[1]:
        raise InvalidArgument(f"the address {quoted(address)} needs a port, as in {LOOPBACK}:7777")
    target = ipaddress.ip_address(found[0])
    if target.is_unspecified:
        raise InvalidArgument(f"{found[0]} is no address to join: give the host machine's own")
    loopback, anywhere = ("::1", "::") if family == socket.AF_INET6 else (LOOPBACK, "0.0.0.0")
    return Udp(spell(loopback if target.is_loopback else anywhere, 0)), found


def spell(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def split(address: str) -> tuple[str, int]:
    """The parts of `HOST:PORT`, `[IPV6]:PORT`, `HOST` or `:PORT`. A missing port is 0."""
    text = check_type("an address", address, str).strip()
    host, colon, port = text.rpartition(":")
    if not colon or (":" in host and not host.endswith("]")):
        host, port = text, "0"
    if not (port.isascii() and port.isdigit() and len(port) <= 5 and int(port) <= _MAX_PORT):
        raise InvalidArgument(f"the port in {quoted(address)} must be from 0 to {_MAX_PORT}")
    if host.isdigit():  # the resolver would take it for an address
        raise InvalidArgument(f"an address is HOST:PORT, as in {LOOPBACK}:7777, not {quoted(text)}")
    return host.strip("[]") or LOOPBACK, int(port)


def resolve(address: str) -> tuple[socket.AddressFamily, Any]:
    host, port = split(address)
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_DGRAM)
    except (OSError, ValueError):
        raise InvalidArgument(f"no machine called {quoted(host)} was found") from None
    # IPv4 first, so that "localhost" finds a host that listens at its default.
    family, *_, resolved = min(found, key=lambda entry: entry[0] != socket.AF_INET)
    return family, resolved
