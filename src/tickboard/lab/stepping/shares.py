"""How the threads of a batch share out its rows, without the GIL. See `core.crew`.

The caller takes shares from the front and helpers from the back, so that from one step to the next
most rows stay in the same core's cache.
"""

from enum import IntEnum
from typing import TypeAlias

import numpy as np
from numba import types
from numpy.typing import NDArray

from tickboard.core import crew
from tickboard.core.intrinsics import atomic_add, atomic_load, atomic_min, atomic_swap
from tickboard.core.kernel import kernel
from tickboard.core.records import i64
from tickboard.lab.rows import NO_STOP

Counters: TypeAlias = NDArray[np.int64]

NO_SHARE = -1
NOT_YET = -2
"""The caller has waited long for a helper, and goes back to Python to hear of Ctrl-C."""

_give_way = types.ExternalFunction(crew.GIVE_WAY, types.int32())


class Counter(IntEnum):
    DEPARTURES = crew.DEPARTURES
    FIRST_ROW = 1
    ROWS = 2
    SHARES = 3
    UNCLAIMED = 4
    UNFINISHED = 5
    FROM_FRONT = 6
    FROM_BACK = 7
    TASK = 8
    FIRST_STOP = 9
    """The lowest place at which a share stopped early."""
    BROKEN = 10
    """A game's kernel raised, so its share will never be finished."""


@kernel.inner
def offer(counters: Counters, task: int, first: int, stop: int, shares: int) -> None:
    counters[Counter.FIRST_ROW], counters[Counter.ROWS] = first, stop - first
    counters[Counter.SHARES] = counters[Counter.UNFINISHED] = shares
    counters[Counter.FROM_FRONT] = counters[Counter.FROM_BACK] = 0
    counters[Counter.TASK], counters[Counter.FIRST_STOP] = task, NO_STOP
    atomic_swap(counters, Counter.UNCLAIMED, shares)


@kernel.inner
def claim(counters: Counters, leads: bool) -> int:
    """Wait for a share. None comes to the caller once all are done, or to a helper that leaves."""
    patience = crew.PATIENCE
    while not atomic_load(counters, Counter.BROKEN):
        on_offer = atomic_load(counters, Counter.UNCLAIMED) > 0
        if on_offer and atomic_add(counters, Counter.UNCLAIMED, -1) > 0:
            taken: int = atomic_add(counters, Counter.FROM_FRONT if leads else Counter.FROM_BACK, 1)
            return taken if leads else counters[Counter.SHARES] - 1 - taken
        if not (atomic_load(counters, Counter.UNFINISHED) if leads else patience):
            break
        if not patience:
            return NOT_YET
        patience -= 1
        _give_way()
    atomic_add(counters, Counter.DEPARTURES, not leads)
    return NO_SHARE


@kernel.inner
def edge(counters: Counters, share: int) -> int:
    """A share's first row."""
    before = counters[Counter.ROWS] * share // counters[Counter.SHARES]
    return i64(counters[Counter.FIRST_ROW] + before)


@kernel.inner
def finish(counters: Counters, stopped_at: int) -> None:
    atomic_min(counters, Counter.FIRST_STOP, stopped_at)
    atomic_add(counters, Counter.UNFINISHED, -1)
