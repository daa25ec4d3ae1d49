"""Othello beside OpenSpiel and rust-reversi. Name parts to run only those.

python benchmarks/othello.py [perft] [games] [python] [kernels]
"""

import random
import sys

import numpy as np
import pyspiel
from harness import heading, seconds_per_call, show

import tickboard
from tickboard import othello
from tickboard.core.compiled import IDLE
from tickboard.core.kernel import kernel
from tickboard.othello import state

try:
    import rust_reversi
except ImportError:
    rust_reversi = None
    print("rust-reversi is left out: pip install -r requirements/peers/othello.txt")


def perft():
    heading("Perft 11, last ply counted, no table")
    show("tickboard", f"{seconds_per_call(lambda: othello.perft(11), 3):.3f} s", "target 0.5 s")


def games():
    heading("Random games a second")
    seconds = seconds_per_call(lambda: othello.random_games(100_000), 3) / 100_000
    show("tickboard, random_games", f"{1 / seconds:,.0f}", "target 500,000")
    peer_game = pyspiel.load_game("othello")

    def ours():
        game, seat = opening.clone(), 0
        while legal := game.legal_actions(seat):
            game.tick([None] * seat + [random.choice(legal)])
            seat ^= 1

    def open_spiel():
        game = peer_game.new_initial_state()
        while legal := game.legal_actions():
            game.apply_action(random.choice(legal))

    def rust():
        board = rust_reversi.Board()
        while not board.is_game_over():
            board.do_pass() if board.is_pass() else board.do_move(board.get_random_move())

    opening = tickboard.new("othello")
    for name, play in contenders(("tickboard", ours), ("OpenSpiel", open_spiel), rust=rust):
        show(f"{name}, move by move from Python", f"{1 / seconds_per_call(play, 3):,.0f}")


def contenders(*named, rust):
    return [*named, ("rust-reversi", rust)] if rust_reversi else named


def python():
    heading("Legal moves and a move, from Python, over one game; target 2 µs")
    actions = game_without_passes()
    turns = [(ply % 2, [None] * (ply % 2) + [action]) for ply, action in enumerate(actions)]
    squares = [othello.Position.from_index(action) for action in actions]
    moves = [(othello.Stone(ply % 2), square) for ply, square in enumerate(squares)]
    opening, peer_game = tickboard.new("othello"), pyspiel.load_game("othello")

    def board():
        board = othello.Board()
        for stone, square in moves:
            board.moves_for(stone)
            board.play(stone, square)

    def checked():
        game = othello.Game()
        for square in squares:
            game.moves()
            game.play(square)

    def registered():
        game = opening.clone()
        for seat, turn in turns:
            game.legal_actions(seat)
            game.tick(turn)

    def open_spiel():
        game = peer_game.new_initial_state()
        for action in actions:
            game.legal_actions()
            game.apply_action(action)

    def rust():
        board = rust_reversi.Board()
        for action in actions:
            board.get_legal_moves_vec()
            board.do_move(action)

    for name, play in contenders(
        ("Board: moves_for, play", board),
        ("Game: moves, play", checked),
        ("OthelloGame: legal_actions, tick", registered),
        ("OpenSpiel", open_spiel),
        rust=rust,
    ):
        show(name, f"{seconds_per_call(play, 3) / len(actions) * 1e6:.2f} µs")


def game_without_passes():
    for seed in range(100):
        game = tickboard.new("othello")
        tickboard.run(game, seed=seed)
        if othello.PASS not in game.history():
            return game.history()
    raise AssertionError("every game had a pass")


@kernel
def _replay(states, tables, plies, masks, observations):
    actions, rewards = np.empty(2, np.int32), np.empty(2, np.float32)
    for row in range(len(states)):
        state.start(states[row], tables, 0)
    for ply in range(len(plies)):
        seat = ply % 2
        actions[seat], actions[1 - seat] = plies[ply], IDLE
        for row in range(len(states)):
            state.tick(states[row], tables, actions, rewards)
            state.legal_mask(states[row], tables, 1 - seat, masks[row])
            state.observe(states[row], tables, 1 - seat, observations[row])


def kernels():
    heading("The kernels over 1,024 states: a tick, a mask and an observation")
    tables, plies = tickboard.new("othello")._tables, np.array(game_without_passes())
    states = np.tile(tables, (1024, 1))
    masks, observations = np.empty((1024, 65), bool), np.empty((1024, 192), np.uint8)
    seconds = seconds_per_call(lambda: _replay(states, tables, plies, masks, observations), 3)
    show("steps a second", f"{len(states) * len(plies) / seconds:,.0f}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (perft, games, python, kernels)}
    for name in sys.argv[1:] or parts:
        parts[name]()
