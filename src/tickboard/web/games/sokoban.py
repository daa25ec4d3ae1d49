"""Sokoban at the table: a collection, and one level of it in play."""

import asyncio
import threading
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import msgspec
from xxhash import xxh3_64_hexdigest

from tickboard.core.errors import InvalidArgument, TickboardError, reading
from tickboard.sokoban import Collection, Level, SokobanGame, parse_collection, solve, starter_pack
from tickboard.sokoban.formats.files import FORMATS, format_of
from tickboard.sokoban.picture import outline
from tickboard.web.commands import command
from tickboard.web.limits import Refusal
from tickboard.web.seating import HUMAN
from tickboard.web.table import Options, Services, State, Table, Upload, beats
from tickboard.web.turns import replay_of

MAX_CELLS = 10_000
SOLVER_BYTES = 256 * 2**20

_WALKING_PACE = 25
_WATCHING_PACE = 8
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


class Sokoban(Table):
    options_type = SokobanOptions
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
        self._begin(*self._first_playable())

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

    def _begin(self, index: int, game: SokobanGame) -> None:
        self._halt()
        self._index, self._start, self.game = index, game, game.clone()
        self._deadlock: Any = None
        self._assisted, self.saved_as = False, None
        self._unexamined.set()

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
        self._walking = None

    def _walk(self, moves: str, pace: int) -> None:
        """Play moves one by one. Those that `_halt` cuts off are left to redo."""

        async def redo_all() -> None:
            async for _ in beats(pace):
                if not self._redo():
                    break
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
            self._walk(moves, _WALKING_PACE)

    @command
    def select(self, seat: int, pusher: int) -> None:
        self._halt()
        self.game.select(pusher)

    @command
    def undo(self, seat: int) -> None:
        self._halt()
        if self.game.undo():
            self._moved()

    @command
    def redo(self, seat: int) -> None:
        self._halt()
        self._redo()

    @command
    def stop(self, seat: int) -> None:
        self._halt()

    @command
    def again(self, seat: int) -> None:
        self._begin(self._index, self._start)

    @command
    async def choose(self, seat: int, index: int) -> None:
        if not 0 <= index < len(self._levels):
            raise Refusal("the collection has no such level")
        self._begin(index, await self.workers.chore(_new_game, self._levels[index]))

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
        start, seconds, unwanted = self._start, self.limits.solver_seconds, threading.Event()
        await self.compiled("the solver", f"{__name__}:warm_up_solver")
        try:
            found = await self.workers.solve(
                solve,
                start.level,
                time_limit=seconds,
                memory_limit=SOLVER_BYTES,
                should_stop=lambda: unwanted.is_set() or start is not self._start,
            )
        finally:
            unwanted.set()
        if found.result == "unsolvable":
            raise Refusal(f"the level can't be solved: {found.reason}")
        if start is self._start:
            if found.solution is None:
                raise Refusal(f"the solver, which has {seconds:g} s, gave up: {found.reason}")
            self._begin(self._index, start)
            self._assisted = True
            self._walk(found.solution, _WATCHING_PACE)
