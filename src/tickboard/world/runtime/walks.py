"""The driver of ordered loops: spans of cells by z, then y, then x, across the whole grid."""

from typing import cast

from tickboard.core.records import Array
from tickboard.world.runtime.chunks import allocate
from tickboard.world.runtime.dialect import free, memcpy, native, size_of
from tickboard.world.runtime.directories import (
    cells_at,
    chunk_shape,
    is_open,
    offset_in_chunk,
    sort_entries,
)
from tickboard.world.runtime.layouts import Directory, Entry, Point, Walk


@native
def end_walk(walk: Walk) -> None:
    free(walk.places)
    walk.places = cast(Array[Entry], 0)


@native
def begin_walk(walk: Walk, directory: Directory) -> None:
    """Fix which cells will be visited. On an open grid those are of the chunks that exist now."""
    end_walk(walk)
    walk.size, walk.at, walk.length = directory.size, Point(0), 0
    walk.count, walk.index = directory.count, -1
    if is_open(walk.size):
        walk.places = cast(Array[Entry], allocate(walk.count * size_of(Entry)))
        memcpy(walk.places, directory.entries, walk.count * size_of(Entry))
        sort_entries(walk.places, walk.count)


@native
def next_span(walk: Walk, directory: Directory) -> bool:
    if not (_next_in_chunks(walk, directory) if walk.places else _next_in_size(walk)):
        return False
    side = chunk_shape(directory).x
    walk.length = min(side, walk.size.x - walk.at.x) if walk.size.x else side
    cells = cells_at(directory, walk.at >> directory.shifts)
    walk.cells = cells + offset_in_chunk(directory, walk.at)
    return True


def _next_in_size(walk: Walk) -> bool:
    x, y, z = walk.at
    x += walk.length
    if x == walk.size.x:
        x, y = 0, y + 1
    if y == walk.size.y:
        y, z = 0, z + 1
    walk.at = Point(x, y, z)
    return bool(z < walk.size.z)


def _next_in_chunks(walk: Walk, directory: Directory) -> bool:
    _, y, z = walk.at
    shifts, following = directory.shifts, walk.index + 1
    started, more = walk.index >= 0, following < walk.count
    same_layer = started and more and walk.places[following].place.z == z >> shifts.z
    if same_layer and walk.places[following].place.y == y >> shifts.y:
        walk.index = following
    elif started and _stays(y + 1, shifts.y, walk.size.y):
        walk.index, y = walk.row_start, y + 1
    elif same_layer:
        walk.index = walk.row_start = following
        y = walk.places[following].place.y << shifts.y
    elif started and _stays(z + 1, shifts.z, walk.size.z):
        walk.index = walk.row_start = walk.layer_start
        y, z = walk.places[walk.index].place.y << shifts.y, z + 1
    elif more:
        walk.index = walk.row_start = walk.layer_start = following
        _, y, z = Point(walk.places[following].place) << shifts
    else:
        return False
    walk.at = Point(walk.places[walk.index].place.x << shifts.x, y, z)
    return True


def _stays(position: int, shift: int, size: int) -> bool:
    """Whether a position is in the same chunk as the one before it, and within the size."""
    return position >> shift == position - 1 >> shift and (size == 0 or position < size)
