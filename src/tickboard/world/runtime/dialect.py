"""The runtime's dialect: the rule language, with 64-bit ints and raw memory.

A value annotated with a `Structure` class or as an `Array` is an address. An array of structures
holds them side by side, and indexing it gives an item's address.
"""

import typing
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from tickboard.compiler.types import kinds
from tickboard.compiler.types.kinds import Field, Plain, Struct
from tickboard.compiler.types.scalars import INT64, Scalar
from tickboard.core.records import Array

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")

NATIVE: list[Any] = []


def native(function: F) -> F:
    """A function with a symbol of its own, which rules and Python can call. Others are inlined."""
    NATIVE.append(function)
    return function


class Structure:
    """Fields in raw memory. The class is never instantiated."""


@cache
def native_kind(annotation: Any) -> Plain:
    if annotation is int:
        return INT64
    is_structure = isinstance(annotation, type) and issubclass(annotation, Structure)
    if is_structure or typing.get_origin(annotation) is Array:
        return Scalar(str(annotation), INT64.code, target=annotation)
    return kinds.value_kind(annotation, None, "a field")


@cache
def layout_of(structure: type) -> Struct:
    fields, offset = [], 0
    for name, annotation in typing.get_type_hints(structure, include_extras=True).items():
        fields.append(Field(name, native_kind(annotation), offset))
        offset += fields[-1].kind.size
    return Struct(structure, tuple(fields))


def symbol_of(function: Any) -> str:
    return f"tickboard.{function.__name__}"


@cache
def parameter_kinds(function: Any) -> list[Plain]:
    hints = typing.get_type_hints(function, include_extras=True)
    return [native_kind(hint) for name, hint in hints.items() if name != "return"]


def primitive(function: F) -> F:
    """A signature for which the compiler has code of its own."""
    return function


@primitive
def size_of(structure: type) -> int:
    raise NotImplementedError


@primitive
def shared(structure: type[T], count: int) -> Array[T]:
    """The process's one array of this structure, zero at first."""
    raise NotImplementedError


@primitive
def malloc(size: int) -> int:
    raise NotImplementedError


@primitive
def free(memory: object) -> None:
    raise NotImplementedError


@primitive
def memcpy(target: object, source: object, size: int) -> None:
    raise NotImplementedError


@primitive
def memset(target: object, byte: int, size: int) -> None:
    raise NotImplementedError


@primitive
def memcmp(first: object, second: object, size: int) -> int:
    raise NotImplementedError


@primitive
def out_of_memory() -> None:
    """End the process with a message, as there is no way to unwind."""
    raise NotImplementedError


@primitive
def atomic_add(counter: "Counter", amount: int) -> int:
    """Gives the value from before."""
    raise NotImplementedError


@primitive
def atomic_swap(counter: "Counter", value: int) -> int:
    raise NotImplementedError


@primitive
def atomic_store(counter: "Counter", value: int) -> None:
    raise NotImplementedError


@primitive
def give_way() -> None:
    """Let another thread have the core."""
    raise NotImplementedError


@primitive
def count_below(numbers: object, count: int, limit: int) -> int:
    """Of a constant count of 32-bit ints, with a few vector instructions."""
    raise NotImplementedError


@primitive
def seconds() -> int:
    """The time, in whole seconds."""
    raise NotImplementedError


@primitive
def thread_id() -> int:
    raise NotImplementedError


@primitive
def call_address(function: int, *arguments: object) -> None:
    raise NotImplementedError


class Counter(Structure):
    """A number that threads share. A structure that starts with one can be used as one."""

    value: int
