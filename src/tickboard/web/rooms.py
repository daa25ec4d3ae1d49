"""Rooms: a table, its invitations, and the pages that are looking at it."""

import asyncio
import logging
import time
from collections.abc import Coroutine, Sequence
from typing import Any, Protocol

import msgspec

from tickboard.core.errors import TickboardError
from tickboard.web import games
from tickboard.web.commands import parse
from tickboard.web.frames import Frame
from tickboard.web.limits import Refusal
from tickboard.web.seating import HUMAN, new_key
from tickboard.web.table import Services, Table

log = logging.getLogger("tickboard.web")


class Visitor(Protocol):
    def wake(self) -> None: ...
    def dismiss(self, reason: str) -> None: ...


def explain(error: BaseException) -> str:
    """What to tell a player. An error that we did not raise on purpose goes to the log."""
    if isinstance(error, TickboardError):
        return str(error)
    log.error("a table failed", exc_info=error)
    return "something went wrong at this table; the server's log has the details"


class Room:
    def __init__(self, kind: str, table: Table) -> None:
        self.kind, self.table = kind, table
        self.play_key, self.watch_key = new_key(), new_key()
        self.empty_since: float | None = time.monotonic()
        self._visitors: dict[Visitor, int | None] = {}
        self._frames: dict[int | None, Frame] = {}
        self._tasks: set[asyncio.Task[Any]] = set()
        self._started = False
        table.host = self
        self.spawn(table.get_ready())

    def admit(self, visitor: Visitor, key: str, token: str, if_away: bool) -> int | None:
        """The visitor's seat: that of its token, or an open one; or None to watch.

        With `if_away` the token counts only while no other page is using it.
        """
        table, most = self.table, self.table.limits.sockets_per_room
        seat = table.seating.holder_of(token) if key == self.play_key else None
        if seat is not None and if_away and table.seating[seat].sockets:
            seat = None
        # Spectators can't crowd out a player who comes back.
        if len(self._visitors) >= most and (seat is None or table.seating[seat].sockets):
            raise Refusal(f"this room is full: the limit is {most} players and spectators")
        if seat is None and key == self.play_key:
            seat = table.seating.claim(or_vacated=table.drop_in)
        self._visitors[visitor], self.empty_since = seat, None
        self._count_socket(seat, 1)
        return seat

    def release(self, visitor: Visitor) -> None:
        if visitor in self._visitors:
            self._count_socket(self._visitors.pop(visitor), -1)
            if not self._visitors:
                self.empty_since = time.monotonic()

    def _count_socket(self, seat: int | None, change: int) -> None:
        if seat is not None:
            place = self.table.seating[seat]
            was_here, place.sockets = place.sockets > 0, place.sockets + change
            if was_here != (place.sockets > 0):
                self.table.seat_changed(seat, not was_here)
        self.changed()

    def changed(self) -> None:
        self._frames.clear()
        for visitor in self._visitors:
            visitor.wake()
        self.table.stirred.set()
        if not self._started and self.table.has_started:
            self._started = True
            self.spawn(self.table.run())

    def changed_by_command(self) -> None:
        """While a clock runs, the next tick shows it, so that frames stay evenly spaced."""
        if self._started and self.table.is_ticking:
            self.table.stirred.set()
        else:
            self.changed()

    def frame(self, seat: int | None) -> Frame:
        table = self.table
        audience = seat if table.is_private else None
        if audience not in self._frames:
            room = {
                "seats": table.seating.describe(),
                "spectators": sum(seat is None for seat in self._visitors.values()),
                "waiting": table.is_waiting,
                "has_room": bool(table.seating.free(or_vacated=table.drop_in)),
                "ready": table.is_ready,
                "compiling": table.compiling,
                "solo": table.seating.is_solo(),
                "saved_as": table.saved_as,
                "notice": table.notice,
            }
            self._frames[audience] = Frame({**table.state(audience), "room": room})
        return self._frames[audience]

    def spawn(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        """Start a task that ends with the room."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._finished)
        return task

    def _finished(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            self.table.notice = explain(error)
            self.changed()

    def close(self, reason: str) -> None:
        self._started = True
        for task in self._tasks:
            task.cancel()
        for visitor in self._visitors:
            visitor.dismiss(reason)
        del self.table.host  # without the cycle, the game is freed at once


class Lobby:
    """All the rooms of one server."""

    def __init__(self, services: Services) -> None:
        self._services, self._limits = services, services.limits
        self._by_key: dict[str, Room] = {}
        self._opening = 0

    @property
    def rooms(self) -> set[Room]:
        return set(self._by_key.values())

    def find(self, key: str) -> Room:
        if key not in self._by_key:
            raise Refusal("this room has closed, or the link is incomplete", 404)
        return self._by_key[key]

    async def open(self, kind: str, players: Sequence[str], options: msgspec.Raw) -> Room:
        if HUMAN not in players:
            raise Refusal("at least one seat must be a person's")
        self._make_room()
        self._opening += 1
        try:
            table_type = await games.ready_table_type(kind, self._services.workers)
            chosen = await self._services.workers.chore(parse, options, table_type.options_type)
            room = Room(kind, await table_type.open(self._services, players, chosen))
        finally:
            self._opening -= 1
        self._by_key[room.play_key] = self._by_key[room.watch_key] = room
        return room

    def _make_room(self) -> None:
        if len(self.rooms) + self._opening < self._limits.rooms:
            return
        abandoned = self._empty_for(self._limits.crowded_room_seconds)
        if not abandoned:
            raise Refusal(f"the server is full: its limit is {self._limits.rooms} rooms", 503)
        self._close(min(abandoned, key=lambda room: room.empty_since or 0))

    def _empty_for(self, seconds: float) -> list[Room]:
        latest = time.monotonic() - seconds
        return [r for r in self.rooms if r.empty_since is not None and r.empty_since <= latest]

    async def close_empty_rooms(self) -> None:
        patience = self._limits.empty_room_seconds
        while True:
            await asyncio.sleep(patience / 10)
            self._close(*self._empty_for(patience))

    def close(self) -> None:
        self._close(*self.rooms)

    def _close(self, *rooms: Room) -> None:
        for room in rooms:
            del self._by_key[room.play_key], self._by_key[room.watch_key]
            room.close("the room has closed")
