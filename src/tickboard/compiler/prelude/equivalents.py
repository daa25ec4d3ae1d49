"""Functions of Python's library, written in the Python that compiles."""

import math
from typing import Any

import numpy as np

__blames_callers__ = True


def call(function: Any, *arguments: Any) -> Any:
    return function(*arguments)


def nothing() -> None:
    pass


def whole_power(base: Any, exponent: Any) -> Any:
    result, left = base * 0 + 1, abs(exponent)
    while left > 0:
        if left % 2:
            result *= base
        base, left = base * base, left // 2
    if exponent >= 0:
        return result
    return 1 / result if isinstance(result, float) else 1 // result


def gcd(*numbers: Any) -> Any:
    result = 0
    for number in numbers:
        while number:
            result, number = number, result % number
    return abs(result)


def lcm(*numbers: Any) -> Any:
    result = 1
    for number in numbers:
        result = abs(result // gcd(result, number) * number)
    return result


def isqrt(number: Any) -> Any:
    root = np.int64(np.sqrt(np.float64(number)))  # at most one too large
    return root - (root > number // root)


def prod(items: Any, /, *, start: Any = 1) -> Any:
    for item in items:
        start = start * item
    return start


def hypot(*sides: Any) -> Any:
    return math.sqrt(sum(np.float64(side) ** 2 for side in sides))


def dist(first: Any, second: Any, /) -> Any:
    return hypot(*[np.float64(a) - b for a, b in zip(first, second, strict=True)])


def isclose(a: Any, b: Any, *, rel_tol: Any = 1e-9, abs_tol: Any = 0.0) -> bool:
    allowed = max(rel_tol * max(abs(a), abs(b)), abs_tol)
    return bool(a == b or abs(a - b) <= allowed < math.inf)


def mapped(function: Any, /, *sequences: Any) -> Any:
    return [function(*items) for items in zip(*sequences, strict=False)]


def filtered(function: Any, items: Any, /) -> Any:
    return [item for item in items if (item if function is None else function(item))]


def count(items: Any, wanted: Any, /) -> Any:
    return sum(item == wanted for item in items)


def index(items: Any, wanted: Any, /) -> Any:
    """Rules have no exceptions, so an item that is missing gives -1."""
    found = -1
    for position, item in zip(reversed(range(len(items))), reversed(items), strict=True):
        found = position if item == wanted else found
    return found
