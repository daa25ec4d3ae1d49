"""The two standard measures of a move generator: perft, and random games."""

import numpy as np
from numpy.typing import NDArray

from tickboard.core.checks import check_int, check_seed, check_type
from tickboard.core.kernel import kernel
from tickboard.core.pcg import mix
from tickboard.core.records import U64
from tickboard.othello import rules
from tickboard.othello.bitboard import squares_in
from tickboard.othello.game import Game
from tickboard.othello.rules import (
    after_move,
    count,
    last_square,
    legal_moves,
    random_square,
    without_last,
)

MAX_PERFT_DEPTH = 128
MAX_RANDOM_GAMES = 10**9
_DEPTH_A_CALL = 7
_GAMES_A_CALL = 50_000
_GAMES_AT_ONCE = 4


def perft(depth: int, game: Game | None = None) -> int:
    """The leaves of the move tree. A pass takes a ply, and a game that ends early is one leaf."""
    depth = check_int("the depth", depth, 0, MAX_PERFT_DEPTH)
    state = _or_opening(game)._fields()
    return _perft_in_parts(state.own, state.other, depth) if depth else 1


def random_games(games: int, seed: int = 0, game: Game | None = None) -> NDArray[np.int8]:
    """Black's final margins in so many games of uniformly random moves."""
    margins = np.empty(check_int("the number of games", games, 0, MAX_RANDOM_GAMES), np.int8)
    state, seed = _or_opening(game)._fields(), check_seed(seed)
    for first in range(0, len(margins), _GAMES_A_CALL):
        _play_out(state.own, state.other, seed, first, margins[first : first + _GAMES_A_CALL])
    return -margins if state.turn else margins


def _or_opening(game: Game | None) -> Game:
    return Game() if game is None else check_type("the game", game, Game)


def _perft_in_parts(own: int, other: int, depth: int) -> int:
    """Python walks the top of the tree, so that Ctrl-C is heard."""
    if depth <= _DEPTH_A_CALL:
        return _perft(own, other, depth)
    moves = squares_in(rules.moves_of(own, other))
    children = [rules.play(own, other, square) for square in moves] or [(other, own)]
    return sum(_perft_in_parts(*child, depth - 1) for child in children)


@kernel
def _perft(own: U64, other: U64, depth: int) -> int:
    return _leaves(own, other, depth)


@kernel.inner
def _leaves(own: U64, other: U64, depth: int) -> int:
    moves, total = legal_moves(own, other), 0
    if depth == 1:
        return max(1, count(moves))
    if not moves:  # a finished game passes to and fro, and so stays one leaf
        return _leaves(other, own, depth - 1)
    while moves:
        mover, waiting = after_move(own, other, last_square(moves))
        if depth == 2:
            total += max(1, count(legal_moves(mover, waiting)))
        else:
            total += _leaves(mover, waiting, depth - 1)
        moves = without_last(moves)
    return total


@kernel
def _play_out(own: U64, other: U64, seed: U64, first: int, margins: NDArray[np.int8]) -> None:
    """Each move waits on the one before, so several games take turns to keep the core busy."""
    movers = np.empty(_GAMES_AT_ONCE, np.uint64)
    waiters, seeds = np.empty_like(movers), np.empty_like(movers)
    for group in range(0, len(margins), _GAMES_AT_ONCE):
        for game in range(_GAMES_AT_ONCE):
            movers[game], waiters[game], seeds[game] = own, other, mix(seed, first + group + game)
        ply, quiet_plies = 0, 0
        while quiet_plies < 2:
            quiet_plies += 1
            for game in range(_GAMES_AT_ONCE):
                mover, waiter = movers[game], waiters[game]
                moves = legal_moves(mover, waiter)
                if moves:
                    square = random_square(moves, mix(seeds[game], ply))
                    movers[game], waiters[game] = after_move(mover, waiter, square)
                    quiet_plies = 0
                else:
                    movers[game], waiters[game] = waiter, mover
            ply += 1
        for game in range(min(_GAMES_AT_ONCE, len(margins) - group)):
            margin = rules.final_score(movers[game], waiters[game])
            margins[group + game] = -margin if ply % 2 else margin
