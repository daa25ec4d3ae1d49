"""Transcripts: squares run together, one game a line, or wrapped over several lines."""

import re

from tickboard.core.errors import FormatError, InvalidArgument, TickboardError
from tickboard.othello import notation
from tickboard.othello.formats.record import Chunk, GameRecord
from tickboard.othello.game import Game

_COMMENT = re.compile(r"#|%|//")
_LABEL = re.compile(r"^game\s*+\d++\s*+[:.)-]?\s*+", re.IGNORECASE)
_RESULT_AT_END = re.compile(r"(?<=[\s,;])\(?(\d\d? ?[-:] ?\d\d?|[+-]?\d\d?(\.0+)?)\)?$")
_LIKE_MOVES = re.compile(r"^\W*(\d{1,3}\W{1,9})?[a-z]\d(?!\d)|([a-h][1-8]\W?){3}", re.IGNORECASE)
_FIRST_MOVE = re.compile("[a-h][1-8]|pass|pa", re.IGNORECASE)


def split(lines: list[str]) -> list[Chunk]:
    unlabelled = (_LABEL.sub("", _COMMENT.split(line)[0].strip()) for line in lines)
    cleaned = (_RESULT_AT_END.sub("", text) for text in unlabelled)
    rows = [Chunk(number, text) for number, text in enumerate(cleaned, 1) if text.strip(" \t,;")]
    title_rows = next((at for at, row in enumerate(rows) if _LIKE_MOVES.search(row.text)), None)
    rows = [] if title_rows is None else rows[title_rows:]
    stands_alone = [_legal_game(row.text) is not None for row in rows]
    wrapped = 2 * sum(stands_alone) <= len(rows)
    chunks: list[Chunk] = []
    for row, alone in zip(rows, stands_alone, strict=True):
        if chunks and (wrapped or not alone) and _goes_on(chunks[-1].text, row.text, wrapped):
            chunks[-1] = Chunk(chunks[-1].line, f"{chunks[-1].text} {row.text}")
        else:
            chunks.append(row)
    return chunks


def _legal_game(text: str) -> GameRecord | None:
    try:
        return parse(text)
    except TickboardError:
        return None


def _goes_on(game: str, line: str, wrapped: bool) -> bool:
    """Whether a line continues a game.

    Where games are wrapped its first move is proof enough, unless that could also open a game.
    """
    so_far, first = _legal_game(game), _FIRST_MOVE.search(line)
    if so_far is None or so_far.finished or first is None:
        return False
    is_proof = wrapped and _legal_game(first[0]) is None
    return _legal_game(f"{game} {line[: first.end()] if is_proof else line}") is not None


def parse(text: str) -> GameRecord:
    if not (actions := notation.parse_moves(text)):
        raise FormatError("it has no moves")
    return GameRecord(actions)


def write(record: GameRecord) -> str:
    if record.start != Game() or not record.actions:
        raise InvalidArgument("a transcript holds only moves from the standard start")
    return record.moves + "\n"
