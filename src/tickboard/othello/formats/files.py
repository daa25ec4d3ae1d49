"""Reading and writing files of games, in any of the formats."""

import os
import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import partial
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
from tickboard.core.files import MIB, check_path, decode_text, read_bytes, split_lines, write_file
from tickboard.othello.errors import CutShort
from tickboard.othello.formats import ggf, lines, obf, pgn, quest, sgf, table, transcript, wthor
from tickboard.othello.formats.record import Chunk, GameRecord

T = TypeVar("T")

MAX_FILE_BYTES = 256 * MIB

_WRITERS: dict[str, Any] = {
    "transcript": transcript,
    "obf": obf,
    "ggf": ggf,
    "pgn": pgn,
    "sgf": sgf,
}
_READERS: dict[str, Any] = {"ggf": ggf, "pgn": pgn, "sgf": sgf, "csv": table, "json": quest}
"""Any other text is read as lines of moves and positions."""
_INVISIBLE = re.compile("[\xa0\u3000\ufeff\x1a]")
"""Spaces from web pages, the marks of files that were joined, and DOS's end of file."""
_DRESSING = re.compile(r"[\u200b\ufe0f]|\x1b\[[\d;]*+m|(?<![^\r\n])```\w*+(?![^\r\n])")
"""What has no width, a terminal's colours, and a chat's code fences."""
_BRACKETED = re.compile(rf"{ggf.SIGN.pattern}|\b(?:GM|BO)\[")
_DIALECT = re.compile(
    r"(?P<sgf>\b(?:GM|FF|SZ)\s*+\[\d|\][\s(]*+;\s*+[BW]\s*+\[|\b[BW]\[[a-h][a-h]\])"
    r"|(?P<ggf>\b(?:BO|TY)\[|;\s*+\))"
)
_BY_SUFFIX = {f".{name}": name for name in _WRITERS} | {".txt": "transcript", ".wtb": "wthor"}
_LONGEST_END = 200

Skipped: TypeAlias = Callable[[int, FormatError], object]
"""Told the number of each game that can't be read, and why."""
_Entry: TypeAlias = tuple[int, GameRecord | FormatError]


def read_games(
    path: FilePath, *, names: FilePath | None = None, skipped: Skipped | None = None
) -> list[GameRecord]:
    """The games or positions in a file of any format that docs/reference/othello-files.md lists.

    One that can't be read is left out, with a `TickboardWarning` or a call of `skipped`. A file
    that is truncated, or has nothing readable, raises `FormatError`. WTHOR's name files are
    looked for in the folder `names`, or else beside the games.
    """
    return list(iter_games(path, names=names, skipped=skipped))


def iter_games(
    path: FilePath, *, names: FilePath | None = None, skipped: Skipped | None = None
) -> Iterator[GameRecord]:
    """`read_games`, one at a time: so a truncated file gives its whole games before the error."""
    entries = _file_entries(check_path(path), None if names is None else check_path(names))
    return _sound(_with_doubts(entries, path), path, skipped or _warn)


def parse_games(text: str, *, skipped: Skipped | None = None) -> list[GameRecord]:
    """`read_games` for text."""
    entries = _with_doubts(_text_entries(check_type("the text", text, str), None), None)
    return list(_sound(entries, None, skipped or _warn))


def read_game(path: FilePath, number: int = 1) -> GameRecord:
    """One game of a file, counted from 1."""
    wanted, found = check_int("the game's number", number, 1, 2**62), 0
    with reading(path := check_path(path)):
        for found, entry in _file_entries(path, None):
            if found == wanted:
                if isinstance(entry, FormatError):
                    raise entry
                next(_with_doubts([(found, entry)], path))
                return entry
    raise InvalidArgument(f"there is no game {wanted}: it has {found}", file=path)


def format_games(games: Iterable[GameRecord] | GameRecord, format: str) -> str:
    """Games as "transcript", "obf", "ggf", "pgn" or "sgf" text. OBF takes the last positions."""
    look_up("format to write", format, _WRITERS)
    games = games if isinstance(games, Iterable) else [games]
    return "".join(_written(check_type("a game", game, GameRecord), format) for game in games)


def convert(
    path: FilePath, format: str, names: FilePath | None, empties: int | None, skip: Skipped
) -> str:
    """A file's games in a format. `skip` hears of those that can't be read or written."""
    look_up("format to write", format, _WRITERS)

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
        text: str = _WRITERS[format].write(game)
    except InvalidArgument as error:
        raise InvalidArgument(f"game {game.number}: {error.reason}") from None
    return text


def write_games(
    path: FilePath, games: Iterable[GameRecord] | GameRecord, format: str | None = None
) -> None:
    """`format_games` to a file. Unless it is given, the format goes by the file's ending."""
    write_file(path, format_games(games, format or format_of(path)))


def format_of(path: FilePath) -> str:
    format = _BY_SUFFIX.get(check_path(path).suffix.lower())
    if format not in _WRITERS:
        raise InvalidArgument(
            "name it .txt, .obf, .ggf, .pgn or .sgf, or give the format", file=path
        )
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
    if names is not None and not os.path.isdir(names):
        raise TickboardError("the folder of name files doesn't exist", file=names)
    data = read_bytes(path, MAX_FILE_BYTES)
    format = _BY_SUFFIX.get(Path(path).suffix.lower())
    if format != "wthor" and not wthor.looks_like(data):
        yield from _text_entries(decode_text(data), format)
        return
    archive = wthor.Archive(data, path, Path(path).parent if names is None else Path(names))
    for number, game in enumerate(archive.split(), 1):
        yield number, _attempt(Chunk(None, partial(archive.parse, game)), "wthor", number)


def _text_entries(text: str, named_format: str | None) -> Iterator[_Entry]:
    rows = split_lines(_DRESSING.sub("", _INVISIBLE.sub(" ", text)).replace("\r\r\n", "\n"))
    text = "\n".join(rows)
    format = _format_in(text, rows) or named_format or ""
    reader = _READERS.get(format, lines)
    chunks = lines.split(rows, format == "obf") if reader is lines else reader.split(rows)
    if not chunks and reader is not lines and format == named_format:
        reader, chunks = lines, lines.split(rows)
    if not chunks:
        raise FormatError(
            "it holds no games: expected transcripts, positions, WTHOR, GGF, PGN, SGF, CSV or JSON"
        )
    for number, chunk in enumerate(chunks, 1):
        entry = _attempt(chunk, format, number)
        is_cut = isinstance(entry, CutShort) and number == len(chunks)
        if is_cut and not reader.WHOLE_END.search(text, max(0, len(text) - _LONGEST_END)):
            assert isinstance(entry, CutShort)
            raise FormatError(f"the file is truncated in {entry.reason}", line=chunk.line)
        yield number, entry


def _format_in(text: str, rows: list[str]) -> str | None:
    """That of the earliest sign. A table's cells may hold positions, so it goes before those."""
    signs = {"ggf": _BRACKETED, "pgn": pgn.SIGN, "json": quest.SIGN, "obf": obf.POSITION}
    found = [(match.start(), name) for name, sign in signs.items() if (match := sign.search(text))]
    start, format = min(found, default=(0, None))
    if format == "ggf" and (dialect := _DIALECT.search(text, start)):
        return dialect.lastgroup
    return "csv" if format in (None, "obf") and table.is_table(rows) else format


def _attempt(chunk: Chunk, format: str, number: int) -> GameRecord | FormatError:
    try:
        record = chunk.parse()
    except TickboardError as error:
        kind = CutShort if isinstance(error, CutShort) else FormatError
        return kind(f"{chunk.noun} {number}: {error.reason}", line=chunk.line)
    record.format, record.number = record.format or format, number
    if record._doubt:
        record._doubt = located(f"{chunk.noun} {number}: {record._doubt}", None, chunk.line)
    return record


def _with_doubts(entries: Iterable[_Entry], path: FilePath | None) -> Iterator[_Entry]:
    for number, entry in entries:
        if doubt := getattr(entry, "_doubt", ""):
            message = doubt if path is None else f"{os.fspath(path)}, {doubt}"
            warnings.warn(message, TickboardWarning, stacklevel=2)
        yield number, entry
