"""A rule with its parameters, as a module of LLVM text."""

import ast
import enum
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from types import FunctionType
from typing import Any

from tickboard.compiler.checking import copies, flow
from tickboard.compiler.checking.findings import Findings, until_settled
from tickboard.compiler.checking.helpers import no_rebinding, run_outermost
from tickboard.compiler.emitting import arithmetic, heap
from tickboard.compiler.emitting.arithmetic import binary, compare, select
from tickboard.compiler.emitting.conversions import load, load_number, number, pointer_of
from tickboard.compiler.emitting.heap import HEAP
from tickboard.compiler.emitting.ir import Function, Module
from tickboard.compiler.emitting.values import (
    Compound,
    Number,
    Series,
    Static,
    Value,
    constant,
    numbers_in,
    unknown,
)
from tickboard.compiler.reading.source import definition_of
from tickboard.compiler.types import kinds
from tickboard.compiler.types.kinds import Kind, Struct
from tickboard.compiler.types.scalars import INT, INT64
from tickboard.world.handles import Entity, Player
from tickboard.world.loops import cells, headers
from tickboard.world.loops.dialect import RuleCompiler, RuleEffects
from tickboard.world.runtime.layouts import Context
from tickboard.world.systems import commands, list_methods, lists, printing
from tickboard.world.systems.parameters import LiveParameter
from tickboard.world.systems.queries import LiveQuery, Selection

ENTRY = "tickboard.rule"
"""The entry's name in a rule's text, before it is made unique."""

_REGISTERED = (commands,)  # importing it has told the compiler of the verbs


class _WholeRule(RuleCompiler):
    is_debugged = False

    def own_loop(self, node: ast.For) -> bool:
        if is_parallel := headers.is_parallel(self, node.iter):
            headers.parallel_loop(self, node)
        return is_parallel

    def own_call(self, function: Any, node: ast.Call) -> bool:
        if self.is_debugged:
            return function is print or function is breakpoint
        if function is print and self.dead_in is None:
            printing.compile_print(self, node)
        return function is print

    def call_own(
        self, function: Any, arguments: list[Value], named: dict[str, Value]
    ) -> Value | None:
        changes_heap = any(function is known for known in lists.HEAP_CHANGERS)
        if changes_heap and arguments and lists.is_list_field(arguments[0]):
            return self.call(list_methods.changed, arguments[0], Static(function), *arguments[1:])
        return super().call_own(function, arguments, named)

    def converted(self, value: Value, kind: Kind) -> Value:
        return lists.as_value(self, value, kind) if isinstance(kind, kinds.Bounded) else value


class Source(enum.Enum):
    """Where a parameter's value comes from."""

    RECORD = enum.auto()
    ENTITY = enum.auto()
    OWNERS_INPUT = enum.auto()
    ALL_INPUTS = enum.auto()
    QUERY = enum.auto()


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: Struct
    source: Source = Source.RECORD
    mutable: bool = False
    previous: bool = False
    selection: Selection | None = None


def rule_module(
    function: FunctionType,
    parameters: Sequence[Parameter],
    seats: int,
    may_queue: bool,
    may_run_parallel: bool,
    is_debugged: bool = False,
) -> tuple[str, RuleEffects]:
    """Check a rule, and write it as LLVM text.

    Its entry takes the world's context, a table, its length and the thread's heap. Each row of the
    table is one run: the entity, then an address for each parameter (for an input, that of the
    `Owner` or zero). It gives 0, or the number of a failure, whose entity is the heap's answer.
    """
    tree = definition_of(function)

    def compiled(earlier: RuleCompiler | None, findings: Findings) -> RuleCompiler:
        c = _WholeRule(Module(), findings)
        header = f"define internal i32 @run(ptr %context, ptr %row, ptr {HEAP})"
        c.begin(Function(c.module, header), function)
        loops = (node.iter for node in ast.walk(tree) if isinstance(node, ast.For))
        c.has_parallel_loop = any("parallel" in ast.unparse(loop) for loop in loops)
        c.may_queue, c.may_run_parallel, c.is_debugged = may_queue, may_run_parallel, is_debugged
        if earlier is not None:
            c.checks_dead_code, c.reached = True, earlier.reached
        c.entity = load_number(c.code, INT64, "%row")
        for column, parameter in enumerate(parameters, 1):
            address = load_number(c.code, INT64, "%row", column * INT64.size)
            c.frame.variables[parameter.name] = _argument(c, parameter, address, seats)
        c.frame.fixed = {p.name: no_rebinding(p.name) for p in parameters if p.mutable}
        run_outermost(c)
        return c

    c = checked = until_settled(partial(compiled, None))
    if c.skipped - c.reached:  # a second time, as checking dead code would change the live code
        checked = until_settled(partial(compiled, c))
    c.effects.warnings += copies.check_changes(checked.changes.values())
    c.module.functions["run"] = c.code
    if c.allocations:
        with c.code.inside(c.code.entry):
            heap.empty(c.code)
    for block, result in [(c.code.block, constant(0))] * c.reachable + c.failures:
        with c.code.inside(block):
            headers.finish(c, f"ret i32 {arithmetic.operand(c.code, result, INT.bits)}")
    _write_entry(c, row_bytes=(1 + len(parameters)) * INT64.size)
    return str(c.module), c.effects


def _write_entry(c: RuleCompiler, row_bytes: int) -> None:
    header = f"define i32 @{ENTRY}(ptr %context, ptr %rows, i64 %count, ptr {HEAP})"
    code = c.module.functions[ENTRY] = Function(c.module, header)
    c.begin(code, c.frame.function)

    def run_row(index: Number) -> None:
        row = code.offset(
            "%rows", arithmetic.wide(code, binary(code, "*", index, constant(row_bytes)))
        )
        result = code.value(f"call i32 @run(ptr %context, ptr {row}, ptr {HEAP})")
        with code.inside(failing := code.branch_off(code.value(f"icmp eq i32 {result}, 0"))):
            heap.write(code, "answer", f"i64 {load_number(code, INT64, row).text}")
        failing.end = f"ret i32 {result}"

    flow.count_up(c, unknown(INT64, "%count"), (), run_row)
    code.block.end = "ret i32 0"
    if stopped := c.gather_failures():
        code.block.end = f"ret i32 {stopped.text}"


def _argument(c: RuleCompiler, parameter: Parameter, address: Number, seats: int) -> Value:
    kind = parameter.kind
    match parameter.source:
        case Source.ENTITY:
            return Compound(kinds.struct_kind(Entity), (c.entity,))
        case Source.QUERY if parameter.selection:
            return LiveQuery(parameter.name, parameter.selection, address)
        case Source.OWNERS_INPUT:
            address = _input(c, parameter, _owners_seat(c, address, seats))
        case Source.ALL_INPUTS:
            return Series(constant(seats), _input_reader(c, parameter))
    return LiveParameter(kind, pointer_of(c.code, address), parameter.name, parameter.mutable)


def _owners_seat(c: RuleCompiler, owner: Number, seats: int) -> Number:
    """Seat 0 for what nobody owns. The record after the last seat's is the default input."""
    code = c.code

    def seat() -> Value:
        (found,) = numbers_in(load(code, kinds.struct_kind(Player), pointer_of(code, owner)))
        found = select(code, compare(code, "<", found, constant(0)), constant(0), found)
        return arithmetic.extreme(code, "<", found, constant(seats))

    return number(
        flow.either(c, arithmetic.truth(code, owner), seat, lambda: constant(0)), "a seat"
    )


def _input(c: RuleCompiler, parameter: Parameter, seat: Number) -> Number:
    name = "previous_inputs" if parameter.previous else "inputs"
    first = c.uniform((name,), lambda: cells.get(c, Context, "%context", name)[0])
    offset = binary(c.code, "*", seat, constant(parameter.kind.size))
    return binary(c.code, "+", number(first, "an address"), offset)


def _input_reader(c: RuleCompiler, parameter: Parameter) -> Callable[[Number], Value]:
    def read(seat: Number) -> Value:
        def fetch() -> Value:
            return load(c.code, parameter.kind, pointer_of(c.code, _input(c, parameter, seat)))

        if seat.constant is not None:
            return c.uniform((parameter.name, seat.constant), fetch)
        if c.step is not None:
            c.step.reads_anywhere()
        return fetch()

    return read
