"""The structures that the runtime, compiled rules and Python all see."""

from __future__ import annotations

from typing import Annotated, NamedTuple

from tickboard.compiler.types.scalars import FLOAT, FLOAT64, INT64
from tickboard.compiler.types.vectors import Vector, int3
from tickboard.core.records import I32, I64, U64, Array
from tickboard.world.runtime.dialect import Counter, Structure

F64 = Annotated[float, FLOAT64]
F32 = Annotated[float, FLOAT]


class Point(Vector, part=INT64):
    """Three axes, wide enough not to wrap. A 2-D grid is one cell deep."""

    x: int
    y: int
    z: int


class Dense(NamedTuple):
    """Cells in rows: the address of the first, and the bytes from one row or plane to the next."""

    start: I64
    row: I64
    plane: I64


class Chunk(Structure):
    """A chunk's header. Headers lie together, away from the cells, so counting holders is quick."""

    holders: int
    stamp: int
    """Unique to these contents, which are not all zero; or 0 if it was written since."""
    hash: U64
    """0 until it is worked out."""
    calm: int
    """Whether a loop has left it unchanged, which makes it worth asking if the next would."""
    cells: int
    allocation: int
    pages: int
    next: Chunk


class Entry(Structure):
    place: int3
    """The chunk's position, counted in chunks."""
    chunk: Chunk


class Directory(Structure):
    """A grid's size and chunks. Snapshots share it, and it is copied before it is changed."""

    holders: int
    size: Point
    shifts: Point
    cell_bytes: int
    count: int
    capacity: int
    entries: Array[Entry]
    slots: Array[I32]
    """A hash table, twice the capacity long, of indexes into `entries`; -1 where it is empty."""
    digests: Array[U64]
    """For each entry, its place and its chunk's hash mixed; or 0 until that is done."""
    unsettled: int
    """Whether chunks were written since those that are all zero were last dropped."""
    disordered: int
    hash: U64


class GridField(Structure):
    directory: Directory


class Cursor(Structure):
    """The chunk that a rule used last."""

    place: Point
    cells: int
    writable: int


class Window(Structure):
    """The cells of a grid that a tile's steps read, gathered into scratch memory."""

    directory: Directory
    below: Point
    """How far it reaches before the tile's first cell, and past its last."""
    above: Point
    layout: Dense
    """With `start` the offset of the tile's first cell, or of the neighbours' addresses."""
    neighbours: int
    """A bit for each of the chunks around a tile that is read in place."""
    wraps: Point
    """1 on each axis whose positions are taken modulo `period`."""
    period: Point
    spare: int
    """The offset of room for those chunks, for when no real one holds just their cells."""


class Successor(Structure):
    """The chunk that will replace one, if a loop has changed it."""

    lock: int
    chunk: Chunk


class Loop(Structure):
    """A parallel loop. The rule fills in the fields up to `effort`, and the runtime the rest."""

    run_steps: int
    run_small_steps: int
    """Quicker steps for windows of small bytes, or 0."""
    captured: Array[int]
    """The values from outside the loop that steps use."""
    captured_count: int
    windows: Array[Window]
    """The first is of the looped grid."""
    window_count: int
    block: Point
    offset: Point
    output: Dense
    scratch_bytes: int
    writes_whole_block: int
    reads_in_place: int
    may_skip: int
    """Whether a tile's result depends on its windows and the captured values alone."""
    effort: int
    """A guess at the nanoseconds that a tile takes."""
    context: Context
    grid: Directory
    successors: Array[Successor]
    """One for each of the grid's entries, so that threads seldom meet."""
    fresh: Directory
    """The changed chunks that did not exist before."""
    places: Array[Entry]
    """The tiles of an open grid."""
    tiles: int
    batch: int
    signature: U64
    tickets: Counter
    lock: Counter


class Walk(Structure):
    """An ordered loop, at one span: the cells of one row within one chunk."""

    at: Point
    length: int
    cells: int
    size: Point
    places: Array[Entry]
    count: int
    index: int
    row_start: int
    """The index of the first chunk of this row of chunks, and of this layer."""
    layer_start: int


class Order(Structure):
    """A queued command. The record that it carries, if any, follows it."""

    command: int
    kind: int
    entity: int
    source: int
    """The entity for which the rule was running."""


class Context(Structure):
    """What a world hands to its rules."""

    next_entity: int
    queue: int
    queued_bytes: int
    queue_capacity: int
    inputs: int
    previous_inputs: int
    c_functions: int
    threads: int
    least_shared_effort: int
    muster: int
    """A Python function that calls in the helpers that are missing."""
    crew: Array[Counter]
    heed: int
    """A Python function that lets signals be handled, and sets `heard` if one raises."""
    heard: Counter
    main_thread: int
    heeded_at: int
    """In seconds; 0 at the start of a tick."""
    stopping: int
    doomed: Array[int]
    """A hash table of the entities whose end is queued."""
    doomed_count: int
    doomed_capacity: int


class Found(Structure):
    """A query's entities. Python fills in the fields up to `places_are_floats`."""

    lock: int
    count: int
    width: int
    rows: Array[int]
    """So many words for each entity: its id, and the address of each of its components."""
    axes: int
    """Of the places, whose addresses are each row's last word; 0 if `near` is not used."""
    places_are_floats: int
    spots: Array[Spot]
    indexes: Array[int]
    """For each size of cell, the address of an `Index`, or 0 until `near` needs it."""


class Spot(Structure):
    """An entity's place, as the system found it."""

    x: F64
    y: F64
    z: F64
    row: I32
    line: I32
    """Tells its line of cells from the others that are near."""


class Ball(Structure):
    x: F64
    y: F64
    z: F64
    radius: F64
