"""What a batch asks of whoever keeps its rows."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tickboard.lab.rows import Pace, Rows
from tickboard.play.rules import Rules

Chosen: TypeAlias = NDArray[np.intp] | slice
"""Rows. One alone comes as a slice, which NumPy handles several times as fast."""


class Keeper(ABC):
    def __init__(self, rules: Rules, rows: Rows, pace: Pace, together: bool, threads: int) -> None:
        self.rules, self.rows, self.pace = rules, rows, pace
        self.together, self.threads = together, threads

    @abstractmethod
    def first_refused(self) -> int:
        """As `rows.first_refused`."""

    @abstractmethod
    def obey(self) -> None:
        """Carry out every row's order, or none, whatever is raised meanwhile."""

    @abstractmethod
    def put(self, chosen: Chosen, states: NDArray[Any], steps: Any) -> None:
        """Take over these states, and show them."""


def insist(mend: Callable[[], None]) -> None:
    """Do what may be begun again, however often Ctrl-C is pressed."""
    while True:
        with suppress(KeyboardInterrupt):
            return mend()
