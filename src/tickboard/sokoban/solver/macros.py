"""Macro moves: everywhere that one box can be taken while the others stay put.

The board's faces must be joined at every other box.
"""

from tickboard.core.intrinsics import trailing_zeros
from tickboard.core.kernel import nowrap_kernel
from tickboard.core.records import Array, i64, u64
from tickboard.sokoban.solver.board import EVERY_SIDE, WALL, Board, beside, is_free, shoved
from tickboard.sokoban.solver.faces import ways_round


@nowrap_kernel.inner
def open_sides(board: Board, cell: int) -> int:
    sides = 0
    for side in range(board.sides):
        sides |= i64(is_free(board, beside(board, cell, side))) << side
    return sides


@nowrap_kernel.inline
def _add_stop(board: Board, cell: int, side: int, sides: int, pushes: int, previous: int) -> None:
    """`sides` may be 0, to have them worked out. Other pushers may man any side."""
    stop = board.stops[board.stop_count]
    joined, stop.parts = ways_round(board, cell, side)
    sides = sides or (joined if board.pushers == 1 else open_sides(board, cell))
    stop.cell, stop.side, stop.sides = cell, side, sides
    stop.pushes, stop.previous = pushes, previous
    board.seen[cell] |= sides
    board.stop_count += 1


@nowrap_kernel.inline
def _leads_on(board: Board, cell: int, side: int, pulling: bool, allowed: Array[int]) -> int:
    target = shoved(board, cell, side, pulling)
    return ~i64(board.seen[target]) & i64(allowed[target]) & 1 << side


@nowrap_kernel.inner
def _spread(board: Board, pulling: bool, allowed: Array[int]) -> None:
    """Extend the stops, breadth first, to where `allowed` has a bit for the pusher's side."""
    done, board.seen[WALL] = 0, EVERY_SIDE
    while done < board.stop_count:
        stop = board.stops[done]
        cell, sides = i64(stop.cell), 0
        for side in range(4):
            sides |= _leads_on(board, cell, side, pulling, allowed)
        for side in range(4, board.sides):
            sides |= _leads_on(board, cell, side, pulling, allowed)
        sides &= i64(stop.sides)
        while sides:
            side = trailing_zeros(u64(sides))
            sides &= sides - 1
            target = shoved(board, cell, side, pulling)
            if not board.seen[target] >> side & 1:
                _add_stop(board, target, side, 0, stop.pushes + 1, done)
        done += 1
    for index in range(done):
        board.seen[board.stops[index].cell] = 0
    board.effort += 6 * done


@nowrap_kernel.inner
def list_macro_moves(board: Board, cell: int, sides: int, allowed: Array[int]) -> None:
    """List the stops of the box on a cell, from the sides that are manned. The first is itself."""
    kind, board.occupant[cell] = board.occupant[cell], 0
    board.stop_count = 0
    _add_stop(board, cell, 0, sides, 0, 0)
    _spread(board, board.pulling != 0, allowed)
    board.occupant[cell] = kind


@nowrap_kernel.inner
def trace_back(board: Board, goals: Array[int], first: int, last: int) -> None:
    """List the stops from which a lone box could reach one of `goals[first:last]`."""
    board.stop_count = 0
    for index in range(first, last):
        if is_free(board, goals[index]):
            _add_stop(board, goals[index], 0, open_sides(board, goals[index]), 0, 0)
    _spread(board, not board.pulling, board.anywhere)
