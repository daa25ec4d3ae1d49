"""The examples, move by move against OpenSpiel's games."""

import random

import pytest
from support import EXAMPLES

import tickboard
from tickboard.testing import check_game

pyspiel = pytest.importorskip("pyspiel")

NAMES = ["connect_four:ConnectFour", "go:Go", "twenty48:Twenty48", "kuhn:Kuhn", "leduc:Leduc"]


def spec(name):
    return str(EXAMPLES / name.replace(":", ".py:"))


@pytest.mark.parametrize("name", [*NAMES, "pig:Pig", "coins:Coins"])
def test_it_conforms(name):
    check_game(spec(name), seeds=[3], ticks=40)


def play_both(name, theirs, games, chance=None):
    """`chance(game, state)` gives the outcome that ours has drawn."""
    peer = pyspiel.load_game(theirs)
    for seed in range(games):
        game, state = tickboard.new(spec(name), seed), peer.new_initial_state()
        choose = random.Random(seed).choice
        while True:
            while state.is_chance_node():
                state.apply_action(chance(game, state))
            assert game.is_over() == state.is_terminal()
            if game.is_over():
                break
            (seat,) = game.to_act()
            legal = game.legal_actions(seat)
            assert seat == state.current_player()
            assert legal == state.legal_actions()
            game.tick([None] * seat + [action := choose(legal)])
            state.apply_action(action)
        assert game.scores() == state.returns()


@pytest.mark.parametrize("name", ["tic_tac_toe:TicTacToe", "connect_four:ConnectFour"])
def test_games_without_chance(name):
    play_both(name, name.partition(":")[0], 200)


def test_go():
    """OpenSpiel also ends a game, as a draw, once a position has come twice."""
    peer, scored, kos = pyspiel.load_game("go(board_size=9)"), 0, 0
    for seed in range(60):
        game, state = tickboard.new(spec("go:Go")), peer.new_initial_state()
        choose = random.Random(seed).choice
        while not state.is_terminal():
            (seat,) = game.to_act()
            assert game.legal_actions(seat) == state.legal_actions()
            game.tick([None] * seat + [action := choose(state.legal_actions())])
            state.apply_action(action)
            kos += game.state.ko is not None
        if state.returns()[0]:
            assert [1 if score > 0 else -1 for score in game.scores()] == state.returns()
            assert game.is_over()
            scored += 1
    assert scored > 40
    assert kos > 10


def test_2048():
    """OpenSpiel leaves out a slide that would only merge a tile that was itself just merged."""
    peer = pyspiel.load_game("2048")
    for seed in range(20):
        game, state = tickboard.new(spec("twenty48:Twenty48"), seed), peer.new_initial_state()
        choose, merged = random.Random(seed).choice, False
        while True:
            while state.is_chance_node():
                cells = list(zip(game.state.cells, state.observation_tensor(0), strict=True))
                cell = next(cell for cell, (ours, theirs) in enumerate(cells) if ours != theirs)
                state.apply_action(2 * cell + (cells[cell][0] == 4))
            assert game.state.cells == state.observation_tensor(0)
            assert game.scores() == state.returns()
            assert game.is_over() == state.is_terminal()
            ours, theirs = set(game.legal_actions(0)), state.legal_actions()
            assert ours >= set(theirs) if merged else ours == set(theirs)
            if not theirs:
                break
            game.tick([action := choose(theirs)])
            state.apply_action(action)
            merged = game.rewards()[0] > 0


@pytest.mark.parametrize(("name", "theirs"), [("kuhn:Kuhn", "kuhn"), ("leduc:Leduc", "leduc")])
def test_poker(name, theirs):
    def card(game, state):
        dealt = sum(move.player < 0 for move in state.full_history())
        return game.state.cards[dealt]

    play_both(name, f"{theirs}_poker", 400, card)


def test_pig():
    """OpenSpiel lets a seat hold an empty pot, and makes it hold one that wins."""
    peer = pyspiel.load_game("pig(winscore=30)")
    for seed in range(100):
        game, state = tickboard.new(spec("pig:Pig"), seed, goal=30), peer.new_initial_state()
        choose = random.Random(seed).choice
        while not game.is_over():
            (seat,), pot = game.to_act(), game.state.pot
            assert seat == state.current_player()
            action = choose([a for a in game.legal_actions(seat) if a in state.legal_actions()])
            game.tick([None] * seat + [action])
            state.apply_action(action)
            if state.is_chance_node():
                state.apply_action(max(0, game.state.pot - pot - 1))
        assert [1 if score >= 30 else -1 for score in game.scores()] == state.returns()
