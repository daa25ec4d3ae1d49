"""Macro moves: everywhere that one box can be taken while the others stay put."""

from tickboard.core.intrinsics import trailing_zeros
from tickboard.core.kernel import nowrap_kernel
from tickboard.core.records import Array, i64, u64
from tickboard.sokoban.solver.board import (
    BLOCKED,
    WALL,
    Board,
    beside,
    is_free,
    mark_obstacles,
    shoved,
)


@nowrap_kernel.inline
def _enter(board: Board, cell: int, parent: int, number: int) -> None:
    cuts = board.cuts
    low, pending = number, 0
    for side in range(board.sides):
        order = i64(cuts.order[beside(board, cell, side)])
        pending |= i64(order == 0) << side
        low = min(low, order or BLOCKED)
    cuts.order[cell], cuts.low[cell], cuts.pending[cell] = number, low, pending
    cuts.parent[cell], cuts.parts[cell] = parent, parent != WALL
    cuts.worth[cell] = cuts.cut_off[cell] = board.worth[cell]
    board.queue[number] = cell


@nowrap_kernel.inner
def _search_from(board: Board, root: int) -> None:
    cuts, cell, count = board.cuts, root, 1
    _enter(board, root, WALL, count)
    while cell != WALL:
        pending = i64(cuts.pending[cell])
        if pending:
            cuts.pending[cell] = pending & (pending - 1)
            child = beside(board, cell, trailing_zeros(u64(pending)))
            if cuts.order[child] == 0:
                count += 1
                _enter(board, child, cell, count)
                cell = child
        else:
            parent = cuts.parent[cell]
            cuts.low[parent] = min(cuts.low[parent], cuts.low[cell])
            cuts.worth[parent] += cuts.worth[cell]
            cell = i64(parent)
    for number in range(2, count + 1):
        below = board.queue[number]
        parent = cuts.parent[below]
        apart = cuts.low[below] >= cuts.order[parent]
        cuts.block[below] = below if apart else cuts.block[parent]
        cuts.parts[parent] += apart
        cuts.cut_off[parent] += cuts.worth[below] * apart
    board.effort += 3 * count


@nowrap_kernel.inner
def find_cuts(board: Board, root: int) -> None:
    """Analyse the region of free cells around `root`; for `WALL`, every region."""
    mark_obstacles(board, board.cuts.order)
    for cell in range(root or 1, root + 1 if root else board.cells):
        if board.cuts.order[cell] == 0:
            _search_from(board, cell)


@nowrap_kernel.inline
def _block_toward(board: Board, cell: int, side: int) -> int:
    cuts, other = board.cuts, beside(board, cell, side)
    deeper = other if cuts.order[other] > cuts.order[cell] else cell
    return i64(cuts.block[deeper])


@nowrap_kernel.inline
def open_sides(board: Board, cell: int) -> int:
    sides = 0
    for side in range(board.sides):
        sides |= i64(is_free(board, beside(board, cell, side))) << side
    return sides


@nowrap_kernel.inline
def _joined_sides(board: Board, cell: int, side: int) -> int:
    """The sides of a box that can be manned, given that one is. Other pushers may man any."""
    sides = open_sides(board, cell)
    if board.cuts.parts[cell] > 1 and board.pushers == 1:
        block = _block_toward(board, cell, side)
        for other in range(board.sides):
            sides &= ~(i64(_block_toward(board, cell, other) != block) << other)
    return sides


@nowrap_kernel.inline
def worth_reached(board: Board, root: int, cell: int, side: int) -> int:
    """The worth of the region on one side of a box."""
    cuts, block = board.cuts, _block_toward(board, cell, side)
    if cuts.parent[block] == cell:
        return i64(cuts.worth[block])
    return i64(cuts.worth[root]) - i64(cuts.cut_off[cell])


@nowrap_kernel.inline
def add_stop(board: Board, cell: int, side: int, sides: int, pushes: int, previous: int) -> None:
    stop = board.stops[board.stop_count]
    stop.cell, stop.side, stop.sides = cell, side, sides
    stop.pushes, stop.previous = pushes, previous
    board.seen[cell] |= sides
    board.stop_count += 1


@nowrap_kernel.inner
def spread(board: Board, pulling: bool, allowed: Array[int], pruned: bool) -> None:
    """Extend the stops, breadth first, over the free cells that `find_cuts` analysed.

    If `pruned`, a box goes only where `allowed` has a bit for the pusher's side.
    """
    done = 0
    while done < board.stop_count:
        stop = board.stops[done]
        cell, sides = i64(stop.cell), i64(stop.sides)
        while sides:
            side = trailing_zeros(u64(sides))
            sides &= sides - 1
            target = shoved(board, cell, side, pulling)
            wanted = ~i64(board.seen[target]) & (i64(allowed[target]) if pruned else -1)
            if target != WALL and wanted >> side & 1:
                joined = _joined_sides(board, target, side)
                add_stop(board, target, side, joined, stop.pushes + 1, done)
        done += 1
    for index in range(done):
        board.seen[board.stops[index].cell] = 0
    board.effort += 4 * done


@nowrap_kernel.inner
def list_macro_moves(board: Board, cell: int, sides: int, allowed: Array[int]) -> None:
    """List the stops of the box on a cell, from the sides that are manned. The first is itself."""
    kind, board.occupant[cell] = board.occupant[cell], 0
    find_cuts(board, cell)
    board.stop_count = 0
    add_stop(board, cell, 0, sides, 0, 0)
    spread(board, board.pulling != 0, allowed, True)
    board.occupant[cell] = kind


@nowrap_kernel.inner
def trace_back(board: Board, goals: Array[int], first: int, last: int) -> None:
    """List the stops from which a lone box could reach one of `goals[first:last]`."""
    board.stop_count = 0
    for index in range(first, last):
        if is_free(board, goals[index]):
            add_stop(board, goals[index], 0, open_sides(board, goals[index]), 0, 0)
    spread(board, not board.pulling, board.live, False)
