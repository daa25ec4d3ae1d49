"""Every deadlock test, in order of cost, and the workspace that they share."""

from enum import IntEnum

from tickboard.core.kernel import nowrap_kernel
from tickboard.core.records import I64, layout
from tickboard.sokoban.solver.board import Board, label_the_rest
from tickboard.sokoban.solver.deadlocks.corrals import Corrals, corral_deadlock
from tickboard.sokoban.solver.deadlocks.freeze import Frozen, find_frozen
from tickboard.sokoban.solver.deadlocks.matching import (
    IMPOSSIBLE,
    Distances,
    Matching,
    choose_table,
    least_pushes,
)


class Finding(IntEnum):
    NOTHING = 0
    FREEZE = 1
    MATCHING = 2
    CORRAL = 3


class Workspace:
    board: Board
    uses_corrals: I64
    regions: I64
    least_pushes: I64
    """These two are of the position last examined."""
    frozen: Frozen
    matching: Matching
    corrals: Corrals
    distances: Distances


WORKSPACE = layout(Workspace)


@nowrap_kernel.inner
def examine(work: Workspace, labelled: int, moved: int, weighed: bool) -> int:
    """A `Finding` for the position that was just surveyed, after a box moved to `moved`."""
    board, frozen = work.board, work.frozen
    frozen.count = 0
    if not board.pulling and find_frozen(board, frozen):
        return Finding.FREEZE
    choose_table(board, work.distances, frozen.cells, frozen.count)
    work.least_pushes = least_pushes(board, work.distances, work.matching, weighed)
    if work.least_pushes >= IMPOSSIBLE:
        return Finding.MATCHING
    work.regions = label_the_rest(board, labelled)
    if work.uses_corrals and corral_deadlock(board, work.corrals, frozen, work.regions, moved):
        return Finding.CORRAL
    return Finding.NOTHING
