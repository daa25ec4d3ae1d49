"""Boxes that can never move again."""

from tickboard.core.kernel import nowrap_kernel
from tickboard.core.records import I64
from tickboard.sokoban.solver.board import WALL, Board, CellBytes, PieceWords, beside, is_free


class Frozen:
    count: I64
    cells: PieceWords
    held: CellBytes
    """Scratch: the boxes that are still suspected."""


@nowrap_kernel.inline
def _can_move(board: Board, frozen: Frozen, cell: int) -> bool:
    for side in range(board.sides):
        behind, ahead = beside(board, cell, side), beside(board, cell, side ^ 1)
        clear = not (frozen.held[behind] | frozen.held[ahead])
        if clear and behind != WALL and board.live[ahead] >> side & 1:
            return True
    return False


@nowrap_kernel.inline
def _suspect(frozen: Frozen, cell: int) -> None:
    frozen.held[cell], frozen.cells[frozen.count] = True, cell
    frozen.count += 1


@nowrap_kernel.inner
def _thaw(board: Board, frozen: Frozen) -> bool:
    """Acquit suspects until the rest hold each other fast. Is one of those off its goal?"""
    before = frozen.count + 1
    while frozen.count < before:
        before, frozen.count = frozen.count, 0
        for index in range(before):
            cell = frozen.cells[index]
            if _can_move(board, frozen, cell):
                frozen.held[cell] = False
            else:
                _suspect(frozen, cell)
        board.effort += before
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
        _suspect(frozen, board.pieces[box])
    return _thaw(board, frozen)


@nowrap_kernel.inner
def freezes(board: Board, frozen: Frozen, origin: int, target: int) -> bool:
    """Whether moving a box would freeze a box off its goal."""
    kind, board.occupant[origin] = board.occupant[origin], 0
    board.occupant[target] = kind
    frozen.count, done = 0, 0
    if not _has_room(board, target):
        _suspect(frozen, target)
    while done < frozen.count:
        for side in range(board.sides):
            cell = beside(board, frozen.cells[done], side)
            boxed = cell != WALL and not is_free(board, cell)
            if boxed and not frozen.held[cell] and not _has_room(board, cell):
                _suspect(frozen, cell)
        done += 1
    deadlock = done > 0 and _thaw(board, frozen)
    board.occupant[target] = 0
    board.occupant[origin] = kind
    return deadlock


@nowrap_kernel.inline
def _has_room(board: Board, cell: int) -> bool:
    for side in range(board.sides):
        ahead = beside(board, cell, side ^ 1)
        clear = is_free(board, beside(board, cell, side)) & is_free(board, ahead)
        if clear & (board.live[ahead] >> side & 1):
            return True
    return False
