"""The items of lists, and the attributes of objects, that lie in memory."""

import sys
from collections.abc import Iterable, Mapping
from typing import Any

from tickboard.compiler.checking import checked, flow, memory, symbols
from tickboard.compiler.checking.constants import as_field, lifted
from tickboard.compiler.checking.context import Compiler
from tickboard.compiler.checking.frames import is_helper
from tickboard.compiler.checking.models import fitted, list_of
from tickboard.compiler.emitting import arithmetic, heap
from tickboard.compiler.emitting.arithmetic import binary, operand, wide
from tickboard.compiler.emitting.conversions import missing, number, whole
from tickboard.compiler.emitting.values import (
    ITEM,
    UNSET,
    UNSURE,
    Compound,
    Number,
    Ref,
    Static,
    Value,
    constant,
    flag,
    kind_is,
    loose_struct,
    new_list,
    python_type,
    unknown,
    zero_like,
)
from tickboard.compiler.errors import RuleError
from tickboard.compiler.types.classes import field_names, is_immutable, is_written, option
from tickboard.compiler.types.scalars import BOOL, INT64
from tickboard.compiler.types.vectors import Vector
from tickboard.core.checks import unknown_name

_LONGEST_IN_REGISTERS = 8
FIRST_ROOM = 8


def listed(c: Compiler, items: Iterable[Value]) -> Value:
    """A new list. It stays in registers, unless something turns out to need it in memory."""
    items = tuple(items)
    is_long = c.is_strict and len(items) > _LONGEST_IN_REGISTERS
    if is_long or c.site in c.findings.in_memory:
        return list_of(c, c.findings.shape(c.site, list), items, FIRST_ROOM)
    return new_list(items, c.site)


def _position(c: Compiler, ref: Ref, key: Value) -> tuple[Number, Number]:
    """An index counted from the front, and whether it is in range."""
    code, length = c.code, memory.length_of(c, ref)
    given = checked.as_index(c, key, "an index") if c.is_strict else whole(key, "an index")
    index, limit = wide(code, given), wide(code, length)
    if given.high < 0:
        index = code.value(f"add i64 {index}, {limit}")
    elif given.low < 0:  # a branch, as LLVM can often tell that it is never taken
        backward = code.branch_off(code.value(f"icmp ult i64 {index}, {limit}"))
        forward = code.block
        with code.inside(backward):
            back = code.value(f"and i64 {code.value(f'ashr i64 {index}, 63')}, {limit}")
            from_end = code.value(f"add i64 {index}, {back}")
        code.jump(code.new_block())
        backward.end = forward.end
        index = code.value(f"phi i64 [{index}, {forward.label}], [{from_end}, {backward.label}]")
    within = unknown(BOOL, code.value(f"icmp ult i64 {index}, {limit}"))
    if c.is_strict or memory.holds_refs(ref.shape.parts.get(ITEM, ref)):
        show = symbols.shower(c, INT64)
        fault = "the index {} is out of range for a list of length {}"
        c.require(within, IndexError, fault, (given, show), (length, show))
        within = flag(True)
    return Number(INT64, index, 0, length.high, INT64.bits), within


def item_of(c: Compiler, ref: Ref, key: Value) -> Value:
    known = key.constant if isinstance(key, Number) and not key.kind.is_float else None
    if ref.constant and known is not None and -len(ref.constant) <= known < len(ref.constant):
        return lifted(c, ref.constant[known])
    index, within = _position(c, ref, key)
    return flow.either(
        c,
        within,
        lambda: memory.read(c, ref, ITEM, index),
        lambda: missing(ref.shape.parts[ITEM]),
    )


def store(c: Compiler, ref: Ref, part: str, value: Value, index: Number | None = None) -> None:
    """Store a value that `fitted` gave in something that may be older than it."""
    memory.write(c, ref, part, value, index)
    if memory.holds_refs(value):
        heap.pin(c.code, ref.text)


def set_item(c: Compiler, ref: Ref, key: Value, value: Value) -> None:
    if ref.shape.python is tuple:
        raise RuleError("a tuple's items can't be assigned", "make a list of it first")
    memory.will_change(c, ref)
    value = fitted(c, ref.shape, ITEM, value)
    index, within = _position(c, ref, key)
    with c.code.only_if(operand(c.code, within, 1)):
        store(c, ref, ITEM, value, index)


def append(c: Compiler, ref: Ref, value: Value, has_room: bool = False) -> None:
    value, length = fitted(c, ref.shape, ITEM, value), memory.length_of(c, ref)
    longer = binary(c.code, "+", arithmetic.cast(c.code, length, INT64), constant(1))
    if not has_room:
        memory.will_change(c, ref)
        memory.make_room(c, ref, longer)
    store(c, ref, ITEM, value, length)
    memory.set_length(c, ref, longer)


def new_object(c: Compiler, python: type, values: Mapping[str, Value]) -> Value:
    """An instance with these fields, made without running any of its class's code."""
    if is_immutable(python):
        return Compound(loose_struct(python, tuple(values)), tuple(values.values()))
    shape = c.findings.shape(c.site, python)
    ready = {n: fitted(c, shape, n, as_field(python, n, value)) for n, value in values.items()}
    ref = memory.blank_object(c, shape.root)
    for name, model in shape.root.parts.items():
        memory.write(c, ref, name, ready.get(name) or zero_like(model))
    return ref


def has_attribute(c: Compiler, ref: Ref, name: str) -> bool:
    c.findings.relied_on.add(ref.shape)
    return name in ref.shape.parts or name in (field_names(ref.shape.python) or ())


def attribute_of(c: Compiler, ref: Ref, name: str) -> Value:
    if ref.constant is not None and not is_ours_class(ref.shape.python):
        return lifted(c, getattr(ref.constant, name))
    return assigned(c, memory.read(c, ref, name), AttributeError, name)


def is_ours_class(python: type) -> bool:
    return bool(getattr(sys.modules.get(python.__module__), "__blames_callers__", False))


def assigned(c: Compiler, value: Value, error: type[Exception], name: str) -> Value:
    """A variable or an attribute that must have been given a value."""
    if value is UNSET:
        c.fail(error, f"{name} has not been given a value")
    if not kind_is(value, UNSURE):
        return value
    c.require(number(value.items[0], "a flag"), error, f"{name} has not been given a value")
    return value.items[1]


def set_attribute(c: Compiler, ref: Ref, name: str, value: Value) -> None:
    python = ref.shape.python
    known = field_names(python)
    if known is not None and name not in known:
        raise RuleError(
            unknown_name(f"field of {python.__name__}", name, known),
            "use one of its fields, or declare this one",
        )
    if option(python, "frozen"):
        raise RuleError(f"{python.__name__} is frozen", "make a new one with dataclasses.replace")
    memory.will_change(c, ref)
    store(c, ref, name, fitted(c, ref.shape, name, as_field(python, name, value)))


def same_object(c: Compiler, left: Ref, right: Ref) -> Number:
    if left.shape.python is not right.shape.python:
        return flag(False)
    return unknown(BOOL, c.code.value(f"icmp eq ptr {left.text}, {right.text}"))


def own_method(value: Value, name: str) -> Any:
    """The method that the author of a value's class wrote for an operator, if any."""
    if not isinstance(value, Compound | Ref | Static):
        return None
    method = getattr(python_type(value), name, None)
    is_own = is_written(method) and method is not getattr(Vector, name, None)
    return method if is_own and (not isinstance(value, Static) or is_helper(method)) else None
