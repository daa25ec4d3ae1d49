"""Who sits where in each game of a match, and with which seed."""

import math
from collections.abc import Collection
from itertools import combinations
from typing import NamedTuple

from tickboard.core.errors import InvalidArgument
from tickboard.core.rng import Rng, derive_seed

MAX_LINEUPS = 100_000
_SEED_BITS = 48
"""So that a seed survives programs that read every JSON number as a float."""


class Fixture(NamedTuple):
    seed: int
    bots: list[int]
    """By seat."""


class Schedule:
    """Games come in sets: one lineup and one seed, with the seats rotated until all had each.

    The lineups take turns. A game's place depends only on its number, so a match can be extended.
    """

    def __init__(self, bots: int, seats: int, seed: int, challengers: Collection[int] = ()) -> None:
        """With challengers, only the lineups that have one of them play."""
        self.seats = seats
        self.set_size = bots if seats == 1 else min(bots, seats)
        if math.comb(bots, self.set_size) > MAX_LINEUPS:
            raise InvalidArgument(
                f"{bots} bots at {seats} seats make more than {MAX_LINEUPS:,} lineups; "
                "choose fewer bots or seats"
            )
        self.lineups = [
            lineup
            for lineup in combinations(range(bots), self.set_size)
            if not challengers or any(bot in challengers for bot in lineup)
        ]
        Rng(seed).shuffle(self.lineups)  # or a short match would be all about the first bot
        self.first_seed = derive_seed(seed, 0, 1) >> 64 - _SEED_BITS

    @property
    def round_size(self) -> int:
        """The games in which every lineup plays one set."""
        return self.set_size * len(self.lineups)

    def round_of(self, number: int) -> int:
        return (number - 1) // self.round_size

    def fixture(self, number: int) -> Fixture:
        """Games are numbered from 1."""
        group, turn = divmod(number - 1, self.set_size)
        lineup = self.lineups[group % len(self.lineups)]
        seated = [lineup[(seat + turn) % self.set_size] for seat in range(self.seats)]
        # Seeds count up, so a game whose seed picks a level goes through all its levels.
        return Fixture(self.first_seed + group, seated)
