"""Compiling the runtime: its addresses, its primitives, and calls into it."""

import ast
import typing
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import FunctionType
from typing import Any

from tickboard.compiler import syntax
from tickboard.compiler.checking import flow
from tickboard.compiler.checking.context import Compiler, stands_for
from tickboard.compiler.checking.helpers import run_outermost
from tickboard.compiler.checking.records import Record
from tickboard.compiler.emitting.arithmetic import cast, operand, wide
from tickboard.compiler.emitting.conversions import (
    address_of,
    convert,
    load,
    number,
    pointer_of,
    store,
    whole,
)
from tickboard.compiler.emitting.heap import CLOCK
from tickboard.compiler.emitting.ir import Function, Module
from tickboard.compiler.emitting.values import (
    NONE,
    Compound,
    Number,
    Static,
    Value,
    constant,
    numbers_in,
    unknown,
)
from tickboard.compiler.errors import RuleError
from tickboard.compiler.seam import Place, Special
from tickboard.compiler.types import kinds
from tickboard.compiler.types.kinds import Kind, Plain
from tickboard.compiler.types.scalars import INT, INT64, Scalar
from tickboard.core.crew import GIVE_WAY
from tickboard.core.records import Array
from tickboard.world.runtime import dialect
from tickboard.world.runtime.dialect import (
    NATIVE,
    layout_of,
    native_kind,
    parameter_kinds,
    symbol_of,
)

_NO_MEMORY = b"tickboard: a world has run out of memory\0"


_REGISTERED = (syntax,)  # importing it has told the compiler of Python


class _RuntimeCompiler(Compiler):
    usual_int = INT64
    is_users_code = False

    def kind_of(self, annotation: Any) -> Kind:
        return native_kind(annotation)

    def cast(self, annotation: Value, value: Value) -> Value:
        assert isinstance(annotation, Static)
        return convert(self.code, value, native_kind(annotation.object))

    def opened(self, value: Value) -> Value:
        if not isinstance(value, Number) or not (target := value.kind.target):
            return value
        pointer = pointer_of(self.code, value)
        if typing.get_origin(target) is Array:
            return _Elements(typing.get_args(target)[0], pointer)
        return Record(layout_of(target), pointer)

    def call_own(
        self, function: Any, arguments: list[Value], named: dict[str, Value]
    ) -> Value | None:
        is_native = isinstance(function, FunctionType) and function in NATIVE
        return call_native(self, function, *arguments) if is_native else None


@dataclass(frozen=True)
class _Elements(Special):
    """An array. A structure in one stays where it is, so reading that gives its address."""

    element: Any
    pointer: str

    def item(self, c: Compiler, key: Value, node: ast.expr) -> Place:
        code, kind = c.code, _scalar(self.element)
        size = layout_of(self.element).size if kind.target else kind.size
        offset = code.value(f"mul i64 {wide(code, whole(key, 'an index'))}, {size}")
        at = code.offset(self.pointer, offset)
        return Place(
            lambda: address_of(code, at, kind) if kind.target else load(code, kind, at),
            lambda value: store(code, kind, convert(code, value, kind), at),
        )


def runtime_module() -> str:
    """Every native function, as LLVM text."""
    module = Module()
    for function in NATIVE:
        parameters = parameter_kinds(function)
        words = [f"%word{n}" for n in range(sum(len(list(kinds.leaves(k))) for k in parameters))]
        header = f"define i64 @{symbol_of(function)}({', '.join(f'i64 {w}' for w in words)})"
        code = module.functions[symbol_of(function)] = Function(module, header)
        c, remaining = _RuntimeCompiler(module), iter(words)
        c.begin(code, function)
        for name, kind in zip(function.__code__.co_varnames, parameters, strict=False):
            c.frame.variables[name] = _from_words(code, kind, remaining)
        run_outermost(c)
        result = c.frame.variables[flow.RESULT]
        word = "0" if result == NONE else wide(code, number(result, "the result"))
        code.block.end = f"ret i64 {word}"
    return str(module)


def _from_words(code: Function, kind: Plain, words: Iterator[str]) -> Value:
    if isinstance(kind, Scalar):
        return cast(code, unknown(INT64, next(words)), kind)
    return Compound(kind, tuple(_from_words(code, inner, words) for _, inner in kind.plain))


def call_native(c: Compiler, function: Any, *arguments: Value | str) -> Number:
    """Every number travels as 64 bits. A string is a pointer."""
    code, words = c.code, []
    for argument, kind in zip(arguments, parameter_kinds(function), strict=True):
        value = address_of(code, argument, INT64) if isinstance(argument, str) else argument
        words += [f"i64 {wide(code, part)}" for part in numbers_in(convert(code, value, kind))]
    word = unknown(INT64, code.call("i64", symbol_of(function), *words))
    returned = typing.get_type_hints(function, include_extras=True)["return"]
    return word if returned is type(None) else cast(code, word, _scalar(returned))


def _scalar(annotation: Any) -> Scalar:
    kind = native_kind(annotation)
    assert isinstance(kind, Scalar)
    return kind


def _primitive(function: Any) -> Callable[[Callable[..., Any]], object]:
    def register(compiled: Any) -> Any:
        def checked(c: Compiler, *arguments: Value) -> Any:
            if not isinstance(c, _RuntimeCompiler):
                raise RuleError(f"{function.__name__} is not for rules", "use a grid")
            return compiled(c, *arguments) or NONE

        return stands_for(function)(checked)

    return register


def _pointer(c: Compiler, address: Number) -> str:
    return f"ptr {pointer_of(c.code, address)}"


def _word(c: Compiler, value: Number) -> str:
    return f"i64 {wide(c.code, value)}"


@_primitive(dialect.size_of)
def _size_of(c: Compiler, structure: Static) -> Value:
    return constant(layout_of(structure.object).size)


@_primitive(dialect.shared)
def _shared(c: Compiler, structure: Static, count: Number) -> Value:
    name = f"@shared.{structure.object.__name__}"
    size = layout_of(structure.object).size * count.constant
    c.module.definitions[name] = f"{name} = internal global [{size} x i8] zeroinitializer, align 64"
    return address_of(c.code, name, _scalar(Array[structure.object]))  # type: ignore[name-defined]


@_primitive(dialect.malloc)
def _malloc(c: Compiler, size: Number) -> Value:
    return address_of(c.code, c.code.call("ptr", "malloc", _word(c, size)), INT64)


@_primitive(dialect.free)
def _free(c: Compiler, memory: Number) -> None:
    c.code.call("void", "free", _pointer(c, memory))


@_primitive(dialect.memcpy)
def _memcpy(c: Compiler, target: Number, source: Number, size: Number) -> None:
    arguments = _pointer(c, target), _pointer(c, source), _word(c, size), "i1 false"
    c.code.call("void", "llvm.memcpy.p0.p0.i64", *arguments)


@_primitive(dialect.memset)
def _memset(c: Compiler, target: Number, byte: Number, size: Number) -> None:
    arguments = _pointer(c, target), f"i8 {byte.constant}", _word(c, size), "i1 false"
    c.code.call("void", "llvm.memset.p0.i64", *arguments)


@_primitive(dialect.memcmp)
def _memcmp(c: Compiler, first: Number, second: Number, size: Number) -> Value:
    arguments = _pointer(c, first), _pointer(c, second), _word(c, size)
    return unknown(INT, c.code.call("i32", "memcmp", *arguments))


@_primitive(dialect.out_of_memory)
def _out_of_memory(c: Compiler) -> None:
    c.code.call("void", "tickboard.fatal_error", f"ptr {c.module.table(_NO_MEMORY)}")


@_primitive(dialect.atomic_add)
def _atomic_add(c: Compiler, counter: Number, amount: Number) -> Value:
    operands = f"{_pointer(c, counter)}, {_word(c, amount)}"
    return unknown(INT64, c.code.value(f"atomicrmw add {operands} seq_cst"))


@_primitive(dialect.atomic_swap)
def _atomic_swap(c: Compiler, counter: Number, value: Number) -> Value:
    operands = f"{_pointer(c, counter)}, {_word(c, value)}"
    return unknown(INT64, c.code.value(f"atomicrmw xchg {operands} seq_cst"))


@_primitive(dialect.atomic_store)
def _atomic_store(c: Compiler, counter: Number, value: Number) -> None:
    c.code.do(f"store atomic {_word(c, value)}, {_pointer(c, counter)} release, align 8")


@_primitive(dialect.give_way)
def _give_way(c: Compiler) -> None:
    c.code.call("i32", GIVE_WAY)


@_primitive(dialect.count_below)
def _count_below(c: Compiler, numbers: Number, count: Number, limit: Number) -> Value:
    code, lanes = c.code, count.constant
    held, bits = f"<{lanes} x i32>", f"i{lanes}"
    limits = code.value(f"insertelement {held} poison, i32 {operand(code, limit, INT.bits)}, i32 0")
    limits = code.value(f"shufflevector {held} {limits}, {held} poison, {held} zeroinitializer")
    found = code.value(f"load {held}, {_pointer(c, numbers)}, align 1")
    mask = code.value(
        f"bitcast <{lanes} x i1> {code.value(f'icmp slt {held} {found}, {limits}')} to {bits}"
    )
    return Number(INT64, code.call(bits, f"llvm.ctpop.{bits}", f"{bits} {mask}"), 0, lanes, lanes)


@_primitive(dialect.seconds)
def _seconds(c: Compiler) -> Value:
    return unknown(INT64, c.code.call("i64", CLOCK, "ptr null"))


@_primitive(dialect.thread_id)
def _thread_id(c: Compiler) -> Value:
    """Its low 32 bits are all that some systems give."""
    return cast(c.code, unknown(INT, c.code.call("i32", "PyThread_get_thread_ident")), INT64)


@_primitive(dialect.call_address)
def _call_address(c: Compiler, function: Number, *arguments: Number) -> None:
    words = ", ".join(_word(c, argument) for argument in arguments)
    c.code.do(f"call void {pointer_of(c.code, function)}({words})")
