"""One game or position from a file, whatever the format."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple, NoReturn, Self

from tickboard.core.checks import check_int, check_type, quoted
from tickboard.core.errors import FormatError
from tickboard.othello import notation
from tickboard.othello.bitboard import Stone
from tickboard.othello.errors import IllegalMove
from tickboard.othello.game import Game
from tickboard.othello.rules import PASS, SQUARES

SCORE = re.compile(r"(\d\d?) ?[-:\u2013] ?(\d\d?)")
_MISERE = re.compile(r"\banti|mis[eè]re|revolution", re.IGNORECASE)


class Chunk(NamedTuple):
    """One game of a file: the line on which it starts, and how to read it."""

    line: int | None
    parse: Callable[[], "GameRecord"]
    noun: str = "game"


@dataclass(init=False)
class GameRecord:
    """A legal sequence of moves from a start, with what the file says about the game."""

    actions: tuple[int, ...]
    """Every action, forced passes included."""
    start: Game
    _: KW_ONLY
    black: str | None
    white: str | None
    event: str | None
    date: str | None
    recorded_margin: int | None
    """Black's margin according to the file. In an unfinished game it need not fit the board."""
    tags: dict[str, str]
    """The file's other fields, under its own names."""
    notes: dict[int, str]
    """By action: GGF's "evaluation/seconds" or SGF's comment on a move played, or OBF's score of
    one possible."""
    format: str | None = field(compare=False)
    """Where it came from. Tags and notes are written back only to the same format."""
    number: int = field(compare=False)
    """Its place in the file, from 1, counting games that could not be read."""

    def __init__(
        self,
        actions: str | Iterable[int] = (),
        start: Game | None = None,
        *,
        black: str | None = None,
        white: str | None = None,
        event: str | None = None,
        date: str | None = None,
        recorded_margin: int | None = None,
        tags: Mapping[str, str] | None = None,
        notes: Mapping[int, str] | None = None,
        format: str | None = None,
        number: int = 1,
    ) -> None:
        """`actions` may be a transcript, and may leave out passes. Raises `IllegalMove`."""
        if isinstance(actions, str) or not isinstance(actions, Iterable):
            actions = notation.parse_moves(actions)
        else:
            actions = [check_int("an action", action, 0, PASS) for action in actions]
        self.start = Game() if start is None else check_type("the start", start, Game).clone()
        self._end = self.start.clone()
        self.actions = tuple(notation.play_actions(self._end, actions))
        self.black, self.white, self.event, self.date = black, white, event, date
        self.recorded_margin, self.format, self.number = recorded_margin, format, number
        self.tags, self.notes = dict(tags or {}), dict(notes or {})
        self._doubt = ""

    def _doubted(self, doubt: str) -> Self:
        """Itself, with a warning for whoever reads its file."""
        self._doubt = doubt
        return self

    @property
    def moves(self) -> str:
        """A lower-case transcript, without passes."""
        return notation.format_moves(self.actions)

    @property
    def finished(self) -> bool:
        """Whether the moves reach the end of the game."""
        return self._end.is_over()

    @property
    def margin(self) -> int | None:
        """Black's margin: from the board if the game is finished, or else as recorded."""
        return self._end.margin() if self.finished else self.recorded_margin

    def end(self) -> Game:
        """The position after the last action."""
        return self._end.clone()

    def until(self, empties: int) -> "GameRecord":
        """The same game, stopped as soon as no more than so many squares are empty."""
        check_int("the number of empty squares", empties, 0, SQUARES)
        left = [len(game.empty_squares()) for game in self.positions()]
        plies = next((ply for ply, count in enumerate(left) if count <= empties), len(left))
        return replace(self, actions=self.actions[:plies], recorded_margin=self.margin)

    def positions(self) -> list[Game]:
        """The start, and the position after each action."""
        games = [self.start.clone()]
        for action in self.actions:
            games.append(games[-1].clone())
            notation.play_action(games[-1], action)
        return games


def one_line(text: object) -> str:
    return " ".join(str(text).split())


def chunks_at(text: str, starts: list[int], parse: Callable[[str], GameRecord]) -> list[Chunk]:
    """Each game's text runs up to the next one's."""
    chunks, line, counted = [], 1, 0
    for start, end in pairwise([*starts, len(text)]):
        line, counted = line + text.count("\n", counted, start), start
        chunks.append(Chunk(line, partial(parse, text[start:end])))
    return chunks


def fault(error: FormatError) -> NoReturn:
    """The `parse` of a chunk that is known to be bad."""
    raise error


def play_turns(start: Game, turns: Iterable[tuple[Stone, int]]) -> list[int]:
    """The actions of a record that says whose each move is."""
    game, actions = start.clone(), []
    for number, (stone, action) in enumerate(turns, 1):
        try:
            actions += notation.play_for(game, stone, action)
        except IllegalMove as error:
            raise IllegalMove(f"move {number}: {error.reason}") from None
    return actions


def check_variant(name: str) -> None:
    """Its moves would be legal, but we would name the wrong winner."""
    if _MISERE.search(name):
        raise FormatError(f"{quoted(name)}, in which the fewer discs win, is unsupported")


def margin_of(score: re.Match[str] | None) -> int | None:
    """From a `SCORE`. Nothing for chess's 1-0 and 0-1, which count no discs."""
    black, white = map(int, score.groups()) if score else (0, 0)
    return black - white if 1 < black + white <= SQUARES else None
