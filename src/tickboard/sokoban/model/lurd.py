"""Solution notation: `l` walks, `L` pushes, `{...}` changes pusher and `[...]` jumps."""

import re
from collections.abc import Iterator

from tickboard.core.checks import check_type, quoted
from tickboard.core.errors import FormatError, IllegalAction
from tickboard.sokoban.model import rle
from tickboard.sokoban.model.tessellation import Tessellation

CURRENT_POSITION = "*"
_GROUP = re.compile(r"\{[a-z]*\}|\[[a-z]*\]")
_TOKEN = re.compile(f"{_GROUP.pattern}|.")


class IllegalMove(IllegalAction):
    """A move of a solution was refused. `step` counts walks and pushes from 1."""

    step = 0


class WrongCase(IllegalMove):
    """A capital letter didn't push, or a small one did."""


def expanded(lurd: str, tessellation: Tessellation) -> str:
    """Well-formed moves, without spaces or run-length encoding."""
    moves = rle.expand("".join(check_type("the moves", lurd, str).split()))
    letters = tessellation.letters
    if stray := re.search(rf"[^{letters}{letters.upper()}{{}}\[\]*]", moves):
        raise FormatError(
            f"{quoted(stray[0])} is not a move of {tessellation}, which has {letters}"
        )
    if re.search(r"[{}\[\]]", _GROUP.sub("", moves)):
        raise FormatError("braces and brackets must close, and hold nothing but small letters")
    if moves.count(CURRENT_POSITION) > 1:
        raise FormatError("only one '*' may mark the current position")
    return moves


def tokens(moves: str) -> Iterator[str]:
    """Each letter, group or `*` of what `expanded` gave."""
    return (found[0] for found in _TOKEN.finditer(moves))


def is_reverse(moves: str) -> bool:
    return moves.lstrip(CURRENT_POSITION).startswith("[")
