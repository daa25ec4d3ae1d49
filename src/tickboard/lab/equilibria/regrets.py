"""CFR's arithmetic. A policy, like the other arrays here, has a number for each sequence."""

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from tickboard.core.kernel import nowrap_kernel as kernel
from tickboard.lab.equilibria.tree import Sequences

Floats: TypeAlias = NDArray[np.float64]


@kernel
def normalise(tree: Sequences, weights: Floats, policy: Floats) -> None:
    for number in range(len(tree.owners)):
        _match(weights, policy, tree.firsts[number], tree.firsts[number + 1])


@kernel.inline
def _match(weights: Floats, policy: Floats, first: int, stop: int) -> None:
    """In proportion to the positive weights, or uniform if there are none."""
    total = 0.0
    for sequence in range(first, stop):
        total += max(weights[sequence], 0.0)
    for sequence in range(first, stop):
        policy[sequence] = max(weights[sequence], 0.0) / total if total else 1 / (stop - first)


@kernel
def reaches(tree: Sequences, policy: Floats) -> Floats:
    """The chance that each sequence's seat plays all of it, if it gets to."""
    reach = np.ones(len(policy))
    for number in range(len(tree.owners)):
        for sequence in range(tree.firsts[number], tree.firsts[number + 1]):
            reach[sequence] = reach[tree.parents[number]] * policy[sequence]
    return reach


@kernel
def _takings(tree: Sequences, reach: Floats, seat: int) -> Floats:
    """What each of a seat's sequences gets from the endings that it is the last before."""
    takings = np.zeros(len(reach))
    for ending in range(len(tree.endings)):
        payoff = tree.payoffs[ending, seat]
        for other in range(tree.endings.shape[1]):
            if other != seat:
                payoff *= reach[tree.endings[ending, other]]
        takings[tree.endings[ending, seat]] += payoff
    return takings


@kernel
def iterate(
    tree: Sequences,
    regrets: Floats,
    policy: Floats,
    sums: Floats,
    first: int,
    stop: int,
    plus: bool,
) -> None:
    """Run these iterations, counted from 1. In each, the seats improve one after another."""
    for iteration in range(first, stop):
        for seat in range(tree.endings.shape[1]):
            reach = reaches(tree, policy)
            values = _takings(tree, reach, seat)
            for number in range(len(tree.owners) - 1, -1, -1):
                if tree.owners[number] != seat:
                    continue
                low, high, value = tree.firsts[number], tree.firsts[number + 1], 0.0
                for sequence in range(low, high):
                    value += policy[sequence] * values[sequence]
                values[tree.parents[number]] += value
                for sequence in range(low, high):
                    regret = regrets[sequence] + values[sequence] - value
                    regrets[sequence] = max(regret, 0.0) if plus else regret
                    sums[sequence] += reach[sequence] * (iteration if plus else 1)
                _match(regrets, policy, low, high)


@kernel
def expected_and_best(tree: Sequences, policy: Floats, seat: int) -> tuple[float, float]:
    """A seat's expected score, and the most that it could expect by changing its own play."""
    reach = reaches(tree, policy)
    values, expected = _takings(tree, reach, seat), 0.0
    for sequence in range(len(values)):
        expected += values[sequence] * reach[sequence]
    for number in range(len(tree.owners) - 1, -1, -1):
        if tree.owners[number] == seat:
            best = -math.inf
            for sequence in range(tree.firsts[number], tree.firsts[number + 1]):
                best = max(best, values[sequence])
            values[tree.parents[number]] += best
    return expected, values[0]
