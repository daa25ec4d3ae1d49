"""Whole functions: a rule with its parameters, and the runtime."""

import enum
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from types import FunctionType

from tickboard.world import kinds
from tickboard.world.compiler import (
    arithmetic,
    calls,
    cells,
    commands,
    copies,
    flow,
    loops,
    statements,
)
from tickboard.world.compiler.arithmetic import binary, compare, select
from tickboard.world.compiler.context import Compiler, Effects
from tickboard.world.compiler.conversions import load, load_number, number, pointer_of
from tickboard.world.compiler.helpers import body_of, no_rebinding
from tickboard.world.compiler.ir import Function, Module
from tickboard.world.compiler.values import (
    NONE,
    Compound,
    Number,
    Record,
    Series,
    Value,
    constant,
    numbers_in,
    unknown,
)
from tickboard.world.errors import RuleError
from tickboard.world.handles import Entity, Player
from tickboard.world.kinds import Plain, Struct
from tickboard.world.runtime.dialect import NATIVE, parameter_kinds, symbol_of
from tickboard.world.runtime.layouts import Context
from tickboard.world.scalars import INT, INT64, Scalar
from tickboard.world.source import definition_of

ENTRY = "tickboard.rule"
"""The entry's name in a rule's text, before it is made unique."""

_REGISTERED = (calls, commands, statements)  # importing them has told the compiler of them


class Source(enum.Enum):
    """Where a parameter's value comes from."""

    RECORD = enum.auto()
    ENTITY = enum.auto()
    OWNERS_INPUT = enum.auto()
    ALL_INPUTS = enum.auto()


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: Struct
    source: Source = Source.RECORD
    mutable: bool = False
    previous: bool = False


def rule_module(
    function: FunctionType,
    parameters: Sequence[Parameter],
    seats: int,
    may_queue: bool,
    may_run_parallel: bool,
) -> tuple[str, Effects]:
    """Check a rule, and write it as LLVM text.

    Its entry takes the world's context, a table and its length. Each row of the table is one run:
    the entity, then an address for each parameter (for an input, that of the `Owner` or zero).
    It gives the number of the assertion that failed, from 1, or else 0.
    """

    def compiled(earlier: Compiler | None) -> Compiler:
        c = Compiler(
            Function(Module(), "define internal i32 @run(ptr %context, ptr %row)"), function
        )
        c.may_queue, c.may_run_parallel = may_queue, may_run_parallel
        if earlier is not None:
            c.checks_dead_code, c.reached = True, earlier.reached
        c.entity = load_number(c.code, INT64, "%row")
        for column, parameter in enumerate(parameters, 1):
            address = load_number(c.code, INT64, "%row", column * INT64.size)
            c.frame.variables[parameter.name] = _argument(c, parameter, address, seats)
        c.frame.fixed = {p.name: no_rebinding(p.name) for p in parameters if p.mutable}
        _run_body(c)
        return c

    c = checked = compiled(None)
    if c.skipped - c.reached:  # a second time, as checking dead code would change the live code
        checked = compiled(c)
    c.effects.warnings += copies.check_changes(checked.changes.values())
    c.module.functions["run"] = c.code
    for block, result in [(c.code.block, constant(0)), *c.failures]:
        with c.code.inside(block):
            loops.finish(c, f"ret i32 {arithmetic.operand(c.code, result, INT.bits)}")
    _write_entry(c, row_bytes=(1 + len(parameters)) * INT64.size)
    return str(c.module), c.effects


def _write_entry(c: Compiler, row_bytes: int) -> None:
    header = f"define i32 @{ENTRY}(ptr %context, ptr %rows, i64 %count)"
    code = c.code = c.module.functions[ENTRY] = Function(c.module, header)
    c.frame.variables = {}

    def run_row(index: Number) -> None:
        row = code.offset(
            "%rows", arithmetic.wide(code, binary(code, "*", index, constant(row_bytes)))
        )
        result = code.value(f"call i32 @run(ptr %context, ptr {row})")
        failing, code.block = code.fork(code.value(f"icmp ne i32 {result}, 0"))
        failing.end = f"ret i32 {result}"

    flow.count_up(c, unknown(INT64, "%count"), (), run_row)
    code.block.end = "ret i32 0"


def _run_body(c: Compiler) -> None:
    function = c.frame.function
    place = function.__code__.co_filename, definition_of(function).lineno
    c.watch(lambda: function.__code__)
    try:
        c.execute(body_of(function))
    except RuleError as error:
        raise error.at(*place) from None
    except RecursionError:
        too_deep = RuleError("the rule nests too deeply to compile", "split it into simpler parts")
        raise too_deep.at(*place) from None
    c.frame.variables[flow.RESULT] = NONE
    flow.join(c, c.frame.returns + flow.leave(c))
    if not c.reachable:
        raise RuleError(f"{function.__name__} never ends", "give its loop a way to end").at(*place)


def _argument(c: Compiler, parameter: Parameter, address: Number, seats: int) -> Value:
    kind = parameter.kind
    match parameter.source:
        case Source.ENTITY:
            return Compound(kinds.struct_kind(Entity), (c.entity,))
        case Source.OWNERS_INPUT:
            address = _input(c, parameter, _owners_seat(c, address, seats))
        case Source.ALL_INPUTS:
            return Series(constant(seats), _input_reader(c, parameter))
    return Record(kind, pointer_of(c.code, address), parameter.name, parameter.mutable)


def _owners_seat(c: Compiler, owner: Number, seats: int) -> Number:
    """Seat 0 for what nobody owns. The record after the last seat's is the default input."""
    code = c.code

    def seat() -> Value:
        (found,) = numbers_in(load(code, kinds.struct_kind(Player), pointer_of(code, owner)))
        found = select(code, compare(code, "<", found, constant(0)), constant(0), found)
        return arithmetic.extreme(code, "<", found, constant(seats))

    return number(
        flow.either(c, arithmetic.truth(code, owner), seat, lambda: constant(0)), "a seat"
    )


def _input(c: Compiler, parameter: Parameter, seat: Number) -> Number:
    name = "previous_inputs" if parameter.previous else "inputs"
    first = c.uniform((name,), lambda: cells.get(c, Context, "%context", name)[0])
    offset = binary(c.code, "*", seat, constant(parameter.kind.size))
    return binary(c.code, "+", number(first, "an address"), offset)


def _input_reader(c: Compiler, parameter: Parameter) -> Callable[[Number], Value]:
    def read(seat: Number) -> Value:
        def fetch() -> Value:
            return load(c.code, parameter.kind, pointer_of(c.code, _input(c, parameter, seat)))

        if seat.constant is not None:
            return c.uniform((parameter.name, seat.constant), fetch)
        if c.step is not None:
            c.step.reads_anywhere()
        return fetch()

    return read


def runtime_module() -> str:
    """Every native function, as LLVM text."""
    module = Module()
    for function in NATIVE:
        parameters = parameter_kinds(function)
        words = [f"%word{n}" for n in range(sum(len(list(kinds.leaves(k))) for k in parameters))]
        header = f"define i64 @{symbol_of(function)}({', '.join(f'i64 {w}' for w in words)})"
        code = module.functions[symbol_of(function)] = Function(module, header)
        c, remaining = Compiler(code, function, INT64), iter(words)
        for name, kind in zip(function.__code__.co_varnames, parameters, strict=False):
            c.frame.variables[name] = _from_words(code, kind, remaining)
        _run_body(c)
        result = c.frame.variables[flow.RESULT]
        word = "0" if result == NONE else arithmetic.wide(code, number(result, "the result"))
        loops.finish(c, f"ret i64 {word}")
    return str(module)


def _from_words(code: Function, kind: Plain, words: Iterator[str]) -> Value:
    if isinstance(kind, Scalar):
        return arithmetic.cast(code, unknown(INT64, next(words)), kind)
    return Compound(kind, tuple(_from_words(code, inner, words) for _, inner in kind.plain))
