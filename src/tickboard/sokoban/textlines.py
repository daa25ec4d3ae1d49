"""What each line of a text collection is: a row of a board, moves, a key, or plain text."""

import re
from enum import Enum, auto
from functools import cache

from tickboard.core.checks import quoted
from tickboard.core.errors import FormatError
from tickboard.sokoban import rle
from tickboard.sokoban.boardtext import NOT_A_TILE, TILE_CHARACTERS
from tickboard.sokoban.tessellation import Tessellation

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
_MOST_TYPOS = 2


class Kind(Enum):
    TEXT = auto()
    ROW = auto()
    DAMAGED_ROW = auto()
    """It looks like a row, but can't be read as one. It is text unless a board touches it."""
    QUOTED = auto()
    """Inside a `Comment:` block, so never more than a note."""
    HIDDEN = auto()


def kind_of(line: str) -> Kind:
    """`line` has lost its surrounding tabs and trailing spaces."""
    if "#" in line:
        if NOT_A_TILE.search(line) is None:
            return Kind.ROW
        foreign = len(_NOT_IN_A_ROW.findall(line))
        if not foreign and _is_rle(line):
            return Kind.ROW
        core = line.strip(" -_")
        walled = core[0] == core[-1] == "#" and foreign <= _MOST_TYPOS
        return Kind.DAMAGED_ROW if walled or (not foreign and "|" in line) else Kind.TEXT
    if not line or _NOT_IN_A_ROW.search(line) or _LETTER.search(line):
        return Kind.TEXT
    if _DIGIT.search(line) and not _RLE_FLOOR.search(line):
        return Kind.TEXT
    return Kind.ROW if _is_rle(line) else Kind.TEXT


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
