"""A board as an image: the beach, and above it the scores and the clock."""

from bisect import bisect_right
from typing import NamedTuple

from PIL.Image import Image

from tickboard.beach.drawing import sprites
from tickboard.beach.kinds import EFFECT_TICKS, TICK_RATE, TILE_STEPS, Direction, Terrain, TideEvent
from tickboard.beach.values import Crab, Gull, Signpost, TileKind
from tickboard.core.drawing import PAPER, SEAT_COLOURS, Canvas, Point, blend

_TILE_PIXELS = 52
_MOST_PIXELS = 2400
_MARGIN = 0.4
_BANNER = 1.25
_LEAST_WIDTH = 8
_SEA = "#17465f"
TIER_SCORES = (10, 25, 50)


class Shown(NamedTuple):
    """All of a board that a picture shows."""

    width: int
    height: int
    wrap: bool
    tiles: dict[tuple[int, int], TileKind]
    walls: list[tuple[int, int, Direction]]
    posts: dict[tuple[int, int], tuple[Signpost, float]]
    """Each with the share of its life that is left."""
    crabs: list[Crab]
    gulls: list[Gull]
    scores: list[int]
    lure: tuple[int, tuple[int, int]] | None
    """The seat and its castle."""
    ticks: int
    remaining: int | None
    surge: bool
    event: tuple[TideEvent, int] | None


def draw_board(board: Shown, caption: tuple[str, str] | None = None) -> Image:
    """A caption, of a title and a note, takes the place of the scores."""
    width = max(board.width, _LEAST_WIDTH) + 2 * _MARGIN
    height = board.height + _BANNER + _MARGIN
    canvas = Canvas(width, height, min(_TILE_PIXELS, _MOST_PIXELS / max(width, height)), _SEA)
    scene = _Scene(canvas, board, ((width - board.width) / 2, _BANNER))
    scene.ground()
    scene.walls()
    scene.buildings()
    scene.creatures()
    _banner(canvas, board, caption, width)
    return canvas.image()


class _Scene:
    def __init__(self, canvas: Canvas, board: Shown, origin: Point) -> None:
        self.canvas, self.board, self.origin = canvas, board, origin
        self.tiles = board.tiles

    def corner(self, x: float, y: float) -> Point:
        return self.origin[0] + x, self.origin[1] + y

    def centre(self, x: int, y: int) -> Point:
        return self.corner(x + 0.5, y + 0.5)

    def ground(self) -> None:
        canvas, board = self.canvas, self.board
        shore = board.width + 0.36, board.height + 0.36
        canvas.rectangle(self.corner(-0.18, -0.18), shore, "#4f9db3", radius=0.25)
        canvas.rectangle(self.origin, (board.width, board.height), sprites.SAND)
        darker = blend(sprites.SAND, "#b8955a", 0.14)
        for x, y in self.tiles:
            if (x + y) % 2:
                canvas.rectangle(self.corner(x, y), (1, 1), darker)
        pools = {place for place, kind in self.tiles.items() if kind == TileKind.POOL}
        for x, y in sorted(pools):
            joined = (x + 1, y) in pools, (x, y + 1) in pools, (x + 1, y + 1) in pools
            sprites.pool(canvas, self.centre(x, y), joined)
        for place in sorted(pools):
            sprites.ripples(canvas, self.centre(*place))

    def walls(self) -> None:
        sides = {
            Direction.UP: ((0, 0), (1, 0)),
            Direction.RIGHT: ((1, 0), (1, 1)),
            Direction.DOWN: ((0, 1), (1, 1)),
            Direction.LEFT: ((0, 0), (0, 1)),
        }
        for x, y, side in self.board.walls:
            sprites.wall(self.canvas, *(self.corner(x + dx, y + dy) for dx, dy in sides[side]))

    def buildings(self) -> None:
        canvas, board, scores = self.canvas, self.board, self.board.scores
        if board.lure:
            seat, home = board.lure
            for radius in (0.75, 0.95, 1.15):
                canvas.ellipse(self.centre(*home), radius, None, SEAT_COLOURS[seat] + "90", 0.04)
        for (x, y), kind in self.tiles.items():
            at = self.centre(x, y)
            if kind.terrain is Terrain.ROCK:
                sprites.rock(canvas, at, 7 * x + 3 * y)
            elif kind.terrain is Terrain.KELP:
                sprites.kelp(canvas, at)
            elif kind.dir is not None:
                sprites.spawner(canvas, at, kind.dir)
            elif kind.next_side is not None:
                sprites.turnstile(canvas, at, kind.next_side)
            elif kind.owner is not None:
                tier = bisect_right(TIER_SCORES, scores[kind.owner])
                sprites.castle(canvas, at, SEAT_COLOURS[kind.owner], kind.owner, tier)
            if (x, y) in board.posts:
                post, life = board.posts[x, y]
                sprites.signpost(canvas, at, post.dir, SEAT_COLOURS[post.owner], post.worn, life)

    def creatures(self) -> None:
        for crab in self.board.crabs:
            sprites.crab(self.canvas, self.position(crab), crab.dir, crab.handed, crab.kind)
        for gull in sorted(self.board.gulls, key=lambda gull: gull.flight):
            sprites.gull(self.canvas, self.position(gull), gull.dir, gull.flight > 0)

    def position(self, creature: Crab | Gull) -> Point:
        width, height = self.board.width, self.board.height
        row, column = divmod(creature.tile, width)
        ahead = creature.progress / TILE_STEPS
        x, y = sprites.facing((column + 0.5, row + 0.5), creature.dir)(ahead, 0)
        if self.board.wrap:
            return self.corner(x % width, y % height)
        # A gull in flight overshoots the edge before it turns.
        return self.corner(min(max(x, 0.2), width - 0.2), min(max(y, 0.2), height - 0.2))


def _banner(canvas: Canvas, board: Shown, caption: tuple[str, str] | None, width: float) -> None:
    left, middle = _MARGIN - 0.18, (_BANNER - 0.18) / 2
    if caption:
        canvas.text((left, middle - 0.18), caption[0][:24], 0.38, PAPER, "lm")
        canvas.text((left, middle + 0.24), caption[1], 0.25, "#a9cbd9", "lm")
    else:
        seats = sorted({kind.owner for kind in board.tiles.values() if kind.owner is not None})
        step = min(1.6, (width - 2.6) / max(1, len(seats)))
        for place, seat in enumerate(seats):
            at = left + place * step
            canvas.rectangle((at, middle - 0.3), (step - 0.12, 0.6), SEAT_COLOURS[seat], radius=0.3)
            canvas.text((at + step / 2 - 0.06, middle), str(board.scores[seat]), 0.38, "#ffffff")
    remaining, event = board.remaining, board.event
    seconds = (board.ticks if remaining is None else remaining + TICK_RATE - 1) // TICK_RATE
    clock = f"{seconds // 60}:{seconds % 60:02}"
    canvas.text(
        (width - left, middle - 0.16), clock, 0.44, "#ffb35c" if board.surge else PAPER, "rm"
    )
    if event and board.ticks - event[1] < EFFECT_TICKS:
        news = event[0].name.lower().replace("_", " ")
        canvas.text((width - left, middle + 0.26), news, 0.27, "#ffd98a", "rm")
