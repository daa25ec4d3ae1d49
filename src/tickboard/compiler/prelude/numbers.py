"""Python's arithmetic, where it takes more than one instruction."""

import math
from typing import Any

import numpy as np

from tickboard.compiler.prelude import large, replaces
from tickboard.compiler.prelude.primitives import unsigned

__blames_callers__ = True

_EXACT = 2**53
_LONG_ENOUGH = 2**55


def remainder(left: float, right: float) -> float:
    if right == 0:
        raise ZeroDivisionError("division by zero")
    rest = math.fmod(left, right)
    if rest == 0:
        return math.copysign(0.0, right)
    return rest + right if (rest < 0) != (right < 0) else rest


def floored(left: float, right: float) -> float:
    if right == 0:
        raise ZeroDivisionError("division by zero")
    rest = math.fmod(left, right)
    nearly = (left - rest) / right
    if rest != 0 and (rest < 0) != (right < 0):
        nearly -= 1.0
    return math.copysign(0.0, left / right) if nearly == 0 else float(np.rint(nearly))


def quotient(left: int, right: int) -> float:
    if -_EXACT <= left <= _EXACT and -_EXACT <= right <= _EXACT:
        return float(left) / right
    return _long_quotient(left, right)


@large
def _long_quotient(left: int, right: int) -> float:
    """Long division, to two more bits than a float has, so that it is rounded only once."""
    if left == 0 or right == 0:
        return float(left) / right
    top, bottom = _size(left), _size(right)
    whole, rest, scale = top // bottom, top % bottom, 1.0
    while whole < _LONG_ENOUGH:
        fits = rest >= bottom - rest
        whole, rest = whole * 2 + fits, rest - (bottom - rest) if fits else rest * 2
        scale /= 2
    size = float(whole | (rest != 0)) * scale
    return -size if (left < 0) != (right < 0) else size


def _size(number: int) -> Any:
    return -unsigned(number) if number < 0 else unsigned(number)


def power(base: Any, exponent: Any) -> Any:
    if exponent < 0:
        raise ValueError("an int to a negative power would be a float; divide instead")
    result = base * 0 + 1
    while exponent:
        if exponent & 1:
            result *= base
        exponent >>= 1
        if exponent:
            base *= base
    return result


@replaces(math.isqrt)
def isqrt(number: int) -> int:
    if number < 0:
        raise ValueError("isqrt() argument must be nonnegative")
    root = int(math.sqrt(number))  # at most one too large
    return root - (root > 0 and root > number // root)


@replaces(math.comb)
def comb(count: int, chosen: int) -> int:
    if count < 0 or chosen < 0:
        raise ValueError("comb() arguments must be nonnegative")
    result = int(chosen <= count)
    for taken in range(min(chosen, count - chosen)):
        result = result * (count - taken) // (taken + 1)
    return result


@replaces(math.factorial)
def factorial(count: int) -> int:
    if count < 0:
        raise ValueError("factorial() not defined for negative values")
    return math.prod(range(2, count + 1))
