"""Telling whether a game always starts in the same state.

Such a `start` is not compiled, so it may use any Python, and new games copy its result.
"""

import pickle
import random
from typing import Any

import numpy as np

from tickboard.core.rng import Rng
from tickboard.play.plain.stored import encode

_SEEDS_TRIED = 4
_TRIALS_WITHOUT_SEED = 16
"""Nothing but trials shows up the clock, or a generator that seeds itself."""


def try_starts(game: Any) -> tuple[list[Any], bytes | None]:
    """Some new games like one that runs as Python, and their state if no game can have another."""
    if _reads_seed(game):
        return [game.restarted(seed) for seed in range(_SEEDS_TRIED)], None
    games, places = [], {_shared_generators()}
    for seed in range(_TRIALS_WITHOUT_SEED):
        games.append(game.restarted(seed))
        places.add(_shared_generators())
    # A start that seeds one of those first leaves it in the same place each time.
    draws_elsewhere = len(places) > len(games)
    states = {encode(each.state) for each in games}
    return games, None if draws_elsewhere or len(states) > 1 else states.pop()


def starts_as(game: Any, state: bytes) -> bool:
    """Whether a new game still starts so: what its `start` reads may have changed since."""
    # Its `__init__` may have gone on to change the state.
    return encode(game.state) == state or encode(game.restarted(0).state) == state


def _shared_generators() -> bytes:
    return pickle.dumps((random.getstate(), np.random.get_state()))


def _reads_seed(game: Any) -> bool:
    """Every draw does. Trials alone would miss a start that differs for one seed in a thousand."""
    reads: list[str] = []

    class Watched(Rng):
        def __getattribute__(self, name: str) -> Any:
            reads.append(name)
            return super().__getattribute__(name)

    twin, rng = game._interpreted(), Watched()
    reads.clear()
    twin._begin(rng)
    return "seed" in reads
