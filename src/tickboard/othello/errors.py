"""The errors of positions, boards, games and files."""

from tickboard.core.errors import FormatError, IllegalAction, InvalidArgument, TickboardError


class _Fixed(TickboardError):
    _message = ""

    def __init__(self, reason: str | None = None) -> None:
        super().__init__(reason or self._message)


class PositionError(_Fixed, InvalidArgument):
    """A value names no square."""


class ExpectedSingleBit(PositionError):
    _message = "expected exactly one set bit"


class InvalidNotation(PositionError):
    _message = "invalid notation"


class OutOfRange(PositionError):
    _message = "rank or file out of range (expected [0, 8))"


class OthelloError(_Fixed, InvalidArgument):
    """Two bitboards make no board."""


class OverlappingPieces(OthelloError):
    _message = "overlapping pieces"


class GameError(_Fixed, ValueError):
    """A `Game` refused a move or a board."""


class IllegalMove(GameError, IllegalAction):
    _message = "illegal move"


class InvalidBoard(GameError, InvalidArgument):
    _message = "invalid board"


class CutShort(FormatError):
    """A game's text stops too soon. At the end of a file, that means the file is truncated."""
