"""GTP and NBoard, as a graphical board would speak them."""

import math
import re
import subprocess
import sys
from contextlib import contextmanager

import pytest
from othello.oracle import PASSING, WIPE_OUT, random_record

from tickboard import othello
from tickboard.othello.protocols import gtp, nboard


def first_move(game, seconds):
    return next((square.index for square in game.moves()), othello.PASS)


def gtp_replies(*commands, player=first_move):
    said = []
    gtp.serve(commands, said.append, player)
    assert all(reply.endswith("\n") and "\n\n" not in reply for reply in said)
    return [reply.rstrip() for reply in said]


def plays(moves):
    squares = re.findall("..", moves)
    return [f"play {'bw'[ply % 2]} {square}" for ply, square in enumerate(squares)]


def nboard_replies(*commands, book=False):
    said = []
    nboard.serve(commands, said.append, othello.Engine(1, book=book), 4, None)
    return [line for line in said if not line.startswith(("nodestats", "set myname"))]


def set_game(record):
    return f"set game {othello.format_games([record], 'ggf')}"


@contextmanager
def engine_process(*arguments):
    command = [sys.executable, "-m", "tickboard", "othello", *arguments]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as run:
        try:
            yield run
            assert run.wait(60) == 0
        finally:
            run.kill()


@pytest.mark.parametrize(
    ("command", "reply"),
    [
        ("protocol_version", "= 2"),
        ("12 name  # who is there?\r\n", "=12 Tickboard"),
        ("known_command reg_genmove", "= true"),
        ("known_command _player", "= false"),
        ("list_games", "= Othello"),
        ("set_game Othello", "="),
        ("set_game Go", "? unsupported game"),
        ("boardsize\t8", "="),
        ("3 boardsize 19", "?3 unacceptable size"),
        ("boardsize eight", "? syntax error"),
        ("komi 6.5", "="),
        ("play BLACK F5", "="),
        ("play b a1", "? illegal move"),
        ("play w e3", "? illegal move"),
        ("play w f5", "? illegal move"),
        ("play b pass", "? illegal move"),
        ("play red f5", "? syntax error"),
        ("play b z9", "? syntax error"),
        ("play b", "? syntax error"),
        ("genmove w", "? it is Black's turn"),
        ("undo", "? cannot undo"),
        ("final_score", "? cannot score"),
        ("time_left b nan 0", "? syntax error"),
        ("__init__ x", "? unknown command"),
        ("7", "?7 unknown command"),
    ],
)
def test_gtp_commands(command, reply):
    assert gtp_replies("", "# a comment", command, "quit", "name") == [reply, "="]


def test_gtp_knows_every_command_that_it_lists():
    listed = gtp_replies("list_commands")[0].split()[1:]
    assert len(listed) == 19
    assert set(gtp_replies(*(f"known_command {name}" for name in listed))) == {"= true"}


def test_gtp_takes_a_forced_pass_written_implied_or_generated():
    boards = {
        gtp_replies(*plays(PASSING), *rest, "showboard")[-1]
        for rest in (
            ["play b pass", "play w c5"],
            ["play w c5"],
            ["genmove b", "genmove w"],
            ["genmove w"],
            ["play w a1", "reg_genmove w", "play w e7", "undo", "play b pass", "play w c5"],
        )
    }
    assert boards == {f"= \n{othello.GameRecord(PASSING + 'c5').end()}".rstrip()}


def test_gtp_after_the_end():
    after = ["final_score", "genmove w", "play b pass", "final_score", "clear_board", "genmove b"]
    assert gtp_replies(*plays(WIPE_OUT), *after)[9:] == [
        "= B+64",
        "= pass",
        "=",
        "= B+64",
        "=",
        "= d3",
    ]


def test_gtp_shares_out_the_clock():
    allowed = []

    def player(game, seconds):
        allowed.append(seconds)
        return first_move(game, seconds)

    settings = ["komi 0", "time_settings 300 0 0", "time_left b 23 0", "time_left b 10 5"]
    settings += ["time_settings 0 2 1", "time_settings 0 1 0"]
    gtp_replies(*(line for each in settings for line in (each, "reg_genmove b")), player=player)
    assert allowed == pytest.approx([math.inf, 0.9 * 300 / 23, 0.9, 1.8, 1.8, math.inf])


def test_gtp_plays_a_whole_game_over_pipes():
    with engine_process("gtp", "--depth", "3") as run:

        def ask(command):
            run.stdin.write(f"{command}\r\n".encode())
            reply, blank = run.stdout.readline(), run.stdout.readline()
            assert (reply[:1], blank.strip()) == (b"=", b"")
            return reply[1:].decode().strip()

        moves = ""
        while not (game := othello.GameRecord(moves)).finished:
            turn = game.end().current_turn
            moves += ask(f"genmove {turn if game.end().moves() else turn.flip()}")
        assert ask("final_score") == (
            f"{'BW'[game.margin < 0]}+{abs(game.margin)}" if game.margin else "0"
        )
        ask("quit")


def test_nboard_goes_without_playing():
    game = set_game(othello.GameRecord(PASSING + "pa"))
    first, second, third = nboard_replies(
        "nboard 2", "what?", game, "go", "go", "move c5/1/2", "go"
    )
    assert re.fullmatch(r"=== (C5|E7|F8)/-?\d+\.\d+/\d+\.\d+", first)
    assert first[:6] == second[:6]
    assert othello.GameRecord(PASSING + "c5" + third[4:6])


def test_nboard_passes_and_answers_the_small_commands():
    replies = nboard_replies(
        set_game(othello.GameRecord(PASSING)), "set contempt 0", "ping 7", "learn", "go", "move PA"
    )
    assert [reply[:7] for reply in replies] == ["pong 7", "learned", "=== PA/"]


@pytest.mark.parametrize("command", ["move A1", "set depth x", "set game (;B[", "hint 0"])
def test_nboard_reports_a_bad_command_and_goes_on(command):
    error, move = nboard_replies(command, "go")
    assert error.startswith("status error: ")
    assert move[4:6] in ("D3", "C4", "F5", "E6")


def test_nboard_hints_are_exact_near_the_end():
    record = random_record(1, empties=10)
    hints = [line.split() for line in nboard_replies(set_game(record), "hint 2")[-2:]]
    best = othello.Engine(1).rank(record.end(), 2, depth=64)
    assert [(word, float(score), depth) for word, _, score, _, depth in hints] == [
        ("search", move.score, "100%") for move in best
    ]
    assert all(othello.GameRecord(hint[1], record.end()) for hint in hints)
    assert nboard_replies("set depth 1", "hint 1")[-1].split()[3:] == ["0", "1"]


def test_nboard_analyzes_every_position():
    replies = nboard_replies(set_game(othello.GameRecord(PASSING + "c5")), "analyze")
    assert [reply.split()[:2] for reply in replies] == [
        ["analysis", str(plies)] for plies in range(10, -1, -1)
    ]


def test_nboard_ping_stops_a_search_over_pipes():
    with engine_process("nboard") as run:
        run.stdin.write(b"nboard 2\nset depth 60\nhint 1\n")
        while not run.stdout.readline().startswith(b"search"):
            assert run.poll() is None
        run.stdin.write(b"ping 1\n")
        while run.stdout.readline().strip() != b"pong 1":
            assert run.poll() is None
        run.stdin.write(b"quit\n")


def test_nboard_analyzes_from_blacks_side():
    replies = nboard_replies(set_game(othello.GameRecord(WIPE_OUT)), "analyze")
    assert replies[0] == "analysis 9 64.00"
    ending = random_record(1, empties=8)
    start = ending.end()
    line = othello.Engine(1).solve(start)
    replies = nboard_replies(set_game(othello.GameRecord(line.line[:4], start)), "analyze")
    margin = line.score * (1 if start.current_turn is othello.Stone.BLACK else -1)
    assert margin
    assert len(replies) > 2
    assert [float(reply.split()[2]) for reply in replies] == [margin] * (len(line.line[:4]) + 1)


@pytest.mark.parametrize(
    ("clock", "more", "left"),
    [
        ("", [], math.inf),
        ("TI[00:00]", [], math.inf),
        ("TI[0:05]", [], 5 - 2),
        ("TI[1:00:00//02:00]", [], 3600 - 2),
        ("TI[5:00]TB[0:10]TW[9:00]", [], 10 - 2),
        ("TI[0:01//0:30]", [], 30 - 1),
        ("TI[0:01]", [], 0),
        ("TI[1:00]", ["move D3/0.5/20", "move C5 0 9"], 60 - 22),
    ],
)
def test_nboard_keeps_to_the_games_clock(clock, more, left, monkeypatch):
    allowed, rank = [], othello.Engine.rank

    def noting(engine, game, count, **limits):
        allowed.append(limits["time_limit"])
        return rank(engine, game, count, **limits)

    monkeypatch.setattr(othello.Engine, "rank", noting)
    nboard_replies(f"set game (;GM[Othello]{clock}B[F5//2]W[F6/1/50];)", *more, "go")
    moves_to_go = (58 - len(more)) / 2 - 7
    assert allowed == [pytest.approx(max(0.001, 0.9 * left / moves_to_go))]


def odd_book():
    (book := othello.Book()).add_games(othello.GameRecord("f5f4", recorded_margin=-10))
    return book


def test_nboard_plays_and_hints_from_its_book():
    said = nboard_replies("move F5", "go", "hint 2", book=odd_book())
    assert said[:2] == ["=== F4/10.00/0.000", "book F4 10.00 1 0"]
    assert {line.split()[0] for line in said[2:]} == {"search"}


@pytest.mark.parametrize(
    ("protocol", "commands"), [("gtp", "play b f5\ngenmove w\n"), ("nboard", "move F5\ngo\n")]
)
def test_the_commands_take_a_book_or_none(cli, tmp_path, monkeypatch, protocol, commands):
    def answers(*options):
        (script := tmp_path / "script").write_text(commands)
        with script.open() as stream:
            monkeypatch.setattr(sys, "stdin", stream)
            return cli("othello", protocol, "--depth", 6, *options)

    odd_book().save(path := tmp_path / "odd.book")
    assert "f4" in answers("--book", path).out.lower()
    assert re.search("d6|f6", answers("--no-book", "--threads", 2).out.lower())
    assert othello.Engine(1).search(othello.GameRecord("f5").end()).move in answers().out.lower()
    assert answers("--book", path, "--no-book").code == 2
