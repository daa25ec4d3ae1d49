"""Packing orders: which goal to fill next, and where boxes must be parked meanwhile."""

from typing import Any, NamedTuple

import numpy as np

from tickboard.sokoban.solver.board import RETIRED, WALL
from tickboard.sokoban.solver.maze import UNREACHABLE
from tickboard.sokoban.solver.search.puzzle import Puzzle
from tickboard.sokoban.solver.search.store import Step
from tickboard.sokoban.solver.search.strategy import MAX_STEPS


class Order(NamedTuple):
    steps: list[tuple[int, int]]
    """The cell that each step fills, and the one it clears, or `WALL` if it brings a new box."""
    unmoved: list[int]
    """Goals whose boxes may stay where they start."""


def order_from(path: list[Step], backward: Puzzle) -> Order:
    """A planner's path, reversed. If that stopped short, the boxes left come first."""
    pulls = [step for step in path[1 : MAX_STEPS // 2] if step.origin != step.target]
    moved = {step.target for step in pulls}
    last = path[: MAX_STEPS // 2][-1]
    left = [cell for cell in last.pieces[:-1] if not cell & RETIRED]
    unmoved = [cell for cell in left if backward.nearest[cell] == 0 and cell not in moved]
    first = sorted(set(left) - set(unmoved), key=lambda cell: (-backward.nearest[cell], cell))
    steps = [(cell, WALL) for cell in first]
    steps += [(step.origin, WALL if step.target & RETIRED else step.target) for step in pulls[::-1]]
    return Order(steps, unmoved)


def write_order(packing: Any, order: Order, puzzle: Puzzle, lookahead: int) -> None:
    """Fill in a `Packing`. A box is out of plan if it will be cut off within `lookahead` steps."""
    maze, count = puzzle.maze, len(order.steps)
    deadline = np.zeros(maze.cells, np.uint16)
    stages: list[list[int]] = [[]]
    for step, (filled, cleared) in enumerate(order.steps, 1):
        if cleared == WALL:
            deadline[maze.trace(puzzle.board, [filled], stages[-1])[0] != UNREACHABLE] = step
        stages.append([*(cell for cell in stages[-1] if cell != cleared), filled])
    last_fetch = int(deadline.max())
    deadline[order.unmoved] = count + 1
    horizons = [max(0, min(step + lookahead, last_fetch - 1)) for step in range(count + 1)]
    packing["steps"] = count
    packing["fills"][:count] = [filled for filled, _ in order.steps]
    packing["clears"][:count] = [cleared for _, cleared in order.steps]
    packing["deadline"][: maze.cells] = deadline if count else 1
    packing["horizon"][: count + 1] = horizons
    packing["excused"][: count + 1] = [
        np.count_nonzero(deadline[stage] <= horizon)
        for stage, horizon in zip(stages, horizons, strict=True)
    ]
    packing["bonus"][order.unmoved] = 1
