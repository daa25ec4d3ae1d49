"""The bytes beneath a `Board`: growing, copying, hashing and storing them."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
from xxhash import xxh3_64_intdigest

from tickboard.beach.kinds import MAX_SEATS
from tickboard.beach.model import stored
from tickboard.beach.rules import kernels
from tickboard.beach.rules.state import (
    HEAD_BYTES,
    SLOT_BYTES,
    TILE_BYTES,
    Fields,
    blank,
    fields,
    head_offset,
)
from tickboard.core.checks import check_type
from tickboard.core.compiled import IDLE, Status, grown
from tickboard.core.errors import InvalidArgument, TickboardError
from tickboard.core.files import MIB
from tickboard.core.records import Bytes

MAX_STATE_BYTES = 128 * MIB

# NumPy takes longer to read one field than a tick takes to run, so hot paths use a memoryview.
_HASH_START = head_offset("rng")
_WIDTH, _HEIGHT, _CREATURES = (head_offset(n) // 4 for n in ("width", "height", "creature_count"))
_CRABS = head_offset("crab_count") // 4
_TICK = slice(head_offset("tick"), head_offset("tick") + 8)
_ALL_IDLE = np.full(MAX_SEATS, IDLE, np.int32).data
_NO_REWARDS = np.empty(0, np.float32)
_NEEDS_ROOM = int(Status.NEEDS_ROOM)
_WORK_PER_CALL = 2**28


class BoardStorage:
    _keeps_size = False  # a game sizes its masks and observations once

    @classmethod
    def _of(cls, buffer: Bytes) -> Self:
        board = cls.__new__(cls)
        board._adopt(buffer)
        return board

    def _adopt(self, buffer: Bytes) -> None:
        self._buffer = buffer
        self._bytes = buffer.data
        self._words = words = self._bytes[:HEAD_BYTES].cast("i")
        self._width, self._height = words[_WIDTH], words[_HEIGHT]
        self._slots_start = HEAD_BYTES + self._width * self._height * TILE_BYTES
        vars(self).pop("_fields", None)

    @cached_property
    def _fields(self) -> Fields:
        return fields(self._buffer)

    @property
    def _head(self) -> Any:
        return self._fields.head

    @property
    def ticks(self) -> int:
        """How many ticks have been played."""
        return int.from_bytes(self._bytes[_TICK], "little")

    def state_hash(self) -> int:
        """64 bits over all that decides the future, the same on every machine."""
        end = self._slots_start + SLOT_BYTES * self._words[_CREATURES]
        return xxh3_64_intdigest(self._bytes[_HASH_START:end])

    def clone(self) -> Self:
        """A copy that can be changed without affecting this board."""
        return self._of(self._buffer.copy())

    def clone_from(self, source: Self) -> None:
        """Become a copy of `source`."""
        other = check_type("the source", source, BoardStorage)
        if self._keeps_size and (other._width, other._height) != (self._width, self._height):
            raise InvalidArgument("a game's board can't become one of another size")
        self._adopt(other._buffer.copy())

    def to_snapshot(self) -> str:
        """The whole board as text, in mid-round too."""
        return stored.to_text(self._fields)

    @classmethod
    def parse_snapshot(cls, text: str) -> Self:
        """The inverse of `to_snapshot`. Anything unknown, missing or impossible is an error."""
        return cls._of(stored.from_text(check_type("a snapshot", text, str)))

    def __copy__(self) -> Self:
        return self.clone()

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self.clone()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).parse_snapshot, (self.to_snapshot(),)

    def __repr__(self) -> str:
        size = f"{self._width}x{self._height}"
        return f"<Board {size} at tick {self.ticks}, hash {self.state_hash():016x}>"

    @cached_property
    def _actions(self) -> tuple[Any, memoryview]:
        actions = np.empty(MAX_SEATS, np.int32)
        return actions, actions.data

    def _clear_actions(self) -> memoryview:
        """The seats' actions for `_tick`, all idle, for the caller to fill in."""
        codes = self._actions[1]
        codes[:] = _ALL_IDLE
        return codes

    def _tick(self, tables: Bytes) -> None:
        while kernels.tick(self._buffer, tables, self._actions[0], _NO_REWARDS) == _NEEDS_ROOM:
            self._grow()

    def _advance(self, tables: Bytes, steps: int, actions: Sequence[tuple[int, int, int]]) -> None:
        """Tick many times in a few calls. `actions` is checked, and in order of step."""
        schedule, done = np.array(list(actions), kernels.TIMED_ACTION), 0
        while done < steps:
            stop = min(steps, done + self._steps_per_call())
            upcoming = schedule[schedule["step"].searchsorted(done) :] if done else schedule
            done = kernels.advance(self._buffer, tables, upcoming, done, stop)
            if done < stop:
                self._grow()

    def _steps_per_call(self) -> int:
        """Few enough that Ctrl-C is seen within a moment, on a board of any size."""
        crabs = self._words[_CRABS]
        meetings = crabs * (self._words[_CREATURES] - crabs)
        return max(1, _WORK_PER_CALL // (len(self._buffer) + 4 * meetings))

    def _with_room(self, edit: Callable[..., int], *arguments: object) -> None:
        while edit(self._buffer, *arguments) == Status.NEEDS_ROOM:
            self._grow()

    def _grow(self) -> None:
        if 2 * len(self._buffer) > MAX_STATE_BYTES:
            raise TickboardError(
                f"the board's creatures would pass the limit of {MAX_STATE_BYTES // MIB} MiB"
            )
        self._adopt(grown(self._buffer))


def compile_tick() -> None:
    """Get the tick ready, and no other kernel, by calling it on a round that is over."""
    board = BoardStorage._of(blank(1, 1))
    board._head["round_length"] = 0
    board._tick(kernels.FREE_PLAY)
