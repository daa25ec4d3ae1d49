"""The errors and warnings that Tickboard raises."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike, fspath

FilePath = str | PathLike[str]


class TickboardError(Exception):
    """The base of every error we raise. It knows its file and line, where there are any."""

    def __init__(
        self, reason: str, *, file: FilePath | None = None, line: int | None = None
    ) -> None:
        super().__init__(reason)
        self.reason = reason
        self.file = None if file is None else fspath(file)
        self.line = line

    def __str__(self) -> str:
        return located(self.reason, self.file, self.line)


class InvalidArgument(TickboardError, ValueError):
    """An argument or option is of the wrong kind, or out of range."""


class FormatError(TickboardError, ValueError):
    """A file or text is malformed, damaged, too large or too new."""


class IllegalAction(TickboardError, ValueError):
    """A turn-based game refused an action, and is unchanged."""


class TickboardWarning(UserWarning):
    """Input was accepted, but perhaps not as its author meant it."""


def located(reason: str, file: FilePath | None, line: int | None) -> str:
    """`reason`, behind as much of its place as is known."""
    place = [] if file is None else [fspath(file)]
    if line is not None:
        place.append(f"line {line}")
    return f"{', '.join(place)}: {reason}" if place else reason


@contextmanager
def reading(file: FilePath | None = None, line: int | None = None) -> Iterator[None]:
    """Say where a fault lies. A bad value that was read from input is a `FormatError`."""
    if not isinstance(file, str | PathLike):
        file = None  # then that is the fault, which whatever opens it will name
    try:
        yield
    except (InvalidArgument, IllegalAction) as error:
        raise FormatError(error.reason, file=error.file or file, line=error.line or line) from None
    except TickboardError as error:
        if error.file is None and file is not None:
            error.file = fspath(file)
        error.line = error.line or line
        raise
