"""Operators on any values: numbers, vectors, tuples, and structs that define their own."""

import enum
import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from tickboard.compiler.checking import checked, flow, memory, objects, records, sequences, symbols
from tickboard.compiler.checking.checked import LARGEST_EXACT
from tickboard.compiler.checking.constants import lifted
from tickboard.compiler.checking.context import Compiler, literal
from tickboard.compiler.checking.frames import is_helper
from tickboard.compiler.checking.generators import Lazy
from tickboard.compiler.checking.invoking import inline
from tickboard.compiler.checking.models import homed
from tickboard.compiler.checking.objects import own_method
from tickboard.compiler.checking.records import Record
from tickboard.compiler.emitting import arithmetic
from tickboard.compiler.emitting.arithmetic import EXACT
from tickboard.compiler.emitting.conversions import convert, number, whole
from tickboard.compiler.emitting.values import (
    LITERALS,
    NONE,
    OPTIONAL,
    RAGGED,
    TRUTH,
    Closure,
    Compound,
    Method,
    Number,
    Pick,
    Ref,
    Series,
    Static,
    Value,
    constant,
    describe,
    flag,
    is_reference,
    is_sequence,
    kind_is,
    new_list,
    numbers_in,
    present,
    python_type,
    share,
)
from tickboard.compiler.errors import RuleError
from tickboard.compiler.prelude import arrays, equivalents, lists, numbers
from tickboard.compiler.seam import Special
from tickboard.compiler.types import kinds
from tickboard.compiler.types.classes import compared_fields, is_immutable, option
from tickboard.compiler.types.scalars import FLOAT, FLOAT64, TEXT
from tickboard.compiler.types.vectors import Vector

METHOD_NAMES = {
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
_LONGEST_TUPLE = 16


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
        if c.is_strict:
            return _strictly(c, symbol, left, right)
        if symbol == "**":
            return power(c, left, right)
        result = arithmetic.binary(c.code, symbol, left, right)
        if symbol == "%":
            c.note_remainder(left, right, result)
        return result
    left, right = (records.copy_of(c, v) if is_reference(v) else v for v in (left, right))
    if found := elementwise(c, symbol, left, right):
        return found
    if method := own_method(left, f"__{METHOD_NAMES[symbol]}__"):
        return inline(c, method, [left, right])
    if method := own_method(right, f"__r{METHOD_NAMES[symbol]}__"):
        return inline(c, method, [right, left])
    if (is_vector(left) or is_vector(right)) and symbol != "@":
        return partwise(c, lambda first, second: binary(c, symbol, first, second), left, right)
    if symbol == "*" and isinstance(left, Number) and _is_listlike(right):
        left, right = right, left
    if _is_listlike(left) and symbol in "+*" and _needs_memory(c, symbol, left, right):
        return c.call(lists.joined if symbol == "+" else lists.repeated, left, right)
    if issubclass(python_type(left), set | frozenset) and symbol in "|&-^":
        return binary(c, symbol, c.call(set, left), right)
    if isinstance(left, Compound) and isinstance(right, Compound) and symbol == "+":
        if {left.kind, right.kind} <= {None, RAGGED}:
            fresh = replace(_sequence_like(c, left, left.items), kind=left.kind)
            return sequences.extended(c, fresh, right)
    elif isinstance(left, Compound) and left.kind is None:
        times = right.constant if isinstance(right, Number) and symbol == "*" else None
        if isinstance(times, int) and times * len(left.items) <= sequences.LONGEST_UNPACKED:
            # Python would share each inner list among the repeats.
            share(left)
            items = (
                replace(i, is_list=False) if isinstance(i, Compound) else i for i in left.items
            )
            return _sequence_like(c, left, tuple(items) * times)
    raise RuleError(
        f"{symbol} doesn't work on {describe(left)} and {describe(right)}",
        "apply it to numbers or vectors",
    )


def elementwise(c: Compiler, symbol: str, left: Value, right: Value) -> Value | None:
    """An operator's result, if it is on NumPy's arrays."""
    if arrays.Array not in (python_type(left), python_type(right)) or symbol not in EXACT:
        return None
    return c.call(arrays.each_pair, Static(EXACT[symbol]), left, right)


def _is_listlike(value: Value) -> bool:
    return is_sequence(value) or kind_is(value, None, RAGGED)


def _needs_memory(c: Compiler, symbol: str, left: Value, right: Value) -> bool:
    """Whether joining or repeating a sequence gives one that registers won't do for."""
    if not (_is_listlike(right) if symbol == "+" else isinstance(right, Number)):
        return False
    if not isinstance(left, Compound) or isinstance(right, Ref) or c.site in c.findings.in_memory:
        return True
    if not isinstance(right, Number):
        return c.is_strict and bool(left.identities or kind_is(right, RAGGED))
    if right.constant is None or left.kind is RAGGED:
        return True
    longest = _LONGEST_TUPLE * (not left.identities) if c.is_strict else sequences.LONGEST_UNPACKED
    return bool(right.constant * len(left.items) >= longest + (not c.is_strict))


def _sequence_like(c: Compiler, model: Compound, items: tuple[Value, ...]) -> Compound:
    return new_list(items, c.site) if model.identities else Compound(None, items)


def _strictly(c: Compiler, symbol: str, left: Number, right: Number) -> Value:
    is_real = left.kind.is_float or right.kind.is_float
    if symbol == "**":
        return _strict_power(c, left, right)
    if is_real and symbol in ("//", "%"):
        kind = checked.real_kind(*(checked.normal(c.code, n) for n in (left, right)))
        operands = (arithmetic.cast(c.code, n, FLOAT64) for n in (left, right))
        found = c.call(numbers.floored if symbol == "//" else numbers.remainder, *operands)
        return arithmetic.cast(c.code, number(found, "a float"), kind)
    is_exact = max(-left.low, left.high, -right.low, right.high) <= LARGEST_EXACT
    by_power_of_two = not is_real and right.constant and right.constant.bit_count() == 1
    are_known = left.constant is not None and right.constant is not None
    are_ints = not any(checked.wraps(n.kind) or symbols.is_symbol(n.kind) for n in (left, right))
    if symbol == "/" and are_ints and not (is_real or is_exact or by_power_of_two or are_known):
        return c.call(numbers.quotient, left, right)
    return checked.operated(c, symbol, left, right)


def _strict_power(c: Compiler, base: Number, exponent: Number) -> Value:
    known, is_real = exponent.constant, base.kind.is_float or exponent.kind.is_float
    if known is not None and base.constant is not None and abs(known) <= _LARGEST_EXPONENT:
        with suppress(ArithmeticError):
            if not isinstance(found := base.constant**known, complex):
                return lifted(c, found)
    if not is_real and exponent.high >= 0:
        return c.call(numbers.power, base, exponent)
    if known == 0.5:
        return c.call(math.sqrt, base)
    if known == 2:
        real = c.call(float, base) if exponent.kind.is_float else base
        return binary(c, "*", real, real)
    raise RuleError(
        "a power that gives a float differs from one machine to another",
        "multiply or divide instead, or use sqrt, or exp and log from tickboard.world",
    )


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
    if c.is_strict and not (name == "invert" and arithmetic.is_flags(value.kind)):
        return _strict_unary(c, name, checked.normal(c.code, value))
    if name == "invert" and value.kind.members and arithmetic.is_flags(value.kind):
        every = ~value.kind.members(0)  # type: ignore[operator]
        return arithmetic.binary(c.code, "^", value, constant(every.value, value.kind))
    if name == "invert":
        return arithmetic.binary(c.code, "^", value, constant(-1))
    if name == "pos":
        return value
    return (arithmetic.negative if name == "neg" else arithmetic.absolute)(c.code, value)


def _strict_unary(c: Compiler, name: str, value: Number) -> Value:
    if value.kind.is_float and name != "invert":
        change = {"neg": arithmetic.negative, "abs": arithmetic.absolute}.get(name)
        changed = arithmetic.cast(c.code, change(c.code, value), value.kind) if change else value
        return checked.without_minus_zero(c, changed)
    if name == "invert":
        ones = constant(value.kind.wrap(-1), value.kind) if checked.wraps(value.kind) else None
        return checked.operated(c, "^", value, ones or constant(-1))
    same, negated = (partial(checked.operated, c, s, constant(0), value) for s in "+-")
    if name == "abs" and value.low < 0:
        found = flow.either(c, arithmetic.compare(c.code, "<", value, constant(0)), negated, same)
        exact = number(found, "a size")
        return exact if checked.wraps(value.kind) else replace(exact, low=max(0, exact.low))
    return negated() if name == "neg" else same()


def truth(c: Compiler, value: Value) -> Number:
    if isinstance(value, Number):
        members = value.kind.members
        if c.is_strict and members and not issubclass(members, int | str | enum.Flag):
            return flag(True)
        if members and any(member and not member.value for member in members):
            return flag(True)  # as in Python, a plain Enum's member is true even if it is 0
        return arithmetic.truth(c.code, value)
    if kind_is(value, TRUTH):
        return truth(c, value.items[0])
    if method := own_method(value, "__bool__"):
        return truth(c, inline(c, method, [value]))
    if isinstance(value, Static):
        return flag(value.object)
    if method := own_method(value, "__len__"):
        return truth(c, inline(c, method, [value]))
    value = c.opened(value) if is_reference(value) else value
    if is_sequence(value) or isinstance(value, Series) or getattr(value, "is_long", False):
        return truth(c, sequences.series_of(c, value).length)
    if isinstance(value, Ref | Closure | Method | Record):
        return flag(True)
    if isinstance(value, Pick):
        return arithmetic.select(c.code, value.condition, truth(c, value.yes), truth(c, value.no))
    if isinstance(value, Compound) and value.kind in (None, RAGGED):
        return truth(c, sequences.series_of(c, value).length)
    if isinstance(value, Compound) and value.kind is OPTIONAL:
        there, inner = truth(c, value.items[0]), present(value)
        if (
            memory.holds_refs(inner)
            or is_reference(inner)
            or (c.is_strict and not isinstance(inner, Number))
        ):
            return truth(c, flow.either(c, there, lambda: truth(c, inner), lambda: flag(False)))
        is_struct = isinstance(inner, Compound) and inner.kind and inner.kind.fields
        if is_struct and not own_method(inner, "__bool__"):
            return there
        return arithmetic.binary(c.code, "&", there, truth(c, inner))
    if c.is_strict and isinstance(value, Compound):
        return flag(True)
    raise RuleError(f"{describe(value)} is neither true nor false", "compare it with something")


def compare(c: Compiler, symbol: str, left: Value, right: Value, is_item: bool = False) -> Number:
    """With `is_item`, they are items of tuples that are being ordered."""
    if isinstance(left, Number) and isinstance(right, Number) and not symbol.endswith("in"):
        symbol = {"is": "==", "is not": "!="}.get(symbol, symbol)
        if c.is_strict:
            return checked.compared(c, symbol, left, right)
        return arithmetic.compare(c.code, symbol, left, right)
    if symbol in _OPPOSITES:
        return arithmetic.negation(c.code, compare(c, _OPPOSITES[symbol], left, right))
    if symbol == "in":
        return _contains(c, c.present(right), left)
    if symbol in ("is", "=="):
        return _equal(c, symbol, left, right)
    left, right = c.present(left), c.present(right)
    if isinstance(left, Number) and isinstance(right, Number):
        return compare(c, symbol, left, right)
    for first, way, second in (left, symbol, right), (right, _MIRRORED[symbol], left):
        if method := _comparer(first, METHOD_NAMES[way]):
            return truth(c, inline(c, method, [first, second]))
    if (
        _is_listlike(left)
        and _is_listlike(right)
        and not all(kind_is(v, None) for v in (left, right))
    ):
        return truth(c, c.call(lists.are_ordered, left, right, Static(EXACT[symbol])))
    are_ordered = all(
        _is_ordered(value) and (is_item or not is_vector(value)) for value in (left, right)
    )
    if are_ordered:
        return _dictionary_order(c, symbol, parts_of(c, left), parts_of(c, right))
    problem = f"{symbol} doesn't order {describe(left)} and {describe(right)}"
    if is_item and c.is_strict:  # Python minds only if the items before them tie
        c.fail(TypeError, literal(problem))
    raise RuleError(problem, "compare their parts one by one")


_OPPOSITES = {"not in": "in", "!=": "==", "is not": "is"}


def _comparer(value: Value, name: str) -> Any:
    """A class's own comparison, and not one that `functools.total_ordering` derived."""
    method = own_method(value, f"__{name}__")
    return method if is_helper(method) else None


def _is_ordered(value: Value) -> bool:
    return isinstance(value, Compound | Ref) and (
        kind_is(value, None) or option(python_type(value), "order")
    )


def parts_of(c: Compiler, value: Value) -> list[Value]:
    """The items of a tuple, or the fields by which the instances of a class are compared."""
    names = compared_fields(python_type(value))
    if isinstance(value, Ref):
        return [objects.attribute_of(c, value, name) for name in names]
    assert isinstance(value, Compound)
    if not names or value.kind is None:
        return list(value.items)
    return [item for f, item in zip(value.kind.fields, value.items, strict=True) if f.name in names]


def _dictionary_order(c: Compiler, symbol: str, left: list[Value], right: list[Value]) -> Number:
    if not left or not right:
        return flag(EXACT[symbol](len(left), len(right)))
    later = partial(_dictionary_order, c, symbol, left[1:], right[1:])
    now = partial(compare, c, symbol, left[0], right[0], is_item=True)
    return truth(c, flow.either(c, compare(c, "==", left[0], right[0]), later, now))


def _equal(c: Compiler, symbol: str, left: Value, right: Value) -> Number:
    """`==` or `is`."""
    code = c.code
    for one, other in (left, right), (right, left):
        if isinstance(one, Pick):
            ways = compare(c, symbol, one.yes, other), compare(c, symbol, one.no, other)
            return arithmetic.select(code, one.condition, *ways)
        if kind_is(one, OPTIONAL):
            there, inner = truth(c, one.items[0]), partial(compare, c, symbol, one.items[1], other)
            if other == NONE:
                return arithmetic.negation(code, there)
            return truth(c, flow.either(c, there, inner, partial(compare, c, "is", other, NONE)))
    for one, other in (left, right), (right, left):
        if one == NONE:
            is_handle = isinstance(other, Compound) and other.kind and other.kind.is_handle
            return arithmetic.negation(code, truth(c, other)) if is_handle else flag(other == NONE)
        if (symbol == "==" or not c.is_strict) and (method := _comparer(one, "eq")):
            return truth(c, inline(c, method, [one, other]))
    left, right = records.copy_of(c, left), records.copy_of(c, right)
    if kind_is(left, TRUTH) or kind_is(right, TRUTH):
        raise RuleError("the operands of `and` or `or` differed in type", "wrap it in bool(...)")
    if isinstance(left, Static) and isinstance(right, Static):
        return flag(left.object == right.object)
    left, right = symbols.as_number(c, left), symbols.as_number(c, right)
    if isinstance(left, Number) and isinstance(right, Number):
        return compare(c, symbol, left, right)
    if found := _equal_wholes(c, symbol, left, right):
        return found
    if (c.is_strict or not c.in_users_code) and not type(left) is type(right) is Series:
        return flag(left is right)
    raise RuleError(
        f"{describe(left)} can't be compared with {describe(right)}", "compare values of one type"
    )


def _equal_wholes(c: Compiler, symbol: str, left: Value, right: Value) -> Number | None:
    if not isinstance(left, Compound | Ref) or not isinstance(right, Compound | Ref):
        return None
    first, second = python_type(left), python_type(right)
    if symbol == "is" and (c.is_strict or isinstance(left, Ref)):
        if issubclass(first, tuple) or is_immutable(first):
            raise RuleError(f"`is` can't tell {describe(left)} from an equal one", "use ==")
        refs = [homed(c, v) if _is_listlike(v) else v for v in (left, right)]
        return objects.same_object(c, *refs) if all(type(v) is Ref for v in refs) else None  # type: ignore[arg-type]
    sequences_like = (tuple,) if c.is_strict else (tuple, list)
    if first is not second and not (
        issubclass(first, sequences_like) and issubclass(second, sequences_like)
    ):
        return None
    if is_sequence(left) or is_sequence(right) or any(kind_is(v, RAGGED) for v in (left, right)):
        return truth(c, c.call(lists.same_items, left, right))
    if isinstance(left, Ref) and isinstance(right, Ref) and not option(first, "eq"):
        return objects.same_object(c, left, right)
    ours, theirs = parts_of(c, left), parts_of(c, right)
    if len(ours) != len(theirs):
        return flag(False)
    return checked.both(
        c.code, *(compare(c, "==", *pair) for pair in zip(ours, theirs, strict=True))
    )


def _contains(c: Compiler, items: Value, wanted: Value) -> Number:
    if isinstance(items, Number) and arithmetic.is_flags(items.kind):
        return compare(c, "==", binary(c, "&", items, wanted), wanted)
    if isinstance(items, Special) and (found := items.contains(c, wanted)):
        return found
    if method := own_method(items, "__contains__"):
        return truth(c, inline(c, method, [items, wanted]))
    if isinstance(items, Series) and items.holds and python_type(wanted) is int:
        return items.holds(whole(wanted, "an item"))
    if c.is_strict and isinstance(items, Static) and isinstance(text := items.object, str):
        known = symbols.choices(c, TEXT).values() if type(wanted) is not Static else [wanted.object]
        items = Compound(None, tuple(Static(part) for part in known if part in text))
    if isinstance(items, Ref | Lazy):
        return truth(c, c.call(lists.contains, items, wanted))
    name = c.hidden_name()
    c.frame.variables[name] = flag(False)

    def check(item: Value) -> None:
        matches = compare(c, "==", item, wanted)
        c.frame.variables[name] = binary(c, "|", c.frame.variables[name], matches)

    sequences.for_each(c, items, [name], check)
    return truth(c, flow.usable(c.frame.variables.pop(name)))
