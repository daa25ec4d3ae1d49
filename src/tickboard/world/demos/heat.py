"""Heat spreading through a plate, from embers that bounce around it."""

from typing import Any

from tickboard import GameInfo
from tickboard.core.checks import check_int
from tickboard.world import (
    Grid2,
    Mut,
    Random,
    World,
    component,
    cos,
    float2,
    int2,
    parallel,
    sin,
    singleton,
    system,
)

__all__ = ["Ember", "Heat", "Plate"]

LONGEST_SIDE = 8192
MOST_EMBERS = 10_000
HOTTEST = 1 << 20

_EMBER_RADIUS = 3
_EMBER_SPEED = 0.4


@singleton
class Plate:
    """The temperature of each cell, from 0 to `HOTTEST`."""

    cells: Grid2[int]


@component
class Ember:
    """A source of heat, which bounces off the plate's edges."""

    position: float2
    velocity: float2


@system
def glow(ember: Mut[Ember], plate: Mut[Plate]) -> None:
    x, y = ember.position + ember.velocity
    ember.position = float2(x, y)
    width, height = plate.cells.size
    ember.velocity *= float2(1 if 0 <= x < width else -1, 1 if 0 <= y < height else -1)
    for dy in range(-_EMBER_RADIUS, _EMBER_RADIUS + 1):
        for dx in range(-_EMBER_RADIUS, _EMBER_RADIUS + 1):
            if dx * dx + dy * dy <= _EMBER_RADIUS**2 + 1:
                plate.cells[int2(x, y) + int2(dx, dy)] = HOTTEST


@system
def spread(plate: Mut[Plate]) -> None:
    for at in parallel(plate.cells):
        total = plate.cells[at] * 4 + plate.cells[at + int2(1, 0)] + plate.cells[at + int2(-1, 0)]
        total += plate.cells[at + int2(0, 1)] + plate.cells[at + int2(0, -1)]
        plate.cells[at] = total // 8


class Heat(World):
    """The temperatures are `world[Plate].cells`, from 0 to `HOTTEST`. Heat leaks off the edge."""

    info = GameInfo("heat", "Heat spreading from embers", tick_rate=60, default_ticks=600)

    def __init__(
        self,
        seed: int = 0,
        width: int = 256,
        height: int = 192,
        embers: int = 6,
        threads: int | None = None,
    ) -> None:
        size = (
            check_int("width", width, 1, LONGEST_SIDE),
            check_int("height", height, 1, LONGEST_SIDE),
        )
        self._embers = check_int("embers", embers, 0, MOST_EMBERS)
        super().__init__(
            [glow, spread], singletons=[Plate(Grid2(size))], seed=seed, threads=threads
        )
        random = self[Random]
        for _ in range(self._embers):
            position, turn = float2(*map(random.below, size)), random.below(628) / 100
            self.spawn(Ember(position, float2(cos(turn), sin(turn)) * _EMBER_SPEED))

    @property
    def options(self) -> dict[str, Any]:
        width, height = self[Plate].cells.size
        return {"width": width, "height": height, "embers": self._embers}
