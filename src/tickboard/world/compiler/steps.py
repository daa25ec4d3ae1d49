"""The steps of a parallel loop, compiled into a dense loop over one tile."""

import ast
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from math import prod

from tickboard.world.compiler import arithmetic, cells
from tickboard.world.compiler.cells import Position, put
from tickboard.world.compiler.context import Compiler
from tickboard.world.compiler.conversions import address_of, bits_of, load, load_number, store
from tickboard.world.compiler.ir import Function
from tickboard.world.compiler.native import call_native
from tickboard.world.compiler.values import (
    Anchor,
    GridRef,
    Number,
    Value,
    constant,
    lift,
    map_numbers,
    unknown,
)
from tickboard.world.compiler.windows import Window, round_up
from tickboard.world.errors import RuleError
from tickboard.world.runtime import layouts, tiles
from tickboard.world.runtime.chunks import CACHE_LINE
from tickboard.world.runtime.dialect import layout_of
from tickboard.world.runtime.layouts import Dense, Loop
from tickboard.world.scalars import INT, INT64

Offset = tuple[int, ...]

_BOX = "i64 %x, i64 %y, i64 %z, i64 {}, i64 %count.y, i64 %count.z"
_VECTOR_NS, _SCALAR_NS = 0.01, 0.1  # guesses at one instruction of one step
_LEAST_TILE_NS = 600
# Rows are short, so interleaving or unrolling them early would leave the vector loop unused.
_ROW_LOOP = """!0 = distinct !{!0, !1, !2}
!1 = !{!"llvm.loop.interleave.count", i32 1}
!2 = !{!"llvm.loop.unroll.disable"}"""
_WIDE = '"prefer-vector-width"="512"'


class Step:
    """A loop's body while it is being compiled.

    An `automatic` step is an ordered loop's body on trial: it may touch only its own cell, and
    sees its own writes.
    """

    def __init__(
        self, c: Compiler, grid: GridRef, block: Offset, names: set[str], automatic: bool
    ) -> None:
        self._c, self._outer, self._frame = c, c.code, c.frame
        self._grid, self._block, self._position_names = grid, block, names
        self.automatic = automatic
        self._tile = tuple(map(round_up, grid.kind.shape, block))
        self._name = f"steps{c.hidden_name()[1:]}"
        pointers = "ptr noalias %captured, ptr noalias %scratch, ptr noalias %output"
        header = f"@{self._name}.box({pointers}, {_BOX.format('%count.x')})"
        self.code = Function(c.module, f"define internal void {header} alwaysinline {_WIDE}")
        self._captured: dict[Hashable, Value] = {}
        self._captured_count = 0
        self._captured_pointer = self._outer.new_name()
        self._windows = {grid.key: Window(grid, "%window0")}
        self._reads: dict[tuple[Hashable, Offset], Value] = {}
        self._outputs: dict[Offset, str] = {}
        self._corner: list[str] = []
        self._top = self.code.entry
        self._may_skip = self._vectorises = True

    @contextmanager
    def each_block(self) -> Iterator[Position]:
        """Around the body: loops over the tile's blocks, giving the position of each."""
        code, kind = self.code, self._grid.kind
        with self._counting("z") as z, self._counting("y") as y, self._counting("x") as x:
            pairs = zip((x, y, z), self._block, strict=True)
            self._corner = [code.value(f"mul nsw i64 {index}, {side}") for index, side in pairs]
            at = []
            for axis, name in enumerate("xyz"[: kind.dimensions]):
                start, way = (
                    code.value(f"trunc i64 {n} to i32") for n in (f"%{name}", self._corner[axis])
                )
                part = unknown(INT, code.value(f"add i32 {start}, {way}"))
                at.append(replace(part, anchor=Anchor(axis, constant(0, INT))))
            self._top = code.block
            code.jump(code.new_block())
            yield tuple(at)
            strides = kind.cell.size, *self._output_layout(0)[1:]
            for offset, held in self._outputs.items():
                target = self._address("%output", strides, list(map(constant, offset)))
                store(code, kind.cell, load(code, kind.cell, held), target)

    @contextmanager
    def _counting(self, axis: str) -> Iterator[str]:
        code = self.code
        before, header, index = code.block, code.new_block(), f"%index.{axis}"
        code.jump(header)
        code.jump(code.new_block())
        yield index
        following = code.value(f"add nuw nsw i64 {index}, 1")
        last = code.block
        header.lines.append(f"{index} = phi i64 [0, {before.label}], [{following}, {last.label}]")
        more = code.value(f"icmp slt i64 {following}, %count.{axis}")
        code.block = code.new_block()
        hints = ", !llvm.loop !0" if axis == "x" else ""
        last.end = f"br i1 {more}, label {header.label}, label {code.block.label}{hints}"

    def _address(self, base: str, strides: tuple[int | str, ...], deltas: list[Number]) -> str:
        code = self.code
        for corner, delta, stride in zip(self._corner, deltas, strides, strict=True):
            index = code.value(f"add nsw i64 {corner}, {arithmetic.wide(code, delta)}")
            distance = code.value(f"mul nsw i64 {index}, {stride}")
            base = code.value(f"getelementptr inbounds i8, ptr {base}, i64 {distance}")
        return base

    def capture(self, key: Hashable, make: Callable[[], Value]) -> Value:
        """Work a value out before the loop, and hand it to the steps."""
        if key not in self._captured:
            c = self._c
            c.code, c.step = self._outer, None
            try:
                self._captured[key] = map_numbers(self._hand_over, make())
            finally:
                c.code, c.step = self.code, self
        return self._captured[key]

    def _hand_over(self, number: Number) -> Number:
        if number.constant is not None:
            return number
        outer, code, kind = self._outer, self.code, replace(number.kind, bias=0)
        offset, self._captured_count = self._captured_count * INT64.size, self._captured_count + 1
        slot = outer.offset(self._captured_pointer, offset)
        outer.do(f"store i64 0, ptr {slot}")
        outer.do(f"store i{kind.bits} {bits_of(outer, number, kind)}, ptr {slot}")
        with code.inside(code.entry):
            found = replace(load_number(code, kind, "%captured", offset), kind=number.kind)
            exact = kind.is_float or kind.is_bool
            return found if exact else arithmetic.bounded(code, found, number.low, number.high)

    def reads_anywhere(self) -> None:
        self._may_skip = self._vectorises = False

    def calls_c(self) -> None:
        self.refuse_if_automatic()
        self.reads_anywhere()

    def refuse_if_automatic(self) -> None:
        if self.automatic:
            raise RuleError("the order of steps could show")

    def _deltas(self, at: Position) -> list[Number] | None:
        """How far a position is from the step's own on each of three axes, if that is known."""
        anchors = [p.anchor for axis, p in enumerate(at) if p.anchor and p.anchor.axis == axis]
        deltas = [anchor.delta for anchor in anchors]
        return [*deltas, constant(0)][:3] if len(anchors) == len(at) else None

    def read(self, grid: GridRef, at: Position) -> Value | None:
        """A cell from a window, if it is near enough."""
        deltas = self._deltas(at) if len(at) == self._grid.kind.dimensions else None
        offset = tuple(delta.constant for delta in deltas or ())
        if self.automatic and grid.key == self._grid.key:
            if offset != (0, 0, 0):
                self.refuse_if_automatic()
            return load(self.code, grid.kind.cell, self._output(offset))
        if deltas is None:
            return None
        window = self._windows.get(grid.key) or Window(grid, f"%window{len(self._windows)}")
        lows, highs = [delta.low for delta in deltas], [delta.high for delta in deltas]
        if not window.widen(lows, highs, self._block, self._tile):
            return None
        self._windows[grid.key] = window
        return self._load(window, deltas) if None in offset else self._old(window, offset)

    def _load(self, window: Window, deltas: list[Number]) -> Value:
        cell = window.grid.kind.cell
        strides = cell.size, f"{window.name}.row", f"{window.name}.plane"
        return load(self.code, cell, self._address(window.name, strides, deltas))

    def _old(self, window: Window, offset: Offset) -> Value:
        """A cell at a constant offset. It is loaded before any branch, which helps vectorising."""
        key = window.grid.key, offset
        if key not in self._reads:
            with self.code.inside(self._top):
                self._reads[key] = self._load(window, list(map(constant, offset)))
        return self._reads[key]

    def _output(self, offset: Offset) -> str:
        """Where a cell of the block is kept until the step ends."""
        if offset not in self._outputs:
            cell = self._grid.kind.cell
            held = self._outputs[offset] = self.code.reserve(cell.size)
            old = self._old(self._windows[self._grid.key], offset)
            with self.code.inside(self._top):
                store(self.code, cell, old, held)
        return self._outputs[offset]

    def write(self, grid: GridRef, at: Position, value: Value, index: ast.expr) -> None:
        if grid.key != self._grid.key:
            raise RuleError(
                f"a parallel step over {self._grid.name} can't write to another grid, {grid.name}",
                "give that grid a loop of its own, or use an ordered loop: for at in grid",
            )
        frame = self._c.frame
        variables = {n.id for n in ast.walk(index) if isinstance(n, ast.Name) and frame.owns(n.id)}
        offset = tuple(delta.constant for delta in self._deltas(at) or ())
        plain = frame is self._frame and variables <= self._position_names
        if not plain or not offset or None in offset:
            raise self._bad_write(f"at a computed position, [{ast.unparse(index)}]")
        if not all(0 <= part < side for part, side in zip(offset, self._block, strict=True)):
            whose = "outside its block" if prod(self._block) > 1 else "to another cell"
            raise self._bad_write(f"{whose}, [{ast.unparse(index)}]")
        store(self.code, grid.kind.cell, value, self._output(offset))

    def _bad_write(self, where: str) -> RuleError:
        remedy = (
            "write, in the loop's own body, to its position plus constants below the block size"
        )
        if prod(self._block) == 1:
            remedy = (
                "write only to the loop's own position, in its body, and let each cell pull its "
                "value; or use blocks (by=2), or an ordered loop"
            )
        return RuleError(f"a parallel step can't write {where}", remedy)

    @property
    def writes(self) -> bool:
        return bool(self._outputs)

    def _output_layout(self, start: int) -> Dense:
        row = self._tile[0] * self._grid.kind.cell.size
        return Dense(round_up(start, CACHE_LINE), row, row * self._tile[1])

    def run(self, offset: Value) -> None:
        """Finish the steps' function, and have the outer code run the loop."""
        c, code = self._c, self._outer
        window_size, end = layout_of(layouts.Window).size, 0
        windows = code.reserve(window_size * len(self._windows))
        for index, window in enumerate(self._windows.values()):
            layout, end = window.lay_out(self._tile, end)
            self.code.entry.lines += [
                f"{window.name} = getelementptr inbounds i8, ptr %scratch, i64 {layout.start}",
                f"{window.name}.row = add i64 0, {layout.row}",
                f"{window.name}.plane = add i64 0, {layout.plane}",
            ]
            put(
                c,
                layouts.Window,
                code.offset(windows, index * window_size),
                directory=cells.directory_of(c, window.grid),
                below=lift(window.below),
                above=lift(window.above),
                layout=lift(layout),
            )
        output, loop = self._output_layout(end), code.reserve(layout_of(Loop).size)
        code.entry.lines.insert(
            0, f"{self._captured_pointer} = alloca [{self._captured_count} x i64]"
        )
        steps = prod(self._tile) // prod(self._block)
        effort = steps * self.code.names * (_VECTOR_NS if self._vectorises else _SCALAR_NS)
        put(
            c,
            Loop,
            loop,
            run_steps=address_of(code, self._define(), INT64),
            captured=address_of(code, self._captured_pointer, INT64),
            captured_count=constant(self._captured_count),
            windows=address_of(code, windows, INT64),
            window_count=constant(len(self._windows)),
            block=lift(self._block),
            offset=offset,
            output=lift(output),
            scratch_bytes=constant(output.start + output.plane * self._tile[2]),
            writes_whole_block=constant(len(self._outputs) == prod(self._block)),
            may_skip=constant(self._may_skip),
            effort=constant(_LEAST_TILE_NS + int(effort) // 8),
        )
        call_native(c, tiles.run_loop, "%context", cells.field_pointer(c, self._grid), loop)
        cells.replaced(c, self._grid)

    def _define(self) -> str:
        """The function that the runtime calls. Full rows get a copy with a constant length."""
        module, pointers = self._c.module, "ptr %captured, ptr %scratch, ptr %output"
        header = f"@{self._name}({pointers}, {_BOX.format('%count.x')})"
        entry = Function(module, f"define internal void {header} {_WIDE}")
        lengths, full = ["%count.x"], self._tile[0] // self._block[0]
        blocks = [entry.block]
        if self._vectorises:
            lengths.insert(0, str(full))
            blocks = list(entry.fork(entry.value(f"icmp eq i64 %count.x, {full}")))
        for block, length in zip(blocks, lengths, strict=True):
            block.lines.append(f"call void @{self._name}.box({pointers}, {_BOX.format(length)})")
            block.end = "ret void"
        module.functions |= {f"{self._name}.box": self.code, self._name: entry}
        module.definitions["!0"] = _ROW_LOOP
        return f"@{self._name}"
