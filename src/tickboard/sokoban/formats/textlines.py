"""What each line of a text collection is: a row of a board, moves, a key, or plain text."""

import re
from enum import Enum, auto
from functools import cache
from itertools import groupby
from typing import NamedTuple

from tickboard.core.checks import quoted
from tickboard.core.errors import FormatError
from tickboard.sokoban.model import rle
from tickboard.sokoban.model.boardtext import NOT_A_TILE, TILE_CHARACTERS
from tickboard.sokoban.model.tessellation import Tessellation

COMMENT_START = re.compile(r"\s*comment\s*:", re.IGNORECASE)
COMMENT_END = re.compile(r"\s*comment[-_ ]end\s*:?", re.IGNORECASE)

CODE_FENCE = re.compile(r"```\w*")
QUOTED_NAME = re.compile(r"[;\s]*+(['\"]).*\1")

_KEY = re.compile(
    r"[;\s]*+(collection|title|author|solver|game|boxorder|goalorder|date created"
    r"|date of last change)\s*+[:=](.*)",
    re.IGNORECASE,
)
_NAME = re.compile(r"[;\s]*+(?:set|(?:(?:level|puzzle|set) ?)?name)\s*+[:=](.+)", re.IGNORECASE)
_CREDIT = re.compile(
    r"[-;/(\s]*+(?:(?:levels?|puzzles?|made|created|designed)\s++)?by(?::\s*+|\s++)"
    r"([^\s()]++(?:\s++[^\s()]++){0,5}+)\s*+(?:\)|\([^()]*+\))?",
    re.IGNORECASE,
)
_SOLUTION = re.compile(
    r"[;\s]*+((?:\w++ )?(?:solution|lurd|moves)\b[^:=]{0,40}+)[:=]\s*+(.+)", re.IGNORECASE
)
_ATTRIBUTION = re.compile(r"\b(wrote|writes|schrieb|a écrit)\b.{0,80}:$")
_MAIL_QUOTE = re.compile(r"(?: {0,3}>)++")
_NOT_IN_A_ROW = re.compile(f"[^{re.escape(TILE_CHARACTERS)}0-9()|]")
_LETTER = re.compile("[A-Za-z]")
_DIGIT = re.compile("[0-9]")
_RLE_FLOOR = re.compile("[-_|]")
_FRAMED_WORDS = re.compile(r"#+ [\w ]+ #+")
_HEADING = re.compile(r"#+ *([0-9]+\.?( |$)|[^\W\d_]{4})")
_ADDRESS = re.compile(r"(?<=\w)@\w")
_PUSHER_AND_GOAL = re.compile(r"^(?=.*@).*[.*]")
_LEADING = "\ufeff\x0c"  # files that were joined keep their byte order marks
_TRAILING = " \t\N{NO-BREAK SPACE}\x0b\x0c\x1a"  # the last two end a page and a DOS file
_MOST_TYPOS = 2
_LEAST_WALLS = 3


class Kind(Enum):
    TEXT = auto()
    ROW = auto()
    DAMAGED_ROW = auto()
    """It looks like a row, but can't be read as one. It is text unless a board touches it."""
    QUOTED = auto()
    """Inside a `Comment:` block, so never more than a note."""
    HIDDEN = auto()


class Line(NamedTuple):
    text: str
    kind: Kind


def trimmed(line: str) -> str:
    """A line without its trailing spaces, or its indentation up to the last tab."""
    line = line.lstrip(_LEADING).rstrip(_TRAILING)
    if "\t" not in line:
        return line
    indent = len(line) - len(line.lstrip(" \t"))
    return line[line.rfind("\t", 0, indent) + 1 :]


def kind_of(line: str) -> Kind:
    """`line` is `trimmed`."""
    if "#" in line:
        if NOT_A_TILE.search(line) is None:
            return Kind.ROW
        foreign = len(_NOT_IN_A_ROW.findall(line))
        if not foreign and _is_rle(line):
            return Kind.ROW
        damaged = foreign <= _MOST_TYPOS and _has_the_shape_of_a_row(line.strip(" -_"), foreign)
        return Kind.DAMAGED_ROW if damaged else Kind.TEXT
    if not line or _NOT_IN_A_ROW.search(line) or _LETTER.search(line):
        return Kind.TEXT
    if _DIGIT.search(line) and not _RLE_FLOOR.search(line):
        return Kind.TEXT
    return Kind.ROW if _is_rle(line) else Kind.TEXT


def _has_the_shape_of_a_row(core: str, foreign: int) -> bool:
    if core[0] == core[-1] == "#":
        return not _FRAMED_WORDS.fullmatch(core)
    return (" " not in core and core.count("#") >= _LEAST_WALLS) if foreign else "|" in core


def is_row_between(above: str, line: str, below: str) -> bool:
    """Whether text with a row above and a row below is a damaged row, rather than a title."""
    core = line.strip(" -_")
    has_pieces = "$" in line or _PUSHER_AND_GOAL.search(_ADDRESS.sub("", line))
    banner = not has_pieces and not (above + below).strip("# ")
    return core.startswith("#") and not banner and not _HEADING.match(core)


def check_row(line: str) -> None:
    """Raise what is wrong with a damaged row."""
    if found := _NOT_IN_A_ROW.search(line):
        raise FormatError(f"{quoted(found[0])} in column {found.start() + 1} is not a tile")
    rle.expanded_size(line)


def key_of(line: str) -> tuple[str, str] | None:
    """A known key, in lower case, and its value."""
    found = _KEY.fullmatch(line)
    return (found[1].lower(), found[2].strip()) if found else None


def name_in(line: str) -> str:
    """The value of a key that some files have in place of `Title:`."""
    found = _NAME.fullmatch(line)
    return found[1].strip() if found else ""


def credit_in(line: str) -> str:
    """The name in "by Ann"."""
    found = _CREDIT.fullmatch(line)
    return found[1] if found else ""


def solution_in(line: str, tessellation: Tessellation) -> tuple[str, str] | None:
    """The title and the moves in "Solution: rrU"."""
    found = _SOLUTION.fullmatch(line)
    return (found[1].strip(), found[2]) if found and starts_moves(found[2], tessellation) else None


def unquoted(lines: list[str], kinds: list[Kind]) -> list[str]:
    """Where e-mail quotes a board: without its marks, or the "Ann wrote:" above them."""

    def depth(pair: tuple[str, Kind]) -> int:
        found = pair[1] is not Kind.QUOTED and _MAIL_QUOTE.match(pair[0])
        return found[0].count(">") if found else 0

    result: list[str] = []
    for marks, run in groupby(zip(lines, kinds, strict=True), depth):
        texts = [line for line, _ in run]
        if marks:
            inner = [_MAIL_QUOTE.sub("", line, 1) for line in texts]
            gap = all(line[:1] in " \N{NO-BREAK SPACE}" for line in inner)
            inner = [trimmed(line[gap:]) for line in inner]
            if any(kind_of(line) is Kind.ROW and "#" in line for line in inner):
                result[-2:] = ["" if _ATTRIBUTION.search(line) else line for line in result[-2:]]
                texts = inner
        result += texts
    return result


def continues_moves(line: str, tessellation: Tessellation) -> bool:
    return _moves(tessellation).fullmatch(line) is not None


def starts_moves(line: str, tessellation: Tessellation) -> bool:
    """A number, or a rule of stars, is no game."""
    return continues_moves(line, tessellation) and bool(line.strip("0123456789()* \t"))


@cache
def _moves(tessellation: Tessellation) -> re.Pattern[str]:
    return re.compile(rf"[{tessellation.letters}{tessellation.letters.upper()}0-9 \t()\[\]{{}}*]+")


def _is_rle(line: str) -> bool:
    try:
        rle.expanded_size(line)
    except FormatError:
        return False
    return True
