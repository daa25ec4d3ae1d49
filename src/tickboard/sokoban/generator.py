"""Seeded levels that are solvable by construction: boxes are pulled away from their goals."""

from tickboard.core.checks import check_int, check_seed
from tickboard.core.errors import InvalidArgument
from tickboard.core.rng import Rng
from tickboard.sokoban.level import Level
from tickboard.sokoban.model.paths import Grid
from tickboard.sokoban.model.pieces import TileKind
from tickboard.sokoban.model.push import push_rule
from tickboard.sokoban.model.tessellation import NOWHERE, Size2D, Tessellation

MAX_SIDE, MAX_BOXES = 32, 20

_OPEN_SHARE = {
    Tessellation.SOKOBAN: 0.66,
    Tessellation.HEXOBAN: 0.62,
    Tessellation.TRIOBAN: 0.78,
    Tessellation.OCTOBAN: 0.6,
}
_CELLS_A_BOX = 5
_ROOMS, _MOST_ROOMS, _SCRAMBLES = 4, 200, 8
_LINES_A_BOX, _LONGEST_LINE = 7, 4


def generate(
    seed: int = 0,
    *,
    tessellation: Tessellation | str = Tessellation.SOKOBAN,
    width: int | None = None,
    height: int = 8,
    boxes: int = 3,
) -> Level:
    """A solvable level, the same on every machine. It fits `width` by `height`, walls included.

    The width is 9 unless given, or 13 for triangles, which are narrow.
    """
    rng, tiling = Rng(check_seed(seed)), Tessellation(tessellation)
    if width is None:
        width = 13 if tiling is Tessellation.TRIOBAN else 9
    size = Size2D(check_int("width", width, 5, MAX_SIDE), check_int("height", height, 5, MAX_SIDE))
    boxes = check_int("boxes", boxes, 1, MAX_BOXES)
    grid, best = Grid(tiling, size), None
    for rooms in range(1, _MOST_ROOMS + 1):
        floor = _room(rng, grid, size, tiling)
        for _ in range(_SCRAMBLES if len(floor) >= boxes * _CELLS_A_BOX else 0):
            scramble = _Scramble(rng, grid, floor, boxes)
            if scramble.interest > (best.interest if best else 0):
                best = scramble
        if best and rooms >= _ROOMS:
            return Level(size, best.tiles(size), tiling, title=f"Seed {seed}").normalised()
    raise InvalidArgument(f"{boxes} boxes need a larger board than {width} x {height}")


def _room(rng: Rng, grid: Grid, size: Size2D, tiling: Tessellation) -> set[int]:
    """Connected floor without dead ends, dug by a random walk."""
    margin = 2 if tiling is Tessellation.TRIOBAN and size.width > 7 else 1
    rows, columns = range(1, size.height - 1), range(margin, size.width - margin)
    inside = [y * size.width + x for y in rows for x in columns]
    allowed, cell = set(inside), rng.choice(inside)
    floor = {cell}
    for _ in range(50 * len(inside)):
        if len(floor) >= _OPEN_SHARE[tiling] * len(inside):
            break
        column = rng.below(len(tiling.letters))
        for _ in range(rng.between(1, _LONGEST_LINE)):
            if grid.step(cell, column) in allowed:
                floor.add(cell := grid.step(cell, column))
    while ends := {at for at in floor if len({to for _, to in grid.exits(at)} & floor) < 2}:
        floor -= ends
    return floor


class _Scramble:
    """Random pulls from a solved position, stopped where it was most interesting."""

    def __init__(self, rng: Rng, grid: Grid, floor: set[int], count: int) -> None:
        self._grid, self._floor, self._free = grid, floor, floor
        self._shoved = push_rule(Grid.step, lambda _, cell: cell in self._free, NOWHERE)
        cells = sorted(floor)
        rng.shuffle(cells)
        self._goals, pusher = cells[:count], cells[count]
        boxes, last, changes = list(self._goals), None, 0
        self.interest, self._boxes, self._pusher = 0, list(boxes), pusher
        for _ in range(count * _LINES_A_BOX):
            self._free = floor.difference(boxes)
            pulls = self._pulls(boxes, pusher)
            if not pulls:
                break
            box, column = rng.choice(pulls)
            for _ in range(rng.between(1, _LONGEST_LINE)):
                if (ahead := self._shoved(grid, boxes[box], column, True)) != NOWHERE:
                    boxes[box], pusher = ahead, grid.step(ahead, column)
            changes, last = changes + (box != last), box
            if (interest := changes * self._displacement(boxes)) > self.interest:
                self.interest, self._boxes, self._pusher = interest, list(boxes), pusher

    def _pulls(self, boxes: list[int], pusher: int) -> list[tuple[int, int]]:
        reach = set(self._grid.region(pusher, lambda at: at not in self._free))
        return [
            (box, column)
            for box, cell in enumerate(boxes)
            for column, ahead in self._grid.exits(cell)
            if ahead in reach and self._shoved(self._grid, cell, column, True) != NOWHERE
        ]

    def _displacement(self, boxes: list[int]) -> int:
        """The steps from each box to its nearest goal, in all; none while a box is on one."""
        left, ring, seen = set(boxes), set(self._goals), set(self._goals)
        total = 0
        while left and left.isdisjoint(self._goals):
            total += len(left)
            ring = ({to for at in ring for _, to in self._grid.exits(at)} & self._floor) - seen
            seen |= ring
            left -= ring
        return total

    def tiles(self, size: Size2D) -> bytes:
        tiles = bytearray([TileKind.WALL]) * (size.width * size.height)
        for cell in self._floor:
            tiles[cell] = TileKind.GOAL if cell in self._goals else TileKind.FLOOR
        for cell in self._boxes:
            tiles[cell] |= TileKind.BOX
        tiles[self._pusher] |= TileKind.PUSHER
        return bytes(tiles)
