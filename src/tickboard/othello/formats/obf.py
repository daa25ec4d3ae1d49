"""OBF: a position a line, then the scores of its moves, or the moves that were played from it."""

import re

from tickboard.othello import notation, positions
from tickboard.othello.diagrams import CELLS, MARK
from tickboard.othello.errors import CutShort
from tickboard.othello.formats import transcript
from tickboard.othello.formats.record import GameRecord

_LABEL = r"[ \t\">]*+(?:(?:(?:position|setboard|board) ?\d*+|[1-9]\d*+)[.:)]?+[ \t,;\"]++)?"
_SIDE = r"(?:black|white|[xo*bw0●○⚫⚪](?![1-8]))(?![a-z]{2})"
_FEN = rf"{positions.FEN}(?: [bw]\b(?: - -(?: \d++ \d++(?!\.))?)?)?"
_NO_RULE = r"(?=[-._+*·・□🟩 \t/]*+[xobw0●○◯⚫⚪](?![ac-np-vyz]))"
POSITION = re.compile(
    rf"^{_LABEL}(?P<position>{_NO_RULE}{CELLS}(?P<side>[ \t;,\"]*+{_SIDE})?|{_FEN})",
    re.IGNORECASE | re.MULTILINE,
)
_SURPLUS = re.compile(rf"[ \t]*+({MARK}{{3}}|{MARK}++($|[;\s]))", re.IGNORECASE)
_AFTER_POSITION = re.compile(r"[;%#]|(?<=\s)(?=[a-h][1-8])", re.IGNORECASE)
_SCORE = re.compile(
    r"\b([a-h][1-8]|pa|ps|pass) ?(?:[:=] ?|(?=[+-]))([+-]?\d{1,2})\b", re.IGNORECASE
)
_HALF_A_SCORE = re.compile(r"; [a-h]([1-8](:[+-]?)?)?\Z|;[a-h]([1-8]:[+-]?)?\Z", re.IGNORECASE)
_TO_MOVE = re.compile(r"^\W*+to (move|play)\W*+", re.IGNORECASE)
_WORD = re.compile(r"\b(?!pass\b|p[as]\b)[^\W\d_]{2,}\b", re.IGNORECASE)


def parse(text: str) -> GameRecord:
    """`text` ends in a newline, unless the file may have been cut within it."""
    position, rest = _divided(text.rstrip())
    if _HALF_A_SCORE.search(text):
        raise CutShort("it stops in the middle of a move or its score")
    if re.fullmatch("[-XOxo]{1,64} ?", text):
        raise CutShort(f"it stops after {len(position)} squares")
    parts = [part.strip(' \t",') for part in transcript.COMMENT.split(rest)[0].split(";")]
    played = " ".join(part for part in parts if not _SCORE.match(part))
    actions, remark = _moves(transcript.bare(_TO_MOVE.sub("", played, 1)))
    start, doubt = positions.read_position(position, actions[0] if actions else None)
    scores = _SCORE.findall(rest if not actions else " ".join(filter(_SCORE.match, parts)))
    notes = {notation.parse_move(move): f"{int(score):+}" for move, score in scores}
    return GameRecord(actions, start, notes=notes, format="obf")._doubted(doubt or remark)


def _divided(text: str) -> tuple[str, str]:
    found = POSITION.match(text)
    if found and not _SURPLUS.match(text, found.end()):
        return found["position"].replace('"', ""), text[found.end() :]
    position, *rest = _AFTER_POSITION.split(text, maxsplit=1)
    return position.strip(' \t"'), "".join(rest)


def _moves(text: str) -> tuple[list[int], str]:
    """What follows a position is moves, or else a remark. Returns a warning if that has some."""
    is_prose = _WORD.search(text) and not transcript.THREE_MOVES.match(text)
    if not is_prose and (transcript.LIKE_MOVES.search(text) or text[:2].lower() in ("pa", "ps")):
        return notation.parse_moves(text), ""
    has_moves = transcript.THREE_MOVES.search(text)
    return [], "the moves in its remark are not played" if has_moves else ""


def write(record: GameRecord) -> str:
    """The position in which the game ends."""
    scores = record.notes.items() if record.format == "obf" else ()
    names = [f" {notation.short_name(action)}:{score};" for action, score in scores]
    return f"{positions.format_position(record.end())};{''.join(names)}\n"
