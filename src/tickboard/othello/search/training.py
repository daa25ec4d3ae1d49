"""Learning the evaluation's weights from self-play alone, starting from zero.

Each round plays games with the weights of the round before, and then works back from their
ends. The last positions are labelled with their exact scores. Earlier ones are labelled by a
search whose leaves are scored with the weights just fitted, so the truth spreads to the opening
in one sweep. Only full-width minimax values are used: tuning the search changes no weight.
"""

from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tickboard.core.checks import check_int, check_seed
from tickboard.core.kernel import kernel
from tickboard.core.memory import stack_array
from tickboard.core.pcg import mix
from tickboard.core.records import I16, U64, Bytes, i64, layout, u64
from tickboard.core.rng import derive_seed
from tickboard.core.threads import check_threads, map_threads
from tickboard.othello.rules import (
    SQUARES,
    START_BLACK,
    START_WHITE,
    after_move,
    legal_moves,
    random_square,
)
from tickboard.othello.search.context import CERTAIN, INFINITY, Search, Workspace, search_in
from tickboard.othello.search.midgame import glance, search_node
from tickboard.othello.search.ordering import MOVE, list_moves, take_best
from tickboard.othello.search.patterns import (
    FEATURE_STARTS,
    FEATURES,
    PHASES,
    PLIES_A_PHASE,
    WEIGHTS_A_PHASE,
    evaluate,
    find_features,
    shared_weights,
)

GAMES = 240_000
MAX_GAMES = 10_000_000
_ROUND_DIVISORS = (24, 10, 1)
"""The early rounds are small: they only have to teach the players of the last."""
_STEADYING_GAMES = 8000
_PLAYING_DEPTH = 2
_LABELLING_DEPTH = 3
"""Odd, or errors build up separately for odd and even plies."""
_EXACT_EMPTIES = 11
_RATES = (0.004, 0.002, 0.001, 0.0005)
_MOST_RANDOM_PLIES = 24
_SLIP_PERCENTS = np.array([0, 3, 8, 25], np.uint8)
"""How often a side moves at random. Lopsided games teach what good ones never show."""

_PLIES = SQUARES - 4
_GAMES_A_CALL = 1000
_SAMPLES_A_CALL = 500_000
_TABLE_BYTES = 2**16


class Sample:
    own: U64
    """0 if the game was over by then."""
    other: U64
    label: I16


_SAMPLE = layout(Sample)


def train(games: int, seed: int, threads: int, show: Callable[[float], None]) -> NDArray[np.int8]:
    """Weights by phase, with mirror images once. `show` is told the share of the work done."""
    check_int("the number of games", games, 1, MAX_GAMES)
    learner = _Learner(check_threads(threads))
    sizes = [-(-games // divisor) for divisor in _ROUND_DIVISORS]
    for round_number, size in enumerate(sizes):
        samples = learner.play(size, derive_seed(check_seed(seed), round_number))
        for phase in range(PHASES):
            learner.learn(samples, phase)
            show((sum(sizes[:round_number]) + size * (phase + 1) / PHASES) / sum(sizes))
    learner.steady(learner.play(min(games, _STEADYING_GAMES), derive_seed(seed, len(sizes))))
    return learner.shared


class _Learner:
    def __init__(self, threads: int) -> None:
        self._threads, self._numbers = threads, shared_weights()
        self._learned = np.zeros(self._numbers.max() + 1, np.float32)
        self.shared = np.zeros((PHASES, len(self._learned)), np.int8)
        self._weights = np.zeros((PHASES, WEIGHTS_A_PHASE), np.int8)

    def play(self, games: int, seed: int) -> NDArray[Any]:
        """Positions by game and ply. Passes are no plies, so a ply fixes the number of discs."""
        samples = np.zeros((games, _PLIES), _SAMPLE)
        self._in_batches(samples, lambda buffer, batch, first: _play(buffer, batch, seed, first))
        return samples

    def learn(self, samples: NDArray[Any], phase: int) -> None:
        """Fit a phase, starting from the one after it, which covers its rare patterns.

        Its later half goes first, as the searches that label the earlier half end there.
        """
        if phase == 0:
            self._learned[:] = 0
        end, half = _PLIES - phase * PLIES_A_PHASE, PLIES_A_PHASE // 2
        for first, rates in ((end - half, _RATES[1:3]), (end - 2 * half, _RATES)):
            for ply in range(first, first + half):
                solved = _PLIES - ply <= _EXACT_EMPTIES
                self._label(samples[:, ply], SQUARES if solved else _LABELLING_DEPTH)
            labelled = samples[:, first:end].ravel()
            for rate, at in product(rates, range(0, len(labelled), _SAMPLES_A_CALL)):
                _descend(labelled[at : at + _SAMPLES_A_CALL], self._numbers, self._learned, rate)
            self._adopt(phase, self._learned)

    def steady(self, samples: NDArray[Any]) -> None:
        """Shift each ply's scores to agree, on average, with searches one and three deep.

        Labels of one depth leave a ripple of a disc or two from ply to ply. It changes no choice
        of move, but it would show in a game's graph, and blur ProbCut.
        """
        for ply in reversed(range(_PLIES - _EXACT_EMPTIES)):
            playing = samples[samples[:, ply]["own"] != 0][:, ply]
            now, near, far = (self._label(playing, depth) for depth in (0, 1, _LABELLING_DEPTH))
            phase = (_PLIES - 1 - ply) // PLIES_A_PHASE
            mobility = FEATURE_STARTS[-1] + ply % PLIES_A_PHASE * SQUARES
            shifted = self.shared[phase].astype(np.int64)
            shifted[self._numbers[mobility : mobility + SQUARES]] += round(
                ((near + far) / 2 - now) / max(1, len(playing))
            )
            self._adopt(phase, shifted)

    def _adopt(self, phase: int, weights: NDArray[Any]) -> None:
        self.shared[phase] = np.clip(np.rint(weights), -127, 127)
        self._weights[phase] = self.shared[phase][self._numbers]

    def _label(self, samples: NDArray[Any], depth: int) -> int:
        """Returns the sum of the labels."""
        self._in_batches(samples, lambda buffer, batch, first: _search_each(buffer, batch, depth))
        return int(samples["label"].sum(dtype=np.int64))

    def _in_batches(self, samples: NDArray[Any], work: Callable[..., None]) -> None:
        def do(first: int) -> None:
            workspace = Workspace(self._weights, _TABLE_BYTES)
            workspace.begin()
            workspace.search.confidence = CERTAIN
            work(workspace.buffer, samples[first : first + _GAMES_A_CALL], first)

        map_threads(do, range(0, len(samples), _GAMES_A_CALL), self._threads)


@kernel.inner
def _best_square(search: Search, own: U64, other: U64) -> int:
    moves = stack_array(SQUARES, MOVE)
    total = list_moves(own, other, legal_moves(own, other), moves)
    for index in range(total):
        moves[index].promise = -evaluate(search.weights, moves[index].own, moves[index].other)
    best, best_square = -INFINITY, 0
    for _ in range(total):
        move = take_best(moves, total)
        score = -glance(search, move.own, move.other, -INFINITY, -best, _PLAYING_DEPTH - 1)
        if score > best:
            best, best_square = score, i64(move.square)
    return best_square


@kernel.inner
def _play_game(search: Search, seed: U64, samples: Any) -> None:
    own, other = u64(START_BLACK), u64(START_WHITE)
    random_plies = 1 + i64(mix(seed, _PLIES) % u64(_MOST_RANDOM_PLIES))
    slips = _SLIP_PERCENTS[mix(seed, _PLIES + 1) % u64(len(_SLIP_PERCENTS))]
    others_slips = _SLIP_PERCENTS[mix(seed, _PLIES + 2) % u64(len(_SLIP_PERCENTS))]
    for ply in range(_PLIES):
        if not legal_moves(own, other):
            own, other, slips, others_slips = other, own, others_slips, slips
        moves, chance = legal_moves(own, other), mix(seed, ply)
        if not moves:
            return
        samples[ply].own, samples[ply].other = own, other
        if ply < random_plies or chance % u64(100) < slips:
            square = random_square(moves, chance)
        else:
            square = _best_square(search, own, other)
        own, other = after_move(own, other, square)
        slips, others_slips = others_slips, slips


@kernel
def _play(buffer: Bytes, games: Any, seed: U64, first: int) -> None:
    for game in range(len(games)):
        _play_game(search_in(buffer), mix(seed, first + game), games[game])


@kernel
def _search_each(buffer: Bytes, samples: Any, depth: int) -> None:
    search = search_in(buffer)
    for sample in samples:
        search.epoch += u64(1)
        sample.label = search_node(search, sample.own, sample.other, -INFINITY, INFINITY, depth)


@kernel
def _descend(samples: Any, numbers: Any, learned: Any, rate: float) -> None:
    """One step of gradient descent on the squared error, for each sample."""
    features, used = np.empty(FEATURES, np.uint16), np.empty(FEATURES, np.uint32)
    for sample in samples:
        own, other = sample.own, sample.other
        if not own:
            continue
        find_features(own, other, legal_moves(own, other), legal_moves(other, own), features)
        error = np.float32(sample.label)
        for feature in range(FEATURES):
            used[feature] = numbers[FEATURE_STARTS[feature] + features[feature]]
            error -= learned[used[feature]]
        for number in used:
            learned[number] += np.float32(rate * error)
