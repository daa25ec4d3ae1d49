"""The kinds of single numbers, and how each is stored."""

import enum
import math
import operator
import struct
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from tickboard.core.checks import quoted
from tickboard.core.errors import InvalidArgument

_FLOAT32 = struct.Struct("<f")


class ByteEnum(enum.IntEnum):
    """An enum stored in one byte, so its values run from 0 to 255."""


@dataclass(frozen=True)
class Scalar:
    """A bool, an integer, a float or an enum."""

    name: str
    code: str
    """Its letter in `struct`'s notation."""
    members: type[enum.Enum] | None = None
    bias: int = 0
    """Added when it is stored, so that zero bytes can stand for -1."""
    target: Any = field(default=None, compare=False)
    """What it points to, for an address in the runtime."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self.name, self.code, self.members, self.bias)

    @cached_property
    def layout(self) -> struct.Struct:
        return struct.Struct(f"<{self.code}")

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(f"<{self.code}")

    @cached_property
    def size(self) -> int:
        return self.layout.size

    @cached_property
    def bits(self) -> int:
        return 8 * self.size

    @cached_property
    def is_float(self) -> bool:
        return self.code in "fd"

    @cached_property
    def is_bool(self) -> bool:
        return self.code == "?"

    @cached_property
    def low(self) -> int:
        return -(1 << self.bits - 1) if self.code in "bhiq" else 0

    @cached_property
    def high(self) -> int:
        return 1 if self.is_bool else self.low + (1 << self.bits) - 1

    @property
    def description(self) -> str:
        """All that a save must agree on."""
        stored = self.dtype.name
        return stored if self.members is None else f"{self.name}:{stored}"

    def wrap(self, number: int) -> int:
        return (number - self.low) % (1 << self.bits) + self.low

    def round(self, number: float) -> float:
        """The nearest float of this kind. Every NaN becomes the same one."""
        try:
            if math.isnan(number):
                return math.nan
            return _FLOAT32.unpack(_FLOAT32.pack(number))[0] if self.size == 4 else float(number)
        except OverflowError:
            return math.inf if number > 0 else -math.inf

    def coerce(self, value: Any) -> Any:
        """A Python value as this kind holds it: integers wrap, and floats round."""
        try:
            if self.is_float:
                return self.round(value)
            if self.members is not None:
                return self._member_value(self.members, value)
            number = int(value) if isinstance(value, np.bool_) else operator.index(value)
        except (TypeError, ValueError):
            raise InvalidArgument(f"{quoted(value)} is not a value of type {self.name}") from None
        return bool(number) if self.is_bool else self.wrap(number)

    def _member_value(self, members: type[enum.Enum], value: Any) -> int:
        if isinstance(value, enum.Enum):
            if not isinstance(value, members):
                raise TypeError
            return self.wrap(value.value)
        number = operator.index(value)
        return self.wrap(members(number).value) if number else 0

    @cached_property
    def _plain_ints(self) -> range:
        """The ints that are stored as they are."""
        plain = not (self.is_float or self.members or self.bias)
        return range(self.low, self.high + 1) if plain else range(0)

    def pack(self, value: Any) -> bytes:
        if type(value) is int and value in self._plain_ints:
            return self.layout.pack(value)
        number = self.coerce(value)
        return self.layout.pack(self.wrap(number + self.bias) if self.bias else number)

    def unpack(self, data: Any, offset: int = 0) -> Any:
        (number,) = self.layout.unpack_from(data, offset)
        if self.members is None:
            return number - self.bias if self.bias else number
        try:
            return self.members(number)
        except ValueError:  # zero, or the result of arithmetic in a rule
            return number


BOOL = Scalar("bool", "?")
INT = Scalar("int", "i")
UINT8 = Scalar("uint8", "B")
UINT32 = Scalar("uint32", "I")
INT64 = Scalar("int64", "q")
UINT64 = Scalar("uint64", "Q")
FLOAT = Scalar("float", "f")
FLOAT64 = Scalar("float64", "d")

# These are for code that must give Python's result, where INT64 is `int` and FLOAT64 is `float`.
LARGE = Scalar("large int", "Q")
"""A Python int that may take all 64 bits, without a sign."""
MIXED = Scalar("int or float", "d")
TEXT = Scalar("str", "q")
"""One of the texts that the code names, by its number."""
WRAPPING: dict[Any, Scalar] = {
    python: Scalar(f"np.{python.__name__}", np.dtype(python).char)
    for python in (np.int8, np.uint8, np.int16, np.uint16)
} | {np.int32: Scalar("np.int32", "i"), np.uint32: Scalar("np.uint32", "I"), np.uint64: UINT64}

BY_TYPE: dict[Any, Scalar] = {
    bool: BOOL,
    int: INT,
    float: FLOAT,
    np.bool_: BOOL,
    np.int8: Scalar("int8", "b"),
    np.uint8: UINT8,
    np.int16: Scalar("int16", "h"),
    np.uint16: Scalar("uint16", "H"),
    np.int32: INT,
    np.uint32: UINT32,
    np.int64: INT64,
    np.uint64: UINT64,
    np.longlong: INT64,
    np.ulonglong: UINT64,
    np.float32: FLOAT,
    np.float64: FLOAT64,
}


def _unpickle(*parts: Any) -> Scalar:
    """The compiler knows the usual kinds by identity."""
    kind = Scalar(*parts)
    return next((usual for usual in BY_TYPE.values() if usual == kind), kind)
