import threading
import time
from collections import Counter

import numpy as np
import pytest
from lab.games import LEVELS, Noughts
from lab.test_match import OWN, by_bot, numbers
from scipy import stats
from support import EXAMPLES, FIXTURES

import tickboard
from tickboard import FormatError, InvalidArgument, TickboardError, lab
from tickboard.play.ratings import elo_ratings
from tickboard.play.statistics import mean_with_interval

OLD = ["random", "mcts-5"]


def lineups(results):
    return Counter("/".join(sorted(result.bots)) for result in results)


@pytest.mark.parametrize("seed", [0, 2**64 - 1])
def test_every_call_of_a_users_bot_has_its_own_seed(seed):
    seeds = []

    def spy(game, seat, given):
        seeds.append(given)
        return game.legal_actions(seat)[0]

    tickboard.run(tickboard.new("beach", seed), [spy], seed=seed, ticks=50)
    assert len({seed, *seeds}) == 201
    assert max(seeds).bit_length() == (48 if seed else 32)
    seeds.clear()
    result = lab.match("othello", [spy], 1, seed=seed).results[0]
    assert len({result.seed, *seeds}) == result.ticks + 1


def test_a_released_file_takes_a_new_bot_and_plays_only_its_games(tmp_path):
    stored = (FIXTURES / "v1" / "match.jsonl").read_bytes()
    (path := tmp_path / "league.jsonl").write_bytes(stored)
    report = lab.match("othello", ["mcts-9", *OLD], 12, output=path)
    assert path.read_bytes().startswith(stored)
    assert lineups(report.results[4:]) == {"mcts-9/random": 4, "mcts-5/mcts-9": 4}
    assert [standing.games for standing in report.standings] == [8, 8, 8]
    assert path.read_bytes() == (FIXTURES / "league.jsonl").read_bytes()
    assert lab.match("othello", [*OLD, "mcts-9"], 12, output=path).results == report.results
    later = lab.match("othello", [*OLD, "mcts-9", "mcts-2"], 36, output=path).results
    assert set(lineups(later).values()) == {6}
    assert len({(result.seed, *result.bots) for result in later}) == 36
    assert numbers(path) == list(range(1, 37))
    with pytest.raises(FormatError, match="games of 'mcts-2', which is not among"):
        lab.match("othello", [*OLD, "mcts-9"], output=path)
    with pytest.raises(FormatError, match="another match"):
        lab.match("othello", [*OLD, "mcts-9", "mcts-2"], output=path, seed=1)


def test_a_league_with_games_missing_resumes_to_the_same_file(tmp_path):
    path = tmp_path / "league.jsonl"
    lines = (whole := (FIXTURES / "league.jsonl").read_bytes()).splitlines(keepends=True)
    path.write_bytes(b"".join(lines[:4] + lines[:4:-3]))
    lab.match("othello", [*OLD, "mcts-9"], 12, output=path, threads=3)
    assert path.read_bytes() == whole


def test_a_newcomer_to_a_game_for_one_has_the_others_seeds(tmp_path):
    settings = {"ticks": 12, "levels": LEVELS}
    lab.match("sokoban", OLD, 6, output=tmp_path / "r", **settings)
    grown = lab.match("sokoban", [*OLD, "mcts"], 9, output=tmp_path / "r", **settings)
    assert grown.standings == lab.match("sokoban", [*OLD, "mcts"], 9, **settings).standings


def test_a_gauntlet_and_an_anchor(cli, tmp_path):
    arguments = "match", "othello", "--games", 8, "-o", tmp_path / "r", "--anchor", "random"
    done = cli(*arguments, "--bots", "random,mcts-5,mcts-30", "--gauntlet", "mcts-30", "--json")
    rows = {row["bot"]: row for row in done.rows}
    assert [rows[name]["games"] for name in ("mcts-30", *OLD)] == [8, 4, 4]
    assert [rows["random"][f"elo{end}"] for end in ("", "_low", "_high")] == [0, 0, 0]
    more = "--bots", "random,mcts-5,mcts-30,mcts-3", "--gauntlet", "mcts-3", "--rank-by", "score"
    assert cli(*arguments, *more).code == 0
    assert numbers(tmp_path / "r") == list(range(1, 17))
    for wrong in ({"gauntlet": "nobody"}, {"anchor": "nobody"}, {"rank_by": "luck"}):
        with pytest.raises(InvalidArgument, match="unknown"):
            lab.match("othello", OLD, **wrong)


def test_anchored_intervals_are_those_of_the_gap():
    anchor, other = elo_ratings(np.array([[0, 25.0], [75, 0]]), anchor=0)
    assert anchor == (0, 0, 0)
    error = 400 / np.log(10) / np.sqrt(75.5 * 25.5 / 101)
    assert other.high - other.elo == pytest.approx(1.96 * error, rel=1e-3)


@pytest.mark.parametrize("count", [2, 3, 4, 30])
def test_a_mean_scores_interval_is_students(count):
    pairs = np.random.default_rng(count).normal(size=(count, 2))
    mean, low, high = mean_with_interval(pairs.tolist())
    expected = stats.ttest_1samp(pairs.mean(1), 0).confidence_interval()
    assert (mean, high - low) == pytest.approx((pairs.mean(), np.ptp(expected)), rel=0.01)


def test_ranking_by_score_counts_the_margin():
    bots = {"wild": lambda *_: 1, "sound": lambda game, seat, _: int(game.view(seat)["card"] > 0)}
    kuhn = f"{EXAMPLES / 'kuhn.py'}:Kuhn"
    assert lab.match(kuhn, bots, 400, rank_by="score").standings[0].bot == "sound"
    bots["quitter"] = lambda *_: None
    assert lab.match(kuhn, bots, 600, rank_by="score").standings[-1].bot == "quitter"


def test_a_late_bot_forfeits_and_is_stopped(monkeypatch):
    def endless(game, seat, seed):
        while game.ticks > 1:
            pass
        return game.legal_actions(seat)[0]

    def slow_to_load(game, seat, seed):
        if not loaded:
            time.sleep(0.5)
        loaded.append(threading.current_thread())
        return game.legal_actions(seat)[0]

    loaded, before = [], set(threading.enumerate())
    report = lab.match(Noughts, [endless, slow_to_load], 2, move_time_limit=0.3)
    assert {result.reason for result in report.results} == {"it took more than 0.3 s for a move"}
    assert (by_bot(report)["endless"].forfeits, by_bot(report)["slow_to_load"].wins) == (2, 2)
    for thread in set(threading.enumerate()) - before:
        thread.join(10)
        assert not thread.is_alive()


@pytest.mark.parametrize("contents", ["", "\n\n"], ids=["as it was", "rewritten"])
def test_a_file_has_one_match_at_a_time(tmp_path, contents):
    (path := tmp_path / "results.jsonl").write_text(contents)
    bots = ["random", f"{OWN}:lowest"]

    def intrude(done):
        with pytest.raises(TickboardError, match="another match is writing"):
            lab.match("othello", bots, 4, output=path)

    lab.match("othello", bots, 4, output=path, progress=intrude)
    lab.match("othello", bots, 6, output=path)
    assert numbers(path) == list(range(1, 7))
    assert list(tmp_path.iterdir()) == [path]
