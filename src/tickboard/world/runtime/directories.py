"""Directories: finding, sharing and changing the chunks of a grid."""

from typing import cast

from tickboard.compiler.types.vectors import int3
from tickboard.core.records import I32, U64, Array
from tickboard.world.runtime.chunks import (
    allocate,
    blank_cells,
    is_blank,
    let_go,
    lock,
    new_chunk,
    new_stamps,
    pool,
    release_chunk,
    trim,
    unlock,
)
from tickboard.world.runtime.dialect import free, memcpy, memset, native, size_of
from tickboard.world.runtime.layouts import Chunk, Directory, Entry, GridField, Point

ABSENT = -1
DIGEST_BYTES = 8

_LEAST_CAPACITY = 4
_SLOT_BYTES = 4
_SCATTER = Point(0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9)


def chunk_shape(directory: Directory) -> Point:
    shape: Point = Point(1) << directory.shifts
    return shape


def chunk_bytes(directory: Directory) -> int:
    return directory.cell_bytes << directory.shifts.x + directory.shifts.y + directory.shifts.z


def offset_in_chunk(directory: Directory, at: Point) -> int:
    within, shifts = at & chunk_shape(directory) - 1, directory.shifts
    index: int = (within.z << shifts.y | within.y) << shifts.x | within.x
    return index * directory.cell_bytes


def wrapped(place: Point, shifts: Point) -> Point:
    """Positions wrap at 32 bits, and so do the places of chunks."""
    result: Point = Point(int3(place << shifts)) >> shifts
    return result


def is_open(size: Point) -> bool:
    return size.x == 0 or size.y == 0 or size.z == 0


@native
def new_directory(size: Point, shifts: Point, cell_bytes: int) -> Directory:
    directory = cast(Directory, allocate(size_of(Directory)))
    memset(directory, 0, size_of(Directory))
    directory.holders, directory.size = 1, max(size, Point(0))
    directory.shifts, directory.cell_bytes = shifts, cell_bytes
    return directory


def blank_like(directory: Directory) -> Directory:
    return new_directory(directory.size, directory.shifts, directory.cell_bytes)


@native
def release_directory(directory: Directory) -> None:
    lock(pool())
    directory.holders -= 1
    last = directory.holders == 0
    if last:
        entries = directory.entries
        for index in range(directory.count):
            let_go(entries[index].chunk)
        trim()
    unlock(pool())
    if last:
        free(directory.entries)
        free(directory)


@native
def share_directory(directory: Directory) -> None:
    """Add a holder. What is shared never changes, so it is settled first."""
    settle(directory)
    lock(pool())
    directory.holders += 1
    unlock(pool())


@native
def replace_directory(grid: GridField, directory: Directory) -> None:
    release_directory(grid.directory)
    grid.directory = directory


@native
def clear(grid: GridField) -> None:
    replace_directory(grid, blank_like(grid.directory))


def _table_bytes(capacity: int) -> int:
    return capacity * (size_of(Entry) + 2 * _SLOT_BYTES + DIGEST_BYTES)


def _give_table(directory: Directory, capacity: int) -> None:
    directory.capacity = capacity
    directory.entries = cast(Array[Entry], allocate(_table_bytes(capacity)))
    directory.slots = cast(Array[I32], directory.entries[capacity])
    directory.digests = cast(Array[U64], cast(int, directory.slots) + 2 * capacity * _SLOT_BYTES)


@native
def own(grid: GridField) -> Directory:
    """A grid's directory, ready to be changed."""
    directory = grid.directory
    if directory.holders > 1:
        copy = blank_like(directory)
        _give_table(copy, directory.capacity)
        memcpy(copy.entries, directory.entries, _table_bytes(copy.capacity))
        copy.count = directory.count
        entries = directory.entries
        lock(pool())
        for index in range(directory.count):
            entries[index].chunk.holders += 1
        unlock(pool())
        replace_directory(grid, copy)
    grid.directory.unsettled, grid.directory.hash = 1, 0
    return grid.directory


def _slot_of(directory: Directory, place: Point) -> int:
    """The slot that holds a place, or the empty one where it would go."""
    mask = 2 * directory.capacity - 1
    mixed: int = place.dot(_SCATTER)
    slot = mixed >> 32 & mask
    while directory.slots[slot] != ABSENT:
        if Point(directory.entries[directory.slots[slot]].place) == place:
            break
        slot = slot + 1 & mask
    return slot


def index_of(directory: Directory, place: Point) -> int:
    return directory.slots[_slot_of(directory, place)] if directory.count else ABSENT


def chunk_at(directory: Directory, place: Point) -> Chunk:
    """The chunk, or the null address."""
    index = index_of(directory, place)
    return cast(Chunk, 0) if index == ABSENT else directory.entries[index].chunk


@native
def cells_at(directory: Directory, place: Point) -> int:
    """A chunk's cells, only for reading."""
    chunk = chunk_at(directory, place)
    return chunk.cells if chunk else blank_cells()


@native
def reindex(directory: Directory) -> None:
    memset(directory.digests, 0, directory.capacity * DIGEST_BYTES)
    memset(directory.slots, ABSENT, 2 * directory.capacity * _SLOT_BYTES)
    for index in range(directory.count):
        directory.slots[_slot_of(directory, Point(directory.entries[index].place))] = index


@native
def insert(directory: Directory, place: Point, chunk: Chunk) -> None:
    """Add a chunk where there is none."""
    if directory.count == directory.capacity:
        old = directory.entries
        _give_table(directory, max(_LEAST_CAPACITY, 2 * directory.capacity))
        memcpy(directory.entries, old, directory.count * size_of(Entry))
        free(old)
        reindex(directory)
    directory.slots[_slot_of(directory, place)] = directory.count
    entry = directory.entries[directory.count]
    entry.place, entry.chunk = int3(place), chunk
    directory.count += 1
    directory.disordered = 1


def copy_of(cells: int, size: int) -> Chunk:
    chunk = new_chunk(size)
    memcpy(chunk.cells, cells, size)
    return chunk


@native
def open_cells(grid: GridField, place: Point) -> int:
    """A chunk's cells for writing: made if they don't exist, and copied if they are shared."""
    directory = own(grid)
    index = index_of(directory, place)
    if index == ABSENT:
        index = directory.count
        insert(directory, place, copy_of(blank_cells(), chunk_bytes(directory)))
    entry = directory.entries[index]
    chunk = entry.chunk
    if chunk.holders > 1:
        entry.chunk = copy_of(chunk.cells, chunk_bytes(directory))
        release_chunk(chunk)
    entry.chunk.stamp = entry.chunk.hash = directory.digests[index] = 0
    return entry.chunk.cells


@native
def settle(directory: Directory) -> None:
    """Drop the written chunks that are all zero, and put the rest in order."""
    if not directory.unsettled:
        return
    entries, digests, dropped = directory.entries, directory.digests, False
    for index in range(directory.count):
        if digests[index] or entries[index].chunk.stamp:
            continue
        chunk = entries[index].chunk
        if is_blank(chunk.cells, chunk_bytes(directory)):
            release_chunk(chunk)
            entries[index].chunk, dropped = cast(Chunk, 0), True
        else:
            chunk.stamp = new_stamps(1)
    if dropped or directory.disordered:
        _close_gaps(directory)
        sort_entries(entries, directory.count)
        reindex(directory)
    directory.unsettled, directory.disordered = 0, 0


def _close_gaps(directory: Directory) -> None:
    kept = 0
    for index in range(directory.count):
        entry, target = directory.entries[index], directory.entries[kept]
        if entry.chunk:
            target.place, target.chunk, kept = entry.place, entry.chunk, kept + 1
    directory.count = kept


def _precedes(first: int3, second: int3) -> bool:
    if first.z != second.z:
        return first.z < second.z
    return first.y < second.y if first.y != second.y else first.x < second.x


@native
def sort_entries(entries: Array[Entry], count: int) -> None:
    """By z, then y, then x. A merge sort, which passes over what is in order already."""
    spare, run = cast(Array[Entry], allocate(count * size_of(Entry))), 1
    while run < count:
        for middle in range(run, count, 2 * run):
            if _precedes(entries[middle].place, entries[middle - 1].place):
                _merge(entries, middle - run, middle, min(middle + run, count), spare)
        run *= 2
    free(spare)


def _merge(entries: Array[Entry], start: int, middle: int, end: int, spare: Array[Entry]) -> None:
    memcpy(spare[start], entries[start], (middle - start) * size_of(Entry))
    left, right, filled = start, middle, start
    while left < middle:
        if right < end and _precedes(entries[right].place, spare[left].place):
            memcpy(entries[filled], entries[right], size_of(Entry))
            right += 1
        else:
            memcpy(entries[filled], spare[left], size_of(Entry))
            left += 1
        filled += 1
