"""Boxes that can never move again."""

from tickboard.core.kernel import nowrap_kernel
from tickboard.core.records import I64, i64
from tickboard.sokoban.solver.board import (
    RETIRED,
    WALL,
    Board,
    CellBytes,
    PieceWords,
    beside,
    is_free,
    room_needed,
)


class Frozen:
    count: I64
    cells: PieceWords
    held: CellBytes
    """Scratch: the boxes that are still suspected."""


@nowrap_kernel.inline
def _has_room_on(board: Board, cell: int, side: int) -> int:
    stand, target, ahead = room_needed(board, cell, side, board.pulling != 0)
    clear = board.occupant[stand] | board.occupant[ahead] == 0
    return i64(clear) & i64(board.live[target]) >> side


@nowrap_kernel.inline
def roomy_sides(board: Board, cell: int) -> int:
    """The sides from which a pusher could move a box now, and not to a dead cell."""
    sides = 0
    for side in range(4):
        sides |= _has_room_on(board, cell, side) << side
    for side in range(4, board.sides):
        sides |= _has_room_on(board, cell, side) << side
    return sides


@nowrap_kernel.inline
def _can_move(board: Board, frozen: Frozen, cell: int) -> bool:
    can = 0
    for side in range(board.sides):
        stand, target, ahead = room_needed(board, cell, side, board.pulling != 0)
        can |= i64(frozen.held[stand] | frozen.held[ahead] == 0) & i64(board.live[target]) >> side
    return can != 0


@nowrap_kernel.inline
def _suspect_if(frozen: Frozen, cell: int, suspected: bool) -> None:
    frozen.held[cell], frozen.cells[frozen.count] = suspected, cell
    frozen.count += suspected


@nowrap_kernel.inner
def _thaw(board: Board, frozen: Frozen) -> bool:
    """Acquit suspects until the rest hold each other fast. Is one of those off its goal?"""
    before, frozen.held[WALL] = frozen.count + 1, True
    while frozen.count < before:
        before, frozen.count = frozen.count, 0
        for index in range(before):
            cell = frozen.cells[index]
            _suspect_if(frozen, cell, not _can_move(board, frozen, cell))
        board.effort += 2 * before
    stranded = False
    for index in range(frozen.count):
        cell = frozen.cells[index]
        frozen.held[cell] = False
        stranded |= board.goal_kind[cell] != board.occupant[cell]
    return stranded


@nowrap_kernel.inner
def find_frozen(board: Board, frozen: Frozen) -> bool:
    """List every frozen box, and tell whether one of them is off its goal."""
    frozen.count = 0
    for box in range(board.boxes):
        cell = i64(board.pieces[box])
        if not cell & RETIRED:
            _suspect_if(frozen, cell, roomy_sides(board, cell) == 0)
    board.effort += 2 * board.boxes
    return _thaw(board, frozen)


@nowrap_kernel.inner
def is_stranding(board: Board, frozen: Frozen, start: int) -> bool:
    """Whether the box on a cell is frozen among boxes of which one is off its goal."""
    frozen.count, done = 0, 0
    _suspect_if(frozen, start, roomy_sides(board, start) == 0)
    while done < frozen.count:
        for side in range(board.sides):
            cell = beside(board, frozen.cells[done], side)
            if cell != WALL and not is_free(board, cell) and not frozen.held[cell]:
                _suspect_if(frozen, cell, roomy_sides(board, cell) == 0)
        done += 1
    board.effort += 4 * done
    return done > 0 and _thaw(board, frozen)
