"""Very many plain levels of one size, as one array rather than an object each."""

import base64
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from tickboard.core.errors import InvalidArgument
from tickboard.core.kernel import kernel
from tickboard.core.records import Bytes
from tickboard.sokoban.analysis import Zone, _survey
from tickboard.sokoban.level import Level
from tickboard.sokoban.model.pieces import TileKind
from tickboard.sokoban.model.tessellation import (
    Size2D,
    Table,
    Tessellation,
    check_size,
    contacts,
    neighbours,
)

MAX_STACK_CELLS = 2**27
LEVELS_AT_ONCE = 10_000
"""So that what is worked out along the way stays small."""
_LEAST_CELLS = 16
"""What a level counts as, at least, against the limit."""


class StoredStack(msgspec.Struct, forbid_unknown_fields=True):
    """A stack among a game's options. Both texts are Base64 of zlib."""

    width: int
    height: int
    tiles: str
    titles: str
    """A JSON list."""


@dataclass(frozen=True, eq=False)
class Stack:
    """All are of squares, and without tags."""

    size: Size2D
    tiles: Bytes
    """By level and cell."""
    titles: Sequence[str]
    numbers: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.tiles)

    def __getitem__(self, index: int) -> Level:
        tiles, number = self.tiles[index].tobytes(), int(self.numbers[index])
        return Level(self.size, tiles, title=self.titles[index], number=number)

    def in_play(self, first: int) -> tuple[NDArray[np.bool_], ...]:
        """Of the levels from this one on: the floor, pushers, boxes and goals, less decoration."""
        tiles, square = self.tiles[first : first + LEVELS_AT_ONCE], Tessellation.SOKOBAN
        zones, tables = (
            np.zeros_like(tiles),
            (neighbours(square, self.size), contacts(square, self.size)),
        )
        _survey_each(tiles, *tables, zones, self.size.width)
        floor, kinds = zones >= Zone.PLAYABLE.value, (TileKind.PUSHER, TileKind.BOX, TileKind.GOAL)
        return floor, *(floor & (tiles & kind.value > 0) for kind in kinds)

    def doubtful(self) -> list[int]:
        """The levels that may have `problems`. No other has."""
        found: list[int] = []
        for first in range(0, len(self), LEVELS_AT_ONCE):
            boxes, goals = (np.count_nonzero(each, axis=1) for each in self.in_play(first)[2:])
            found += (first + np.flatnonzero((boxes != goals) | (boxes == 0))).tolist()
        return found

    def without(self, indices: list[int]) -> Self:
        kept = np.delete(np.arange(len(self)), indices)
        titles = [self.titles[index] for index in kept.tolist()]
        return type(self)(self.size, self.tiles[kept], titles, self.numbers[kept])

    def places_of(self, tiles: bytes) -> list[int]:
        if len(tiles) != self.tiles.shape[1]:
            return []
        whole = np.dtype((np.void, len(tiles)))
        return np.flatnonzero(self.tiles.view(whole) == np.frombuffer(tiles, whole)).tolist()

    @cached_property
    def stored(self) -> StoredStack:
        parts = self.tiles.data, msgspec.json.encode(self.titles)
        return StoredStack(
            *self.size, *(base64.b64encode(zlib.compress(p, 1)).decode() for p in parts)
        )

    @classmethod
    def restored(cls, stored: object) -> Self:
        try:
            kept = msgspec.convert(stored, StoredStack)
            size, data = check_size((kept.width, kept.height)), _unpacked(kept.tiles)
            tiles = np.frombuffer(data, np.uint8).reshape(-1, size.width * size.height)
            check_stack_size(*tiles.shape)
            if (listed := _unpacked(kept.titles)).count(b'","') > 2 * len(tiles) + 1000:
                raise ValueError("it has too many titles")
            titles = msgspec.json.decode(listed, type=list[str])
            if len(titles) != len(tiles) or data.translate(None, bytes(TileKind)):
                raise ValueError("its tiles or titles are damaged")
        except (ValueError, zlib.error) as error:
            raise InvalidArgument(f"the stored levels can't be read: {error}") from None
        return cls(size, tiles.copy(), titles, np.arange(1, len(tiles) + 1))


def check_stack_size(levels: int, cells: int) -> None:
    if levels * max(cells, _LEAST_CELLS) > MAX_STACK_CELLS:
        raise InvalidArgument(f"its boards pass the limit of {MAX_STACK_CELLS} cells in all")


def _unpacked(text: str) -> bytes:
    data = (stream := zlib.decompressobj()).decompress(base64.b64decode(text), MAX_STACK_CELLS + 1)
    if not stream.eof:
        raise ValueError("they are cut short, or too large")
    return data


@kernel
def _survey_each(tiles: Bytes, steps: Table, touching: Table, zones: Bytes, width: int) -> None:
    for index in range(len(tiles)):
        _survey(tiles[index], steps, touching, zones[index], width)
