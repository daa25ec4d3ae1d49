"""Boards and levels for tests."""

import json

from support import SHARED

from tickboard.beach import (
    Board,
    CapPolicy,
    CrabKind,
    Direction,
    Handedness,
    Level,
    TileKind,
)

DATA = SHARED / "beach" / "data"
UP, RIGHT, DOWN, LEFT = Direction

PUZZLE = """\
name: Café corner
posts: 2
crab: 0,0 R L common
map:
+-+-+-+-+
|. . . .|
+ + + + +
|. 0 . #|
+ + +-+ +
|K . . ~|
+-+-+-+-+
"""


def level(*lines):
    """`PUZZLE`, with more header lines."""
    return Level.parse(PUZZLE.replace("map:", "\n".join([*lines, "map:"])))


def everything(board):
    """The view, and the internal fields too."""
    return json.loads(board.to_snapshot()) | board.view()


def random_board(rng, side=9, crabs=12, gulls=3, spawners=True):
    board = Board(rng.between(1, side), rng.between(1, side), rng.bits())
    board.set_wrap(rng.below(3) == 0)

    def spot():
        return rng.below(board.width), rng.below(board.height)

    def direction():
        return rng.choice(list(Direction))

    for _ in range(1 + board.width * board.height // 4):
        kinds = [TileKind.ROCK, TileKind.KELP, TileKind.POOL, TileKind.castle(rng.below(6))]
        kinds += [TileKind.castle(0), TileKind.turnstile(Handedness(rng.below(2)))]
        kinds += [TileKind.spawner(direction(), rng.between(1, 40))] * spawners
        board.set_tile(*spot(), rng.choice(kinds))
        board.set_wall(*spot(), direction(), rng.below(4) > 0)
    for _ in range(rng.between(1, crabs)):
        if board.tile_at(*(at := spot())) != TileKind.ROCK:
            kind = rng.choice([*CrabKind, CrabKind.SPARKLING])
            board.spawn_crab(*at, direction(), Handedness(rng.below(2)), kind)
    for _ in range(rng.between(0, gulls)):
        if board.gull_may_stand(*(at := spot())):
            board.spawn_gull(*at, direction())
    board.set_signpost_rule(rng.between(1, 4), rng.choice(list(CapPolicy)))
    board.set_events_enabled(rng.below(4) > 0)
    board.set_castle_raids(rng.below(4) > 0)
    board.set_gull_period(rng.choice([0, 0, 1, 90]) * (gulls > 0))
    board.set_round_length(rng.choice([None, None, 500, 1200]))
    board.set_score(rng.below(6), rng.below(40))
    return board
