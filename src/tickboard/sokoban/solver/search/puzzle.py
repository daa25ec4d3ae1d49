"""A level made ready for searching in one direction."""

import numpy as np

from tickboard.core.errors import InvalidArgument
from tickboard.core.kernel import nowrap_kernel
from tickboard.core.records import Array
from tickboard.sokoban.model.layout import MAX_KINDS, Layout
from tickboard.sokoban.model.paths import Grid
from tickboard.sokoban.model.tessellation import Tessellation
from tickboard.sokoban.solver.board import MAX_BOXES, WALL
from tickboard.sokoban.solver.deadlocks.matching import MAX_DISTANCES
from tickboard.sokoban.solver.deadlocks.workspace import WORKSPACE, Workspace
from tickboard.sokoban.solver.maze import Maze, blank
from tickboard.sokoban.solver.search.features import (
    FEATURES,
    MAX_HOTSPOT_CELLS,
    Features,
    find_hotspots,
)

_DETOUR_CELLS = 24


@nowrap_kernel
def _find_hotspots(workspace: Array[Workspace], features: Array[Features]) -> None:
    find_hotspots(workspace[0].board, features[0])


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
        self.is_plain = len(layout.pushers) == 1 and len(kinds) == 1

        self.workspace, self.features = blank(WORKSPACE), blank(FEATURES)
        self.board = board = maze.board(pulling, self.workspace["board"])
        board["boxes"] = count = len(boxes)
        board["kinds"][0, :count] = [kinds[tag] for tag in boxes.values()]
        board["goals"][0, :count] = self.goals
        board["goal_kind"][0, self.goals] = [kinds[tag] for tag in goals.values()]
        self.nearest, board["live"][0, : maze.cells] = maze.trace(board, self.goals)
        squares = layout.tessellation is Tessellation.SOKOBAN
        self.workspace["uses_corrals"] = self.is_plain and squares and not pulling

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

    def survey_features(self) -> None:
        """Fill in the tables that feature-space search needs."""
        y, x = np.divmod(self.maze.positions[1:], self.maze.size.width)
        self.features["x"][0, 1 : self.maze.cells] = x
        self.features["y"][0, 1 : self.maze.cells] = y
        if self.maze.cells <= MAX_HOTSPOT_CELLS:
            self.board["region"][0, : self.maze.cells] = WALL
            _find_hotspots(self.workspace, self.features)
            doorways = np.array([False, *map(self._is_doorway, self.maze.positions[1:])])
            doorways[self.goals] = False
            self.features["doorway"][0, : self.maze.cells] = doorways

    def _is_doorway(self, position: int) -> bool:
        """Whether a box here forces a long way round between two of its sides."""
        floor = self.layout.floor
        sides = {beside for _, beside in self.grid.exits(position) if beside in floor}
        if not sides:
            return False
        nearby = self.grid.explore(min(sides), lambda at: at == position or at not in floor, {})
        for _, found in zip(range(_DETOUR_CELLS), nearby, strict=False):
            sides.discard(found)
            if not sides:
                return False
        return True


def _check_limits(boxes: int, cells: int, kinds: int) -> None:
    for what, amount, limit in (
        ("boxes", boxes, MAX_BOXES),
        ("pairs of a goal and a cell", boxes * cells, MAX_DISTANCES),
        ("pushers or different tags", kinds, MAX_KINDS),
    ):
        if amount > limit:
            raise InvalidArgument(f"its {amount} {what} pass the limit of {limit}")
