"""Reading and writing files of games, in any of the formats."""

import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from tickboard.core.checks import check_int, check_type, look_up
from tickboard.core.errors import (
    FilePath,
    FormatError,
    InvalidArgument,
    TickboardError,
    TickboardWarning,
    located,
    reading,
)
from tickboard.core.files import MIB, decode_text, read_bytes, split_lines, write_file
from tickboard.othello.errors import CutShort
from tickboard.othello.formats import ggf, obf, pgn, transcript, wthor
from tickboard.othello.formats.record import GameRecord

T = TypeVar("T")

MAX_FILE_BYTES = 256 * MIB

_TEXT_FORMATS: dict[str, Any] = {"transcript": transcript, "obf": obf, "ggf": ggf, "pgn": pgn}
_INVISIBLE = re.compile("[\xa0\ufeff\x1a]")
"""Spaces from web pages, the marks of files that were joined, and DOS's end of file."""
_BY_SUFFIX = {".txt": "transcript", ".obf": "obf", ".ggf": "ggf", ".pgn": "pgn", ".wtb": "wthor"}

Skipped: TypeAlias = Callable[[int, FormatError], object]
"""Told the number of each game that can't be read, and why."""
_Entry: TypeAlias = tuple[int, GameRecord | FormatError]


def read_games(
    path: FilePath, *, names: FilePath | None = None, skipped: Skipped | None = None
) -> list[GameRecord]:
    """The games or positions in a transcript, OBF, WTHOR, GGF or PGN file.

    One that can't be read is left out, with a `TickboardWarning` or a call of `skipped`. A file
    that is truncated, or has nothing readable, raises `FormatError`. WTHOR's name files are
    looked for in the folder `names`, or else beside the games.
    """
    return list(iter_games(path, names=names, skipped=skipped))


def iter_games(
    path: FilePath, *, names: FilePath | None = None, skipped: Skipped | None = None
) -> Iterator[GameRecord]:
    """`read_games`, one at a time: so a truncated file gives its whole games before the error."""
    return _sound(_file_entries(path, names), path, skipped or _warn)


def parse_games(text: str, *, skipped: Skipped | None = None) -> list[GameRecord]:
    """`read_games` for text."""
    entries = _text_entries(check_type("the text", text, str), None, None)
    return list(_sound(entries, None, skipped or _warn))


def read_game(path: FilePath, number: int = 1) -> GameRecord:
    """One game of a file, counted from 1."""
    wanted, found = check_int("the game's number", number, 1, 2**62), 0
    with reading(path):
        for found, entry in _file_entries(path, None):
            if found == wanted:
                if isinstance(entry, FormatError):
                    raise entry
                return entry
    raise InvalidArgument(f"there is no game {wanted}: it has {found}", file=path)


def format_games(games: Iterable[GameRecord] | GameRecord, format: str) -> str:
    """Games as "transcript", "obf", "ggf" or "pgn" text. OBF takes each one's last position."""
    look_up("format to write", format, _TEXT_FORMATS)
    games = games if isinstance(games, Iterable) else [games]
    return "".join(_written(check_type("a game", game, GameRecord), format) for game in games)


def convert(
    path: FilePath, format: str, names: FilePath | None, empties: int | None, skip: Skipped
) -> str:
    """A file's games in a format. `skip` hears of those that can't be read or written."""
    look_up("format to write", format, _TEXT_FORMATS)

    def entries() -> Iterator[tuple[int, str | FormatError]]:
        for game in iter_games(path, names=names, skipped=skip):
            stopped = game if empties is None else game.until(empties)
            try:
                yield game.number, _written(stopped, format)
            except InvalidArgument as error:
                yield game.number, FormatError(error.reason)

    return "".join(_sound(entries(), path, skip))


def _written(game: GameRecord, format: str) -> str:
    try:
        text: str = _TEXT_FORMATS[format].write(game)
    except InvalidArgument as error:
        raise InvalidArgument(f"game {game.number}: {error.reason}") from None
    return text


def write_games(
    path: FilePath, games: Iterable[GameRecord] | GameRecord, format: str | None = None
) -> None:
    """`format_games` to a file. Unless it is given, the format goes by the file's ending."""
    write_file(path, format_games(games, format or format_of(path)))


def format_of(path: FilePath) -> str:
    format = _BY_SUFFIX.get(Path(path).suffix.lower())
    if format not in _TEXT_FORMATS:
        raise InvalidArgument("name it .txt, .obf, .ggf or .pgn, or give the format", file=path)
    return format


def _warn(number: int, error: FormatError) -> None:
    warnings.warn(str(error), TickboardWarning, stacklevel=2)


def _sound(
    entries: Iterable[tuple[int, T | FormatError]], path: FilePath | None, skipped: Skipped
) -> Iterator[T]:
    """Faults are held back until a game proves sound, so that a wrong file gives one error."""
    faults: list[tuple[int, FormatError]] = []
    any_sound = False
    with reading(path):
        for number, entry in entries:
            if isinstance(entry, FormatError):
                faults.append((number, FormatError(entry.reason, file=path, line=entry.line)))
            else:
                any_sound = True
            if any_sound:
                for fault in faults:
                    skipped(*fault)
                faults.clear()
            if not isinstance(entry, FormatError):
                yield entry
        if faults:
            raise faults[0][1]


def _file_entries(path: FilePath, names: FilePath | None) -> Iterator[_Entry]:
    if names is not None and not Path(names).is_dir():
        raise TickboardError("the folder of name files doesn't exist", file=names)
    data = read_bytes(path, MAX_FILE_BYTES)
    format = _BY_SUFFIX.get(Path(path).suffix.lower())
    if format != "wthor" and not wthor.looks_like(data):
        yield from _text_entries(decode_text(data), format, path)
        return
    archive = wthor.Archive(data, path, Path(path).parent if names is None else Path(names))
    for number, game in enumerate(archive.split(), 1):
        yield number, _attempt(archive.parse, game, "wthor", number, None)


def _text_entries(text: str, named_format: str | None, path: FilePath | None) -> Iterator[_Entry]:
    lines = split_lines(_INVISIBLE.sub(" ", text))
    text = "\n".join(lines)
    signs = [(ggf.SIGN, "ggf"), (pgn.SIGN, "pgn"), (obf.SIGN, "obf")]
    found = [(match.start(), name) for sign, name in signs if (match := sign.search(text))]
    format = min(found)[1] if found else named_format or "transcript"
    chunks = _TEXT_FORMATS[format].split(lines)
    if not chunks:
        raise FormatError("it holds no games: expected transcripts, OBF, WTHOR, GGF or PGN")
    for number, (line, chunk) in enumerate(chunks, 1):
        entry = _attempt(_TEXT_FORMATS[format].parse, chunk, format, number, line)
        if isinstance(entry, CutShort) and number == len(chunks):
            raise FormatError(f"the file is truncated in {entry.reason}", line=line)
        yield number, entry
    if format == "pgn" and isinstance(entry, GameRecord) and pgn.may_be_truncated(chunk, entry):
        reason = f"the file may be truncated: game {number} has a result, but is unfinished"
        warnings.warn(located(reason, path, line), TickboardWarning, stacklevel=2)


def _attempt(
    parse: Callable[[Any], GameRecord], game: Any, format: str, number: int, line: int | None
) -> GameRecord | FormatError:
    try:
        record = parse(game)
    except TickboardError as error:
        kind = CutShort if isinstance(error, CutShort) else FormatError
        noun = "position" if format == "obf" else "game"
        return kind(f"{noun} {number}: {error.reason}", line=line)
    record.format, record.number = format, number
    return record
