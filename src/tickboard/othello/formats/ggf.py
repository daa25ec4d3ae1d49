"""GGF, the format of the Generic Game Server and of NBoard."""

import re
from collections.abc import Iterator
from itertools import pairwise

from tickboard.core.checks import quoted
from tickboard.core.errors import FormatError
from tickboard.othello import notation
from tickboard.othello.bitboard import Stone
from tickboard.othello.errors import CutShort, IllegalMove
from tickboard.othello.formats.record import Chunk, GameRecord, one_line
from tickboard.othello.game import Game
from tickboard.othello.rules import PASS

SIGN = re.compile(r"\(\s*+;\s*+[A-Za-z]++\s*+\[")
_ITEM = re.compile(r"(?P<end>;\s*+\))|(?P<tag>\w++)\s*+(?:\[(?P<value>[^\]]*+)\]?)?")
_NEXT_GAME_BEGUN = re.compile(r";\s*+\)\s*+([12]|(?:[12]\s*+)?\((;\s*+\w*+)?)\s*+\Z")
_BODY = re.compile(r"(?:[^\[;]++|\[[^\]]*+\]?|;(?!\s*+\)))*+")
"""A game, up to its closing."""
_FIELD = re.compile(r"\b(?:GM\[|BO\[|[BW]\[[a-h][1-8])", re.IGNORECASE)
_DISCS = re.compile(r"\s*([+-]?\d{1,3}(\.\d*)?)")
_MOVERS = {"B": Stone.BLACK, "W": Stone.WHITE}


def split(lines: list[str]) -> list[Chunk]:
    text = "\n".join(lines)
    starts = list(_starts(text))
    if stump := _NEXT_GAME_BEGUN.search(text):
        starts.append(stump.start(1))
    elif not starts and "(;" in text:
        starts.append(text.index("(;"))
    chunks, line, counted = [], 1, 0
    for start, end in pairwise([*starts, len(text)]):
        line, counted = line + text.count("\n", counted, start), start
        chunks.append(Chunk(line, text[start:end]))
    return chunks


def _starts(text: str) -> Iterator[int]:
    """Where games begin. Fields and a closing between games are one that has lost its opening."""
    for at, end in pairwise([0, *(found.start() for found in SIGN.finditer(text)), len(text)]):
        found = SIGN.match(text, at, end) or _FIELD.search(text, at, end)
        while found:
            body = _BODY.match(text, found.start(), end)
            closing = body.end() if body else end
            if found.re is SIGN or closing < end:
                yield found.start()
            found = _FIELD.search(text, closing, end)


def _items(text: str) -> Iterator[tuple[str, str]]:
    for item in _ITEM.finditer(text):
        if item["end"]:
            return
        if item["value"] is not None:
            yield item["tag"].upper(), item["value"].strip()
    raise CutShort('it has no closing ";)"')


def parse(text: str) -> GameRecord:
    items = list(_items(text))
    if not text.startswith("("):
        raise FormatError('it has no opening "(;"')
    tags = {tag: value for tag, value in items if tag not in _MOVERS}
    if (name := tags.pop("GM", "Othello")).lower() not in ("othello", "reversi"):
        raise FormatError(f"the game {quoted(name)} is unsupported")
    start = _start(tags.pop("BO", None), tags.get("TY", ""))
    actions, notes = _moves(start.clone(), [item for item in items if item[0] in _MOVERS])
    result, komi = (_DISCS.match(tags.get(tag, "")) for tag in ("RE", "KM"))
    return GameRecord(
        actions,
        start,
        black=tags.pop("PB", None),
        white=tags.pop("PW", None),
        event=tags.pop("PC", None),
        date=tags.pop("DT", None),
        recorded_margin=round(float(result[1]) + float(komi[1] if komi else 0)) if result else None,
        tags=tags,
        notes=notes,
    )


def _start(board: str | None, kind: str) -> Game:
    sized = re.search(r"\d{1,3}", kind) if board is None else re.match(r"\d{1,3}", board)
    if sized and (size := sized[0]) != "8":
        shape = "an octagonal" if size == "88" else f"a {size}x{size}"
        raise FormatError(f"{shape} board is unsupported: only 8x8 is")
    return Game() if board is None else notation.parse_position(board.removeprefix("8"))


def _moves(game: Game, items: list[tuple[str, str]]) -> tuple[list[int], dict[int, str]]:
    actions, notes = [], {}
    for number, (colour, value) in enumerate(items, 1):
        name, _, note = value.partition("/")
        action = notation.parse_move(name)
        try:
            actions += notation.play_for(game, _MOVERS[colour], action)
        except IllegalMove as error:
            raise IllegalMove(f"move {number}: {error.reason}") from None
        if note and action != PASS:
            notes[action] = note
    return actions, notes


def write(record: GameRecord) -> str:
    own = record.format == "ggf"
    position = notation.format_position(record.start).replace("X", "*")
    rows = [position[first : first + 8] for first in range(0, 64, 8)]
    tags = {
        "GM": "Othello",
        "PC": record.event,
        "DT": record.date,
        "PB": record.black,
        "PW": record.white,
        "TY": "8",
        "RE": "?" if record.margin is None else f"{record.margin:+.3f}",
        **(record.tags if own else {}),
        "BO": " ".join(["8", *rows, position[-1]]),
    }
    items = [(tag, value) for tag, value in tags.items() if value is not None]
    for ply, action in enumerate(record.actions, record.start.current_turn.value):
        note = f"/{record.notes[action]}" if own and action in record.notes else ""
        items.append(("BW"[ply % 2], notation.short_name(action) + note))
    return f"(;{''.join(f'{tag}[{_plain(value)}]' for tag, value in items)};)\n"


def _plain(value: str) -> str:
    """GGF has no escapes, so what would end a value or a game must go."""
    return one_line(value).replace("[", "(").replace("]", ")").replace(";)", "; )")
