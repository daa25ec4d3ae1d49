"""`solve`: a level's solution, or a proof that it has none."""

from collections.abc import Callable
from functools import cache

from tickboard.core.checks import check_type
from tickboard.core.errors import InvalidArgument
from tickboard.core.threads import check_threads
from tickboard.sokoban.level import Level
from tickboard.sokoban.limits import DEFAULT_MEMORY, Limits, Solution
from tickboard.sokoban.optimising import Measure, counts_moves_first, load_optimiser, shortened
from tickboard.sokoban.solver.portfolio import Portfolio, load_kernels
from tickboard.sokoban.solver.search.tree import Progress


def solve(
    level: Level,
    *,
    time_limit: float | None = 10,
    node_limit: int | None = None,
    memory_limit: int = DEFAULT_MEMORY,
    optimal: bool = False,
    should_stop: Callable[[], bool] | None = None,
    threads: int | None = 1,
    optimise: Measure | None = None,
) -> Solution:
    """Solve a level, in the fewest pushes if `optimal`. "unsolvable" is a proof; a limit is not.

    The search is the same on every machine and with any number of `threads` (None for one a core),
    and limits only cut it short. `memory_limit` is in bytes. `should_stop` is asked every few
    milliseconds. With `optimise`, what is left of the limits goes on fewer `"moves"` or `"pushes"`.
    """
    check_type("the level", level, Level)
    limits, threads = (
        Limits(time_limit, node_limit, memory_limit, should_stop),
        check_threads(threads),
    )
    moves_first = optimise is not None and counts_moves_first(optimise)
    if optimal and moves_first:
        raise InvalidArgument("a solution with the fewest pushes can be optimised only for pushes")
    _load_solver()
    if optimise:
        load_optimiser()
    limits.start_clock()
    found = _search(level, limits, optimal, threads)
    if optimise and found.solution:
        return shortened(level, found.solution, moves_first, limits, found.nodes)
    return found


def _search(level: Level, limits: Limits, optimal: bool, threads: int) -> Solution:
    layout = level._layout()
    if layout.problems:
        return Solution("unsolvable", reason=layout.problems[0])
    try:
        portfolio = Portfolio(layout, limits.memory, optimal)
    except InvalidArgument as error:
        return Solution("unknown", reason=error.reason)
    progress = portfolio.search(threads, limits.nodes, limits.must_stop)
    nodes = portfolio.expanded
    if progress is Progress.FOUND:
        return limits.solved(level, portfolio.finisher.lurd(), nodes, optimal)
    if progress is Progress.EXHAUSTED:
        reason = "every position that is not a deadlock was tried"
        return Solution("unsolvable", nodes=nodes, seconds=limits.spent, reason=reason)
    reason = "the memory limit was reached"
    if progress is Progress.PAUSED:
        reason = "the node limit was reached" if nodes >= limits.nodes else limits.reason
    return Solution("unknown", nodes=nodes, seconds=limits.spent, reason=reason)


@cache
def _load_solver() -> None:
    """Compile before any clock starts."""
    level = Level.from_text("#####|#@$.#|#####")
    load_kernels(level._layout())
    _search(level, Limits(None, None, DEFAULT_MEMORY, None), False, 1)
