"""Sokoban at the table: a collection, and one level of it in play."""

import asyncio
import threading
import time
from collections.abc import Sequence
from functools import lru_cache
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
from xxhash import xxh3_64_hexdigest

from tickboard.core.errors import InvalidArgument, TickboardError, reading
from tickboard.sokoban import Collection, Level, SokobanGame, parse_collection, solve, starter_pack
from tickboard.sokoban.formats.files import FORMATS, format_of
from tickboard.sokoban.picture import outline
from tickboard.web.clocks import beats
from tickboard.web.commands import command
from tickboard.web.limits import Refusal
from tickboard.web.seating import HUMAN
from tickboard.web.table import Options, Services, State, Table, Upload
from tickboard.web.turns import replay_of

MAX_CELLS = 10_000
SOLVER_BYTES = 256 * 2**20

_WALKING_PACE = 25
_WATCHING_PACE = 8
_MOST_EARLIER_ATTEMPTS = 20
_PROGRESS_RATE = 5
_MOST_FAULTS_SHOWN = 20


def warm_up() -> None:
    for level in {level.tessellation: level for level in starter_pack()}.values():
        game = _new_game(level)
        game.tick(game.legal_actions(0)[:1])
        game.walk_to(game.view()["pushers"][0])
        game.undo()
        game.lurd()
        show(game, None)


def warm_up_deadlocks() -> None:
    _new_game(starter_pack()[0]).deadlock()


def warm_up_analysis() -> None:
    _analysis(starter_pack()[0])


def warm_up_solver() -> None:
    solve(starter_pack()[0], memory_limit=SOLVER_BYTES)


def show(game: SokobanGame, seat: int | None) -> State:
    _check_size(game.level)
    return game.view() | {"outlines": _outlines(game.level)}


@lru_cache(maxsize=64)
def _outlines(level: Level) -> msgspec.Raw:
    """The corners of every cell, by position."""
    points = map(level.size.point, range(len(level.tiles)))
    shapes = (outline(level.tessellation, *point) for point in points)
    rounded = [[(round(x, 3), round(y, 3)) for x, y in shape] for shape in shapes]
    return msgspec.Raw(msgspec.json.encode(rounded))


def _check_size(level: Level) -> None:
    if len(level.tiles) > MAX_CELLS:
        raise Refusal(f"the table takes levels of up to {MAX_CELLS:,} cells")


def _new_game(level: Level) -> SokobanGame:
    _check_size(level)
    _outlines(level)
    return SokobanGame(level=level)


def _analysis(level: Level) -> dict[str, Any]:
    analysis = level.analysis()
    return {
        "dead": sorted(analysis.dead_cells()),
        "corners": sorted(analysis.corners()),
        "distances": list(analysis.push_distances().items()),
    }


def _key_of(level: Level) -> str:
    """The same for the same board, whatever its title and file."""
    tags = level.sokoban_plus
    orders = (list(tags.boxorder), list(tags.goalorder)) if tags else None
    return xxh3_64_hexdigest(msgspec.json.encode([level.tessellation, level.rows(), orders]))


def _read(file: Upload) -> Collection:
    with reading(file.name):
        collection = parse_collection(file.data, FORMATS.get(format_of(file.name)))
        if not collection.levels:
            raise collection.errors[0]
    return collection


class SokobanOptions(Options):
    file: Upload | None = None


class Attempts(msgspec.Struct):
    """Levels go by their hashes, and an attempt is its actions."""

    level: str
    current: dict[str, list[int]]
    earlier: dict[str, list[list[int]]]
    assisted: bool = False


class _Place(NamedTuple):
    """Where the player was before a restart, the solver or another level."""

    number: int
    start: SokobanGame
    game: SokobanGame
    assisted: bool


def _played(start: SokobanGame, actions: Sequence[int]) -> SokobanGame:
    game = start.clone()
    for action in actions:
        game.tick([action])
    return game


class Sokoban(Table):
    options_type, progress_type = SokobanOptions, Attempts
    game: SokobanGame

    def __init__(self, services: Services, players: Sequence[str], options: SokobanOptions) -> None:
        super().__init__(services, [HUMAN])
        collection = _read(options.file) if options.file else starter_pack()
        self._levels = collection.levels
        self._keys = [_key_of(level) for level in self._levels]
        self._solved = self.read_solved("sokoban")
        self._about = {
            "title": collection.title or (options.file.name if options.file else "Starter pack"),
            "faults": [str(error) for error in collection.errors[:_MOST_FAULTS_SHOWN]],
        }
        self._list_levels()
        self._walking: asyncio.Task[Any] | None = None
        self._unexamined = asyncio.Event()
        self._is_own = options.file is not None
        self._current: dict[str, list[int]] = {}
        self._earlier: dict[str, list[list[int]]] = {}
        self._solving: tuple[float, threading.Event] | None = None
        """When the solver began, and what stops it."""
        self._speed = 1.0
        index, start = self._first_playable()
        self._arrive(_Place(index, start, start.clone(), False))

    def _first_playable(self) -> tuple[int, SokobanGame]:
        """Unsolved levels come first."""
        faults: list[TickboardError] = []
        for index in sorted(range(len(self._keys)), key=lambda n: self._keys[n] in self._solved):
            try:
                return index, _new_game(self._levels[index])
            except (InvalidArgument, Refusal) as error:
                faults = faults or [error]
        raise faults[0]

    def _list_levels(self) -> None:
        rows = [
            (level.number, level.title, level.tessellation, self._solved.get(key))
            for level, key in zip(self._levels, self._keys, strict=True)
        ]
        self._listing = msgspec.Raw(msgspec.json.encode(rows))

    @property
    def _key(self) -> str:
        return self._keys[self._index]

    def _arrive(self, place: _Place, way_back: _Place | None = None) -> None:
        self._halt()
        self._index, self._start, self.game, self._assisted = place
        self._current.pop(self._key, None)
        self._way_back, self.saved_as = way_back, None
        self._deadlock: Any = None
        self._unexamined.set()

    def _leave(self, is_for_good: bool) -> _Place:
        """The player's moves are kept: to go on with, or as an earlier attempt."""
        actions = [] if self._assisted else self.game.history()
        if actions and (is_for_good or self.game.is_solved()):
            others = [each for each in self._earlier.get(self._key, []) if each != actions]
            self._earlier[self._key] = [*others, actions][-_MOST_EARLIER_ATTEMPTS:]
        elif actions:
            self._current[self._key] = actions
        return _Place(self._index, self._start, self.game, self._assisted)

    def _start_over(self, game: SokobanGame, assisted: bool = False) -> None:
        way_back = self._leave(is_for_good=True)
        if self._way_back and (self._assisted or not self.game.ticks):
            way_back = self._way_back  # a second press of Restart loses nothing
        self._arrive(_Place(self._index, self._start, game, assisted), way_back)

    def _open_level(self, index: int) -> _Place:
        start = _new_game(self._levels[index])
        return _Place(index, start, _played(start, self._current.get(self._keys[index], ())), False)

    def summary(self) -> str | None:
        if not (self._is_own or self.game.ticks or self._current or self._earlier):
            return None
        return f"{self._about['title']}, level {self._levels[self._index].number}"

    async def progress(self) -> Attempts:
        current = self._current | {self._key: self.game.history()}
        return Attempts(self._key, current, self._earlier, self._assisted)

    def resume(self, kept: Attempts) -> None:
        self._current, self._earlier = kept.current, kept.earlier
        index = self._keys.index(kept.level) if kept.level in self._keys else self._index
        self._arrive(self._open_level(index)._replace(assisted=kept.assisted))

    def state(self, seat: int | None) -> State:
        tiling = self.game.level.tessellation
        return show(self.game, seat) | {
            "collection": self._about,
            "levels": self._listing,
            "index": self._index,
            "letters": {way.name: tiling.letter(way) for way in tiling.directions},
            "deadlock": self._deadlock,
            "assisted": self._assisted,
            "walking": self._walking is not None,
            "solving": self._solving
            and (round(time.monotonic() - self._solving[0], 1), self.limits.solver_seconds),
            "speed": self._speed,
            "can_undo": bool(self._way_back or self.game.ticks),
            "attempts": len(self._earlier.get(self._key, ())),
            "can_redo": self.game.can_redo() and not self.game.is_solved(),
        }

    async def run(self) -> None:
        """Look for a deadlock in each new position."""
        await self.compiled("the deadlock warnings", f"{__name__}:warm_up_deadlocks")
        while await self._unexamined.wait():
            self._unexamined.clear()
            found = await self.workers.think(self.game.clone().deadlock)
            if not self._unexamined.is_set():
                self._deadlock = found and found._asdict()
                self.host.changed()

    def _moved(self) -> None:
        self._unexamined.set()
        self.saved_as = None
        if not (self._walking and self._assisted):
            self._way_back = None
        if self.game.is_solved() and not self._assisted:
            key = self._keys[self._index]
            self.host.spawn(self._note_win(key, self._start.clone(), self.game.history()))
        self.host.changed()

    async def _note_win(self, key: str, start: SokobanGame, actions: list[int]) -> None:
        moves = len(actions)
        self._solved[key] = min(moves, self._solved.get(key, moves))
        await self.workers.chore(self._list_levels)
        await self.stored(self.services.store.note_solved, "sokoban", key, moves)
        await self.keep(await self.workers.chore(replay_of, start, actions, self.seating.names()))

    def _halt(self) -> None:
        if self._walking:
            self._walking.cancel()
        if self._solving:
            self._solving[1].set()
        self._walking = self._solving = None

    def _walk(self, moves: str) -> None:
        """Play moves one by one. Those that `_halt` cuts off are left to redo."""

        async def redo_all() -> None:
            while self._redo():
                pace = _WATCHING_PACE * self._speed if self._assisted else _WALKING_PACE
                await asyncio.sleep(1 / pace)
            self._walking = None
            self.host.changed()

        if moves:
            self.game.play(f"*{moves}")
            self._walking = self.host.spawn(redo_all())

    def _redo(self) -> bool:
        """A solved level stays solved, though the route goes on."""
        if self.game.is_solved() or not self.game.redo():
            return False
        self._moved()
        return True

    def _check_unsolved(self) -> None:
        if self.game.is_solved():
            raise Refusal("the level is solved")

    @command
    def step(self, seat: int, letter: str) -> None:
        """A step that is blocked does nothing."""
        self._halt()
        pusher = self.game.active_pusher
        action = self.game.parse_action(letter if pusher == 1 else f"{pusher}:{letter}")
        if action in self.game.legal_actions(0):
            self.game.tick([action])
            self._assisted = False
            self._moved()

    @command
    async def go(self, seat: int, to: int, box: int | None = None) -> None:
        """Walk to a cell, or take a box there."""
        self._halt()
        self._check_unsolved()
        game, trial, before = self.game, self.game.clone(), self.game.dump_state()
        moves = await self.workers.think(
            lambda: trial.walk_to(to) if box is None else trial.push_to(box, to)
        )
        if game is self.game and game.dump_state() == before:
            self._assisted = self._assisted and not moves
            self._walk(moves)

    @command
    def select(self, seat: int, pusher: int) -> None:
        self._halt()
        self.game.select(pusher)

    @command
    def undo(self, seat: int) -> None:
        """Straight after a restart, the solver or a change of level, it takes that back."""
        self._halt()
        if place := self._way_back:
            self._leave(is_for_good=False)
            attempts = self._earlier.get(self._keys[place.number], [])
            if (actions := place.game.history()) in attempts:
                attempts.remove(actions)
            self._arrive(place)
        elif self.game.undo():
            self._moved()

    @command
    def redo(self, seat: int) -> None:
        self._halt()
        self._redo()

    @command
    def stop(self, seat: int) -> None:
        """After it, Undo and Redo step through the solver's answer."""
        if self._walking:
            self._way_back = None
        self._halt()

    @command
    def set_speed(self, seat: int, speed: Annotated[float, msgspec.Meta(ge=0.1, le=16)]) -> None:
        self._speed = speed

    @command
    def again(self, seat: int) -> None:
        self._start_over(self._start.clone())

    @command
    async def earlier_attempt(self, seat: int) -> None:
        """Go back to the latest one. Asked again and again, it goes through them all."""
        start, attempts = self._start, self._earlier.get(self._key)
        if not attempts:
            raise Refusal("there is no earlier attempt at this level")
        game = await self.workers.chore(_played, start, wanted := attempts[-1])
        if start is self._start:
            left = [] if self._assisted else self.game.history()
            others = [each for each in attempts if each not in (wanted, left)]
            self._earlier[self._key] = [left, *others] if left else others
            self._arrive(_Place(self._index, start, game, False))

    @command
    async def choose(self, seat: int, index: int, onward: Literal[-1, 0, 1] = 0) -> None:
        """With `onward`, levels that can't be played are passed over in that direction."""
        if not 0 <= index < len(self._levels):
            raise Refusal("the collection has no such level")
        faults = []
        while 0 <= index < len(self._levels) and index != self._index:
            try:
                place = await self.workers.chore(self._open_level, index)
            except (InvalidArgument, Refusal) as error:
                faults.append(f"level {self._levels[index].number} can't be played: {error}")
                index = index + onward if onward else self._index
            else:
                self._arrive(place, self._leave(is_for_good=False))
                if faults:
                    self.tell(faults[0])
                return
        if faults:
            raise Refusal(faults[0])

    @command
    def export(self, seat: int) -> str:
        return self.game.lurd()

    @command
    async def analyse(self, seat: int) -> dict[str, Any]:
        index = self._index
        await self.compiled("the analysis", f"{__name__}:warm_up_analysis")
        return {"index": index, **await self.workers.think(_analysis, self._levels[index])}

    @command
    async def watch_answer(self, seat: int) -> None:
        """Solve the level from its start. That doesn't count as the player's solution."""
        self._halt()
        start, seconds, unwanted = self._start, self.limits.solver_seconds, threading.Event()
        self._solving = time.monotonic(), unwanted
        self.host.spawn(self._show_progress(unwanted))
        try:
            await self.compiled("the solver", f"{__name__}:warm_up_solver")
            if not unwanted.is_set():
                self._solving = time.monotonic(), unwanted
            found = await self.workers.solve(
                solve,
                start.level,
                time_limit=seconds,
                memory_limit=SOLVER_BYTES,
                should_stop=unwanted.is_set,
            )
            if unwanted.is_set():
                return
        finally:
            if not unwanted.is_set():
                self._halt()
        if found.result == "unsolvable":
            raise Refusal(f"the level can't be solved: {found.reason}")
        if found.solution is None:
            raise Refusal(f"the solver, which has {seconds:g} s, gave up: {found.reason}")
        self._start_over(start.clone(), assisted=True)
        self._walk(found.solution)

    async def _show_progress(self, ended: threading.Event) -> None:
        async for _ in beats(_PROGRESS_RATE):
            self.host.changed()
            if ended.is_set():
                break
