"""A match's results, and the file of JSON lines that they are appended to."""

import codecs
import os
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import msgspec

from tickboard.core.container import check_format_version
from tickboard.core.errors import FilePath, FormatError, TickboardError, reading
from tickboard.core.files import MIB, read_bytes, write_file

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
    """By seat, like the scores."""
    scores: list[int | float]
    winner: str | None
    """None for a draw, and in a game for one."""
    forfeit: str | None
    """The bot that raised or played illegally, which ended the game."""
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


class ResultsFile:
    """The results so far, by number. With a path, each is in the file as soon as it is added."""

    def __init__(self, path: FilePath | None, check: Callable[[GameResult], None]) -> None:
        self.results: dict[int, GameResult] = {}
        self._path = path
        if path is not None:
            self._load(path, check)
            self._append(b"")  # to fail now, if it can't be written

    def add(self, result: GameResult) -> None:
        self._append(_line(result))
        self.results[result.number] = result

    def tidy(self) -> None:
        """Put the games in order, so that the file is the same however they were run."""
        if list(self.results) != sorted(self.results):
            self.results = dict(sorted(self.results.items()))
            if self._path is not None and Path(self._path).is_file():
                write_file(self._path, self._contents())

    def _load(self, path: FilePath, check: Callable[[GameResult], None]) -> None:
        data = read_bytes(path, MAX_FILE_BYTES) if os.path.isfile(path) else b""
        lines = data.removeprefix(codecs.BOM_UTF8).splitlines()
        if lines and _is_torn(lines[-1]):
            lines.pop()
        for number, line in enumerate(lines, 1):
            with reading(path, number):
                if line.strip():
                    check(result := _parse(line))
                    if self.results.setdefault(result.number, result) != result:
                        raise FormatError(f"game {result.number} has two different results")
        if data != (contents := self._contents()):
            write_file(path, contents)

    def _contents(self) -> bytes:
        return b"".join(map(_line, self.results.values()))

    def _append(self, data: bytes) -> None:
        if self._path is None:
            return
        try:
            with open(self._path, "ab") as stream:
                stream.write(data)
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
