"""The rules, on two bitboards: `own` for the side to move, and `other`.

A square is an index from 0 (a1) to 63 (h8), and a1 is the top bit. The four lanes of a vector
are the four lines through a square: its row, one diagonal, its column and the other diagonal.
"""

import numpy as np
from numpy.typing import NDArray

from tickboard.core.intrinsics import popcount, trailing_zeros
from tickboard.core.kernel import kernel
from tickboard.core.records import U64, i64, u64
from tickboard.othello.lanes import (
    Lanes,
    lanes,
    lanes_at,
    splat,
    union,
    where_greater,
    where_zero,
)

SQUARES = 64
PASS = 64
"""The action of a side that has no move."""
NO_MOVE = 65

START_BLACK = 0x0000000810000000
START_WHITE = 0x0000001008000000
EVERYWHERE = u64(0xFFFFFFFFFFFFFFFF)
INNER_FILES = u64(0x7E7E7E7E7E7E7E7E)
_EACH_BYTE = u64(0x0101010101010101)
_NTH_BIT_OF_BYTE = np.array(
    [([bit for bit in range(8) if byte >> bit & 1] + [0] * 8)[:8] for byte in range(256)], np.uint8
)

_LINES = ((0, 1), (1, -1), (1, 0), (1, 1))
"""The step in rows and columns that each lane's shift to the right makes."""


def _rays(sign: int) -> NDArray[np.uint64]:
    """For each square and line, the squares beyond it: toward h8 for 1, toward a1 for -1."""
    rays = np.zeros((SQUARES, len(_LINES)), np.uint64)
    for square, line in np.ndindex(rays.shape):
        (row, column), (down, across), ray = divmod(square, 8), _LINES[line], 0
        while 0 <= (row := row + sign * down) < 8 and 0 <= (column := column + sign * across) < 8:
            ray |= 1 << 63 - (8 * row + column)
        rays[square, line] = ray
    return rays


_RAYS_TO_LOWER_BITS, _RAYS_TO_HIGHER_BITS = _rays(1), _rays(-1)


@kernel.inline
def bit_of(square: int) -> U64:
    return u64(1) << u64(square ^ 63)


@kernel.inline
def last_square(bits: U64) -> int:
    """The square nearest to h8 in a set that is not empty."""
    square: int = trailing_zeros(bits) ^ 63
    return square


@kernel.inline
def without_last(bits: U64) -> U64:
    return bits & (bits - u64(1))


@kernel.inline
def count(bits: U64) -> int:
    squares: int = popcount(bits)
    return squares


@kernel.inline
def random_square(squares: U64, chance: U64) -> int:
    """One square of a set, picked by 64 random bits, with no branch to mispredict."""
    wanted = (chance >> u64(32)) * u64(count(squares)) >> u64(32)
    pairs = squares - (squares >> u64(1) & u64(0x55) * _EACH_BYTE)
    fours = (pairs & u64(0x33) * _EACH_BYTE) + (pairs >> u64(2) & u64(0x33) * _EACH_BYTE)
    running_totals = (fours + (fours >> u64(4)) & u64(0x0F) * _EACH_BYTE) * _EACH_BYTE
    tops = u64(0x80) * _EACH_BYTE
    skipped = u64(8 * count((wanted * _EACH_BYTE | tops) - running_totals & tops))
    wanted -= running_totals << u64(8) >> skipped & u64(0xFF)
    return i64(skipped + _NTH_BIT_OF_BYTE[squares >> skipped & u64(0xFF), wanted]) ^ 63


@kernel.inline
def steps(squares: int) -> Lanes:
    """The shifts that move so many squares along each line."""
    return lanes(squares, 7 * squares, 8 * squares, 9 * squares)


@kernel.inline
def legal_moves(own: U64, other: U64) -> U64:
    """The empty squares that lie just past a run of `other` that starts beside `own`."""
    one, two = steps(1), steps(2)
    # No run can pass through file a or h sideways, and leaving them out stops shifts wrapping.
    runs = splat(other) & lanes(INNER_FILES, INNER_FILES, EVERYWHERE, INNER_FILES)
    pairs_up = runs & runs << one
    pairs_down = pairs_up >> one
    up, down = runs & splat(own) << one, runs & splat(own) >> one
    up, down = up | runs & up << one, down | runs & down >> one
    for _ in range(2):
        up, down = up | pairs_up & up << two, down | pairs_down & down >> two
    return union(up << one | down >> one) & ~(own | other)


@kernel.inline
def flips(own: U64, other: U64, square: int) -> U64:
    """The discs that a move on an empty square turns over; none if it is illegal."""
    mine, not_theirs = splat(own), ~splat(other)

    ray = lanes_at(_RAYS_TO_HIGHER_BITS, square)
    stops = ray & not_theirs
    anchor = stops & (splat(0) - stops) & mine
    up = ray & (anchor - splat(1)) & ~where_zero(anchor)

    # No instruction isolates a highest bit, so shade all that lies behind the mover's discs.
    ray = lanes_at(_RAYS_TO_LOWER_BITS, square)
    anchors = ray & mine
    shaded = anchors | anchors >> steps(1)
    shaded |= shaded >> steps(2)
    shaded |= shaded >> steps(4)
    down = ray & ~shaded & where_greater(anchors, ray & not_theirs & ~mine)
    return union(up | down)


@kernel.inline
def after_flips(own: U64, other: U64, square: int, flipped: U64) -> tuple[U64, U64]:
    """The position after a move, as the next mover sees it."""
    return other ^ flipped, own | flipped | bit_of(square)


@kernel.inline
def after_move(own: U64, other: U64, square: int) -> tuple[U64, U64]:
    return after_flips(own, other, square, flips(own, other, square))


@kernel.inline
def final_score(own: U64, other: U64) -> int:
    """The mover's margin in a finished game. The empty squares go to the winner."""
    mine, theirs = count(own), count(other)
    if mine == theirs:
        return 0
    return SQUARES - 2 * theirs if mine > theirs else 2 * mine - SQUARES


@kernel
def moves_of(own: U64, other: U64) -> U64:
    """`legal_moves`, for Python."""
    return legal_moves(own, other)


@kernel
def play(own: U64, other: U64, square: int) -> tuple[U64, U64]:
    """`after_move`, for Python."""
    return after_move(own, other, square)


@kernel
def margin_of(own: U64, other: U64) -> int:
    """`final_score`, for Python."""
    return final_score(own, other)
