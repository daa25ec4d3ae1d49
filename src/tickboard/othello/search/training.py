"""Learning the network's weights from self-play alone, starting from zero.

Each round plays some games with the present weights, and adds their positions to a store of the
latest ones. Then it fits the weights to positions drawn from that store, by gradient descent.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tickboard.core.checks import check_int, check_seed
from tickboard.core.kernel import nowrap_kernel as kernel
from tickboard.core.memory import stack_array
from tickboard.core.pcg import mix
from tickboard.core.records import U64
from tickboard.core.rng import Rng, derive_seed
from tickboard.core.threads import check_threads
from tickboard.othello.rules import legal_moves
from tickboard.othello.search import selfplay
from tickboard.othello.search.channels import (
    CHANNELS,
    Channels,
    channels_at,
    dot,
    spread,
    store_channels,
    where_positive,
)
from tickboard.othello.search.memory import aligned_zeros
from tickboard.othello.search.network import (
    CORNER_BIAS,
    CORNER_WEIGHTS,
    DISC,
    PLIES,
    REGION_NUMBERS,
    SIDE_BIAS,
    WEIGHT_BITS,
    place_of_ply,
    sum_regions,
    weights_of_ply,
)
from tickboard.othello.search.patterns import (
    CORNER_PATTERNS,
    EDGE_MOVES,
    FEATURE_KINDS,
    FEATURES,
    LONG_DIAGONALS,
    MOVES,
    QUADRANT_MOVES,
    REPLIES,
    SIDE_PATTERNS,
    TURNS,
    find_places,
    index_terms,
    shared_rows,
)
from tickboard.othello.search.selfplay import Style
from tickboard.othello.search.weights import PLIES_SHAPE, Weights, table_shape

GAMES = 1_400_000
MAX_GAMES = 100_000_000
_STYLES = {0.0: Style(1, 6, 10), 0.04: Style(2, 9, 8), 0.56: Style(3, 11, 7)}
"""How games are played from each share of the rounds on. At first only their results can teach."""
_GAMES_A_ROUND, _LEAST_ROUNDS = 10_000, 8
_ONE_CLOSING_ROUND_IN = 4
"""Rounds without games follow, so that the last games are learned as well as the others."""
_FIRST_MEMORY, _LAST_MEMORY = 0.1, 0.45
"""The share of all positions so far that is drawn from. It grows as play stops changing."""
_STEPS_A_GAME, _STEPS_A_CALL = 200, 500_000
_KEPT_BY_PLY = np.array([*(2**n for n in range(8)), *[256] * (PLIES - 14), *[64] * 6]) / 256
"""Opening positions repeat, and the last few are hardly ever evaluated."""

_UNIT = 16 * DISC
"""The score for which the network's output is 1. Greater errors count as no more than this."""
_TABLE_STEPS = 96
"""The table is stored in bytes, with so many steps to 1."""
_TABLE_RATE, _PLY_RATE = 0.03, 0.0015
_SLOWER = {
    **dict.fromkeys(("row 2", "row 3", "row 4", "diagonal 8"), 0.5),
    "diagonal 7": 0.3,
    "diagonal 6": 0.2,
    "diagonal 5": 0.1,
    "diagonal 4": 0.05,
    "edge moves": 0.2,
    "quadrant": 0.1,
    "moves": 0.04,
    "replies": 0.04,
}
"""Features with few rows meet each often, so they take smaller steps."""
_FEATURE_RATES = np.array([_SLOWER.get(kind, 1) for kind in FEATURE_KINDS], np.float32)
_BIAS_ROWS = CORNER_WEIGHTS // CHANNELS


def train(games: int, seed: int, threads: int, show: Callable[[float], None]) -> Weights:
    """The same on any number of threads. `show` is told the share of the work done."""
    check_int("the number of games", games, 1, MAX_GAMES)
    threads, rounds = check_threads(threads), max(_LEAST_ROUNDS, -(-games // _GAMES_A_ROUND))
    size, all_rounds = -(-games // rounds), rounds + rounds // _ONE_CLOSING_ROUND_IN
    learner = _Learner(max(size, int(rounds * size * _LAST_MEMORY)) * PLIES, check_seed(seed))
    for number in range(all_rounds):
        if number < rounds:
            style = _STYLES[max(share for share in _STYLES if share <= number / rounds)]
            games_seed = derive_seed(seed, number)
            memory = _FIRST_MEMORY + (_LAST_MEMORY - _FIRST_MEMORY) * number / rounds
            learner.keep(selfplay.play(learner.weights(), size, style, games_seed, threads), memory)
        learner.fit(size * _STEPS_A_GAME, 1 - number / all_rounds)
        show((number + 1) / all_rounds)
    return learner.weights()


class _Learner:
    def __init__(self, room: int, seed: int) -> None:
        self._rng, self._store, self._stored = Rng(seed), np.zeros(room, selfplay.SAMPLE), 0
        self._remembered = 0
        # The table starts at zero, so rows that are never met stay there, and take no room on disk.
        self._table = aligned_zeros(4 * table_shape()[0] * CHANNELS).view(np.float32)
        first = np.array([self._rng.bits() / 2**63 - 1 for _ in range(np.prod(PLIES_SHAPE[1:]))])
        self._plies = np.tile(first.reshape(PLIES_SHAPE[1:]) / 4, (PLIES, 1, 1)).astype(np.float32)
        self._plies[:, :_BIAS_ROWS] = (self._plies[:, :_BIAS_ROWS] + 0.1) / 5

    def weights(self) -> Weights:
        table = np.rint(self._table * _TABLE_STEPS).astype(np.int8).reshape(table_shape())
        plies = self._plies * np.float32(2**WEIGHT_BITS * _UNIT / _TABLE_STEPS)
        plies[:, :_BIAS_ROWS] = self._plies[:, :_BIAS_ROWS] * _TABLE_STEPS
        return Weights(table, np.rint(plies).astype(np.int16))

    def keep(self, games: NDArray[Any], memory: float) -> None:
        """Add positions to the store, and forget all but the latest `memory` of those so far."""
        share = np.arange(len(games))[:, None] / len(games)
        kept = games[(games["own"] != 0) & (share < _KEPT_BY_PLY)]
        self._store[(self._stored + np.arange(len(kept))) % len(self._store)] = kept
        self._stored += len(kept)
        self._remembered = max(len(kept), int(self._stored * memory))

    def fit(self, steps: int, pace: float) -> None:
        for done in range(0, steps, _STEPS_A_CALL):
            first, some = self._stored - self._remembered, min(_STEPS_A_CALL, steps - done)
            samples = self._store.take(
                first + _draws(self._rng.bits(), some, self._remembered), mode="wrap"
            )
            _descend(samples, index_terms(), shared_rows(), self._table, self._plies, pace)
            np.clip(self._table, -127 / _TABLE_STEPS, 127 / _TABLE_STEPS, out=self._table)


@kernel.inline
def _nudge(array: Any, start: int, change: Channels) -> None:
    store_channels(array, start, channels_at(array, start) + change)


@kernel.inline
def _nudge_feature(table: Any, places: Any, feature: int, change: Channels) -> None:
    _nudge(table, places[feature], change * spread(_FEATURE_RATES[feature]))


@kernel.inner
def _step(table: Any, places: Any, plies: Any, ply: int, label: int, pace: float) -> None:
    """One step down the slope of one sample's squared error."""
    regions = stack_array(REGION_NUMBERS, np.float32)
    sums, weights = sum_regions(table, places, plies, ply, regions), weights_of_ply(plies, ply)
    error = pace * max(-1.0, min(label / _UNIT - dot(sums, weights), 1.0))
    for index in range(len(sums)):
        _nudge(
            plies, ply + CORNER_WEIGHTS + index * CHANNELS, sums[index] * spread(error * _PLY_RATE)
        )
    step, bias_share = spread(error * _TABLE_RATE), spread(_PLY_RATE / _TABLE_RATE)
    plain = mobility = weights[2] * step
    for turn in range(TURNS):
        corner = where_positive(channels_at(regions, turn * CHANNELS), weights[0] * step)
        side = where_positive(channels_at(regions, (TURNS + turn) * CHANNELS), weights[1] * step)
        for feature in range(CORNER_PATTERNS, SIDE_PATTERNS, TURNS):
            _nudge_feature(table, places, feature + turn, corner + plain)
        for feature in range(SIDE_PATTERNS, LONG_DIAGONALS, TURNS):
            _nudge_feature(table, places, feature + turn, side + plain)
        _nudge_feature(table, places, QUADRANT_MOVES + turn, corner + plain)
        _nudge_feature(table, places, EDGE_MOVES + turn, side + plain)
        _nudge_feature(table, places, LONG_DIAGONALS + turn % 2, corner + plain * spread(0.5))
        _nudge(plies, ply + CORNER_BIAS, corner * bias_share)
        _nudge(plies, ply + SIDE_BIAS, side * bias_share)
        mobility += corner + side
    _nudge_feature(table, places, MOVES, mobility)
    _nudge_feature(table, places, REPLIES, mobility)


@kernel
def _draws(seed: U64, how_many: int, below: U64) -> NDArray[np.int64]:
    draws = np.empty(how_many, np.int64)
    for index in range(how_many):
        draws[index] = mix(seed, index) % below
    return draws


@kernel
def _descend(samples: Any, terms: Any, shared: Any, table: Any, plies: Any, pace: float) -> None:
    places = stack_array(FEATURES, np.uint32)
    for sample in samples:
        own, other = sample.own, sample.other
        find_places(terms, own, other, legal_moves(own, other), legal_moves(other, own), places)
        for feature in range(FEATURES):
            places[feature] = shared[places[feature] // CHANNELS] * CHANNELS
        _step(table, places, plies, place_of_ply(own, other), sample.label, pace)
