"""WTHOR, the French federation's binary archive: games in .wtb, and names in .jou and .trn."""

import struct
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tickboard.core.errors import FilePath, FormatError, TickboardWarning, located, reading
from tickboard.core.files import MIB, read_bytes
from tickboard.othello.formats.record import GameRecord
from tickboard.othello.rules import SQUARES

_HEADER = struct.Struct("<4BIHHBBBx")
_GAME = struct.Struct("<HHHBB60s")
_NAME_BYTES = {".jou": 20, ".trn": 26}
_MAX_NAME_FILE_BYTES = 4 * MIB
_CENTURIES = range(19, 22)
_DEFAULT_EMPTIES = 22
_SQUARE_OF_BYTE = {10 * (square // 8 + 1) + square % 8 + 1: square for square in range(SQUARES)}


class _Header(NamedTuple):
    century: int
    year_made: int
    month: int
    day: int
    games: int
    names: int
    year: int
    board_size: int
    puzzles: int
    perfect_empties: int


def looks_like(data: bytes) -> bool:
    """No text starts with these control characters."""
    return bool(data) and data[0] in _CENTURIES


def _header(data: bytes) -> _Header:
    if data[:1].strip(b"\0") and not looks_like(data):
        raise FormatError("it does not begin with a WTHOR header")
    if not data:
        raise FormatError("it is empty")
    if len(data) < _HEADER.size:
        raise FormatError(f"the file is truncated: {len(data)} bytes are no whole WTHOR header")
    header = _Header._make(_HEADER.unpack_from(data))
    if header.month > 12 or header.day > 31:
        raise FormatError("it does not begin with a WTHOR header")
    return header


def read_names(path: FilePath) -> list[str]:
    """The players in a .jou file, or the tournaments in a .trn file, by number."""
    data = read_bytes(path, _MAX_NAME_FILE_BYTES)
    with reading(path):
        if (width := _NAME_BYTES.get(Path(path).suffix.lower())) is None:
            raise FormatError("a WTHOR name file ends in .jou or .trn")
        promised, whole = _header(data).names, (len(data) - _HEADER.size) // width
        if whole < promised:
            raise FormatError(f"the file is truncated: it has {whole} of its {promised} names")
    starts = range(_HEADER.size, _HEADER.size + whole * width, width)
    return [data[at : at + width].partition(b"\0")[0].decode("latin-1").strip() for at in starts]


def _names_in(folder: Path, suffix: str) -> dict[int, str]:
    """Newer name files serve older years, and are longer."""
    found = [path for path in sorted(folder.glob("*.*")) if path.suffix.lower() == suffix]
    lists = sorted((read_names(path) for path in found if path.is_file()), key=len)
    return dict(enumerate(lists[-1] if lists else []))


class Archive:
    """A .wtb file, with the names from the name files in a folder."""

    def __init__(self, data: bytes, path: FilePath, names: Path) -> None:
        self._data, self._path, self._header = data, path, _header(data)
        if self._header.names and not self._header.games:
            raise FormatError("it is a WTHOR name file; open a .wtb file from the same folder")
        if self._header.puzzles:
            raise FormatError("WTHOR puzzle files are unsupported")
        if (size := self._header.board_size) not in (0, 8):
            raise FormatError(f"a {size}x{size} board is unsupported: only 8x8 is")
        self._players, self._events = _names_in(names, ".jou"), _names_in(names, ".trn")

    def split(self) -> Iterator[bytes]:
        """Every whole game, and then an error if there should be more."""
        promised = self._header.games
        whole, spare = divmod(len(self._data) - _HEADER.size, _GAME.size)
        for at in range(_HEADER.size, len(self._data) - spare, _GAME.size):
            yield self._data[at : at + _GAME.size]
        if whole < promised:
            raise FormatError(f"the file is truncated: it has {whole} of its {promised} games")
        if whole > promised:
            reason = f"it has {whole} games, though its header says {promised}"
            warnings.warn(located(reason, self._path, None), TickboardWarning, stacklevel=2)

    def parse(self, data: bytes) -> GameRecord:
        event, black, white, discs, perfect_discs, moves = _GAME.unpack(data)
        actions: list[int] = []
        for byte in moves.rstrip(b"\0"):
            if byte not in _SQUARE_OF_BYTE:
                raise FormatError(f"move {len(actions) + 1}: the byte {byte} names no square")
            actions.append(_SQUARE_OF_BYTE[byte])
        return GameRecord(
            actions,
            black=self._players.get(black),
            white=self._players.get(white),
            event=self._events.get(event),
            date=str(self._header.year) if self._header.year else None,
            recorded_margin=2 * discs - SQUARES if discs <= SQUARES else None,
            tags={
                "theoretical_score": str(perfect_discs),
                "theoretical_empties": str(self._header.perfect_empties or _DEFAULT_EMPTIES),
            },
        )
