"""Driving the engine from Python, with its log switched on."""

from typing import Any

import numpy as np

from tickboard.cards.engine.kernels import run_logged
from tickboard.cards.engine.queue import TASK, WORK, Op
from tickboard.cards.engine.world import WORLD
from tickboard.core.records import Bytes

_CARRY_ON = np.empty(0, np.uint8)


def record_of(state: Bytes) -> Any:
    """A state's fields, by name. Writing to them changes the state."""
    return state[: WORLD.itemsize].view(WORLD)[0]


def run_task(state: Bytes, tables: Bytes, op: Op, **fields: int) -> list[dict[str, Any]]:
    """Resolve one task, which must be legal, with all that follows. Returns its log entries."""
    task, work = np.zeros(1, TASK), np.empty(1, WORK)
    for name, value in {"op": op, **fields}.items():
        task[name] = value
    entries: list[dict[str, Any]] = []
    first, finished = task.view(np.uint8), False
    while not finished:
        finished = run_logged(state, tables, work.view(np.uint8), first)
        page = work[0]["log"][: work[0]["progress"]["logged"]]
        entries += (dict(zip(page.dtype.names, entry, strict=True)) for entry in page.tolist())
        first = _CARRY_ON
    return entries
