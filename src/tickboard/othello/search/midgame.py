"""Principal-variation search, to a depth or to the end, with cuts on shallow estimates (ProbCut).

Scores are in eighths of a disc, and a pass costs no depth. A result between `alpha` and `beta`
is the score; any other is a bound on it.
"""

from tickboard.core.kernel import nowrap_kernel as kernel
from tickboard.core.memory import stack_array
from tickboard.core.records import U64, Array, Bytes, i64, u64
from tickboard.othello.rules import (
    NO_MOVE,
    SQUARES,
    count,
    final_score,
    legal_moves,
)
from tickboard.othello.search import endgame, team
from tickboard.othello.search.context import (
    CERTAIN,
    INFINITY,
    Search,
    estimate,
    expect_estimate,
    is_stopped,
    search_in,
)
from tickboard.othello.search.network import BEST_GUESS, DISC
from tickboard.othello.search.ordering import (
    MOVE,
    PUT_OFF,
    TRIED,
    Move,
    list_moves,
    most_promising,
    odd_quadrants,
)
from tickboard.othello.search.probcut import margin, shallow_depth
from tickboard.othello.search.ranking import glance, rank
from tickboard.othello.search.stability import score_ceiling
from tickboard.othello.search.table import expect, expect_late, recall, recall_late, remember

_LEAST_DEPTH_FOR_KNOWN_CUTS = 4
_LEAST_EMPTIES_FOR_KNOWN_CUTS = 13
_MOST_TRUSTED_DEPTH = 3
"""Deeper than this, a cut on the bare evaluation needs a wider margin."""
_LEAST_PROBED_LEAD = 4


@kernel.inner
def _known_cut(search: Search, moves: Array[Move], total: int, beta: int, depth: int) -> int:
    """The score of a move that the table already shows to reach `beta`, or minus infinity."""
    for index in range(total):
        move = moves[index]
        upper = recall(search, move.own, move.other, depth - 1, search.confidence)[1]
        if -upper >= beta:
            return -upper
    return -INFINITY


@kernel.inline
def _next_move(search: Search, moves: Array[Move], total: int, may_put_off: bool) -> Move:
    """The most promising, but one that another thread is searching comes last."""
    while True:
        move = moves[most_promising(moves, total)]
        is_free = not may_put_off or move.promise == PUT_OFF
        if is_free or not team.is_being_searched(search, move.own, move.other):
            move.promise = TRIED
            return move
        move.promise = PUT_OFF


@kernel.pasted
def _guessed_side(search: Search, own: U64, other: U64, alpha: int, depth: int) -> int:
    """1 if the score is very likely above `alpha`, -1 if it is very likely not, or else 0."""
    empties = count(~(own | other))
    lead = estimate(search, own, other) - alpha
    side, shallow = 1 if lead > 0 else -1, shallow_depth(depth)
    needed = margin(search, empties, 0, depth)
    if depth > _MOST_TRUSTED_DEPTH:
        needed += needed // 4
    if abs(lead) > needed and abs(alpha) < BEST_GUESS:
        return side
    bar = alpha + side * margin(search, empties, shallow, depth)
    if not 0 < shallow < depth or abs(lead) < _LEAST_PROBED_LEAD or abs(bar) >= BEST_GUESS:
        return 0
    is_above = search_node(search, own, other, bar, bar + 1, shallow) > bar
    return side * (is_above == (side > 0))


@kernel.inner
def search_node(search: Search, own: U64, other: U64, alpha: int, beta: int, depth: int) -> int:
    """All that recurses is here or pasted here, as kernels can't call in a circle."""
    empties, confidence = count(~(own | other)), search.confidence
    depth = min(depth, empties)
    to_end, may_guess = depth == empties, confidence != CERTAIN and beta == alpha + 1
    if to_end:
        if empties + may_guess <= endgame.MOST_EMPTIES:
            return DISC * endgame.solve(search, own, other, alpha // DISC, -(-beta // DISC))
        ceiling = DISC * score_ceiling(own, other, alpha // DISC, empties)
        if ceiling <= alpha:
            return ceiling
    elif depth == 0:
        return estimate(search, own, other)

    lower, upper, hint, hint_depth = -INFINITY, INFINITY, NO_MOVE, 0
    if depth > 1:
        lower, upper, hint, hint_depth = recall(search, own, other, depth, confidence)
        if lower >= beta or lower == upper:
            return lower
        if upper <= alpha:
            return upper

    side = _guessed_side(search, own, other, alpha, depth) if may_guess else 0
    if side:
        grain = 2 * DISC if to_end else 1  # final scores are even
        return -(-beta // grain) * grain if side > 0 else alpha // grain * grain
    if depth == 1:
        return glance(search, own, other, alpha, beta, depth)

    search.nodes += 1
    squares = legal_moves(own, other)
    if not squares:
        if not legal_moves(other, own):
            return DISC * final_score(own, other)
        return -search_node(search, other, own, -beta, -alpha, depth)
    if to_end and hint_depth < depth:
        hint = NO_MOVE  # the best move by an estimate need not be the quickest to prove
    moves, odd = stack_array(SQUARES, MOVE), odd_quadrants(~(own | other)) * u64(to_end)
    total, _ = list_moves(own, other, squares, odd, hint, moves)
    for index in range(total):
        expect_estimate(search, moves[index].own, moves[index].other)
        if to_end and empties == endgame.MOST_EMPTIES + 1:
            expect_late(search, moves[index].own, moves[index].other)
        elif depth > 2:
            expect(search, moves[index].own, moves[index].other)
    if depth >= (_LEAST_EMPTIES_FOR_KNOWN_CUTS if to_end else _LEAST_DEPTH_FOR_KNOWN_CUTS):
        known = _known_cut(search, moves, total, beta, depth)
        if known >= beta:
            return known

    is_shared = team.is_shared(search, depth, empties)
    first_shared = total
    if is_shared:
        team.begin_visit(search, own, other, alpha, beta, depth)
        first_shared = team.first_shared_move(estimate(search, own, other), beta)
    best, best_square = -INFINITY, NO_MOVE
    for tried in range(total):
        # The remembered move often cuts, so the others are ranked only once it has not.
        if tried == (hint != NO_MOVE) and total - tried > 1 and depth > 2 - tried:
            rank(search, own, other, moves, total, alpha, depth)
        move, floor = _next_move(search, moves, total, tried >= first_shared), max(alpha, best)
        roof = floor + 1 if tried else beta
        score = -search_node(search, move.own, move.other, -roof, -floor, depth - 1)
        if roof <= score < beta and not is_stopped(search):
            score = -search_node(search, move.own, move.other, -beta, -floor, depth - 1)
        if is_stopped(search):
            break
        if score > best:
            best, best_square = score, i64(move.square)
            if best >= beta or best >= upper:
                break
    was_stopped = is_stopped(search)
    if is_shared and team.end_visit(search):
        return search.settled_score
    if not was_stopped:
        remember(search, own, other, depth, confidence, (alpha, beta), best, best_square)
    return 0 if was_stopped else best


@kernel
def search_position(
    buffer: Bytes, own: U64, other: U64, alpha: int, beta: int, depth: int
) -> tuple[int, bool]:
    """The score, and whether this thread got to the end of its search."""
    search = search_in(buffer)
    score = search_node(search, own, other, alpha, beta, depth)
    is_finished = not is_stopped(search)
    team.call_off_others(search)
    return score, is_finished


@kernel
def remembered_move(buffer: Bytes, own: U64, other: U64) -> tuple[int, int]:
    """The best move as far as the tables know, and the score that it is proven to reach."""
    search = search_in(buffer)
    lower, _, move = recall_late(search, own, other)
    if move != NO_MOVE:
        return move, DISC * lower
    lower, _, move, _ = recall(search, own, other, count(~(own | other)), CERTAIN)
    return move, lower
