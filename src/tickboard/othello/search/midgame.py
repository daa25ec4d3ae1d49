"""Principal-variation search, to a depth or to the end, with cuts on shallow estimates (ProbCut).

Scores are in eighths of a disc, and a pass costs no depth. A result between `alpha` and `beta`
is the score; any other is a bound on it.
"""

from tickboard.core.kernel import kernel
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
    WIN,
    Search,
    expect,
    is_stopped,
    recall,
    remember,
    search_in,
)
from tickboard.othello.search.endgame import solve
from tickboard.othello.search.memory import stack_array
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


@kernel.inner
def glance(search: Search, own: U64, other: U64, alpha: int, beta: int, depth: int) -> int:
    """Plain alpha-beta, for depths at which the table and a sorted list cost more than they save."""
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
def _rank(search: Search, moves: Array[Move], total: int, alpha: int, depth: int) -> None:
    """Give each untried move its promise, from a glance that is deeper where more is at stake."""
    empties = count(~(moves[0].own | moves[0].other)) + 1
    odd = odd_quadrants(~(moves[0].own | moves[0].other) | bit_of(moves[0].square))
    solving = depth == empties
    glance_depth = max(
        0, min((depth - (search.p[6] if solving else search.p[15])) // search.p[16], 3)
    )
    for index in range(total):
        move = moves[index]
        if move.promise != TRIED:
            ceiling = -alpha + search.p[17]
            score = -glance(search, move.own, move.other, -INFINITY, ceiling, glance_depth)
            move.promise = (
                score * (search.p[8] if solving else search.p[18]) >> 6
            ) + quick_promise(search, move, odd)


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
    """A shallow depth that predicts this one, and by how much it must clear a bound to cut."""
    if depth == empties:
        shallow = depth // search.p[4] * 2 + depth % 2
        deviation = 44 - 2 * shallow + (depth - 14)
    else:
        shallow = depth // 4 * 2 + depth % 2 - 2 * (depth == 1)
        deviation = max(8, 34 - empties // 2) + 2 * (depth - shallow) - shallow
    return shallow, search.confidence * max(deviation, DISC) // 10


@kernel.inner
def search_node(search: Search, own: U64, other: U64, alpha: int, beta: int, depth: int) -> int:
    empties = count(~(own | other))
    depth = min(depth, empties)
    if depth == empties:
        if empties <= search.p[2]:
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
    grain = 2 * DISC if depth == empties else 1

    if confidence != CERTAIN and beta == alpha + 1:
        shallow, margin = _probe(search, depth, empties)
        guess = evaluate(search.weights, own, other)
        high, low = beta + margin, alpha - margin
        if guess >= beta + search.p[19] and high < BEST_GUESS:
            if search_node(search, own, other, high - 1, high, shallow) >= high:
                return -(-beta // grain) * grain
        if guess <= alpha - search.p[19] and low > -BEST_GUESS:
            if search_node(search, own, other, low, low + 1, shallow) <= low:
                return alpha // grain * grain

    moves = stack_array(SQUARES, MOVE)
    total = list_moves(own, other, squares, moves)
    for index in range(total):
        expect(search, moves[index].own, moves[index].other)
        moves[index].promise = moves[index].square == hint
    if depth >= search.p[20]:
        known = _known_cut(search, moves, total, beta, depth)
        if known >= beta:
            return known

    best, best_square = -INFINITY, NO_MOVE
    for tried in range(total):
        if tried == (hint != NO_MOVE) and total - tried > 1:
            _rank(search, moves, total, alpha, depth)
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
