"""A board without a turn, which checks no move, and its display as text."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any, NoReturn

from tickboard.core.checks import U64_MAX, check_type, quoted
from tickboard.core.errors import FormatError, InvalidArgument
from tickboard.othello import rules
from tickboard.othello.bitboard import (
    POSITIONS,
    STONES,
    Bitboard,
    Position,
    PositionLike,
    Stone,
    bitboard_of,
    check_bits,
)
from tickboard.othello.errors import OverlappingPieces

_BLACK, _WHITE = STONES


def _refuse_stone(stone: object) -> NoReturn:
    raise InvalidArgument(f"a stone must be Stone.BLACK or Stone.WHITE, not {quoted(stone)}")


def stored_fields(stored: Any, *names: str) -> list[Any]:
    if not isinstance(stored, Mapping) or not all(name in stored for name in names):
        raise FormatError(f"expected the fields {', '.join(names)}, not {quoted(stored)}")
    return [stored[name] for name in names]


class Board:
    """Black's and White's discs: the standard opening, unless both bitboards are given.

    Boards compare and hash by value, so don't change one that is a key.
    """

    __slots__ = ("_black", "_white")

    def __init__(
        self, black: Bitboard | int | None = None, white: Bitboard | int | None = None
    ) -> None:
        if black is None and white is None:
            black, white = rules.START_BLACK, rules.START_WHITE
        self._black, self._white = check_bits(black), check_bits(white)
        if not self.is_valid():
            raise OverlappingPieces

    @classmethod
    def empty(cls) -> Board:
        """A board with no discs."""
        return cls(0, 0)

    @classmethod
    def standard(cls) -> Board:
        """The four discs that a game starts with."""
        return cls()

    @classmethod
    def default(cls) -> Board:
        """The same as `standard`."""
        return cls()

    @classmethod
    def try_from(cls, stones: tuple[Bitboard | int, Bitboard | int]) -> Board:
        """A board from Black's and White's bitboards. Raises `OthelloError` if they overlap."""
        if not isinstance(stones, tuple | list) or len(stones) != 2:
            raise InvalidArgument(f"a board is made from a pair of bitboards, not {quoted(stones)}")
        return cls(*map(check_bits, stones))

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Board:
        """A board from what `to_dict` gave. Raises `OthelloError` if the colours overlap."""
        return cls(*map(check_bits, stored_fields(stored, "black_stones", "white_stones")))

    def to_dict(self) -> dict[str, int]:
        """Both bitboards as plain numbers, ready for JSON."""
        return {"black_stones": self._black, "white_stones": self._white}

    def is_valid(self) -> bool:
        """Whether no square holds two stones."""
        return not self._black & self._white

    def place_stone_unchecked(self, stone: Stone, pos: Bitboard | Position | int) -> None:
        """Add stones, flipping nothing and even where there are some already."""
        self._set(stone, self.bits_for(stone) | pos)

    def remove_stone_unchecked(self, stone: Stone, pos: Bitboard | Position | int) -> None:
        """Take away whichever of these squares hold that colour's stones."""
        self._set(stone, self.bits_for(stone) & ~Bitboard(pos))

    def play(self, stone: Stone, pos: PositionLike) -> None:
        """Place a stone and flip. An illegal move leaves a meaningless board: `Game` checks."""
        square = (pos if type(pos) is Position else Position(pos))._index
        if stone is _BLACK:
            self._white, self._black = rules.play(self._black, self._white, square)
        elif stone is _WHITE:
            self._black, self._white = rules.play(self._white, self._black, square)
        else:
            _refuse_stone(stone)

    def moves_for(self, stone: Stone) -> Bitboard:
        """The squares on which that colour could play."""
        if stone is _BLACK:
            return bitboard_of(rules.moves_of(self._black, self._white))
        if stone is _WHITE:
            return bitboard_of(rules.moves_of(self._white, self._black))
        _refuse_stone(stone)

    def is_legal_move(self, stone: Stone, pos: PositionLike) -> bool:
        """Whether that colour could play on the square."""
        return pos in self.moves_for(stone)

    def bits_for(self, stone: Stone) -> Bitboard:
        """The squares that hold that colour's discs."""
        if stone not in STONES:
            _refuse_stone(stone)
        return bitboard_of(self._black if stone is _BLACK else self._white)

    def empty_squares(self) -> Bitboard:
        """The squares that hold no disc."""
        return bitboard_of((self._black | self._white) ^ U64_MAX)

    def stone_at(self, pos: PositionLike) -> Stone | None:
        """The colour on a square, or None if it is empty."""
        bit = Position(pos).raw
        return _BLACK if self._black & bit else _WHITE if self._white & bit else None

    def display(self) -> BoardDisplay:
        """The board as it is now, for `print`."""
        return BoardDisplay(self.clone())

    def clone(self) -> Board:
        """A copy that can be changed by itself."""
        twin = object.__new__(type(self))
        twin._black, twin._white = self._black, self._white
        return twin

    def clone_from(self, source: Board) -> None:
        """Make this board the same as `source`."""
        check_type("the source", source, Board)
        self._black, self._white = source._black, source._white

    def _set(self, stone: Stone, bits: Bitboard) -> None:
        if stone is _BLACK:
            self._black = bits.raw
        else:
            self._white = bits.raw

    __copy__ = clone

    def __deepcopy__(self, memo: dict[int, Any]) -> Board:
        return self.clone()

    def __reduce__(self) -> tuple[Any, ...]:
        # Past the constructor, which would refuse what `place_stone_unchecked` allows.
        return type(self), (), (None, {"_black": self._black, "_white": self._white})

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Board):
            return NotImplemented
        return self._black == other._black and self._white == other._white

    def __hash__(self) -> int:
        # As bytes, since Python's hash of an integer folds the top three bits onto the lowest.
        return hash((self._black << 64 | self._white).to_bytes(16, "little"))

    def __str__(self) -> str:
        return str(self.display())

    def __repr__(self) -> str:
        return f"Board(0x{self._black:016x}, 0x{self._white:016x})"


class Format(Enum):
    """A style of diagram: `STANDARD` rules every row, and `COMPACT` has a character a square."""

    STANDARD = "standard"
    COMPACT = "compact"
    Standard = STANDARD
    Compact = COMPACT


@dataclass(frozen=True, repr=False)
class BoardDisplay:
    """A board whose `str` is a diagram."""

    _board: Board
    _stone: Stone | None = None
    _format: Format = Format.STANDARD

    def with_stone(self, stone: Stone) -> BoardDisplay:
        """Mark that colour's moves with `*`."""
        return replace(self, _stone=check_type("the stone", stone, Stone))

    def with_format(self, format: Format) -> BoardDisplay:
        """The same board, in that style of diagram."""
        return replace(self, _format=check_type("the format", format, Format))

    def __repr__(self) -> str:
        if self._format is Format.COMPACT:
            rule = "  +--------+"
            rows = [f"{rank} |{''.join(cells)}|" for rank, cells in self._rows(".")]
            return "\n".join(["   ABCDEFGH", rule, *rows, rule, ""])
        rule = "  " + "+---" * 8 + "+"
        rows = [f"{rule}\n{rank} | {' | '.join(cells)} |" for rank, cells in self._rows(" ")]
        return "\n".join(["    " + "   ".join("ABCDEFGH"), *rows, rule, ""])

    def _rows(self, blank: str) -> list[tuple[int, list[str]]]:
        moves = Bitboard.EMPTY if self._stone is None else self._board.moves_for(self._stone)
        marks = {_BLACK: "B", _WHITE: "W", None: blank}
        cells = ["*" if at in moves else marks[self._board.stone_at(at)] for at in POSITIONS]
        return [(rank + 1, cells[8 * rank : 8 * rank + 8]) for rank in range(8)]
