"""What can go wrong as compiled code runs, and the errors that Python then raises."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple, cast

from tickboard.core.errors import TickboardError

PLACE_SHIFT = 16
"""A failure's number is its fault's, from 1, plus its place's shifted by this."""
MOST_VALUES = 64

Shower = Callable[[int], object]
"""Turns the 64 bits that were kept of a value into what a message shows."""


def unless_none(word: int) -> object:
    """Shows nothing itself. If its word is 0, the next value shows as None."""


class Fault(NamedTuple):
    error: type[BaseException]
    template: str
    """For `str.format`."""
    showers: tuple[Shower, ...] = ()

    def message(self, words: Iterable[int]) -> str:
        values, is_there = [], True
        for show, word in zip(self.showers, words, strict=False):
            if show is not unless_none:
                values.append(show(word) if is_there else None)
            is_there = show is not unless_none or bool(word)
        try:
            return self.template.format(*values)
        except (ValueError, TypeError, IndexError):  # a format that doesn't suit its values
            return f"{self.template} with {values}"


@dataclass
class Faults:
    """The faults and the places of one piece of compiled code."""

    faults: dict[Fault, int] = field(default_factory=dict)
    places: dict[tuple[str, int], int] = field(default_factory=dict)

    def number(self, fault: Fault) -> int:
        return self.faults.setdefault(fault, len(self.faults) + 1)

    def place(self, file: str, line: int) -> int:
        return self.places.setdefault((file, line), len(self.places) + 1)

    def find(self, number: int) -> tuple[Fault, str | None, int | None]:
        place, index = divmod(number, 1 << PLACE_SHIFT)
        file, line = [(None, None), *self.places][place]
        return [*self.faults][index - 1], file, line

    def error(self, number: int, words: Iterable[int], note: str = "") -> BaseException:
        fault, file, line = self.find(number)
        return failure(fault.error, fault.message(words) + note, file, line)


class RuleFailure(TickboardError):
    """Compiled code raised. The error is also of the class that Python would have raised."""

    python: type[BaseException]

    def __reduce__(self) -> tuple[Any, ...]:
        return failure, (self.python, self.reason, self.file, self.line)


def failure(
    python: type[BaseException], reason: str, file: str | None, line: int | None
) -> BaseException:
    if not issubclass(python, Exception):
        return python(reason)
    both = _failure_class(cast(type, python))
    built_in: Any = both
    while built_in.__module__ != "builtins" or issubclass(built_in, RuleFailure):
        built_in = built_in.__base__
    error: RuleFailure = built_in.__new__(both)  # a user's class may take other arguments
    error.args, error.reason, error.file, error.line = (reason,), reason, file, line
    return error


@cache
def _failure_class(python: type[BaseException]) -> type[RuleFailure]:
    bases = (RuleFailure,) if issubclass(RuleFailure, python) else (RuleFailure, python)
    return type(python.__name__, bases, {"python": python, "__module__": python.__module__})
