"""The engine as bots, from beginner up. None looks at a clock, so every game can be repeated."""

import threading
from dataclasses import dataclass

from tickboard.core.checks import check_int, check_seed, quoted
from tickboard.core.errors import InvalidArgument
from tickboard.core.interfaces import Bot
from tickboard.core.rng import Rng, derive_seed
from tickboard.othello.game import Game, Seated
from tickboard.othello.rules import SQUARES
from tickboard.othello.search.engine import Engine
from tickboard.play.jobs import cancellation

_TABLE_MB = 16
_VARIED_DISCS = 12
"""Until the board has this many discs every level varies its play, so that games differ."""
_LEAST_OPENING_NOISE = 1.0
_of_thread = threading.local()


@dataclass(frozen=True)
class Level:
    depth: int
    exact_empties: int
    """With no more empty squares than this, it searches to the end."""
    noise: float = 0
    """It misjudges each move by up to so many discs, either way."""

    def __call__(self, game: Seated, seat: int, seed: int) -> int | None:
        if not isinstance(game, Seated):
            raise InvalidArgument(f"the game must be of type OthelloGame, not {quoted(game)}")
        if not game.legal_actions(seat):
            return None
        if not hasattr(_of_thread, "engine"):
            _of_thread.engine = Engine(_TABLE_MB)
        return self.choose(_of_thread.engine, game.position(), seed)

    def depth_for(self, game: Game) -> int:
        return SQUARES if len(game.empty_squares()) <= self.exact_empties else self.depth

    def choose(
        self, engine: Engine, game: Game, seed: int, seconds: float | None = None
    ) -> int | None:
        discs = game.empty_squares().count_empty()
        noise = max(self.noise, _LEAST_OPENING_NOISE * (discs < _VARIED_DISCS))
        count = SQUARES if self.noise else 4 if noise else 1
        depth = self.depth_for(game)
        moves = engine.rank(game, count, depth=depth, time_limit=seconds, stop=cancellation())
        rng = Rng(derive_seed(check_seed(seed), discs))
        return max(moves, key=lambda move: move.score + noise * (rng.bits() / 2**63 - 1)).action


LEVELS = (
    Level(1, 0, noise=24),
    Level(1, 2, noise=12),
    Level(1, 4, noise=5),
    Level(2, 8, noise=2),
    Level(4, 12),
    Level(6, 14),
    Level(8, 16),
    Level(12, 18),
    Level(17, 20),
    Level(22, 22),
)
_NAMED = {"beginner": 1, "easy": 3, "medium": 5, "hard": 7, "expert": 9, "engine": 7}


def level(number: int) -> Level:
    return LEVELS[check_int("the level", number, 1, len(LEVELS)) - 1]


BOTS: dict[str, Bot] = {
    **{name: level(number) for name, number in _NAMED.items()},
    **{f"level{number}": bot for number, bot in enumerate(LEVELS, 1)},
}
