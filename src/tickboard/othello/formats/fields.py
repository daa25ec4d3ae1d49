"""A game as named fields: a row of a table, or an object in JSON."""

import re
from collections.abc import Mapping

from tickboard.core.errors import FormatError
from tickboard.othello import notation, positions
from tickboard.othello.formats import transcript
from tickboard.othello.formats.record import SCORE, GameRecord, check_variant, margin_of
from tickboard.othello.game import Game
from tickboard.othello.rules import SQUARES

_ROLES = {
    "moves": "(game)?(moves?(list|sequence|s?played)?|transcript|record)1?|kifu|sequence",
    "start": "(start|starting|initial)?(position|board|pos)|start|fen|obf",
    "side": "side|turn|(side|player)?tomove|mover",
    "black": "(player)?black(player)?(name)?|pb",
    "white": "(player)?white(player)?(name)?|pw",
    "event": "(event|tournament)(name)?",
    "date": "date|year|created",
    "margin": "margin",
    "discs": "black(score|discs)",
    "result": "result|score",
    "variant": "variant|rules|gtype",
}
_ROLE = re.compile("|".join(f"(?P<{role}>{names})" for role, names in _ROLES.items()))


def role_of(name: str) -> str | None:
    """What a column or key of that name holds, if we know."""
    found = _ROLE.fullmatch(re.sub(r"[\W_]", "", name.lower()))
    return found.lastgroup if found else None


def parse(fields: Mapping[str, str]) -> GameRecord:
    """The first field of each role fills it, and the others become tags."""
    known: dict[str, str] = {}
    tags: dict[str, str] = {}
    for name, value in fields.items():
        role = role_of(name)
        if role and role not in known and value:
            known[role] = value
        elif value:
            tags[name] = value
    check_variant(known.get("variant", ""))
    actions = notation.parse_moves(transcript.bare(known.get("moves", "")))
    start, doubt = Game(), ""
    if "start" in known:
        start, doubt = _start(known["start"], known.get("side", ""), actions)
    elif not actions:
        raise FormatError("it has no moves")
    return GameRecord(
        actions,
        start,
        black=known.get("black"),
        white=known.get("white"),
        event=known.get("event"),
        date=known.get("date"),
        recorded_margin=_margin(known),
        tags=tags | {role: known[role] for role in ("result", "variant") if role in known},
    )._doubted(doubt)


def _start(position: str, side: str, actions: list[int]) -> positions.Reading:
    reading = positions.read_position(position, actions[0] if actions else None)
    if reading.doubt and side:
        return positions.read_position(f"{positions.format_cells(reading.game)} {side}")
    return reading


def _margin(known: dict[str, str]) -> int | None:
    """Only where the name says whose it is: a bare "score" might be either side's."""
    if re.fullmatch(r"[+-]?\d\d?", known.get("margin", "")):
        return int(known["margin"])
    if score := SCORE.fullmatch(known.get("result", "")):
        return margin_of(score)
    if re.fullmatch(r"\d\d?", discs := known.get("discs", "")) and "margin" not in known:
        return 2 * int(discs) - SQUARES if int(discs) <= SQUARES else None
    return None
