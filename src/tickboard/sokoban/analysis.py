"""What holds for a board wherever its boxes and pushers have moved to."""

from collections import Counter
from collections.abc import Callable, Iterable
from enum import IntEnum
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tickboard.core.checks import check_int, check_type, quoted
from tickboard.core.errors import InvalidArgument
from tickboard.core.kernel import kernel
from tickboard.core.records import Bytes
from tickboard.sokoban.model.layout import Layout
from tickboard.sokoban.model.paths import Grid
from tickboard.sokoban.model.pieces import (
    BoardSyntaxError,
    Boxbox,
    Goal,
    Pusher,
    SokobanPlus,
    TileKind,
)
from tickboard.sokoban.model.tessellation import (
    COLUMNS,
    MAX_CELLS,
    MAX_SIDE,
    NOWHERE,
    Direction,
    Place,
    Point2D,
    Size2D,
    Table,
    Tessellation,
    check_size,
    contacts,
    neighbours,
)
from tickboard.sokoban.solver.maze import UNREACHABLE, Maze

_TILE_VALUES = bytes(TileKind)
_UNTAGGED = SokobanPlus()


class BoardArea(frozenset[int]):
    """A set of positions, `y * width + x`. `in` also takes an `(x, y)`."""

    __slots__ = ("size",)
    size: Size2D

    def __new__(cls, positions: Iterable[int], size: Size2D) -> Self:
        area = super().__new__(cls, positions)
        area.size = size
        return area

    def __contains__(self, place: object) -> bool:
        return super().__contains__(
            self.size.position(place) if isinstance(place, tuple) else place
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (sorted(self), self.size)

    @property
    def top_left(self) -> int | None:
        """The smallest position."""
        return min(self, default=None)

    def points(self) -> list[Point2D]:
        """Its cells as `(x, y)`."""
        return [self.size.point(position) for position in sorted(self)]


class Zone(IntEnum):
    OUTER = 0
    SIGNIFICANT_WALL = 1
    PLAYABLE = 2
    CORNER = 3
    """Playable too."""


@kernel
def _survey(tiles: Bytes, steps: Table, touching: Table, zones: Bytes, width: int) -> bool:
    """Fill `zones`, and tell whether the playable area keeps off the board's rim."""
    queue, found = np.empty(len(tiles), np.int32), 0
    for cell in range(len(tiles)):
        if tiles[cell] & TileKind.PUSHER:
            zones[cell], queue[found] = Zone.PLAYABLE, cell
            found += 1
    done, confined = 0, True
    while done < found:
        cell = queue[done]
        done += 1
        confined &= width <= cell < len(tiles) - width and 0 < cell % width < width - 1
        for column in range(touching.shape[1]):
            beside = touching[cell, column]
            if beside != NOWHERE and zones[beside] == Zone.OUTER:
                zones[beside] = Zone.SIGNIFICANT_WALL
        open_sides = 0
        for column in range(COLUMNS):
            beside = steps[cell, column]
            if beside != NOWHERE and tiles[beside] != TileKind.WALL:
                open_sides |= 1 << column
                if zones[beside] < Zone.PLAYABLE:
                    zones[beside], queue[found] = Zone.PLAYABLE, beside
                    found += 1
        if not open_sides & open_sides >> 1 & 0b01010101:  # no axis is open at both ends
            zones[cell] = Zone.CORNER
    return confined


def checked_tiles(
    board: Iterable[int], size: Size2D, sokoban_plus: SokobanPlus | None
) -> tuple[bytes, SokobanPlus | None]:
    """Tiles and tags that fit each other and the size."""
    try:
        tiles = board if isinstance(board, bytes) else bytes(iter(board))
    except (TypeError, ValueError):
        tiles = b"?"
    if tiles.translate(None, _TILE_VALUES):
        raise BoardSyntaxError(f"a board must be a sequence of TileKind, not {quoted(board)}")
    if len(tiles) != size.width * size.height:
        raise BoardSyntaxError(f"{len(tiles)} tiles don't fill {size.width} x {size.height} cells")
    if sokoban_plus is None:
        return tiles, None
    boxes, goals = (
        sum(tiles.count(kind) for kind in TileKind if kind & piece)
        for piece in (TileKind.BOX, TileKind.GOAL)
    )
    return tiles, check_type("sokoban_plus", sokoban_plus, SokobanPlus)._fitted(boxes, goals)


class StaticBoardAnalysis:
    """The areas, corners, pieces and distances of a finished board. `board` is its tiles by row."""

    def __init__(
        self,
        board: Iterable[int],
        size: tuple[int, int],
        tessellation: Tessellation | str = Tessellation.SOKOBAN,
        sokoban_plus: SokobanPlus | None = None,
    ) -> None:
        self._size = size = check_size(size)
        self._tessellation = tiling = Tessellation(tessellation)
        tiles, self._plus = checked_tiles(board, size, sokoban_plus)
        self._tiles = np.frombuffer(tiles, np.uint8)
        self._zones = np.zeros(len(tiles), np.uint8)
        self._confined = _survey(
            self._tiles, neighbours(tiling, size), contacts(tiling, size), self._zones, size.width
        )

    @classmethod
    def new(
        cls,
        board: Iterable[int],
        size: tuple[int, int],
        tessellation: Tessellation | str = Tessellation.SOKOBAN,
        sokoban_plus: SokobanPlus | None = None,
    ) -> Self:
        """The same as calling the class."""
        return cls(board, size, tessellation, sokoban_plus)

    @property
    def size(self) -> Size2D:
        """The board's width and height."""
        return self._size

    @property
    def tessellation(self) -> Tessellation:
        """The board's tiling."""
        return self._tessellation

    def walls_positions(self) -> BoardArea:
        """The cells that hold a wall."""
        return self._area(self._tiles & TileKind.WALL.value)

    def boxes_positions(self) -> BoardArea:
        """The cells that hold a box, decoration included."""
        return self._area(self._tiles & TileKind.BOX.value)

    def goals_positions(self) -> BoardArea:
        """The cells that hold a goal, decoration included."""
        return self._area(self._tiles & TileKind.GOAL.value)

    def pushers_positions(self) -> BoardArea:
        """The cells that hold a pusher."""
        return self._area(self._tiles & TileKind.PUSHER.value)

    def boxes(self) -> list[Boxbox]:
        """Every box in id order, those outside the playable area too."""
        tag = (self._plus or _UNTAGGED).box_tag
        return [Boxbox(n, self._size.point(at), tag(n)) for n, at in self._scan(TileKind.BOX)]

    def goals(self) -> list[Goal]:
        """Every goal, in id order."""
        tag = (self._plus or _UNTAGGED).goal_tag
        return [Goal(n, self._size.point(at), tag(n)) for n, at in self._scan(TileKind.GOAL)]

    def pushers(self) -> list[Pusher]:
        """Every pusher, in id order."""
        return [Pusher(n, self._size.point(at)) for n, at in self._scan(TileKind.PUSHER)]

    def playable_area(self) -> BoardArea:
        """Where some pusher could walk if only walls and the board's edge stood in its way."""
        return self._area(self._playable)

    def significant_walls(self) -> BoardArea:
        """The cells that touch the playable area, even at a vertex, whatever tile they hold."""
        return self._area(self._zones == Zone.SIGNIFICANT_WALL.value)

    def outer_area(self) -> BoardArea:
        """The cells that are neither playable nor significant walls."""
        return self._area(self._zones == Zone.OUTER.value)

    def corners(self) -> BoardArea:
        """The playable cells from which a box can never be pushed, goal or not."""
        return self._area(self._zones == Zone.CORNER.value)

    def is_playable_area_confined(self) -> bool:
        """Whether no playable cell lies in the first or last row or column."""
        return self._confined

    def push_distances(self, goal: Place | None = None) -> dict[int, int]:
        """By position, the fewest pushes that take a lone box to `goal`, or to the nearest goal.

        The pusher starts on the best side. Cells from which there is no way are left out.
        """
        pushers, _, goals = self._in_play
        targets = list(goals)
        if goal is not None:
            if (position := self._size.position(goal)) is None:
                raise InvalidArgument(f"{quoted(goal)} is off the board")
            targets = [position]
        maze = Maze(self._tessellation, self._size, self.playable_area(), len(pushers))
        pushes, _ = maze.trace(maze.board(), maze.numbered(targets))
        found = zip(maze.positions, pushes.tolist(), strict=True)
        return {position: count for position, count in found if count != UNREACHABLE}

    def dead_cells(self) -> BoardArea:
        """The playable cells from which even a lone box can reach no goal."""
        return BoardArea(self.playable_area().difference(self.push_distances()), self._size)

    def problems(self) -> list[str]:
        """Why the level can't be played; nothing if it can. Decoration doesn't count."""
        pushers, boxes, goals = self._in_play
        if not pushers:
            return ["it has no pusher"]
        if len(boxes) != len(goals):
            return [f"it has {_counted(len(boxes), 'box', 'es')}, {_counted(len(goals), 'goal')}"]
        if not boxes:
            return ["it has no box that a pusher can reach"]
        if self._plus and Counter(boxes.values()) != Counter(goals.values()):
            return ["the tags of its boxes and goals differ within the playable area"]
        return []

    @staticmethod
    def flood_fill(
        root: Place,
        is_obstacle: Callable[[Point2D], bool],
        size: tuple[int, int],
        tessellation: Tessellation | str = Tessellation.SOKOBAN,
    ) -> BoardArea | None:
        """The cells that can be reached from `root`, and `root`; None if that is off the board."""
        size = check_size(size)
        grid, start = Grid(Tessellation(tessellation), size), size.position(root)
        if start is None:
            return None
        return BoardArea(grid.region(start, lambda cell: is_obstacle(size.point(cell))), size)

    @staticmethod
    def flood_path(
        from_: Place,
        to: Place,
        is_obstacle: Callable[[Point2D], bool],
        size: tuple[int, int],
        tessellation: Tessellation | str = Tessellation.SOKOBAN,
    ) -> list[Direction] | None:
        """A shortest path, or None if there is none. Ties go to the lower direction."""
        size, tiling = check_size(size), Tessellation(tessellation)
        start, end = size.position(from_), size.position(to)
        if start is None or end is None:
            return None
        path = Grid(tiling, size).walk(start, end, lambda cell: is_obstacle(size.point(cell)))
        return None if path is None else [tiling.directions[column] for column in path]

    @staticmethod
    def build_box(maybe_id: int, x: int, y: int, sokoban_plus: SokobanPlus | None = None) -> Boxbox:
        """The box that a scan finds as number `maybe_id`, from 1."""
        return Boxbox(*_placed(maybe_id, x, y), (sokoban_plus or _UNTAGGED).box_tag(maybe_id))

    @staticmethod
    def build_goal(maybe_id: int, x: int, y: int, sokoban_plus: SokobanPlus | None = None) -> Goal:
        """A `Goal` with this id and position, and the tag that the id has."""
        return Goal(*_placed(maybe_id, x, y), (sokoban_plus or _UNTAGGED).goal_tag(maybe_id))

    @staticmethod
    def build_pusher(maybe_id: int, x: int, y: int) -> Pusher:
        """A `Pusher` with this id and position."""
        return Pusher(*_placed(maybe_id, x, y))

    def _layout(self) -> Layout:
        floor = frozenset(self.playable_area())
        return Layout(self._tessellation, self._size, floor, *self._in_play, self.problems())

    @cached_property
    def _playable(self) -> NDArray[np.bool_]:
        return self._zones >= Zone.PLAYABLE.value

    @cached_property
    def _in_play(self) -> tuple[list[int], dict[int, int], dict[int, int]]:
        """The pushers' positions, and the tags by position of boxes and goals, less decoration."""
        plus, playable = self._plus or _UNTAGGED, self._playable
        return (
            [at for _, at in self._scan(TileKind.PUSHER)],
            {at: plus.box_tag(n) for n, at in self._scan(TileKind.BOX) if playable[at]},
            {at: plus.goal_tag(n) for n, at in self._scan(TileKind.GOAL) if playable[at]},
        )

    def _scan(self, piece: TileKind) -> Iterable[tuple[int, int]]:
        return enumerate((self._tiles & piece.value).nonzero()[0].tolist(), 1)

    def _area(self, chosen: NDArray[Any]) -> BoardArea:
        return BoardArea(chosen.nonzero()[0].tolist(), self._size)


def _placed(maybe_id: int, x: int, y: int) -> tuple[int, Point2D]:
    try:
        point = Point2D(check_int("x", x, 0, MAX_SIDE - 1), check_int("y", y, 0, MAX_SIDE - 1))
        return check_int("a piece's id", maybe_id, 1, MAX_CELLS), point
    except InvalidArgument as error:
        raise BoardSyntaxError(error.reason) from None


def _counted(count: int, noun: str, plural: str = "s") -> str:
    return f"{count} {noun}{'' if count == 1 else plural}"
