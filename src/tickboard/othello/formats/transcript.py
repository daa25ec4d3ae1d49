"""Transcripts: squares run together."""

import re

from tickboard.core.errors import FormatError, InvalidArgument
from tickboard.othello import notation
from tickboard.othello.formats.record import GameRecord
from tickboard.othello.game import Game

COMMENT = re.compile(r"#|%|//")
THREE_MOVES = re.compile(r"([a-h][1-8]\W?){3}", re.IGNORECASE)
LIKE_MOVES = re.compile(
    rf"^\W*(\d{{1,3}}\W{{1,9}})?[a-z]\d(?!\d)|{THREE_MOVES.pattern}", re.IGNORECASE
)
_LABEL = re.compile(r"^(game\s*+\d++\s*+[:.)-]?|(moves?|transcript)\s*+[:=])\s*+", re.IGNORECASE)
_RESULT_AT_END = re.compile(r"(?<=[\s,;])\(?(\d\d? ?[-:] ?\d\d?|[+-]?\d\d?(\.0+)?)\)?$")


def bare(line: str) -> str:
    """A line without its label, result and comment."""
    return _RESULT_AT_END.sub("", _LABEL.sub("", COMMENT.split(line)[0].strip()))


def parse(text: str) -> GameRecord:
    if not (actions := notation.parse_moves(text)):
        raise FormatError("it has no moves")
    return GameRecord(actions, format="transcript")


def write(record: GameRecord) -> str:
    if record.start != Game() or not record.actions:
        raise InvalidArgument("a transcript holds only moves from the standard start")
    return record.moves + "\n"
