"""What the prelude is built on. The compiler has code of its own for each, with no checks.

Those that have a body here also run as Python, to lay out constant dicts and sets.
"""

from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

__blames_callers__ = True

MISSING: Any = object()
"""An argument that was not given."""
UNFILLED: Any = object()


def with_room(count: int, python: type = list) -> Any:
    """An empty list, or a tuple to be filled, that `push` can add so many items to."""
    return []


def push(items: Any, item: Any) -> None:
    items.append(item)


def peek(items: Any, index: int) -> Any:
    return items[index]


def poke(items: Any, index: int, item: Any) -> None:
    items[index] = item


def resize(items: Any, length: int) -> None:
    """New items hold nothing, and must not be read before they are poked."""
    items[length:] = [UNFILLED] * (length - len(items))


def will_change(items: Any) -> None:
    """Raise if a list is a constant."""


def unsigned(number: Any) -> Any:
    """The low 64 bits of a whole number, or of what stands for an enum or text, as a uint64."""
    return np.uint64(number % 2**64)


def signed(number: Any) -> int:
    """The low bits of a whole number, as an int."""
    return int(np.uint64(number).astype(np.int64))


def bits_of_float(number: float) -> Any:
    raise NotImplementedError


def high_product(first: Any, second: Any) -> Any:
    """The upper 64 bits of the product of two uint64s."""
    raise NotImplementedError


def room_for(items: Any) -> int:
    """The length of a sequence, or a guess for anything else."""
    raise NotImplementedError


def is_indexed(items: Any) -> bool:
    """Whether it is a list, a tuple or a range."""
    raise NotImplementedError


def is_value(thing: Any) -> bool:
    """Whether it is a tuple or a frozen record, and so can't change."""
    raise NotImplementedError


def some_item(items: Any) -> Any:
    """A value of the type of a sequence's items, for its type alone."""
    raise NotImplementedError


def names_of(record: Any) -> tuple[str, ...]:
    """Those of an object's fields; none for anything else."""
    return ()


def rebuilt(python: type, values: Callable[[str], Any], names: tuple[str, ...]) -> Any:
    """An instance with `values(name)` in each field, made without its constructor."""
    raise NotImplementedError


def each_part(items: tuple[Any, ...], change: Callable[[Any], Any]) -> Any:
    """The tuple of each item changed. Unlike in a comprehension, they may differ in type."""
    raise NotImplementedError


def refuse(reason: str, remedy: str) -> NoReturn:
    """Refuse the rule, if the compiler gets here."""
    raise NotImplementedError
