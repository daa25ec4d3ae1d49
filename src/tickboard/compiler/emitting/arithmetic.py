"""Arithmetic on numbers.

Every integer carries the interval it can lie in, and is held in the fewest bits that fit. That is
what lets LLVM put 32 or 64 numbers in one vector register.
"""

import enum
import operator
import struct
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from tickboard.compiler.emitting.ir import Function
from tickboard.compiler.emitting.values import (
    FLOAT_LITERAL,
    INT_LITERAL,
    LITERALS,
    Anchor,
    Number,
    constant,
    flag,
    home_of,
    unknown,
)
from tickboard.compiler.errors import RuleError
from tickboard.compiler.types.scalars import (
    BOOL,
    FLOAT,
    FLOAT64,
    INT,
    INT64,
    UINT32,
    UINT64,
    Scalar,
)

EXACT: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": lambda a, b: a // b if b else 0,
    "%": lambda a, b: a % b if b else 0,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<<": operator.lshift,
    ">>": operator.rshift,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
INSTRUCTIONS = {"+": "add", "-": "sub", "*": "mul", "/": "div", "&": "and", "|": "or", "^": "xor"}
_PREDICATES = {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
_LONGEST_EXACT_SHIFT = 128


def width(low: int, high: int) -> int:
    """The bits that hold every integer of an interval."""
    needed = high.bit_length() if low >= 0 else max((~low).bit_length(), high.bit_length()) + 1
    if low < 0 and high < 0:
        needed = (~low).bit_length() + 1
    return max(8, 1 << (needed - 1).bit_length())


def float_type(kind: Scalar) -> str:
    return "float" if kind.size == 4 else "double"


def operand(code: Function, number: Number, bits: int) -> str:
    """An integer in so many bits: extended, or cut to its low ones."""
    if number.constant is not None:
        half = 1 << bits - 1
        return str((number.constant + half) % (2 * half) - half if bits > 1 else number.constant)
    if number.bits == bits:
        return number.text
    change = "trunc" if bits < number.bits else "sext" if number.low < 0 else "zext"
    return code.value(f"{change} i{number.bits} {number.text} to i{bits}")


def float_operand(code: Function, number: Number, kind: Scalar) -> str:
    if number.constant is not None:
        return "0x" + struct.pack(">d", kind.round(number.constant)).hex()
    if number.kind.is_float:
        if number.kind.size == kind.size:
            return number.text
        change = "fpext float" if kind.size == 8 else "fptrunc double"
    else:
        change = f"{'sitofp' if number.low < 0 else 'uitofp'} i{number.bits}"
    return code.value(f"{change} {number.text} to {float_type(kind)}")


def wide(code: Function, number: Number) -> str:
    return operand(code, number, 64)


def bounded(code: Function, number: Number, low: int, high: int) -> Number:
    """An integer of which more is known than its interval says."""
    low, high = max(low, number.low), min(high, number.high)
    if number.constant is not None or low > high:
        return number
    bits = width(low, high)
    return replace(number, text=operand(code, number, bits), low=low, high=high, bits=bits)


def cast(code: Function, number: Number, kind: Scalar) -> Number:
    """Integers wrap; floats truncate and saturate, with NaN giving 0."""
    if kind.is_float and number.constant is not None:
        return constant(kind.round(number.constant), kind)
    if number.kind is kind:
        return number
    if kind.is_bool:
        return truth(code, number)
    if kind.is_float:
        return Number(kind, float_operand(code, number, kind))
    if number.kind.is_float:
        if number.constant is not None and kind.low <= number.constant <= kind.high:
            return constant(int(number.constant), kind)
        source = float_type(number.kind)
        name = f"llvm.fpto{'s' if kind.low else 'u'}i.sat.i{kind.bits}.f{number.kind.bits}"
        text = float_operand(code, number, number.kind)
        return unknown(kind, code.call(f"i{kind.bits}", name, f"{source} {text}"))
    if number.constant is not None:
        return constant(kind.wrap(number.constant), kind)
    if kind.low <= number.low and number.high <= kind.high:
        return replace(number, kind=kind, anchor=number.anchor if kind == INT else None)
    return unknown(kind, operand(code, number, kind.bits))


def truth(code: Function, number: Number) -> Number:
    return number if number.kind.is_bool else compare(code, "!=", number, constant(0))


def negation(code: Function, condition: Number) -> Number:
    return binary(code, "^", condition, flag(True))


def promoted(*numbers: Number) -> Scalar:
    """The kind in which arithmetic on these numbers is done."""
    typed = {number.kind.code for number in numbers if number.kind not in LITERALS}
    if any(number.kind.is_float for number in numbers):
        return FLOAT64 if "d" in typed else FLOAT if typed else FLOAT_LITERAL
    for kind in (UINT64, INT64, UINT32):
        if kind.code in typed:
            return kind
    return INT if typed else INT_LITERAL


def common_kind(numbers: list[Number]) -> Scalar:
    """The kind of a value that may be any of these numbers."""
    typed = {number.kind for number in numbers if number.kind not in LITERALS}
    kind = promoted(*numbers)
    if len(typed) == 1 and all(number.kind in typed for number in numbers):
        return numbers[0].kind
    if len(typed) == 1 and not kind.is_float:
        (only,) = typed
        exact = all(only.low <= n.low and n.high <= only.high for n in numbers)
        if exact and not (only.is_bool and any(n.kind is INT_LITERAL for n in numbers)):
            return only
    if kind.is_float:
        return FLOAT if kind is FLOAT_LITERAL else kind
    kind = INT if kind is INT_LITERAL else kind
    large = [n for n in numbers if n.kind is INT_LITERAL and n.high > kind.high]
    small = any(n.constant is not None and n.low < kind.low for n in numbers)  # as in best = -1
    if (large or small) and kind.size < 8:
        return UINT64 if any(home_of(n, INT) is UINT64 for n in large) else INT64
    if small and kind is UINT64:
        raise RuleError(
            "no type holds both a negative number and a uint64",
            "start from 0, or convert with np.int64(...)",
        )
    return kind


def select(code: Function, condition: Number, yes: Number, no: Number) -> Number:
    kind = common_kind([yes, no])
    yes, no = cast(code, yes, kind), cast(code, no, kind)
    if condition.constant is not None:
        return yes if condition.constant else no
    result = hull(kind, [yes, no])
    first, second = (typed_operand(code, number, result) for number in (yes, no))
    return replace(result, text=code.value(f"select i1 {condition.text}, {first}, {second}"))


def hull(kind: Scalar, numbers: list[Number]) -> Number:
    """A number, without text yet, that can hold any of these of its kind."""
    if kind.is_float or kind.is_bool:
        return unknown(kind, "")
    low, high = min(n.low for n in numbers), max(n.high for n in numbers)
    return Number(kind, "", low, high, width(low, high))


def held_as(number: Number) -> str:
    return float_type(number.kind) if number.kind.is_float else f"i{number.bits}"


def operand_like(code: Function, number: Number, model: Number) -> str:
    if model.kind.is_float:
        return float_operand(code, number, model.kind)
    return operand(code, number, model.bits)


def typed_operand(code: Function, number: Number, model: Number) -> str:
    return f"{held_as(model)} {operand_like(code, number, model)}"


def compare(code: Function, symbol: str, left: Number, right: Number) -> Number:
    """Integers of any two kinds compare by their true values."""
    kind, predicate = promoted(left, right), _PREDICATES[symbol]
    if left.constant is not None and right.constant is not None:
        known = [kind.round(n.constant) if kind.is_float else n.constant for n in (left, right)]
        return flag(EXACT[symbol](*known))
    if kind.is_float:
        test = f"fcmp {'u' if symbol == '!=' else 'o'}{predicate}"
        model = unknown(kind, "")
    else:
        model = hull(kind, [left, right])
        sign = "" if symbol in ("==", "!=") else "s" if model.low < 0 else "u"
        test = f"icmp {sign}{predicate}"
    first, second = typed_operand(code, left, model), operand_like(code, right, model)
    return unknown(BOOL, code.value(f"{test} {first}, {second}"))


def extreme(code: Function, symbol: str, left: Number, right: Number) -> Number:
    """Python's `min` for "<", and `max` for ">"."""
    wins = compare(code, symbol, right, left)
    if wins.constant is not None and promoted(left, right) in LITERALS:
        return right if wins.constant else left
    if promoted(left, right) is UINT32 and min(left.low, right.low) < 0:
        left, right = cast(code, left, INT64), cast(code, right, INT64)
    chosen = select(code, wins, right, left)
    if chosen.kind.is_float or chosen.kind.is_bool:
        return chosen
    pick = min if symbol == "<" else max
    return bounded(code, chosen, pick(left.low, right.low), pick(left.high, right.high))


def binary(code: Function, symbol: str, left: Number, right: Number) -> Number:
    kind = promoted(left, right)
    if kind.is_float or symbol == "/":
        return _float_binary(code, symbol, left, right, kind)
    if symbol in ("<<", ">>"):
        return _shift(code, symbol, left, right)
    if kind is not INT_LITERAL:
        if symbol == "%" and right.kind is INT_LITERAL and _is_power_of_two(right.constant):
            symbol, right = "&", constant(right.constant - 1)
        kind = _with_room(symbol, _with_room(symbol, kind, left), right)
        if symbol in ("//", "%") and kind.size == 8:
            left, right = cast(code, left, kind), cast(code, right, kind)
    if symbol in "&|^" and left.kind == right.kind and (left.kind.is_bool or is_flags(left.kind)):
        kind = left.kind
    if left.constant is not None and right.constant is not None:
        exact = EXACT[symbol](left.constant, right.constant)
        return constant(exact if kind is INT_LITERAL else kind.wrap(exact), kind)
    if symbol in ("//", "%"):
        return _divide(code, symbol, left, right, kind)
    if not kind.is_bool:
        left, right = (cast(code, n, kind) if n.constant is not None else n for n in (left, right))
    result = _fitted(kind, *interval(symbol, left, right))
    first, second = typed_operand(code, left, result), operand(code, right, result.bits)
    text = code.value(f"{INSTRUCTIONS[symbol]} {first}, {second}")
    return _anchored(code, symbol, left, right, replace(result, text=text))


def is_flags(kind: Scalar) -> bool:
    return issubclass(kind.members or int, enum.Flag)


def _is_power_of_two(number: int) -> bool:
    return number > 0 and number & number - 1 == 0


def _with_room(symbol: str, kind: Scalar, number: Number) -> Scalar:
    """The kind of an operation in which a literal may be too large for the usual one.

    A multiplier may wrap if it keeps all its bits. A mask or a divisor must keep its value too.
    """
    if number.kind is not INT_LITERAL or min(kind.low, INT.low) <= number.low <= kind.high:
        return kind
    if 0 < number.low < 1 << kind.bits and symbol not in ("&", "//", "%"):
        return kind
    return UINT64 if UINT64 in (kind, home_of(number, INT)) else INT64


def _fitted(kind: Scalar, low: int, high: int) -> Number:
    """A result's interval: the exact one, or the whole kind if it may wrap."""
    if kind.is_bool or low < kind.low or high > kind.high:
        return unknown(kind, "")
    return Number(kind, "", low, high, width(low, high))


def interval(symbol: str, left: Number, right: Number) -> tuple[int, int]:
    if symbol in "+-*":
        ends = [EXACT[symbol](a, b) for a in (left.low, left.high) for b in (right.low, right.high)]
        return min(ends), max(ends)
    if symbol == "&" and max(left.low, right.low) >= 0:
        return 0, min(number.high for number in (left, right) if number.low >= 0)
    ends = [left.low, left.high, right.low, right.high]
    span = 1 << max((end if end >= 0 else ~end).bit_length() for end in ends)
    return (-span if min(ends) < 0 else 0), span - 1


def _anchored(code: Function, symbol: str, left: Number, right: Number, result: Number) -> Number:
    """Keep track of numbers that are a loop's position plus something."""
    if result.kind != INT or symbol not in "+-":
        return result
    if left.anchor and right.anchor:
        if symbol == "-" and left.anchor.axis == right.anchor.axis:
            return binary(code, "-", left.anchor.delta, right.anchor.delta)
        return result
    if symbol == "+" and right.anchor:
        left, right = right, left
    if left.anchor is None:
        return result
    delta = binary(code, symbol, left.anchor.delta, right)
    return replace(result, anchor=Anchor(left.anchor.axis, delta))


def _float_binary(code: Function, symbol: str, left: Number, right: Number, kind: Scalar) -> Number:
    if symbol not in ("+", "-", "*", "/", "//", "%"):
        raise RuleError(f"{symbol} needs whole numbers, not floats", "convert with int(...)")
    if kind in LITERALS and (right.constant or symbol in "+-*"):
        return constant(float(EXACT[symbol](left.constant, right.constant)))
    kind = FLOAT64 if kind is FLOAT64 else FLOAT
    left, right = cast(code, left, kind), cast(code, right, kind)
    first, second = typed_operand(code, left, left), float_operand(code, right, kind)
    if symbol in INSTRUCTIONS:
        return Number(kind, code.value(f"f{INSTRUCTIONS[symbol]} {first}, {second}"))
    zero = constant(0)
    rest = Number(kind, code.value(f"frem {first}, {second}"))
    signs_differ = binary(code, "^", *(compare(code, "<", n, zero) for n in (rest, right)))
    adjust = binary(code, "&", truth(code, rest), signs_differ)
    rest = select(code, adjust, binary(code, "+", rest, right), binary(code, "+", rest, zero))
    if symbol == "//":
        quotient = binary(code, "/", binary(code, "-", left, rest), right)
        rest = float_function(code, "roundeven", quotient)
    return select(code, truth(code, right), rest, zero)


def float_function(code: Function, name: str, *numbers: Number) -> Number:
    """One of LLVM's functions whose results IEEE fixes exactly."""
    kind = promoted(*numbers)
    kind = FLOAT64 if kind is FLOAT64 or kind in LITERALS else FLOAT
    arguments = [typed_operand(code, number, unknown(kind, "")) for number in numbers]
    result = Number(kind, code.call(float_type(kind), f"llvm.{name}.f{kind.bits}", *arguments))
    return cast(code, result, FLOAT) if promoted(*numbers) in LITERALS else result


def _shift(code: Function, symbol: str, left: Number, right: Number) -> Number:
    if promoted(left, right) is INT_LITERAL and 0 <= right.constant <= _LONGEST_EXACT_SHIFT:
        return constant(EXACT[symbol](left.constant, right.constant))
    kind = promoted(left)
    if kind is INT_LITERAL:
        kind = home_of(left, INT if right.kind is INT_LITERAL else promoted(right))
    count = binary(code, "&", cast(code, right, INT), constant(kind.bits - 1))
    if left.constant is not None and count.constant is not None:
        return constant(kind.wrap(EXACT[symbol](left.constant, count.constant)), kind)
    ends = [EXACT[symbol](a, b) for a in (left.low, left.high) for b in (count.low, count.high)]
    result = _fitted(kind, min(ends), max(ends))
    bits = max(result.bits, width(left.low, left.high), width(0, 1 << count.high))
    instruction = "shl" if symbol == "<<" else "ashr" if left.low < 0 else "lshr"
    first, second = operand(code, left, bits), operand(code, count, bits)
    text = code.value(f"{instruction} i{bits} {first}, {second}")
    return bounded(code, replace(result, text=text, bits=bits), result.low, result.high)


def _divide(code: Function, symbol: str, left: Number, right: Number, kind: Scalar) -> Number:
    """Python's floor division and remainder. A zero divisor gives 0, and minimum // -1 wraps."""
    divisor = right.constant
    if divisor and _is_power_of_two(divisor) and divisor <= kind.high and left.low >= kind.low:
        if symbol == "%":
            return cast(code, binary(code, "&", left, constant(divisor - 1)), kind)
        return cast(code, _shift(code, ">>", left, constant(divisor.bit_length() - 1)), kind)
    low, high = min(left.low, right.low), max(left.high, right.high)
    if right.low < 0:
        high = max(high, -left.low)
    bits = min(64, width(low, high))
    sign, held = "s" if low < 0 else "u", f"i{bits}"
    first, second = operand(code, left, bits), operand(code, right, bits)
    by_zero = code.value(f"icmp eq {held} {second}, 0")
    by_minus_one = code.value(f"icmp eq {held} {second}, -1") if right.low < 0 else "false"
    unsafe = code.value(f"or i1 {by_zero}, {by_minus_one}")
    safe = code.value(f"select i1 {unsafe}, {held} 1, {held} {second}")
    quotient = code.value(f"{sign}div {held} {first}, {safe}")
    rest = code.value(f"{sign}rem {held} {first}, {safe}")
    if low < 0:
        inexact = code.value(f"icmp ne {held} {rest}, 0")
        differ = code.value(f"icmp slt {held} {code.value(f'xor {held} {rest}, {safe}')}, 0")
        borrow = code.value(f"sext i1 {code.value(f'and i1 {inexact}, {differ}')} to {held}")
        quotient = code.value(f"add {held} {quotient}, {borrow}")
        rest = code.value(f"add {held} {rest}, {code.value(f'and {held} {borrow}, {safe}')}")
    if symbol == "%":
        result = Number(kind, rest, min(0, right.low + 1), max(0, right.high - 1), bits)
    else:
        factor = code.value(f"select i1 {unsafe}, {held} {second}, {held} 1")  # 0, -1 or 1
        text = code.value(f"mul {held} {quotient}, {factor}")
        result = Number(kind, text, *_quotients(left, right), bits)
    if result.low < kind.low or result.high > kind.high:
        return unknown(kind, operand(code, result, kind.bits))
    return bounded(code, result, result.low, result.high)


def _quotients(left: Number, right: Number) -> tuple[int, int]:
    divisors = {right.low, right.high} | {n for n in (-1, 0, 1) if right.low <= n <= right.high}
    ends = [EXACT["//"](a, b) for a in (left.low, left.high) for b in divisors]
    return min(ends), max(ends)


def negative(code: Function, number: Number) -> Number:
    if not number.kind.is_float:
        return binary(code, "-", constant(0), number)
    if number.constant is not None:
        return constant(-number.constant, number.kind)
    return Number(number.kind, code.value(f"fneg {held_as(number)} {number.text}"))


def absolute(code: Function, number: Number) -> Number:
    if number.kind in LITERALS:
        return constant(abs(number.constant))
    if number.kind.is_float:
        return float_function(code, "fabs", number)
    result = select(code, compare(code, "<", number, constant(0)), negative(code, number), number)
    wraps = number.low == result.kind.low < 0
    return result if wraps else bounded(code, result, 0, max(number.high, -number.low))
