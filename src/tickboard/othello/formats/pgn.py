"""PGN: tag lines, then numbered moves without passes."""

import re
from collections.abc import Iterator
from functools import partial

from tickboard.core.checks import quoted
from tickboard.core.errors import FormatError
from tickboard.othello import notation, positions
from tickboard.othello.errors import CutShort
from tickboard.othello.formats.record import (
    SCORE,
    Chunk,
    GameRecord,
    check_variant,
    margin_of,
    one_line,
)
from tickboard.othello.game import Game
from tickboard.othello.rules import SQUARES

_QUOTED_TAG = re.compile(r"^[ \t]*+\[ *+\w[\w-]*+[ \t]*+[\"“]", re.MULTILINE)
_TWO_BARE_TAGS = r"^[ \t]*+(?:\[[A-Za-z]++ [^\[\]\n]*+\]\s*+){2}"
SIGN = re.compile(f"{_QUOTED_TAG.pattern}|{_TWO_BARE_TAGS}", re.MULTILINE)
_TAG = re.compile(
    r"""\[\ *+([\w-]++)[ \t]*+["“]
    ((?:\\.|(?!["”]\ *+\]|\[\ *+\w++[ \t]++["“]).)*+)  # people leave inner quotes unescaped
    ["”]\ *+\]
    |(?:^|(?<=\]))[ \t]*+\[\ *+([\w-]++)[ \t]++([^"“\[\]\n]*+)\]  # or leave out the outer ones
    |\{[^{}]*+\}  # what looks like a tag within a remark is none""",
    re.VERBOSE | re.MULTILINE,
)
_TAG_NAME = re.compile(r"\s*+\[ *+([\w-]*+)")
_REMARK = re.compile(r"\{[^{}]*+\}|[;%][^\n]*+|\$\d+|[!?]+")
_VARIATION = re.compile(r"\([^()]*+\)")
_MOST_NESTED_VARIATIONS = 16
_RESULT = rf"{SCORE.pattern}|1/2-1/2|½-½|\*"
_RESULT_AT_END = re.compile(rf"(?<!\S)({_RESULT})\s*+\Z")
WHOLE_END = re.compile(rf"{_RESULT_AT_END.pattern}|\n[ \t]*\n\Z")
_NUMBER_AT_END = re.compile(r"(?<!\S)\d{1,3}\.*\s*+\Z")
_FIRST_MOVE = re.compile(r"\s*+1 ?\.\s*+[a-h][1-8]", re.IGNORECASE)
_ANY_MOVE = re.compile(
    r"\s*+(\{[^{}]*+\}\s*+)?(\d{1,3} ?[.\s]*+)?((pass|pa|--|@++)\s++)?(P?@)?[a-h][1-8]",
    re.IGNORECASE,
)
_ONLY_A_RESULT = re.compile(rf"\s*+({_RESULT})\s*+")
_PROSE = re.compile(r"[\s#=*-]*+(?!pass\b)[^\W\d_]{3}|\s*+[=_*]{3}", re.IGNORECASE)
_PLAYERS = {"black", "white"}


class _Text:
    """The lines of one game, as they come."""

    def __init__(self, line: int) -> None:
        self.line, self.has_moves = line, False
        self.lines: list[str] = []
        self.tags: dict[str, int] = {}
        """By name, the first line of each."""
        self.renamed: set[str] = set()
        self.renamed_at = 0
        self.seam = 0
        """Where among the tags another game's could begin: after an empty line, say."""

    def add(self, line: str, tag: str) -> None:
        if tag:
            self.seam = self._seam_with(tag)
            self.tags.setdefault(tag, len(self.lines))
        self.lines.append(line)

    def _seam_with(self, tag: str) -> int:
        after_gap = self.lines and not self.lines[-1].strip()
        starts_over = self.tags.get(tag) == 0 and not self.seam
        return len(self.lines) if after_gap or starts_over else self.seam

    def next_game_at(self, line: str, tag: str) -> int | None:
        """Where the next game's lines begin, if this tag can't be this game's.

        Programs do repeat tags. So a game without moves ends only if they repeat after a whole
        header and an empty line, or if both players are named anew.
        """
        if self.has_moves:
            return len(self.lines)
        if tag not in self.tags:
            return None
        seam, is_double_spaced = (
            self._seam_with(tag),
            len(self.tags) > 1 and not self.lines[1].strip(),
        )
        is_whole = any(self.tags.get(name, seam) < seam for name in (*_PLAYERS, "result"))
        if (
            is_whole
            and self.tags[tag] < seam
            and not (self.lines[seam - 1].strip() or is_double_spaced)
        ):
            return seam
        if tag not in _PLAYERS or self.lines[self.tags[tag]] == line:
            return None
        if "?" not in self.lines[self.tags[tag]] + line and self.renamed - {tag}:
            return seam if self.tags[tag] < seam else self.renamed_at
        self.renamed, self.renamed_at = {tag}, len(self.lines)
        return None


def split(lines: list[str]) -> list[Chunk]:
    """A game begins at a tag that follows moves, or at a second first move."""
    games: list[_Text] = []
    in_remark = False
    for number, line in enumerate(lines, 1):
        tag = _tag_name(line) if not in_remark or _QUOTED_TAG.match(line) else ""
        moves, game = not in_remark and _ANY_MOVE.match(line), games[-1] if games else None
        if game is None:
            if not (tag or moves):
                continue
            games.append(game := _Text(number))
        elif game.has_moves and not in_remark and not game.lines[-1].strip() and _PROSE.match(line):
            continue  # a caption or footer, after a blank line
        elif tag and (at := game.next_game_at(line, tag)) is not None:
            moved, game.lines[at:], in_remark = game.lines[at:], [], False
            games.append(game := _Text(number - len(moved)))
            for earlier in moved:
                game.add(earlier, _tag_name(earlier))
        elif moves and game.has_moves and _FIRST_MOVE.match(line):
            games.append(game := _Text(number))
        game.add(line, tag)
        after_tags = line.rpartition("]")[2] if tag else line
        game.has_moves |= bool(
            not in_remark and (_ANY_MOVE.match(after_tags) or _ONLY_A_RESULT.fullmatch(after_tags))
        )
        if not tag and ("{" in line or "}" in line):
            in_remark = line.rfind("{") > line.rfind("}")
            game.has_moves |= bool(_ANY_MOVE.match(line.rpartition("}")[2]) and not in_remark)
    return [
        Chunk(each.line, partial(parse, "\n".join(each.lines), each is games[-1])) for each in games
    ]


def _tag_name(line: str) -> str:
    found = _TAG_NAME.match(line)
    return (found[1].lower() or "?") if found else ""


def parse(text: str, is_last: bool) -> GameRecord:
    found: dict[str, tuple[str, str]] = {}
    for name, value in _tags(text):  # of a repeated tag, the first that says something
        if name.lower() not in found or not found[name.lower()][1].strip("?*. "):
            found[name.lower()] = name, value
    tags = {key: re.sub(r'\\(["\\])', r"\1", value) for key, (_, value) in found.items()}
    check_variant(tags.get("variant", ""))
    moves, closing = _move_text(_TAG.sub(" ", text))
    dangling = _NUMBER_AT_END.search(moves)
    actions = notation.parse_moves(moves[: dangling.start()] if dangling else moves)
    position = next(filter(None, [tags.pop(name, "") for name in ("position", "fen")]), None)
    start, doubt = Game(), ""
    if position:
        start, doubt = positions.read_position(position, actions[0] if actions else None)
    score = SCORE.fullmatch(tags.pop("result", closing).strip())
    record = GameRecord(
        actions,
        start,
        black=tags.pop("black", None),
        white=tags.pop("white", None),
        event=tags.pop("event", None),
        date=tags.pop("date", None),
        recorded_margin=margin_of(score),
        tags={found[key][0]: value for key, value in tags.items()},
    )
    if dangling and not (record.finished or closing):
        raise CutShort("it stops after a move's number")
    if is_last and not (record.finished or closing or text.endswith("\n\n")):
        if not record.actions and position is None:
            raise CutShort("it stops before its moves")
        counts_discs, ends_abruptly = record.recorded_margin is not None, not text.endswith("\n")
        if counts_discs and ends_abruptly and record.actions:
            raise CutShort("it has a result, but its moves stop before the end")
        if counts_discs or (score and ends_abruptly):  # as an abandoned game also looks
            doubt = "the file may be truncated: this game has a result, but is unfinished"
    return record._doubted(doubt)


def _tags(text: str) -> Iterator[tuple[str, str]]:
    for name, value, bare_name, bare_value in _TAG.findall(text):
        if name or bare_name:
            yield name or bare_name, value or bare_value.strip().strip("'")


def _move_text(text: str) -> tuple[str, str]:
    """The main line alone, and the result that closes it, if any."""
    text = _REMARK.sub(" ", text)
    for _ in range(_MOST_NESTED_VARIATIONS if "(" in text else 0):
        text = _VARIATION.sub(" ", text)
    if unclosed := re.search(r"[\[{(].*+", text):
        fault = FormatError if unclosed[0].rstrip().endswith("]") else CutShort
        raise fault(f"{quoted(unclosed[0])} is not a whole tag, remark or variation")
    if closing := _RESULT_AT_END.search(text):
        return text[: closing.start()], closing[1]
    return text, ""


def write(record: GameRecord) -> str:
    black = None if record.margin is None else (SQUARES + record.margin) // 2
    tags = {
        "Event": record.event,
        "Date": record.date,
        "Black": record.black,
        "White": record.white,
        "Result": "*" if black is None else f"{black}-{SQUARES - black}",
        "Position": None if record.start == Game() else positions.format_position(record.start),
        **(record.tags if record.format == "pgn" else {}),
    }
    lines = [f'[{name} "{_escaped(value)}"]' for name, value in tags.items() if value is not None]
    squares = re.findall("..", record.moves.upper())
    for first in range(0, len(squares), 2):
        lines.append(f"{first // 2 + 1}. {' '.join(squares[first : first + 2])}")
    return "\n".join(lines) + "\n\n"


def _escaped(value: str) -> str:
    return one_line(value).replace("\\", "\\\\").replace('"', '\\"')
