"""All the rooms of one server: those in memory, and those that wait in the data folder."""

import asyncio
import time
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import msgspec

from tickboard.core.errors import reading
from tickboard.web import games
from tickboard.web.commands import parse
from tickboard.web.kept import Label, decode
from tickboard.web.limits import Refusal
from tickboard.web.rooms import Room
from tickboard.web.seating import HUMAN, Seating, new_key
from tickboard.web.table import Services, Table

_GONE = "this room has closed, or the link is incomplete"


class Lobby:
    def __init__(self, services: Services) -> None:
        self._services, self._limits = services, services.limits
        self._chore, self._kept = services.workers.chore, services.store.rooms
        self._by_key: dict[str, Room] = {}
        self._resuming: dict[Path, asyncio.Task[Room]] = {}
        self._opening = 0

    @property
    def rooms(self) -> set[Room]:
        return set(self._by_key.values())

    def find(self, key: str) -> Room:
        if key not in self._by_key:
            raise Refusal(_GONE, 404)
        return self._by_key[key]

    async def reach(self, key: str) -> Room:
        """`find`, or else bring the room back from the data folder."""
        file = None if key in self._by_key else await self._chore(self._kept.find, key)
        if file and key not in self._by_key:
            if file not in self._resuming:
                self._resuming[file] = task = asyncio.create_task(self._resume(file))
                task.add_done_callback(lambda _: self._resuming.pop(file))
            await asyncio.shield(self._resuming[file])
        return self.find(key)

    async def open(self, kind: str, players: Sequence[str], options: msgspec.Raw) -> Room:
        if HUMAN not in players:
            raise Refusal("at least one seat must be a person's")
        table = await self._set_table(kind, players, options)
        return self._add(Room(kind, table, new_key(), bytes(options)))

    async def _resume(self, file: Path) -> Room:
        kept, options = await self._chore(self._kept.read, file)
        players = [seat.bot or HUMAN for seat in kept.seats]
        table = await self._set_table(kept.kind, players, msgspec.Raw(options))
        table.seating, table.unsaved = Seating.restored(kept.seats, kept.host), kept.unsaved
        await table.load_kernels()
        with reading(file):
            await self._chore(lambda: table.resume(decode(kept.progress, table.progress_type)))
        return self._add(Room(kept.kind, table, kept.key, options, kept))

    async def _set_table(self, kind: str, players: Sequence[str], options: msgspec.Raw) -> Table:
        self._opening += 1
        try:
            await self._make_room()
            table_type = await games.ready_table_type(kind, self._services.workers)
            chosen = await self._chore(parse, options, table_type.options_type)
            return await table_type.open(self._services, players, chosen)
        finally:
            self._opening -= 1

    def _add(self, room: Room) -> Room:
        self._by_key[room.play_key] = self._by_key[room.watch_key] = room
        return room

    async def in_progress(self, keys: Collection[str] | None) -> list[dict[str, Any]]:
        """The kept rooms that have these keys or, for None, all of them."""
        for room in self.rooms:
            if not room.table.is_ticking:
                await room.keep()
        return [
            {"error": label} if isinstance(label, str) else _listed(label, when, keys is None)
            for when, label in await self._chore(self._kept.labels)
            if keys is None or (isinstance(label, Label) and label.key in keys)
        ]

    async def discard(self, key: str, token: str) -> None:
        """Only a room's host may."""
        room = self._by_key.get(key)
        file = await self._chore(self._kept.find, key)
        if file is None:
            raise Refusal(_GONE, 404)
        kept, _ = await self._chore(self._kept.read, file)
        if Seating.restored(kept.seats, kept.host).holder_of(token) != kept.host:
            raise Refusal("only its host can remove a game", 403)
        if room:
            await room.stop_keeping()
            self._drop(room, "the host has removed this game")
        await self._chore(self._kept.remove, kept.key)

    async def _make_room(self) -> None:
        if len(self._by_key) // 2 + self._opening <= self._limits.rooms:
            return
        for room in self._empty_for(self._limits.crowded_room_seconds):
            if await self._put_away(room):
                return
        raise Refusal(f"the server is full: its limit is {self._limits.rooms} rooms", 503)

    def _empty_for(self, seconds: float) -> list[Room]:
        latest = time.monotonic() - seconds
        empty = [r for r in self.rooms if r.empty_since is not None and r.empty_since <= latest]
        return sorted(empty, key=lambda room: room.empty_since or 0)

    async def _put_away(self, room: Room) -> bool:
        """A room whose work can't be written stays in memory."""
        return await room.keep() and room.empty_since is not None and self._drop(room)

    async def close_empty_rooms(self) -> None:
        while True:
            await asyncio.sleep(self._limits.empty_room_seconds / 10)
            await self._put_away_all(self._empty_for(self._limits.empty_room_seconds))

    async def _put_away_all(self, rooms: list[Room]) -> None:
        for room in rooms:
            await self._put_away(room)

    async def close(self) -> None:
        await asyncio.gather(*(room.keep() for room in self.rooms))
        for room in self.rooms:
            self._drop(room)

    def _drop(self, room: Room, reason: str = "the room has closed") -> bool:
        if self._by_key.get(room.play_key) is not room:
            return False
        del self._by_key[room.play_key], self._by_key[room.watch_key]
        room.close(reason)
        return True


def _listed(label: Label, when: float, is_owner: bool) -> dict[str, Any]:
    """The machine's owner is given the host's seat, unless that would show a friend's secrets."""
    seating = Seating.restored(label.seats, label.host)
    lends_seat = is_owner and (seating.is_solo() or not label.is_private)
    return {
        "kind": label.kind,
        "key": label.key,
        "summary": label.summary,
        "time": when,
        "names": [name for name in seating.names() if name],
        "token": seating[label.host].token if lends_seat else None,
    }
