"""The rules against an oracle, OpenSpiel, perft and the well-known pitfalls."""

import os
import pickle
import random
import subprocess
import sys

import numpy as np
import pyspiel
import pytest
from othello import oracle
from othello.oracle import PASSING, WIPE_OUT, position

import tickboard
from tickboard import othello
from tickboard.core.kernel import kernel
from tickboard.core.records import U64
from tickboard.othello import Board, Game, GameRecord, Position, Status, Stone
from tickboard.othello.rules import random_square

PERFT = [1, 4, 12, 56, 244, 1396, 8200, 55092, 390216, 3005288, 24571284, 212258800]


def names(squares):
    return [str(square) for square in squares]


def test_perft_to_depth_11():
    assert [othello.perft(depth) for depth in range(12)] == PERFT


def test_perft_counts_a_pass_as_a_ply_and_an_early_end_as_a_leaf():
    assert [othello.perft(depth, GameRecord(PASSING).end()) for depth in (1, 2)] == [1, 3]
    assert othello.perft(20, GameRecord(WIPE_OUT).end()) == 1


def test_the_rules_hold_on_a_processor_without_avx2():
    script = (
        "import tickboard; from tickboard import othello; game = tickboard.new('othello');"
        "print(othello.perft(9), game.observation(0)[1].nonzero()[1].tolist())"
    )
    environment = {**os.environ, "NUMBA_CPU_NAME": "generic"}
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True)
    assert done.stdout.decode().strip() == f"{PERFT[9]} [4, 3]"


@pytest.mark.bounds
def test_moves_and_flips_match_the_oracle_on_any_board():
    for seed in range(600):
        cells, mover = oracle.scattered(seed, 1 + seed % 40)
        game = othello.parse_position(f"{cells} {mover}")
        assert [at.index for at in game.moves()] == oracle.moves(cells, mover)
        for square in game.moves():
            (played := game.clone()).play(square)
            assert othello.format_position(played)[:64] == oracle.after(cells, mover, square.index)


@pytest.mark.bounds
def test_random_games_match_openspiel_move_for_move():
    rng, peer_game, passes = random.Random(4), pyspiel.load_game("othello"), 0
    for _ in range(150):
        game, peer = tickboard.new("othello"), peer_game.new_initial_state()
        while not peer.is_terminal():
            seat = peer.current_player()
            assert (game.to_act(), game.rewards()) == ([seat], [0, 0])
            assert game.legal_actions(seat) == peer.legal_actions()
            viewer = rng.randrange(2)
            assert game.observation(viewer).ravel().tolist() == peer.observation_tensor(viewer)
            action = rng.choice(peer.legal_actions())
            assert game.action_name(action) == peer.action_to_string(action)
            game.tick([None] * seat + [action])
            peer.apply_action(action)
            passes += action == othello.PASS
        assert (game.is_over(), game.rewards()) == (True, peer.returns())
    assert passes > 20


def test_a_pass_is_not_the_end():
    game = GameRecord(PASSING).end()
    assert (game.current_turn, game.moves(), game.status()) == (Stone.BLACK, 0, Status.Progressing)
    game.pass_turn()
    assert game.passed_last_turn()
    assert names(game.moves()) == ["c5", "e7", "f8"]
    game.play(Position("c5"))
    assert not game.passed_last_turn()
    assert game == GameRecord(PASSING + "c5").end()
    assert [len(game.bits_for(stone)) for stone in Stone] == [5, 8]


@pytest.mark.parametrize(
    ("game", "status", "margin"),
    [
        (lambda: GameRecord(WIPE_OUT).end(), Status.Win(Stone.Black), 64),
        (lambda: position("a1 b1", "h8"), Status.BLACK_WINS, 62),
        (lambda: position("h8", "a1 b1", Stone.WHITE), Status.win(Stone.WHITE), -62),
        (lambda: position("a1", "h8"), Status.Draw, 0),
        (lambda: position("", ""), Status.DRAW, 0),
    ],
)
def test_a_game_ends_as_soon_as_neither_side_can_move(game, status, margin):
    game = game()
    assert (game.status(), game.margin()) == (status, margin)
    with pytest.raises(othello.IllegalMove):
        game.pass_turn()


def test_a_run_does_not_wrap_round_the_edge():
    assert position("g1", "h1").moves() == 0


def test_the_longest_run():
    game = position("a1", "b1 c1 d1 e1 f1 g1")
    game.play("h1")
    assert game.bits_for(Stone.BLACK) == 0xFF << 56


def test_the_last_square():
    game = othello.parse_position("-" + "X" * 62 + "O X")
    game.pass_turn()
    game.play("a1")
    assert (game.status().winner, game.margin()) == (Stone.BLACK, 48)


def test_an_illegal_move_or_a_free_pass_changes_nothing():
    game = Game.new()
    for attempt, why in (
        (game.pass_turn, "Black has a move, so may not pass"),
        (lambda: game.play("a1"), "a1 flips no White disc"),
        (lambda: game.play("d4"), "d4 is taken"),
        (othello.GameRecord("f5f6d3e3f3f4f7c3b2").end().pass_turn, "the game is over"),
    ):
        with pytest.raises(tickboard.IllegalAction, match=f"^illegal move: {why}$"):
            attempt()
    assert game == Game()
    assert (game.is_legal_move("f5"), game.is_legal_move("f4")) == (True, False)


def test_games_are_values():
    game = GameRecord(PASSING + "pa").end()
    stored = game.to_dict()
    assert (stored["next_player"], stored["passed_last_turn"]) == ("White", True)
    twins = {game.clone(), pickle.loads(pickle.dumps(game)), eval(repr(game))}
    assert twins == {game, Game.from_dict(stored)}
    assert game != Game.from_state(game.board(), Stone.WHITE, False)
    game.board().play(Stone.WHITE, "c5")
    assert game in twins


def test_an_invalid_board_makes_no_game():
    board = Board()
    board.place_stone_unchecked(Stone.BLACK, Position("d4"))
    stored = {**Game().to_dict(), "board": board.to_dict()}
    for make in (
        lambda: Game.from_state(board, Stone.BLACK, False),
        lambda: Game.from_dict(stored),
    ):
        with pytest.raises(othello.GameError, match=r"^invalid board$") as caught:
            make()
        assert isinstance(caught.value.__cause__, othello.OthelloError)


@kernel
def pick(squares: U64, chance: U64) -> int:
    return random_square(squares, chance)


@pytest.mark.bounds
def test_each_square_of_a_set_gets_an_equal_share_of_chance():
    rng = random.Random(1)
    for squares in [2**64 - 1, 1, 2**63, *(rng.getrandbits(64) for _ in range(50))]:
        total = squares.bit_count()
        picked = [pick(squares, (2 * share + 1) * 2**63 // total) for share in range(total)]
        assert picked[::-1] == [at.index for at in othello.Bitboard(squares)]


@pytest.mark.bounds
def test_random_games_end_as_the_oracle_expects():
    def expected(cells, mover):
        ends = [oracle.after(cells, mover, at) for at in oracle.moves(cells, mover)]
        if not ends and not oracle.moves(cells, oracle.OTHER[mover]):
            return oracle.margin(cells, "X")
        return np.mean([expected(end, oracle.OTHER[mover]) for end in ends or [cells]])

    for seed in range(6):
        cells, mover = oracle.scattered(seed, 5)
        margins = othello.random_games(20_001, seed, othello.parse_position(cells + mover))
        assert margins.mean() == pytest.approx(expected(cells, mover), abs=0.5)


def test_a_random_game_depends_only_on_the_seed_and_its_number():
    many = othello.random_games(50_010, seed=3)
    assert many[:7].tolist() == othello.random_games(7, seed=3).tolist()
    assert many[:10].tolist() not in (many[50_000:].tolist(), othello.random_games(10).tolist())
