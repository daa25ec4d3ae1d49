"""What a batch and a search know of each other."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tickboard.core.records import Bytes
from tickboard.play.rules import Rules

_UNMOVED, _LOST = -1, -2


class Positions(NamedTuple):
    """A state for each row, and a tree to grow for each of a row's views."""

    rules: Rules
    states: NDArray[Any]
    seats: NDArray[Any]
    """By row and view: whom to search for, or -1."""
    ticks: NDArray[np.int64]
    observations: NDArray[Any] | None = None
    legal_mask: NDArray[np.bool_] | None = None
    """What the evaluator is shown for a tree that has no leaf for it, so that its shapes stay."""


class Earlier:
    """The trees of a batch's last search, and the one action played in each row since."""

    def __init__(self, search: object, trees: Bytes) -> None:
        self.search, self.trees = search, trees
        self.actions = np.full(len(trees), _UNMOVED)
        """Negative where the tree is of no use."""

    def follow(self, actions: NDArray[np.int64]) -> None:
        self.actions = np.where(self.actions == _UNMOVED, actions, _LOST)

    def forget(self, rows: NDArray[Any] | slice) -> None:
        self.actions[rows] = _LOST
