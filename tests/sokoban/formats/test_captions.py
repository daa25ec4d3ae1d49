"""Titles, authors and solutions, wherever real collections put them."""

import pytest

from tickboard.sokoban import SavedGame, check, format_collection, parse_collection

BOARDS = ["#####\n#@$.#\n#####\n", "######\n#@$ .#\n######\n", "  ####\n###. #\n#@$  #\n######\n"]
TITLES, AUTHORS = ["Porch", "Hall", "Attic"], ["Ann", "the second author", "C. D. East"]

LEVELS = [
    "{t}\n{b}\n",
    ";{t}\n{b}",
    "; {t}\n\n{b}\n",
    ";{t}\n;a hard one\n{b}\n",
    ";\n; {t}\n;\n{b}\n",
    "{t}\n=====\n{b}\n",
    "{t}\nDifficulty: 3\n{b}\n",
    "{b}; {t}\n\n",
    "{b}{t}\n\n",
    "Name: {t}\n{b}\n",
    "{b}Name: {t}\nSize: small\n\n",
    ";{t}\nby {a}\n{b}",
    "{t}\nby {a}\n{b}",
    "{t}\n(by {a})\n\n{b}\n",
    "; {t}\n; Created by {a}\n{b}\n",
    "{t}\nAuthor: {a}\n{b}\n",
    "{t}\nAuthor: {a}\n\n{b}\n",
    "{t}\n{b}by {a}\n\n",
    "{t}\n{b}Author: {a}\n\n",
    ";{t}\n{b}Author: {a}\n",
    "{b}; {t}\n; by {a}\n\n",
    "Title: {t}\nAuthor: {a}\n{b}\n",
    "Title: {t}\nAuthor: {a}\n{b}",
    "Title: {t}\nAuthor: {a}\n\n{b}\n",
    "Author: {a}\nTitle: {t}\nDate: 1999\n{b}\n",
    "; 7\nTitle: {t}\nAuthor: {a}\nComment:\nso\n\nso\nComment-End:\n{b}\n",
    "; Title: {t}\n; Author: {a}\n{b}\n",
    "Title: {t}\n{b}Author: {a}\n\n",
    "Title: {t}\nAuthor: {a}\n{b}\nSolution\nR\n\n",
    "{b}Title: {t}\nAuthor: {a}\n\n",
    "{b}Title: {t}\nAuthor: {a}\n",
    "{b}\nTitle: {t}\nAuthor: {a}\n\n",
    "{b}; Title: {t}\n; Author: {a}\n\n",
    "{b}Title: {t}\nSolution: R\nAuthor: {a}\n\n",
]
HEADERS = [
    "",
    ";Three small rooms, made for a test.\n;\n",
    "Collection: Rooms\nAuthor: Zoë\n\n",
    "Title: Rooms\nAuthor: Zoë\n\n",
]


def written(style, count=3):
    levels = zip(TITLES[:count], AUTHORS, BOARDS, strict=False)
    return "".join(style.format(t=t, a=a, b=b) for t, a, b in levels)


@pytest.mark.parametrize("header", HEADERS)
@pytest.mark.parametrize("style", LEVELS)
def test_each_level_gets_its_own_title_and_author(style, header):
    found = parse_collection(header + written(style))
    assert [level.title for level in found] == TITLES
    assert [level.author for level in found] == (AUTHORS if "{a}" in style else [""] * 3)
    assert [str(level) + "\n" for level in found] == BOARDS
    assert (found.title, found.author) == (("Rooms", "Zoë") if "Zoë" in header else ("", ""))
    assert parse_collection(format_collection(found)) == found


# With no second level to compare, these could as well be the file's notes.
UNCLEAR = [
    "{b}{t}\n\n",
    ";{t}\n;a hard one\n{b}\n",
    "{t}\n(by {a})\n\n{b}\n",
    "{t}\nAuthor: {a}\n\n{b}\n",
]


@pytest.mark.parametrize("style", [style for style in LEVELS if style not in UNCLEAR])
def test_a_level_by_itself(style):
    (level,) = parse_collection(written(style, 1))
    assert (level.title, level.author) == ("Porch", "Ann" if "{a}" in style else "")


@pytest.mark.parametrize(
    "header", [";My rooms\n;Copy them freely.\n", "Title: Rooms\nAuthor: Zoë\n", "My rooms.\n"]
)
@pytest.mark.parametrize("style", [";{t}\n{b}\n", "; {t}\n\n{b}\n", "{t}\n{b}\n"])
def test_a_first_title_that_touches_the_header(style, header):
    found = parse_collection(header + written(style))
    assert [level.title for level in found] == TITLES
    assert found.title == "Rooms" or found.notes == tuple(header.splitlines())


@pytest.mark.parametrize("header", ["; My rooms\n; Enjoy\n", "Title: Rooms\nby Zoë\n\n"])
def test_a_header_is_no_title_where_no_level_has_one(header):
    assert [level.title for level in parse_collection(header + written("{b}\n"))] == [""] * 3


def test_a_last_level_without_keys_leaves_the_others_theirs():
    text = "Title: Rooms\n\n" + written("{b}Title: {t}\n\n", 2) + BOARDS[2]
    found = parse_collection(text)
    assert [found.title, *(level.title for level in found)] == ["Rooms", "Porch", "Hall", ""]


def test_keys_above_a_board_bring_its_tiling_and_tags():
    hexagons = " # # # #\n# @ $ . #\n # # # #\n"
    first, second = parse_collection(
        f"Title: One\nGame: Hexoban\n{hexagons}\nTitle: Two\nboxorder: 1\ngoalorder: 1\n{BOARDS[0]}"
    )
    assert (first.tessellation, first.sokoban_plus) == ("hexoban", None)
    assert (second.tessellation, second.sokoban_plus.boxorder) == ("sokoban", (1,))


@pytest.mark.parametrize("mark", [">", "> ", ">> ", "> > ", "  > "])
@pytest.mark.parametrize("intro", ["", "Hello!\n\nOn Monday, Ann <ann@example.org> wrote:\n"])
def test_levels_quoted_in_a_mail(mark, intro):
    clean = written("{t}\n\n{b}\n")
    quoted = "".join(f"{mark}{line}".rstrip() + "\n" for line in clean.splitlines())
    assert parse_collection(intro + quoted).levels == parse_collection(clean).levels


@pytest.mark.parametrize(
    ("key", "title"),
    [
        ("Solution: RR", "Solution"),
        ("; solution = 2R", "solution"),
        ("Best Solution (2/2): R\nR", "Best Solution (2/2)"),
        ("Moves: R R", "Moves"),
    ],
)
def test_a_solution_given_as_a_key(key, title):
    (level,) = parse_collection(f"{BOARDS[1]}{key}\nSolver: Bo\nTitle: Hall\nSolution: none yet\n")
    (game,) = level.saved_games
    assert game == SavedGame(game.moves, title, "Bo")
    assert check(level, game.moves)
    assert (level.title, level.notes) == ("Hall", ("Solution: none yet",))


def test_a_level_copied_from_a_chat():
    (level,) = parse_collection(f"Porch\n```text\n{BOARDS[0]}```\n")
    assert (level.title, level.notes) == ("Porch", ())
