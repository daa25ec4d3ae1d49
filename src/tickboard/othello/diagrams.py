"""Boards that were pasted as eight rows, with or without labels, bars and captions."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from tickboard.othello.bitboard import STONES
from tickboard.othello.board import Board

_SPELLINGS = {"X": "XB*●⚫黒", "O": "OW0○◯⚪白", "-": "-._+·・□🟩"}
_PLAIN = str.maketrans({mark: plain for plain, marks in _SPELLINGS.items() for mark in marks})
_BLACK_BITS, _WHITE_BITS = str.maketrans("XO-", "100"), str.maketrans("XO-", "010")
MARK = f"[{re.escape(''.join(_SPELLINGS.values()))}]"
CELLS = rf"(?:{MARK}[ \t/]{{0,2}}+){{63}}{MARK}"

_CELLS = re.compile(CELLS, re.IGNORECASE)
_NAMED = r"(?<!\w)(black|white|[xo*●○⚫⚪])(?!\w)"
_TO_MOVE = re.compile(
    rf"{_NAMED}(?: ?\(.\))?(?: is)?(?: to (?:move|play)|['\u2019]s (?:turn|move)| moves next)"
    rf"|\b(?:to (?:move|play)|turn|next|side|mover) ?[:=] ?{_NAMED}|([黒白])番"
    rf"|^[ \t]*+(black|white|[xo])[ \t;.]*+$",
    re.IGNORECASE,
)
_ROW = re.compile(
    rf"[\s>]*+([1-8])?[ \t]*+[|│]?((?:[ \t,]{{0,3}}+{MARK}){{8}})(?![^\s|│;1-8])(.*)", re.IGNORECASE
)
_BARS = re.compile("[|│┃]")
_GRID_CELL = re.compile(f"{MARK}?", re.IGNORECASE)
_RULE = re.compile(r"[\s>]*+(?:[+|\u2500-\u257f][-=+|:\s\u2500-\u257f]*+)?")
_SIDE = 8
_FEWEST_ROWS = 4
"""Fewer are no diagram. One bad row of eight leaves this many together, to be reported."""


class _Row(NamedTuple):
    at: int
    label: str
    cells: str
    beside: str


def plain_marks(text: str) -> str:
    """With X for Black, O for White and - for an empty square, however they were spelt."""
    return text.upper().replace("BLACK", "X").replace("WHITE", "O").translate(_PLAIN)


def board_of(cells: str) -> Board:
    return Board(int(cells.translate(_BLACK_BITS), 2), int(cells.translate(_WHITE_BITS), 2))


def side_in(line: str) -> str:
    """X or O, if a caption says who is to move."""
    found = _TO_MOVE.search(line)
    return plain_marks(found[found.lastindex or 0]) if found else ""


def fold_diagrams(lines: list[str]) -> list[str] | None:
    """The lines, with each diagram as a position in place of its first row; or None if none is."""
    diagrams = list(_diagrams(lines)) if len(lines) >= _FEWEST_ROWS else []
    if not diagrams:
        return None
    edges = [0, *(at for rows in diagrams for at in (rows[0].at, rows[-1].at + 1)), len(lines)]
    gaps = [lines[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
    captions_lead = any(map(side_in, gaps[0]))
    sides = [("", _first_side(gaps[0][::-1]))]
    sides += [_shared_out(gap, captions_lead) for gap in gaps[1:-1]]
    sides += [(_first_side(gaps[-1]), "")]
    folded = list(lines)
    for rows, ((_, above), (below, _)) in zip(diagrams, pairwise(sides), strict=True):
        first, end = rows[0].at, rows[-1].at + 1
        cells, hinted = _cells(rows)
        side = _first_side([row.beside for row in rows]) or above or below or hinted
        folded[first:end] = [f"{cells} {side};", *[""] * (end - first - 1)]
    return folded


def _first_side(lines: list[str]) -> str:
    return next(filter(None, map(side_in, lines)), "")


def _shared_out(gap: list[str], captions_lead: bool) -> tuple[str, str]:
    """What the text between two diagrams says of each. A caption goes with the one it touches."""
    blanks = [at for at, line in enumerate(gap) if not line.strip()]
    if blanks:
        touching = _first_side(gap[: blanks[0]]), _first_side(gap[: blanks[-1] : -1])
        if any(touching):
            return touching
    return ("", _first_side(gap[::-1])) if captions_lead else (_first_side(gap), "")


def _diagrams(lines: list[str]) -> Iterator[list[_Row]]:
    rows = (_row(at, line) for at, line in enumerate(lines))
    content = (
        row for row, line in zip(rows, lines, strict=True) if row or not _RULE.fullmatch(line)
    )
    for _, group in groupby(content, bool):
        runs = [[row for row in group if row]]
        if len(runs[0]) % _SIDE:  # a title's underline, say, that an empty line sets apart
            runs = _parted(runs[0], lines)
        for run in runs:
            size = len(run) if len(run) % _SIDE else _SIDE
            if len(run) >= _FEWEST_ROWS and any(row.cells.strip("-._ ") for row in run):
                yield from (run[first : first + size] for first in range(0, len(run), size))


def _parted(rows: list[_Row], lines: list[str]) -> list[list[_Row]]:
    runs: list[list[_Row]] = []
    for row in rows:
        if not runs or not lines[row.at - 1].strip() or bool(row.label) != bool(runs[-1][0].label):
            runs.append([])
        runs[-1].append(row)
    return runs if any(len(run) >= _FEWEST_ROWS for run in runs) else [rows]


def _row(at: int, line: str) -> _Row | None:
    if len(parts := _BARS.split(line, _SIDE + 3)) > _SIDE + 1:
        parts = [part.strip(" \t>") for part in parts]
        label, *cells = parts[1:] if not parts[0] and parts[1] in [*"12345678"] else parts
        if len(cells) > _SIDE and all(map(_GRID_CELL.fullmatch, cells[:_SIDE])):
            marks = "".join(cell or " " for cell in cells[:_SIDE])
            return _Row(at, label, marks.upper(), " ".join(cells[_SIDE:]))
    found = _ROW.match(line)
    if not found or _CELLS.search(line):
        return None
    label, marks, beside = found[1] or "", re.sub(r"[ \t,]", "", found[2]), found[3].strip("|│; ")
    return (
        _Row(at, label, marks.upper(), beside) if label or not beside or side_in(beside) else None
    )


def _cells(rows: list[_Row]) -> tuple[str, str]:
    """The squares; and the side to move, if the diagram marks the moves of just one."""
    if [row.label for row in rows] == [*"87654321"]:
        rows = rows[::-1]
    marks = "".join(row.cells for row in rows)
    hint = "*" if re.search("[XBW●⚫]", marks) else ""
    hint = hint if hint and hint in marks else "." if "-" in marks else ""
    cells = plain_marks("".join("-" if mark in (hint, " ") else mark for mark in marks))
    if not hint or hint not in marks or len(marks) != _SIDE * _SIDE:
        return cells, ""
    board, hinted = board_of(cells), int("".join("01"[mark == hint] for mark in marks), 2)
    fitting = [
        side for side, stone in zip("XO", STONES, strict=True) if board.moves_for(stone) == hinted
    ]
    return cells, fitting[0] if len(fitting) == 1 else ""
