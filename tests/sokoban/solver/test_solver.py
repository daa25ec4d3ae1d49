"""The solver and each of its pruning rules, against exhaustive search."""

from collections import Counter

import pytest
from sokoban.oracle import Oracle, random_level
from support import SHARED

from tickboard import InvalidArgument
from tickboard.sokoban import Level, check, generate, read_collection, solve
from tickboard.sokoban.solver import portfolio
from tickboard.sokoban.solver.foresight import find_deadlock
from tickboard.sokoban.solver.portfolio import Portfolio
from tickboard.sokoban.solver.search.loop import Progress
from tickboard.sokoban.solver.search.store import Search
from tickboard.sokoban.solver.search.strategy import Team

DATA = SHARED / "sokoban" / "data"
SHAPES = {
    "squares": {"size": (5, 5), "boxes": 3, "walls": 0.15},
    "crowded squares": {"size": (4, 5), "boxes": 4, "walls": 0.08},
    "hexagons": {"tiling": "hexoban", "size": (4, 4), "boxes": 3},
    "triangles": {"tiling": "trioban", "size": (7, 3), "walls": 0.1},
    "octagons": {"tiling": "octoban", "size": (4, 4), "boxes": 3, "walls": 0.1},
    "tags": {"size": (5, 4), "boxes": 2, "tagged": True, "walls": 0.08},
    "two pushers": {"size": (4, 4), "pushers": 2, "walls": 0.25},
    "many pushers": {"size": (4, 3), "pushers": 5, "walls": 0.2},
    "all at once": {"tiling": "trioban", "size": (5, 2), "pushers": 3, "tagged": True},
}
# Too large to finish, or to exhaust, within a small limit.
HARD = Level.from_text("13#|#11-#|2(#-5($-)#|)#11-#|6#-6#|#11-#|#4.@6.#|#11-#|13#")


@pytest.mark.bounds
@pytest.mark.parametrize("shape", SHAPES)
def test_verdicts_and_fewest_pushes_match_exhaustive_search(shape):
    results = Counter()
    for seed in range(60):
        level = random_level(seed, **SHAPES[shape])
        fewest = Oracle(level).fewest_pushes()
        quick, best = solve(level), solve(level, optimal=True)
        assert quick.result == best.result == ("solved" if fewest else "unsolvable"), str(level)
        assert best.pushes == fewest, str(level)
        results[best.result] += 1
    assert min(results["solved"], results["unsolvable"]) >= 3


def run_alone(level, start):
    """Whether one search of the portfolio solves a level by itself."""
    searches = Portfolio(level._layout(), 10**9, 10**9, optimal=False)
    if next(p for p in start(searches) if p is not Progress.PAUSED) is Progress.EXHAUSTED:
        return False
    assert check(level, searches.lurd())
    return True


@pytest.mark.bounds
@pytest.mark.parametrize("variant", portfolio.VARIANTS)
def test_each_feature_space_search_is_complete_by_itself(variant):
    def start(searches):
        searches.forward.survey_features()
        return searches._run(variant)

    for seed in range(24):
        tiling = ("sokoban", "sokoban", "hexoban", "sokoban", "trioban", "octoban")[seed % 6]
        level = random_level(seed, tiling, (5, 4), 3, walls=0.1)
        assert run_alone(level, start) == bool(Oracle(level).fewest_pushes()), str(level)
        assert run_alone(generate(seed, tessellation=tiling, height=6), start)


@pytest.mark.bounds
def test_the_backward_search_is_complete_by_itself():
    def start(searches):
        forward = Search(searches._store, searches.forward, Team.FORWARD)
        yield forward.advance(1, 1)  # just its root, to be met
        backward = Search(searches._store, searches._backward, Team.BACKWARD, estimate_weight=1)
        yield backward.advance(10**9, 10**9)

    for shape in ("squares", "triangles", "tags"):
        for seed in range(40):
            level = random_level(seed, **SHAPES[shape])
            if level.analysis().boxes_positions() != level.analysis().goals_positions():
                assert run_alone(level, start) == bool(Oracle(level).fewest_pushes()), str(level)


@pytest.mark.bounds
def test_no_deadlock_rule_condemns_a_position_that_can_be_solved():
    levels = [generate(seed, width=7, height=7, boxes=3) for seed in range(12)]
    levels += [random_level(seed, **shape) for seed in range(3) for shape in SHAPES.values()]
    found = Counter()
    for level in levels:
        layout, (positions, alive) = level._layout(), Oracle(level).every_position()
        for position in positions[:: 1 + len(positions) // 600]:
            pushers, boxes = position
            waiting = sorted(boxes)
            in_order = [
                waiting.pop([t for _, t in waiting].index(tag))[0] for tag in layout.boxes.values()
            ]
            places = [[level.size.position(at) for at in group] for group in (pushers, in_order)]
            if deadlock := find_deadlock(layout, False, *places):
                assert position not in alive, (str(level), position)
                assert deadlock.boxes
                found[deadlock.kind] += 1
    assert min(found[kind] for kind in ("dead cell", "freeze", "matching", "corral")) > 10


def test_a_level_that_starts_solved_needs_a_push():
    assert solve(Level.from_text("#######|#@ *  #|#     #|#######"), optimal=True).pushes == 2
    assert solve(Level.from_text("####|#@*#|####")).result == "unsolvable"


def test_a_level_that_cannot_be_played_says_why():
    found = solve(Level.from_text("######|#@$$.#|######"))
    assert (found.result, found.reason) == ("unsolvable", "it has 2 boxes, 1 goal")


def test_a_limit_proves_nothing():
    assert solve(HARD, node_limit=1).nodes == 1
    for limit, reason in (
        ({"node_limit": 1}, "node limit"),
        ({"time_limit": 1e-9}, "time limit"),
        ({"should_stop": lambda: True}, "stopped"),
        ({"memory_limit": 65 * 2**20, "time_limit": None}, "memory limit"),
    ):
        found = solve(HARD, optimal=True, **limit)
        assert (found.result, found.solution) == ("unknown", None)
        assert reason in found.reason


def test_a_level_past_the_limits_is_unknown():
    rows = ["#" * 132, "#@$." + " " * 127 + "#", *["#" + " " * 130 + "#"] * 130, "#" * 132]
    found = solve(Level.from_text(rows))
    assert found.result == "unknown"
    assert "limit of 16000" in found.reason


@pytest.mark.parametrize("limit", [{"time_limit": 0}, {"node_limit": 0}, {"memory_limit": 5}])
def test_bad_limits_are_refused(limit):
    with pytest.raises(InvalidArgument):
        solve(HARD, **limit)


@pytest.mark.bounds
def test_the_search_is_repeatable():
    first, second = solve(HARD, time_limit=None), solve(HARD, time_limit=None)
    assert first.result == "solved"
    assert (first.solution, first.nodes) == (second.solution, second.nodes)


@pytest.mark.corpus
def test_real_levels():
    microban = read_collection(DATA / "sokoban" / "Microban_155.xsb")
    assert [solve(level, optimal=True).pushes for level in microban[:3]] == [8, 3, 13]
    original = read_collection(DATA / "sokoban" / "XSokoban_90.xsb")
    assert solve(original.level(1), node_limit=1).result == "unknown"
    assert solve(original.level(1), optimal=True, time_limit=None).pushes == 97
    others = [*read_collection(DATA / "variants" / "Hexocet.sok")]
    others += read_collection(DATA / "variants" / "multiplayer0001.sok")
    for level in (*microban[:150], *original[:10], *others):
        assert solve(level, time_limit=None, node_limit=500_000), level
