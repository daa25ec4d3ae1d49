"""Giving a value the type that its place needs, and moving values to and from memory."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from tickboard.compiler.emitting import arithmetic
from tickboard.compiler.emitting.arithmetic import cast
from tickboard.compiler.emitting.ir import Function
from tickboard.compiler.emitting.values import (
    NONE,
    RAGGED,
    Compound,
    Number,
    Pick,
    Ref,
    Value,
    constant,
    describe,
    flag,
    kind_is,
    lift_as,
    numbers_in,
    present,
    stored_value,
    unknown,
    zero_like,
)
from tickboard.compiler.errors import RuleError
from tickboard.compiler.types import kinds
from tickboard.compiler.types.kinds import Kind, Opaque, Plain, Struct
from tickboard.compiler.types.scalars import BOOL, INT, UINT8, Scalar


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
    value = present(value)
    if isinstance(kind, Opaque):
        converted: Value = kind.convert(value)
        return converted
    if isinstance(kind, Scalar):
        return _scalar(code, value, kind)
    if value == NONE and kind.is_handle:
        return lift_as(kind, kinds.zero_of(kind))
    if isinstance(kind, kinds.Bounded):
        return _bounded_list(code, value, kind)
    if isinstance(value, Compound):
        if value.kind is kind:
            return value
        takes_vector = kind.is_vector or isinstance(kind, kinds.Tupled)
        alike = value.kind is None or (value.kind.is_vector and takes_vector)
        if alike and len(value.items) == len(kind.fields) and not kind.is_handle:
            pairs = zip(value.items, kind.fields, strict=True)
            return stored_value(kind, (convert(code, item, f.kind) for item, f in pairs))
    raise RuleError(
        f"a {kind.name} is needed here, not {describe(value)}", f"make one with {kind.name}(...)"
    )


def _bounded_list(code: Function, value: Value, kind: kinds.Bounded) -> Value:
    if not kind_is(value, None, RAGGED):
        raise RuleError(f"a list is needed here, not {describe(value)}", "give it a list")
    length, slots = length_and_slots(value)
    if len(slots.items) > kind.most:
        raise RuleError(kind.too_long(), "raise its Most, or give it fewer items")
    items = [convert(code, item, kind.item) for item in slots.items]
    blank = lift_as(kind.item, kinds.zero_of(kind.item))
    if length.constant is None:  # zero may be stored as other bytes, as a seat is
        used = (arithmetic.compare(code, "<", constant(at), length) for at in range(len(items)))
        items = [selected(code, *pair, blank) for pair in zip(used, items, strict=True)]
    return stored_value(
        kind, (cast(code, length, INT), *items, *[blank] * (kind.most - len(items)))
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


def stored_as(kind: Scalar) -> str:
    return arithmetic.float_type(kind) if kind.is_float else f"i{kind.bits}"


def load(code: Function, kind: Plain, pointer: str, offset: int = 0) -> Value:
    if isinstance(kind, Struct):
        parts = (load(code, inner, pointer, offset + f.offset) for f, inner in kind.plain)
        return stored_value(kind, parts)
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


def selected(code: Function, condition: Number, yes: Value, no: Value) -> Value:
    """One of two values that are alike, without a branch."""
    if yes is no and not isinstance(yes, Number):
        return yes
    if isinstance(yes, Number) and isinstance(no, Number):
        return arithmetic.select(code, condition, yes, no)
    if isinstance(yes, Ref) and isinstance(no, Ref):
        test = arithmetic.operand(code, condition, 1)
        return Ref(yes.shape, code.value(f"select i1 {test}, ptr {yes.text}, ptr {no.text}"))
    if isinstance(yes, Compound) and isinstance(no, Compound):
        pairs = zip(yes.items, no.items, strict=True)
        return shaped_like([yes, no], [selected(code, condition, a, b) for a, b in pairs])
    return yes if yes == no else Pick(condition, yes, no)


def shaped_like(compounds: Sequence[Compound], items: Iterable[Value]) -> Compound:
    """The compound of items that came from any of several."""
    structs = [compound.kind for compound in compounds if compound.kind]
    floating = [kind for kind in structs if kind.is_vector and kind.dtype.base.kind == "f"]
    return Compound(
        next(iter(floating + structs), None),
        tuple(items),
        all(compound.is_list for compound in compounds),
        frozenset().union(*(compound.identities for compound in compounds)),
    )


def length_and_slots(sequence: Compound) -> tuple[Number, Compound]:
    """A sequence's length, and a tuple that holds at least its items."""
    if sequence.kind is not RAGGED:
        return constant(len(sequence.items), INT), Compound(None, sequence.items)
    length, slots = sequence.items
    assert isinstance(length, Number)
    assert isinstance(slots, Compound)
    return length, slots


def held_as(atom: Number | Ref) -> str:
    return "ptr" if isinstance(atom, Ref) else arithmetic.held_as(atom)


def operand_of(code: Function, atom: Number | Ref, model: Number | Ref) -> str:
    """An atom's text, as wide as the model is held."""
    if isinstance(atom, Ref) or isinstance(model, Ref):
        return atom.text
    return arithmetic.operand_like(code, cast(code, atom, model.kind), model)


def missing(model: Value) -> Value:
    """What stands for an item that is not there."""
    if isinstance(model, Compound):
        return replace(model, items=tuple(map(missing, model.items)))
    return zero_like(model) if isinstance(model, Number) else NONE
