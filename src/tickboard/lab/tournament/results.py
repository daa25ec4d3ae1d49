"""A match's results, and the file of JSON lines that they are appended to."""

import codecs
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, Any, BinaryIO, TypeAlias

import msgspec

from tickboard.core.container import check_format_version
from tickboard.core.errors import FilePath, FormatError, TickboardError, reading
from tickboard.core.files import MIB, read_bytes, write_file
from tickboard.core.locks import open_alone

FORMAT_VERSION = 1
MAX_FILE_BYTES = 4096 * MIB


class GameResult(msgspec.Struct, frozen=True, kw_only=True, gc=False):
    """One game of a match, and one line of its file."""

    format: int = FORMAT_VERSION
    match: str
    """A digest of all that decides the games, which tells whether a file can be resumed."""
    game: str
    number: Annotated[int, msgspec.Meta(ge=1)]
    seed: int
    bots: list[str]
    """The name of the bot in each seat."""
    scores: list[int | float]
    winner: str | None
    """None for a draw, and in a game for one."""
    forfeit: str | None
    """The bot that raised, played illegally or was late, which ended the game."""
    reason: str | None
    ticks: int
    over: bool
    hash: str


class _Versioned(msgspec.Struct):
    format: int


_DECODER = msgspec.json.Decoder(GameResult)
_LINE_START = b'{"format":'


def _line(result: GameResult) -> bytes:
    return msgspec.json.encode(result) + b"\n"


Survey: TypeAlias = Callable[[Sequence[GameResult]], Callable[[GameResult], None]]
"""It is shown all of a file's results, and gives the check that each must pass."""


class ResultsFile:
    """The results so far, by number. With a path, each is in the file as soon as it is added.

    No other match can use the file until this one is closed.
    """

    def __init__(self, path: FilePath | None) -> None:
        self.results: dict[int, GameResult] = {}
        self._path = path
        self._stream: BinaryIO | None = None

    def open(self, survey: Survey) -> None:
        while self._path is not None and self._stream is None:
            with self._writing():
                is_shared = os.path.exists(self._path) and not os.path.isfile(self._path)
                self._stream = open(self._path, "ab", 0) if is_shared else open_alone(self._path)  # noqa: SIM115
            if self._stream is None:
                raise TickboardError(
                    "another match is writing to it; wait for that one, or give this one a file "
                    "of its own",
                    file=self._path,
                )
            if not is_shared and self._load(self._path, survey) != self._contents():
                self._rewrite(self._path)

    def close(self) -> None:
        if self._stream:
            self._stream.close()
        self._stream = None

    def add(self, result: GameResult) -> None:
        line = _line(result)
        with self._writing():
            while self._stream and line:
                line = line[self._stream.write(line) :]
        self.results[result.number] = result

    def tidy(self) -> None:
        """Put the games in order, so that the file is the same however they were run."""
        if list(self.results) != sorted(self.results):
            self.results = dict(sorted(self.results.items()))
            if self._path is not None and os.path.isfile(self._path):
                self._rewrite(self._path)

    def _load(self, path: FilePath, survey: Survey) -> bytes:
        data = read_bytes(path, MAX_FILE_BYTES)
        lines = data.removeprefix(codecs.BOM_UTF8).splitlines()
        if lines and _is_torn(lines[-1]):
            lines.pop()
        found, self.results = {}, {}
        for number, line in enumerate(lines, 1):
            with reading(path, number):
                if line.strip():
                    found[number] = _parse(line)
        check = survey(list(found.values()))
        for number, result in found.items():
            with reading(path, number):
                check(result)
                if self.results.setdefault(result.number, result) != result:
                    raise FormatError(f"game {result.number} has two different results")
        return data

    def _rewrite(self, path: FilePath) -> None:
        """It leaves the file closed: the lock was on the one that is replaced."""
        if sys.platform == "win32":  # where an open file can't be
            self.close()
        write_file(path, self._contents())
        self.close()

    def _contents(self) -> bytes:
        return b"".join(map(_line, self.results.values()))

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise TickboardError(f"can't write it: {error.strerror}", file=self._path) from error


def _is_torn(line: bytes) -> bool:
    """Whether this is the start of a result whose writing was cut short."""
    line = line.rstrip(b"\0")  # what some file systems leave after a loss of power
    if not _LINE_START.startswith(line[: len(_LINE_START)]):
        return False
    try:
        msgspec.json.decode(line)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return True
    return False


def _parse(line: bytes) -> GameResult:
    try:
        version: Any = msgspec.json.decode(line, type=_Versioned).format
        check_format_version(version, FORMAT_VERSION)
        return _DECODER.decode(line)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise FormatError(f"it is not a match's result, as a line of UTF-8 JSON: {error}") from None
