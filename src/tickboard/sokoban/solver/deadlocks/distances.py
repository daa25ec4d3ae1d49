"""The pushes from each cell to each goal, once boxes frozen on goals count as walls."""

from typing import Annotated

from tickboard.core.kernel import nowrap_kernel
from tickboard.core.records import I64, U16, U64, Array, i64, u64
from tickboard.sokoban.solver.board import EVERY_SIDE, Board, CellBytes, lay_out, piece_key
from tickboard.sokoban.solver.faces import block_only
from tickboard.sokoban.solver.macros import trace_back

FAR = 0xFFFF
MAX_DISTANCES = 2**22
"""In one table: the cells times the goals."""

_POOL = 2 * MAX_DISTANCES + 2**16
_USUAL_POOL = 2**21
_MOST_TABLES = 2048
_WISHES = 2**14
_NO_WALLS = u64(1)


class Distances:
    """A cache of tables, one for each set of frozen boxes.

    A table has a row of pushes for each cell, and then each cell's live sides.
    """

    key: U64
    start: I64
    """The current table's key, and where in the pool it is."""
    patience: I64
    """How often a table must be wished for before it is made. The one without walls serves."""
    live: CellBytes
    keys: Annotated[Array[U64], _MOST_TABLES]
    wishes: Annotated[Array[U16], _WISHES]
    pool: Annotated[Array[U16], _POOL]


@nowrap_kernel.inner
def _fill_table(board: Board, distances: Distances, walls: Array[int], wall_count: int) -> None:
    start, width = distances.start, board.boxes
    live = start + board.cells * width
    for index in range(start, live + board.cells):
        distances.pool[index] = FAR if index < live else 0
    block_only(board, walls, wall_count)
    for goal in range(board.boxes):
        trace_back(board, board.goals, goal, goal + 1)
        for index in range(board.stop_count - 1, -1, -1):
            stop = board.stops[index]
            distances.pool[start + stop.cell * width + goal] = min(stop.pushes, FAR - 1)
            distances.pool[live + stop.cell] |= stop.sides
        cell = i64(board.goals[goal])
        distances.pool[start + cell * width + goal], distances.pool[live + cell] = 0, EVERY_SIDE
    lay_out(board)


@nowrap_kernel.inner
def choose_table(board: Board, distances: Distances, frozen: Array[int], count: int) -> None:
    key, size = _NO_WALLS, board.cells * (board.boxes + 1)
    for index in range(count):
        key += piece_key(1, frozen[index])
    if key == distances.key:
        return
    tables = max(2, min(_USUAL_POOL // size, _MOST_TABLES))
    slot = 1 + i64(key >> u64(32)) % (tables - 1) if count else 0
    if count and distances.keys[slot] != key:
        wish = i64(key >> u64(16)) % _WISHES
        distances.wishes[wish] += 1
        if distances.wishes[wish] > distances.patience:
            distances.wishes[wish] = 0
        else:
            key, slot, count = _NO_WALLS, 0, 0
    distances.key, distances.start = key, slot * size
    if distances.keys[slot] != key:
        distances.keys[slot] = key
        _fill_table(board, distances, frozen, count)
    live = distances.start + size - board.cells
    for cell in range(board.cells):
        distances.live[cell] = distances.pool[live + cell]


@nowrap_kernel.inline
def row_of(board: Board, distances: Distances, cell: int) -> int:
    """Where in the pool a cell's pushes to each goal are."""
    return distances.start + cell * board.boxes
