"""JSON as Othello Quest gives it, or as `othello games --json` does: one game, a list, or a
game a line.
"""

import json
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from tickboard.core.checks import quoted
from tickboard.core.errors import FormatError
from tickboard.othello.errors import CutShort
from tickboard.othello.formats import fields, transcript
from tickboard.othello.formats.record import Chunk, GameRecord, fault

_KEY = r'"[^"\n]{0,99}+"\s*+:'
SIGN = re.compile(
    rf"^[ \t]*+(?:(?:\[\s{{0,99}}+)?\{{\s{{0,99}}+{_KEY}|{_KEY} ?[\[{{])", re.MULTILINE
)
WHOLE_END = re.compile("(?!)")
"""The decoder knows where it ran out of text."""

_NEXT_VALUE = re.compile(r"[^\s,]")
_NEXT_LINE_OF_JSON = re.compile(r"^[{\[]", re.MULTILINE)
_UNFINISHED_VALUE = re.compile(r'("(?:[^"\\\n]|\\.)*+\\?|[-+.\w]*+)\s*+')
_MOST_FAULTS = 1000
"""Each costs the decoder a count of the lines before it."""


def split(lines: list[str]) -> list[Chunk]:
    text, decoder = "\n".join(lines), json.JSONDecoder()
    chunks: list[Chunk] = []
    found, line, counted, faults = SIGN.search(text), 1, 0, 0
    while found:
        start = found.end() - len(found[0].lstrip())
        line, counted = line + text.count("\n", counted, start), start
        try:
            if text[start] not in "{[":
                raise json.JSONDecodeError("Expecting '{'", text, start)
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            chunks.append(Chunk(getattr(error, "lineno", line), partial(fault, _fault(error))))
            if (faults := faults + 1) > _MOST_FAULTS:
                raise FormatError(f"more than {_MOST_FAULTS} of its values are not JSON") from None
            found = _NEXT_LINE_OF_JSON.search(text, start + 1)
        else:
            chunks += [Chunk(line, partial(_parse, game)) for game in _games(value)]
            found = _NEXT_VALUE.search(text, end)
    return chunks


def _fault(error: Exception) -> FormatError:
    if not isinstance(error, json.JSONDecodeError):
        return FormatError("its JSON nests too deeply, or has too long a number")
    cut = _UNFINISHED_VALUE.fullmatch(error.doc, error.pos) or (
        error.msg.startswith("Invalid \\u") and len(error.doc) - error.pos < len("\\u0000")
    )
    return CutShort("its JSON stops too soon") if cut else FormatError(f"bad JSON: {error.msg}")


def _games(value: Any) -> Iterator[Any]:
    if isinstance(value, dict):
        value = value.get("games") or value.get("game") or value
    yield from value if isinstance(value, list) else [value]


def _parse(game: Any) -> GameRecord:
    if not isinstance(game, dict):
        raise FormatError(f"expected a game as a JSON object, not {quoted(game)}")
    game = game | game.pop("position") if isinstance(game.get("position"), dict) else dict(game)
    if game.get("size", 8) not in (8, "8", None):
        raise FormatError(f"a board of size {quoted(game['size'])} is unsupported: only 8x8 is")
    if isinstance(players := game.get("players"), list):
        game |= zip(("black", "white"), players, strict=False)
    for side in ("black", "white"):
        if isinstance(player := game.get(side), dict):
            game[side] = player.get("name") or player.get("id")
    if isinstance(game.get("moves"), list):
        game["moves"] = " ".join(map(_move, game["moves"]))
    if isinstance(opening := game.get("startPos"), str) and transcript.LIKE_MOVES.match(opening):
        game["moves"] = f"{game.pop('startPos')} {game.get('moves', '')}"
    if "finished" in game and "margin" in game:  # our own rows count the discs on the board
        game.pop("black_discs", None)
    texts = {_text(key): _text(v) for key, v in game.items() if isinstance(v, str | int | float)}
    try:
        return fields.parse(texts)
    except CutShort as error:  # the JSON around the move is whole
        raise FormatError(error.reason) from None


def _move(entry: Any) -> str:
    """An entry without a move says how the game ended."""
    if isinstance(entry, dict) and entry.keys() & {"m", "move", "s", "t"}:
        entry = entry.get("m") or entry.get("move") or ""
    if not isinstance(entry, str):
        raise FormatError(f"{quoted(entry)} is not a move")
    return "pass" if entry == "-" else entry


def _text(value: object) -> str:
    """JSON can spell half a character, which no file could hold."""
    return str(value).encode(errors="replace").decode().strip()
