"""A level made ready for searching in one direction."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tickboard.core.errors import InvalidArgument
from tickboard.sokoban.model.layout import MAX_KINDS, Layout
from tickboard.sokoban.model.paths import Grid
from tickboard.sokoban.model.tessellation import Tessellation
from tickboard.sokoban.solver.board import MAX_BOXES
from tickboard.sokoban.solver.deadlocks.distances import MAX_DISTANCES
from tickboard.sokoban.solver.deadlocks.patterns import sizes_for
from tickboard.sokoban.solver.deadlocks.workspace import WORKSPACE
from tickboard.sokoban.solver.maze import Maze, blank
from tickboard.sokoban.solver.search.features import FEATURES
from tickboard.sokoban.solver.search.terrain import survey

_SAMPLED_GOALS = 64
_BUSIEST = 30
_CORRAL_BUDGET, _MERGE_AFTER, _PATIENCE = 30, 60, 8


class Puzzle:
    """With `pulling`, the boxes start on the goals and must be pulled to where they began."""

    def __init__(self, layout: Layout, pulling: bool = False) -> None:
        kinds = layout.kinds()
        self.layout, self.pulling = layout, pulling
        self.maze = maze = Maze(layout.tessellation, layout.size, layout.floor, len(layout.pushers))
        self.grid = Grid(layout.tessellation, layout.size)
        boxes, goals = (layout.goals, layout.boxes) if pulling else (layout.boxes, layout.goals)
        _check_limits(len(boxes), maze.cells, max(len(kinds), len(layout.pushers)))
        self.boxes, self.goals = maze.numbered(boxes), maze.numbered(goals)
        self.pushers = maze.numbered(layout.pushers)
        self.pieces = len(self.boxes) + len(self.pushers)
        self.is_plain = len(layout.pushers) == 1 and len(kinds) == 1

        self.workspace, self.features = blank(WORKSPACE), blank(FEATURES)
        self.board = board = maze.board(pulling, self.workspace["board"])
        board["boxes"] = count = len(boxes)
        board["kinds"][0, :count] = [kinds[tag] for tag in boxes.values()]
        board["goals"][0, :count] = self.goals
        board["goal_kind"][0, self.goals] = [kinds[tag] for tag in goals.values()]
        self.nearest, board["live"][0, : maze.cells] = maze.trace(board, self.goals)
        self.patterns = self.workspace["patterns"]
        self._equip(self.workspace[0])

    def _equip(self, work: np.void) -> None:
        squares = self.layout.tessellation is Tessellation.SOKOBAN
        work["uses_pi_corrals"] = self.is_plain and squares and not self.pulling
        work["matching"]["goal_kinds"][: len(self.goals)] = work["board"]["goal_kind"][self.goals]
        work["distances"]["patience"] = _PATIENCE
        for name, size in sizes_for(self.maze.cells).items():
            work["patterns"][name] = size
        if len(self.pushers) == 1 and not self.pulling:  # backward, they cost more than they save
            work["corrals"]["budget"], work["corrals"]["merge_after"] = _CORRAL_BUDGET, _MERGE_AFTER

    @cached_property
    def terrain(self) -> Any:
        return survey(self.maze, self.board, self.boxes)

    @cached_property
    def traffic(self) -> NDArray[np.int64]:
        """How much a box on each cell is in the way, on the scale of a few dozen pushes."""
        routes = self.terrain["traffic"][0, : self.maze.cells].astype(np.int64)
        return np.array(np.sqrt(routes * _BUSIEST**2 // max(1, routes.max())), np.int64)

    @cached_property
    def sample_distances(self) -> NDArray[np.int32]:
        """A row for each of a sample of the goals: a lone box's pushes to it from each cell."""
        goals = self.goals[:: 1 + len(self.goals) // _SAMPLED_GOALS]
        return np.array([self.maze.trace(self.board, [goal])[0] for goal in goals])

    @cached_property
    def starts(self) -> list[list[int]]:
        """The pieces' cells at the start; backward, for each region that the pusher may end in."""
        boxes = self.boxes.tolist()
        if not self.pulling:
            return [boxes + self.pushers.tolist()]
        free, starts = set(self.layout.floor - self.layout.goals.keys()), []
        for position in sorted(free):
            if position in free:
                free.difference_update(self.grid.region(position, lambda at: at not in free))
                starts.append([*boxes, int(self.maze.numbered([position])[0])])
        return starts


def _check_limits(boxes: int, cells: int, kinds: int) -> None:
    for what, amount, limit in (
        ("boxes", boxes, MAX_BOXES),
        ("pairs of a goal and a cell", boxes * cells, MAX_DISTANCES),
        ("pushers or different tags", kinds, MAX_KINDS),
    ):
        if amount > limit:
            raise InvalidArgument(f"its {amount} {what} pass the limit of {limit}")
