"""Lists of moves, and the cheap signs of a good one: tried first, it saves the rest."""

import numpy as np

from tickboard.core.intrinsics import trailing_zeros
from tickboard.core.kernel import nowrap_kernel as kernel
from tickboard.core.records import I32, U64, Array, i64, layout, u64
from tickboard.othello.lanes import lanes, splat, union
from tickboard.othello.rules import (
    EVERYWHERE,
    INNER_FILES,
    SQUARES,
    after_move,
    bit_of,
    count,
    last_square,
    legal_moves,
    steps,
    without_last,
)
from tickboard.othello.search.patterns import QUADRANTS

CORNERS = u64(0x8100000000000081)
BESIDE_CORNERS = u64(0x42C300000000C342)
_QUADRANT_OF = np.array(
    [next(each for each in QUADRANTS if int(each) >> 63 - at & 1) for at in range(SQUARES)]
)
_AROUND = np.array(
    [
        sum(
            1 << 63 - at
            for at in range(SQUARES)
            if max(abs(at // 8 - row), abs(at % 8 - column)) == 1
        )
        for row, column in np.ndindex(8, 8)
    ],
    np.uint64,
)
_CORNER_VALUES = np.array(
    [[68, 8, 32, 24], [8, 4, 12, 16], [32, 12, 28, 20], [24, 16, 20, 0]], np.int8
)
_SQUARE_VALUES = np.pad(_CORNER_VALUES, (0, 4), "symmetric").ravel()

# A promise counts 128 for each reply. The rest were tuned for the least work on self-play endings.
_ODD_QUADRANT_BONUS = 88
_REPLY_COST = 128
_CORNER_REPLY_COST = 112
_OPENING_COST = 44
_NEXT_MOVE_BONUS = 24
_LONE_BONUS = 36
_MIDGAME_SLOPE = 24
"""A slope is the promise for each eighth of a disc."""
_SAFE_LEAD = 60
_SLOPE_TO_SAFETY = 10
_SLOPE_BEYOND = 4


class Move:
    own: U64
    """With `other`, the position that the move leads to, as the next mover sees it."""
    other: U64
    replies: U64
    square: I32
    promise: I32


MOVE = layout(Move)
_USUAL_PROMISE, _HINTED_PROMISE = 2**20, 2**24
TRIED, PUT_OFF = 0, 1
"""The promises of a move that has had its turn, and of one that is left to the last."""


@kernel.inline
def odd_quadrants(empty: U64) -> U64:
    """The quarters of the board with an odd number of empty squares: the mover may end there."""
    odd = u64(0)
    for quadrant in QUADRANTS:
        odd |= quadrant * u64(count(empty & quadrant) & 1)
    return odd


@kernel.inline
def quadrant_of(square: int) -> U64:
    return u64(_QUADRANT_OF[square])


@kernel.inline
def _preferring(moves: U64, preferred: U64) -> U64:
    return moves & (preferred | u64(-i64(moves & preferred == 0)))


@kernel.inline
def likely_square(moves: U64, preferred: U64) -> int:
    """A move picked by its square alone: a preferred one, and one that gives up no corner."""
    return last_square(_preferring(_preferring(moves, preferred), ~BESIDE_CORNERS))


@kernel.inline
def _beside(discs: U64) -> U64:
    inner = splat(discs) & lanes(INNER_FILES, INNER_FILES, EVERYWHERE, INNER_FILES)
    return union(inner << steps(1) | inner >> steps(1))


@kernel.inline
def _quick_promise(move: Move, odd: U64) -> int:
    """Mostly, how few replies a move leaves: such lines are quickest to prove."""
    return i64(
        i64(_SQUARE_VALUES[move.square])
        + _ODD_QUADRANT_BONUS * (odd & bit_of(move.square) != 0)
        - _REPLY_COST * count(move.replies)
        - _CORNER_REPLY_COST * count(move.replies & CORNERS)
        + _LONE_BONUS * (_AROUND[move.square] & ~(move.own | move.other) == 0)
    )


@kernel.inline
def later_promise(move: Move) -> int:
    """Who will have moves later on: the mover's next ones, against the empty squares beside it."""
    openings = _beside(move.other) & ~(move.own | move.other)
    next_moves = legal_moves(move.other, move.own)
    return _NEXT_MOVE_BONUS * count(next_moves) - _OPENING_COST * count(openings)


@kernel.inline
def promise_of_lead(lead: int, to_end: bool) -> int:
    """From a move's estimated lead over alpha. In a proof, once it is safe, a small tree counts."""
    if not to_end:
        return _MIDGAME_SLOPE * lead
    return _SLOPE_TO_SAFETY * min(lead, _SAFE_LEAD) + _SLOPE_BEYOND * max(lead - _SAFE_LEAD, 0)


@kernel.inline
def list_moves(
    own: U64, other: U64, squares: U64, odd: U64, hint: int, moves: Array[Move]
) -> tuple[int, int]:
    """Fill `moves` from a set of legal squares. Gives their number, and which promises most."""
    total, best, left = 0, 0, squares
    while left:  # in two short loops, the processor can work on several moves at once
        move, square = moves[total], last_square(left)
        move.own, move.other = after_move(own, other, square)
        left, total = without_last(left), total + 1
    for index in range(total):
        move, square = moves[index], last_square(squares)
        move.square, move.replies = square, legal_moves(move.own, move.other)
        promise = _USUAL_PROMISE + _quick_promise(move, odd) + _HINTED_PROMISE * (square == hint)
        move.promise, best = promise, max(best, promise * SQUARES + index)
        squares = without_last(squares)
    return total, best % SQUARES


@kernel.inline
def most_promising(moves: Array[Move], total: int) -> int:
    """Most lists are cut short, so none is sorted."""
    best, left = 0, (1 << total) - 1
    while left:  # LLVM would vectorise a counted loop, which is slower for so few
        index: int = trailing_zeros(left)
        best, left = max(best, moves[index].promise * SQUARES + index), left & left - 1
    return best % SQUARES


@kernel.inline
def take_best(moves: Array[Move], total: int) -> Move:
    move = moves[most_promising(moves, total)]
    move.promise = TRIED
    return move
