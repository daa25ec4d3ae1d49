"""Reading and writing files of games, as they should be and as people save them."""

import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st
from othello.oracle import PASSING, WIPE_OUT, random_record
from support import FIXTURES

import tickboard
from tickboard import FormatError, othello
from tickboard.othello import GameRecord

START = "-" * 27 + "OX------XO" + "-" * 27
GGF = (
    f"(;GM[Othello]TY[8]BO[8 {START.replace('X', '*')} *]"
    "B[F5]W[F6]B[D3]W[G5]B[H5]W[H4]B[G7]W[H6]B[PA];)"
)
PGN = '[Black "A"]\n[White "B"]\n[Result "64-0"]\n1. F5 F6\n2. D3 E3\n3. F3 F4\n4. F7 C3\n5. B2\n'
SUFFIXES = {"transcript": "txt", "obf": "obf", "ggf": "ggf", "pgn": "pgn", "sgf": "sgf"}


def sample_games():
    games = [random_record(seed, empties) for seed, empties in ((1, 0), (2, 9), (3, 0))]
    for game in games:
        game.black, game.white, game.event, game.date = "Zoë", 'B "2" \\', "Été", "1999"
    return games


def essence(games):
    return [(game.start, game.moves, game.black, game.white, game.event) for game in games]


def parsed(text):
    """The games that can be read, and by number why the others can't."""
    faults = {}
    games = othello.parse_games(text, skipped=lambda at, error: faults.update({at: str(error)}))
    return games, faults


def wthor_header(games=0, names=0, size=8, puzzles=0):
    return struct.pack("<4BIHHBBBx", 20, 24, 1, 2, games, names, 1999, size, puzzles, 24)


def wthor_game(moves, black=1, white=2):
    squares = [othello.Position(moves[at : at + 2]) for at in range(0, len(moves), 2)]
    codes = bytes(10 * square.rank + square.file + 11 for square in squares)
    return struct.pack("<HHHBB60s", 0, black, white, 64, 50, codes)


@pytest.mark.parametrize("format", ["ggf", "pgn", "sgf"])
def test_what_is_written_reads_back(format):
    games = [
        *sample_games(),
        GameRecord(PASSING + "c5"),
        GameRecord("c5", GameRecord("f5d6").end()),
    ]
    again = othello.parse_games(text := othello.format_games(games, format))
    assert essence(again) == essence(games)
    assert [game.margin for game in again] == [game.margin for game in games]
    assert othello.format_games(again, format) == text


def test_files_written_by_version_1_still_open():
    games = sample_games()
    pgn, ggf, sgf, transcripts, positions = (
        othello.read_games(FIXTURES / "v1" / f"othello.{end}")
        for end in ("pgn", "ggf", "sgf", "txt", "obf")
    )
    assert essence(pgn) == essence(ggf) == essence(sgf) == essence(games)
    assert [game.moves for game in transcripts] == [game.moves for game in games]
    assert [game.start.board() for game in positions] == [game.end().board() for game in games]


def test_what_each_format_writes():
    game = GameRecord(WIPE_OUT, black="A", white="B")
    assert othello.format_games([game], "pgn") == PGN + "\n"
    assert othello.format_games([game], "transcript") == WIPE_OUT + "\n"
    assert othello.format_games([GameRecord()], "obf") == f"{START} X;\n"
    assert othello.format_games([GameRecord(PASSING + "c5")], "ggf").endswith("B[PA]W[C5];)\n")
    with pytest.raises(tickboard.InvalidArgument, match="standard start"):
        othello.format_games([GameRecord("d6", GameRecord("f5").end())], "transcript")


@pytest.mark.parametrize("format", ["ggf", "pgn", "sgf"])
@given(name=st.text('[]();"\\{}%BW5f\n ', max_size=12))
def test_a_name_stays_a_name(format, name):
    games = [GameRecord(WIPE_OUT, black=name, white="(;B[f5];)")] * 2
    again = othello.parse_games(othello.format_games(games, format))
    assert [game.moves for game in again] == [WIPE_OUT] * 2
    assert format == "ggf" or again[0].black == " ".join(name.split())


@pytest.mark.parametrize("format", SUFFIXES)
@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("cp1252"),
        lambda text: text.replace("\n", "\r").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.rstrip().encode(),
        lambda text: f"My games of 1999\n----------\n\n{text}\n\n".encode(),
        lambda text: text.replace("\n", " \t\n\n  ").encode(),
    ],
)
def test_files_as_people_save_them(format, save, tmp_path):
    text = othello.format_games(sample_games(), format)
    for path in (tmp_path / f"GAMES.{SUFFIXES[format].upper()}", tmp_path / "games.dat"):
        path.write_bytes(save(text))
        assert essence(othello.read_games(path)) == essence(othello.parse_games(text))


@pytest.mark.parametrize(
    "text",
    [
        "F5F6D3G5H5H4G7H6C5",
        "f5 f6 d3 g5 h5 h4 g7 h6 pass c5",
        "F5f6D3g5H5h4G7h6PAc5  # a comment",
        "f5, f6, d3, g5, h5, h4, g7, h6, --, c5",
        "f5-f6-d3-g5-h5-h4-g7-h6-c5 5-8",
        '"f5f6d3g5h5h4g7h6c5"',
        "Game 12: f5f6d3g5h5h4g7h6c5 64",
        "1 f5f6d3g5h5h4g7h6c5 -3.00",
        '[Time-Control "3"]\n[Event"?"]\n1 F5 F6\n2 D3 G5\n3 H5 H4\n4 G7 H6\n5 C5 ½-½',
        "[Black A. Smith] [White 'B']\n[Round 1]\n1. F5 F6 2. D3 G5 3. H5 H4 4. G7 H6 5. C5",
        "1. f5 f6 2. d3 g5 3. h5 h4 4. g7 h6 5. pa c5",
        "1. f5 f6\n2. d3 g5\n3. h5 h4\n4. g7 h6\n5. c5",
        "f5f6\nd3g5h5h4g7h6c5",
        "f5\nf6\nd3\ng5\nh5\nh4\ng7\nh6\npass\nc5",
        '[Event "?"]\n1. F5 F6 3. D3 G5 5. H5 H4\n7. G7 H6\n9. C5 5-8',
        '[event "?"] [Round "1"]\n\n1.f5 {a\n[good] one} f6 (1... d6 (f4)) 2.d3!? g5 ; hm\n'
        "h5 h4 $2 g7 h6 c5 *",
        GGF.replace(";)", "W[c5/-1.5/2];)"),
        "1 " + GGF.replace("B[PA]", "\nKB[a1]XY[;)]w[C5]"),
        "(;B[f5]W[f6]B[d3]W[g5]B[h5]W[h4]B[g7]W[h6]B[pass//1]W[c5];)",
    ],
)
def test_ways_to_write_one_game(text):
    (game,) = othello.parse_games(text)
    assert game.actions == (37, 45, 19, 38, 39, 31, 54, 47, othello.PASS, 34)


def test_lines_that_each_open_a_game_are_separate_games():
    assert [game.moves for game in othello.parse_games("f5f6\ne6f4\nd3")] == ["f5f6", "e6f4", "d3"]


def test_a_faulty_line_that_could_open_a_game_does_not_lose_the_one_before():
    games, faults = parsed("f5f6\nc4a1\n")
    assert [game.moves for game in games] == ["f5f6"]
    assert "line 2: game 2: move 2: a1 is illegal for White" in faults[2]


def test_a_first_ggf_game_without_its_opening_keeps_its_number():
    games, faults = parsed(f"Games of B[lack]\n{GGF[1:]}\n{GGF}")
    assert ([game.number for game in games], list(faults)) == ([2], [1])


@pytest.mark.parametrize(
    ("clean", "noted"),
    [
        (PGN, PGN.replace("2. D3", "{so\n[black wins]\n} 2. D3")),
        (f"{WIPE_OUT}\nf5d6", f"[Black and white games]\n{WIPE_OUT}\nf5d6"),
        (f"{GGF}\n{GGF}", f"{GGF} but B[c3] was better\n{GGF}"),
    ],
)
def test_a_note_that_looks_like_a_field_is_none(clean, noted):
    assert parsed(noted) == parsed(clean)


def test_pgn_tags_without_quotes():
    assert othello.parse_games(PGN.replace('"', "") * 2) == othello.parse_games(PGN) * 2


def test_one_game_is_written_as_a_list_of_one_is():
    game = GameRecord(WIPE_OUT, black="A", white="B")
    assert othello.format_games(game, "pgn") == PGN + "\n"


@pytest.mark.parametrize("game", [PGN, WIPE_OUT + "\n"])
def test_captions_between_games(game):
    games, faults = parsed(f"Game 1\n{game}\nGame 2\n{game}\n# From the club\n")
    assert ([(g.number, g.moves) for g in games], faults) == ([(1, WIPE_OUT), (2, WIPE_OUT)], {})


@pytest.mark.parametrize("rest", ["X; F5", "X; F5:+0; a", "X F5:+0", "Black;"])
def test_what_follows_an_obf_position_does_not_lose_it(rest):
    games, faults = parsed(f"{START} {rest}\n" * 2)
    assert ([game.start for game in games], faults) == ([othello.Game()] * 2, {})


def test_a_ggf_archive_that_stops_after_a_count_is_truncated():
    with pytest.raises(FormatError, match="truncated"):
        othello.parse_games(f"1 {GGF}\n2 ")


def test_a_trailing_ggf_pass_is_played():
    assert othello.parse_games(GGF)[0].end().current_turn is othello.Stone.WHITE


def test_obf_keeps_its_scores():
    text = f"{START} O; E3:+0; PA:-2;\n"
    (position,) = othello.parse_games(f"% a comment\n\n{text.lower()}")
    assert position.start.current_turn is othello.Stone.WHITE
    assert position.notes == {20: "+0", othello.PASS: "-2"}
    assert othello.format_games([position], "obf") == text


@pytest.mark.parametrize(
    ("good", "bad", "reason"),
    [
        (WIPE_OUT, "f5f6a1", "move 3: a1 is illegal for Black"),
        (WIPE_OUT, WIPE_OUT + "a1", "the game is over"),
        (WIPE_OUT, "f5z9", "expected a square as move 2"),
        (WIPE_OUT, "f5f", "middle of move 2"),
        (WIPE_OUT, "f5pad6", "pass is illegal"),
        (f"{START} X;", f"{START[1:]} X;", "64 marks"),
        (f"{START} X;", f"?{START[1:]} X;", "not '?'"),
        (GGF, "(;GM[Othello]TY[4]BO[4 ---- -O*- -*O- ---- *]B[A2];)", "4x4 board is unsupported"),
        (GGF, "(;GM[Othello]TY[10r20]B[A2];)", "10x10 board is unsupported"),
        (GGF, "(;GM[Amazons];)", "'Amazons' is unsupported"),
        (GGF, GGF.replace("W[F6]", "B[F6]"), "move 2: it is not Black's turn"),
        (GGF, GGF[:-12], "no closing"),
        (GGF, GGF[2:], "no opening"),
        (GGF, GGF[-17:], "no opening"),
        (PGN, PGN.replace("E3", "A8"), "move 4: a8 is illegal"),
        (PGN, PGN.replace('"B"]', '"B'), "not a whole tag"),
    ],
)
def test_a_bad_game_is_reported_by_number_and_loses_no_other(good, bad, reason):
    games, faults = parsed(f"{good}\n{bad}\n{good}\n")
    assert [game.number for game in games] == [1, 3]
    assert list(faults) == [2]
    assert reason in faults[2]
    with pytest.warns(tickboard.TickboardWarning, match=r"line \d+: (game|position) 2: "):
        othello.parse_games(f"{good}\n{bad}\n{good}\n")


@pytest.mark.parametrize(
    ("whole", "cuts"),
    [
        (WIPE_OUT, range(1, 18, 2)),
        (f"{START} X; D3:+0;", [*range(1, 66), *range(69, 73)]),
        (GGF, range(1, len(GGF))),
        (
            PGN,
            [
                cut
                for cut in range(1, len(PGN) - 1)
                if not PGN[:cut].endswith(tuple(f"{n}\n" for n in "3456"))
            ],
        ),
    ],
)
def test_a_truncated_file_says_so_after_giving_its_whole_games(whole, cuts, tmp_path):
    for cut in cuts:
        (path := tmp_path / "cut").write_text(f"{whole}\n{whole[:cut]}")
        games = othello.iter_games(path)
        assert next(games).number == 1
        with pytest.raises(FormatError, match=r"cut, line \d+: the file is truncated"):
            next(games)


def test_a_pgn_that_stops_at_a_line_end_may_be_truncated_or_just_unfinished():
    text = PGN.removesuffix("5. B2\n")
    with pytest.warns(tickboard.TickboardWarning, match="may be truncated"):
        assert othello.parse_games(text) == othello.parse_games(text + "\n")


@pytest.mark.parametrize(
    "contents", [b"", b"\n \n", b"Dear diary,\nno games.", b"\x89PNG\0\x81\x8d"]
)
def test_a_file_without_games_is_an_error(contents, tmp_path):
    (path := tmp_path / "notes.txt").write_bytes(contents)
    with pytest.raises(FormatError, match=r"notes\.txt: it (holds no games|is not text)"):
        othello.read_games(path)


def test_wthor_with_and_without_its_names(tmp_path):
    games = wthor_game(PASSING + "c5") + wthor_game("f5a1") + wthor_game(WIPE_OUT, white=999)
    (path := tmp_path / "WTH_1999.WTB").write_bytes(wthor_header(games=3) + games)
    with pytest.warns(tickboard.TickboardWarning, match="game 2: move 2: a1 is illegal"):
        assert [game.black for game in othello.read_games(path)] == [None, None]
    players = struct.pack("20s20s20s", b"???", b"Zo\xeb\0junk", b"B")
    (tmp_path / "wthor.Jou").write_bytes(wthor_header(names=3) + players)
    (tmp_path / "WTHOR.TRN").write_bytes(wthor_header(names=1) + struct.pack("26s", b"Open"))
    first, last = othello.read_games(path, skipped=lambda number, error: None)
    assert (first.black, first.white, first.event, first.date) == ("Zoë", "B", "Open", "1999")
    assert (first.moves, first.finished, first.margin) == (PASSING + "c5", False, 64)
    assert (last.number, last.white, last.finished) == (3, None, True)


@pytest.mark.parametrize(
    ("contents", "reason"),
    [
        (wthor_header(games=2)[:9], "truncated"),
        (wthor_header(games=2) + wthor_game("f5"), "truncated: it has 1 of its 2 games"),
        (wthor_header(games=2**32 - 1) + wthor_game("f5")[:30], "truncated"),
        (wthor_header(games=1, size=10) + bytes(104), "10x10 board is unsupported"),
        (wthor_header(games=1, puzzles=1) + bytes(68), "puzzle"),
        (wthor_header(names=1) + bytes(20), "name file"),
        (wthor_header(games=1) + bytes(8) + bytes([56, 0, 64]) + bytes(57), "0 names no square"),
        (b"<html>Not found</html>", "WTHOR header"),
    ],
)
def test_what_is_wrong_with_a_wthor_file(contents, reason, tmp_path):
    (path := tmp_path / "a.wtb").write_bytes(contents)
    with pytest.raises(FormatError, match=reason):
        othello.read_games(path)


@given(st.sampled_from([GGF, PGN, WIPE_OUT, f"{START} X; D3:+0;"]), st.data())
def test_damaged_text_gives_legal_games_or_a_format_error(text, data):
    start = data.draw(st.integers(0, len(text)))
    end = data.draw(st.integers(start, start + 3))
    text = (
        text[:start] + data.draw(st.text('[]();"{}\\*-.:/ \nf5BX²\u017f', max_size=4)) + text[end:]
    )
    try:
        games, _ = parsed(text + "\n\n")
    except FormatError:
        return
    assert all(GameRecord(game.moves, game.start).moves == game.moves for game in games)


@pytest.mark.parametrize(
    "start", ["", "f5f5", f"{START} X; a1a1a1 ", "(;GM[2]B", '{"a":', "(;GM[Go]BO", '[Event "x"]\n']
)
def test_long_runs_of_one_mark_are_refused(start):
    """A pattern that backtracked would take minutes here."""
    longer = ["(;", '[a "', "pa ", "f5", "a[", "1 ", ";) ", "a1a", "] ", "[date ", "GM["]
    for unit in [*' \t\n-[({;"1aX\\', *longer]:
        with pytest.raises(FormatError):
            parsed(start + unit * 30_000 + "z")
