"""Calls into the runtime, and the primitives of the runtime's own dialect."""

import typing
from collections.abc import Callable
from typing import Any

from tickboard.core.crew import GIVE_WAY
from tickboard.core.records import Array
from tickboard.world.compiler.arithmetic import cast, wide
from tickboard.world.compiler.context import Compiler, stands_for
from tickboard.world.compiler.conversions import address_of, convert, pointer_of
from tickboard.world.compiler.values import (
    NONE,
    Number,
    Static,
    Value,
    constant,
    numbers_in,
    unknown,
)
from tickboard.world.errors import RuleError
from tickboard.world.runtime import dialect
from tickboard.world.runtime.dialect import layout_of, native_kind, parameter_kinds, symbol_of
from tickboard.world.scalars import INT, INT64, Scalar

_NO_MEMORY = b"tickboard: a world has run out of memory\0"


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
            if not c.is_runtime:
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


@_primitive(dialect.call_address)
def _call_address(c: Compiler, function: Number, *arguments: Number) -> None:
    words = ", ".join(_word(c, argument) for argument in arguments)
    c.code.do(f"call void {pointer_of(c.code, function)}({words})")
