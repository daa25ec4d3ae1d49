"""Searching ever further from one pusher's solution, and splicing in each short cut."""

from collections.abc import Generator, Iterator
from typing import NamedTuple

import numpy as np

from tickboard.sokoban.model.tessellation import LETTERS
from tickboard.sokoban.optimiser.stints import Stint
from tickboard.sokoban.optimiser.vicinity import ANY, FIRST, MOST_PUSHES, VICINITY, chart, explore
from tickboard.sokoban.solver.board import WALL
from tickboard.sokoban.solver.maze import blank
from tickboard.sokoban.solver.search.puzzle import Puzzle
from tickboard.sokoban.solver.search.store import OutOfMemory, Store
from tickboard.sokoban.solver.search.tree import NONE, Progress

_SLICE = 500_000
_ENDLESS = 2**28
_MOVES_A_PUSH = 4
_MOVES_A_TRIP = 2
_WORTH_REPEATING = 0.004
"""The share of the cost that a sweep must save."""
_RUNGS = (
    (0, _ENDLESS),
    (1, 0),
    (1, 12),
    (2, 0),
    (1, 50),
    (2, 12),
    (1, _ENDLESS),
    (3, 12),
    (2, 40),
    (4, 24),
    (2, _ENDLESS),
    (6, 40),
    (ANY, _ENDLESS),
)
"""A `Vicinity`'s strays, and its slack in moves. Each costs more, and the last is exhaustive."""


class Push(NamedTuple):
    """In the maze's cells."""

    origin: int
    side: int


class Polisher:
    def __init__(self, stint: Stint, moves_first: bool, memory: int, most_expanded: int) -> None:
        _, layout, pushes, last = stint
        self._puzzle = puzzle = Puzzle(layout)
        origins = puzzle.maze.numbered(position for position, _ in pushes).tolist()
        self._pushes = [Push(at, push[1] ^ 1) for at, push in zip(origins, pushes, strict=True)]
        self._last, self._memory = last, memory
        self._record = blank(VICINITY)
        self._vicinity = vicinity = self._record[0]
        vicinity["walk_cost"], vicinity["push_cost"] = FIRST if moves_first else 1, FIRST + 1
        vicinity["last_cell"] = WALL if last is None else puzzle.maze.numbered([last])[0]
        vicinity["nearest"][: puzzle.maze.cells] = puzzle.nearest
        vicinity["usual_cost"] = FIRST * (_MOVES_A_TRIP if moves_first else 1)
        self._slack_unit = FIRST if moves_first else FIRST // _MOVES_A_PUSH
        self.expanded, self._most_expanded, self.is_optimal = 0, most_expanded, False

    def slices(self) -> Generator[None, None, None]:
        """Search, a moment at a time. Closing this keeps the best that was found."""
        rung = 0
        while rung < len(_RUNGS) and self._pushes:
            strays, slack = _RUNGS[rung]
            self._vicinity["strays"], self._vicinity["slack"] = strays, slack * self._slack_unit
            gain = yield from self._sweep()
            cost = self._vicinity["costs"][self._vicinity["pushes"]]
            rung += self.is_optimal or bool(gain <= _WORTH_REPEATING * cost)

    def lurd(self) -> str:
        layout, grid, positions = (
            self._puzzle.layout,
            self._puzzle.grid,
            self._puzzle.maze.positions,
        )
        free, pusher, columns = set(layout.floor - layout.boxes.keys()), layout.pushers[0], []

        def walk(end: int) -> Iterator[str]:
            return (LETTERS[k] for k in grid.walk(pusher, end, lambda at: at not in free) or ())

        for origin, side in self._pushes:
            box = positions[origin]
            columns += [*walk(grid.step(box, side)), LETTERS[side ^ 1].upper()]
            free.add(pusher := box)
            free.remove(grid.step(box, side ^ 1))
        return "".join([*columns, *(() if self._last is None else walk(self._last))])

    def _sweep(self) -> Generator[None, None, int]:
        """Search from the start; and again from further on, if that couldn't reach the end.

        Returns the gain.
        """
        pieces, first, gain = list(self._puzzle.starts[0]), 0, 0
        while True:
            after = len(self._pushes) - first
            ended = yield from self._search(pieces, first)
            gain += int(self._vicinity["gain"])
            if ended and self._vicinity["is_last"]:
                self.is_optimal = first == 0 and int(self._vicinity["strays"]) == ANY
                return gain
            left = after - int(self._vicinity["furthest"])
            onward = max(first + 1, (first + len(self._pushes) - left) // 2)
            if onward >= len(self._pushes):
                return gain
            for origin, side in self._pushes[first:onward]:
                pieces[pieces.index(origin)] = int(self._puzzle.maze.neighbours[origin, side ^ 1])
                pieces[-1] = origin
            first = onward

    def _search(self, pieces: list[int], first: int) -> Generator[None, None, bool]:
        """Shorten the stretch that starts at one push. Returns whether memory sufficed."""
        vicinity, work = self._vicinity, self._puzzle.workspace
        stretch = np.array(self._pushes[first : first + MOST_PUSHES], np.int64).T.copy()
        vicinity["is_last"] = first + MOST_PUSHES >= len(self._pushes)
        vicinity["gain"], vicinity["best_node"], vicinity["furthest"] = 0, NONE, 0
        vicinity["within"][:] = 0
        self._puzzle.board["pieces"][0, : len(pieces)] = pieces
        chart(work, self._record, *stretch)
        store, before = Store(len(pieces), self._memory), self.expanded
        try:
            vicinity["heap"], progress = store.plant(pieces, NONE), Progress.PAUSED
            while progress != Progress.EXHAUSTED:
                yield
                limits = store.moves_a_visit, _SLICE, self._most_expanded - before
                progress = Progress(explore(work, self._record, store.tree, *limits))
                self.expanded = before + store.expanded
                if progress is Progress.NEEDS_ROOM:
                    store.make_room()
        except (OutOfMemory, MemoryError):
            return False
        finally:
            if vicinity["gain"]:
                path = store.path(int(vicinity["best_node"]))[1:]
                short_cut = [Push(step.origin, step.side) for step in path]
                self._pushes[first : first + int(vicinity["best_step"])] = short_cut
        return True
