"""OBF: a position a line, with the scores of its moves if they are known."""

import re

from tickboard.core.errors import FormatError
from tickboard.othello import notation
from tickboard.othello.errors import CutShort
from tickboard.othello.formats.record import Chunk, GameRecord

SIGN = re.compile(r"^[ \t\"]*+(?=[-.* ]*+[xo])([-xo*.] ?){64}", re.IGNORECASE | re.MULTILINE)
_LIKE_A_POSITION = re.compile(r"[-xo*.]{8}", re.IGNORECASE)
_RULE = re.compile(r"[-*=.]+")
_AFTER_POSITION = re.compile(r"[;%#]|(?<=\s)(?=[a-h][1-8] ?:)", re.IGNORECASE)
_SCORE = re.compile(r"\b([a-h][1-8]|pa|ps|pass) ?: ?([+-]?\d{1,2})\b", re.IGNORECASE)
_HALF_A_SCORE = re.compile(r"; ?[a-h]([1-8](:[+-]?)?)?\Z", re.IGNORECASE)


def split(lines: list[str]) -> list[Chunk]:
    rows = [Chunk(number, line.strip(' \t"')) for number, line in enumerate(lines, 1)]
    rows = [row for row in rows if row.text.strip(",;") and row.text[0] not in "%#"]
    starts = (
        at
        for at, row in enumerate(rows)
        if _LIKE_A_POSITION.search(row.text) and not _RULE.fullmatch(row.text)
    )
    # Only a line that lacks its end can have been cut among its scores.
    return [
        Chunk(line, text + "\n" * (line < len(lines))) for line, text in rows[next(starts, 0) :]
    ]


def parse(text: str) -> GameRecord:
    position, *rest = _AFTER_POSITION.split(text.rstrip(), maxsplit=1)
    try:
        start = notation.parse_position(position)
    except FormatError as error:
        cut = not rest and re.fullmatch("[-XOxo]{1,64}", position)
        raise (CutShort(error.reason) if cut else error) from None
    if _HALF_A_SCORE.search(text):
        raise CutShort("it stops in the middle of a move's score")
    scores = _SCORE.findall("".join(rest))
    notes = {notation.parse_move(move): f"{int(score):+}" for move, score in scores}
    return GameRecord((), start, notes=notes)


def write(record: GameRecord) -> str:
    """The position in which the game ends."""
    scores = record.notes.items() if record.format == "obf" else ()
    names = [f" {notation.short_name(action)}:{score};" for action, score in scores]
    return f"{notation.format_position(record.end())};{''.join(names)}\n"
