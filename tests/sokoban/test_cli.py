import itertools
import signal
import threading

import pytest

from tickboard import sokoban
from tickboard.sokoban.optimiser.polisher import Polisher

LEVELS = """\
; Easy
######
#@$ .#
######

; Hopeless
#####
#@.$#
#####

; Easy too
#####
#.$@#
#####
"""


@pytest.fixture
def file(tmp_path):
    (path := tmp_path / "levels.xsb").write_text(LEVELS)
    return path


def test_analyse(cli, file):
    done = cli("sokoban", "analyse", file, "--json")
    wanted = {"level": 1, "title": "Easy", "width": 6, "height": 3, "boxes": 1, "goals": 1}
    assert (done.code, len(done.rows)) == (0, 3)
    assert done.rows[0].items() >= {**wanted, "playable_area": 4, "confined": True}.items()
    assert "Hopeless" in cli("sokoban", "analyse", file, "--level", 2).out


def test_a_bad_level_is_reported_and_the_rest_go_on(cli, file):
    file.write_text(LEVELS.replace("#@.$#", "#@?$#"))
    done = cli("sokoban", "solve", file, "--json")
    assert (done.code, [row["level"] for row in done.rows]) == (2, [1, 3])
    assert "line 8: level 2" in done.err
    assert cli("sokoban", "analyse", file, "--level", 3).code == 0


@pytest.mark.parametrize("threads", [1, 3])
def test_solve_then_check(cli, file, tmp_path, threads):
    out = tmp_path / "out.sok"
    done = cli("sokoban", "solve", file, "--json", "--optimal", "--threads", threads, "-o", out)
    keys = "level", "result", "solution", "moves", "pushes"
    assert [[row[key] for key in keys] for row in done.rows] == [
        [1, "solved", "RR", 2, 2],
        [2, "unsolvable", None, None, None],
        [3, "solved", "L", 1, 1],
    ]
    checked = cli("sokoban", "check", out, "--json")
    assert (done.code, checked.code, [row["level"] for row in checked.rows]) == (0, 0, [1, 3])


def test_an_interrupted_solve_keeps_what_it_has(cli, file, tmp_path, monkeypatch):
    def interrupted(level, solve=sokoban.solve, **limits):
        if level.number == 2:
            raise KeyboardInterrupt
        return solve(level, **limits)

    monkeypatch.setattr(sokoban, "solve", interrupted)
    done = cli("sokoban", "solve", file, "-o", out := tmp_path / "out.sok")
    assert (done.code, "solved" in done.out) == (130, True)
    assert [len(level.saved_games) for level in sokoban.read_collection(out)] == [1, 0, 0]


def test_check(cli, file, tmp_path):
    (moves := tmp_path / "moves.sol").write_bytes("2\r\nr\r\n".encode("utf-16"))
    strict = cli("sokoban", "check", file, "--level", 1, "--solution", moves, "--json")
    assert (strict.code, strict.rows[0]["result"], strict.rows[0]["at_step"]) == (
        1,
        "wrong case",
        1,
    )
    assert cli("sokoban", "check", file, "rr", "--level", 1, "--lenient").code == 0


def test_convert_and_generate(cli, file, tmp_path):
    for name in ("a.slc", "a.sok", "a.txt", "a.hsb"):
        assert cli("sokoban", "convert", file, "--rle", "-o", tmp_path / name).code == 0
        assert sokoban.read_collection(tmp_path / name) == sokoban.read_collection(file)
    made = cli("sokoban", "generate", "--seed", 5, "--count", 2, "--tessellation", "Hexoban").out
    assert sokoban.parse_collection(made)[1] == sokoban.generate(6, tessellation="hexoban")


def test_convert_never_overwrites_a_level_that_it_could_not_read(cli, file):
    file.write_text(damaged := LEVELS.replace("#@.$#", "#@?$#"))
    for command in ("convert", "solve"):
        assert cli("sokoban", command, file, "-o", file).code == 2
        assert cli("sokoban", command, file, "--level", 1, "-o", file).code == 2
        assert file.read_text() == damaged


@pytest.mark.parametrize(
    "line",
    [
        "analyse missing.sok",
        "analyse FILE --level 4",
        "analyse FILE --tessellation penrose",
        "analyse FILE -o all.png",
        "solve FILE --time-limit 0",
        "solve FILE --threads 0",
        "solve FILE -o out.slc",
        "check FILE",
        "check FILE RR",
        "check FILE xyz --level 1",
        "convert FILE -o out.doc",
        "generate --boxes 0",
    ],
)
def test_bad_input_gets_one_message(cli, file, line):
    done = cli("sokoban", *[file if word == "FILE" else word for word in line.split()])
    assert (done.code, done.out, done.err.count("error: ")) == (2, "", 1)


def test_optimise_adds_only_better_solutions_to_the_file_itself(cli, tmp_path):
    board = "#######\n#@$ . #\n#     #\n#######\n"
    text = f":: kept\n\nOne\n\n{board}\nSlow\nduRR\n\nTwo\n\n{board}\nBest\nRR\n\nThree\n\n{board}"
    (file := tmp_path / "mine.sok").write_text(text)
    for _ in range(2):
        done = cli("sokoban", "optimise", file, "-o", file, "--threads", 2, "--json")
        assert (done.code, [row["moves"] for row in done.rows]) == (0, [2, 2])
        assert "1 of the levels" in done.err
        new = "duRR\n\nSolution 2/2\n\nRR\n\nSolver: Tickboard\n"
        assert file.read_text() == text.replace("duRR\n", new)
    given = cli("sokoban", "optimise", file, "du2r", "--level", 3, "--fewer", "pushes", "-o", file)
    assert (given.code, "RR" in given.out) == (0, True)
    assert [len(level.saved_games) for level in sokoban.read_collection(file)] == [2, 1, 1]
    assert cli("sokoban", "optimise", file, "R", "--level", 3).code == 2


def test_solve_can_optimise_and_share_a_level_among_threads(cli, file):
    done = cli(
        "sokoban", "solve", file, "--level", 1, "--optimise", "moves", "--threads", 2, "--json"
    )
    assert (done.code, done.rows[0]["solution"], done.rows[0]["optimal"]) == (0, "RR", True)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("command", [["optimise"], ["solve", "--optimise", "moves"]], ids=" ".join)
def test_ctrl_c_keeps_the_best_so_far(cli, tmp_path, monkeypatch, command, threads):
    def slices(polisher, usual=Polisher.slices):
        """It finds the best, but only Ctrl-C ends it."""
        yield from usual(polisher)
        if all_found.wait() == 0:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        yield from itertools.repeat(None)

    level = "#######\n#@$ . #\n#     #\n#######\n\nSlow\nduRR\n\n"
    (file := tmp_path / "mine.sok").write_text("".join(f"{name}\n\n{level}" for name in "ABC"))
    arguments = "sokoban", *command, file, "--threads", threads, "--time-limit", 60, "--json"
    assert cli(*arguments).code == 0  # which loads the optimiser, by running it
    all_found = threading.Barrier(threads, timeout=60)
    monkeypatch.setattr(Polisher, "slices", slices)
    done = cli(*arguments, "-o", file)
    assert (done.code, [row["solution"] for row in done.rows]) == (130, ["RR"] * threads)
    assert f"0 of 3 levels were finished, and {threads} stopped at the best" in done.err
    latest = [each.saved_games[-1].moves for each in sokoban.read_collection(file)]
    assert latest == ["RR"] * threads + ["duRR"] * (3 - threads)


def test_ctrl_c_does_not_wait_for_the_optimiser_to_compile(cli, file, monkeypatch):
    def load():
        signal.raise_signal(signal.SIGINT)
        pytest.fail("it went on compiling")

    monkeypatch.setattr("tickboard.sokoban.optimising.load_optimiser", load)
    assert cli("sokoban", "optimise", file, "RR", "--level", 1).code == 130
