"""Functions that give the same bits on every machine, in rules and in plain Python.

The transcendentals use only IEEE's exact operations, at 64 bits, and round once to 32.
"""

import math
from typing import Any

import numpy as np

__blames_callers__ = True

_LOW_32_BITS = 0xFFFFFFFF
_LN2 = 0.6931471805599453
_SERIES_TERMS = 12
_LARGEST_EXPONENT = 128.0  # beyond this, exp leaves a 32-bit float's range


def trunc_div(dividend: Any, divisor: Any) -> Any:
    """Integer division toward zero, as in C: `trunc_div(-7, 2)` is -3. A zero divisor gives 0."""
    if divisor == 0:
        return 0
    inexact = dividend % divisor != 0
    return dividend // divisor + (inexact and (dividend < 0) != (divisor < 0))


def trunc_mod(dividend: Any, divisor: Any) -> Any:
    """The remainder of `trunc_div`, which has the dividend's sign."""
    return dividend - trunc_div(dividend, divisor) * divisor if divisor != 0 else 0


def clamp(value: Any, low: Any, high: Any) -> Any:
    """The value, held between `low` and `high`. A vector is clamped part by part."""
    if not isinstance(value, tuple):
        return min(max(value, low), high)
    lows, highs = (end if isinstance(end, tuple) else (end,) * len(value) for end in (low, high))
    parts = [clamp(*ends) for ends in zip(value, lows, highs, strict=True)]
    return type(value)(0) + parts  # type: ignore[arg-type, operator]


def lerp(start: Any, end: Any, share: Any) -> Any:
    """Linear interpolation: `start` when `share` is 0, and `end` when it is 1."""
    return start + (end - start) * share


def noise(*keys: Any) -> int:
    """31 well-mixed bits from integers and integer vectors, as in `noise(at, clock.tick)`."""
    bits = 0x9E3779B9
    for key in keys:
        for part in key if isinstance(key, tuple) else (key,):
            bits = _stir(bits, int(part))
    return bits >> 1 & 0x7FFFFFFF


def _stir(bits: int, key: int) -> int:
    bits = (bits ^ key) * 0x7FEB352D & _LOW_32_BITS
    bits = (bits ^ bits >> 15) * 0x2C1B3C6D & _LOW_32_BITS
    return (bits ^ bits >> 16) + 0x61C88647 & _LOW_32_BITS


def sin(radians: Any) -> float:
    """The sine, with the same bits on every machine."""
    return _rounded(_sine_of_turns(np.float64(radians) / math.tau))


def cos(radians: Any) -> float:
    """The cosine, with the same bits on every machine."""
    return _rounded(_sine_of_turns(np.float64(radians) / math.tau + 0.25))


def tan(radians: Any) -> float:
    """The tangent, with the same bits on every machine."""
    turns = np.float64(radians) / math.tau
    return _rounded(_sine_of_turns(turns) / _sine_of_turns(turns + 0.25))


def _sine_of_turns(turns: Any) -> Any:
    halves = np.rint(turns * 2)
    angle = (turns - halves / 2) * math.tau
    total = np.float64(1)
    for n in (16, 14, 12, 10, 8, 6, 4, 2):
        total = 1 - total * angle * angle * (1 / (n * (n + 1)))
    return angle * total if np.floor(halves / 2) * 2 == halves else 0 - angle * total


def atan2(y: Any, x: Any) -> float:
    """The angle of the point (x, y), from -pi to pi."""
    across, up = abs(np.float64(x)), abs(np.float64(y))
    if across == 0 and up == 0:
        return 0.0
    slope = min(across, up) / max(across, up)
    half = slope / (1 + np.sqrt(1 + slope * slope))
    angle = 2 * _odd_series(half, -half * half)
    angle = math.pi / 2 - angle if up > across else angle
    angle = math.pi - angle if x < 0 else angle
    return _rounded(-angle if y < 0 else angle)


def exp(power: Any) -> float:
    """e to this power, with the same bits on every machine."""
    small = clamp(np.float64(power), -_LARGEST_EXPONENT, _LARGEST_EXPONENT) / 256
    total = np.float64(1)
    for n in range(_SERIES_TERMS, 0, -1):
        total = 1 + total * small / n
    for _ in range(8):
        total *= total
    return _rounded(total)


def log(number: Any) -> float:
    """The natural logarithm; minus infinity for zero and below."""
    rest, doublings = np.float64(number), 0
    if not 0 < rest < math.inf:
        return -math.inf if rest <= 0 else _rounded(rest)
    while rest > 1.5:
        rest, doublings = rest / 2, doublings + 1
    while rest < 0.75:
        rest, doublings = rest * 2, doublings - 1
    ratio = (rest - 1) / (rest + 1)
    return _rounded(2 * _odd_series(ratio, ratio * ratio) + np.float64(doublings) * _LN2)


def _odd_series(first: Any, factor: Any) -> Any:
    """first * (1 + factor / 3 + factor ** 2 / 5 + ...)"""
    total = np.float64(0)
    for n in range(_SERIES_TERMS, -1, -1):
        total = total * factor + 1 / np.float64(2 * n + 1)
    return first * total


def _rounded(number: Any) -> float:
    return float(np.float32(number))
