"""Checks on values from outside. Kernels trust what they get, so everything passes through here."""

import difflib
import operator
import reprlib
from collections.abc import Collection, Iterable, Mapping
from typing import Any, TypeVar

from tickboard.core.errors import InvalidArgument

T = TypeVar("T")

U32_MAX = 2**32 - 1
U64_MAX = 2**64 - 1
_MOST_NAMES_LISTED = 24

_brief = reprlib.Repr()
_brief.maxstring = _brief.maxother = 60


def quoted(value: object) -> str:
    """`repr(value)`, cut short enough for a message."""
    return _brief.repr(value)


def check_int(what: str, value: Any, low: int, high: int) -> int:
    """`value` as a plain int from `low` to `high`, both included."""
    try:
        number = operator.index(value)
    except TypeError:
        raise InvalidArgument(f"{what} must be a whole number, not {quoted(value)}") from None
    if not low <= number <= high:
        raise InvalidArgument(f"{what} must be from {low} to {high}, not {quoted(number)}")
    return number


def check_seed(seed: Any) -> int:
    return check_int("the seed", seed, 0, U64_MAX)


def check_type(what: str, value: Any, kind: type[T]) -> T:
    if not isinstance(value, kind):
        raise InvalidArgument(f"{what} must be of type {kind.__name__}, not {quoted(value)}")
    return value


def check_bool(what: str, value: Any) -> bool:
    if value not in (False, True):
        raise InvalidArgument(f"{what} must be True or False, not {quoted(value)}")
    return bool(value)


def check_seconds(what: str, value: Any) -> float:
    if not isinstance(value, int | float) or not value > 0:
        raise InvalidArgument(f"{what} must be a positive number of seconds, not {quoted(value)}")
    return float(value)


def unknown_name(what: str, name: object, valid: Iterable[str]) -> str:
    """A message for a name that is not among the valid ones, with the nearest of those."""
    names = {known.casefold(): known for known in valid}
    message = f"unknown {what} {quoted(name)}"
    for nearest in difflib.get_close_matches(str(name)[:100].casefold(), names, n=1):
        message += f" (did you mean {names[nearest]!r}?)"
    if len(names) <= _MOST_NAMES_LISTED:
        message += f"; choose from: {', '.join(names.values())}" if names else "; there are none"
    return message


def as_spelt(name: str, valid: Collection[str]) -> str:
    """The valid name that `name` is in another letter case; otherwise `name`."""
    alike = [known for known in valid if known.casefold() == name.casefold()]
    return alike[0] if len(alike) == 1 else name


def look_up(what: str, name: object, table: Mapping[str, T]) -> T:
    if not isinstance(name, str) or name not in table:
        raise InvalidArgument(unknown_name(what, name, table))
    return table[name]
