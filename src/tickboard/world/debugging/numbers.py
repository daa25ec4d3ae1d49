"""The arithmetic of rules, on Python's values.

An `int` has 32 bits and a `float` is rounded to 32 where it is used. Wider numbers are NumPy's.
"""

import enum
import functools
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from tickboard.compiler.emitting import arithmetic
from tickboard.compiler.emitting.arithmetic import EXACT
from tickboard.compiler.emitting.values import LITERALS, Number, constant, home_of, lift
from tickboard.compiler.types.scalars import BY_TYPE, FLOAT, FLOAT64, INT, Scalar
from tickboard.compiler.types.vectors import Vector

_NO_CODE: Any = None  # arithmetic on constant ints writes none


class IntLiteral(int):
    """It takes the type of what it meets."""


class FloatLiteral(float):
    pass


_LITERALS: dict[type, Any] = {int: IntLiteral, float: FloatLiteral}
_SETTLED: dict[type, Any] = {IntLiteral: int, FloatLiteral: float}
_NUMBERS = (int, float, np.number, np.bool_, enum.Enum)


def literal(value: Any) -> Any:
    return _LITERALS[type(value)](value) if type(value) in _LITERALS else value


def settled(value: Any) -> Any:
    if type(value) is IntLiteral:
        return _value(constant(value, home_of(constant(value), INT)))
    return float(value) if type(value) is FloatLiteral else value


def is_number(value: Any) -> bool:
    return isinstance(value, _NUMBERS) and not isinstance(getattr(value, "value", 0), str)


def _number(value: Any) -> Number:
    if type(value) is float:
        return constant(value, FLOAT)
    if type(value) is int:
        return constant(value, home_of(constant(value), INT))
    found = lift(_SETTLED[type(value)](value) if type(value) in _SETTLED else value)
    assert isinstance(found, Number)
    return found


def _value(number: Number) -> Any:
    kind, value = number.kind, number.constant
    if kind in LITERALS:
        return literal(value)
    if kind.members or kind.is_bool:
        return kind.unpack(kind.layout.pack(value))
    return value if kind.code in "ifbBhH" else kind.dtype.type(value)


def typed(value: Any, kind: Scalar) -> Any:
    """A number as a place of some kind holds it."""
    number = _number(value)
    if number.kind.is_float and not kind.is_float and not kind.is_bool:
        real = number.constant if number.kind in LITERALS else number.kind.round(number.constant)
        number = constant(0 if math.isnan(real) else int(min(max(real, kind.low), kind.high)))
    return _value(arithmetic.cast(_NO_CODE, number, kind))


def compare(symbol: str, left: Any, right: Any) -> bool:
    if type(left) is int and type(right) in (int, IntLiteral):
        return bool(EXACT[symbol](left, right))
    return bool(arithmetic.compare(_NO_CODE, symbol, _number(left), _number(right)).constant)


def binary(symbol: str, left: Any, right: Any) -> Any:
    is_usual = type(left) is int and type(right) in (int, IntLiteral) and symbol in "+-*"
    if is_usual and INT.low <= (exact := EXACT[symbol](left, right)) <= INT.high:
        return int(exact)
    if symbol == "**":
        return _power(left, right)
    first, second = _number(left), _number(right)
    kind = arithmetic.promoted(first, second)
    is_exact = kind in LITERALS and (second.constant or symbol in "+-*")
    if is_exact or not (kind.is_float or symbol == "/"):
        return _value(arithmetic.binary(_NO_CODE, symbol, first, second))
    kind = FLOAT64 if kind is FLOAT64 else FLOAT
    one, other = (kind.dtype.type(kind.round(number.constant)) for number in (first, second))
    with np.errstate(all="ignore"):
        return _value(constant(_real(symbol, one, other), kind))


def _real(symbol: str, left: Any, right: Any) -> Any:
    if symbol not in ("//", "%"):
        return EXACT[symbol](left, right)
    rest = np.fmod(left, right)
    rest += right if rest and (rest < 0) != (right < 0) else 0
    return 0 if not right else rest if symbol == "%" else np.rint((left - rest) / right)


def _power(base: Any, exponent: Any) -> Any:
    if exponent == 0.5:
        return sqrt(base)
    result = one = literal(1.0 if isinstance(exponent, float) else 1)
    if type(exponent) in _SETTLED:
        for digit in f"{abs(int(exponent)):b}":
            result = binary("*", result, result)
            result = binary("*", result, base) if digit == "1" else result
    else:
        for digit in reversed(f"{abs(int(exponent)):b}"):
            result = binary("*", result, base) if digit == "1" else result
            base = binary("*", base, base)
    is_real = type(exponent) in _SETTLED or isinstance(result, float)
    return binary("/" if is_real else "//", one, result) if exponent < 0 else result


def unary(name: str, value: Any) -> Any:
    number = _number(value)
    if name == "invert":
        return ~value if isinstance(value, enum.Flag) else binary("^", value, literal(-1))
    if number.kind.is_float:
        return _value(constant(getattr(operator, name)(number.constant), number.kind))
    is_negated = name == "neg" or (name == "abs" and number.constant < 0)
    return binary("-" if is_negated else "+", literal(0), value)


def sqrt(value: Any) -> Any:
    number = _number(value)
    kind = FLOAT64 if number.kind is FLOAT64 or number.kind in LITERALS else FLOAT
    root = math.sqrt(real) if (real := kind.round(number.constant)) >= 0 else math.nan
    return literal(root) if number.kind in LITERALS else _value(constant(kind.round(root), kind))


def partwise(operation: Callable[..., Any], *operands: Any) -> Any:
    python = next(type(value) for value in operands if isinstance(value, Vector))
    rows = [v if isinstance(v, tuple | list) else [v] * len(python.names) for v in operands]
    parts = [operation(*column) for column in zip(*rows, strict=True)]
    return (python.floating() if any(isinstance(p, float) for p in parts) else python)(*parts)


def extreme(symbol: str, left: Any, right: Any) -> Any:
    if isinstance(left, Vector) or isinstance(right, Vector):
        return partwise(functools.partial(extreme, symbol), left, right)
    if not (is_number(left) and is_number(right)):
        return right if EXACT[symbol](right, left) else left
    return _value(arithmetic.extreme(_NO_CODE, symbol, _number(left), _number(right)))


def _extreme_of(usual: Any, symbol: str, first: Any, *others: Any, **named: Any) -> Any:
    items = [first, *others] if others else list(first)
    if named.get("key") or not items:
        return usual(items, **named)
    return functools.reduce(functools.partial(extreme, symbol), items)


def _rounding(function: Any, kind: Scalar | None, value: Any) -> Any:
    if isinstance(value, Vector):
        return partwise(functools.partial(_rounding, function, kind), value)
    if not isinstance(value, float):
        return value
    real = np.float64(value if type(value) is not float else FLOAT.round(value))
    if type(value) is FloatLiteral:
        return literal(int(function(real)) if kind else float(function(real)))
    return typed(function(real), kind or _number(value).kind)


def _converter(kind: Scalar) -> Callable[..., Any]:
    return lambda value=0: typed(float(value) if isinstance(value, str) else value, kind)


def _in_doubles(function: Callable[..., float], *arguments: Any) -> Any:
    parts = [p for given in arguments for p in (given if isinstance(given, tuple) else [given])]
    found = function([np.float64(FLOAT.round(p) if type(p) is float else p) for p in parts])
    return typed(np.float64(found), FLOAT64 if np.float64 in map(type, parts) else FLOAT)


def _length(sides: list[Any]) -> float:
    return math.sqrt(functools.reduce(operator.add, (side * side for side in sides), 0.0))


def _distance(ends: list[Any]) -> float:
    return _length([*map(operator.sub, ends[: len(ends) // 2], ends[len(ends) // 2 :])])


_ROUNDINGS = (math.floor, np.floor), (math.ceil, np.ceil), (math.trunc, np.trunc), (round, np.rint)

FUNCTIONS: dict[Any, Callable[..., Any]] = {
    **{python: _converter(kind) for python, kind in BY_TYPE.items() if not kind.is_bool},
    **{whole: functools.partial(_rounding, real, INT) for whole, real in _ROUNDINGS},
    **{real: functools.partial(_rounding, real, None) for _, real in _ROUNDINGS},
    **dict.fromkeys((min, np.minimum), functools.partial(_extreme_of, min, "<")),
    **dict.fromkeys((max, np.maximum), functools.partial(_extreme_of, max, ">")),
    **dict.fromkeys((math.sqrt, np.sqrt), sqrt),
    **dict.fromkeys((math.hypot, np.hypot), functools.partial(_in_doubles, _length)),
    math.dist: functools.partial(_in_doubles, _distance),
    math.pow: lambda base, exponent: _power(binary("*", base, literal(1.0)), exponent),
    math.radians: lambda angle: binary("*", angle, literal(math.pi / 180)),
    math.degrees: lambda angle: binary("*", angle, literal(180 / math.pi)),
    np.sign: lambda value: int(value > 0) - int(value < 0),
    np.where: lambda condition, yes, no: yes if condition else no,
}
"""Library functions that would give other types, or other bits, if they ran as they are."""
