"""`solve`: limits, the result, and the replay that checks it."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Literal

from tickboard.core.checks import check_int, check_seconds, check_type
from tickboard.core.errors import InvalidArgument, TickboardError
from tickboard.core.files import MIB
from tickboard.sokoban.level import Level
from tickboard.sokoban.play import check
from tickboard.sokoban.solver.portfolio import Portfolio
from tickboard.sokoban.solver.search.loop import Progress
from tickboard.sokoban.solver.search.store import OutOfMemory

Result = Literal["solved", "unsolvable", "unknown"]

DEFAULT_MEMORY = 10**9
_TABLES_MEMORY = 64 * MIB
"""Set aside for what doesn't grow with the search: distances, verdicts and buckets."""
_ENDLESS = 2**62


@dataclass(frozen=True)
class Solution:
    """What `solve` found. It is true if the level was solved."""

    result: Result
    solution: str | None = None
    """In plain LURD."""
    moves: int | None = None
    pushes: int | None = None
    nodes: int = 0
    seconds: float = 0.0
    reason: str = ""
    """Why there is no solution."""

    def __bool__(self) -> bool:
        return self.result == "solved"


def solve(
    level: Level,
    *,
    time_limit: float | None = 10,
    node_limit: int | None = None,
    memory_limit: int = DEFAULT_MEMORY,
    optimal: bool = False,
    should_stop: Callable[[], bool] | None = None,
) -> Solution:
    """Solve a level, in the fewest pushes if `optimal`. "unsolvable" is a proof; a limit is not.

    The search is the same on every machine, and limits only cut it short. `memory_limit` is in
    bytes. `should_stop` is asked every few milliseconds.
    """
    check_type("the level", level, Level)
    seconds = _ENDLESS if time_limit is None else check_seconds("the time limit", time_limit)
    nodes = _ENDLESS if node_limit is None else check_int("the node limit", node_limit, 1, _ENDLESS)
    memory = check_int("the memory limit", memory_limit, _TABLES_MEMORY + MIB, _ENDLESS)
    _load_kernels()
    began, layout = time.perf_counter(), level._layout()
    if layout.problems:
        return Solution("unsolvable", reason=layout.problems[0])

    def limit_reached(portfolio: Portfolio) -> str:
        if portfolio.expanded >= nodes:
            return "the node limit was reached"
        if time.perf_counter() - began >= seconds:
            return "the time limit was reached"
        return "it was stopped" if should_stop and should_stop() else ""

    try:
        portfolio = Portfolio(layout, memory - _TABLES_MEMORY, nodes, optimal)
    except InvalidArgument as error:
        return Solution("unknown", reason=error.reason)
    result, reason = _search(portfolio, limit_reached)
    if result != "solved":
        spent = time.perf_counter() - began
        return Solution(result, nodes=portfolio.expanded, seconds=spent, reason=reason)
    moves = portfolio.lurd()
    if not (replayed := check(level, moves)):
        raise TickboardError(f"the solver has a fault: its solution of {level!r} is {replayed}")
    spent = time.perf_counter() - began
    return Solution(result, moves, replayed.moves, replayed.pushes, portfolio.expanded, spent)


def _search(portfolio: Portfolio, limit_reached: Callable[[Portfolio], str]) -> tuple[Result, str]:
    try:
        for progress in portfolio.slices():
            if progress is Progress.FOUND:
                return "solved", ""
            if progress is Progress.EXHAUSTED:
                break
            if reason := limit_reached(portfolio):
                return "unknown", reason
    except (OutOfMemory, MemoryError):
        return "unknown", "the memory limit was reached"
    return "unsolvable", "every position that is not a deadlock was tried"


@cache
def _load_kernels() -> None:
    """Compile before any clock starts, on a level that needs every kernel."""
    level = Level.from_text("#####|#@$.#|#####")
    portfolio = Portfolio(level._layout(), DEFAULT_MEMORY, _ENDLESS, optimal=False)
    portfolio.forward.survey_features()
    _search(portfolio, lambda portfolio: "")
    check(level, portfolio.lurd())
