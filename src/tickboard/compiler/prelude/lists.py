"""The methods and operators of lists and tuples, with `heapq` and `bisect`."""

import bisect
import heapq
from typing import Any

import numpy as np

from tickboard.compiler.prelude import large, replaces
from tickboard.compiler.prelude.primitives import (
    is_indexed,
    peek,
    poke,
    push,
    resize,
    room_for,
    will_change,
    with_room,
)

# ruff: noqa: SIM110, SIM113

__blames_callers__ = True

_MOST_GUESSED = 1024
_RUN = 16
"""Sorting puts so many items at a time in order by insertion, and then merges them."""


def _fresh(model: Any, room: Any) -> Any:
    return with_room(room, list if isinstance(model, list) else tuple)


@replaces(list)
def new_list(items: Any = (), /) -> Any:
    return collected(items, list)


def collected(items: Any, python: type) -> Any:
    result = with_room(room_for(items), python)
    for item in items:
        if is_indexed(items):
            push(result, item)
        else:
            list.append(result, item)
    return result


def comprehended(items: Any, source: Any) -> Any:
    result = with_room(min(room_for(source), _MOST_GUESSED))
    for item in items:
        result.append(item)
    return result


def indexed(items: Any) -> Any:
    return items if is_indexed(items) else new_list(items)


def joined(left: Any, right: Any) -> Any:
    result = _fresh(left, len(left) + len(right))
    for item in left:
        push(result, item)
    for item in right:
        push(result, item)
    return result


def repeated(items: Any, times: int) -> Any:
    result = _fresh(items, np.int64(len(items)) * max(times, 0))
    for _ in range(times if len(items) else 0):
        for item in items:
            push(result, item)
    return result


def same_items(left: Any, right: Any) -> bool:
    if len(left) != len(right):
        return False
    at = 0
    for item in left:
        if at < len(right) and item != right[at]:
            return False
        at += 1
    return True


def are_ordered(left: Any, right: Any, test: Any) -> Any:
    for at in range(min(len(left), len(right))):
        if left[at] != right[at]:
            return test(left[at], right[at])
    return test(len(left), len(right))


def contains(items: Any, wanted: Any) -> bool:
    for item in items:
        if item == wanted:
            return True
    return False


def span(length: int, part: slice) -> range:
    """The indexes that a slice picks."""
    step = 1 if part.step is None else part.step
    if step == 0:
        raise ValueError("slice step cannot be zero")
    low, high = (0, length) if step > 0 else (-1, length - 1)
    start = (low if step > 0 else high) if part.start is None else _within(part.start, length, low)
    stop = (high if step > 0 else low) if part.stop is None else _within(part.stop, length, low)
    return range(min(start, high), min(stop, high), step)


def _within(index: int, length: int, low: int) -> int:
    return max(index + length, low) if index < 0 else index


def sliced(items: Any, part: slice) -> Any:
    picked = span(len(items), part)
    result = _fresh(items, len(picked))
    for at in picked:
        push(result, peek(items, at))
    return result


def set_slice(items: Any, part: slice, given: Any) -> None:
    new, picked = new_list(given), span(len(items), part)
    will_change(items)
    if part.step is None or part.step == 1:
        start = 0 if part.start is None else min(_within(part.start, len(items), 0), len(items))
        tail = items[start + len(picked) :]
        resize(items, start)
        extend(items, new)
        extend(items, tail)
    elif len(new) != len(picked):
        raise ValueError(f"a slice of {len(picked)} items can't take {len(new)}")
    else:
        for count, at in enumerate(picked):
            poke(items, at, peek(new, count))


def delete(items: Any, key: Any) -> None:
    if not isinstance(key, slice):
        pop(items, key)
        return
    picked = span(len(items), key)
    for count in range(len(picked)):
        pop(items, picked[count] if picked[0] > picked[-1] else picked[-1 - count])


def extend(items: Any, more: Any, /) -> None:
    if is_indexed(more):
        left = len(more)  # it may be the list itself
        for item in more:
            if left == 0:
                break
            items.append(item)
            left -= 1
    else:
        for item in more:
            items.append(item)


def repeat(items: Any, times: int) -> None:
    items[:] = items * times


def pop(items: Any, index: int = -1, /) -> Any:
    if not items:
        raise IndexError("pop from empty list")
    item, last = items[index], len(items) - 1
    will_change(items)
    for at in range(index + len(items) if index < 0 else index, last):
        poke(items, at, peek(items, at + 1))
    resize(items, last)
    return item


def insert(items: Any, index: int, item: Any, /) -> None:
    place = min(_within(index, len(items), 0), len(items))
    items.append(item)
    for at in range(len(items) - 1, place, -1):
        poke(items, at, peek(items, at - 1))
    poke(items, place, item)


def remove(items: Any, wanted: Any, /) -> None:
    pop(items, index(items, wanted))


def index(items: Any, wanted: Any, start: int = 0, stop: int | None = None, /) -> int:
    for at in span(len(items), slice(start, stop, None)):
        if items[at] == wanted:
            return at
    raise ValueError("the item is not in the list")


def count(items: Any, wanted: Any, /) -> int:
    total = 0
    for item in items:
        total += item == wanted
    return total


def clear(items: Any) -> None:
    will_change(items)
    resize(items, 0)


def reverse(items: Any) -> None:
    will_change(items)
    for at in range(len(items) // 2):
        other, item = len(items) - 1 - at, peek(items, at)
        poke(items, at, peek(items, other))
        poke(items, other, item)


def sort(items: Any, /, *, key: Any = None, reverse: bool = False) -> None:
    will_change(items)
    entries = items if key is None else [(key(item), item) for item in items]
    if reverse:  # so that equal items keep their order
        entries.reverse()
    _sort(entries, key is not None)
    if reverse:
        entries.reverse()
    if key is not None:
        for at in range(min(len(items), len(entries))):
            poke(items, at, peek(entries, at)[1])


def _is_before(one: Any, other: Any, has_keys: bool) -> bool:
    return bool(one[0] < other[0] if has_keys else one < other)


@large
def _sort(items: Any, has_keys: bool) -> None:
    length, width = len(items), _RUN
    for end in range(1, length):
        item, at = peek(items, end), end
        while at % _RUN and _is_before(item, peek(items, at - 1), has_keys):
            poke(items, at, peek(items, at - 1))
            at -= 1
        poke(items, at, item)
    while width < length:
        old = new_list(items)
        for start in range(0, length, 2 * width):
            middle, end = min(start + width, length), min(start + 2 * width, length)
            left, right = start, middle
            for at in range(start, end):
                if left == middle or (
                    right < end and _is_before(peek(old, right), peek(old, left), has_keys)
                ):
                    poke(items, at, peek(old, right))
                    right += 1
                else:
                    poke(items, at, peek(old, left))
                    left += 1
        width *= 2


@replaces(sorted)
def in_order(items: Any, /, *, key: Any = None, reverse: bool = False) -> Any:
    result = new_list(items)
    sort(result, key=key, reverse=reverse)
    return result


READERS = {"count": count, "index": index, "copy": new_list}
CHANGERS = {f.__name__: f for f in (extend, pop, insert, remove, clear, reverse, sort)}


# A heap's list is there for all to see, so items end up just where Python would put them.


def _rise(heap: Any, item: Any, at: int, top: int) -> None:
    while at > top and item < peek(heap, at - 1 >> 1):
        poke(heap, at, peek(heap, at - 1 >> 1))
        at = at - 1 >> 1
    poke(heap, at, item)


@large
def _settle(heap: Any, item: Any, top: int) -> None:
    """Put an item in place of the one at `top`: the gap sinks to a leaf, and the item rises."""
    will_change(heap)
    at = top
    while (child := 2 * at + 1) < len(heap):
        if child + 1 < len(heap) and not peek(heap, child) < peek(heap, child + 1):
            child += 1
        poke(heap, at, peek(heap, child))
        at = child
    _rise(heap, item, at, top)


@replaces(heapq.heappush)
def heappush(heap: Any, item: Any, /) -> None:
    heap.append(item)
    _rise(heap, peek(heap, len(heap) - 1), len(heap) - 1, 0)


@replaces(heapq.heappop)
def heappop(heap: Any, /) -> Any:
    last = heap.pop()
    return heapreplace(heap, last) if heap else last


@replaces(heapq.heapreplace)
def heapreplace(heap: Any, item: Any, /) -> Any:
    will_change(heap)
    least = heap[0]
    _settle(heap, item, 0)
    return least


@replaces(heapq.heappushpop)
def heappushpop(heap: Any, item: Any, /) -> Any:
    return heapreplace(heap, item) if heap and heap[0] < item else item


@replaces(heapq.heapify)
def heapify(heap: Any, /) -> None:
    will_change(heap)
    for at in range(len(heap) // 2 - 1, -1, -1):
        _settle(heap, peek(heap, at), at)


@replaces(heapq.nsmallest)
def nsmallest(n: int, iterable: Any, key: Any = None) -> Any:
    return in_order(iterable, key=key)[: max(n, 0)]


@replaces(heapq.nlargest)
def nlargest(n: int, iterable: Any, key: Any = None) -> Any:
    return in_order(iterable, key=key, reverse=True)[: max(n, 0)]


def _bisect(items: Any, low: int, high: int | None, goes_before: Any) -> int:
    high = len(items) if high is None else high
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if goes_before(items[middle]) else (middle + 1, high)
    return low


@replaces(bisect.bisect_left)
def bisect_left(a: Any, x: Any, lo: int = 0, hi: int | None = None) -> int:
    return _bisect(a, lo, hi, lambda item: not item < x)


@replaces(bisect.bisect_right)
def bisect_right(a: Any, x: Any, lo: int = 0, hi: int | None = None) -> int:
    return _bisect(a, lo, hi, lambda item: x < item)


@replaces(bisect.insort)
def insort(a: Any, x: Any) -> None:
    a.insert(bisect_right(a, x), x)
