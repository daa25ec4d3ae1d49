"""The four tilings, each as one neighbour table that analysis, play and the solver share."""

from enum import IntEnum, StrEnum
from functools import lru_cache
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tickboard.core.checks import check_int, quoted, unknown_name
from tickboard.core.errors import InvalidArgument

LETTERS = "lrudnswe"
"""Move letters, in the order of a table's columns. Column `k ^ 1` is the opposite of column `k`."""
COLUMNS = len(LETTERS)
NOWHERE = -1
MAX_SIDE = 4096
MAX_CELLS = 2**20

Table: TypeAlias = NDArray[np.int32]
_Offsets: TypeAlias = tuple[tuple[int, int], ...]


class Point2D(NamedTuple):
    """A cell, by its column and row from the top left."""

    x: int
    y: int


Place: TypeAlias = int | tuple[int, int]
"""A cell: its position, `y * width + x`, or its `(x, y)`."""


class Size2D(NamedTuple):
    """A board's width and height, in cells."""

    width: int
    height: int

    def point(self, position: int) -> Point2D:
        """The `(x, y)` of a position."""
        return Point2D(position % self.width, position // self.width)

    def position(self, place: Place) -> int | None:
        """A cell's position, or None if it is off the board."""
        if isinstance(place, int | np.integer):
            return int(place) if 0 <= place < self.width * self.height else None
        x, y = _pair("a cell", place, -(2**63), 2**63)
        return y * self.width + x if 0 <= x < self.width and 0 <= y < self.height else None


def check_size(size: Any) -> Size2D:
    width, height = _pair("a board's size", size, 0, 2**63)
    if max(width, height) > MAX_SIDE or width * height > MAX_CELLS:
        raise InvalidArgument(
            f"a board of {width} x {height} passes the limit of {MAX_SIDE} cells a side "
            f"and {MAX_CELLS} in all"
        )
    return Size2D(width, height)


def _pair(what: str, value: Any, low: int, high: int) -> tuple[int, int]:
    if not isinstance(value, tuple | list) or len(value) != 2:
        raise InvalidArgument(f"{what} must be a pair of whole numbers, not {quoted(value)}")
    return check_int(what, value[0], low, high), check_int(what, value[1], low, high)


class Direction(IntEnum):
    """A way to step, clockwise from up. Each tiling has some of them."""

    U = 0
    NE = 1
    R = 2
    SE = 3
    D = 4
    SW = 5
    L = 6
    NW = 7

    @property
    def opposite(self) -> "Direction":
        """The direction that points the other way."""
        return Direction((self + 4) % 8)


class Tessellation(StrEnum):
    """A tiling: squares, hexagons, triangles, or octagons with squares."""

    SOKOBAN = "sokoban"
    HEXOBAN = "hexoban"
    TRIOBAN = "trioban"
    OCTOBAN = "octoban"

    @classmethod
    def _missing_(cls, value: object) -> Self:
        for known in cls:
            if isinstance(value, str) and known == value.strip().lower():
                return known
        raise InvalidArgument(unknown_name("tessellation", value, [known.value for known in cls]))

    @property
    def directions(self) -> tuple[Direction, ...]:
        """The directions that exist, in the order of `letters`."""
        return _DIRECTIONS[self]

    @property
    def letters(self) -> str:
        """The small letters of its moves in LURD."""
        return LETTERS[: len(_DIRECTIONS[self])]

    def letter(self, direction: Direction) -> str:
        """A direction's small letter in LURD."""
        if direction not in self.directions:
            raise InvalidArgument(f"{self} has no direction {quoted(direction)}")
        return LETTERS[self.directions.index(direction)]

    def neighbour(self, place: Place, direction: Direction, size: tuple[int, int]) -> int | None:
        """The position one step away, or None where there is none."""
        size, column = check_size(size), LETTERS.index(self.letter(direction))
        position = size.position(place)
        found = NOWHERE if position is None else int(neighbours(self, size)[position, column])
        return None if found == NOWHERE else found


_SQUARE = (Direction.L, Direction.R, Direction.U, Direction.D)
_SLANTED = (Direction.L, Direction.R, Direction.NW, Direction.SE, Direction.NE, Direction.SW)
_DIRECTIONS = {
    Tessellation.SOKOBAN: _SQUARE,
    Tessellation.HEXOBAN: _SLANTED,
    Tessellation.TRIOBAN: _SLANTED,
    Tessellation.OCTOBAN: (*_SQUARE, Direction.NE, Direction.SW, Direction.NW, Direction.SE),
}

# (dx, dy) for each letter: from an even cell, then from an odd one.
_ACROSS = ((-1, 0), (1, 0))
_EDGES = (*_ACROSS, (0, -1), (0, 1))
_AROUND = (*_EDGES, (1, -1), (-1, 1), (-1, -1), (1, 1))
_STEPS: dict[Tessellation, tuple[_Offsets, _Offsets]] = {
    Tessellation.SOKOBAN: (_EDGES, _EDGES),
    Tessellation.HEXOBAN: (
        (*_ACROSS, (-1, -1), (0, 1), (0, -1), (-1, 1)),
        (*_ACROSS, (0, -1), (1, 1), (1, -1), (0, 1)),
    ),
    Tessellation.TRIOBAN: (
        (*_ACROSS, (0, -1), (1, 0), (0, -1), (-1, 0)),
        (*_ACROSS, (-1, 0), (0, 1), (1, 0), (0, 1)),
    ),
    Tessellation.OCTOBAN: (_AROUND, _EDGES),
}
_AROUND_TRIANGLE = (*_AROUND, (-2, 0), (2, 0))
_CONTACTS = _STEPS | {
    Tessellation.SOKOBAN: (_AROUND, _AROUND),
    Tessellation.TRIOBAN: (
        (*_AROUND_TRIANGLE, (-2, -1), (2, -1)),
        (*_AROUND_TRIANGLE, (-2, 1), (2, 1)),
    ),
}


@lru_cache(maxsize=16)
def neighbours(tessellation: Tessellation, size: Size2D) -> Table:
    """For each position and move letter, the position that it leads to, or `NOWHERE`."""
    return _tabulate(tessellation, size, _STEPS[tessellation], COLUMNS)


@lru_cache(maxsize=16)
def contacts(tessellation: Tessellation, size: Size2D) -> Table:
    """For each position, the cells that share an edge or a vertex with it."""
    offsets = _CONTACTS[tessellation]
    return _tabulate(tessellation, size, offsets, len(offsets[0]))


def _tabulate(
    tessellation: Tessellation, size: Size2D, offsets: tuple[_Offsets, _Offsets], columns: int
) -> Table:
    width, height = size
    y, x = np.indices((height, width), np.int32).reshape(2, -1, 1)
    parities = (y if tessellation is Tessellation.HEXOBAN else x + y)[:, 0] % 2
    table = np.full((width * height, columns), NOWHERE, np.int32)
    for parity, steps in enumerate(offsets):
        cells = parities == parity
        dx, dy = np.array(steps, np.int32).T
        to_x, to_y = x[cells] + dx, y[cells] + dy
        on_board = (to_x >= 0) & (to_x < width) & (to_y >= 0) & (to_y < height)
        table[cells, : len(steps)] = np.where(on_board, to_y * width + to_x, NOWHERE)
    table.flags.writeable = False
    return table
