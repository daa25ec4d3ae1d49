"""How far a shallow search can be from a deep one, for cutting lines short on a guess (ProbCut)."""

from tickboard.core.kernel import nowrap_kernel as kernel
from tickboard.othello.search.context import Search


@kernel.inline
def shallow_depth(depth: int) -> int:
    """About a third of `depth`. The same side moves last in both."""
    return depth * 5 // 32 * 2 + depth % 2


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
