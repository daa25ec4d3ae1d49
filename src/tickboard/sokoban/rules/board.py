"""A state and the tables of a set of levels, as kernels see them; and what both directions share.

All levels of a set lie in one frame, as large as the largest, and a cell is `y * frame width + x`.
Whatever is not playable is wall. Pieces are numbered pushers first, then boxes.
"""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from tickboard.core.kernel import nowrap_kernel
from tickboard.core.memory import records_at
from tickboard.core.records import I32, I64, U32, Array, Bytes, i64, layout
from tickboard.sokoban.model.push import push_rule
from tickboard.sokoban.model.tessellation import COLUMNS, NOWHERE

NOBODY = -1

# Boxoban's rewards, in tenths so that the state holds no float.
_STEP_REWARD, _GOAL_REWARD, _SOLVED_REWARD, REWARD_UNIT = -1, 10, 100, 10


class Outcome(IntEnum):
    PLAYING = 0
    SOLVED = 1
    STUCK = 2
    """No pusher can move."""


class Span:
    """Where in the tables an array lies."""

    offset: U32
    length: U32


class Frame:
    """The head of the tables."""

    letters: I64
    actions_each: I64
    """A pusher's share of the actions."""
    most_pieces: I64
    allow_blocked: I64
    plans: Span


class Plan:
    """One level. Its arrays are those of `Board`."""

    neighbours: Span
    starts: Span
    kinds: Span
    walls: Span
    goals: Span
    pushers: I32
    goals_to_fill: I32
    """Out of reach, for a level that can't be played."""


class State:
    """The head of a state. A cell for each piece follows it."""

    ticks: I64
    moves: I64
    pushes: I64
    level: I32
    active: I32
    """The pusher that moved last."""
    placed: I32
    outcome: I32
    reward: I64


class Board(NamedTuple):
    frame: Frame
    plan: Plan
    now: State
    cells: Array[int]
    """Where each piece stands."""
    starts: Array[int]
    kinds: Array[int]
    neighbours: Array[int]
    walls: Array[int]
    goals: Array[int]
    """For each cell, the kind of box that it wants, or 0."""


FRAME, PLAN, STATE = layout(Frame), layout(Plan), layout(State)
CELL, BYTE = np.dtype("<i4"), np.dtype("u1")
_HEAD_BYTES, _CELL_BYTES = STATE.itemsize, CELL.itemsize


@nowrap_kernel.inline
def frame_of(tables: Bytes) -> Frame:
    frame: Frame = records_at(tables, 0, 1, FRAME)[0]
    return frame


@nowrap_kernel.inline
def header(state: Bytes) -> State:
    found: State = records_at(state, 0, 1, STATE)[0]
    return found


@nowrap_kernel.inline
def has_room(state: Bytes, pieces: int) -> bool:
    return len(state) >= _HEAD_BYTES + pieces * _CELL_BYTES


@nowrap_kernel.pasted
def _array(tables: Bytes, span: Span, dtype: Any) -> Any:
    return records_at(tables, span.offset, span.length, dtype)


@nowrap_kernel.pasted
def board_of(state: Bytes, tables: Bytes) -> Board:
    frame, now = frame_of(tables), header(state)
    plan = _array(tables, frame.plans, PLAN)[now.level]
    return Board(
        frame,
        plan,
        now,
        records_at(state, _HEAD_BYTES, plan.starts.length, CELL),
        _array(tables, plan.starts, CELL),
        _array(tables, plan.kinds, BYTE),
        _array(tables, plan.neighbours, CELL),
        _array(tables, plan.walls, BYTE),
        _array(tables, plan.goals, BYTE),
    )


@nowrap_kernel.inline
def beside(board: Board, cell: int, letter: int) -> int:
    return board.neighbours[cell * COLUMNS + letter]


@nowrap_kernel.inline
def is_wall(board: Board, cell: int) -> bool:
    return cell == NOWHERE or board.walls[cell] != 0


@nowrap_kernel.inline
def piece_on(board: Board, cell: int) -> int:
    """The last piece on a cell, so a box before a pusher; or `NOBODY`."""
    found = NOBODY
    for piece in range(len(board.cells)):
        if board.cells[piece] == cell:
            found = piece
    return found


@nowrap_kernel.inline
def is_free(board: Board, cell: int) -> bool:
    return not is_wall(board, cell) and piece_on(board, cell) == NOBODY


shoved = nowrap_kernel.inline(push_rule(beside, is_free, NOWHERE))


@nowrap_kernel.inline
def _is_placed(board: Board, box: int) -> int:
    return i64(board.goals[board.cells[box]] == board.kinds[box])


@nowrap_kernel.inline
def move(board: Board, pusher: int, cell: int, box: int, box_cell: int) -> None:
    """Put a pusher, and a box unless that is `NOBODY`, on new cells. Nothing is checked."""
    now = board.now
    now.active, board.cells[pusher] = pusher, cell
    if box != NOBODY:
        now.placed -= _is_placed(board, box)
        board.cells[box] = box_cell
        now.placed += _is_placed(board, box)
        now.pushes += 1


@nowrap_kernel.inline
def count_placed(board: Board) -> None:
    board.now.placed = 0
    for box in range(board.plan.pushers, len(board.cells)):
        board.now.placed += _is_placed(board, box)


@nowrap_kernel.inline
def all_placed(board: Board) -> bool:
    """A level that starts solved needs a push."""
    return board.now.placed == board.plan.goals_to_fill and board.now.pushes > 0


@nowrap_kernel.inline
def end_turn(now: State, placed_before: int, outcome: int) -> None:
    now.ticks += 1
    now.outcome = outcome
    now.reward = _STEP_REWARD + _GOAL_REWARD * (now.placed - placed_before)
    now.reward += _SOLVED_REWARD * (outcome == Outcome.SOLVED)
