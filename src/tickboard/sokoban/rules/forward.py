"""The rules of forward play. A pusher's actions are its steps, which push any box ahead."""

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
    is_wall,
    move,
    piece_on,
    shoved,
)
from tickboard.sokoban.rules.turns import Mask, rules_from


@nowrap_kernel.inline
def _try_step(board: Board, pusher: int, letter: int) -> tuple[bool, int, int]:
    """Whether a pusher may step that way, the box that it would push or `NOBODY`, and where to."""
    ahead = beside(board, board.cells[pusher], letter)
    if is_wall(board, ahead):
        return False, NOBODY, NOWHERE
    piece = piece_on(board, ahead)
    if piece < board.plan.pushers:
        return piece == NOBODY, NOBODY, NOWHERE
    target = shoved(board, ahead, letter ^ 1, False)
    return target != NOWHERE, piece, target


@nowrap_kernel.inline
def _play(board: Board, action: int) -> tuple[bool, int]:
    letters, now = board.frame.letters, board.now
    pusher, letter = (0, action) if action < letters else divmod(action, letters)
    if not 0 <= pusher < board.plan.pushers or letter < 0:
        return False, NOBODY
    placed_before = i64(now.placed)
    allowed, box, target = _try_step(board, pusher, letter)
    if allowed:
        move(board, pusher, beside(board, board.cells[pusher], letter), box, target)
        now.moves += 1
    elif not board.frame.allow_blocked:
        return False, NOBODY
    # The pusher can always step back, so a game is stuck from its start or never.
    end_turn(now, placed_before, Outcome.SOLVED if all_placed(board) else Outcome.PLAYING)
    return True, box if allowed else NOBODY


@nowrap_kernel.inline
def _judge(board: Board) -> int:
    if all_placed(board):
        return Outcome.SOLVED
    for pusher in range(board.plan.pushers):
        for letter in range(COLUMNS):
            if _try_step(board, pusher, letter)[0]:
                return Outcome.PLAYING
    return Outcome.PLAYING if board.frame.allow_blocked else Outcome.STUCK


@nowrap_kernel.inline
def _mark_legal(board: Board, mask: Mask) -> None:
    letters, lenient = board.frame.letters, board.frame.allow_blocked != 0
    pushers = board.plan.pushers if board.now.outcome == Outcome.PLAYING else 0
    for pusher in range(pushers):
        for letter in range(letters):
            mask[pusher * letters + letter] = lenient or _try_step(board, pusher, letter)[0]
    for action in range(pushers * letters, len(mask)):
        mask[action] = False


FORWARD = rules_from(_play, _judge, _mark_legal)
