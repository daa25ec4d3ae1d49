"""Plain text: transcripts, positions and diagrams, alone or mixed. A game may run over lines."""

import re
from functools import partial
from typing import NamedTuple

from tickboard.core.errors import TickboardError
from tickboard.othello.diagrams import fold_diagrams, side_in
from tickboard.othello.formats import obf, transcript
from tickboard.othello.formats.record import Chunk, GameRecord

WHOLE_END = re.compile(r"\n[ \t]*\Z")

_LIKE_A_POSITION = re.compile(r"[-xo*.]{8}", re.IGNORECASE)
_RULE = re.compile(r"[-*=._ ]+")
_FIRST_MOVE = re.compile("[a-h][1-8]|pass|pa", re.IGNORECASE)


class _Row(NamedTuple):
    line: int
    text: str
    is_position: bool


def split(lines: list[str], expects_positions: bool = False) -> list[Chunk]:
    rows = _rows(lines, expects_positions)
    stands_alone = {row: _legal_game(row) is not None for row in rows if not row.is_position}
    wrapped = 2 * sum(stands_alone.values()) <= len(stands_alone)
    games: list[_Row] = []
    for row in rows:
        may_go_on = games and row in stands_alone
        if may_go_on and _goes_on(games[-1], row.text, wrapped, stands_alone[row]):
            games[-1] = _joined(games[-1], row.text)
        else:
            games.append(row)
    chunks = []
    for game in games:
        ending = "" if game is games[-1] and _may_be_cut(rows, len(lines)) else "\n"
        parse = obf.parse if game.is_position else transcript.parse
        noun = "position" if game.is_position else "game"
        chunks.append(Chunk(game.line, partial(parse, game.text + ending), noun))
    return chunks


def _rows(lines: list[str], expects_positions: bool) -> list[_Row]:
    """The lines that hold something, from the first that is no title."""
    folded = fold_diagrams(lines)
    has_captions = folded is not None
    has_positions = expects_positions or has_captions or any(map(obf.POSITION.match, lines))
    rows: list[_Row] = []
    for number, line in enumerate(folded or lines, 1):
        text, moves = line.strip(' \t"'), transcript.bare(line)
        if not transcript.COMMENT.split(text)[0].strip(" \t,;"):
            continue
        if has_positions and _is_position(text):
            rows.append(_Row(number, transcript.COMMENT.split(text)[0].rstrip(), True))
        elif rows and folded is None and _lacks_side(rows[-1]) and side_in(text):
            rows[-1] = rows[-1]._replace(text=f"{rows[-1].text.rstrip(';')} {side_in(text)};")
            has_captions = True
        elif not moves.strip(" \t,;"):
            continue
        elif has_positions:
            sign = transcript.LIKE_MOVES if rows else transcript.THREE_MOVES
            if sign.search(moves) or (not rows and _legal_game(_Row(number, moves, False))):
                rows.append(_Row(number, moves, False))
            elif rows and not has_captions:
                rows.append(_Row(number, text, rows[-1].is_position))
        elif rows or transcript.LIKE_MOVES.search(moves):
            rows.append(_Row(number, moves, False))
    return rows


def _is_position(text: str) -> bool:
    """Sound or not."""
    return bool(obf.POSITION.match(text) or (_LIKE_A_POSITION.search(text) and _has_discs(text)))


def _has_discs(text: str) -> bool:
    """Unlike a rule, with or without a title in it."""
    return not _RULE.fullmatch(text) and sum(map(text.upper().count, "-.*XO")) >= len(text) // 3 > 8


def _lacks_side(row: _Row) -> bool:
    found = row.is_position and obf.POSITION.fullmatch(row.text.rstrip(";"))
    return bool(found and not found["side"])


def _may_be_cut(rows: list[_Row], lines: int) -> bool:
    """Only a line without its end. A position without its side is whole if the first is like it."""
    return rows[-1].line == lines and not (_lacks_side(rows[-1]) and _lacks_side(rows[0]))


def _joined(game: _Row, moves: str) -> _Row:
    return game._replace(text=f"{game.text}{';' * game.is_position} {moves}")


def _legal_game(row: _Row) -> GameRecord | None:
    try:
        return (obf.parse if row.is_position else transcript.parse)(row.text + "\n")
    except TickboardError:
        return None


def _goes_on(game: _Row, line: str, wrapped: bool, stands_alone: bool) -> bool:
    """Whether a line continues a game.

    Where games are wrapped its first move is proof enough, unless that could also open a game.
    """
    if stands_alone and not wrapped and not game.is_position:
        return False
    so_far, first = _legal_game(game), _FIRST_MOVE.search(line)
    if so_far is None or so_far.finished or so_far.notes or first is None:
        return False
    if stands_alone and not wrapped and so_far.actions:
        return False
    is_proof = wrapped and _legal_game(_Row(0, first[0], False)) is None
    longer = _legal_game(_joined(game, line[: first.end()] if is_proof else line))
    return longer is not None and len(longer.actions) > len(so_far.actions)
