"""The regions of free cells, found by one sweep over the board.

Each cell is linked to an earlier one of its region, so the links lead to the region's least cell.
That is faster than a flood, whose every step waits for the one before.
"""

from tickboard.core.kernel import nowrap_kernel
from tickboard.core.records import U64, i64, u64
from tickboard.sokoban.solver.board import (
    EARLIER,
    REACHED,
    Board,
    is_free,
    mark_obstacles,
    piece_key,
)


@nowrap_kernel.inline
def _least(board: Board, cell: int) -> int:
    while board.link[cell] != cell:
        board.link[cell] = board.link[board.link[cell]]
        cell = i64(board.link[cell])
    return cell


@nowrap_kernel.inline
def _joined(board: Board, first: int, second: int) -> int:
    """A link for a cell that touches two others. Either may be `WALL`, for an obstacle."""
    if first * second * (first ^ second):  # one branch, as the processor can't guess a maze
        first, second = _least(board, first), _least(board, second)
        board.link[max(first, second)] = min(first, second)
        return min(first, second)
    return first | second


@nowrap_kernel.inline
def _link_beside(board: Board, cell: int, which: int) -> int:
    return i64(board.link[board.earlier[cell * EARLIER + which]]) & -i64(is_free(board, cell))


@nowrap_kernel.inner
def _link_cells(board: Board) -> None:
    has_many_sides = board.sides > 4
    for cell in range(1, board.cells):
        link = _joined(board, _link_beside(board, cell, 0), _link_beside(board, cell, 1))
        if has_many_sides:
            for which in range(2, EARLIER):
                link = _joined(board, link, _link_beside(board, cell, which))
        board.link[cell] = link | cell & -i64((link == 0) & is_free(board, cell))
    board.effort += board.cells // 2


@nowrap_kernel.inner
def survey_pushers(board: Board) -> tuple[U64, int]:
    """The pushers' share of the position's key, and how many regions they are in.

    A lone pusher leaves the key's low half alone, so a table's slot is known before this is done.
    """
    _link_cells(board)
    mark_obstacles(board, board.region)
    key, labelled = u64(0), 0
    for pusher in range(board.boxes, board.boxes + board.pushers):
        least = _least(board, i64(board.pieces[pusher]))
        if board.region[least] == 0:
            labelled += 1
            board.region[least], board.region_start[labelled] = labelled, least
        key += piece_key(0, least)
    return key << u64(32 if board.pushers == 1 else 0), labelled


@nowrap_kernel.inner
def label_regions(board: Board, labelled: int) -> int:
    """After `survey_pushers`, fill in `region`, with the pushers' first. Returns the last label."""
    reach = 0
    for cell in range(1, board.cells):
        label = i64(board.region[board.link[cell]])
        if label == 0:
            label = labelled = labelled + 1
            board.region_start[label] = cell
        board.region[cell] = label
        reach += label == REACHED
    board.reach = reach
    board.effort += board.cells // 4
    return labelled
