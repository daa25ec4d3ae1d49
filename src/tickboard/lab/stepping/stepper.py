"""Calling a batch's driver, on one thread or several."""

from collections.abc import Callable
from functools import partial
from typing import Any, cast

import numpy as np
from numba import typeof

from tickboard.core.crew import Crew
from tickboard.core.memory import CACHE_LINE
from tickboard.lab.rows import NO_STOP, Pace, Rows
from tickboard.lab.stepping.driver import Driver, Scratch, Task
from tickboard.lab.stepping.shares import NOT_YET, Counter
from tickboard.lab.stepping.traffic import draft_of_row, is_worth_streaming
from tickboard.play.rules import Rules

_CHECK, _OBEY, _BROKEN = Task.CHECK.value, Task.OBEY.value, Counter.BROKEN.value
_SHARES_A_THREAD = 16
"""Threads take shares as they come free, so one that is held up doesn't hold up the step."""


class Stepper:
    """Helpers hold on to the arrays that they came with, so new arrays need a new stepper."""

    def __init__(self, driver: Driver, rules: Rules, rows: Rows, pace: Pace, threads: int) -> None:
        seen, final = map(rules.for_kernels, (rows.observations, rows.final_observations))
        self._rows = rows._replace(observations=seen, final_observations=final)
        self._rules, self._threads = rules, threads
        self._streams = is_worth_streaming(rows.observations)
        self._shares = 1 if threads == 1 else threads * _SHARES_A_THREAD
        self._tables, self._scratch = rules.take_tables(), self._new_scratch()
        self._hire()
        # Working out so many types at each call would take microseconds.
        arguments = self._rows, pace, self._tables, self._scratch, self._counters, 0, 0, 0, 0
        compiled = cast(Any, driver).compile(tuple(map(typeof, arguments)))
        self._drive: Callable[..., int] = partial(compiled, self._rows, pace)

    def first_refused(self, size: int) -> int:
        return self._do(_CHECK, 0, size) if size else NO_STOP

    def obey(self, first: int, stop: int) -> bool:
        """Obey the orders of these rows. False if some are left, for lack of room."""
        return self._do(_OBEY, first, stop) == NO_STOP

    def _do(self, task: int, first: int, stop: int) -> int:
        shares = min(self._shares, stop - first)
        if shares > 1:
            self._crew.muster(self._help)
        try:
            work = self._tables, self._scratch, self._counters, task, first, stop
            while (stopped_at := self._drive(*work, shares)) == NOT_YET:
                shares = -1
            return stopped_at
        except BaseException:
            self._counters[_BROKEN] = True
            raise
        finally:
            if self._counters[_BROKEN]:
                self._dismiss()

    def _hire(self) -> None:
        self._crew = Crew(self._threads)
        self._counters = np.frombuffer(memoryview(self._crew.counters), np.int64)

    def _dismiss(self) -> None:
        crew = self._crew
        try:
            crew.wait()
        finally:
            self._hire()

    def _help(self) -> None:
        counters, tables = self._counters, self._rules.take_tables()
        try:
            self._drive(tables, self._new_scratch(), counters, 0, 0, 0, 0)
        except BaseException:
            counters[_BROKEN] = True
            raise
        finally:
            self._rules.give_back(tables)

    def _new_scratch(self) -> Scratch:
        # Padded, as two threads that write to one cache line slow each other down.
        rows, seats = self._rows, self._rows.rewards.shape[1]
        padded = np.zeros(2 * (seats + CACHE_LINE), np.int32)[CACHE_LINE:]
        return Scratch(
            padded[:seats],
            padded[seats : 2 * seats].view(np.float32),
            draft_of_row(rows.observations, self._streams),
            draft_of_row(rows.legal_mask, self._streams),
        )
