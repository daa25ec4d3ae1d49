"""Logarithms, powers and random numbers that, unlike the C library's, are the same everywhere."""

import math

import numpy as np

from tickboard.core.intrinsics import leading_zeros
from tickboard.core.kernel import kernel
from tickboard.core.pcg import mix
from tickboard.core.records import U64, i64, u64

_LN_2 = 0.6931471805599453
_MANTISSA_BITS, _EXPONENT_BIAS = 52, 1023
_LEAST_POWER = -700.0
_LOG_SERIES = tuple(2 / odd for odd in range(17, 0, -2))
_EXP_SERIES = tuple(1 / math.factorial(order) for order in range(10, -1, -1))


@kernel.inline
def below(bits: U64, bound: int) -> int:
    return i64((bits >> u64(32)) * u64(bound) >> u64(32))


@kernel.inline
def rough_log(number: int) -> float:
    """Within 0.06."""
    power: int = 63 - leading_zeros(u64(number))
    return _LN_2 * (power - 1 + number / (1 << power))


@kernel.inline
def _power_of_two(power: int) -> float:
    return float(np.int64(power + _EXPONENT_BIAS << _MANTISSA_BITS).view(np.float64))


@kernel.inline
def _polynomial(coefficients: tuple[float, ...], x: float) -> float:
    total = 0.0
    for coefficient in coefficients:
        total = total * x + coefficient
    return total


@kernel
def log(x: float) -> float:
    """To 12 digits, from 1e-300 to 1e300."""
    power = (i64(np.float64(x * math.sqrt(2)).view(np.int64)) >> _MANTISSA_BITS) - _EXPONENT_BIAS
    near_one = x * _power_of_two(-power)
    ratio = (near_one - 1) / (near_one + 1)
    return power * _LN_2 + ratio * _polynomial(_LOG_SERIES, ratio * ratio)


@kernel
def exp(x: float) -> float:
    """To 12 digits, up to 700."""
    if not x > _LEAST_POWER:
        return 0.0
    power = math.floor(x / _LN_2 + 0.5)
    return _power_of_two(power) * _polynomial(_EXP_SERIES, x - power * _LN_2)


@kernel.inline
def uniform(seed: U64, index: int) -> float:
    """Strictly between 0 and 1."""
    return (i64(mix(seed, index) >> u64(64 - _MANTISSA_BITS)) + 0.5) * _power_of_two(
        -_MANTISSA_BITS
    )


@kernel.inline
def gumbel(seed: U64, index: int) -> float:
    return -log(-log(uniform(seed, index)))


@kernel
def log_of_gamma_draw(seed: U64, shape: float) -> float:
    """By Marsaglia and Tsang's method, in logarithms, as small shapes give tiny numbers."""
    d, draws = shape + 2 / 3, 0  # a draw for `shape + 1`, which the last line brings down
    while True:
        x, y = 2 * uniform(seed, draws + 1) - 1, 2 * uniform(seed, draws + 2) - 1
        draws += 3
        square = x * x + y * y
        if square >= 1:
            continue
        normal = x * math.sqrt(-2 * log(square) / square)
        root = 1 + normal / math.sqrt(9 * d)
        cube = root * root * root
        if root > 0 and log(uniform(seed, draws)) < normal * normal / 2 + d * (
            1 - cube + log(cube)
        ):
            return log(d * cube) + log(uniform(seed, 0)) / shape
