"""Sokoban as a registered game."""

from __future__ import annotations

import os
import struct
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self, TypeAlias

import msgspec
import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from tickboard.core.checks import check_int, check_seed, check_type, quoted
from tickboard.core.compiled import CompiledGame
from tickboard.core.container import as_bytes
from tickboard.core.errors import (
    FilePath,
    FormatError,
    IllegalAction,
    InvalidArgument,
    TickboardWarning,
    located,
    reading,
)
from tickboard.core.interfaces import Game, GameInfo, Snapshot, snapshot_data
from tickboard.core.records import Bytes
from tickboard.sokoban.formats.files import parse_collection, read_collection, starter_pack
from tickboard.sokoban.formats.folders import read_folder
from tickboard.sokoban.level import Collection, Level, check_collection_size
from tickboard.sokoban.model.layout import Layout
from tickboard.sokoban.model.pieces import SokobanPlus
from tickboard.sokoban.model.tessellation import Tessellation
from tickboard.sokoban.play import Play
from tickboard.sokoban.rules.board import REWARD_UNIT, STATE
from tickboard.sokoban.rules.levelset import LevelSet
from tickboard.sokoban.rules.turns import Plane
from tickboard.sokoban.stack import Stack

Levels: TypeAlias = str | Level | Iterable[Level | Mapping[str, Any]]

_SAVED_FIELDS = ("level", "ticks", "moves", "pushes", "active", "reward")
_SAVED = struct.Struct("<Iqqqii")
"""Then a uint32 position for each pusher and each box."""
_MOST_TICKS = 2**62
_MOST_REWARD = 1000


class _StoredLevel(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    """A level among a game's options."""

    board: str
    tessellation: str = "sokoban"
    boxorder: list[int] = []
    goalorder: list[int] = []
    title: str = ""


class SokobanGame(Play, CompiledGame):
    """Sokoban on any tiling, for one seat. It has all the methods of `Play` too.

    Its levels come from `file` (or a folder), from `levels` (a collection, its text, or `Level`s),
    or else from the starter pack. `level` picks one, from 1; without it the seed does, modulo their
    number.
    With `allow_blocked`, walking into an obstacle wastes a turn instead of being illegal.
    """

    info = GameInfo("sokoban", "Push every box onto a goal, on four tilings", default_ticks=1000)

    def __init__(
        self,
        seed: int = 0,
        *,
        file: FilePath | None = None,
        levels: Levels | None = None,
        level: int | Level | None = None,
        tessellation: Tessellation | str | None = None,
        reverse: bool = False,
        allow_blocked: bool = False,
    ) -> None:
        seed = check_seed(seed)
        if check_type("reverse", reverse, bool) & check_type("allow_blocked", allow_blocked, bool):
            raise InvalidArgument("allow_blocked is for forward play only")
        if isinstance(level, Level) and levels is None:
            levels, level = level, None
        playable = _playable(_collection(file, levels, tessellation), level, file)
        self._begin(chosen := LevelSet(playable, reverse, allow_blocked), seed)
        self._kernels, self._tables = chosen.kernels, chosen.tables
        self.info = msgspec.structs.replace(
            self.info,
            num_actions=chosen.most_pushers * chosen.actions_each,
            observation_shape=(len(Plane), chosen.frame.height, chosen.frame.width),
            observation_range=(0, chosen.most_kinds),
        )

    @property
    def seats(self) -> int:
        return 1

    @property
    def ticks(self) -> int:
        return int(self._header["ticks"])

    @property
    def options(self) -> dict[str, Any]:
        levels = self._levels
        stored = levels.stack.stored if levels.stack else list(map(_stored, levels.levels))
        return {
            "levels": msgspec.to_builtins(stored),
            "reverse": levels.reverse,
            "allow_blocked": levels.allow_blocked,
        }

    def tick(self, actions: Sequence[int | None] = ()) -> None:
        action = actions[0] if type(actions) is list and len(actions) == 1 else None
        if type(action) is not int or not 0 <= action < self.info.num_actions:
            action = self._moves(actions).get(0)
            if action is None:
                return
        if not self._kernels.to_act(self._state, self._tables):
            raise IllegalAction("the game is over")
        self._perform(action)

    def history(self) -> list[int]:
        """The actions that `undo` can take back, in the order played."""
        return [action for action, _, _ in self._done]

    def scores(self) -> list[int]:
        """The number of boxes on their goals."""
        return [int(self._header["placed"])]

    def rewards(self) -> list[float]:
        """-0.1 a step, 1 for a box put on a goal and -1 for one taken off, and 10 for solving."""
        return [int(self._header["reward"]) / REWARD_UNIT]

    def view(self, seat: int | None = None) -> dict[str, Any]:
        self._check_viewer(seat)
        return self._describe()

    def action_name(self, action: int) -> str:
        return self._levels.action_name(self._check_action(action))

    def state_hash(self) -> int:
        """Boxes with the same tag are alike, and the number of moves doesn't count."""
        layout, (pushers, boxes) = self._layout, self._positions()
        # In reverse play the first pull ends the jumps.
        facts = [int(self._header["level"]), self.is_solved(), self.reverse and self.pushes > 0]
        tagged = sorted(
            tag << 32 | at for tag, at in zip(layout.boxes.values(), boxes, strict=True)
        )
        numbers = [*facts, *pushers, *tagged]
        board = xxh3_64_intdigest(self.level.tiles)
        return xxh3_64_intdigest(struct.pack(f"<{len(numbers)}Q", *numbers), board)

    def snapshot(self) -> Snapshot:
        return Snapshot(self._levels.digest, self._state.copy())

    def restore(self, snapshot: Snapshot) -> None:
        self._adopt(snapshot_data(snapshot, self._levels.digest).copy())

    def clone(self) -> Self:
        """An independent copy, with no moves to undo."""
        twin = object.__new__(type(self))
        twin.__dict__ = self.__dict__.copy()
        twin._state, twin._done, twin._undone = self._state.copy(), [], []
        return twin

    def restarted(self, seed: int) -> Self:
        twin = self.clone()
        twin._begin(self._levels, check_seed(seed))
        return twin

    def dump_state(self) -> bytes:
        header, (pushers, boxes) = self._header, self._positions()
        counters = _SAVED.pack(*(header[name] for name in _SAVED_FIELDS))
        return counters + np.array(pushers + boxes, "<u4").tobytes()

    def load_state(self, data: bytes) -> None:
        if len(data := as_bytes("a state", data)) < _SAVED.size or len(data) % 4:
            raise FormatError("the state of a sokoban game is cut short")
        counters = _SAVED.unpack_from(data)
        positions = np.frombuffer(data, "<u4", offset=_SAVED.size).tolist()
        with reading():
            self._check_saved(positions, *counters)
        twin = self.restarted(counters[0])
        for name, value in zip(_SAVED_FIELDS, counters, strict=True):
            twin._header[name] = value
        twin._cells[: len(positions)] = [self._levels.cell(at, twin.level.size) for at in positions]
        self._levels.settle(twin._state, self._tables)
        self._adopt(twin._state)

    def _check_saved(
        self,
        positions: list[int],
        level: int,
        ticks: int,
        moves: int,
        pushes: int,
        active: int,
        reward: int,
    ) -> None:
        layouts = self._levels.layouts
        layout = layouts[check_int("the level's index", level, 0, len(layouts) - 1)]
        check_int("the ticks", ticks, 0, _MOST_TICKS)
        check_int("the pushes", pushes, 0, check_int("the moves", moves, 0, ticks))
        check_int("the active pusher", active, 0, len(layout.pushers) - 1)
        check_int("the last reward", reward, -_MOST_REWARD, _MOST_REWARD)
        pushers, boxes = positions[: len(layout.pushers)], positions[len(layout.pushers) :]
        if len(boxes) != len(layout.boxes) or not layout.floor.issuperset(positions):
            raise FormatError("its pieces don't fit the level")
        for group in (pushers, boxes) if self.reverse and not moves else (positions,):
            if len(set(group)) < len(group):
                raise FormatError("two of its pieces share a cell")

    @property
    def _buffer(self) -> Bytes:
        return self._state

    def _take_over(self, other: Game) -> None:
        """Its level may come from another set, as long as this set has it too."""
        if not isinstance(other, SokobanGame) or other._levels.digest == self._levels.digest:
            super()._take_over(other)
            return
        ours, theirs = self._levels, other._levels
        if (ours.reverse, ours.allow_blocked) == (theirs.reverse, theirs.allow_blocked):
            for index in ours.places_of(other.level.tiles):
                if _alike(ours.levels[index], other.level):
                    self.load_state(index.to_bytes(4, "little") + other.dump_state()[4:])
                    return
        raise InvalidArgument("its level is not among this game's, or its rules differ")

    def _facts(self, states: Bytes) -> dict[str, NDArray[np.int64]]:
        return {
            "level": self._levels.numbers[states[:, : STATE.itemsize].view(STATE)["level"][:, 0]]
        }

    def _adopt(self, buffer: Bytes) -> None:
        self._state, self._done, self._undone = buffer[: self._levels.state_size], [], []


def _collection(
    file: FilePath | None, levels: Levels | None, tessellation: Tessellation | str | None
) -> Collection | Stack:
    if file is not None:
        if levels is not None:
            raise InvalidArgument("give either a file or levels, not both")
        is_folder = isinstance(file, str | os.PathLike) and os.path.isdir(file)
        return (read_folder if is_folder else read_collection)(file, tessellation)
    if isinstance(levels, Mapping) and "tiles" in levels:
        return Stack.restored(levels)
    if isinstance(levels, str):
        return parse_collection(levels, tessellation)
    if levels is None:
        tiling = tessellation and Tessellation(tessellation)
        return Collection(
            (*(each for each in starter_pack() if tiling in (None, each.tessellation)),)
        )
    if isinstance(levels, Collection):
        return levels
    if not isinstance(levels, Level | Iterable):
        raise InvalidArgument(f"levels must be a collection, text or Levels, not {quoted(levels)}")
    found, cells = [], 0
    for each in [levels] if isinstance(levels, Level) else levels:
        found.append(each if isinstance(each, Level) else _restored(each))
        check_collection_size(cells := cells + len(found[-1].tiles))
    return Collection(tuple(found))


def _playable(
    collection: Collection | Stack, number: Any, file: FilePath | None
) -> list[tuple[Level, Layout]] | Stack:
    """The chosen level; or else all that can be played, with a warning for each of the others."""
    playable: list[tuple[Level, Layout]] | Stack
    if isinstance(collection, Stack) and number is None:
        layouts = {i: (collection[i], collection[i]._layout()) for i in collection.doubtful()}
        faults, broken = [], [index for index, (_, layout) in layouts.items() if layout.problems]
        playable = collection.without(broken) if broken else collection
    else:
        if isinstance(collection, Stack):
            levels = [collection[check_int("the level", number, 1, len(collection)) - 1]]
        else:
            levels = list(collection) if number is None else [collection.level(number)]
        layouts = dict(enumerate((level, level._layout()) for level in levels))
        faults = [str(error) for error in getattr(collection, "errors", ()) if number is None]
        playable = [(level, layout) for level, layout in layouts.values() if not layout.problems]
    faults += [
        located(f"level {level.number} can't be played: {layout.problems[0]}", file, None)
        for level, layout in layouts.values()
        if layout.problems
    ]
    if not playable:
        raise InvalidArgument(faults[0] if faults else "there are no levels to play")
    for fault in faults:
        warnings.warn(f"{fault}; it is left out", TickboardWarning, stacklevel=3)
    return playable


def _stored(level: Level) -> _StoredLevel:
    plus, board = level.sokoban_plus or SokobanPlus(), "|".join(level.rows())
    tags = list(plus.boxorder), list(plus.goalorder)
    return _StoredLevel(board, level.tessellation.value, *tags, level.title)


def _alike(level: Level, other: Level) -> bool:
    return msgspec.structs.replace(_stored(level), title=other.title) == _stored(other)


def _restored(stored: object) -> Level:
    try:
        level = msgspec.convert(stored, _StoredLevel)
    except msgspec.ValidationError as error:
        raise InvalidArgument(f"{quoted(stored)} is not a level: {error}") from None
    plus = (
        SokobanPlus(level.boxorder, level.goalorder) if level.boxorder + level.goalorder else None
    )
    return Level.from_text(level.board, level.tessellation, sokoban_plus=plus, title=level.title)
