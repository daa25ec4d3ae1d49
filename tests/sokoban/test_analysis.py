import pickle
from dataclasses import replace

import pytest
from sokoban.oracle import LETTERS, Oracle, random_level, step

from tickboard import InvalidArgument
from tickboard.sokoban import (
    BoardSyntaxError,
    Direction,
    Level,
    SokobanPlus,
    StaticBoardAnalysis,
    Tessellation,
    TileKind,
    check,
    solve,
)
from tickboard.sokoban.picture import outline

every_tiling = pytest.mark.parametrize("tiling", LETTERS)


def vertices(tiling, point):
    return {(round(x, 3), round(y, 3)) for x, y in outline(Tessellation(tiling), *point)}


@pytest.mark.bounds
@every_tiling
def test_areas_agree_with_the_oracle_and_with_the_drawn_shapes(tiling):
    for seed in range(30):
        level = random_level(seed, tiling, (8, 6), 1, 1 + seed % 2, walls=0.45)
        analysis, floor = level.analysis(), Oracle(level).floor
        cells = {(x, y) for x in range(8) for y in range(6)}
        rim = set().union(*(vertices(tiling, cell) for cell in floor))
        touching = {cell for cell in cells - floor if vertices(tiling, cell) & rim}
        assert set(analysis.playable_area().points()) == floor
        assert set(analysis.significant_walls().points()) == touching
        assert set(analysis.outer_area().points()) == cells - floor - touching
        onward = {
            step(tiling, cell, letter)
            for cell in floor
            for letter in LETTERS[tiling]
            if step(tiling, step(tiling, cell, letter), letter) in floor
        }
        assert set(analysis.corners().points()) == floor - onward
        inner = all(0 < x < 7 and 0 < y < 5 for x, y in floor)
        assert analysis.is_playable_area_confined() == inner


@pytest.mark.bounds
@every_tiling
def test_push_distances_agree_with_exhaustive_search(tiling):
    for seed in range(6):
        level = random_level(seed, tiling, (5, 4), 1, walls=0.18)
        oracle, analysis, expected = Oracle(level), level.analysis(), {}
        for box in oracle.floor:
            found = [0] if (box, 0) in oracle.goals else []
            for pusher in {step(tiling, box, k) for k in LETTERS[tiling]} & oracle.floor:
                oracle.start = (pusher,), frozenset({(box, 0)})
                found += filter(None, [oracle.fewest_pushes()])
            if found:
                expected[level.size.position(box)] = min(found)
        assert analysis.push_distances() == expected
        assert analysis.push_distances(analysis.goals()[0].position) == expected
        assert analysis.dead_cells() == analysis.playable_area() - expected.keys()


def test_walls_inside_walls_are_outer_area():
    for centre in "# ":
        analysis = Level.from_text(f"7#|#@4-#|#-3#-#|#-#{centre}#-#|#-3#-#|#5-#|7#").analysis()
        assert analysis.outer_area().points() == [(3, 3)]


def test_pieces_are_numbered_in_scan_order():
    plus = SokobanPlus("0 7 99 0 0", "7")
    analysis = Level.from_text("#######|#+$*$.#|#######", sokoban_plus=plus).analysis()
    assert analysis.pushers() == [(1, (1, 1))]
    assert analysis.boxes() == [(1, (2, 1), 0), (2, (3, 1), 7), (3, (4, 1), 0)]
    assert analysis.goals() == [(1, (1, 1), 7), (2, (3, 1), 0), (3, (5, 1), 0)]
    assert StaticBoardAnalysis.build_box(2, 3, 1, plus) == analysis.boxes()[1]
    assert StaticBoardAnalysis.build_goal(1, 1, 1, plus) == analysis.goals()[0]
    assert StaticBoardAnalysis.build_pusher(1, 1, 1) == analysis.pushers()[0]
    area = pickle.loads(pickle.dumps(analysis.boxes_positions()))
    assert (area, (2, 1) in area, (9, 0) in area) == ({9, 10, 11}, True, False)
    assert len(analysis.walls_positions()) == 16


def test_an_empty_board():
    analysis = StaticBoardAnalysis.new([], (0, 0), Tessellation.HEXOBAN, None)
    assert analysis.is_playable_area_confined()
    assert analysis.playable_area() == analysis.outer_area() == analysis.dead_cells() == set()


@pytest.mark.parametrize(
    "misuse",
    [
        lambda: StaticBoardAnalysis([TileKind.WALL] * 3, (2, 2)),
        lambda: StaticBoardAnalysis([6], (1, 1)),
        lambda: StaticBoardAnalysis(1, (1, 1)),
        lambda: StaticBoardAnalysis.build_pusher(0, 1, 1),
        lambda: Level.from_text("@$.", sokoban_plus=SokobanPlus("1 2", "2 1")),
        lambda: Level.from_text("@$.", sokoban_plus=SokobanPlus("1", "2")),
        lambda: SokobanPlus("one"),
        lambda: SokobanPlus([-1]),
        lambda: Level.from_text("# #|# #", "hexoban"),
    ],
)
def test_bad_boards_are_refused(misuse):
    with pytest.raises(BoardSyntaxError):
        misuse()


def test_an_unknown_tessellation_lists_the_known():
    with pytest.raises(InvalidArgument, match="did you mean 'hexoban'"):
        Level.from_text("@", "hexaban")


def test_flood_fill_and_flood_path():
    fill, path, size = StaticBoardAnalysis.flood_fill, StaticBoardAnalysis.flood_path, (3, 3)

    def column(point):
        return point.x == 1

    area = fill((2, 2), column, size, "sokoban")
    assert (area, area.top_left) == ({2, 5, 8}, 2)
    assert len(fill((1, 1), column, size)) == 7
    assert fill((3, 0), column, size) is None
    assert path((0, 2), (1, 1), lambda point: False, size) == [Direction.U, Direction.R]
    assert path((0, 2), (2, 0), lambda point: False, size, "octoban") == [Direction.NE] * 2
    assert path((1, 1), (1, 1), column, size) == []
    assert path((0, 0), (2, 0), column, size) is path((0, 0), (0, -1), column, size) is None


@every_tiling
def test_enclosing_and_normalising_keep_the_puzzle(tiling):
    solved = 0
    for seed in range(40):
        level = random_level(seed, tiling, (6, 5), 2, tagged=seed % 2, walls=0.25)
        found = solve(level, optimal=True)
        solved += bool(found)
        for changed in (level.enclose(), level.normalised()):
            analysis = changed.analysis()
            assert analysis.is_playable_area_confined()
            assert len(analysis.playable_area()) == len(level.analysis().playable_area())
            assert solve(changed, optimal=True).pushes == found.pushes
            assert not found or check(changed, found.solution)
            assert changed.enclose() == changed
            assert changed.normalised() == level.normalised()
    assert solved > 2


def test_enclose_fills_gaps_and_normalised_drops_the_rest():
    level = Level.from_text(" ######|#@$.#*#|#######", title="Kept")
    assert level.enclose().rows() == ["#######", "#@$.#*#", "#######"]
    assert level.normalised() == replace(Level.from_text("#####|#@$.#|#####"), title="Kept")
