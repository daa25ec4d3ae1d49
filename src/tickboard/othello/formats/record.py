"""One game or position from a file, whatever the format."""

from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import NamedTuple

from tickboard.core.checks import check_int, check_type
from tickboard.othello import notation
from tickboard.othello.game import Game
from tickboard.othello.rules import PASS, SQUARES


class Chunk(NamedTuple):
    """The text of one game, and the line on which it starts."""

    line: int
    text: str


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
    """By action: GGF's "evaluation/seconds" of a move played, or OBF's score of one possible."""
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

    @property
    def moves(self) -> str:
        """A lower-case transcript, without passes."""
        return notation.format_moves(self.actions)

    @property
    def finished(self) -> bool:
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
