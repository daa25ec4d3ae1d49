from itertools import combinations, product

import pytest
from beach.boards import DOWN, PUZZLE, level, random_board

from tickboard import Rng
from tickboard.beach import (
    Direction,
    Goal,
    GoalKind,
    Level,
    Outcome,
    campaign,
    generate_puzzle,
    solve,
)


def fewest_by_brute_force(puzzle):
    board = puzzle.board()
    free = [(x, y) for x, y, _ in board.tiles() if board.can_place_signpost(0, x, y)]
    for count in range(min(puzzle.posts, board.signpost_rule()[0]) + 1):
        for places, directions in product(combinations(free, count), product(*[Direction] * count)):
            posts = [(*place, facing) for place, facing in zip(places, directions, strict=True)]
            if puzzle.outcome(puzzle.play(posts)) is Outcome.WON:
                return count
    return None


@pytest.mark.bounds
@pytest.mark.filterwarnings("ignore:level text can't keep")
def test_it_agrees_with_brute_force():
    seen = set()
    for seed in range(150):
        rng = Rng(seed)
        board = random_board(rng, side=4, crabs=4, gulls=seed % 2, spawners=seed % 5 == 0)
        goal = Goal(rng.choice([GoalKind.ALL] * 4 + list(GoalKind)), rng.between(1, 4))
        board.set_signpost_rule(2, board.signpost_rule()[1])
        puzzle = Level.from_board(board, "Random", kind="puzzle", goal=goal)
        found, expected = solve(puzzle, None), fewest_by_brute_force(puzzle)
        assert found.result == ("unsolvable" if expected is None else "solved"), seed
        assert expected is None or len(found.signposts) == expected, seed
        seen.add(expected)
    assert seen == {None, 0, 1, 2}


def test_it_ignores_the_solution_line():
    assert solve(level("solution: 0,2 U; 2,2 U")).signposts == ((1, 0, DOWN),)


def test_running_out_is_unknown_and_not_unsolvable():
    assert solve(campaign()[-1], max_ticks=1000)[:2] == ("unknown", None)
    assert solve(campaign()[-1], 1e-9).result == "unknown"


def test_the_campaign_is_proven_and_rises():
    difficulties = []
    for puzzle in campaign():
        found = solve(puzzle, None)
        assert len(found.signposts) == len(puzzle.solution) == puzzle.posts
        assert puzzle.outcome(puzzle.play(puzzle.solution)) is Outcome.WON
        difficulties.append((puzzle.posts, found.branches))
    # By stages, so that a better solver needn't reorder puzzles that users know by number.
    stages = [sorted(difficulties[first : first + 3])[1] for first in range(0, 30, 3)]
    assert stages == sorted(stages)
    assert [posts for posts, _ in difficulties] == sorted(posts for posts, _ in difficulties)
    assert len({puzzle.name for puzzle in campaign()}) == 30


@pytest.mark.parametrize("posts", [1, 2, 3])
def test_a_generated_puzzle_needs_every_signpost(posts):
    puzzle = generate_puzzle(5, posts, 6, 5, gulls=1)
    assert len(solve(Level.parse(puzzle.to_text())).signposts) == posts
    assert puzzle == generate_puzzle(5, posts, 6, 5, gulls=1) != generate_puzzle(6, posts, 6, 5)


def test_the_commands(cli, tmp_path):
    made, stuck = tmp_path / "made.txt", tmp_path / "stuck.txt"
    stuck.write_text(PUZZLE.replace("posts: 2", "posts: 0"), encoding="utf-8")
    assert cli("beach", "generate", "--posts", 1, "-o", made).code == 0
    done = cli("beach", "solve", made, tmp_path / "missing.txt", stuck, "--json")
    ((x, y, facing),) = Level.load(made).solution
    assert [(row["file"], row["result"], row["solution"]) for row in done.rows] == [
        (str(made), "solved", [[x, y, "URDL"[facing]]]),
        (str(stuck), "unsolvable", None),
    ]
    assert (done.code, "missing.txt" in done.err) == (2, True)
    assert Level.parse(cli("beach", "generate", "--seats", 5).out).board().castle_seats() == 5


def test_only_a_solved_puzzle_is_true_and_the_node_limit_is_exact():
    puzzle = generate_puzzle(seed=3, posts=2)
    found = solve(puzzle)
    assert found
    assert found.nodes == found.branches > 1
    assert solve(puzzle, node_limit=found.nodes).signposts == found.signposts
    cut = solve(puzzle, node_limit=found.nodes - 1)
    assert not cut
    assert (cut.result, cut.nodes) == ("unknown", found.nodes - 1)
