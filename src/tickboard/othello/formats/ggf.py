"""GGF, the format of the Generic Game Server and of NBoard."""

import re
from collections.abc import Iterator
from itertools import pairwise

from tickboard.core.checks import quoted
from tickboard.core.errors import FormatError
from tickboard.othello import notation, positions
from tickboard.othello.bitboard import Stone
from tickboard.othello.errors import CutShort
from tickboard.othello.formats.record import (
    Chunk,
    GameRecord,
    check_variant,
    chunks_at,
    one_line,
    play_turns,
)
from tickboard.othello.game import Game
from tickboard.othello.rules import PASS

SIGN = re.compile(r"\(\s*+;[;\s]*+[A-Za-z]++\s*+\[")
WHOLE_END = re.compile(r"\)\s*\Z")

_ITEM = re.compile(
    r"(?P<end>;\s*+\)|\)\s*+\d?\s*+\Z)|(?P<tag>\w++)\s*+(?:\[(?P<value>[^\]]*+)\]*+)?|(?P<stray>[][])"
)
_NEXT_GAME_BEGUN = re.compile(r";\s*+\)\s*+([12]|(?:[12]\s*+)?\((;\s*+\w*+)?)\s*+\Z")
_BODY = re.compile(r"(?:[^\[;]++|\[[^\]]*+\]?|;(?!\s*+\)))*+")
"""A game, up to its closing."""
_FIELD = re.compile(r"(?P<head>\b(?:GM|BO|P[BW])\[)|\b[BW]\[[a-h][1-8]", re.IGNORECASE)
_SWALLOWED = re.compile(r"(?:GM|BO|TY|RE|P[BW])\[|[BW]\[[A-Ha-h][1-8]")
_DISCS = re.compile(r"\s*([+-]?\d{1,3}(\.\d*)?)")
_MOVERS = {"B": Stone.BLACK, "W": Stone.WHITE}


def split(lines: list[str]) -> list[Chunk]:
    text = "\n".join(lines)
    starts = list(_starts(text))
    if stump := _NEXT_GAME_BEGUN.search(text):
        starts.append(stump.start(1))
    elif not starts and "(;" in text:
        starts.append(text.index("(;"))
    return chunks_at(text, starts, parse)


def _starts(text: str) -> Iterator[int]:
    """Where games begin. Between games, a game's fields are one that has lost its opening."""
    for at, end in pairwise([0, *(found.start() for found in SIGN.finditer(text)), len(text)]):
        found = SIGN.match(text, at, end) or _FIELD.search(text, at, end)
        while found:
            body = _BODY.match(text, found.start(), end)
            closing = body.end() if body else end
            if found.re is SIGN or closing < end or _is_more_than_a_note(found, end):
                yield found.start()
            found = _FIELD.search(text, closing, end)


def _is_more_than_a_note(field: re.Match[str], end: int) -> bool:
    return bool(field["head"] or _FIELD.match(field.string, field.end() + 1, end))


def _items(text: str) -> Iterator[tuple[str, str]]:
    damage = ""
    for item in _ITEM.finditer(text):
        if item["end"] and damage:
            raise FormatError(f"a bracket is missing near {quoted(damage)}")
        if item["end"]:
            return
        if item["stray"] or _SWALLOWED.search(item["value"] or ""):
            damage = damage or text[max(0, item.start() - 12) : item.start() + 12]
        elif item["value"] is not None:
            yield item["tag"].upper(), item["value"].strip()
    raise CutShort('it has no closing ";)"')


def parse(text: str) -> GameRecord:
    if not text.startswith("(") and _FIELD.match(text):
        raise FormatError('it has no opening "(;"')
    items = list(_items(text))
    tags = {tag: value for tag, value in items if tag not in _MOVERS}
    check_variant("Anti-Othello" * ("a" in tags.get("TY", "").lower().replace("rand", "")))
    if (name := tags.pop("GM", "Othello")).lower() not in ("othello", "reversi"):
        raise FormatError(f"the game {quoted(name)} is unsupported")
    moves = [(_MOVERS[tag], *value.partition("/")) for tag, value in items if tag in _MOVERS]
    start, doubt = _start(tags.pop("BO", None), tags.get("TY", ""))
    turns = [(stone, notation.parse_move(name)) for stone, name, _, _ in moves]
    notes = {action: move[-1] for (_, action), move in zip(turns, moves, strict=True) if move[-1]}
    result, komi = (_DISCS.match(tags.get(tag, "")) for tag in ("RE", "KM"))
    return GameRecord(
        play_turns(start, turns),
        start,
        black=tags.pop("PB", None),
        white=tags.pop("PW", None),
        event=tags.pop("PC", None),
        date=tags.pop("DT", None),
        recorded_margin=round(float(result[1]) + float(komi[1] if komi else 0)) if result else None,
        tags=tags,
        notes={action: note for action, note in notes.items() if action != PASS},
    )._doubted(doubt)


def _start(board: str | None, kind: str) -> positions.Reading:
    sized = re.search(r"\d{1,3}", kind) if board is None else re.match(r"\d{1,3}", board)
    if sized and (size := sized[0]) != "8":
        shape = "an octagonal" if size == "88" else f"a {size}x{size}"
        raise FormatError(f"{shape} board is unsupported: only 8x8 is")
    if board is None:
        return positions.Reading(Game())
    return positions.read_position(board.removeprefix("8"))


def write(record: GameRecord) -> str:
    own = record.format == "ggf"
    position = positions.format_position(record.start).replace("X", "*")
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
