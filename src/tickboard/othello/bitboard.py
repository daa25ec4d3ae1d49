"""Sets of squares, single squares, and the two colours."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from enum import Enum
from functools import total_ordering
from typing import Any, ClassVar, Generic, TypeVar

from tickboard.core.checks import U64_MAX, check_int
from tickboard.othello.errors import ExpectedSingleBit, InvalidNotation, OutOfRange

T = TypeVar("T")

SQUARE_NAMES = tuple(file + rank for rank in "12345678" for file in "abcdefgh")
_SQUARE_BY_NAME = {name: square for square, name in enumerate(SQUARE_NAMES)}
_new = object.__new__


class Stone(Enum):
    """A colour. Its value is its seat."""

    BLACK = 0
    WHITE = 1
    Black = BLACK
    White = WHITE

    def flip(self) -> Stone:
        """The other colour."""
        return STONES[self is STONES[0]]

    def __str__(self) -> str:
        return self.name.title()


STONES = (Stone.BLACK, Stone.WHITE)


def row_reader(items: tuple[T, ...]) -> Callable[[bytes], list[T]]:
    """A function from a bitboard's little-endian bytes to the items of its squares, a1 first."""
    columns = [[column for column in range(8) if byte & 0x80 >> column] for byte in range(256)]
    row1, row2, row3, row4, row5, row6, row7, row8 = (
        [tuple(items[8 * row + column] for column in found) for found in columns]
        for row in range(8)
    )

    def read(rows: bytes) -> list[T]:
        # Written out, as a loop takes twice as long, and every Python move passes through here.
        h, g, f, e, d, c, b, a = rows
        return [*row1[a], *row2[b], *row3[c], *row4[d], *row5[e], *row6[f], *row7[g], *row8[h]]

    return read


class _SizedIterator(Generic[T]):
    __slots__ = ("_items",)
    _items: Iterator[T]

    def __init__(self, items: list[T]) -> None:
        self._items = iter(items)

    def __iter__(self) -> Iterator[T]:
        return self._items

    def __next__(self) -> T:
        return next(self._items)

    def __len__(self) -> int:
        return operator.length_hint(self._items)


def _raw_of(value: Any) -> Any:
    """The number in a bitboard, position or integer; None for anything else."""
    if isinstance(value, _Bits):
        return value._raw
    return operator.index(value) if hasattr(value, "__index__") else None


def check_bits(value: Any) -> int:
    """The 64 bits of a bitboard, a position or a plain number."""
    return value._raw if isinstance(value, _Bits) else check_int("a bitboard", value, 0, U64_MAX)


def bitboard_of(raw: int) -> Bitboard:
    """`Bitboard(raw)` for a number that needs no check."""
    bitboard = _new(Bitboard)
    bitboard._raw = raw
    return bitboard


@total_ordering
class _Bits:
    """An immutable 64-bit mask, which mixes and compares with its kin and with integers."""

    __slots__ = ("_raw",)
    _raw: int

    @property
    def raw(self) -> int:
        """The 64 bits as a number, with a1 at the top."""
        return self._raw

    def __and__(self, other: _Bits | int) -> Bitboard:
        return bitboard_of(self._raw & check_bits(other))

    def __or__(self, other: _Bits | int) -> Bitboard:
        return bitboard_of(self._raw | check_bits(other))

    def __xor__(self, other: _Bits | int) -> Bitboard:
        return bitboard_of(self._raw ^ check_bits(other))

    __rand__, __ror__, __rxor__ = __and__, __or__, __xor__
    __array_ufunc__ = None  # so that NumPy's integers leave the operation to us

    def __lshift__(self, places: _Bits | int) -> Bitboard:
        return bitboard_of(self._raw << _check_shift(places) & U64_MAX)

    def __rshift__(self, places: _Bits | int) -> Bitboard:
        return bitboard_of(self._raw >> _check_shift(places))

    def __invert__(self) -> Bitboard:
        return bitboard_of(self._raw ^ U64_MAX)

    def __eq__(self, other: object) -> bool:
        raw = _raw_of(other)
        return NotImplemented if raw is None else bool(self._raw == raw)

    def __lt__(self, other: _Bits | int) -> bool:
        raw = _raw_of(other)
        return NotImplemented if raw is None else bool(self._raw < raw)

    def __hash__(self) -> int:
        return hash(self._raw)

    def __bool__(self) -> bool:
        return self._raw != 0

    def __int__(self) -> int:
        return self._raw

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._raw,)


def _check_shift(places: Any) -> int:
    raw = places._raw if isinstance(places, _Bits) else places
    return min(check_int("a shift", raw, 0, U64_MAX), 64)


class Bitboard(_Bits):
    """A set of squares as 64 bits, with a1 at the top and h8 at the bottom."""

    __slots__ = ()
    EMPTY: ClassVar[Bitboard]
    FILLED: ClassVar[Bitboard]

    def __init__(self, raw: Bitboard | Position | int = 0) -> None:
        self._raw = check_bits(raw)

    @classmethod
    def default(cls) -> Bitboard:
        """The empty set."""
        return cls()

    def is_empty(self) -> bool:
        """Whether the set has no square."""
        return not self._raw

    def count_set(self) -> int:
        """How many squares are in the set."""
        return self._raw.bit_count()

    def count_empty(self) -> int:
        """How many squares are not in the set."""
        return 64 - self._raw.bit_count()

    def bits(self) -> _SizedIterator[Bitboard]:
        """64 bitboards, from a1 to h8: each is that square's bit, or empty."""
        return _SizedIterator([self & position for position in POSITIONS])

    def hot_bits(self) -> _SizedIterator[Position]:
        """The squares in the set, a1 first."""
        return _SizedIterator(_positions_in(self._raw.to_bytes(8, "little")))

    def __iter__(self) -> Iterator[Position]:
        return iter(self.hot_bits())

    def __len__(self) -> int:
        return self._raw.bit_count()

    def __contains__(self, position: PositionLike) -> bool:
        return bool(self._raw & Position(position)._raw)

    def __index__(self) -> int:
        return self._raw

    def __format__(self, spec: str) -> str:
        return format(self._raw, spec) if spec else repr(self)

    def __repr__(self) -> str:
        return f"Bitboard(0x{self._raw:016x})"


class Position(_Bits):
    """One square, from a one-bit mask, a name such as "f5", or a rank and a file from 0 to 7.

    A number is always a mask. For squares numbered 0 to 63, use `from_index`.
    """

    __slots__ = ("_index",)
    _index: int

    def __new__(cls, value: PositionLike, file: int | None = None) -> Position:
        return POSITIONS[_square_of(value if file is None else (value, file))]

    @classmethod
    def try_from(cls, value: PositionLike) -> Position:
        """The same as `Position(value)`. Raises `PositionError` if it names no square."""
        return cls(value)

    @classmethod
    def from_index(cls, index: int) -> Position:
        """The square numbered 8 * rank + file: 0 is a1 and 63 is h8."""
        if not _is_below(index, 64):
            raise OutOfRange
        return POSITIONS[index]

    @property
    def index(self) -> int:
        """From 0 for a1 to 63 for h8: 8 * rank + file."""
        return self._index

    @property
    def rank(self) -> int:
        """The row, from 0 for row 1 to 7."""
        return self._index // 8

    @property
    def file(self) -> int:
        """The column, from 0 for file a to 7."""
        return self._index % 8

    def to_notation(self) -> str:
        """The square's name in lower case, such as "f5"."""
        return SQUARE_NAMES[self._index]

    __str__ = to_notation

    def __repr__(self) -> str:
        return f"Position({self.to_notation()!r})"


PositionLike = Position | Bitboard | int | str | tuple[int, int]


def _is_below(value: Any, limit: int) -> bool:
    return hasattr(value, "__index__") and 0 <= operator.index(value) < limit


def _square_of(value: Any) -> int:
    if isinstance(value, str):
        if (square := _SQUARE_BY_NAME.get(value.strip().lower())) is None:
            raise InvalidNotation
        return square
    if isinstance(value, tuple | list):
        if len(value) != 2 or not all(_is_below(part, 8) for part in value):
            raise OutOfRange
        return 8 * int(value[0]) + int(value[1])
    raw: int | None = _raw_of(value)
    if raw is None or not 0 < raw <= U64_MAX or raw.bit_count() != 1:
        raise ExpectedSingleBit
    return 64 - raw.bit_length()


def _position_at(square: int) -> Position:
    position = _new(Position)
    position._raw, position._index = 1 << 63 - square, square
    return position


POSITIONS = tuple(map(_position_at, range(64)))
Bitboard.EMPTY, Bitboard.FILLED = Bitboard(0), Bitboard(U64_MAX)
_positions_in = row_reader(POSITIONS)
squares_in_bytes = row_reader(tuple(range(64)))


def squares_in(bits: int) -> list[int]:
    return squares_in_bytes(bits.to_bytes(8, "little"))
