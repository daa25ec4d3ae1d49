"""What a batch asks of whoever keeps its rows, and how a change is taken back.

Copying a game can cost as much as a tick. So the rows are copied only now and then, and a change
that is cut short is taken back by going to that copy, and doing again what has been done since.
"""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tickboard.core.errors import TickboardError
from tickboard.core.records import Bytes
from tickboard.lab.rows import Order, Pace, Rows, first_refused, take_rows
from tickboard.play.rules import Rules

Chosen: TypeAlias = NDArray[np.intp] | slice
"""Rows. One alone comes as a slice, which NumPy handles several times as fast."""

_LEAVE, _LOOK = Order.LEAVE.value, Order.LOOK.value
_MOST_TICKS_TO_FINISH = 16
"""Of a step by our own kernels. Ctrl-C finishes such a step, which spares them all copies."""
_WORK_PER_COPY, _LEAST_WORK_PER_COPY, _SECONDS_TO_REDO = 100, 10, 0.3
"""Copies take a hundredth of the time, or up to a tenth if there would be more to redo."""


class _Journal(NamedTuple):
    copy: Rows
    since: list[Callable[[], None]]


class Keeper(ABC):
    def __init__(self, rules: Rules, rows: Rows, pace: Pace, together: bool, threads: int) -> None:
        self.rules, self.rows, self.pace = rules, rows, pace
        self.together, self.threads = together, threads
        self._takes_back = rules.may_fail or pace.ticks_per_step > _MOST_TICKS_TO_FINISH
        self._journal: _Journal | None = None
        self._seconds_left = 0.0

    def first_refused(self) -> int:
        rows, how = self.rows, (self.together, self.pace.turn_based)
        asked = rows.actions, rows.legal_mask, rows.to_act, rows.live
        return first_refused(*asked, *how, 0, len(rows.seeds))

    @abstractmethod
    def _run(self, first: int, stop: int) -> None:
        """Carry out the orders of these rows."""

    @abstractmethod
    def _set_states(self, chosen: Chosen, states: NDArray[Any]) -> None:
        """To copies of these."""

    def obey(self) -> None:
        """Carry out every row's order, or none, whatever is raised meanwhile."""
        rows = self.rows
        if self._takes_back:
            self._change(partial(self._obey, rows.orders.copy(), rows.actions.copy()))
        else:
            self._change(partial(self._run, 0, len(rows.orders)))

    def put(self, chosen: Chosen, states: NDArray[Any], steps: Any) -> None:
        """Take over these states, and show them."""
        first, stop, _ = (chosen if type(chosen) is slice else slice(None)).indices(
            len(self.rows.seeds)
        )

        def place() -> None:
            self._set_states(chosen, states)
            self.rows.steps[chosen], self.rows.orders[first:stop] = steps, _LEAVE
            self.rows.orders[chosen] = _LOOK
            self._run(first, stop)

        self._change(place)

    def _obey(self, orders: Bytes, actions: NDArray[np.int64]) -> None:
        self.rows.orders[:], self.rows.actions[:] = orders, actions
        self._run(0, len(orders))

    def _change(self, change: Callable[[], None]) -> None:
        if self._takes_back and self._seconds_left <= 0:
            self._copy()
        journal, began = self._journal, time.perf_counter()
        done = len(journal.since) if journal else 0
        try:
            change()
            if journal:
                journal.since.append(change)
        except BaseException as error:
            if journal:
                _insist(partial(self._redo, journal, done))
            elif not self._takes_back and not isinstance(error, Exception):
                _insist(change)
            raise
        self._seconds_left -= time.perf_counter() - began

    def _copy(self) -> None:
        began, self._journal = time.perf_counter(), None
        with suppress(TickboardError):  # a state that can't be stored can still be played
            every = np.arange(len(self.rows.seeds))
            self._journal = _Journal(take_rows(self.rows, self.rules, every), [])
        spent = time.perf_counter() - began
        usual = min(_SECONDS_TO_REDO, _WORK_PER_COPY * spent)
        self._seconds_left = max(usual, _LEAST_WORK_PER_COPY * spent)

    def _redo(self, journal: _Journal, done: int) -> None:
        del journal.since[done:]
        self._set_states(slice(None), journal.copy.states)
        for name in Rows._fields[1:]:
            np.copyto(getattr(self.rows, name), getattr(journal.copy, name))
        for change in journal.since:
            change()


def _insist(mend: Callable[[], None]) -> None:
    """Do what may be begun again, however often Ctrl-C is pressed."""
    while True:
        with suppress(KeyboardInterrupt):
            return mend()
