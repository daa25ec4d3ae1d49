"""Exact search of the last few moves. These are most of a solver's positions.

Here a wrongly guessed branch costs more than working out a move that is not needed. Scores are in
discs. A result above `alpha` is a lower bound, and any other is an upper bound.
"""

import numpy as np
from numpy.typing import NDArray

from tickboard.core.intrinsics import leading_zeros
from tickboard.core.kernel import nowrap_kernel as kernel
from tickboard.core.memory import stack_array
from tickboard.core.records import U64, i64, u64
from tickboard.othello.rules import (
    SQUARES,
    after_flips,
    after_move,
    bit_of,
    count,
    final_score,
    flips,
    last_square,
    legal_moves,
    without_last,
)
from tickboard.othello.search.context import Search
from tickboard.othello.search.ordering import likely_square, quadrant_of
from tickboard.othello.search.stability import score_ceiling

FEWEST_EMPTIES = 4
NO_SCORE = -SQUARES - 1
_EACH_BYTE = u64(0x0101010101010101)


def _flip_counts() -> NDArray[np.uint8]:
    """For a move in a full line, by its place and the mover's discs: how many discs it flips."""
    counts = np.zeros((8, 256), np.uint8)
    for place, discs in np.ndindex(counts.shape):
        line = f"{discs:08b}"
        counts[place, discs] = sum(
            max(way.find("1"), 0) for way in (line[:place][::-1], line[place + 1 :])
        )
    return counts


def _line_tables() -> tuple[NDArray[np.uint64], NDArray[np.uint8]]:
    """Each square's two diagonals; and for its four lines, by the mover's discs in the line, the
    flips of the mover's move there, plus 16 times those of the other side's.
    """
    rows, columns = np.divmod(np.arange(SQUARES), 8)
    ways = np.stack([rows - columns, rows + columns], axis=1)
    on_diagonal = (ways[:, None] == ways).transpose(0, 2, 1)
    diagonal_rows = np.packbits(on_diagonal, axis=2)
    lines = np.full((SQUARES, 4), 255)
    lines[:, 2:] = np.bitwise_or.reduce(diagonal_rows, axis=2)
    places = np.stack([columns, rows, columns, columns], axis=1)[..., None]
    counts, discs = _flip_counts(), np.arange(256)
    both = counts[places, discs] + 16 * counts[places, lines[..., None] & ~discs]
    return np.ascontiguousarray(diagonal_rows).view(">u8").astype(np.uint64).ravel(), both.ravel()


_DIAGONALS, _LINE_FLIPS = _line_tables()


@kernel.inline
def _last_one(own: U64, square: int) -> int:
    """The exact score with one square left, which is counted but never played."""
    flips_in, first = _LINE_FLIPS, u64(4 * 256 * square)
    row = own >> u64(~square & 56) & u64(255)
    column = (own >> u64(~square & 7) & _EACH_BYTE) * u64(0x0102040810204080) >> u64(56)
    falling = (own & _DIAGONALS[2 * square]) * _EACH_BYTE >> u64(56)
    rising = (own & _DIAGONALS[2 * square + 1]) * _EACH_BYTE >> u64(56)
    straight = i64(flips_in[first + row]) + i64(flips_in[first + u64(256) + column])
    slanted = i64(flips_in[first + u64(512) + falling]) + i64(flips_in[first + u64(768) + rising])
    won, lost = (straight & 15) + (slanted & 15), (straight >> 4) + (slanted >> 4)
    discs = count(own)
    unless_won = (discs >= SQUARES // 2) & (lost == 0)
    return 2 * (discs + _either(won != 0, won + 1, unless_won - lost)) - SQUARES


@kernel.inline
def _either(condition: bool, when_true: int, when_false: int) -> int:
    """A choice without a branch."""
    return when_false ^ (when_true ^ when_false) & -i64(condition)


@kernel.inline
def _best_of_two(own: U64, other: U64, first: int, second: int) -> int:
    """`NO_SCORE` if the mover can play neither of the last two squares."""
    by_first, by_second = flips(own, other, first), flips(own, other, second)
    return max(
        _either(by_first != 0, -_last_one(other ^ by_first, second), NO_SCORE),
        _either(by_second != 0, -_last_one(other ^ by_second, first), NO_SCORE),
    )


@kernel.inner
def _after_pass_at_two(own: U64, other: U64, first: int, second: int) -> int:
    best = _best_of_two(other, own, first, second)
    return -best if best != NO_SCORE else final_score(own, other)


@kernel.inline
def _last_two(own: U64, other: U64, empty: U64) -> int:
    first, second = leading_zeros(empty), last_square(empty)
    best = _best_of_two(own, other, first, second)
    return best if best != NO_SCORE else _after_pass_at_two(own, other, first, second)


@kernel.inner
def _last_three(search: Search, own: U64, other: U64, empty: U64, alpha: int, odd: U64) -> int:
    flipped_by, moves, left = stack_array(SQUARES, np.uint64), u64(0), empty
    for _ in range(3):
        square = last_square(left)
        flipped_by[square] = flips(own, other, square)
        moves |= bit_of(square) * u64(flipped_by[square] != 0)
        left = without_last(left)
    search.nodes += 1
    if not moves:
        if not legal_moves(other, own):
            return final_score(own, other)
        return -_last_three(search, other, own, empty, -alpha - 1, odd)
    best = NO_SCORE
    while True:
        square = last_square(moves & odd if moves & odd else moves)
        moves ^= bit_of(square)
        mover, waiter = after_flips(own, other, square, flipped_by[square])
        search.nodes += 2
        best = max(best, -_last_two(mover, waiter, empty ^ bit_of(square)))
        if (best > alpha) | (moves == 0):
            return best


@kernel.inner
def last_few(search: Search, own: U64, other: U64, moves: U64, alpha: int, odd: U64) -> int:
    """From `FEWEST_EMPTIES` up. With so few, only an order that costs next to nothing pays."""
    search.nodes += 1
    empty = ~(own | other)
    if not moves:
        replies = legal_moves(other, own)
        if not replies:
            return final_score(own, other)
        return -last_few(search, other, own, replies, -alpha - 1, odd)
    empties, best = count(empty), NO_SCORE
    ceiling = score_ceiling(own, other, alpha, empties)
    if ceiling <= alpha:
        return ceiling
    while True:
        square = likely_square(moves, odd)
        moves ^= bit_of(square)
        mover, waiter = after_move(own, other, square)
        parity = odd ^ quadrant_of(square)
        if empties == FEWEST_EMPTIES:
            score = -_last_three(search, mover, waiter, empty ^ bit_of(square), -alpha - 1, parity)
        else:
            score = -last_few(search, mover, waiter, legal_moves(mover, waiter), -alpha - 1, parity)
        best = max(best, score)
        if (best > alpha) | (moves == 0):
            return best
