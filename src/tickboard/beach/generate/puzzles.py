"""Making puzzles, each proven by the solver to need exactly so many signposts."""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from tickboard.beach.board import Board
from tickboard.beach.kinds import CapPolicy, CrabKind, Direction, Handedness
from tickboard.beach.level import Level
from tickboard.beach.solver import solve
from tickboard.beach.values import TileKind
from tickboard.core.checks import check_int
from tickboard.core.errors import TickboardError
from tickboard.core.rng import Rng, derive_seed

MAX_POSTS = 4
_ATTEMPTS = 2000
_PROOF_TICKS = 5_000_000
"""Counted in ticks, not seconds, so that a seed gives the same puzzle on every machine."""
_LONGEST_SOLUTION_TICKS = 750
_CRABS_TRIED = 14

_FIRST_WORDS = [
    "Salt",
    "Shell",
    "Foam",
    "Drift",
    "Pebble",
    "Barnacle",
    "Limpet",
    "Driftwood",
    "Sandy",
    "Misty",
    "Cockle",
    "Whelk",
]
_SECOND_WORDS = [
    "Cove",
    "Reach",
    "Point",
    "Shoal",
    "Strand",
    "Hollow",
    "Inlet",
    "Bar",
    "Spit",
    "Flats",
    "Nook",
    "Sound",
]
_PLAIN = (CrabKind.COMMON,)
_MIXED = (CrabKind.COMMON, CrabKind.COMMON, CrabKind.JUVENILE, CrabKind.GIANT)
_TURNSTILES = TileKind.turnstile(Handedness.LEFT), TileKind.turnstile(Handedness.RIGHT)


class _Recipe(NamedTuple):
    posts: int
    width: int
    height: int
    fewest_crabs: int = 1
    gulls: int = 0
    kinds: tuple[CrabKind, ...] = _MIXED
    scenery: tuple[TileKind, ...] = (TileKind.ROCK,)


# Each stage brings in one thing, and gives the campaign three puzzles.
_STAGES = (
    _Recipe(1, 5, 4, kinds=_PLAIN),
    _Recipe(1, 6, 5, 2, scenery=(TileKind.ROCK, TileKind.POOL)),
    _Recipe(1, 7, 5, 3, gulls=1, scenery=(TileKind.ROCK, TileKind.KELP)),
    _Recipe(2, 6, 5, 2),
    _Recipe(2, 7, 6, 3, scenery=(TileKind.ROCK, *_TURNSTILES)),
    _Recipe(2, 9, 6, 4, gulls=1, scenery=(TileKind.ROCK, TileKind.KELP, TileKind.POOL)),
    _Recipe(3, 7, 6, 4),
    _Recipe(3, 8, 7, 4, gulls=1, scenery=(TileKind.ROCK, TileKind.KELP, *_TURNSTILES)),
    _Recipe(4, 8, 6, 5, scenery=(TileKind.ROCK, TileKind.POOL)),
    _Recipe(4, 9, 7, 5, gulls=2, scenery=(TileKind.ROCK, TileKind.KELP, TileKind.POOL)),
)
_PUZZLES_PER_STAGE = 3


class _Proven(NamedTuple):
    level: Level
    branches: int


def generate_puzzle(
    seed: int = 0, posts: int = 2, width: int = 8, height: int = 6, gulls: int = 0
) -> Level:
    """A puzzle that needs exactly `posts` signposts, with a solution. The same arguments always
    give the same one."""
    posts = check_int("posts", posts, 1, MAX_POSTS)
    size = check_int("the width", width, 4, 20), check_int("the height", height, 4, 20)
    scenery = TileKind.ROCK, TileKind.ROCK, TileKind.POOL, TileKind.KELP, *_TURNSTILES
    recipe = _Recipe(posts, *size, posts, check_int("gulls", gulls, 0, 4), _MIXED, scenery)
    return next(_puzzles(recipe, Rng(seed))).level


def generate_campaign(seed: int = 0) -> Iterator[Level]:
    """Thirty puzzles. Each needs more signposts than the last, or as many and a longer search."""
    hardest, names = (0, 0), set()
    for number, recipe in enumerate(_STAGES):
        stage: dict[tuple[int, int], Level] = {}
        for level, branches in _puzzles(recipe, Rng(derive_seed(seed, number))):
            difficulty = level.posts, branches
            if difficulty > hardest and difficulty not in stage and level.name not in names:
                stage[difficulty] = level
                names.add(level.name)
            if len(stage) > _PUZZLES_PER_STAGE:
                break
        for hardest in sorted(stage)[:_PUZZLES_PER_STAGE]:  # an outlier would be hard to follow
            yield stage[hardest]


def _puzzles(recipe: _Recipe, rng: Rng) -> Iterator[_Proven]:
    for _ in range(_ATTEMPTS):
        if proven := _add_crabs(_empty_beach(recipe, rng), recipe, rng):
            yield proven
    raise TickboardError(
        "no such puzzle was found; try a larger board, or fewer signposts or gulls"
    )


def _empty_beach(recipe: _Recipe, rng: Rng) -> Board:
    width, height = recipe.width, recipe.height
    board = Board(width, height, rng.below(1_000_000))
    board.set_signpost_rule(recipe.posts, CapPolicy.REJECT)
    board.set_castle_raids(False)
    for _ in range(width * height * (recipe.posts + 1) // 12):
        board.set_wall(rng.below(width), rng.below(height), Direction(rng.below(4)), True)
    for index in range(width * height // 10):
        board.set_tile(*_free_spot(board, rng), recipe.scenery[index % len(recipe.scenery)])
    board.set_tile(rng.between(1, width - 2), rng.between(1, height - 2), TileKind.castle(0))
    for _ in range(recipe.gulls):
        board.spawn_gull(*_free_spot(board, rng), Direction(rng.below(4)))
    return board


def _free_spot(board: Board, rng: Rng) -> tuple[int, int]:
    taken = {crab.tile for crab in board.crabs()} | {gull.tile for gull in board.gulls()}
    spots = ((rng.below(board.width), rng.below(board.height)) for _ in count())
    return next(
        spot
        for spot in spots
        if board.tile_at(*spot) == TileKind.SAND and board.index_of(*spot) not in taken
    )


def _add_crabs(board: Board, recipe: _Recipe, rng: Rng) -> _Proven | None:
    """Add crabs one by one, keeping those that leave it solvable, until it takes every signpost."""
    name = f"{rng.choice(_FIRST_WORDS)} {rng.choice(_SECOND_WORDS)}"
    for _ in range(min(_CRABS_TRIED, recipe.width * recipe.height // 3)):
        if len(board.crabs()) > recipe.fewest_crabs + 1:
            break
        trial = board.clone()
        heading = Direction(rng.below(4)), Handedness(rng.below(2))
        trial.spawn_crab(*_free_spot(trial, rng), *heading, rng.choice(recipe.kinds))
        level = Level.from_board(trial, name)
        _, signposts, branches, _ = solve(level, None, max_ticks=_PROOF_TICKS)
        if signposts is None or level.play(signposts).ticks > _LONGEST_SOLUTION_TICKS:
            continue
        if len(signposts) == recipe.posts and len(trial.crabs()) >= recipe.fewest_crabs:
            return _Proven(Level.from_board(trial, name, solution=signposts), branches)
        if len(signposts) >= len(trial.crabs()) - (recipe.fewest_crabs + 1 - recipe.posts):
            board = trial  # only if enough crabs are left to add for the signposts still to need
    return None
