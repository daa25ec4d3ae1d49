"""Real collections, against values that another library worked out."""

import json
import warnings
from collections import Counter

import pytest
from support import SHARED

from tickboard import TickboardWarning, sokoban
from tickboard.sokoban import Direction, Level, SokobanPlus, Tessellation

pytestmark = pytest.mark.corpus
DATA = SHARED / "sokoban" / "data"


@pytest.fixture(scope="module")
def expected():
    return json.loads((DATA / "expected.json").read_text())


@pytest.fixture(scope="module")
def collections(expected):
    with pytest.warns(TickboardWarning, match="level 8: a stray") as caught:
        found = {name: sokoban.read_collection(DATA / name) for name in expected["files"]}
    assert len(caught) == 1
    return found


def counts(level):
    analysis = level.analysis()
    pieces = analysis.pushers(), analysis.boxes(), analysis.goals(), analysis.playable_area()
    return [level.width, level.height, *map(len, pieces)]


def has_decoration(level):
    analysis = level.analysis()
    pieces = analysis.boxes_positions() | analysis.goals_positions()
    return bool(pieces - analysis.playable_area())


def test_every_file(expected, collections):
    for name, facts in expected["files"].items():
        found = collections[name]
        assert (len(found), found.errors) == (facts["levels"], ()), name
        assert Counter(level.tessellation for level in found) == facts["tessellations"], name
        confined = {level.number: level.analysis().is_playable_area_confined() for level in found}
        assert [n for n, closed in confined.items() if not closed] == facts["not_confined"], name
        decorated = [level.number for level in found if has_decoration(level)]
        assert decorated == facts["pieces_outside_playable_area"], name
        if "saved_games" in facts:
            assert sum(len(level.saved_games) for level in found) == facts["saved_games"], name
        for number, *sample in expected["samples"][name]:
            assert counts(found.level(number)) == sample, (name, number)


@pytest.mark.parametrize(
    ("name", "number", "title"),
    [
        ("sokoban/Microban_155.xsb", 1, "1"),
        ("sokoban/Microban_155.xsb", 44, "44 'Duh!'"),
        ("sokoban/XSokoban_90.xsb", 2, "screen.02"),
        ("sokoban/boxoban_unfiltered_test_000.txt", 1000, "999"),
        ("quirks/Holland_81.xsb", 1, "Spade"),
        ("quirks/title_test.sok", 4, "#50 (3)"),
        ("quirks/Parsing.sok", 2, "level 2 (explicitly stated)"),
        ("quirks/Parsing.sok", 4, ""),
        ("quirks/Parsing.sok", 6, "xxx"),
        ("slc/Fly.slc", 2, "The Fly_2"),
    ],
)
def test_titles(collections, name, number, title):
    assert collections[name].level(number).title == title


@pytest.mark.parametrize("rle", [False, True])
def test_text_reads_back_the_same(collections, rle):
    for name, found in collections.items():
        assert sokoban.parse_collection(sokoban.format_collection(found, rle=rle)) == found, name


def test_xml_reads_back_the_same(collections):
    for name, found in collections.items():
        with warnings.catch_warnings(action="ignore"):
            text = sokoban.format_collection(found, "slc")
        again = sokoban.parse_collection(text.encode())
        if name.endswith(".slc"):
            assert again == found
        elif not name.startswith("variants"):
            assert [(x.title, x.rows()) for x in again] == [(x.title, x.rows()) for x in found]


def test_neighbours(expected):
    for name, facts in expected["neighbours"].items():
        tiling, size = Tessellation(name), (facts["width"], facts["height"])
        assert {tiling.letter(d): d.name for d in tiling.directions} == facts["letters"]
        for direction, row in facts["table"].items():
            found = [tiling.neighbour(at, Direction[direction], size) for at in range(len(row))]
            assert found == [None if at < 0 else at for at in row]


def test_hexoban_layouts(expected):
    for facts in expected["hexoban_layouts"]:
        analysis = Level.from_text(facts["rows"], "hexoban").analysis()
        assert analysis.size == (facts["width"], facts["height"])
        assert analysis.pushers_positions() == {facts["pusher"]}
        assert analysis.boxes_positions() == {facts["box"]}
        assert analysis.goals_positions() == {facts["goal"]}
        assert len(analysis.playable_area()) == facts["playable_area"]


def test_saved_games(expected, collections):
    for name, games in expected["saved_games"].items():
        for facts in games:
            level = collections[name].level(facts["level"])
            moves = level.saved_games[facts["game"] - 1].moves
            classic = sokoban.check(Level(level.size, level.tiles), moves)
            assert classic[:3] == (facts["result"], facts["moves"], facts["pushes"]), facts
            if level.sokoban_plus:
                assert sokoban.check(level, moves).result == facts["result_with_sokoban_plus"]


def test_solutions(expected, collections):
    for facts in expected["solutions"]:
        if "file" in facts:
            level = collections[facts["file"]].level(facts["level"])
        else:
            plus = SokobanPlus(facts.get("boxorder", ()), facts.get("goalorder", ()))
            level = Level.from_text(facts["rows"], facts["tessellation"], sokoban_plus=plus)
            assert counts(level) == facts["size_and_counts"]
        found = sokoban.check(level, facts["lurd"], strict=not facts.get("ignore_case"))._asdict()
        for key in found.keys() & facts.keys():
            assert found[key] == facts[key], facts["name"]


def test_analysis_maps(expected):
    for facts in expected["analysis"]:
        analysis = Level.from_text(facts["rows"], facts["tessellation"]).analysis()
        letters = dict.fromkeys(analysis.outer_area(), "o")
        letters |= dict.fromkeys(analysis.significant_walls(), "S")
        letters |= dict.fromkeys(analysis.playable_area(), "p")
        letters |= dict.fromkeys(analysis.corners(), "c")
        assert "".join(letters[at] for at in sorted(letters)) == "".join(facts["map"]), facts[
            "name"
        ]
        assert analysis.is_playable_area_confined() == facts["confined"]
