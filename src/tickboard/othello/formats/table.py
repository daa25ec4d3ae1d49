"""Tables of games, a row each: CSV with commas, semicolons or tabs, with or without a header."""

import csv
import re
from collections.abc import Iterator
from functools import partial
from itertools import islice, takewhile
from typing import NamedTuple

from tickboard.core.errors import FormatError
from tickboard.othello import notation
from tickboard.othello.errors import CutShort
from tickboard.othello.formats import fields, obf, transcript
from tickboard.othello.formats.record import Chunk, GameRecord, fault

WHOLE_END = re.compile(r"\n[ \t]*\Z")

_DELIMITERS = ",;\t|"
_MOST_TITLE_LINES = 50
_MOVE = r"(?:[a-h][1-8]|pass|pa|ps|--)"
_MOVES = re.compile(rf"(?:(?:\d{{1,3}}\.)?+[ ,;-]*+{_MOVE}[ ,;]*+)++", re.IGNORECASE)
_LIKE_A_MOVE = re.compile(r"[a-z]\d(?!\d)|(pass|pa|ps|--)$", re.IGNORECASE)


class _Layout(NamedTuple):
    delimiter: str
    names: list[str]
    first_line: int
    """From 0: that of the first game."""


def is_table(lines: list[str]) -> bool:
    return _layout(lines) is not None


def split(lines: list[str]) -> list[Chunk]:
    layout = _layout(lines)
    if layout is None:
        return []
    chunks = []
    for at, cells in _rows(lines, layout.delimiter, layout.first_line):
        if isinstance(cells, FormatError):
            chunks.append(Chunk(at + 1, partial(fault, cells)))
        elif cells != layout.names[: len(cells)]:  # tables that were joined repeat their header
            chunks.append(Chunk(at + 1, partial(_parse, layout.names, cells)))
    return chunks


def _rows(
    lines: list[str], delimiter: str, at: int
) -> Iterator[tuple[int, list[str] | FormatError]]:
    """The rows that hold something. An unclosed quote loses its own line, not all that follow."""
    while at < len(lines):
        rest = (lines[index].rstrip(" ") + "\n" for index in range(at, len(lines)))
        reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True)
        try:
            cells = [cell.strip() for cell in next(reader)]
        except csv.Error as error:
            yield at, FormatError(f"its row can't be read: {error}")
            at += 1
            continue
        taken = lines[at : at + reader.line_num]
        swallows = sum(bool(transcript.THREE_MOVES.search(t)) and delimiter in t for t in taken) > 1
        if swallows or (len(taken) > 1 and sum(text.count('"') for text in taken) % 2):
            yield at, FormatError("its row has a quote that is never closed")
            taken = taken[:1]
        elif "".join(cells).strip("-:") and not cells[0].startswith("# "):
            yield at, cells
        at += len(taken)


def _layout(lines: list[str]) -> _Layout | None:
    head = lines[:_MOST_TITLE_LINES]
    found = (_layout_with(delimiter, head) for delimiter in _DELIMITERS)
    return max(filter(None, found), key=lambda layout: len(layout.names), default=None)


def _layout_with(delimiter: str, head: list[str]) -> _Layout | None:
    """By the header, if one names the moves or the position; else by the first game's cells."""
    header: list[str] = []
    for at, cells in _rows(head, delimiter, 0):
        if isinstance(cells, FormatError):
            continue
        has_game = transcript.THREE_MOVES.search(" ".join(cells)) or any(
            map(obf.POSITION.match, cells)
        )
        roles = set(map(fields.role_of, header))
        if (
            roles & {"moves", "start"}
            and len(cells) > 1
            and (has_game or len(cells) == len(header))
        ):
            return _Layout(delimiter, header, at)
        if has_game:
            names = _names_by_content(cells, header if len(header) == len(cells) else [], head[at])
            return _Layout(delimiter, names, at) if names else None
        header = cells if sum(map(bool, cells)) > 1 else header
    return None


def _names_by_content(cells: list[str], header: list[str], line: str) -> list[str] | None:
    """None for a line that is a transcript or a position, if a faulty one."""
    moves = next((at for at, cell in enumerate(cells) if _MOVES.fullmatch(cell)), None)
    if moves is None or obf.POSITION.match(line):
        return None
    others = cells[:moves] + cells[moves + 1 + len(_spilt(cells, moves)) :]
    if not any(map(fields.role_of, header)):
        if _is_transcript(line) or any(map(_LIKE_A_MOVE.match, others)):
            return None
        if any(map(transcript.THREE_MOVES.search, others)):
            return None
    names = list(header) or [""] * len(cells)
    for at, cell in enumerate(cells):
        names[at] = "moves" if at == moves else "start" if obf.POSITION.match(cell) else names[at]
    return names


def _is_transcript(line: str) -> bool:
    try:
        return bool(notation.parse_moves(transcript.bare(line)))
    except FormatError:
        return False


def _spilt(cells: list[str], column: int) -> list[str]:
    return list(takewhile(_LIKE_A_MOVE.match, islice(cells, column + 1, None)))


def _parse(names: list[str], cells: list[str]) -> GameRecord:
    names = names + [""] * (len(cells) - len(names))
    row = {
        name or f"column {at + 1}": cell
        for at, (name, cell) in enumerate(zip(names, cells, strict=False))
    }
    column = next((at for at, name in enumerate(names) if fields.role_of(name) == "moves"), None)
    if column is not None and column >= len(cells) and "start" not in map(fields.role_of, row):
        raise CutShort("its row stops before the moves")
    if column is not None and column < len(cells):
        # A move a cell: the columns that follow have no name, or just a number.
        nameless = takewhile(
            lambda name: re.fullmatch(r"(?i)(move)?[\W_]*\d*", name), names[column + 1 :]
        )
        more = _spilt(cells[: column + 1 + len(list(nameless))], column)
        row[names[column]] = " ".join([cells[column], *more])
        for at in range(column + 1, column + 1 + len(more)):
            row.pop(names[at] or f"column {at + 1}", None)
    return fields.parse(row)
