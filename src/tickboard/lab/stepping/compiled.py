"""Rows whose rules are compiled."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tickboard.core.errors import TickboardError
from tickboard.lab.rows import MAX_BYTES, Rows
from tickboard.lab.stepping.driver import driver
from tickboard.lab.stepping.keeper import Chosen, Keeper
from tickboard.lab.stepping.stepper import Stepper

_TICKS_PER_CALL = 2**18
"""So that Ctrl-C is heard."""


class CompiledKeeper(Keeper):
    @cached_property
    def _stepper(self) -> Stepper:
        """Made when first used, as rows that are only on their way to another batch need none."""
        return self._stepper_of(self.rows)

    def first_refused(self) -> int:
        if self.threads == 1:  # the driver takes several times as long to call
            return super().first_refused()
        return self._stepper.first_refused(len(self.rows.seeds))

    def _set_states(self, chosen: Chosen, states: NDArray[Any]) -> None:
        while self.rows.states.shape[1] < states.shape[1]:
            self._grow()
        spare = self.rows.states.shape[1] - states.shape[1]
        self.rows.states[chosen] = np.pad(states, ((0, 0), (0, spare))) if spare else states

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

    def _grow(self) -> None:
        rows = self.rows
        if sum(array.nbytes for array in rows) + rows.states.nbytes > MAX_BYTES:
            raise TickboardError(f"the batch has outgrown its limit of {MAX_BYTES >> 30} GiB")
        rows = rows._replace(states=np.pad(rows.states, ((0, 0), (0, rows.states.shape[1]))))
        # Both at once, so that Ctrl-C can't leave the stepper with other arrays than ours.
        vars(self).update(rows=rows, _stepper=self._stepper_of(rows))

    def _stepper_of(self, rows: Rows) -> Stepper:
        drive = driver(self.rules.kernels, self.together)
        return Stepper(drive, self.rules, rows, self.pace, self.threads)
