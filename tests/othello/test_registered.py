"""`OthelloGame`, beyond what the conformance suite asks of every game."""

import numpy as np
import pytest
from othello.oracle import PASSING, WIPE_OUT, random_record

import tickboard
from tickboard import othello
from tickboard.core.compiled import IDLE, Status
from tickboard.testing import check_game


def played(actions):
    game = tickboard.new("othello")
    for ply, action in enumerate(actions):
        game.tick([None] * (ply % 2) + [action])
    return game


def test_undo_goes_back_through_moves_and_passes():
    actions = othello.GameRecord(PASSING + "c5").actions
    game = played(actions)
    twin = game.clone()
    assert game.history() == list(actions)
    for done in reversed(range(len(actions))):
        game.undo()
        assert game.dump_state() == played(actions[:done]).dump_state()
    assert (game.can_undo(), twin.can_undo(), twin.ticks) == (False, True, 10)
    with pytest.raises(tickboard.IllegalAction, match="no move to undo"):
        game.undo()
    twin.restore(twin.snapshot())
    assert twin.history() == []


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        ([0], "a1 is illegal for Black, who has d3 c4 f5 e6"),
        ([64], "pass is illegal"),
        ([65], "from 0 to 64"),
        ([-1], "from 0 to 64"),
        ([2**70], "from 0 to 64"),
        ([37.0], "whole number"),
        ([othello.Position("h8")], "whole number"),
        ([None, 37], "seat 0 is to act"),
        ([37, 45], "seat 0 is to act"),
    ],
)
def test_a_refusal_says_why_and_changes_nothing(actions, message):
    game = tickboard.new("othello")
    with pytest.raises(tickboard.IllegalAction, match=message):
        game.tick(actions)
    assert (game.dump_state(), game.history()) == (played([]).dump_state(), [])


def test_actions_may_come_from_numpy():
    game = tickboard.new("othello")
    game.tick(np.array([37]))
    game.tick((None, np.int8(45)))
    assert game.history() == [37, 45]
    assert game.legal_actions(np.int64(0)) == game.view()["legal"]


def test_the_end_of_a_wipe_out():
    game = played(othello.GameRecord(WIPE_OUT).actions)
    assert (game.scores(), game.rewards(), game.to_act()) == ([64, 0], [1, -1], [])
    assert (game.view()["discs"], game.view()["winner"]) == ([13, 0], 0)
    assert game.legal_actions(0) == game.legal_actions(1) == []
    with pytest.raises(tickboard.IllegalAction, match="the game is over"):
        game.tick([None, 64])


def test_two_routes_to_a_position_hash_alike():
    first, second = (played(othello.GameRecord(moves).actions) for moves in ("d3c3c4", "c4c3d3"))
    assert first.state_hash() == second.state_hash()
    turned = othello.format_position(first.position())[:-1] + "X"
    assert tickboard.new("othello", position=turned).state_hash() != first.state_hash()


def test_it_starts_from_a_transcript_a_position_or_a_file(tmp_path):
    (path := tmp_path / "games.txt").write_text(f"f5\n{PASSING}\n")
    game = tickboard.new("othello", file=path, level=2)
    assert game.legal_actions(0) == [othello.PASS]
    assert game.options == tickboard.new("othello", moves=PASSING).options
    check_game("othello", seeds=[0], **game.options)
    for options in ({"level": 2}, {"file": path, "level": 3}, {"position": "X"}, {"moves": "a1"}):
        with pytest.raises(tickboard.TickboardError):
            tickboard.new("othello", **options)


@pytest.mark.bounds
def test_the_kernels_masks_and_refusals():
    game, mask, rewards = tickboard.new("othello"), np.ones(65, bool), np.zeros(2, np.float32)
    kernels, tables, state = game._kernels, game._tables, game._buffer.copy()
    for action in [*othello.GameRecord(PASSING + "c5").actions, None]:
        assert kernels.to_act(state, tables) == 1 << game.to_act()[0]
        for seat in (0, 1):
            kernels.legal_mask(state, tables, seat, mask)
            assert mask.nonzero()[0].tolist() == game.legal_actions(seat)
            for wrong in set(range(-3, 70)) - {IDLE, *game.legal_actions(seat)}:
                codes = np.roll(np.array([wrong, IDLE], np.int32), seat)
                assert kernels.tick(state, tables, codes, rewards) == Status.ILLEGAL
        assert state.tobytes() == game._buffer.tobytes()
        game.tick([None] * game.to_act()[0] + [action])
        state = game._buffer.copy()


def test_the_picture_shows_each_disc():
    game = played(random_record(2, empties=20).actions)
    picture = game.picture().convert("L")
    for square, mark in enumerate(game.view()["board"]):
        at = [52 * (1.05 + part) + 12 for part in (square % 8, square // 8)]
        assert "X-O"[int(np.digitize(picture.getpixel(at), [50, 200]))] == mark
