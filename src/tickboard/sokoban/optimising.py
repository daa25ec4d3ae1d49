"""`optimise`: a shorter solution, found near a given one."""

from collections.abc import Callable
from contextlib import closing
from functools import cache
from typing import Literal

from tickboard.core.checks import check_type, look_up
from tickboard.core.errors import InvalidArgument
from tickboard.sokoban.level import Level
from tickboard.sokoban.limits import DEFAULT_MEMORY, Limits, Solution
from tickboard.sokoban.optimiser.polisher import Polisher
from tickboard.sokoban.optimiser.stints import stints_of
from tickboard.sokoban.play import check
from tickboard.sokoban.solver.search.store import load_refile

Measure = Literal["moves", "pushes"]


def optimise(
    level: Level,
    solution: str,
    *,
    fewer: Measure = "moves",
    time_limit: float | None = 10,
    node_limit: int | None = None,
    memory_limit: int = DEFAULT_MEMORY,
    should_stop: Callable[[], bool] | None = None,
) -> Solution:
    """Shorten a solution in LURD: to `fewer` moves or pushes, with the other count breaking ties.

    The result is never worse than what was given. It comes when a limit is reached, or once it is
    proved `optimal`. The limits are those of `solve`. Letter case is ignored in a forward game.
    """
    check_type("the level", level, Level)
    moves_first = counts_moves_first(fewer)
    limits = Limits(time_limit, node_limit, memory_limit, should_stop)
    if not (given := check(level, solution, strict=False)):
        why = given.reason or "the boxes are not all on goals after the last one"
        raise InvalidArgument(f"the moves don't solve the level: {why}")
    load_optimiser()
    limits.start_clock()
    return shortened(level, solution, moves_first, limits, 0)


def counts_moves_first(measure: Measure) -> bool:
    return look_up("measure", measure, {"moves": True, "pushes": False})


def shortened(level: Level, moves: str, moves_first: bool, limits: Limits, nodes: int) -> Solution:
    """`nodes` have been spent already."""
    layout = level._layout()
    stints, parts, is_optimal = stints_of(layout, moves), [], False
    pushes_left = sum(len(stint.pushes) for stint in stints)
    for stint in stints:
        share = len(stint.pushes) / max(1, pushes_left)  # of the time and nodes that are left
        deadline = limits.spent + share * (limits.seconds - limits.spent)
        quota = (limits.nodes - nodes) * len(stint.pushes) // max(1, pushes_left)
        pushes_left -= len(stint.pushes)
        polisher = Polisher(stint, moves_first, limits.memory, quota)
        with closing(polisher.slices()) as slices:
            for _ in slices:
                if polisher.expanded >= quota or limits.spent >= deadline or limits.must_stop():
                    break
        nodes += polisher.expanded
        parts += [stint.change, polisher.lurd()]
        is_optimal = polisher.is_optimal and len(layout.pushers) == 1
    return limits.solved(level, "".join(parts), nodes, is_optimal)


@cache
def load_optimiser() -> None:
    """Compile before any clock starts."""
    load_refile()
    limits = Limits(None, None, DEFAULT_MEMORY, None)
    shortened(Level.from_text("#####|#@$.#|#####"), "R", True, limits, 0)
