"""Shortest walks and box routes, for any notion of an obstacle."""

import heapq
from collections.abc import Callable, Iterator
from typing import TypeAlias

from tickboard.sokoban.model.push import push_rule
from tickboard.sokoban.model.tessellation import LETTERS, NOWHERE, Size2D, Tessellation, neighbours

Obstacle: TypeAlias = Callable[[int], bool]
Trail: TypeAlias = dict[int, tuple[int, int]]
"""For each cell found, the cell before it and the column of the step between them."""


class Grid:
    """A board's neighbour table. A path is a list of the table's columns."""

    def __init__(self, tessellation: Tessellation, size: Size2D) -> None:
        self._table = neighbours(tessellation, size)
        directions = tessellation.directions
        self._columns = sorted(range(len(directions)), key=directions.__getitem__)
        self._known: dict[int, list[tuple[int, int]]] = {}

    def step(self, cell: int, column: int) -> int:
        return NOWHERE if cell == NOWHERE else self._table.item(cell, column)

    def exits(self, cell: int) -> list[tuple[int, int]]:
        """Each column that leads somewhere, and where, in the order of `Direction`."""
        if cell not in self._known:
            row = self._table[cell].tolist()
            self._known[cell] = [(k, row[k]) for k in self._columns if row[k] != NOWHERE]
        return self._known[cell]

    def explore(self, start: int, is_obstacle: Obstacle, trail: Trail) -> Iterator[int]:
        """The cells that can be walked to, nearest first, each noted in `trail`."""
        trail[start] = (NOWHERE, 0)
        queue = [start]
        yield start
        for cell in queue:
            for column, beside in self.exits(cell):
                if beside not in trail and not is_obstacle(beside):
                    trail[beside] = (cell, column)
                    queue.append(beside)
                    yield beside

    def region(self, start: int, is_obstacle: Obstacle) -> list[int]:
        return list(self.explore(start, is_obstacle, {}))

    def walk(self, start: int, end: int, is_obstacle: Obstacle) -> list[int] | None:
        trail: Trail = {}
        return path_to(end, trail) if end in self.explore(start, is_obstacle, trail) else None

    def letters_between(self, start: int, end: int) -> str:
        """A shortest path through walls and pieces alike, as jumps and changes of pusher have."""
        return "".join(LETTERS[column] for column in self.walk(start, end, lambda _: False) or ())

    def box_route(
        self, pusher: int, box: int, end: int, is_obstacle: Obstacle, pulling: bool
    ) -> list[tuple[int, bool]] | None:
        """The steps that take one box to `end`, in the fewest moves and then the fewest pushes.

        Each step says whether it moves the box. `is_obstacle` must leave this box and pusher out.
        """
        start = (box, pusher)
        best = {start: (0, 0)}
        came: dict[tuple[int, int], tuple[tuple[int, int], list[int], int]] = {}
        queue = [((0, 0), start)]
        while queue:
            cost, here = heapq.heappop(queue)
            if here[0] == end:
                steps: list[tuple[int, bool]] = []
                while here != start:
                    here, walk, column = came[here]
                    steps += [(column, True), *((k, False) for k in reversed(walk))]
                return steps[::-1]
            if cost > best[here]:
                continue
            for walk, column, there in self._shoves(*here, is_obstacle, pulling):
                onward = (cost[0] + len(walk) + 1, cost[1] + 1)
                if there not in best or onward < best[there]:
                    best[there], came[there] = onward, (here, walk, column)
                    heapq.heappush(queue, (onward, there))
        return None

    def _shoves(
        self, box: int, pusher: int, is_obstacle: Obstacle, pulling: bool
    ) -> Iterator[tuple[list[int], int, tuple[int, int]]]:
        """Each way to move a box one cell: the walk, the column, and the box and pusher after."""

        def is_free(grid: Grid, cell: int) -> bool:
            return cell != NOWHERE and not is_obstacle(cell)

        shoved = push_rule(Grid.step, is_free, NOWHERE)
        stands: dict[int, list[tuple[int, tuple[int, int]]]] = {}
        for column, _ in self.exits(box):
            side = column if pulling else column ^ 1
            stand, target = self.step(box, side), shoved(self, box, side, pulling)
            if target != NOWHERE and is_free(self, stand):
                stands.setdefault(stand, []).append((column, (target, self.step(target, side))))
        trail: Trail = {}
        for cell in self.explore(pusher, lambda cell: cell == box or is_obstacle(cell), trail):
            for column, after in stands.pop(cell, ()):
                yield path_to(cell, trail), column, after
            if not stands:
                return


def path_to(cell: int, trail: Trail) -> list[int]:
    columns = []
    while trail[cell][0] != NOWHERE:
        cell, column = trail[cell]
        columns.append(column)
    return columns[::-1]
