"""Deadlock warnings for a position in play."""

import threading
from typing import Literal, NamedTuple

from tickboard.core.kernel import nowrap_kernel
from tickboard.core.records import Array
from tickboard.sokoban.model.layout import Layout
from tickboard.sokoban.solver.board import WALL, lay_out, survey_boxes
from tickboard.sokoban.solver.deadlocks.workspace import Finding, Workspace, examine
from tickboard.sokoban.solver.regions import survey_pushers
from tickboard.sokoban.solver.search.puzzle import Puzzle

_THOROUGHNESS = 10
_recent = threading.local()


class Deadlock(NamedTuple):
    """Why a position can no longer be solved."""

    kind: Literal["dead cell", "freeze", "matching", "corral"]
    boxes: list[int]
    """The positions of the boxes to blame."""


@nowrap_kernel
def _examine(workspace: Array[Workspace]) -> int:
    work = workspace[0]
    lay_out(work.board)
    survey_boxes(work.board)
    return examine(work, survey_pushers(work.board)[1], WALL, False)


def find_deadlock(
    layout: Layout, reverse: bool, pushers: list[int], boxes: list[int]
) -> Deadlock | None:
    if layout.problems or not set(pushers).isdisjoint(boxes):
        return None
    puzzle = _puzzle_for(layout, reverse)
    cells = puzzle.maze.numbered([*boxes, *pushers])
    pairs = list(zip(boxes, cells.tolist(), strict=False))
    if dead := [position for position, cell in pairs if puzzle.nearest[cell] < 0]:
        return Deadlock("dead cell", sorted(dead))
    puzzle.board["pieces"][0, : len(cells)] = cells
    finding, work = _examine(puzzle.workspace), puzzle.workspace[0]
    if finding == Finding.FREEZE:
        frozen = work["frozen"]["cells"][: work["frozen"]["count"]]
        return Deadlock("freeze", sorted(at for at, cell in pairs if cell in frozen))
    if finding == Finding.MATCHING:
        tags = zip(boxes, layout.boxes.values(), strict=True)
        return Deadlock("matching", sorted(at for at, tag in tags if layout.goals.get(at) != tag))
    if finding == Finding.CORRAL:
        pattern = work["patterns"]["patterns"][work["patterns"]["last"]]
        fence = pattern["boxes"][: pattern["size"]]
        return Deadlock("corral", sorted(at for at, cell in pairs if cell in fence))
    return None


def _puzzle_for(layout: Layout, reverse: bool) -> Puzzle:
    """Each thread keeps its last, as players ask after every move."""
    if getattr(_recent, "layout", None) is not layout:
        forward = layout.swapped() if reverse else layout
        _recent.puzzle, _recent.layout = Puzzle(forward, reverse), layout
        work = _recent.puzzle.workspace  # one position can't wait for things to come up again
        work["distances"]["patience"] = 0
        work["corrals"]["merge_after"] = 0
        work["corrals"]["budget"] *= _THOROUGHNESS
    puzzle: Puzzle = _recent.puzzle
    return puzzle
