"""How far a shallow search can be from a deep one, for cutting lines short on a guess (ProbCut)."""

from tickboard.core.kernel import nowrap_kernel as kernel
from tickboard.othello.search.context import Search

_SHALLOW_SIXTEENTHS = 7
_ENDING_SIXTEENTHS = 5


@kernel.inline
def shallow_depth(depth: int, empties: int) -> int:
    """One that predicts `depth` well for its cost. The same side moves last in both."""
    sixteenths = _ENDING_SIXTEENTHS if depth == empties else _SHALLOW_SIXTEENTHS
    return depth * sixteenths // 32 * 2 + depth % 2


@kernel.inline
def margin(search: Search, empties: int, shallow: int, depth: int) -> int:
    """By how much the shallow search must clear a bound to stand in for the deep one.

    The standard deviation is a rough fit to the differences between searches of self-play
    positions: it grows as the board fills and with the gap, and shrinks as `shallow` grows.
    """
    two_plies = (78 - empties) / 2
    deviation = (
        two_plies * (12 + depth - shallow) / (14 + shallow * (1 if depth == empties else 1.25))
    )
    return int(deviation * search.confidence / 10)
