"""Principal-variation search, to a depth or to the end, with cuts on shallow estimates (ProbCut).

Scores are in eighths of a disc, and a pass costs no depth. A result between `alpha` and `beta`
is the score; any other is a bound on it.
"""

from tickboard.core.kernel import kernel
from tickboard.core.memory import stack_array
from tickboard.core.records import U64, Array, Bytes, i64
from tickboard.othello.rules import (
    NO_MOVE,
    SQUARES,
    after_move,
    bit_of,
    count,
    final_score,
    last_square,
    legal_moves,
)
from tickboard.othello.search.context import (
    CERTAIN,
    INFINITY,
    Search,
    expect,
    is_stopped,
    recall,
    remember,
    search_in,
)
from tickboard.othello.search.endgame import MOST_EMPTIES, solve
from tickboard.othello.search.ordering import (
    BESIDE_CORNERS,
    CORNERS,
    MOVE,
    TRIED,
    Move,
    list_moves,
    odd_quadrants,
    quick_promise,
    take_best,
)
from tickboard.othello.search.patterns import BEST_GUESS, DISC, evaluate
from tickboard.othello.search.stability import score_ceiling

_GLANCE_DEPTH = 2
_DEEPEST_RANKING_GLANCE = 3
_LEAST_DEPTH_FOR_KNOWN_CUTS = 6
_HOPELESS = 8 * DISC
"""Moves that look this far below alpha need no order among themselves."""


@kernel.inner
def glance(search: Search, own: U64, other: U64, alpha: int, beta: int, depth: int) -> int:
    """Plain alpha-beta, for depths at which the table and a move list don't pay."""
    search.nodes += 1
    if depth == 0:
        return evaluate(search.weights, own, other)
    moves, best = legal_moves(own, other), -INFINITY
    if not moves:
        if not legal_moves(other, own):
            return DISC * final_score(own, other)
        return -glance(search, other, own, -beta, -alpha, depth)
    while moves and best < beta:
        likely = moves & CORNERS if moves & CORNERS else moves & ~BESIDE_CORNERS
        square = last_square(likely if likely else moves)
        moves ^= bit_of(square)
        mover, waiter = after_move(own, other, square)
        if depth == 1:
            search.nodes += 1
            score = -evaluate(search.weights, mover, waiter)
        else:
            score = -glance(search, mover, waiter, -beta, -max(alpha, best), depth - 1)
        best = max(best, score)
    return best


@kernel.inner
def _rank(
    search: Search, moves: Array[Move], total: int, empty: U64, alpha: int, depth: int
) -> None:
    """Give each untried move its promise, from a glance that is deeper where more is at stake."""
    # In a search to the end, a small tree counts for more, beside a good score.
    shallowest, score_weight = (14, 2) if depth == count(empty) else (6, 4)
    glance_depth = max(0, min((depth - shallowest) // 3, _DEEPEST_RANKING_GLANCE))
    odd, floor = odd_quadrants(empty), alpha - _HOPELESS
    for index in range(total):
        move = moves[index]
        if move.promise != TRIED:
            score = -glance(search, move.own, move.other, -INFINITY, -floor, glance_depth)
            move.promise = score_weight * score + quick_promise(move, odd)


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
def _probe(search: Search, depth: int, empties: int) -> tuple[int, int]:
    """A shallow depth that predicts this one, and by how much it must clear a bound to cut.

    The deviations are rough fits to the errors between full-width searches of real positions.
    """
    if depth == empties:
        shallow = depth // 6 * 2 + depth % 2
        deviation = max(30, 72 - 5 * shallow)
    else:
        shallow = depth // 4 * 2 + depth % 2
        deviation = max(12, 50 - 4 * empties // 5) * (8 + depth - shallow) // (10 + shallow // 2)
    return shallow, search.confidence * deviation // 10


@kernel.inner
def search_node(search: Search, own: U64, other: U64, alpha: int, beta: int, depth: int) -> int:
    """All that recurses is in this one function, as kernels can't call each other in a circle."""
    empties = count(~(own | other))
    depth = min(depth, empties)
    if depth == empties:
        if empties <= MOST_EMPTIES:
            return DISC * solve(search, own, other, alpha // DISC, -(-beta // DISC))
        ceiling = DISC * score_ceiling(own, other, alpha // DISC, empties)
        if ceiling <= alpha:
            return ceiling
    elif depth <= _GLANCE_DEPTH:
        return glance(search, own, other, alpha, beta, depth)
    search.nodes += 1
    squares, confidence = legal_moves(own, other), search.confidence
    if not squares:
        if not legal_moves(other, own):
            return DISC * final_score(own, other)
        return -search_node(search, other, own, -beta, -alpha, depth)

    lower, upper, hint = recall(search, own, other, depth, confidence)
    if lower >= beta or lower == upper:
        return lower
    if upper <= alpha:
        return upper

    if confidence != CERTAIN and beta == alpha + 1:
        shallow, margin = _probe(search, depth, empties)
        guess = evaluate(search.weights, own, other)
        bar = beta + margin if guess >= beta else alpha - margin
        if abs(guess - alpha) >= DISC and abs(bar) < BEST_GUESS:
            above = search_node(search, own, other, bar, bar + 1, shallow) > bar
            grain = 2 * DISC if depth == empties else 1  # final scores are even
            if above and guess >= beta:
                return -(-beta // grain) * grain
            if not above and guess < beta:
                return alpha // grain * grain

    moves = stack_array(SQUARES, MOVE)
    total = list_moves(own, other, squares, moves)
    for index in range(total):
        expect(search, moves[index].own, moves[index].other)
        moves[index].promise = moves[index].square == hint
    if depth >= _LEAST_DEPTH_FOR_KNOWN_CUTS:
        known = _known_cut(search, moves, total, beta, depth)
        if known >= beta:
            return known

    best, best_square = -INFINITY, NO_MOVE
    for tried in range(total):
        # The remembered move often cuts, so the others are ranked only once it has not.
        if tried == (hint != NO_MOVE) and total - tried > 1:
            _rank(search, moves, total, ~(own | other), alpha, depth)
        move, floor = take_best(moves, total), max(alpha, best)
        roof = floor + 1 if tried else beta
        score = -search_node(search, move.own, move.other, -roof, -floor, depth - 1)
        if roof <= score < beta:
            score = -search_node(search, move.own, move.other, -beta, -floor, depth - 1)
        if is_stopped(search):
            return 0
        if score > best:
            best, best_square = score, i64(move.square)
            if best >= beta or best >= upper:
                break
    remember(search, own, other, depth, confidence, (alpha, beta), best, best_square)
    return best


@kernel
def search_position(buffer: Bytes, own: U64, other: U64, alpha: int, beta: int, depth: int) -> int:
    return search_node(search_in(buffer), own, other, alpha, beta, depth)


@kernel
def remembered_move(buffer: Bytes, own: U64, other: U64) -> int:
    return recall(search_in(buffer), own, other, 0, 0)[2]
