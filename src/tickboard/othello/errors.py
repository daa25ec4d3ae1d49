"""The errors of positions, boards, games and files."""

from tickboard.core.errors import FormatError, IllegalAction, InvalidArgument, TickboardError


class _Fixed(TickboardError):
    _message = ""

    def __init__(self, reason: str | None = None) -> None:
        super().__init__(reason or self._message)


class PositionError(_Fixed, InvalidArgument):
    """A value names no square."""


class ExpectedSingleBit(PositionError):
    """A mask that should name one square has no bit set, or several."""

    _message = "expected exactly one set bit"


class InvalidNotation(PositionError):
    """A text is not the name of a square, from "a1" to "h8"."""

    _message = "invalid notation"


class OutOfRange(PositionError):
    """A rank, file or index lies off the board."""

    _message = "rank or file out of range (expected [0, 8))"


class OthelloError(_Fixed, InvalidArgument):
    """Two bitboards make no board."""


class OverlappingPieces(OthelloError):
    """A square is in the bitboards of both colours."""

    _message = "overlapping pieces"


class GameError(_Fixed, ValueError):
    """A `Game` refused a move or a board."""


class IllegalMove(GameError, IllegalAction):
    """The rules do not allow this move or pass."""

    _message = "illegal move"


class InvalidBoard(GameError, InvalidArgument):
    """A `Game` was given a board on which a square holds two discs."""

    _message = "invalid board"


class CutShort(FormatError):
    """A game's text stops too soon. At the end of a file, that means the file is truncated."""
