"""The registered game, its bots and its arenas."""

from collections import Counter

import numpy as np
import pytest
from beach.boards import DOWN, level

import tickboard
from tickboard.beach import (
    BeachGame,
    Board,
    CapPolicy,
    CrabKind,
    Direction,
    Handedness,
    Level,
    Outcome,
    Terrain,
    TileKind,
    generate_arena,
)
from tickboard.beach.rules.observation import Channel
from tickboard.testing import check_game


def test_actions_are_numbered_by_tile_and_op():
    game = BeachGame(level=level())
    assert game.info.num_actions == 61
    assert [game.action_name(n) for n in (7, 9, 60)] == ["1,0 D", "1,0 remove", "wait"]
    game.tick([game.parse_action(" 1, 0 d")])
    assert game.board.signpost_at(1, 0).dir is DOWN
    assert game.legal_actions(0)[:6] == [0, 1, 2, 3, 9, 10]
    game.tick([5 * 7])  # on the rock: ignored
    assert (game.ticks, game.board.signpost_count(0)) == (2, 1)


def test_a_puzzle_ends_at_its_goal_and_pays_the_points():
    game = BeachGame(level=level())
    game.advance(43, [(0, 0, 7)])
    assert (game.outcome(), game.rewards(), game.to_act()) == (Outcome.WON, [1], [])
    game.tick([0])
    assert (game.ticks, game.rewards(), game.legal_actions(0)) == (43, [0], [])


@pytest.mark.parametrize("options", [{"level": 9}, {"seats": 5}, {"arena": 3, "seats": 2}])
def test_other_boards_conform(options):
    check_game("beach", seeds=[2], ticks=60, **options)


def test_a_snapshot_fits_only_its_own_level():
    with pytest.raises(tickboard.InvalidArgument, match="same options"):
        BeachGame(level=1).restore(BeachGame(level=2).snapshot())


def test_a_snapshot_restores_after_the_buffer_grew():
    game = BeachGame()
    snapshot, before = game.snapshot(), game.state_hash()
    for _ in range(500):
        game.board.spawn_gull(0, 0, DOWN)
    game.restore(snapshot)
    assert game.state_hash() == before


@pytest.mark.bounds
def test_an_observation_counts_seats_from_the_observer():
    game = BeachGame(level=level("score: 0 300", "gull: 2,2 L"), seats=3)
    game.tick([None, None, 5 * 2 + DOWN])
    seen = game.observation(2)
    assert seen[1, 1, [Channel.TERRAIN, Channel.DETAIL, Channel.CASTLE_SCORE]].tolist() == [
        2,
        1,
        255,
    ]
    assert seen[0, 2, Channel.POST_DIR : Channel.POST_WEAR + 1].tolist() == [3, 1, 1]
    assert seen[0, 0, Channel.CRAB_POINTS + Direction.RIGHT] == 1
    assert seen[2, 2, Channel.GULLS + Direction.LEFT] == 1


def observed_from_the_view(view, seat):
    """The table of channels in docs/reference/beach-game.md, less the ground."""
    seen = np.zeros((view["width"] * view["height"], 17), int)
    for tile, owner in view["castles"]:
        seen[tile, 2:4] = (owner - seat) % view["seats"], view["scores"][owner]
    for tile, facing, owner, worn, _ in view["posts"]:
        seen[tile, 5:8] = "URDL".index(facing) + 1, (owner - seat) % view["seats"] + 1, worn + 1
    for _, kind, tile, facing, *_ in view["crabs"]:
        points = {"juvenile": 2, "giant": 10, "molting": 5, "golden": 50}.get(kind, 1)
        seen[tile, 8 + "URDL".index(facing)] += points
    for _, tile, facing, *_ in view["gulls"]:
        seen[tile, 12 + "URDL".index(facing)] += 1
    return seen.clip(0, 255)


@pytest.mark.bounds
@pytest.mark.parametrize(
    "size", [(3, 1), (9, 7), (8, 8), (13, 5), (16, 8), (43, 3), (16, 12), (19, 11), (37, 7)]
)
def test_observations_masks_and_the_oldest_signpost_on_boards_of_any_size(size):
    (width, height), rng = size, np.random.default_rng(0)
    board = Board(width, height, 1)
    board.set_tile(0, 0, TileKind.castle(0))
    board.set_tile(width - 1, height - 1, TileKind.castle(1))
    board.set_signpost_rule(3, CapPolicy.EVICT)
    game = BeachGame(level=Level.from_board(board, "Any size"), stop_at_goal=False)
    placed = [[], []]
    for step in range(60):
        seat, free = step % 2, set(range(1, width * height - 1)).difference(*placed)
        game.board.spawn_crab(1, 0, DOWN, Handedness.LEFT, CrabKind(step % 6))
        if free:
            tile = max(free) if step % 7 == 0 else int(rng.choice(sorted(free)))
            game.tick([None] * seat + [5 * tile + step % 4])
            placed[seat] = [*placed[seat], tile][-3:]
        free = set(range(1, width * height - 1)).difference(*placed)
        legal = [5 * tile + op for tile in free for op in range(4)] + [5 * width * height]
        assert game.legal_actions(seat) == sorted(legal + [5 * tile + 4 for tile in placed[seat]])
        shown = [2, 3, *range(5, 16)]
        seen, expected = game.observation(seat), observed_from_the_view(game.view(), seat)
        assert seen.reshape(-1, 17)[:, shown].tolist() == expected[:, shown].tolist()


def test_a_bot_refuses_another_game():
    with pytest.raises(tickboard.InvalidArgument, match="plays a BeachGame"):
        tickboard.bot("beach", "hard")(tickboard.new("othello"), 0, 0)


def wins(lineup, rounds, start):
    won = Counter()
    for seed in range(rounds):
        seated = lineup[seed % len(lineup) :] + lineup[: seed % len(lineup)]
        tickboard.run(game := start.restarted(seed), seated, seed=seed)
        won[seated[game.scores().index(max(game.scores()))]] += 1
    return won


@pytest.mark.parametrize("pair", [["hard", "normal"], ["normal", "easy"]])
def test_each_level_of_bot_beats_the_one_below(pair):
    won = wins(pair, 200, BeachGame(seats=2))
    assert won[pair[0]] > 3 * won[pair[1]]


@pytest.mark.bounds
def test_bots_play_alike_from_python_and_compiled_and_pay_for_travel():
    lineup, compiled, game = ["hard", "normal", "easy", "hard"], BeachGame(4), BeachGame(4)
    tickboard.run(compiled, lineup, seed=9, ticks=2000)
    players, journeys = [tickboard.bot("beach", name) for name in lineup], 0
    for _ in range(2000):
        actions = [player(game.clone(), seat, 9) for seat, player in enumerate(players)]
        for seat, (action, pace) in enumerate(zip(actions, (2, 3, 4, 2), strict=True)):
            if action is not None and (cursor := game.board.newest_signpost_of(seat)):
                x, y = game.board.coords(action // 5)
                tiles = abs(x - cursor[0]) + abs(y - cursor[1])
                assert tiles <= 1 or game.ticks - cursor[2] >= 8 + (tiles - 1) * pace
                assert action in game.legal_actions(seat)
                journeys += tiles > 1
        game.tick(actions)
    assert (game.state_hash(), journeys > 100) == (compiled.state_hash(), True)


def surroundings(board, seat):
    """How many steps from a seat's castle each kind of tile lies."""
    frontier = {board.index_of(*board.castle_of(seat))}
    seen, found, steps = set(frontier), Counter(), 0
    while frontier:
        steps += 1
        frontier = {
            board.step(tile, side)
            for tile in frontier
            for side in Direction
            if not board.wall_at(*board.coords(tile), side)
            and board.tile_at(*board.coords(tile)).terrain is not Terrain.ROCK
        } - seen
        seen |= frontier
        found.update((steps, board.tile_at(*board.coords(tile)).terrain) for tile in frontier)
    return found


@pytest.mark.parametrize("seats", range(2, 7))
def test_every_seat_of_an_arena_has_the_same_surroundings(seats):
    arenas = [generate_arena(seed, seats) for seed in range(4)] + [BeachGame(seats=seats).level]
    arenas.append(generate_arena(0, seats, {3: 18, 5: 30, 6: 18}.get(seats, 12), 8))
    assert len({arena.to_text() for arena in arenas[:4]}) == 4
    assert arenas[0] == generate_arena(0, seats)
    for board in (arena.board() for arena in arenas):
        first, *others = (surroundings(board, seat) for seat in range(seats))
        assert others == [first] * (seats - 1)
        assert first.total() == board.width * board.height - 1, "a tile is cut off"


def test_run_gives_each_bot_a_seat(cli):
    (row,) = cli("run", "beach", "--bots", "hard,easy", "--seed", 2, "--json").rows
    assert (row["ticks"], row["over"], row["bots"]) == (5400, True, ["hard", "easy"])


def test_a_games_board_keeps_its_size():
    for game in (BeachGame(), BeachGame().clone()):
        with pytest.raises(tickboard.InvalidArgument, match="another size"):
            game.board.clone_from(level().board())
        game.board.clone().clone_from(level().board())


def test_advance_takes_any_iterable():
    game = BeachGame()
    game.advance(3, ((step, 0, 5 * step) for step in range(3)))
    assert game.board.signpost_count(0) == 3


def test_render_counts_ticks_as_verify_does(cli, tmp_path):
    game = BeachGame(level=level("round: 500"), stop_at_goal=False)
    game.advance(100)
    tickboard.run(recorder := tickboard.Recorder(game), "idle", ticks=20)
    recorder.replay().save(replay := tmp_path / "late.replay")
    recorder.replay().play(5).save(save := tmp_path / "105.save")
    cli("render", replay, "--tick", 105, "-o", tmp_path / "a.png")
    cli("render", save, "-o", tmp_path / "b.png")
    assert (tmp_path / "a.png").read_bytes() == (tmp_path / "b.png").read_bytes()


@pytest.mark.parametrize(
    "actions", [[(3, 0, 0)], [(1, 0, 0), (0, 0, 0)], [(0, 4, 0)], [(0, -1, 0)], [(0, 0, 10**6)]]
)
def test_advance_refuses_a_bad_schedule_whole(actions):
    with pytest.raises(tickboard.TickboardError):
        (game := BeachGame()).advance(3, actions)
    assert game.ticks == 0
