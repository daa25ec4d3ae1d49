"""Conway's Life, from a seeded soup."""

from typing import Any

import numpy as np

from tickboard import GameInfo
from tickboard.core.checks import check_int
from tickboard.world import (
    Color32,
    Grid2,
    Mut,
    Random,
    World,
    event,
    handler,
    int2,
    local,
    noise,
    parallel,
    singleton,
    system,
    view,
)

__all__ = ["Colony", "Life"]

LONGEST_SIDE = 8192

_DEAD, _FERTILE = Color32(24, 32, 46), Color32(33, 84, 100)
_STABLE, _DYING = Color32(142, 232, 200), Color32(250, 224, 132)


@singleton
class Colony:
    """The cells: 1 for alive, and 0 for dead."""

    cells: Grid2[np.uint8]


@local
class Screen:
    pixels: Grid2[Color32]


@event
class Begin:
    pass


@handler
def sow(_: Begin, colony: Mut[Colony], random: Mut[Random]) -> None:
    salt = random.bits()
    for at in parallel(colony.cells):
        colony.cells[at] = np.uint8(noise(at, salt) % 3 == 0)


def lives_on(colony: Colony, at: int2) -> bool:
    near = sum(colony.cells[at + int2(dx, dy)] for dy in range(-1, 2) for dx in range(-1, 2))
    return bool(near == 3 or (near == 4 and colony.cells[at] == 1))


@system
def live(colony: Mut[Colony]) -> None:
    for at in parallel(colony.cells):
        colony.cells[at] = np.uint8(lives_on(colony, at))


@view
def draw(colony: Colony, screen: Mut[Screen]) -> None:
    """Each cell is coloured by what it is and what it will be."""
    if screen.pixels.size != colony.cells.size:
        screen.pixels = Grid2(colony.cells.size)
    for at in parallel(screen.pixels):
        if colony.cells[at]:
            screen.pixels[at] = _STABLE if lives_on(colony, at) else _DYING
        else:
            screen.pixels[at] = _FERTILE if lives_on(colony, at) else _DEAD


class Life(World):
    """The cells are `world[Colony].cells`: 1 for alive. Those past the edge are dead."""

    info = GameInfo("life", "Conway's Life, from a seeded soup", tick_rate=30, default_ticks=300)

    def __init__(
        self, seed: int = 0, width: int = 256, height: int = 192, threads: int | None = None
    ) -> None:
        size = (
            check_int("width", width, 1, LONGEST_SIDE),
            check_int("height", height, 1, LONGEST_SIDE),
        )
        start = Colony(Grid2(size))
        super().__init__([sow, live, draw], singletons=[start], seed=seed, threads=threads)
        self.send(Begin())

    @property
    def options(self) -> dict[str, Any]:
        width, height = self[Colony].cells.size
        return {"width": width, "height": height}
