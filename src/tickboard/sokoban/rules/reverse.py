"""The rules of reverse play: boxes start on the goals, and are pulled back to where they began.

A pusher's actions are its walks, then its pulls, then a jump to each cell of the frame.
"""

import numpy as np

from tickboard.core.kernel import nowrap_kernel
from tickboard.core.records import i64
from tickboard.sokoban.model.tessellation import COLUMNS, NOWHERE
from tickboard.sokoban.rules.board import (
    NOBODY,
    Board,
    Outcome,
    all_placed,
    beside,
    end_turn,
    is_free,
    is_wall,
    move,
    piece_on,
    shoved,
)
from tickboard.sokoban.rules.turns import Mask, rules_from


@nowrap_kernel.inline
def _must_jump(board: Board) -> bool:
    """Swapping boxes and goals can leave a pusher on a box."""
    covered = False
    for pusher in range(board.plan.pushers):
        covered |= piece_on(board, board.cells[pusher]) != pusher
    return covered


@nowrap_kernel.inline
def _try_action(board: Board, action: int) -> tuple[int, int]:
    """Where the pusher would go, or `NOWHERE`; and the box that it would pull, or `NOBODY`."""
    letters, pushers = board.frame.letters, board.plan.pushers
    pusher, choice = divmod(action, board.frame.actions_each)
    if not 0 <= pusher < pushers:
        return NOWHERE, NOBODY
    if choice >= 2 * letters:
        target = choice - 2 * letters
        return target if board.now.pushes == 0 and is_free(board, target) else NOWHERE, NOBODY
    (pulling, letter), here, box = divmod(choice, letters), board.cells[pusher], NOBODY
    target = beside(board, here, letter)
    if pulling:
        box = piece_on(board, beside(board, here, letter ^ 1))
        allowed = box >= pushers and shoved(board, board.cells[box], letter, True) != NOWHERE
    else:
        allowed = is_free(board, target)
    return target if allowed and not _must_jump(board) else NOWHERE, box


@nowrap_kernel
def _can_walk_home(board: Board) -> bool:
    """Whether each region holds as many pushers as began there. Pushers can always make way."""
    cells, pushers = len(board.walls), board.plan.pushers
    closed, queue = np.zeros(cells, np.bool_), np.empty(cells, np.int64)
    surplus = np.zeros(cells, np.int64)
    for piece in range(len(board.cells)):
        if piece < pushers:
            surplus[board.cells[piece]] += 1
            surplus[board.starts[piece]] -= 1
        else:
            closed[board.cells[piece]] = True
    for pusher in range(pushers):
        queue[0] = board.cells[pusher]
        done, found, balance = 0, i64(not closed[queue[0]]), 0
        closed[queue[0]] = True
        while done < found:
            balance += surplus[queue[done]]
            for letter in range(COLUMNS):
                cell = beside(board, queue[done], letter)
                if not is_wall(board, cell) and not closed[cell]:
                    closed[cell], queue[found] = True, cell
                    found += 1
            done += 1
        if balance:
            return False
    return True


@nowrap_kernel.inline
def _judge(board: Board) -> int:
    if all_placed(board) and _can_walk_home(board):
        return Outcome.SOLVED
    for action in range(board.plan.pushers * board.frame.actions_each):
        if _try_action(board, action)[0] != NOWHERE:
            return Outcome.PLAYING
    return Outcome.STUCK


@nowrap_kernel.inline
def _play(board: Board, action: int) -> tuple[bool, int]:
    target, box = _try_action(board, action)
    if target == NOWHERE:
        return False, NOBODY
    frame, now = board.frame, board.now
    (pusher, choice), placed_before = divmod(action, frame.actions_each), i64(now.placed)
    move(board, pusher, target, box, board.cells[pusher])
    now.moves += choice < 2 * frame.letters
    end_turn(now, placed_before, _judge(board))
    return True, box


@nowrap_kernel.inline
def _mark_legal(board: Board, mask: Mask) -> None:
    playing = board.now.outcome == Outcome.PLAYING
    for action in range(len(mask)):
        mask[action] = playing and _try_action(board, action)[0] != NOWHERE


REVERSE = rules_from(_play, _judge, _mark_legal)
