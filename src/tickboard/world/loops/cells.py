"""Reading and writing cells anywhere in a grid, through a cursor on the chunk used last."""

import ast
from collections.abc import Sequence

from tickboard.compiler.checking.context import stands_for
from tickboard.compiler.emitting import arithmetic
from tickboard.compiler.emitting.arithmetic import binary, cast, compare
from tickboard.compiler.emitting.conversions import (
    convert,
    differs,
    load,
    load_number,
    number,
    pointer_of,
    store,
)
from tickboard.compiler.emitting.values import (
    NONE,
    SLICE,
    Compound,
    Number,
    Value,
    constant,
    describe,
    flag,
    kind_is,
    lift,
    numbers_in,
    present,
)
from tickboard.compiler.errors import RuleError
from tickboard.compiler.types import kinds
from tickboard.compiler.types.kinds import Opaque
from tickboard.compiler.types.scalars import INT, INT64
from tickboard.compiler.types.vectors import int2, int3
from tickboard.world.loops.dialect import GridRef, RuleCompiler
from tickboard.world.roles import GridKind, NewGrid
from tickboard.world.runtime import directories
from tickboard.world.runtime.compiling import call_native
from tickboard.world.runtime.dialect import layout_of
from tickboard.world.runtime.layouts import Cursor, Directory, Point

Position = tuple[Number, ...]

_NOWHERE = Point(1 << 40)


def position(parts: Sequence[Number]) -> Compound:
    return Compound(kinds.struct_kind(int2 if len(parts) == 2 else int3), tuple(parts))


def point(parts: Sequence[Number], depth: int = 0) -> Compound:
    return Compound(None, (*parts, constant(depth))[:3])


def get(c: RuleCompiler, structure: type, pointer: str, name: str) -> list[Number]:
    """The numbers in a field of one of the runtime's structures."""
    field = layout_of(structure).by_name[name]
    assert not isinstance(field.kind, Opaque)
    return list(numbers_in(load(c.code, field.kind, pointer, field.offset)))


def put(c: RuleCompiler, structure: type, pointer: str, **values: Value) -> None:
    for name, value in values.items():
        field = layout_of(structure).by_name[name]
        assert not isinstance(field.kind, Opaque)
        store(c.code, field.kind, convert(c.code, value, field.kind), pointer, field.offset)


def position_of(c: RuleCompiler, grid: GridRef, key: Value) -> Position:
    if any(kind_is(part, SLICE) for part in (key, *getattr(key, "items", ()))):
        raise RuleError("a grid can't be sliced in a rule", "loop over its cells")
    items = list(map(present, key.items)) if isinstance(key, Compound) else []
    parts = [item for item in items if isinstance(item, Number) and not item.kind.is_float]
    is_struct = isinstance(key, Compound) and key.kind and not issubclass(key.kind.python, tuple)
    if len(parts) != len(items) or len(parts) != grid.kind.dimensions or is_struct:
        axes = ", ".join("xyz"[: grid.kind.dimensions])
        raise RuleError(
            f"{grid.name} is a {grid.kind.name}, which can't be indexed by {describe(key)}"
            + (" that holds floats" if any(n.kind.is_float for n in numbers_in(key)) else ""),
            f"write {grid.name}[{axes}] with ints, or index it with an int{grid.kind.dimensions}",
        )
    return tuple(cast(c.code, part, INT) for part in parts)


def field_pointer(c: RuleCompiler, grid: GridRef) -> str:
    return c.code.offset(grid.owner.pointer, grid.slot.offset)


def directory_of(c: RuleCompiler, grid: GridRef) -> Number:
    if c.step is not None:
        c.step.reads_anywhere()
    found = c.uniform(grid.key, lambda: load_number(c.code, INT64, field_pointer(c, grid)))
    return number(found, "a directory")


def size_of(c: RuleCompiler, grid: GridRef) -> Value:
    def read_size() -> Value:
        directory = pointer_of(c.code, load_number(c.code, INT64, field_pointer(c, grid)))
        sides = get(c, Directory, directory, "size")[: grid.kind.dimensions]
        sides = [arithmetic.bounded(c.code, side, 0, INT.high) for side in sides]
        return position([cast(c.code, side, INT) for side in sides])

    return c.uniform((grid.key, "size"), read_size)


def _cursor(c: RuleCompiler, grid: GridRef) -> str:
    key = c.code, grid.key
    if key not in c.cursors:
        c.cursors[key] = c.code.reserve(layout_of(Cursor).size)
        with c.code.inside(c.code.entry):
            put(c, Cursor, c.cursors[key], place=lift(_NOWHERE))
    return c.cursors[key]


def replaced(c: RuleCompiler, grid: GridRef) -> None:
    """Note that any of a grid's chunks may have been swapped for another."""
    c.grid_writes.append(grid.key)
    put(c, Cursor, _cursor(c, grid), place=lift(_NOWHERE))


def _seek(c: RuleCompiler, grid: GridRef, at: Position) -> tuple[Compound, str]:
    """Move the cursor to a position's chunk. Gives the chunk's place and the cell's offset."""
    code, cursor, kind = c.code, _cursor(c, grid), grid.kind
    place, moved, index = [], flag(False), constant(0)
    for axis, (part, last) in enumerate(zip(at, get(c, Cursor, cursor, "place"), strict=False)):
        place.append(binary(code, ">>", part, constant(kind.shifts[axis])))
        moved = binary(code, "|", moved, compare(code, "!=", place[-1], last))
        within = binary(code, "&", part, constant(kind.shape[axis] - 1))
        stride = constant(kind.cell.size << sum(kind.shifts[:axis]))
        index = binary(code, "+", index, binary(code, "*", within, stride))
    with code.only_if(code.call("i1", "llvm.expect.i1", f"i1 {moved.text}", "i1 false")):
        cells = call_native(c, directories.cells_at, directory_of(c, grid), point(place))
        put(c, Cursor, cursor, place=point(place), cells=cells, writable=constant(0))
    return point(place), arithmetic.wide(code, index)


def _cell(c: RuleCompiler, grid: GridRef, offset: str) -> str:
    (cells,) = get(c, Cursor, _cursor(c, grid), "cells")
    return c.code.offset(pointer_of(c.code, cells), offset)


def read(c: RuleCompiler, grid: GridRef, at: Position) -> Value:
    """Chunks hold zeros past the size, so a read needs no check."""
    if c.step is not None and (nearby := c.step.read(grid, at)):
        return nearby
    walked, pointer = c.rows.get(grid.key, ((), ""))
    if at != walked:
        pointer = _cell(c, grid, _seek(c, grid, at)[1])
    return load(c.code, grid.kind.cell, pointer)


def write(c: RuleCompiler, grid: GridRef, at: Position, value: Value, index: ast.expr) -> None:
    code, cell = c.code, grid.kind.cell
    value = convert(code, value, cell)
    if c.step is not None:
        c.step.write(grid, at, value, index)
        return
    c.will_write(grid.owner, f"write to {grid.name}")
    c.grid_writes.append(grid.key)
    inside = flag(True)
    for part, side in zip(at, numbers_in(size_of(c, grid)), strict=True):
        within = binary(
            code, "&", compare(code, ">=", part, constant(0)), compare(code, "<", part, side)
        )
        inside = binary(
            code, "&", inside, binary(code, "|", within, compare(code, "==", side, constant(0)))
        )
    with code.only_if(inside.text):
        cursor, (place, offset) = _cursor(c, grid), _seek(c, grid, at)
        # An equal value is not written, so that no chunk is made or copied for it.
        with code.only_if(differs(code, cell, value, _cell(c, grid, offset)).text):
            (writable,) = get(c, Cursor, cursor, "writable")
            with code.only_if(compare(code, "==", writable, constant(0)).text):
                cells = call_native(c, directories.open_cells, field_pointer(c, grid), place)
                put(c, Cursor, cursor, cells=cells, writable=constant(1))
            store(code, cell, value, _cell(c, grid, offset))


def new_directory(c: RuleCompiler, kind: GridKind, grid: NewGrid) -> Number:
    size, cell_bytes = point(grid.size, depth=1), constant(kind.cell.size)
    return call_native(c, directories.new_directory, size, lift(kind.shifts), cell_bytes)


def assign(c: RuleCompiler, grid: GridRef, new: NewGrid) -> None:
    directory = new_directory(c, grid.kind, new)
    call_native(c, directories.replace_directory, field_pointer(c, grid), directory)
    replaced(c, grid)


def clear(c: RuleCompiler, grid: GridRef, /) -> Value:
    c.outside_steps("clear a grid")
    c.will_write(grid.owner, f"clear {grid.name}")
    call_native(c, directories.clear, field_pointer(c, grid))
    replaced(c, grid)
    return NONE


stands_for(clear)(clear)
