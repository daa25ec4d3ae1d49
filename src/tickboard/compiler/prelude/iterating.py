"""The functions that go through any sequence: `sum`, `zip`, `itertools` and their kin."""

import copy
import functools
import itertools
import math
import operator
import sys
from collections import deque
from typing import Any

import numpy as np

from tickboard.compiler.prelude import lists, replaces
from tickboard.compiler.prelude.primitives import MISSING, each_part, names_of, rebuilt

# ruff: noqa: SIM110, UP028

__blames_callers__ = True

_COMPENSATES = sys.version_info >= (3, 12)
"""Whether Python's `sum` of floats keeps track of its rounding errors."""


@replaces(sum)
def total(items: Any, /, start: Any = 0) -> Any:
    error = 0.0
    for item in items:
        before, start = start, start + item
        if _COMPENSATES and isinstance(item, float):
            larger, smaller = (before, item) if abs(before) >= abs(item) else (item, before)
            error += float(larger) - start + smaller
    if _COMPENSATES and isinstance(start, float) and error != 0 and math.isfinite(error):
        return start + error
    return start


@replaces(any)
def any_of(items: Any, /) -> bool:
    for item in items:
        if item:
            return True
    return False


@replaces(all)
def all_of(items: Any, /) -> bool:
    for item in items:
        if not item:
            return False
    return True


@replaces(next)
def first(items: Any, default: Any = MISSING, /) -> Any:
    for item in items:
        return item
    if default is MISSING:
        raise StopIteration("there is no next item")
    return default


@replaces(iter)
def each(items: Any, /) -> Any:
    for item in items:
        yield item


def _best(given: Any, key: Any, default: Any, beats: Any) -> Any:
    if len(given) == 2 and key is None:
        return given[1] if beats(given[1], given[0]) else given[0]
    found, best, best_rank = False, None, None
    for item in given[0] if len(given) == 1 else given:
        rank = item if key is None else key(item)
        if not found or beats(rank, best_rank):
            found, best, best_rank = True, (item,), rank
    if found:
        return best[0]  # type: ignore[index]
    if default is MISSING:
        raise ValueError("min and max need at least one item")
    return default


@replaces(min)
def least(*given: Any, key: Any = None, default: Any = MISSING) -> Any:
    return _best(given, key, default, operator.lt)


@replaces(max)
def most(*given: Any, key: Any = None, default: Any = MISSING) -> Any:
    return _best(given, key, default, operator.gt)


replaces(min, starred=True)(least)
replaces(max, starred=True)(most)


@replaces(enumerate)
def numbered(iterable: Any, start: int = 0) -> Any:
    for item in iterable:
        yield start, item
        start += 1


@replaces(reversed)
def backward(items: Any, /) -> Any:
    for at in range(len(items) - 1, -1, -1):
        if at >= len(items):
            return
        yield items[at]


@replaces(zip)
def zipped(leader: Any, /, *others: Any, strict: bool = False) -> Any:
    if len(others) == 0:
        for item in leader:
            yield (item,)
        return
    rest, at = lists.indexed(others[0] if len(others) == 1 else zip(*others, strict=strict)), 0
    for item in leader:
        if at >= len(rest):
            if strict:
                raise ValueError("zip() arguments differ in length")
            return
        yield (item, rest[at]) if len(others) == 1 else (item, *rest[at])
        at += 1
    if strict and at < len(rest):
        raise ValueError("zip() arguments differ in length")


@replaces(zip, starred=True)
def columns(given: Any, strict: bool = False) -> Any:
    rows = lists.indexed(given)
    length = min([len(row) for row in rows], default=0)
    for at in range(length):
        yield tuple([row[at] for row in rows])
    if strict and any(len(row) != length for row in rows):
        raise ValueError("zip() arguments differ in length")


@replaces(map)
def mapped(function: Any, /, *sequences: Any) -> Any:
    for items in zip(*sequences, strict=False):
        yield function(*items)


@replaces(filter)
def filtered(function: Any, items: Any, /) -> Any:
    for item in items:
        if item if function is None else function(item):
            yield item


@replaces(itertools.chain, starred=True)
def flattened(sequences: Any, /) -> Any:
    for items in sequences:
        yield from items


@replaces(itertools.chain)
def chained(*sequences: Any) -> Any:
    return flattened(sequences)


@replaces(itertools.product)
def product(*factors: Any, repeat: int = 1) -> Any:
    return _product(_each_indexed(factors) * repeat)


def _each_indexed(factors: Any) -> Any:
    return (lists.indexed(factors[0]), *_each_indexed(factors[1:])) if len(factors) else ()


def _product(factors: Any) -> Any:
    if len(factors) == 0:
        yield ()
        return
    for item in factors[0]:
        for rest in _product(factors[1:]):
            yield item, *rest


@replaces(itertools.combinations)
def combinations(iterable: Any, r: int) -> Any:
    return _combinations(list(iterable), 0, r)


def _combinations(items: Any, start: int, count: int) -> Any:
    if count == 0:
        yield ()
        return
    for at in range(start, len(items)):
        for rest in _combinations(items, at + 1, count - 1):
            yield items[at], *rest


@replaces(itertools.permutations)
def permutations(iterable: Any, r: int | None = None) -> Any:
    return _permutations(list(iterable), (), len(iterable) if r is None else r)


def _permutations(items: Any, taken: Any, count: int) -> Any:
    if count == 0:
        yield ()
        return
    for at in range(len(items)):
        if at not in taken:
            for rest in _permutations(items, (*taken, at), count - 1):
                yield items[at], *rest


@replaces(itertools.pairwise)
def pairwise(items: Any, /) -> Any:
    before = None
    for item in items:
        if before is not None:
            yield before[0], item
        before = (item,)


@replaces(itertools.accumulate)
def accumulate(items: Any, func: Any = operator.add) -> Any:
    so_far = None
    for item in items:
        so_far = (item if so_far is None else func(so_far[0], item),)
        yield so_far[0]


@replaces(itertools.count)
def counting(start: int = 0, step: int = 1) -> Any:
    while True:
        yield start
        start += step


@replaces(itertools.islice)
def first_few(items: Any, count: int, /) -> Any:
    if count > 0:
        for item in items:
            yield item
            count -= 1
            if count == 0:
                return


@replaces(itertools.takewhile)
def as_long_as(test: Any, items: Any, /) -> Any:
    for item in items:
        if not test(item):
            return
        yield item


@replaces(functools.reduce)
def reduced(function: Any, items: Any, initial: Any = MISSING, /) -> Any:
    so_far = None if initial is MISSING else (initial,)
    for item in items:
        so_far = (item if so_far is None else function(so_far[0], item),)
    if so_far is None:
        raise TypeError("reduce() of empty iterable with no initial value")
    return so_far[0]


@replaces(operator.itemgetter)
def item_getter(key: Any, /) -> Any:
    return lambda holder: holder[key]


@replaces(operator.attrgetter)
def attribute_getter(name: str, /) -> Any:
    return lambda holder: getattr(holder, name)


@replaces(functools.partial)
def with_arguments(function: Any, /, *given: Any) -> Any:
    return lambda *others: function(*given, *others)


@replaces(copy.copy)
def shallow_copy(value: Any) -> Any:
    if value is None:
        return None
    if isinstance(value, list | dict | set | deque | np.ndarray):
        return value.copy()
    if isinstance(value, tuple) or not names_of(value):
        return value
    return rebuilt(type(value), lambda name: getattr(value, name), names_of(value))


@replaces(copy.deepcopy)
def deep_copy(value: Any) -> Any:
    if value is None:
        return None
    if isinstance(value, list):
        return [deep_copy(item) for item in value]
    if isinstance(value, np.ndarray):
        return value.copy()
    if names_of(value):
        return rebuilt(type(value), lambda name: deep_copy(getattr(value, name)), names_of(value))
    return each_part(value, deep_copy) if isinstance(value, tuple) else value
