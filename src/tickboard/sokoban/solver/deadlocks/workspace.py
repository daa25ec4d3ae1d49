"""Every deadlock test, in order of cost, and the workspace that they share."""

from enum import IntEnum

from tickboard.core.kernel import nowrap_kernel
from tickboard.core.records import I64, i64, layout
from tickboard.sokoban.solver.board import (
    RETIRED,
    Board,
    beside,
    pusher_of,
    signature_of,
)
from tickboard.sokoban.solver.deadlocks.corrals import Corrals, corral_deadlock
from tickboard.sokoban.solver.deadlocks.distances import Distances, choose_table
from tickboard.sokoban.solver.deadlocks.freeze import Frozen, find_frozen, is_stranding
from tickboard.sokoban.solver.deadlocks.matching import IMPOSSIBLE, Matching, least_pushes
from tickboard.sokoban.solver.deadlocks.patterns import Patterns, is_known_dead
from tickboard.sokoban.solver.regions import label_regions


class Finding(IntEnum):
    NOTHING = 0
    FREEZE = 1
    MATCHING = 2
    CORRAL = 3


class Workspace:
    board: Board
    uses_pi_corrals: I64
    regions: I64
    least_pushes: I64
    """These two are of the position last examined."""
    frozen: Frozen
    matching: Matching
    corrals: Corrals
    patterns: Patterns
    distances: Distances


WORKSPACE = layout(Workspace)


@nowrap_kernel.inner
def examine(work: Workspace, labelled: int, moved: int, weighed: bool) -> int:
    """A `Finding` for the position that was just surveyed, after a box moved to `moved`."""
    board, frozen = work.board, work.frozen
    if find_frozen(board, frozen):
        return Finding.FREEZE
    choose_table(board, work.distances, frozen.cells, frozen.count)
    work.least_pushes = least_pushes(board, work.distances, work.matching, weighed)
    if work.least_pushes >= IMPOSSIBLE:
        return Finding.MATCHING
    work.regions = regions = label_regions(board, labelled)
    searches = work.corrals.budget and regions > labelled
    if searches and corral_deadlock(board, work.corrals, work.patterns, regions, moved):
        return Finding.CORRAL
    return Finding.NOTHING


@nowrap_kernel.inner
def has_pattern(work: Workspace) -> bool:
    """Whether any box is part of a pattern, which may have been learnt since it got there."""
    board = work.board
    for box in range(board.boxes):
        cell = i64(board.pieces[box])
        if cell & RETIRED:
            continue
        if is_known_dead(board, work.patterns, cell, pusher_of(board), board.signature):
            return True
    return False


@nowrap_kernel.inner
def is_fatal(work: Workspace, origin: int, target: int, side: int) -> bool:
    """Whether a move would freeze a box off its goal, or complete a pattern."""
    board = work.board
    kind, board.occupant[origin] = board.occupant[origin], 0
    board.occupant[target] = kind
    pusher, signature = beside(board, target, side), board.signature | signature_of(target)
    if board.cells <= 64:  # no two cells share a bit
        signature = board.signature ^ signature_of(origin) | signature_of(target)
    fatal = is_stranding(board, work.frozen, target) or is_known_dead(
        board, work.patterns, target, pusher, signature
    )
    board.occupant[target] = 0
    board.occupant[origin] = kind
    board.effort += 5
    return fatal
