"""What feature-space search knows of a level before it starts: doorways and hotspots."""

from typing import Annotated, Any

import numpy as np

from tickboard.core.kernel import nowrap_kernel
from tickboard.core.records import I32, U8, Array, layout
from tickboard.sokoban.solver.board import (
    BLOCKED,
    CAPACITY,
    WALL,
    Board,
    CellBytes,
    CellWords,
    beside,
)
from tickboard.sokoban.solver.faces import block_only
from tickboard.sokoban.solver.macros import trace_back
from tickboard.sokoban.solver.maze import Maze, blank

MAX_HOTSPOT_CELLS = 1024
ROW = 32
"""Rows of `hinders` are a multiple of this long."""
_DETOUR_CELLS = 24
_SAMPLED_GOALS = 64


class Terrain:
    doorway: CellBytes
    """Whether a box here forces a long way round between two of its sides."""
    traffic: Annotated[Array[I32], CAPACITY]
    """How many of the shortest routes from boxes to goals need the cell, for box or pusher."""
    x: CellWords
    y: CellWords
    hinders: Annotated[Array[U8], MAX_HOTSPOT_CELLS**2]
    """For two cells, in how many ways a box on one keeps a box on the other from every goal."""


TERRAIN = layout(Terrain)


@nowrap_kernel.inline
def row_length(board: Board) -> int:
    """Of `hinders`: 0 if the level is too large to have hotspots."""
    return (board.cells + ROW - 1) & -ROW if board.cells <= MAX_HOTSPOT_CELLS else 0


@nowrap_kernel.inner
def _is_doorway(board: Board, cell: int) -> bool:
    for other in range(board.cells):
        board.region[other] = 0
    board.region[WALL] = board.region[cell] = BLOCKED
    done, found = 0, 1
    for side in range(board.sides):
        if beside(board, cell, side) != WALL:
            board.queue[0] = beside(board, cell, side)
    board.region[board.queue[0]] = 1
    while done < found:
        for side in range(board.sides):
            other = beside(board, board.queue[done], side)
            if board.region[other] == 0 and found < _DETOUR_CELLS:
                board.region[other], board.queue[found] = 1, other
                found += 1
        done += 1
    missed = False
    for side in range(board.sides):
        missed |= board.region[beside(board, cell, side)] == 0
    return missed


@nowrap_kernel.inner
def _count_traffic(board: Board, terrain: Terrain, starts: Array[int], goal: int) -> None:
    trace_back(board, board.goals, goal, goal + 1)
    for cell in range(board.cells):
        board.region[cell] = 0
    for cell in starts:
        board.region[cell] = 1
    for index in range(board.stop_count):  # `parts` counts the routes through each stop
        stop = board.stops[index]
        stop.parts, board.region[stop.cell] = board.region[stop.cell], 0
    for index in range(board.stop_count - 1, 0, -1):
        stop = board.stops[index]
        onward = board.stops[stop.previous]
        onward.parts += stop.parts
        terrain.traffic[onward.cell] += stop.parts
        terrain.traffic[beside(board, stop.cell, stop.side)] += stop.parts


@nowrap_kernel
def _survey(boards: Array[Board], terrains: Array[Terrain], starts: Array[int]) -> None:
    board, terrain = boards[0], terrains[0]
    row, blockers = row_length(board), board.pieces
    block_only(board, blockers, 0)
    for goal in range(0, board.boxes, 1 + board.boxes // _SAMPLED_GOALS):
        _count_traffic(board, terrain, starts, goal)
    for blocker in range(1, board.cells if row else 0):
        if board.live[blocker] == 0 or board.goal_kind[blocker]:
            continue
        terrain.doorway[blocker], blockers[0] = _is_doorway(board, blocker), blocker
        block_only(board, blockers, 1)
        trace_back(board, board.goals, 0, board.boxes)
        for cell in range(board.cells):
            board.region[cell] = cell == blocker or not board.live[cell]
        for index in range(board.stop_count):
            board.region[board.stops[index].cell] = True
        for cell in range(1, board.cells):
            terrain.hinders[blocker * row + cell] += not board.region[cell]
            terrain.hinders[cell * row + blocker] += not board.region[cell]


def survey(maze: Maze, board: Any, starts: Any) -> Any:
    """A `Terrain` for a board that has its goals."""
    terrain = blank(TERRAIN)
    y, x = np.divmod(maze.positions[1:], maze.size.width)
    terrain["x"][0, 1 : maze.cells], terrain["y"][0, 1 : maze.cells] = x, y
    _survey(board, terrain, starts)
    return terrain
