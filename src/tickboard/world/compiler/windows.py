"""Where a tile's windows and output lie in a worker's scratch memory."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import prod

from tickboard.world.compiler.values import GridRef
from tickboard.world.runtime.chunks import CACHE_LINE
from tickboard.world.runtime.layouts import Dense

FARTHEST = 64
_MOST_TILES_GATHERED = 27  # past this, gathering costs more than looking each cell up


@dataclass
class Window:
    """The part of a grid around a tile that steps read at offsets with known bounds."""

    grid: GridRef
    name: str
    below: list[int] = field(default_factory=lambda: [0, 0, 0])
    above: list[int] = field(default_factory=lambda: [0, 0, 0])

    def widen(
        self, lows: Sequence[int], highs: Sequence[int], block: Sequence[int], tile: Sequence[int]
    ) -> bool:
        """Take in the cells at these offsets from a block's corner, unless they are too far."""
        below = [max(old, -low) for old, low in zip(self.below, lows, strict=True)]
        above = [
            max(old, h + 1 - side) for old, h, side in zip(self.above, highs, block, strict=True)
        ]
        cells = prod(map(sum, zip(below, tile, above, strict=True)))
        if max(below + above) > FARTHEST or cells > _MOST_TILES_GATHERED * prod(tile):
            return False
        self.below, self.above = below, above
        return True

    def lay_out(self, tile: Sequence[int], start: int) -> tuple[Dense, int]:
        """Its layout from `start` on, with the tile's own rows aligned; and where it ends."""
        size = self.grid.kind.cell.size
        width, height, depth = map(sum, zip(self.below, tile, self.above, strict=True))
        alignment = min(CACHE_LINE, 1 << (tile[0] * size).bit_length() - 1)
        row = round_up(width * size, alignment)
        plane = row * height
        before = self.below[0] * size + self.below[1] * row + self.below[2] * plane
        first = round_up(start + before, CACHE_LINE)
        return Dense(first, row, plane), first - before + plane * depth


def round_up(number: int, multiple: int) -> int:
    return -(-number // multiple) * multiple
