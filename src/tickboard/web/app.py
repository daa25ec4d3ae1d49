"""The routes. They serve our own page, and may change with it."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from mimetypes import add_type
from pathlib import Path
from typing import Annotated, Any, TypeVar
from urllib.parse import quote

import msgspec
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Mount, Route, WebSocketRoute
from starlette.staticfiles import StaticFiles
from starlette.websockets import WebSocket

from tickboard.core.errors import TickboardError
from tickboard.core.files import MIB
from tickboard.web import games
from tickboard.web.commands import NO_ARGUMENTS, parse
from tickboard.web.guards import Guard, is_loopback
from tickboard.web.limits import Limits, Refusal
from tickboard.web.lobby import Lobby
from tickboard.web.seating import HUMAN
from tickboard.web.shelf import Shelf
from tickboard.web.sockets import Connection
from tickboard.web.store import Store
from tickboard.web.table import Services
from tickboard.web.workers import Workers

T = TypeVar("T")

_STATIC = Path(__file__).parent / "static"
_MOST_PLAYERS = 16

add_type("text/javascript", ".js")  # Windows may say text/plain, which modules refuse


class NewRoom(msgspec.Struct, forbid_unknown_fields=True):
    kind: str
    players: Annotated[list[str], msgspec.Meta(max_length=_MOST_PLAYERS)] = msgspec.field(
        default_factory=lambda: [HUMAN]
    )
    options: msgspec.Raw = NO_ARGUMENTS


class Remembered(msgspec.Struct, forbid_unknown_fields=True):
    keys: set[str] = set()


class Claim(msgspec.Struct, forbid_unknown_fields=True):
    key: str
    token: str


class Site:
    def __init__(
        self,
        host: str,
        data: Path,
        limits: Limits,
        warm_ahead: bool,
        shelf: Shelf,
        public_urls: Callable[[], list[str]],
    ) -> None:
        self._shelf, self._public_urls = shelf, public_urls
        self._limits, self._warm_ahead = limits, warm_ahead
        self._workers, self._store = Workers(), Store(data, limits)
        self.lobby = Lobby(Services(limits, self._workers, self._store, shelf))
        self.app = Starlette(
            routes=[
                Route("/api/limits", self._show_limits),
                Route("/api/choices", self._offer_choices, methods=["POST"]),
                Route("/api/rooms", self._open_room, methods=["POST"]),
                Route("/api/addresses", self._list_addresses),
                Route("/api/games", self._list_own_games),
                Route("/api/in-progress", self._list_in_progress, methods=["POST"]),
                Route("/api/discard", self._discard, methods=["POST"]),
                Route("/api/replays", self._list_replays),
                Route("/api/replays/{name}", self._download_replay),
                WebSocketRoute("/socket", self._connect),
                WebSocketRoute("/{elsewhere:path}", WebSocket.close),
                Mount("/", StaticFiles(directory=_STATIC, html=True)),
            ],
            middleware=[Middleware(Guard, host=host)],
            exception_handlers={TickboardError: _refuse, ClientDisconnect: _refuse},
            lifespan=self._lifespan,
        )

    @asynccontextmanager
    async def _lifespan(self, app: Starlette) -> AsyncIterator[None]:
        endless = self.lobby.close_empty_rooms(), self._shelf.watch(self._workers)
        chores = [asyncio.create_task(each) for each in endless]
        if self._warm_ahead:
            chores.append(asyncio.create_task(games.warm_all(self._workers)))
        try:
            yield
        finally:
            for chore in chores:
                chore.cancel()
            await self.lobby.close()
            await self._workers.close()

    async def _show_limits(self, request: Request) -> Response:
        return _json(self._limits)

    async def _offer_choices(self, request: Request) -> Response:
        wanted, chore = await self._body(request, NewRoom), self._workers.chore
        table_type = await games.table_type(wanted.kind, self._workers)
        options = await chore(parse, wanted.options, table_type.options_type)
        return _json(await chore(table_type.choices, options))

    async def _open_room(self, request: Request) -> Response:
        wanted = await self._body(request, NewRoom)
        room = await self.lobby.open(wanted.kind, wanted.players, wanted.options)
        seat = room.table.seating.claim()
        assert seat is not None
        return _json({"key": room.play_key, "token": room.table.seating[seat].token})

    async def _list_addresses(self, request: Request) -> Response:
        return _json(await self._workers.chore(self._public_urls))

    async def _list_own_games(self, request: Request) -> Response:
        return _json(await self._workers.chore(self._shelf.listing))

    async def _list_in_progress(self, request: Request) -> Response:
        """This machine's own browser sees every room; another only those that it has been in."""
        keys = (await self._body(request, Remembered)).keys
        hosts = request.client.host if request.client else "", request.url.hostname or ""
        return _json(await self.lobby.in_progress(None if all(map(is_loopback, hosts)) else keys))

    async def _discard(self, request: Request) -> Response:
        claim = await self._body(request, Claim)
        await self.lobby.discard(claim.key, claim.token)
        return _json(None)

    async def _body(self, request: Request, shape: type[T]) -> T:
        limit = self._limits.upload_bytes
        most = limit * 4 // 3 + self._limits.message_bytes  # a file comes as base64
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if max(len(body), int(request.headers.get("content-length", 0))) > most:
                raise Refusal(f"the upload is larger than the limit of {limit / MIB:g} MiB", 413)
        return parse(bytes(body), shape)

    async def _list_replays(self, request: Request) -> Response:
        replays = await self._workers.chore(self._store.replays)
        return _json(replays)

    async def _download_replay(self, request: Request) -> Response:
        name = request.path_params["name"]
        return Response(
            await self._workers.chore(self._store.read_replay, name),
            media_type="application/octet-stream",
            headers={"Content-Disposition": f"attachment; filename*=utf-8''{quote(name)}"},
        )

    async def _connect(self, socket: WebSocket) -> None:
        await Connection(socket, self._limits).serve(self.lobby)


def _json(contents: Any, status: int = 200) -> Response:
    return Response(msgspec.json.encode(contents), status, media_type="application/json")


async def _refuse(request: Request, error: Exception) -> Response:
    return _json({"error": str(error)}, error.status if isinstance(error, Refusal) else 400)
