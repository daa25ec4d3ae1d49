"""Push distances, and the cheapest pairing of boxes with goals."""

from typing import Annotated, TypeAlias

from tickboard.core.kernel import nowrap_kernel
from tickboard.core.records import I64, U8, U16, U64, Array, i64, u64
from tickboard.sokoban.solver.board import (
    BLOCKED,
    EVERY_SIDE,
    MAX_BOXES,
    RETIRED,
    Board,
    CellBytes,
    PieceWords,
    clear,
    lay_out,
    piece_key,
)
from tickboard.sokoban.solver.macros import find_cuts, trace_back

FAR = 0xFFFF
IMPOSSIBLE = 1 << 32
MAX_DISTANCES = 2**22
"""In one table: the cells times the goals."""

_POOL = 2 * MAX_DISTANCES + 2**16
_MOST_TABLES = 4096
_NONE = -1
_ENDLESS = 1 << 62

_Numbers: TypeAlias = Annotated[Array[I64], MAX_BOXES + 1]


class Distances:
    """A cache of tables, one for each set of boxes that are frozen on goals and so act as walls.

    A table has a row for each cell: the pushes to each goal, then the cell's live sides.
    """

    key: U64
    start: I64
    """The current table's key, and where in the pool it is."""
    live: CellBytes
    keys: Annotated[Array[U64], _MOST_TABLES]
    pool: Annotated[Array[U16], _POOL]


class Matching:
    """The Hungarian method. It keeps its last answer, and redoes only the boxes that differ."""

    setting: U64
    weighed: I64
    cell: PieceWords
    box_of: _Numbers
    goal_price: _Numbers
    box_price: _Numbers
    slack: _Numbers
    via: _Numbers
    used: Annotated[Array[U8], MAX_BOXES + 8]


@nowrap_kernel.inner
def _fill_table(board: Board, distances: Distances, walls: Array[int], wall_count: int) -> None:
    start, width = distances.start, board.boxes + 1
    for cell in range(board.cells):
        for goal in range(width):
            distances.pool[start + cell * width + goal] = FAR if goal < board.boxes else 0
    clear(board)
    for index in range(wall_count):
        board.occupant[walls[index]] = BLOCKED
    find_cuts(board, 0)
    for goal in range(board.boxes):
        trace_back(board, board.goals, goal, goal + 1)
        for index in range(board.stop_count - 1, -1, -1):
            stop = board.stops[index]
            row = start + stop.cell * width
            distances.pool[row + goal] = min(stop.pushes, FAR - 1)
            distances.pool[row + board.boxes] |= stop.sides
        row = start + board.goals[goal] * width
        distances.pool[row + goal], distances.pool[row + board.boxes] = 0, EVERY_SIDE
    lay_out(board)


@nowrap_kernel.inner
def choose_table(board: Board, distances: Distances, frozen: Array[int], count: int) -> None:
    key = u64(1)
    for index in range(count):
        key += piece_key(1, frozen[index])
    if key == distances.key:
        return
    width = board.boxes + 1
    tables = min(_POOL // (board.cells * width), _MOST_TABLES)
    slot = 1 + i64(key >> u64(32)) % (tables - 1) if count else 0
    distances.key, distances.start = key, slot * board.cells * width
    if distances.keys[slot] != key:
        distances.keys[slot] = key
        _fill_table(board, distances, frozen, count)
    for cell in range(board.cells):
        distances.live[cell] = distances.pool[distances.start + cell * width + width - 1]


@nowrap_kernel.inline
def _cost(board: Board, distances: Distances, weighed: int, box: int, cell: int, goal: int) -> int:
    goal_cell = board.goals[goal]
    if cell & RETIRED:
        return 0 if goal_cell == cell ^ RETIRED else IMPOSSIBLE
    pushes = i64(distances.pool[distances.start + cell * (board.boxes + 1) + goal])
    possible = (pushes != FAR) & (board.goal_kind[goal_cell] == board.kinds[box])
    return pushes * weighed if possible else IMPOSSIBLE


@nowrap_kernel.inner
def _assign(board: Board, distances: Distances, matching: Matching, box: int) -> None:
    """Give a box a goal, along the cheapest chain of exchanges."""
    count, weighed = board.boxes, matching.weighed
    for goal in range(count):
        matching.slack[goal], matching.used[goal] = _ENDLESS, False
    matching.box_of[count], matching.box_price[box], reached = box, 0, count
    while matching.box_of[reached] != _NONE:
        matching.used[reached] = True
        holder = matching.box_of[reached]
        cell, price = i64(board.pieces[holder]), matching.box_price[holder]
        best, nearest = _ENDLESS, 0
        for goal in range(count):
            if not matching.used[goal]:
                cost = _cost(board, distances, weighed, holder, cell, goal)
                cost -= price + matching.goal_price[goal]
                if cost < matching.slack[goal]:
                    matching.slack[goal], matching.via[goal] = cost, reached
                rank = 2 * matching.slack[goal] + (matching.box_of[goal] != _NONE)
                if rank < best:  # a free goal wins a tie, and ends the search
                    best, nearest = rank, goal
        _shift_prices(matching, count, best >> 1)
        reached = nearest
        board.effort += count // 2
    while reached != count:
        matching.box_of[reached] = matching.box_of[matching.via[reached]]
        reached = matching.via[reached]


@nowrap_kernel.inline
def _shift_prices(matching: Matching, count: int, change: int) -> None:
    if change:
        matching.box_price[matching.box_of[count]] += change
        for goal in range(count):
            if matching.used[goal]:
                matching.box_price[matching.box_of[goal]] += change
                matching.goal_price[goal] -= change
            else:
                matching.slack[goal] -= change


@nowrap_kernel.inner
def least_pushes(board: Board, distances: Distances, matching: Matching, weighed: bool) -> int:
    """The cost of the cheapest pairing, or at least `IMPOSSIBLE`. Unless `weighed`, 0 or that."""
    count, setting = board.boxes, distances.key + u64(weighed)
    if matching.setting != setting:
        matching.setting, matching.weighed = setting, weighed
        for index in range(count):
            matching.box_of[index], matching.goal_price[index], matching.cell[index] = _NONE, 0, 0
    for goal in range(count):
        box = matching.box_of[goal]
        if box != _NONE and matching.cell[box] != board.pieces[box]:
            matching.box_of[goal] = _NONE
    for box in range(count):
        if matching.cell[box] != board.pieces[box]:
            matching.cell[box] = board.pieces[box]
            _assign(board, distances, matching, box)
    total = 0
    for index in range(count):
        total += matching.box_price[index] + matching.goal_price[index]
    if total >= IMPOSSIBLE:
        matching.setting = 0  # prices that large must not pile up
    return total


@nowrap_kernel.inner
def least_change(board: Board, distances: Distances, matching: Matching, box: int, to: int) -> int:
    """A lower bound on how moving one box changes the last weighed `least_pushes`."""
    best = _ENDLESS
    for goal in range(board.boxes):
        best = min(best, _cost(board, distances, 1, box, to, goal) - matching.goal_price[goal])
    return best - matching.box_price[box]
