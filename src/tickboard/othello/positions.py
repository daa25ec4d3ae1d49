"""Positions as text: 64 squares and the side to move, FEN, or a diagram."""

import re
import warnings
from typing import NamedTuple

from tickboard.core.checks import check_type, quoted
from tickboard.core.errors import FormatError, TickboardWarning
from tickboard.core.files import split_lines
from tickboard.othello.bitboard import STONES, Stone, squares_in
from tickboard.othello.diagrams import CELLS, board_of, fold_diagrams, plain_marks
from tickboard.othello.game import Game
from tickboard.othello.rules import SQUARES

FEN = r"[p1-8]{1,8}+(?:/[p1-8]{1,8}+){7}"
"""As Edax writes it: rank 8 comes first, `p` is Black and `P` White."""

_FEN = re.compile(rf"\s*+({FEN})(?:\s++([bw])\b[-\s\d]*+)?[\s;]*+", re.IGNORECASE)


class Reading(NamedTuple):
    game: Game
    doubt: str = ""
    """What had to be assumed, for a warning."""


def parse_position(text: str) -> Game:
    """A position from 64 squares, a1 to h8, and then the side to move; or from FEN or a diagram.

    If it doesn't say who is to move, the number of discs decides, with a `TickboardWarning`.
    """
    game, doubt = read_position(check_type("a position", text, str))
    if doubt:
        warnings.warn(doubt, TickboardWarning, stacklevel=2)
    return game


def read_position(text: str, first_action: int | None = None) -> Reading:
    """`first_action` is what was played next, which can tell whose turn it was."""
    lines = split_lines(text.replace("\ufe0f", ""))
    folded = [line for line in fold_diagrams(lines) or () if re.match(CELLS, line)]
    cells, mover = _marks(folded[0] if len(folded) == 1 else "\n".join(lines))
    board = board_of(cells)
    if mover:
        return Reading(Game.from_state(board, STONES[mover == "O"]))
    by_count = Game.from_state(board, STONES[cells.count("-") % 2])
    other = Game.from_state(board, by_count.current_turn.flip())
    ours, theirs = (squares_in(game.moves().raw) for game in (by_count, other))
    if (theirs and not ours) or (first_action in theirs and first_action not in ours):
        game, ground = other, "the moves"
    else:
        game, ground = by_count, "the number of discs"
    doubt = f"the side to move is not given; {game.current_turn} is assumed, going by {ground}"
    return Reading(game, doubt)


def _marks(text: str) -> tuple[str, str]:
    """The squares and the side to move, if there is one, in X, O and -."""
    if fen := _FEN.fullmatch(text):
        ranks = [re.sub(r"\d", lambda run: "-" * int(run[0]), rank) for rank in fen[1].split("/")]
        if any(len(rank) != 8 for rank in ranks):
            raise FormatError(f"each rank of the FEN {quoted(fen[1])} must have 8 squares")
        cells = "".join(reversed(ranks)).replace("p", "X").replace("P", "O")
        return cells, plain_marks(fen[2] or "")
    words = plain_marks(re.sub(r"(?i)\bto (move|play)\b|[;,/]", " ", text)).split()
    marks = "".join(words)
    if stray := marks.strip("XO-"):
        raise FormatError(f"a position is made of X, O and -, not {quoted(stray[0])}")
    ends_in_side = len(words) > 1 and len(words[-1]) == 1 < len(words[-2])
    if len(marks) != SQUARES + 1 and (len(marks) != SQUARES or ends_in_side):
        raise FormatError(
            f"a position has 64 squares and then the side to move, but this has {len(marks)} marks"
        )
    if marks[SQUARES:] == "-":
        raise FormatError("the side to move must be X or O, not '-'")
    return marks[:SQUARES], marks[SQUARES:]


def format_cells(game: Game) -> str:
    """The squares from a1 to h8: X for Black, O for White and - for empty."""
    black, white = (f"{discs:064b}" for discs in game._fields().discs)
    return "".join(
        "X" if b == "1" else "O" if w == "1" else "-" for b, w in zip(black, white, strict=True)
    )


def format_position(game: Game) -> str:
    """A position as OBF has it."""
    return f"{format_cells(game)} {'X' if game.current_turn is Stone.BLACK else 'O'}"
