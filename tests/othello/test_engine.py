"""The solver and the engine, against plain minimax."""

import _thread
import copy
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from othello import oracle
from othello.oracle import PASSING, WIPE_OUT, random_record

import tickboard
from tickboard import othello
from tickboard.core.kernel import kernel
from tickboard.core.records import U64, layout
from tickboard.othello import Game, GameRecord, Stone, levels, rules
from tickboard.othello.search import root, table, weights
from tickboard.othello.search.context import CERTAIN
from tickboard.othello.search.network import DISC, evaluate
from tickboard.othello.search.stability import stable_discs
from tickboard.othello.search.workspace import Workspace
from tickboard.play.jobs import cancellation, run_jobs


@pytest.fixture(scope="module")
def engine():
    return othello.Engine(table_mb=1)


@kernel
def estimate(address: U64, own: U64, other: U64) -> int:
    return evaluate(address, own, other)


@kernel
def stable(discs: U64, empty: U64) -> U64:
    return stable_discs(discs, empty, 0)


@kernel
def is_above(own: U64, other: U64, alpha: int) -> bool:
    """Bare alpha-beta to the end: no table, no order, no stable discs."""
    moves = rules.legal_moves(own, other)
    if not moves:
        if not rules.legal_moves(other, own):
            return rules.final_score(own, other) > alpha
        return not is_above(other, own, -alpha - 1)
    while moves:
        mover, waiter = rules.after_move(own, other, rules.last_square(moves))
        if not is_above(mover, waiter, -alpha - 1):
            return True
        moves = rules.without_last(moves)
    return False


def sides(game):
    return game._fields()[:2]


@pytest.mark.bounds
def test_every_move_of_small_endgames_matches_the_oracle(engine):
    for seed in range(280):
        cells, mover = oracle.scattered(seed, seed % 7)
        ranked = engine.rank(othello.parse_position(cells + mover), depth=64)
        wanted = oracle.move_scores(cells, mover) or {None: oracle.margin(cells, mover)}
        assert {move.action: move.score for move in ranked} == wanted
        assert [move.score for move in ranked] == sorted(wanted.values(), reverse=True)
        assert all(move.exact for move in ranked)


@pytest.mark.bounds
def test_larger_endgames_match_bare_alpha_beta(engine):
    games = [random_record(seed, 7 + seed % 8).end() for seed in range(48)]
    games += [othello.parse_position("".join(oracle.scattered(at, 7 + at % 7))) for at in range(70)]
    for game in games:
        solved = engine.solve(game)
        assert is_above(*sides(game), solved.score - 1)
        assert not is_above(*sides(game), solved.score)
        if not game.is_over():
            assert not is_above(*sides(GameRecord([solved.action], game).end()), -solved.score)


@pytest.mark.bounds
def test_guessed_cuts_and_a_crowded_table_never_change_an_exact_score(engine):
    for seed in range(6):
        state = random_record(seed, 18).end()
        (workspace := Workspace(weights.shipped(), 2**24)).begin()
        direct = root.Root(workspace, *sides(state), 1, None)
        direct.deepen(root.Stage(18, CERTAIN))
        assert engine.solve(state).score * DISC == direct.best()[0].score


@pytest.mark.bounds
@pytest.mark.parametrize("threads", [2, 5])
def test_threads_find_the_scores_of_one(engine, threads):
    team, helpers_nodes = othello.Engine(1, threads=threads), 0
    for seed in range(6):
        game = random_record(seed, 17 + seed % 2).end()
        alone, together = (each.rank(game, 2, depth=64) for each in (engine, team))
        assert [(move.score, move.exact) for move in together] == [(m.score, True) for m in alone]
        assert engine.solve(GameRecord([together[0].action], game).end()).score == -alone[0].score
        helpers_nodes += team._workspace.searches[1].nodes
    assert helpers_nodes > 0


def test_an_entry_that_is_half_written_is_not_believed():
    own, other = sides(random_record(0, 30).end())
    (workspace := Workspace(weights.shipped(), 2**16)).begin()
    workspace.search((own, other), -100, 100, 3, CERTAIN)
    assert root.remembered_move(workspace.buffers[0], own, other)[0] != rules.NO_MOVE
    entries = workspace._tables[: 2**16].view(layout(table.Entry))
    entries["facts"] = np.roll(entries["facts"], 1)
    assert root.remembered_move(workspace.buffers[0], own, other)[0] == rules.NO_MOVE


def test_a_search_by_time_builds_on_the_one_before():
    engine, game = othello.Engine(16, book=False), random_record(1, 16).end()
    first, second = (engine.search(game, time_limit=60) for _ in range(2))
    assert (first.exact, second.exact, second.score) == (True, True, first.score)
    assert second.nodes < first.nodes / 2


def test_the_line_of_an_exact_result_keeps_its_score(engine):
    lengths = []
    for seed in range(60):
        game = random_record(seed, 16 - seed % 8).end()
        solved = engine.solve(game)
        later = engine.solve(GameRecord(solved.line, game).end())
        lengths.append(len(solved.line))
        assert later.score == solved.score * (-1) ** len(solved.line)
    assert np.mean(lengths) > 5


def test_a_pass_and_a_finished_game(engine):
    last_square = othello.solve(othello.parse_position("-" + "X" * 62 + "O X"))
    assert (last_square.move, last_square.score, last_square.exact) == ("pass", 48, True)
    assert engine.search(GameRecord(PASSING).end(), depth=4).action == othello.PASS
    over = engine.search(GameRecord(WIPE_OUT).end())
    assert (over.move, over.score, over.exact) == (None, -64, True)


def test_it_sees_a_wipe_out(engine):
    found = engine.search(GameRecord(WIPE_OUT[:-2]).end(), depth=1)
    assert (found.move, found.score) == ("b2", 64)


def minimax(own, other, depth):
    moves = othello.Bitboard(rules.moves_of(own, other))
    if depth == 0 or not (moves or rules.moves_of(other, own)):
        return estimate(weights.shipped().block.ctypes.data, own, other)
    if not moves:
        return -minimax(other, own, depth)
    return max(-minimax(*rules.play(own, other, at.index), depth - 1) for at in moves)


@pytest.mark.bounds
def test_a_full_width_search_gives_the_minimax_score():
    for seed in range(8):
        own, other = sides(random_record(seed, 14 + 5 * seed).end())
        (workspace := Workspace(weights.shipped(), 2**16)).begin()
        search = root.Root(workspace, own, other, 1, None)
        for depth in (2, 4):
            search.deepen(root.Stage(depth, CERTAIN))
        assert search.best()[0].score == minimax(own, other, 4)


@pytest.mark.bounds
def test_the_evaluation_is_the_same_under_every_symmetry():
    for seed in range(40):
        cells, _ = oracle.scattered(seed, 1 + seed * 3 // 2)
        grid, scores = np.array(list(cells)).reshape(8, 8), set()
        for image in (np.rot90(side, turns) for side in (grid, grid.T) for turns in range(4)):
            game = othello.parse_position("".join(image.ravel()) + "X")
            scores.add(estimate(weights.shipped().block.ctypes.data, *sides(game)))
        assert len(scores) == 1


def test_the_evaluation_predicts_exact_scores(engine):
    games = [random_record(seed, 14).end() for seed in range(60)]
    exact = np.array([engine.solve(game).score for game in games])
    guessed = np.array([minimax(*sides(game), 0) / DISC for game in games])
    assert np.abs(exact - guessed).mean() < np.abs(exact).mean() / 2


def test_stable_discs_are_never_flipped():
    found = 0
    for seed in range(150):
        fixed = dict.fromkeys(Stone, 0)
        for game in random_record(seed).positions()[30:]:
            for stone in Stone:
                assert fixed[stone] & ~game.bits_for(stone) == 0
                fixed[stone] = stable(game.bits_for(stone).raw, game.empty_squares().raw)
                found += fixed[stone].bit_count() * (len(game.empty_squares()) == 10)
    assert found > 150 * 8


def test_a_search_by_depth_or_nodes_is_the_same_whatever_came_before(engine):
    game = GameRecord("f5d6c3d3c4f4").end()
    for limit in ({"depth": 9}, {"nodes": 3000}, {"nodes": 400_000}):
        first = engine.search(game, **limit)
        engine.search(game, depth=10)
        engine.rank(game, time_limit=0.01)
        again = copy.deepcopy(engine).search(game, **limit), engine.search(game, **limit)
        assert {(each.line, each.score, each.nodes) for each in again} == {
            (first.line, first.score, first.nodes)
        }
        assert first.depth == limit.get("depth", first.depth)
        assert 0 <= first.nodes - limit.get("nodes", first.nodes) < 1000


def test_a_level_stops_thinking_when_its_match_is_cancelled():
    def think(seat):
        cancellation().set()
        moves.append(levels.Level(60, 0)(tickboard.new("othello"), seat, 0))

    moves = []
    run_jobs(think, [0], lambda seat, result: None)
    assert moves[0] in (19, 26, 37, 44)


@pytest.mark.parametrize("threads", [1, 3])
def test_a_search_that_could_never_finish_stops_when_told(threads):
    engine = othello.Engine(1, threads=threads)
    assert engine.solve(Game(), node_limit=300_000).nodes < 310_000
    timed = engine.solve(Game(), time_limit=0.05)
    assert (timed.exact, timed.move in ("d3", "c4", "f5", "e6")) == (False, True)
    threading.Timer(0.05, (stop := threading.Event()).set).start()
    assert len(engine.rank(Game(), depth=60, stop=stop)) == 4
    threading.Timer(0.2, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        engine.solve(Game())
    assert engine.search(Game(), depth=6).depth == 6


@pytest.mark.parametrize(
    "limits", [{"depth": 0}, {"nodes": -1}, {"time_limit": 0}, {"time_limit": "1"}, {"also": 0}]
)
def test_bad_limits_are_refused(engine, limits):
    with pytest.raises(tickboard.InvalidArgument):
        engine.rank(Game(), **limits)
    with pytest.raises(tickboard.InvalidArgument):
        engine.search(othello.Board())


def match_margin(first, second, seed):
    game = tickboard.new("othello")
    tickboard.run(game, [first, second] if seed % 2 else [second, first], seed=seed)
    return game.position().margin() * (1 if seed % 2 else -1)


@pytest.mark.parametrize(
    ("stronger", "weaker"), [("beginner", "random"), ("easy", "beginner"), ("medium", "easy")]
)
def test_each_named_level_beats_the_one_below(stronger, weaker):
    assert sum(match_margin(stronger, weaker, seed) > 0 for seed in range(20)) >= 14


def test_a_level_plays_alike_on_any_thread_and_differently_by_seed():
    def play(seed):
        game = tickboard.new("othello")
        tickboard.run(game, "level6", seed=seed)
        return tuple(game.history())

    with ThreadPoolExecutor(2) as pool:
        games = list(pool.map(play, range(4)))
    assert games == [play(seed) for seed in range(4)]
    assert len(set(games)) > 1
    assert levels.level(1)(tickboard.new("othello"), 1, 0) is None


def test_analysis_finds_the_exact_losses(engine):
    record = random_record(5)
    reviews = othello.analyse(record, depth=2, exact_empties=10)
    solved = [review for review in reviews if review.exact]
    assert "".join(review.move for review in reviews) == record.moves
    assert all((review.loss > 0) == (review.best != review.move) for review in reviews)
    assert len(solved) == 10
    game = record.until(10).end()
    perfect = engine.solve(game).score * (1 if game.current_turn is Stone.BLACK else -1)
    given_away = sum(each.loss * (1 if each.player is Stone.BLACK else -1) for each in solved)
    assert perfect - given_away == record.margin == reviews[-1].black_score


def test_the_solver_takes_the_limits_of_the_puzzle_solvers():
    engine, game = othello.Engine(1), othello.Game()
    cut = engine.solve(game, node_limit=5000, time_limit=60)
    assert (cut.result, cut.exact) == ("unknown", False)
    assert cut.nodes == engine.search(game, nodes=5000).nodes < 6000
    assert engine.search(game, node_limit=5000).nodes == cut.nodes
    ending = othello.parse_position("-" + "X" * 62 + "O X")
    assert othello.solve(ending, node_limit=5000).result == "solved"
    with pytest.raises(tickboard.InvalidArgument, match="not both"):
        engine.search(game, nodes=1, node_limit=1)
