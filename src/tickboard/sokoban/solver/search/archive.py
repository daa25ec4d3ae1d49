"""The positions that a level's searches have found, so that any two of them can meet."""

from typing import Any

from tickboard.core.kernel import nowrap_kernel
from tickboard.core.records import Array, i64
from tickboard.sokoban.solver.search.store import Meeting, OutOfMemory, Store
from tickboard.sokoban.solver.search.strategy import look_up
from tickboard.sokoban.solver.search.tree import NONE, Tree, file_node


@nowrap_kernel.inline
def _copy_node(archive: Tree, tree: Tree, index: int, width: int) -> int:
    counts = archive.counts[0]
    place = counts.nodes
    counts.nodes += 1
    archive.nodes[place] = tree.nodes[index]
    for piece in range(width):
        archive.pieces[place * width + piece] = tree.pieces[index * width + piece]
    file_node(archive, place)
    return place


@nowrap_kernel
def _take_in(
    archive: Tree, tree: Tree, places: Array[int], width: int, first: int, keeps: bool
) -> int:
    """Look up a tree's nodes, and keep the new ones. Returns the one that met, or had no room."""
    counts = archive.counts[0]
    for index in range(first, len(places)):
        node = tree.nodes[index]
        if node.search == NONE:  # planted: a visit makes the real root
            continue
        team = i64(node.team)
        place, counts.met = look_up(archive, node.key, team, team)
        if counts.met != NONE:
            return index
        if place == NONE and keeps:
            if counts.nodes >= len(archive.nodes):
                return index
            place = _copy_node(archive, tree, index, width)
            archive.nodes[place].parent, archive.nodes[place].search = places[node.parent], team
        places[index] = place
    return len(places)


class Archive:
    """It keeps each position once for each direction. When full, it takes no new ones."""

    def __init__(self, pieces: int, memory_limit: int) -> None:
        self._store, self._keeps = Store(pieces, memory_limit), True

    def take_in(self, store: Store) -> Meeting | None:
        """Read the nodes that a store has gained since the last time."""
        try:
            met = self._read(store)
        except MemoryError:  # which may have left it without its table
            self._store, self._keeps = Store(store.width, 0), False
            return None
        if met == NONE:
            return None
        return store.meeting(met, self._store.path(int(self._store.counts["met"])))

    def _read(self, store: Store) -> int:
        """The first node that meets one of the other direction, or `NONE`."""
        places: Any = store.places
        index, own = max(len(places), NONE + 1), self._store
        places.resize(int(store.counts["nodes"]), refcheck=False)
        while True:
            index = _take_in(own.tree, store.tree, places, store.width, index, self._keeps)
            if index == len(places):
                return NONE
            if own.counts["met"] != NONE:
                return index
            try:
                own.make_room()
            except OutOfMemory:
                self._keeps = False
