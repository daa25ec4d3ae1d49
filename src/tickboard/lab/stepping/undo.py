"""A copy of each row from before a step, so that one which is cut short can be taken back."""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tickboard.core.kernel import kernel
from tickboard.core.memory import copy_items
from tickboard.core.records import Bytes
from tickboard.lab.rows import Rows


class Mark(IntEnum):
    UNTOUCHED = 0
    KEPT = 1
    ENDING_KEPT = 2
    """Its final observation is kept too."""


class Undo(NamedTuple):
    """All have no rows where steps are never taken back."""

    marks: Bytes
    states: Bytes
    seeds: NDArray[np.uint64]
    steps: NDArray[np.int64]
    rewards: NDArray[np.float32]
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]
    final_observations: NDArray[Any]


def new_undo(rows: Rows, size: int) -> Undo:
    arrays = (getattr(rows, name) for name in Undo._fields[1:])
    blanks = [np.zeros((size, *array.shape[1:]), array.dtype) for array in arrays]
    return Undo(np.zeros(size, np.uint8), *blanks)


@kernel.pasted
def keep_row(rows: Rows, undo: Undo, row: int) -> None:
    if undo.marks[row] == Mark.UNTOUCHED:
        undo.marks[row] = Mark.KEPT.value
        copy_items(undo.states[row], rows.states[row])
        undo.seeds[row], undo.steps[row] = rows.seeds[row], rows.steps[row]
        undo.terminated[row], undo.truncated[row] = rows.terminated[row], rows.truncated[row]
        for seat in range(rows.rewards.shape[1]):
            undo.rewards[row, seat] = rows.rewards[row, seat]


@kernel.pasted
def keep_ending(rows: Rows, undo: Undo, row: int) -> None:
    if undo.marks[row] == Mark.KEPT:
        undo.marks[row] = Mark.ENDING_KEPT.value
        for view in range(rows.final_observations.shape[1]):
            copy_items(undo.final_observations[row, view], rows.final_observations[row, view])


def put_back(rows: Rows, undo: Undo) -> NDArray[np.bool_]:
    """Restore all but what the seats see, and say in which rows."""
    kept = undo.marks >= Mark.KEPT.value
    for name in Undo._fields[1:]:
        chosen = undo.marks == Mark.ENDING_KEPT.value if name == "final_observations" else kept
        getattr(rows, name)[chosen] = getattr(undo, name)[chosen]
    rows.ticks_done[:] = 0
    return kept
