"""As much of NumPy's arrays as observations and tables need."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from tickboard.compiler.prelude import lists, replaces
from tickboard.compiler.prelude.primitives import (
    each_part,
    peek,
    poke,
    refuse,
    resize,
    some_item,
    will_change,
    with_room,
)

__blames_callers__ = True

_DTYPES: dict[Any, Any] = {float: np.float64, int: np.int64, bool: np.bool_} | {
    name: np.dtype(name).type for name in ("float32", "float64", "int8", "uint8", "int32", "int64")
}


@dataclass(frozen=True)
class Array:
    """A view of a list. How many axes it has, and its dtype, are known while compiling."""

    stands_for: ClassVar[Any] = np.ndarray

    data: Any
    start: int
    shape: tuple[int, ...]
    steps: tuple[int, ...]
    dtype: Any

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def T(self) -> "Array":  # noqa: N802
        return Array(self.data, self.start, self.shape[::-1], self.steps[::-1], self.dtype)

    def transpose(self, *axes: Any) -> "Array":
        if len(axes) == 0:
            return self.T
        order = _as_tuple(axes[0]) if len(axes) == 1 else axes
        shape = each_part(order, lambda axis: self.shape[axis])
        steps = each_part(order, lambda axis: self.steps[axis])
        return Array(self.data, self.start, shape, steps, self.dtype)

    def places(self) -> Any:
        """Where each element is in `data`, in order."""
        return _places(self.start, self.shape, self.steps)

    @property
    def flat(self) -> Any:
        return (peek(self.data, at) for at in self.places())

    def _view(self, key: Any) -> "Array":
        start, shape, steps = _picked(self.start, self.shape, self.steps, _as_tuple(key))
        return Array(self.data, start, shape, steps, self.dtype)

    def __getitem__(self, key: Any) -> Any:
        view = self._view(key)
        return view if len(view.shape) else peek(self.data, view.start)

    def __setitem__(self, key: Any, value: Any) -> None:
        will_change(self.data)
        if isinstance(key, list):
            for index in key:
                self[index] = value
        elif isinstance(key, Array):
            for at, is_picked in zip(self.places(), key.flat, strict=True):
                if is_picked:
                    poke(self.data, at, self.dtype(value))
        else:
            self._view(key).fill(value)

    def fill(self, value: Any) -> None:
        will_change(self.data)
        if not _has_items(value):
            for at in self.places():
                poke(self.data, at, self.dtype(value))
            return
        source = array(value, self.dtype)
        if self.shape[len(self.shape) - len(source.shape) :] != source.shape:
            raise ValueError("the arrays differ in shape")
        for count, at in enumerate(self.places()):
            poke(self.data, at, peek(source.data, count % len(source.data)))

    def __len__(self) -> int:
        return self.shape[0]

    def __iter__(self) -> Any:
        return (self[at] for at in range(self.shape[0]))

    def astype(self, dtype: Any, copy: bool = True) -> "Array":
        return _dense(self.flat, self.shape, dtype)

    def copy(self) -> "Array":
        return self.astype(self.dtype)

    def reshape(self, *sides: Any) -> "Array":
        asked = _as_tuple(sides[0]) if len(sides) == 1 else sides
        rest = self.size // abs(math.prod(asked))
        shape = each_part(asked, lambda side: rest if side < 0 else side)
        if math.prod(shape) != self.size:
            raise ValueError("the new shape doesn't fit the array")
        whole = self if self.steps == _steps_of(self.shape) else self.copy()
        return Array(whole.data, whole.start, shape, _steps_of(shape), self.dtype)

    def ravel(self) -> "Array":
        return self.reshape(self.size)

    def flatten(self) -> "Array":
        return self.copy().ravel()

    def tolist(self) -> Any:
        return [part.tolist() if len(self.shape) > 1 else _plain(part) for part in self]

    def sum(self) -> Any:
        if self.dtype in (np.float32, np.float64):
            refuse("NumPy adds floats in an order of its own", "use sum(...) of a list")
        return sum(map(int, self.flat))

    def any(self) -> bool:
        return any(self.flat)

    def all(self) -> bool:
        return all(self.flat)

    def max(self) -> Any:
        return max(self.flat)

    def min(self) -> Any:
        return min(self.flat)

    def __bool__(self) -> bool:
        refuse("an array is neither true nor false", "use its any() or all()")

    def __neg__(self) -> "Array":
        return _dense((-item for item in self.flat), self.shape, self.dtype)

    def __invert__(self) -> "Array":
        flipped = (not item if self.dtype is np.bool_ else ~item for item in self.flat)
        return _dense(flipped, self.shape, self.dtype)


def each_pair(operation: Any, left: Any, right: Any) -> Array:
    """An operator, on two arrays of one shape or on an array and a number."""
    model = left if isinstance(left, Array) else right
    if isinstance(left, Array) and isinstance(right, Array) and left.shape != right.shape:
        raise ValueError("the arrays differ in shape")
    first = left.copy() if isinstance(left, Array) else left
    second = right.copy() if isinstance(right, Array) else right
    dtype = type(operation(_one(first), _one(second)))
    items = (operation(_at(first, at), _at(second, at)) for at in range(model.size))
    return _dense(items, model.shape, dtype)


def _one(operand: Any) -> Any:
    return operand.dtype(1) if isinstance(operand, Array) else type(operand)(1)


def _at(operand: Any, at: int) -> Any:
    return peek(operand.data, at) if isinstance(operand, Array) else operand


def _plain(number: Any) -> Any:
    return number if isinstance(number, bool | float) else int(number)


def _as_tuple(given: Any) -> Any:
    return given if isinstance(given, tuple) else (given,)


def _has_items(value: Any) -> bool:
    return isinstance(value, list | tuple | range | Array)


def _steps_of(shape: Any) -> Any:
    return (math.prod(shape[1:]), *_steps_of(shape[1:])) if len(shape) else ()


def _places(start: int, shape: Any, steps: Any) -> Any:
    if len(shape) == 0:
        yield start
        return
    for index in range(shape[0]):
        yield from _places(start + index * steps[0], shape[1:], steps[1:])


def _picked(start: int, shape: Any, steps: Any, keys: Any) -> Any:
    if len(keys) == 0:
        return start, shape, steps
    key, side = keys[0], shape[0]
    start, others, strides = _picked(start, shape[1:], steps[1:], keys[1:])
    if isinstance(key, slice):
        span, step = lists.span(side, key), 1 if key.step is None else key.step
        first = span[0] if len(span) else 0
        return start + first * steps[0], (len(span), *others), (steps[0] * step, *strides)
    if isinstance(key, bool) or not isinstance(key, int | np.integer):
        refuse("an array in a rule takes ints and slices as indexes", "write a loop")
    if not -side <= key < side:
        raise IndexError(f"the index {key} is out of range for an axis of size {side}")
    return start + (int(key) + side if key < 0 else int(key)) * steps[0], others, strides


def _dense(items: Any, shape: Any, dtype: Any) -> Array:
    stored: Any = _DTYPES.get(dtype, dtype)
    if min((0, *shape)) < 0:
        raise ValueError("negative dimensions are not allowed")
    data, size = with_room(math.prod(shape)), math.prod(shape)
    resize(data, size)
    count = 0
    for item in items:
        if count < size:
            poke(data, count, stored(item))
        count += 1
    if count != size:
        raise ValueError("the lists of an array differ in length")
    return Array(data, 0, shape, _steps_of(shape), stored)


@replaces(np.full)
def full(shape: Any, fill_value: Any, dtype: Any = None) -> Array:
    sides = tuple(shape) if isinstance(shape, list) else _as_tuple(shape)
    items = (fill_value for _ in range(math.prod(sides)))
    return _dense(items, sides, type(fill_value) if dtype is None else dtype)


@replaces(np.zeros, np.empty)
def zeros(shape: Any, dtype: Any = float) -> Array:
    return full(shape, 0, dtype)


@replaces(np.ones)
def ones(shape: Any, dtype: Any = float) -> Array:
    return full(shape, 1, dtype)


@replaces(np.zeros_like)
def zeros_like(model: Any, dtype: Any = None) -> Array:
    return full(model.shape, 0, model.dtype if dtype is None else dtype)


def _shape_of(items: Any) -> Any:
    if isinstance(items, Array):
        return items.shape
    return (len(items), *_shape_of(items[0])) if _nests(items) else (len(items),)


def _nests(items: Any) -> bool:
    return _has_items(some_item(items))


def leaves(items: Any) -> Any:
    """The numbers in an array, or in nested lists."""
    if isinstance(items, Array):
        yield from items.flat
    elif _has_items(items):
        for item in items:
            yield from leaves(item)
    else:
        yield items


def _dtype_of(items: Any) -> Any:
    if isinstance(items, Array):
        return items.dtype
    return _dtype_of(some_item(items)) if _has_items(items) else type(items)


@replaces(np.array, np.asarray, np.stack)
def array(items: Any, dtype: Any = None) -> Array:
    return _dense(leaves(items), _shape_of(items), _dtype_of(items) if dtype is None else dtype)


@replaces(np.fromiter)
def from_items(items: Any, dtype: Any) -> Array:
    return array(list(items), dtype)


@replaces(np.concatenate, np.hstack)
def concatenate(parts: Any, dtype: Any = None) -> Array:
    length, zero = 0, False
    for part in parts:
        length, zero = length + len(part), zero + _dtype_of(part)(0)
    shape = (length, *_shape_of(parts[0])[1:])
    return _dense(leaves(parts), shape, type(zero) if dtype is None else dtype)


@replaces(np.eye)
def eye(size: int, dtype: Any = float) -> Array:
    return _dense((at % (size + 1) == 0 for at in range(size * size)), (size, size), dtype)


def constant_array(given: Any) -> Array:
    data = list(given.ravel()) if given.dtype.kind != "b" else given.ravel().tolist()
    return Array(data, 0, given.shape, _steps_of(given.shape), given.dtype.type)
