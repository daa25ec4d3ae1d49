"""The rules of play, as kernels over a state and the tables of a set of levels.

All levels of a set lie in one frame, as large as the largest, and a cell is `y * frame width + x`.
Whatever is not playable is wall. The tables are a `Frame`, a neighbour table for each tiling in
use, and a block for each level: a `Plan`, its pieces' starting cells, each piece's kind, and the
wall and goal planes. A state is a `State`, then the pushers' cells and the boxes' cells.
"""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from tickboard.core.compiled import IDLE, Kernels, Status
from tickboard.core.kernel import kernel
from tickboard.core.memory import records_at
from tickboard.core.records import I32, I64, U64, Array, Bytes, i64, layout, u64
from tickboard.sokoban.tessellation import COLUMNS, NOWHERE

NOBODY = -1

# Boxoban's rewards, in tenths so that the state holds no float.
_STEP_REWARD, _GOAL_REWARD, _SOLVED_REWARD, REWARD_UNIT = -1, 10, 100, 10


class Plane(IntEnum):
    """The layers of an observation."""

    WALLS = 0
    GOALS = 1
    BOXES = 2
    PUSHERS = 3


class Outcome(IntEnum):
    PLAYING = 0
    SOLVED = 1
    STUCK = 2
    """No pusher can move."""


class Frame:
    cells: I64
    letters: I64
    actions_each: I64
    """A pusher's share of the actions."""
    most_pieces: I64
    levels: I64
    first_block: I64
    block_size: I64
    allow_blocked: I64


class Plan:
    neighbours_at: I32
    pushers: I32
    pieces: I32
    """Pushers and boxes together."""
    goals_to_fill: I32
    """Out of reach, for a level that can't be played."""


class State:
    ticks: I64
    moves: I64
    pushes: I64
    level: I32
    active: I32
    """The pusher that moved last."""
    placed: I32
    outcome: I32
    reward: I64


FRAME, PLAN, STATE = layout(Frame), layout(Plan), layout(State)
CELL, BYTE = np.dtype("<i4"), np.dtype("u1")
_PLAN_SIZE, _STATE_SIZE, _CELL_SIZE = PLAN.itemsize, STATE.itemsize, CELL.itemsize
_PLANES = len(Plane)


@kernel.inline
def frame_of(tables: Bytes) -> Frame:
    frame: Frame = records_at(tables, 0, 1, FRAME)[0]
    return frame


@kernel.inline
def header(state: Bytes) -> State:
    found: State = records_at(state, 0, 1, STATE)[0]
    return found


@kernel.inline
def _block_at(state: Bytes, tables: Bytes) -> int:
    frame = frame_of(tables)
    return frame.first_block + header(state).level * frame.block_size


@kernel.inline
def plan_of(state: Bytes, tables: Bytes) -> Plan:
    plan: Plan = records_at(tables, _block_at(state, tables), 1, PLAN)[0]
    return plan


@kernel.inline
def cell_of(state: Bytes, piece: int) -> int:
    return i64(records_at(state, _STATE_SIZE + piece * _CELL_SIZE, 1, CELL)[0])


@kernel.inline
def _put(state: Bytes, piece: int, cell: int) -> None:
    records_at(state, _STATE_SIZE + piece * _CELL_SIZE, 1, CELL)[0] = cell


@kernel.inline
def starting_cell(state: Bytes, tables: Bytes, piece: int) -> int:
    at = _block_at(state, tables) + _PLAN_SIZE + piece * _CELL_SIZE
    return i64(records_at(tables, at, 1, CELL)[0])


@kernel.inline
def _kinds_at(state: Bytes, tables: Bytes) -> int:
    return _block_at(state, tables) + _PLAN_SIZE + frame_of(tables).most_pieces * _CELL_SIZE


@kernel.inline
def _planes_at(state: Bytes, tables: Bytes) -> int:
    return _kinds_at(state, tables) + frame_of(tables).most_pieces


@kernel.inline
def _kind_of(state: Bytes, tables: Bytes, piece: int) -> int:
    return i64(tables[u64(_kinds_at(state, tables) + piece)])


@kernel.inline
def _is_placed(state: Bytes, tables: Bytes, box: int) -> int:
    goals_at = _planes_at(state, tables) + frame_of(tables).cells
    return i64(tables[u64(goals_at + cell_of(state, box))] == _kind_of(state, tables, box))


@kernel.inline
def is_wall(state: Bytes, tables: Bytes, cell: int) -> bool:
    return cell == NOWHERE or tables[u64(_planes_at(state, tables) + cell)] != 0


@kernel.inline
def beside(state: Bytes, tables: Bytes, cell: int, letter: int) -> int:
    at = plan_of(state, tables).neighbours_at + (cell * COLUMNS + letter) * _CELL_SIZE
    return i64(records_at(tables, at, 1, CELL)[0])


@kernel.inline
def piece_on(state: Bytes, tables: Bytes, cell: int) -> int:
    """The last piece on a cell, so a box before a pusher; or `NOBODY`."""
    found = NOBODY
    for piece in range(plan_of(state, tables).pieces):
        if cell_of(state, piece) == cell:
            found = piece
    return found


@kernel.inline
def is_free(state: Bytes, tables: Bytes, cell: int) -> bool:
    return not is_wall(state, tables, cell) and piece_on(state, tables, cell) == NOBODY


@kernel.inline
def _try_step(state: Bytes, tables: Bytes, pusher: int, letter: int) -> tuple[bool, int]:
    """Whether a pusher may step that way, and the box that it would push, or `NOBODY`."""
    ahead = beside(state, tables, cell_of(state, pusher), letter)
    if is_wall(state, tables, ahead):
        return False, NOBODY
    piece = piece_on(state, tables, ahead)
    if piece < plan_of(state, tables).pushers:
        return piece == NOBODY, NOBODY
    return is_free(state, tables, beside(state, tables, ahead, letter)), piece


@kernel.inline
def move(state: Bytes, tables: Bytes, pusher: int, cell: int, box: int, box_cell: int) -> None:
    """Put a pusher, and a box unless that is `NOBODY`, on new cells. Nothing is checked."""
    now = header(state)
    now.active = pusher
    _put(state, pusher, cell)
    if box != NOBODY:
        now.placed -= _is_placed(state, tables, box)
        _put(state, box, box_cell)
        now.placed += _is_placed(state, tables, box)


@kernel.inline
def all_placed(state: Bytes, tables: Bytes) -> bool:
    """A level that starts solved needs a push."""
    now = header(state)
    return now.placed == plan_of(state, tables).goals_to_fill and now.pushes > 0


@kernel.inline
def end_turn(state: Bytes, placed_before: int, outcome: int) -> None:
    now = header(state)
    now.ticks += 1
    now.outcome = outcome
    now.reward = _STEP_REWARD + _GOAL_REWARD * (now.placed - placed_before)
    now.reward += _SOLVED_REWARD * (outcome == Outcome.SOLVED)


@kernel.inline
def count_placed(state: Bytes, tables: Bytes) -> None:
    plan, now = plan_of(state, tables), header(state)
    now.placed = 0
    for box in range(plan.pushers, plan.pieces):
        now.placed += _is_placed(state, tables, box)


@kernel.inline
def set_up(state: Bytes, tables: Bytes, seed: U64) -> bool:
    """Lay out the level that a seed picks, unless the state is too small."""
    frame = frame_of(tables)
    if len(state) < _STATE_SIZE + frame.most_pieces * _CELL_SIZE:
        return False
    for index in range(len(state)):
        state[index] = 0
    header(state).level = seed % u64(frame.levels)
    for piece in range(plan_of(state, tables).pieces):
        _put(state, piece, starting_cell(state, tables, piece))
    return True


@kernel
def settle(state: Bytes, tables: Bytes) -> None:
    """Work out all that follows from where the pieces stand."""
    count_placed(state, tables)
    outcome = Outcome.PLAYING if frame_of(tables).allow_blocked else Outcome.STUCK
    for pusher in range(plan_of(state, tables).pushers):
        for letter in range(COLUMNS):
            if outcome == Outcome.STUCK and _try_step(state, tables, pusher, letter)[0]:
                outcome = Outcome.PLAYING
    header(state).outcome = Outcome.SOLVED if all_placed(state, tables) else outcome


@kernel.inline
def _act(state: Bytes, tables: Bytes, action: int) -> tuple[bool, int]:
    frame, now = frame_of(tables), header(state)
    pusher, letter = (0, action) if action < frame.letters else divmod(action, frame.letters)
    if not 0 <= pusher < plan_of(state, tables).pushers or letter < 0:
        return False, NOBODY
    placed_before = i64(now.placed)
    allowed, box = _try_step(state, tables, pusher, letter)
    if allowed:
        ahead = beside(state, tables, cell_of(state, pusher), letter)
        move(state, tables, pusher, ahead, box, beside(state, tables, ahead, letter))
        now.moves += 1
        now.pushes += box != NOBODY
    elif not frame.allow_blocked:
        return False, NOBODY
    # The pusher can always step back, so a game is stuck from its start or never.
    end_turn(state, placed_before, Outcome.SOLVED if all_placed(state, tables) else Outcome.PLAYING)
    return True, box if allowed else NOBODY


@kernel
def act(state: Bytes, tables: Bytes, action: int) -> tuple[bool, int]:
    """Play an action, even past a solved position: whether it was legal, and the box it moved."""
    return _act(state, tables, action)


@kernel
def start(state: Bytes, tables: Bytes, seed: U64) -> int:
    if not set_up(state, tables, seed):
        return Status.NEEDS_ROOM
    settle(state, tables)
    return Status.OK


@kernel
def tick(state: Bytes, tables: Bytes, actions: Array[int], rewards: Array[float]) -> int:
    if actions[0] == IDLE:
        rewards[0] = 0
    elif header(state).outcome == Outcome.PLAYING and _act(state, tables, actions[0])[0]:
        rewards[0] = header(state).reward / REWARD_UNIT
    else:
        return Status.ILLEGAL
    return Status.OK


@kernel
def to_act(state: Bytes, tables: Bytes) -> int:
    return header(state).outcome == Outcome.PLAYING


@kernel
def legal_mask(state: Bytes, tables: Bytes, seat: int, mask: NDArray[np.bool_]) -> None:
    frame = frame_of(tables)
    pushers = plan_of(state, tables).pushers if header(state).outcome == Outcome.PLAYING else 0
    for pusher in range(pushers):
        for letter in range(frame.letters):
            allowed = frame.allow_blocked != 0 or _try_step(state, tables, pusher, letter)[0]
            mask[u64(pusher * frame.letters + letter)] = allowed
    for action in range(pushers * frame.letters, len(mask)):
        mask[action] = False


@kernel
def observe(state: Bytes, tables: Bytes, seat: int, out: Bytes) -> None:
    cells, plan = frame_of(tables).cells, plan_of(state, tables)
    fixed_cells = Plane.BOXES * cells
    fixed = records_at(tables, _planes_at(state, tables), fixed_cells, BYTE)
    for index in range(fixed_cells):
        out[u64(index)] = fixed[u64(index)]
    for index in range(fixed_cells, _PLANES * cells):
        out[u64(index)] = 0
    for piece in range(plan.pieces):
        plane = Plane.PUSHERS if piece < plan.pushers else Plane.BOXES
        out[u64(plane * cells + cell_of(state, piece))] = _kind_of(state, tables, piece)


KERNELS = Kernels(start, tick, to_act, legal_mask, observe)
