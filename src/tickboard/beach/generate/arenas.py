"""Arenas for versus play, in which every seat has the same beach around it.

Two or four seats get a walled board, mirrored both ways. No mirror treats three, five or six seats
alike, so they get a board that wraps, made of one strip repeated.
"""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from tickboard.beach.board import Board
from tickboard.beach.kinds import MAX_SEATS, MAX_SIDE, Direction, Handedness
from tickboard.beach.level import Level
from tickboard.beach.values import TileKind
from tickboard.core.checks import check_int
from tickboard.core.errors import InvalidArgument
from tickboard.core.rng import Rng

ROUND_TICKS = 5400

_LAGOON = """\
name: Lagoon
posts: 3
kind: arena
seed: 1
spawner: 6,0 D 52
spawner: 0,4 R 68
spawner: 12,4 L 68
spawner: 6,8 U 52
gull_period: 240
round: 5400
events: on
map:
+-+-+-+-+-+-+-+-+-+-+-+-+-+
|. . . . . . . . . . . . .|
+ + + + +-+ + + +-+ + + + +
|. 0 . . . . . . . . . 2 .|
+ + + + + + + + + + + + + +
|. . .|. K . . . K .|. . .|
+ + + + + + + + + + + + + +
|. . . . . ~ ~ ~ . . . . .|
+ + + + + + + + + + + + + +
|. . . . . ~ # ~ . . . . .|
+ + + + + + + + + + + + + +
|. . . . . ~ ~ ~ . . . . .|
+ + + + + + + + + + + + + +
|. . .|. K . . . K .|. . .|
+ + + + + + + + + + + + + +
|. 3 . . . . . . . . . 1 .|
+ + + + +-+ + + +-+ + + + +
|. . . . . . . . . . . . .|
+-+-+-+-+-+-+-+-+-+-+-+-+-+
"""
_DEFAULT_SIZES = {2: (13, 9), 3: (21, 9), 4: (13, 9), 5: (35, 9), 6: (21, 13)}
_SCENERY = (TileKind.ROCK, TileKind.ROCK, TileKind.KELP, TileKind.POOL, TileKind.POOL)
_TILES_PER_FEATURE = 22


def check_arena_seats(seats: int) -> int:
    return check_int("an arena's seats", seats, 2, MAX_SEATS)


def default_arena(seats: int = 4) -> Level:
    """Lagoon, for two or four seats; for other numbers, a generated arena."""
    return _default_arena(check_arena_seats(seats))


@cache
def _default_arena(seats: int) -> Level:
    if seats == 4:
        return Level.parse(_LAGOON)
    if seats == 2:
        return Level.parse(_LAGOON.replace(". 2 .", ". . .").replace(". 3 .", ". . ."))
    return generate_arena(1, seats)


class _Image(NamedTuple):
    """One of the copies in which the symmetry repeats a feature."""

    x: int
    y: int
    flip_x: bool
    flip_y: bool

    def direction(self, direction: Direction) -> Direction:
        flipped = self.flip_x if direction in (Direction.LEFT, Direction.RIGHT) else self.flip_y
        return Direction(direction ^ 2) if flipped else direction

    def tile(self, kind: TileKind) -> TileKind:
        if kind.dir is not None and kind.period:
            return TileKind.spawner(self.direction(kind.dir), kind.period)
        if kind.next_side is not None and self.flip_x != self.flip_y:
            return TileKind.turnstile(Handedness(1 - kind.next_side))
        return kind


def generate_arena(
    seed: int = 0, seats: int = 4, width: int | None = None, height: int | None = None
) -> Level:
    """A fair arena: the same arguments always give the same one.

    It is at least 9 by 7. For three or six seats the width is a multiple of 3 from 15, and for five
    seats a multiple of 5 from 25.
    """
    seats, rng = check_arena_seats(seats), Rng(seed)
    usual_width, usual_height = _DEFAULT_SIZES[seats]
    width = check_int("the width", usual_width if width is None else width, 9, MAX_SIDE)
    height = check_int("the height", usual_height if height is None else height, 7, MAX_SIDE)
    builder = _Builder(Board(width, height, seed), seats, rng)
    builder.plant_hedges()
    builder.place_castles()
    builder.place_spawners()
    for _ in range(width * height // _TILES_PER_FEATURE // 2 + rng.below(3)):
        builder.add_feature()
    board = builder.board
    board.set_gull_period(rng.between(200, 279))
    board.set_round_length(ROUND_TICKS)
    board.set_events_enabled(True)
    return Level.from_board(board, f"Arena {seed} for {seats}")


class _Builder:
    def __init__(self, board: Board, seats: int, rng: Rng) -> None:
        self.board, self.seats, self.rng = board, seats, rng
        self.strips = {2: 1, 3: 3, 4: 1, 5: 5, 6: 3}[seats]
        self.strip_width = board.width // self.strips
        if board.width % self.strips or self.strip_width < 5:
            raise InvalidArgument(
                f"for {seats} seats the width must be a multiple of {self.strips}, "
                f"from {5 * self.strips}"
            )
        board.set_wrap(self.strips > 1)
        self.kept_clear: set[tuple[int, int]] = set()

    def images(self, x: int, y: int) -> Iterator[_Image]:
        """Every strip is mirrored left to right, so that neither claw is favoured."""
        flips_y = (False,) if self.seats in (3, 5) else (False, True)
        for strip in range(self.strips):
            for flip_y in flips_y:
                for flip_x in (False, True):
                    across = self.strip_width - 1 - x if flip_x else x
                    down = self.board.height - 1 - y if flip_y else y
                    yield _Image(strip * self.strip_width + across, down, flip_x, flip_y)

    def plant_hedges(self) -> None:
        """Gulls come in at the seam too, unless it is kelp; so every strip is edged with kelp."""
        for y in range(1, self.board.height - 1) if self.board.wrap else ():
            for image in self.images(0, y):
                self.board.set_tile(image.x, image.y, TileKind.KELP)
                self.kept_clear.add((image.x, image.y))

    def place_castles(self) -> None:
        right, bottom = self.board.width - 2, self.board.height - 2
        if self.strips == 1:
            homes = [(1, 1), (right, bottom), (right, 1), (1, bottom)][: self.seats]
        else:
            columns = range(self.strip_width // 2, self.board.width, self.strip_width)
            homes = [(x, y) for y in (bottom, 1)[: self.seats // self.strips] for x in columns]
            self.rng.shuffle(homes)  # lures ignore the seam, so no seat may always be beside it
        for seat, (x, y) in enumerate(homes):
            self.board.set_tile(x, y, TileKind.castle(seat))
            self.keep_clear(x, y)

    def place_spawners(self) -> None:
        middle = (self.board.height - 1) // 2
        if self.strips == 1:
            places = [
                (0, middle, Direction.RIGHT),
                ((self.strip_width - 1) // 2, 0, Direction.DOWN),
            ]
            places = places[: self.rng.between(1, 2)]
        else:
            places = [(1, middle if self.seats == 6 else 1, Direction.RIGHT)]
        count = len({image[:2] for x, y, _ in places for image in self.images(x, y)})
        period = self.rng.between(34, 59) * count // max(3, self.seats)
        for x, y, facing in places:
            for image in self.images(x, y):
                self.board.set_tile(image.x, image.y, image.tile(TileKind.spawner(facing, period)))
                self.keep_clear(image.x, image.y)

    def keep_clear(self, x: int, y: int) -> None:
        self.kept_clear |= {(x + dx, y + dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1)}

    def add_feature(self) -> None:
        """Add a wall or a tile in all its images. Features never touch, so none cuts a path off."""
        rng, board = self.rng, self.board
        for _ in range(8):
            images = list(
                self.images(rng.below(self.strip_width), rng.between(1, board.height - 2))
            )
            places = {image[:2] for image in images}
            if not places & self.kept_clear and not _touching(places, board.width):
                break
        else:
            return
        side, is_wall = Direction(rng.below(4)), rng.below(5) < 2
        kinds = list(_SCENERY)
        if len(places) == len(images):  # a turnstile on a mirror line would favour one side
            kinds.append(TileKind.turnstile(Handedness(rng.below(2))))
        kind, is_wall = rng.choice(kinds), is_wall and len(places) == len(images)
        for image in images:
            if is_wall:
                board.set_wall(image.x, image.y, image.direction(side), True)
            else:
                board.set_tile(image.x, image.y, image.tile(kind))
            self.keep_clear(image.x, image.y)


def _touching(places: set[tuple[int, int]], width: int) -> bool:
    beside = {((x + 1) % width, y) for x, y in places} | {(x, y + 1) for x, y in places}
    return bool(places & beside)
