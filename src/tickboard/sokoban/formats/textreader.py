"""Reading text collections: .sok, .xsb, .txt, .hsb, .tsb and .osb."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, groupby

from tickboard.core.errors import FormatError, reading
from tickboard.core.files import split_lines
from tickboard.sokoban.formats import textlines
from tickboard.sokoban.formats.captions import take_captions
from tickboard.sokoban.formats.textlines import Kind, Line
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
_CREDITED_NOTES = 2
"""Further down, a line that starts with "by" is likelier prose."""


@dataclass
class _Section:
    """The header, a board or a saved game, and the text that belongs to it."""

    keys: dict[str, str]
    body: list[str] = field(default_factory=list)
    first_line: int = 0
    heading: str = ""
    text: list[Line] = field(default_factory=list)
    games: list["_Section"] = field(default_factory=list)

    def details(self) -> tuple[dict[str, str], tuple[str, ...]]:
        """The values of known keys, and the other lines. A repeated key stays a note."""
        values: dict[str, str] = {}
        notes: list[str] = []
        loose: list[str] = []
        for text, kind in self.text:
            key, value = (kind is not Kind.QUOTED and textlines.key_of(text)) or ("", "")
            name = self.keys.get(key)
            if name and name not in values and (name != "game" or value.lower() in _TESSELLATIONS):
                values[name] = value
            elif text or (notes and notes[-1]) or kind is Kind.QUOTED:
                notes.append(text)
                loose += [text] * (bool(text) and kind is not Kind.QUOTED)
        if "author" in self.keys.values() and not values.get("author"):
            values["author"] = _first(map(textlines.credit_in, loose[:_CREDITED_NOTES]))
        if not values.get("title"):
            names = map(textlines.name_in, [self.heading] if self.heading else loose)
            values["title"] = _first(names) or self.heading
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
        named = (
            len(text) > 1
            and text[-2].text[:1] == ";"
            and textlines.QUOTED_NAME.fullmatch(text[-1].text)
        )
        start = len(text) - (2 if named else 1)
        title = " ".join(line.text.strip() for line in text[start:]).lstrip("; \t")
        is_credit = (
            not start and textlines.credit_in(title) and self.body
        )  # of the board it touches
        if (start and text[start - 1].text) or not title.strip("-_= ") or is_credit:
            return ""
        del text[start:]
        return title


def _first(texts: Iterable[str]) -> str:
    return next(filter(None, texts), "")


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


def board_spans(text: str, hint: Tessellation) -> list[tuple[int, int]]:
    """Each board's first line, from 0, and the line after its last."""
    boards = _sections(text, hint)[1]
    return [(board.first_line - 1, board.first_line - 1 + len(board.body)) for board in boards]


def _sections(text: str, hint: Tessellation) -> tuple[_Section, list[_Section], Tessellation]:
    text = text.replace("\r\r\n", "\n")  # CRLF that was converted twice
    lines = list(map(textlines.trimmed, split_lines(text)))
    kinds = _kinds(lines)
    if (plain := textlines.unquoted(lines, kinds) if ">" in text else lines) != lines:
        lines, kinds = plain, _kinds(plain)
    spans = list(_runs_of_rows(lines, kinds))
    edges = [0, *chain.from_iterable(spans), len(lines)]
    gaps = [
        [Line(lines[at], kinds[at]) for at in range(start, stop) if kinds[at] is not Kind.HIDDEN]
        for start, stop in zip(edges[::2], edges[1::2], strict=True)
    ]
    gaps[0] = [t for t in gaps[0] if t.kind is Kind.QUOTED or not t.text.startswith("::")]
    last = header = _Section(_HEADER_KEYS, text=gaps[0])
    if not spans:
        return header, [], hint
    named = _tessellation_in(header.text, hint)
    captions = take_captions(gaps, lambda line: textlines.starts_moves(line, named))
    hint = _tessellation_in(header.text, hint)
    boards, cells = [], 0
    for (start, stop), (heading, above), gap in zip(spans, captions, gaps[1:], strict=True):
        heading = heading or ("" if above else last.give_up_title())
        boards.append(board := _Section(_LEVEL_KEYS, lines[start:stop], start + 1, heading))
        check_collection_size(cells := cells + _work_to_expand(board.body))
        last = _read_gap(board, [*above, Line("", Kind.TEXT), *gap] if above else gap, hint)
    _share_title(header, boards)
    return header, boards, hint


def _tessellation_in(text: list[Line], otherwise: Tessellation) -> Tessellation:
    game = _Section(_HEADER_KEYS, text=text).details()[0].get("game", "")
    return _TESSELLATIONS.get(game.lower(), otherwise)


def _share_title(header: _Section, boards: list[_Section]) -> None:
    """Keys above a file's only board speak of both."""
    keys = [
        (textlines.key_of(line.text) or ("",))[0] * (line.kind is Kind.TEXT) for line in header.text
    ]
    if len(boards) == 1 and "title" in keys and not (own := boards[0].details()[0])["title"]:
        wanted = {"title"} if own.get("author") else {"title", "author"}
        shared = {key: line for key, line in zip(keys, header.text, strict=True) if key in wanted}
        boards[0].text[:0] = shared.values()


def _kinds(lines: list[str]) -> list[Kind]:
    kinds = list(map(textlines.kind_of, lines))
    opened = None
    for index, line in enumerate(lines):
        if kinds[index] is not Kind.TEXT:
            continue
        if textlines.CODE_FENCE.fullmatch(line):
            kinds[index] = Kind.HIDDEN
        elif textlines.COMMENT_START.fullmatch(line):
            kinds[index], opened = Kind.HIDDEN, index + 1
        elif textlines.COMMENT_END.fullmatch(line):
            if opened is not None:
                kinds[opened:index] = [Kind.QUOTED] * (index - opened)
            kinds[index], opened = Kind.HIDDEN, None
        elif index and kinds[index - 1 : index + 2 : 2] == [Kind.ROW, Kind.ROW]:
            damaged = textlines.is_row_between(*lines[index - 1 : index + 2])
            kinds[index] = Kind.DAMAGED_ROW if damaged else Kind.TEXT
    return kinds


def _runs_of_rows(lines: list[str], kinds: list[Kind]) -> Iterator[tuple[int, int]]:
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


def _read_gap(board: _Section, gap: list[Line], tessellation: Tessellation) -> _Section:
    """Share out the lines after a board among it and its saved games. Returns the last of them."""
    last, index, named = board, 0, False
    while index < len(gap):
        text, kind = gap[index]
        keyed = kind is not Kind.QUOTED and textlines.solution_in(text, tessellation)
        if kind is Kind.QUOTED or not (keyed or textlines.starts_moves(text, tessellation)):
            key = (kind is Kind.TEXT and textlines.key_of(text)) or ("", "")
            if (
                last is board
                and not named
                and key[0] == "game"
                and key[1].lower() in _TESSELLATIONS
            ):
                tessellation, named = _TESSELLATIONS[key[1].lower()], True
            (board.games[-1] if key[0] == "solver" and board.games else last).text.append(
                gap[index]
            )
            index += 1
            continue
        stop = index + 1
        while stop < len(gap) and _continues(gap[stop], tessellation):
            stop += 1
        if gap[stop - 1].text.strip().isdigit():  # no count, as nothing follows: the next title
            stop -= 1
        moves, index = [line.text for line in gap[index:stop]], stop
        if keyed:  # one key among others, so those that follow are not the game's
            board.games.append(_Section(_GAME_KEYS, [keyed[1], *moves[1:]], heading=keyed[0]))
        else:
            board.games.append(last := _Section(_GAME_KEYS, moves, heading=last.give_up_title()))
    return last


def _continues(line: Line, tessellation: Tessellation) -> bool:
    return line.kind is not Kind.QUOTED and textlines.continues_moves(line.text, tessellation)


def _level(board: _Section, number: int, tessellation: Tessellation) -> Level:
    values, notes = board.details()
    tessellation = _TESSELLATIONS.get(values.get("game", "").lower(), tessellation)
    if boardtext.NOT_A_TILE.search("".join(board.body)):
        for line, text in enumerate(board.body, board.first_line):
            with reading(line=line):
                textlines.check_row(text)
    rows = boardtext.without_empty_ends(board_rows(board.body), tessellation)
    if not boardtext.stands_out(rows):  # which counts and brackets hid
        raise FormatError("a board needs a wall and two rows")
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
