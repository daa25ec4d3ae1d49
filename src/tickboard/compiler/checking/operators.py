"""Operators on any values: numbers, vectors, tuples, and structs that define their own."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from tickboard.compiler.checking import flow, sequences
from tickboard.compiler.checking.context import Compiler
from tickboard.compiler.checking.helpers import inline
from tickboard.compiler.checking.records import contents
from tickboard.compiler.emitting import arithmetic
from tickboard.compiler.emitting.conversions import convert
from tickboard.compiler.emitting.values import (
    LITERALS,
    NONE,
    OPTIONAL,
    RAGGED,
    Compound,
    Number,
    Pick,
    Static,
    Value,
    constant,
    describe,
    flag,
    new_list,
    numbers_in,
    present,
)
from tickboard.compiler.errors import RuleError
from tickboard.compiler.prelude import equivalents
from tickboard.compiler.seam import Special
from tickboard.compiler.types import kinds
from tickboard.compiler.types.scalars import FLOAT
from tickboard.compiler.types.vectors import Vector

_METHODS = {
    "+": "add",
    "-": "sub",
    "*": "mul",
    "/": "truediv",
    "//": "floordiv",
    "%": "mod",
    "**": "pow",
    "@": "matmul",
    "&": "and",
    "|": "or",
    "^": "xor",
    "<<": "lshift",
    ">>": "rshift",
    "<": "lt",
    "<=": "le",
    ">": "gt",
    ">=": "ge",
}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_LARGEST_EXPONENT = 128


def own_method(value: Value, name: str) -> Any:
    """The method that a struct's author wrote for an operator, if any."""
    if not isinstance(value, Compound) or value.kind is None:
        return None
    method = getattr(value.kind.python, name, None)
    written = hasattr(method, "__code__") and method.__code__.co_filename != "<string>"  # type: ignore[union-attr]
    return method if written and method is not getattr(Vector, name, None) else None


def is_vector(value: Value) -> bool:
    return isinstance(value, Compound) and value.kind is not None and value.kind.is_vector


def partwise(c: Compiler, operation: Callable[..., Value], *operands: Value) -> Value:
    """An operation on each part of vectors, with plain numbers standing for every part."""
    vector = next(value for value in operands if is_vector(value))
    assert isinstance(vector, Compound)
    assert vector.kind is not None
    count = len(vector.items)
    rows = [v.items if isinstance(v, Compound) else (v,) * count for v in operands]
    if any(len(row) != count for row in rows):
        raise RuleError(
            f"{' and '.join(map(describe, operands))} have different numbers of parts",
            "use vectors of one size",
        )
    parts = Compound(None, tuple(operation(*column) for column in zip(*rows, strict=True)))
    kind, python = vector.kind, vector.kind.python
    if issubclass(python, Vector) and any(number.kind.is_float for number in numbers_in(parts)):
        kind = kinds.struct_kind(python.floating())
    return convert(c.code, parts, kind)


def binary(c: Compiler, symbol: str, left: Value, right: Value) -> Value:
    if isinstance(left, Number) and isinstance(right, Number) and symbol != "@":
        if symbol == "**":
            return power(c, left, right)
        return arithmetic.binary(c.code, symbol, left, right)
    if method := own_method(left, f"__{_METHODS[symbol]}__"):
        return inline(c, method, [left, right])
    if method := own_method(right, f"__r{_METHODS[symbol]}__"):
        return inline(c, method, [right, left])
    if (is_vector(left) or is_vector(right)) and symbol != "@":
        return partwise(c, lambda first, second: binary(c, symbol, first, second), left, right)
    if symbol == "*" and isinstance(left, Number) and isinstance(right, Compound):
        left, right = (right, left) if right.kind is None else (left, right)
    if isinstance(left, Compound) and isinstance(right, Compound) and symbol == "+":
        if {left.kind, right.kind} <= {None, RAGGED}:
            fresh = replace(_sequence_like(left, left.items), kind=left.kind)
            return sequences.extended(c, fresh, right)
    elif isinstance(left, Compound) and left.kind is None:
        times = right.constant if isinstance(right, Number) and symbol == "*" else None
        if isinstance(times, int) and times * len(left.items) <= sequences.LONGEST_UNPACKED:
            # Python would share each inner list among the repeats.
            items = (
                replace(i, is_list=False) if isinstance(i, Compound) else i for i in left.items
            )
            return _sequence_like(left, tuple(items) * times)
    raise RuleError(
        f"{symbol} doesn't work on {describe(left)} and {describe(right)}",
        "apply it to numbers or vectors",
    )


def _sequence_like(model: Compound, items: tuple[Value, ...]) -> Compound:
    return new_list(items) if model.identities else Compound(None, items)


def power(c: Compiler, base: Number, exponent: Number) -> Value:
    known = exponent.constant
    if known == 0.5:
        return square_root(c, base)
    if known is None and not exponent.kind.is_float:
        if exponent.high <= 0 and not base.kind.is_float:
            base = arithmetic.cast(c.code, base, FLOAT)
        return inline(c, equivalents.whole_power, [base, exponent])
    if known is None or not math.isfinite(known) or known % 1 or abs(known) > _LARGEST_EXPONENT:
        raise RuleError(
            "a power that is not a small whole number differs from one machine to another",
            "use exp(power * log(base)), with exp and log from tickboard.world",
        )
    one = constant(1.0 if exponent.kind.is_float else 1)
    result = one
    for digit in f"{abs(int(known)):b}":
        result = arithmetic.binary(c.code, "*", result, result)
        result = arithmetic.binary(c.code, "*", result, base) if digit == "1" else result
    return arithmetic.binary(c.code, "/", one, result) if known < 0 else result


def square_root(c: Compiler, number: Number) -> Number:
    if number.kind in LITERALS and number.constant >= 0:
        return constant(math.sqrt(number.constant))
    return arithmetic.float_function(c.code, "sqrt", number)


def unary(c: Compiler, name: str, value: Value) -> Value:
    """`neg`, `pos`, `invert` or `abs`."""
    if method := own_method(value, f"__{name}__"):
        return inline(c, method, [value])
    if is_vector(value):
        return partwise(c, lambda part: unary(c, name, part), value)
    if not isinstance(value, Number):
        raise RuleError(f"{describe(value)} is not a number or a vector", "use one of its numbers")
    if name == "invert" and value.kind.members and arithmetic.is_flags(value.kind):
        every = ~value.kind.members(0)  # type: ignore[operator]
        return arithmetic.binary(c.code, "^", value, constant(every.value, value.kind))
    if name == "invert":
        return arithmetic.binary(c.code, "^", value, constant(-1))
    if name == "pos":
        return value
    return (arithmetic.negative if name == "neg" else arithmetic.absolute)(c.code, value)


def truth(c: Compiler, value: Value) -> Number:
    if isinstance(value, Number):
        members = value.kind.members
        if members and any(member and not member.value for member in members):
            return flag(True)  # as in Python, a plain Enum's member is true even if it is 0
        return arithmetic.truth(c.code, value)
    if method := own_method(value, "__bool__"):
        return truth(c, inline(c, method, [value]))
    if isinstance(value, Static):
        return flag(value.object)
    if isinstance(value, Pick):
        return arithmetic.select(c.code, value.condition, truth(c, value.yes), truth(c, value.no))
    if isinstance(value, Compound) and value.kind in (None, RAGGED):
        return truth(c, sequences.series_of(c, value).length)
    if isinstance(value, Compound) and value.kind is OPTIONAL:
        there, inner = truth(c, value.items[0]), present(value)
        is_struct = isinstance(inner, Compound) and inner.kind and inner.kind.fields
        if is_struct and not own_method(inner, "__bool__"):
            return there
        return arithmetic.binary(c.code, "&", there, truth(c, inner))
    raise RuleError(f"{describe(value)} is neither true nor false", "compare it with something")


def compare(c: Compiler, symbol: str, left: Value, right: Value) -> Number:
    numbers = isinstance(left, Number) and isinstance(right, Number)
    if symbol == "not in" or (symbol in ("!=", "is not") and not numbers):
        opposite = "in" if symbol == "not in" else "=="
        return arithmetic.negation(c.code, compare(c, opposite, left, right))
    if symbol.endswith("in"):
        return _contains(c, present(right), left)
    symbol = {"is": "==", "is not": "!="}.get(symbol, symbol)
    if symbol == "==" and NONE in (left, right) and Pick not in (type(left), type(right)):
        other = right if left == NONE else left
        if isinstance(other, Compound) and other.kind is OPTIONAL:
            return arithmetic.negation(c.code, truth(c, other.items[0]))
        if isinstance(other, Compound) and other.kind and other.kind.is_handle:
            return arithmetic.negation(c.code, truth(c, other))
        return flag(other == NONE)
    if symbol != "==":
        left, right = present(left), present(right)
    if isinstance(left, Number) and isinstance(right, Number):
        return arithmetic.compare(c.code, symbol, left, right)
    for first, way, second in (left, symbol, right), (right, _MIRRORED.get(symbol, symbol), left):
        if method := own_method(first, f"__{_METHODS.get(way, 'eq')}__"):
            return truth(c, inline(c, method, [first, second]))
    if symbol == "==":
        return sequences.equal(c, contents(c, left), contents(c, right))
    if not is_vector(left) and not is_vector(right) and (pairs := _ordered_pairs(left, right)):
        return _dictionary_order(c, symbol, pairs)
    raise RuleError(
        f"{symbol} doesn't order {describe(left)} and {describe(right)}",
        "compare their parts one by one",
    )


def _ordered_pairs(left: Value, right: Value) -> list[tuple[Value, Value]]:
    """The numbers and structs, side by side, by which Python orders tuples and some dataclasses."""
    if not isinstance(left, Compound) or not isinstance(right, Compound):
        return []
    for kind in left.kind, right.kind:
        ordered = kind and getattr(vars(kind.python).get("__dataclass_params__"), "order", False)
        if kind and not ordered and not issubclass(kind.python, tuple):
            return []
    pairs = zip(left.items, right.items, strict=False)
    flat = [pair for two in pairs for pair in _ordered_pairs(*two) or [two]]
    return [*flat, (constant(len(left.items)), constant(len(right.items)))]


def _dictionary_order(c: Compiler, symbol: str, pairs: list[tuple[Value, Value]]) -> Number:
    result = compare(c, symbol, *pairs[-1])
    for pair in reversed(pairs[:-1]):
        tied, decided = compare(c, "==", *pair), compare(c, symbol, *pair)
        result = arithmetic.select(c.code, tied, result, decided)
    return result


def _contains(c: Compiler, items: Value, wanted: Value) -> Number:
    if isinstance(items, Number) and arithmetic.is_flags(items.kind):
        return compare(c, "==", binary(c, "&", items, wanted), wanted)
    if isinstance(items, Special) and (found := items.contains(c, wanted)):
        return found
    name = c.hidden_name()
    c.frame.variables[name] = flag(False)

    def check(item: Value) -> None:
        matches = compare(c, "==", item, wanted)
        c.frame.variables[name] = binary(c, "|", c.frame.variables[name], matches)

    sequences.for_each(c, items, [name], check)
    return truth(c, flow.usable(c.frame.variables.pop(name)))
