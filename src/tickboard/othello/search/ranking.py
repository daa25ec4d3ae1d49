"""Shallow searches, and the order that they give to moves. Scores are in eighths of a disc."""

from tickboard.core.kernel import nowrap_kernel as kernel
from tickboard.core.memory import stack_array
from tickboard.core.records import U64, Array, u64
from tickboard.othello.rules import (
    NO_MOVE,
    SQUARES,
    after_move,
    bit_of,
    count,
    final_score,
    legal_moves,
)
from tickboard.othello.search.context import (
    CERTAIN,
    INFINITY,
    Search,
    estimate,
)
from tickboard.othello.search.network import DISC
from tickboard.othello.search.ordering import (
    CORNERS,
    MOVE,
    TRIED,
    Move,
    later_promise,
    likely_square,
    list_moves,
    most_promising,
    promise_of_lead,
    take_best,
)

_HOPELESS_MOVE = 128
"""Moves that look this far below alpha need no order among themselves."""
_HOPELESS_POSITION = 72
"""So far below alpha every move is likely to fail, and their order is of little account."""
_OPTIMISM = 32
_OPTIMISM_A_PLY = 16
"""How much better than its position's estimate a move may yet turn out."""
_PESSIMISM = 64
"""How much worse than that a move is taken to be, if it gets no glance."""
_FIRST_GLANCE_EMPTIES = 15
_ENDING_GLANCE_SIXTEENTHS = 8
_FIRST_GLANCE_DEPTH = 9
_DEEPEST_GLANCE = 6


@kernel.inner
def _last_ply(search: Search, own: U64, other: U64, squares: U64, beta: int) -> int:
    best = -INFINITY
    while squares and best < beta:
        square = likely_square(squares, CORNERS)
        squares ^= bit_of(square)
        mover, waiter = after_move(own, other, square)
        best = max(best, -estimate(search, mover, waiter))
    return best


@kernel.inner
def glance(search: Search, own: U64, other: U64, alpha: int, beta: int, depth: int) -> int:
    """Plain alpha-beta, with no table and no guesses."""
    if depth == 0:
        return estimate(search, own, other)
    squares, best = legal_moves(own, other), -INFINITY
    if not squares:
        if not legal_moves(other, own):
            return DISC * final_score(own, other)
        return -glance(search, other, own, -beta, -alpha, depth)
    if depth == 1:
        return _last_ply(search, own, other, squares, beta)
    moves = stack_array(SQUARES, MOVE)
    total, _ = list_moves(own, other, squares, u64(0), NO_MOVE, moves)
    for index in range(total * (depth > 2)):
        move = moves[index]
        move.promise += promise_of_lead(-estimate(search, move.own, move.other), False)
    for _ in range(total):
        move = take_best(moves, total)
        best = max(best, -glance(search, move.own, move.other, -beta, -max(alpha, best), depth - 1))
        if best >= beta:
            break
    return best


@kernel.inner
def rank(
    search: Search, own: U64, other: U64, moves: Array[Move], total: int, alpha: int, depth: int
) -> None:
    """Add to each untried move's promise, from a glance that is deeper where more is at stake."""
    to_end = depth == count(~(own | other))
    if to_end:
        reach = (depth - _FIRST_GLANCE_EMPTIES) * _ENDING_GLANCE_SIXTEENTHS // 16
        reach -= 2 * (search.confidence != CERTAIN)
    else:
        reach = (depth - _FIRST_GLANCE_DEPTH) // 3
    outlook = estimate(search, own, other) - alpha
    if outlook < -_HOPELESS_POSITION:
        if reach <= 0:
            return
        reach -= 2
    reach, floor = max(0, min(reach, _DEEPEST_GLANCE)), alpha - _HOPELESS_MOVE
    first, best = most_promising(moves, total), 0
    at_best = promise_of_lead(outlook + _OPTIMISM + _OPTIMISM_A_PLY * reach, to_end)
    for step in range(total):
        move = moves[first if step == 0 else step - (step <= first)]
        if move.promise == TRIED:
            continue
        move.promise += later_promise(move) if to_end else 0
        lead = outlook - _PESSIMISM
        if move.promise + at_best > best:  # or else it has too far to catch up
            lead = -glance(search, move.own, move.other, -INFINITY, -floor, reach) - alpha
        move.promise += promise_of_lead(lead, to_end)
        best = max(best, move.promise)
