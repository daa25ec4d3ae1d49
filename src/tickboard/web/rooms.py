"""Rooms: a table, its invitations, and the pages that are looking at it."""

import asyncio
import logging
import time
from collections.abc import Coroutine
from typing import Any, Protocol

import msgspec

from tickboard.core.errors import TickboardError
from tickboard.web.frames import Frame, message_of
from tickboard.web.kept import VERSION, KeptRoom, watch_key_of
from tickboard.web.limits import Refusal
from tickboard.web.table import State, Table
from tickboard.web.wire import packet_of

_KEEP_SECONDS = 0.3
_KEEP_SECONDS_WHILE_TICKING = 10

log = logging.getLogger("tickboard.web")


class Visitor(Protocol):
    def wake(self) -> None: ...
    def follow(self, earlier: Frame, frame: Frame, packet: bytes) -> None: ...
    def dismiss(self, reason: str) -> None: ...


def explain(error: BaseException) -> str:
    """What to tell a player. An error that we did not raise on purpose goes to the log."""
    if isinstance(error, TickboardError):
        return str(error)
    log.error("a table failed", exc_info=error)
    return "something went wrong at this table; the server's log has the details"


class Room:
    def __init__(
        self, kind: str, table: Table, key: str, options: bytes, kept: KeptRoom | None = None
    ) -> None:
        self.kind, self.table, self._options, self._kept = kind, table, options, kept
        self.play_key, self.watch_key = key, watch_key_of(key)
        self._unkept, self._keeping = asyncio.Event(), asyncio.Lock()
        self._is_closed = self._keeping_failed = False
        self.empty_since: float | None = time.monotonic()
        self._visitors: dict[Visitor, int | None] = {}
        self._frames: dict[int | None, Frame] = {}
        self._tasks: set[asyncio.Task[Any]] = set()
        self._started = False
        table.host = self
        self.spawn(table.get_ready())
        self.spawn(self._keep_up())

    def admit(self, visitor: Visitor, key: str, token: str, if_away: bool) -> int | None:
        """The visitor's seat: that of its token, or an open one; or None to watch.

        With `if_away` the token is another tab's. While that tab is open, this one only watches.
        """
        table, most = self.table, self.table.limits.sockets_per_room
        seat = table.seating.holder_of(token) if key == self.play_key else None
        is_elsewhere = seat is not None and if_away and table.seating[seat].sockets > 0
        if is_elsewhere := is_elsewhere and not table.seating.is_solo():
            seat = None
        # Spectators can't crowd out a player who comes back.
        if len(self._visitors) >= most and (seat is None or table.seating[seat].sockets):
            raise Refusal(f"this room is full: the limit is {most} players and spectators")
        if seat is None and key == self.play_key and not is_elsewhere:
            seat = table.seating.claim(or_vacated=table.drop_in)
        self._visitors[visitor], self.empty_since = seat, None
        self._count_socket(seat, 1)
        return seat

    def release(self, visitor: Visitor) -> None:
        if visitor in self._visitors and not self._is_closed:
            self._count_socket(self._visitors.pop(visitor), -1)
            if not self._visitors:
                self.empty_since = time.monotonic()

    def unseat(self, seat: int) -> None:
        for visitor in [each for each, held in self._visitors.items() if held == seat]:
            self.release(visitor)
            visitor.dismiss("the host has given your seat away")
        self.changed()

    def _count_socket(self, seat: int | None, change: int) -> None:
        if seat is not None:
            place = self.table.seating[seat]
            was_here, place.sockets = place.sockets > 0, place.sockets + change
            if was_here != (place.sockets > 0):
                self.table.seat_changed(seat, not was_here)
        self.changed()

    def changed(self) -> None:
        self._frames.clear()
        self._unkept.set()
        for visitor in self._visitors:
            visitor.wake()
        self.table.stirred.set()
        if not self._started and self.table.has_started:
            self._started = True
            self.spawn(self.table.run())

    def amend(self, changes: State) -> None:
        """`changed`, for a table that is the same to all and knows which entries differ."""
        if (earlier := self._frames.get(None)) is None:
            self.changed()
            return
        self._frames[None] = frame = earlier.amended(changes)
        packet = packet_of(message_of(changes))
        for visitor in self._visitors:
            visitor.follow(earlier, frame, packet)
        self._unkept.set()

    def changed_by_command(self) -> None:
        """While a clock runs, the next tick shows it, so that frames stay evenly spaced."""
        if self._started and self.table.is_ticking:
            self.table.stirred.set()
        else:
            self.changed()

    async def _keep_up(self) -> None:
        while await self._unkept.wait():
            await asyncio.sleep(_KEEP_SECONDS)
            due = time.monotonic() + _KEEP_SECONDS_WHILE_TICKING
            while self.table.is_ticking and time.monotonic() < due:
                await asyncio.sleep(1)
            await self.keep()

    async def keep(self) -> bool:
        """Bring the data folder up to date, and say whether that worked."""
        async with self._keeping:
            if self._is_closed or not (self._unkept.is_set() or self._keeping_failed):
                return True
            self._unkept.clear()
            try:
                await self._write()
                self._keeping_failed = False
            except Exception as error:
                if not self._keeping_failed:
                    self.table.tell(f"this game won't outlast the server: {explain(error)}")
                    self.changed()
                self._keeping_failed = True
            return not self._keeping_failed

    async def _write(self) -> None:
        table, seating = self.table, self.table.seating
        chore, rooms = table.workers.chore, table.services.store.rooms
        summary = table.summary() or (table.unsaved and "A replay that is not saved yet")
        if not summary:
            if self._kept:
                await chore(rooms.remove, self.play_key)
            self._kept = None
            return
        label = VERSION, self.kind, self.play_key, summary, seating.kept(), seating.host
        progress = msgspec.Raw(msgspec.json.encode(await table.progress()))
        kept = KeptRoom(*label, table.is_private, progress, list(table.unsaved))
        if kept != self._kept:
            await chore(rooms.write, kept, self._options)
            self._kept = kept

    async def stop_keeping(self) -> None:
        async with self._keeping:
            self._is_closed = True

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
                "unsaved": len(table.unsaved),
                "notice": table.notice,
                "notices": table.notices,
                "host": table.seating.host,
                "has_bots": table.stand_in is not None,
                "match": table.about_match(),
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
            self.table.tell(explain(error))
            self.changed()

    def close(self, reason: str) -> None:
        self._started = self._is_closed = True
        for task in self._tasks:
            task.cancel()
        for visitor in self._visitors:
            visitor.dismiss(reason)
        del self.table.host  # without the cycle, the game is freed at once
