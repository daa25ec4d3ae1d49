"""The driver of parallel loops.

A tile is the blocks that start in one chunk. Its windows are gathered, its steps run, and what
changed goes into fresh chunks, which replace the old ones once every tile is done.
"""

from typing import cast

from tickboard.compiler.types.scalars import INT
from tickboard.compiler.types.vectors import int3
from tickboard.core.records import U64, Array
from tickboard.world.runtime.boxes import copy_box, each_piece, gather, in_chunk, moved, same_box
from tickboard.world.runtime.chunks import (
    CACHE_LINE,
    aligned,
    allocate,
    is_blank,
    let_go,
    lock,
    new_chunk,
    new_stamps,
    pool,
    release_chunk,
    stirred,
    trim,
    unlock,
)
from tickboard.world.runtime.dialect import (
    Counter,
    Structure,
    atomic_add,
    call_address,
    free,
    memcmp,
    memcpy,
    memset,
    native,
    shared,
    size_of,
)
from tickboard.world.runtime.directories import (
    ABSENT,
    blank_like,
    cells_at,
    chunk_at,
    chunk_bytes,
    chunk_shape,
    index_of,
    insert,
    is_open,
    own,
    release_directory,
    sort_entries,
    wrapped,
)
from tickboard.world.runtime.helping import help_out, lead
from tickboard.world.runtime.layouts import (
    Chunk,
    Context,
    Dense,
    Directory,
    Entry,
    GridField,
    Loop,
    Point,
    Successor,
    Window,
)
from tickboard.world.runtime.stopping import may_go_on
from tickboard.world.runtime.wrapping import gather_wrapped, pieces, wrapped_chunk

NEIGHBOURS = 27
SMALL_CELL = 7
"""So small that a cell and its 26 neighbours add up within a byte."""

_BATCHES_A_THREAD = 48
_TILES_BETWEEN_LISTENS = 16
_MOST_SPARES = 32
_STILL_TILES_KEPT = 1 << 17
_WORD, _EVERY_BYTE = 8, 0x0101010101010101


class StillTile(Structure):
    """The signature of a tile whose steps changed nothing."""

    signature: U64


class Worker(Structure):
    """One thread's scratch memory. The windows and the output follow it."""

    spare: Chunk
    """A list. Chunks and stamps are taken in bulk, as threads are slow to share a counter."""
    stamp: int
    changed: int


class Shared(Structure):
    """A counter on a cache line of its own."""

    value: int
    rest: Point
    of_the_line: Point
    end: int


@native
def run_loop(context: Context, grid: GridField, loop: Loop) -> None:
    directory = loop.grid = grid.directory
    loop.context = context
    loop.fresh, loop.places = blank_like(directory), cast(Array[Entry], 0)
    loop.successors = cast(Array[Successor], allocate(directory.count * size_of(Successor)))
    memset(loop.successors, 0, directory.count * size_of(Successor))
    loop.offset %= loop.block
    if is_open(directory.size):
        _list_tiles(loop)
    else:
        span = _span(directory)
        loop.tiles = span.x * span.y * span.z
    loop.batch = max(1, loop.tiles // (context.threads * _BATCHES_A_THREAD))
    loop.signature = stirred(0, loop.run_steps)
    for index in range(loop.captured_count):
        loop.signature = stirred(loop.signature, loop.captured[index])
    counters = cast(Array[Shared], allocate(2 * size_of(Shared)))
    memset(counters, 0, 2 * size_of(Shared))
    loop.tickets, loop.lock = cast(Counter, counters[0]), cast(Counter, counters[1])
    worth_sharing = loop.tiles * loop.effort >= context.least_shared_effort
    if context.threads > 1 and loop.tiles > 1 and worth_sharing:
        call_address(context.muster, 0)
        lead(context.crew, work, loop)
    else:
        work(loop)
    if context.stopping:
        _discard(loop)
    else:
        _commit(grid, loop)
    free(loop.successors)
    release_directory(loop.fresh)
    free(loop.places)
    free(counters)


def _span(directory: Directory) -> Point:
    """How many chunks a sized grid has along each axis."""
    span: Point = (directory.size - 1 >> directory.shifts) + 1
    return span


def _list_tiles(loop: Loop) -> None:
    """The tiles of an open grid: wherever a block that overlaps an existing chunk starts."""
    directory, listed = loop.grid, 0
    reach = loop.block + chunk_shape(directory) - 2 >> directory.shifts
    most = directory.count * (reach.x + 1) * (reach.y + 1) * (reach.z + 1)
    places = loop.places = cast(Array[Entry], allocate(most * size_of(Entry)))
    for index in range(directory.count):
        place = Point(directory.entries[index].place)
        corner = place << directory.shifts
        first = corner - (corner - loop.offset) % loop.block >> directory.shifts
        for z in range(first.z, place.z + 1):
            for y in range(first.y, place.y + 1):
                for x in range(first.x, place.x + 1):
                    places[listed].place = int3(x, y, z)
                    listed += 1
    sort_entries(places, listed)
    loop.tiles = 0
    for index in range(listed):
        if index == 0 or places[index].place != places[loop.tiles - 1].place:
            places[loop.tiles].place = places[index].place
            loop.tiles += 1


@native
def work(loop: Loop) -> None:
    """Run tiles until none is left. Any number of threads may do so at once."""
    worker = cast(Worker, allocate(size_of(Worker) + CACHE_LINE + loop.scratch_bytes))
    memset(
        worker, 0, size_of(Worker) + CACHE_LINE + loop.output.start * (loop.run_small_steps != 0)
    )
    worker.spare, worker.stamp = cast(Chunk, 0), new_stamps(loop.tiles)
    while (
        first := atomic_add(loop.tickets, loop.batch)
    ) < loop.tiles and not loop.context.stopping:
        for index in range(first, min(first + loop.batch, loop.tiles)):
            if index % _TILES_BETWEEN_LISTENS == 1 and not may_go_on(loop.context):
                break
            _run_tile(loop, worker, _place_of(loop, index))
    while worker.spare:
        release_chunk(_take_spare(loop, worker))
    free(worker)


@native
def linger(crew: Array[Counter]) -> None:
    help_out(crew, work)


def _place_of(loop: Loop, index: int) -> Point:
    if loop.places:
        return Point(loop.places[index].place)
    span = _span(loop.grid)
    row, x = divmod(index, span.x)
    return Point(x, row, 0) if row < span.y else Point(x, row % span.y, row // span.y)


def _run_tile(loop: Loop, worker: Worker, place: Point) -> None:
    directory, block = loop.grid, loop.block
    size, corner = directory.size, place << directory.shifts
    lowest = Point(*[0 if side else INT.low for side in size])
    end = Point(*[side or INT.high + 1 for side in size])
    low = max(corner, lowest)
    low += _modulo(loop.offset - low, block)
    starts_before = min(corner + chunk_shape(directory), end - block + 1)
    high = starts_before + _modulo(low - starts_before, block)
    if not is_open(size) or index_of(directory, place) != ABSENT:
        run_box(loop, worker, low, high)
        return
    # Only an axis's last block can reach into another chunk, which may or may not exist.
    for which in range(1, 8):
        is_last = Point(which, which >> 1, which >> 2) & 1
        split = max(high - block, low)
        part_low, part_high = low + (split - low) * is_last, split + (high - split) * is_last
        worker.changed = 0
        if _has_cells(part_low, part_high):
            each_piece(directory, part_low, part_high, _note_chunk, (directory, worker))
        if worker.changed:
            run_box(loop, worker, part_low, part_high)


def _modulo(point: Point, block: Point) -> Point:
    """Most blocks are powers of two, for which a division would be the slowest part of a tile."""
    rest: Point = point & block - 1 if block & block - 1 == Point(0) else point % block
    return rest


def _has_cells(low: Point, high: Point) -> bool:
    return low.x < high.x and low.y < high.y and low.z < high.z


def _note_chunk(subject: tuple[Directory, Worker], place: Point, *_: Point) -> None:
    directory, worker = subject
    worker.changed |= index_of(directory, place) != ABSENT


@native
def run_box(loop: Loop, worker: Worker, low: Point, high: Point) -> None:
    """Run the blocks that fill a box, unless they are known to change nothing."""
    if not _has_cells(low, high):
        return
    own_chunk = chunk_at(loop.grid, low >> loop.grid.shifts)
    may_skip = loop.may_skip and (not own_chunk or own_chunk.calm)
    signature = _signature(loop, low, high) if may_skip else 0
    still = shared(StillTile, _STILL_TILES_KEPT)[signature % _STILL_TILES_KEPT]
    if signature and still.signature == signature:
        return
    scratch = aligned(cast(int, worker) + size_of(Worker))
    for index in range(loop.window_count):
        window = loop.windows[index]
        layout = _within(scratch, window.layout)
        if loop.reads_in_place:
            _find_neighbours(window, low, high, scratch)
            continue
        cells = moved(layout, -window.below, window.directory.cell_bytes)
        if window.wraps == Point(0):
            gather(window.directory, low - window.below, high + window.above, cells)
        else:
            gather_wrapped(window, low - window.below, high + window.above, cells)
    worker.changed = 0
    shape = chunk_shape(loop.grid)
    if high - low == shape and low & shape - 1 == Point(0):
        _run_into_chunk(loop, worker, scratch, low, high)
    else:
        output = _within(scratch, loop.output)
        _run_steps(loop, scratch, output, low, high)
        each_piece(loop.grid, low, high, _paste_piece, (loop, worker, low, output))
    if signature and not worker.changed and not loop.context.stopping:
        still.signature = signature
    if own_chunk and not worker.changed:
        own_chunk.calm = 1


def neighbour_index(x: int, y: int, z: int) -> int:
    """The place in a table of the chunk that is -1, 0 or 1 away on each axis."""
    return (z + 1) * 9 + (y + 1) * 3 + x + 1


def _find_neighbours(window: Window, low: Point, high: Point, scratch: int) -> None:
    directory, shifts = window.directory, window.directory.shifts
    table, spare = cast(Array[int], scratch + window.layout.start), scratch + window.spare
    for z in (-1, 0, 1):
        for y in (-1, 0, 1):
            for x in (-1, 0, 1):
                if not window.neighbours >> neighbour_index(x, y, z) & 1:
                    continue
                place = (low >> shifts) + Point(x, y, z)
                if window.wraps == Point(0):
                    cells = cells_at(directory, wrapped(place, shifts))
                else:
                    first = max(place << shifts, low - window.below)
                    end = min(place + 1 << shifts, high + window.above)
                    cells = wrapped_chunk(window, first, end, spare)
                    spare += chunk_bytes(directory)
                table[neighbour_index(x, y, z)] = cells


def _within(scratch: int, layout: Dense) -> Dense:
    return Dense(scratch + layout.start, layout.row, layout.plane)


def _signature(loop: Loop, low: Point, high: Point) -> U64:
    """A digest of all that a box's result depends on; or 0 if a chunk it reads has no stamp."""
    signature = loop.signature
    for number in (*low, *high):
        signature = stirred(signature, number)
    for index in range(loop.window_count):
        window = loop.windows[index]
        directory, shifts = window.directory, window.directory.shifts
        for _, source, extent in pieces(window, low - window.below, high + window.above):
            first, last = source >> shifts, source + extent - 1 >> shifts
            for z in range(first.z, last.z + 1):
                for y in range(first.y, last.y + 1):
                    for x in range(first.x, last.x + 1):
                        chunk = chunk_at(directory, wrapped(Point(x, y, z), shifts))
                        if chunk and not chunk.stamp:
                            return 0
                        signature = stirred(signature, chunk.stamp if chunk else 0)
    return signature


def _run_steps(loop: Loop, scratch: int, output: Dense, low: Point, high: Point) -> None:
    if not loop.writes_whole_block:
        old = _within(scratch, loop.windows[0].layout)
        copy_box(output, old, high - low, loop.grid.cell_bytes)
    # The next tile reads the chunk to the right, and the edge of the one after that.
    ahead = cells_at(loop.grid, (low >> loop.grid.shifts) + Point(2, 0, 0))
    small = loop.run_small_steps and _all_small(scratch, loop.output.start)
    steps = loop.run_small_steps if small else loop.run_steps
    call_address(steps, loop.captured, scratch, output.start, ahead, *low, *(high - low))


def _all_small(start: int, size: int) -> bool:
    words, bits = cast(Array[int], start), 0
    for index in range(size // _WORD):
        bits |= words[index]
    return bits & ~(SMALL_CELL * _EVERY_BYTE) == 0


def _spare(loop: Loop, worker: Worker) -> Chunk:
    if not worker.spare:
        for _ in range(min(loop.batch, _MOST_SPARES)):
            chunk = new_chunk(chunk_bytes(loop.grid))
            chunk.next, worker.spare = worker.spare, chunk
    return worker.spare


def _take_spare(loop: Loop, worker: Worker) -> Chunk:
    chunk = _spare(loop, worker)
    worker.spare = chunk.next
    return chunk


def _run_into_chunk(loop: Loop, worker: Worker, scratch: int, low: Point, high: Point) -> None:
    """The box is a whole chunk, so its steps write straight into the next one."""
    size, place = chunk_bytes(loop.grid), low >> loop.grid.shifts
    chunk = _spare(loop, worker)
    _run_steps(loop, scratch, in_chunk(loop.grid, chunk.cells, low), low, high)
    if not memcmp(chunk.cells, cells_at(loop.grid, place), size):
        return
    chunk.stamp = 0 if is_blank(chunk.cells, size) else worker.stamp
    worker.changed, worker.spare, worker.stamp = 1, chunk.next, worker.stamp + 1
    index = index_of(loop.grid, place)
    if index == ABSENT:
        lock(loop.lock)
        insert(loop.fresh, place, chunk)
        unlock(loop.lock)
    else:
        loop.successors[index].chunk = chunk


def _paste_piece(
    subject: tuple[Loop, Worker, Point, Dense], place: Point, corner: Point, extent: Point
) -> None:
    loop, worker, low, output = subject
    directory, cell_bytes = loop.grid, loop.grid.cell_bytes
    piece, old = moved(output, corner - low, cell_bytes), cells_at(directory, place)
    if same_box(in_chunk(directory, old, corner), piece, extent, cell_bytes):
        return
    worker.changed, index = 1, index_of(directory, place)
    guard = loop.lock if index == ABSENT else cast(Counter, loop.successors[index])
    lock(guard)
    chunk = chunk_at(loop.fresh, place) if index == ABSENT else loop.successors[index].chunk
    if not chunk:
        chunk = _take_spare(loop, worker)
        memcpy(chunk.cells, old, chunk_bytes(directory))
        if index == ABSENT:
            insert(loop.fresh, place, chunk)
        else:
            loop.successors[index].chunk = chunk
    unlock(guard)
    copy_box(in_chunk(directory, chunk.cells, corner), piece, extent, cell_bytes)


def _discard(loop: Loop) -> None:
    for index in range(loop.grid.count):
        if chunk := loop.successors[index].chunk:
            release_chunk(chunk)


def _commit(grid: GridField, loop: Loop) -> None:
    """Swap the changed chunks in."""
    count, fresh, first = loop.grid.count, loop.fresh, 0
    while first < count and not loop.successors[first].chunk:
        first += 1
    if first == count and not fresh.count:
        return
    directory = own(grid)
    lock(pool())
    for index in range(first, count):
        if chunk := loop.successors[index].chunk:
            let_go(directory.entries[index].chunk)
            directory.entries[index].chunk, directory.digests[index] = chunk, 0
    trim()
    unlock(pool())
    for index in range(fresh.count):
        insert(directory, Point(fresh.entries[index].place), fresh.entries[index].chunk)
    fresh.count = 0
