"""Giving a value the type that its place needs, and moving values to and from memory."""

from dataclasses import replace

from tickboard.world import kinds
from tickboard.world.compiler import arithmetic
from tickboard.world.compiler.arithmetic import cast
from tickboard.world.compiler.ir import Function
from tickboard.world.compiler.values import (
    NONE,
    Compound,
    GridRef,
    NewGrid,
    Number,
    Value,
    constant,
    describe,
    flag,
    lift_as,
    numbers_in,
    unknown,
)
from tickboard.world.errors import RuleError
from tickboard.world.kinds import GridKind, Kind, Plain, Struct
from tickboard.world.scalars import BOOL, UINT8, Scalar


def number(value: Value, use: str) -> Number:
    if not isinstance(value, Number):
        raise RuleError(f"{use} must be a number, not {describe(value)}", "give it a number")
    return value


def whole(value: Value, use: str) -> Number:
    if not isinstance(value, Number) or value.kind.is_float:
        raise RuleError(
            f"{use} must be a whole number, not {describe(value)}",
            "give it an int, converting with int(...) or dividing with //",
        )
    return value


def convert(code: Function, value: Value, kind: Kind) -> Value:
    """What an assignment does: integers wrap, but nothing becomes what it plainly is not."""
    if isinstance(kind, GridKind):
        return _new_grid(value, kind)
    if isinstance(kind, Scalar):
        return _scalar(code, value, kind)
    if value == NONE and kind.is_handle:
        return lift_as(kind, kinds.zero_of(kind))
    if isinstance(value, Compound):
        if value.kind is kind:
            return value
        alike = value.kind is None or (value.kind.is_vector and kind.is_vector)
        if alike and len(value.items) == len(kind.fields) and not kind.is_handle:
            pairs = zip(value.items, kind.fields, strict=True)
            return Compound(kind, tuple(convert(code, item, f.kind) for item, f in pairs))
    raise RuleError(
        f"a {kind.name} is needed here, not {describe(value)}", f"make one with {kind.name}(...)"
    )


def _scalar(code: Function, value: Value, kind: Scalar) -> Number:
    if not isinstance(value, Number):
        raise RuleError(
            f"a value of type {kind.name} is needed here, not {describe(value)}",
            "use one of that type, or declare the place with the value's type",
        )
    if value.kind.is_float and not kind.is_float:
        raise RuleError(
            f"a float can't be stored as {kind.name} without losing its fraction",
            "convert with int(...), or divide with //",
        )
    if kind.members and value.kind.members and value.kind != kind:
        raise RuleError(
            f"a {kind.name} is needed here, not a {value.kind.name}",
            f"convert with {kind.name}(...)",
        )
    return cast(code, value, kind)


def _new_grid(value: Value, kind: GridKind) -> NewGrid:
    made = f"Grid{kind.dimensions}({', '.join(['width', 'height', 'depth'][: kind.dimensions])})"
    if isinstance(value, GridRef):
        raise RuleError(
            "one grid can't be assigned to another, since every chunk would be copied",
            f"make a new one with {made}, or copy its cells in a loop",
        )
    if not isinstance(value, NewGrid):
        raise RuleError(f"a grid field can't take {describe(value)}", f"assign {made}")
    if len(value.size) != kind.dimensions or value.cell not in (None, kind.cell):
        raise RuleError(f"the new grid is not a {kind.name}", f"write {made}")
    return value


def stored_as(kind: Scalar) -> str:
    return arithmetic.float_type(kind) if kind.is_float else f"i{kind.bits}"


def load(code: Function, kind: Plain, pointer: str, offset: int = 0) -> Value:
    if isinstance(kind, Struct):
        parts = (load(code, inner, pointer, offset + f.offset) for f, inner in kind.plain)
        return Compound(kind, tuple(parts))
    return load_number(code, kind, pointer, offset)


def load_number(code: Function, kind: Scalar, pointer: str, offset: int = 0) -> Number:
    text = code.value(f"load {stored_as(kind)}, ptr {code.offset(pointer, offset)}, align 1")
    if kind.is_bool:
        return arithmetic.truth(code, unknown(UINT8, text))
    if kind.bias:
        return unknown(kind, code.value(f"sub i{kind.bits} {text}, {kind.bias}"))
    return unknown(kind, text)


def bits_of(code: Function, value: Number, kind: Scalar) -> str:
    """A number as the integer that is stored. NaNs differ by machine, so all become the same."""
    if not kind.is_float:
        text = arithmetic.operand(code, value, kind.bits)
        return code.value(f"add i{kind.bits} {text}, {kind.bias}") if kind.bias else text
    is_nan = arithmetic.compare(code, "!=", value, value)
    value = arithmetic.select(code, is_nan, constant(float("nan"), kind), value)
    text = arithmetic.float_operand(code, value, kind)
    return code.value(f"bitcast {stored_as(kind)} {text} to i{kind.bits}")


def store(code: Function, kind: Plain, value: Value, pointer: str, offset: int = 0) -> None:
    """Write the plain parts of a value that already has its kind."""
    for part, (leaf, at) in zip(numbers_in(value), kinds.leaves(kind, offset), strict=True):
        bits = bits_of(code, part, leaf)
        code.do(f"store i{leaf.bits} {bits}, ptr {code.offset(pointer, at)}, align 1")


def differs(code: Function, kind: Plain, value: Value, pointer: str) -> Number:
    """Whether storing a value would change any byte."""
    result = flag(False)
    for part, (leaf, at) in zip(numbers_in(value), kinds.leaves(kind), strict=True):
        old = code.value(f"load i{leaf.bits}, ptr {code.offset(pointer, at)}, align 1")
        unlike = code.value(f"icmp ne i{leaf.bits} {old}, {bits_of(code, part, leaf)}")
        result = arithmetic.binary(code, "|", result, unknown(BOOL, unlike))
    return result


def pointer_of(code: Function, address: Number) -> str:
    return code.value(f"inttoptr i64 {arithmetic.wide(code, address)} to ptr")


def address_of(code: Function, pointer: str, kind: Scalar) -> Number:
    return unknown(kind, code.value(f"ptrtoint ptr {pointer} to i64"))


def alike(values: list[Value]) -> bool:
    """Whether values have one shape, so that a variable can be any of them."""
    first = values[0]
    if isinstance(first, Number):
        return all(isinstance(value, Number) for value in values)
    if not isinstance(first, Compound):
        return all(value is first or value == first for value in values)
    compounds = [v for v in values if isinstance(v, Compound) and len(v.items) == len(first.items)]
    if len(compounds) < len(values):
        return False
    structs = {compound.kind for compound in compounds if compound.kind}
    if len(structs) > 1 and not all(kind.is_vector for kind in structs):
        return False
    return all(alike(list(column)) for column in zip(*(c.items for c in compounds), strict=True))


def shaped_like(compounds: list[Compound], items: list[Value]) -> Compound:
    """The compound of items that came from any of several."""
    structs = [compound.kind for compound in compounds if compound.kind]
    floating = [kind for kind in structs if kind.dtype.base.kind == "f"]
    return replace(compounds[0], kind=next(iter(floating + structs), None), items=tuple(items))


def choose(code: Function, condition: Number, yes: Value, no: Value) -> Value:
    """One of two values, without a branch."""
    if not alike([yes, no]):
        raise RuleError(
            f"a value can't be either {describe(yes)} or {describe(no)}",
            "give all of them one type",
        )
    if isinstance(yes, Number) and isinstance(no, Number):
        return arithmetic.select(code, condition, yes, no)
    if isinstance(yes, Compound) and isinstance(no, Compound):
        pairs = zip(yes.items, no.items, strict=True)
        return shaped_like([yes, no], [choose(code, condition, a, b) for a, b in pairs])
    return yes
