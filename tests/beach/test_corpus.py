"""Against what the original program did."""

import gzip
import json
import runpy
import warnings

import pytest
from beach.boards import DATA, everything

from tickboard import FormatError
from tickboard.beach import Direction, Level, Outcome, PlayerAction, solve

pytestmark = [pytest.mark.corpus, pytest.mark.filterwarnings("ignore::tickboard.TickboardWarning")]


def records(name):
    data = (DATA / name).read_bytes()
    return [
        json.loads(line) for line in (gzip.decompress(data) if "gz" in name else data).splitlines()
    ]


@pytest.fixture(scope="module")
def check():
    return runpy.run_path(str(DATA.parent / "check.py"))


def test_the_acceptance_check_passes(check, monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["check.py"])
    assert (check["main"](), capsys.readouterr().out) == (0, "64 of 64 traces match\n")


@pytest.mark.bounds
def test_internal_fields_match_too(check):
    for trace in records("traces.jsonl.gz"):
        board = Level.parse(trace["level"]).board()
        points = {point["step"]: point for point in trace["checkpoints"]}
        forced, played = (check["by_step"](trace.get(key, [])) for key in ("forced", "actions"))
        for step in range(trace["steps"] + 1):
            if step in points:
                actual = everything(board)
                for field in ("rng", "lure_cooldown", "mania", "tempo"):
                    assert actual[field] == points[step][field], (trace["name"], step, field)
            for entry in forced[step]:
                check["force"](board, *entry)
            actions = [None] * 6
            for seat, _, x, y, *facing in played[step]:
                actions[seat] = PlayerAction(
                    x, y, check["DIRECTIONS"][facing[0]] if facing else None
                )
            board.tick(actions)


def test_every_level_loads_quietly_and_ends_as_recorded():
    solutions = records("solutions.jsonl")
    assert len(solutions) == 90
    for known in solutions:
        with warnings.catch_warnings(action="error"):
            level = Level.load(DATA / known["file"])
        posts = [(x, y, Direction("URDL".index(facing))) for x, y, facing in known["solution"]]
        board, bare = level.play(posts), level.play()
        assert list(level.solution) == posts
        assert (level.outcome(board), board.ticks) == (Outcome.WON, known["tick"])
        assert (board.crabs_banked(), board.scores()[0]) == (known["banked"], known["score"])
        assert level.outcome(bare).name.lower() == known["bare_outcome"]
        assert bare.ticks == known["bare_tick"]


def test_every_level_is_solved_with_no_more_signposts_than_its_author_used():
    for known in records("solutions.jsonl"):
        found = solve(Level.load(DATA / known["file"]), None)
        assert found.result == "solved"
        assert len(found.signposts) <= len(known["solution"]), known["file"]


def test_format_cases():
    cases = records("format_cases.jsonl")
    assert len(cases) == 39
    for case in cases:
        if case["canonical"] is None:
            with pytest.raises(FormatError):
                Level.parse(case["text"])
        else:
            assert Level.parse(case["text"]).to_text() == case["canonical"], case["name"]


def test_the_benchmark_replay_ends_with_the_traces_scores(cli):
    (trace,) = records("bench/classic4_round.jsonl")
    (row,) = cli("verify", DATA / "bench" / "classic4_round.replay", "--json").rows
    assert (row["ticks"], row["scores"]) == (5400, trace["checkpoints"][-1]["scores"][:4])
