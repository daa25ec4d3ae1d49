"""Finding the fewest signposts that win a puzzle."""

import math
import time
from typing import Literal, NamedTuple

import numpy as np

from tickboard.beach.kinds import Direction, Outcome
from tickboard.beach.level import Level
from tickboard.beach.solver.search import ALL_DIRECTIONS, SEARCH, Stop, search
from tickboard.beach.values import Placement
from tickboard.core.checks import check_int, check_seconds, check_type

Result = Literal["solved", "unsolvable", "unknown"]


class Solution(NamedTuple):
    """What `solve` found. It is true if the level was solved."""

    result: Result
    signposts: tuple[Placement, ...] | None
    """As few as there can be, if it is solved. Seat 0 places them before the first tick."""
    branches: int
    """How many signposts were tried: a measure of difficulty that is the same on every machine."""
    seconds: float

    @property
    def nodes(self) -> int:
        """`branches`, by the name that every solver uses."""
        return self.branches

    def __bool__(self) -> bool:
        return self.result == "solved"


def solve(
    level: Level,
    time_limit: float | None = 10.0,
    *,
    node_limit: int | None = None,
    max_ticks: int | None = None,
) -> Solution:
    """Find the fewest signposts that win a puzzle, by trying 0, then 1, up to all that it allows.

    The result is "unknown" if the seconds, the nodes or the simulated ticks run out first. The
    level's own `solution` line is never read.
    """
    solver = _Solver(check_type("the level", level, Level), time_limit, node_limit, max_ticks)
    for posts in range(min(level.posts, solver.start.signpost_rule()[0]) + 1):
        if (solution := solver.try_with(posts)) is not None:
            return solution
        if not solver.at["cut_short"]:
            break
    return solver.finish("unsolvable")


def _limit(what: str, most: int | None) -> int:
    return 2**62 if most is None else check_int(what, most, 1, 2**62)


class _Solver:
    def __init__(
        self, level: Level, time_limit: float | None, node_limit: int | None, max_ticks: int | None
    ) -> None:
        self.level, self.start = level, level.board()
        self.seconds = (
            math.inf if time_limit is None else check_seconds("the time limit", time_limit)
        )
        self.max_ticks = _limit("max_ticks", max_ticks)
        self.tables = level._tables(1, True)
        self.progress = np.zeros(1, SEARCH)
        self.at = self.progress[0]
        self.at["most_branches"] = _limit("the node limit", node_limit)
        self.start.clone()._advance(self.tables, 1, ())  # compiling is not the search's time
        self.began: float | None = None

    def try_with(self, posts: int) -> Solution | None:
        """None if no win takes at most so many signposts."""
        at, tile_count = self.at, self.start.width * self.start.height
        states = np.tile(self.start._buffer, (posts + 1, 1))
        untried = np.full((posts + 1, tile_count), ALL_DIRECTIONS, np.uint8)
        chosen = np.zeros(posts, np.int64)
        at["depth"] = at["cut_short"] = 0
        while True:
            stop = search(states, untried, chosen, self.tables, self.progress)
            if self.began is None:  # the first call only compiles or loads the kernel
                self.began = time.perf_counter()
            if stop == Stop.EXHAUSTED:
                return None
            if stop == Stop.WON:
                signposts = tuple(sorted(map(self.placement, chosen[: at["depth"]].tolist())))
                # Fresh sand would have swept away a signpost that the search put up afterwards.
                if self.level.outcome(self.level.play(signposts)) is Outcome.WON:
                    return self.finish("solved", signposts)
                at["depth"] -= 1
            elif stop == Stop.NEEDS_ROOM:
                states = np.hstack((states, np.zeros_like(states)))
            if stop == Stop.SPENT or at["ticks"] >= self.max_ticks or self.elapsed() > self.seconds:
                return self.finish("unknown")
            at["pause_at"] = min(self.max_ticks, at["ticks"] + self.start._steps_per_call())

    def placement(self, choice: int) -> Placement:
        tile, direction = divmod(choice, 4)
        return Placement(*self.start.coords(tile), Direction(direction))

    def elapsed(self) -> float:
        return time.perf_counter() - (self.began or 0.0)

    def finish(self, result: Result, signposts: tuple[Placement, ...] | None = None) -> Solution:
        return Solution(result, signposts, int(self.at["branches"]), self.elapsed())
