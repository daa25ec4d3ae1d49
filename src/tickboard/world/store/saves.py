"""A world's state as bytes, and back. docs/reference/world-types.md gives the format."""

import math
import struct
from collections.abc import Callable, Container, Iterator
from typing import Annotated, Any, NamedTuple, cast

import msgspec
import numpy as np

from tickboard.compiler.types import kinds
from tickboard.compiler.types.kinds import POINTER_BYTES, Plain, Struct
from tickboard.compiler.types.scalars import INT, INT64
from tickboard.core import container
from tickboard.core.checks import quoted
from tickboard.core.errors import FormatError
from tickboard.world.builtin import Owner, Random, Time
from tickboard.world.declare import initial
from tickboard.world.grids import chunks
from tickboard.world.grids.grid import shared_grid
from tickboard.world.roles import ON_ENTITIES, GridKind, Role
from tickboard.world.runtime.loader import memory, quick, read_word, write_word
from tickboard.world.store.descriptions import described
from tickboard.world.store.migration import Migrate, migrated
from tickboard.world.store.records import record_of
from tickboard.world.store.state import ALIVE, ONLY, Frozen, State
from tickboard.world.store.tables import Rows, Table

FORMAT = 1
MOST_SWEPT_CHUNKS = 2**22

_BUILT_IN = [ALIVE, *map(kinds.struct_kind, (Time, Random, Owner))]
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


class Loaded(NamedTuple):
    frozen: Frozen
    upgrade: Callable[[bytes], bytes] | None
    """If the save has other types than today's: what converts an input of its time."""


def load(
    data: bytes,
    state: State,
    seats: int,
    input_kind: Struct | None,
    swept: Container[tuple[Struct, str]],
    migrate: Migrate | None,
) -> Loaded:
    """What was dumped, checked throughout, and given the types that `state` has."""
    if (version := container.decode(data, Version).format) != FORMAT:
        raise FormatError(f"its world has format {version}, but this Tickboard reads {FORMAT}")
    saved = container.decode(data, SavedWorld)
    if saved.seats != seats:
        raise FormatError(f"it was saved with {saved.seats} seats, but this world has {seats}")
    known = {table.kind.name: table.kind for table in state.shared}
    names = [table.type.partition("(")[0] for table in saved.tables]
    _require(len(set(names)) == len(names), "it holds a type twice")
    tables: dict[Struct, Rows] = {}
    changed: dict[Struct, dict[int, Any]] = {}
    upgrade = _input_upgrade(saved.input, input_kind, migrate)
    for name, table in zip(names, saved.tables, strict=True):
        if (kind := known.get(name)) and kind.description == table.type:
            tables[kind] = _rows(table, kind)
            _check_sweeps(table, state.tables[kind], swept)
            continue
        _require(kind not in _BUILT_IN, f"{name} has other fields")
        for entity, fields in _saved_records(table):
            if (record := migrated(name, fields, kind, migrate)) is not None:
                _require_known(new := kinds.declared(type(record)), known, record)
                changed.setdefault(cast(Struct, new), {})[entity] = record
        upgrade = upgrade or bytes
    for kind in known.values():
        if kind.role == Role.SINGLETON and kind not in tables and kind not in changed:
            _require(kind not in _BUILT_IN, f"it has no {kind.name}")
            changed[kind], upgrade = {ONLY: kind.python}, upgrade or bytes
    for kind, records in changed.items():
        tables[kind] = _joined(kind, tables.get(kind), records)
    _check_entities(tables, saved.next_entity)
    time = kinds.struct_kind(Time)
    _require(time.unpack(tables[time].data).tick == INT.wrap(saved.ticks), "its time is wrong")
    last_inputs = _last_inputs(saved, bool(state.last_inputs), input_kind, upgrade)
    if len(last_inputs) != len(saved.last_inputs):
        upgrade = upgrade or bytes
    return Loaded(Frozen(saved.ticks, saved.next_entity, last_inputs, tables), upgrade)


def _input_upgrade(
    description: str, kind: Struct | None, migrate: Migrate | None
) -> Callable[[bytes], bytes] | None:
    if description == (kind.description if kind else ""):
        return None
    if not description:
        return bytes
    if kind is None:
        raise FormatError(f"it was saved from a world with the input {description[:300]}, not none")
    old = described(description, Role.INPUT)
    _require(not old.opaque, "its input has a grid")

    def upgrade(data: bytes) -> bytes:
        _require(len(data) == old.size, f"an input is not a {old.name}")
        return kind.pack(migrated(old.name, old.unpack(data), kind, migrate) or kind.python())

    return upgrade


def _last_inputs(
    saved: SavedWorld, are_kept: bool, kind: Struct | None, upgrade: Callable[[bytes], bytes] | None
) -> bytes:
    """They are kept only while a rule takes `Previous`."""
    data, (size, odd) = saved.last_inputs, divmod(len(saved.last_inputs), saved.seats)
    _require(not odd and (saved.input or not data), "its last inputs don't fit")
    if kind is None or not are_kept:
        return b""
    if not data:
        return kind.pack(kind.python()) * saved.seats
    each = [(upgrade or bytes)(data[at : at + size]) for at in range(0, len(data), size or 1)]
    _require(all(len(one) == kind.size for one in each), "its last inputs don't fit")
    return b"".join(each)


def _saved_records(table: SavedTable) -> Iterator[tuple[int, dict[str, Any]]]:
    rows = _rows(table, kind := described(table.type, Role.COMPONENT))
    _require(type(kind.unpack(bytes(kind.size))) is dict, f"{kind.name} is no record")
    ids = np.frombuffer(rows.ids, np.int64)
    _require((ids[1:] > ids[:-1]).all(), f"the entities of {kind.name} are wrong")
    for row, entity in enumerate(ids.tolist()):
        fields = kind.unpack(rows.data, row * kind.size)
        for field in kind.opaque:
            directory = INT64.unpack(rows.data, row * kind.size + field.offset)
            fields[field.name] = shared_grid(cast(GridKind, field.kind), directory)
        yield entity, fields


def _require_known(kind: Struct | None, known: dict[str, Struct], record: Any) -> None:
    if kind not in known.values():
        raise FormatError(
            f"migrate gave {quoted(record)}, but must give a dict of fields, None, or a record of "
            "one of this world's components or singletons"
        )


def _joined(kind: Struct, rows: Rows | None, records: dict[int, Any]) -> Rows:
    table = Table(kind)
    table.thaw(rows)
    for entity, record in records.items():
        table.put(entity, record_of(record, kind.role)[1])
    return table.freeze()


def _require(holds: object, fault: str) -> None:
    if not holds:
        raise FormatError(f"the saved world is damaged: {fault}")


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
    for field, inner in kind.plain if isinstance(kind, Struct) and data else ():
        if isinstance(inner, kinds.Bounded):
            rows = np.frombuffer(data, np.uint8).reshape(-1, size)
            part = rows[:, field.offset : field.offset + inner.size].copy()
            lengths = part[:, : INT.size].view("<i4").astype(np.int64)
            _require(0 <= lengths.min() <= lengths.max() <= inner.most, "a list is too long")
            is_spare = np.arange(inner.size) >= INT.size + lengths * inner.item.size
            _require(not part[is_spare].any(), "a list has items past its end")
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
