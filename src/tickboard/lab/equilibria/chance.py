"""The outcomes of a start or a step, found by running it again with each possible draw."""

import math
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

from tickboard.core.checks import U64_MAX, check_int
from tickboard.core.errors import InvalidArgument
from tickboard.core.rng import Rng
from tickboard.play.plain.games import PlainGame

Change: TypeAlias = Callable[[Rng], PlainGame[Any]]
"""It gives a new game, using this generator for all its draws."""

_MOST_DRAWS = 1000
_SAMPLES, _SAMPLES_TO_BE_SURE = 40, 34


class TooLarge(Exception):
    pass


class _Scripted(Rng):
    """It gives the draws of its script, and after those zeros, or random ones if it has a seed."""

    script: list[int] = []  # noqa: RUF012
    bounds: list[int] = []  # noqa: RUF012

    def below(self, bound: int) -> int:
        self.bounds.append(bound := check_int("the bound", bound, 1, U64_MAX))
        if len(self.bounds) > _MOST_DRAWS:
            raise InvalidArgument(
                "CFR can't list the outcomes of a rule that draws again until it likes the result: "
                "choose among the allowed results with self.rng.choice"
            )
        if len(self.bounds) > len(self.script):
            self.script.append(Rng(self.seed, len(self.bounds)).below(bound) if self.seed else 0)
        return self.script[len(self.bounds) - 1]

    def bits(self) -> int:
        raise InvalidArgument(
            "CFR can't list the 2**64 outcomes of self.rng.bits(): "
            "use below, between, choice or shuffle"
        )


def outcomes(change: Change, most: int) -> Iterator[tuple[PlainGame[Any], float]]:
    """The game after every series of draws, with its probability. The games' dice are blank."""
    script: list[int] = []
    is_checked = False
    while True:
        game = change(rng := _Scripted(script=script))
        game.rng, bounds = Rng(), rng.bounds
        if (odds := math.prod(bounds)) > most and not is_checked:
            refuse_if_surely_over(most, lambda seed: _random_odds(change, seed))
            is_checked = True
        yield game, 1 / odds
        while script and script[-1] + 1 == bounds[len(script) - 1]:
            script.pop()
        if not script:
            return
        script[-1] += 1


def _random_odds(change: Change, seed: int) -> float:
    change(rng := _Scripted(seed))
    return min(math.prod(rng.bounds), U64_MAX)


def refuse_if_surely_over(most: int, odds_against: Callable[[int], float]) -> None:
    """Spare the wait for a limit. `odds_against(seed)` is one over a random path's probability.

    Of at most `most` paths, those rarer than one in `2 * most` are taken at most half the time. So
    a tree that fits is refused less than once in 200,000 games.
    """
    common = 0
    for seed in range(1, _SAMPLES + 1):
        common += odds_against(seed) <= 2 * most
        if common > _SAMPLES - _SAMPLES_TO_BE_SURE:
            return
    raise TooLarge
