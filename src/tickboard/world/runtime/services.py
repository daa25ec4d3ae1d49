"""What the world asks of the runtime between rules, and the queue that rules write to."""

from typing import cast

from tickboard.core.records import U64, Array
from tickboard.world.runtime.chunks import allocate, stirred
from tickboard.world.runtime.dialect import Structure, free, memcmp, memcpy, memset, native, size_of
from tickboard.world.runtime.directories import (
    cells_at,
    offset_in_chunk,
    open_cells,
    release_directory,
    settle,
    share_directory,
)
from tickboard.world.runtime.layouts import Context, Directory, GridField, Order, Point

_LEAST_DOOMED, _WORD = 16, 8


class Listing(Structure):
    """A chunk, as a grid's hash covers it."""

    place: Point
    hash: int


@native
def find_cell(directory: Directory, at: Point) -> int:
    return cells_at(directory, at >> directory.shifts) + offset_in_chunk(directory, at)


@native
def write_cell(grid: GridField, at: Point, value: int) -> None:
    size = grid.directory.cell_bytes
    within = [
        side == 0 or 0 <= part < side for part, side in zip(at, grid.directory.size, strict=True)
    ]
    if all(within) and memcmp(find_cell(grid.directory, at), value, size):
        cells = open_cells(grid, at >> grid.directory.shifts)
        memcpy(cells + offset_in_chunk(grid.directory, at), value, size)


@native
def settle_column(rows: int, offset: int, stride: int, count: int) -> None:
    """Settle one grid field of each of a table's rows."""
    for row in range(count):
        settle(cast(GridField, rows + offset + row * stride).directory)


@native
def share_column(rows: int, offset: int, stride: int, count: int) -> None:
    for row in range(count):
        share_directory(cast(GridField, rows + offset + row * stride).directory)


@native
def release_column(rows: int, offset: int, stride: int, count: int) -> None:
    for row in range(count):
        release_directory(cast(GridField, rows + offset + row * stride).directory)


@native
def list_unhashed(directory: Directory, found: Array[int]) -> int:
    """Write where the cells are of each chunk that has no digest and no hash yet."""
    entries, digests, filled = directory.entries, directory.digests, 0
    for index in range(directory.count):
        if not digests[index]:
            found[filled] = 0 if entries[index].chunk.hash else entries[index].chunk.cells
            filled += 1
    return filled


@native
def take_hashes(directory: Directory, hashes: Array[U64]) -> None:
    """Take a hash, or 0, for each chunk that `list_unhashed` gave, and fill in the digests."""
    entries, digests, taken = directory.entries, directory.digests, 0
    for index in range(directory.count):
        if not digests[index]:
            chunk, digest = entries[index].chunk, 0
            chunk.hash = chunk.hash or hashes[taken]
            for number in (*entries[index].place, chunk.hash):
                digest = stirred(digest, number)
            digests[index], taken = digest, taken + 1


@native
def list_chunks(directory: Directory, listings: Array[Listing]) -> None:
    for index in range(directory.count):
        entry = directory.entries[index]
        listings[index].place, listings[index].hash = Point(entry.place), entry.chunk.hash


@native
def enqueue(context: Context, command: int, kind: int, entity: int, source: int, size: int) -> int:
    """Queue a command, and give the address for its record of `size` bytes."""
    end = context.queued_bytes + size_of(Order) + size
    if end > context.queue_capacity:
        larger = allocate(2 * end)
        memcpy(larger, context.queue, context.queued_bytes)
        free(context.queue)
        context.queue, context.queue_capacity = larger, 2 * end
    order = cast(Order, context.queue + context.queued_bytes)
    order.command, order.kind, order.entity, order.source = command, kind, entity, source
    context.queued_bytes = end
    return context.queue + end - size


@native
def drop_queue(context: Context) -> None:
    free(context.queue)
    context.queue = context.queue_capacity = context.queued_bytes = 0


def _doomed_slot(context: Context, entity: int) -> int:
    mask = context.doomed_capacity - 1
    slot: int = stirred(0, entity) & mask
    while context.doomed[slot] not in (0, entity):
        slot = slot + 1 & mask
    return slot


@native
def is_doomed(context: Context, entity: int) -> bool:
    return context.doomed_count != 0 and context.doomed[_doomed_slot(context, entity)] != 0


@native
def doom(context: Context, entity: int) -> None:
    if 2 * context.doomed_count >= context.doomed_capacity:
        old, count = context.doomed, context.doomed_capacity
        context.doomed_capacity = max(_LEAST_DOOMED, 2 * count)
        context.doomed = cast(Array[int], allocate(context.doomed_capacity * _WORD))
        memset(context.doomed, 0, context.doomed_capacity * _WORD)
        for slot in range(count):
            if old[slot]:
                context.doomed[_doomed_slot(context, old[slot])] = old[slot]
        free(old)
    context.doomed[_doomed_slot(context, entity)] = entity
    context.doomed_count += 1


@native
def forget_doomed(context: Context) -> None:
    free(context.doomed)
    context.doomed, context.doomed_count, context.doomed_capacity = cast(Array[int], 0), 0, 0
