"""PGN: tag lines, then numbered moves without passes."""

import re
from collections.abc import Iterator

from tickboard.core.checks import quoted
from tickboard.core.errors import FormatError
from tickboard.othello import notation
from tickboard.othello.errors import CutShort
from tickboard.othello.formats.record import Chunk, GameRecord, one_line
from tickboard.othello.game import Game
from tickboard.othello.rules import SQUARES

_QUOTED_TAG = re.compile(r"^[ \t]*+\[ *+\w[\w-]*+[ \t]*+[\"“]", re.MULTILINE)
_TWO_BARE_TAGS = r"^[ \t]*+(?:\[[A-Za-z]++ [^\[\]\n]*+\]\s*+){2}"
SIGN = re.compile(f"{_QUOTED_TAG.pattern}|{_TWO_BARE_TAGS}", re.MULTILINE)
_TAG = re.compile(
    r"""\[\ *+([\w-]++)[ \t]*+["“]
    ((?:\\.|(?!["”]\ *+\]|\[\ *+\w++[ \t]++["“]).)*+)  # people leave inner quotes unescaped
    ["”]\ *+\]
    |(?:^|(?<=\]))[ \t]*+\[\ *+([\w-]++)[ \t]++([^"“\[\]\n]*+)\]  # or leave out the outer ones
    |\{[^{}]*+\}  # what looks like a tag within a remark is none""",
    re.VERBOSE | re.MULTILINE,
)
_TAG_NAME = re.compile(r"\s*+\[ *+([\w-]*+)")
_REMARK = re.compile(r"\{[^{}]*+\}|[;%][^\n]*+|\$\d+|[!?]+")
_VARIATION = re.compile(r"\([^()]*+\)")
_MOST_NESTED_VARIATIONS = 16
_SCORE = re.compile(r"(\d\d?) ?[-:\u2013] ?(\d\d?)")
_RESULT_AT_END = re.compile(rf"(?<!\S)({_SCORE.pattern}|1/2-1/2|½-½|\*)\s*+\Z")
_NUMBER_AT_END = re.compile(r"(?<!\S)\d{1,3}\.*\s*+\Z")
_FIRST_MOVE = re.compile(r"\s*+1 ?\.\s*+[a-h][1-8]", re.IGNORECASE)
_ANY_MOVE = re.compile(r"\s*+(\d{1,3} ?\.*+\s*+)?[a-h][1-8]", re.IGNORECASE)
_PROSE = re.compile(r"[\s#=*-]*+(?!pass\b)[^\W\d_]{3}|\s*+[=_*]{3}", re.IGNORECASE)


def split(lines: list[str]) -> list[Chunk]:
    """A game begins at a tag that follows moves or that repeats, or at a second first move."""
    games: list[tuple[int, list[str]]] = []
    names: set[str] = set()
    has_moves = in_remark = False
    for number, line in enumerate(lines, 1):
        tag = None if in_remark and not _QUOTED_TAG.match(line) else _TAG_NAME.match(line)
        moves = not in_remark and _ANY_MOVE.match(line)
        if has_moves and not in_remark and not games[-1][1][-1].strip() and _PROSE.match(line):
            continue  # a caption or footer, after a blank line
        if tag:
            begins = not games or has_moves or tag[1].lower() in names
        else:
            begins = bool(moves and (not games or (has_moves and _FIRST_MOVE.match(line))))
        if begins:
            games.append((number, []))
            names, has_moves, in_remark = set(), False, False
        if games:
            games[-1][1].append(line)
        if tag:
            names.add(tag[1].lower())
        elif "{" in line or "}" in line:
            in_remark = line.rfind("{") > line.rfind("}")
        has_moves |= bool(moves)
    return [Chunk(number, "\n".join(text)) for number, text in games]


def parse(text: str) -> GameRecord:
    found = {name.lower(): (name, value) for name, value in _tags(text)}
    tags = {key: re.sub(r'\\(["\\])', r"\1", value) for key, (_, value) in found.items()}
    moves, closing = _move_text(_TAG.sub(" ", text))
    position = tags.pop("position", None) or tags.pop("fen", None)
    score = _SCORE.fullmatch(tags.pop("result", closing).strip())
    record = GameRecord(
        moves,
        None if position is None else notation.parse_position(position),
        black=tags.pop("black", None),
        white=tags.pop("white", None),
        event=tags.pop("event", None),
        date=tags.pop("date", None),
        recorded_margin=_margin(score),
        tags={found[key][0]: value for key, value in tags.items()},
    )
    if not (record.finished or closing or text.endswith("\n\n")):
        if not record.actions and position is None:
            raise CutShort("it stops before its moves")
        if score and not text.endswith("\n"):
            raise CutShort("it has a result, but its moves stop before the end")
    return record


def _tags(text: str) -> Iterator[tuple[str, str]]:
    for name, value, bare_name, bare_value in _TAG.findall(text):
        if name or bare_name:
            yield name or bare_name, value or bare_value.strip().strip("'")


def may_be_truncated(text: str, record: GameRecord) -> bool:
    """Whether a file's last game looks cut off at a line's end, as an abandoned one also does."""
    closed = record.finished or text.endswith("\n\n") or _RESULT_AT_END.search(text)
    return record.recorded_margin is not None and not closed


def _move_text(text: str) -> tuple[str, str]:
    """The main line alone, and the result that closes it, if any."""
    text = _REMARK.sub(" ", text)
    for _ in range(_MOST_NESTED_VARIATIONS if "(" in text else 0):
        text = _VARIATION.sub(" ", text)
    if unclosed := re.search(r"[\[{(].*+", text):
        fault = FormatError if unclosed[0].rstrip().endswith("]") else CutShort
        raise fault(f"{quoted(unclosed[0])} is not a whole tag, remark or variation")
    if closing := _RESULT_AT_END.search(text):
        return text[: closing.start()], closing[1]
    if _NUMBER_AT_END.search(text):
        raise CutShort("it stops after a move's number")
    return text, ""


def _margin(score: re.Match[str] | None) -> int | None:
    """Nothing for chess's 1-0 and 0-1, which count no discs."""
    black, white = map(int, score.groups()) if score else (0, 0)
    return black - white if 1 < black + white <= SQUARES else None


def write(record: GameRecord) -> str:
    black = None if record.margin is None else (SQUARES + record.margin) // 2
    tags = {
        "Event": record.event,
        "Date": record.date,
        "Black": record.black,
        "White": record.white,
        "Result": "*" if black is None else f"{black}-{SQUARES - black}",
        "Position": None if record.start == Game() else notation.format_position(record.start),
        **(record.tags if record.format == "pgn" else {}),
    }
    lines = [f'[{name} "{_escaped(value)}"]' for name, value in tags.items() if value is not None]
    squares = re.findall("..", record.moves.upper())
    for first in range(0, len(squares), 2):
        lines.append(f"{first // 2 + 1}. {' '.join(squares[first : first + 2])}")
    return "\n".join(lines) + "\n\n"


def _escaped(value: str) -> str:
    return one_line(value).replace("\\", "\\\\").replace('"', '\\"')
