"""Listening: the table's site on a port."""

import errno
import socket
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import uvicorn

from tickboard.core.checks import check_int
from tickboard.core.errors import TickboardError
from tickboard.web.addresses import public_urls, url_of
from tickboard.web.app import Site
from tickboard.web.guards import as_address
from tickboard.web.limits import Limits
from tickboard.web.shelf import Shelf
from tickboard.web.store import data_folder
from tickboard.web.wire import Wire

DEFAULT_PORT = 8425
_OVERSIZE_FACTOR = 16
"""A message up to this many times the limit is read, so that its sender can be told why not."""
_SEND_BUFFER_BYTES = 64 * 1024
"""Left to itself the system queues megabytes, which for a slow page is minutes of old states."""


class Server:
    """It listens as soon as it is made. Without a port it takes the usual one, or any free one."""

    def __init__(
        self,
        host: str = "127.0.0.1",
        port: int | None = None,
        *,
        data: Path | None = None,
        limits: Limits | None = None,
        warm_ahead: bool = True,
        games: Sequence[str] = (),
        options: Mapping[str, Any] | None = None,
    ) -> None:
        """`games` are users' own, as `FILE.py:name`, and `options` are for those."""
        limits, shelf = limits or Limits(), Shelf(games, options)
        self._host = host
        self._socket = _listen(host, port)
        self.site = Site(host, data or data_folder(), limits, warm_ahead, shelf, self.public_urls)
        self.port: int = self._socket.getsockname()[1]
        address = as_address(host)
        shown = "localhost" if address and address.is_unspecified else host
        self.url = url_of(shown, self.port)
        config = uvicorn.Config(
            self.site.app,
            log_level="warning",
            proxy_headers=False,
            ws=Wire,
            ws_max_size=limits.message_bytes * _OVERSIZE_FACTOR,
            ws_per_message_deflate=False,  # it would compress each frame again for every page
            timeout_graceful_shutdown=1,
        )
        self._uvicorn = uvicorn.Server(config)

    def public_urls(self) -> list[str]:
        """Where other machines can reach it, the likeliest first."""
        return public_urls(self._host, self.port)

    def run(self) -> None:
        """Serve until Ctrl-C."""
        with self._socket:
            self._uvicorn.run([self._socket])

    @contextmanager
    def in_background(self) -> Iterator["Server"]:
        thread = threading.Thread(target=self.run, name="table server")
        thread.start()
        try:
            yield self
        finally:
            self._uvicorn.should_exit = True
            thread.join()


def _listen(host: str, port: int | None) -> socket.socket:
    wanted = DEFAULT_PORT if port is None else check_int("the port", port, 0, 65535)
    if not host.strip():
        raise TickboardError("the host is empty; to listen on every address, give 0.0.0.0")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, wanted), family=family)
    except (OSError, TypeError) as error:
        if port is None and getattr(error, "errno", None) == errno.EADDRINUSE:
            return _listen(host, 0)
        raise TickboardError(f"can't listen on {host}, port {wanted}: {error}") from None
    # Connections inherit these.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SEND_BUFFER_BYTES)
    return listener
