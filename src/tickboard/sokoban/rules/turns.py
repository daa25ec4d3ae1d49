"""The kernels that Python and batches call, around the rules of either direction."""

from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tickboard.core.compiled import IDLE, Kernels, Status
from tickboard.core.kernel import nowrap_kernel
from tickboard.core.memory import copy_items
from tickboard.core.records import U64, Array, Bytes, u64
from tickboard.sokoban.rules.board import (
    REWARD_UNIT,
    Board,
    Outcome,
    board_of,
    count_placed,
    frame_of,
    has_room,
    header,
)

Mask: TypeAlias = NDArray[np.bool_]


class Plane(IntEnum):
    """The layers of an observation."""

    WALLS = 0
    GOALS = 1
    BOXES = 2
    PUSHERS = 3


class Rules(NamedTuple):
    kernels: Kernels
    act: Callable[[Bytes, Bytes, int], tuple[bool, int]]
    """Play an action, even past a solved position: whether it was legal, and the box it moved."""
    settle: Callable[[Bytes, Bytes], None]
    """Work out all that follows from where the pieces stand."""


def rules_from(
    play: Callable[[Board, int], tuple[bool, int]],
    judge: Callable[[Board], int],
    mark_legal: Callable[[Board, Mask], None],
) -> Rules:
    @nowrap_kernel
    def act(state: Bytes, tables: Bytes, action: int) -> tuple[bool, int]:
        return play(board_of(state, tables), action)

    @nowrap_kernel
    def settle(state: Bytes, tables: Bytes) -> None:
        board = board_of(state, tables)
        count_placed(board)
        board.now.outcome = judge(board)

    @nowrap_kernel
    def start(state: Bytes, tables: Bytes, seed: U64) -> int:
        if not has_room(state, frame_of(tables).most_pieces):
            return Status.NEEDS_ROOM
        _set_up(state, tables, seed)
        settle(state, tables)
        return Status.OK

    @nowrap_kernel
    def tick(state: Bytes, tables: Bytes, actions: Array[int], rewards: Array[float]) -> int:
        board = board_of(state, tables)
        if actions[0] == IDLE:
            rewards[0] = 0
        elif board.now.outcome == Outcome.PLAYING and play(board, actions[0])[0]:
            rewards[0] = board.now.reward / REWARD_UNIT
        else:
            return Status.ILLEGAL
        return Status.OK

    @nowrap_kernel
    def legal_mask(state: Bytes, tables: Bytes, seat: int, mask: Mask) -> None:
        mark_legal(board_of(state, tables), mask)

    return Rules(Kernels(start, tick, to_act, legal_mask, observe), act, settle)


@nowrap_kernel.inline
def _set_up(state: Bytes, tables: Bytes, seed: U64) -> None:
    """Lay out the level that a seed picks."""
    state[:] = 0
    header(state).level = seed % u64(frame_of(tables).plans.length)
    board = board_of(state, tables)
    for piece in range(len(board.cells)):
        board.cells[piece] = board.starts[piece]


@nowrap_kernel
def to_act(state: Bytes, tables: Bytes) -> int:
    return header(state).outcome == Outcome.PLAYING


@nowrap_kernel
def observe(state: Bytes, tables: Bytes, seat: int, out: Bytes) -> None:
    board = board_of(state, tables)
    cells = len(board.walls)
    copy_items(out, board.walls)
    copy_items(out[Plane.GOALS * cells :], board.goals)
    out[Plane.BOXES * cells :] = 0
    for piece in range(len(board.cells)):
        plane = Plane.PUSHERS if piece < board.plan.pushers else Plane.BOXES
        out[plane * cells + board.cells[piece]] = board.kinds[piece]
