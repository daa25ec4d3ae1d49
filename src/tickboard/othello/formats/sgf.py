"""SGF, in which Othello is game 2. Of a tree of variations, the main line is read."""

import re
from collections.abc import Iterator
from itertools import product

from tickboard.core.checks import quoted
from tickboard.core.errors import FormatError
from tickboard.othello import notation, positions
from tickboard.othello.bitboard import Stone
from tickboard.othello.errors import CutShort
from tickboard.othello.formats.record import (
    Chunk,
    GameRecord,
    check_variant,
    chunks_at,
    one_line,
    play_turns,
)
from tickboard.othello.game import Game
from tickboard.othello.rules import PASS, SQUARES

WHOLE_END = re.compile(r"\)\s*\Z")

_VALUE = r"\[((?:\\.|[^\]\\])*+)(\]?)"
_TOKEN = re.compile(
    rf"(?P<name>[A-Za-z]++)(?=\s*+\[)|{_VALUE}|[();]|[^\s\[();A-Z]++|[A-Za-z]++", re.DOTALL
)
_OPENING = re.compile(r"\(\s*+(?:;|\Z)")
_ROOT_FIELD = re.compile(r"(?:GM|FF|SZ)\s*+\[\d")
_SWALLOWED_OPENING = re.compile(r"\)\s*+(\()\s*+;\s*+(?:GM|FF)\[\d++\]\Z")
_MOVE_FIELD = re.compile(r"[BW]\s*+\[[a-h][a-h1-8]\]")
_RESULT = re.compile(r"(?:([BW])\+|(?=[-+\d]))([+-]?\d\d?)(?:\.0*)?|(draw)", re.IGNORECASE)
_MOVERS = {"B": Stone.BLACK, "W": Stone.WHITE}
_SETUP = {"AB": "X", "AW": "O", "AE": "-"}
_OWN_FIELDS = ("GM", "FF", "CA", "SZ", "PL", "AP")
_CENTRE = (27, 28, 35, 36)
_LINES = "abcdefgh"


def split(lines: list[str]) -> list[Chunk]:
    text = "\n".join(lines)
    return chunks_at(text, list(_starts(text)), parse)


def _starts(text: str) -> Iterator[int]:
    """A game that lacks a bracket neither swallows the next, nor passes for text between games."""
    depth = opened = nodes = 0
    start = -1
    for token in _TOKEN.finditer(text):
        at = token.start()
        if token[0] == "(" and (depth or _OPENING.match(text, at)):
            if not depth:
                yield (start := at)
            depth, opened, nodes = depth + 1, at, 0
        elif token[0] == ")":
            depth, nodes = max(0, depth - 1), 2
        elif token[0] == ";":
            nodes += 1
        elif token[2] and (swallowed := _SWALLOWED_OPENING.search(token[0])):
            yield (start := at + swallowed.start(1))
            depth, opened = 1, start
        elif token["name"] and not depth:
            if _ROOT_FIELD.match(text, at) or _MOVE_FIELD.match(text, at):
                yield (start := at)
                depth, opened = 1, at
        elif token["name"] and opened > start and nodes == 1 and _ROOT_FIELD.match(text, at):
            yield (start := opened)
            depth = 1


def _main_line(text: str) -> Iterator[tuple[str, str]]:
    """Each property's name, with each of its values. The line ends at the first closing."""
    depth, name, ended, length = 0, "", False, len(text.rstrip())
    if not text.startswith("("):
        raise FormatError('it has no opening "(;"')
    for token in _TOKEN.finditer(text):
        if token[0] in ("(", ")", ";"):
            depth += (token[0] == "(") - (token[0] == ")")
            name, ended = "", ended or token[0] == ")"
            if not depth:
                return
        elif token["name"]:  # old versions may spell names out, as in AddBlack
            name = re.sub("[a-z]", "", token[0]) or token[0].upper()
        elif ended or token.end() >= length:
            continue
        elif name and token[3]:
            yield name, re.sub(r"\\(?:\n|(.))", r"\1", token[2])
        else:
            raise FormatError(f"{quoted(token[0])} is not a property")
    raise CutShort('it has no closing ")"')


def parse(text: str) -> GameRecord:
    tags: dict[str, str] = {}
    setup: dict[int, str] = {}
    turns: list[tuple[Stone, str]] = []
    comments: dict[int, str] = {}
    fields = list(_main_line(text))
    _check_game(dict(reversed(fields)))
    for name, value in fields:
        if name in _MOVERS:
            turns.append((_MOVERS[name], value.strip()))
        elif name in _SETUP and turns:
            raise FormatError(f"it sets discs up after move {len(turns)}, which is unsupported")
        elif name in _SETUP:
            setup |= dict.fromkeys(_squares(value), _SETUP[name])
        elif not turns or name == "RE":
            tags.setdefault(name, value.strip())
        elif name == "C":
            comments[_action(turns[-1][1])] = value
    mover = tags.get("PL", "")[:1] or ("BW"[turns[0][0].value] if turns else "")
    start, doubt = _start(setup, {"1": "B", "2": "W"}.get(mover, mover))
    result = _RESULT.fullmatch(tags.get("RE", ""))
    if result:
        del tags["RE"]
    return GameRecord(
        play_turns(start, [(stone, _action(point)) for stone, point in turns]),
        start,
        black=tags.pop("PB", None),
        white=tags.pop("PW", None),
        event=tags.pop("EV", None),
        date=tags.pop("DT", None),
        recorded_margin=_margin(result) if result else None,
        tags={name: value for name, value in tags.items() if name not in _OWN_FIELDS},
        notes=comments,
    )._doubted(doubt)


def _check_game(fields: dict[str, str]) -> None:
    if (game := fields.get("GM", "2").strip()).lower() not in ("2", "othello", "reversi"):
        raise FormatError(f"SGF's game {quoted(game)} is unsupported: Othello is 2")
    if (size := fields.get("SZ", "8").strip()) not in ("8", "8:8"):
        raise FormatError(f"a board of size {quoted(size)} is unsupported: only 8x8 is")
    check_variant(fields.get("RU", ""))


def _margin(result: re.Match[str]) -> int:
    return int(result[2] or 0) * (-1 if result[1] in ("W", "w") else 1)


def _action(point: str) -> int:
    """Column and row as two letters; some programs name the square instead."""
    point = point.strip().lower()
    if re.fullmatch("[a-h]{2}", point):
        return 8 * _LINES.index(point[1]) + _LINES.index(point[0])
    return PASS if point in ("", "tt") else notation.parse_move(point)


def _squares(value: str) -> list[int]:
    """One point, or the rectangle between two."""
    corners = [_action(point) for point in value.split(":", 1)]
    if PASS in corners:
        return []
    (top, left), (bottom, right) = divmod(corners[0], 8), divmod(corners[-1], 8)
    return [8 * y + x for y, x in product(range(top, bottom + 1), range(left, right + 1))]


def _start(setup: dict[int, str], mover: str) -> positions.Reading:
    """The four centre discs go without saying, unless the setup names one of their squares."""
    cells = "-" * SQUARES if setup.keys() & _CENTRE else positions.format_cells(Game())
    cells = "".join(setup.get(square, cell) for square, cell in enumerate(cells))
    is_opening = cells.count("-") == SQUARES - len(_CENTRE)
    return positions.read_position(f"{cells} {mover or 'X' * is_opening}")


def write(record: GameRecord) -> str:
    own, margin = record.format == "sgf", record.margin
    tags = {
        "EV": record.event,
        "DT": record.date,
        "PB": record.black,
        "PW": record.white,
        "RE": None if margin is None else f"{'BW'[margin < 0]}+{abs(margin)}" if margin else "0",
    }
    fields = {name: one_line(value) for name, value in tags.items() if value is not None}
    fields |= record.tags if own else {}
    root = "".join(f"{name}[{_escaped(value)}]" for name, value in fields.items())
    cells = positions.format_cells(record.start)
    for name, mark in _SETUP.items():
        squares = [at for at in (_CENTRE if mark == "-" else range(SQUARES)) if cells[at] == mark]
        root += name * bool(squares) + "".join(f"[{_point(square)}]" for square in squares)
    first, nodes = record.start.current_turn.value, []
    for ply, action in enumerate(record.actions, first):
        comment = f"C[{_escaped(record.notes[action])}]" if own and action in record.notes else ""
        nodes.append(f";{'BW'[ply % 2]}[{_point(action)}]{comment}")
    return f"(;GM[2]FF[4]CA[UTF-8]SZ[8]{root}PL[{'BW'[first]}]{''.join(nodes)})\n"


def _point(action: int) -> str:
    return "" if action == PASS else _LINES[action % 8] + _LINES[action // 8]


def _escaped(value: str) -> str:
    return value.replace("\\", "\\\\").replace("]", "\\]")
