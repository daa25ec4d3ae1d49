import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sokoban.oracle import LETTERS, random_level
from support import FIXTURES

from tickboard import FormatError, InvalidArgument, TickboardWarning
from tickboard.sokoban import (
    Collection,
    Level,
    SavedGame,
    check,
    format_collection,
    parse_collection,
    read_collection,
    write_collection,
)
from tickboard.sokoban.model import rle

BOARD = "#####\n#@$.#\n#####\n"
SAMPLE = f"""\
:: hidden
Collection: Première
Author = Zoë
About the set

; 1
'Easy'

{BOARD}
A note
AUTHOR:Ann

Best 1/1
R

Solver: Bo
Quick

Second
  # # # #
 # p b o #
  # # # #
Game: hexoban
boxorder: 3
goalorder: 3
Comment:
#####
#   #

dull
Comment-End:
"""
SLC = """\
<?xml version="1.0" encoding="ISO-8859-1"?>
<!DOCTYPE SokobanLevels SYSTEM "SokobanLev.dtd">
<SokobanLevels>
  <Title>Caf&#233; &amp; thé</Title>
  <Description>Two lines
of text</Description>
  <Email>levels@example.org</Email>
  <LevelCollection Copyright="Zoë">
    <Level Id="&lt;1&gt;" Width="9" Height="9" Copyright="Ann">
      <L> ####</L><L>#@$.#</L><L>#####</L><L></L>
    </Level>
    <Level Id="2"><L>#?#</L></Level>
    <Level Id="3"><L>###</L><L>#+*</L></Level>
  </LevelCollection>
</SokobanLevels>
"""


def test_everything_in_a_text_file_is_read():
    found = parse_collection(SAMPLE)
    first, second = found
    assert (found.title, found.author, found.notes) == ("Première", "Zoë", ("About the set",))
    assert (first.title, first.author, first.notes) == ("1 'Easy'", "Ann", ("A note",))
    assert first.saved_games == (SavedGame("R", "Best 1/1", "Bo", ("Quick",)),)
    assert (second.title, second.tessellation, second.size) == ("Second", "hexoban", (5, 3))
    assert (second.notes, second.saved_games) == (("#####", "#   #", "", "dull"), ())
    assert second.sokoban_plus.boxorder == (3,)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "ending", ["\n", "\r\n", "\r", "\r\r\n", "  \n", "\t\n\t", "\v\n", "\n  \t"]
)
def test_however_it_was_saved(encoding, ending):
    assert parse_collection(SAMPLE.replace("\n", ending).encode(encoding)) == parse_collection(
        SAMPLE
    )


@pytest.mark.parametrize(
    "spelling",
    [
        "5#|#@$.#|5#",
        "5#|\n#pbo#|\n5#|",
        "2(2#)#\n#m$.#|#####",
        "---\n" + BOARD + "___",
        BOARD + "\x1a",
    ],
)
def test_spellings_of_one_board(spelling):
    assert parse_collection(spelling)[0].rows() == BOARD.split()


@pytest.mark.parametrize("mark", ["\ufeff", "\x0c"])
def test_files_that_were_joined(mark):
    assert parse_collection(f"{BOARD}\n{mark}{BOARD}") == parse_collection(f"{BOARD}\n{BOARD}")


@pytest.mark.parametrize(
    "title", ["\n## A ##", "#2", "###2", "#7 (2)", "# Level 2", "## Second ##"]
)
def test_a_title_with_walls_in_it_may_touch_boards(title):
    found = parse_collection(f"{BOARD}{title}\n{BOARD}")
    assert [(level.title, level.height) for level in found] == [("", 3), (title.strip(), 3)]


@pytest.mark.parametrize("words", ["# My set #", "#  by Al  #", "# (c) 1999", "# al@example.org #"])
def test_a_banner_of_walls_is_no_level(words):
    found = parse_collection(f"##########\n{words}\n##########\n\n{BOARD}")
    assert (len(found), found.errors) == (1, ())


@pytest.mark.parametrize("row", ["#@xyz.#", "#.xyz@#", "# @ xyz * #"])
def test_a_corridor_with_stray_letters_is_a_bad_level_and_no_banner(row):
    found = parse_collection(f"#######\n{row}\n#######\n\n{BOARD}")
    assert ([level.number for level in found], len(found.errors)) == ([2], 1)
    assert "line 2: level 1: 'x' in column" in str(found.errors[0])


def test_one_level_is_written_as_a_list_of_one_is():
    assert format_collection(Level.from_text(BOARD)) == format_collection([Level.from_text(BOARD)])


def test_files_written_by_version_1_still_open():
    text, xml = (read_collection(FIXTURES / "v1" / f"sokoban.{end}") for end in ("sok", "slc"))
    assert (text.title, text.author, text.errors) == ("Samples", "Zoë", ())
    assert [level.tessellation.value for level in text] == ["sokoban", "hexoban", "sokoban"]
    assert text[0].notes == ("#####", "A note that looks like a row.")
    assert text[2].sokoban_plus.boxorder == (1, 2)
    assert [check(level, level.saved_games[0].moves).result for level in text] == ["solved"] * 3
    assert (xml.author, xml[0].title, xml[0].rows()) == ("Zoë", "Q & A", BOARD.split())


def test_where_the_tessellation_comes_from(tmp_path):
    for name, text, hint, expected in (
        ("a.TSB", BOARD, None, "trioban"),
        ("a.tsb", BOARD, "octoban", "octoban"),
        ("a.tsb", f"Game: Sokoban\n\n{BOARD}", "octoban", "sokoban"),
        ("a.txt", f"Game: Trioban\n\n{BOARD}Game=Octoban", None, "octoban"),
    ):
        (tmp_path / name).write_text(text)
        assert read_collection(tmp_path / name, hint)[0].tessellation == expected


def test_an_empty_top_row_keeps_the_shapes_of_cells():
    assert parse_collection(f"-\n{BOARD}", "trioban")[0].height == 4
    assert parse_collection(f"-\n-\n{BOARD}", "trioban")[0].height == 3


@pytest.mark.parametrize(
    ("bad", "line", "cause"),
    [
        ("#####\n#@X.#\n#####\n", 6, "'X' in column 3"),
        ("#####\n#@\t$.#\n#####\n", 6, "column 3"),
        ("#####\n#@2($.#\n#####\n", 6, "never closed"),
        ("5#|#@0$.#|5#\n", 5, "zero"),
        ("5#|#@X.#|5#\n", 5, "'X'"),
        ("5#\n#@$.#3\n5#\n", 6, "nothing after it"),
        ("####X\n#@$.#\n#####\n", 5, "'X' in column 5"),
        ("#####\n#   #\n#@$.X\n#   #\n#####\n", 7, "'X' in column 5"),
        ("#####\n#@$.#\n# X #\n#   #\n#####\n", 7, "'X' in column 3"),
        ("#####\n#@$.# <- here\n#####\n", 6, "'<' in column 7"),
        (BOARD + "Game: Hexoban\n", 5, "row 1, column 2"),
        (BOARD + "boxorder: 1\n", 5, "equally often"),
        ("99999(99999(99999#))|#@#\n", 5, "limit"),
        ("9" * 5000 + "#|#@#\n", 5, "limit"),
        ("(" * 200 + "#" + ")" * 200 + "|#@#\n", 5, "nest"),
        ("5000#|#@#\n", 5, "limit"),
    ],
)
def test_one_bad_level_loses_no_other(bad, line, cause, tmp_path):
    (path := tmp_path / "three.sok").write_text(f"{BOARD}\n{bad}\n{BOARD}")
    found = read_collection(path)
    (error,) = found.errors
    assert [level.number for level in found] == [1, 3]
    assert str(error).startswith(f"{path}, line {line}: level 2: ")
    assert cause in str(error)
    assert found.level(3) is found[1]
    with pytest.raises(FormatError, match="level 2"):
        found.level(2)


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        ("", "no level"),
        ("just words", "no level"),
        ("1000(1000#|)#\n\n" * 100, "cells in all"),
        ("1000#|1000(#|)#\n\n" * 100, "cells in all"),
        ("<SokobanLevels>\n<Level>", "line 2: it is not well-formed"),
        ('<!DOCTYPE a [<!ENTITY a "#"><!ENTITY b "&a;&a;">]><SokobanLevels>&b;', "entities"),
    ],
)
def test_files_that_are_refused_whole(contents, cause):
    with pytest.raises(FormatError, match=cause):
        parse_collection(contents)


def test_xml():
    found = parse_collection(SLC.encode("latin-1"))
    assert (found.title, found.author) == ("Café & thé", "Zoë")
    assert found.notes == ("Two lines", "of text", "Email: levels@example.org")
    assert (found[0].title, found[0].author, found[0].rows()[0]) == ("<1>", "Ann", " ####")
    assert ([level.size for level in found], found.errors[0].line) == ([(5, 3), (3, 2)], 12)
    assert parse_collection(SLC.encode("utf-16")) == parse_collection(SLC.encode()) == found
    assert parse_collection(format_collection(found, "slc").encode()) == found


def test_xml_in_the_encoding_that_it_names():
    text = SLC.replace("ISO-8859-1", "windows-1251").replace("thé", "чай").replace("ë", "e")
    assert parse_collection(text.encode("cp1251")).title == "Café & чай"


@pytest.mark.parametrize(("encoding", "title"), [("Shift_JIS", "倉庫番"), ("utf8", "thé")])
def test_xml_in_an_encoding_of_several_bytes(encoding, title):
    text = SLC.replace("ISO-8859-1", encoding).replace("thé", title).replace("ë", "e")
    assert parse_collection(f"{text}\x1a".encode(encoding)).title == f"Café & {title}"


def test_xml_with_ampersands_as_people_type_them():
    text = SLC.replace("thé", "R&D &eacute;&apos; <![CDATA[&lt;]]>").replace("Ann", "Ren&eacute;")
    found = parse_collection(text)
    assert (found.title, found[0].author) == ("Café & R&D é' &lt;", "René")


def test_xml_says_what_it_would_lose(tmp_path):
    with pytest.warns(TickboardWarning, match="saved games or tessellations or Sokoban. tags"):
        write_collection(tmp_path / "a.slc", parse_collection(SAMPLE))


def test_what_cannot_be_written_is_refused(tmp_path):
    for name, level in (("a.doc", Level.from_text(BOARD)), ("a.sok", Level.from_text("@$."))):
        with pytest.raises(InvalidArgument):
            write_collection(tmp_path / name, [level])
    assert not list(tmp_path.iterdir())


AWKWARD = [
    "#####",
    "5#|5#",
    "dull",
    "12",
    "Title: x",
    "Game: Hexoban",
    ":: x",
    "; 1",
    "'a'",
    "-",
    "*",
    "by Ann",
    "; Author: x",
    "Name: x",
    "Solution: R",
    "> #####",
    "Level 2",
    "===",
    "```",
    "Ann wrote:",
]
line = st.sampled_from(AWKWARD) | st.text("ab#@ :;(2é", min_size=1, max_size=6).map(str.strip)
notes = st.lists(line, max_size=4).map(lambda lines: "\n".join(lines).strip())
moves = st.lists(st.sampled_from(["r", "UL", "12(d)", "[]", "{r}", "l" * 69]), min_size=1).map(
    "".join
)
games = st.lists(st.builds(SavedGame, moves, line, line, notes), max_size=2)


@st.composite
def levels(draw):
    tiling = draw(st.sampled_from(list(LETTERS)))
    level = random_level(draw(st.integers(0, 999)), tiling, tagged=draw(st.booleans())).enclose()
    details = draw(line), draw(line), draw(notes), draw(games)
    return Level(level.size, level.tiles, tiling, level.sokoban_plus, *details)


@settings(max_examples=150)
@given(
    st.builds(Collection, st.lists(levels(), min_size=1, max_size=3), line, line, notes),
    st.booleans(),
)
def test_what_we_write_reads_back_the_same(collection, encoded):
    assert parse_collection(format_collection(collection, rle=encoded)) == collection


@pytest.mark.parametrize("text", ["()|#", "2(-)|#@$.#", "#@$.#|3-", "(#|)"])
def test_one_row_in_run_lengths_is_no_level(text):
    found = parse_collection(f"{text}\n\n#####|#@$.#|#####")
    assert [level.number for level in found] == [2]
    assert "two rows" in str(found.errors[0])


@settings(max_examples=300)
@given(st.text("##@$. -|\n\n\n23()r;", max_size=60), st.sampled_from(list(LETTERS)))
def test_any_text_is_refused_or_survives_a_round_trip(text, tiling):
    try:
        found = parse_collection(text, tiling)
    except FormatError:
        return
    if found.levels:
        assert parse_collection(format_collection(found)) == found


@given(st.text("#-$r", max_size=40))
def test_run_lengths(text):
    assert rle.expand(rle.encode(text)) == text
    assert rle.expand(f"2(2({text})$)") == (text * 2 + "$") * 2
