"""The solver and each of its pruning rules, against exhaustive search."""

import threading
from collections import Counter
from dataclasses import replace

import pytest
from sokoban.oracle import LETTERS, Oracle, random_level, step
from support import SHARED

from tickboard import InvalidArgument
from tickboard.sokoban import Level, check, generate, read_collection, solve
from tickboard.sokoban.solver.deadlocks.patterns import teach
from tickboard.sokoban.solver.foresight import find_deadlock
from tickboard.sokoban.solver.lane import Lane
from tickboard.sokoban.solver.recipes import THOROUGH
from tickboard.sokoban.solver.replay import Walker, box_moves
from tickboard.sokoban.solver.search.archive import Archive
from tickboard.sokoban.solver.search.puzzle import Puzzle
from tickboard.sokoban.solver.search.store import Search, Store
from tickboard.sokoban.solver.search.strategy import Team
from tickboard.sokoban.solver.search.tree import Progress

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
# It has no solution, as each of two rooms shuts the pusher in; but there is far too much to try.
CROWDED = Level.from_text(
    "17#|#15-#|3(#-6($-)2-#|#-6(.-)2-#|)#7-@7-#|2#-5#-8#|2#-.4#-.7#|3#-5#-7#|"
    "2#3-3#3-6#|2#-$-3#-$-6#|2#3-3#3-6#|17#"
)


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


@pytest.mark.bounds
@pytest.mark.parametrize("number", [1, 2, 3])
def test_feature_space_search_solves_by_itself_and_proves_nothing(number):
    for seed in range(24):
        tiling = ("sokoban", "sokoban", "hexoban", "sokoban", "trioban", "octoban")[seed % 6]
        generated = generate(seed, tessellation=tiling, height=6)
        for level in (random_level(seed, tiling, (5, 4), 3, walls=0.1), generated):
            solvable = level is generated or bool(Oracle(level).fewest_pushes())
            lane = Lane(Puzzle(level._layout()), number, 10**8)
            lane.run(10**12, 10**4 if solvable else 10, lambda: True)
            assert lane.progress is (Progress.FOUND if solvable else Progress.PAUSED), str(level)
            assert not solvable or check(level, lane.lurd())


@pytest.mark.bounds
@pytest.mark.parametrize("backward", [False, True])
def test_best_first_search_is_complete_in_either_direction(backward):
    for shape in ("squares", "crowded squares", "hexagons", "triangles", "octagons", "tags"):
        for seed in range(14):
            level = random_level(seed, **SHAPES[shape])
            layout = level._layout()
            if layout.boxes == layout.goals:
                continue
            store = Store(len(layout.boxes) + 1, 10**8)
            search = Search(store, Puzzle(layout), Team.FORWARD, THOROUGH)
            if backward:
                search.advance(1, 1)  # just its root, to be met
                search = Search(store, Puzzle(layout, pulling=True), Team.BACKWARD, THOROUGH)
            found = search.advance(10**12, 10**9) is Progress.FOUND
            assert found == bool(Oracle(level).fewest_pushes()), str(level)


@pytest.mark.bounds
@pytest.mark.parametrize("memory", [10**8, 0], ids=["roomy", "full"])
def test_separate_searches_meet_in_the_archive_if_there_is_a_solution(memory):
    results = Counter()
    for shape in ("squares", "crowded squares", "hexagons", "triangles", "octagons"):
        for seed in range(14):
            level = random_level(seed, **SHAPES[shape])
            if (layout := level._layout()).boxes == layout.goals:
                continue
            puzzles = Puzzle(layout), Puzzle(layout, pulling=True)
            archive, meeting = Archive(puzzles[0].pieces, memory), None
            searches = [
                Search(Store(puzzle.pieces, 10**8), puzzle, team, THOROUGH)
                for puzzle, team in zip(puzzles, Team, strict=False)
            ]
            while searches and not meeting:
                search = searches.pop(0)
                if search.advance(10**12, search.store.expanded + 3) is Progress.PAUSED:
                    searches.append(search)
                meeting = archive.take_in(search.store)
            assert bool(meeting) == bool(memory and Oracle(level).fewest_pushes()), str(level)
            if meeting:
                moves = box_moves(*meeting, len(layout.boxes))
                assert check(level, Walker(puzzles[0]).lurd(moves)), str(level)
            results[bool(meeting)] += 1
    assert results[bool(memory)] > 10


@pytest.mark.bounds
@pytest.mark.parametrize("tiling", ["sokoban", "hexoban", "trioban", "octoban"])
def test_a_lone_box_is_traced_to_just_the_cells_that_it_can_come_from(tiling):
    """Whether the pusher can get round it is told from faces, and here by walking."""
    for seed in range(12):
        level = random_level(seed, tiling, (7, 5), 2, walls=0.22)
        layout, oracle, point = level._layout(), Oracle(level), level.size.point
        if len(layout.goals) < 2:
            continue
        puzzle, (wall, goal) = Puzzle(layout), layout.goals
        oracle.floor.remove(point(wall))
        oracle.goals = frozenset({(point(goal), 0)})
        pushes, _ = puzzle.maze.trace(puzzle.board, puzzle.goals[1:], puzzle.goals[:1])
        for box in sorted(layout.floor - {wall, goal})[::2]:
            counts = []
            for letter in LETTERS[tiling]:
                if (pusher := step(tiling, point(box), letter)) in oracle.floor:
                    oracle.start = (pusher,), frozenset({(point(box), 0)})
                    counts.append(oracle.fewest_pushes())
            fewest = min(filter(None, counts), default=-1)
            assert pushes[puzzle.maze.numbered([box])[0]] == fewest, (str(level), box)


@pytest.mark.bounds
def test_every_pattern_that_is_learnt_or_taught_is_dead():
    checked = 0
    for seed in range(6):
        level = generate(seed, width=8, height=8, boxes=4)
        pupil, teacher = Puzzle(level._layout()), Puzzle(level._layout())
        breadth_first = {"cost_weight": 1}
        Search(Store(5, 10**8), teacher, Team.FORWARD, breadth_first).advance(10**12, 5000)
        teach(teacher.patterns, 0, int(teacher.patterns["learnt"][0]), pupil.patterns)
        book, oracle = pupil.patterns[0], Oracle(level)
        points = [level.size.point(at) for at in pupil.maze.positions]
        goals = {cell for cell, _ in oracle.goals}
        for place, pattern in enumerate(book["patterns"][: min(book["learnt"], 8)]):
            if pattern["empty_goal"] or pattern["size"] > 3:
                continue
            boxes = frozenset((points[cell], 0) for cell in pattern["boxes"][: pattern["size"]])
            pusher = int(book["zones"][place]).bit_length() - 1
            oracle.start = (points[pusher],), boxes
            for _, later in oracle.every_position()[0]:
                assert not {cell for cell, _ in later} <= goals, (str(level), boxes)
            checked += 1
    assert checked > 10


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


@pytest.mark.bounds
def test_attempts_on_larger_levels_stay_within_their_arrays():
    for seed in range(4):
        level = generate(seed, width=16, height=14, boxes=14)
        lane = Lane(Puzzle(level._layout()), seed, 10**8)
        lane.run(10**12, 4000, lambda: True)
        assert lane.progress is Progress.PAUSED or check(level, lane.lurd())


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


@pytest.mark.parametrize(
    "limit",
    [
        {"time_limit": 0},
        {"node_limit": 0},
        {"memory_limit": 5},
        {"threads": 0},
        {"optimise": "steps"},
    ],
)
def test_bad_limits_are_refused(limit):
    with pytest.raises(InvalidArgument):
        solve(HARD, **limit)


@pytest.mark.bounds
def test_the_answer_does_not_depend_on_the_threads_and_a_limit_only_cuts_it_short():
    def answer(level, threads, nodes):
        return replace(solve(level, time_limit=None, node_limit=nodes, threads=threads), seconds=0)

    for level in (HARD, CROWDED):
        whole = answer(level, 1, 20_000)
        assert whole or whole.nodes == 20_000
        for threads in (2, 5):
            assert answer(level, threads, whole.nodes) == whole
            short = answer(level, threads, whole.nodes - 1)
            assert (short.result, short.nodes) == ("unknown", whole.nodes - 1)
    assert solve(HARD, time_limit=None)


@pytest.mark.parametrize("threads", [1, 3])
def test_every_limit_and_ctrl_c_end_a_search_on_threads(threads):
    asked = []

    def interrupt():
        asked.append(threading.get_ident())
        if len(asked) > 40:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        solve(CROWDED, time_limit=None, threads=threads, should_stop=interrupt)
    assert set(asked) == {threading.get_ident()}
    assert "time limit" in solve(CROWDED, time_limit=0.05, threads=threads).reason
    cramped = solve(CROWDED, time_limit=None, threads=threads, memory_limit=65 * 2**20)
    assert "memory limit" in cramped.reason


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
