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
    after_move,
    bit_of,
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
    CORNERS,
    MOVE,
    PUT_OFF,
    TRIED,
    Move,
    likely_square,
    list_moves,
    most_promising,
    odd_quadrants,
    promise_of_lead,
    take_best,
)
from tickboard.othello.search.probcut import margin, shallow_depth
from tickboard.othello.search.stability import score_ceiling
from tickboard.othello.search.table import expect, recall, recall_late, remember

_LEAST_DEPTH_FOR_KNOWN_CUTS = 5
_LEAST_EMPTIES_FOR_KNOWN_CUTS = 13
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
_FIRST_GLANCE_DEPTH = 6
_DEEPEST_GLANCE = 6
_STATIC_EXTRA = 2
_PROBE_LEAD = 4
_LAST_WORD = 12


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
def _rank(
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
        lead = outlook - _PESSIMISM
        if move.promise + at_best > best:  # or else it has too far to catch up
            lead = -glance(search, move.own, move.other, -INFINITY, -floor, reach) - alpha
        move.promise += promise_of_lead(lead, to_end)
        best = max(best, move.promise)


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


@kernel.inner
def search_node(search: Search, own: U64, other: U64, alpha: int, beta: int, depth: int) -> int:
    """All that recurses is in this one function, as kernels can't call each other in a circle."""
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

    if may_guess and abs(alpha) < BEST_GUESS:
        guess = estimate(search, own, other) + depth % 2 * _LAST_WORD
        shallow = shallow_depth(depth, empties)
        sign, bound = (1, beta) if guess >= beta else (-1, alpha)
        lead = abs(guess - bound)
        is_clear = 8 * lead >= margin(search, empties, 0, depth) * (8 + _STATIC_EXTRA * (depth > 3))
        if not is_clear and 0 < shallow < depth and lead >= _PROBE_LEAD:
            bar = alpha + sign * margin(search, empties, shallow, depth)
            if abs(bar) < BEST_GUESS:
                above = search_node(search, own, other, bar, bar + 1, shallow) > bar
                is_clear = above == (sign > 0)
        if is_clear:
            grain = 2 * DISC if to_end else 1  # final scores are even
            return -sign * (-sign * bound // grain * grain)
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
        if depth > (endgame.MOST_EMPTIES + 1 if to_end else 2):
            expect(search, moves[index].own, moves[index].other)
    if depth >= (_LEAST_EMPTIES_FOR_KNOWN_CUTS if to_end else _LEAST_DEPTH_FOR_KNOWN_CUTS):
        known = _known_cut(search, moves, total, beta, depth)
        if known >= beta:
            return known

    is_shared = team.is_shared(search, depth, empties)
    if is_shared:
        team.begin_visit(search, own, other, alpha, beta, depth)
    best, best_square = -INFINITY, NO_MOVE
    for tried in range(total):
        # The remembered move often cuts, so the others are ranked only once it has not.
        if tried == (hint != NO_MOVE) and total - tried > 1 and depth > 2 - tried:
            _rank(search, own, other, moves, total, alpha, depth)
        move, floor = _next_move(search, moves, total, is_shared and tried > 0), max(alpha, best)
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
def remembered_move(buffer: Bytes, own: U64, other: U64) -> int:
    search = search_in(buffer)
    late = recall_late(search, own, other)[2]
    return recall(search, own, other, 0, 0)[2] if late == NO_MOVE else late
