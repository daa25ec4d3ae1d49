"""Several pushers.

Pushers are alike, and within a region they can always make way for each other. So a position
needs only the number in each region, and a pusher's cell merely names its region. A push may split
a region, and each way to share its pushers among the parts is a variant of that push.
"""

from tickboard.core.kernel import nowrap_kernel
from tickboard.core.records import i64
from tickboard.sokoban.solver.board import BLOCKED, Board, beside, flood, mark_obstacles

_MOST_VARIANTS = 2**31 - 1


@nowrap_kernel.inner
def _count_in(board: Board, label: int) -> int:
    count = 0
    for pusher in range(board.boxes, board.boxes + board.pushers):
        count += board.region[board.pieces[pusher]] == label
    return count


@nowrap_kernel.inner
def make_way(board: Board, box: int, side: int, variant: int) -> tuple[bool, bool]:
    """Put the first pusher behind a box, and share out those of the region ahead of it.

    Returns whether they fit, and whether there is a further variant.
    """
    first, last = board.boxes, board.boxes + board.pushers
    behind, ahead = (
        beside(board, board.pieces[box], side),
        beside(board, board.pieces[box], side ^ 1),
    )
    mark_obstacles(board, board.region)
    flood(board, board.region, behind, 1)
    for pusher in range(first, last):
        if board.region[board.pieces[pusher]] == 1:
            board.pieces[pusher], board.pieces[first] = board.pieces[first], board.pieces[pusher]
    board.pieces[first] = behind
    if board.region[ahead] == 0:
        flood(board, board.region, ahead, 2)
    movers = 0
    for pusher in range(first + 1, last):  # gather the movers behind the first pusher
        if board.region[board.pieces[pusher]] == board.region[ahead]:
            movers += 1
            board.pieces[pusher], board.pieces[first + movers] = board.pieces[first + movers], ahead
    return _share_out(board, ahead, movers, variant)


@nowrap_kernel.inner
def _share_out(board: Board, ahead: int, movers: int, variant: int) -> tuple[bool, bool]:
    """The digits of `variant` are the movers that each part gets; the last part gets the rest."""
    mark_obstacles(board, board.region)
    board.region[ahead] = BLOCKED
    parts = 0
    for side in range(board.sides):
        cell = beside(board, ahead, side)
        if board.region[cell] == 0:
            parts += 1
            board.region_start[parts] = cell
            board.region_size[parts] = flood(board, board.region, cell, parts)
    digits, placed, variants, fits = variant, 0, 1, True
    for part in range(1, parts + 1):
        share = movers - placed
        if part < parts:
            fits &= digits % (movers + 1) <= share
            share, digits = min(share, digits % (movers + 1)), digits // (movers + 1)
            variants = min(variants * (movers + 1), _MOST_VARIANTS)
        for _ in range(share):
            placed += 1
            board.pieces[board.boxes + placed] = board.region_start[part]
        fits &= _count_in(board, part) <= i64(board.region_size[part])
    return fits and placed == movers, variant + 1 < variants
