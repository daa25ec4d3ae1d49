"""A level as the solver's kernels see it, and the questions that Python asks of it."""

import mmap
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tickboard.core.errors import InvalidArgument
from tickboard.core.kernel import nowrap_kernel
from tickboard.core.records import Array
from tickboard.sokoban.model.tessellation import COLUMNS, Size2D, Tessellation, neighbours
from tickboard.sokoban.solver.board import (
    BLOCKED,
    BOARD,
    EARLIER,
    EVERY_SIDE,
    MAX_FLOOR,
    REACHED,
    WALL,
    Board,
    flood,
    manned_sides,
    mark_obstacles,
)
from tickboard.sokoban.solver.faces import block_only, find_faces
from tickboard.sokoban.solver.macros import list_macro_moves, trace_back

Cells = NDArray[np.uint16]
UNREACHABLE = -1


@nowrap_kernel
def _find_faces(boards: Array[Board]) -> None:
    find_faces(boards[0])


@nowrap_kernel
def _trace(boards: Array[Board], goals: Cells, walls: Cells, pushes: Any, live: Any) -> None:
    board = boards[0]
    block_only(board, walls, len(walls))
    trace_back(board, goals, 0, len(goals))
    for index in range(board.stop_count - 1, -1, -1):
        stop = board.stops[index]
        pushes[stop.cell] = stop.pushes
        live[stop.cell] |= stop.sides if stop.pushes else EVERY_SIDE


@nowrap_kernel
def _find_stop(
    boards: Array[Board], others: Cells, before: int, origin: int, target: int, after: int
) -> int:
    board = boards[0]
    block_only(board, others, len(others))
    board.occupant[origin] = BLOCKED
    mark_obstacles(board, board.region)
    flood(board, board.region, before, REACHED)
    list_macro_moves(board, origin, manned_sides(board, origin), board.live)
    board.occupant[origin] = 0
    board.occupant[target] = BLOCKED
    mark_obstacles(board, board.region)
    flood(board, board.region, after, REACHED)
    for index in range(board.stop_count):
        stop = board.stops[index]
        if stop.cell == target and stop.sides & manned_sides(board, target):
            return index
    return 0


def blank(dtype: np.dtype[Any]) -> Any:
    """One record of zeros, straight from the system: only the pages that are used cost anything."""
    return np.frombuffer(mmap.mmap(-1, dtype.itemsize, access=mmap.ACCESS_COPY), dtype)


class Maze:
    """The playable cells of a board, numbered from 1 in scan order."""

    def __init__(
        self, tessellation: Tessellation, size: Size2D, floor: Iterable[int], pushers: int
    ) -> None:
        self.tessellation, self.size, self.pushers = tessellation, size, pushers
        self.positions = [-1, *sorted(floor)]
        self.cells = len(self.positions)
        if self.cells - 1 > MAX_FLOOR:
            raise InvalidArgument(
                f"its {self.cells - 1} playable cells pass the limit of {MAX_FLOOR}"
            )
        # The extra number at the end is for the -1 that stands for no neighbour.
        self._numbers = np.zeros(size.width * size.height + 1, np.uint16)
        self._numbers[self.positions[1:]] = np.arange(1, self.cells)
        self.neighbours = np.zeros((self.cells, COLUMNS), np.uint16)
        self.neighbours[1:] = self._numbers[neighbours(tessellation, size)[self.positions[1:]]]
        self.exits = self.neighbours.copy()
        if tessellation is Tessellation.TRIOBAN:  # two sides lead to each neighbour
            self.exits.sort()
            self.exits[:, 1::2] = WALL
            self.exits = self.exits[:, ::-1]

    def _earlier(self) -> Cells:
        lesser = np.where(self.exits < np.arange(self.cells)[:, None], self.exits, WALL)
        return np.sort(lesser)[:, : -EARLIER - 1 : -1]

    def numbered(self, positions: Iterable[int]) -> Cells:
        return self._numbers[list(positions)]

    def board(self, pulling: bool = False, within: Any = None) -> Any:
        """An empty `Board`, made afresh or `within` a larger record."""
        board = blank(BOARD) if within is None else within
        board["cells"], board["sides"] = self.cells, len(self.tessellation.letters)
        board["pushers"], board["pulling"] = self.pushers, pulling
        board["neighbours"][0, : self.neighbours.size] = self.neighbours.ravel()
        board["exits"][0, : self.exits.size] = self.exits.ravel()
        board["earlier"][0, : self.cells * EARLIER] = self._earlier().ravel()
        board["occupant"][0, WALL] = BLOCKED
        board["anywhere"][0, : self.cells] = EVERY_SIDE
        directions = self.tessellation.directions
        board["faces"]["clockwise"][0, : len(directions)] = np.argsort(directions)
        _find_faces(board)
        return board

    def trace(
        self, board: Any, goals: Sequence[int] | Cells, walls: Sequence[int] | Cells = ()
    ) -> tuple[NDArray[np.int32], NDArray[np.uint8]]:
        """For each cell, a lone box's pushes to the nearest of `goals`, and its live sides."""
        pushes, live = np.full(self.cells, UNREACHABLE, np.int32), np.zeros(self.cells, np.uint8)
        _trace(board, np.array(goals, np.uint16), np.array(walls, np.uint16), pushes, live)
        return pushes, live

    def route(
        self, board: Any, boxes: Iterable[int], before: int, origin: int, target: int, after: int
    ) -> list[int]:
        """The fewest pushes, as columns, that move one box and leave a way to `after`."""
        others = np.array([box for box in boxes if box != origin], np.uint16)
        index = _find_stop(board, others, before, origin, target, after)
        stops, columns = board["stops"][0], []
        while index:
            columns.append(int(stops[index]["side"]) ^ 1)
            index = stops[index]["previous"]
        return columns[::-1]
