"""Reading text collections: .sok, .xsb, .txt, .hsb, .tsb and .osb."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from tickboard.core.errors import FormatError, reading
from tickboard.core.files import split_lines
from tickboard.sokoban.formats import textlines
from tickboard.sokoban.formats.textlines import Kind
from tickboard.sokoban.level import (
    Collection,
    Level,
    LevelError,
    SavedGame,
    board_rows,
    check_collection_size,
)
from tickboard.sokoban.model import boardtext, rle
from tickboard.sokoban.model.pieces import SokobanPlus
from tickboard.sokoban.model.tessellation import Tessellation

_HEADER_KEYS = {"collection": "title", "title": "title", "author": "author", "game": "game"}
_LEVEL_KEYS = {key: key for key in ("title", "author", "game", "boxorder", "goalorder")}
_GAME_KEYS = {"title": "title", "solver": "solver", "author": "solver"}
_TESSELLATIONS = {tiling.value: tiling for tiling in Tessellation}
_FLOOR_ONLY = re.compile(f"[{re.escape(boardtext.FLOORS)}0-9()|]*")
_QUOTED_NAME = re.compile(r"\s*(['\"]).*\1")


class _Line(NamedTuple):
    text: str
    kind: Kind


@dataclass
class _Section:
    """The header, a board or a saved game, and the text that belongs to it."""

    keys: dict[str, str]
    body: list[str] = field(default_factory=list)
    first_line: int = 0
    heading: str = ""
    text: list[_Line] = field(default_factory=list)
    games: list["_Section"] = field(default_factory=list)

    def details(self) -> tuple[dict[str, str], tuple[str, ...]]:
        """The values of known keys, and the other lines. A repeated key stays a note."""
        values: dict[str, str] = {}
        notes: list[str] = []
        for text, kind in self.text:
            key, value = (kind is not Kind.QUOTED and textlines.key_of(text)) or ("", "")
            name = self.keys.get(key)
            if name and name not in values and (name != "game" or value.lower() in _TESSELLATIONS):
                values[name] = value
            elif text or (notes and notes[-1]) or kind is Kind.QUOTED:
                notes.append(text)
        if not values.get("title"):
            values["title"] = self.heading
        elif self.heading and self.heading != values["title"]:
            notes.insert(0, self.heading)
        used = [index for index, note in enumerate(notes) if note]
        return values, tuple(notes[used[0] : used[-1] + 1] if used else ())

    def give_up_title(self) -> str:
        """Remove and return the title of what follows, if this section's text ends with one."""
        text = self.text
        while text and not text[-1].text:
            text.pop()
        if not text or text[-1].kind is Kind.QUOTED or textlines.key_of(text[-1].text):
            return ""
        named = len(text) > 1 and text[-2].text[:1] == ";" and _QUOTED_NAME.fullmatch(text[-1].text)
        start = len(text) - (2 if named else 1)
        title = " ".join(line.text.strip() for line in text[start:]).lstrip("; \t")
        if (start and text[start - 1].text) or not title.strip("-_= "):
            return ""
        del text[start:]
        return title


def parse_text(text: str, hint: Tessellation) -> Collection:
    header, boards, tessellation = _sections(text, hint)
    levels, errors, cells = [], [], 0
    for number, board in enumerate(boards, 1):
        try:
            levels.append(_level(board, number, tessellation))
            cells += len(levels[-1].tiles)
        except FormatError as error:
            errors.append(LevelError._of(number, board.first_line, error))
        check_collection_size(cells)
    values, notes = header.details()
    return Collection(tuple(levels), values["title"], values.get("author", ""), notes, (*errors,))


def _sections(text: str, hint: Tessellation) -> tuple[_Section, list[_Section], Tessellation]:
    text = text.replace("\r\r\n", "\n")  # CRLF that was converted twice
    lines = list(map(textlines.trimmed, split_lines(text)))
    kinds = _kinds(lines)
    header = _Section(_HEADER_KEYS)
    boards: list[_Section] = []
    done = cells = 0
    for start, stop in [*_board_spans(lines, kinds), (len(lines), len(lines))]:
        gap = [_Line(*line) for line in zip(lines[done:start], kinds[done:start], strict=True)]
        gap = [line for line in gap if line.kind is not Kind.HIDDEN]
        if boards:
            last = _read_gap(boards[-1], gap, hint)
        else:
            last = header
            header.text = [t for t in gap if t.kind is Kind.QUOTED or not t.text.startswith("::")]
            hint = _TESSELLATIONS.get(header.details()[0].get("game", "").lower(), hint)
        if start < stop:
            boards.append(_Section(_LEVEL_KEYS, lines[start:stop], start + 1, last.give_up_title()))
            check_collection_size(cells := cells + _work_to_expand(boards[-1].body))
        done = stop
    return header, boards, hint


def _kinds(lines: list[str]) -> list[Kind]:
    kinds = list(map(textlines.kind_of, lines))
    opened = None
    for index, line in enumerate(lines):
        if kinds[index] is not Kind.TEXT:
            continue
        if textlines.COMMENT_START.fullmatch(line):
            kinds[index], opened = Kind.HIDDEN, index + 1
        elif textlines.COMMENT_END.fullmatch(line):
            if opened is not None:
                kinds[opened:index] = [Kind.QUOTED] * (index - opened)
            kinds[index], opened = Kind.HIDDEN, None
        elif index and kinds[index - 1 : index + 2 : 2] == [Kind.ROW, Kind.ROW]:
            damaged = textlines.is_row_between(*lines[index - 1 : index + 2])
            kinds[index] = Kind.DAMAGED_ROW if damaged else Kind.TEXT
    return kinds


def _board_spans(lines: list[str], kinds: list[Kind]) -> Iterator[tuple[int, int]]:
    end = 0
    for in_rows, run in groupby([kind in (Kind.ROW, Kind.DAMAGED_ROW) for kind in kinds]):
        start, end = end, end + len(list(run))
        if not in_rows:
            continue
        first, stop = start, end
        while first < stop and _FLOOR_ONLY.fullmatch(lines[stop - 1]):
            stop -= 1
        while first < stop and _FLOOR_ONLY.fullmatch(lines[first]):
            first += 1
        whole = "|".join(lines[first:stop])
        several_rows = "|" in whole.strip(boardtext.FLOORS + "|") or "|)" in whole
        if "#" in whole and several_rows and (Kind.ROW in kinds[first:stop] or "|" in lines[first]):
            yield start, stop  # floor at the top may decide the parity, so the level drops it


def _work_to_expand(body: list[str]) -> int:
    """Nothing for a board that will be refused unexpanded."""
    try:
        size = rle.expanded_size("|".join(body))
    except FormatError:
        return 0
    return size if size <= rle.MAX_EXPANDED else 0


def _read_gap(board: _Section, gap: list[_Line], tessellation: Tessellation) -> _Section:
    """Share out the lines after a board among it and its saved games. Returns the last of them."""
    last, index, named = board, 0, False
    while index < len(gap):
        text, kind = gap[index]
        if kind is Kind.QUOTED or not textlines.starts_moves(text, tessellation):
            key = last is board and kind is Kind.TEXT and not named and textlines.key_of(text)
            if key and key[0] == "game" and key[1].lower() in _TESSELLATIONS:
                tessellation, named = _TESSELLATIONS[key[1].lower()], True
            last.text.append(gap[index])
            index += 1
            continue
        stop = index + 1
        while stop < len(gap) and _continues(gap[stop], tessellation):
            stop += 1
        if gap[stop - 1].text.strip().isdigit():  # no count, as nothing follows: the next title
            stop -= 1
        moves = [line.text for line in gap[index:stop]]
        last, index = _Section(_GAME_KEYS, moves, heading=last.give_up_title()), stop
        board.games.append(last)
    return last


def _continues(line: _Line, tessellation: Tessellation) -> bool:
    return line.kind is not Kind.QUOTED and textlines.continues_moves(line.text, tessellation)


def _level(board: _Section, number: int, tessellation: Tessellation) -> Level:
    values, notes = board.details()
    tessellation = _TESSELLATIONS.get(values.get("game", "").lower(), tessellation)
    if boardtext.NOT_A_TILE.search("".join(board.body)):
        for line, text in enumerate(board.body, board.first_line):
            with reading(line=line):
                textlines.check_row(text)
    rows = boardtext.without_empty_ends(board_rows(board.body), tessellation)
    tagged = "boxorder" in values or "goalorder" in values
    return Level(
        *boardtext.parse_rows(rows, tessellation),
        tessellation,
        SokobanPlus(values.get("boxorder", ""), values.get("goalorder", "")) if tagged else None,
        values["title"],
        values.get("author", ""),
        notes,
        tuple(map(_saved_game, board.games)),
        number,
    )


def _saved_game(section: _Section) -> SavedGame:
    values, notes = section.details()
    moves = "".join("".join(section.body).split())
    return SavedGame(moves, values["title"], values.get("solver", ""), notes)
