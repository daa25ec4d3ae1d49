"""Games and positions as other programs save them, and as people paste them."""

import json
import re
import warnings

import pytest
from othello.oracle import PASSING, WIPE_OUT

import tickboard
from tickboard import FormatError, TickboardWarning, othello
from tickboard.othello import Format, GameRecord, Stone

AFTER_TWO = GameRecord("f5f6").end()
AFTER_THREE = GameRecord("f5f6d3").end()
CELLS, REST = othello.format_position(AFTER_TWO)[:64], WIPE_OUT[4:]
BOARD = "8 " + "-" * 27 + "O*------*O" + "-" * 27 + " *"
GGF = f"(;GM[Othello]PB[First]PW[Second]TY[8]BO[{BOARD}]B[F5]W[F6]B[D3];)"
SGF = "(;GM[2]FF[4]SZ[8]PB[First]PW[Second]AB[ed][de]AW[dd][ee]PL[B];B[fe];W[ff];B[dc])"
QUEST = {
    "players": [{"id": "first", "name": "First"}, {"id": "second", "name": "Second"}],
    "moves": [{"m": "f5"}, {"m": "f6"}, {"m": "d3"}],
}
EDAX_PGN = """\
[Event "Club night"]
[Date "2020.??.??"]
[Date "2020.0.0"]
[Black "First"]
[White "Second"]
[Result "1-0"]

1. f5 f6 2. d3 e3 3. f3 f4 4. f7 c3 5. b2 1-0

"""


def parsed(text):
    faults = {}
    games = othello.parse_games(text, skipped=lambda at, error: faults.update({at: str(error)}))
    return games, faults


def rows_of(game, marks="XO-", between=""):
    cells = othello.format_position(game)[:64].translate(str.maketrans("XO-", marks))
    return [between.join(cells[at : at + 8]) for at in range(0, 64, 8)]


def labelled(game, marks="XO-"):
    rows = [f"{n} {row} {n}" for n, row in enumerate(rows_of(game, marks, " "), 1)]
    return "\n".join(["  A B C D E F G H", *rows, "  A B C D E F G H"]) + "\n"


@pytest.mark.parametrize(
    "text",
    [
        f"{CELLS} X;{REST}",
        f"{CELLS} X; {REST.upper()}; % won",
        f"{CELLS} X {REST} 64-0",
        f"{CELLS}X{REST}",
        f"{CELLS} X\n{REST}\n",
        f"{CELLS} X;\n{REST[:6]}\n{REST[6:]}\n",
        f"{CELLS} Black to move: 1. d3 e3 2. f3 f4 3. f7 c3 4. b2",
        f"{CELLS}\nBlack\nProblem 40\nMoves: {REST}",
        f'"{CELLS}","X","{REST}"',
        f"8/8/5P2/3pPp2/3Pp3/8/8/8 b - - 0 1; {REST}",
        f"{labelled(AFTER_TWO)}Black to move\n\n{REST}\n",
        f'[FEN "8/8/5P2/3pPp2/3Pp3/8/8/8 b - - 0 1"]\n\n2. {REST} *',
        f"id,position,side,moves\n7,{CELLS},black,{REST}\n",
        json.dumps({"start": f"{CELLS} X", "moves": REST}),
    ],
)
def test_a_position_and_then_moves(text):
    (game,) = othello.parse_games(text)
    assert (game.start, game.moves, game.margin) == (AFTER_TWO, REST, 64)


def test_positions_and_transcripts_in_one_file():
    text = f"My games\n{'-' * 70}\nf5d6\n{CELLS} X;d3\n{WIPE_OUT}\n{CELLS} X; D3:+64;\nf5d6c3\n"
    games = othello.parse_games(text)
    assert [game.moves for game in games] == ["f5d6", "d3", WIPE_OUT, "", "f5d6c3"]
    assert [game.start == AFTER_TWO for game in games] == [False, True, False, True, False]


@pytest.mark.parametrize("rest", ["; D3 +64", "; d3=64;", "; d3 is the key move", " % d3e3f3"])
def test_an_answer_or_a_remark_is_not_played(rest):
    assert othello.parse_games(f"{CELLS} X{rest}\n")[0].end() == AFTER_TWO


def test_moves_after_a_position_are_never_dropped_silently():
    with pytest.raises(FormatError, match="move 2: a1 is illegal"):
        othello.parse_games(f"{CELLS} X;d3a1f3\n")
    with pytest.warns(TickboardWarning, match="line 1: position 1: the moves in its remark"):
        othello.parse_games(f"{CELLS} X; best line {REST}\n")


@pytest.mark.parametrize(
    "text",
    [
        str(AFTER_THREE),
        str(AFTER_THREE.display().with_stone(Stone.WHITE).with_format(Format.COMPACT)),
        f"{AFTER_THREE.display()}White to move",
        "White to play and win\n\n" + labelled(AFTER_THREE, "xo."),
        labelled(AFTER_THREE, "*O-").replace(" 2\n", " 2  O to move\n"),
        labelled(AFTER_THREE, "●○·") + "White's turn (O)\n",
        "\n".join(rows_of(AFTER_THREE)) + "\nO\n",
        "Problem\n--------\n\n" + "\n".join(rows_of(AFTER_THREE, "BW.")) + "\nTurn: white",
        "\n\n".join(rows_of(AFTER_THREE, "⚫⚪🟩")) + "\n\n白番\n",
        "".join(f"> {row}\n" for row in [*rows_of(AFTER_THREE, "XO-", " "), "O to move"]),
        "\n".join(labelled(AFTER_THREE).splitlines()[::-1]) + "\nWhite to move",
        "".join(f"| {n} | {row} |\n" for n, row in enumerate(rows_of(AFTER_THREE, "XO ", " | "), 1))
        + "White to move",
        "/".join(rows_of(AFTER_THREE)) + " O",
    ],
)
def test_a_pasted_board(text):
    assert [game.end() for game in othello.parse_games(text)] == [AFTER_THREE]
    assert othello.parse_position(text) == AFTER_THREE
    assert tickboard.new("othello", position=text).position() == AFTER_THREE


@pytest.mark.parametrize(
    "style",
    [
        "Problem\n{side} to move\n{board}\n",
        "{board}{side} to move\n\n",
        "{side} to move\n\n{board}\n",
    ],
)
def test_each_diagram_gets_its_own_caption(style):
    sides = ["White", "Black", "Black", "White"]
    text = "".join(style.format(side=side, board=labelled(AFTER_TWO)) for side in sides)
    assert [str(game.start.current_turn) for game in othello.parse_games(text)] == sides


def test_a_damaged_diagram_is_reported():
    good = labelled(AFTER_TWO) + "Black to move\n\n"
    games, faults = parsed(good + good.replace("7 - -", "7 -") + good)
    assert ([game.number for game in games], list(faults)) == ([1, 3], [2])


@pytest.mark.parametrize(
    ("text", "turn"),
    [
        (CELLS, "Black"),
        (f"{CELLS};\n", "Black"),
        (f"{CELLS};{REST}\n", "Black"),
        (f"{CELLS};f4\n", "White"),
        (labelled(AFTER_THREE), "White"),
        (othello.format_position(GameRecord(PASSING).end())[:64], "White"),
    ],
)
def test_without_the_side_to_move(text, turn):
    with pytest.warns(TickboardWarning, match=f"side to move is not given; {turn} is assumed"):
        (game,) = othello.parse_games(text)
    assert str(game.start.current_turn) == turn


@pytest.mark.parametrize(
    "pgn",
    [
        EDAX_PGN,
        EDAX_PGN.replace("\n\n", "\n"),
        EDAX_PGN.replace("\n", "\n\n"),
        EDAX_PGN.replace("[Result", '[Event "?"]\n[Date "?"]\n[Result'),
        EDAX_PGN.replace("[Black", '[Black "?"]\n[Black'),
        EDAX_PGN.replace("[Result", '[Black "First"]\n[White "Second"]\n[Result'),
        EDAX_PGN.replace("[Result", '[Black "1st"]\n[Result'),
        EDAX_PGN.replace("[Black", '\n[Event "Club"]\n[Black'),
        EDAX_PGN.replace("1. f5", "{a short one} 1. f5"),
    ],
)
def test_pgn_with_repeated_tags(pgn):
    found = [(g.number, g.event, g.date, g.black, g.moves) for g in othello.parse_games(pgn * 2)]
    assert found == [(n, "Club night", "2020.??.??", "First", WIPE_OUT) for n in (1, 2)]


@pytest.mark.parametrize(
    "moveless",
    ['[Black "A"]\n[White "B"]\n\n', '[Round "1"]\n\n*\n\n', '[Black "A"]\n[White "B"]\n'],
)
def test_a_pgn_game_without_moves_stays_apart(moveless):
    first, second = othello.parse_games('[Event "?"]\n' + moveless + EDAX_PGN)
    assert (first.moves, first.event, second.event, second.black) == (
        "",
        "?",
        "Club night",
        "First",
    )


@pytest.mark.parametrize("moves", ["1. f6 d3 *", "1... f6 2. d3", "1. ... P@f6 2. P@d3"])
def test_pgn_from_a_fen(moves):
    text = f'[SetUp "1"]\n[FEN "8/8/8/3ppp2/3Pp3/8/8/8 w - - 0 1"]\n\n{moves}\n\n' * 2
    games = othello.parse_games(text)
    assert [(game.start, game.moves) for game in games] == [(GameRecord("f5").end(), "f6d3")] * 2


@pytest.mark.parametrize(
    "text",
    [
        SGF,
        SGF.replace(";", "\n;"),
        SGF.replace("AB[ed][de]AW[dd][ee]PL[B]", ""),
        SGF.replace("[ed]", "[E4]").replace("[fe]", "[F5]").replace("PL[B]", "PL[B](") + ")",
        SGF.replace(";W[ff];B[dc]", "C[so (\\] ;B[aa\\])](;W[ff](;B[dc])(;B[ef]))(;W[df])"),
        SGF.replace("AB", ";AddBlack").replace("GM[2]", ""),
        GGF.replace(";)", ")"),
        json.dumps(QUEST),
        json.dumps([QUEST], indent=2),
        json.dumps({"games": [QUEST]}),
        json.dumps(
            {
                "players": QUEST["players"],
                "position": {"moves": [*QUEST["moves"], {"s": "LOSE:RESIGN"}], "startPos": ""},
            }
        ),
        "black,white,moves\nFirst,Second,f5f6d3\n",
        "| black | white | moves |\n|---|---|:--|\n| First | Second | f5f6d3 |\n",
        "```csv\r\nblack,white,moves\r\n\x1b[1mFirst\x1b[0m,Second,f5f6d3\r\n```\r\n",
        f"```\n{json.dumps(QUEST)}\n```",
        'sep=;\nMy games\n\nWhite;Moves;Black;;\n Second ;"F5 F6 D3";First;;\n;;;;\n',
        "blackPlayerId\tblackPlayerName\twhitePlayerName\ttranscript\n4\tFirst\tSecond\tf5f6d3",
        'Black,White,Notes,Zugfolge\nFirst,Second,"two\nlines",f5f6d3\n',
        "Black,White,Move 1,Move 2,Move 3,Move 4\nFirst,Second,f5,f6,d3,\n",
        'Black,White,Moves,Opening\nFirst,Second,"f5,f6,d3",f5f6\n',
    ],
)
def test_one_game_with_its_players(text):
    (game,) = othello.parse_games(text)
    assert (game.start, game.moves) == (othello.Game(), "f5f6d3")
    assert (game.black, game.white) == ("First", "Second")


@pytest.mark.parametrize("header", ["", "eOthello_game_id,winner,game_moves\n", "a,b,c\n"])
def test_a_table_of_games(header):
    games, faults = parsed(f'{header}1001,1,{WIPE_OUT}\n1002,-1,f5a1\n1003,"1,f5\n1004,0,f5d6c3\n')
    assert [(game.number, game.moves) for game in games] == [(1, WIPE_OUT), (4, "f5d6c3")]
    assert ("a1 is illegal" in faults[2], "quote" in faults[3]) == (True, True)
    assert list(games[0].tags.values()) == ["1001", "1"]


def test_passes_and_results_in_the_new_formats():
    moves = [{"m": move} for move in [*re.findall("..", PASSING), "-", "c5"]]
    assert othello.parse_games(json.dumps({"moves": moves}))[0].moves == PASSING + "c5"
    results = ["B+12", "W+4.0", "+6", "-8", "0", "Draw", "W+R", "?"]
    games = othello.parse_games("".join(SGF.replace("PL", f"RE[{text}]PL") for text in results))
    assert [game.margin for game in games] == [12, -4, 6, -8, 0, 0, None, None]
    assert (
        othello.format_games(games[6], "sgf")
        == SGF.replace("SZ", "CA[UTF-8]SZ").replace("AB", "RE[W+R]AB") + "\n"
    )


def test_our_own_json_rows_read_back(cli, tmp_path):
    games = [GameRecord(WIPE_OUT, black="Zoë"), GameRecord("d3", AFTER_TWO)]
    othello.write_games(path := tmp_path / "games.sgf", games)
    again = othello.parse_games(cli("othello", "games", path, "--json").out)
    assert [(g.start, g.moves, g.black, g.margin) for g in again] == [
        (g.start, g.moves, g.black, g.margin) for g in games
    ]


@pytest.mark.parametrize(
    "text",
    [
        GGF.replace("TY[8]", "TY[8a]"),
        GGF.replace("TY[8]", "TY[s8r20a]"),
        SGF.replace("PL", "RU[Anti]PL"),
        '[Variant "Anti-Reversi"]\n' + EDAX_PGN,
        "variant,moves\nanti,f5f6d3\n",
    ],
)
def test_a_game_that_the_fewer_discs_win_is_refused(text):
    with pytest.raises(FormatError, match="fewer discs win"):
        othello.parse_games(text)


@pytest.mark.parametrize("game", [GGF, SGF, json.dumps(QUEST)])
@pytest.mark.parametrize("place", [0, 1, 2])
def test_a_lost_bracket_is_reported_or_harmless_and_loses_no_other_game(game, place):
    for at in [at for at, mark in enumerate(game) if mark in "()[];{}"]:
        texts = [game] * 3
        texts[place] = game[:at] + game[at + 1 :]
        if (place, at) != (2, len(game) - 1):  # which is a truncated file
            games, faults = parsed("\n".join(texts) + "\n")
            assert {(each.moves, each.start) for each in games} == {("f5f6d3", othello.Game())}
            assert sorted([*(each.number for each in games), *faults]) == [1, 2, 3], texts[place]
            assert faults.keys() <= {place + 1}


@pytest.mark.parametrize("whole", [SGF, json.dumps(QUEST)])
def test_a_cut_file_is_truncated(whole):
    for cut in range(1, len(whole)):
        with pytest.raises(FormatError, match="truncated"):
            othello.parse_games(f"{whole}\n{whole[:cut]}")


@pytest.mark.parametrize(
    "text",
    [
        "f5f6d\n",
        f"{CELLS[:-1]}\n",
        f"{CELLS} X;d3e\n",
        "id,moves\n1,f5f6d\n",
        '{"moves": "f5f6d"}',
        '{"moves": [}',
        GGF.replace("D3]", "D3"),
        SGF.replace("dc]", "dc"),
        "(;GM[1]SZ[19];B[pd])",
        EDAX_PGN.replace("3. f3", "{3. f3"),
    ],
)
def test_a_whole_file_is_never_called_truncated(text):
    with pytest.raises(FormatError) as refusal:
        othello.parse_games(text)
    assert "truncated" not in str(refusal.value)


def test_strict_gives_the_exit_status_of_the_other_games(cli, tmp_path):
    (path := tmp_path / "games.txt").write_text(f"{WIPE_OUT}\nf5a1\n{WIPE_OUT}\n")
    for command in (["games"], ["solve", "--table-mb", 1], ["convert", "--to", "sgf"]):
        lenient, strict = (cli("othello", *command, path, *more) for more in ([], ["--strict"]))
        assert (lenient.code, strict.code, "game 2" in strict.err) == (0, 2, True)
        assert len(strict.out.splitlines()) == len(lenient.out.splitlines()) >= 2


def test_only_the_game_that_is_asked_for_warns(tmp_path):
    (path := tmp_path / "two.obf").write_text(f"{CELLS}\n{CELLS} X\n")
    with warnings.catch_warnings(action="error"):
        assert othello.read_game(path, 2).start == AFTER_TWO
    with pytest.warns(TickboardWarning, match=r"two\.obf, line 1: position 1"):
        othello.read_game(path, 1)


@pytest.mark.parametrize("format", ["pgn", "ggf", "sgf"])
def test_games_without_moves_read_back(format):
    games = [GameRecord(black="A"), GameRecord("d3", AFTER_TWO), GameRecord(), GameRecord()]
    again = othello.parse_games(othello.format_games(games, format))
    assert [(g.start, g.moves, g.black) for g in again] == [
        (g.start, g.moves, g.black) for g in games
    ]
