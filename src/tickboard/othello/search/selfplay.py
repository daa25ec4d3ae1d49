"""Games for training, with a label for each position: the margin that it is taken to be worth.

Only full-width minimax values are used, so tuning the engine's search changes no label.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tickboard.core.kernel import nowrap_kernel as kernel
from tickboard.core.memory import stack_array
from tickboard.core.pcg import mix
from tickboard.core.records import I8, I16, U64, Bytes, i64, layout, u64
from tickboard.core.threads import map_threads
from tickboard.othello.rules import (
    NO_MOVE,
    SQUARES,
    START_BLACK,
    START_WHITE,
    after_move,
    legal_moves,
    random_square,
)
from tickboard.othello.search.context import INFINITY, Search, estimate, search_in
from tickboard.othello.search.endgame import solve
from tickboard.othello.search.network import DISC, PLIES
from tickboard.othello.search.ordering import MOVE, list_moves, take_best
from tickboard.othello.search.ranking import glance
from tickboard.othello.search.weights import Weights
from tickboard.othello.search.workspace import Workspace

_GAMES_A_CALL = 200
_TABLE_BYTES = 2**16
_LEAST_RANDOM_PLIES, _MOST_RANDOM_PLIES = 2, 13
_CLEAR_LEAD = 4 * DISC
_SLIP_PERCENT, _LEADERS_SLIP_PERCENT, _WILD_SLIP_PERCENT = 2, 12, 30
"""How often a side moves at random. The leader does so more, which keeps most games close."""
_ONE_WILD_IN = 6
"""In such a game only one side slips. Lopsided games teach what good ones never show."""


class Style(NamedTuple):
    depth: int
    exact_empties: int
    hindsight: int
    """The tenths of a label that come from the next position's, not the search: TD's lambda."""


class Sample:
    own: U64
    """0 if the game was over by then."""
    other: U64
    label: I16
    sign_of_next: I8
    """What turns the next ply's label into this mover's, or 0 if the move was not the best."""


SAMPLE = layout(Sample)


def play(weights: Weights, games: int, style: Style, seed: int, threads: int) -> NDArray[Any]:
    """Samples by game and ply. Passes are no plies, so a ply fixes the number of discs."""
    samples = np.zeros((games, PLIES), SAMPLE)

    def play_some(first: int) -> None:
        (workspace := Workspace(weights, _TABLE_BYTES)).begin()
        batch = samples[first : first + _GAMES_A_CALL]
        _play(workspace.buffers[0], batch, style, seed, first)

    map_threads(play_some, range(0, games, _GAMES_A_CALL), threads)
    return samples


@kernel.inner
def _best_move(search: Search, own: U64, other: U64, depth: int) -> tuple[int, int]:
    """Its score and its square. A depth of 0 stands for a search to the end."""
    moves = stack_array(SQUARES, MOVE)
    total, _ = list_moves(own, other, legal_moves(own, other), u64(0), NO_MOVE, moves)
    for index in range(total):
        moves[index].promise = INFINITY - estimate(search, moves[index].own, moves[index].other)
    best, best_square = -INFINITY, 0
    for tried in range(total):
        move = take_best(moves, total)
        if depth:
            score = -glance(search, move.own, move.other, -INFINITY, -best, depth - 1)
        else:
            floor = best // DISC
            if tried and -solve(search, move.own, move.other, -floor - 1, -floor) <= floor:
                continue
            score = -DISC * solve(search, move.own, move.other, -SQUARES - 1, -floor)
        if score > best:
            best, best_square = score, i64(move.square)
    return best, best_square


@kernel.inner
def _play_game(search: Search, seed: U64, style: Style, samples: Any) -> None:
    own, other = u64(START_BLACK), u64(START_WHITE)
    spread = u64(_MOST_RANDOM_PLIES - _LEAST_RANDOM_PLIES + 1)
    random_plies = _LEAST_RANDOM_PLIES + i64(mix(seed, PLIES) % spread)
    is_wild = mix(seed, PLIES + 1) % u64(_ONE_WILD_IN) == 0
    is_wild_side = mix(seed, PLIES + 2) % u64(2) == 0
    for ply in range(PLIES):
        if not legal_moves(own, other):
            own, other, is_wild_side = other, own, not is_wild_side
            samples[ply - 1].sign_of_next *= -1
        moves, chance = legal_moves(own, other), mix(seed, ply)
        if not moves:
            samples[ply - 1].sign_of_next = 0
            return
        is_exact = PLIES - ply <= style.exact_empties
        score, best = _best_move(search, own, other, 0 if is_exact else style.depth)
        slips = _LEADERS_SLIP_PERCENT if score > _CLEAR_LEAD else _SLIP_PERCENT
        if is_wild:
            slips = _WILD_SLIP_PERCENT * is_wild_side
        is_random = ply < random_plies or i64(chance % u64(100)) < slips
        square, sample = random_square(moves, chance) if is_random else best, samples[ply]
        sample.own, sample.other, sample.label = own, other, score
        sample.sign_of_next = -1 if square == best and not is_exact else 0
        own, other = after_move(own, other, square)
        is_wild_side = not is_wild_side


@kernel.inner
def _add_hindsight(samples: Any, tenths: int) -> None:
    """Work back from the end, so that the exact scores there reach the opening in one sweep."""
    for ply in range(PLIES - 2, -1, -1):
        sample = samples[ply]
        if sample.sign_of_next:
            surprise = sample.sign_of_next * samples[ply + 1].label - sample.label
            sample.label = sample.label + (surprise * tenths + 5) // 10


@kernel
def _play(buffer: Bytes, games: Any, style: Style, seed: U64, first: int) -> None:
    for game in range(len(games)):
        _play_game(search_in(buffer), mix(seed, first + game), style, games[game])
        _add_hindsight(games[game], style.hindsight)
