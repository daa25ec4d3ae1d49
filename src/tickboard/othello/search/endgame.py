"""Exact search of the last dozen moves, where nearly all of a solver's time goes.

Scores are in discs. Each search only asks whether the score is above `alpha`: a result above it
is a lower bound, and any other is an upper bound.
"""

from tickboard.core.intrinsics import leading_zeros
from tickboard.core.kernel import kernel
from tickboard.core.memory import stack_array
from tickboard.core.records import U64
from tickboard.othello.rules import (
    NO_MOVE,
    SQUARES,
    after_flips,
    after_move,
    bit_of,
    count,
    final_score,
    flips,
    last_square,
    legal_moves,
)
from tickboard.othello.search.context import CERTAIN, Search, expect, recall, remember
from tickboard.othello.search.ordering import (
    MOVE,
    list_moves,
    odd_quadrants,
    quadrant_of,
    quick_promise,
    take_best,
)
from tickboard.othello.search.patterns import DISC, evaluate
from tickboard.othello.search.stability import score_ceiling

MOST_EMPTIES = 12
"""Above this, ordering moves by the evaluation pays for itself."""
_FEW_EMPTIES = 6
_NO_SCORE = -SQUARES - 1
_FIRST = 2**20


@kernel.inline
def _last_one(own: U64, other: U64, square: int) -> int:
    """The exact score with one square left, which is counted but never played."""
    margin = 2 * count(own) - (SQUARES - 1)
    won = count(flips(own, other, square))
    if won:
        return margin + 2 * won + 1
    lost = count(flips(other, own, square))
    return margin - 2 * lost - 1 if lost or margin < 0 else margin + 1


@kernel.inline
def _best_of_two(search: Search, own: U64, other: U64, alpha: int) -> int:
    """`_NO_SCORE` if the mover can play neither of the last two squares."""
    empty, best = ~(own | other), _NO_SCORE
    first, second = leading_zeros(empty), last_square(empty)
    for square, left in ((first, second), (second, first)):
        flipped = flips(own, other, square)
        if flipped:
            search.nodes += 1
            mover, waiter = after_flips(own, other, square, flipped)
            best = max(best, -_last_one(mover, waiter, left))
            if best > alpha:
                break
    return best


@kernel.inline
def _last_two(search: Search, own: U64, other: U64, alpha: int) -> int:
    search.nodes += 1
    best = _best_of_two(search, own, other, alpha)
    if best != _NO_SCORE:
        return best
    best = _best_of_two(search, other, own, -alpha - 1)
    return -best if best != _NO_SCORE else final_score(own, other)


@kernel.inner
def _last_few(search: Search, own: U64, other: U64, alpha: int, odd: U64) -> int:
    """With so few squares left, the only order worth its cost is odd quadrants first."""
    search.nodes += 1
    moves, empties = legal_moves(own, other), count(~(own | other))
    if not moves:
        if not legal_moves(other, own):
            return final_score(own, other)
        return -_last_few(search, other, own, -alpha - 1, odd)
    if empties > 3:
        ceiling = score_ceiling(own, other, alpha, empties)
        if ceiling <= alpha:
            return ceiling
    best = _NO_SCORE
    while moves and best <= alpha:
        square = last_square(moves & odd if moves & odd else moves)
        moves ^= bit_of(square)
        mover, waiter = after_move(own, other, square)
        if empties == 3:
            score = -_last_two(search, mover, waiter, -alpha - 1)
        else:
            score = -_last_few(search, mover, waiter, -alpha - 1, odd ^ quadrant_of(square))
        best = max(best, score)
    return best


@kernel.inner
def _last_dozen(search: Search, own: U64, other: U64, alpha: int, odd: U64) -> int:
    """With the table, and with moves in order of the replies that they leave."""
    empties = count(~(own | other))
    if empties <= _FEW_EMPTIES:
        return _last_few(search, own, other, alpha, odd)
    search.nodes += 1
    ceiling = score_ceiling(own, other, alpha, empties)
    if ceiling <= alpha:
        return ceiling
    squares = legal_moves(own, other)
    if not squares:
        if not legal_moves(other, own):
            return final_score(own, other)
        return -_last_dozen(search, other, own, -alpha - 1, odd)

    lower, upper, hint = recall(search, own, other, empties, CERTAIN)
    if lower > DISC * alpha:
        return lower // DISC
    if upper <= DISC * alpha:
        return upper // DISC
    moves = stack_array(SQUARES, MOVE)
    total = list_moves(own, other, squares, moves)
    for index in range(total):
        move = moves[index]
        if empties - 1 > _FEW_EMPTIES:
            expect(search, move.own, move.other)
        move.promise = _FIRST if move.square == hint else quick_promise(move, odd)

    best, best_square = _NO_SCORE, NO_MOVE
    for _ in range(total):
        move = take_best(moves, total)
        parity = odd ^ quadrant_of(move.square)
        score = -_last_dozen(search, move.own, move.other, -alpha - 1, parity)
        if score > best:
            best, best_square = score, move.square
            if best > alpha:
                break
    window = DISC * alpha, DISC * alpha + 1
    remember(search, own, other, empties, CERTAIN, window, DISC * best, best_square)
    return best


@kernel.inline
def solve(search: Search, own: U64, other: U64, alpha: int, beta: int) -> int:
    """The exact score if it is between `alpha` and `beta`, or else a bound beyond them."""
    odd, score = odd_quadrants(~(own | other)), alpha
    if beta > alpha + 1:
        score = evaluate(search.weights, own, other) // DISC
    while True:
        test = max(alpha, min(score, beta - 1))
        score = _last_dozen(search, own, other, test, odd)
        alpha, beta = (score, beta) if score > test else (alpha, score)
        if alpha >= beta:
            return score
