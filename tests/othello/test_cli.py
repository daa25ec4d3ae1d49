"""`tickboard othello`."""

import re

import pytest
from othello import oracle
from othello.oracle import PASSING, WIPE_OUT, random_record
from PIL import Image

from tickboard import othello


@pytest.fixture
def games_file(tmp_path):
    (path := tmp_path / "games.txt").write_text(f"{WIPE_OUT}\nf5a1\n{PASSING}pac5\n")
    return path


def test_perft(cli):
    (row,) = cli("othello", "perft", 6, "--json").rows
    assert (row["nodes"], row["seconds"] > 0) == (8200, True)


def test_solve_never_reads_the_answers(cli, tmp_path):
    boards = [oracle.scattered(seed, 6) for seed in range(4)]
    (path := tmp_path / "a.obf").write_text("".join(f"{c} {m}; A1:+63; ??;\n" for c, m in boards))
    rows = cli("othello", "solve", path, "--json").rows
    for row, board in zip(rows, boards, strict=True):
        best = othello.OthelloGame().parse_action(row["best"])
        assert row["score"] == oracle.score(*board) == oracle.move_scores(*board)[best]
        assert min(row["nodes"], row["seconds"]) > 0
    assert cli("othello", "solve", path, "--level", 3, "--json").rows[0]["number"] == 3


def test_solve_says_when_time_ran_out(cli, games_file):
    done = cli("othello", "solve", games_file, "--time-limit", 0.05, "--json")
    assert [(row["number"], row["exact"]) for row in done.rows] == [(1, True), (3, False)]


def test_games_reports_a_bad_game_and_lists_the_rest(cli, games_file):
    done = cli("othello", "games", games_file, "--json")
    keys = "moves", "finished", "black_discs", "white_discs"
    assert [[row[key] for key in keys] for row in done.rows] == [
        [WIPE_OUT, True, 13, 0],
        [PASSING + "c5", False, 5, 8],
    ]
    assert (done.code, "line 2: game 2: move 2: a1 is illegal" in done.err) == (0, True)
    assert WIPE_OUT in cli("othello", "games", games_file).out


def test_games_of_a_truncated_file(cli, tmp_path):
    (path := tmp_path / "a.ggf").write_text("(;PB[Ann]PW[Bo]B[f5];)(;PB[Ann]B[f5]W[")
    done = cli("othello", "games", path, "--json")
    assert [(row["black"], row["white"]) for row in done.rows] == [("Ann", "Bo")]
    assert (done.code, "truncated" in done.err) == (2, True)
    assert cli("othello", "convert", path, "-o", tmp_path / "a.pgn").code == 2
    assert not (tmp_path / "a.pgn").exists()


def test_convert_through_every_format(cli, games_file, tmp_path):
    assert cli("othello", "convert", games_file, "-o", tmp_path / "a.ggf").code == 0
    assert cli("othello", "convert", tmp_path / "a.ggf", tmp_path / "a.PGN").code == 0
    printed = cli("othello", "convert", tmp_path / "a.PGN", "--to", "transcript").out
    assert cli("othello", "convert", tmp_path / "a.PGN", "--to", "TXT").out == printed
    assert printed == f"{WIPE_OUT}\n{PASSING}c5\n"
    positions = cli("othello", "convert", tmp_path / "a.PGN", "--to", "obf", "--empties", 58).out
    assert positions == othello.format_games([othello.GameRecord("f5f6")] * 2, "obf")


def test_convert_does_not_lose_a_bad_game_by_overwriting_its_file(cli, games_file):
    before = games_file.read_text()
    assert cli("othello", "convert", games_file, "-o", games_file).code == 2
    assert games_file.read_text() == before


def test_analyse(cli, tmp_path):
    moves, plot = random_record(3).moves, tmp_path / "plot.png"
    quick = "--depth", 2, "--exact", 8
    rows = cli("othello", "analyse", moves, *quick, "--json", "-o", plot).rows
    assert "".join(row["move"] for row in rows) == moves
    assert all(bool(row["loss"]) == bool(row["better"]) for row in rows)
    assert Image.open(plot).size == (960, 560)
    (path := tmp_path / "a.txt").write_text(f"f5\n{WIPE_OUT}")
    table = cli("othello", "analyse", path, "--level", 2, *quick).out
    assert re.search(r"9 +black +b2 +64 +0 .*Black +64 \| +X+\n", table, re.DOTALL)


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("perft -- -1", "from 0 to 128"),
        ("solve missing.obf", "can't read it"),
        ("solve FILE --table-mb 0", "table_mb"),
        ("solve FILE --level 2", "a1 is illegal"),
        ("games FILE --names nowhere", "doesn't exist"),
        ("convert FILE", "name an output"),
        ("convert FILE -o a.wtb", ".pgn"),
        ("convert FILE --to wthor", "choose from"),
        ("analyse f5a1", "a1 is illegal"),
        ("analyse g1.txt", "can't read it"),
        ("analyse f5 -o plot.svg", ".png"),
        ("analyse FILE --level 4", "no game 4"),
        ("gtp --level 11", "from 1 to 10"),
        ("gtp --level 1 --depth 3", "no other limit"),
        ("nboard --depth 0", "--depth"),
    ],
)
def test_bad_input_gets_one_clear_message(cli, games_file, arguments, reason):
    words = [games_file if word == "FILE" else word for word in arguments.split()]
    done = cli("othello", *words)
    assert (done.code, done.out) == (2, "")
    assert reason in done.err
