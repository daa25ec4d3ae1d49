"""The rule of the game: when a box can be moved, and where it goes."""

from collections.abc import Callable
from typing import TypeVar

Board = TypeVar("Board")


def push_rule(
    beside: Callable[[Board, int, int], int], is_free: Callable[[Board, int], bool], nowhere: int
) -> Callable[[Board, int, int, bool], int]:
    """The rule for one kind of board, to call or to compile: play, paths and the solver each
    keep their cells in their own way. A cell's sides are the columns of the neighbour table.
    """

    def shoved(board: Board, box: int, side: int, pulling: bool) -> int:
        """Where a pusher on that side would move the box to, or `nowhere` if there is no room.

        The pusher ends on the same side of it.
        """
        target = beside(board, box, side if pulling else side ^ 1)
        foremost = beside(board, target, side) if pulling else target
        return target if is_free(board, foremost) else nowhere

    return shoved
