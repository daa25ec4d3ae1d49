"""The functions on numbers that strict code needs to be just as Python's."""

import math
from contextlib import suppress
from functools import partial
from typing import Any, NoReturn

import numpy as np

from tickboard.compiler.checking import checked, sequences, symbols
from tickboard.compiler.checking.constants import lifted
from tickboard.compiler.checking.context import Compiler, stands_for
from tickboard.compiler.checking.invoking import inline
from tickboard.compiler.checking.sequences import look_up
from tickboard.compiler.emitting import arithmetic
from tickboard.compiler.emitting.arithmetic import float_function, float_operand
from tickboard.compiler.emitting.conversions import number
from tickboard.compiler.emitting.values import Number, Static, Value, constant, describe
from tickboard.compiler.errors import RuleError
from tickboard.compiler.prelude import iterating
from tickboard.compiler.types.scalars import FLOAT, FLOAT64, INT64, LARGE, TEXT, WRAPPING, Scalar

_ZERO = constant(0, INT64)
_LIMIT = float(2**63)


def _numeric(c: Compiler, value: Value, use: str) -> Number:
    found = checked.normal(c.code, number(value, use))
    if symbols.is_symbol(found.kind):
        raise RuleError(f"{use} must be a number, not {describe(value)}", "use its .value")
    return found


@stands_for(int, strictly=True)
def _int(c: Compiler, value: Value = _ZERO, /) -> Number:
    code, given = c.code, _numeric(c, value, "the argument of int")
    if given.kind.is_float:
        real = arithmetic.cast(code, given, FLOAT64)
        c.require(arithmetic.compare(code, "==", real, real), ValueError, "NaN is not an int")
        ends = (">=", -_LIMIT), ("<", _LIMIT)
        fits = checked.both(
            code, *(arithmetic.compare(code, s, real, constant(n)) for s, n in ends)
        )
        c.require(fits, OverflowError, "the int doesn't fit in 64 bits")
        return arithmetic.cast(code, real, INT64)
    if given.constant is not None:
        return checked.whole_number(given.constant)
    return checked.narrowed(c, given, LARGE if given.high > INT64.high else INT64)


@stands_for(np.int64, np.longlong, strictly=True)
def _int64(c: Compiler, value: Value = _ZERO, /) -> Value:
    return _wrapping(INT64, c, value)


def _wrapping(kind: Scalar, c: Compiler, value: Value = _ZERO, /) -> Value:
    given = _numeric(c, value, f"the argument of {kind.name}")
    if checked.wraps(given.kind):
        return arithmetic.cast(c.code, given, kind)
    return checked.narrowed(c, _int(c, given), kind, f"the int doesn't fit in {kind.name}")


def _real(kind: Scalar, c: Compiler, value: Value = _ZERO, /) -> Value:
    if isinstance(value, Static) and isinstance(value.object, str):
        with suppress(ValueError):
            return constant(float(value.object), kind)
    return arithmetic.cast(c.code, _numeric(c, value, "the argument of float"), kind)


for _python, _kind in WRAPPING.items():
    stands_for(_python, strictly=True)(partial(_wrapping, _kind))
stands_for(float, np.float64, strictly=True)(partial(_real, FLOAT64))
stands_for(np.float32, strictly=True)(partial(_real, FLOAT))


def _rounded(name: str, c: Compiler, value: Value, /) -> Value:
    given = _numeric(c, value, "what is rounded")
    return _int(c, float_function(c.code, name, given) if given.kind.is_float else given)


for _function in (math.floor, math.ceil, math.trunc):
    stands_for(_function, strictly=True)(partial(_rounded, _function.__name__))
stands_for(round, strictly=True)(partial(_rounded, "roundeven"))


@stands_for(math.sqrt, strictly=True)
def _sqrt(c: Compiler, value: Value, /) -> Value:
    real = number(_real(FLOAT64, c, value), "a float")
    is_negative = arithmetic.compare(c.code, "<", real, constant(0))
    c.require(arithmetic.negation(c.code, is_negative), ValueError, "math domain error")
    return float_function(c.code, "sqrt", real)


def _on_floats(name: str, c: Compiler, /, *values: Value) -> Value:
    reals = [number(_real(FLOAT64, c, value), "a float") for value in values]
    if name != "fmod":
        return float_function(c.code, name, *reals)
    operands = ", ".join(float_operand(c.code, real, FLOAT64) for real in reals)
    return Number(FLOAT64, c.code.value(f"frem double {operands}"))


for _exact in (math.fabs, math.copysign, math.fmod):
    stands_for(_exact, strictly=True)(partial(_on_floats, _exact.__name__))


@stands_for(math.hypot, math.dist, np.hypot, strictly=True)
def _inexact(c: Compiler, /, *values: Value) -> NoReturn:
    raise RuleError(
        "hypot and dist round differently from one version of Python to another",
        "write math.sqrt(x * x + y * y)",
    )


@stands_for(range, strictly=True)
def _range(c: Compiler, /, *given: Value) -> Value:
    if not 1 <= len(given) <= 3:
        raise RuleError("range takes one to three arguments", "write range(start, stop, step)")
    ends = [checked.as_index(c, end, "an argument of range") for end in given]
    start, stop, step = (*([_ZERO] if len(ends) == 1 else []), *ends, constant(1, INT64))[:3]
    c.require(arithmetic.truth(c.code, step), ValueError, "range() arg 3 must not be zero")
    checked.operated(c, "-", stop, start)  # its length must fit too
    return sequences.range_series(c, start, stop, step)


def _extreme(symbol: str, general: Any, c: Compiler, /, *given: Value, **named: Value) -> Value:
    """Of two ints, it is known to be within their intervals."""
    ints = [checked.normal(c.code, n) for n in given if isinstance(n, Number)]
    if named or len(given) != 2 or [n.kind for n in ints] != [INT64, INT64]:
        return inline(c, general, given, named)
    return arithmetic.extreme(c.code, symbol, *ints)


stands_for(min, strictly=True, takes_none=True)(partial(_extreme, "<", iterating.least))
stands_for(max, strictly=True, takes_none=True)(partial(_extreme, ">", iterating.most))


@stands_for(ord, strictly=True)
def _ord(c: Compiler, text: Value, /) -> Value:
    codes: dict[Any, Any] = {t: ord(t) for t in symbols.choices(c, TEXT).values() if len(t) == 1}
    return lifted(c, ord(text.object)) if type(text) is Static else look_up(c, codes, text, None)
