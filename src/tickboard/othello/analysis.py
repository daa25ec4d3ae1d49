"""Going through a game: what each move lost, and what was better."""

from collections.abc import Iterator
from dataclasses import dataclass

from tickboard.core.checks import check_int, check_seconds, check_type
from tickboard.othello.bitboard import Stone
from tickboard.othello.formats.record import GameRecord
from tickboard.othello.game import Game
from tickboard.othello.notation import ACTION_NAMES
from tickboard.othello.rules import PASS, SQUARES
from tickboard.othello.search.engine import Engine

DEPTH = 12
EXACT_EMPTIES = 20


@dataclass(frozen=True)
class MoveReview:
    """One move, judged. Scores are the mover's expected final margin, in discs."""

    number: int
    """From 1, not counting passes."""
    player: Stone
    move: str
    score: float
    best: str
    """The move played, if none is better."""
    best_score: float
    exact: bool

    @property
    def loss(self) -> float:
        """How many discs the move gave away, beside the best one."""
        return self.best_score - self.score

    @property
    def black_score(self) -> float:
        """Black's expected margin after the move."""
        return self.score if self.player is Stone.BLACK else 0 - self.score


def analyse(
    game: GameRecord | str,
    *,
    depth: int = DEPTH,
    exact_empties: int = EXACT_EMPTIES,
    time_limit: float | None = None,
) -> list[MoveReview]:
    """Judge every move of a record or transcript.

    Positions are searched to `depth`, and solved from `exact_empties` empty squares on.
    `time_limit` caps the seconds for each move.
    """
    record = GameRecord(game) if isinstance(game, str) else check_type("the game", game, GameRecord)
    return list(reviews(record, depth, exact_empties, time_limit))


def reviews(
    record: GameRecord, depth: int, exact_empties: int, seconds: float | None
) -> Iterator[MoveReview]:
    check_int("the depth", depth, 1, SQUARES)
    check_int("the empties to solve from", exact_empties, 0, SQUARES)
    seconds = None if seconds is None else check_seconds("the time limit", seconds)
    engine = Engine()
    turns = zip(record.positions(), record.actions, strict=False)
    for number, (game, action) in enumerate((turn for turn in turns if turn[1] != PASS), 1):
        reach = SQUARES if len(game.empty_squares()) <= exact_empties else depth
        yield _review(engine, number, game, action, reach, seconds)


def _review(
    engine: Engine, number: int, game: Game, action: int, depth: int, seconds: float | None
) -> MoveReview:
    ranked = engine.rank(game, 1, also=action, depth=depth, time_limit=seconds)
    played = next(each for each in ranked if each.action == action)
    best = ranked[0] if ranked[0].score > played.score else played
    return MoveReview(
        number,
        game.current_turn,
        ACTION_NAMES[action],
        played.score,
        str(best.move),
        best.score,
        played.exact,
    )
