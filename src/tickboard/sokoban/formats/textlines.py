"""What each line of a text collection is: a row of a board, moves, a key, or plain text."""

import re
from enum import Enum, auto
from functools import cache

from tickboard.core.checks import quoted
from tickboard.core.errors import FormatError
from tickboard.sokoban.model import rle
from tickboard.sokoban.model.boardtext import NOT_A_TILE, TILE_CHARACTERS
from tickboard.sokoban.model.tessellation import Tessellation

COMMENT_START = re.compile(r"\s*comment\s*:", re.IGNORECASE)
COMMENT_END = re.compile(r"\s*comment[-_ ]end\s*:?", re.IGNORECASE)

_KEY = re.compile(
    r"\s*(collection|title|author|solver|game|boxorder|goalorder|date created|date of last change)"
    r"\s*[:=](.*)",
    re.IGNORECASE,
)
_NOT_IN_A_ROW = re.compile(f"[^{re.escape(TILE_CHARACTERS)}0-9()|]")
_LETTER = re.compile("[A-Za-z]")
_DIGIT = re.compile("[0-9]")
_RLE_FLOOR = re.compile("[-_|]")
_FRAMED_WORDS = re.compile(r"#+ [\w ]+ #+")
_HEADING = re.compile(r"#+ *([0-9]+\.?( |$)|[^\W\d_]{4})")
_ADDRESS = re.compile(r"(?<=\w)@\w")
_PUSHER_AND_GOAL = re.compile(r"^(?=.*@).*[.*]")
_LEADING = "\ufeff\x0c"  # files that were joined keep their byte order marks
_TRAILING = " \t\N{NO-BREAK SPACE}\x0c\x1a"  # the last two end a page and a DOS file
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
