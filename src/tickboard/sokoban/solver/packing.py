"""Packing orders: which goal to fill next, and where boxes must be parked meanwhile."""

from collections.abc import Container, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tickboard.core.rng import Rng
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


def order_from(path: list[Step], planned: Puzzle) -> Order:
    """A planner's path, reversed. If that stopped short, the boxes left come first."""
    pulls = [step for step in path[1 : MAX_STEPS // 2] if step.origin != step.target]
    moved = {step.target for step in pulls}
    last = path[: MAX_STEPS // 2][-1]
    left = [cell for cell in last.pieces[:-1] if not cell & RETIRED]
    unmoved = [cell for cell in left if planned.nearest[cell] == 0 and cell not in moved]
    first = sorted(set(left) - set(unmoved), key=lambda cell: (-planned.nearest[cell], cell))
    steps = [(cell, WALL) for cell in first]
    steps += [(step.origin, WALL if step.target & RETIRED else step.target) for step in pulls[::-1]]
    return Order(steps, unmoved)


def without_parking(order: Order, kept: Container[int]) -> Order:
    """The same order, but boxes wait anywhere, unless it is on one of the `kept` cells."""
    steps: list[tuple[int, int]] = []
    for filled, cleared in order.steps:
        if filled in kept:
            steps.append((filled, cleared if cleared in kept else WALL))
        elif cleared in kept:
            steps.append((WALL, cleared))
    return order._replace(steps=steps)


def depths_of(planned: Puzzle, seed: int) -> NDArray[np.int64]:
    """How far each cell lies from a planner's exits; with a seed, chiefly from one of them."""
    pushes, rng = planned.sample_distances, Rng(seed)
    weights = (pushes >= 0).astype(np.int64)
    if seed:
        weights[rng.below(len(pushes))] *= 4 * len(pushes)
    depths: NDArray[np.int64] = 4 * (weights * pushes).sum(0) // np.maximum(weights.sum(0), 1)
    if seed:
        depths[planned.boxes] += [rng.below(6) for _ in planned.boxes]
    return depths


def _deadlines(order: Order, puzzle: Puzzle) -> NDArray[np.uint16]:
    """For each cell, the last step, from 1, that a box from there could serve."""
    deadline = np.zeros(puzzle.maze.cells, np.uint16)
    for step, ((filled, cleared), stage) in enumerate(
        zip(order.steps, _stages(order), strict=False), 1
    ):
        if cleared == WALL:
            deadline[puzzle.maze.trace(puzzle.board, [filled], stage)[0] != UNREACHABLE] = step
    return deadline


def _stages(order: Order) -> Iterator[list[int]]:
    """The cells that hold boxes before the first step, and after each."""
    stage: list[int] = []
    yield stage
    for filled, cleared in order.steps:
        yield (stage := [cell for cell in (*stage, filled) if cell not in (cleared, WALL)])


def write_order(packing: Any, order: Order, puzzle: Puzzle, lookahead: int) -> None:
    """Fill in a `Packing`. A box is out of plan if it will be cut off within `lookahead` steps."""
    maze, count, deadline = puzzle.maze, len(order.steps), _deadlines(order, puzzle)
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
        for stage, horizon in zip(_stages(order), horizons, strict=True)
    ]
    packing["bonus"][order.unmoved] = 1
