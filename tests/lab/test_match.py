import json
import os
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from lab.games import LEVELS, Noughts
from support import EXAMPLES, FIXTURES

import tickboard
from tickboard import FormatError, InvalidArgument, TickboardWarning, lab
from tickboard.lab.tournament.schedule import Schedule
from tickboard.play.jobs import run_jobs, stop_if_cancelled
from tickboard.play.ratings import elo_ratings

OWN = Path(__file__).with_name("bots.py")
PIG = f"{EXAMPLES / 'pig.py'}:Pig"
THREE = ["random", f"{OWN}:lowest", "mcts-10"]


def by_bot(report):
    return {standing.bot: standing for standing in report.standings}


def numbers(path):
    return [json.loads(line)["number"] for line in path.read_text().splitlines()]


@pytest.mark.parametrize(("bots", "seats"), [(2, 2), (5, 2), (3, 1), (2, 4), (3, 4), (5, 3)])
def test_a_round_gives_every_bot_every_seat_with_paired_seeds(bots, seats):
    schedule = Schedule(bots, seats, seed=1)
    fixtures = [schedule.fixture(number + 1) for number in range(2 * schedule.round_size)]
    sat = Counter(place for fixture in fixtures for place in enumerate(fixture.bots))
    assert (len(sat), len(set(sat.values()))) == (bots * seats, 1)
    assert set(Counter(fixture.seed for fixture in fixtures).values()) == {schedule.set_size}
    for seed in {fixture.seed for fixture in fixtures}:
        paired = [fixture.bots for fixture in fixtures if fixture.seed == seed]
        assert len({frozenset(column) for column in zip(*paired, strict=True)}) == 1


@pytest.mark.parametrize(
    ("game", "bots", "options"),
    [
        ("othello", THREE, {}),
        ("cards", ["greedy", "random"], {}),
        ("beach", ["easy", "hard"], {"seats": 2}),
        ("sokoban", ["random", "mcts-30"], {"levels": LEVELS}),
        (PIG, ["careful", "random"], {"seats": 3, "goal": 20}),
    ],
)
def test_each_game_is_the_one_that_run_plays(game, bots, options):
    report = lab.match(game, bots, 6, seed=5, ticks=400, **options)
    for result in report.results:
        alone = tickboard.new(game, result.seed, **options)
        tickboard.run(alone, result.bots, seed=result.seed, ticks=400)
        assert (result.hash, result.scores) == (f"{alone.state_hash():016x}", alone.scores())
    assert lab.match(game, bots, 6, seed=5, ticks=400, threads=3, **options) == report


def test_the_table_adds_up_the_games():
    report = lab.match("othello", THREE, 60)
    for name, standing in by_bot(report).items():
        own = [result for result in report.results if name in result.bots]
        margins = [2 * result.scores[result.bots.index(name)] - 64 for result in own]
        counts = Counter(np.sign(margins).tolist())
        assert (standing.games, standing.wins, standing.draws) == (40, counts[1], counts[0])
        assert standing.losses == counts[-1]
        assert standing.wins == sum(result.winner == name for result in own)
        assert standing.win_rate_low < standing.win_rate == counts[1] / 40 < standing.win_rate_high
        assert standing.elo_low < standing.elo < standing.elo_high
        assert standing.mean_score == pytest.approx(32 + np.mean(margins) / 2)
    assert report.standings[0].bot == "mcts-10"


def test_in_a_game_for_one_the_bots_are_compared_seed_by_seed():
    table = by_bot(lab.match("sokoban", ["random", "mcts"], 6, ticks=12, levels=LEVELS))
    assert (table["mcts"].games, table["mcts"].losses, table["mcts"].mean_score) == (3, 0, 1)
    assert table["mcts"].wins == table["random"].losses > 0


def test_elo_follows_its_formula():
    better, worse = elo_ratings(np.array([[0, 75.0], [25, 0]]))
    assert better.elo - worse.elo == pytest.approx(400 * np.log10(75.5 / 25.5))
    error = 400 / np.log(10) / np.sqrt(75.5 * 25.5 / 101) / 2
    assert better.high - better.elo == pytest.approx(1.96 * error, rel=1e-3)
    perfect = elo_ratings(np.triu(np.full((6, 6), 1e6), 1))
    assert np.isfinite(perfect).all()
    assert perfect == sorted(perfect, reverse=True)


def test_elo_intervals_hold_the_truth_19_times_in_20():
    rng, truth, held = np.random.default_rng(0), np.array([150, 50, -60, -140]), []
    chance = 1 / (1 + 10 ** ((truth - truth[:, None]) / 400))
    for _ in range(300):
        wins = np.triu(rng.binomial(60, chance), 1)
        _, low, high = np.array(elo_ratings(wins + np.triu(60 - wins, 1).T)).T
        held += list((low < truth) & (truth < high))
    assert np.mean(held) == pytest.approx(0.95, abs=0.02)


@pytest.mark.parametrize(
    ("player", "reason"),
    [
        (lambda game, seat, seed: 1 / 0, "it raised ZeroDivisionError"),
        (f"{OWN}:quits", "it raised SystemExit"),
        (lambda game, seat, seed: 0, "it played illegally: a1 is not legal"),
        (lambda game, seat, seed: 65, "it played illegally"),
        (lambda game, seat, seed: None, "it played illegally"),
        (lambda game, seat, seed: "d3", "it played illegally"),
        (lambda: 0, "it raised TypeError"),
    ],
)
def test_a_bot_that_fails_forfeits_and_the_match_goes_on(player, reason):
    report = lab.match("othello", {"bad": player, "a": "random", "b": "random"}, 6)
    assert (by_bot(report)["bad"].forfeits, by_bot(report)["bad"].losses) == (4, 4)
    for result in report.results:
        assert result.over == (result.forfeit is None) == ("bad" not in result.bots)
        assert result.over or (result.reason.startswith(reason) and result.winner in "ab")


def test_in_real_time_only_what_is_no_action_forfeits():
    bots = {"refused": lambda *_: 0, "idle": lambda *_: None, "wild": lambda *_: 10**6}
    table = by_bot(lab.match("beach", bots, 3, ticks=5, seats=3))
    assert [(table[name].forfeits, table[name].draws) for name in bots] == [(0, 3), (0, 3), (3, 0)]


def test_a_random_opening_is_shared_by_a_pair_and_varies_between_pairs():
    results = lab.match("othello", [f"{OWN}:lowest"], 8, random_opening=6).results
    assert [result.hash for result in results[::2]] == [result.hash for result in results[1::2]]
    assert len({result.hash for result in results}) == 4


def test_a_file_cut_at_any_byte_resumes_to_the_same_file(tmp_path):
    path, calls = tmp_path / "results.jsonl", []

    def lowest(game, seat, seed):
        if game.ticks < 2:
            calls.append(seed)
        return game.legal_actions(seat)[0]

    whole = lab.match(Noughts, ["random", lowest], 3, output=path), path.read_bytes()
    for length in range(len(whole[1]) + 1):
        path.write_bytes(whole[1][:length])
        calls.clear()
        assert (lab.match(Noughts, ["random", lowest], 3, output=path), path.read_bytes()) == whole
        assert len(calls) == 3 - whole[1][:length].count(b"}")


def test_a_match_can_be_extended_and_its_file_saved_again_by_an_editor(tmp_path):
    path = tmp_path / "results.jsonl"
    lab.match("othello", THREE, 5, output=path)
    lines = path.read_text().splitlines()
    edited = [json.dumps(json.loads(line)) for line in (*lines[::-1], lines[0])]
    path.write_bytes(("\ufeff" + "\r\n\r\n".join(edited)).encode())
    assert lab.match("othello", THREE, 12, output=path, threads=2) == lab.match(
        "othello", THREE, 12
    )
    assert lab.match("othello", THREE, 6, output=path) == lab.match("othello", THREE, 6)
    assert numbers(path) == list(range(1, 13))


def test_a_results_file_of_version_1_is_resumed(tmp_path):
    stored = (FIXTURES / "v1" / "match.jsonl").read_bytes()
    (path := tmp_path / "match.jsonl").write_bytes(stored)
    report = lab.match("othello", ["random", "mcts-5"], 6, output=path)
    assert path.read_bytes().startswith(stored)
    assert [result.hash for result in report.results[:4]] == [
        json.loads(line)["hash"] for line in stored.splitlines()
    ]


@pytest.mark.parametrize(
    ("alter", "settings", "message"),
    [
        (lambda text: text, {"seed": 1}, "line 1: it holds another match"),
        (lambda text: text, {"moves": "f5"}, "another match"),
        (lambda text: "my notes", {}, "line 1: it is not a match's result"),
        (lambda text: text[:40] + "\n" + text, {}, "line 1: it is not a match's result"),
        (lambda text: text.replace('"format":1', '"format":2'), {}, "upgrade Tickboard"),
        (lambda text: text.replace('"number":2', '"number":4'), {}, "line 2: game 4 was altered"),
        (lambda text: text + text.replace("true", "false"), {}, "two different results"),
    ],
)
def test_a_file_that_does_not_fit_is_refused_untouched(tmp_path, alter, settings, message):
    lab.match("othello", ["random"], 2, output=(path := tmp_path / "results.jsonl"))
    path.write_text(text := alter(path.read_text()))
    with pytest.raises(FormatError, match=message):
        lab.match("othello", ["random"], 4, output=path, **settings)
    assert path.read_text() == text


def test_replays_of_chosen_games_even_afterwards(tmp_path):
    def run(chosen, bots=("random", f"{OWN}:moody")):
        settings = {"output": tmp_path / "r.jsonl", "replays": tmp_path / "kept"}
        results = lab.match("othello", bots, 8, replay_games=chosen, **settings).results
        return results, {int(path.stem[-4:]): path for path in (tmp_path / "kept").iterdir()}

    assert sorted(run("1, 3-4")[1]) == [1, 3, 4]
    results, files = run("Forfeits")
    assert set(files) == {1, 3, 4} | {result.number for result in results if result.forfeit}
    assert numbers(tmp_path / "r.jsonl") == list(range(1, 9))
    for number, path in files.items():
        replay, result = tickboard.Replay.load(path), results[number - 1]
        assert replay.verify().ok
        assert (f"{replay.play().state_hash():016x}", replay.names) == (result.hash, result.bots)
    changed = {"random": "random", f"{OWN}:moody": "mcts-2"}
    with pytest.warns(TickboardWarning, match="went another way"):
        assert run("all", changed) == (results, files)


def test_the_command(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "own_lab_bots.py").write_text(OWN.read_text())
    bots = "random, own_lab_bots:meddles,own_lab_bots:moody"
    done = cli("match", "othello", "--bots", bots, "--games", 12, "--json", "--replays", "r")
    assert done.code == 0
    forfeits = {row["bot"].split(":")[-1]: row["forfeits"] for row in done.rows}
    assert forfeits["random"] == forfeits["meddles"] == 0 < forfeits["moody"]
    assert "it raised RuntimeError: no more \\x1b[31m" in done.err
    assert len(list((tmp_path / "r").iterdir())) == 12
    table = cli("match", "othello", "--bots", "own_lab_bots:lowest", "--games", 9)
    assert "own_lab_bots:lowest#2" in table.out
    assert "--random-opening" in table.err
    assert "a multiple of 2" in table.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("othello --bots random,mtcs", "did you mean 'mcts'"),
        ("othello --bots random,nowhere:bot", "can't import"),
        ("othello --bots random --games 0", "the games must be from 1"),
        ("othello --bots random --replay-games 1", "needs --replays"),
        ("othello --bots random --replays r --replay-games 101", "from 1 to 100"),
        ("othello --bots random --replays r --replay-games best", "not 'best'"),
        ("othello --bots random -o no/such.jsonl", "its folder doesn't exist"),
        ("life --bots random", "needs a Game"),
    ],
)
def test_bad_arguments_are_refused(cli, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    done = cli("match", *arguments.split())
    assert (done.code, done.out) == (2, "")
    assert message in done.err
    with pytest.raises(InvalidArgument):
        lab.match("othello", "random")


@pytest.mark.skipif(sys.platform == "win32", reason="it sends signals")
@pytest.mark.parametrize("how", ["SIGINT", "SIGKILL"])
def test_an_interrupted_command_resumes_with_every_game_once(cli, tmp_path, how):
    path = tmp_path / "results.jsonl"
    arguments = ["match", "othello", "--bots", f"random,{OWN}:stalling", "--games", "24", "--json"]
    lab.match("othello", ["random"], 1)  # so that the command has nothing to compile
    with subprocess.Popen(
        [sys.executable, "-m", "tickboard", *arguments, "-o", path, "--threads", "2"],
        stderr=subprocess.PIPE,
        env=os.environ | {"STALL": "1"},
        # A test run in the background inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as command:
        while command.poll() is None and not (path.exists() and path.stat().st_size):
            time.sleep(0.002)
        command.send_signal(signal.Signals[how])
        assert b"Traceback" not in command.communicate()[1]
    assert 0 < len(numbers(path)) < 24
    assert cli(*arguments, "-o", path).rows == cli(*arguments, "--threads", 8).rows
    assert numbers(path) == list(range(1, 25))


def test_an_error_in_one_job_ends_the_others():
    def work(item):
        time.sleep(0.02)
        while item:
            stop_if_cancelled()
        raise KeyError

    with pytest.raises(KeyError):
        run_jobs(work, range(9), lambda *_: pytest.fail("nothing finished"), threads=3)
