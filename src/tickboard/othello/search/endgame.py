"""Exact search of the last ten moves, where most of a solver's time goes.

Scores are in discs. Each search only asks whether the score is above `alpha`: a result above it
is a lower bound, and any other is an upper bound.
"""

from tickboard.core.kernel import nowrap_kernel as kernel
from tickboard.core.memory import stack_array
from tickboard.core.records import U64
from tickboard.othello.rules import NO_MOVE, SQUARES, count, final_score, legal_moves
from tickboard.othello.search.context import Search, estimate
from tickboard.othello.search.last_moves import FEWEST_EMPTIES, NO_SCORE, last_few
from tickboard.othello.search.network import DISC
from tickboard.othello.search.ordering import (
    MOVE,
    TRIED,
    list_moves,
    most_promising,
    odd_quadrants,
    quadrant_of,
)
from tickboard.othello.search.stability import score_ceiling
from tickboard.othello.search.table import expect_late, recall_late, remember_late

MOST_EMPTIES = 10
"""Above this, ordering moves by the evaluation pays for itself."""
_FEW_EMPTIES = 5


@kernel.inner
def _last_ten(search: Search, own: U64, other: U64, squares: U64, alpha: int, odd: U64) -> int:
    """With a table, and with moves in order of the replies that they leave."""
    search.nodes += 1
    if not squares:
        replies = legal_moves(other, own)
        if not replies:
            return final_score(own, other)
        return -_last_ten(search, other, own, replies, -alpha - 1, odd)
    empties = count(~(own | other))
    ceiling = score_ceiling(own, other, alpha, empties)
    if ceiling <= alpha:
        return ceiling
    lower, upper, hint = recall_late(search, own, other)
    if lower > alpha:
        return lower
    if upper <= alpha:
        return upper

    moves, best = stack_array(SQUARES, MOVE), NO_SCORE
    total, first = list_moves(own, other, squares, odd, hint, moves)
    if empties > _FEW_EMPTIES + 1:
        for index in range(total):
            expect_late(search, moves[index].own, moves[index].other)
    for tried in range(total):
        move = moves[most_promising(moves, total) if tried else first]
        move.promise, parity = TRIED, odd ^ quadrant_of(move.square)
        if FEWEST_EMPTIES < empties <= _FEW_EMPTIES + 1:
            score = -last_few(search, move.own, move.other, move.replies, -alpha - 1, parity)
        else:
            score = -_last_ten(search, move.own, move.other, move.replies, -alpha - 1, parity)
        best = max(best, score)
        if best > alpha:
            break
    if best > alpha:
        remember_late(search, own, other, best, upper, move.square)
    else:
        remember_late(
            search, own, other, lower, best, hint if hint != NO_MOVE else moves[first].square
        )
    return best


@kernel.inner
def solve(search: Search, own: U64, other: U64, alpha: int, beta: int) -> int:
    """The exact score if it is between `alpha` and `beta`, or else a bound beyond them."""
    odd, score = odd_quadrants(~(own | other)), alpha
    if beta > alpha + 1:
        score = estimate(search, own, other) // DISC
    while True:
        test = max(alpha, min(score, beta - 1))
        score = _last_ten(search, own, other, legal_moves(own, other), test, odd)
        alpha, beta = (score, beta) if score > test else (alpha, score)
        if alpha >= beta:
            return score
