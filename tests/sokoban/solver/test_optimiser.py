"""The optimiser against exhaustive search, and on solutions of every kind."""

import random

import pytest
from sokoban.oracle import LETTERS, Oracle, random_level
from support import SHARED

from tickboard import InvalidArgument
from tickboard.sokoban import Level, check, generate, optimise, read_collection, solve
from tickboard.sokoban.optimiser import polisher

SHAPES = [
    {"size": (5, 4), "boxes": 2, "walls": 0.1},
    {"size": (4, 4), "boxes": 3, "walls": 0.03},
    {"tiling": "hexoban", "size": (4, 4)},
    {"tiling": "trioban", "size": (7, 3), "walls": 0.1},
    {"tiling": "octoban", "size": (4, 4), "walls": 0.1},
    {"size": (5, 4), "tagged": True, "walls": 0.05},
]
ROOM = Level.from_text("########|#      #|# @$ . #|#      #|########")


def rambling_solution(level, seed):
    """A random walk among the positions that can still be solved, or None."""
    oracle, rng = Oracle(level), random.Random(seed)
    position, alive, moves = oracle.start, oracle.every_position()[1], ""
    while position in alive and len(moves) < 3000:
        letter = rng.choice(LETTERS[oracle.tiling])
        if (found := oracle.move(position, 0, letter)) and found[0] in alive:
            position, moves = found[0], moves + letter
            if found[1] and position[1] == oracle.goals:
                return moves
    return None


@pytest.mark.bounds
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_it_ends_at_the_best_that_exhaustive_search_finds(shape):
    improved = 0
    for seed in range(20):
        level = random_level(seed, **shape)
        if solve(level) and (given := rambling_solution(level, seed)):
            for fewer in ("moves", "pushes"):
                found = optimise(level, given, fewer=fewer, time_limit=None)
                assert (found.moves, found.pushes) == Oracle(level).best(fewer), str(level)
                assert found.optimal
                improved += found.moves < len(given)
    assert improved >= 2


@pytest.mark.bounds
def test_searching_near_a_solution_is_enough_to_find_the_best_of_most(monkeypatch):
    monkeypatch.setattr(polisher, "_RUNGS", polisher._RUNGS[:-1])
    levels = [generate(seed, width=7, height=7, boxes=3) for seed in range(8)]
    found = [optimise(level, solve(level).solution, time_limit=None) for level in levels]
    assert not any(each.optimal for each in found)
    best = [Oracle(level).best("moves")[0] for level in levels]
    assert sum(each.moves == moves for each, moves in zip(found, best, strict=True)) >= 7


@pytest.mark.bounds
def test_a_solution_longer_than_one_stretch():
    found = optimise(ROOM, "RurrdLulld" * 1500 + "RR", time_limit=None)
    assert (found.solution, found.optimal) == ("RR", True)


@pytest.mark.parametrize("given", ["ud2r", "u d\nR*R", "[rr]LL", "[urr]dLLud"])
def test_a_solution_as_people_write_it(given):
    assert optimise(ROOM, given).solution == "RR"


def test_a_level_that_starts_solved_keeps_a_push():
    level = Level.from_text("#######|#@ *  #|#     #|#######")
    assert optimise(level, "rlrRdrruL").solution == "rRdrruL"


@pytest.mark.bounds
def test_several_pushers_each_have_their_stints_shortened():
    level = Level.from_text("#######|#@$ . #|#     #|#@$ . #|#######")
    found = optimise(level, "duRR{lldd}udRR")
    assert (found.solution, found.optimal) == ("RR{lldd}RR", False)
    for seed in range(40):
        level = random_level(seed, size=(4, 4), pushers=2 + seed % 2)
        if given := solve(level):
            assert optimise(level, given.solution).moves <= given.moves


def test_limits_leave_a_solution_that_is_no_worse():
    level = generate(1, width=14, height=12, boxes=9)
    given = solve(level, time_limit=None)
    for limit in (
        {"node_limit": 1},
        {"node_limit": 3000},
        {"time_limit": 1e-9},
        {"should_stop": lambda: True},
        {"memory_limit": 65 * 2**20, "node_limit": 60_000},
    ):
        found = optimise(level, given.solution, **limit)
        assert check(level, found.solution)
        assert (found.moves <= given.moves, found.optimal) == (True, False)
        assert found.nodes <= limit.get("node_limit", 0)
    assert solve(level, optimise="moves", node_limit=given.nodes + 3000).moves < given.moves


@pytest.mark.parametrize(
    ("moves", "options", "message"),
    [
        ("R", {}, "not all on goals"),
        ("uu", {}, "step 2"),
        ("RR", {"fewer": "steps"}, "steps"),
        ("RR", {"time_limit": 0}, "time limit"),
    ],
)
def test_what_is_no_solution_is_refused(moves, options, message):
    with pytest.raises(InvalidArgument, match=message):
        optimise(ROOM, moves, **options)


def test_the_fewest_pushes_are_not_traded_for_moves():
    assert solve(ROOM, optimal=True, optimise="pushes").optimal
    with pytest.raises(InvalidArgument, match="only for pushes"):
        solve(ROOM, optimal=True, optimise="moves")


@pytest.mark.corpus
def test_the_first_level_of_xsokoban_comes_down_to_its_record():
    level = read_collection(SHARED / "sokoban/data/sokoban/XSokoban_90.xsb").level(1)
    found = solve(level, optimise="moves", time_limit=None, node_limit=300_000)
    assert (found.moves, found.pushes) == (230, 97)
