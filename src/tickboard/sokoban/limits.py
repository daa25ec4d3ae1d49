"""The limits that `solve` and `optimise` share, and the result that both give."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from tickboard.core.checks import check_int, check_seconds
from tickboard.core.errors import TickboardError
from tickboard.core.files import MIB
from tickboard.sokoban.level import Level
from tickboard.sokoban.play import check

Result = Literal["solved", "unsolvable", "unknown"]

DEFAULT_MEMORY = 10**9
_TABLES_MEMORY = 64 * MIB
"""Set aside for what doesn't grow with the search: distances, patterns and buckets."""
_ENDLESS = 2**62


@dataclass(frozen=True)
class Solution:
    """What `solve` or `optimise` found. It is true if the level was solved."""

    result: Result
    """`"solved"`, `"unsolvable"`, or `"unknown"` if a limit was reached first."""
    solution: str | None = None
    """In plain LURD."""
    moves: int | None = None
    """Walks and pushes together."""
    pushes: int | None = None
    """The moves that move a box."""
    nodes: int = 0
    """The positions that were expanded."""
    seconds: float = 0.0
    """How long it took, without compiling."""
    reason: str = ""
    """Why there is no solution."""
    optimal: bool = False
    """Whether it is proved that no solution is better by the measure that was asked for."""

    def __bool__(self) -> bool:
        return self.result == "solved"


class Limits:
    def __init__(
        self,
        seconds: float | None,
        nodes: int | None,
        memory: int,
        should_stop: Callable[[], bool] | None,
    ) -> None:
        self.seconds = _ENDLESS if seconds is None else check_seconds("the time limit", seconds)
        self.nodes = _ENDLESS if nodes is None else check_int("the node limit", nodes, 1, _ENDLESS)
        whole = check_int("the memory limit", memory, _TABLES_MEMORY + MIB, _ENDLESS)
        self.memory, self._should_stop = whole - _TABLES_MEMORY, should_stop
        self.reason = ""
        self.start_clock()

    def start_clock(self) -> None:
        self._began = time.perf_counter()

    @property
    def spent(self) -> float:
        return time.perf_counter() - self._began

    def must_stop(self) -> bool:
        """For time, or because the caller says so. `reason` then tells which."""
        if not self.reason and self.spent >= self.seconds:
            self.reason = "the time limit was reached"
        if not self.reason and self._should_stop and self._should_stop():
            self.reason = "it was stopped"
        return bool(self.reason)

    def solved(self, level: Level, moves: str, nodes: int, optimal: bool) -> Solution:
        """A result, once its moves are replayed under the game's own rules."""
        if not (replayed := check(level, moves)):
            raise TickboardError(f"the solver has a fault: its solution of {level!r} is {replayed}")
        counts = replayed.moves, replayed.pushes, nodes
        return Solution("solved", moves, *counts, self.spent, optimal=optimal)
