"""Opening books: what was played in a position, how it turned out, and what the engine thinks."""

from collections.abc import Iterable
from dataclasses import dataclass
from importlib import resources
from typing import Self

from tickboard.core.checks import check_int, check_type
from tickboard.core.errors import FilePath, InvalidArgument, reading
from tickboard.core.files import read_bytes, write_file
from tickboard.othello import rules
from tickboard.othello.bitboard import SQUARE_NAMES, Stone, squares_in
from tickboard.othello.formats import book_file
from tickboard.othello.formats.book_file import EIGHTHS, Key, Tally
from tickboard.othello.formats.record import GameRecord
from tickboard.othello.game import Game, Seated, position_of
from tickboard.othello.rules import PASS, SQUARES
from tickboard.othello.symmetry import standard_form

PLIES = 20
_USUAL_FIRST_MOVE = SQUARE_NAMES.index("f5")
_DOUBT_GAMES, _DOUBT_POINTS = 10, 3
"""Each move starts with a poor record, so that one lucky game doesn't outrank many good ones."""


@dataclass(frozen=True)
class BookMove:
    """A move in a book. Results and scores are for the side that plays it."""

    action: int
    """The square, from 0 to 63."""
    games: int
    """How many games played it. Those with no known result count only here."""
    wins: int
    """How many of those games the mover won."""
    draws: int
    """How many were drawn."""
    losses: int
    """How many the mover lost."""
    mean_margin: float | None
    """The mean final margin in discs, or None if no game has a result."""
    score: float | None
    """The final margin that the engine expects, or None if it has not searched the move."""
    depth: int
    """How far the engine looked, or 0."""

    @property
    def move(self) -> str:
        """The square's name, such as "f5"."""
        return SQUARE_NAMES[self.action]


class Book:
    """An opening book. A new one is empty: fill it with `add_games` or `grow_book`.

    Positions that differ only by turning or mirroring the board count as one, in whatever order
    their moves came. `len(book)` is the number of positions.
    """

    def __init__(self) -> None:
        self._tallies: dict[Key, Tally] = {}

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """Read a file that `save` wrote. Any other raises `FormatError`."""
        data = read_bytes(path, book_file.MAX_FILE_BYTES)
        with reading(path):
            return cls._from_bytes(data)

    @classmethod
    def shipped(cls) -> Self:
        """A copy of the small book that comes with Tickboard, grown by self-play."""
        return cls._from_bytes((resources.files(__package__) / "opening.book").read_bytes())

    @classmethod
    def _from_bytes(cls, data: bytes) -> Self:
        book = cls()
        book._tallies = book_file.unpack(data)
        return book

    def save(self, path: FilePath) -> None:
        """Write the book to a file, whole or not at all."""
        with reading(path):
            data = book_file.pack(self._tallies)
        write_file(path, data)

    def add_games(self, games: Iterable[GameRecord] | GameRecord, *, plies: int = PLIES) -> int:
        """Count the first `plies` moves of each game, and return how many games had any."""
        check_int("the number of plies", plies, 1, SQUARES)
        if isinstance(games, str | bytes) or not isinstance(games, Iterable | GameRecord):
            raise InvalidArgument("the games must be GameRecords, as read_games(path) gives them")
        records = [games] if isinstance(games, GameRecord) else games
        return sum(self._add(check_type("a game", each, GameRecord), plies) for each in records)

    def _add(self, record: GameRecord, plies: int) -> bool:
        own, other = record.start._fields()[:2]
        margin, sign = record.margin, 1 if record.start.current_turn is Stone.BLACK else -1
        played = 0
        for action in record.actions:
            if played == plies:
                break
            if action == PASS:
                own, other = other, own
            else:
                tally = self._tallies.setdefault(standard_form(own, other, action), Tally())
                _count(tally, None if margin is None else sign * margin)
                (own, other), played = rules.play(own, other, action), played + 1
            sign = -sign
        return played > 0

    def moves(self, game: Game | Seated) -> list[BookMove]:
        """The book's moves in a position: the most played first, and then the best scored.

        Where the board is symmetric, as at the start, moves that mirror each other are one move.
        """
        found = self._known_in(*position_of(game)._fields()[:2])
        moves = [_book_move(square, tally) for square, tally in found.items()]
        return sorted(moves, key=lambda move: (-move.games, move.score is None, -(move.score or 0)))

    def best_move(self, game: Game | Seated) -> BookMove | None:
        """The move that the engine takes from this book, or None if it has to search.

        That is the best scored move. If none has a score, it is the one with the best results,
        unless every game was lost.
        """
        moves = self.moves(game)
        if scored := [move for move in moves if move.score is not None]:
            return max(scored, key=expected_margin)
        return max((each for each in moves if each.losses < each.games), key=_record, default=None)

    def _known_in(self, own: int, other: int) -> dict[int, Tally]:
        """By square."""
        squares = squares_in(rules.moves_of(own, other))
        by_key: dict[Key, int] = {}
        for square in sorted(squares, key=lambda square: square != _USUAL_FIRST_MOVE):
            by_key.setdefault(standard_form(own, other, square), square)
        return {
            square: self._tallies[key] for key, square in by_key.items() if key in self._tallies
        }

    def __len__(self) -> int:
        return len({key[:2] for key in self._tallies})

    def __repr__(self) -> str:
        return f"<Book of {len(self)} positions>"


def expected_margin(move: BookMove) -> float:
    """The engine's score, or else what the games say."""
    return (move.mean_margin or 0.0) if move.score is None else move.score


def _count(tally: Tally, margin: int | None) -> None:
    tally.games += 1
    if margin is not None:
        tally.wins += margin > 0
        tally.draws += margin == 0
        tally.losses += margin < 0
        tally.total_margin += max(-SQUARES, min(margin, SQUARES))


def _book_move(square: int, tally: Tally) -> BookMove:
    results = tally.wins, tally.draws, tally.losses
    mean = tally.total_margin / sum(results) if any(results) else None
    score = tally.score / EIGHTHS if tally.depth else None
    return BookMove(square, tally.games, *results, mean, score, tally.depth)


def _record(move: BookMove) -> float:
    """Its share of the points. A game with no result counts as a draw."""
    points = (move.games + move.wins - move.losses) / 2
    return (points + _DOUBT_POINTS) / (move.games + _DOUBT_GAMES)
