"""Discs that can never be flipped, which put a ceiling on the other side's score."""

from tickboard.core.kernel import nowrap_kernel as kernel
from tickboard.core.records import U64, u64
from tickboard.othello.lanes import Lanes, lanes, splat, union
from tickboard.othello.rules import SQUARES, count, steps

_SLACK = 16
"""Stable discs are looked for once alpha is within this of two discs for each empty square."""
_SPARE = 6
"""Some discs are nearly always unstable, so there must be this many more than are needed."""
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
def _shadows(squares: U64) -> tuple[Lanes, Lanes]:
    """The squares, and all that lie beyond one of them: one way along each line, and the other."""
    up, down = splat(squares), splat(squares)
    reached_up, reached_down = ~_line_ends(), ~_line_starts()
    for doubling in range(3):
        step = steps(1 << doubling)
        up, down = up | reached_up & up << step, down | reached_down & down >> step
        reached_up &= reached_up << step
        reached_down &= reached_down >> step
    return up, down


@kernel.inline
def stable_discs(discs: U64, empty: U64, fewest: int) -> U64:
    """Those whose four lines are each full, or hold only stable discs from there to an edge.

    It starts from all, and weeds out. Once under `fewest` are left it gives up, and returns none.
    """
    up, down = _shadows(empty)
    unfilled = up | down
    while count(discs) >= fewest:
        up, down = _shadows(~discs)
        exposed = discs & union(unfilled & up & down)
        if not exposed:
            return discs
        discs ^= exposed
    return u64(0)


@kernel.inline
def score_ceiling(own: U64, other: U64, alpha: int, empties: int) -> int:
    """A margin, in discs, that the mover can't beat. It is 64 unless it is no more than `alpha`."""
    needed = (SQUARES + 1 - alpha) // 2
    if (alpha < 2 * empties - _SLACK) | (count(other) < needed + _SPARE):
        return SQUARES
    return SQUARES - 2 * count(stable_discs(other, ~(own | other), needed))
