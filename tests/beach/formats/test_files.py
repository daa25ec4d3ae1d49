"""Level text and replay text."""

import pickle
import textwrap
import warnings

import pytest
from beach.boards import DOWN, PUZZLE, RIGHT, level, random_board
from hypothesis import given
from hypothesis import strategies as st
from support import FIXTURES

import tickboard
from tickboard import FormatError, Rng, TickboardWarning
from tickboard.beach import Board, CapPolicy, Level, PlayerAction, parse_replay

CANONICAL = PUZZLE.replace("crab:", "kind: puzzle\nseed: 2125266945\ncrab:")
REPLAY = f"replay-v1\nnames: Ada| Bo\n{PUZZLE}inputs:\n010009{'0' * 24}030001\n" + ".\n" * 59


def test_a_puzzle_gets_its_inventory_and_no_raids():
    board = level().board()
    assert (board.signpost_rule(), board.castle_raids) == ((2, CapPolicy.REJECT), False)
    assert level().to_text() == str(pickle.loads(pickle.dumps(level()))) == CANONICAL


@pytest.mark.parametrize(
    ("lines", "raids", "written"),
    [
        (["raids: on"], True, True),
        (["raids: off"], False, False),
        (["raids: on", "rule: evict 2"], True, False),
        (["raids: off", "kind: arena", "solution: 0,0 U"], False, True),
    ],
)
def test_raids_are_written_last_and_only_where_they_differ(lines, raids, written):
    made = level(*lines)
    assert made.board().castle_raids == Level.parse(made.to_text()).board().castle_raids == raids
    assert (f"{lines[0]}\nmap:" in made.to_text()) == ("raids" in made.to_text()) == written


def test_creatures_settle_against_the_rim_before_it_opens():
    board = level("wrap: on", "crab: 0,0 U R giant").board()
    assert (board.wrap, board.crabs()[1].dir) == (True, RIGHT)


@pytest.mark.parametrize(
    "data",
    [
        PUZZLE.replace("\n", "\r\n").encode("utf-8-sig"),
        PUZZLE.replace("\n", "\r").encode(),
        PUZZLE.replace("\n", "\r\n").encode("utf-16"),
        PUZZLE.encode("cp1252"),
        PUZZLE.replace("\n", " \n").encode(),
        PUZZLE.replace("\n", "  \n\n").encode(),
        PUZZLE.replace("map:\n", "map:\n    ").encode(),
        PUZZLE.replace(": ", ":\t").rstrip().encode(),
        textwrap.indent(f"# My level\n{PUZZLE}", "    ").encode(),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(data, tmp_path):
    (tmp_path / "level.txt").write_bytes(data)
    assert Level.load(tmp_path / "level.txt").to_text() == CANONICAL


@pytest.mark.parametrize(
    ("old", "new", "warning"),
    [
        ("map:", "wrap: On\nmap:", "line 4: `wrap: On` is read as off"),
        ("posts: 2", "posts: 1\nposts: 2", "line 3: `posts` is given again"),
        ("common", "common crab", "line 3: 'crab' after"),
        (". #|", ". #| .|", "line 8: this row is cut"),
        ("|. 0 .", "|.l0 .", "line 8: 'l' makes no wall"),
        ("|K", " K", "line 10: the gap in the rim"),
    ],
)
def test_what_is_read_leniently_gets_a_warning(old, new, warning):
    with pytest.warns(TickboardWarning, match=warning):
        assert Level.parse(PUZZLE.replace(old, new)).to_text() == CANONICAL


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("name:", "Name:", r"line 1: unknown key 'Name' \(did you mean 'name'"),
        ("name:", "My levels\nname:", "line 1: .* start a comment with #"),
        ("posts: 2\n", "", "no `posts:` line"),
        ("posts: 2", "posts: " + "9" * 5000, "line 2: posts must be a number"),
        ("0,0 R", "0,0 r", r"line 3: unknown direction 'r' \(did you mean 'R'"),
        ("0,0 R", "3,1 R", "line 3: the crab at 3,1 is on rock"),
        ("0,0 R", "4,0 R", "line 3: the crab at 4,0 is off the 4x3 board"),
        ("map:", "gull: 0,2 U\nmap:", "line 4: the gull at 0,2 is on kelp"),
        ("map:", "rule: evict 0\nmap:", "line 4: the cap of `evict` must be from 1"),
        ("~|\n", "~|\ngoal: all\n# the end\n", "line 11: comments and"),
        ("K", "é", "line 10: the tile at 0,2 is 'é'"),
        ("|K . . ~|\n", "", "the map has 6 rows"),
        ("map:", "gull: 0,0 U\n" * 256 + "map:", "at most 255 gulls"),
        ("map:", "#" * 2**22 + "\nmap:", "limit of 4 MiB"),
    ],
    ids=range(14),
)
def test_a_bad_level_names_file_line_and_cause(old, new, message, tmp_path):
    (path := tmp_path / "bad.txt").write_text(PUZZLE.replace(old, new), encoding="utf-8")
    with pytest.raises(FormatError, match=rf"bad\.txt.*{message}"):
        Level.load(path)


def test_the_largest_board_plays():
    made = Level.from_board(Board(255, 255), "Large")
    game = tickboard.new("beach", level=made)
    game.tick([game.parse_action("254,254 D")])
    assert tickboard.from_bytes(game.to_bytes()).board.signpost_at(254, 254).dir is DOWN


@pytest.mark.filterwarnings("ignore:level text can't keep")
@pytest.mark.parametrize("seed", range(20))
def test_a_level_made_from_a_board_has_its_tiles_and_rules(seed):
    board = random_board(Rng(seed))
    again = Level.from_board(board, "Random").board()
    assert list(again.tiles()) == list(board.tiles())
    for field in ("rule", "raids", "wrap", "events", "round", "gull_period", "scores"):
        assert again.view()[field] == board.view()[field]


def edits_of(text):
    scraps = st.text(" \n:,;#-|+.~TK0159URLé", max_size=4) | st.text(max_size=3)
    edits = st.tuples(st.integers(0, len(text)), st.integers(0, 3), scraps)

    def apply(changes):
        edited = text
        for at, cut, scrap in changes:
            edited = edited[:at] + scrap + edited[at + cut :]
        return edited

    return st.lists(edits, max_size=3).map(apply)


@pytest.mark.bounds
@given(edits_of(level("spawner: 2,2 L 9", "gull: 3,0 D", "goal: bank 3", "score: 0 4").to_text()))
def test_any_text_is_refused_or_is_a_level_that_writes_itself(text):
    with warnings.catch_warnings(action="ignore"):
        try:
            read = Level.parse(text)
        except FormatError:
            return
    again = Level.parse(read.to_text())
    assert (again.name, list(again.board().tiles())) == (read.name, list(read.board().tiles()))
    assert read.play().ticks <= 1800


def test_replay_text_plays_past_the_goal_with_every_seat():
    replay, board = parse_replay(REPLAY), level().board()
    board.tick([PlayerAction.place(1, 0, DOWN), *[None] * 4, PlayerAction.place(3, 0, 0)])
    for _ in range(59):
        board.tick_idle()
    verdict = tickboard.Replay.from_bytes(replay.to_bytes()).verify()
    assert (verdict.ok, verdict.ticks, verdict.hash) == (True, 60, board.state_hash())
    assert (verdict.scores, verdict.checked, replay.names) == (
        [1, 0, 0, 0, 0, 0],
        (),
        ["Ada", "Bo"],
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("replay-v1", "replay-v2", "only replay-v1 is known"),
        ("inputs:", "", "no `inputs:` line"),
        ("030001", "0300", "line 15: a tick is `.` or 36 hex digits"),
        ("posts: 2", "posts: x", "line 4: posts must be a number"),
    ],
)
def test_bad_replay_text_names_its_line(old, new, message, cli, tmp_path):
    (path := tmp_path / "round.replay").write_text(REPLAY.replace(old, new), encoding="utf-16")
    code, out, err = cli("verify", path)
    assert (code, out) == (2, "")
    assert message in err


@given(edits_of(REPLAY))
def test_any_replay_text_is_refused_or_plays(text):
    with warnings.catch_warnings(action="ignore"):
        try:
            replay = parse_replay(text)
        except FormatError:
            return
    assert replay.verify().ticks == replay.steps


def test_stored_text_still_opens():
    folder = FIXTURES / "v1"
    snapshot = (folder / "beach-snapshot.json").read_text(encoding="utf-8")
    assert Board.parse_snapshot(snapshot).to_snapshot() == snapshot
    text = (folder / "beach-level.txt").read_text(encoding="utf-8")
    assert Level.parse(text).to_text() == text


def test_a_level_from_a_board_warns_of_what_it_cannot_keep():
    board = Board(3, 3)
    assert Level.from_board(board, "Plain", 5).board().signpost_rule() == (5, CapPolicy.REJECT)
    board.set_wrap(True)
    board.set_wall(2, 1, RIGHT, True)
    board.spawn_gull(2, 0, RIGHT)
    with pytest.warns(TickboardWarning, match="walls of the rim or the heading"):
        Level.from_board(board, "Wrapping")


def test_a_rule_that_differs_from_the_inventory_gets_a_warning():
    with pytest.warns(TickboardWarning, match="line 4: the rule allows 3"):
        level("rule: reject 3")


def test_a_solution_may_be_given_as_the_solver_prints_it():
    assert level().play([[1, 0, "D"]]).crabs_banked() == 1
