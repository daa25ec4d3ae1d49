import json

import pytest
from beach.boards import DOWN, LEFT, RIGHT, UP, everything, level, random_board
from beach.oracle import Oracle

from tickboard import Rng
from tickboard.beach import (
    Board,
    CrabKind,
    Direction,
    Handedness,
    Outcome,
    PlayerAction,
    TideEvent,
    TileKind,
)

pytestmark = pytest.mark.bounds


def play_beside_the_oracle(board, rng, ticks):
    oracle = Oracle(json.loads(board.to_snapshot()))
    for step in range(ticks):
        if rng.below(120) == 0:
            event, banker = rng.choice(list(TideEvent)), rng.below(6)
            board.force_tide_event(event, banker)
            oracle.fire(event.name.lower(), banker)
        actions = {
            seat: (rng.below(board.width + 1), rng.below(3), rng.choice([*Direction, None]))
            for seat in range(6)
            if rng.below(25) == 0 or step % 100 == 0
        }
        board.tick([PlayerAction(*actions[s]) if s in actions else None for s in range(6)])
        oracle.step(actions)
        if step % 13 == 0:
            actual, expected = everything(board), oracle.fields()
            assert {name: actual[name] for name in expected} == expected, f"step {step}"
        if step % 97 == 0:
            restored = Board.parse_snapshot(board.to_snapshot())
            assert restored.state_hash() == board.state_hash()
            board = restored


@pytest.mark.parametrize("seed", range(40))
def test_random_boards_play_as_the_oracle_says(seed):
    rng = Rng(seed)
    play_beside_the_oracle(random_board(rng, side=12), rng, 700)


@pytest.mark.parametrize("seed", range(4))
def test_a_crowd_outgrows_the_buffer_and_loses_nobody(seed):
    board, rng = Board(13, 3, seed), Rng(seed)
    for x in range(13):
        board.set_tile(x, 0, TileKind.castle(x % 6))
        board.set_score(x % 6, 1000)
        for _ in range(12):
            board.spawn_crab(x, 1, UP, Handedness.LEFT, CrabKind.SPARKLING)
            board.spawn_gull(x, 2, UP)
    board.set_events_enabled(True)
    play_beside_the_oracle(board, rng, 120)


def test_the_generator_is_seeded_as_published():
    assert everything(Board(1, 1, 1))["rng"] == "4433a69e93450587"


def test_a_common_crab_crosses_a_tile_in_22_ticks_and_turns_to_its_hand():
    board = Board(2, 3)
    for hand in Handedness:
        board.spawn_crab(0, 1, RIGHT, hand, CrabKind.COMMON)
    for _ in range(22):
        board.tick_idle()
    assert [(c.tile, c.dir, c.progress) for c in board.crabs()] == [(3, UP, 8), (3, DOWN, 8)]


def test_a_signpost_holds_its_tile_through_the_actions_of_its_last_tick():
    board = Board(2, 1)
    board.place_signpost(0, 0, 0, LEFT)
    for _ in range(300):
        board.tick_idle()
    assert board.signpost_fade(board.signpost_at(0, 0)) == 0
    board.tick([None, PlayerAction.place(0, 0, UP)])
    assert board.signpost_at(0, 0) is None


def test_a_sweep_is_remembered_for_64_ticks_and_is_not_hashed():
    board = Board(4, 4)
    for x in range(4):
        board.spawn_crab(x, 0, DOWN, Handedness.LEFT, CrabKind.GIANT)
    board.force_tide_event(TideEvent.MONOPOLY, 2)
    forgetful = Board.parse_snapshot(json.dumps(json.loads(board.to_snapshot()) | {"swept": []}))
    assert (forgetful.state_hash(), forgetful.swept_home(0)) == (board.state_hash(), None)
    for _ in range(64):
        board.tick_idle()
    assert [board.swept_home(crab) for crab in range(4)] == [2, 2, None, None]
    board.tick_idle()
    assert (board.swept_home(0), board.scores()[2]) == (None, 20)


@pytest.mark.parametrize(
    ("lines", "solution", "outcome", "tick"),
    [
        ([], [(1, 0, DOWN)], Outcome.WON, 43),
        ([], [], Outcome.LOST, 1800),
        (["round: 30"], [(1, 0, DOWN)], Outcome.LOST, 30),
        (["gull: 2,0 L"], [], Outcome.LOST, 24),
        (["goal: survive", "round: 50"], [], Outcome.WON, 50),
        (["goal: survive", "gull: 2,0 L"], [], Outcome.LOST, 24),
        (["goal: bank 1", "crab: 2,0 R L giant"], [(1, 0, DOWN)], Outcome.WON, 43),
        (["goal: golden", "crab: 0,1 R L golden"], [], Outcome.WON, 18),
    ],
)
def test_goals(lines, solution, outcome, tick):
    puzzle = level(*lines)
    board = puzzle.play(solution)
    assert (puzzle.outcome(board), board.ticks) == (outcome, tick)
