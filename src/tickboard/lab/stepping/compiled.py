"""Rows whose rules are compiled.

A step that is cut short is taken back if a user's rules run in it, or if it is long. Any other is
finished instead, which spares our own games a copy of every row.
"""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tickboard.core.errors import TickboardError
from tickboard.lab.rows import MAX_BYTES, Order
from tickboard.lab.stepping.driver import driver
from tickboard.lab.stepping.keeper import Chosen, Keeper, insist
from tickboard.lab.stepping.stepper import Stepper
from tickboard.lab.stepping.undo import Undo, new_undo, put_back

_LEAVE, _LOOK = Order.LEAVE.value, Order.LOOK.value
_TICKS_PER_CALL = 2**18
"""So that Ctrl-C is heard."""
_MOST_TICKS_TO_FINISH = 16
"""In a row's step. Beside more, a copy costs little."""


class CompiledKeeper(Keeper):
    @cached_property
    def _undo(self) -> Undo:
        is_needed = self.rules.may_fail or self.pace.ticks_per_step > _MOST_TICKS_TO_FINISH
        return new_undo(self.rows, len(self.rows.seeds) if is_needed else 0)

    @cached_property
    def _stepper(self) -> Stepper:
        """Made when first used, as rows that are only on their way to another batch need none."""
        drive = driver(self.rules.kernels, self.together)
        return Stepper(drive, self.rules, self.rows, self._undo, self.pace, self.threads)

    def first_refused(self) -> int:
        return self._stepper.first_refused(len(self.rows.seeds))

    def obey(self) -> None:
        size, marks = len(self.rows.seeds), self._undo.marks
        marks.fill(0)
        try:
            self._run(0, size)
        except BaseException as error:
            if len(marks):
                insist(self._take_back)
            elif not isinstance(error, Exception):
                insist(lambda: self._run(0, size))
            raise

    def put(self, chosen: Chosen, states: NDArray[Any], steps: Any) -> None:
        while self.rows.states.shape[1] < states.shape[1]:
            self._grow()
        if spare := self.rows.states.shape[1] - states.shape[1]:
            states = np.pad(states, ((0, 0), (0, spare)))
        first, stop = (
            (chosen.start, chosen.stop) if isinstance(chosen, slice) else (0, len(self.rows.seeds))
        )

        def place() -> None:
            self.rows.states[chosen], self.rows.steps[chosen] = states, steps
            self.rows.orders[first:stop] = _LEAVE
            self.rows.orders[chosen] = _LOOK
            self._run(first, stop)

        try:
            place()
        except KeyboardInterrupt:
            insist(place)
            raise

    def _run(self, first: int, stop: int) -> None:
        rows_per_call = max(1, _TICKS_PER_CALL // self.pace.ticks_per_step) * self.threads
        try:
            for start in range(first, stop, rows_per_call):
                while not self._stepper.obey(start, min(start + rows_per_call, stop)):
                    self._grow()
        except BaseException as error:
            if (cause := self.rules.explain(error, self.rows.states)) is error:
                raise
        else:
            return
        raise cause

    def _take_back(self) -> None:
        kept = put_back(self.rows, self._undo)
        if kept.any():
            self.rows.orders[:] = np.where(kept, _LOOK, _LEAVE)
            self._run(0, len(kept))
            put_back(self.rows, self._undo)  # looking has cleared the rewards and flags

    def _grow(self) -> None:
        rows, undo = self.rows, self._undo
        if sum(array.nbytes for array in rows) + rows.states.nbytes > MAX_BYTES:
            raise TickboardError(f"the batch has outgrown its limit of {MAX_BYTES >> 30} GiB")
        more = (0, 0), (0, rows.states.shape[1])
        rows = rows._replace(states=np.pad(rows.states, more))
        undo = undo._replace(states=np.pad(undo.states, more))
        drive = driver(self.rules.kernels, self.together)
        stepper = Stepper(drive, self.rules, rows, undo, self.pace, self.threads)
        # All at once, so that Ctrl-C can't leave the stepper with other arrays than ours.
        vars(self).update(rows=rows, _undo=undo, _stepper=stepper)
