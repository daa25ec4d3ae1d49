"""The growing arrays behind a `Tree`, and the searches that use them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tickboard.sokoban.model.tessellation import COLUMNS
from tickboard.sokoban.solver.board import WALL
from tickboard.sokoban.solver.maze import blank
from tickboard.sokoban.solver.search.fess import MOST_A_VISIT
from tickboard.sokoban.solver.search.loop import advance
from tickboard.sokoban.solver.search.puzzle import Puzzle
from tickboard.sokoban.solver.search.strategy import STRATEGY, MoveKind, Team, open_rota
from tickboard.sokoban.solver.search.terrain import TERRAIN
from tickboard.sokoban.solver.search.tree import COUNTS, MOVE, NODE, NONE, Progress, Tree, refile

_FIRST_NODES, _FIRST_SLOTS = 2**10, 2**13
_SMALL, _LARGE_TABLE = 2**13, 2**21
_MOST_ITEMS = 2**30
_REFILED_AT_ONCE = 2**21
_NO_TERRAIN = blank(TERRAIN)


class OutOfMemory(Exception):
    pass


class Step(NamedTuple):
    """A node on a path: the cells that a box left and reached, and where all then stood."""

    origin: int
    target: int
    side: int
    pieces: list[int]


Meeting = tuple[list[Step], list[Step]]
"""A forward path and a backward path that end at the same position."""


class Store:
    def __init__(self, pieces: int, memory_limit: int) -> None:
        self.width, self._limit = pieces, memory_limit
        self.moves_a_visit = pieces * COLUMNS + MOST_A_VISIT
        self._counts = np.zeros(1, COUNTS)
        self.counts = self._counts[0]
        self.counts["nodes"] = self.counts["moves"] = 1
        self.nodes, self.moves = np.zeros(0, NODE), np.zeros(0, MOVE)
        self._pieces, self._table = np.zeros(0, np.uint16), np.zeros(_FIRST_SLOTS, np.uint64)
        self.places = np.zeros(0, np.int32)
        """For each node that the level's archive has read, its number there."""
        self.searches = 0

    @property
    def expanded(self) -> int:
        return int(self.counts["expanded"])

    @property
    def tree(self) -> Tree:
        arrays: Any = self._counts, self.nodes, self._pieces, self._table, self.moves
        return Tree(*arrays)

    def make_room(self) -> None:
        """Grow whatever is too full for one more visit. Raises `OutOfMemory`."""
        if self.counts["nodes"] >= len(self.nodes):
            node_size = NODE.itemsize + self.width * self._pieces.itemsize
            if len(self._table) <= 2 * len(self.nodes):
                self._grow_table()
            size = min(self._next_size(len(self.nodes), 1, node_size), len(self._table) // 2)
            self.nodes.resize(size, refcheck=False)
            self._pieces.resize(size * self.width, refcheck=False)
        if self.counts["moves"] + self.moves_a_visit > len(self.moves):
            size = self._next_size(len(self.moves), self.moves_a_visit + 1, MOVE.itemsize)
            self.moves.resize(size, refcheck=False)

    def _spare(self) -> int:
        arrays = self.nodes, self._pieces, self._table, self.moves, self.places
        return self._limit - sum(array.nbytes for array in arrays)

    def _next_size(self, size: int, least: int, item_size: int) -> int:
        """Much larger while small, but leaving half the spare memory to the other arrays."""
        wanted = max(size // 2, min(2 * size, _SMALL), least, _FIRST_NODES)
        more = min(wanted, self._spare() // 2 // item_size)
        if more < max(least, size // 100) or size + more > _MOST_ITEMS:
            raise OutOfMemory
        return size + more

    def _grow_table(self) -> None:
        size = len(self._table) * (4 if len(self._table) < _LARGE_TABLE else 2)
        if (size - len(self._table)) * self._table.itemsize > self._spare():
            raise OutOfMemory
        self._table = np.zeros(0, np.uint64)  # so that the two are never held together
        self._table = np.zeros(size, np.uint64)
        count = int(self.counts["nodes"])
        for first in range(1, count, _REFILED_AT_ONCE):
            refile(self.tree, first, min(count, first + _REFILED_AT_ONCE))

    def plant(self, pieces: list[int], heap: int) -> int:
        """Put a root on top of a heap of moves, and return the new top."""
        self.make_room()
        node, move = int(self.counts["nodes"]), int(self.counts["moves"])
        self.counts["nodes"], self.counts["moves"] = node + 1, move + 1
        self.nodes["key"][node] = hash((node, *pieces)) % 2**63  # only to spread over the table
        self._pieces[node * self.width : (node + 1) * self.width] = pieces
        root = self.moves[move]
        root["node"], root["kind"], root["left"] = node, MoveKind.ROOT.value, heap
        return move

    def path(self, node: int) -> list[Step]:
        """From a root, whose `origin` is `WALL`, to a node."""
        steps: list[Step] = []
        while not steps or steps[-1].origin != WALL:
            found = self.nodes[node]
            pieces = self._pieces[node * self.width : (node + 1) * self.width].tolist()
            steps.append(
                Step(int(found["origin"]), int(found["target"]), int(found["side"]), pieces)
            )
            node = int(found["parent"])
        return steps[::-1]

    def meeting(self, node: int, opposite: list[Step]) -> Meeting:
        """The path to a node, with the other direction's path to its position."""
        paths = self.path(node), opposite
        return paths[::-1] if self.nodes["team"][node] == Team.BACKWARD else paths


def load_refile() -> None:
    """A small level would never need this kernel."""
    refile(Store(1, 0).tree, 0, 0)


class Search:
    """One strategy at work on a puzzle."""

    def __init__(self, store: Store, puzzle: Puzzle, team: Team, settings: dict[str, int]) -> None:
        self.store, self.puzzle, self.team = store, puzzle, team
        self._terrain = puzzle.terrain if settings.get("uses_features") else _NO_TERRAIN
        self.record = blank(STRATEGY)
        self.strategy = strategy = self.record[0]
        store.searches += 1
        for name, value in dict(settings, number=store.searches, team=team).items():
            strategy[name] = int(value)
        heap = NONE
        for pieces in puzzle.starts:
            heap = store.plant(pieces, heap)
        open_rota(self.record, heap)

    @property
    def spent(self) -> int:
        return int(self.strategy["spent"])

    def break_ties(self, arrive: NDArray[Any], leave: NDArray[Any]) -> None:
        self.strategy["arrive"][: len(arrive)] = np.maximum(arrive, 0)
        self.strategy["leave"][: len(leave)] = np.maximum(leave, 0)

    def advance(self, effort: int, most_expanded: int) -> Progress:
        """Search until so much more effort is spent, or the store has so many nodes expanded."""
        store, puzzle, until = self.store, self.puzzle, self.spent + effort
        while True:
            records = puzzle.workspace, self.record, self._terrain, puzzle.features
            progress = advance(*records, store.tree, store.moves_a_visit, until, most_expanded)
            if progress != Progress.NEEDS_ROOM:
                return Progress(progress)
            store.make_room()
