import subprocess
import sys

import pytest
from support import EXAMPLES

from tickboard.cli.common import report
from tickboard.warming import jobs

PIG = f"{EXAMPLES / 'pig.py'}:Pig"


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "tickboard", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numba", "numpy", "PIL", "rich", "starlette"}


def test_the_parts_are_imported_on_first_use():
    code = "import tickboard; print(tickboard.testing.check_game.__name__)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "check_game\n"


def test_a_users_game_is_run_recorded_and_verified(cli, tmp_path):
    replay = tmp_path / "pig.replay"
    bots = "careful,random,careful"
    (ran,) = cli(
        "run", PIG, "--bots", bots, "--option", "goal=30", "--record", replay, "--json"
    ).rows
    assert (len(ran["scores"]), ran["over"]) == (3, True)
    assert ran["hash"] in cli("verify", replay, "--game", PIG).out
    assert "--game FILE.py:name" in cli("verify", replay).err
    assert "no picture" in cli("render", replay, "--game", PIG, "-o", tmp_path / "a.png").err
    assert list(tmp_path.iterdir()) == [replay]


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["run", "baech"], "did you mean 'beach'"),
        (["run", PIG, "--bots", "carefull"], "did you mean 'careful'"),
        (["run", PIG, "--bots", ",".join(["random"] * 7)], "7 bots"),
        (["run", "othello", "--option", "seats=3"], "seats must be 2 for othello, not 3"),
        (["cards", "check", "ember.json"], "tickboard cards scenario"),
        (["run", PIG, "--option", "goal"], "key=value"),
        (["run", PIG, "--ticks", "-1"], "ticks must be from 0"),
        (["run", PIG, "--seed", "-1"], "seed must be from 0"),
        (["run", PIG, "--record", "no/such/folder/a"], "folder doesn't exist"),
        (["run", f"{EXAMPLES / 'pig.py'}:Hog"], "unknown name 'Hog'"),
        (["run", PIG, "--option", "goal=abc"], "the option goal is not valid"),
        (["run", PIG, "--record", "a", "--save", "./a"], "a file each"),
        (["run", PIG, "--record", "a" * 300], "can't write it"),
        (["run", PIG, "--bots", "json:dumps"], "must take (game, seat, seed)"),
        (["beach", "generate", "--campaign", "--seed", "-1", "-o", "x"], "seed must be from 0"),
        (["run", "missing.py:Game"], "no such Python file"),
        (["verify", "missing.replay"], "missing.replay: can't read it"),
        (["render", "a.replay", "-o", "a.bmp"], ".png or .gif"),
    ],
)
def test_bad_input_gets_one_message_and_exit_2(cli, args, cause):
    code, out, err = cli(*args)
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert cause in err


def test_a_fault_in_a_users_file_names_its_line(cli, tmp_path):
    (path := tmp_path / "broken.py").write_text("x = 1\ny = z\n")
    assert "broken.py, line 2: NameError" in cli("run", f"{path}:Game").err


def test_a_fault_in_play_names_its_line_too(cli, tmp_path):
    (path := tmp_path / "clumsy.py").write_text("def bot(game, seat, seed):\n    return 1 / 0\n")
    code, _, err = cli("run", PIG, "--bots", f"{path}:bot")
    assert (code, "clumsy.py, line 2: ZeroDivisionError" in err) == (2, True)


def test_modules_in_the_working_folder_are_found_and_their_faults_named(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.path", list(sys.path))
    (tmp_path / "unfinished_bot.py").write_text("def play(:\n")
    code, _, err = cli("run", PIG, "--bots", "unfinished_bot:play")
    assert (code, "SyntaxError" in err) == (2, True)


def test_names_of_games_and_bots_are_taken_in_any_letter_case(cli):
    (typed,) = cli("run", "Othello", "--bots", "Random, MCTS-2,", "--ticks", 4, "--json").rows
    (clean,) = cli("run", "othello", "--bots", "random,mcts-2", "--ticks", 4, "--json").rows
    assert typed["hash"] == clean["hash"]


def test_a_game_is_started_once_however_its_seats_are_set(cli, tmp_path):
    (path := tmp_path / "loud.py").write_text(
        "from tickboard import new\n"
        "def game(seats=2):\n"
        "    print('started')\n"
        f"    return new({PIG!r}, seats=seats)\n"
    )
    done = cli("run", f"{path}:game", "--bots", "random,random,random", "--ticks", 1)
    assert (done.out.count("started"), "0 0 0" in done.out) == (1, True)


def test_a_bot_that_forgets_to_return_its_action_is_named_as_the_cause(cli, tmp_path):
    (path := tmp_path / "silent.py").write_text("def bot(game, seat, seed):\n    pass\n")
    done = cli("run", PIG, "--bots", f"{path}:bot")
    assert "at tick 0: the bot to act gave no action" in done.err


@pytest.mark.parametrize("group", [[], ["beach"], ["cards"], ["othello"], ["sokoban"]])
def test_help_cuts_no_summary_short(cli, group):
    code, out, _ = cli(*group, "-h")
    assert (code, "...\n" in out.partition("Commands:")[2]) == (0, False)


def test_users_text_stays_text(capsys):
    report([{"name": "[red]\x1b[2J:smile:"}], as_json=False)
    assert "[red]\\x1b[2J:smile:" in capsys.readouterr().out


@pytest.mark.parametrize("command", ["games", "demo"])
def test_an_installed_game_that_cannot_start_stops_no_other(cli, command, monkeypatch):
    monkeypatch.setattr("tickboard.games", lambda: ["nowhere_at_all:Game", "othello"])
    monkeypatch.setattr(jobs, "DEMO", [job for job in jobs.DEMO if job.part == "othello"])
    done = cli(command, "--json")
    assert (done.code, len(done.rows)) == (0, 1)
    assert "nowhere_at_all:Game is left out: can't import" in done.err
