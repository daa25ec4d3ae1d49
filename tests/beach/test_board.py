import copy
import json
import pickle

import pytest
from beach.boards import DOWN, LEFT, RIGHT, UP, random_board
from hypothesis import given
from hypothesis import strategies as st

from tickboard import FormatError, InvalidArgument, Rng
from tickboard.beach import (
    Board,
    CapPolicy,
    CrabKind,
    Handedness,
    PlayerAction,
    TideEvent,
    TileKind,
)

pytestmark = pytest.mark.bounds
COMMON = Handedness.LEFT, CrabKind.COMMON


def test_a_new_board():
    board = Board.new(4, 3, 9)
    assert (board.width, board.height, board.seed, board.ticks) == (4, 3, 9, 0)
    assert (board.wrap, board.events_enabled, board.castle_raids) == (False, False, True)
    assert (board.gull_period, board.round_length, board.remaining_ticks()) == (0, None, None)
    assert (board.lure(), board.last_event(), board.in_surge()) == (None, None, False)
    assert (board.signpost_rule(), board.seats_in_play()) == ((3, CapPolicy.EVICT), 0)
    assert list(board.tiles())[5] == (1, 1, TileKind.SAND)
    assert [board.wall_at(0, 0, side) for side in (UP, RIGHT, DOWN, LEFT)] == [1, 0, 0, 1]
    assert (board.coords(7), board.coords_u8(7), board.index_of(3, 1)) == ((3, 1), (3, 1), 7)


def test_walls_are_shared_across_the_seam_too():
    board = Board(3, 2)
    assert (board.step(0, LEFT), board.step(0, DOWN)) == (None, 3)
    board.set_wrap(True)
    assert (board.step(0, LEFT), board.wall_at(0, 0, LEFT)) == (2, False)
    board.set_wall(0, 0, LEFT, True)
    board.set_wall(1, 0, DOWN, True)
    assert (board.wall_at(2, 0, RIGHT), board.wall_at(1, 1, UP)) == (True, True)
    board.spawn_crab(2, 0, RIGHT, *COMMON)
    assert board.crabs()[0].dir is UP


def test_castles():
    board = Board(4, 1)
    for x, owner in enumerate((3, 1, 3)):
        board.set_tile(x, 0, TileKind.castle(owner))
    assert (board.castle_owners(), board.castle_seats(), board.seats_in_play()) == ([3, 1, 3], 2, 4)
    assert [board.castle_of(seat) for seat in (3, 0, 6)] == [(0, 0), None, None]
    board.set_tile(0, 0, spawner := TileKind.spawner(LEFT, 7))
    assert (board.castle_of(3), board.tile_at(0, 0)) == ((2, 0), spawner)
    board.set_score(1, 8)
    board.set_score(6, 9)
    assert board.scores() == [0, 8, 0, 0, 0, 0]


def test_signposts_under_evict():
    board = Board(6, 1)
    for x in (3, 1, 2, 4):
        assert board.place_signpost(0, x, 0, UP)
        board.tick_idle()
    assert (board.signpost_at(3, 0), board.signpost_count(0)) == (None, 3)
    assert (board.first_signpost_of(0), board.newest_signpost_of(0)) == ((1, 0), (4, 0, 3))
    assert board.signpost_fade(board.signpost_at(1, 0)) == pytest.approx(0.99)
    assert not board.place_signpost(0, 1, 0, DOWN)
    assert not board.out_of_signposts(0, 0, 0)
    assert [board.remove_signpost(seat, 1, 0) for seat in (1, 0, 0)] == [False, True, False]
    board.set_signpost_rule(1, CapPolicy.EVICT)
    assert (board.place_signpost(0, 0, 0, UP), board.signpost_count(0)) == (True, 2)


def test_signposts_under_reject():
    board = Board(3, 1)
    board.set_tile(2, 0, TileKind.POOL)
    board.set_signpost_rule(1, CapPolicy.REJECT)
    assert board.place_signpost(5, 0, 0, UP)
    assert [board.out_of_signposts(5, x, 0) for x in range(4)] == [False, True, False, False]
    assert [board.can_place_signpost(seat, 1, 0) for seat in (4, 5, 6, -1)] == [True] + [False] * 3
    assert board.signpost_fade(board.signpost_at(0, 0)) == 1


def test_creatures_can_be_put_down_and_taken_away():
    board = Board(3, 1)
    board.set_tile(2, 0, TileKind.KELP)
    for x in (0, 1, 0, 2):
        board.spawn_crab(x, 0, RIGHT, *COMMON)
    for x in (0, 1):
        board.spawn_gull(x, 0, RIGHT)
    board.remove_crabs_at(0, 0)
    board.remove_gulls_at(0, 0)
    assert ([c.id for c in board.crabs()], [g.id for g in board.gulls()]) == ([1, 3], [1])
    assert (board.crabs_spawned(), board.crabs_banked(), board.golden_banked()) == (4, 0, 0)
    assert [board.gull_may_stand(x, 0) for x in range(4)] == [True, True, False, False]


def test_the_round_freezes_but_direct_calls_still_work():
    board = Board(2, 2)
    board.set_round_length(901)
    board.tick_idle()
    assert (board.in_surge(), board.remaining_ticks(), board.round_over()) == (True, 900, False)
    board.set_round_length(1)
    board.tick([PlayerAction.place(0, 0, UP)])
    assert (board.round_over(), board.ticks, board.signpost_count(0)) == (True, 1, 0)
    board.force_lure(4)
    board.force_tide_event(TideEvent.GULL_MANIA, 0)
    assert (board.lure(), board.last_event()) == ((4, 300), (TideEvent.GULL_MANIA, 1))


@pytest.mark.parametrize(
    "misuse",
    [
        lambda board: Board(0, 1),
        lambda board: Board(1, 256),
        lambda board: Board(1, 1, 2**64),
        lambda board: board.tile_at(2, 0),
        lambda board: board.wall_at(0, -1, UP),
        lambda board: board.signpost_at(0, 2),
        lambda board: board.set_wall(0, 0, 4, True),
        lambda board: board.set_tile(0, 0, "rock"),
        lambda board: board.set_tile(0, 0, TileKind.castle(6)),
        lambda board: board.set_tile(0, 0, TileKind.spawner(UP, 0)),
        lambda board: board.step(4, UP),
        lambda board: board.spawn_crab(1, 1, UP, *COMMON),
        lambda board: board.spawn_crab(0, 0, Handedness.LEFT, UP, CrabKind.COMMON),
        lambda board: board.spawn_gull(1, 1, UP),
        lambda board: board.force_lure(6),
        lambda board: board.force_tide_event(8, 0),
        lambda board: board.set_signpost_rule(0, CapPolicy.EVICT),
        lambda board: board.set_score(0, 2**32),
        lambda board: board.set_gull_period(-1),
        lambda board: board.place_signpost(0, 0.5, 0, UP),
        lambda board: board.tick([None] * 7),
        lambda board: board.tick([PlayerAction.place(0, 0, UP), 3]),
    ],
)
def test_bad_arguments_change_nothing(misuse):
    board = Board(2, 2)
    board.set_tile(1, 1, TileKind.ROCK)
    before = board.to_snapshot()
    with pytest.raises(InvalidArgument):
        misuse(board)
    assert board.to_snapshot() == before


def busy_board():
    board = random_board(Rng(11))
    board.set_round_length(None)
    for tick in range(60):
        board.tick([PlayerAction.place(tick % board.width, 0, DOWN)])
    board.force_tide_event(TideEvent.MONOPOLY, 1)
    board.force_tide_event(TideEvent.GULL_MANIA, 1)
    board.force_tide_event(TideEvent.SLOW_DOWN, 1)
    board.force_lure(0)
    return board


def test_copies_are_independent_and_have_the_same_future():
    board, other = busy_board(), Board(1, 1)
    other.clone_from(board)
    copies = [board.clone(), copy.copy(board), pickle.loads(pickle.dumps(board)), other]
    for twin in [board, *copies]:
        for _ in range(400):
            twin.tick_idle()
        assert twin.to_snapshot() == board.to_snapshot()


def test_the_hash_leaves_out_only_the_seed_and_the_notes():
    fields = json.loads(busy_board().to_snapshot())
    numbers = "seed tick gull_period spawned gulls_spawned next_seq lure_cooldown"
    changes = [{name: fields[name] + 1} for name in numbers.split()]
    changes += [{name: not fields[name]} for name in ("events", "raids")]
    changes += [{name: None} for name in ("lure", "mania", "tempo", "last_event")]
    changes += [{"round": 7}, {"rule": ["evict", 9]}, {"rng": "0" * 16}, {"posts": []}]
    hashes = [Board.parse_snapshot(json.dumps(fields | change)).state_hash() for change in changes]
    assert (hashes[0], len(set(hashes))) == (busy_board().state_hash(), len(changes))


def test_a_snapshot_needs_every_line():
    lines = busy_board().to_snapshot().splitlines()
    for index in range(len(lines)):
        with pytest.raises(FormatError):
            Board.parse_snapshot("\n".join(lines[:index] + lines[index + 1 :]))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"colour": 1}, "unknown field `colour`"),
        ({"format": "beach-snapshot-v2"}, "v2"),
        ({"width": 0}, "width"),
        ({"height": 100}, "height"),
        ({"seed": 2**64}, "seed"),
        ({"rule": ["evict", 0]}, "evict 0"),
        ({"crabs": [[0, "common", 9999, "U", 0, "L"]]}, "off the board"),
        ({"crabs": [[0, "hermit", 0, "U", 0, "L"]]}, "hermit"),
        ({"crabs": [[0, "common", 0, "U", 0, "L"]] * 2}, "ascending"),
        ({"gulls": [[0, 0, "U", 0, "L", 2, 9]], "gulls_spawned": 1}, "in flight"),
        ({"posts": [[0, "U", 0, 0, 61, 0]]}, "future"),
        ({"banked": 10**6}, "more crabs"),
        ({"last_event": ["flood", 0]}, "flood"),
    ],
)
def test_an_impossible_snapshot_says_why(change, cause):
    with pytest.raises(FormatError, match=cause):
        Board.parse_snapshot(json.dumps(json.loads(busy_board().to_snapshot()) | change))


@given(st.data())
def test_any_edit_of_a_snapshot_is_refused_or_playable(data):
    text = busy_board().to_snapshot()
    at = data.draw(st.integers(0, len(text)))
    edited = text[:at] + data.draw(st.text('0123456789-|+ #"LRé,[]', max_size=3)) + text[at + 1 :]
    try:
        board = Board.parse_snapshot(edited)
    except FormatError:
        return
    assert json.loads(board.to_snapshot()) == json.loads(edited)
    for _ in range(40):
        board.tick_idle()
    assert Board.parse_snapshot(board.to_snapshot()).state_hash() == board.state_hash()
