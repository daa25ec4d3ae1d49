"""Lists of moves, and the cheap signs of a good one: tried first, it saves the rest."""

import numpy as np

from tickboard.core.kernel import kernel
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

CORNERS = u64(0x8100000000000081)
BESIDE_CORNERS = u64(0x42C300000000C342)
_QUADRANTS = tuple(u64(0x0F0F0F0F << shift) for shift in (36, 32, 4, 0))
_QUADRANT_OF = np.array([_QUADRANTS[at // 32 * 2 + at % 8 // 4] for at in range(SQUARES)])
_CORNER_VALUES = np.array([[18, 4, 16, 12], [4, 2, 6, 8], [16, 6, 14, 10], [12, 8, 10, 0]], np.int8)
_SQUARE_VALUES = np.pad(_CORNER_VALUES, (0, 4), "symmetric").ravel()
_ODD_QUADRANT_BONUS, _REPLY_COST, _OPENING_COST = 16, 32, 2


class Move:
    own: U64
    """With `other`, the position that the move leads to, as the next mover sees it."""
    other: U64
    square: I32
    promise: I32


MOVE = layout(Move)
TRIED = -(2**30)
"""The promise of a move that has had its turn."""


@kernel.inline
def odd_quadrants(empty: U64) -> U64:
    """The quarters of the board with an odd number of empty squares: the mover may end there."""
    odd = u64(0)
    for quadrant in _QUADRANTS:
        odd |= quadrant * u64(count(empty & quadrant) & 1)
    return odd


@kernel.inline
def quadrant_of(square: int) -> U64:
    return u64(_QUADRANT_OF[square])


@kernel.inline
def list_moves(own: U64, other: U64, squares: U64, moves: Array[Move]) -> int:
    """Fill `moves` from a set of legal squares, and return how many there are."""
    total = 0
    while squares:
        move, square = moves[total], last_square(squares)
        move.own, move.other = after_move(own, other, square)
        move.square, move.promise = square, 0
        squares, total = without_last(squares), total + 1
    return total


@kernel.inline
def take_best(moves: Array[Move], total: int) -> Move:
    """The most promising untried move. Most lists are cut short, so none is sorted."""
    best = TRIED * SQUARES
    for index in range(total):
        best = max(best, moves[index].promise * SQUARES + index)
    move = moves[best % SQUARES]
    move.promise = TRIED
    return move


@kernel.inline
def _beside(discs: U64) -> U64:
    inner = splat(discs) & lanes(INNER_FILES, INNER_FILES, EVERYWHERE, INNER_FILES)
    return union(inner << steps(1) | inner >> steps(1))


@kernel.inline
def quick_promise(move: Move, odd: U64) -> int:
    """Mostly, how few replies a move leaves, now and later: such lines are quickest to prove."""
    replies = legal_moves(move.own, move.other)
    openings = _beside(move.other) & ~(move.own | move.other)
    return (
        i64(_SQUARE_VALUES[move.square])
        + _ODD_QUADRANT_BONUS * (odd & bit_of(move.square) != 0)
        - _REPLY_COST * (count(replies) + count(replies & CORNERS))
        - _OPENING_COST * count(openings)
    )
