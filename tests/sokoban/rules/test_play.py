import pickle
import random

import numpy as np
import pytest
from sokoban.oracle import LETTERS, Oracle, random_level

import tickboard
from tickboard import FormatError, IllegalAction, InvalidArgument, TickboardWarning
from tickboard.sokoban import (
    Direction,
    IllegalMove,
    Level,
    Play,
    SokobanGame,
    SokobanPlus,
    WrongCase,
    check,
    generate,
)
from tickboard.testing import check_game

board = Level.from_text
ROOM = board("#######|#     #|# $ . #|#@    #|# $ . #|#     #|#######")
TWO_PUSHERS = board("#########|#@$.#.$@#|#########")
CORRIDOR = board("######|#@$ .#|######")


@pytest.mark.bounds
@pytest.mark.parametrize("tiling", LETTERS)
def test_random_games_match_the_oracle_and_undo_exactly(tiling):
    for seed in range(25):
        level = random_level(seed, tiling, (6, 4), 3, 1 + seed % 3, seed % 2, walls=0.1)
        oracle, game, rng = Oracle(level), SokobanGame(level=level), random.Random(seed)
        position, letters, states = oracle.start, LETTERS[tiling], [game.dump_state()]
        while len(states) < 40 and not game.is_over():
            moves = [(p, letter) for p in range(len(position[0])) for letter in letters]
            legal = [n for n, move in enumerate(moves) if oracle.move(position, *move)]
            assert game.legal_actions(0) == legal
            game.tick([action := rng.choice(legal)])
            position, _ = oracle.move(position, *moves[action])
            assert tuple(pusher.position for pusher in game.pushers()) == position[0]
            assert {(b.position, b.tag) for b in game.boxes()} >= position[1]
            assert game.scores() == [len(position[1] & oracle.goals)]
            assert game.is_solved() == (position[1] == oracle.goals and game.pushes > 0)
            states.append(game.dump_state())
        again = Play(level)
        again.play(game.lurd())
        assert (str(again), again.moves, again.pushes) == (str(game), game.moves, game.pushes)
        for state in states[-2::-1]:
            assert game.undo()
            assert game.dump_state() == state
        assert not game.undo()
        while game.redo():
            pass
        assert game.dump_state() == states[-1]


@pytest.mark.bounds
@pytest.mark.parametrize(
    "options",
    [
        {"level": 10},
        {"level": 14, "reverse": True},
        {"tessellation": "octoban", "allow_blocked": True},
        {"levels": [TWO_PUSHERS, ROOM], "reverse": True},
        {"level": random_level(1, "hexoban", pushers=3, tagged=True)},
    ],
)
def test_conformance(options):
    check_game("sokoban", ticks=25, **options)


def test_the_seed_picks_among_levels_of_mixed_sizes():
    game = SokobanGame(levels=[CORRIDOR, ROOM, TWO_PUSHERS])
    assert (game.info.observation_shape, game.info.num_actions) == ((4, 7, 9), 8)
    assert [game.restarted(seed).level for seed in (0, 4, 2**64 - 2)] == [
        CORRIDOR,
        ROOM,
        TWO_PUSHERS,
    ]
    walls, goals, boxes, pushers = game.observation(0)
    assert np.argwhere(walls == 0).tolist() == [[1, 1], [1, 2], [1, 3], [1, 4]]
    assert [np.argwhere(plane).tolist() for plane in (goals, boxes, pushers)] == [
        [[1, 4]],
        [[1, 2]],
        [[1, 1]],
    ]


def test_rewards_are_boxobans():
    game, rewards = SokobanGame(level=board("########|#@$. $.#|#      #|########")), []
    for letter in "rrd":
        game.tick([game.parse_action(letter)])
        rewards += game.rewards()
    assert rewards == [0.9, -1.1, -0.1]
    game = SokobanGame(level=CORRIDOR)
    game.play("RR")
    assert (game.rewards(), game.is_over()) == ([10.9], True)
    with pytest.raises(IllegalAction, match="over"):
        game.tick([0])


def test_a_blocked_step_can_waste_a_turn():
    game = SokobanGame(level=CORRIDOR, allow_blocked=True)
    assert game.legal_actions(0) == [0, 1, 2, 3]
    game.tick([game.parse_action("u")])
    assert (game.ticks, game.moves, game.rewards(), game.lurd()) == (1, 0, [-0.1], "")


def test_the_hash_is_of_the_position_alone():
    game = SokobanGame(level=ROOM)
    start = game.state_hash()
    game.play("rl")
    assert game.state_hash() == start
    game.play("u")
    assert game.state_hash() != start
    assert pickle.loads(pickle.dumps(game)).moves == 3


def test_a_pusher_that_cannot_move_has_lost():
    game = SokobanGame(level=board("#######|#@$$..#|#######"))
    assert (game.is_over(), game.is_solved()) == (True, False)


def test_levels_that_cannot_be_played_are_named(tmp_path):
    (path := tmp_path / "two.xsb").write_text("######\n#@$$.#\n######\n\n" + str(ROOM))
    with pytest.warns(TickboardWarning, match="level 1 can't be played: it has 2 boxes, 1 goal"):
        assert tickboard.new("sokoban", file=path).level.tiles == ROOM.tiles
    with pytest.raises(InvalidArgument, match="level 1 can't be played"):
        tickboard.new("sokoban", file=path, level=1)
    with pytest.raises(InvalidArgument, match="from 1 to 2"):
        tickboard.new("sokoban", file=path, level=3)


def test_boxes_keep_their_ids_and_tags():
    play = Play(board(ROOM.rows(), sokoban_plus=SokobanPlus([1, 2], [2, 1])))
    play.play("uRRurDD")
    assert play.boxes() == [(1, (4, 4), 1), (2, (2, 4), 2)]


def test_walking_and_pushing_by_the_shortest_path():
    play = Play(ROOM)
    assert play.walk_to((5, 3)) == "rrrr"
    assert play.push_to((2, 2), (4, 2)) == "lllluRR"
    assert play.push_to((2, 4), (2, 4)) == ""
    for impossible in (
        lambda: play.walk_to((0, 0)),
        lambda: play.walk_to((2, 4)),
        lambda: play.walk_to((70, 0)),
        lambda: play.push_to((3, 3), (4, 4)),
        lambda: play.push_to((2, 4), (4, 2)),
    ):
        with pytest.raises(IllegalAction):
            impossible()
    assert play.lurd() == "rrrrlllluRR"


@pytest.mark.parametrize("tiling", LETTERS)
def test_a_box_route_is_as_short_as_any(tiling):
    for seed in range(25):
        level = random_level(seed, tiling, (6, 4), boxes=1, walls=0.12)
        oracle, play = Oracle(level), Play(level)
        ring, seen, moves = {oracle.start}, set(), 0
        while ring and all(boxes != oracle.goals for _, boxes in ring):
            seen |= ring
            ring = {after for position in ring for after, _ in oracle.successors(position)} - seen
            moves += 1
        ends = [cell for cell, _ in (*oracle.start[1], *oracle.goals)]
        if ring:
            assert len(play.push_to(*ends)) == moves
        else:
            with pytest.raises(IllegalAction):
                play.push_to(*ends)


def test_a_star_leaves_the_rest_to_redo():
    play = Play(CORRIDOR)
    play.play("R*R")
    assert (play.moves, play.redo(), play.is_solved(), play.redo()) == (1, True, True, False)
    play.undo()
    play.move(Direction.L)
    assert not play.redo()


def test_refused_moves_change_nothing():
    play = Play(CORRIDOR)
    for moves, error, step in (
        ("RRR", IllegalMove, 3),
        ("Rr", WrongCase, 2),
        ("[]", IllegalMove, 1),
    ):
        with pytest.raises(error) as caught:
            play.play(moves)
        assert (caught.value.step, play.lurd(), str(play)) == (step, "", str(CORRIDOR))
    with pytest.raises(InvalidArgument, match="no direction"):
        play.move(Direction.NE)


@pytest.mark.parametrize(
    "moves", ["rx", "n", "2", "0r", "(r", "{r", "{R}", "[{r}]", "r*r*", "9999999r"]
)
def test_malformed_moves(moves):
    with pytest.raises(FormatError):
        check(ROOM, moves)


def test_changing_pusher():
    play = Play(TWO_PUSHERS)
    play.select(2)
    play.move("l")
    play.select(1)
    play.move("r")
    assert play.lurd() == "{rrrrrr}L{lllll}R"
    assert check(TWO_PUSHERS, "{}R{5r}L") == ("solved", 2, 2, None, "")
    assert check(TWO_PUSHERS, "R{r}L")[:4] == ("illegal", 1, 1, 2)
    assert check(TWO_PUSHERS, "{9l9r}").result == "illegal"


def test_reverse_play():
    play = Play(CORRIDOR, reverse=True)
    play.jump((3, 1))
    play.move("l", pull=True)
    with pytest.raises(IllegalAction):
        play.jump((1, 1))
    assert play.push_to((3, 1), (2, 1)) == "L"
    assert (play.is_solved(), play.lurd(), play.moves) == (True, "[rr]LL", 2)
    assert check(CORRIDOR, "[]rrl").result == "unsolved"
    assert check(CORRIDOR, "[]R").result == "illegal"


def test_a_reverse_game_must_jump_off_a_box_and_end_on_the_right_side():
    covered = board("######|#+$  #|#    #|######")
    assert check(covered, "[]d").result == "illegal"
    assert check(covered, "[r]R")
    assert check(board("######|#.$ @#|######"), "[ll]R")
    assert check(board("#######|#@.$  #|#######"), "[rr]R").result == "unsolved"


@pytest.mark.parametrize("tiling", LETTERS)
def test_a_solution_played_backward_is_a_reverse_solution(tiling):
    level = generate(3, tessellation=tiling)
    forward, backward = Play(level), Play(level, reverse=True)
    forward.play(moves := tickboard.sokoban.solve(level).solution)
    if (end := forward.pushers()[0].position) != backward.pushers()[0].position:
        backward.jump(end)
    backward.play(moves[::-1].translate(str.maketrans("lrudnsweLRUDNSWE", "rldusnewRLDUSNEW")))
    assert backward.is_solved()
    assert check(level, backward.lurd())


def test_deadlock_warnings_come_and_go():
    play = Play(ROOM)
    assert play.deadlock() is None
    play.play("rU")
    assert play.deadlock() == ("dead cell", [9])
    play.undo()
    assert play.deadlock() is None
    assert Play(board("######|#@$ .#|#    #|######"), reverse=True).deadlock() is None
    assert Play(board("#######|#. @ $#|#######"), reverse=True).deadlock().kind == "dead cell"


@pytest.mark.parametrize("tiling", LETTERS)
def test_pictures_show_moves_and_the_overlay(tiling):
    play = Play(level := generate(1, tessellation=tiling))
    start = play.picture().tobytes()
    play.play(tickboard.sokoban.solve(level).solution)
    assert len({start, play.picture().tobytes(), level.picture(overlay=True).tobytes()}) == 3
