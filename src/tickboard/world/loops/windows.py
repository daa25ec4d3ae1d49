"""How steps reach the cells around their own, without looking chunks up.

Usually a tile's surroundings are gathered into a dense window first. Where each step is one cell
and reads only its near neighbours, it reads the chunks in place instead.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import prod

from tickboard.compiler.emitting.arithmetic import wide
from tickboard.compiler.emitting.conversions import load, selected
from tickboard.compiler.emitting.ir import Block, Function
from tickboard.compiler.emitting.values import Number, Value, unknown
from tickboard.compiler.types.scalars import BOOL, INT64
from tickboard.world.loops.dialect import GridRef
from tickboard.world.runtime.chunks import CACHE_LINE, MARGIN
from tickboard.world.runtime.layouts import Dense
from tickboard.world.runtime.tiles import NEIGHBOURS, neighbour_index

FARTHEST = 64

_FARTHEST_IN_PLACE = 2  # along x, where each cell beyond the chunk's edge takes a blend
_MOST_TILES_GATHERED = 27  # past this, gathering costs more than looking each cell up


def round_up(number: int, multiple: int) -> int:
    return -(-number // multiple) * multiple


def address(
    code: Function,
    base: str,
    corner: Sequence[str],
    deltas: Sequence[Number],
    strides: Sequence[object],
) -> str:
    for start, delta, stride in zip(corner, deltas, strides, strict=True):
        index = code.value(f"add nsw i64 {start}, {wide(code, delta)}")
        distance = code.value(f"mul nsw i64 {index}, {stride}")
        base = code.value(f"getelementptr i8, ptr {base}, i64 {distance}")
    return base


def _disguised(code: Function, operand: str) -> str:
    """The same value, of which LLVM knows nothing.

    It would otherwise carry one step's cell over to the next, and turn a blend at a known column
    into inserts. Both take more shuffling of vectors than the plain form does.
    """
    call = f'asm "", "=r,0,i"({operand}, i32 {code.names}) memory(none)'
    return code.value(f"call {operand.split()[0]} {call}")


@dataclass
class Window:
    """The part of a grid around a tile that steps read at offsets with known bounds."""

    grid: GridRef
    name: str
    block: Sequence[int]
    tile: Sequence[int]
    periods: Sequence[Number | None] = (None, None, None)
    """On each axis, what positions are taken modulo, if anything. It is from outside the loop."""
    spare: int = 0
    below: list[int] = field(default_factory=lambda: [0, 0, 0])
    above: list[int] = field(default_factory=lambda: [0, 0, 0])
    neighbours: set[int] = field(default_factory=set)
    """The chunks around the tile's own that reads in place reach."""
    _columns: dict[int, str] = field(default_factory=dict)
    _views: dict[int, str] = field(default_factory=dict)

    def widen(self, deltas: Sequence[Number]) -> bool:
        """Take in the cells at these offsets from a block's corner, unless they are too far."""
        axes = list(zip(deltas, self.below, self.above, self.block, strict=True))
        below = [max(old, -delta.low) for delta, old, _, _ in axes]
        above = [max(old, delta.high + 1 - side) for delta, _, old, side in axes]
        cells = prod(map(sum, zip(below, self.tile, above, strict=True)))
        if max(below + above) > FARTHEST or cells > _MOST_TILES_GATHERED * prod(self.tile):
            return False
        self.below, self.above = below, above
        return True

    def read(self, code: Function, corner: Sequence[str], deltas: Sequence[Number]) -> Value:
        column, cell = deltas[0].low // self.block[0], self.grid.kind.cell
        if column not in self._views:
            with code.inside(code.entry):
                self._views[column] = _disguised(code, f"ptr {self.name}")
        strides = cell.size, f"{self.name}.row", f"{self.name}.plane"
        return load(code, cell, address(code, self._views[column], corner, deltas, strides))

    def can_read_in_place(self, offset: Sequence[int]) -> bool:
        kind, across = self.grid.kind, abs(offset[0])
        near = all(abs(part) <= side for part, side in zip(offset, kind.shape, strict=True))
        per_cell = prod(self.block) == 1 and tuple(self.tile) == kind.shape
        # Where a row is one vector, copying it costs less than blending its ends.
        pays = not across or kind.dimensions == 3 or kind.cell.size > 2
        beside = across <= _FARTHEST_IN_PLACE and across * kind.cell.size <= MARGIN
        return near and per_cell and beside and pays

    def read_in_place(
        self, code: Function, row_block: Block, corner: Sequence[str], offset: Sequence[int]
    ) -> Value:
        """A load from the tile's own column of chunks, corrected where it runs over their edge."""
        cell, side, across = self.grid.kind.cell, self.grid.kind.shape[0], offset[0]
        edge = range(side - across, side) if across > 0 else range(-across)
        with code.inside(row_block):
            row = _disguised(code, f"ptr {self._row(code, corner, offset, 0)}")
            beside = self._row(code, corner, offset, 1 if across > 0 else -1) if across else ""
            beyond = [load(code, cell, beside, (x + across) % side * cell.size) for x in edge]
        along = code.value(f"mul nsw i64 {corner[0]}, {cell.size}")
        value = load(code, cell, code.offset(row, along), across * cell.size)
        column = code.value(f"trunc i64 {corner[0]} to i16")
        for x, other in zip(edge, beyond, strict=True):
            if x not in self._columns:
                with code.inside(code.entry):
                    self._columns[x] = _disguised(code, f"i16 {x}")
            here = code.value(f"icmp eq i16 {column}, {self._columns[x]}")
            value = selected(code, unknown(BOOL, here), other, value)
        return value

    def _row(
        self, code: Function, corner: Sequence[str], offset: Sequence[int], across: int
    ) -> str:
        """The start of the row at an offset along y and z, `across` chunks from the tile's."""
        kind = self.grid.kind
        entry, distance = str(neighbour_index(across, 0, 0)), "0"
        for axis, step in (1, neighbour_index(-1, 0, -1)), (2, neighbour_index(-1, -1, 0)):
            moved = code.value(f"add nsw i64 {corner[axis]}, {offset[axis]}")
            chunk = code.value(f"ashr i64 {moved}, {kind.shifts[axis]}") if offset[axis] else "0"
            entry = code.value(f"add i64 {entry}, {code.value(f'mul i64 {chunk}, {step}')}")
            within = code.value(f"and i64 {moved}, {kind.shape[axis] - 1}")
            stride = kind.cell.size << sum(kind.shifts[:axis])
            distance = code.value(
                f"add i64 {distance}, {code.value(f'mul i64 {within}, {stride}')}"
            )
        ys, zs = ({0, (part > 0) - (part < 0)} for part in offset[1:])
        self.neighbours |= {neighbour_index(across, y, z) for y in ys for z in zs}
        slot = code.value(f"getelementptr ptr, ptr {self.name}, i64 {entry}")
        return code.offset(code.value(f"load ptr, ptr {slot}"), distance)

    def lay_out(self, code: Function, start: int, in_place: bool) -> tuple[Dense, int]:
        """Place it in scratch memory from `start` on. Gives its layout, and where it ends."""
        size = self.grid.kind.cell.size
        width, height, depth = map(sum, zip(self.below, self.tile, self.above, strict=True))
        row = round_up(width * size, min(CACHE_LINE, 1 << (self.tile[0] * size).bit_length() - 1))
        plane = row * height
        before = self.below[0] * size + self.below[1] * row + self.below[2] * plane
        first = start if in_place else round_up(start + before, CACHE_LINE)
        code.entry.lines[:0] = [
            f"{self.name} = getelementptr i8, ptr %scratch, i64 {first}",
            f"{self.name}.row = add i64 0, {row}",
            f"{self.name}.plane = add i64 0, {plane}",
        ]
        end = first + NEIGHBOURS * INT64.size if in_place else first - before + plane * depth
        if in_place and any(self.periods):
            self.spare = round_up(end + MARGIN, CACHE_LINE)
            end = self.spare + len(self.neighbours) * self.grid.kind.chunk_bytes + MARGIN
        return Dense(first, row, plane), end
