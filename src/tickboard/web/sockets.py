"""One page's connection: commands come in, and replies and the latest state go out."""

import asyncio
import inspect
import time
from collections import deque
from collections.abc import Awaitable
from contextlib import suppress
from functools import cache
from typing import Any

import msgspec
from starlette.websockets import WebSocket, WebSocketDisconnect

from tickboard.web.commands import NO_ARGUMENTS, find_command, parse
from tickboard.web.frames import Frame
from tickboard.web.limits import Limits, Refusal
from tickboard.web.lobby import Lobby
from tickboard.web.rooms import Room, explain
from tickboard.web.wire import EXTENSION, Wire

_HELLO_SECONDS = 10
_FAREWELL_SECONDS = 2
_BURST_SECONDS = 2
_MOST_UNSENT_REPLIES = 256
_is_slow = cache(inspect.iscoroutinefunction)


class Hello(msgspec.Struct, forbid_unknown_fields=True):
    key: str
    name: str = ""
    token: str = ""
    if_away: bool = False


class Request(msgspec.Struct, forbid_unknown_fields=True):
    do: str
    args: msgspec.Raw = NO_ARGUMENTS
    id: int | None = None
    """Without one, only a refusal is answered."""


class Allowance:
    """So many messages a second, which may come in short bursts."""

    def __init__(self, rate: int) -> None:
        self._rate, self._most = rate, float(rate * _BURST_SECONDS)
        self._left, self._when = self._most, time.monotonic()

    def spend(self) -> None:
        before, self._when = self._when, time.monotonic()
        self._left = min(self._most, self._left + (self._when - before) * self._rate) - 1
        if self._left < 0:
            raise Refusal(f"too many messages: the limit is {self._rate} a second")


class Connection:
    """The room never waits for it. States are not queued: a slow page skips to the newest."""

    def __init__(self, socket: WebSocket, limits: Limits) -> None:
        self._socket, self._limits = socket, limits
        self._allowance = Allowance(limits.messages_per_second)
        self._replies: deque[dict[str, Any]] = deque(maxlen=_MOST_UNSENT_REPLIES)
        self._news = asyncio.Event()
        self._farewell: str | None = None
        self._seat: int | None = None
        self._wire: Wire = socket.scope["extensions"][EXTENSION]
        self._shown, self._is_idle = Frame({}), False
        self._slow_commands: dict[str, asyncio.Task[None]] = {}

    def wake(self) -> None:
        self._is_idle = False
        self._news.set()

    def follow(self, earlier: Frame, frame: Frame, packet: bytes) -> None:
        """`packet` leads from one frame to the next. A page that is up to date gets it at once."""
        if self._is_idle and self._shown is earlier and self._wire.send_now(packet):
            self._shown = frame
        else:
            self.wake()

    def dismiss(self, reason: str) -> None:
        self._farewell, self._seat = reason, None
        self.wake()

    async def serve(self, lobby: Lobby) -> None:
        await self._socket.accept()
        try:
            hello = parse(await asyncio.wait_for(self._receive(), _HELLO_SECONDS), Hello)
            await self._visit(await lobby.reach(hello.key), hello)
        except (WebSocketDisconnect, TimeoutError):
            pass
        except Exception as error:
            with suppress(WebSocketDisconnect, RuntimeError, TimeoutError):
                async with asyncio.timeout(_FAREWELL_SECONDS):
                    await self._send({"type": "closed", "reason": explain(error)})
                    await self._socket.close()

    async def _visit(self, room: Room, hello: Hello) -> None:
        self._seat = room.admit(self, hello.key, hello.token, hello.if_away)
        self._welcome(room, hello)
        halves = [asyncio.create_task(half(room)) for half in (self._read, self._write)]
        try:
            done, _ = await asyncio.wait(halves, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for half in halves:
                half.cancel()
            room.release(self)
        for error in [half.exception() for half in done]:
            if error:
                raise error

    def _welcome(self, room: Room, hello: Hello) -> None:
        seating, seat = room.table.seating, self._seat
        if seat is not None:
            room.table.rename(seat, hello.name)
        self._reply(
            type="welcome",
            kind=room.kind,
            seat=seat,
            token=None if seat is None else seating[seat].token,
            watch_key=room.watch_key,
            seated_elsewhere=seat is None and seating.holder_of(hello.token) is not None,
        )

    async def _receive(self) -> bytes:
        message = await self._socket.receive()
        if message["type"] == "websocket.disconnect":
            raise WebSocketDisconnect
        return self._admitted(message.get("bytes") or (message.get("text") or "").encode())

    def _admitted(self, data: bytes) -> bytes:
        self._allowance.spend()
        if len(data) > self._limits.message_bytes:
            raise Refusal(f"a message passed the limit of {self._limits.message_bytes // 1024} KiB")
        return data

    async def _read(self, room: Room) -> None:
        def hear_at_once(data: bytes) -> None:
            try:
                self._hear(room, self._admitted(data))
            except Refusal as refusal:
                self.dismiss(str(refusal))

        self._wire.listener = hear_at_once
        try:
            while True:
                self._hear(room, await self._receive())
                await asyncio.sleep(0)  # a burst of messages takes turns with the other rooms
        finally:
            self._wire.listener = None

    def _hear(self, room: Room, data: bytes) -> None:
        number = None
        try:
            request = parse(data, Request)
            number = request.id
            self._obey(room, request)
        except Exception as error:
            self._reply(type="reply", id=number, error=explain(error))

    def _obey(self, room: Room, request: Request) -> None:
        if self._seat is None:
            raise Refusal("spectators can only watch")
        method, arguments = find_command(room.table, request.do, request.args)
        if not _is_slow(method.__func__):
            self._answer(room, request, method(self._seat, **arguments))
        elif (earlier := self._slow_commands.get(request.do)) and not earlier.done():
            raise Refusal("the table is still working on your last request")
        else:
            work = method(self._seat, **arguments)
            self._slow_commands[request.do] = room.spawn(self._answer_later(room, request, work))

    async def _answer_later(self, room: Room, request: Request, work: Awaitable[Any]) -> None:
        try:
            self._answer(room, request, await work)
        except Exception as error:
            self._reply(type="reply", id=request.id, error=explain(error))

    def _answer(self, room: Room, request: Request, result: Any) -> None:
        if request.id is not None:
            self._reply(type="reply", id=request.id, result=result)
        room.changed_by_command()

    def _reply(self, **message: Any) -> None:
        self._replies.append(message)
        self.wake()

    async def _write(self, room: Room) -> None:
        await self._send(self._replies.popleft())  # the welcome
        while await self._news.wait():
            self._news.clear()
            if self._farewell:
                raise Refusal(self._farewell)
            # A reply follows the state that its command led to.
            replies = [self._replies.popleft() for _ in range(len(self._replies))]
            frame = room.frame(self._seat)
            if update := frame.update_from(self._shown):
                await self._socket.send_text(update)
            self._shown = frame
            for reply in replies:
                await self._send(reply)
            self._is_idle = not self._news.is_set()

    async def _send(self, message: dict[str, Any]) -> None:
        await self._socket.send_text(msgspec.json.encode(message).decode())
