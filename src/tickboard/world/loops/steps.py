"""The steps of a parallel loop, compiled into a dense loop over one tile."""

import ast
import enum
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from math import prod

from tickboard.compiler.emitting import arithmetic
from tickboard.compiler.emitting.conversions import (
    address_of,
    bits_of,
    load,
    load_number,
    pointer_of,
    selected,
    store,
)
from tickboard.compiler.emitting.ir import Function
from tickboard.compiler.emitting.values import (
    Anchor,
    Compound,
    Number,
    Value,
    constant,
    lift,
    map_numbers,
    unknown,
)
from tickboard.compiler.errors import RuleError, forbidden
from tickboard.compiler.types.scalars import BOOL, INT, INT64, UINT8, Scalar
from tickboard.world.loops import cells
from tickboard.world.loops.cells import Position, put
from tickboard.world.loops.dialect import GridRef, RuleCompiler
from tickboard.world.loops.flattening import flatten
from tickboard.world.loops.windows import FARTHEST, Window, address, round_up
from tickboard.world.runtime import layouts, tiles
from tickboard.world.runtime.chunks import CACHE_LINE
from tickboard.world.runtime.compiling import call_native
from tickboard.world.runtime.dialect import layout_of
from tickboard.world.runtime.layouts import Dense, Loop

Offset = tuple[int, ...]

_BOX = "ptr %ahead, i64 %x, i64 %y, i64 %z, i64 {}, i64 %extent.y, i64 %extent.z"
_VECTOR_NS, _SCALAR_NS = 0.001, 0.05  # guesses at one instruction of one step
_LEAST_TILE_NS = 600
# Rows are short, so interleaving or unrolling them early would leave the vector loop unused.
_ROW_LOOP = """!0 = distinct !{!0, !1, !2, !3}
!1 = !{!"llvm.loop.interleave.count", i32 1}
!2 = !{!"llvm.loop.unroll.disable"}
!3 = !{!"llvm.loop.parallel_accesses", !4}
!4 = distinct !{}"""
_MOST_READS_ANALYSED = 200
_MOST_READS_IN_PLACE = 9  # past this, blending at the chunk's edges costs more than gathering
_INTO_L2 = "i32 0", "i32 2", "i32 1"
_MOST_PREFETCHED = 1024
_WIDE = '"prefer-vector-width"="512"'


class Mode(enum.Enum):
    PLAIN = enum.auto()
    ON_TRIAL = enum.auto()
    """An ordered loop's body. It may touch only its own cell, and sees its own writes."""
    SMALL_CELLS = enum.auto()
    """A second copy, for the tiles in which no cell is above `SMALL_CELL`."""


class Step:
    """A loop's body while it is being compiled."""

    def __init__(
        self, c: RuleCompiler, grid: GridRef, block: Offset, names: set[str], mode: Mode
    ) -> None:
        self._c, self._outer, self._frame = c, c.code, c.frame
        self._grid, self._block, self._position_names = grid, block, names
        self._mode = mode
        self._tile = tuple(map(round_up, grid.kind.shape, block))
        self._name = f"steps{c.hidden_name()[1:]}"
        pointers = "ptr noalias %captured, ptr noalias %scratch, ptr noalias %output"
        header = f"@{self._name}.box({pointers}, {_BOX.format('%extent.x')})"
        self.code = Function(c.module, f"define internal void {header} alwaysinline {_WIDE}")
        self._captured: dict[Hashable, Value] = {}
        self._captured_count = 0
        self._captured_pointer = self._outer.new_name()
        self._outside: dict[str, Number] = {}
        """What each captured number is outside the loop."""
        self._remainders: dict[str, tuple[Anchor, Number]] = {}
        """The numbers that are a position near the step's own, modulo a period."""
        self._windows: dict[Hashable, Window] = {}
        self._windows[grid.key] = self._new_window(grid)
        self._reads: dict[tuple[Hashable, Offset], Value] = {}
        self._outputs: dict[Offset, str] = {}
        self._corner = ["0"] * 3
        """The block's offset within the tile."""
        self._top = self._row = self.code.entry
        self._failed = ""
        """Where steps put the number of an assertion that failed, if they have any."""
        self._in_place = prod(block) == 1
        self._may_skip = self._vectorises = self._constant_offsets = True

    @contextmanager
    def each_block(self) -> Iterator[Position]:
        """Around the body: loops over the tile's blocks, giving the position of each."""
        code, kind = self.code, self._grid.kind
        with self._counting(2), self._counting(1), self._prefetching(), self._counting(0):
            at = []
            for axis, name in enumerate("xyz"[: kind.dimensions]):
                start, way = (
                    code.value(f"trunc i64 {n} to i32") for n in (f"%{name}", self._corner[axis])
                )
                part = unknown(INT, code.value(f"add i32 {start}, {way}"))
                at.append(replace(part, anchor=Anchor(axis, constant(0, INT))))
            self._top = code.block
            code.jump(body := code.new_block())
            yield tuple(at)
            self._end_failed_steps()
            self._vectorises = self._vectorises and flatten(code, body)
            strides = kind.cell.size, *self._output_layout(0)[1:]
            for offset, held in self._outputs.items():
                target = address(code, "%output", self._corner, [*map(constant, offset)], strides)
                store(code, kind.cell, load(code, kind.cell, held), target)

    def _end_failed_steps(self) -> None:
        """The highest number wins, whichever step comes first."""
        code = self.code
        failures = [(block, number) for block, number in self._c.failures if block in code.blocks]
        if not failures:
            return
        self.has_effects()
        self._failed = self._outer.reserve(INT.size)

        def cleared() -> Value:
            store(self._outer, INT, constant(0), self._failed)
            return address_of(self._outer, self._failed, INT64)

        slot = self.capture(self._failed, cleared)
        assert isinstance(slot, Number)
        code.jump(end := code.new_block())
        for block, number in failures:
            with code.inside(block):
                code.value(
                    f"atomicrmw max ptr {pointer_of(code, slot)}, i32 {number.constant} monotonic"
                )
                code.jump(end)

    @contextmanager
    def _prefetching(self) -> Iterator[None]:
        """Ask for a row of a later tile's chunk with each row of steps, so the waits overlap."""
        code, kind = self.code, self._grid.kind
        row, self._row = kind.shape[0] * kind.cell.size, code.block
        _, y, z = self._corner
        rows = code.value(f"add i64 {code.value(f'mul i64 {z}, {kind.shape[1]}')}, {y}")
        first = code.offset("%ahead", code.value(f"mul i64 {rows}, {row}"))
        for line in range(0, min(row * self._block[1], _MOST_PREFETCHED), CACHE_LINE):
            code.call("void", "llvm.prefetch.p0", f"ptr {code.offset(first, line)}", *_INTO_L2)
        yield

    @contextmanager
    def _counting(self, number: int) -> Iterator[None]:
        code, axis, side = self.code, "xyz"[number], self._block[number]
        count = code.value(f"udiv i64 %extent.{axis}, {side}")
        before, header, index = code.block, code.new_block(), f"%index.{axis}"
        code.jump(header)
        code.jump(code.new_block())
        self._corner[number] = code.value(f"mul nuw nsw i64 {index}, {side}")
        yield
        following = code.value(f"add nuw nsw i64 {index}, 1")
        last = code.block
        header.lines.append(f"{index} = phi i64 [0, {before.label}], [{following}, {last.label}]")
        more = code.value(f"icmp slt i64 {following}, {count}")
        code.block = code.new_block()
        hints = ", !llvm.loop !0" if axis == "x" else ""
        last.end = f"br i1 {more}, label {header.label}, label {code.block.label}{hints}"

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
            found = found if exact else arithmetic.bounded(code, found, number.low, number.high)
        self._outside[found.text] = number
        return found

    def note_remainder(self, left: Number, right: Number, result: Number) -> None:
        period = right if right.constant is not None else self._outside.get(right.text)
        if left.anchor is None or period is None or result.kind != INT:
            return
        axis, delta = left.anchor
        if period.constant and delta.constant and abs(delta.constant) > FARTHEST:
            half = period.constant // 2  # as in (x + SIZE - 1) % SIZE
            delta = constant((delta.constant + half) % period.constant - half, INT)
        self._remainders[result.text] = Anchor(axis, delta), period

    def reads_anywhere(self) -> None:
        self._may_skip = self._vectorises = False

    def has_effects(self) -> None:
        self.refuse_on_trial()
        self.reads_anywhere()

    def refuse_on_trial(self) -> None:
        if self._mode is Mode.ON_TRIAL:
            raise RuleError("the order of steps could show")

    def _deltas(self, at: Position) -> list[Number] | None:
        """How far a position is from the step's own on each of three axes, if that is known."""
        anchors = [p.anchor for axis, p in enumerate(at) if p.anchor and p.anchor.axis == axis]
        deltas = [anchor.delta for anchor in anchors]
        return [*deltas, constant(0)][:3] if len(anchors) == len(at) else None

    def read(self, grid: GridRef, at: Position) -> Value | None:
        """A cell from a window, if it is near enough."""
        wrapped = [self._remainders.get(part.text, (part.anchor, None)) for part in at]
        at = tuple(replace(p, anchor=anchor) for p, (anchor, _) in zip(at, wrapped, strict=True))
        periods = [*(period for _, period in wrapped), None][:3]
        deltas = self._deltas(at) if len(at) == self._grid.kind.dimensions else None
        offset = tuple(delta.constant for delta in deltas or ())
        if self._mode is Mode.ON_TRIAL and grid.key == self._grid.key:
            if offset != (0, 0, 0) or any(periods):
                self.refuse_on_trial()
            return load(self.code, grid.kind.cell, self._output(offset))
        if deltas is None:
            return None
        named = tuple(period and (period.constant, period.text) for period in periods)
        key = (grid.key, named) if any(periods) else grid.key
        window = self._windows.get(key) or replace(self._new_window(grid), periods=periods)
        if not window.widen(deltas):
            return None
        self._windows[key] = window
        if None not in offset:
            return self._old(window, offset)
        self._in_place = self._constant_offsets = False
        return window.read(self.code, self._corner, deltas)

    def _new_window(self, grid: GridRef) -> Window:
        return Window(grid, f"%window{len(self._windows)}", self._block, self._tile)

    def _old(self, window: Window, offset: Offset) -> Value:
        """A cell at a constant offset. It is loaded before any branch, which helps vectorising."""
        code, key = self.code, (window.name, offset)
        if key not in self._reads:
            blends = any(other[0] for _, other in (*self._reads, key))
            few = not blends or len(self._reads) < _MOST_READS_IN_PLACE
            self._in_place &= few and window.can_read_in_place(offset)
            with code.inside(self._top):
                value = window.read(code, self._corner, list(map(constant, offset)))
                if self._in_place:  # a later read may rule that out, so LLVM drops one of the two
                    near = window.read_in_place(code, self._row, self._corner, offset)
                    value = selected(code, unknown(BOOL, "%in.place"), near, value)
                if self._mode is Mode.SMALL_CELLS and isinstance(value, Number):
                    value = arithmetic.bounded(code, value, 0, tiles.SMALL_CELL)
            self._reads[key] = value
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
            raise forbidden(
                f"a parallel step over {self._grid.name} can't write to another grid, {grid.name}",
                "give that grid a loop of its own, or use an ordered loop: for at in grid",
            )
        frame = self._c.frame
        variables = {n.id for n in ast.walk(index) if isinstance(n, ast.Name) and frame.owns(n.id)}
        offset = tuple(delta.constant for delta in self._deltas(at) or ())
        plain = frame is self._frame and variables <= self._position_names
        if not plain or not offset or None in offset:
            raise self._bad_write(f"at a computed position, [{_spelt(index)}]")
        if not all(0 <= part < side for part, side in zip(offset, self._block, strict=True)):
            whose = "outside its block" if prod(self._block) > 1 else "to another cell"
            raise self._bad_write(f"{whose}, [{_spelt(index)}]")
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
        return forbidden(f"a parallel step can't write {where}", remedy)

    @property
    def writes(self) -> bool:
        return bool(self._outputs)

    def _output_layout(self, start: int) -> Dense:
        row = self._tile[0] * self._grid.kind.cell.size
        return Dense(round_up(start, CACHE_LINE), row, row * self._tile[1])

    @property
    def gains_from_small_cells(self) -> bool:
        """Whether it is likely to add bytes up, which is twice as fast if no sum leaves a byte."""
        cells = [window.grid.kind.cell for window in self._windows.values()]
        bytes_only = all(isinstance(cell, Scalar) and cell.code == UINT8.code for cell in cells)
        plain = self._vectorises and self._constant_offsets and not self._in_place
        return bytes_only and plain and len(self._reads) > prod(self._block) + 3

    def _lay_out(self) -> tuple[list[Dense], Dense]:
        """Where the windows and the output lie in scratch memory."""
        self._in_place &= self.writes
        self.code.entry.lines.append(f"%in.place = add i1 0, {int(self._in_place)}")
        end, found = 0, []
        for window in self._windows.values():
            layout, end = window.lay_out(self.code, end, self._in_place)
            found.append(layout)
        return found, self._output_layout(end)

    def run(self, offset: Value, twin: "Step | None" = None) -> None:
        """Have the outer code run the loop. `twin` is the same steps, for small cells."""
        c, code = self._c, self._outer
        places, output = self._lay_out()
        window_size = layout_of(layouts.Window).size
        windows = code.reserve(window_size * len(places))
        for index, (window, layout) in enumerate(zip(self._windows.values(), places, strict=True)):
            put(
                c,
                layouts.Window,
                code.offset(windows, index * window_size),
                directory=cells.directory_of(c, window.grid),
                below=lift(window.below),
                above=lift(window.above),
                layout=lift(layout),
                neighbours=constant(sum(1 << index for index in window.neighbours)),
                wraps=lift(tuple(int(period is not None) for period in window.periods)),
                period=Compound(None, tuple(period or constant(0) for period in window.periods)),
                spare=constant(window.spare),
            )
        if twin is not None:
            twin._lay_out()
        steps = prod(self._tile) // prod(self._block)
        effort = steps * self.code.names * (_VECTOR_NS if self._vectorises else _SCALAR_NS)
        put(
            c,
            Loop,
            loop := code.reserve(layout_of(Loop).size),
            run_steps=address_of(code, self._define(), INT64),
            run_small_steps=address_of(code, twin._define() if twin else "null", INT64),
            captured=address_of(code, self._captured_pointer, INT64),
            captured_count=constant(self._captured_count),
            windows=address_of(code, windows, INT64),
            window_count=constant(len(places)),
            block=lift(self._block),
            offset=offset,
            output=lift(output),
            scratch_bytes=constant(output.start + output.plane * self._tile[2]),
            writes_whole_block=constant(len(self._outputs) == prod(self._block)),
            reads_in_place=constant(self._in_place),
            may_skip=constant(self._may_skip),
            effort=constant(_LEAST_TILE_NS + int(effort)),
        )
        call_native(c, tiles.run_loop, "%context", cells.field_pointer(c, self._grid), loop)
        cells.replaced(c, self._grid)
        (stopping,) = cells.get(c, layouts.Context, "%context", "stopping")
        c.require(arithmetic.compare(code, "==", stopping, constant(0)), KeyboardInterrupt, "")
        if self._failed:
            number = load_number(code, INT, self._failed)
            is_fine = arithmetic.compare(code, "==", number, constant(0))
            c.failures.append((code.branch_off(is_fine.text), number))

    def _vouch_for_accesses(self) -> None:
        """Say that no step depends on another, which LLVM gives up proving when reads are many."""
        for block in self.code.blocks:
            block.lines = [
                f"{line}, !llvm.access.group !4" if line.endswith(", align 1") else line
                for line in block.lines
            ]

    def _define(self) -> str:
        """The function that the runtime calls. Full rows get a copy with a constant length."""
        slots = f"alloca [{self._captured_count} x i64]"
        self._outer.entry.lines.insert(0, f"{self._captured_pointer} = {slots}")
        module, pointers = self._c.module, "ptr %captured, ptr %scratch, ptr %output"
        header = f"@{self._name}({pointers}, {_BOX.format('%extent.x')})"
        entry = Function(module, f"define internal void {header} {_WIDE}")
        lengths, full = ["%extent.x"], self._tile[0]
        blocks = [entry.block]
        if self._vectorises and len(self._reads) > _MOST_READS_ANALYSED:
            self._vouch_for_accesses()
        if self._vectorises:
            lengths.insert(0, str(full))
            blocks = list(entry.fork(entry.value(f"icmp eq i64 %extent.x, {full}")))
        for block, length in zip(blocks, lengths, strict=True):
            block.lines.append(f"call void @{self._name}.box({pointers}, {_BOX.format(length)})")
            block.end = "ret void"
        module.functions |= {f"{self._name}.box": self.code, self._name: entry}
        module.definitions["!0"] = _ROW_LOOP
        return f"@{self._name}"


def _spelt(index: ast.expr) -> str:
    return ", ".join(map(ast.unparse, index.elts if isinstance(index, ast.Tuple) else [index]))
