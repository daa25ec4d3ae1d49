"""Adding saved games to a text collection, while every byte that it has stays as it is."""

import codecs
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

from tickboard.core.errors import FormatError
from tickboard.core.files import decode_text
from tickboard.sokoban.formats.textreader import board_spans, parse_text
from tickboard.sokoban.formats.textwriter import game_lines
from tickboard.sokoban.level import Collection, Level, SavedGame
from tickboard.sokoban.model.tessellation import Tessellation

_LINE = re.compile(r"[^\r\n]*(?:\r\r\n|\r\n|\r|\n)|[^\r\n]+")
_WIDE = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}

_Place = Callable[[list[int]], int]
_PLACES: tuple[_Place, ...] = (
    lambda ends: ends[max(0, len(ends) - 2)],  # before the next level's title
    lambda ends: ends[-1],
    lambda ends: ends[0],
)
"""Where a game may go, given where the paragraphs end from its board to the next."""


def with_games(data: bytes, hint: Tessellation, games: Mapping[int, SavedGame]) -> bytes:
    """A file's contents, with a further game for some of its levels, which go by their numbers.

    Files differ in which board the text between two boards belongs to. So each place is tried,
    until the result reads back as before but for the new games.
    """
    text, encoding = decode_text(data), _WIDE.get(data[:2], "latin-1")  # which keeps any bytes
    lines, before = _LINE.findall(data.decode(encoding)), parse_text(text, hint)
    spans = board_spans(text, hint)
    for as_key in (False, True):
        for place in _PLACES:
            added = {}
            for number, game in games.items():
                is_last = number == len(spans)
                stop = len(lines) if is_last else spans[number][0]
                ends = list(_paragraph_ends(lines, spans[number - 1][1], stop))
                at = place(ends + ends[-1:] * is_last)
                keyed = [f"{game.title}: {game.moves}"]
                added[at] = keyed if as_key else ["", *game_lines(game, before.level(number))]
            result = "".join(_joined(lines, added)).encode(encoding)
            if _is_only_added(before, parse_text(decode_text(result), hint), games):
                return result
    raise FormatError("its layout has no place for a solution that wouldn't change how it reads")


def _paragraph_ends(lines: list[str], first: int, stop: int) -> Iterator[int]:
    """The first paragraph is the one with the board, which ends just before line `first`."""
    for at in range(first, stop + 1):
        if lines[at - 1].strip() and (at == stop or not lines[at].strip()):
            yield at


def _joined(lines: list[str], added: Mapping[int, list[str]]) -> Iterator[str]:
    ending = lines[0][len(lines[0].rstrip("\r\n")) :] or "\n"
    for count, line in enumerate(lines, 1):
        yield line
        if count in added:
            yield ending * (not line.endswith(("\r", "\n")))
            yield from (new + ending for new in added[count])
            yield ending * bool("".join(lines[count : count + 1]).strip())


def _is_only_added(before: Collection, after: Collection, games: Mapping[int, SavedGame]) -> bool:
    def without_new(level: Level) -> Level | None:
        if level.number not in games:
            return level
        new, kept = games[level.number], list(level.saved_games)
        found = [game for game in kept if game in (new, replace(new, solver=""))]
        if not found:
            return None
        kept.remove(found[-1])
        return replace(level, saved_games=tuple(kept))

    same_header = replace(after, levels=before.levels) == before
    return same_header and tuple(map(without_new, after)) == before.levels
