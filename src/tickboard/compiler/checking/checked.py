"""Arithmetic that gives Python's result or raises, and NumPy's for its own integers."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial, reduce

import numpy as np

from tickboard.compiler.checking.context import Compiler
from tickboard.compiler.checking.symbols import choices, is_symbol, is_text, shower
from tickboard.compiler.emitting.arithmetic import (
    EXACT,
    INSTRUCTIONS,
    binary,
    bounded,
    cast,
    compare,
    extreme,
    float_function,
    interval,
    is_flags,
    negation,
    operand,
    select,
    truth,
    wide,
    width,
)
from tickboard.compiler.emitting.conversions import whole
from tickboard.compiler.emitting.ir import Function
from tickboard.compiler.emitting.values import (
    FLOAT_LITERAL,
    INT_LITERAL,
    Number,
    Value,
    constant,
    describe,
    flag,
    unknown,
)
from tickboard.compiler.errors import RuleError
from tickboard.compiler.types.scalars import (
    BOOL,
    FLOAT,
    FLOAT64,
    INT,
    INT64,
    LARGE,
    MIXED,
    TEXT,
    WRAPPING,
    Scalar,
)

LARGEST_EXACT = 2**53
"""Up to here, a float holds every int."""
_OVERFLOWING = {"+": "sadd", "-": "ssub", "*": "smul"}
_LONGEST_CONSTANT_BITS = 1024
_TOO_LARGE = "the int doesn't fit in 64 bits"
_ZERO = constant(0)


def whole_number(value: int) -> Number:
    """A Python int. One past 64 bits is exact until it has to be held."""
    kind = next((k for k in (INT64, LARGE) if k.low <= value <= k.high), INT_LITERAL)
    return constant(value, kind)


def normal(code: Function, number: Number) -> Number:
    """A literal, or an int of the compiler's own, as Python's type."""
    if number.kind is INT_LITERAL:
        return whole_number(number.constant)
    if number.kind is FLOAT_LITERAL:
        return constant(number.constant, FLOAT64)
    return cast(code, number, INT64) if number.kind is INT else number


def wraps(kind: Scalar) -> bool:
    return kind in WRAPPING.values()


def both(code: Function, *conditions: Number) -> Number:
    if any(condition.constant == 0 for condition in conditions):
        return flag(False)
    unsure = [condition for condition in conditions if condition.constant is None]
    return reduce(partial(binary, code, "&"), unsure) if unsure else flag(True)


def between(code: Function, number: Number, low: int, high: int) -> Number:
    above = flag(True) if number.low >= low else compare(code, ">=", number, constant(low))
    below = flag(True) if number.high <= high else compare(code, "<=", number, constant(high))
    return both(code, above, below)


def narrowed(c: Compiler, number: Number, kind: Scalar, fault: str = _TOO_LARGE) -> Number:
    """A whole number as a kind that must hold its value."""
    c.require(between(c.code, number, kind.low, kind.high), OverflowError, fault)
    if number.constant is not None:
        return constant(number.constant, kind)
    low, high = max(number.low, kind.low), min(number.high, kind.high)
    return Number(kind, operand(c.code, number, kind.bits), low, high, kind.bits)


def as_index(c: Compiler, value: Value, use: str) -> Number:
    """Whatever Python takes for an int, as one."""
    number = whole(_whole_if_mixed(c, value), use)
    if is_symbol(number.kind):
        raise RuleError(f"{use} must be a whole number, not {describe(value)}", "use its .value")
    return narrowed(c, number, INT64)


def _whole_if_mixed(c: Compiler, value: Value) -> Value:
    if not isinstance(value, Number) or value.kind is not MIXED:
        return value
    found = cast(c.code, value, INT64)
    is_whole = compare(c.code, "==", cast(c.code, found, FLOAT64), value)
    c.require(is_whole, TypeError, "an int is needed, not {}", (value, shower(c, MIXED)))
    return found


def common(numbers: Sequence[Number]) -> Scalar | None:
    """The kind that can stand for any of these numbers, if there is one."""
    usual = {INT: INT64, INT_LITERAL: INT64, FLOAT_LITERAL: FLOAT64}
    found = {usual.get(number.kind, number.kind) for number in numbers}
    if len(found) == 1:
        return found.pop()
    if any(map(is_symbol, found)):
        return TEXT if all(map(is_text, found)) else None
    if any(kind.is_float for kind in found):
        return FLOAT64 if found == {FLOAT, FLOAT64} else MIXED
    numpys = [kind for kind in found if wraps(kind)]
    return numpys[0] if len(numpys) == 1 else INT64


def conformed(c: Compiler, number: Number, kind: Scalar) -> Number:
    """A number on its way to a place of some kind, which must hold it as it is."""
    code, number = c.code, normal(c.code, number)
    if number.kind == kind:
        return number
    if kind is TEXT and is_text(number.kind):
        return replace(number, kind=kind)
    if is_symbol(number.kind) or (is_symbol(kind) and not (number.kind is TEXT and is_text(kind))):
        raise _misfit(number, kind, f"use a {kind.name}, or declare the place with its own type")
    if kind.is_float:
        if kind is MIXED and not number.kind.is_float:
            exact = between(code, number, -LARGEST_EXACT, LARGEST_EXACT)
            c.require(exact, OverflowError, "an int past 2**53 can't share a place with floats")
        return cast(code, number, kind)
    if number.kind.is_float and number.kind is not MIXED:
        raise _misfit(number, kind, "convert with int(...) or divide with //, or declare a float")
    if kind.is_bool:
        raise _misfit(number, kind, "convert with bool(...), or declare the place as an int")
    found = narrowed(c, whole(_whole_if_mixed(c, number), "an int"), kind)
    return member(c, found, kind) if kind.members else found


def member(c: Compiler, number: Number, kind: Scalar) -> Number:
    """The member of an enum that has this value."""
    if not is_flags(kind):
        others = (compare(c.code, "!=", number, constant(known)) for known in choices(c, kind))
        is_member = negation(c.code, both(c.code, *others))
        shown = number, shower(c, INT64)
        c.require(is_member, ValueError, f"{{}} is not a valid {kind.name}", shown)
    return replace(number, kind=kind)


def _misfit(number: Number, kind: Scalar, remedy: str) -> RuleError:
    return RuleError(f"the place is declared as {kind.name}, but gets {describe(number)}", remedy)


def compared(c: Compiler, symbol: str, left: Number, right: Number) -> Number:
    code, left, right = c.code, normal(c.code, left), normal(c.code, right)
    if is_symbol(left.kind) or is_symbol(right.kind):
        if symbol not in ("==", "!="):
            raise RuleError(
                f"{symbol} doesn't order {describe(left)} and {describe(right)}",
                "compare numbers, as the members of an IntEnum are",
            )
        if common([left, right]) is None:
            return flag(symbol == "!=")
    if left.constant is not None and right.constant is not None:
        return flag(EXACT[symbol](left.constant, right.constant))
    if left.kind.is_float == right.kind.is_float:
        return compare(code, symbol, left, right)
    number, real = (right, left) if left.kind.is_float else (left, right)
    real, rounded = cast(code, real, FLOAT64), cast(code, number, FLOAT64)
    order = -1 if left.kind.is_float else 1
    roughly = compare(code, symbol, *(rounded, real)[::order])
    if max(-number.low, number.high) <= LARGEST_EXACT:
        return roughly
    # They tie as floats, so the float is whole; but it may be one past the int's kind.
    top = constant(float(number.kind.high), FLOAT64)
    exactly = compare(code, symbol, *(number, cast(code, real, number.kind))[::order])
    past = flag(EXACT[symbol](*(0, 1)[::order]))
    exactly = select(code, compare(code, ">=", real, top), past, exactly)
    return select(code, compare(code, "==", rounded, real), exactly, roughly)


def operated(c: Compiler, symbol: str, left: Number, right: Number) -> Number:
    """Any operator but `**`; and for floats, but `//` and `%`."""
    left, right = normal(c.code, left), normal(c.code, right)
    if symbol in "&|^" and left.kind == right.kind and (left.kind.is_bool or is_flags(left.kind)):
        return binary(c.code, symbol, left, right)
    if is_symbol(left.kind) or is_symbol(right.kind):
        raise RuleError(
            f"{symbol} doesn't work on {describe(left)} and {describe(right)}",
            "keep text out of the rules, and use numbers, an IntEnum, or an enum's .value",
        )
    if symbol in ("&", "|", "^", "<<", ">>"):
        use = f"an operand of {symbol}"
        left, right = (whole(_whole_if_mixed(c, number), use) for number in (left, right))
    if symbol in ("/", "//", "%"):
        c.require(truth(c.code, right), ZeroDivisionError, "division by zero")
    if left.kind.is_float or right.kind.is_float or symbol == "/":
        return _real(c, symbol, left, right)
    if wraps(left.kind) or wraps(right.kind):
        return _wrapping(c, symbol, left, right)
    if symbol in ("<<", ">>"):
        c.require(between(c.code, right, 0, right.high), ValueError, "negative shift count")
    if left.constant is not None and right.constant is not None:
        if symbol == "<<" and left.constant and right.constant > _LONGEST_CONSTANT_BITS:
            c.fail(OverflowError, _TOO_LARGE)
        return whole_number(EXACT[symbol](left.constant, right.constant))
    if symbol in ("<<", ">>"):
        return _shifted(c, symbol, left, right)
    return (_divided if symbol in ("//", "%") else _combined)(c, symbol, left, right)


def real_kind(left: Number, right: Number) -> Scalar:
    found = {left.kind, right.kind}
    return FLOAT if FLOAT in found else FLOAT64 if FLOAT64 in found or MIXED not in found else MIXED


def _real(c: Compiler, symbol: str, left: Number, right: Number) -> Number:
    code, kind = c.code, real_kind(left, right)
    kind = FLOAT64 if kind is MIXED and symbol == "/" else kind
    if left.constant is not None and right.constant is not None and kind is not FLOAT:
        return constant(EXACT[symbol](left.constant, right.constant), kind)
    left, right = cast(code, left, kind), cast(code, right, kind)
    result = cast(code, binary(code, symbol, left, right), kind)
    if kind is MIXED:  # as ints, they would have kept every digit
        small = [
            compare(code, "<", float_function(code, "fabs", n), constant(LARGEST_EXACT))
            for n in (left, right, result)
        ]
        lost = both(code, small[0], small[1], negation(code, small[2]))
        c.require(negation(code, lost), OverflowError, "a number that may be an int is past 2**53")
    return without_minus_zero(c, result)


def without_minus_zero(c: Compiler, number: Number) -> Number:
    """A zero that may be an int is taken for one, and has no sign."""
    if number.kind is not MIXED:
        return number
    return cast(c.code, binary(c.code, "+", number, constant(0.0, FLOAT64)), MIXED)


def _fits(number: Number, kind: Scalar) -> bool:
    return kind.low <= number.low and number.high <= kind.high


def _result(c: Compiler, exact: Number, *operands: Number) -> Number:
    is_large = not all(_fits(number, INT64) for number in operands)
    stays_large = is_large and _fits(exact, LARGE) and not _fits(exact, INT64)
    return narrowed(c, exact, LARGE if stays_large else INT64)


def _combined(c: Compiler, symbol: str, left: Number, right: Number) -> Number:
    code, (low, high) = c.code, interval(symbol, left, right)
    exact = Number(INT64, "", low, high)
    if _fits(left, INT64) and _fits(right, INT64) and not _fits(exact, INT64):
        operands = (f"i64 {wide(code, number)}" for number in (left, right))
        pair = code.call("{i64,i1}", f"llvm.{_OVERFLOWING[symbol]}.with.overflow.i64", *operands)
        text, overflowed = (code.value(f"extractvalue {{i64,i1}} {pair}, {n}") for n in range(2))
        c.require(negation(code, unknown(BOOL, overflowed)), OverflowError, _TOO_LARGE)
        return Number(INT64, text, max(low, INT64.low), min(high, INT64.high), INT64.bits)
    bits = max(INT64.bits, width(low, high))
    is_small = all(_fits(number, INT64) for number in (left, right))
    instruction = INSTRUCTIONS[symbol] + " nsw" * (is_small and symbol in _OVERFLOWING)
    operands_text = f"{operand(code, left, bits)}, {operand(code, right, bits)}"
    text = code.value(f"{instruction} i{bits} {operands_text}")
    return _result(c, replace(exact, text=text, bits=bits), left, right)


def _divided(c: Compiler, symbol: str, left: Number, right: Number) -> Number:
    code = c.code
    if symbol == "%" and right.constant and right.low > 0 and right.low.bit_count() == 1:
        return _combined(c, "&", left, constant(right.constant - 1))
    is_large = not (_fits(left, INT64) and _fits(right, INT64))
    kind = LARGE if is_large and min(left.low, right.high) >= 0 else INT64
    left, right = narrowed(c, left, kind), narrowed(c, right, kind)
    if symbol == "//" and left.low == INT64.low and right.low < 0:
        ends = (
            compare(code, "==", left, constant(INT64.low)),
            compare(code, "==", right, constant(-1)),
        )
        c.require(negation(code, both(code, *ends)), OverflowError, _TOO_LARGE)
    return _result(c, binary(code, symbol, left, right), left, right)


def _shifted(c: Compiler, symbol: str, left: Number, count: Number) -> Number:
    code, left = c.code, left if _fits(left, LARGE) else narrowed(c, left, INT64)
    farthest = INT64.bits - (symbol == ">>" and _fits(left, INT64))  # more changes nothing
    count = bounded(code, extreme(code, "<", count, constant(farthest)), 0, farthest)
    ends = [EXACT[symbol](a, b) for a in (left.low, left.high) for b in (count.low, count.high)]
    span = min(*ends, left.low), max(*ends, left.high)
    bits = max(INT64.bits, width(*span), width(0, 1 << count.high))
    instruction = "shl" if symbol == "<<" else "ashr" if left.low < 0 else "lshr"
    operands = f"{operand(code, left, bits)}, {operand(code, count, bits)}"
    text = code.value(f"{instruction} i{bits} {operands}")
    return _result(c, Number(INT64, text, min(ends), max(ends), bits), left)


def _wrapping(c: Compiler, symbol: str, left: Number, right: Number) -> Number:
    code = c.code
    python = np.result_type(*(n.kind.dtype for n in (left, right) if wraps(n.kind))).type
    if not issubclass(python, np.integer):
        raise RuleError(
            f"NumPy makes a float of {describe(left)} and {describe(right)}",
            "convert one of them first",
        )
    kind = next((known for known in WRAPPING.values() if known.dtype == python), INT64)
    left, right = (
        narrowed(c, n, kind, f"the int doesn't fit in {kind.name}") for n in (left, right)
    )
    result = cast(code, binary(code, symbol, left, right), kind)
    if symbol not in ("<<", ">>"):
        return result
    sign = (
        binary(code, ">>", left, constant(kind.bits - 1)) if symbol == ">>" and kind.low else _ZERO
    )
    return select(code, between(code, right, 0, kind.bits - 1), result, cast(code, sign, kind))
