"""Discs that can never be flipped, which put a ceiling on the other side's score."""

from tickboard.core.kernel import kernel
from tickboard.core.records import U64, u64
from tickboard.othello.lanes import Lanes, lanes, splat, union
from tickboard.othello.rules import SQUARES, count, steps

_FILE_A, _FILE_H = u64(0x8080808080808080), u64(0x0101010101010101)
_ROW_1, _ROW_8 = u64(0xFF00000000000000), u64(0x00000000000000FF)


@kernel.inline
def _line_starts() -> Lanes:
    """In each lane, the squares with no neighbour toward the higher bits."""
    return lanes(_FILE_A, _FILE_H | _ROW_1, _ROW_1, _FILE_A | _ROW_1)


@kernel.inline
def _line_ends() -> Lanes:
    return lanes(_FILE_H, _FILE_A | _ROW_8, _ROW_8, _FILE_H | _ROW_8)


@kernel.inline
def _in_line_with(squares: U64) -> Lanes:
    up, down = splat(squares), splat(squares)
    reached_up, reached_down = ~_line_ends(), ~_line_starts()
    for doubling in range(3):
        step = steps(1 << doubling)
        up, down = up | reached_up & up << step, down | reached_down & down >> step
        reached_up &= reached_up << step
        reached_down &= reached_down >> step
    return up | down


@kernel.inline
def stable_discs(discs: U64, empty: U64) -> U64:
    """Those that, on all four lines, have a full line, the edge or a stable disc beside them."""
    safe = ~_in_line_with(empty) | _line_starts() | _line_ends()
    stable = u64(0)
    while True:
        # A shift that wraps lands on the end of a line, which is safe anyway.
        sheltered = safe | splat(stable) << steps(1) | splat(stable) >> steps(1)
        grown = discs & ~union(~sheltered)
        if grown == stable:
            return stable
        stable = grown


@kernel.inline
def score_ceiling(own: U64, other: U64, alpha: int, empties: int) -> int:
    """A margin, in discs, that the mover can't beat. It is 64 unless it might reach `alpha`."""
    if alpha < 2 * empties - 4 or SQUARES - 2 * count(other) > alpha:
        return SQUARES
    return SQUARES - 2 * count(stable_discs(other, ~(own | other)))
