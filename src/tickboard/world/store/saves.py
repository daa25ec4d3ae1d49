"""A world's state as bytes, and back. docs/world.md gives the format."""

import math
import struct
from collections.abc import Container, Iterator
from typing import Annotated, cast

import msgspec
import numpy as np

from tickboard.compiler.types import kinds
from tickboard.compiler.types.kinds import POINTER_BYTES, Plain, Struct
from tickboard.compiler.types.scalars import INT, INT64
from tickboard.core import container
from tickboard.core.checks import quoted
from tickboard.core.errors import FormatError
from tickboard.world.builtin import Time
from tickboard.world.declare import initial
from tickboard.world.grids import chunks
from tickboard.world.roles import ON_ENTITIES, GridKind, Role
from tickboard.world.runtime.loader import memory, quick, read_word, write_word
from tickboard.world.store.state import ALIVE, ONLY, Frozen, State
from tickboard.world.store.tables import Rows, Table

FORMAT = 1
MOST_SWEPT_CHUNKS = 2**22

_Count = Annotated[int, msgspec.Meta(ge=0, le=2**62)]
_Side = Annotated[int, msgspec.Meta(ge=0, le=INT.high)]
_PLACE = struct.Struct("<3i")


class SavedGrid(msgspec.Struct, forbid_unknown_fields=True):
    size: list[_Side]
    places: bytes
    cells: bytes


class SavedTable(msgspec.Struct, forbid_unknown_fields=True):
    type: str
    entities: bytes
    records: bytes
    grids: list[SavedGrid]


class Version(msgspec.Struct):
    format: int


class SavedWorld(Version, forbid_unknown_fields=True):
    seats: _Count
    input: str
    ticks: _Count
    next_entity: _Count
    last_inputs: bytes
    tables: list[SavedTable]


def dump(state: State, seats: int, input_kind: Struct | None) -> bytes:
    tables = [_saved_table(table) for table in state.shared if table]
    described = input_kind.description if input_kind else ""
    counters = state.ticks, state.next_entity, state.last_inputs
    return msgspec.msgpack.encode(SavedWorld(FORMAT, seats, described, *counters, tables))


def _saved_table(table: Table) -> SavedTable:
    grids = [_saved_grid(directory, kind) for _, kind, directory in table.directories()]
    return SavedTable(table.kind.description, table.ids().tobytes(), table.plain().tobytes(), grids)


def _saved_grid(directory: int, kind: GridKind) -> SavedGrid:
    places = chunks.listings(directory)["place"]
    cells = (memory(quick.cells_at(directory, *at), kind.chunk_bytes) for at in places.tolist())
    size = list(chunks.size_of(directory)[: kind.dimensions])
    return SavedGrid(size, places.astype("<i4").tobytes(), b"".join(cells))


def load(
    data: bytes,
    state: State,
    seats: int,
    input_kind: Struct | None,
    swept: Container[tuple[Struct, str]],
) -> Frozen:
    """What was dumped from a world with the same types as `state`, checked throughout."""
    if (version := container.decode(data, Version).format) != FORMAT:
        raise FormatError(f"its world has format {version}, but this Tickboard reads {FORMAT}")
    saved = container.decode(data, SavedWorld)
    ours = input_kind.description if input_kind else ""
    if saved.input != ours:
        raise _other_types(f"its input is {saved.input[:300] or 'none'}, not {ours or 'none'}")
    if saved.seats != seats:
        raise FormatError(f"it was saved with {saved.seats} seats, but this world has {seats}")
    _require(len(saved.last_inputs) == len(state.last_inputs), "its last inputs don't fit")
    known = {table.kind.name: table.kind for table in state.shared}
    tables: dict[Struct, Rows] = {}
    for table in saved.tables:
        kind = _kind_of(table.type, known)
        _require(kind not in tables, f"it holds {kind.name} twice")
        tables[kind] = _rows(table, kind)
        _check_sweeps(table, state.tables[kind], swept)
    for kind in known.values():
        if kind.role == Role.SINGLETON and kind not in tables:
            raise _other_types(f"it has no {kind.name}")
    _check_entities(tables, saved.next_entity)
    time = kinds.struct_kind(Time)
    _require(time.unpack(tables[time].data).tick == INT.wrap(saved.ticks), "its time is wrong")
    return Frozen(saved.ticks, saved.next_entity, saved.last_inputs, tables)


def _require(holds: object, fault: str) -> None:
    if not holds:
        raise FormatError(f"the saved world is damaged: {fault}")


def _other_types(how: str) -> FormatError:
    return FormatError(f"it was saved from a world with other types: {how}")


def _kind_of(description: str, known: dict[str, Struct]) -> Struct:
    name = description.partition("(")[0]
    if name not in known:
        raise _other_types(
            f"it holds {quoted(name)}, which this world doesn't know (a type that no rule names "
            "goes in singletons= or components=)"
        )
    if known[name].description != description:
        raise _other_types(f"it holds {description[:300]}, not {known[name].description}")
    return known[name]


def _check_entities(tables: dict[Struct, Rows], next_entity: int) -> None:
    alive = np.frombuffer(tables[ALIVE].ids if ALIVE in tables else b"", np.int64)
    _require(
        next_entity > 0 and ((alive > 0) & (alive < next_entity)).all(), "an entity is invalid"
    )
    for kind, rows in tables.items():
        ids = np.frombuffer(rows.ids, np.int64)
        if kind.role in ON_ENTITIES:
            fits = (ids[1:] > ids[:-1]).all() and np.isin(ids, alive).all()
        else:
            fits = ids.tolist() == [ONLY]
        _require(fits, f"the entities of {kind.name} are wrong")
    scenes = np.frombuffer(tables[ALIVE].data if ALIVE in tables else b"", np.int64)
    _require(np.isin(scenes, np.append(alive[alive == scenes], 0)).all(), "a scene is missing")


def _rows(saved: SavedTable, kind: Struct) -> Rows:
    count, odd = divmod(len(saved.entities), INT64.size)
    lengths = len(saved.records), len(saved.grids), odd
    _require(
        lengths == (count * kind.plain_size, count * len(kind.opaque), 0), f"{kind.name} is cut"
    )
    _check_values(saved.records, kind, kind.plain_size)
    grid_kinds = [field.kind for field in kind.opaque if isinstance(field.kind, GridKind)] * count
    for grid, grid_kind in zip(saved.grids, grid_kinds, strict=True):
        _check_grid(grid, grid_kind)
    rows = np.empty((count, kind.size), np.uint8)
    rows[:, : kind.plain_size] = np.frombuffer(saved.records, np.uint8).reshape(
        count, kind.plain_size
    )
    directories = np.array(list(map(_directory, saved.grids, grid_kinds)), np.int64)
    rows[:, kind.plain_size :] = directories.view(np.uint8).reshape(
        count, len(kind.opaque) * POINTER_BYTES
    )
    return Rows(kind, saved.entities, rows.tobytes())


def _check_sweeps(saved: SavedTable, ours: Table, swept: Container[tuple[Struct, str]]) -> None:
    """A size is the one number in a save that can make a tick endless at no cost in bytes."""
    fields = ours.kind.opaque
    for index, grid in enumerate(saved.grids):
        field = fields[index % len(fields)]
        kind = cast(GridKind, field.kind)
        if (ours.kind, field.name) in swept and _chunks_over(grid.size, kind) > MOST_SWEPT_CHUNKS:
            sizes = [chunks.size_of(at) for own, _, at in ours.directories() if own is field]
            sizes.append(getattr(initial(field), "size", ()))
            _require(
                tuple(grid.size) in (tuple(size)[: kind.dimensions] for size in sizes),
                f"{ours.kind.name}.{field.name} has become {' x '.join(map(str, grid.size))}, "
                "too large for its parallel loop",
            )


def _chunks_over(size: list[int], kind: GridKind) -> int:
    return math.prod(
        -(-side // length) or 1 for side, length in zip(size, kind.shape, strict=False)
    )


def _check_values(data: bytes, kind: Plain, size: int) -> None:
    for leaf, offset in kinds.leaves(kind):
        if leaf.is_bool and data:
            _require(np.frombuffer(data, np.uint8)[offset::size].max() <= 1, "a bool is invalid")


def _chunks_in(grid: SavedGrid, kind: GridKind) -> Iterator[tuple[tuple[int, ...], memoryview]]:
    cells, size = memoryview(grid.cells), kind.chunk_bytes
    for index, place in enumerate(_PLACE.iter_unpack(grid.places)):
        yield place, cells[index * size : (index + 1) * size]


def _check_grid(grid: SavedGrid, kind: GridKind) -> None:
    count, odd = divmod(len(grid.places), _PLACE.size)
    lengths = len(grid.size), len(grid.cells), odd
    _require(lengths == (kind.dimensions, count * kind.chunk_bytes, 0), "a grid is cut")
    _check_values(grid.cells, kind.cell, kind.cell.size)
    size, last = (*grid.size, 1)[:3], None
    for place, data in _chunks_in(grid, kind):
        _require(last is None or last < place[::-1], "a grid's chunks are out of order")
        last, cells = place[::-1], np.frombuffer(data, np.uint8).reshape(*kind.shape[::-1], -1)
        _require(cells.any(), "a grid has a blank chunk")
        for axis, (index, side, length) in enumerate(zip(place, size, kind.shape, strict=True)):
            start = index * length
            _require(
                0 <= start < side if side else INT.low <= start <= INT.high, "a chunk is astray"
            )
            if side and start + length > side:
                beyond = cells.swapaxes(0, 2 - axis)[side - start :]
                _require(not beyond.any(), "a grid has cells past its size")


def _directory(grid: SavedGrid, kind: GridKind) -> int:
    field = np.zeros(1, np.int64)
    write_word(address := field.ctypes.data, chunks.new_directory(kind, grid.size))
    for place, data in _chunks_in(grid, kind):
        memory(quick.open_cells(address, *place), len(data))[:] = data
    return read_word(address)
