"""Falling sand and water, with a brush for each seat. y points up."""

from typing import TYPE_CHECKING, Annotated, Any

import numpy as np

from tickboard import GameInfo, Rng
from tickboard.core.checks import check_int
from tickboard.world import (
    Bounds,
    ByteEnum,
    Grid2,
    Inputs,
    Mut,
    Previous,
    Random,
    Time,
    World,
    event,
    handler,
    image_of,
    input_record,
    int2,
    noise,
    parallel,
    sin,
    singleton,
    system,
)

if TYPE_CHECKING:
    from PIL.Image import Image

__all__ = ["PALETTE", "Brush", "Field", "Material", "Sand"]

LONGEST_SIDE = 8192
LARGEST_RADIUS = 32

_PHASES = 14


class Material(ByteEnum):
    """Of those that move, the heavier come later."""

    EMPTY = 0
    WATER = 1
    SAND = 2
    WALL = 3


PALETTE = {
    Material.EMPTY: (24, 32, 46),
    Material.WATER: (58, 141, 222),
    Material.SAND: (232, 190, 106),
    Material.WALL: (128, 138, 156),
}
"""The red, green and blue that each material is drawn in."""


@singleton
class Field:
    """The material in each cell."""

    cells: Grid2[Material]


@input_record
class Brush:
    """It paints while it is down, in a line from where it was in the tick before."""

    x: Annotated[int, Bounds(0, LONGEST_SIDE)] = 0
    y: Annotated[int, Bounds(0, LONGEST_SIDE)] = 0
    material: Material = Material.SAND
    radius: Annotated[int, Bounds(0, LARGEST_RADIUS)] = 4
    down: bool = False


@event
class Begin:
    pass


def is_inside(field: Field, at: int2) -> bool:
    """Whether a cell is within the outer wall, which keeps grains off the edge."""
    return bool(0 < at.x < field.cells.size.x - 1 and 0 < at.y < field.cells.size.y - 1)


def dab(field: Mut[Field], centre: int2, radius: int, material: Material, tick: int) -> None:
    pours = material in (Material.SAND, Material.WATER)
    for dy in range(-radius, radius + 1):
        for dx in range(-radius, radius + 1):
            at = centre + int2(dx, dy)
            if dx * dx + dy * dy > radius * radius + radius or not is_inside(field, at):
                continue
            lands = field.cells[at] == Material.EMPTY and (radius == 0 or noise(at, tick) % 3 == 0)
            if lands or not pours:
                field.cells[at] = material


def stroke(
    field: Mut[Field], start: int2, end: int2, radius: int, material: Material, tick: int
) -> None:
    dabs = max(abs(end - start)) // max(1, radius // 2) + 1
    for done in range(1, dabs + 1):
        dab(field, start + (end - start) * done // dabs, radius, material, tick)


@handler
def build(_: Begin, field: Mut[Field], random: Mut[Random]) -> None:
    """The outer wall, and sloping ledges from alternate sides with something above each."""
    for at in parallel(field.cells):
        field.cells[at] = Material.EMPTY if is_inside(field, at) else Material.WALL
    width, height = field.cells.size
    for ledge in range(3):
        middle = int2(width * (3 + ledge % 2 * 4) // 10, height * (3 + 2 * ledge) // 10)
        middle += int2(random.between(-width, width) // 16, random.between(-height, height) // 32)
        reach = int2(width // 6, height // 24 * (ledge % 2 * 2 - 1))
        stroke(field, middle - reach, middle + reach, 1 + width // 256, Material.WALL, 0)
        material = Material.WATER if ledge == 1 else Material.SAND
        dab(field, middle + int2(0, height // 8), min(width, height) // 9, material, ledge)


@system
def paint(
    clock: Time, brushes: Inputs[Brush], earlier: Previous[Inputs[Brush]], field: Mut[Field]
) -> None:
    for brush, last in zip(brushes, earlier, strict=True):
        if brush.down:
            end = int2(brush.x, brush.y)
            start = int2(last.x, last.y) if last.down and last.material == brush.material else end
            stroke(field, start, end, brush.radius, brush.material, clock.tick)


def sink(upper: Material, lower: Material, free: bool) -> tuple[Material, Material]:
    return (lower, upper) if free and lower < upper < Material.WALL else (upper, lower)


def flow(
    left: Material, right: Material, left_rests: bool, right_rests: bool
) -> tuple[Material, Material]:
    """Water that rests on something moves into an empty cell beside it."""
    moves = max(left, right) == Material.WATER and (left_rests if left else right_rests)
    return (right, left) if moves else (left, right)


@system
def fall(clock: Time, field: Mut[Field]) -> None:
    # Chance comes from a short cycle rather than the tick, so that settled chunks can be skipped.
    phase = clock.tick % _PHASES
    for at in parallel(field.cells, by=2, offset=phase):
        falls = noise(at.x + (at.y << 13) + (phase << 26)) % 8 != 0  # pauses hide the blocks
        low_left, low_right = field.cells[at], field.cells[at + int2(1, 0)]
        top_left, top_right = field.cells[at + int2(0, 1)], field.cells[at + int2(1, 1)]
        left_rests = low_left != Material.EMPTY and field.cells[at + int2(0, -1)] != Material.EMPTY
        right_rests = (
            low_right != Material.EMPTY and field.cells[at + int2(1, -1)] != Material.EMPTY
        )
        top_left, low_left = sink(top_left, low_left, falls or left_rests)
        top_right, low_right = sink(top_right, low_right, falls or right_rests)
        top_left, low_right = sink(top_left, low_right, left_rests and top_right != Material.WALL)
        top_right, low_left = sink(top_right, low_left, right_rests and top_left != Material.WALL)
        top_left, top_right = flow(top_left, top_right, left_rests, right_rests)
        low_left, low_right = flow(low_left, low_right, left_rests, right_rests)
        field.cells[at] = low_left
        field.cells[at + int2(1, 0)] = low_right
        field.cells[at + int2(0, 1)] = top_left
        field.cells[at + int2(1, 1)] = top_right


class Sand(World):
    """A seat's action is a `Brush`, and the cells are `world[Field].cells`."""

    info = GameInfo(
        "sand", "Falling sand and water, painted together", tick_rate=60, default_ticks=600
    )

    def __init__(
        self,
        seed: int = 0,
        width: int = 256,
        height: int = 192,
        seats: int = 2,
        threads: int | None = None,
    ) -> None:
        size = (
            check_int("width", width, 8, LONGEST_SIDE),
            check_int("height", height, 8, LONGEST_SIDE),
        )
        start = Field(Grid2(size))
        super().__init__(
            [build, paint, fall], singletons=[start], seats=seats, seed=seed, threads=threads
        )
        self.send(Begin())

    @property
    def options(self) -> dict[str, Any]:
        width, height = self[Field].cells.size
        return {"width": width, "height": height, "seats": self.seats}

    def random_action(self, seat: int, rng: Rng) -> Brush:
        """A spout that sweeps along the top: sand for even seats, water for odd ones."""
        width, height = self[Field].cells.size
        x = int(width * (0.5 + 0.35 * sin(self.ticks / (70 + 23 * seat) + 2 * seat)))
        material = Material.WATER if seat % 2 else Material.SAND
        radius = min(1 + width // 256, LARGEST_RADIUS)
        return Brush(x + rng.between(-1, 1), height * 19 // 20, material, radius, rng.below(8) > 0)

    def picture(self, seat: int | None = None) -> "Image":
        self._check_viewer(seat)
        cells = self[Field].cells.to_numpy()
        colours = np.array(list(PALETTE.values())).take(cells, axis=0, mode="clip")
        y, x = np.arange(cells.shape[0])[:, None], np.arange(cells.shape[1])
        grain = (x * x * 7 + y * y * 13 + x * y * 5 + x * 3) % 23 - 11
        return image_of(colours + (grain * (cells == Material.SAND))[..., None])
